//! Follows each finding through the reviews that came after it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use junior_review::check::{base_id, likely_same_fault};
use junior_review::track::ReviewedLines;
use junior_review::{DismissalKind, Finding, Review};

use crate::pull_request::Reference;
use crate::records::Record;

/// Comparing wordings is slow, so a finding is compared with only this many earlier ones.
const MAX_COMPARED: usize = 2;

/// What became of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FindingFate {
    Fixed,
    Dismissed,
    Left,
}

/// A review, with what its record says about the code that it saw.
pub(super) struct RecordedReview {
    review: Review,
    /// A hash of the pull request or the branch. Only its own later reviews can show that a finding
    /// is fixed.
    change: u64,
    /// Hashes of the base and head commits, if the review saw all that lies between them.
    range: Option<(u64, u64)>,
    file_digests: BTreeMap<String, String>,
    lines: BTreeMap<String, ReviewedLines>,
}

/// Every finding that a review has shown, each once.
#[derive(Default)]
pub(super) struct FindingLedger {
    entries: Vec<LedgerEntry>,
    /// Indexes into `entries`, oldest first, by a hash of one way to recognise a finding.
    by_key: HashMap<u64, Vec<usize>>,
    /// The findings that were last seen open, by change and file.
    open: HashMap<u64, HashMap<String, Vec<usize>>>,
    /// The files that have had a finding, by change and base commit.
    files_by_base: HashMap<(u64, u64), HashSet<String>>,
}

struct LedgerEntry {
    /// The finding as it was last worded. It has only the fields that identify it, and the models
    /// that first reported it.
    finding: Finding,
    first_run: usize,
    last_run: usize,
    /// The version of the finding's file in the last run that reported it.
    version: FileVersion,
    fate: FindingFate,
}

/// What a record tells about one file's content, as hashes. Older records tell less.
#[derive(Clone, Copy, Default)]
struct FileVersion {
    blob: Option<u64>,
    digest: Option<u64>,
    range: Option<(u64, u64)>,
}

impl RecordedReview {
    pub(super) fn new(record: Record, review: Review) -> Self {
        let request = record.pull_request.as_ref();
        let range = record.range().filter(|_| !request.is_some_and(Reference::is_incremental));
        Self {
            review,
            change: hash(request.map(Reference::url).or(record.source_branch)),
            range: range.map(|(base, head)| (hash(base), hash(head))),
            file_digests: record.files,
            lines: record.reviewed_lines,
        }
    }

    fn version(&self, path: &str) -> FileVersion {
        let content = self.review.coverage.as_ref().and_then(|coverage| coverage.read.get(path));
        FileVersion {
            // Only the content after the change counts, so that a new base is not taken for a fix.
            blob: content.and_then(|ids| ids.split_once("..")).map(|(_, after)| hash(after)),
            digest: self.file_digests.get(path).map(hash),
            range: self.range,
        }
    }

    /// Whether a finding that this review does not repeat counts as fixed. The file must have
    /// changed from `then` to `now`, because a model can miss a finding on a second reading of the
    /// same code.
    fn clears(&self, path: &str, then: FileVersion, now: FileVersion) -> bool {
        if let Some((then, now)) = then.digest.zip(now.digest).or(then.blob.zip(now.blob)) {
            return then != now;
        }
        let may_be_unseen = (self.review.coverage.as_ref())
            .is_some_and(|coverage| coverage.is_narrowed || coverage.read_earlier.contains(path));
        let has_new_commits =
            then.range.zip(now.range).is_some_and(|(then, now)| then.0 == now.0 && then.1 != now.1);
        has_new_commits && !may_be_unseen
    }

    /// Keys that identify the same finding in another review: its line's id with its message, and
    /// its line's id with its category. The Python Junior's findings have no id, so they get only
    /// the first.
    fn sure_keys(finding: &Finding) -> [Option<u64>; 2] {
        let line = (&finding.file_path, base_id(&finding.id));
        let by_category = (!finding.id.is_empty()).then(|| hash((0, line, finding.category)));
        [Some(hash((1, line, &finding.message))), by_category]
    }

    /// Weaker keys, based on location. A match counts only if the messages are also similar.
    fn place_keys(&self, finding: &Finding) -> Vec<u64> {
        let file = (self.change, &finding.file_path);
        let id = (!finding.id.is_empty()).then(|| hash((2, base_id(&finding.id))));
        let landmarks = self.lines.get(&finding.id).map(|lines| lines.fingerprint.landmarks());
        let landmarks = landmarks.into_iter().flatten().map(|landmark| hash((3, file, landmark)));
        id.into_iter().chain(landmarks).chain([hash((4, file, finding.line_number))]).collect()
    }
}

