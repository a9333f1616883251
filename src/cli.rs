//! The commands, and the flags that all of them take.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use junior_base::{Failure, Result};

use crate::commands::{
    completions, config, dismiss, doctor, dry_run, eval, explain, fix, init, learn, man_pages, mcp,
    publish, respond, run, runs, scan, serve, stats, ui,
};
use crate::{Context, Exit};

const AFTER_HELP: &str = "\
Examples:
  junior run                    Review this branch's commits or, if it has none, the uncommitted work
  junior run --pr 12 --publish  Review a pull request and comment on it
  junior fix                    Apply the fixes that the review suggests
  junior ui                     Open the change in the browser
  junior doctor                 See which models are ready

Exit status: 0 nothing blocks, 1 the review blocks, 2 wrong usage or settings, 3 something failed.";

/// An AI code reviewer whose findings sit on the right lines
#[derive(Parser)]
#[command(name = "junior", version, arg_required_else_help = true, after_help = AFTER_HELP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
    #[command(flatten)]
    completions: completions::Args,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// A settings file that overrides the project's and your own; `-` reads it from stdin
    #[arg(long, global = true, value_name = "FILE", overrides_with = "config")]
    pub config: Option<PathBuf>,
    /// Print more detail on stderr
    #[arg(short, long, global = true, overrides_with = "verbose")]
    pub verbose: bool,
    /// Print only warnings and errors on stderr
    #[arg(short, long, global = true, overrides_with = "quiet")]
    pub quiet: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Review a change, or run another runbook
    Run(run::Args),
    /// Show exactly what `run` would send, without calling a model
    DryRun(run::Args),
    /// Review whole files and folders instead of a change
    Scan(scan::Args),
    /// Explain the change as a guided tour of its code
    Tour(run::Args),
    /// Answer a question about the change, or about one finding
    Ask(explain::AskArgs),
    /// Write a title and description for the change
    Describe(explain::DescribeArgs),
    /// Answer the new comments and commands on a pull request
    Respond(respond::Args),
    /// Open the change in the browser, to read it, comment on it and run reviews
    Ui(ui::Args),
    /// Apply the last review's fixes, or undo them
    Fix(fix::Args),
    /// Remember that a finding is wrong or unwanted, so that later reviews hide it
    Dismiss(dismiss::Args),
    /// Add the findings dismissed on recent pull requests to the project's dismissals
    Learn(learn::Args),
    /// List, show and compare past runs
    Runs(runs::Args),
    /// Show what past runs cost, and how many findings were fixed, dismissed or left
    Stats(stats::Args),
    /// Publish a past run, without calling a model
    Publish(publish::Args),
    /// Show the settings, or write a settings file
    Config(config::Args),
    /// List the runbooks and harnesses, and whether each is ready
    List(config::ListArgs),
    /// Set junior up: a settings file, a git hook, a CI file and a skill for coding agents
    Init(init::Args),
    /// Check git, the harnesses, the settings and the forges
    Doctor(doctor::Args),
    /// Measure how many known faults a reviewer finds
    Eval(eval::Args),
    /// Serve reviews to an MCP client on stdio
    Mcp(mcp::Args),
    /// Review pull requests and answer comments as their webhooks arrive
    Serve(serve::Args),
    /// Write the man pages
    #[command(hide = true)]
    ManPages(man_pages::Args),
}

impl Cli {
    pub(crate) fn run(self, context: &Context) -> Result<Exit> {
        if let Some(exit) = completions::run(&self.completions, Self::command, context)? {
            return Ok(exit);
        }
        match self.command {
            Some(Command::Run(args)) => run::run(args, context),
            Some(Command::DryRun(args)) => dry_run::run(args, context),
            Some(Command::Scan(args)) => scan::run(args, context),
            Some(Command::Tour(args)) => run::tour(args, context),
            Some(Command::Ask(args)) => explain::ask(args, context),
            Some(Command::Describe(args)) => explain::describe(args, context),
            Some(Command::Respond(args)) => respond::run(args, context),
            Some(Command::Ui(args)) => ui::run(args, context),
            Some(Command::Fix(args)) => fix::run(&args, context),
            Some(Command::Dismiss(args)) => dismiss::run(&args, context),
            Some(Command::Learn(args)) => learn::run(args, context),
            Some(Command::Runs(args)) => runs::run(args, context),
            Some(Command::Stats(args)) => stats::run(&args, context),
            Some(Command::Publish(args)) => publish::run(args, context),
            Some(Command::Config(args)) => config::run(args, context),
            Some(Command::List(args)) => config::list(args, context),
            Some(Command::Init(args)) => init::run(&args, context),
            Some(Command::Doctor(args)) => doctor::run(args, context),
            Some(Command::Eval(args)) => eval::run(args, context),
            Some(Command::Mcp(args)) => mcp::run(args, context),
            Some(Command::Serve(args)) => serve::run(args, context),
            Some(Command::ManPages(args)) => man_pages::run(&args, Self::command()),
            None => Err(Failure::usage("no command was given")
                .hint("`junior run` reviews the change; `junior --help` lists the rest")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_flags_clash() {
        Cli::command().debug_assert();
    }
}
