//! `junior dry-run`: the run, stopped before the model is called.

use std::fmt::Write;

use junior_base::text::{counted, grouped, printable};
use junior_base::{Failure, Result};
use junior_engine::{LaterCall, Launch, Plan, PlannedCall, Session, is_flagged, pretty};
use junior_settings::{Format, ModelRole};
use serde_json::{Value, json};

use super::run::Args;
use crate::{Context, Exit, sink};

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if args.publish_file.is_some() {
        return Err(Failure::usage(
            "`--publish-file` sends nothing to a model, so there is nothing to show",
        )
        .hint("use it with `junior run`"));
    }
    show(&args.launch(context)?, context)
}

/// Prints the requests and the plan of a run.
pub(crate) fn show(launch: &Launch, context: &Context) -> Result<Exit> {
    show_session(&Session::open(launch, context.host())?, context)
}

/// As [`show`], for a change that is gathered already.
pub(crate) fn show_session(session: &Session, context: &Context) -> Result<Exit> {
    let host = context.host();
    let plan = session.preview(host)?;
    if let Some(skip) = session.skip() {
        host.warn(format!("`junior run` would make none of these calls: {}", skip.notice()));
    }
    context.console.finish();
    // Save only if `-o` was given as a flag. An `output_file` from the settings holds results, and
    // must not be overwritten.
    if is_flagged(session.settings(), "output.output_file") {
        let path = session.settings().output.output_file.as_ref().ok_or_else(|| {
            Failure::usage("`dry-run -o` saves the context, and stdout has the preview")
                .hint("name a file")
        })?;
        sink::ensure_writable(path)?;
        sink::write_file(path, &session.saved_context()?)?;
        host.note(format!(
            "saved the context in `{}`, for `junior run --from-file`",
            path.display()
        ));
    }
    let shown = match session.settings().output.format {
        Some(Format::Json) => pretty(&as_json(session, &plan)),
        _ if sink::stdout_is_terminal() => printable(&as_text(session, &plan)).into_owned(),
        _ => escaped_but_for_line_ends(&as_text(session, &plan)),
    };
    sink::print(&shown)?;
    Ok(Exit::Success)
}

/// Escapes control characters but keeps CRLF line endings. Piped output needs this too, because it
/// may end up on a terminal or in a CI log.
fn escaped_but_for_line_ends(text: &str) -> String {
    text.split("\r\n").map(printable).collect::<Vec<_>>().join("\r\n")
}

/// Each call that reads the change, with the plan of its reviewer.
fn reading_calls(plan: &Plan) -> impl Iterator<Item = (&Plan, &PlannedCall)> {
    plan.reviewers().flat_map(|reviewer| reviewer.calls.iter().map(move |call| (reviewer, call)))
}

fn model_of<'a>(call: &LaterCall, plan: &'a Plan) -> &'a str {
    plan.models_for(call.stage)[0].profile().title()
}

fn as_json(session: &Session, plan: &Plan) -> Value {
    let (settings, first) = (session.settings(), plan.calls.first());
    let call = |(reviewer, call): (&Plan, &PlannedCall)| {
        let mut shown = json!({
            "stage": "find",
            "model": reviewer.profile().title(),
            "part": call.part + 1,
            "pass": call.pass + 1,
            "files": call.paths,
            "estimated_tokens": call.estimated_tokens,
        });
        if reading_calls(plan).count() > 1 {
            shown["user_message"] = json!(call.request.user_message);
        }
        shown
    };
    let later_call = |call: &LaterCall| {
        json!({
            "stage": call.stage.name(),
            "model": model_of(call, plan),
            "files": [],
            "estimated_tokens": call.estimated_tokens,
            "system_prompt": call.system_prompt,
        })
    };
    let extra_models = plan.extra_models().map(|(role, profile)| {
        json!({"role": role.name(), "harness": profile.name, "model": profile.model})
    });
    let calls = reading_calls(plan).map(call).chain(plan.later_calls.iter().map(later_call));
    let files = session.subject().change.files.iter().map(|file| {
        json!({"path": file.path, "status": file.status, "added": file.added, "removed": file.removed})
    });
    json!({
        "system_prompt": first.map(|call| &call.request.system_prompt),
        "user_message": first.map(|call| &call.request.user_message),
        "schema": first.map(|call| &call.request.schema),
        "plan": {
            "runbook": session.task_name(),
            "harness": plan.profile().name,
            "model": plan.profile().model,
            "extra_models": extra_models.collect::<Vec<_>>(),
            "language": settings.output.language,
            "effort": settings.llm.effort,
            "fast": settings.llm.fast,
            "command": first.and_then(|call| plan.command_line(call)),
            "source": session.origin().source,
            "publish": settings.output.publish,
            "record": settings.output.record,
            "profile": settings.llm.profile.name(),
            "verify": settings.llm.verify,
            "estimated_tokens": plan.estimated_tokens(),
            "calls": calls.collect::<Vec<_>>(),
            "changed_files": files.collect::<Vec<_>>(),
            "not_reviewed": plan.not_reviewed,
        },
    })
}

