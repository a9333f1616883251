//! `junior runs diff`: compares the findings of two reviews.

use std::fmt::Write;
use std::path::Path;

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_engine::records::{self, Record};
use junior_engine::{Output, pretty};
use junior_review::{Finding, Review};

use crate::Context;

pub(super) fn render(
    project: &Path,
    a: Option<&str>,
    b: Option<&str>,
    format: &str,
    context: &Context,
) -> Result<String> {
    let host = context.host();
    let mut reviews =
        records::readable(project, host)?.filter(|record| record.kind().has_findings());
    let mut pick = |name: Option<&str>| match name {
        Some(name) => records::find(project, name, host)?.load(),
        None => reviews.next().ok_or_else(|| {
            Failure::usage("there are not two reviews to compare")
                .hint("run `junior run` again, then compare")
        }),
    };
    let (later, earlier) = (pick(b)?, pick(a)?);
    let comparison = records::compare_tracked(
        (review(&earlier)?, &earlier.reviewed_lines),
        (review(&later)?, &later.reviewed_lines),
    );
    if format == "json" {
        return Ok(pretty(&comparison));
    }
    let mut out = format!("from {} to {}\n", excerpt(&earlier.id, 80), excerpt(&later.id, 80));
    push(&mut out, "new", &comparison.new);
    push(&mut out, "still there", &comparison.still_there);
    push(&mut out, "gone", &comparison.gone);
    if !comparison.not_reviewed.is_empty() {
        push(&mut out, "not reviewed this time", &comparison.not_reviewed);
    }
    Ok(out)
}

fn review(record: &Record) -> Result<Review> {
    match record.result()? {
        Output::Review(review) => Ok(review),
        Output::Tour(_) | Output::Custom(_) => Err(Failure::usage(format!(
            "the run `{}` is not a review, so it has no findings",
            record.id
        ))
        .hint("`junior runs` lists each run's runbook")),
    }
}

fn push(out: &mut String, heading: &str, findings: &[Finding]) {
    let _ = writeln!(out, "\n{heading} ({})", findings.len());
    for finding in findings {
        let place = match (&finding.file_path, finding.line_number) {
            (Some(path), Some(line)) => format!("{path}:{line}: "),
            (Some(path), None) => format!("{path}: "),
            (None, _) => String::new(),
        };
        let id = if finding.id.is_empty() {
            String::new()
        } else {
            format!(" (id {})", excerpt(&finding.id, 20))
        };
        let _ = writeln!(
            out,
            "  {:<8}  {}{id}",
            finding.severity.name(),
            excerpt(&(place + &finding.message), 200)
        );
    }
}
