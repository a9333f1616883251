//! `junior scan`: a review of whole files.

use std::path::PathBuf;

use junior_base::{Result, Scratch};
use junior_engine::{Job, Launch};
use junior_settings::Overrides;

use super::{dry_run, run};
use crate::{Context, Exit};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// The files and folders to review
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show exactly what would be sent, without calling a model
    #[arg(long)]
    dry_run: bool,
    /// Use the settings and prompts that this branch adds or edits
    #[arg(long)]
    trust_change: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    Scratch::remove_abandoned(&context.env);
    let Args { paths, dry_run, trust_change, overrides } = args;
    let launch = Launch { scan: paths, trust_change, ..context.launch(overrides)? };
    if dry_run {
        return dry_run::show(&launch, context);
    }
    run::carry_out(&Job::resolve(&launch, context.host())?, context)
}
