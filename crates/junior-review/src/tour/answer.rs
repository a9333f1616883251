//! The schema that asks for a tour, and its reader.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{ChecklistItem, Takeaway, TakeawaySeverity, Tour, TourPlace, TourStop};
use crate::reading::{Fields, Read};

/// The JSON Schema of a tour. It asks only for places, since junior takes the code from the diff.
pub fn schema() -> Value {
    crate::schema::of::<shape::TourAnswer>()
}

/// The answer that is asked for. It is read field by field, which forgives more than `serde`.
#[expect(dead_code, reason = "these types only give the schema")]
mod shape {
    use schemars::JsonSchema;

    #[derive(JsonSchema)]
    pub(super) struct TourAnswer {
        title: String,
        greeting: String,
        intent: String,
        before: String,
        after: String,
        key_takeaways: Vec<TakeawayAnswer>,
        stops: Vec<StopAnswer>,
        qa_checklist: Vec<QuestionAnswer>,
    }

    #[derive(JsonSchema)]
    struct TakeawayAnswer {
        text: String,
        #[schemars(extend("enum" = super::TakeawaySeverity::ALL.map(super::TakeawaySeverity::name)))]
        severity: String,
    }

    #[derive(JsonSchema)]
    struct StopAnswer {
        title: String,
        anchors: Vec<AnchorAnswer>,
        /// One sentence
        gist: String,
        /// Markdown
        detail: String,
        /// Leads to the next stop; empty on the last
        transition: String,
    }

    #[derive(JsonSchema)]
    struct AnchorAnswer {
        file: String,
        line: Option<u32>,
        end_line: Option<u32>,
        /// The first line or lines there, verbatim
        quote: Option<String>,
        label: String,
    }

    #[derive(JsonSchema)]
    struct QuestionAnswer {
        question: String,
        /// Counted from 0
        stop_indices: Vec<usize>,
    }
}

/// Parses the answer, and refuses a tour with no stops. The error is worded for the model.
#[expect(clippy::needless_pass_by_value, reason = "the shape in which a harness hands it over")]
pub fn read(answer: Value) -> Result<Tour, String> {
    let fields = Fields::of(&answer)?;
    let stops = fields.each("stops", stop)?;
    if stops.is_empty() {
        return Err("the tour has no stops; `stops` must hold at least one".into());
    }
    Ok(Tour {
        title: fields.text("title")?,
        greeting: fields.text_or_empty("greeting")?,
        intent: fields.text_or_empty("intent")?,
        before: fields.text_or_empty("before")?,
        after: fields.text_or_empty("after")?,
        key_takeaways: fields.each("key_takeaways", takeaway)?,
        qa_checklist: fields.each("qa_checklist", |fields| question(fields, stops.len()))?,
        stops,
        ..Tour::default()
    })
}

fn takeaway(fields: &Fields<'_>) -> Read<Takeaway> {
    let severity = fields.choice("severity", &TakeawaySeverity::ALL, TakeawaySeverity::name)?;
    Ok(Takeaway { text: fields.filled_text("text")?, severity })
}

fn stop(fields: &Fields<'_>) -> Read<TourStop> {
    Ok(TourStop {
        title: fields.filled_text("title")?,
        gist: fields.text_or_empty("gist")?,
        detail: fields.text_or_empty("detail")?,
        transition: fields.text_or_empty("transition")?,
        anchors: fields.each("anchors", read_place)?,
    })
}

pub(crate) fn read_place(fields: &Fields<'_>) -> Read<TourPlace> {
    Ok(TourPlace {
        file: fields.text("file")?,
        line: fields.line("line")?,
        end_line: fields.line("end_line")?,
        quote: fields.optional_code("quote")?,
        label: fields.text_or_empty("label")?,
        ..TourPlace::default()
    })
}

fn question(fields: &Fields<'_>, stops: usize) -> Read<ChecklistItem> {
    let mut question =
        ChecklistItem { question: fields.filled_text("question")?, ..ChecklistItem::default() };
    for index in BTreeSet::from_iter(fields.integers("stop_indices")?) {
        match usize::try_from(index) {
            Ok(index) if index < stops => question.stop_indices.push(index),
            _ => question.unknown_stops.push(index),
        }
    }
    Ok(question)
}
