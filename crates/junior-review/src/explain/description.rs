//! A pull request's title and description, as a model writes them.

use junior_base::Result;
use junior_change::{Change, Contents};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::NotReviewed;
use crate::reading::Fields;
use crate::tour::check_places;

/// A title and description for a change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// One line.
    pub title: String,
    /// Markdown.
    pub description: String,
    /// The path of the template that the model was given.
    pub template: Option<String>,
    pub not_reviewed: Vec<NotReviewed>,
    pub notices: Vec<String>,
}

/// The answer that is asked for.
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "this type only gives the schema")]
struct DescriptionShape {
    title: String,
    /// Markdown
    description: String,
}

pub fn schema() -> Value {
    crate::schema::of::<DescriptionShape>()
}

/// Parses the answer, and refuses an empty title or description. The error is worded for the model.
#[expect(clippy::needless_pass_by_value, reason = "the shape in which a harness hands it over")]
pub fn read(answer: Value) -> Result<Description, String> {
    let fields = Fields::of(&answer)?;
    Ok(Description {
        title: fields.filled_text("title")?.split_whitespace().collect::<Vec<_>>().join(" "),
        description: fields.filled_text("description")?,
        ..Description::default()
    })
}

/// Masks secrets in what the model wrote.
pub fn check(
    mut written: Description,
    change: &Change,
    contents: &dyn Contents,
) -> Result<Description> {
    check_places(Vec::new(), vec![&mut written.title, &mut written.description], change, contents)?;
    Ok(written)
}
