//! Checks a model's answer against the code: puts each finding on its line, merges repeats and
//! gives ids.

mod combine;
mod ids;
mod indentation;
mod meaning;
mod merge;
mod replacement;
#[cfg(test)]
mod tests;
mod unspaced;
mod vocabulary;

use std::borrow::Cow;
use std::rc::Rc;

use junior_base::Result;
use junior_change::{Change, Contents, Side};

use crate::anchor::{AnchoredPlace, ClaimedPlace, locate};
use crate::code::{Code, MaskedFile};
use crate::mask::mask_in_place;
use crate::{Anchor, Finding, Review};

pub use combine::{PartReview, combine};
pub(crate) use ids::{assign as assign_ids, is_id, tell_apart as tell_ids_apart};
pub use ids::{base_id, id_for, lines_by_id};
pub use meaning::{likely_same_fault, same_fault};
pub use merge::{fuse, repeats};
pub(crate) use unspaced::words;

/// The summary is searched for the secrets of this many files that have findings.
const MAX_FILES_WITH_SECRETS: usize = 64;

/// Anchors the findings, masks their secrets, gives them ids and merges repeats. It drops no
/// finding and never softens the verdict.
///
/// It fails only when interrupted: a file that cannot be read is checked against its diff.
pub fn check(mut review: Review, change: &Change, contents: &dyn Contents) -> Result<Review> {
    mask_in_place(&mut review.summary);
    if let Some(verdict) = &mut review.agent {
        mask_in_place(&mut verdict.overall_correctness);
    }
    if review.comments.is_empty() {
        return Ok(review);
    }
    let code = Code::new(change, contents);
    let claims: Vec<_> = review.comments.iter().map(claim).collect();
    let named_lines: Vec<_> = claims.iter().map(|claim| claim.line).collect();
    let spots = locate(&code, &claims);
    let mut with_secrets: Vec<Rc<MaskedFile>> = Vec::new();
    for (finding, spot) in review.comments.iter_mut().zip(spots) {
        let document = spot.path.as_ref().and_then(|path| code.document(spot.side, path));
        hide_secrets(finding, document.as_deref());
        place(finding, spot, document.as_deref());
        finding.replacement = storable_replacement(finding, contents);
        if let Some(document) = document.filter(|document| !document.secrets.is_empty())
            && with_secrets.len() < MAX_FILES_WITH_SECRETS
            && !with_secrets.iter().any(|known| Rc::ptr_eq(known, &document))
        {
            with_secrets.push(document);
        }
    }
    for document in with_secrets {
        review.summary = document.secrets.hide(&review.summary).into_owned();
    }
    ids::assign(&mut review.comments, &code);
    review.comments = merge::merge_answer(review.comments, &named_lines);
    ids::tell_apart(&mut review);
    review.notices.extend(code.finish()?);
    Ok(review)
}

/// The finding's replacement as it must be written into its file, if it can be.
fn storable_replacement(finding: &Finding, contents: &dyn Contents) -> Option<String> {
    let is_garbled = |code: &&String| code.contains(char::REPLACEMENT_CHARACTER);
    let code = finding.replacement.as_ref().filter(|code| !is_garbled(code))?;
    let (path, first) = finding.file_path.as_ref().zip(finding.line_number)?;
    contents.storable(path, first..=finding.end_line.unwrap_or(first), code)
}

fn claim(finding: &Finding) -> ClaimedPlace<'_> {
    ClaimedPlace {
        path: finding.file_path.as_deref(),
        line: finding.line_number,
        quote: finding.quote.as_deref(),
    }
}

/// Masks the secrets in a finding's texts, including values known from its file. An agent CLI reads
/// files unmasked, and may repeat a secret without the context that identifies it as one.
fn hide_secrets(finding: &mut Finding, document: Option<&MaskedFile>) {
    let Finding { message, file_path, suggestion, quote, replacement, agent, .. } = finding;
    let reasoning = agent.as_mut().and_then(|agent| agent.reasoning.as_mut());
    let optional = [file_path, suggestion, quote, replacement].into_iter().flatten();
    for text in optional.chain([message]).chain(reasoning) {
        mask_in_place(text);
        if let Some(Cow::Owned(hidden)) = document.map(|document| document.secrets.hide(text)) {
            *text = hidden;
        }
    }
}

fn place(finding: &mut Finding, spot: AnchoredPlace, document: Option<&MaskedFile>) {
    let named = finding.line_number.zip(finding.end_line).filter(|(first, last)| first < last);
    let replacement = finding.replacement.take();
    (finding.anchor, finding.side) = (spot.anchor, spot.side);
    (finding.line_number, finding.end_line) = (None, None);
    finding.file_path = spot.path.or(finding.file_path.take());
    let (Some((first, mut last)), Some(document)) = (spot.lines, document) else { return };

    // A model may quote only the first line of the range that it means.
    let meant = named.map(|(start, end)| first.saturating_add(end - start));
    let meant = meant.filter(|&end| end > last && end <= document.last_line());
    let target = spot.margins.map(|margins| replacement::ReplacementTarget {
        document,
        first,
        last,
        margins,
        named: meant.and(named).map(|(start, end)| {
            if (start..=end).contains(&first) {
                (start, end)
            } else {
                (first, first + (end - start))
            }
        }),
    });
    let target = target.filter(|_| spot.side == Side::New);
    match target.zip(replacement).and_then(|(target, code)| target.fit(&code)) {
        Some((code, end)) => (finding.replacement, last) = (Some(code), end),
        None if spot.anchor != Anchor::Moved => last = meant.unwrap_or(last),
        None => {}
    }
    (finding.line_number, finding.end_line) = (Some(first), (last > first).then_some(last));
}
