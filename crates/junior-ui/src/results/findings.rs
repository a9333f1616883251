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

/// One fault. If several runs report the same fault, their findings are merged into one.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Finding"))]
pub(crate) struct ShownFinding {
    /// One key for each finding that was merged into this one. Any of them works as `KEY` in a
    /// route, and the first is the main one. Keys stay the same when the server restarts.
    #[cfg_attr(test, ts(type = "[string, ...string[]]"))]
    pub keys: Vec<String>,
    #[cfg_attr(test, ts(type = "Severity"))]
    pub severity: Severity,
    /// The kind of fault, such as `logic` or `security`.
    #[cfg_attr(test, ts(type = "string"))]
    category: Category,
    pub message: String,
    /// How to fix the fault, in words.
    pub suggestion: Option<String>,
    /// The code that the run offers in place of the finding's lines. An empty string deletes them.
    /// The user's edits to it are in the draft's `decisions`.
    pub replacement: Option<String>,
    /// What junior found when it looked for the code that the model quoted.
    /// - `confirmed`: the quote is at the line that the model named.
    /// - `moved`: the quote is elsewhere in the file, and junior corrected the line.
    /// - `unchecked`: the line exists, but the model quoted nothing.
    /// - `file`: the file exists, but junior cannot tell which line is meant.
    /// - `none`: the finding names no file that exists.
    #[cfg_attr(test, ts(type = "Anchor"))]
    anchor: Anchor,
    /// Whether the fault was there before the change. Such a finding never blocks.
    pub pre_existing: bool,
    pub place: Place,
    /// The text of the lines that the finding is about.
    pub code: Option<String>,
    /// The agents that reported the finding, each with its own message.
    pub sources: Vec<Source>,
    /// The reason, if the run dismissed the finding. The user's dismissals are in the draft's
    /// `decisions`.
    pub dismissed: Option<String>,
    /// `ready` if `PUT fixes/KEY` can apply the replacement, and `applied` if the replacement or
    /// the `proposal` is in the working tree. Null if there is no replacement, or the user must
    /// apply it by hand.
    pub fix: Option<Fix>,
    #[serde(flatten)]
    pub details: FindingDetails,
    /// Whether `DELETE fixes/KEY` can undo the replacement. It can undo only one that was applied
    /// from the page.
    can_undo: bool,
    /// Other replacements for the same fault, from the other runs that reported it.
    pub other_fixes: Vec<FixOffer>,
    /// The replacement, with the user's edits.
    #[serde(skip)]
    pub offer: Option<FixOffer>,
    /// The shown runs that reported the finding, as positions counted from the oldest run.
    #[serde(skip)]
    pub runs: Vec<usize>,
    /// The finding as the run reported it, but with its path and lines in the current view.
    #[serde(skip)]
    pub finding: Finding,
}

/// An agent that reported a finding, and the message that it gave.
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
