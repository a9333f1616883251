//! A review drawn as a compiler draws diagnostics.

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use junior_base::text::{counted, excerpt};
use junior_change::{Change, Contents};

use super::pen::{BOLD, CYAN, DIM, GREEN, MAX_LISTED, PLAIN, Pen, RED, YELLOW, one_line};
use super::snippet::Excerpt;
use super::{
    Footer, Screen, by_severity, counts, held_back, listed_dismissals, location, reasoning,
    remarks, verdict,
};
use crate::code::Code;
use crate::issues::IssueStatus;
use crate::mask::safe;
use crate::{
    Anchor, ClosedFinding, Dismissed, Finding, Omission, Recommendation, Review, Severity,
};

/// The columns taken by the gutter and the `╰ evidence: ` label, to the left of a wrapped note.
const NOTE_MARGIN: usize = 18;

/// Renders the findings, most severe first. The verdict comes last, where it stays on screen.
pub fn terminal(
    review: &Review,
    footer: &Footer,
    change: &Change,
    contents: &dyn Contents,
    screen: Screen,
) -> String {
    let mut pen = Pen::new(screen);
    let code = Code::new(change, contents);
    for finding in by_severity(review) {
        pen.gap();
        for line in diagnostic(&pen, finding, &code).lines() {
            pen.line(line);
        }
    }
    if !pen.text.is_empty() {
        // The code shown may contain a secret that can be recognised only in another file.
        pen.text = crate::mask::KnownSecrets::of_change(change).hide_owned(pen.text);
    }
    dismissed(&mut pen, &listed_dismissals(review));
    closed(&mut pen, &review.closed);
    if let Some(line) = held_back(review) {
        pen.gap();
        pen.hanging((PLAIN, ""), DIM, &line);
    }
    pen.omissions("Not reviewed", &review.not_reviewed);
    pen.notices(&review.notices);
    for issue in review.linked_issues.iter().flatten().filter(|it| it.status == IssueStatus::Unmet)
    {
        pen.gap();
        pen.hanging(
            (YELLOW.bold(), "! not met: "),
            PLAIN,
            &format!("{}: {}", issue.id, issue.reason),
        );
    }
    pen.gap();
    pen.hanging((PLAIN, ""), PLAIN, &review.summary);
    pen.gap();
    pen.line(&outcome(&pen, review));
    let missed = review.not_reviewed.iter().filter(|file| file.kind != Omission::Skipped).count();
    if missed > 0 {
        let files = counted(missed, "file");
        pen.hanging(
            (YELLOW.bold(), "! incomplete: "),
            PLAIN,
            &format!("{files} not fully reviewed"),
        );
    }
    pen.footer(footer);
    pen.text
}

