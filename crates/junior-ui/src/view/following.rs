//! Finds the code of a note in this view: after edits, under a new name, or in another diff.

use junior_change::{Change, Side, Source, SourceChoice, Status};
use junior_review::track::{Landmark, ReviewedLines, TrackedLines};

use super::{Place, View};

/// How many of the change's files are searched for code whose own file is gone.
const MAX_SEARCHED_FILES: usize = 100;
/// How many of the latest commits are searched for renames.
const MAX_SEARCHED_COMMITS: &str = "--max-count=50";

/// A file's name before and after it was moved.
pub(super) struct Rename {
    from: String,
    to: String,
}

impl View {
    /// The lines at `place`, in a form that [`Self::follow`] finds again.
    pub(crate) fn track(&self, place: &Place) -> Option<TrackedLines> {
        let path = place.path.as_ref().filter(|_| !place.outdated)?;
        self.document(place.side, path)?.track(place.range()?)
    }

    /// The text of the lines at `place`.
    pub(crate) fn code(&self, place: &Place) -> Option<String> {
        let path = place.path.as_ref().filter(|_| !place.outdated)?;
        self.document(place.side, path)?.code(place.range()?)
    }

    /// Finds where a note that was made at `then` is now. With no `mark`, only a rename is
    /// followed.
    pub(crate) fn follow(&self, then: &Place, mark: Option<&TrackedLines>) -> Place {
        match mark {
            Some(mark) => self.follow_lines(then, &mark.reviewed()),
            None => self.renamed(then),
        }
    }

    /// Where these lines are now, or `then` marked as outdated.
    pub(crate) fn follow_lines(&self, then: &Place, lines: &ReviewedLines) -> Place {
        let here = self.renamed(then);
        let Some(path) = here.path.as_deref() else { return here };
        // `least` is how many of the code's two neighbours, above and below, must be unchanged.
        let find = |side: Side, path: &str, least: usize| {
            let document = self.document(side, path)?;
            let found = Some(lines.find(&document.lines)?);
            let place = Place { path: Some(path.to_owned()), side, ..here.moved_to(found) };
            let same_sides = || {
                let now = document.lines.fingerprint(place.line?, place.end_line?)?;
                let pairs = now.landmarks().into_iter().zip(lines.fingerprint.landmarks());
                let same = pairs.filter(|(now, then)| now == then);
                Some(same.filter(|(now, _)| !matches!(now, Landmark::Line(_))).count())
            };
            (least == 0 || same_sides()? >= least).then_some(place)
        };
        // In another file or revision, the same text alone does not make it the same code.
        let found = match here.side {
            Side::Old => find(Side::Old, path, 1).or_else(|| find(Side::New, path, 2)),
            Side::New if self.document(Side::New, path).is_some() => find(Side::New, path, 0),
            Side::New => self.arrivals().find_map(|path| find(Side::New, path, 2)),
        };
        found.unwrap_or_else(|| here.moved_to(None))
    }

    /// The same place, under the name that its file has in this view.
    fn renamed(&self, then: &Place) -> Place {
        let missing = then.path.as_deref().filter(|path| !self.has_file(path));
        let found = missing.and_then(|path| {
            let renames = self.renames.get_or_init(|| self.list_renames());
            let forwards = renames.iter().map(|rename| (&*rename.from, &*rename.to));
            // This view may be of a time before the rename.
            let backwards = forwards.clone().rev().map(|(from, to)| (to, from));
            self.name_after(path, forwards).or_else(|| self.name_after(path, backwards))
        });
        Place { path: found.or_else(|| then.path.clone()), ..then.clone() }
    }

    fn name_after<'a>(
        &self,
        mut path: &'a str,
        renames: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Option<String> {
        for (from, to) in renames {
            if from == path {
                path = to;
                if self.has_file(path) {
                    return Some(path.to_owned());
                }
            }
        }
        None
    }

    /// The renames in the latest commits, in the index and in this diff, oldest first. If git
    /// fails, those renames are left out, and the notes on those files show as outdated.
    fn list_renames(&self) -> Vec<Rename> {
        let committed = || {
            let head = self.session.origin().head.as_deref()?;
            let log = ["log", "--reverse", "--format=", MAX_SEARCHED_COMMITS];
            let names = ["--find-renames", "--name-status", "-z", head, "--"];
            Some(renames_in(&self.repository()?.query(&[&log[..], &names].concat()).ok()?))
        };
        let staged = || {
            let choice = SourceChoice { source: Source::Staged, ..SourceChoice::default() };
            let repository = self.repository().filter(|_| self.is_live())?;
            Some(renames_of(&repository.collect(&choice).ok()?.change))
        };
        let shown = Some(renames_of(&self.session.subject().change));
        [committed(), staged(), shown].into_iter().flatten().flatten().collect()
    }

    /// The change's new files, any of which may be a move that git did not detect.
    fn arrivals(&self) -> impl Iterator<Item = &str> {
        let files = self.session.subject().change.files.iter();
        let new = files.filter(|file| !matches!(file.status, Status::Modified | Status::Deleted));
        new.take(MAX_SEARCHED_FILES).map(|file| &*file.path)
    }
}

fn renames_of(change: &Change) -> Vec<Rename> {
    let renamed = change.files.iter().filter(|file| file.status == Status::Renamed);
    renamed.map(|file| Rename { from: file.path_before().into(), to: file.path.clone() }).collect()
}

/// Reads `--name-status -z`: a status, then one name, or two for a rename.
fn renames_in(listing: &str) -> Vec<Rename> {
    let (mut fields, mut renames) = (listing.split('\0'), Vec::new());
    while let (Some(status), Some(from)) = (fields.next(), fields.next()) {
        if status.trim_start().starts_with('R') {
            renames.extend(fields.next().map(|to| Rename { from: from.into(), to: to.into() }));
        }
    }
    renames
}
