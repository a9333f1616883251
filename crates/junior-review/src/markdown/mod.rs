//! Escapes untrusted text for use in Markdown.
//!
//! Emphasis, lists, quotes and code are kept. The text cannot mention a person, run a quick action,
//! load an image, hide a link's target, become HTML or imitate one of our hidden markers. It is
//! rewritten into a subset of Markdown on which the forges' parsers agree, so this does not depend
//! on parsing it exactly as they do.

mod prose;
#[cfg(test)]
mod tests;

use crate::mask::safe;

/// A zero-width space, inserted to break up a mention or a marker.
const INVISIBLE: char = '\u{200B}';

/// The fence languages that are kept, because forges only highlight them. Others may be drawn
/// (`mermaid`) or applied (`suggestion`).
const LANGUAGES: &str = "bash c c++ cpp cs csharp css dart diff dockerfile elixir go graphql html \
    ini java javascript js json jsx kotlin lua make php py python r rb ruby rs rust scala sh shell \
    sql swift text toml ts tsx typescript xml yaml yml zig";

/// Escapes the text and masks its secrets. The result may follow other text on a line, and may be
/// indented to go in a list.
pub fn inert(text: &str) -> String {
    let text = safe(text);
    let mut out = String::with_capacity(text.len());
    let mut lines = text.trim().lines();
    while let Some(line) = lines.next() {
        if let Some(fence) = CodeFence::opened_by(line) {
            let code = lines.by_ref().take_while(|line| !fence.is_closed_by(line));
            let code: Vec<_> = code.map(|line| fence.unindented(line)).collect();
            out += if out.is_empty() { "\n" } else { "" };
            out += &code_block(fence.language(), &code.join("\n"));
            out += "\n\n";
        } else if !(line.trim().is_empty() && out.ends_with("\n\n")) {
            prose::escape(line.trim_end(), &mut out);
            out.push('\n');
        }
    }
    out.pop();
    out
}

/// Like `inert`, but keeps headings. Use it for a text that is a whole page by itself.
pub fn inert_with_headings(text: &str) -> String {
    let text = inert(text);
    let mut fence: Option<CodeFence<'_>> = None;
    let mut lines = Vec::new();
    for mut line in text.split('\n') {
        if let Some(open) = &fence {
            if open.is_closed_by(line) {
                fence = None;
            }
        } else if line.starts_with("\\#") && line[1..].trim_start_matches('#').starts_with(' ') {
            line = &line[1..];
        } else {
            fence = CodeFence::opened_by(line);
        }
        lines.push(line);
    }
    lines.join("\n")
}

/// As `inert`, on one line: for a heading or a list item.
pub fn inert_line(text: &str) -> String {
    let mut out = String::new();
    prose::escape(&one_line(&safe(text)), &mut out);
    out
}

/// The text as inline code, whatever it holds.
pub fn code_span(text: &str) -> String {
    let code = without_markers(&safe(text).replace('\n', "\\n"));
    let ticks = "`".repeat(longest_ticks(&code) + 1);
    let pad =
        if code.is_empty() || code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

/// Wraps the code in a fence that it cannot close, with no line feed at the end. `info` is not
/// escaped, so it must be trusted.
pub fn code_block(info: &str, code: &str) -> String {
    let code = without_markers(&safe(code));
    let fence = "`".repeat(longest_ticks(&code).max(2) + 1);
    // GitLab may miss the fence and run a line such as `/close`, so indent the block by one space.
    // Markdown removes a fence's indentation from its lines, so it renders the same.
    let is_action = |line: &str| {
        line.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    let indent = if code.lines().any(is_action) { " " } else { "" };
    let lines: String = code.lines().flat_map(|line| [indent, line, "\n"]).collect();
    format!("{indent}{fence}{info}\n{lines}{indent}{fence}")
}

/// The code in a fence that it cannot close, unmasked and unaltered. It is for what the user typed
/// and sends to their own terminal, never for a forge.
pub fn verbatim_block(code: &str) -> String {
    let fence = "`".repeat(longest_ticks(code).max(2) + 1);
    format!("{fence}\n{}\n{fence}", code.strip_suffix('\n').unwrap_or(code))
}

/// The text with an unclosed code fence closed, so that it cannot swallow what follows it.
pub fn with_fence_closed(text: &str) -> String {
    let open = text.lines().fold(None, |open: Option<CodeFence<'_>>, line| match open {
        Some(fence) => Some(fence).filter(|fence| !fence.is_closed_by(line)),
        None => CodeFence::opened_by(line),
    });
    match open {
        Some(CodeFence { indent, marks, .. }) => format!("{text}\n{}{marks}", " ".repeat(indent)),
        None => text.to_owned(),
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn longest_ticks(code: &str) -> usize {
    code.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Breaks up `junior:`, which every hidden marker contains. Markers are searched for in a comment's
/// source, so one inside a code block would count too.
fn without_markers(text: &str) -> String {
    text.replace("junior:", &format!("junior{INVISIBLE}:"))
}

/// The line that opens a fenced code block.
struct CodeFence<'a> {
    indent: usize,
    marks: &'a str,
    info: &'a str,
}

impl<'a> CodeFence<'a> {
    fn opened_by(line: &'a str) -> Option<Self> {
        let rest = line.trim_start_matches(' ');
        let mark = rest.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let (marks, info) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
        let indent = line.len() - rest.len();
        (marks.len() >= 3 && !info.contains(mark)).then_some(Self { indent, marks, info })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let rest = line.trim().strip_prefix(self.marks);
        rest.is_some_and(|rest| rest.chars().all(|c| self.marks.starts_with(c)))
    }

    fn unindented<'b>(&self, line: &'b str) -> &'b str {
        &line[(line.len() - line.trim_start_matches(' ').len()).min(self.indent)..]
    }

    fn language(&self) -> &'static str {
        let is_named = |language: &&str| self.info.trim().eq_ignore_ascii_case(language);
        LANGUAGES.split(' ').find(is_named).unwrap_or_default()
    }
}
