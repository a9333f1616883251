//! A pull request's summary comment, made to be scanned: the verdict, one line for each open
//! finding, and what changed since the last review. The detail comes last.

use std::collections::HashMap;

use junior_base::text::{counted, excerpt};
use serde::{Deserialize, Serialize};

use super::markdown::{
    NOTE_BYTES, aside, badge, dismissal, indented, issues, item_details, link, list, notices,
    omissions, overview, paragraph, severity_table, signature, within,
};
use super::{Footer, by_severity, held_back, listed_dismissals, location, verdict};
use crate::markdown::{code_span, inert_line};
use crate::mask::mask;
use crate::{ClosedFinding, Finding, Omission, Review};

/// How many characters of a message fit on its line.
const MAX_LINE_CHARS: usize = 160;
/// The room for the markup around a folded section.
const FOLD_BYTES: usize = 100;

/// Facts about the pull request and its forge that the summary needs besides the review.
pub struct SummaryFacts<'a> {
    /// The most bytes in the summary. It must be at least 8,000.
    pub limit: usize,
    /// Whether the forge shows `<details>`.
    pub can_fold: bool,
    pub has_thread: &'a dyn Fn(&Finding) -> bool,
    /// The address of each finding's thread, under its key.
    pub links: &'a HashMap<String, String>,
    /// Whether an earlier commit has had a review.
    pub follows_a_push: bool,
    /// Whether the reviews of this commit are the first to report the finding.
    pub is_new: &'a dyn Fn(&Finding) -> bool,
    /// What the reviews before an incremental one said, oldest first.
    pub earlier: &'a [EarlierSummary],
}

/// What an earlier review said of the pull request, or of one push.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierSummary {
    /// The first digits of the commit that it was about.
    pub commit: String,
    pub text: String,
}

/// Renders the summary comment. If it is too long, whole items are left out and counted: first the
/// details, and then the least severe findings.
pub fn pull_request_summary(review: &Review, footer: &Footer, facts: &SummaryFacts) -> String {
    let (share, findings) = (facts.limit / 10, by_severity(review));
    let (fixed, dropped): (Vec<_>, Vec<_>) = review.closed.iter().partition(|one| one.is_fixed);
    let (skipped, unread): (Vec<_>, Vec<_>) =
        review.not_reviewed.iter().cloned().partition(|file| file.kind == Omission::Skipped);
    let closure = |closed| closed_line(closed, facts);

    let top =
        format!("## Junior Code Review\n\n**Verdict:** {}\n\n", verdict(review.recommendation));
    let title =
        if facts.follows_a_push { "### Fixed by the last push\n\n" } else { "### Fixed\n\n" };
    let middle = [
        list(title, fixed.into_iter().map(closure), "fixed finding", share),
        issues(review, share),
        omissions("Not reviewed", &unread, share),
        notices(&review.notices, share),
        account(review, facts.earlier, share),
    ]
    .concat();
    let end = held_back(review).map(|line| format!("*{line}*\n\n")).unwrap_or_default()
        + &signature("Reviewed", footer);

    let mut room = facts.limit.saturating_sub(top.len() + middle.len() + end.len() + NOTE_BYTES);
    let open = if findings.is_empty() {
        overview(review)
    } else {
        let lines = findings.iter().map(|finding| open_line(finding, facts));
        list(&findings_heading(review, facts), lines, "finding", room)
    };
    room = room.saturating_sub(open.len());

    let mut page = top + &open + &middle;
    let mut add = |title: &str, noun: &str, items: Vec<String>| {
        let body = list("", items.into_iter(), noun, room.saturating_sub(FOLD_BYTES + NOTE_BYTES));
        let section = fold(title, &body, facts.can_fold);
        if let Some(left) = room.checked_sub(section.len()) {
            room = left;
            page += &section;
        }
    };
    let unplaced = findings.iter().filter(|finding| !(facts.has_thread)(finding));
    add(
        "Details of the findings with no thread",
        "detail",
        unplaced.filter_map(|it| detail(it, share)).collect(),
    );
    let file = |file: &crate::NotReviewed| {
        format!("- {} — {}\n", code_span(&file.path), inert_line(&file.reason))
    };
    add("Left out on purpose", "file", skipped.iter().map(file).collect());
    add(
        "Dismissed",
        "dismissed finding",
        listed_dismissals(review).into_iter().map(dismissal).collect(),
    );
    add("Closed without a fix", "closed finding", dropped.into_iter().map(closure).collect());
    let pushes = facts.earlier.iter().skip(1).map(|push| {
        format!("- {}: {}\n", code_span(&push.commit), indented(&within(&push.text, share), "  "))
    });
    add("Earlier pushes", "summary", pushes.collect());
    let table = Some(severity_table(review)).filter(|table| !table.is_empty());
    add("Findings by severity", "table", table.into_iter().collect());
    page + &end
}

