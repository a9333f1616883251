//! Gathers the findings of every shown run, and places each on its code in the current view.

use junior_base::Digest;
use junior_engine::Output;
use junior_review::fix::SourceFile;
use junior_review::{Anchor, Category, Finding, Severity, markdown};
use serde::Serialize;

use super::fixes::{Fix, FixOffer, WorkFiles, is_checked_out};
use super::merging::{self, Sighting};
use super::placing::{Placed, place_of};
use crate::assist::{FindingDetails, settle_by_proposal};
use crate::draft::Draft;
use crate::runs::{Agent, Finished};
use crate::view::{Place, View};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Finding"))]
pub(crate) struct ShownFinding {
    /// One for each wording. They outlast a restart, and the first names the finding.
    #[cfg_attr(test, ts(type = "[string, ...string[]]"))]
    pub keys: Vec<String>,
    #[cfg_attr(test, ts(type = "Severity"))]
    pub severity: Severity,
    #[cfg_attr(test, ts(type = "string"))]
    category: Category,
    pub message: String,
    pub suggestion: Option<String>,
    pub replacement: Option<String>,
    #[cfg_attr(test, ts(type = "Anchor"))]
    anchor: Anchor,
    pub pre_existing: bool,
    pub place: Place,
    pub code: Option<String>,
    pub sources: Vec<Source>,
    /// Why the run itself dismissed it.
    pub dismissed: Option<String>,
    pub fix: Option<Fix>,
    #[serde(flatten)]
    pub details: FindingDetails,
    /// Whether the applied fix was applied from the page, which can then take it out.
    can_undo: bool,
    /// The different replacements of the other runs that found it.
    pub other_fixes: Vec<FixOffer>,
    /// The replacement as the user left it.
    #[serde(skip)]
    pub offer: Option<FixOffer>,
    /// The shown runs that found it, counted from the oldest.
    #[serde(skip)]
    pub runs: Vec<usize>,
    /// As the run made it, but on the view's lines.
    #[serde(skip)]
    pub finding: Finding,
}

#[derive(Serialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FindingSource"))]
pub(crate) struct Source {
    pub agent: Agent,
    message: String,
}

pub(super) fn gather(runs: &[&Finished], view: &View, draft: &Draft) -> Vec<ShownFinding> {
    let (mut all, mut files) = (Vec::new(), WorkFiles::new(view));
    for (number, run) in runs.iter().enumerate() {
        let Output::Review(review) = &run.result else { continue };
        let standing = review.comments.iter().map(|finding| (finding, None));
        let dismissed = review.dismissed.iter().map(|one| (&one.finding, Some(one.reason.clone())));
        let is_checked_out = is_checked_out(&run.record, view);
        for (finding, dismissed) in standing.chain(dismissed) {
            let files = is_checked_out.then_some(&mut files);
            let (shown, sighting) = show(finding, run, view, draft, files);
            all.push((ShownFinding { dismissed, runs: vec![number], ..shown }, sighting));
        }
    }
    merging::merge(all)
}

fn show(
    finding: &Finding,
    run: &Finished,
    view: &View,
    draft: &Draft,
    files: Option<&mut WorkFiles<'_>>,
) -> (ShownFinding, Sighting) {
    let then = place_of(finding);
    let key = Digest::new().part(&finding.id).part(&finding.message);
    let key = key.part(format!("{:?}", finding.id.is_empty().then_some(&then)));
    let key = key.hex()[..16].to_owned();
    let Placed { mut place, reviewed } = run.locate(&then, &finding.id, view);
    let mut code = (view.code(&place))
        .or_else(|| run.reviewed_file(&then, view)?.code(then.range()?))
        .or_else(|| finding.quote.clone());
    let sighting = Sighting {
        file: then.path.as_ref().and_then(|path| run.record.files.get(path)).cloned(),
        lines: reviewed.as_ref().map(|lines| lines.fingerprint),
        was_fixed: draft.applied.contains_key(&key),
    };

    let decision = draft.decisions.get(&key);
    let edited = decision.and_then(|decision| decision.replacement.as_ref());
    let is_removed = decision.is_some_and(|decision| decision.without_replacement == Some(true));
    let replacement = edited.or(finding.replacement.as_ref()).filter(|_| !is_removed);
    let mut offer = replacement.map(|replacement| FixOffer {
        key: Digest::new().part(&key).part(replacement).hex()[..16].to_owned(),
        agent: run.agent,
        code: code.clone(),
        replacement: replacement.clone(),
        fix: None,
        reviewed: reviewed.filter(|_| files.is_some()),
        applied: None,
        is_edited: edited.is_some(),
    });
    if let (Some(offer), Some(path)) = (&mut offer, place.path.clone())
        && let Some(file) = files.and_then(|files| files.get(&path))
    {
        let as_reviewed =
            || Some(SourceFile::new(run.reviewed_file(&then, view)?.text.as_bytes().into()));
        offer.look_for_in(file, draft.applied.get(&key), as_reviewed);
        if let Some(applied) = &offer.applied {
            code = Some(applied.original.lines().collect::<Vec<_>>().join("\n"));
        }
        let document = view.document(place.side, &path).filter(|_| offer.fix == Some(Fix::Applied));
        if let Some(found) = document.and_then(|document| offer.lines_in(&document, &place)) {
            place = place.moved_to(Some(found));
        }
    }

    let message = match (&finding.file_path, &place.path) {
        (Some(named), None) => format!("{} (in {})", finding.message, markdown::code_span(named)),
        _ => finding.message.clone(),
    };
    let mut shown = ShownFinding {
        details: FindingDetails::default(),
        keys: vec![key],
        severity: finding.severity,
        category: finding.category,
        sources: vec![Source { agent: run.agent, message: message.clone() }],
        message,
        suggestion: finding.suggestion.clone(),
        replacement: finding.replacement.clone(),
        anchor: finding.anchor,
        pre_existing: finding.pre_existing,
        finding: Finding {
            file_path: place.path.clone().or_else(|| finding.file_path.clone()),
            side: place.side,
            line_number: place.line,
            end_line: place.end_line,
            ..finding.clone()
        },
        place,
        code,
        dismissed: None,
        fix: offer.as_ref().and_then(|offer| offer.fix),
        can_undo: offer.as_ref().is_some_and(|offer| offer.applied.is_some()),
        other_fixes: Vec::new(),
        offer,
        runs: Vec::new(),
    };
    settle_by_proposal(&mut shown, run, view, draft);
    (shown, sighting)
}

impl ShownFinding {
    /// The replacement that `key` names: this finding's own, or one of its other fixes.
    pub(crate) fn offer_named(&self, key: &str) -> Option<&FixOffer> {
        let own = self.offer.as_ref().filter(|_| self.keys.iter().any(|own| own == key));
        own.or_else(|| self.offer.iter().chain(&self.other_fixes).find(|offer| offer.key == key))
    }
}
