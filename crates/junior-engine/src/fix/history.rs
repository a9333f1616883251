//! The undo file: the fixes that were applied to one project, oldest first.

use std::collections::HashSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use junior_base::{Digest, Environment, Failure, Result, write_atomic};
use junior_review::fix::{AppliedFix, LineEdit};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::new_file::{CreatedFile, NewFile};
use super::work_file::{WorkFile, write_all};

/// Where the undo files are, in the user's state folder.
const FOLDER: &str = "fixes";
const FORMAT_VERSION: u64 = 1;
/// How many times in a row fixes can be undone.
const MAX_STEPS: usize = 20;

/// A project's undo file, locked for as long as this value lives.
///
/// It is kept in the user's state folder. If it were in the project, a change could supply a forged
/// one, and the code that it holds could be committed by mistake.
pub struct FixHistory {
    root: PathBuf,
    path: PathBuf,
    steps: Vec<UndoStep>,
    _lock: File,
}

/// The fixes that were applied together, and are undone together.
#[derive(Serialize, Deserialize)]
struct UndoStep {
    /// The ids of the findings.
    ids: Vec<String>,
    files: Vec<UndoFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    created: Vec<CreatedFile>,
    /// The id of the record that reviews the code with these fixes in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    review: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct UndoFile {
    path: String,
    /// A hash of the file before the fixes. A file that has it again needs no undoing.
    digest_before: String,
    fixes: Vec<AppliedFix>,
}

/// What [`undo`] took back.
#[derive(Debug, Serialize)]
pub struct UndoReport {
    /// The ids of the findings whose fixes were undone.
    pub undone: Vec<String>,
    /// The files that were written.
    pub files: Vec<String>,
}

impl FixHistory {
    /// Waits until no other process is applying or undoing fixes in the project at `root`.
    pub fn open(root: &Path, env: &Environment) -> Result<Self> {
        let folder = env.state_dir().map(|state| state.join(FOLDER)).ok_or_else(|| {
            Failure::usage("there is no folder for the undo file")
                .hint("set `HOME` or `XDG_STATE_HOME`")
        })?;
        let root = root.canonicalize().map_err(|error| Failure::io("read", root, &error))?;
        let path = folder.join(file_name(&root));
        let lock = std::fs::create_dir_all(&folder)
            .and_then(|()| File::create(path.with_extension("lock")))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| Failure::io("write to", &folder, &error))?;
        Ok(Self { steps: read_steps(&path)?, root, path, _lock: lock })
    }

    /// Makes the edits in all the files or in none, as one step that [`undo`] takes back.
    pub fn apply(&mut self, ids: Vec<String>, edits: &[(&WorkFile, Vec<&LineEdit>)]) -> Result<()> {
        self.apply_and_create(ids, edits, &[])
    }

    /// As [`Self::apply`], and also writes new files.
    pub(super) fn apply_and_create(
        &mut self,
        ids: Vec<String>,
        edits: &[(&WorkFile, Vec<&LineEdit>)],
        new_files: &[(NewFile, &[u8])],
    ) -> Result<()> {
        let created: Vec<_> = new_files.iter().map(|(new, bytes)| new.undo_entry(bytes)).collect();
        let (mut edited, mut files) = (Vec::new(), Vec::new());
        for (file, edits) in edits {
            let (after, applied) = file.source.apply(file.name(), edits);
            files.push(UndoFile {
                path: file.name().to_owned(),
                digest_before: digest(file),
                fixes: applied,
            });
            edited.push((*file, after));
        }
        // Save the undo step before changing any file.
        self.steps.push(UndoStep { ids, files, created: created.clone(), review: None });
        self.save()?;
        let written: Vec<_> = edited.iter().map(|(file, after)| (*file, after.bytes())).collect();
        let mut count = 0;
        let new =
            new_files.iter().try_for_each(|(new, bytes)| new.write(bytes).map(|()| count += 1));
        new.and_then(|()| write_all(&written)).inspect_err(|_| {
            for file in &created[..count] {
                let _ = file.remove(&self.root);
            }
            self.steps.pop();
            // If this fails too, the step stays, and undoing it changes nothing.
            let _ = self.save();
        })
    }

    /// Links the last step to the record that reviewed its fixes. Undoing the step hides that
    /// record.
    pub(super) fn add_review(&mut self, id: &str) -> Result<()> {
        if let Some(step) = self.steps.last_mut() {
            step.review = Some(id.to_owned());
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        let steps = &self.steps[self.steps.len().saturating_sub(MAX_STEPS)..];
        let json = serde_json::json!({"format_version": FORMAT_VERSION, "steps": steps});
        write_atomic(&self.path, json.to_string().as_bytes())
            .map_err(|error| Failure::io("write", &self.path, &error))
    }
}

