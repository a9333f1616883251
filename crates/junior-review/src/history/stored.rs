//! The form in which a finding is kept between reviews. Comments outlive releases, so every field
//! that was ever written must stay readable.

use junior_base::Digest;
use junior_change::Side;
use serde::{Deserialize, Serialize};

use super::Location;
use crate::track::CodeFingerprint;
use crate::{Anchor, Category, Finding, FindingSource, Severity};

/// How many characters of a message are stored.
pub const MAX_STORED_MESSAGE: usize = 1000;

/// A finding, with enough about its code to find that code again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredFinding {
    /// See [`Self::key`]. Empty in the markers of 0.3.0.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub key: String,
    pub id: String,
    pub severity: Severity,
    pub category: Category,
    pub message: String,
    pub path: Option<String>,
    pub side: Side,
    pub code: CodeRef,
    pub weight: Weight,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The linter that reported it, unless a model reported it too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub linter: Option<String>,
    /// Its comment was edited to say that it is fixed, because the thread could not be resolved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub closed: bool,
}

/// The code that a stored finding is about.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CodeRef {
    /// Lines of a file that the pull request changes.
    Lines(CodeFingerprint),
    /// Lines of any other file.
    Elsewhere(CodeFingerprint),
    /// A whole file, by its hash; `None` where there is no such file.
    File(Option<u32>),
}

/// How a stored finding counts towards the verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weight {
    Plain,
    /// It was among the reasons for requesting changes.
    Blocking,
    PreExisting,
    /// A person's own comment, which is never counted or resolved.
    Personal,
}

impl StoredFinding {
    pub(super) fn new(finding: &Finding, path: Option<&str>, code: CodeRef) -> Self {
        let stored = Self {
            key: String::new(),
            id: finding.id.clone(),
            severity: finding.severity,
            category: finding.category,
            message: clip(&finding.message, MAX_STORED_MESSAGE),
            path: path.map(str::to_owned),
            side: finding.side,
            code,
            weight: match finding {
                Finding { by_person: true, .. } => Weight::Personal,
                Finding { pre_existing: true, .. } => Weight::PreExisting,
                Finding { requests_changes: true, .. } => Weight::Blocking,
                _ => Weight::Plain,
            },
            confidence: finding.confidence,
            linter: match &finding.source {
                Some(FindingSource::Linter { tool, .. }) if finding.merged.is_empty() => {
                    Some(tool.clone())
                }
                _ => None,
            },
            closed: false,
        };
        Self { key: stored.key(), ..stored }
    }

    /// A short identifier that never changes for this finding. The id cannot serve, because a new
    /// finding on the same line, or on an identical line above it, can get the same id.
    pub fn key(&self) -> String {
        if !self.key.is_empty() {
            return self.key.clone();
        }
        let identity = serde_json::json!([self.id, self.path, self.message, self.code]);
        let mut key = Digest::new().part(identity.to_string()).hex();
        key.truncate(8);
        key
    }

    /// The linter whose report alone decides whether this finding is still open. `None` for a
    /// blocking finding, because a model reported that too.
    pub(super) fn deciding_linter(&self) -> Option<&String> {
        self.linter.as_ref().filter(|_| self.weight != Weight::Blocking)
    }

    /// The finding as a later review lists it.
    pub(super) fn restore(&self, Location { path, lines }: Location) -> Finding {
        Finding {
            id: self.id.clone(),
            category: self.category,
            severity: self.severity,
            message: self.message.clone(),
            line_number: lines.map(|(first, _)| first),
            end_line: lines.filter(|(first, last)| last > first).map(|(_, last)| last),
            anchor: match (&path, lines) {
                (_, Some(_)) => Anchor::Confirmed,
                (Some(_), None) => Anchor::File,
                (None, None) => Anchor::None,
            },
            file_path: path,
            side: self.side,
            confidence: self.confidence,
            source: Some(FindingSource::Earlier),
            requests_changes: self.weight == Weight::Blocking,
            pre_existing: self.weight == Weight::PreExisting,
            continues: vec![self.key()],
            ..Finding::default()
        }
    }
}

/// The first `length` characters, with a mark where there were more.
pub fn clip(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
