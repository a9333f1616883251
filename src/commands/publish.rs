//! `junior publish` and `run --publish-file`: publishing with no model call.

use std::path::Path;

use junior_base::text::{decode, printable};
use junior_base::{Failure, Result, read_at_most};
use junior_engine::{Delivery, Launch, Runbook, Setup};
use junior_review::mask::mask;
use junior_settings::{Format, Overrides};

use super::runs;
use crate::{Context, Exit, sink};

const FILE_LIMIT_MIB: u64 = 16;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// A record's id or file (default: the newest)
    #[arg(value_name = "RECORD")]
    stored: Option<String>,
    /// Publish to this pull request, in place of the one that was reviewed
    #[arg(long, value_name = "URL|NUMBER")]
    pr: Option<String>,
    /// Use the settings and runbooks that the change adds or edits
    #[arg(long)]
    trust_change: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let launch = Launch {
        pull_request: args.pr,
        trust_change: args.trust_change,
        ..context.launch(args.overrides)?
    };
    let record =
        junior_engine::records::to_publish(&launch, args.stored.as_deref(), context.host())?;
    let result = record.result()?;
    let setup = Setup::of_record(&record, &launch, context.host())?;
    setup.ensure_publishable(context.host())?;
    let delivery = setup.publish(&result, &record, context.host())?;
    if is_left_to_print(&delivery, context)? {
        let plain = if record.kind() == Runbook::Custom { Format::Json } else { Format::Markdown };
        let format = setup.settings().output.format.unwrap_or(plain);
        sink::print(&runs::rendered(&record, format, setup.checkout(), context)?)?;
    }
    Ok(Exit::Success)
}

pub(crate) fn file(path: &Path, mut launch: Launch, context: &Context) -> Result<Exit> {
    let unusable = |why: &str| {
        Failure::usage(format!("cannot publish `{}`: {why}", path.display()))
            .hint("`junior run --format markdown -o FILE.md` writes such a file")
    };
    let bytes = read_at_most(path, FILE_LIMIT_MIB).map_err(|error| unusable(&error.to_string()))?;
    let markdown = decode(&bytes);
    if markdown.trim().is_empty() {
        return Err(unusable("it is empty"));
    }
    launch.overrides.set("output.publish", "true")?;
    let delivery = Setup::new(&launch, context.host())?.publish_text(&markdown, context.host())?;
    if is_left_to_print(&delivery, context)? {
        sink::print(format!("{}\n", printable(&mask(markdown.trim_end()))))?;
    }
    Ok(Exit::Success)
}

/// Prints any output from publishing, and returns whether the result itself still needs to be
/// printed.
pub(crate) fn is_left_to_print(delivery: &Delivery, context: &Context) -> Result<bool> {
    context.console.finish();
    match delivery {
        Delivery::Print => return Ok(true),
        Delivery::Posted(published) => {
            published
                .annotations
                .iter()
                .for_each(|line| context.console.verbatim(&format!("{line}\n")));
        }
        Delivery::Handed(printed) => sink::print_verbatim(printed)?,
    }
    Ok(false)
}
