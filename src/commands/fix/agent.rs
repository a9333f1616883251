//! `junior fix --agent`: shows the fixes that a model wrote, and applies them.

use std::fmt::Write;
use std::io::IsTerminal;

use junior_base::text::{counted, excerpt, printable};
use junior_base::{Failure, Result};
use junior_engine::fix::{AgentFix, AgentReport, FixCheck, FixEntry, FixStatus};
use junior_engine::records::Record;
use junior_engine::{Frontend, Question, Services, pretty};
use junior_settings::Overrides;
use serde_json::json;

use super::{Args, described, no_terminal};
use crate::{Context, Exit, sink};

#[derive(clap::Args)]
#[command(next_help_heading = "With a model")]
pub(super) struct AgentArgs {
    /// Also have the model fix the findings that have no replacement, and review the result
    #[arg(long, conflicts_with = "undo")]
    pub agent: bool,
    /// A command that the fixes must pass, such as the tests; it runs in a throwaway copy
    #[arg(long, value_name = "COMMAND", requires = "agent")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    check: Option<String>,
    /// How long the check may run; 0 is no limit [default: 600]
    #[arg(long, value_name = "SECONDS", requires = "check")]
    check_timeout: Option<u64>,
    /// How to reach the model (default: the same as `junior run`)
    #[arg(long, value_name = "NAME", requires = "agent")]
    harness: Option<String>,
    /// The model that writes and reviews the fixes
    #[arg(long, value_name = "NAME", requires = "agent")]
    model: Option<String>,
    /// A model to try if the earlier ones fail (repeatable)
    #[arg(long, value_name = "MODEL", requires = "agent")]
    fallback_model: Vec<String>,
    /// The language of the model's notes and of the second review
    #[arg(long, value_name = "LANGUAGE", requires = "agent")]
    language: Option<String>,
    /// How hard the model thinks
    #[arg(long, value_name = "LEVEL", requires = "agent")]
    effort: Option<String>,
    /// The folder of the `relay` harness
    #[arg(long, value_name = "DIR", requires = "agent")]
    relay_dir: Option<String>,
    /// The token limit for all the calls together
    #[arg(long, value_name = "N", requires = "agent")]
    max_total_tokens: Option<String>,
}

pub(super) fn run(args: &Args, record: &Record, context: &Context) -> Result<Exit> {
    let host = context.host();
    // Check that the user can be asked for confirmation before paying for a model call.
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    if !(args.yes || args.dry_run || can_ask) {
        return Err(no_terminal());
    }
    let check =
        args.agent.check.clone().map(|command| FixCheck::new(command, args.agent.check_timeout));
    let launch = context.launch(overrides(args)?)?;
    let write = if args.dry_run { AgentFix::preview } else { AgentFix::write };
    let mut fix = write(launch, record, &args.ids, check.as_ref(), &Services::new(host))?;
    context.console.finish();

    let may_apply = fix.has_changes() && !fix.failed_check() && !args.dry_run;
    let applied = if may_apply { confirm_and_apply(&mut fix, args, context) } else { Ok(()) };
    if fix.report.files.is_empty() {
        fix.tell_where_kept(host);
    }
    applied?;
    print(&fix, args, context)?;
    let failed = fix.report.check.as_ref().and_then(|check| check.output.as_ref());
    Ok(failed.map_or(Exit::Success, |output| {
        context.console.fail(
            &Failure::external(format!("the fixes do not pass the check:\n{output}"))
                .hint("nothing was changed; see whether the check passes without the fixes"),
        );
        Exit::Failed
    }))
}

fn overrides(args: &Args) -> Result<Overrides> {
    let project_dir = args.project_dir.as_ref().map(|dir| dir.to_string_lossy().into_owned());
    let (mut overrides, agent) = (Overrides::default(), &args.agent);
    for (key, value) in [
        ("context.project_dir", &project_dir),
        ("llm.harness", &agent.harness),
        ("llm.model", &agent.model),
        ("output.language", &agent.language),
        ("llm.effort", &agent.effort),
        ("llm.relay_dir", &agent.relay_dir),
        ("llm.max_total_tokens", &agent.max_total_tokens),
    ] {
        if let Some(value) = value {
            overrides.set(key, value)?;
        }
    }
    for model in &agent.fallback_model {
        overrides.set("llm.fallback_models", model)?;
    }
    Ok(overrides)
}

fn confirm_and_apply(fix: &mut AgentFix, args: &Args, context: &Context) -> Result<()> {
    if !args.yes {
        let details = format!("\n{}\n{}", readable_patch(fix), summary(&fix.report));
        let question = Question { details, prompt: "Apply this patch?".into() };
        let answer = context.console.confirm(&question);
        context.cancel.check()?;
        if !answer.ok_or_else(no_terminal)? {
            fix.decline();
            return Ok(());
        }
    }
    fix.apply(context.host())
}

fn print(fix: &AgentFix, args: &Args, context: &Context) -> Result<()> {
    let (report, host) = (&fix.report, context.host());
    if args.dry_run && fix.is_masked() {
        host.warn("a secret is masked in the printed patch, so only the kept one applies");
    }
    if args.format == "json" {
        let mut report = json!(report);
        report["patch"] = String::from_utf8_lossy(&fix.patch).into();
        return sink::print(pretty(&report));
    }
    if args.dry_run {
        summary(report).lines().for_each(|line| host.note(line));
        return sink::print_patch(&fix.patch, &context.env);
    }
    let mut text = String::new();
    // Print the patch and the summary, unless the confirmation prompt has already shown them.
    if args.yes || fix.failed_check() || !fix.has_changes() {
        let gap = if fix.has_changes() { "\n" } else { "" };
        text = format!("{}{gap}{}", readable_patch(fix), summary(report));
    }
    let _ = match report.files.len() {
        0 if report.fixes.is_empty() => writeln!(text, "The review has no open findings."),
        0 => writeln!(text, "Nothing was changed."),
        count => writeln!(
            text,
            "Changed {}. `junior fix --undo` takes that back.",
            counted(count, "file")
        ),
    };
    sink::print(printable(&text))
}

fn readable_patch(fix: &AgentFix) -> String {
    String::from_utf8_lossy(&fix.patch).replace("\r\n", "\n")
}

/// A line for each finding, old or new, and one for the check.
fn summary(report: &AgentReport) -> String {
    let mut text = String::new();
    for entry in &report.fixes {
        let status = match (entry.fix.status, entry.cured) {
            (FixStatus::NotFixed, _) => "not fixed",
            (_, Some(true)) => "cured",
            (_, Some(false)) => "not cured",
            (FixStatus::AlreadyApplied, None) => "fixed before",
            (_, None) => "not reviewed",
        };
        let _ = writeln!(text, "{status:<12}  {}", described(&entry.fix, 120));
        if let Some(note) = &entry.note {
            let _ = writeln!(text, "{:<12}  {}", "", excerpt(note, 300));
        }
    }
    for finding in &report.new_findings {
        let (status, entry) = (
            format!("new {}", finding.severity.name()),
            FixEntry::new(finding, FixStatus::NotFixed),
        );
        let _ = writeln!(text, "{status:<12}  {}", described(&entry, 300));
    }
    if let Some(check) = &report.check {
        let result = if check.passed { "passed" } else { "failed" };
        let _ = writeln!(text, "The check {result} after {}.", counted(check.runs, "run"));
    }
    text
}
