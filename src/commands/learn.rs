//! `junior learn`: proposes entries for `.junior/learned.yaml` from the project's pull requests.

use std::fmt::Write;

use junior_base::Result;
use junior_base::ci_log::escape_commands;
use junior_base::text::{counted, printable};
use junior_engine::pull_request::RecentRequests;
use junior_engine::{LearnReport, learn, pretty};
use junior_settings::Overrides;

use crate::{Context, Exit, sink};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many of the newest pull requests to read
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pull_requests: u16,
    /// The account that junior posts as, if the token belongs to another
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// Print the dismissals instead of adding them to the file
    #[arg(long)]
    dry_run: bool,
    /// How to print the dismissals
    #[arg(long, value_parser = ["text", "json"], default_value = "text")]
    format: String,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let launch = context.launch(Overrides::default())?;
    let recent = RecentRequests { count: args.pull_requests.into(), account: args.account };
    let mut report = learn(&launch, &recent, context.host())?;
    let written = if args.dry_run { Ok(()) } else { report.write(&launch, context.host()) };
    context.console.finish();
    sink::print(if args.format == "json" { pretty(&report) } else { render(&report) })?;
    written.map(|()| Exit::Success)
}

fn render(LearnReport { file, pull_requests, proposals, written }: &LearnReport) -> String {
    let read = counted(*pull_requests, "pull request");
    if proposals.is_empty() {
        return format!("Read {read}, and found no dismissal that `{file}` lacks.\n");
    }
    let mut text = String::new();
    for proposal in proposals {
        let _ = writeln!(text, "# {}\n{}", proposal.pull_request, proposal.entry.to_yaml());
    }
    let found = counted(proposals.len(), "dismissal");
    let _ = if *written {
        writeln!(text, "Added {found} from {read} to `{file}`. Check the file, and commit it.")
    } else {
        writeln!(text, "Found {found} in {read}. `{file}` was not changed.")
    };
    escape_commands(&printable(&text)).to_string()
}
