//! The working tree with edits that are held in memory until the user accepts them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use junior_base::text::{decode_verbatim, excerpt};
use junior_base::{Failure, Result};
use junior_change::Snapshot;
use junior_review::fix::answer::{FixAnswer, SearchEdit};
use junior_review::fix::{LineEdit, SourceFile, new_file_patch};
use junior_review::mask::has_mask;

use super::history::FixHistory;
use super::new_file::{NewFile, is_plain_name};
use super::proposed::ProposedFix;
use super::work_file::WorkFile;
use crate::redact::Redactor;

/// A project's folder, and the files in it that fixes have changed or added.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct EditedTree {
    /// The project's folder, or `None` if the edits apply to a commit and not to files on disk.
    root: Option<PathBuf>,
    files: BTreeMap<String, EditedFile>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct EditedFile {
    /// What is on disk; `None` for a new file.
    before: Option<Vec<u8>>,
    after: Vec<u8>,
}

impl EditedTree {
    /// The project at `root` with these edits.
    pub(super) fn new(root: &Path, edits: &[(&WorkFile, Vec<&LineEdit>)]) -> Self {
        let files = edits.iter().map(|(file, edits)| {
            let after = file.source.apply(file.name(), edits).0.bytes().to_vec();
            let before = Some(file.source.bytes().to_vec());
            (file.name().to_owned(), EditedFile { before, after })
        });
        Self { root: Some(root.to_owned()), files: files.collect() }
    }

    /// Returns a tree with no edits, for a commit's files. It can produce a patch, but cannot be
    /// applied to disk.
    pub(crate) fn of_commit() -> Self {
        Self { root: None, files: BTreeMap::new() }
    }

    /// Returns the file and the edit if the tree has exactly one edit, in an existing file.
    pub(crate) fn only_edit(&self) -> Option<(&str, LineEdit)> {
        let (name, file) = self.files.first_key_value().filter(|_| self.files.len() == 1)?;
        let edits =
            SourceFile::new(file.before.clone()?).edits_to(&SourceFile::new(file.after.clone()))?;
        <[LineEdit; 1]>::try_from(edits).ok().map(|[edit]| (name.as_str(), edit))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Each edited file's name and new content.
    pub(super) fn contents(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(name, file)| (name.as_str(), file.after.as_slice()))
    }

    pub(super) fn texts(&self) -> BTreeMap<String, Arc<str>> {
        let text = |(name, bytes): (&str, _)| (name.to_owned(), decode_verbatim(bytes).into());
        self.contents().map(text).collect()
    }

    /// Returns a copy of this tree with an answer's new files and edits. `visible` is the project
    /// as the model could read it. The error lists each item that cannot be applied, and is worded
    /// for the model.
    pub(crate) fn with_answer(
        &self,
        answer: &FixAnswer,
        visible: &Snapshot,
        redactor: &Redactor,
    ) -> Result<Self, String> {
        let (mut tree, mut errors) = (self.clone(), Vec::new());
        let mut note = |list: &str, index: usize, path: &str, result: Result<(), String>| {
            let place = format!("`{list}[{index}]`, for `{}`", excerpt(path, 200));
            errors.extend(result.err().map(|why| format!("{place}: {why}")));
        };
        for (index, (path, content)) in answer.new_files.iter().enumerate() {
            note("new_files", index, path, tree.create(path, content, visible));
        }
        for (index, edit) in answer.edits.iter().enumerate() {
            note("edits", index, &edit.path, tree.edit(edit, visible, redactor));
        }
        tree.files.retain(|_, file| file.before.as_ref() != Some(&file.after));
        if errors.is_empty() { Ok(tree) } else { Err(errors.join(". ")) }
    }

    fn create(&mut self, name: &str, content: &str, visible: &Snapshot) -> Result<(), String> {
        let is_free = match &self.root {
            Some(root) => NewFile::at(root, name).map(drop),
            None => ensure_free_in_commit(name, visible),
        };
        is_free.map_err(|failure| failure.message)?;
        let is_nested = |other: &String| {
            Path::new(other).starts_with(name) || Path::new(name).starts_with(other)
        };
        if let Some(other) = self.files.keys().find(|other| *other != name && is_nested(other)) {
            return Err(format!("the file `{other}` is in its way"));
        }
        if has_mask(content) {
            return Err("it would write a mask in place of a secret".into());
        }
        self.files.insert(name.to_owned(), EditedFile { before: None, after: content.into() });
        Ok(())
    }

    fn edit(
        &mut self,
        edit: &SearchEdit,
        visible: &Snapshot,
        redactor: &Redactor,
    ) -> Result<(), String> {
        let mut file = match self.files.get(&edit.path) {
            Some(file) => file.clone(),
            None => self.open(&edit.path, visible).map_err(|failure| failure.message)?,
        };
        let source = SourceFile::new(file.after);
        let shown = redactor.all(source.text());
        let edited = source.search_and_replace(&shown, &edit.search, &edit.replace)?;
        file.after = edited.bytes().to_vec();
        self.files.insert(edit.path.clone(), file);
        Ok(())
    }

