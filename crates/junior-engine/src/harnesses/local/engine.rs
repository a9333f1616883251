//! The `local` harness, in a build that has it.

use std::path::Path;

use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::Harness;
use junior_local::{DEFAULT_MODEL, DEFAULT_MODEL_BYTES, Local, LocalOptions, human_size};
use junior_settings::Settings;

use crate::harnesses::kind::Purpose;
use crate::{Host, Question};

pub(super) fn build(
    settings: &Settings,
    env: &Environment,
    cancel: &Cancel,
) -> Result<Box<dyn Harness>> {
    Ok(Box::new(Local::new(LocalOptions {
        model: model(settings).map(Into::into),
        cwd: cwd().into(),
        env: env.clone(),
        timeout: settings.llm.timeout,
        max_output_tokens: settings.llm.max_tokens_per_agent,
        cancel: cancel.clone(),
    })?))
}

/// Whether its model is on disk, or the user agrees to the download.
pub(super) fn is_available(
    settings: &Settings,
    env: &Environment,
    purpose: Purpose,
    host: Host<'_>,
) -> bool {
    let model = model(settings);
    if junior_local::is_on_disk(model, cwd(), env) {
        return true;
    }
    // A model name with no `/` is not a Hugging Face name, and is probably meant for a harness that
    // is not ready.
    if purpose == Purpose::DryRun || model.is_some_and(|name| !name.contains('/')) {
        return false;
    }
    let size = match model {
        None => format!(" ({})", human_size(DEFAULT_MODEL_BYTES)),
        Some(_) => String::new(),
    };
    let question = Question {
        details: "No agent CLI or API key is ready. junior can run an open model on this machine \
                  instead; it is slower and finds less."
            .into(),
        prompt: format!("Download `{}`{size} from Hugging Face?", model.unwrap_or(DEFAULT_MODEL)),
    };
    host.frontend.confirm(&question) == Some(true)
}

/// Which model is on disk, or what is missing.
pub(super) fn readiness(model: Option<&str>, env: &Environment) -> Result<String> {
    let name = model.unwrap_or(DEFAULT_MODEL);
    if junior_local::is_on_disk(model, cwd(), env) {
        return Ok(format!("`{name}` is on disk"));
    }
    let size = model.map_or_else(|| human_size(DEFAULT_MODEL_BYTES), |_| "once".into());
    Err(Failure::usage(format!("`{name}` is not downloaded"))
        .hint(format!("a run with `--harness local` downloads it ({size})")))
}

fn model(settings: &Settings) -> Option<&str> {
    settings.llm.model.as_deref().map(|model| model.strip_prefix("local:").unwrap_or(model))
}

/// The folder that a relative model path is resolved against: the one where junior was started.
fn cwd() -> &'static Path {
    Path::new(".")
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use junior_settings::Overrides;

    use super::*;
    use crate::{Event, Frontend, harnesses};

    struct User {
        answer: Option<bool>,
        asked: Mutex<Vec<String>>,
    }

    impl Frontend for User {
        fn event(&self, _: Event) {}

        fn confirm(&self, question: &Question) -> Option<bool> {
            self.asked.lock().unwrap().push(question.prompt.clone());
            self.answer
        }
    }

    /// Runs the automatic choice with no harness set up, and returns its result and the questions
    /// that it asked.
    fn choice(answer: Option<bool>, ci: &str, purpose: Purpose) -> (Option<&str>, Vec<String>) {
        let home = tempfile::tempdir().unwrap();
        let env = Environment::default().with("HOME", home.path()).with("CI", ci);
        let settings = Settings::load(&[], &env, &Overrides::default(), home.path()).unwrap();
        let user = User { answer, asked: Mutex::default() };
        let host = Host { frontend: &user, cancel: &Cancel::new() };
        let chosen = harnesses::choose(&settings, &env, None, purpose, host);
        (chosen.ok().map(|harness| harness.profile().name), user.asked.into_inner().unwrap())
    }

    #[test]
    fn the_download_takes_a_yes_to_a_question_that_names_its_size() {
        let (chosen, asked) = choice(Some(true), "", Purpose::Run);
        assert_eq!(chosen, Some("local"));
        assert!(asked[0].contains(&human_size(DEFAULT_MODEL_BYTES)), "{asked:?}");
        assert_eq!(choice(Some(false), "", Purpose::Run).0, None);
        assert_eq!(choice(None, "", Purpose::Run).0, None);
    }

    #[test]
    fn nobody_is_asked_in_ci_or_for_a_dry_run() {
        assert_eq!(choice(Some(true), "true", Purpose::Run), (None, Vec::new()));
        assert_eq!(choice(Some(true), "", Purpose::DryRun), (Some("api"), Vec::new()));
    }
}
