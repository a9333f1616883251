//! Applying and undoing the fix of a finding on the page.

use junior_base::{Failure, Result};
use junior_engine::fix::{WorkFile, write_all};

use super::App;
use crate::results::Fix;
use crate::view::View;

impl App {
    pub(crate) fn apply_fix(&self, key: &str) -> Result<()> {
        self.editing_the_tree(|view| {
            let results = self.results()?;
            // Do not require the fix to be ready: if it does not apply, `replace` gives the reason.
            let ready = results.findings.iter().find_map(|shown| {
                let offer = shown.offer_named(key).filter(|_| shown.fix != Some(Fix::Applied))?;
                Some((shown, shown.place.path.as_ref()?, offer.reviewed.as_ref()?, offer))
            });
            let (shown, path, reviewed, offer) = ready.ok_or_else(|| {
                Failure::usage("that finding has no fix that can be applied")
                    .hint("reload the page")
            })?;
            let file = WorkFile::open(view.session.project_dir(), path)?;
            let edit = file.replace(reviewed, &offer.replacement)?;
            let (fixed, applied) = file.source.apply(path, &[&edit]);
            // Save the undo information before the file is changed.
            let entries = shown.keys.iter().cloned().zip(applied.iter().cloned().cycle());
            view.draft.update(|draft| draft.applied.extend(entries))?;
            write_all(&[(&file, fixed.bytes())]).inspect_err(|_| {
                _ = view
                    .draft
                    .update(|draft| draft.applied.retain(|_, other| !applied.contains(other)));
            })
        })
    }

    pub(crate) fn undo_fix(&self, key: &str) -> Result<()> {
        self.editing_the_tree(|view| {
            let shown = self.results()?.findings.into_iter().find_map(|shown| {
                Some((shown.offer_named(key)?.applied.clone()?, shown.place.path?))
            });
            // A fix can be undone while its run is hidden, too.
            let stored = view.draft.read()?.applied.remove(key).map(|it| (it.clone(), it.path));
            let (applied, path) =
                shown.or(stored).ok_or_else(|| Failure::usage("that fix is not applied"))?;
            let file = WorkFile::open(view.session.project_dir(), &path)?;
            write_all(&[(&file, file.without(std::slice::from_ref(&applied))?.bytes())])?;
            view.draft.update(|draft| draft.applied.retain(|_, other| *other != applied)).map(drop)
        })
    }

    /// Runs `edit`, which changes the working tree, and then refreshes the diff. A diff that was
    /// already stale is not refreshed, so that other edits do not appear without the user asking.
    pub(crate) fn editing_the_tree(&self, edit: impl FnOnce(&View) -> Result<()>) -> Result<()> {
        let _turn = self.busy.lock();
        let view = self.view();
        let follows = view.is_live() && !self.is_stale(&view);
        edit(&view)?;
        if !follows || self.replace_view(view.launch.clone()).is_err() {
            self.signal.results();
        }
        self.note_applied_fixes();
        Ok(())
    }

    /// Records which fixes are in the working tree, and returns whether that has changed.
    pub(super) fn note_applied_fixes(&self) -> bool {
        let now = self.results().map(|results| results.applied()).unwrap_or_default();
        std::mem::replace(&mut *self.applied.lock(), now.clone()) != now
    }
}
