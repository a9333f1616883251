//! Decides which of a review's replacements go where in the working tree.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use junior_base::{Failure, Result};
use junior_change::{Contents, Repository};
use junior_review::fix::{FixError, LineEdit};
use junior_review::{Finding, Review};

use super::history::FixHistory;
use super::patch::BESIDE_A_SECRET;
use super::replacement::{WorkTree, open_findings, path_and_code, replacements, review_of};
use super::report::{FixEntry, FixReport, FixStatus};
use super::work_file::{WorkFile, refusal};
use crate::Host;
use crate::records::Record;

/// The minimum length of an abbreviated finding id.
const MIN_ID_PREFIX: usize = 4;
/// The maximum number of ids that an error message lists.
const MAX_LISTED_IDS: usize = 10;

/// The edits that a review's replacements make to the working tree. Nothing is written until
/// [`FixPlan::apply`].
pub struct FixPlan {
    run: String,
    files: BTreeMap<String, WorkFile>,
    /// Each finding, with the edit of one that is ready.
    fixes: Vec<(FixEntry, Option<LineEdit>)>,
}

impl FixPlan {
    /// Plans the fixes of the findings with these ids, or of all open findings if there are none.
    /// It fails if an id is unknown, or if any of the fixes no longer fits its file.
    pub fn new(
        record: &Record,
        ids: &[String],
        root: &Path,
        checkout: Option<&Repository>,
    ) -> Result<Self> {
        let review = review_of(record)?;
        let findings = chosen(&review, ids)?;
        let is_named = !ids.is_empty();
        if let Some(finding) = findings.iter().find(|it| is_named && path_and_code(it).is_none()) {
            let id = &finding.id;
            return Err(Failure::usage(format!("the finding `{id}` has no replacement to apply"))
                .hint(format!("`junior fix --agent {id}` has the model write a fix")));
        }
        Self::of(record, &findings, is_named, root, checkout)
    }

    /// Plans the fixes of these findings. If two fixes overlap, it fails when `needs_all` is set,
    /// and otherwise keeps the first.
    pub(super) fn of(
        record: &Record,
        findings: &[&Finding],
        needs_all: bool,
        root: &Path,
        checkout: Option<&Repository>,
    ) -> Result<Self> {
        // Read from git only if the record lacks hashes for some reviewed lines.
        let lacks_hashes =
            |it: &&Finding| it.replacement.is_some() && !record.reviewed_lines.contains_key(&it.id);
        let (_, committed) =
            record.reviewed_code(checkout.filter(|_| findings.iter().any(lacks_hashes)));
        let sources: [&dyn Contents; 2] = [&WorkTree(root), &committed];

        let mut plan = Self { run: record.id.clone(), files: BTreeMap::new(), fixes: Vec::new() };
        let mut stale = Vec::new();
        for replacement in replacements(record, findings, &sources) {
            let (finding, path) = (replacement.finding, replacement.path);
            let file = match plan.files.entry(path.to_owned()) {
                Entry::Occupied(entry) => Ok(entry.into_mut()),
                Entry::Vacant(entry) => WorkFile::open(root, path).map(|file| entry.insert(file)),
            };
            let (status, edit) = match file.map(|file| replacement.edit_in(&file.source)) {
                Ok(Ok(edit)) => {
                    match plan.ready_in(path).find(|(_, other)| other.overlaps(&edit)) {
                        Some((other, _)) if needs_all => {
                            return Err(overlap(&other.id, &finding.id));
                        }
                        Some(_) => (FixStatus::Overlapping, None),
                        None => (FixStatus::Ready, Some(edit)),
                    }
                }
                Ok(Err(FixError::AlreadyApplied)) => (FixStatus::AlreadyApplied, None),
                Ok(Err(error)) => {
                    stale.push((finding, refusal(path, error)));
                    continue;
                }
                Err(failure) => {
                    stale.push((finding, failure));
                    continue;
                }
            };
            plan.fixes.push((FixEntry::new(finding, status), edit));
        }
        if !stale.is_empty() {
            return Err(plan.stale_failure(&stale));
        }
        let without = findings.iter().filter(|finding| path_and_code(finding).is_none());
        plan.fixes.extend(
            without.map(|finding| (FixEntry::new(finding, FixStatus::NoReplacement), None)),
        );
        Ok(plan)
    }

    /// Asks `wanted` about each fix that is ready, with its patch, and drops those that it declines.
    /// The patch is `None` if it would show a secret.
    pub fn choose(
        &mut self,
        mut wanted: impl FnMut(&FixEntry, Option<&[u8]>) -> Result<bool>,
    ) -> Result<()> {
        for (entry, edit) in &mut self.fixes {
            let Some((name, ready)) = entry.file_path.as_ref().zip(edit.as_ref()) else { continue };
            let (patch, left_out) = self.files[name].source.patch(name, &[ready]);
            if !wanted(entry, left_out.is_empty().then_some(&patch))? {
                (entry.status, *edit) = (FixStatus::Declined, None);
            }
        }
        Ok(())
    }

