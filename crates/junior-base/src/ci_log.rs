//! Keeps text from being read as a command by the CI system that shows it.

use std::borrow::Cow;

/// CI commands that Azure Pipelines, `TeamCity` and the runners of GitHub and Gitea obey anywhere
/// in a line.
const INLINE_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// CI commands that the runners of GitHub, Gitea and GitLab obey at the start of a line, even after
/// indentation.
const LINE_COMMANDS: [&str; 3] = ["::", "section_start:", "section_end:"];

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Breaks each workflow command with a backslash: `\::error::…`, `##vso\[task…]`. Rendered
/// Markdown does not show the backslash.
pub fn escape_commands(text: &str) -> Cow<'_, str> {
    let mut backslashes: Vec<usize> = inline_brackets(text).collect();
    let is_indent = |c: char| {
        (c.is_whitespace() && !LINE_ENDS.contains(&c)) || matches!(c, '\u{200B}' | '\u{FEFF}')
    };
    // `contains` is much faster than `match_indices`, and most texts have no command.
    for command in LINE_COMMANDS.into_iter().filter(|command| text.contains(command)) {
        for (at, _) in text.match_indices(command) {
            let before = text[..at].trim_end_matches(is_indent);
            if before.is_empty() || before.ends_with(LINE_ENDS) {
                backslashes.extend(command.find(':').map(|colon| at + colon));
            }
        }
    }
    backslashes.sort_unstable();
    edited(text, backslashes, 0, "\\")
}

/// Like [`escape_commands`], but uses a JSON escape, so that the parsed value stays the same. Only
/// inline commands need escaping, because no line of JSON can start with a command.
pub fn escape_commands_in_json(json: &str) -> Cow<'_, str> {
    edited(json, inline_brackets(json).collect(), 1, "\\u005b")
}

/// Where the `[` of each inline command is.
fn inline_brackets(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('#').filter_map(|(at, _)| {
        let is_here = |command: &&&str| {
            text.get(at..at + command.len()).is_some_and(|it| it.eq_ignore_ascii_case(command))
        };
        INLINE_COMMANDS.iter().find(is_here).map(|command| at + command.len() - 1)
    })
}

/// Replaces `removed` bytes at each of `offsets` with `new`. The offsets must be in ascending
/// order.
fn edited<'a>(text: &'a str, offsets: Vec<usize>, removed: usize, new: &str) -> Cow<'a, str> {
    if offsets.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut out, mut copied) = (String::new(), 0);
    for at in offsets {
        out.extend([&text[copied..at], new]);
        copied = at + removed;
    }
    Cow::Owned(out + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_systems_commands_are_broken_once() {
        for (text, expected) in [
            ("ok\n::error::x\n \t::stop-commands::y", "ok\n\\::error::x\n \t\\::stop-commands::y"),
            ("ok\r\u{a0}::add-mask::x", "ok\r\u{a0}\\::add-mask::x"),
            ("see ###[error]x", "see ###\\[error]x"),
            ("a ##VSO[task.complete]", "a ##VSO\\[task.complete]"),
            ("##teamcity[buildStatus]", "##teamcity\\[buildStatus]"),
            ("section_start:1:x", "section_start\\:1:x"),
            ("std::mem\n## [1.0] é\n#[test]", "std::mem\n## [1.0] é\n#[test]"),
        ] {
            assert_eq!(escape_commands(text), expected);
            assert_eq!(escape_commands(expected), expected);
        }
    }

    #[test]
    fn json_is_escaped_as_json() {
        assert_eq!(escape_commands_in_json(r#"["a ##vso[b]"]"#), r#"["a ##vso\u005bb]"]"#);
    }
}
