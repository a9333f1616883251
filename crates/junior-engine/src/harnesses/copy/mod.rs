//! The throwaway copy of the reviewed revision that an agent CLI works in.

mod diffs;
mod instruction_files;
mod names;
mod secrets;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use junior_agents::Scratch;
use junior_base::{Cancel, Environment, Result};
use junior_change::{Change, Snapshot};
use junior_harness::AgentCopy;
use junior_review::mask::KnownSecrets;

use instruction_files::InstructionFiles;
use names::DiskNaming;

/// Like [`make_masked`], with the known secrets taken from the change's diff.
pub fn make(
    after: &Snapshot,
    trusted: Option<&Snapshot>,
    change: &Change,
    files: &[usize],
    env: &Environment,
    cancel: &Cancel,
) -> Result<Arc<dyn AgentCopy>> {
    let known = KnownSecrets::of_change(change);
    make_masked(after, trusted, change, files, &known, env, cancel)
}

/// Copies `after` to a temporary folder without any agent configuration, and adds the diffs of
/// `files` (indices into `change`). If `trusted` is given, the instruction files come from that
/// revision. Secrets in the changed files are masked, and so are the `known` values in all files.
pub(crate) fn make_masked(
    after: &Snapshot,
    trusted: Option<&Snapshot>,
    change: &Change,
    files: &[usize],
    known: &KnownSecrets,
    env: &Environment,
    cancel: &Cancel,
) -> Result<Arc<dyn AgentCopy>> {
    let copy = Scratch::new("project", env)?;
    let root = copy.path();
    let names = DiskNaming::of_disk(root);
    // The diffs and the trusted files are written first, because an export never replaces a file.
    diffs::write(root, files.iter().map(|&index| &change.files[index]), cancel)?;
    let instructions = trusted.map(|trusted| InstructionFiles::of(trusted, names)).transpose()?;
    let is_instruction =
        |path: &str| instructions.as_ref().is_some_and(|instructions| instructions.holds(path));
    if let Some(trusted) = trusted {
        trusted.export(root, &|path| is_instruction(path) && !names::is_withheld(path))?;
    }
    let stands_in_its_way =
        |path: &str| instructions.as_ref().is_some_and(|instructions| instructions.covers(path));
    after.export(root, &|path| !names::is_withheld(path) && !stands_in_its_way(path))?;
    secrets::mask_files(root, change, known, cancel)?;
    cancel.check()?;
    Ok(Arc::new(copy))
}
