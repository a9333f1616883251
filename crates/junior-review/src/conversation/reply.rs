//! The model's reply to a comment: an answer as `junior ask` gives, and a ruling on the finding
//! that the thread is about.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::explain::{QuestionAnswer, question};
use crate::reading::Fields;
use crate::schema::one_of;

/// A reply whose references can be checked with [`question::check`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadReply {
    #[serde(flatten)]
    pub answer: QuestionAnswer,
    pub ruling: FindingRuling,
    /// Whether the model is too small to be trusted. Its ruling then cannot stop a finding from
    /// blocking the merge.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unreliable: bool,
}

/// What the model makes of a finding after it has read the thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingRuling {
    Holds,
    Wrong,
    Fixed,
    Unsure,
    /// The thread has no finding.
    None,
}

impl FindingRuling {
    const ALL: [Self; 5] = [Self::Holds, Self::Wrong, Self::Fixed, Self::Unsure, Self::None];

    fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Wrong => "wrong",
            Self::Fixed => "fixed",
            Self::Unsure => "unsure",
            Self::None => "none",
        }
    }
}

impl ThreadReply {
    /// Whether the reply quotes some code, and all that it quotes is in the files.
    pub fn rests_on_code(&self) -> bool {
        let holds = || self.answer.references.iter().filter_map(|reference| reference.holds);
        holds().next().is_some() && holds().all(|holds| holds)
    }
}

/// The JSON Schema of a reply. The ruling comes last, so that the model gives its reasons first.
pub fn schema() -> Value {
    let mut schema = question::schema();
    schema["properties"]["ruling"] = one_of(&FindingRuling::ALL.map(FindingRuling::name));
    if let Some(required) = schema["required"].as_array_mut() {
        required.push("ruling".into());
    }
    schema
}

/// Parses a reply. Its ruling is read only if the thread has a finding. The error is worded for the
/// model.
pub fn read(value: Value, has_finding: bool) -> Result<ThreadReply, String> {
    let ruling = if has_finding {
        Fields::of(&value)?.choice("ruling", &FindingRuling::ALL, FindingRuling::name)?
    } else {
        FindingRuling::None
    };
    Ok(ThreadReply { answer: question::read(value)?, ruling, is_unreliable: false })
}
