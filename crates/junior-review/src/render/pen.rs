//! Writes to a terminal: wrapped, coloured on request, and with no escape code but our own.

use anstyle::{AnsiColor, Style};
use junior_base::ci_log::escape_commands;
use junior_base::text::counted;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Footer, Screen};
use crate::mask::safe;
use crate::{NotReviewed, Omission};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Prose is hard to read in lines longer than this.
const MAX_PROSE: usize = 100;
const MIN_WIDTH: usize = 40;
/// Files are named up to this many; the JSON has them all.
pub(super) const MAX_LISTED: usize = 20;

/// Builds the text of a report for a terminal of a known width.
pub(super) struct Pen {
    pub(super) text: String,
    pub(super) width: usize,
    pub(super) color: bool,
}

impl Pen {
    pub(super) fn new(screen: Screen) -> Self {
        Self { text: String::new(), width: screen.width.max(MIN_WIDTH), color: screen.color }
    }

    /// Applies a style without escaping `text`, which must be our own or already safe.
    pub(super) fn styled(&self, style: Style, text: &str) -> String {
        if self.color && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    pub(super) fn line(&mut self, line: &str) {
        self.text.extend([line.trim_end_matches(' '), "\n"]);
    }

    /// One empty line, except at the top.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub(super) fn heading(&mut self, title: &str) {
        self.gap();
        self.line(&self.styled(BOLD, title));
    }

    /// Writes our label followed by untrusted text, with later lines indented past the label.
    pub(super) fn hanging(
        &mut self,
        (label_style, label): (Style, &str),
        style: Style,
        text: &str,
    ) {
        let mut lead = self.styled(label_style, label);
        for line in self.wrap(text, label.width()) {
            self.line(&format!("{lead}{}", self.styled(style, &line)));
            lead = " ".repeat(label.width());
        }
    }

    /// Makes untrusted text safe, and wraps it to the width that remains beside `margin`.
    pub(super) fn wrap(&self, text: &str, margin: usize) -> Vec<String> {
        let room = self.width.min(MAX_PROSE).saturating_sub(margin).max(MIN_WIDTH / 2);
        let text = safe(text).replace('\t', "    ");
        text.trim().lines().flat_map(|line| wrap_line(line.trim_end(), room)).collect()
    }

    pub(super) fn omissions(&mut self, title: &str, files: &[NotReviewed]) {
        if files.is_empty() {
            return;
        }
        self.heading(title);
        let mut files: Vec<_> = files.iter().collect();
        files.sort_by_key(|file| file.kind == Omission::Skipped);
        for file in files.iter().take(MAX_LISTED) {
            let style = if file.kind == Omission::Skipped { DIM } else { YELLOW };
            self.hanging(
                (PLAIN, "  "),
                style,
                &format!("{}: {}", one_line(&file.path), file.reason),
            );
        }
        self.more(files.len(), "file");
    }

    /// Says how many of `count` things were not listed.
    pub(super) fn more(&mut self, count: usize, noun: &str) {
        if count > MAX_LISTED {
            let rest = counted(count - MAX_LISTED, &format!("more {noun}"));
            self.line(&self.styled(DIM, &format!("  and {rest}; `--format json` has them all")));
        }
    }

    pub(super) fn notices(&mut self, notices: &[String]) {
        if !notices.is_empty() {
            self.gap();
        }
        for notice in notices {
            self.hanging((YELLOW.bold(), "note: "), PLAIN, notice);
        }
    }

    pub(super) fn footer(&mut self, footer: &Footer) {
        self.hanging((PLAIN, ""), DIM, &footer.parts().collect::<Vec<_>>().join(" · "));
    }
}

pub(super) fn one_line(text: &str) -> String {
    safe(text).replace('\n', "\\n")
}

/// The longest start of the text that fits in `room` columns.
pub(super) fn fitting(text: &str, room: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|&(_, c)| {
        used += c.width().unwrap_or(0);
        used > room
    });
    &text[..overflow.map_or(text.len(), |(at, _)| at)]
}

/// Breaks at spaces where it can. Later lines keep the indentation, and hang under a bullet.
fn wrap_line(line: &str, room: usize) -> Vec<String> {
    let code = line.trim_start_matches(' ');
    let indent = (line.len() - code.len()).min(room / 2);
    let bullet = if code.starts_with("- ") || code.starts_with("* ") { 2 } else { 0 };
    let margin = " ".repeat(indent + bullet);
    let options = textwrap::Options::new(room)
        .initial_indent(&margin[..indent])
        .subsequent_indent(&margin)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    // Wrapping can bring a workflow command to the start of a line.
    textwrap::wrap(code, options).iter().map(|line| escape_commands(line).into_owned()).collect()
}
