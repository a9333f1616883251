//! The result of the find stage: the answers, and which model read which files.

use std::collections::{BTreeMap, HashMap, HashSet};

use junior_base::Failure;
use junior_base::text::counted;
use junior_review::check::PartReview;
use junior_review::history::answer::EarlierRuling;
use junior_review::{NotReviewed, Omission, Review};

use crate::Plan;

/// The outcome of all the calls that read the change.
pub(super) struct Found<'a> {
    /// Each answer, checked and weighed.
    pub answers: Vec<PartReview>,
    pub rulings: Vec<EarlierRuling>,
    /// Calls that failed with no other model to take over.
    pub failures: Vec<Failure>,
    /// One for each reviewer, and then one each time a fallback took over.
    pub readings: Vec<Reading<'a>>,
}

/// One model's reading of the change, or of the files that were handed to it.
pub(super) struct Reading<'a> {
    /// The index and plan of the reviewer that this reading belongs to.
    pub reviewer: (usize, &'a Plan),
    pub fallback: Option<Plan>,
    /// The model's name, once it has answered.
    pub model: Option<String>,
    pub parts: BTreeMap<usize, PartStatus>,
    /// The answers that earlier models gave for these files before this fallback took over, as
    /// indices into [`Found::answers`].
    pub inherited: Vec<usize>,
}

/// How one part of a reading fared over its passes.
#[derive(Default)]
pub(super) struct PartStatus {
    pub paths: Vec<String>,
    /// Indices into [`Found::answers`].
    pub answers: Vec<usize>,
    /// How many of its calls failed or did not fit the token budget, and went to no other model.
    pub missed: usize,
    pub failure: Option<Failure>,
    /// A fallback has its files now, so its later passes are not made.
    pub is_handed_over: bool,
}

