//! Tests of the crate's public API, against real git.

mod configuration;
mod encodings;
mod files;
#[cfg(unix)]
mod filters;
#[cfg(unix)]
mod halves;
mod history;
mod line_numbers;
mod partial_diffs;
mod piped;
mod remotes;
mod snapshots;
mod sources;
mod submodules;
mod support;
