//! Reading unified diffs: git's own, and whatever people pipe or paste.

mod cursor;
mod decode;
mod git_output;
mod header;
mod hunk;
mod names;
mod notebook;
mod series;
mod surroundings;

use std::collections::BTreeSet;

use self::cursor::LineCursor;
pub use self::decode::decode_input;
pub(crate) use self::git_output::GitDiffParser;
pub(crate) use self::header::{update_header, write_header};
pub(crate) use self::hunk::HunkBuilder;
use self::hunk::HunkEnd;
use self::surroundings::{Surroundings, starts_message};
use crate::content::is_source_name;
use crate::unreadable::shows_submodule;
use crate::{Change, FileDiff, FileKind, SharedText, Status, UnreadableFile};

/// The maximum number of files in a piped diff. Input with more is reviewed as plain text, because
/// each file costs memory however small it is.
const MAX_PIPED_FILES: usize = 200_000;

/// Piped or pasted input, split into a diff, commit messages and other text. Every part is either
/// sent to the model or listed as unreadable.
#[derive(Debug, Clone, Default)]
pub struct ParsedInput {
    pub change: Change,
    /// The commit messages between the files, as the input has them.
    pub commits: Vec<String>,
    /// Other words around the diff, such as "Please look at this".
    pub remarks: String,
    /// Whether the input must be reviewed as plain text, because it is not a unified diff or has
    /// code outside the diff. `change` then has no files, only the unreadable paths that the input
    /// names.
    pub is_text: bool,
}

/// Parses a diff from `git diff`, `git show`, `git format-patch`, `diff -u` and similar commands.
///
/// It tolerates CRLF, colour codes and wrong hunk counts, and combines several patches to one file.
/// A file that is cut short, or is named without its content, is listed as unreadable.
pub fn parse_input(text: String) -> ParsedInput {
    let text = SharedText::from(tidy(text));
    let DiffScan { mut files, commit_starts, diff_lines, cut_short, around, is_malformed } =
        scan(&text);
    let is_empty = files.is_empty() && (around.notices.is_empty() || !around.remarks.is_empty());
    if is_malformed || is_empty || around.outweigh(diff_lines) {
        let unreadable = if around.are_from_diff() { around.notices } else { Vec::new() };
        let change = Change { files: Vec::new(), unreadable };
        return ParsedInput { change, is_text: true, ..ParsedInput::default() };
    }
    let cut_short = cut_short.into_iter().map(|index| &files[index]);
    let cut_short = cut_short.chain(files.iter().filter(|file| header::promises_hunks(file)));
    let mut unreadable = around.notices;
    unreadable.extend(cut_short.map(|it| UnreadableFile::new(&it.path, "its diff is cut short")));
    header::mend(&mut files);
    if text.starts_with("commit ") {
        series::put_in_order(&mut files, &commit_starts);
    }
    let mut change = Change { files: series::squash(files), unreadable };
    change.files.iter_mut().for_each(notebook::drop_outputs);
    change.set_aside(|file| {
        let is_hidden = file.kind == FileKind::Binary && file.status != Status::Deleted;
        let reason = "a source file that the diff shows as binary; make the diff with `--text`";
        (is_hidden && is_source_name(&file.path)).then(|| reason.to_owned())
    });
    change.set_aside_pointers();
    ParsedInput { change, commits: around.commits, remarks: around.remarks, is_text: false }
}

/// Like [`parse_input`], but returns only the change, or `None` if the input must be read as text.
pub fn parse_diff(text: String) -> Option<Change> {
    let input = parse_input(text);
    (!input.is_text).then_some(input.change)
}

/// As [`parse_diff`], for a diff whose files may be in different encodings.
pub fn parse_diff_bytes(bytes: Vec<u8>) -> Option<Change> {
    parse_diff(decode_input(bytes))
}

/// What one pass over a diff's lines finds.
#[derive(Default)]
struct DiffScan {
    files: Vec<FileDiff>,
    /// How many files came before each commit's message.
    commit_starts: Vec<usize>,
    diff_lines: usize,
    /// The indices of the files that have a hunk with fewer lines than it claims.
    cut_short: BTreeSet<usize>,
    around: Surroundings,
    /// Whether a hunk could not be read as part of a unified diff.
    is_malformed: bool,
}

fn scan(text: &SharedText) -> DiffScan {
    let mut scan = DiffScan::default();
    let mut cursor = LineCursor::new(text);
    let mut is_in_file = false;
    while let Some(line) = cursor.peek() {
        let start = cursor.lines_read();
        if let Some(file) = header::read(&mut cursor) {
            scan.files.push(file);
            scan.around.end_message();
            scan.is_malformed |= scan.files.len() > MAX_PIPED_FILES;
            is_in_file = true;
        } else if let Some(file) = scan.files.last_mut().filter(|_| is_in_file && hunk::opens(line))
        {
            match hunk::read(&mut cursor, file) {
                HunkEnd::Complete if shows_submodule(file) => file.kind = FileKind::Submodule,
                HunkEnd::Complete => {}
                HunkEnd::CutShort => drop(scan.cut_short.insert(scan.files.len() - 1)),
                HunkEnd::Malformed => scan.is_malformed = true,
            }
        } else {
            if starts_message(line) {
                is_in_file = false;
                scan.commit_starts.push(scan.files.len());
            }
            scan.around.add(line);
            cursor.next();
            continue;
        }
        scan.diff_lines += cursor.lines_read() - start;
        if scan.is_malformed {
            break;
        }
    }
    scan
}

/// Removes the colour codes and CRLF line endings that terminals, editors and email add to a diff.
fn tidy(mut text: String) -> String {
    if ["\u{1b}[1mdiff ", "\u{1b}[1m--- ", "\u{1b}[36m@@"]
        .iter()
        .any(|start| text.match_indices(start).any(|(at, _)| at == 0 || text[..at].ends_with('\n')))
    {
        text = without_colours(&text);
    }
    // Git ends its own lines with a bare line feed even where the file's lines end with CRLF.
    let is_own_line = |line: &&str| line.starts_with("diff ") || line.starts_with("@@ ");
    let own_line = text.split('\n').find(is_own_line).unwrap_or_default();
    // A diff that was converted to CRLF twice has two carriage returns on each line.
    let returns = &own_line[own_line.trim_end_matches('\r').len()..];
    if !returns.is_empty() {
        text = text.replace(&format!("{returns}\n"), "\n");
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// Removes colour codes. The text is split at other control characters first, because `anstream`
/// would remove those too.
fn without_colours(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| c.is_control() && c != '\u{1b}') {
        let coloured = piece.trim_end_matches(|c: char| c.is_control() && c != '\u{1b}');
        plain.extend(anstream::adapter::strip_str(coloured));
        plain.push_str(&piece[coloured.len()..]);
    }
    plain
}
