//! A change as it would be after some edits that are not on disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use junior_base::Result;

use super::Collected;
use crate::parse::write_header;
use crate::repository::{short, unknown_commit};
use crate::{FileDiff, Repository, Revision, Snapshot, Source, Status, line_diff};

impl Repository {
    /// The change from the commit `base` to the working tree, as if the files in `edited` held
    /// those texts. With no `base`, every file is new.
    pub fn collect_edited(
        &self,
        base: Option<&str>,
        edited: &BTreeMap<String, Arc<str>>,
    ) -> Result<Collected> {
        let resolve = |name| self.resolve(name)?.ok_or_else(|| unknown_commit(name));
        let base = base.map(resolve).transpose()?;
        let since = base.as_deref().map(|id| format!(" since `{}`", short(id))).unwrap_or_default();
        let (before, description) =
            (base.map_or(Revision::Empty, Revision::Commit), format!("the fixed change{since}"));
        let mut collected =
            self.compare(Source::SinceBase, before, Revision::WorkingTree, None, description)?;
        collected.head = self.resolve("HEAD")?;
        let files = &mut collected.change.files;
        for (path, text) in edited {
            let on_disk = files.iter().position(|file| file.path == *path);
            let on_disk = on_disk.map(|index| files.remove(index));
            let old_path = on_disk.as_ref().and_then(|file| file.old_path.clone());
            let old = collected.before.read(old_path.as_deref().unwrap_or(path))?;
            let status = match (on_disk, &old) {
                (Some(file), _) if old_path.is_some() => file.status,
                (_, Some(_)) => Status::Modified,
                (_, None) => Status::Added,
            };
            // A checkout may have CRLF where git stores LF. Do not show that as an edit.
            let [old, new] =
                [old.as_deref().unwrap_or_default(), text].map(|text| text.replace("\r\n", "\n"));
            if old == new && status == Status::Modified {
                continue;
            }
            let mut file = FileDiff { old_path, ..FileDiff::new(path.clone(), status) };
            line_diff::set_hunks(&mut file, &line_diff::numbered(&old), &line_diff::numbered(&new));
            file.header = write_header(&file, "100644").into();
            files.push(file);
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        if !edited.is_empty() {
            collected.after = Snapshot::saved(edited.clone(), Some(collected.after));
        }
        Ok(collected)
    }
}
