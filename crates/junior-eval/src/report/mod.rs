//! What was measured, as JSON and as a table.

mod figures;
mod json;
mod table;
mod tally;

use std::collections::BTreeMap;

use junior_settings::Settings;
use serde::Serialize;

use self::tally::{Tally, shown_tallies};
use crate::measured::{MeasuredCase, THRESHOLDS};

/// The result of an evaluation. Every figure covers the same cases: those that each configuration
/// finished.
pub struct EvalReport {
    measured: Vec<MeasuredCase>,
    left_out: Vec<LeftOutCase>,
    judge: Option<JudgeSummary>,
    differences: Vec<SettingDifference>,
}

/// The judge's name, and whether it also ruled on unlisted findings.
pub(crate) struct JudgeSummary {
    pub(crate) name: String,
    pub(crate) rules_on_unlisted: bool,
}

/// A setting in which two configurations differ. The values are JSON, with credentials masked.
#[derive(Serialize)]
pub(crate) struct SettingDifference {
    setting: &'static str,
    a: String,
    b: String,
}

impl SettingDifference {
    pub(crate) fn between(a: &Settings, b: &Settings) -> Vec<Self> {
        let pairs = a.choices.iter().zip(b.choices.iter());
        let differing = pairs.filter(|(a, b)| a.value() != b.value());
        differing.map(|(a, b)| Self { setting: a.key(), a: a.shown(), b: b.shown() }).collect()
    }
}

/// A case that could not be measured.
#[derive(Serialize)]
pub(crate) struct LeftOutCase {
    pub(crate) name: String,
    pub(crate) reason: String,
}

impl EvalReport {
    pub(crate) fn new(
        mut measured: Vec<MeasuredCase>,
        mut left_out: Vec<LeftOutCase>,
        judge: Option<JudgeSummary>,
        differences: Vec<SettingDifference>,
    ) -> Self {
        measured.sort_by(|one, other| one.name.cmp(&other.name));
        left_out.sort_by(|one, other| one.name.cmp(&other.name));
        Self { measured, left_out, judge, differences }
    }

    /// Whether no case was left out.
    pub fn is_complete(&self) -> bool {
        self.left_out.is_empty()
    }

    fn reviewers(&self) -> impl Iterator<Item = &str> {
        let reviews = self.measured.first().into_iter().flat_map(|case| &case.reviews);
        reviews.map(|scored| scored.review.reviewer.as_str())
    }

    fn tallies(&self, configuration: usize) -> Vec<Tally> {
        shown_tallies(&self.measured.iter().collect::<Vec<_>>(), configuration)
    }

    /// Each case under both configurations, where there are two.
    fn pairs(&self) -> Option<Vec<(Tally, Tally)>> {
        (self.reviewers().count() == 2)
            .then(|| self.tallies(0).into_iter().zip(self.tallies(1)).collect())
    }

    fn sets(&self) -> BTreeMap<&str, Vec<&MeasuredCase>> {
        let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for case in &self.measured {
            if let Some(set) = &case.set {
                sets.entry(set.as_str()).or_default().push(case);
            }
        }
        sets
    }

    /// What the held-back findings would add to the shown ones.
    fn held_back(&self, configuration: usize) -> Tally {
        let tally = |case: &MeasuredCase| {
            Tally::of(&case.faults, case.reviews[configuration].held_back.iter().map(|it| it.1))
        };
        Tally::sum(&self.measured.iter().map(tally).collect::<Vec<_>>())
    }

    /// What each threshold would have shown. Empty if no finding has a confidence.
    fn by_confidence(&self, configuration: usize) -> Vec<(f64, Tally)> {
        let reviews = self.measured.iter().map(|case| &case.reviews[configuration]);
        let mut findings = reviews.flat_map(|it| it.shown.iter().chain(&it.held_back));
        if !findings.any(|(it, _)| it.finding.confidence.is_some()) {
            return Vec::new();
        }
        let total = |(index, threshold): (usize, f64)| {
            let tally = |case: &MeasuredCase| {
                Tally::of(
                    &case.faults,
                    case.reviews[configuration].at_thresholds[index].iter().copied(),
                )
            };
            (threshold, Tally::sum(&self.measured.iter().map(tally).collect::<Vec<_>>()))
        };
        THRESHOLDS.into_iter().enumerate().map(total).collect()
    }
}
