//! The table of output formats, and what the reports for other tools share. A new report is a file
//! here, and a row below.

mod code_quality;
mod github_sarif;
mod sarif;

use std::fmt::Write;

use junior_base::Digest;
use junior_change::Side;
use serde_json::Value;

use super::{reasoning, remarks};
use crate::{Anchor, Finding, Review};

macro_rules! formats {
    ($($variant:ident = $name:literal $(=> $report:path)?),+ $(,)?) => {
        /// A form in which a result is printed.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Format {
            $($variant),+
        }

        impl Format {
            /// What `--format` takes.
            pub const NAMES: &[&str] = &[$($name),+];

            fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// The function that writes a review in this format, if it is a report for another tool.
            pub fn report(self) -> Option<fn(&Review) -> Value> {
                match self {
                    $($(Self::$variant => Some($report),)?)+
                    _ => None,
                }
            }
        }
    };
}

formats! {
    Json = "json",
    Markdown = "markdown",
    Text = "text",
    Sarif = "sarif" => sarif::report,
    GitHubSarif = "sarif-github" => github_sarif::report,
    CodeQuality = "codequality" => code_quality::report,
    Patch = "patch",
    Prompt = "prompt",
}

impl Format {
    /// The format that a user means by `name`. In GitHub Actions, `sarif` means `sarif-github`.
    /// `is_set` tells whether an environment variable is set.
    pub fn chosen(name: &str, is_set: impl Fn(&str) -> bool) -> Option<Self> {
        Some(match Self::named(&name.to_lowercase())? {
            Self::Sarif if is_set("GITHUB_ACTIONS") => Self::GitHubSarif,
            format => format,
        })
    }
}

fn text(finding: &Finding) -> String {
    let mut text = finding.message.clone();
    let mut remarks = remarks(finding);
    if let Some(file) = finding
        .file_path
        .as_deref()
        .filter(|_| finding.anchor == Anchor::None || finding.side == Side::Old)
    {
        remarks.push(super::location(file, finding.line_number, finding.end_line));
    }
    if !remarks.is_empty() {
        let _ = write!(text, " ({})", remarks.join(", "));
    }
    text.extend(reasoning(finding).map(|reasoning| format!("\n\nEvidence: {reasoning}")));
    text.extend(
        finding.suggestion.iter().map(|suggestion| format!("\n\nSuggestion: {suggestion}")),
    );
    text
}

fn path(finding: &Finding) -> Option<&str> {
    finding.file_path.as_deref().filter(|_| finding.anchor != Anchor::None)
}

/// A finding's lines in the current code. `None` for deleted code, whose line numbers would point
/// at other lines.
fn lines(finding: &Finding) -> Option<(u32, u32)> {
    let first = finding.line_number.filter(|&line| line > 0 && finding.side == Side::New)?;
    path(finding).map(|_| (first, finding.end_line.unwrap_or(first).max(first)))
}

/// A finding's id or, for a stored review that has no ids, a hash of its place and message.
fn fingerprint(finding: &Finding) -> String {
    if !finding.id.is_empty() {
        return finding.id.clone();
    }
    let place = super::location(path(finding).unwrap_or_default(), finding.line_number, None);
    Digest::new().part(place).part(&finding.message).hex()
}
