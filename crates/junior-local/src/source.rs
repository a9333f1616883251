//! What `--model` names: a folder, a GGUF file, or a repository on Hugging Face.

use std::path::{Path, PathBuf};

use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};

use crate::files::{CONFIG, ModelFiles, safetensors};
use crate::hub::{Cache, Name, Wanted, files_in};
use crate::memory::Footprint;
use crate::model::Transformer;

/// Qwen3 4B in its later, instruction-tuned release: it answers without thinking aloud first, has
/// a long window and an Apache licence, and at four bits it fits in a laptop's memory.
pub const DEFAULT_MODEL: &str = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M";
pub const DEFAULT_MODEL_BYTES: u64 = 2_497_281_120;
/// What the default model takes once it is loaded. Knowing it saves asking the hub.
pub(crate) const DEFAULT_MODEL_FOOTPRINT: Footprint =
    Footprint { weight_bytes: 3_100_000_000, bytes_per_token: 147_456, context: 262_144 };

const FORMS: &str = "give `--model` a folder, a `.gguf` file, or a Hugging Face name such as \
                     `owner/name` or `owner/name:Q4_K_M`";

#[derive(Debug, PartialEq)]
pub(crate) enum Source {
    Disk(ModelFiles),
    /// Not downloaded yet.
    Hub(Name),
}

/// Whether the model, or else the default one, can run with no download. Uses no network.
pub fn is_on_disk(model: Option<&str>, cwd: &Path, env: &Environment) -> bool {
    matches!(Source::find(model.unwrap_or(DEFAULT_MODEL), cwd, env), Ok(Source::Disk(_)))
}

/// The bare model in a folder or a GGUF file, for measuring its speed.
pub fn load_transformer(path: &Path) -> Result<Transformer> {
    let files = at_path(path)?;
    let loaded = files.architecture().and_then(|model| files.load(&model, &Cancel::new()));
    loaded.map_err(|error| error.explain(&path.to_string_lossy(), None))
}

impl Source {
    pub(crate) fn find(model: &str, cwd: &Path, env: &Environment) -> Result<Self> {
        let path = match model.strip_prefix("~/").zip(env.home()) {
            Some((rest, home)) => home.join(rest),
            None => cwd.join(model),
        };
        let Some(name) = Name::parse(model) else {
            return at_path(&path).map(Self::Disk);
        };
        if let Some(files) = Cache::new(&name, env).ok().and_then(|cache| cache.find(&name.wanted))
        {
            return Ok(Self::Disk(files));
        }
        // A change must not get to review itself by adding a folder that is named like the model.
        if model == DEFAULT_MODEL || !path.exists() {
            Ok(Self::Hub(name))
        } else if env.is_ci() {
            Err(Failure::usage(format!("`{model}` is both a path here and a Hugging Face name"))
                .hint(format!("if the path is meant, write `./{model}`")))
        } else {
            at_path(&path).map(Self::Disk)
        }
    }
}

fn at_path(path: &Path) -> Result<ModelFiles> {
    let path: PathBuf = path.components().collect();
    let shown = excerpt(&path.to_string_lossy(), 300);
    if path.is_file() {
        let is_part = path.ends_with(CONFIG) || path.ends_with(safetensors::INDEX);
        return Ok(if is_part || path.extension().is_some_and(|ending| ending == "safetensors") {
            ModelFiles::Folder(path.parent().unwrap_or(&path).into())
        } else {
            // Whatever its ending: Ollama's files have none.
            ModelFiles::Gguf(path)
        });
    }
    if !path.is_dir() {
        return Err(Failure::usage(format!("there is no model at `{shown}`")).hint(FORMS));
    }
    Ok(Wanted::Any.choose(&files_in(&path), &shown)?.under(&path))
}

#[cfg(test)]
mod tests;
