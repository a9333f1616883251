//! The one trait that every way of reaching a model implements.

use junior_base::{Cancel, Failure};
use serde_json::Value;

use crate::{FailureCause, Usage, Workspace};

/// The longest answer that is read. It is about a million tokens, several times what any model
/// writes, and small enough that checking it takes little memory.
pub const MAX_ANSWER_BYTES: usize = 4 << 20;

/// A way to get a model's answer to a request.
pub trait Harness: Send + Sync {
    fn profile(&self) -> &Profile;

    /// The program and arguments that `send` would run, with placeholders for temporary paths.
    fn command_line(&self, _request: &Request) -> Option<Vec<String>> {
        None
    }

    /// Whether calls are answered between runs, and the harness keeps the answers itself. Its calls
    /// are not cached, and an invalid answer is sent back as often as it takes.
    fn is_deferred(&self) -> bool {
        false
    }

    /// Makes one structured call. The reply is not yet checked against the schema.
    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure>;
}

/// All that a model is given.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// `None` leaves an agent CLI's own system prompt untouched.
    pub system_prompt: Option<String>,
    pub user_message: String,
    /// A JSON Schema whose root is an object.
    pub schema: Value,
}

/// What the engine must know of a harness before it composes a request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Profile {
    pub name: &'static str,
    /// `None` where the program chooses.
    pub model: Option<String>,
    /// Whether the harness reads files by itself, from a copy of the project ([`Workspace::copy`]).
    pub reads_files: bool,
    /// How many characters of system prompt and message fit, where the model's window is known.
    pub max_request_chars: Option<usize>,
    /// Whether the model is too small to be trusted. Its recommendation is always read as
    /// `comment`.
    pub too_small: bool,
}

impl Profile {
    /// The model's name or, if the harness chooses the model, the harness's name.
    pub fn title(&self) -> &str {
        self.model.as_deref().unwrap_or(self.name)
    }

    /// Whether both stand for one model on one harness.
    pub fn is_same_model(&self, other: &Self) -> bool {
        (self.name, &self.model) == (other.name, &other.model)
    }
}

/// What a harness needs during one call: the files, cancellation, and a way to report progress.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub workspace: &'a dyn Workspace,
    pub cancel: &'a Cancel,
    pub report: &'a (dyn Fn(Activity) + Sync),
}

/// What a harness is doing now. The text may come from a model, so whoever shows it escapes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Activity {
    Reading(String),
    Searching(String),
    Running(String),
    /// A passing state, such as "thinking" or "wrote 120 tokens".
    Status(String),
    /// Something the user should still see afterwards, such as a retry.
    Warning(String),
    Downloading {
        name: String,
        done: u64,
        total: u64,
    },
}

/// What a model wrote, before it is checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
    /// The model that answered, where the harness is told.
    pub model: Option<String>,
}

impl Reply {
    /// Fails if the text is over [`MAX_ANSWER_BYTES`]. The failure keeps it.
    pub fn within_limit(self) -> Result<Self, CallFailure> {
        if self.text.len() <= MAX_ANSWER_BYTES {
            return Ok(self);
        }
        Err(CallFailure {
            raw_text: Some(self.text),
            usage: self.usage,
            ..CallFailure::answer_too_large()
        })
    }
}

/// A failed call, with any text and usage that it produced before it failed.
#[derive(Debug, Clone, PartialEq)]
pub struct CallFailure {
    pub failure: Failure,
    pub cause: FailureCause,
    pub raw_text: Option<String>,
    pub usage: Usage,
}

impl CallFailure {
    /// A failure that has cost nothing yet.
    pub fn new(cause: FailureCause, failure: Failure) -> Self {
        Self { failure, cause, raw_text: None, usage: Usage::default() }
    }

    /// The failure for an answer over [`MAX_ANSWER_BYTES`].
    pub fn answer_too_large() -> Self {
        let message = format!("the answer is over the limit of {} MiB", MAX_ANSWER_BYTES >> 20);
        let hint = "the model may be repeating itself; try again, or choose another with `--model`";
        Self::new(FailureCause::InvalidAnswer, Failure::external(message).hint(hint))
    }
}

impl From<Failure> for CallFailure {
    fn from(failure: Failure) -> Self {
        Self::new(FailureCause::Other, failure)
    }
}
