//! Checks a tour against the code.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use junior_base::Result;
use junior_change::{Change, Contents, Side};

use super::cut::WholeFileDiff;
use super::{Tour, TourPlace};
use crate::Anchor;
use crate::anchor::{AnchoredPlace, ClaimedPlace, locate};
use crate::code::Code;
use crate::mask::{KnownSecrets, mask, mask_in_place};

/// The tour's text is searched for the secrets of this many files that it visits.
const MAX_FILES_WITH_SECRETS: usize = 64;

/// Anchors each place, cuts its code from the diff, masks secrets, and lists the files that no
/// stop visits. It drops nothing, and fails only when interrupted.
pub fn check(mut tour: Tour, change: &Change, contents: &dyn Contents) -> Result<Tour> {
    let (places, texts) = places_and_texts(&mut tour);
    let CheckedPlaces { visited, notice } = check_places(places, texts, change, contents)?;
    let unvisited = change.files.iter().filter(|file| !visited.contains(&file.path));
    tour.unvisited = unvisited.map(|file| mask(&file.path).into_owned()).collect();
    tour.notices.extend(notice);
    Ok(tour)
}

/// The result of [`check_places`].
pub(crate) struct CheckedPlaces {
    /// The files that the places are in.
    visited: BTreeSet<String>,
    /// A notice for the user, if some file could not be read.
    pub(crate) notice: Option<String>,
}

/// Anchors each place and cuts its code from the diff. It masks secrets in the places and in
/// `texts`, the rest of what the model wrote.
pub(crate) fn check_places(
    mut places: Vec<&mut TourPlace>,
    texts: Vec<&mut String>,
    change: &Change,
    contents: &dyn Contents,
) -> Result<CheckedPlaces> {
    let code = Code::new(change, contents);
    let known = KnownSecrets::of_change(change);
    let claims: Vec<_> = places.iter().map(|place| claim(place)).collect();
    let spots = locate(&code, &claims);
    let visited: BTreeSet<_> = spots.iter().filter_map(|spot| spot.path.clone()).collect();

    let documents = visited.iter().filter_map(|path| {
        code.document(Side::New, path).or_else(|| code.document(Side::Old, path))
    });
    let documents = documents.filter(|document| !document.secrets.is_empty());
    let documents: Vec<_> = documents.take(MAX_FILES_WITH_SECRETS).collect();
    let hide = |text: &mut String| {
        mask_in_place(text);
        for document in &documents {
            if let Cow::Owned(hidden) = document.secrets.hide(text) {
                *text = hidden;
            }
        }
    };
    texts.into_iter().for_each(hide);
    for place in &mut places {
        [&mut place.file, &mut place.label].into_iter().chain(&mut place.quote).for_each(hide);
    }

    let mut listings = HashMap::new();
    for (place, spot) in places.into_iter().zip(spots) {
        settle(place, spot, &code);
        if let Some(lines) = place.line.zip(place.end_line) {
            let listing = listings
                .entry(place.file.clone())
                .or_insert_with(|| WholeFileDiff::of(&code, &place.file));
            place.hunk = known.hide_owned(listing.cut(place.side, lines));
        }
    }
    Ok(CheckedPlaces { visited, notice: code.finish()? })
}

fn claim(place: &TourPlace) -> ClaimedPlace<'_> {
    ClaimedPlace { path: Some(&place.file), line: place.line, quote: place.quote.as_deref() }
}

/// Sets a place's path and lines. The quote decides where it is, and the model's range decides how
/// many lines it covers.
fn settle(place: &mut TourPlace, spot: AnchoredPlace, code: &Code<'_>) {
    let named = place.line.zip(place.end_line).filter(|(start, end)| start <= end);
    (place.anchor, place.side) = (spot.anchor, spot.side);
    (place.line, place.end_line) = (None, None);
    place.hunk.clear();
    let Some(path) = spot.path else { return };
    if let Some(((first, last), document)) = spot.lines.zip(code.document(spot.side, &path)) {
        let (start, end) = match named {
            Some((start, end)) if (start..=end).contains(&first) => {
                if place.anchor == Anchor::Moved {
                    place.anchor = Anchor::Confirmed;
                }
                (start, end)
            }
            Some((start, end)) => (first, first.saturating_add(end - start)),
            None => (first, last),
        };
        (place.line, place.end_line) = (Some(start), Some(end.min(document.last_line()).max(last)));
    }
    place.file = path;
}

/// Every place and text that the model wrote in the tour.
fn places_and_texts(tour: &mut Tour) -> (Vec<&mut TourPlace>, Vec<&mut String>) {
    let Tour { title, greeting, intent, before, after, key_takeaways, stops, qa_checklist, .. } =
        tour;
    let mut texts = vec![title, greeting, intent, before, after];
    texts.extend(key_takeaways.iter_mut().map(|takeaway| &mut takeaway.text));
    texts.extend(qa_checklist.iter_mut().map(|item| &mut item.question));
    let mut places = Vec::new();
    for stop in stops {
        texts.extend([&mut stop.title, &mut stop.gist, &mut stop.detail, &mut stop.transition]);
        places.extend(&mut stop.anchors);
    }
    (places, texts)
}
