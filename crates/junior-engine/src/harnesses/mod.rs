//! Which harness a run uses, and whether each is ready.
//!
//! To add a harness, implement [`HarnessKind`] in a file of its own and add a row to [`table`].

mod agent_cli;
mod api;
mod automatic;
mod command;
pub mod copy;
mod extra_models;
mod kind;
mod local;
mod model_name;
mod relay;
mod survey;
mod table;

use junior_base::{Environment, Failure, Result};
use junior_harness::Harness;
use junior_settings::{Origin, Settings};

pub use self::extra_models::{ExtraModelReadiness, survey_extra_models};
pub(crate) use self::extra_models::{ensure_logged_in, extra_models};
use self::kind::HarnessSettings;
pub use self::kind::{Purpose, Readiness};
pub(crate) use self::relay::relay_storage;
pub use self::survey::{likely_choice, survey};
use crate::Host;

/// The harness names of release 0.3.0, kept for API compatibility. The array cannot grow without
/// changing its type, so use [`names`] for the current list.
pub const NAMES: [&str; 6] = ["claudecode", "codex", "pi", "api", "local", "command"];

/// Every harness's name, in the order in which the automatic choice tries them.
pub fn names() -> impl Iterator<Item = &'static str> {
    table::all().map(|kind| kind.about().name)
}

/// The harness that the runbook requires, else the one in the settings, else the first that is
/// ready.
pub fn choose(
    settings: &Settings,
    env: &Environment,
    required: Option<&str>,
    purpose: Purpose,
    host: Host<'_>,
) -> Result<Box<dyn Harness>> {
    let settings = &*model_name::with_main_model(settings);
    let given = HarnessSettings { settings, env };
    let is_flag = |key| matches!(settings.choices.get(key).origins(), [Origin::Flag(_), ..]);
    let named = settings.llm.harness.as_deref().map(canonical).transpose()?;
    if let (Some(required), Some(named)) = (required, named)
        && required != named
    {
        let clash = format!("`{}` always runs on `{required}`, not `{named}`", settings.runbook);
        // A harness that is set in a file or a variable is only a default, so the runbook overrides
        // it. A conflicting flag is an error.
        if is_flag("llm.harness") {
            return Err(Failure::usage(clash).hint("leave out `--harness`"));
        }
        host.note(clash);
    }
    match required.or(named) {
        Some(name) => table::named(name)?.build(given, purpose, host),
        // Do not choose automatically. The user wanted the relay, and another harness would send
        // the code to a paid model.
        None if is_flag("llm.relay_dir") => {
            Err(Failure::usage("`--relay-dir` is given, but no harness is named")
                .hint("add `--harness relay`"))
        }
        None => automatic::choose(given, purpose, host),
    }
}

/// Resolves a harness's name or alias to one of [`names`].
pub fn canonical(name: &str) -> Result<&'static str> {
    Ok(table::named(name)?.about().name)
}

/// The variables that a harness takes its login or its model from. An unknown name has none.
pub fn variables(name: &str) -> &'static [&'static str] {
    table::named(name).map_or(&[], |kind| kind.about().variables)
}

/// Which of its [`variables`] a harness needs, in words.
pub fn needs(name: &str) -> &'static str {
    table::named(name).map_or("", |kind| kind.about().needs)
}
