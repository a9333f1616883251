//! `junior run` and `junior tour`.

use std::path::PathBuf;

use junior_base::{Failure, Result, Scratch};
use junior_engine::records::ModelUsage;
use junior_engine::{
    Attempt, Delivery, Job, JobOptions, Launch, Outcome, Output, Runbook, Services, Setup, Skip,
    SkipDefaults, View, fix, pretty, run_unless_skipped,
};
use junior_review::Review;
use junior_review::markdown::inert_line;
use junior_review::render::Screen;
use junior_settings::{Format, Overrides};
use serde_json::json;

use super::{init, publish};
use crate::{Context, Exit, sink, stdin, table};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// Text or a unified diff to review in place of the git diff; `-` reads it from stdin
    #[arg(conflicts_with_all = ["from_file", "publish_file"])]
    pub input: Option<String>,
    /// Review this pull request: its URL, or its number on `origin`
    #[arg(long, value_name = "URL|NUMBER")]
    pub pr: Option<String>,
    /// Review a context that `dry-run -o` saved
    #[arg(long, value_name = "FILE")]
    pub from_file: Option<PathBuf>,
    /// Publish this Markdown file as the review, without calling a model
    #[arg(long, value_name = "FILE.md")]
    pub publish_file: Option<PathBuf>,
    /// Choose the settings by answering a few questions
    #[arg(short, long)]
    pub interactive: bool,
    /// Use the settings, prompts and runbooks that the change adds or edits
    #[arg(long)]
    pub trust_change: bool,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl Args {
    pub(crate) fn launch(self, context: &Context) -> Result<Launch> {
        Scratch::remove_abandoned(&context.env);
        let input = match self.input {
            Some(dash) if dash == "-" && context.config_is_on_stdin() => {
                return Err(Failure::usage("stdin cannot hold both the input and `--config -`")
                    .hint("put one of them in a file"));
            }
            Some(dash) if dash == "-" => Some(stdin::text(&context.cancel)?),
            // As in the Python Junior, empty input means the git diff, so `junior run "$TEXT"`
            // works with the variable unset.
            input => input.filter(|text| !text.is_empty()),
        };
        let launch = Launch {
            input,
            from_file: self.from_file,
            pull_request: self.pr,
            trust_change: self.trust_change,
            ..context.launch(self.overrides)?
        };
        if self.interactive { init::adjust(launch, context) } else { Ok(launch) }
    }
}

pub(crate) fn tour(args: Args, context: &Context) -> Result<Exit> {
    run_with(args, JobOptions { runbook: Some(Runbook::Tour), ..JobOptions::default() }, context)
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    run_with(args, JobOptions::default(), context)
}

fn run_with(mut args: Args, options: JobOptions, context: &Context) -> Result<Exit> {
    let (host, file) = (context.host(), args.publish_file.take());
    let launch = args.launch(context)?.with(options)?;
    if let Some(path) = file {
        return publish::file(&path, launch, context);
    }
    let job = Job::resolve(&launch, host)?;
    drop(launch);
    carry_out(&job, context)
}

/// Runs a job and delivers its result. It first checks that the result can be delivered, before any
/// model is called.
pub(crate) fn carry_out(job: &Job, context: &Context) -> Result<Exit> {
    let (setup, output, host) = (&job.setup, &job.settings().output, context.host());
    output.format.map(|format| setup.runbook().ensure_format(format)).transpose()?;
    output.output_file.as_deref().map(sink::ensure_writable).transpose()?;
    if output.publish {
        setup.ensure_publishable(host)?;
    }
    let outcome = match run_unless_skipped(job, &Services::new(host), SkipDefaults::default())? {
        Attempt::Ran(outcome) => outcome,
        Attempt::NoChange => {
            return report(setup, output.format.and_then(Output::empty_report), context);
        }
        Attempt::Skipped(skip) => return report(setup, skip_report(setup, &skip), context),
    };
    let delivered = deliver(setup, &outcome, context);
    if let Some(cost) = outcome.record.usage.spent.cost_usd {
        let is_unpriced =
            |it: &ModelUsage| it.usage.total_tokens > 0 && it.usage.spent.cost_usd.is_none();
        let at_least = if outcome.record.models.iter().any(is_unpriced) { "at least " } else { "" };
        host.note(format!("this run cost {at_least}{}", table::dollars(cost)));
    }
    outcome.failures.iter().for_each(|failure| context.console.fail(failure));
    let is_blocked_there = delivered?;
    if is_blocked_there && !outcome.record.blocking {
        host.warn("the pull request is blocked by a finding that another run has posted");
    }
    let exit = match (outcome.failures.is_empty(), outcome.record.blocking || is_blocked_there) {
        (false, _) => Exit::Failed,
        (true, true) => Exit::Blocked,
        (true, false) => Exit::Success,
    };
    // The process is about to end, and freeing a large result takes longer than printing it.
    std::mem::forget((outcome.result, outcome.record));
    Ok(exit)
}

