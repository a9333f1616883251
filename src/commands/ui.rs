//! `junior ui`: serves the review page, and waits until the user ends the review.

use junior_base::Result;
use junior_engine::Launch;
use junior_engine::fix::FixCheck;
use junior_settings::Overrides;
use junior_ui::{Ending, Options, Server};

use crate::{Context, Exit, sink};

#[derive(clap::Args)]
#[command(args_override_self = true, after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// A stored run to open: its id, its file, or `last`
    #[arg(value_name = "RECORD", conflicts_with = "pr")]
    stored: Option<String>,
    /// Open this pull request: its URL, or its number on `origin`
    #[arg(long, value_name = "URL|NUMBER")]
    pr: Option<String>,
    /// Listen on this port (default: any free one)
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address instead of opening a browser
    #[arg(long)]
    no_open: bool,
    /// A command that the agent's fixes must pass, such as the tests; it runs in a throwaway copy
    #[arg(long, value_name = "COMMAND")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    check: Option<String>,
    /// How long the check may run; 0 is no limit [default: 600]
    #[arg(long, value_name = "SECONDS", requires = "check")]
    check_timeout: Option<u64>,
    /// Use the settings and prompts that the change adds or edits
    #[arg(long)]
    trust_change: bool,
    #[command(flatten)]
    overrides: Overrides,
}

const AFTER_HELP: &str = "\
The command waits until you end the review on the page. `Send feedback` prints your comments and the
findings you kept as Markdown, and exits 1. `Approve` exits 0. The settings flags apply to each run
that you start on the page.";

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { stored: record, pr, port, no_open, check, check_timeout, trust_change, overrides } =
        args;
    let launch = Launch { pull_request: pr, trust_change, ..context.launch(overrides)? };
    let host = context.host();
    let mut server = Server::open(Options { launch, record, port: port.unwrap_or(0) }, host)?;
    if let Some(command) = check {
        server = server.with_check(FixCheck::new(command, check_timeout));
    }
    context.console.finish();
    // Print this even with `--quiet`, because the user needs the address to open the page.
    context.console.verbatim(&format!("the review page is at {}\n", server.address()));
    if !no_open && let Err(failure) = server.open_browser() {
        host.warn(format!("{failure}; {}", failure.hint.as_deref().unwrap_or_default()));
    }

    let ending = server.serve(|ending| match ending {
        Ending::Feedback(markdown) => sink::print(markdown),
        Ending::Approved => Ok(()),
    })?;
    Ok(match ending {
        Ending::Feedback(_) => Exit::Blocked,
        Ending::Approved => {
            host.note("approved");
            Exit::Success
        }
    })
}
