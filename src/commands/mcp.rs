//! `junior mcp`: serves reviews to an MCP client on stdio.

use junior_base::{Failure, Result};
use junior_settings::Overrides;

use crate::{Context, Exit};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    #[command(flatten)]
    overrides: Overrides,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if context.config_is_on_stdin() {
        return Err(Failure::usage("stdin cannot hold both the protocol and `--config -`")
            .hint("put the settings in a file"));
    }
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        context.host().note("waiting for an MCP client on stdin; Ctrl-C ends it");
    }
    junior_mcp::serve(context.launch(args.overrides)?, &context.cancel)?;
    Ok(Exit::Success)
}
