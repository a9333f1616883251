//! `junior respond`: answers the comments that wait on a pull request.

use std::fmt::Write;

use junior_base::ci_log::escape_commands;
use junior_base::text::printable;
use junior_base::{Failure, Result, Scratch};
use junior_engine::conversation::{RespondReport, respond, respond_to_all};
use junior_engine::{Launch, Services, instructions, is_flagged, pretty};
use junior_settings::{Format, Overrides};

use crate::{Context, Exit, sink, table};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// The pull request: its URL, or its number on `origin`
    #[arg(long, value_name = "URL|NUMBER")]
    pr: Option<String>,
    /// Answer on all the project's open pull requests, for example from a scheduled job
    #[arg(long, conflicts_with = "pr")]
    all: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    Scratch::remove_abandoned(&context.env);
    let launch = Launch { pull_request: args.pr, ..context.launch(args.overrides)? };
    // Use the format and the output file only if they were given as flags. Those in the settings
    // are meant for reviews, whose report must not be overwritten.
    let settings = instructions::early(&launch)?;
    let file = settings.output.output_file.as_deref();
    let file = file.filter(|_| is_flagged(&settings, "output.output_file"));
    let is_json = match settings.output.format.filter(|_| is_flagged(&settings, "output.format")) {
        None => file.is_some() || !sink::stdout_is_terminal(),
        Some(Format::Json) => true,
        Some(Format::Text | Format::Markdown) => false,
        Some(_) => {
            return Err(Failure::usage("replies do not come in that format")
                .hint("`--format` can be `json`, `markdown` or `text`"));
        }
    };
    file.map(sink::ensure_writable).transpose()?;

    let services = Services::new(context.host());
    let reports = if args.all {
        respond_to_all(&launch, &services)?
    } else {
        vec![respond(&launch, &services)?]
    };
    if let Some(cost) = reports.iter().filter_map(|it| it.usage.cost_usd).reduce(|a, b| a + b) {
        context.host().note(format!("this run cost {}", table::dollars(cost)));
    }
    context.console.finish();
    let text = match (is_json, args.all) {
        (true, true) => pretty(&reports),
        (true, false) => pretty(&reports[0]),
        (false, _) => render(&reports),
    };
    match file {
        Some(path) => sink::write_file(path, text)?,
        None => sink::print(text)?,
    }
    let mut failures: Vec<Failure> = reports.into_iter().flat_map(|it| it.failures).collect();
    failures.sort_by_key(Failure::exit_status);
    // The worst failure sets the exit status, and is shown last.
    let worst = failures.pop();
    for failure in &failures {
        context.console.fail(failure);
    }
    worst.map_or(Ok(Exit::Success), Err)
}

fn render(reports: &[RespondReport]) -> String {
    if reports.iter().all(|report| report.replies.is_empty() && report.failures.is_empty()) {
        return "Nothing is waiting for an answer.\n".into();
    }
    let mut text = String::new();
    for report in reports.iter().filter(|report| !report.replies.is_empty()) {
        let _ = writeln!(text, "# {}\n", report.pull_request);
        for reply in &report.replies {
            let line = reply.line_number.map(|line| format!(":{line}")).unwrap_or_default();
            let place = reply.file_path.as_ref().map(|path| format!(" at {path}{line}"));
            let state = if reply.posted { "Posted" } else { "Not posted" };
            let (author, place) = (&reply.author, place.unwrap_or_default());
            let _ =
                writeln!(text, "## {state}: the reply to {author}{place} ({})\n", reply.command);
            let _ = writeln!(text, "{}\n", reply.text.trim_end());
        }
    }
    escape_commands(&printable(&text)).to_string()
}
