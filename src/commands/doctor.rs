//! `junior doctor`: what a run needs, whether it is there, and how to get it. No model is called.

use std::fmt::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use junior_agents::process::ChildJob;
use junior_base::text::{excerpt, printable};
use junior_base::{Failure, Result};
use junior_change::Repository;
use junior_engine::harnesses::{self, ExtraModelReadiness, Readiness};
use junior_engine::{Launch, instructions, pretty, pull_request};
use junior_settings::{Overrides, Settings};
use serde::Serialize;
use serde_json::json;

use crate::{Context, Exit, sink};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How to print the report
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// One line of the report: what was checked, the result, and how to fix a problem.
#[derive(Serialize)]
struct Check {
    group: &'static str,
    name: String,
    status: Status,
    version: Option<String>,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Missing, but a run does not need it.
    Unavailable,
    Warning,
    /// A run would fail.
    Failed,
}

pub(crate) fn run(Args { format }: Args, context: &Context) -> Result<Exit> {
    let (launch, host) = (context.launch(Overrides::default())?, context.host());
    host.step("checking");
    let early = instructions::early(&launch);
    let folder = early.as_ref().map_or(&launch.cwd, |early| &early.context.project_dir);
    let repository = Repository::discover(&launch.cwd.join(folder), &launch.env, host.cancel);
    let mut checks = vec![git(&launch, &repository, context)];

    // As in a run, the branch's settings must be approved before a token is sent to a server that
    // they name.
    let checkout = repository.as_ref().ok().and_then(Option::as_ref);
    let settled = instructions::settle(&launch, checkout, None, host).map(|it| it.settings);
    checks.extend(settings_files(&launch, &settled));
    let forges = settled.as_ref().map(|settings| pull_request::survey(settings, &launch.env, host));
    let forges = forges.unwrap_or_default();

    let bare = |env| Settings::load(&[], env, &launch.overrides, &launch.cwd);
    let no_variables = junior_base::Environment::default();
    let settings =
        settled.or(early).or_else(|_| bare(&launch.env)).or_else(|_| bare(&no_variables))?;
    let survey = harnesses::survey(&settings, &launch.env, host.cancel);
    let chosen = harnesses::likely_choice(&settings, &launch.env, &survey);
    checks.extend(survey.into_iter().map(|readiness| harness(readiness, chosen)));
    checks.extend(extra_models(&settings, &launch, context));
    checks.extend(forges.into_iter().map(|forge| Check {
        fix: forge.fix,
        ..Check::new("forges", forge.name, Status::of(forge.ready, Status::Failed), forge.detail)
    }));
    host.cancel.check()?;
    context.console.finish();

    let is_ready = chosen.is_some() && checks.iter().all(|check| check.status != Status::Failed);
    sink::print(&match format {
        Format::Json => pretty(&json!({"ready": is_ready, "harness": chosen, "checks": checks})),
        Format::Text => {
            let verdict = match chosen {
                Some(name) if is_ready => format!("Ready: `junior run` would use `{name}`."),
                Some(_) => "Not ready: mend what has failed.".into(),
                None => "Not ready: junior needs one of the harnesses.".into(),
            };
            format!("{}{verdict}\n", as_text(&checks, sink::screen(&launch.env).color))
        }
    })?;
    Ok(if is_ready { Exit::Success } else { Exit::Blocked })
}

fn git(launch: &Launch, repository: &Result<Option<Repository>>, context: &Context) -> Check {
    let version = launch.env.find_program("git").and_then(|program| {
        let mut command = launch.env.command(program);
        command.arg("--version");
        let timeout = Duration::from_mins(1);
        let job = ChildJob { name: "git", input: b"", timeout, cancel: &context.cancel };
        let printed = job.run(command).ok()?.stdout;
        String::from_utf8_lossy(&printed).split_whitespace().nth(2).map(String::from)
    });
    let check = match repository {
        Ok(Some(found)) => {
            let detail = format!("the repository is `{}`", found.root().display());
            Check::new("git", "git", Status::Ok, detail)
        }
        Ok(None) if version.is_none() => {
            let missing =
                Failure::external("no `git` is on `PATH`").hint("install git 2.31 or later");
            Check::failed("git", "git", &missing)
        }
        Ok(None) => Check {
            fix: Some("run junior inside one, or name one with `--project-dir`".into()),
            ..Check::new("git", "git", Status::Warning, "this folder is in no repository".into())
        },
        Err(failure) => Check::failed("git", "git", failure),
    };
    Check { version, ..check }
}

