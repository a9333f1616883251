//! One repository's folder in the cache that Hugging Face's own tools use.
//!
//! `blobs/` holds each file under its hash, `snapshots/COMMIT/` links to them by name, and
//! `refs/main` names a commit.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use junior_base::{Environment, Failure, Result};

use super::{Name, Wanted};
use crate::files::ModelFiles;

pub(crate) struct Cache {
    folder: PathBuf,
    locks: PathBuf,
}

impl Cache {
    pub(crate) fn new(name: &Name, env: &Environment) -> Result<Self> {
        let root = variable_path(env, "HF_HUB_CACHE")
            .or_else(|| variable_path(env, "HUGGINGFACE_HUB_CACHE"))
            .or_else(|| Some(home(env)?.join("hub")))
            .ok_or_else(|| {
                Failure::usage("there is no home folder to keep the model in").hint("set `HF_HOME`")
            })?;
        let own = format!("models--{}", name.repository.replace('/', "--"));
        Ok(Self { folder: root.join(&own), locks: root.join(".locks").join(own) })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// A whole model from the newest known commit, else from any other.
    pub(crate) fn find(&self, wanted: &Wanted) -> Option<ModelFiles> {
        let main = fs::read_to_string(self.folder.join("refs/main")).unwrap_or_default();
        let snapshots = fs::read_dir(self.folder.join("snapshots")).ok()?.flatten();
        let mut snapshots: Vec<_> = snapshots.map(|entry| entry.path()).collect();
        snapshots.sort_by_key(|snapshot| (!snapshot.ends_with(main.trim()), snapshot.clone()));
        snapshots.iter().find_map(|snapshot| {
            let files = wanted.choose(&files_in(snapshot), "").ok()?.under(snapshot);
            files.is_complete().then_some(files)
        })
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    pub(super) fn blob(&self, hash: &str) -> PathBuf {
        self.folder.join("blobs").join(hash)
    }

    pub(super) fn lock(&self, hash: &str) -> PathBuf {
        self.locks.join(format!("{hash}.lock"))
    }

    /// Gives a blob its name in a snapshot.
    pub(super) fn link(&self, commit: &str, name: &str, hash: &str) -> Result<()> {
        let path = self.snapshot(commit).join(name);
        let up = "../".repeat(2 + name.matches('/').count());
        // A file that is cut short, or a link whose blob was deleted, may be in the way.
        let _ = fs::remove_file(&path);
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| symlink(&format!("{up}blobs/{hash}"), &path))
            .or_else(|_| fs::hard_link(self.blob(hash), &path))
            .or_else(|_| fs::rename(self.blob(hash), &path))
            .map_err(|cause| Failure::io("create", &path, &cause))
    }

    pub(super) fn set_main(&self, commit: &str) -> Result<()> {
        // Not `write_atomic`, whose files other users of a shared cache could not read. A torn
        // write only changes which snapshot is tried first.
        let path = self.folder.join("refs/main");
        fs::create_dir_all(self.folder.join("refs"))
            .and_then(|()| fs::write(&path, commit))
            .map_err(|cause| Failure::io("write", &path, &cause))
    }
}

/// The files in a folder and in the folders directly under it.
pub(crate) fn files_in(folder: &Path) -> Vec<String> {
    let names = |folder: &Path| -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    };
    let mut files = names(folder);
    for name in files.clone() {
        files.extend(names(&folder.join(&name)).iter().map(|inner| format!("{name}/{inner}")));
    }
    files.retain(|name| folder.join(name).is_file());
    files
}

/// Where `hf auth login` saves its token.
pub(super) fn token_file(env: &Environment) -> Option<PathBuf> {
    variable_path(env, "HF_TOKEN_PATH").or_else(|| Some(home(env)?.join("token")))
}

/// `HF_HOME`, or where it defaults to.
fn home(env: &Environment) -> Option<PathBuf> {
    variable_path(env, "HF_HOME").or_else(|| Some(env.cache_dir()?.with_file_name("huggingface")))
}

fn variable_path(env: &Environment, name: &str) -> Option<PathBuf> {
    let path = env.path(name)?;
    Some(
        path.strip_prefix("~")
            .ok()
            .zip(env.home())
            .map_or(path.clone(), |(it, home)| home.join(it)),
    )
}

#[cfg(unix)]
fn symlink(target: &str, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Windows asks for a privilege to make one, so a hard link serves there.
#[cfg(not(unix))]
fn symlink(_target: &str, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
