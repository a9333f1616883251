//! The questions that `init` and `run -i` ask, on the terminal.

use std::io::{ErrorKind, IsTerminal};

use dialoguer::{Confirm, Input, Select};
use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_engine::harnesses::{self, Readiness};
use junior_engine::instructions::Inspection;
use junior_engine::{Launch, Runbook};

use crate::Context;
use crate::commands::config::survey;

/// Asks the wizards' questions on the terminal.
pub(super) struct Questions<'a> {
    context: &'a Context,
}

/// The answers that both wizards want. An empty harness or model is "not set".
pub(super) struct Basics {
    pub runbook: String,
    pub harness: String,
    pub model: String,
    /// What the user must still do before the harness works.
    pub reminder: Option<String>,
}

impl<'a> Questions<'a> {
    /// Fails unless there is a terminal. For the error, `asker` names the command, and `instead`
    /// says what to do without a terminal.
    pub(super) fn open(context: &'a Context, asker: &str, instead: &str) -> Result<Self> {
        if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
            return Err(Failure::usage(format!("`{asker}` needs a terminal")).hint(instead));
        }
        Ok(Self { context })
    }

    pub(super) fn basics(&self, inspection: &Inspection, launch: &Launch) -> Result<Basics> {
        let settings = &inspection.settings;
        let usable = inspection.runbooks.iter().filter(|listing| listing.obstacle.is_none());
        let runbooks: Vec<_> = usable.map(|one| (&*one.name, one.description.clone())).collect();
        let runbook = self.select("Runbook", &runbooks, &settings.runbook)?;

        let survey = survey(inspection, launch, self.context)?;
        let named = settings.llm.harness.as_deref().unwrap_or_default();
        let current = harnesses::canonical(named).unwrap_or_default();
        let harness = match Runbook::named(&runbook).required_harness() {
            Some(required) => required.to_owned(),
            None => self.harness(&survey, current)?,
        };
        // Keep the model only if the harness is unchanged, because model names are specific to a
        // harness. Also keep a harness alias as written, because an alias can have its own
        // defaults.
        let is_same = harness == current;
        let model = settings.llm.model.as_deref().filter(|_| is_same).unwrap_or_default();
        let model = self.text(model_prompt(&harness), model)?;
        let unready = survey.iter().find(|one| one.name == harness && !one.ready);
        let reminder = unready.map(|one| {
            let fix = one.fix.as_deref().unwrap_or("`junior doctor` says more");
            format!("`{}` was not ready: {}; {fix}", one.name, one.detail)
        });
        let harness = if is_same { named.to_owned() } else { harness };
        Ok(Basics { runbook, harness, model, reminder })
    }

    fn harness(&self, survey: &[Readiness], current: &str) -> Result<String> {
        const AUTOMATIC: &str = "automatic";
        let mut options = vec![(AUTOMATIC, "The first that is ready".to_owned())];
        options.extend(survey.iter().map(|one| {
            (one.name, format!("{}{}", one.description, if one.ready { " (ready)" } else { "" }))
        }));
        let chosen = self.select("Harness", &options, current)?;
        Ok(if chosen == AUTOMATIC { String::new() } else { chosen })
    }

    /// Asks the user to choose from `options`, each a name and a description, and returns the
    /// chosen name.
    pub(super) fn select(
        &self,
        prompt: &str,
        options: &[(&str, String)],
        default: &str,
    ) -> Result<String> {
        let width = options.iter().map(|(name, _)| name.len().min(40)).max().unwrap_or(0);
        let label = |(name, about): &(&str, String)| {
            format!("{:width$}  {}", excerpt(name, 40), excerpt(about, 70)).trim_end().to_owned()
        };
        let labels: Vec<_> = options.iter().map(label).collect();
        let start = options.iter().position(|&(name, _)| name == default).unwrap_or(0);
        let asked = prompt.to_owned();
        let chosen = self.ask(move || {
            Select::new()
                .with_prompt(asked)
                .items(&labels)
                .default(start)
                .report(false)
                .interact_opt()
        })?;
        let name = options[chosen].0;
        self.say(&format!("{prompt}: {}", excerpt(name, 40)));
        Ok(name.to_owned())
    }

    /// Asks for a line of text. It is prefilled with `current`, which the user can keep, edit or
    /// clear.
    pub(super) fn text(&self, prompt: &'static str, current: &str) -> Result<String> {
        let current = excerpt(current, 1000);
        let typed: String = self.ask(move || {
            let input = Input::new().with_prompt(prompt).with_initial_text(current);
            input.allow_empty(true).interact_text().map(Some)
        })?;
        Ok(typed.trim().to_owned())
    }

    pub(super) fn confirm(&self, prompt: String, default: bool) -> Result<bool> {
        self.ask(move || Confirm::new().with_prompt(prompt).default(default).interact_opt())
    }

    pub(super) fn say(&self, line: &str) {
        self.context.console.verbatim(&format!("{}\n", junior_base::text::printable(line)));
    }

    /// Runs one prompt. Escape and Ctrl-C cancel the wizard.
    fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce() -> dialoguer::Result<Option<T>> + Send + 'static,
    ) -> Result<T> {
        self.context.console.finish();
        let answer = self.context.cancel.detach(question);
        let _ = dialoguer::console::Term::stderr().show_cursor();
        match answer?.map_err(std::io::Error::from) {
            Ok(Some(answer)) => Ok(answer),
            Err(cause) if cause.kind() != ErrorKind::Interrupted => {
                Err(Failure::external(format!("cannot read the terminal: {cause}"))
                    .hint("give the settings as flags, or in `.junior.yaml`"))
            }
            Ok(None) | Err(_) => Err(Failure::cancelled()),
        }
    }
}

fn model_prompt(harness: &str) -> &'static str {
    match harness {
        "api" => "Model, as provider:name (empty for the default)",
        "local" => "Model: a Hugging Face name, a folder or a GGUF file (empty for the default)",
        _ => "Model (empty for the default)",
    }
}