impl<'a> Reading<'a> {
    pub(super) fn new(reviewer: (usize, &'a Plan), fallback: Option<Plan>) -> Self {
        Self { reviewer, fallback, model: None, parts: BTreeMap::new(), inherited: Vec::new() }
    }

    pub(super) fn plan(&self) -> &Plan {
        self.fallback.as_ref().unwrap_or(self.reviewer.1)
    }

    /// The files of the parts that got at least one answer.
    fn answered_files(&self) -> impl Iterator<Item = &str> {
        let answered = self.parts.values().filter(|part| !part.answers.is_empty());
        answered.flat_map(|part| &part.paths).map(String::as_str)
    }

    /// The files of the parts that got no answer, each with the reason.
    fn lost_files(&self) -> Vec<NotReviewed> {
        let mut lost = Vec::new();
        for part in self.parts.values().filter(|part| part.answers.is_empty()) {
            let (kind, reason) = match &part.failure {
                Some(failure) => (Omission::Failed, format!("its call failed: {failure}")),
                None => (Omission::Cut, "over the token budget".to_owned()),
            };
            let file =
                |path: &String| NotReviewed { path: path.clone(), reason: reason.clone(), kind };
            lost.extend(part.paths.iter().map(file));
        }
        // A long file is in several parts.
        lost.dedup();
        lost
    }

    /// The files that this model read to their end.
    fn whole_files(&self) -> HashSet<&str> {
        let mut whole = set_of(self.answered_files());
        for file in self.plan().not_reviewed.iter().chain(&self.lost_files()) {
            if file.kind != Omission::Skipped {
                whole.remove(file.path.as_str());
            }
        }
        whole
    }
}

impl<'a> Found<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let readings = plan.reviewers().enumerate().map(|it| Reading::new(it, None)).collect();
        Self { answers: Vec::new(), rulings: Vec::new(), failures: Vec::new(), readings }
    }

    pub(super) fn answered_files(&self) -> HashSet<&str> {
        set_of(self.readings.iter().flat_map(Reading::answered_files))
    }

    /// Returns the files that no model read completely, as two lists: those that a plan left out,
    /// and those whose calls got no answer. Each has the reason from the last model that tried.
    pub(super) fn unread_files(&self) -> (Vec<NotReviewed>, Vec<NotReviewed>) {
        let whole = self.whole_files();
        let (mut left_out, mut lost) = (Vec::<NotReviewed>::new(), Vec::new());
        for reading in self.readings.iter().rev() {
            let listed: HashSet<String> =
                left_out.iter().chain(&lost).map(|file| file.path.clone()).collect();
            let is_new = |file: &NotReviewed| {
                !listed.contains(&file.path)
                    && (file.kind == Omission::Skipped || !whole.contains(file.path.as_str()))
            };
            left_out.extend(reading.plan().not_reviewed.iter().filter(|it| is_new(it)).cloned());
            lost.extend(reading.lost_files().into_iter().filter(is_new));
        }
        (left_out, lost)
    }

    /// The plans whose model answered, or else the main one.
    pub(super) fn plans_in_effect(&self) -> Vec<&Plan> {
        let answered = self.readings.iter().filter(|reading| reading.model.is_some());
        let plans: Vec<&Plan> = answered.map(Reading::plan).collect();
        if plans.is_empty() { vec![self.readings[0].plan()] } else { plans }
    }

    /// Returns a notice if some files were read fewer times than planned.
    pub(super) fn missed_passes(&self) -> Option<String> {
        let whole = self.whole_files();
        let was_read = |part: &&PartStatus| {
            !part.answers.is_empty() || part.paths.iter().any(|it| whole.contains(it.as_str()))
        };
        let parts = self.readings.iter().flat_map(|reading| reading.parts.values());
        let missed: usize = parts.filter(was_read).map(|part| part.missed).sum();
        let calls = counted(missed, "call");
        let looks = if self.has_several_reviewers() { "reviewers or passes" } else { "passes" };
        (missed > 0).then(|| {
            format!("some files had fewer {looks}: {calls} failed or did not fit the token budget")
        })
    }

    /// Sets each finding's `reported_by`, if more than one model was involved in reading the
    /// change.
    pub(super) fn name_reporters(&mut self) {
        let models: HashSet<&String> = self.readings.iter().flat_map(|it| &it.model).collect();
        if models.len() < 2 && !self.has_several_reviewers() {
            return;
        }
        for reading in &self.readings {
            for &index in reading.parts.values().flat_map(|part| &part.answers) {
                for finding in &mut self.answers[index].review.comments {
                    finding.reported_by = reading.model.iter().cloned().collect();
                }
            }
        }
    }

    /// Sets each finding's `not_reported_by` to the reviewers that read its file and did not report
    /// it. Call this after the findings are merged.
    pub(super) fn name_dissenters(&self, review: &mut Review) {
        let mut files_by_model: Vec<(&String, HashSet<&str>)> = Vec::new();
        let mut places = HashMap::new();
        for reading in self.readings.iter().filter(|_| self.has_several_reviewers()) {
            let Some(model) = &reading.model else { continue };
            let place = *places.entry(model).or_insert_with(|| {
                files_by_model.push((model, HashSet::new()));
                files_by_model.len() - 1
            });
            files_by_model[place].1.extend(reading.answered_files());
        }
        let changed = self.answered_files();
        for finding in review.all_findings_mut().filter(|it| !it.reported_by.is_empty()) {
            // Any reviewer could have reported a fault outside the changed files.
            let path = finding.file_path.as_deref().filter(|path| changed.contains(path));
            let readers =
                files_by_model.iter().filter(|(_, files)| path.is_none_or(|it| files.contains(it)));
            let models = readers.map(|&(model, _)| model);
            finding.not_reported_by =
                models.filter(|model| !finding.reported_by.contains(model)).cloned().collect();
            finding.reported_by.sort_by_key(|model| places.get(model).copied());
        }
    }

    fn has_several_reviewers(&self) -> bool {
        self.readings[0].plan().has_several_reviewers()
    }

    fn whole_files(&self) -> HashSet<&str> {
        set_of(self.readings.iter().flat_map(Reading::whole_files))
    }
}

/// Collects paths into a set that is allocated once. A growing set would hash each path again.
fn set_of<'a>(paths: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    HashSet::from_iter(paths.collect::<Vec<_>>())
}
