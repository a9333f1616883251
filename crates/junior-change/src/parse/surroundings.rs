//! Classifies the lines of piped input that are outside any file's diff, so that none is ignored.

use super::names;
use crate::UnreadableFile;

/// The most text, commit messages aside, that may surround a diff.
const MAX_REMARK_BYTES: usize = 20_000;
/// How many lines of remarks may always surround a diff, however short it is.
const FREE_REMARK_LINES: usize = 20;

/// The text before, between and after the files of a diff.
#[derive(Default)]
pub(super) struct Surroundings {
    /// The text that `git log` or `git format-patch` prints above each commit's diff.
    pub(super) commits: Vec<String>,
    /// Any other text.
    pub(super) remarks: String,
    /// Paths that a line such as `Only in` names without a diff.
    pub(super) notices: Vec<UnreadableFile>,
    /// Whether a line shows that the input came from `diff` or git.
    has_diff_command: bool,
    remark_lines: usize,
    has_code: bool,
    position: PreviousLine,
}

/// What the line before was part of.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum PreviousLine {
    #[default]
    Elsewhere,
    CommitMessage,
    /// The `-- ` under which `git format-patch` prints git's version.
    Signature,
}

impl Surroundings {
    pub(super) fn add(&mut self, line: &str) {
        let follows_signature = self.position == PreviousLine::Signature;
        let is_in_message = self.position == PreviousLine::CommitMessage;
        if follows_signature {
            self.position = PreviousLine::Elsewhere;
        }
        let is_version = line.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        if starts_message(line) && self.commits.len() < super::MAX_PIPED_FILES {
            self.position = PreviousLine::CommitMessage;
            self.commits.push(line.to_owned());
        } else if let Some(notice) =
            notice(line).filter(|_| !is_in_message || line.starts_with("Submodule "))
        {
            self.notices.extend((self.notices.len() < super::MAX_PIPED_FILES).then_some(notice));
        } else if let Some(message) = self.commits.last_mut().filter(|_| is_in_message) {
            message.extend(["\n", line]);
        } else if line.trim_end() == "--" {
            self.position = PreviousLine::Signature;
        } else if is_diff_command(line) {
            self.has_diff_command = true;
        } else if !(is_decoration(line) || (follows_signature && is_version)) {
            self.has_code |= looks_like_code(line);
            self.remark_lines += 1;
            if self.remarks.len() <= MAX_REMARK_BYTES {
                self.remarks.extend([line, "\n"]);
            }
        }
    }

    /// A file's diff starts, which ends the commit message above it.
    pub(super) fn end_message(&mut self) {
        self.position = PreviousLine::Elsewhere;
    }

    /// Whether the surrounding text has code, or is too long to be remarks on a diff of
    /// `diff_lines` lines. The input is then reviewed as plain text.
    pub(super) fn outweigh(&self, diff_lines: usize) -> bool {
        self.has_code
            || self.remarks.len() > MAX_REMARK_BYTES
            || self.remark_lines > FREE_REMARK_LINES.max(diff_lines)
    }

    /// Whether the notices really came from a diff program, and are not sentences that look like
    /// them.
    pub(super) fn are_from_diff(&self) -> bool {
        self.has_diff_command || self.remark_lines == 0
    }
}

/// Whether this is the first line of a commit, as `git format-patch` and `git log` print it.
pub(super) fn starts_message(line: &str) -> bool {
    let hash = line.strip_prefix("From ").or_else(|| line.strip_prefix("commit "));
    hash.is_some_and(|hash| hash.bytes().take_while(u8::is_ascii_hexdigit).count() >= 7)
}

/// Whether this is the line that `diff -r` prints above each file, such as `diff -r old/a new/a`.
fn is_diff_command(line: &str) -> bool {
    let mut words = line.rsplit(' ');
    line.starts_with("diff -")
        && words
            .next()
            .zip(words.next())
            .is_some_and(|(new, old)| names::common(old, new).is_some())
}

/// Whether a line can be ignored: a blank line, a horizontal rule, a code fence, or a line that
/// only repeats a file's name.
fn is_decoration(line: &str) -> bool {
    let is_word = |text: &str| !text.contains([' ', '(', ';']);
    let is_diffstat = line.starts_with(' ')
        && line.rsplit_once(" | ").is_some_and(|(name, count)| {
            !looks_like_code(name) && count.bytes().all(|byte| b"0123456789 +-".contains(&byte))
        });
    line.bytes().all(|byte| b" \t\r=-".contains(&byte))
        || line.strip_prefix("```").or_else(|| line.strip_prefix("Index: ")).is_some_and(is_word)
        || is_diffstat
}

/// Whether a line is more likely code, or a diff of another kind, than a remark. A remark reaches
/// the model too, so a miss here hides nothing.
fn looks_like_code(line: &str) -> bool {
    const OTHER_DIFFS: [&str; 7] = ["+", "> ", "< ", "! ", "*** ", "@@", "#!"];
    let is_call = |(at, _): (usize, &str)| {
        line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && !["(+)", "(-)", "(s)"].iter().any(|it| line[at..].starts_with(it))
    };
    // A commit subject such as `fix(cart): …` is not a function call.
    (line.match_indices('(').any(is_call) && !line.contains("): "))
        || OTHER_DIFFS.iter().any(|start| line.starts_with(start))
        || [" = ", "{+", "[-"].iter().any(|mark| line.contains(mark))
        || line.trim_end().ends_with([';', '{', '}'])
}

/// Parses a line in which `diff` or git says that a path differs without showing how.
fn notice(line: &str) -> Option<UnreadableFile> {
    let second = |pair: &str| {
        let mut splits = pair.match_indices(" and ").map(|(at, _)| (&pair[..at], &pair[at + 5..]));
        let shared = splits.clone().take(100).find_map(|(old, new)| names::common(old, new));
        shared.or_else(|| Some(splits.next()?.1)).map(str::to_owned)
    };
    let (path, reason) = if let Some(rest) = line.strip_prefix("Only in ") {
        let (folder, name) = rest.split_once(": ")?;
        let folder = folder.split_once('/').map_or("", |(_, below)| below);
        (format!("{folder}/{name}"), "only on one side of the diff; make it with `diff -ruN`")
    } else if let Some(pair) = line.strip_prefix("Common subdirectories: ") {
        (second(pair)?, "a folder that was not compared; make the diff with `diff -ruN`")
    } else if let Some(rest) =
        ["Files ", "Symbolic links "].iter().find_map(|it| line.strip_prefix(it))
    {
        (second(rest.strip_suffix(" differ")?)?, "the diff says that it differs, and not how")
    } else if let Some(rest) = line.strip_prefix("File ") {
        let (name, _) = rest.split_once(" while file ")?.1.rsplit_once(" is a ")?;
        let name = name.split_once('/').map_or(name, |(_, below)| below);
        (name.to_owned(), "it changed its type, and the diff does not show it")
    } else if let Some(name) = line.strip_prefix("* Unmerged path ") {
        (
            name.to_owned(),
            "it has an unresolved conflict; resolve it, or use `--source uncommitted`",
        )
    } else {
        let rest = line.strip_prefix("Submodule ")?;
        let moved = || Some(rest.split_once("..")?.0.rsplit_once(' ')?.0);
        let name = rest.split_once(" contains ").map(|(name, _)| name).or_else(moved)?;
        (name.to_owned(), "a submodule; run junior inside it to review its code")
    };
    Some(UnreadableFile::new(&names::confined(&names::unquote(&path)), reason))
}