/// Takes back the last applied step, whole or not at all. Later edits elsewhere in its files stay.
pub fn undo(history: &mut FixHistory) -> Result<UndoReport> {
    let step = history.steps.last().ok_or_else(|| {
        Failure::usage("there is no fix to undo").hint("`junior fix` applies a review's fixes")
    })?;
    let mut restored = Vec::new();
    for UndoFile { path, digest_before, fixes } in &step.files {
        let file = WorkFile::open(&history.root, path)?;
        if digest(&file) != *digest_before {
            let before = file.without(fixes)?;
            restored.push((file, before));
        }
    }
    let mut created = Vec::new();
    for file in &step.created {
        created.extend(file.is_present(&history.root)?.then_some(file));
    }
    write_all(&restored.iter().map(|(file, before)| (file, before.bytes())).collect::<Vec<_>>())?;
    created.iter().try_for_each(|file| file.remove(&history.root))?;
    if let Some(id) = &step.review {
        // That review is of code that no longer exists. Rename its record, so that the previous
        // review becomes the latest again.
        let record = crate::records::folder(&history.root).join(format!("{id}.json"));
        let _ = std::fs::rename(&record, record.with_extension(crate::records::UNDONE));
    }
    let files = restored.iter().map(|(file, _)| file.name().to_owned());
    let files = files.chain(created.iter().map(|file| file.path.clone())).collect();
    let report = UndoReport { undone: step.ids.clone(), files };
    history.steps.pop();
    history.save().map(|()| report)
}

/// The ids of the findings whose fixes can still be undone, and have not been reverted by hand.
pub(crate) fn applied_ids(root: &Path, env: &Environment) -> Result<HashSet<String>> {
    let Some(state) = env.state_dir() else { return Ok(HashSet::new()) };
    let root = root.canonicalize().map_err(|error| Failure::io("read", root, &error))?;
    let is_reverted = |file: &UndoFile| {
        WorkFile::open(&root, &file.path).is_ok_and(|now| digest(&now) == file.digest_before)
    };
    let steps = read_steps(&state.join(FOLDER).join(file_name(&root)))?;
    let standing = steps.into_iter().filter(|step| !step.files.iter().all(is_reverted));
    Ok(standing.flat_map(|step| step.ids).collect())
}

fn file_name(canonical_root: &Path) -> String {
    let digest = Digest::new().part(canonical_root.as_os_str().as_encoded_bytes()).hex();
    format!("{}.json", &digest[..24])
}

fn digest(file: &WorkFile) -> String {
    Digest::new().part(file.source.bytes()).hex()
}

fn read_steps(path: &Path) -> Result<Vec<UndoStep>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.map_err(|error| Failure::io("read", path, &error))?,
    };
    let mut stored: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if stored["format_version"].as_u64() > Some(FORMAT_VERSION) {
        return Err(Failure::usage(format!("a newer junior wrote `{}`", path.display()))
            .hint("upgrade junior, or delete that file"));
    }
    let steps = stored.get_mut("steps").map(Value::take).unwrap_or_default();
    serde_json::from_value(steps).map_err(|_| {
        Failure::usage(format!("the undo file `{}` is damaged", path.display()))
            .hint("delete it; the fixes that it lists can then only be undone by hand")
    })
}
