//! `junior fix`: applies the last review's replacements, or takes them back.

mod agent;

use std::fmt::Write;
use std::path::PathBuf;

use junior_base::text::{counted, excerpt};
use junior_base::{Failure, Result};
use junior_engine::fix::{self, FixEntry, FixHistory, FixPlan, FixReport, FixStatus, UndoReport};
use junior_engine::{Frontend, Question, pretty, records};
use serde_json::json;

use super::runs::locate;
use crate::{Context, Exit, sink};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The findings to fix, by id or the start of one (default: all)
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Apply the fixes without asking
    #[arg(short, long)]
    yes: bool,
    /// Print the patch instead of applying it
    #[arg(long)]
    dry_run: bool,
    /// Undo what the last `junior fix` applied
    #[arg(long, conflicts_with_all = ["ids", "dry_run", "run"])]
    undo: bool,
    /// The run whose findings to fix: its id, a part of its id, or its file (default: the last review)
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
    /// How to report the result
    #[arg(long, value_parser = ["text", "json"], default_value = "text")]
    format: String,
    /// The project, if it is not the current folder
    #[arg(long, value_name = "DIR")]
    project_dir: Option<PathBuf>,
    #[command(flatten)]
    agent: agent::AgentArgs,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (host, as_json) = (context.host(), args.format == "json");
    let (project, checkout) = locate(args.project_dir.as_ref(), context)?;
    let history = || FixHistory::open(&project, &context.env);
    if args.undo {
        let report = fix::undo(&mut history()?)?;
        sink::print(if as_json { pretty(&report) } else { undone(&report) })?;
        return Ok(Exit::Success);
    }

    let record = match &args.run {
        Some(name) => records::find(&project, name, host)?.load()?,
        None => records::last_review(&project, checkout.as_ref(), host)?,
    };
    if args.agent.agent {
        return agent::run(args, &record, context);
    }
    let mut plan = FixPlan::new(&record, &args.ids, &project, checkout.as_ref())?;
    if args.dry_run {
        let (patch, report) = (plan.patch(host), plan.into_report());
        if as_json {
            let mut report = json!(report);
            report["patch"] = String::from_utf8_lossy(&patch).into();
            sink::print(pretty(&report))?;
        } else {
            for entry in report.fixes.iter().filter(|entry| entry.status != FixStatus::Ready) {
                host.note(line(entry));
            }
            sink::print_patch(&patch, &context.env)?;
        }
        return Ok(Exit::Success);
    }
    if !args.yes {
        plan.choose(|entry, patch| ask(entry, patch, context))?;
    }
    let report = plan.apply(history)?;
    sink::print(if as_json { pretty(&report) } else { applied(&report) })?;
    Ok(Exit::Success)
}

fn ask(entry: &FixEntry, patch: Option<&[u8]>, context: &Context) -> Result<bool> {
    let patch = patch.map_or(
        "(The patch is not shown, because it holds a secret.)".into(),
        String::from_utf8_lossy,
    );
    // The heading names the file, so the patch is shown from its first hunk.
    let hunks = patch.find("\n@@ ").map_or(&*patch, |at| &patch[at + 1..]).replace("\r\n", "\n");
    let details = format!("\n{} {}\n{hunks}", entry.severity.name(), described(entry, 500));
    let answer = context.console.confirm(&Question { details, prompt: "Apply this fix?".into() });
    context.cancel.check()?;
    answer.ok_or_else(no_terminal)
}

fn no_terminal() -> Failure {
    Failure::usage("`junior fix` asks before it writes, and there is no terminal to ask on")
        .hint("`--yes` applies the fixes, and `--dry-run` prints them as a patch")
}

fn applied(report: &FixReport) -> String {
    let mut text: String = report.fixes.iter().map(|entry| line(entry) + "\n").collect();
    let count = report.fixes.iter().filter(|entry| entry.status == FixStatus::Applied).count();
    let _ = match count {
        0 if report.fixes.is_empty() => writeln!(text, "The review has no open findings."),
        0 => writeln!(text, "Nothing was changed."),
        _ => writeln!(
            text,
            "Fixed {} in {}. `junior fix --undo` takes that back.",
            counted(count, "finding"),
            counted(report.files.len(), "file"),
        ),
    };
    text
}

fn undone(report: &UndoReport) -> String {
    let ids = excerpt(&report.undone.join(", "), 500);
    match report.files.len() {
        0 => format!("The fixes for {ids} were no longer in the files. Nothing was changed.\n"),
        count => format!("Took back the fixes for {ids} in {}.\n", counted(count, "file")),
    }
}

fn line(entry: &FixEntry) -> String {
    let status = match entry.status {
        FixStatus::Ready => "ready",
        FixStatus::Applied => "applied",
        FixStatus::Declined => "declined",
        FixStatus::AlreadyApplied => "already applied",
        FixStatus::Overlapping => "overlaps another",
        FixStatus::NoReplacement => "no replacement",
        FixStatus::NotFixed => "not fixed",
    };
    format!("{status:<16}  {}", described(entry, 120))
}

fn described(entry: &FixEntry, max_length: usize) -> String {
    let place = match (&entry.file_path, entry.line_number) {
        (Some(path), Some(line)) => format!("{path}:{line}: "),
        (Some(path), None) => format!("{path}: "),
        (None, _) => String::new(),
    };
    format!("{}  {}", excerpt(&entry.id, 20), excerpt(&(place + &entry.message), max_length))
}