/// The output for a skipped review. With no format set, there is none on a terminal, which has
/// already shown the reason on stderr.
fn skip_report(setup: &Setup, skip: &Skip) -> Option<String> {
    let output = &setup.settings().output;
    let is_for_a_program = output.output_file.is_some() || !sink::stdout_is_terminal();
    let summary = format!("Skipped, not reviewed: {skip}.");
    match output.format.or(is_for_a_program.then_some(Format::Json))? {
        Format::Json => {
            let mut review = json!(Review { summary, ..Review::default() });
            review["skipped"] = skip.setting().into();
            Some(pretty(&review))
        }
        Format::Markdown => Some(inert_line(&summary) + "\n"),
        format => Output::empty_report(format).or(Some(summary + "\n")),
    }
}

/// Ends a run that has no result, and writes `report` if there is one. A CI job that uploads a
/// report needs the file to exist.
fn report(setup: &Setup, report: Option<String>, context: &Context) -> Result<Exit> {
    if let Some(report) = report {
        context.console.finish();
        match &setup.settings().output.output_file {
            Some(path) => sink::write_file(path, &report)?,
            None => sink::print(&report)?,
        }
    }
    Ok(Exit::Success)
}

/// Writes the output file, publishes, and prints the result. If writing or publishing fails, the
/// result is still printed. Returns whether the summary that was posted to the pull request blocks.
fn deliver(setup: &Setup, outcome: &Outcome, context: &Context) -> Result<bool> {
    let (output, runbook) = (&setup.settings().output, setup.runbook());
    let render = |format: Format, screen: Screen| {
        let (change, footer) = (&outcome.gathered.subject.change, outcome.record.footer());
        match output.format.unwrap_or(format) {
            Format::Patch => fix::patch(
                &outcome.record,
                setup.project_dir(),
                &outcome.gathered.files,
                context.host(),
            ),
            format => {
                let view =
                    View { runbook, footer, change, contents: &outcome.gathered.files, screen };
                outcome.result.render(format, &view).map(String::into_bytes)
            }
        }
    };
    let prints_markdown =
        output.publish && runbook != Runbook::Custom && setup.pull_request().is_none();
    let plain = if prints_markdown { Format::Markdown } else { Format::Json };

    let written = output
        .output_file
        .as_deref()
        .map(|path| sink::write_file(path, &render(plain, sink::plain_screen())?));
    let mut blocks = false;
    let published = output.publish.then(|| {
        let delivery = setup.publish(&outcome.result, &outcome.record, context.host())?;
        blocks = matches!(&delivery, Delivery::Posted(published) if published.blocks);
        publish::is_left_to_print(&delivery, context)
    });
    context.console.finish();
    let on_stdout = match (&written, &published) {
        (Some(Err(_)), _) | (_, Some(Err(_))) | (None, None | Some(Ok(true))) => true,
        (None, Some(Ok(false))) => output.format.is_some(),
        // As in the Python Junior, `--publish` prints its Markdown even if `-o` is given.
        (Some(Ok(())), published) => matches!(published, Some(Ok(true))) && output.format.is_none(),
    };
    if on_stdout {
        let draws = sink::stdout_is_terminal() && runbook != Runbook::Custom && !prints_markdown;
        let bytes = render(if draws { Format::Text } else { plain }, sink::screen(&context.env))?;
        let is_patch = output.format == Some(Format::Patch);
        let printed = if is_patch {
            sink::print_patch(&bytes, &context.env)
        } else {
            sink::print(String::from_utf8_lossy(&bytes))
        };
        printed.map_err(|failure| match &outcome.record_path {
            Some(path) => failure.also(format!("the result is kept in `{}`", path.display())),
            None => failure.also(setup.keep(&outcome.result)),
        })?;
    }
    if let Some(path) = &outcome.record_path {
        context.host().detail(format!("recorded in `{}`", path.display()));
    }
    written.transpose().and(published.transpose()).map(|_| blocks)
}
