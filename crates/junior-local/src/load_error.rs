//! What can be wrong with a model's files.

use std::io;
use std::path::{Path, PathBuf};

use junior_base::Failure;
use junior_base::text::{excerpt, printable};

/// Why a model cannot be loaded.
#[derive(Debug)]
pub(crate) enum ModelLoadError {
    Damaged(String),
    Unsupported(String),
    Unreadable(PathBuf, io::Error),
    /// candle failed, for example because the GPU is missing or full.
    Engine(candle_core::Error),
    Cancelled,
}

impl From<candle_core::Error> for ModelLoadError {
    fn from(cause: candle_core::Error) -> Self {
        Self::Engine(cause)
    }
}

/// Explains an error that candle gave while it loaded or ran a model.
pub(crate) fn engine_failure(cause: &candle_core::Error) -> Failure {
    Failure::external(format!("the model cannot run: {}", excerpt(&cause.to_string(), 300))).hint(
        "in a build for a GPU, check that the GPU is there and has room; else use another model",
    )
}

impl ModelLoadError {
    /// A file that ends early or holds invalid data is damaged. Any other error is a failure to read.
    pub(crate) fn reading(path: &Path, cause: io::Error) -> Self {
        let name = path.file_name().unwrap_or_default().display();
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::cut_short(&name.to_string()),
            io::ErrorKind::InvalidData => Self::Damaged(format!("in `{name}`, {cause}")),
            _ => Self::Unreadable(path.to_owned(), cause),
        }
    }

    pub(crate) fn cut_short(name: &str) -> Self {
        Self::Damaged(format!("`{name}` is cut short"))
    }

    /// `cached` is the model's folder in the cache, if it was downloaded.
    pub(crate) fn explain(self, model: &str, cached: Option<&Path>) -> Failure {
        match self {
            Self::Damaged(why) => {
                Failure::external(format!("the model `{model}` is damaged: {}", printable(&why)))
                    .hint(match cached {
                        Some(folder) => {
                            format!("delete `{}` to download it again", folder.display())
                        }
                        None => "check that `--model` names a model, and that it was copied whole"
                            .into(),
                    })
            }
            Self::Unsupported(why) => {
                Failure::usage(format!("cannot run the model `{model}`: {}", printable(&why))).hint(
                    "choose a Llama, Qwen, Gemma, Mistral or SmolLM2 chat model, or serve this \
                     one with Ollama or llama.cpp and use the `api` harness",
                )
            }
            Self::Unreadable(path, cause) => Failure::io("read", &path, &cause),
            Self::Engine(cause) => engine_failure(&cause),
            Self::Cancelled => Failure::cancelled(),
        }
    }
}
