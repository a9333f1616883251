//! `junior init`: writes a settings file, and adds junior to git, CI and coding agents.

mod integrations;
mod project_file;
mod questions;
mod settings;

use junior_base::text::printable;
use junior_base::{Failure, Result};
use junior_change::Repository;
use junior_engine::pretty;
use serde_json::json;

use crate::{Context, Exit, sink};
use integrations::{CI_TEMPLATES, CiTemplate};
use project_file::{FileReport, FileStatus, ProjectFile, runs_junior};
use questions::Questions;
pub(crate) use settings::adjust;

const NEXT: &str = "Next: `junior dry-run` shows what would be sent, and `junior run` reviews.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Add a git hook that reviews each commit before it is made, without asking
    #[arg(long)]
    hook: bool,
    /// Add the CI file for a forge, without asking (default: the project's forge)
    #[arg(
        long, value_name = "FORGE", num_args = 0..=1, ignore_case = true,
        default_missing_value = "auto", value_parser = forge_names(),
    )]
    ci: Option<String>,
    /// Add a skill that lets a coding agent review and fix its own work, without asking
    #[arg(long)]
    skill: bool,
    /// How to report what `--hook`, `--ci` and `--skill` did
    #[arg(long, value_parser = ["text", "json"], default_value = "text")]
    format: String,
}

fn forge_names() -> Vec<&'static str> {
    std::iter::once("auto").chain(CI_TEMPLATES.iter().map(|template| template.forge)).collect()
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<Exit> {
    if args.hook || args.ci.is_some() || args.skill {
        return add_named(args, context);
    }
    let instead = "write `.junior.yaml` yourself, starting from `junior config show`; \
                   `--hook`, `--ci` and `--skill` need no terminal";
    let ask = Questions::open(context, "junior init", instead)?;
    settings::write(&ask, context)?;
    if let Some(checkout) = checkout(context)? {
        offer(&ask, &checkout, context)?;
    }
    ask.say(NEXT);
    Ok(Exit::Success)
}

/// `junior config init`: only the settings file.
pub(crate) fn settings_only(context: &Context) -> Result<Exit> {
    let instead = "write `.junior.yaml` yourself; `junior config show` prints one to start from";
    let ask = Questions::open(context, "junior config init", instead)?;
    settings::write(&ask, context)?;
    ask.say(NEXT);
    Ok(Exit::Success)
}

fn checkout(context: &Context) -> Result<Option<Repository>> {
    let found = Repository::discover(".".as_ref(), &context.env, &context.cancel)?;
    Ok(found.filter(|checkout| !checkout.is_bare()))
}

/// Adds the files that `--hook`, `--ci` and `--skill` ask for. It prepares all of them before
/// writing any, so that a mistake in a flag leaves nothing behind.
fn add_named(args: &Args, context: &Context) -> Result<Exit> {
    let checkout = checkout(context)?.ok_or_else(|| {
        Failure::usage("there is no git checkout here to add junior to")
            .hint("run `junior init` in your project's folder")
    })?;
    let (root, mut files) = (checkout.root(), Vec::new());
    if args.hook {
        files.push(integrations::hook(&checkout)?);
    }
    if let Some(forge) = &args.ci {
        let template = CiTemplate::named(forge).or_else(|| CiTemplate::of_project(&checkout));
        let template = template.ok_or_else(|| {
            Failure::usage("cannot tell which forge this project is on")
                .hint(format!("name it after `--ci`: {}", forge_names()[1..].join(", ")))
        })?;
        files.push(template.file(root)?);
    }
    if args.skill {
        files.extend(integrations::skills(root)?);
    }
    let mut reports = Vec::new();
    for file in files {
        let report = file.create(root)?;
        if args.format == "text" {
            sink::print(format!("{}\n", printable(&describe(&report))))?;
        }
        reports.push(report);
    }
    if args.format == "json" {
        sink::print(pretty(&json!({"files": reports})))?;
    }
    Ok(Exit::Success)
}

/// Asks about each integration that the project can have and does not have yet.
fn offer(ask: &Questions<'_>, checkout: &Repository, context: &Context) -> Result<()> {
    let root = checkout.root();
    let offer = |question: String, files: Result<Vec<ProjectFile>>| -> Result<()> {
        let files = files.inspect_err(|it| context.host().warn(&it.message)).unwrap_or_default();
        if files.iter().any(|file| !runs_junior(&file.path)) && ask.confirm(question, false)? {
            for file in files {
                ask.say(&describe(&file.create(root)?));
            }
        }
        Ok(())
    };
    let hook = integrations::hook(checkout).map(|file| vec![file]);
    offer("Add a git hook that reviews each commit?".into(), hook)?;
    if let Some(template) = CiTemplate::of_project(checkout) {
        let question = format!("Add a CI file that reviews pull requests ({})?", template.forge);
        offer(question, template.file(root).map(|file| vec![file]))?;
    } else {
        ask.say("This project's forge is not known. `junior init --ci FORGE` adds a CI file.");
    }
    offer("Add a skill for Claude Code, Codex and other agents?".into(), integrations::skills(root))
}

fn describe(FileReport { path, status, next_step }: &FileReport) -> String {
    let done = match status {
        FileStatus::Created => format!("Created `{path}`."),
        FileStatus::Present => format!("`{path}` already runs junior."),
        FileStatus::Kept => format!("Kept your `{path}`, which does not run junior."),
    };
    format!("{done} {}", next_step.as_deref().unwrap_or_default()).trim_end().to_owned()
}
