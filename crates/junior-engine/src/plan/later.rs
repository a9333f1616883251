//! Estimates for the calls whose requests depend on what the earlier ones find.

use junior_review::compose::{self, Division, estimate_tokens};
use junior_review::{ranking, verify};

use super::{MAX_FOUND_SO_FAR_BYTES, Plan};

/// The estimates suppose this many findings from each call that reads the change.
const FINDINGS_PER_CALL: usize = 5;
/// The estimated size of one finding in a list, and of one finding with its surrounding code.
const LISTED_BYTES: usize = 500;
const WITH_CODE_BYTES: usize = 4000;

/// A call that is made only if there are findings to judge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LaterCall {
    pub stage: LaterStage,
    pub system_prompt: String,
    /// The estimated input tokens, assuming five findings from each call that reads the change.
    pub estimated_tokens: u64,
}

/// What a [`LaterCall`] does with the findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaterStage {
    Ranking,
    Verification,
}

impl LaterStage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ranking => "ranking",
            Self::Verification => "verification",
        }
    }

    pub(crate) fn system_prompt(self, plan: &Plan) -> String {
        let prompt = match self {
            Self::Ranking => compose::ranking::system_prompt(),
            Self::Verification => compose::verification::system_prompt(),
        };
        plan.with_language(prompt)
    }
}

pub(crate) fn ranking(plan: &Plan, division: &Division) -> Option<LaterCall> {
    let bytes =
        plan.reading_calls().count() * FINDINGS_PER_CALL * LISTED_BYTES + division.characters;
    let system_prompt = LaterStage::Ranking.system_prompt(plan);
    let fixed = system_prompt.len() + ranking::schema().to_string().len();
    let estimated_tokens = estimate_tokens(fixed + bytes.min(plan.cap.unwrap_or(usize::MAX)));
    let call = LaterCall { stage: LaterStage::Ranking, system_prompt, estimated_tokens };
    (!plan.calls.is_empty()).then_some(call)
}

/// Estimates the verification calls: as many as the assumed findings need to stay under the cap.
pub(crate) fn verification(plan: &Plan) -> Vec<LaterCall> {
    let cap = plan.cap.unwrap_or(usize::MAX);
    let each = WITH_CODE_BYTES.min(cap).max(1);
    let findings = vec![each; plan.reading_calls().count() * FINDINGS_PER_CALL];
    let system_prompt = LaterStage::Verification.system_prompt(plan);
    let fixed = system_prompt.len() + verify::schema().to_string().len();
    let call = |findings: &[usize]| LaterCall {
        stage: LaterStage::Verification,
        system_prompt: system_prompt.clone(),
        estimated_tokens: estimate_tokens(fixed + findings.iter().sum::<usize>()),
    };
    findings.chunks((cap / each).max(1)).map(call).collect()
}

/// Estimates the tokens that the list of earlier findings adds to a pass. Passes count from 0.
pub(super) fn found_so_far_tokens(pass: usize) -> u64 {
    estimate_tokens((pass * FINDINGS_PER_CALL * LISTED_BYTES).min(MAX_FOUND_SO_FAR_BYTES))
}
