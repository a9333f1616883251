//! Quotes untrusted text in a prompt so that it cannot be mistaken for the prompt's own structure.

use std::fmt::Write;

use junior_base::text::{excerpt, is_unprintable};

use crate::mask::mask;

/// Appends the chunks inside a fence that none of them can close.
pub(super) fn push_block(out: &mut String, label: &str, chunks: &[impl AsRef<str>]) {
    let longest = chunks.iter().map(|chunk| longest_backtick_run(chunk.as_ref())).max();
    let fence = "`".repeat((longest.unwrap_or(0) + 1).max(3));
    // Reserve room for later text too. Growing a string that holds a whole diff doubles its memory.
    out.reserve(chunks.iter().map(|chunk| chunk.as_ref().len() + 1).sum::<usize>() + 1024);
    let _ = writeln!(out, "{fence}{label}");
    for chunk in chunks {
        out.push_str(chunk.as_ref());
        if !out.ends_with('\n') {
            out.push('\n');
        }
    }
    let _ = writeln!(out, "{fence}");
}

/// Appends someone's prose: masked, cut to `limit` characters, and with nothing that looks like
/// one of our headings.
pub(super) fn push_prose(out: &mut String, text: &str, limit: usize) {
    let text = clipped(&mask(text.trim()), limit).replace("\r\n", "\n").replace('\r', "\n");
    let indent = if text.starts_with('#') { "    " } else { "" };
    push_block(out, "untrusted", &[format!("{indent}{}", text.replace("\n#", "\n    #"))]);
}

pub(super) fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{} [cut for length]", &text[..end]),
        None => text.to_owned(),
    }
}

/// A name as a code span on one line.
pub(super) fn span(name: &str) -> String {
    let mut line = String::with_capacity(name.len());
    for c in mask(name).chars() {
        if is_unprintable(c) || matches!(c, '\n' | '\u{2028}' | '\u{2029}') {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    match longest_backtick_run(&line) {
        0 => format!("`{line}`"),
        run => format!("{ticks} {line} {ticks}", ticks = "`".repeat(run + 1)),
    }
}

/// Masks a title and shortens it to one line, for use in a heading.
pub(super) fn one_line(text: &str) -> String {
    excerpt(&mask(text), 300)
}

fn longest_backtick_run(text: &str) -> usize {
    let (mut longest, mut run, mut previous) = (0, 0, None);
    for position in memchr::memchr_iter(b'`', text.as_bytes()) {
        run = if previous == position.checked_sub(1) { run + 1 } else { 1 };
        longest = longest.max(run);
        previous = Some(position);
    }
    longest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;

    fn starts(markdown: &str) -> Vec<Tag<'_>> {
        Parser::new(markdown)
            .filter_map(|event| if let Event::Start(tag) = event { Some(tag) } else { None })
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn prose_neither_leaves_its_fence_nor_poses_as_a_heading(text in "(`|```|~~~|### Diff|\n|\r| |a){0,30}") {
            let mut message = String::new();
            push_prose(&mut message, &text, 1000);
            prop_assert!(!message.lines().any(|line| line.starts_with('#')));
            message.push_str("# Ours\n");
            let tags = starts(&message);
            let ours_follows = matches!(tags[..], [Tag::CodeBlock(_), Tag::Heading { .. }]);
            prop_assert!(ours_follows, "{message}");
        }

        #[test]
        fn a_name_is_one_code_span(name in "(`|``|\n|\r|# |\\*|a){1,12}") {
            let line = format!("x {}", span(&name));
            let events: Vec<_> = Parser::new(&line).collect();
            prop_assert!(matches!(events[..], [_, Event::Text(_), Event::Code(_), _]), "{line}");
        }
    }
}
