//! The list of the newest records, as a table or as JSON.

use std::fmt::Write;

use junior_base::text::{counted, grouped};
use junior_engine::pretty;
use junior_engine::pull_request::Reference;
use junior_engine::records::{Record, Stored};
use serde_json::{Value, json};

use crate::table::{self, dollars};

const SHOWN: usize = 20;
const HEADINGS: [&str; 8] =
    ["id", "runbook", "harness", "pr", "tokens", "cost", "blocking", "summary"];

pub(super) fn as_table(stored: &[Stored]) -> String {
    let mut rows = vec![HEADINGS.map(String::from).to_vec()];
    rows.extend(stored.iter().take(SHOWN).map(row));
    let mut text = table::render(&rows, |column| matches!(HEADINGS[column], "tokens" | "cost"));
    if stored.len() > SHOWN {
        let older = counted(stored.len() - SHOWN, "older record");
        let _ = writeln!(text, "and {older} in `.junior/output/`");
    }
    text
}

/// Formats the records as JSON. Unlike the table, this lists all of them.
pub(super) fn as_json(stored: &[Stored]) -> String {
    let entry = |stored: &Stored| match stored.load() {
        Ok(record) => json!({
            "id": record.id,
            "timestamp": record.timestamp,
            "runbook": record.runbook,
            "harness": record.harness,
            "model": record.model,
            "source_branch": record.source_branch,
            "pull_request": record.pull_request.as_ref().map(Reference::number),
            "usage": record.usage,
            "blocking": record.blocking,
            "summary": record.summary,
        }),
        Err(failure) => json!({"id": stored.id, "error": failure.message}),
    };
    pretty(&stored.iter().map(entry).collect::<Value>())
}

fn row(stored: &Stored) -> Vec<String> {
    match stored.load() {
        Ok(record) => vec![
            stored.id.clone(),
            record.runbook.clone(),
            record.harness.clone(),
            record.pull_request.as_ref().map_or("-".into(), |it| format!("#{}", it.number())),
            grouped(record.usage.total_tokens),
            record.usage.spent.cost_usd.map_or("-".into(), dollars),
            if record.blocking { "yes" } else { "no" }.into(),
            summary(&record),
        ],
        Err(failure) => {
            let mut cells = vec![stored.id.clone(), "(unreadable)".into()];
            cells.resize(HEADINGS.len() - 1, String::new());
            cells.push(failure.message.replace(&format!(" `{}`", stored.id), ""));
            cells
        }
    }
}

fn summary(record: &Record) -> String {
    let fields = record.summary.iter().filter(|(_, value)| !value.is_null());
    let shown = fields.map(|(key, value)| {
        format!("{key}={}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    });
    shown.collect::<Vec<_>>().join(", ")
}