impl FindingLedger {
    /// Takes in the review of run number `run`. Runs must come oldest first.
    pub(super) fn add(&mut self, run: usize, recorded: &RecordedReview) {
        let review = &recorded.review;
        let shown = review.comments.iter().map(|finding| (finding, None));
        let hidden = review.dismissed.iter().map(|one| (&one.finding, Some(one.kind)));
        let findings: Vec<_> = shown.chain(hidden).filter(|(it, _)| !it.by_person).collect();

        // Try each kind of key on all the findings before trying a weaker kind.
        let mut matches = vec![None; findings.len()];
        for way in 0..3 {
            for ((finding, _), found) in findings.iter().zip(&mut matches) {
                if found.is_none() {
                    *found = match RecordedReview::sure_keys(finding).get(way) {
                        Some(key) => key.and_then(|key| self.unclaimed(key, run).next()),
                        None => self.similar(finding, &recorded.place_keys(finding), run),
                    };
                    if let Some(index) = *found {
                        self.entries[index].last_run = run;
                    }
                }
            }
        }
        for ((finding, hidden_as), found) in findings.into_iter().zip(matches) {
            let fate = match hidden_as {
                Some(DismissalKind::Filtered | DismissalKind::Resolved) => FindingFate::Dismissed,
                _ => FindingFate::Left,
            };
            // A finding that was never shown to anyone is not counted.
            if found.is_some() || hidden_as.is_none() {
                self.remember(found, finding, fate, run, recorded);
            }
        }
        self.close_absent(run, recorded);
    }

    /// Each finding, with the run that first reported it.
    pub(super) fn fates(&self) -> impl Iterator<Item = (usize, &Finding, FindingFate)> {
        self.entries.iter().map(|entry| (entry.first_run, &entry.finding, entry.fate))
    }

    /// The entries under `key` that no finding of this run has matched, newest first.
    fn unclaimed(&self, key: u64, run: usize) -> impl Iterator<Item = usize> {
        let indexes = self.by_key.get(&key).into_iter().flatten().rev().copied();
        indexes.filter(move |&index| self.entries[index].last_run != run)
    }

    fn similar(&self, finding: &Finding, keys: &[u64], run: usize) -> Option<usize> {
        let mut candidates = Vec::new();
        for index in keys.iter().flat_map(|&key| self.unclaimed(key, run).take(MAX_COMPARED)) {
            if candidates.len() < MAX_COMPARED && !candidates.contains(&index) {
                candidates.push(index);
            }
        }
        let is_similar = |&index: &usize| {
            likely_same_fault(&self.entries[index].finding.message, &finding.message)
        };
        candidates.into_iter().find(is_similar)
    }

    fn remember(
        &mut self,
        found: Option<usize>,
        finding: &Finding,
        fate: FindingFate,
        run: usize,
        recorded: &RecordedReview,
    ) {
        let index = found.unwrap_or(self.entries.len());
        let path = finding.file_path.clone().unwrap_or_default();
        let first = self.entries.get(index);
        let entry = LedgerEntry {
            finding: Finding {
                id: finding.id.clone(),
                file_path: finding.file_path.clone(),
                message: finding.message.clone(),
                category: finding.category,
                severity: finding.severity,
                reported_by: first
                    .map_or(&finding.reported_by, |it| &it.finding.reported_by)
                    .clone(),
                ..Finding::default()
            },
            first_run: first.map_or(run, |it| it.first_run),
            last_run: run,
            version: recorded.version(&path),
            fate,
        };
        match self.entries.get_mut(index) {
            Some(earlier) => *earlier = entry,
            None => self.entries.push(entry),
        }
        let push_once = |indexes: &mut Vec<usize>| {
            if found.is_none() || !indexes.iter().rev().any(|&listed| listed == index) {
                indexes.push(index);
            }
        };
        let sure_keys = RecordedReview::sure_keys(finding).into_iter().flatten();
        for key in sure_keys.chain(recorded.place_keys(finding)) {
            push_once(self.by_key.entry(key).or_default());
        }
        if let Some((base, _)) = recorded.range {
            self.files_by_base.entry((recorded.change, base)).or_default().insert(path.clone());
        }
        push_once(self.open.entry(recorded.change).or_default().entry(path).or_default());
    }

    /// Settles the open findings of this change that the review does not repeat.
    fn close_absent(&mut self, run: usize, recorded: &RecordedReview) {
        let Some(open) = self.open.get_mut(&recorded.change) else { return };
        let (review, entries) = (&recorded.review, &mut self.entries);
        for closed in &review.closed {
            let indexes = open.get(closed.file_path.as_deref().unwrap_or_default());
            for &index in indexes.into_iter().flatten() {
                let entry = &mut entries[index];
                if entry.last_run != run && entry.finding.id == closed.id {
                    entry.fate =
                        if closed.is_fixed { FindingFate::Fixed } else { FindingFate::Dismissed };
                }
            }
        }
        let mut settle = |path: &str, indexes: &mut Vec<usize>| {
            let is_unread = review.not_reviewed.iter().any(|file| file.path == path)
                || review.coverage.as_ref().is_some_and(|coverage| coverage.is_unreliable);
            let now = recorded.version(path);
            indexes.retain(|&index| {
                let entry = &mut entries[index];
                let is_absent = entry.fate == FindingFate::Left && entry.last_run != run;
                if is_absent && !is_unread && recorded.clears(path, entry.version, now) {
                    entry.fate = FindingFate::Fixed;
                }
                entry.fate == FindingFate::Left
            });
        };
        let read = review.coverage.iter().flat_map(|coverage| coverage.read.keys());
        for path in read.chain(recorded.file_digests.keys()) {
            if let Some(indexes) = open.get_mut(path) {
                settle(path, indexes);
            }
        }
        // Also check the other files that had findings on this base. A review does not list a file
        // that is no longer in the change, and records of 0.3.0 do not list the files that were
        // read.
        let Some((base, _)) = recorded.range else { return };
        for path in self.files_by_base.get(&(recorded.change, base)).into_iter().flatten() {
            if let Some(indexes) = open.get_mut(path) {
                settle(path, indexes);
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
