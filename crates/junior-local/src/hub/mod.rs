//! Downloading a model from Hugging Face, once.

mod cache;
mod client;
mod download;
mod name;

use std::cell::Cell;
use std::io::Read;

use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::Activity;

pub(crate) use cache::{Cache, files_in};
use client::{Client, RemoteFile, is_hash};
use download::Download;
use name::Choice;
pub(crate) use name::{Name, Wanted};

use crate::architecture::Architecture;
use crate::files::{
    CHAT_TEMPLATE, CHAT_TEMPLATE_JSON, CONFIG, MAX_HEADER_BYTES, ModelFiles, TOKENIZER,
    TOKENIZER_CONFIG,
};
use crate::files::{gguf, safetensors};
use crate::load_error::ModelLoadError;

/// Progress is reported this many times in a download, at most.
const PROGRESS_STEPS: u64 = 1000;

/// The files of one commit that make up a model.
pub(crate) struct Remote {
    client: Client,
    cache: Cache,
    choice: Choice,
    /// The weights come last, so a model whose weights are on disk has all its other files too.
    files: Vec<RemoteFile>,
}

impl Remote {
    pub(crate) fn look_up(name: &Name, env: &Environment, cancel: &Cancel) -> Result<Self> {
        Self::list(name, env, cancel).map_err(|failure| downloading(failure, &name.repository))
    }

    fn list(name: &Name, env: &Environment, cancel: &Cancel) -> Result<Self> {
        let (client, cache) = (Client::open(name, env, cancel)?, Cache::new(name, env)?);
        let listed = client.list(cancel)?;
        let find = |path: &str| match listed.iter().find(|file| file.path == path) {
            Some(file) if is_hash(&file.git_hash) => Ok(file.clone()),
            Some(_) => Err(client.refusal()),
            None => {
                let error = ModelLoadError::Damaged(format!("it has no `{}`", excerpt(path, 100)));
                Err(explain(error, &name.repository))
            }
        };
        let paths: Vec<String> = listed.iter().map(|file| file.path.clone()).collect();
        let has = |path: &str| paths.iter().any(|listed| listed == path);
        let choice = name.wanted.choose(&paths, &name.repository)?;
        let needed = match &choice {
            Choice::Gguf(file) => gguf::parts(file),
            Choice::Safetensors => {
                let texts =
                    [CONFIG, TOKENIZER_CONFIG, CHAT_TEMPLATE, CHAT_TEMPLATE_JSON, TOKENIZER];
                let mut needed: Vec<_> =
                    texts.into_iter().filter(|it| has(it)).map(String::from).collect();
                if has(safetensors::SINGLE) {
                    needed.push(safetensors::SINGLE.into());
                } else {
                    let index = read_whole(&client, &find(safetensors::INDEX)?, cancel)?;
                    let shards = safetensors::shards(&index);
                    needed.push(safetensors::INDEX.into());
                    needed.extend(shards.map_err(|error| explain(error, &name.repository))?);
                }
                needed
            }
        };
        let files = needed.iter().map(|path| find(path)).collect::<Result<_>>()?;
        Ok(Self { client, cache, choice, files })
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.files.iter().fold(0, |total, file| total.saturating_add(file.size))
    }

    /// Reads `config.json` or the GGUF header, so that a model is refused before it is fetched.
    pub(crate) fn architecture(&self, cancel: &Cancel) -> Result<Architecture> {
        // `config.json` is listed first, as is the part of a GGUF file that has the settings.
        let first = &self.files[0];
        let read = match &self.choice {
            Choice::Safetensors => read_whole(&self.client, first, cancel)
                .map(|config| Architecture::from_config(&config)),
            Choice::Gguf(name) => self.client.read(first, 0, cancel).and_then(|mut body| {
                let header = gguf::Header::read(&mut body, name);
                body.failure.map_or(Ok(header.and_then(|it| Architecture::from_gguf(&it))), Err)
            }),
        };
        let read = read.map_err(|failure| downloading(failure, &self.client.name))?;
        read.map_err(|error| explain(error, &self.client.name))
    }

    pub(crate) fn download(
        &self,
        cancel: &Cancel,
        report: &dyn Fn(Activity),
    ) -> Result<ModelFiles> {
        let Self { client: client @ Client { name: repository, commit, .. }, cache, .. } = self;
        let total = self.bytes();
        report(Activity::Warning(format!(
            "downloading `{repository}` ({}) into `{}`",
            human_size(total),
            cache.folder().display()
        )));
        let (mut before, shown) = (0_u64, Cell::new(None));
        for file in &self.files {
            let progress = &|of_file: u64| {
                let done = before.saturating_add(of_file).min(total);
                let step = Some((total - done).div_ceil(total.div_ceil(PROGRESS_STEPS).max(1)));
                if shown.replace(step) != step {
                    report(Activity::Downloading { name: repository.clone(), done, total });
                }
            };
            let download = Download::new(client, cache, file, cancel, progress);
            download.run().map_err(|failure| downloading(failure, repository))?;
            before = before.saturating_add(file.size);
        }
        cache.set_main(commit)?;
        Ok(self.choice.under(&cache.snapshot(commit)))
    }
}

/// Downloads a small file into memory.
fn read_whole(client: &Client, file: &RemoteFile, cancel: &Cancel) -> Result<Vec<u8>> {
    let (mut body, mut bytes) = (client.read(file, 0, cancel)?, Vec::new());
    // If reading fails, the body keeps the reason.
    let _ = body.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut bytes);
    body.failure.map_or(Ok(bytes), Err)
}

/// "269 MB", "2.5 GB": in the decimal units that the hub shows.
pub fn human_size(bytes: u64) -> String {
    match bytes {
        ..999_500 => format!("{} kB", bytes.div_ceil(1000)),
        999_500..999_500_000 => format!("{:.0} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

fn downloading(failure: Failure, repository: &str) -> Failure {
    if failure.message.contains(&format!("`{repository}`")) {
        return failure;
    }
    failure.context(format!("cannot download `{repository}`"))
}

/// Explains a fault in the hub's own copy, without advising a second download.
fn explain(error: ModelLoadError, repository: &str) -> Failure {
    let error = if let ModelLoadError::Damaged(why) = error {
        ModelLoadError::Unsupported(why)
    } else {
        error
    };
    error.explain(repository, None)
}

#[cfg(test)]
mod tests;
