//! A tour as Markdown, for a file or one pull request comment.

use std::fmt::Write;

use junior_base::text::excerpt;
use junior_change::Side;

use super::markdown::{list, notices, omissions, paragraph, signature};
use super::{Footer, location};
use crate::Anchor;
use crate::markdown::{code_block, code_span, inert_line};
use crate::mask::mask;
use crate::tour::{ChecklistItem, TakeawaySeverity, Tour, TourPlace, TourStop};

pub(super) const UNPLACED: &str = "This stop points at no code that exists.";

/// Renders the tour in at most `limit` bytes; `limit` must be at least 4,000. If it does not fit,
/// the code is left out first, and then stops from the end.
pub fn tour_markdown(tour: &Tour, footer: &Footer, limit: usize) -> String {
    let share = limit / 20;
    let mut page = format!("## Code Tour: {}\n\n", inert_line(&excerpt(&mask(&tour.title), 120)));
    page += &paragraph(&tour.greeting, share);
    for (label, text) in
        [("Intent", &tour.intent), ("Before", &tour.before), ("After", &tour.after)]
    {
        if !text.is_empty() {
            let _ = write!(
                page,
                "**{label}:** {}\n\n",
                super::markdown::within(text, share).trim_end()
            );
        }
    }
    let takeaways = tour.key_takeaways.iter().map(|takeaway| {
        let label = match takeaway.severity {
            TakeawaySeverity::Info => "",
            TakeawaySeverity::Important => "**Important:** ",
            TakeawaySeverity::Warning => "⚠️ **Warning:** ",
        };
        format!("- {label}{}\n", inert_line(&takeaway.text))
    });
    page += &list("### Key takeaways\n\n", takeaways, "takeaway", share);

    let questions = tour
        .qa_checklist
        .iter()
        .map(|item| format!("- [ ] {}{}\n", inert_line(&item.question), stops_of(item)));
    let mut end = list("### QA checklist\n\n", questions, "question", 2 * share);
    let unvisited = tour.unvisited.iter().map(|path| format!("- {}\n", code_span(path)));
    end += &list("### Not visited\n\n", unvisited, "file", share);
    end += &omissions("Not shown to the model", &tour.not_reviewed, share);
    end += &notices(&tour.notices, share);
    end += &signature("Guided", footer);

    let room = limit.saturating_sub(page.len() + end.len() + 60);
    let stops = |code: fn(&TourPlace) -> &str| {
        tour.stops.iter().enumerate().map(move |(at, one)| stop(at, one, code))
    };
    let mut walk: String = stops(|place| &place.hunk).collect();
    if walk.len() > room {
        walk = list("*The code is left out for length.*\n\n", stops(|_| ""), "stop", room);
    }
    page + &walk + &end
}

fn stop(index: usize, stop: &TourStop, code: fn(&TourPlace) -> &str) -> String {
    let mut text = format!("### {}. {}\n\n", index + 1, inert_line(&stop.title));
    text += &paragraph(&stop.gist, usize::MAX);
    for place in &stop.anchors {
        text += &code_span(&location(&place.file, place.line, place.end_line));
        text.extend(remark(place).map(|remark| format!(" ({remark})")));
        if !place.label.is_empty() {
            let _ = write!(text, " — {}", inert_line(&place.label));
        }
        text += "\n\n";
        if !code(place).is_empty() {
            let _ = write!(text, "{}\n\n", code_block("diff", code(place)));
        }
    }
    if !stop.is_placed() {
        let _ = write!(text, "*{UNPLACED}*\n\n");
    }
    text += &paragraph(&stop.detail, usize::MAX);
    if !stop.transition.is_empty() {
        let _ = write!(text, "→ {}\n\n", inert_line(&stop.transition));
    }
    text
}

pub(super) fn remark(place: &TourPlace) -> Option<&'static str> {
    match place.anchor {
        Anchor::None => Some("no such file"),
        Anchor::File if place.quote.is_some() => Some("the quoted code is not in this file"),
        Anchor::File => Some("no line found"),
        _ => (place.side == Side::Old).then_some("deleted code"),
    }
}

/// Which stops a question is about, counted from 1 as they are shown.
pub(super) fn stops_of(question: &ChecklistItem) -> String {
    let known = question.stop_indices.iter().map(|index| format!("stop {}", index + 1));
    let unknown = question
        .unknown_stops
        .iter()
        .map(|index| format!("nonexistent stop {}", index.saturating_add(1)));
    let stops: Vec<_> = known.chain(unknown).collect();
    if stops.is_empty() { " (no stop)".into() } else { format!(" ({})", stops.join(", ")) }
}
