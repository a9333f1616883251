//! The interface between the engine and its front end: a terminal, the review page or an MCP
//! client.

use junior_base::{Cancel, Result};
use junior_harness::Activity;
use junior_settings::Settings;

use crate::Progress;

/// The program that started a run, such as the terminal. It receives progress events and answers
/// questions.
pub trait Frontend: Sync {
    /// Receives a message to show to the user.
    fn event(&self, event: Event);

    /// Receives progress as structured data. By default, converts it to an [`Event`].
    fn progress(&self, progress: Progress<'_>) {
        self.event(progress.to_event());
    }

    /// Asks the user a yes-or-no question. Returns `None` if there is nobody to ask.
    fn confirm(&self, _question: &Question) -> Option<bool> {
        None
    }

    /// What was piped in, for a runbook that takes its message from there.
    fn piped_input(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called when the settings have been loaded, and again when they change.
    fn configure(&self, _settings: &Settings) {}
}

/// A front end that shows nothing.
struct Unheard;

impl Frontend for Unheard {
    fn event(&self, _: Event) {}
}

/// A message for the user. Its text may come from a diff or a model, so the front end must escape
/// it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// A new step has begun, such as "collecting the change".
    Step(String),
    /// Something that the user should know.
    Note(String),
    /// Something that the user should act on.
    Warning(String),
    /// For `--verbose`.
    Detail(String),
    Activity(Activity),
    /// Progress through a run of several calls.
    Calls {
        done: usize,
        total: usize,
    },
}

/// A yes-or-no question for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    /// What the user must see in order to answer.
    pub details: String,
    pub prompt: String,
}

/// The front end and the cancellation flag, which are passed together to every slow step.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub frontend: &'a dyn Frontend,
    pub cancel: &'a Cancel,
}

impl Host<'_> {
    /// The same stop signal, with a front end that shows nothing.
    pub(crate) fn quiet(self) -> Self {
        Self { frontend: &Unheard, ..self }
    }

    pub fn progress(self, progress: Progress<'_>) {
        self.frontend.progress(progress);
    }

    pub fn step(self, text: impl Into<String>) {
        self.frontend.event(Event::Step(text.into()));
    }

    pub fn note(self, text: impl Into<String>) {
        self.frontend.event(Event::Note(text.into()));
    }

    pub fn warn(self, text: impl Into<String>) {
        self.frontend.event(Event::Warning(text.into()));
    }

    pub fn detail(self, text: impl Into<String>) {
        self.frontend.event(Event::Detail(text.into()));
    }
}