fn settings_files(launch: &Launch, settled: &Result<Settings>) -> Vec<Check> {
    let check = |name: &str, status, detail| Check::new("settings", name, status, detail);
    let settings = match settled {
        Ok(settings) => settings,
        Err(failure) => return vec![Check::failed("settings", "settings", failure)],
    };
    let places = instructions::config_places(launch).unwrap_or_default().into_iter();
    let found = places.filter_map(|place| Some((place.role, place.found?)));
    let mut checks: Vec<_> = found
        .map(|(role, path)| check(role, Status::Ok, format!("`{}`", path.display())))
        .collect();
    if checks.is_empty() {
        checks.push(check("files", Status::Ok, "none; `junior init` writes one".into()));
    }
    let warnings = settings.choices.warnings().iter();
    checks.extend(warnings.map(|warning| check("setting", Status::Warning, warning.clone())));
    checks
}

fn harness(readiness: Readiness, chosen: Option<&str>) -> Check {
    let Readiness { name, ready, version, detail, fix, .. } = readiness;
    let otherwise = if chosen == Some(name) { Status::Failed } else { Status::Unavailable };
    Check { version, fix, ..Check::new("harnesses", name, Status::of(ready, otherwise), detail) }
}

/// The reviewers, the models of the later stages and the fallbacks. A run needs them all.
fn extra_models(settings: &Settings, launch: &Launch, context: &Context) -> Vec<Check> {
    let check = |model: ExtraModelReadiness| {
        let Readiness { name: harness, ready, detail, fix, .. } = model.readiness;
        let name = format!("{} {}", model.role.name(), excerpt(&model.name, 60));
        let (status, detail) =
            (Status::of(ready, Status::Failed), format!("`{harness}`: {detail}"));
        Check { fix, ..Check::new("models", &name, status, detail) }
    };
    match harnesses::survey_extra_models(settings, &launch.env, context.host()) {
        Ok(models) => models.into_iter().map(check).collect(),
        Err(failure) => vec![Check::failed("models", "models", &failure)],
    }
}

fn as_text(checks: &[Check], color: bool) -> String {
    let title = |check: &Check| {
        let version = check.version.iter().map(|version| excerpt(version, 30));
        [check.name.clone()].into_iter().chain(version).collect::<Vec<_>>().join(" ")
    };
    let width = checks.iter().map(|check| title(check).chars().count()).max().unwrap_or(0);
    let paint = |style: Style| if color { style } else { Style::new() };
    let mut out = String::new();
    for group in checks.chunk_by(|a, b| a.group == b.group) {
        let bold = paint(Style::new().bold());
        let _ = writeln!(out, "{bold}{}{bold:#}", group[0].group);
        for check in group {
            let (mark, style) = check.status.mark();
            let (style, dim) = (paint(style), paint(Style::new().dimmed()));
            let (title, detail) = (title(check), printable(&check.detail));
            let _ = writeln!(out, "  {style}{mark}{style:#} {title:<width$}  {detail}");
            for line in check.fix.iter().flat_map(|fix| fix.lines()) {
                let _ = writeln!(out, "    {:width$}  {dim}→ {}{dim:#}", "", printable(line));
            }
        }
        out.push('\n');
    }
    out
}

impl Check {
    fn new(group: &'static str, name: &str, status: Status, detail: String) -> Self {
        Self { group, name: name.into(), status, version: None, detail, fix: None }
    }

    fn failed(group: &'static str, name: &str, failure: &Failure) -> Self {
        let Failure { message, hint, .. } = failure.clone();
        Self { fix: hint, ..Self::new(group, name, Status::Failed, message) }
    }
}

impl Status {
    fn of(is_ready: bool, otherwise: Self) -> Self {
        if is_ready { Self::Ok } else { otherwise }
    }

    fn mark(self) -> (char, Style) {
        match self {
            Self::Ok => ('✓', AnsiColor::Green.on_default()),
            Self::Unavailable => ('-', Style::new().dimmed()),
            Self::Warning => ('!', AnsiColor::Yellow.on_default()),
            Self::Failed => ('✗', AnsiColor::Red.on_default()),
        }
    }
}