fn findings_heading(review: &Review, facts: &SummaryFacts) -> String {
    let open = counted(review.comments.len(), "open finding");
    match review.comments.iter().filter(|finding| (facts.is_new)(finding)).count() {
        0 => format!("### {open}\n\n"),
        new => format!("### {open}, {new} new\n\n"),
    }
}

fn open_line(finding: &Finding, facts: &SummaryFacts) -> String {
    let label = if finding.by_person { "💬 Comment".into() } else { badge(finding.severity) };
    let new = if (facts.is_new)(finding) { " · **New**" } else { "" };
    let url = finding.continues.iter().find_map(|key| facts.links.get(key));
    let place = link(place(finding), url.map(String::as_str));
    format!(
        "- {label}{new} · {place}{} — {}\n",
        aside(finding),
        inert_line(&headline(&finding.message))
    )
}

fn closed_line(closed: &ClosedFinding, facts: &SummaryFacts) -> String {
    let place = closed.file_path.as_deref().map_or_else(|| "The whole change".into(), code_span);
    let place = link(place, facts.links.get(&closed.key).map(String::as_str));
    let (message, reason) = (inert_line(&headline(&closed.message)), inert_line(&closed.reason));
    format!("- {place} — {message}\n  - Reason: {reason}\n")
}

/// The details that do not fit on a finding's one line. `None` if there are none.
fn detail(finding: &Finding, most: usize) -> Option<String> {
    let is_shortened = headline(&finding.message) != mask(finding.message.trim());
    let points = item_details(finding, most);
    let mut text = format!("- {}", place(finding));
    if !finding.by_person {
        text.extend([" **[", finding.category.name(), "]**"]);
    }
    if is_shortened {
        text.extend([" — ", &indented(&within(&finding.message, most), "  ")]);
    }
    (is_shortened || !points.is_empty()).then(|| format!("{text}\n{points}"))
}

fn place(finding: &Finding) -> String {
    let at = |path| code_span(&location(path, finding.line_number, finding.end_line));
    finding.file_path.as_deref().map_or_else(|| "The whole change".into(), at)
}

/// A message's first paragraph, cut to one line. It is masked first, because half a secret cannot
/// be recognised.
fn headline(message: &str) -> String {
    let message = mask(message.trim());
    excerpt(message.split("\n\n").next().unwrap_or_default(), MAX_LINE_CHARS)
}

/// The "Overview" section. An incremental review describes only the latest push, so the first
/// review's summary is shown too.
fn account(review: &Review, earlier: &[EarlierSummary], most: usize) -> String {
    let latest = paragraph(&review.summary, most);
    match earlier.first() {
        None if latest.is_empty() => latest,
        None => format!("### Overview\n\n{latest}"),
        Some(EarlierSummary { commit, text }) => format!(
            "### Overview\n\n**The pull request at {}:**\n\n{}**The latest push:**\n\n{latest}",
            code_span(commit),
            paragraph(text, most),
        ),
    }
}

/// A section that opens on a click, or else stands under a heading. `body` ends in an empty line.
fn fold(title: &str, body: &str, can_fold: bool) -> String {
    match body {
        "" => String::new(),
        _ if can_fold => format!("<details>\n<summary>{title}</summary>\n\n{body}</details>\n\n"),
        _ => format!("### {title}\n\n{body}"),
    }
}
