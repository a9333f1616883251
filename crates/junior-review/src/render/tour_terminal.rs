//! Renders a tour for the terminal.

use super::pen::{BOLD, CYAN, DIM, GREEN, MAX_LISTED, PLAIN, Pen, RED, YELLOW, fitting, one_line};
use super::tour_markdown::{UNPLACED, remark, stops_of};
use super::{Footer, Screen, location};
use crate::mask::safe;
use crate::tour::{TakeawaySeverity, Tour, TourPlace, TourStop};

pub fn tour_terminal(tour: &Tour, footer: &Footer, screen: Screen) -> String {
    let mut pen = Pen::new(screen);
    overview(&mut pen, tour);
    for (index, one) in tour.stops.iter().enumerate() {
        pen.gap();
        pen.hanging(
            (CYAN.bold(), &format!("{}/{} ", index + 1, tour.stops.len())),
            BOLD,
            &one.title,
        );
        stop(&mut pen, one);
    }
    if !tour.qa_checklist.is_empty() {
        pen.heading("QA checklist");
    }
    for item in &tour.qa_checklist {
        pen.hanging((CYAN, "  [ ] "), PLAIN, &format!("{}{}", item.question, stops_of(item)));
    }
    if !tour.unvisited.is_empty() {
        pen.heading("Not visited");
    }
    for path in tour.unvisited.iter().take(MAX_LISTED) {
        pen.hanging((PLAIN, "  "), PLAIN, &one_line(path));
    }
    pen.more(tour.unvisited.len(), "file");
    pen.omissions("Not shown to the model", &tour.not_reviewed);
    pen.notices(&tour.notices);
    pen.gap();
    pen.footer(footer);
    pen.text
}

fn overview(pen: &mut Pen, tour: &Tour) {
    pen.hanging((PLAIN, ""), BOLD, &tour.title);
    pen.hanging((PLAIN, ""), PLAIN, &tour.greeting);
    pen.gap();
    for (label, text) in
        [("  Intent  ", &tour.intent), ("  Before  ", &tour.before), ("  After   ", &tour.after)]
    {
        pen.hanging((CYAN, label), PLAIN, text);
    }
    if !tour.key_takeaways.is_empty() {
        pen.heading("Key takeaways");
    }
    for takeaway in &tour.key_takeaways {
        let label = match takeaway.severity {
            TakeawaySeverity::Info => (CYAN, "  • "),
            TakeawaySeverity::Important => (BOLD, "  • important: "),
            TakeawaySeverity::Warning => (YELLOW.bold(), "  • warning: "),
        };
        pen.hanging(label, PLAIN, &takeaway.text);
    }
}

fn stop(pen: &mut Pen, stop: &TourStop) {
    const MARGIN: &str = "    ";
    pen.hanging((PLAIN, MARGIN), PLAIN, &stop.gist);
    for one in &stop.anchors {
        pen.gap();
        place(pen, one);
    }
    if !stop.is_placed() {
        pen.hanging((PLAIN, MARGIN), YELLOW, UNPLACED);
    }
    pen.gap();
    pen.hanging((PLAIN, MARGIN), PLAIN, &stop.detail);
    pen.gap();
    pen.hanging((DIM, "    → "), DIM, &stop.transition);
}

fn place(pen: &mut Pen, place: &TourPlace) {
    let mut title = location(&one_line(&place.file), place.line, place.end_line);
    title.extend(remark(place).map(|remark| format!(" ({remark})")));
    if !place.label.is_empty() {
        title = format!("{title} · {}", place.label);
    }
    titled_code(pen, &title, &place.hunk);
}

/// Draws the hunks of a diff with their line numbers, under a title.
pub(super) fn titled_code(pen: &mut Pen, title: &str, hunk: &str) {
    let hunk = safe(hunk).replace('\t', "    ");
    let rows = rows(&hunk);
    let digits = rows.iter().filter_map(|row| row.0).max().unwrap_or(0).to_string().len().max(3);
    let corner = if rows.is_empty() { "─▸" } else { "╭▸" };
    pen.hanging((DIM, &format!("{:digits$} {corner} ", "")), CYAN, title);
    for (number, line) in rows {
        let style = match line.as_bytes().first() {
            Some(b'+') => GREEN,
            Some(b'-') => RED,
            _ => PLAIN,
        };
        let room = pen.width - digits - 3;
        let shown = if fitting(line, room) == line {
            line.into()
        } else {
            format!("{}…", fitting(line, room - 1))
        };
        let gutter =
            number.map_or(format!("{:digits$} ┆", ""), |number| format!("{number:>digits$} │"));
        pen.line(&format!("{} {}", pen.styled(DIM, &gutter), pen.styled(style, shown.trim_end())));
    }
}

/// Each line of the hunks with its number, which is the old one for a removed line. A row with no
/// number stands for the gap between two hunks.
fn rows(hunks: &str) -> Vec<(Option<u64>, &str)> {
    let (mut rows, mut old, mut new) = (Vec::new(), 0, 0);
    for line in hunks.lines() {
        if let Some(ranges) = line.strip_prefix("@@ -") {
            let start = |range: &str| range.split(',').next()?.parse::<u32>().ok().map(u64::from);
            let mut starts = ranges.split(" +").map(|range| start(range).unwrap_or(0));
            (old, new) = (starts.next().unwrap_or(0), starts.next().unwrap_or(0));
            if !rows.is_empty() {
                rows.push((None, ""));
            }
        } else {
            rows.push((Some(if line.starts_with('-') { old } else { new }), line));
            old += u64::from(!line.starts_with('+'));
            new += u64::from(!line.starts_with('-'));
        }
    }
    rows
}
