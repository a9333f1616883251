//! Asking a model which findings report which known faults, and whether the others are true.

mod request;

use junior_base::Result;
use junior_engine::{Host, Job, Launch};
use junior_harness::Usage;
use junior_review::Finding;
use serde::{Deserialize, Serialize};

use self::request::{Claim, JudgeRequest};
use crate::case::EvalCase;
use crate::review;

/// Which model judges, and what it is asked.
pub struct JudgeOptions {
    /// The judge's settings, which name its model.
    pub launch: Launch,
    /// Whether it also reads the project, and rules on the findings that match no known fault.
    pub rules_on_unlisted: bool,
}

/// The model that matches findings to known faults.
pub(crate) struct Judge {
    launch: Launch,
    /// The harness and the model.
    pub(crate) name: String,
    pub(crate) rules_on_unlisted: bool,
}

/// What the judge says of one finding.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Judgement {
    /// The index of the known fault that it reports.
    pub(crate) fault: Option<usize>,
    /// `None` if the judge was only asked to match.
    pub(crate) merit: Option<Merit>,
    /// Findings of one case that report the same problem share this number.
    pub(crate) problem: usize,
    pub(crate) reason: String,
}

/// Whether a finding is true, and matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Merit {
    Real,
    /// The finding is true, but is not a defect.
    Nit,
    False,
}

impl Judge {
    pub(crate) fn new(options: &JudgeOptions, host: Host<'_>) -> Result<Self> {
        let JudgeOptions { launch, rules_on_unlisted } = options;
        let harness = review::harness(&Job::resolve(launch, host)?, host)?;
        let name = review::name(harness.profile().name, harness.profile().model.as_deref());
        Ok(Self { launch: launch.clone(), name, rules_on_unlisted: *rules_on_unlisted })
    }

    /// Judges all the findings in one call, and returns a judgement for each. The judge sees them
    /// sorted by place and without duplicates, so it cannot tell which configuration made one, or
    /// whether it was held back.
    pub(crate) fn judge(
        &self,
        case: &EvalCase,
        findings: &[&Finding],
        host: Host<'_>,
    ) -> Result<(Vec<Judgement>, Usage)> {
        if findings.is_empty() || (case.faults.is_empty() && !self.rules_on_unlisted) {
            return Ok((vec![Judgement::default(); findings.len()], Usage::default()));
        }
        let mut claims: Vec<_> = findings.iter().map(|it| Claim::of(it)).collect();
        claims.sort();
        claims.dedup();
        let asked =
            JudgeRequest { case, claims: &claims, rules_on_unlisted: self.rules_on_unlisted };
        let answer = review::with_job(case, &self.launch, host, |job, services| {
            junior_engine::ask_about(job, services, &asked.request(), &|answer| asked.read(answer))
        });
        let (judgements, usage) = answer.map_err(|failure| failure.context("the judge"))?;
        let of =
            |finding| judgements[claims.partition_point(|it| *it < Claim::of(finding))].clone();
        Ok((findings.iter().copied().map(of).collect(), usage))
    }
}
