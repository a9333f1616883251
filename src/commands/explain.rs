//! `junior ask` and `junior describe`.

use std::path::PathBuf;

use junior_base::{Failure, Result};
use junior_engine::{Job, Launch, Services, Session, is_flagged};
use junior_settings::{Format, Overrides};

use super::{dry_run, run};
use crate::{Context, Exit, sink};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct AskArgs {
    /// The question, in quotes
    question: String,
    /// Ask about this finding of the last review: its id, or the start of it
    #[arg(long, value_name = "ID")]
    finding: Option<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct DescribeArgs {
    /// Which of the project's pull-request templates to follow (default: the forge's default)
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

// The flags of `junior run` that choose the change and the model. clap would show a doc comment
// here as the description of both commands.
#[derive(clap::Args)]
struct ChangeArgs {
    /// `-` reads a unified diff from stdin, in place of the git diff
    #[arg(value_name = "-", conflicts_with = "from_file", value_parser = only_dash)]
    input: Option<String>,
    /// Read this pull request: its URL, or its number on `origin`
    #[arg(long, value_name = "URL|NUMBER")]
    pr: Option<String>,
    /// Read a context that `dry-run -o` saved
    #[arg(long, value_name = "FILE")]
    from_file: Option<PathBuf>,
    /// Use the settings, prompts and templates that the change adds or edits
    #[arg(long)]
    trust_change: bool,
    /// Show exactly what would be sent, without calling a model
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overrides: Overrides,
}

/// Accepts only `-`. Otherwise the second word of an unquoted question would be taken as the input.
fn only_dash(given: &str) -> Result<String, &'static str> {
    (given == "-")
        .then(|| given.to_owned())
        .ok_or("only `-` can stand here; put a question of several words in quotes")
}

impl ChangeArgs {
    fn launch(self, context: &Context) -> Result<Launch> {
        let Self { input, pr, from_file, trust_change, overrides, dry_run: _ } = self;
        let (publish_file, interactive) = (None, false);
        run::Args { input, pr, from_file, publish_file, interactive, trust_change, overrides }
            .launch(context)
    }
}

pub(crate) fn ask(args: AskArgs, context: &Context) -> Result<Exit> {
    let (is_dry, launch) = (args.change.dry_run, args.change.launch(context)?);
    let job = Job::ask(launch, &args.question, args.finding.as_deref(), context.host())?;
    if is_dry { preview(job, context) } else { carry_out(&job, context) }
}

pub(crate) fn describe(args: DescribeArgs, context: &Context) -> Result<Exit> {
    let (is_dry, launch) = (args.change.dry_run, args.change.launch(context)?);
    let job = Job::describe(launch, args.template, context.host())?;
    if is_dry { preview(job, context) } else { carry_out(&job, context) }
}

fn preview(job: Job, context: &Context) -> Result<Exit> {
    let session = Session::for_job(job, context.host())?;
    if session.is_idle() { Err(no_change()) } else { dry_run::show_session(&session, context) }
}

fn no_change() -> Failure {
    Failure::usage("there is no change to read")
        .hint("choose one with `--source`, `--base-sha` or `--pr`")
}

fn carry_out(job: &Job, context: &Context) -> Result<Exit> {
    let settings = job.settings();
    // Use the format and the output file only if they were given as flags. Those in the settings
    // are meant for reviews, whose report must not be overwritten.
    let format = settings.output.format.filter(|_| is_flagged(settings, "output.format"));
    let file = settings.output.output_file.as_deref();
    let file = file.filter(|_| is_flagged(settings, "output.output_file"));
    format.map(junior_engine::ensure_explanation_format).transpose()?;
    file.map(sink::ensure_writable).transpose()?;

    let outcome = junior_engine::run(job, &Services::new(context.host()))?.ok_or_else(no_change)?;
    context.console.finish();
    let render = |plain, screen| outcome.record.render_explanation(format.unwrap_or(plain), screen);
    let delivered = if let Some(path) = file {
        sink::write_file(path, render(Format::Json, sink::plain_screen())?)
    } else {
        let plain = if sink::stdout_is_terminal() { Format::Text } else { Format::Json };
        sink::print(render(plain, sink::screen(&context.env))?)
    };
    delivered.map_err(|failure| match &outcome.record_path {
        Some(path) => failure.also(format!("the result is kept in `{}`", path.display())),
        None => failure.also(job.setup.keep(&outcome.result)),
    })?;
    Ok(Exit::Success)
}