    /// Opens a file for editing. Fails unless its content is the text that the model could read,
    /// which rules out ignored files, notebooks and files that git stores encrypted.
    fn open(&self, name: &str, visible: &Snapshot) -> Result<EditedFile> {
        let on_disk = self.root.as_ref().map(|root| WorkFile::open(root, name)).transpose()?;
        let bytes = match &on_disk {
            Some(file) => file.source.bytes().to_vec(),
            None => visible.read_bytes(name)?.unwrap_or_default(),
        };
        let source = SourceFile::new(bytes.clone());
        let is_as_read =
            visible.read(name)?.is_some_and(|text| text.lines().eq(source.text().lines()));
        if !is_as_read || visible.is_link(name)? {
            return Err(Failure::usage("it is not a plain text file of the project"));
        }
        if on_disk.is_some_and(|file| file.is_read_only()) {
            return Err(Failure::usage("the file is read-only"));
        }
        Ok(EditedFile { before: Some(bytes.clone()), after: bytes })
    }

    /// The patch that `git apply` takes. It may hold secrets.
    pub(crate) fn patch(&self) -> Result<Vec<u8>> {
        let read = |bytes: &[u8]| SourceFile::new(bytes.to_vec());
        let patches = self.files.iter().map(|(name, file)| file.patch(name, read));
        Ok(patches.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The patch with any secrets masked, for display.
    pub(crate) fn masked_patch(&self, redactor: &Redactor) -> Result<Vec<u8>> {
        let has_secret = |bytes: &[u8]| {
            let text = decode_verbatim(bytes);
            redactor.all(&text) != text
        };
        let mut patch = Vec::new();
        for (name, file) in &self.files {
            // Mask whole files, because a line of a private key can only be recognised by the lines
            // around it.
            let masks = has_secret(&file.after) || file.before.as_deref().is_some_and(has_secret);
            patch.extend(file.patch(name, |bytes| {
                let masked = || redactor.all(&decode_verbatim(bytes)).into_bytes();
                SourceFile::new(if masks { masked() } else { bytes.to_vec() })
            })?);
        }
        Ok(patch)
    }

    pub(super) fn proposed(&self) -> Result<ProposedFix> {
        let root = self.root.as_ref().expect("only the working tree's fixes are kept");
        let mut fix = ProposedFix::default();
        for (name, EditedFile { before, after }) in &self.files {
            fix.add(root, name, before.as_deref(), after)?;
        }
        Ok(fix)
    }

    /// Writes all the files or none, as one step of `history`.
    pub(super) fn apply(&self, ids: Vec<String>, history: &mut FixHistory) -> Result<()> {
        let root = self.root.as_ref().expect("only the working tree's fixes are applied");
        let (mut edited, mut created) = (Vec::new(), Vec::new());
        for (name, EditedFile { before, after }) in &self.files {
            let Some(before) = before else {
                created.push((NewFile::at(root, name)?, after.as_slice()));
                continue;
            };
            let file = WorkFile::open(root, name)?;
            if file.source.bytes() != before.as_slice() {
                return Err(Failure::usage(format!("`{name}` was edited in the meantime"))
                    .hint("nothing was changed"));
            }
            let edits = edits_between(name, &file.source, &SourceFile::new(after.clone()))?;
            edited.push((file, edits));
        }
        let edits: Vec<_> = edited.iter().map(|(file, all)| (file, all.iter().collect())).collect();
        history.apply_and_create(ids, &edits, &created)
    }
}

impl EditedFile {
    fn patch(&self, name: &str, read: impl Fn(&[u8]) -> SourceFile) -> Result<Vec<u8>> {
        let after = read(&self.after);
        let Some(before) = self.before.as_deref().map(&read) else {
            return Ok(new_file_patch(name, after.bytes()));
        };
        let edits = edits_between(name, &before, &after)?;
        Ok(before.patch_with_secrets(name, &edits.iter().collect::<Vec<_>>()))
    }
}

fn ensure_free_in_commit(name: &str, commit: &Snapshot) -> Result<()> {
    if !is_plain_name(name) || name.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err(Failure::usage(format!("`{name}` is not a plain relative path")));
    }
    let is_in_the_way =
        |path: &str| Path::new(path).starts_with(name) || Path::new(name).starts_with(path);
    match commit.entries()?.iter().find(|entry| is_in_the_way(&entry.path)) {
        Some(entry) => Err(Failure::usage(format!("`{}` is in its way", entry.path))),
        None => Ok(()),
    }
}

pub(super) fn edits_between(
    name: &str,
    before: &SourceFile,
    after: &SourceFile,
) -> Result<Vec<LineEdit>> {
    before.edits_to(after).ok_or_else(|| {
        Failure::usage(format!("the fix moves lines of `{name}` that are not UTF-8"))
            .hint("nothing was changed; make the edit by hand")
    })
}