    /// The fixes that are ready, as a patch that `git apply` takes.
    pub fn patch(&self, host: Host<'_>) -> Vec<u8> {
        let mut patch = Vec::new();
        for (file, edits) in self.edits() {
            let (text, left_out) = file.source.patch(file.name(), &edits);
            for (entry, _) in self.ready_in(file.name()).filter(|(_, edit)| left_out.contains(edit))
            {
                host.warn(format!(
                    "the patch leaves out the fix for `{}`: {BESIDE_A_SECRET}",
                    entry.id
                ));
            }
            patch.extend(text);
        }
        patch
    }

    /// Writes all the fixes that are ready, or none. `history` is opened only if there are any.
    pub fn apply(mut self, history: impl FnOnce() -> Result<FixHistory>) -> Result<FixReport> {
        let edits = self.edits();
        let files: Vec<_> = edits.iter().map(|(file, _)| file.name().to_owned()).collect();
        if !edits.is_empty() {
            history()?.apply(self.ready_ids().map(String::from).collect(), &edits)?;
        }
        for (entry, _) in self.fixes.iter_mut().filter(|(_, edit)| edit.is_some()) {
            entry.status = FixStatus::Applied;
        }
        Ok(FixReport { files, ..self.into_report() })
    }

    /// The report of a plan that is not applied.
    pub fn into_report(self) -> FixReport {
        let fixes = self.fixes.into_iter().map(|(entry, _)| entry).collect();
        FixReport { run: self.run, fixes, files: Vec::new() }
    }

    pub(super) fn edits(&self) -> Vec<(&WorkFile, Vec<&LineEdit>)> {
        let edits_in = |path| self.ready_in(path).map(|(_, edit)| edit).collect::<Vec<_>>();
        let all = self.files.iter().map(|(path, file)| (file, edits_in(path)));
        all.filter(|(_, edits)| !edits.is_empty()).collect()
    }

    fn ready_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a FixEntry, &'a LineEdit)> {
        let in_file =
            self.fixes.iter().filter(move |(entry, _)| entry.file_path.as_deref() == Some(path));
        in_file.filter_map(|(entry, edit)| Some((entry, edit.as_ref()?)))
    }

    fn ready_ids(&self) -> impl Iterator<Item = &str> {
        self.fixes.iter().filter(|(_, edit)| edit.is_some()).map(|(entry, _)| entry.id.as_str())
    }

    fn stale_failure(&self, stale: &[(&Finding, Failure)]) -> Failure {
        let reasons = stale.iter().take(MAX_LISTED_IDS);
        let reasons: Vec<_> = reasons
            .map(|(finding, failure)| format!("cannot fix `{}`: {}", finding.id, failure.message))
            .collect();
        let others: Vec<_> = self.ready_ids().collect();
        let hint = "nothing was changed; review again with `junior run`";
        Failure::usage(reasons.join("\n")).hint(match others.len() {
            1..=MAX_LISTED_IDS => {
                format!("{hint}, or apply the others with `junior fix {}`", others.join(" "))
            }
            _ => hint.to_owned(),
        })
    }
}

/// The findings with these ids, each once, or all open ones if there are none. A dismissed finding
/// can be named too.
pub(super) fn chosen<'a>(review: &'a Review, ids: &[String]) -> Result<Vec<&'a Finding>> {
    if ids.is_empty() {
        return Ok(open_findings(review));
    }
    let mut findings: Vec<&Finding> = Vec::new();
    for id in ids {
        let finding = finding_named(review, id)?;
        if !findings.iter().any(|known| known.id == finding.id) {
            findings.push(finding);
        }
    }
    Ok(findings)
}

/// The finding with this id, or the only one whose id starts so. It may be a dismissed one.
pub(crate) fn finding_named<'a>(review: &'a Review, id: &str) -> Result<&'a Finding> {
    let all = || review.comments.iter().chain(review.dismissed.iter().map(|it| &it.finding));
    let wanted = id.trim().to_lowercase();
    let mut matches: Vec<_> = all().filter(|it| it.id == wanted && !wanted.is_empty()).collect();
    if matches.is_empty() && wanted.len() >= MIN_ID_PREFIX {
        matches.extend(all().filter(|it| it.id.starts_with(&wanted)));
    }
    match matches[..] {
        [finding] => Ok(finding),
        [] => Err(unknown(id, review)),
        _ => Err(Failure::usage(format!("several findings have an id that starts with `{id}`"))
            .hint(format!("they are {}", listed(matches.into_iter())))),
    }
}

fn unknown(id: &str, review: &Review) -> Failure {
    let fixable = listed(review.comments.iter().filter(|finding| path_and_code(finding).is_some()));
    Failure::usage(format!("the review has no finding with the id `{id}`")).hint(
        if fixable.is_empty() {
            "`junior runs show` lists the findings with their ids".to_owned()
        } else {
            format!("`junior runs show` lists the findings; those with a fix include {fixable}")
        },
    )
}

fn overlap(a: &str, b: &str) -> Failure {
    Failure::usage(format!("the fixes for `{a}` and `{b}` change the same lines"))
        .hint("nothing was changed; name only one of them")
}

fn listed<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    let ids: Vec<_> = findings.take(MAX_LISTED_IDS).map(|it| format!("`{}`", it.id)).collect();
    ids.join(", ")
}
