//! The results of the shown runs, placed in the current view: findings, summaries and the tour.

mod findings;
mod fixes;
mod merging;
mod placing;
mod tour;

use std::collections::BTreeMap;
use std::sync::Arc;

use junior_engine::Output;
use junior_review::{NotReviewed, Recommendation};
use serde::Serialize;

use crate::assist::{self, Assistance};
use crate::draft::Draft;
use crate::runs::{Finished, Run};
use crate::view::View;
pub(crate) use findings::ShownFinding;
pub(crate) use fixes::{Fix, FixOffer};

/// The findings, reports and tours of the runs that are shown. `GET results` returns it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Results {
    pub findings: Vec<ShownFinding>,
    /// The report of each shown run, by the run's id.
    pub reports: BTreeMap<String, Report>,
    #[serde(flatten)]
    pub assistance: Assistance,
    /// The newest tour in `tours`.
    tour: Option<tour::ShownTour>,
    /// The tour of each shown run that made one, by the run's id.
    tours: BTreeMap<String, tour::ShownTour>,
}

/// What a run says about the change as a whole.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Report {
    /// The review's summary, or the tour's title.
    summary: String,
    /// The review's verdict. Null for a tour.
    #[cfg_attr(test, ts(type = "Recommendation | null"))]
    recommendation: Option<Recommendation>,
    /// Notes and warnings about the run, to show with the summary.
    notices: Vec<String>,
    /// The changed files that the model did not read, each with the reason.
    #[cfg_attr(test, ts(type = "{ path: string, reason: string }[]"))]
    pub not_reviewed: Vec<NotReviewed>,
}

impl Results {
    /// Builds the results of the runs that are shown in `view`. `runs` are newest first.
    pub(crate) fn of(runs: &[Arc<Run>], view: &View, draft: &Draft) -> Self {
        let shown: Vec<_> =
            runs.iter().filter_map(|run| Some((&run.id, run.shown(view)?))).collect();
        let oldest_first: Vec<&Finished> = shown.iter().rev().map(|(_, run)| &**run).collect();
        let mut findings = findings::gather(&oldest_first, view, draft);
        assist::annotate(&mut findings, &oldest_first, view, draft);
        Self {
            findings,
            assistance: Assistance::default(),
            reports: shown
                .iter()
                .filter_map(|(id, run)| Some(((*id).clone(), report(run)?)))
                .collect(),
            tour: shown.iter().find_map(|(_, run)| tour::show(run, view)),
            tours: shown
                .iter()
                .filter_map(|(id, run)| Some(((*id).clone(), tour::show(run, view)?)))
                .collect(),
        }
    }

    /// The first key of each finding whose fix is in the working tree.
    pub(crate) fn applied(&self) -> Vec<String> {
        let applied = self.findings.iter().filter(|shown| shown.fix == Some(Fix::Applied));
        applied.map(|shown| shown.keys[0].clone()).collect()
    }
}

fn report(run: &Finished) -> Option<Report> {
    let (summary, recommendation, notices, not_reviewed) = match &run.result {
        Output::Review(review) => {
            (&review.summary, Some(review.recommendation), &review.notices, &review.not_reviewed)
        }
        Output::Tour(tour) => (&tour.title, None, &tour.notices, &tour.not_reviewed),
        Output::Custom(_) => return None,
    };
    let (summary, notices, not_reviewed) = (summary.clone(), notices.clone(), not_reviewed.clone());
    Some(Report { summary, recommendation, notices, not_reviewed })
}
