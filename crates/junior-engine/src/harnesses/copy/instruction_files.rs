//! Finds the files that agents read as instructions: `AGENTS.md` and similar files, and whatever
//! they import or link to. A change must not be able to edit, add or redirect any of them.

use std::collections::{HashMap, HashSet};

use junior_base::Result;
use junior_change::Snapshot;
use junior_project::markdown_imports::{folder_of, imports, join};

use super::names::DiskNaming;

/// How many links and imports in a row are followed. A link can lead back to itself.
const MAX_HOPS: usize = 16;

/// The paths that an agent would read as instructions, worked out from the trusted revision.
pub(super) struct InstructionFiles {
    names: DiskNaming,
    /// Every path that an import names, by [`DiskNaming::key`], whether or not there is such a file.
    imported: HashSet<String>,
    /// The parent folders of the instruction files and their imports. Replacing one with a link
    /// would redirect those files.
    folders: HashSet<String>,
}

impl InstructionFiles {
    pub(super) fn of(trusted: &Snapshot, names: DiskNaming) -> Result<Self> {
        let files = trusted.files()?;
        let by_key: HashMap<_, _> = files.iter().map(|path| (names.key(path), path)).collect();
        let mut memory = Self { names, imported: HashSet::new(), folders: HashSet::new() };
        let roots = files.iter().filter(|path| names.is_instruction(path));
        let roots = roots.filter(|path| !super::names::is_withheld(path));
        // Each entry is a path to visit, the folder of the link that led to it (imports are
        // resolved from there too), and the number of hops so far.
        let mut pending: Vec<_> = roots.map(|path| (path.clone(), None::<String>, 0)).collect();
        let mut seen = HashSet::new();
        while let Some((path, linked_from, hops)) = pending.pop() {
            if hops > MAX_HOPS || !seen.insert((path.clone(), linked_from.clone())) {
                continue;
            }
            memory.add(&path);
            let file = prefixes(&path).find_map(|at| Some((at, *by_key.get(&names.key(at))?)));
            let Some((at, file)) = file else { continue };
            let text = trusted.read(file)?.unwrap_or_default();
            if trusted.is_link(file)? {
                memory.add(at);
                let target = join(folder_of(at), &format!("{text}{}", &path[at.len()..]));
                let from = linked_from.or_else(|| Some(folder_of(&path).to_owned()));
                pending.extend(target.map(|target| (target, from, hops + 1)));
            } else if at == path {
                for import in imports(&text) {
                    let bases = linked_from.as_deref().into_iter().chain([folder_of(&path)]);
                    let targets = bases.filter_map(|base| join(base, &import));
                    pending.extend(targets.map(|target| (target, None, hops + 1)));
                }
            }
        }
        Ok(memory)
    }

    /// Whether this path is an instruction file, which the copy takes only from the trusted
    /// revision.
    pub(super) fn holds(&self, path: &str) -> bool {
        self.names.is_instruction(path) || self.imported.contains(&*self.names.key(path))
    }

    /// Whether a file of the change at this path would replace or redirect an instruction.
    pub(super) fn covers(&self, path: &str) -> bool {
        self.holds(path) || self.folders.contains(&*self.names.key(path))
    }

    fn add(&mut self, path: &str) {
        let key = self.names.key(path);
        self.folders.extend(prefixes(&key).filter(|at| at.len() < key.len()).map(String::from));
        self.imported.insert(key.into_owned());
    }
}

/// Each leading part of a path: `a`, `a/b` and `a/b/c` for `a/b/c`.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}
