//! A model as it lies on disk: a folder of safetensors, or a GGUF file.

pub(crate) mod gguf;
pub(crate) mod safetensors;
mod weights;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use junior_base::Cancel;
use serde::de::DeserializeOwned;

use crate::architecture::Architecture;
use crate::chat::{ChatFormat, ChatTemplate};
use crate::load_error::ModelLoadError;
use crate::model::{Backend, Transformer};
use crate::tokenizer::Tokenizer;
use weights::{Format, WeightFiles};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
pub(crate) const CHAT_TEMPLATE_JSON: &str = "chat_template.json";

/// The most that is read of a header or a JSON file.
pub(crate) const MAX_HEADER_BYTES: u64 = 100 << 20;

/// Where a model is on disk.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ModelFiles {
    Folder(PathBuf),
    Gguf(PathBuf),
}

/// All of a model but its weights.
pub(crate) struct Description {
    pub(crate) architecture: Architecture,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) chat: ChatFormat,
}

impl ModelFiles {
    pub(crate) fn path(&self) -> &Path {
        let (Self::Folder(path) | Self::Gguf(path)) = self;
        path
    }

    pub(crate) fn architecture(&self) -> Result<Architecture, ModelLoadError> {
        match self {
            Self::Folder(folder) => Architecture::from_config(&read(&folder.join(CONFIG))?),
            Self::Gguf(_) => Architecture::from_gguf(&header(&self.weight_files()?[0])?),
        }
    }

    pub(crate) fn describe(&self) -> Result<Description, ModelLoadError> {
        let (architecture, tokenizer, template) = match self {
            Self::Folder(folder) => {
                let architecture = self.architecture()?;
                let size = architecture.shape.vocabulary;
                let tokenizer = Tokenizer::from_json(&read(&folder.join(TOKENIZER))?, size)?;
                (architecture, tokenizer, chat_template(folder)?)
            }
            Self::Gguf(_) => {
                let header = header(&self.weight_files()?[0])?;
                let template = ChatTemplate::from_gguf(&header);
                (Architecture::from_gguf(&header)?, Tokenizer::from_gguf(&header)?, template)
            }
        };
        let chat = ChatFormat::new(&template, &tokenizer)?;
        Ok(Description { architecture, tokenizer, chat })
    }

    pub(crate) fn load(
        &self,
        model: &Architecture,
        cancel: &Cancel,
    ) -> Result<Transformer, ModelLoadError> {
        self.load_on(Backend::of_this_build()?, model, cancel)
    }

    pub(crate) fn load_on(
        &self,
        backend: Backend,
        model: &Architecture,
        cancel: &Cancel,
    ) -> Result<Transformer, ModelLoadError> {
        let format = if matches!(self, Self::Gguf(_)) { Format::Gguf } else { Format::Safetensors };
        WeightFiles::open(format, self.weight_files()?, model, backend, cancel)?.load()
    }

    /// The size of the files that hold the weights.
    pub(crate) fn weight_bytes(&self) -> Result<u64, ModelLoadError> {
        Ok(self.weight_files()?.iter().flat_map(|file| file.metadata()).map(|it| it.len()).sum())
    }

    /// Whether every file is there, which after an interrupted download it is not.
    pub(crate) fn is_complete(&self) -> bool {
        let beside = match self {
            Self::Folder(folder) => [CONFIG, TOKENIZER].map(|name| folder.join(name)).to_vec(),
            Self::Gguf(_) => Vec::new(),
        };
        self.weight_files().is_ok_and(|files| files.iter().chain(&beside).all(|it| it.is_file()))
    }

    fn weight_files(&self) -> Result<Vec<PathBuf>, ModelLoadError> {
        Ok(match self {
            Self::Gguf(path) => match path.file_name().and_then(|name| name.to_str()) {
                Some(name) => gguf::parts(name).iter().map(|it| path.with_file_name(it)).collect(),
                None => vec![path.clone()],
            },
            Self::Folder(folder) => {
                let (single, index) = (folder.join(safetensors::SINGLE), safetensors::INDEX);
                if single.is_file() || !folder.join(index).is_file() {
                    return Ok(vec![single]);
                }
                let shards = safetensors::shards(&read(&folder.join(index))?)?;
                shards.iter().map(|name| folder.join(name)).collect()
            }
        })
    }
}

/// Looks for the template in the three files that can hold it. Each of them is optional.
fn chat_template(folder: &Path) -> Result<ChatTemplate, ModelLoadError> {
    let optional = |name| Some(folder.join(name)).filter(|it| it.is_file()).map(|it| read(&it));
    let config = optional(TOKENIZER_CONFIG).map(|json| parse_json(&json?, TOKENIZER_CONFIG));
    let mut template = ChatTemplate::from_config(&config.transpose()?.unwrap_or_default());
    if let Some(source) = optional(CHAT_TEMPLATE) {
        template.source = Some(junior_base::text::decode(&source?));
    } else if let Some(json) = optional(CHAT_TEMPLATE_JSON).filter(|_| template.source.is_none()) {
        template.source =
            ChatTemplate::from_config(&parse_json(&json?, CHAT_TEMPLATE_JSON)?).source;
    }
    Ok(template)
}

fn header(path: &Path) -> Result<gguf::Header, ModelLoadError> {
    let file = File::open(path).map_err(|cause| ModelLoadError::reading(path, cause))?;
    gguf::Header::read(file, &path.file_name().unwrap_or_default().to_string_lossy())
}

/// Parses the model's JSON file called `name`, which someone may have edited and saved.
pub(crate) fn parse_json<T: DeserializeOwned>(
    json: &[u8],
    name: &str,
) -> Result<T, ModelLoadError> {
    serde_json::from_str(&junior_base::text::decode(json))
        .map_err(|cause| ModelLoadError::Damaged(format!("`{name}` cannot be read: {cause}")))
}

fn read(path: &Path) -> Result<Vec<u8>, ModelLoadError> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_HEADER_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| ModelLoadError::reading(path, cause))
}

#[cfg(test)]
mod live;
#[cfg(test)]
mod tests;