fn diagnostic(pen: &Pen, finding: &Finding, code: &Code<'_>) -> String {
    let (severity, category) = (finding.severity.name(), finding.category.name());
    let (headline, body) = finding.message.split_once("\n\n").unwrap_or((&finding.message, ""));
    let headline = pen.wrap(headline, severity.len() + category.len() + "[]: ".len()).join("\n");
    let title = Level::ERROR
        .with_name(severity)
        .secondary_title(pen.styled(BOLD, &headline).replace('\n', &line_break(pen)));
    let mut group = Group::with_title(title.id(category));

    let excerpt = Excerpt::of(finding, code);
    let path = finding.file_path.as_deref().map(one_line);
    if let Some(excerpt) = &excerpt {
        let snippet = Snippet::source(&excerpt.text).line_start(excerpt.first_line as usize);
        let mark = AnnotationKind::Primary.span(excerpt.mark.clone());
        group = group.element(snippet.path(path.clone()).fold(false).annotation(mark));
    } else if let Some(path) = &path {
        group = group.element(Origin::path(location(path, finding.line_number, None)));
    }

    let mut remarks = remarks(finding);
    if finding.anchor == Anchor::File && finding.quote.is_some() {
        remarks.push("the quoted code is not in this file".into());
    }
    remarks.extend(super::id(finding).map(|id| format!("id {id}")));
    let replacement = finding.replacement.as_deref().map(safe);
    let fix = replacement.as_ref().zip(excerpt.as_ref().filter(|excerpt| excerpt.is_whole));
    let notes = [
        (Level::NOTE.no_name(), Some(body)),
        (Level::NOTE.with_name("evidence"), reasoning(finding)),
        (Level::NOTE, Some(&remarks.join(", "))),
        (Level::HELP, finding.suggestion.as_deref().filter(|_| fix.is_none())),
    ];
    for (level, text) in notes {
        let lines = pen.wrap(text.unwrap_or_default(), NOTE_MARGIN);
        if !lines.is_empty() {
            group = group.element(level.message(lines.join("\n")));
        }
    }

    if let Some(code) = replacement.as_ref().filter(|_| fix.is_none()) {
        group = group.element(Level::HELP.with_name("replace with").message(code));
    }

    let mut groups = vec![group];
    if let Some((replacement, excerpt)) = fix {
        let help =
            pen.wrap(finding.suggestion.as_deref().unwrap_or("Replace it with:"), "help: ".len());
        let snippet =
            Snippet::source(&excerpt.text).line_start(excerpt.first_line as usize).path(path);
        let diff = snippet.patch(Patch::new(excerpt.lines.clone(), replacement));
        groups.push(Level::HELP.secondary_title(help.join("\n")).element(diff));
    }
    let renderer = if pen.color {
        Renderer::styled().error(style(finding.severity))
    } else {
        Renderer::plain()
    };
    renderer.decor_style(DecorStyle::Unicode).term_width(pen.width).render(&groups)
}

/// A line break inside a bold title. It restarts the style, because pagers reset it on each line.
fn line_break(pen: &Pen) -> String {
    if pen.color { format!("{BOLD:#}\n{BOLD}") } else { "\n".into() }
}

fn dismissed(pen: &mut Pen, dismissed: &[&Dismissed]) {
    if dismissed.is_empty() {
        return;
    }
    pen.heading("Dismissed");
    for Dismissed { finding, reason, .. } in dismissed.iter().take(MAX_LISTED) {
        let path = finding.file_path.as_deref().map(one_line);
        let place = path.map(|path| location(&path, finding.line_number, None) + ": ");
        let message = excerpt(&safe(&finding.message), 200);
        let id = super::id(finding).map(|id| format!(" (id {id})")).unwrap_or_default();
        pen.hanging((PLAIN, "  "), PLAIN, &format!("{}{message}{id}", place.unwrap_or_default()));
        pen.hanging((PLAIN, "    "), DIM, reason);
    }
    pen.more(dismissed.len(), "finding");
}

fn closed(pen: &mut Pen, closed: &[ClosedFinding]) {
    if closed.is_empty() {
        return;
    }
    pen.heading("Closed");
    for ClosedFinding { file_path, message, reason, .. } in closed.iter().take(MAX_LISTED) {
        let path = file_path.as_deref().map(|path| one_line(path) + ": ").unwrap_or_default();
        pen.hanging((PLAIN, "  "), PLAIN, &format!("{path}{}", excerpt(&safe(message), 200)));
        pen.hanging((PLAIN, "    "), DIM, reason);
    }
    pen.more(closed.len(), "finding");
}

fn outcome(pen: &Pen, review: &Review) -> String {
    let (sign, color) = match review.recommendation {
        Recommendation::Approve => ("✓", GREEN),
        Recommendation::RequestChanges => ("✗", RED),
        Recommendation::Comment => ("•", YELLOW),
    };
    let count = |(severity, count): (Severity, usize)| {
        pen.styled(style(severity), &format!("{count} {}", severity.name()))
    };
    let mut parts: Vec<_> = counts(review).into_iter().map(count).collect();
    if parts.is_empty() {
        parts.push("no findings".into());
    }
    let verdict = pen.styled(color.bold(), &format!("{sign} {}", verdict(review.recommendation)));
    format!("{verdict}: {}", parts.join(", "))
}

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => AnsiColor::BrightMagenta.on_default().bold(),
        Severity::High => AnsiColor::BrightRed.on_default().bold(),
        Severity::Medium => YELLOW.bold(),
        Severity::Low => CYAN.bold(),
    }
}
