//! Chooses the earlier findings that a model is shown.

use std::cmp::Reverse;

use junior_base::Result;
use junior_change::Side;

use super::{
    EarlierFinding, EarlierState, FindingLocator, History, ReconcileRules, ReviewedCode, Weight,
};
use crate::Finding;
use crate::compose::numbered::NumberedFiles;

/// How many lines are shown on each side of an open finding.
const SURROUNDING_LINES: u32 = 12;
/// Findings beyond this many, the least severe ones, are shown without their code.
const MAX_WITH_CODE: usize = 60;

/// An earlier finding as a model sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct ShownEarlierFinding {
    pub key: String,
    /// The finding, with its current path and lines.
    pub finding: Finding,
    /// Whether the model is asked to rule on it. Other findings are shown only so that `same_as`
    /// can refer to them.
    pub is_open: bool,
    pub has_code_changed: bool,
    /// The numbered lines around it, masked.
    pub code: Option<String>,
}

impl EarlierFinding {
    /// The finding at its present place, without the code around it.
    pub fn locate(
        &self,
        locator: &mut FindingLocator<'_>,
        rules: &ReconcileRules<'_>,
    ) -> Result<ShownEarlierFinding> {
        let location = locator.locate_stored(&self.stored)?;
        Ok(ShownEarlierFinding {
            key: self.stored.key(),
            is_open: !self.is_dropped && rules.effective_state(self) == EarlierState::Open,
            has_code_changed: location.is_none(),
            finding: self.stored.restore(location.unwrap_or_else(|| locator.file_of(&self.stored))),
            code: None,
        })
    }
}

impl History {
    /// The open findings, the most severe first, and then the others whose code is unchanged.
    pub fn to_show(
        &self,
        code: ReviewedCode<'_>,
        rules: &ReconcileRules<'_>,
    ) -> Result<Vec<ShownEarlierFinding>> {
        let mut locator = FindingLocator::new(code);
        let mut shown = Vec::new();
        for earlier in &self.findings {
            let stored = &earlier.stored;
            if stored.weight == Weight::Personal || stored.deciding_linter().is_some() {
                continue;
            }
            let one = earlier.locate(&mut locator, rules)?;
            if one.is_open || !one.has_code_changed {
                shown.push(one);
            }
        }
        shown.sort_by_key(|one| Reverse((one.is_open, one.finding.severity)));
        let mut files = NumberedFiles::new(code.contents, SURROUNDING_LINES);
        for one in shown.iter_mut().take(MAX_WITH_CODE) {
            if one.is_open && one.finding.side == Side::New {
                one.code = files.around(&one.finding, None)?;
            }
        }
        Ok(shown)
    }
}
