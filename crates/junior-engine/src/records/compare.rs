//! Which findings are new, still there and gone between two reviews.

use std::collections::{BTreeMap, HashMap, HashSet};

use junior_review::check::{base_id, likely_same_fault};
use junior_review::track::{Landmark, ReviewedLines};
use junior_review::{Finding, Review};
use serde::Serialize;

/// The findings of two reviews, grouped by what happened to them.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub new: Vec<Finding>,
    pub still_there: Vec<Finding>,
    pub gone: Vec<Finding>,
    /// Earlier findings in files that the later run did not review, so nothing is known of them.
    pub not_reviewed: Vec<Finding>,
}

/// The hashes of each finding's lines, by its id, as a record has them.
type LinesById = BTreeMap<String, ReviewedLines>;

/// Compares two reviews by their findings' ids and line numbers alone.
pub fn compare(earlier: Review, later: Review) -> Comparison {
    compare_tracked((earlier, &LinesById::new()), (later, &LinesById::new()))
}

/// Compares two reviews using each record's `reviewed_lines`, which can match a finding whose line
/// was both edited and moved.
pub fn compare_tracked(
    (earlier, earlier_lines): (Review, &LinesById),
    (later, later_lines): (Review, &LinesById),
) -> Comparison {
    let mut unmatched: Vec<Option<Finding>> = earlier.comments.into_iter().map(Some).collect();
    let mut by_place: HashMap<PlaceKey, Vec<usize>> = HashMap::new();
    for (index, finding) in unmatched.iter().flatten().enumerate() {
        places(finding, earlier_lines)
            .for_each(|place| by_place.entry(place).or_default().push(index));
    }
    let mut comparison = Comparison::default();
    for finding in later.comments {
        let twin = places(&finding, later_lines)
            .filter_map(|place| by_place.get(&place))
            .flatten()
            .find(|&&index| {
                unmatched[index]
                    .as_ref()
                    .is_some_and(|old| likely_same_fault(&old.message, &finding.message))
            });
        match twin {
            Some(&index) => {
                unmatched[index] = None;
                comparison.still_there.push(finding);
            }
            None => comparison.new.push(finding),
        }
    }
    let unseen: HashSet<&String> = later.not_reviewed.iter().map(|file| &file.path).collect();
    let was_unseen =
        |finding: &Finding| finding.file_path.as_ref().is_some_and(|path| unseen.contains(path));
    (comparison.not_reviewed, comparison.gone) =
        unmatched.into_iter().flatten().partition(was_unseen);
    comparison
}

/// A key for matching a finding's location between reviews. The Python Junior's records have only
/// line numbers.
#[derive(PartialEq, Eq, Hash)]
enum PlaceKey {
    Id(String),
    Landmark(Option<String>, Landmark),
    Line(Option<String>, Option<u32>),
}

/// Returns a finding's location keys, the most reliable first.
fn places(finding: &Finding, lines: &LinesById) -> impl Iterator<Item = PlaceKey> + use<> {
    let path = finding.file_path.clone();
    let id = (!finding.id.is_empty()).then(|| PlaceKey::Id(base_id(&finding.id).to_owned()));
    let line = PlaceKey::Line(path.clone(), finding.line_number);
    let landmarks = lines.get(&finding.id).map(|lines| lines.fingerprint.landmarks());
    let landmarks =
        landmarks.into_iter().flatten().map(move |it| PlaceKey::Landmark(path.clone(), it));
    id.into_iter().chain(landmarks).chain([line])
}
