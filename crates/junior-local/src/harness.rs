//! The `local` harness: finds the model, loads it on the first call, and answers with it.

use std::path::PathBuf;
use std::time::Duration;

use junior_base::text::counted;
use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::{Activity, Call, CallFailure, FailureCause, Harness, Profile, Reply, Request};
use parking_lot::{Mutex, MutexGuard};

use crate::decoder::Decoder;
use crate::files::{Description, ModelFiles};
use crate::hub::{Cache, Name, Remote};
use crate::load_error::ModelLoadError;
use crate::memory::{self, Footprint};
use crate::model::Transformer;
use crate::source::{DEFAULT_MODEL_FOOTPRINT, Source};
use crate::turn::Turn;
use crate::window::Window;
use crate::{DEFAULT_MODEL, DEFAULT_MODEL_BYTES};

/// Below this many parameters a model's verdict is not to be relied on.
const FEWEST_PARAMETERS: u64 = 1_000_000_000;

/// The settings of the `local` harness.
#[derive(Debug, Clone)]
pub struct LocalOptions {
    /// A Hugging Face name, a folder or a GGUF file; `None` is [`DEFAULT_MODEL`].
    pub model: Option<String>,
    /// The folder that a relative path is resolved against.
    pub cwd: PathBuf,
    pub env: Environment,
    /// The time allowed for reading one request and answering it; zero is no limit. Downloading,
    /// loading and waiting for another call do not count.
    pub timeout: Duration,
    pub max_output_tokens: Option<u64>,
    /// Stops the look-up of a model that is not on disk.
    pub cancel: Cancel,
}

/// The harness that runs a model inside the process.
pub struct Local {
    options: LocalOptions,
    name: String,
    profile: Profile,
    download_bytes: Option<u64>,
    window: Window,
    /// Calls take turns, because each one uses every core.
    stage: Mutex<Stage>,
}

/// How far the model has come, from its name to its opened files.
enum Stage {
    Named(Name),
    Listed(Box<Remote>),
    OnDisk(ModelFiles),
    Opened(Box<Opened>),
}

struct Opened {
    files: ModelFiles,
    description: Description,
    /// Loaded by the first request that fits.
    transformer: Option<Transformer>,
}

impl Local {
    /// Finds the model, and refuses one that cannot run here. It reads no weights, and asks the hub
    /// only about a model that is neither on disk nor the default.
    pub fn new(options: LocalOptions) -> Result<Self> {
        let LocalOptions { model, cwd, env, cancel, .. } = &options;
        let name = model.as_deref().map(str::trim).filter(|name| !name.is_empty());
        let name = name.unwrap_or(DEFAULT_MODEL).to_owned();
        let (architecture, file_bytes, stage) = match Source::find(&name, cwd, env)? {
            Source::Disk(files) => {
                let sizes = files.architecture().and_then(|it| Ok((it, files.weight_bytes()?)));
                let (architecture, bytes) = sizes.map_err(|it| explain(it, &name, &files, env))?;
                (Some(architecture), bytes, Stage::OnDisk(files))
            }
            Source::Hub(hub) if name == DEFAULT_MODEL => {
                (None, DEFAULT_MODEL_BYTES, Stage::Named(hub))
            }
            Source::Hub(hub) => {
                let remote = Box::new(Remote::look_up(&hub, env, cancel)?);
                (Some(remote.architecture(cancel)?), remote.bytes(), Stage::Listed(remote))
            }
        };
        let download_bytes = (!matches!(stage, Stage::OnDisk(_))).then_some(file_bytes);
        let footprint = architecture
            .as_ref()
            .map_or(DEFAULT_MODEL_FOOTPRINT, |it| Footprint::of(it, file_bytes));
        let context = footprint.context_within(memory::total_bytes(), &name)?;
        let window = Window::new(context, options.max_output_tokens);
        let profile = Profile {
            name: "local",
            model: Some(name.clone()),
            reads_files: false,
            max_request_chars: Some(window.max_request_chars()),
            too_small: architecture.is_some_and(|model| model.parameters() < FEWEST_PARAMETERS),
        };
        Ok(Self { options, name, profile, download_bytes, window, stage: Mutex::new(stage) })
    }

    /// The size of the model, if the first call will have to download it.
    pub fn download_bytes(&self) -> Option<u64> {
        self.download_bytes
    }

