//! A review as Markdown: whole, cut to a forge's limit, or one finding at a time.

use std::fmt::Write;

use junior_base::text::counted;

use super::{
    Footer, by_severity, counts, held_back, listed_dismissals, location, reasoning, remarks,
    verdict,
};
use crate::issues::{IssueRuling, IssueStatus};
use crate::markdown::{code_block, code_span, inert, inert_line};
use crate::{ClosedFinding, Dismissed, Finding, NotReviewed, Omission, Review, Severity};

/// The bytes reserved for each line that says how much was left out.
pub(super) const NOTE_BYTES: usize = 120;

/// The whole review.
pub fn markdown(review: &Review, footer: &Footer) -> String {
    summary(review, footer, usize::MAX)
}

/// Renders the review in at most `limit` bytes; `limit` must be at least 2,000. Findings that do
/// not fit are left out, the least severe first, and a line says how many.
pub fn summary(review: &Review, footer: &Footer, limit: usize) -> String {
    let mut page =
        format!("## Junior Code Review\n\n**Verdict:** {}\n\n", verdict(review.recommendation));
    page += &paragraph(&review.summary, limit / 8);
    page += &overview(review);

    let mut end = held_back(review).map(|line| format!("*{line}*\n\n")).unwrap_or_default();
    end += &issues(review, limit / 8);
    end += &omissions("Not reviewed", &review.not_reviewed, limit / 8);
    end += &notices(&review.notices, limit / 8);
    let signature = signature("Reviewed", footer);
    let mut room = limit.saturating_sub(page.len() + end.len() + signature.len() + 2 * NOTE_BYTES);

    let mut heading = String::new();
    let items = by_severity(review).into_iter().map(|finding| {
        let own = if finding.by_person { "💬 Comments".into() } else { badge(finding.severity) };
        let item = item(finding, (limit / 8).max(200));
        match std::mem::replace(&mut heading, own) {
            previous if previous == heading => item,
            previous if previous.is_empty() => format!("#### {heading}\n\n{item}"),
            _ => format!("\n#### {heading}\n\n{item}"),
        }
    });
    let findings = list("", items, "finding", room);
    room = (room + NOTE_BYTES).saturating_sub(findings.len());
    let dismissals = listed_dismissals(review).into_iter().map(dismissal);
    let dismissed = list("### Dismissed\n\n", dismissals, "dismissed finding", room);
    room = room.saturating_sub(dismissed.len() + NOTE_BYTES);
    let closed = list("### Closed\n\n", review.closed.iter().map(closure), "closed finding", room);
    page + &findings + &dismissed + &closed + &end + &signature
}

/// One finding, for its own line of the diff. The replacement is left to the forge.
pub fn inline_comment(finding: &Finding) -> String {
    if finding.by_person {
        return inert(&finding.message);
    }
    let severity = finding.severity.name().to_uppercase();
    let mut text =
        format!("{} **{severity}** [{}]", dot(finding.severity), finding.category.name());
    let _ = write!(text, "{}\n\n{}", aside(finding), inert(&finding.message));
    for (label, said) in details(finding) {
        let _ = write!(text, "\n\n**{label}:** {}", inert(said));
    }
    if !finding.id.is_empty() {
        let _ = write!(text, "\n\n**Id:** {}", code_span(&finding.id));
    }
    text
}

pub(super) fn overview(review: &Review) -> String {
    if review.comments.is_empty() {
        let scope = if review.is_incomplete() { " in what was reviewed" } else { "" };
        return format!("No issues found{scope}.\n\n");
    }
    format!("### Findings\n\n{}", severity_table(review))
}

pub(super) fn severity_table(review: &Review) -> String {
    let (mut text, counts) = (String::new(), counts(review));
    if !counts.is_empty() {
        text += "| Severity | Count |\n|----------|-------|\n";
        for (severity, count) in counts {
            let _ = writeln!(text, "| {} | {count} |", badge(severity));
        }
        text.push('\n');
    }
    text
}

/// Renders a finding as a list item. Each of its texts is cut to `most` bytes, so that one long
/// finding cannot crowd out the rest.
fn item(finding: &Finding, most: usize) -> String {
    let label = if finding.by_person {
        String::new()
    } else {
        format!(" **[{}]**", finding.category.name())
    };
    let head = format!("{label}{}{}", place(finding), aside(finding));
    let dash = if head.is_empty() { "" } else { " —" };
    let mut text = format!("-{head}{dash} {}\n", indented(&within(&finding.message, most), "  "));
    text.push_str(&item_details(finding, most));
    text
}

/// The points under a finding in a list.
pub(super) fn item_details(finding: &Finding, most: usize) -> String {
    let mut text = String::new();
    for (label, said) in details(finding) {
        let _ = writeln!(text, "  - {label}: {}", indented(&within(said, most), "    "));
    }
    if let Some(code) = finding.replacement.as_deref().filter(|code| code.len() <= most) {
        let _ =
            writeln!(text, "  - Replace with:\n    {}", indented(&code_block("", code), "    "));
    }
    text.extend(super::id(finding).map(|id| format!("  - Id: `{id}`\n")));
    text
}

pub(super) fn dismissal(Dismissed { finding, reason, .. }: &Dismissed) -> String {
    let (severity, category) = (finding.severity.name(), finding.category.name());
    let (message, reason) = (inert_line(&finding.message), inert_line(reason));
    let id = super::id(finding).map(|id| format!("  - Id: `{id}`\n")).unwrap_or_default();
    format!(
        "- **[{category}]**{} ({severity}) — {message}\n  - Reason: {reason}\n{id}",
        place(finding)
    )
}

