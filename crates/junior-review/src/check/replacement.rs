//! Expands a model's replacement to whole lines of the file. The replacement is dropped if it is
//! unclear which code it replaces.

use super::indentation::reindent;
use crate::anchor::{squeeze, unfenced};
use crate::code::MaskedFile;
use crate::mask::has_mask;

const MAX_LINES: u32 = 200;
const MAX_LINE_BYTES: usize = 4096;
const MAX_BYTES: usize = 1 << 20;
/// Texts are compared by edit distance only up to this length.
const MAX_COMPARED: usize = 400;

/// The quoted code that a replacement is for.
pub(super) struct ReplacementTarget<'a> {
    pub(super) document: &'a MaskedFile,
    pub(super) first: u32,
    pub(super) last: u32,
    /// The characters before and after the quote on its lines, white space aside.
    pub(super) margins: (usize, usize),
    /// The range that the model named, where it is longer than the quote.
    pub(super) named: Option<(u32, u32)>,
}

impl ReplacementTarget<'_> {
    /// The lines to put in, and the last line that they replace.
    pub(super) fn fit(&self, replacement: &str) -> Option<(String, u32)> {
        let quoted =
            self.lines(self.first, self.last).filter(|_| replacement.len() <= MAX_BYTES)?;
        let mut new = clean(replacement, &quoted);
        let (last, margins) = match self.named {
            Some(named) if self.is_for_range(&new, &quoted, named)? => {
                (named.1, (self.margins.0, 0))
            }
            _ => (self.last, self.margins),
        };
        let old = self.lines(self.first, last)?;
        self.drop_repeated_neighbours(&mut new, &old, last);
        let new = reindent(&complete(&new, &old, margins)?, &old);
        let text = new.join(self.document.line_ending(self.first));
        (new != old && !has_mask(&text)).then_some((text, last))
    }

    fn lines(&self, first: u32, last: u32) -> Option<Vec<&str>> {
        let line = |number| self.document.line(number).filter(|line| line.len() <= MAX_LINE_BYTES);
        (last - first < MAX_LINES).then(|| (first..=last).map(line).collect())?
    }

    /// Whether the replacement is for the named range rather than the shorter quote; `None` where
    /// it cannot be told, or the range starts above the quote.
    fn is_for_range(
        &self,
        new: &[&str],
        quoted: &[&str],
        (start, end): (u32, u32),
    ) -> Option<bool> {
        let range = self.lines(start, end)?;
        let (new, quoted, range) = (joined(new), joined(quoted), joined(&range));
        let likeness = |old: &str| {
            let is_short = new.len().max(old.len()) <= MAX_COMPARED;
            is_short.then(|| strsim::normalized_levenshtein(&new, old))
        };
        let (to_quote, to_range) = (likeness(&quoted)?, likeness(&range)?);
        if to_range > to_quote {
            (to_range >= 0.5 && start == self.first).then_some(true)
        } else {
            (to_quote >= 0.5).then_some(false)
        }
    }

    /// Removes a first or last line that only repeats the line next to the replaced ones. It would
    /// otherwise be in the file twice.
    fn drop_repeated_neighbours(&self, new: &mut Vec<&str>, old: &[&str], last: u32) {
        let repeats = |line: &str, number: Option<u32>| {
            let neighbour = number.and_then(|number| self.lines(number, number));
            line.contains(char::is_alphanumeric)
                && line.trim() != "end"
                && neighbour.is_some_and(|neighbour| neighbour[0].trim() == line.trim())
                && !old.iter().any(|old| old.trim() == line.trim())
        };
        if new.len() > 1 && repeats(new[0], self.first.checked_sub(1)) {
            new.remove(0);
        }
        if new.len() > 1 && repeats(new[new.len() - 1], last.checked_add(1)) {
            new.pop();
        }
    }
}

/// The replacement's lines, without a fence, diff markers or blank lines around them.
fn clean<'a>(replacement: &'a str, old: &[&str]) -> Vec<&'a str> {
    let old_has = |marks: &[char]| old.iter().any(|line| line.trim_start().starts_with(marks));
    let is_fenced = replacement.trim_start().starts_with("```") && !old_has(&['`']);
    let code = if is_fenced { unfenced(replacement) } else { replacement };
    let mut lines: Vec<_> =
        code.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
    let is_diff = lines.iter().any(|line| line.starts_with('+'))
        && lines.iter().all(|line| line.is_empty() || line.starts_with(['+', '-', ' ']))
        && lines[0].starts_with(['+', '-']);
    if is_diff && !old_has(&['+', '-']) {
        lines.retain(|line| !line.starts_with('-'));
        for line in &mut lines {
            *line = line.get(1..).unwrap_or_default();
        }
    }
    lines
}

/// If the quote is only part of a line, adds the rest of the line to the replacement, unless the
/// replacement already includes it.
fn complete(new: &[&str], old: &[&str], margins: (usize, usize)) -> Option<Vec<String>> {
    let mut lines: Vec<_> = new.iter().map(|&line| line.to_owned()).collect();
    let (first, last) = (*old.first()?, *old.last()?);
    let start = visible(first).nth(margins.0)?.0;
    let end = visible(last).nth_back(margins.1).map(|(at, c)| at + c.len_utf8())?;
    let (before, after) = (&first[..start], &last[end..]);
    if lines.is_empty() {
        return None;
    }
    if margins == (0, 0) || is_whole(new, old, before, after) {
        return Some(lines);
    }
    let (tail, code) = (squeeze(after), joined(new));
    // The replacement may already end with the rest of the line, such as `;`. A closing bracket
    // does not show that, because it may belong to the new code.
    let is_closed = code.ends_with(&tail) && !tail.starts_with([')', ']', '}']);
    if !is_closed {
        lines.last_mut()?.push_str(after);
    }
    if margins.0 > 0 {
        lines[0] = format!("{}{}", before.trim_start(), lines[0].trim_start());
    }
    Some(lines)
}