    fn take_turn(&self, cancel: &Cancel) -> Result<MutexGuard<'_, Stage>> {
        loop {
            cancel.check()?;
            if let Some(stage) = self.stage.try_lock_for(Cancel::POLL) {
                return Ok(stage);
            }
        }
    }

    fn open<'a>(&self, stage: &'a mut Stage, call: &Call<'_>) -> Result<&'a mut Opened> {
        loop {
            *stage = match stage {
                Stage::Named(name) => {
                    Stage::Listed(Box::new(Remote::look_up(name, &self.options.env, call.cancel)?))
                }
                Stage::Listed(remote) => Stage::OnDisk(remote.download(call.cancel, call.report)?),
                Stage::OnDisk(files) => {
                    (call.report)(Activity::Status("loading the model".into()));
                    let description =
                        files.describe().map_err(|error| self.explain(error, files))?;
                    if let Some(warning) = &description.chat.warning {
                        (call.report)(Activity::Warning(warning.clone()));
                    }
                    let files = files.clone();
                    Stage::Opened(Box::new(Opened { files, description, transformer: None }))
                }
                Stage::Opened(opened) => return Ok(opened),
            };
        }
    }

    fn explain(&self, error: ModelLoadError, files: &ModelFiles) -> Failure {
        explain(error, &self.name, files, &self.options.env)
    }

    /// The prompt's tokens, and how many may answer it.
    fn prompt(&self, model: &Description, request: &Request) -> Result<(Vec<u32>, usize)> {
        // The grammar enforces the schema, but only here does the model learn what its fields mean.
        let format = format!("Answer with one line of JSON in this schema:\n{}", request.schema);
        let system = match &request.system_prompt {
            Some(prompt) => format!("{}\n\n{format}", prompt.trim_end()),
            None => format,
        };
        let longest = model.tokenizer.pieces().iter().map(Vec::len).max().unwrap_or(1);
        self.window.admit(system.len() + request.user_message.len(), longest)?;
        let prompt = model.chat.frame(&model.tokenizer, &system, &request.user_message);
        let prompt = prompt.map_err(|error| error.explain(&self.name, None))?;
        self.window.answer_budget(prompt.len()).map(|budget| (prompt, budget))
    }
}

impl Harness for Local {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        let mut stage = self.take_turn(call.cancel)?;
        let Opened { files, description, transformer } = self.open(&mut stage, call)?;
        let (prompt, budget) = self
            .prompt(description, request)
            .map_err(|failure| CallFailure::new(FailureCause::WindowTooSmall, failure))?;
        let mut decoder = Decoder::new(&request.schema, description.tokenizer.pieces(), budget)?;
        let transformer = if let Some(loaded) = transformer {
            loaded
        } else {
            let loaded = files.load(&description.architecture, call.cancel);
            transformer.insert(loaded.map_err(|error| self.explain(error, files))?)
        };

        let mut turn = Turn::start(transformer, call, self.options.timeout);
        let outcome = turn.read_prompt(&prompt).and_then(|logits| turn.write(logits, &mut decoder));
        let (text, usage) = (decoder.text(), turn.usage);
        if let Err(failure) = outcome {
            return Err(CallFailure {
                raw_text: (!text.is_empty()).then_some(text),
                usage,
                ..failure.into()
            });
        }
        if decoder.was_hurried() {
            let limit = if turn.was_short_of_time {
                "`llm.timeout`".into()
            } else {
                counted(budget, "token")
            };
            // An empty list of findings would pass for an approval, unless the model is too small.
            if decoder.has_lost_a_list() && !self.profile.too_small {
                let failure = Failure::external(format!(
                    "the model could not answer within {limit}"
                ))
                .hint("raise `llm.timeout` or `llm.max_tokens_per_agent`, or review less at once");
                let failure = CallFailure::new(FailureCause::CutShort, failure);
                return Err(CallFailure { raw_text: Some(text), usage, ..failure });
            }
            (call.report)(Activity::Warning(format!(
                "the model had to end its answer early, to stay within {limit}"
            )));
        }
        Ok(Reply { text, usage, model: Some(self.name.clone()) })
    }
}

/// Explains a load error. For a downloaded model, the advice names its whole folder in the cache,
/// because deleting only a link there would leave the damaged file.
fn explain(error: ModelLoadError, name: &str, files: &ModelFiles, env: &Environment) -> Failure {
    let cache = Name::parse(name).and_then(|name| Cache::new(&name, env).ok());
    let cached = cache.as_ref().map(Cache::folder).filter(|it| files.path().starts_with(it));
    error.explain(name, cached)
}

#[cfg(test)]
mod tests;
