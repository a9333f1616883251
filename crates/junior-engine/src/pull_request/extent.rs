//! Chooses how much of a pull request is reviewed, and collects that.

use std::collections::BTreeMap;

use junior_base::Result;
use junior_change::{Change, Collected, Revision, Snapshot};
use junior_review::compose::Selection;
use junior_review::history::{Baseline, History};
use junior_settings::Settings;

use super::increment::Increment;
use super::{PullRequest, short};
use crate::{Files, Host};

/// Chooses the files of a change that are reviewed.
pub(crate) type Select<'a> = &'a dyn Fn(&Change, &Files) -> Result<Selection>;

/// How much of the pull request is reviewed.
#[derive(Clone, Default)]
pub(super) struct Extent {
    /// An incremental review was asked for, whether or not one could be made.
    pub is_incremental: bool,
    /// For an incremental review, the commit that it starts from and the files on both sides.
    /// `None` if the review starts at the merge base.
    pub since: Option<(String, Files)>,
    pub increment: Increment,
}

impl PullRequest {
    /// The head against its merge base, or in an incremental review what has not been read yet.
    pub fn collect(&self, settings: &Settings, host: Host<'_>) -> Result<Collected> {
        let all = |change: &Change, _: &Files| Ok(Selection::all(change));
        Ok(self.collect_selected(settings, &all, host)?.0)
    }

    /// The head against its merge base, whatever earlier reviews have read.
    pub(crate) fn collect_whole(&self) -> Result<Collected> {
        Ok(Collected {
            description: format!("{} at {}", self.connection.address(), short(&self.head)),
            source_branch: Some(self.details.source_branch.clone()),
            target_branch: Some(self.details.target_branch.clone()),
            ..self.whole()?.clone()
        })
    }

    /// Collects the change to review. For an incremental review it also returns the selected files,
    /// which are chosen from the whole pull request.
    pub(crate) fn collect_selected(
        &self,
        settings: &Settings,
        select: Select<'_>,
        host: Host<'_>,
    ) -> Result<(Collected, Option<Selection>)> {
        if let Err(failure) = &self.discussion {
            host.cancel.check()?;
            host.warn(format!(
                "the discussion cannot be read, so the review goes on without it: {failure}"
            ));
        }
        let mut notes = Vec::from_iter(self.closure());
        let given =
            (settings.context.base_sha.as_deref().into_iter().chain(settings.forge.start_commit()))
                .find(|commit| commit.bytes().any(|digit| digit != b'0'));
        // An incremental review needs the discussion, which holds the earlier findings.
        let is_incremental =
            (given.is_some() || settings.context.incremental) && self.discussion.is_ok();
        let mut extent = Extent { is_incremental, ..Extent::default() };
        let title = junior_base::text::excerpt(&self.details.title, 60);
        let name = format!("{} ({title})", self.connection.address());
        let mut collected = self.whole()?.clone();
        collected.description = format!("{name} at {}", short(&self.head));
        match is_incremental.then(|| self.start(given)).transpose()? {
            Some(Ok(since)) if since != self.base => {
                let (pushed, increment) = self.collect_increment(&since, select)?;
                let files = self.files_since(&since, &increment.shown_whole)?;
                collected = Collected {
                    description: format!("what was pushed to {name} since {}", short(&since)),
                    change: increment.change.clone(),
                    before: files.before.clone(),
                    ..pushed
                };
                extent = Extent { is_incremental, since: Some((since, files)), increment };
            }
            Some(Err(why)) => notes.push(format!("{why}, so all of it is reviewed")),
            Some(Ok(_)) | None => {}
        }
        let extent = self.extent.get_or_init(|| extent);
        notes.append(&mut collected.notes);
        let collected = Collected {
            notes,
            source_branch: Some(self.details.source_branch.clone()),
            target_branch: Some(self.details.target_branch.clone()),
            ..collected
        };
        Ok((collected, extent.since.as_ref().map(|_| extent.increment.selection.clone())))
    }

    /// The commit from which an incremental review can start, or why it cannot. `given` is the
    /// commit that the user or the CI system names.
    fn start(&self, given: Option<&str>) -> Result<Result<String, String>> {
        let History { baseline, requests_changes_without_finding, .. } = self.history()?;
        let mut starts = Vec::new();
        for wanted in given.into_iter().chain(baseline.as_ref().map(|it| it.head.as_str())) {
            let since = self.repository.resolve(wanted)?;
            let why_not = match since {
                Some(since) if self.repository.is_ancestor(&since, &self.head)? => {
                    if self.repository.is_ancestor(&self.base, &since)? {
                        starts.push(since);
                        continue;
                    }
                    "the target's own commits have come in since"
                }
                _ => "the branch no longer holds",
            };
            return Ok(Err(format!("{why_not} `{}`", short(wanted))));
        }
        let why_not = match (baseline, &starts[..]) {
            (Some(Baseline { base, target, .. }), _)
                if (base, target) != (&self.base, &self.details.target_branch) =>
            {
                "the pull request's target has changed since the last review"
            }
            (_, [.., last]) if *requests_changes_without_finding && *last != self.head => {
                "the last review requested changes without naming a finding"
            }
            (_, [given, reviewed]) if self.repository.is_ancestor(given, reviewed)? => {
                return Ok(Ok(given.clone()));
            }
            (_, [.., last]) => return Ok(Ok(last.clone())),
            (_, []) => "no earlier review says what has been read",
        };
        Ok(Err(why_not.into()))
    }

    fn collect_increment(&self, since: &str, select: Select<'_>) -> Result<(Collected, Increment)> {
        let (whole, pushed) = (self.whole()?, self.repository.collect_range(since, &self.head)?);
        let selection = |Collected { change, before, after, .. }: &Collected| {
            select(change, &Files { before: before.clone(), after: after.clone() })
        };
        let increment = Increment::new(
            (&whole.change, &selection(whole)?),
            (&pushed.change, &selection(&pushed)?),
            self.history()?.baseline.as_ref(),
        );
        Ok((pushed, increment))
    }

    /// The files as a review from `since` sees them. A file that is shown with its whole diff has
    /// the merge base's text as its old side.
    pub(super) fn files_since(&self, since: &str, shown_whole: &[String]) -> Result<Files> {
        let at = |commit: &str| self.repository.snapshot(Revision::Commit(commit.into()));
        let (base, mut before) = (at(&self.base), at(since));
        if !shown_whole.is_empty() {
            let mut texts = BTreeMap::new();
            for path in shown_whole {
                texts.insert(path.clone(), base.read(path)?.unwrap_or_default());
            }
            before = Snapshot::saved(texts, Some(before));
        }
        Ok(Files { before, after: at(&self.head) })
    }
}
