//! The two settings wizards: one writes a settings file, and `run -i` adjusts one run.

use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};
use junior_change::Source;
use junior_engine::Launch;
use junior_engine::instructions::{ConfigPlace, Inspection};
use junior_settings::{FILE_LIMIT, Overrides, read_text, with_top_level};
use serde_json::Value;

use super::questions::{Basics, Questions};
use crate::Context;
use crate::commands::config::inspect;

/// Asks for the usual settings, and saves them in the project's file or the user's.
pub(super) fn write(ask: &Questions<'_>, context: &Context) -> Result<()> {
    let launch = Launch { trust_change: true, ..context.launch(Overrides::default())? };
    let inspection = inspect(&launch, context)?;
    ask.say("Arrow keys move, Enter accepts, Ctrl-C stops. No credential is asked for or saved.");

    let path = destination(ask, &inspection)?;
    let old = read_text(&path, FILE_LIMIT)?;
    let update = format!("Update {}? Its other lines are kept", path.display());
    if old.is_some() && !ask.confirm(update, false)? {
        ask.say("Nothing was changed in it.");
        return Ok(());
    }
    let Basics { runbook, harness, model, reminder } = ask.basics(&inspection, &launch)?;
    let publishes = inspection.settings.output.publish;
    let publish = ask.confirm("Publish on every run, as `--publish` does?".into(), publishes)?;
    let file = ask.text("File for the result (empty for stdout)", output_file(&inspection))?;

    let text = |text: String| if text.is_empty() { Value::Null } else { text.into() };
    let values = [
        ("runbook", text(runbook)),
        ("harness", text(harness)),
        ("model", text(model)),
        ("publish", if publish || publishes { publish.into() } else { Value::Null }),
        ("output_file", text(file)),
    ];
    save(&path, &old.unwrap_or_default(), &values)?;
    ask.say(&format!("Saved {}.", path.display()));
    if let Some(reminder) = reminder {
        context.host().warn(reminder);
    }
    Ok(())
}

/// `run -i`: asks for the settings of one run.
pub(crate) fn adjust(mut launch: Launch, context: &Context) -> Result<Launch> {
    let instead = "give the settings as flags; `junior run --help` lists them";
    let ask = Questions::open(context, "--interactive", instead)?;
    let inspection = inspect(&launch, context)?;
    let settings = &inspection.settings;
    let Basics { runbook, harness, model, .. } = ask.basics(&inspection, &launch)?;
    let mut answers = vec![("runbook", runbook), ("llm.harness", harness), ("llm.model", model)];

    if launch.input.is_none() && launch.from_file.is_none() && launch.pull_request.is_none() {
        let sources = Source::ALL.map(|source| (source.name(), describe(source).to_owned()));
        let source = ask.select("Change", &sources, settings.context.source.name())?;
        if [Source::Auto, Source::Branch, Source::SinceBase].iter().any(|one| one.name() == source)
        {
            let current = settings.context.target_branch.as_deref().unwrap_or_default();
            let target = ask.text("Target branch (empty for the default)", current)?;
            answers.push(("context.target_branch", target));
        }
        answers.push(("context.source", source));
    }

    let outlets = [("stdout", ""), ("file", ""), ("publish", "As `--publish` does")];
    let current = match (settings.output.publish, output_file(&inspection)) {
        (true, _) => "publish",
        (false, "") => "stdout",
        (false, _) => "file",
    };
    let outlet =
        ask.select("Result", &outlets.map(|(name, about)| (name, about.into())), current)?;
    let file =
        if outlet == "file" { ask.text("File", output_file(&inspection))? } else { String::new() };
    answers.push(("output.publish", (outlet == "publish").to_string()));
    answers.push(("output.output_file", file));
    if !ask.confirm("Run now?".into(), true)? {
        return Err(Failure::cancelled());
    }

    // Override only the answers that the user changed. An unchanged value still comes from the
    // project, and so still goes through the trust checks.
    for (key, answer) in answers {
        let before = settings.choices.get(key).value();
        let before = before
            .as_bool()
            .map_or(before.as_str().unwrap_or_default().to_owned(), |on| on.to_string());
        if answer != before {
            launch.overrides.set(key, &answer)?;
        }
    }
    Ok(launch)
}

/// Asks whether to save to the project's file or the user's. Returns that file's path, or the path
/// for a new one if none exists.
fn destination(ask: &Questions<'_>, inspection: &Inspection) -> Result<PathBuf> {
    let path = |place: &ConfigPlace| {
        let mut usual =
            place.searched.iter().filter(|path| path.extension() == Some("yaml".as_ref()));
        place.found.as_ref().or(usual.next_back()).cloned()
    };
    let places = inspection.places.iter().rev().filter(|place| !place.searched.is_empty());
    let mut paths: Vec<_> = places.filter_map(|place| Some((place.role, path(place)?))).collect();
    let about = |role| match role {
        "project" => "This project, in .junior.yaml; commit it to share it",
        _ => "You, in every project",
    };
    let options: Vec<_> = paths.iter().map(|&(role, _)| (role, about(role).to_owned())).collect();
    let chosen = ask.select("Settings for", &options, "project")?;
    paths.retain(|&(role, _)| role == chosen);
    let (role, path) = paths.swap_remove(0);
    if role == "project" && path.is_symlink() {
        return Err(Failure::usage(format!("`{}` is a link", path.display()))
            .hint("edit the file that it leads to yourself"));
    }
    Ok(path)
}

fn save(path: &Path, old: &str, values: &[(&str, Value)]) -> Result<()> {
    let text = with_top_level(old, values).ok_or_else(|| {
        let lines = with_top_level("", values).unwrap_or_default();
        Failure::usage(format!(
            "`{}` cannot be edited line by line, and was left as it is",
            path.display()
        ))
        .hint(format!("set these in it yourself: {}", lines.trim_end().replace('\n', ", ")))
    })?;
    // Write to the link's target, because a dotfile is often a link that must be kept. Keep the
    // file's permissions too.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let written = match target.metadata() {
        Ok(old) => junior_base::write_atomic(&target, text.as_bytes())
            .and_then(|()| std::fs::set_permissions(&target, old.permissions())),
        Err(_) => std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::write(path, &text)),
    };
    written.map_err(|cause| Failure::io("write", path, &cause))
}

/// The `output_file` setting as the user wrote it, which may be a relative path. It is empty for
/// stdout.
fn output_file(inspection: &Inspection) -> &str {
    let file = inspection.settings.choices.get("output.output_file").value().as_str();
    file.filter(|&file| file != "-").unwrap_or_default()
}

fn describe(source: Source) -> &'static str {
    match source {
        Source::Auto => "The branch, or else the uncommitted work",
        Source::Staged => "What is staged",
        Source::Unstaged => "What is not staged",
        Source::Uncommitted => "All that is not committed",
        Source::Commit => "The last commit",
        Source::Branch => "The commits since the target branch",
        Source::SinceBase => "Those commits and the uncommitted work",
    }
}
