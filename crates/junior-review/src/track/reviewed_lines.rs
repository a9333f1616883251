//! What a record keeps about the code under each finding.

use std::collections::BTreeMap;
use std::ops::Range;

use junior_base::Digest;
use junior_change::{Change, Contents, Side};
use serde::{Deserialize, Serialize};

use super::file_lines::FileLines;
use super::fingerprint::CodeFingerprint;
use crate::code::{Code, agrees_with_diff};
use crate::tour::{Tour, TourPlace};
use crate::{Finding, Review};

/// Taking a fingerprint reads every line of the file. This bounds the lines read for one review.
const MAX_LINES_READ: usize = 1_000_000;

/// Hashes of the lines that a finding is about. They find the lines again after an edit, and tell
/// whether the lines are still exactly what was reviewed. They hold no code, and so no secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewedLines {
    pub fingerprint: CodeFingerprint,
    /// Unlike the fingerprint, this changes with the lines' white space.
    digest: String,
}

impl ReviewedLines {
    /// The lines of each finding on the new side, by its id. Findings with a replacement go first
    /// if there are too many to take them all.
    pub fn of_review(
        review: &Review,
        change: &Change,
        contents: &dyn Contents,
    ) -> BTreeMap<String, Self> {
        let dismissed = review.dismissed.iter().map(|dismissed| &dismissed.finding);
        Self::of_findings(review.comments.iter().chain(dismissed), change, contents)
    }

    /// The lines of each of a tour's places on the new side, by [`Self::id_in_tour`].
    pub fn of_tour(
        tour: &Tour,
        change: &Change,
        contents: &dyn Contents,
    ) -> BTreeMap<String, Self> {
        let as_finding = |place: &TourPlace| Finding {
            id: Self::id_in_tour(place),
            file_path: Some(place.file.clone()),
            side: place.side,
            line_number: place.line,
            end_line: place.end_line,
            ..Finding::default()
        };
        let places = tour.stops.iter().flat_map(|stop| &stop.anchors);
        Self::of_findings(places.map(as_finding).collect::<Vec<_>>().iter(), change, contents)
    }

    /// The id of a tour's place, such as `cart.py:3-5`.
    pub fn id_in_tour(place: &TourPlace) -> String {
        let first = place.line.unwrap_or_default();
        format!("{}:{first}-{}", place.file, place.end_line.unwrap_or(first))
    }

    fn of_findings<'a>(
        findings: impl Iterator<Item = &'a Finding>,
        change: &Change,
        contents: &dyn Contents,
    ) -> BTreeMap<String, Self> {
        let mut findings: Vec<_> =
            findings.filter(|it| it.side == Side::New && it.line_number.is_some()).collect();
        let mut reviewed = BTreeMap::new();
        if findings.is_empty() {
            return reviewed;
        }
        findings.sort_by_key(|finding| (finding.replacement.is_none(), &finding.file_path));
        let (code, mut budget) = (Code::new(change, contents), MAX_LINES_READ);
        for group in findings.chunk_by(|a, b| a.file_path == b.file_path) {
            let Some(path) = group[0].file_path.as_deref() else { continue };
            let Ok(Some(text)) = contents.read(Side::New, path) else { continue };
            let length = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
            // Skip a file that disagrees with the diff. For a piped patch that is not applied, the
            // findings' line numbers do not refer to the file on disk.
            if length > budget || code.diff(path).is_some_and(|diff| !agrees_with_diff(&text, diff))
            {
                continue;
            }
            let lines = FileLines::new(&text);
            for finding in group.iter().take(budget / length) {
                budget -= length;
                let found = Self::of_finding(finding, &text, &lines);
                reviewed.extend(found.map(|found| (finding.id.clone(), found)));
            }
        }
        reviewed
    }

    /// Fingerprints a finding's lines. `text` is the reviewed file, and `lines` was made from it.
    pub fn of_finding(finding: &Finding, text: &str, lines: &FileLines) -> Option<Self> {
        let first = finding.line_number? as usize;
        let range = first.checked_sub(1)?..finding.end_line.map_or(first, |last| last as usize);
        let fingerprint = lines.fingerprint_range(range.clone())?;
        let code = text.trim_start_matches('\u{feff}').lines().skip(range.start).take(range.len());
        Some(Self::new(fingerprint, code))
    }

    pub(super) fn new<'a>(
        fingerprint: CodeFingerprint,
        code: impl Iterator<Item = &'a str>,
    ) -> Self {
        Self { fingerprint, digest: digest(code) }
    }

    /// Where the lines are in this version of the file, counted from 0. They may be reformatted.
    pub fn find(&self, lines: &FileLines) -> Option<Range<usize>> {
        lines.find_range(&self.fingerprint)
    }

    /// Whether `code` is exactly the reviewed lines, apart from their endings.
    pub(crate) fn is_exactly(&self, code: &str) -> bool {
        self.digest == digest(code.lines())
    }
}

fn digest<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut hex = lines.fold(Digest::new(), Digest::part).hex();
    hex.truncate(8);
    hex
}