/// Whether the replacement rewrites the whole lines, although only a part was quoted.
fn is_whole(new: &[&str], old: &[&str], before: &str, after: &str) -> bool {
    let (code, whole) = (joined(new), joined(old));
    let (head, tail) = (squeeze(before), squeeze(after));
    let quote = whole.strip_prefix(&head).and_then(|rest| rest.strip_suffix(&tail));
    let quote = quote.unwrap_or(&whole).trim();
    if !head.is_empty()
        && !quote.starts_with(&head)
        && new.iter().any(|line| squeeze(line).starts_with(&head))
    {
        return true;
    }
    if code.len().max(whole.len()) > MAX_COMPARED {
        return false;
    }
    let gain = strsim::levenshtein(&code, quote).saturating_sub(strsim::levenshtein(&code, &whole));
    let margins = head.len() + tail.len();
    margins >= 4 && gain * 10 >= margins * 7
}

fn visible(line: &str) -> impl DoubleEndedIterator<Item = (usize, char)> {
    line.char_indices().filter(|&(_, c)| !c.is_whitespace())
}

fn joined(lines: &[&str]) -> String {
    squeeze(&lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use crate::fixture::{Files, TOKEN, claim};

    /// Checks the fitted replacement. The finding claims line 1, so most cases are re-anchored
    /// first.
    #[track_caller]
    fn check(file: &str, quote: &str, replacement: &str, expected: Option<&str>) {
        let files = Files::default().added("a", file);
        let checked = files.check_one(claim("a", 1, quote).replaced_by(replacement));
        assert!(checked.line_number.is_some());
        assert_eq!(checked.replacement.as_deref(), expected);
    }

    #[test]
    fn it_gets_the_files_indentation() {
        let file = "def f():\n        return a\n";
        for given in
            ["return b", "  return b\n", "\treturn b", "+        return b", "```py\nreturn b\n```"]
        {
            check(file, "return a", given, Some("        return b"));
        }
        let guarded = Some("        if a:\n            return a\n\n        return b");
        check(file, "return a", "if a:\n    return a\n\nreturn b", guarded);
        check(file, "return a", "if a:\n            return a\n\n        return b", guarded);
        check("\tgo()\n", "go()", "if ok {\n  go()\n}", Some("\tif ok {\n\t\tgo()\n\t}"));
        check("    go()\n", "go()", "if ok:\n    go()", Some("    if ok:\n        go()"));
    }

    #[test]
    fn a_fix_of_the_indentation_itself_stands() {
        check("for a in b:\n        return a\n", "return a", "    return a", Some("    return a"));
    }

    #[test]
    fn it_gets_the_files_line_endings() {
        check("a()\r\n  b()", "b()", "c()\nd()", Some("  c()\r\n  d()"));
        check("b()\n", "b()", "c()\r\nd()\r\n", Some("c()\nd()"));
    }

    #[test]
    fn a_part_of_a_line_is_made_whole() {
        let file = "    mean = round(total / count)  # cents\n";
        let whole = Some("    mean = round(total / max(count, 1))  # cents");
        check(file, "total / count", "total / max(count, 1)", whole);
        check(file, "total / count", "mean = round(total / max(count, 1))  # cents", whole);
        check("  free(a);\n", "free(a)", "release(a)", Some("  release(a);"));
        check("  free(a);\n", "free(a)", "release(a);", Some("  release(a);"));
        check(
            "  return a / b\n",
            "a / b",
            "if not b:\n  return 0\nreturn a / b",
            Some("  if not b:\n    return 0\n  return a / b"),
        );
    }

    #[test]
    fn context_that_the_model_repeated_is_not_doubled() {
        check("open()\nread(9)\nclose()\n", "read(9)", "open()\nread(8)\nclose()", Some("read(8)"));
    }

    #[test]
    fn it_covers_the_named_range_only_if_it_was_written_for_it() {
        let files = Files::default()
            .added("a", "if count > 0:\n    total = add(total)\n    show(total)\nend()\n");
        let fit = |code| {
            let checked =
                files.check_one(claim("a", 1, "if count > 0:").ending_at(3).replaced_by(code));
            (checked.replacement.is_some(), checked.end_line)
        };
        assert_eq!(fit("if count >= 0:"), (true, None));
        assert_eq!(
            fit("if count >= 0:\n    total = add(total)\n    print(total)"),
            (true, Some(3))
        );
        assert_eq!(fit("run_everything()"), (false, Some(3)));
    }

    #[test]
    fn it_never_writes_a_mask() {
        let file = format!("connect('{TOKEN}', verify=False)\n");
        check(&file, "verify=False", "verify=True", None);
        check(&file, &file, &file.replace("False", "True"), None);
        check(
            &file,
            "'[masked:github-token]'",
            "env.TOKEN",
            Some("connect(env.TOKEN, verify=False)"),
        );
    }

    #[test]
    fn it_is_dropped_where_it_changes_nothing_or_has_no_checked_place() {
        check("  go()\n", "go()", "go()", None);
        check("start_engine(now)\nstop()\n", "start_engine(now)\n...\nstop()", "run()", None);
        let files = Files::default().edited("a", "old()\n", "new()\n");
        for quote in ["", "missing()", "old()"] {
            assert_eq!(files.check_one(claim("a", 1, quote).replaced_by("b()")).replacement, None);
        }
    }
}
