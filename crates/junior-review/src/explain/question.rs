//! The answer to a question about a change, with its references checked against the code.

use std::collections::HashSet;

use junior_base::Result;
use junior_change::{Change, Contents};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::reading::Fields;
use crate::tour::{TourPlace, check_places, read_place};
use crate::{Anchor, NotReviewed};

/// A model's answer to the user's question.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct QuestionAnswer {
    pub question: String,
    /// The id of the finding that the question is about.
    pub finding: Option<String>,
    /// Markdown, which cites the references as `[1]`, `[2]` and so on.
    pub answer: String,
    pub references: Vec<CodeReference>,
    pub not_reviewed: Vec<NotReviewed>,
    pub notices: Vec<String>,
}

/// A place in the code that an answer rests on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CodeReference {
    #[serde(flatten)]
    pub place: TourPlace,
    /// The line that the model named. The place has the real one.
    pub claimed_line: Option<u32>,
    /// Whether the quoted code is in the file. `None` if the line exists and nothing was quoted.
    pub holds: Option<bool>,
}

pub fn schema() -> Value {
    crate::schema::of::<shape::AnswerShape>()
}

/// The answer that is asked for. It is read field by field, which forgives more than `serde`.
#[expect(dead_code, reason = "these types only give the schema")]
mod shape {
    use schemars::JsonSchema;

    #[derive(JsonSchema)]
    pub(super) struct AnswerShape {
        /// Markdown
        answer: String,
        references: Vec<ReferenceShape>,
    }

    #[derive(JsonSchema)]
    struct ReferenceShape {
        file: String,
        line: Option<u32>,
        end_line: Option<u32>,
        /// The first line or lines there, verbatim
        quote: String,
        label: String,
    }
}

/// Parses the answer, and refuses an empty one. The error is worded for the model.
#[expect(clippy::needless_pass_by_value, reason = "the shape in which a harness hands it over")]
pub fn read(answer: Value) -> Result<QuestionAnswer, String> {
    let fields = Fields::of(&answer)?;
    Ok(QuestionAnswer {
        answer: fields.filled_text("answer")?,
        references: fields.each("references", |it| read_place(it).map(CodeReference::unchecked))?,
        ..QuestionAnswer::default()
    })
}

/// Finds each reference in the code and masks secrets. A reference that is not found stays in the
/// list, with `holds` set to false.
pub fn check(
    mut answer: QuestionAnswer,
    change: &Change,
    contents: &dyn Contents,
) -> Result<QuestionAnswer> {
    let QuestionAnswer { question, answer: text, references, notices, .. } = &mut answer;
    for (file, line) in lines_named_in(text, change) {
        if !references.iter().any(|reference| reference.claims(file, line)) {
            let (file, label) = (file.to_owned(), "named in the answer".to_owned());
            let place = TourPlace { file, line: Some(line), label, ..TourPlace::default() };
            references.push(CodeReference::unchecked(place));
        }
    }
    let places = references.iter_mut().map(|reference| &mut reference.place).collect();
    notices.extend(check_places(places, vec![question, text], change, contents)?.notice);
    for reference in references {
        reference.holds = match reference.place.anchor {
            Anchor::Confirmed | Anchor::Moved => Some(true),
            Anchor::Unchecked => None,
            Anchor::File | Anchor::None => Some(false),
        };
    }
    Ok(answer)
}

impl CodeReference {
    fn unchecked(place: TourPlace) -> Self {
        Self { claimed_line: place.line, place, holds: None }
    }

    /// Whether this reference, as the model gave it, includes `line` of `file`.
    fn claims(&self, file: &str, line: u32) -> bool {
        let TourPlace { file: own, line: first, end_line, .. } = &self.place;
        (own == file || own.ends_with(&format!("/{file}")))
            && first.is_some_and(|first| (first..=end_line.unwrap_or(first)).contains(&line))
    }
}

/// Each `path:line` in the text. The path must have the extension of a changed file, which tells
/// `cart.py:80` from `example.com:80`.
fn lines_named_in<'a>(text: &'a str, change: &Change) -> Vec<(&'a str, u32)> {
    let extensions: HashSet<&str> =
        change.files.iter().filter_map(|file| Some(file.path.rsplit_once('.')?.1)).collect();
    let named = |word: &'a str| {
        let (file, rest) = word.split_once(':')?;
        let line = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        extensions.contains(file.rsplit_once('.')?.1).then_some((file, line))
    };
    text.split(|c: char| !c.is_alphanumeric() && !"_-./:".contains(c)).filter_map(named).collect()
}