fn closure(closed: &ClosedFinding) -> String {
    let path = closed.file_path.as_deref().map(|path| format!("{} — ", code_span(path)));
    let (message, reason) = (inert_line(&closed.message), inert_line(&closed.reason));
    format!("- {}{message}\n  - Reason: {reason}\n", path.unwrap_or_default())
}

fn details(finding: &Finding) -> impl Iterator<Item = (&'static str, &str)> {
    let details = [("Evidence", reasoning(finding)), ("Suggestion", finding.suggestion.as_deref())];
    details.into_iter().filter_map(|(label, said)| Some((label, said?)))
}

fn place(finding: &Finding) -> String {
    let place =
        |path| format!(" {}", code_span(&location(path, finding.line_number, finding.end_line)));
    finding.file_path.as_deref().map(place).unwrap_or_default()
}

pub(super) fn aside(finding: &Finding) -> String {
    let remarks = remarks(finding);
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) }
}

pub(super) fn badge(severity: Severity) -> String {
    let (initial, rest) = severity.name().split_at(1);
    format!("{} {}{rest}", dot(severity), initial.to_uppercase())
}

pub(super) fn dot(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "🔴",
        Severity::High => "🟠",
        Severity::Medium => "🟡",
        Severity::Low => "🟢",
    }
}

/// The issues that the pull request closes, the unmet ones first.
pub(super) fn issues(review: &Review, room: usize) -> String {
    let mut rulings: Vec<&IssueRuling> = review.linked_issues.iter().flatten().collect();
    rulings.sort_by_key(|ruling| ruling.status != IssueStatus::Unmet);
    let item = |ruling: &IssueRuling| {
        let status = match ruling.status {
            IssueStatus::Unmet => "❌ **Not met:**",
            IssueStatus::Met => "✅ Met:",
            IssueStatus::Unknown => "❔ Not checked:",
        };
        let is_explained = ruling.status != IssueStatus::Met && !ruling.reason.is_empty();
        let reason = if is_explained { format!(" — {}", ruling.reason) } else { String::new() };
        let id = link(code_span(&ruling.id), ruling.url.as_deref());
        format!("- {status} {id} {}\n", inert_line(&format!("{}{reason}", ruling.title)))
    };
    list("### Linked issues\n\n", rulings.into_iter().map(item), "issue", room)
}

/// `text` as a link, if `url` is a web address that cannot end the link early.
pub(super) fn link(text: String, url: Option<&str>) -> String {
    let is_plain = |url: &&str| {
        (url.starts_with("https://") || url.starts_with("http://"))
            && url.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/?#@=&%+[]".contains(c))
    };
    match url.filter(is_plain) {
        Some(url) => format!("[{text}]({url})"),
        None => text,
    }
}

/// Lists the files that were not reviewed, with those skipped on purpose last.
pub(super) fn omissions(title: &str, files: &[NotReviewed], room: usize) -> String {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| file.kind == Omission::Skipped);
    let item = |file: &NotReviewed| {
        format!("- {} — {}\n", code_span(&file.path), inert_line(&file.reason))
    };
    list(&format!("### {title}\n\n"), files.into_iter().map(item), "file", room)
}

pub(super) fn notices(notices: &[String], room: usize) -> String {
    let items = notices.iter().map(|notice| format!("- {}\n", inert_line(notice)));
    list("### ⚠️ Review Warnings\n\n", items, "warning", room)
}

pub(super) fn signature(verb: &str, footer: &Footer) -> String {
    let parts = footer.parts().map(|part| inert_line(&junior_base::text::excerpt(&part, 100)));
    let parts: Vec<_> = std::iter::once("Junior".into()).chain(parts).collect();
    format!("---\n*{verb} by {}*\n", parts.join(" | ").replace('*', "∗"))
}

/// As many whole items as fit in `room`, under a heading, and how many more there are.
pub(super) fn list(
    heading: &str,
    items: impl ExactSizeIterator<Item = String>,
    noun: &str,
    room: usize,
) -> String {
    let mut left = items.len();
    if left == 0 {
        return String::new();
    }
    let mut text = heading.to_owned();
    for item in items {
        if text.len() + item.len() > room {
            break;
        }
        text += &item;
        left -= 1;
    }
    if !text.is_empty() && !text.ends_with("\n\n") {
        text.push('\n');
    }
    if left > 0 {
        let _ =
            write!(text, "*{} left out for length.*\n\n", counted(left, &format!("more {noun}")));
    }
    text
}

/// A model's text as a block of its own, or nothing.
pub(super) fn paragraph(text: &str, most: usize) -> String {
    let text = within(text, most);
    if text.is_empty() { text } else { format!("{}\n\n", text.trim_matches('\n')) }
}

/// Escapes the text and shortens it to at most `most` bytes. Masking comes before the cut, because
/// half a secret cannot be recognised. Escaping comes after it, because a cut could leave a fence
/// open.
pub(super) fn within(text: &str, most: usize) -> String {
    let text = crate::mask::mask(text);
    let (mut shown, mut kept) = (inert(&text), text.len());
    while shown.len() > most && kept > 0 {
        kept = text.floor_char_boundary(kept.min(most) * 3 / 4);
        shown = inert(&format!("{}…", &text[..kept]));
    }
    shown
}

/// Indents each line but the first.
pub(super) fn indented(text: &str, indent: &str) -> String {
    let lines = text.trim_end_matches('\n').split('\n').enumerate();
    let lines = lines.map(|(index, line)| {
        if index == 0 || line.is_empty() { line.to_owned() } else { format!("{indent}{line}") }
    });
    lines.collect::<Vec<_>>().join("\n")
}