fn as_text(session: &Session, plan: &Plan) -> String {
    let mut out = String::new();
    let mut section = |title: &str, body: &str| {
        let _ = writeln!(out, "{:─<72}\n{}\n", format!("── {title} "), body.trim_end_matches('\n'));
    };
    if !session.subject().change.is_empty() {
        let title = if session.subject().is_scan { "Files" } else { "Changed files" };
        section(title, &changed_files(session, plan));
    }
    if let Some(first) = plan.calls.first() {
        section(
            "System prompt",
            first.request.system_prompt.as_deref().unwrap_or("(none of ours)"),
        );
        for call in &plan.calls {
            let which = format!(", part {}, pass {}", call.part + 1, call.pass + 1);
            let title = format!("User message{}", if plan.calls.len() > 1 { &which } else { "" });
            section(&title, &call.request.user_message);
        }
        section("Schema", &pretty(&first.request.schema));
    }
    if reading_calls(plan).count() + plan.later_calls.len() > 1 {
        section("Calls", &calls(plan));
    }
    section("Plan", &summary(session, plan));
    out.pop();
    out
}

fn changed_files(session: &Session, plan: &Plan) -> String {
    let reasons: std::collections::HashMap<&str, &str> =
        plan.not_reviewed.iter().map(|file| (file.path.as_str(), file.reason.as_str())).collect();
    let mut out = String::new();
    for file in &session.subject().change.files {
        let (added, removed) = (format!("+{}", file.added), format!("-{}", file.removed));
        let _ = write!(
            out,
            "{:<8} {added:>6} {removed:>6}  {}",
            if session.subject().is_scan { "existing" } else { file.status.name() },
            file.path.replace('\n', "\\n")
        );
        let _ = match reasons.get(file.path.as_str()) {
            Some(reason) => writeln!(out, "  (not reviewed: {reason})"),
            None => writeln!(out),
        };
    }
    out
}

/// Every call that the run can make, with its tokens.
fn calls(plan: &Plan) -> String {
    let finding = reading_calls(plan).map(|(reviewer, call)| {
        let name = format!("part {}, pass {}", call.part + 1, call.pass + 1);
        (name, call.estimated_tokens, reviewer.profile().title())
    });
    let later = (plan.later_calls.iter())
        .map(|call| (call.stage.name().into(), call.estimated_tokens, model_of(call, plan)));
    let has_several_models = plan.extra_models().any(|(role, _)| role != ModelRole::Fallback);
    let mut out = String::new();
    for (name, tokens, model) in finding.chain(later) {
        let to = if has_several_models { format!(", to {model}") } else { String::new() };
        let _ = writeln!(out, "{name:<20}about {} tokens{to}", grouped(tokens));
    }
    out + "\nCalls that follow the first pass are sized for five findings from each call before them.\n\
           A call whose answer is not valid is made once more.\n"
}

fn summary(session: &Session, plan: &Plan) -> String {
    let (settings, profile) = (session.settings(), plan.profile());
    let yes_or_no = |flag: bool| Some(if flag { "yes" } else { "no" }.to_owned());
    let mut stages: Vec<_> = plan.later_calls.iter().map(|call| call.stage.name()).collect();
    stages.dedup();
    let later: String = stages.iter().flat_map(|stage| [", then ", stage]).collect();
    let command = plan.calls.first().and_then(|call| plan.command_line(call));
    let default = "the harness's default";
    let models = [
        ("runbook", Some(session.task_name().to_owned())),
        ("harness", Some(profile.name.to_owned())),
        ("model", Some(profile.model.as_deref().unwrap_or(default).to_owned())),
    ];
    let extra_models = plan.extra_models().map(|(role, profile)| {
        let model = profile.model.as_deref().unwrap_or(default);
        (role.name(), Some(format!("{model} ({})", profile.name)))
    });
    let rest = [
        ("language", settings.output.language.clone()),
        ("effort", settings.llm.effort.clone()),
        ("fast", yes_or_no(true).filter(|_| settings.llm.fast)),
        ("command", command.map(shell_words::join)),
        ("calls", Some(format!("{}{later}", counted(reading_calls(plan).count(), "call")))),
        ("tokens", Some(format!("about {} sent", grouped(plan.estimated_tokens())))),
        ("budget", settings.llm.max_total_tokens.map(|limit| format!("{} tokens", grouped(limit)))),
        ("publish", yes_or_no(settings.output.publish)),
        ("record", yes_or_no(settings.output.record)),
    ];
    let rows = models.into_iter().chain(extra_models).chain(rest);
    rows.filter_map(|(name, value)| Some(format!("{name:<9}{}\n", value?))).collect()
}
