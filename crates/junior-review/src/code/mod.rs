//! The code under review, as anchoring and the renderers read it: each file once, and masked.

mod document;
mod paths;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use junior_base::{Failure, Result};
use junior_change::{Change, Contents, FileDiff, Side, Status};

pub(crate) use document::{MaskedFile, agrees_with_diff};

type MaskedFiles = HashMap<(Side, String), Option<Rc<MaskedFile>>>;

/// Reads the files of a change for checking and drawing findings. It caches each file that it reads.
pub(crate) struct Code<'a> {
    change: &'a Change,
    contents: &'a dyn Contents,
    /// The changed files, under their names before and after.
    changed: HashMap<&'a str, &'a FileDiff>,
    /// Maps a file name to the path of the changed file with that name, or `None` if several have
    /// it. It is built on first use.
    by_name: OnceCell<HashMap<&'a str, Option<&'a str>>>,
    documents: RefCell<MaskedFiles>,
    /// The first failure to read a file. It becomes a notice, so the model's answer is not lost.
    unread: RefCell<Option<Failure>>,
}

impl<'a> Code<'a> {
    pub(crate) fn new(change: &'a Change, contents: &'a dyn Contents) -> Self {
        let renamed = change.files.iter().filter(|file| file.status == Status::Renamed);
        let mut changed = HashMap::with_capacity(change.files.len());
        changed.extend(renamed.map(|file| (file.path_before(), file)));
        changed.extend(change.files.iter().map(|file| (file.path.as_str(), file)));
        Self {
            change,
            contents,
            changed,
            by_name: OnceCell::new(),
            documents: RefCell::default(),
            unread: RefCell::default(),
        }
    }

    pub(crate) fn diff(&self, path: &str) -> Option<&'a FileDiff> {
        self.changed.get(path).copied()
    }

    /// One side of a file: whole where the contents have it, else the lines that its diff shows.
    pub(crate) fn document(&self, side: Side, path: &str) -> Option<Rc<MaskedFile>> {
        let mut documents = self.documents.borrow_mut();
        let entry = documents.entry((side, path.to_owned()));
        entry.or_insert_with(|| self.load(side, path).map(Rc::new)).clone()
    }

    /// A notice if some file could not be read, or the failure if that was an interruption.
    pub(crate) fn finish(self) -> Result<Option<String>> {
        match self.unread.into_inner() {
            Some(failure) if failure.is_cancelled() => Err(failure),
            Some(failure) => {
                Ok(Some(format!("Some places were checked against the diff alone: {failure}.")))
            }
            None => Ok(None),
        }
    }

    /// The path of the only changed file that has this name.
    fn path_named(&self, name: &str) -> Option<&'a str> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::new();
            for file in &self.change.files {
                let entry = by_name.entry(paths::last_name(&file.path));
                entry.and_modify(|path| *path = None).or_insert(Some(file.path.as_str()));
            }
            by_name
        });
        *by_name.get(name)?
    }

    fn load(&self, side: Side, path: &str) -> Option<MaskedFile> {
        let Some(diff) = self.diff(path) else {
            let text = (side == Side::New && paths::is_inside(path)).then(|| self.read(side, path));
            return Some(MaskedFile::whole(text??));
        };
        let name = match (side, diff.status) {
            (Side::New, Status::Deleted) | (Side::Old, Status::Added) => return None,
            (Side::New, _) => &diff.path,
            (Side::Old, _) => diff.path_before(),
        };
        let text = paths::is_inside(name).then(|| self.read(side, name)).flatten();
        Some(MaskedFile::of_change(diff, side, text))
    }

    fn read(&self, side: Side, path: &str) -> Option<Arc<str>> {
        self.contents.read(side, path).unwrap_or_else(|failure| {
            let mut unread = self.unread.borrow_mut();
            if unread.is_none() || failure.is_cancelled() {
                *unread = Some(failure);
            }
            None
        })
    }
}
