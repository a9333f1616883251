//! The page's preferences. The server stores them, because browser storage is per port, and the
//! port changes between runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result, write_atomic};

pub(crate) type Preferences = BTreeMap<String, String>;

fn path(folder: &Path) -> PathBuf {
    folder.join("preferences.json")
}

/// Reads the preferences. A missing or damaged file gives the defaults rather than an error.
pub(crate) fn read(folder: &Path) -> Preferences {
    let bytes = std::fs::read(path(folder)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub(crate) fn change(folder: &Path, changed: Preferences) -> Result<()> {
    let mut all = read(folder);
    all.extend(changed);
    write_atomic(&path(folder), junior_engine::pretty(&all).as_bytes())
        .map_err(|error| Failure::io("write", &path(folder), &error))
}
