//! A run's result, and the forms in which it is printed.

use junior_base::{Failure, Result};
use junior_change::{Change, Contents};
use junior_review::Review;
use junior_review::render::{self, Footer, Screen};
use junior_review::tour::Tour;
use junior_settings::Format;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Runbook;

/// What a run produced: one variant for each kind of runbook.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "a run has one, and programs match on it")]
pub enum Output {
    Review(Review),
    Tour(Box<Tour>),
    /// A YAML runbook's answer, or the result of `junior ask` or `junior describe`.
    Custom(Value),
}

/// The context that is needed to render an [`Output`].
pub struct View<'a> {
    pub runbook: Runbook,
    pub footer: Footer,
    pub change: &'a Change,
    pub contents: &'a dyn Contents,
    pub screen: Screen,
}

impl Output {
    /// The raw result: an agent's review keeps that agent's own shape.
    pub fn raw(&self, runbook: Runbook) -> Value {
        match (self, runbook) {
            (Self::Review(review), Runbook::Agent(agent)) => agent.raw(review),
            (Self::Review(review), _) => json!(review),
            (Self::Tour(tour), _) => json!(tour),
            (Self::Custom(value), _) => value.clone(),
        }
    }

    /// A report of no findings, in the formats that CI systems collect.
    pub fn empty_report(format: Format) -> Option<String> {
        let report = format.report().map(|report| pretty(&report(&Review::default())));
        report.or_else(|| (format == Format::Patch).then(String::new))
    }

    pub fn render(&self, format: Format, view: &View<'_>) -> Result<String> {
        let View { runbook, footer, change, contents, screen } = view;
        runbook.ensure_format(format)?;
        let mut text = match (self, format) {
            (Self::Review(review), Format::Markdown) => render::markdown(review, footer),
            (Self::Review(review), Format::Text) => {
                render::terminal(review, footer, change, *contents, *screen)
            }
            (Self::Review(review), _) if let Some(report) = format.report() => {
                pretty(&report(review))
            }
            (Self::Review(review), Format::Prompt) => render::prompt(review),
            // A patch is bytes, not text, and needs the working tree. `fix::patch` produces it.
            (_, Format::Patch) => {
                return Err(Failure::usage("this command cannot print a patch")
                    .hint("`junior runs show --format patch` does"));
            }
            (Self::Tour(tour), Format::Markdown) => render::tour_markdown(tour, footer, usize::MAX),
            (Self::Tour(tour), Format::Text) => render::tour_terminal(tour, footer, *screen),
            (Self::Review(review), _) if !matches!(runbook, Runbook::Agent(_)) => pretty(review),
            _ => pretty(&self.raw(*runbook)),
        };
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(text)
    }
}

impl Runbook {
    /// Refuses a format that this runbook's result does not have.
    pub fn ensure_format(self, format: Format) -> Result<()> {
        let (what, formats) = match (self, format) {
            (Self::Tour, _)
                if !matches!(format, Format::Json | Format::Markdown | Format::Text) =>
            {
                ("a tour", "`json`, `markdown` or `text`")
            }
            (Self::Custom, format) if format != Format::Json => {
                ("a YAML runbook's answer", "`json`")
            }
            _ => return Ok(()),
        };
        Err(Failure::usage(format!("{what} does not come in that format"))
            .hint(format!("`--format` can be {formats}")))
    }
}

/// Serialises a value as indented JSON that is safe to print on a terminal. It escapes C1 controls
/// and bidirectional overrides, which JSON would allow unescaped.
pub fn pretty(value: &impl Serialize) -> String {
    let json =
        serde_json::to_string_pretty(value).expect("our types have only strings for keys") + "\n";
    if junior_base::text::is_printable(&json) {
        return json;
    }
    let escaped = |c: char| {
        if junior_base::text::is_unprintable(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    json.chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_shows_no_control_character() {
        let value = json!({"message": "a\u{1b}[2J\u{9b}\u{202e}é"});
        let text = pretty(&value);
        assert_eq!(text, "{\n  \"message\": \"a\\u001b[2J\\u009b\\u202eé\"\n}\n");
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
