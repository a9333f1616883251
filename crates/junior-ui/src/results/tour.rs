//! A tour, with its places where they are in the view.

use junior_base::Digest;
use junior_engine::Output;
use junior_review::Anchor;
use junior_review::tour::{Takeaway, TourStop};
use junior_review::track::ReviewedLines;
use serde::Serialize;

use crate::runs::Finished;
use crate::view::{Place, View};

/// A guided explanation of the change, stop by stop.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Tour"))]
pub(super) struct ShownTour {
    /// Identifies the tour in the draft's `ticks`.
    key: String,
    title: String,
    /// A sentence or two that introduce the change.
    greeting: String,
    /// The problem that the change solves.
    intent: String,
    /// What a user or caller saw before the change.
    before: String,
    /// What a user or caller sees after the change.
    after: String,
    /// The main points to remember. An `important` point changes how others must work, and a
    /// `warning` is a risk.
    #[cfg_attr(test, ts(type = "{ text: string, severity: Weight }[]"))]
    takeaways: Vec<Takeaway>,
    stops: Vec<ShownStop>,
    /// Questions for the reviewer to answer by running or reading the code.
    checklist: Vec<Question>,
    /// The paths of the changed files that no stop visits.
    unvisited: Vec<String>,
}

/// One step of a tour. It explains one idea, which may span several files.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Stop"))]
struct ShownStop {
    title: String,
    /// The idea in one sentence.
    gist: String,
    /// The full explanation, in Markdown.
    detail: String,
    /// A sentence that leads to the next stop.
    transition: String,
    places: Vec<Labelled>,
}

/// A place in the code that a tour's stop points to, with a short description.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Labelled {
    label: String,
    place: Place,
}

/// One item of a tour's checklist.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Question {
    question: String,
    /// The stops that the question is about, as positions in the tour's `stops`, counted from 0.
    stops: Vec<usize>,
}

pub(super) fn show(run: &Finished, view: &View) -> Option<ShownTour> {
    let Output::Tour(tour) = &run.result else { return None };
    let tour = (**tour).clone();
    let questions = tour.qa_checklist.iter().map(|item| &item.question);
    let checklist = tour
        .qa_checklist
        .iter()
        .map(|item| Question { question: item.question.clone(), stops: item.stop_indices.clone() });
    Some(ShownTour {
        key: questions.fold(Digest::new().part(&tour.title), Digest::part).hex()[..16].to_owned(),
        checklist: checklist.collect(),
        title: tour.title,
        greeting: tour.greeting,
        intent: tour.intent,
        before: tour.before,
        after: tour.after,
        takeaways: tour.key_takeaways,
        stops: tour.stops.into_iter().map(|stop| show_stop(stop, run, view)).collect(),
        unvisited: tour.unvisited,
    })
}

fn show_stop(stop: TourStop, run: &Finished, view: &View) -> ShownStop {
    let TourStop { title, gist, detail, transition, anchors } = stop;
    let places = anchors.into_iter().map(|at| {
        let id = ReviewedLines::id_in_tour(&at);
        let path = Some(at.file).filter(|_| at.anchor != Anchor::None);
        let then =
            Place { path, side: at.side, line: at.line, end_line: at.end_line, outdated: false };
        Labelled { label: at.label, place: run.locate(&then, &id, view).place }
    });
    ShownStop { title, gist, detail, transition, places: places.collect() }
}
