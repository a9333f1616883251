//! The `junior` binary. It parses arguments, shows progress and sets the exit status, and
//! `junior-engine` does the work.

mod cli;
mod commands;
mod console;
mod context;
mod exit;
mod signals;
mod sink;
mod stdin;
mod table;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::Cli;
use crate::context::Context;
use crate::exit::Exit;
use crate::signals::Signals;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let signals = Signals::watch();
    let context = Context::new(&cli.global, signals.cancel());
    let result = cli.run(&context);
    context.console.finish();
    let signal_status = signals.exit_status().filter(|_| result != Ok(Exit::Stopped));
    let status = result.map_or_else(
        |failure| {
            context.console.fail(&failure);
            failure.exit_status()
        },
        Exit::status,
    );
    ExitCode::from(signal_status.unwrap_or(status))
}
