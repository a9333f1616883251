//! Removes the thinking that some servers leave in a reasoning model's reply. It may hold drafts of
//! the answer, which must not be taken for it.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::json;

/// The marks that open and close thinking, in any case.
const MARKS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reason>", "</reason>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<analysis>", "</analysis>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|think|>", "<|/think|>"),
    ("<|thinking|>", "<|/thinking|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final"),
    // The same, from a server that drops the special tokens.
    ("assistantanalysis", "assistantfinal"),
    ("thinking...\n", "...done thinking."),
    ("here is my thought process:", "here is my response:"),
    ("```thinking\n", FENCE_END),
    ("```thought\n", FENCE_END),
    ("```think\n", FENCE_END),
];

const FENCE_END: &str = "\n```\n";

/// The most marks that are processed in one reply. The limit keeps the work linear.
const MAX_MARKS: usize = 64;

/// The reply without its thinking. A mark inside a JSON object or a code span is only text.
pub(crate) fn without_thinking(reply: &str) -> Cow<'_, str> {
    let reply = reply.trim();
    let (mut kept, mut copied, mut from) = (String::new(), 0, 0);
    for _ in 0..MAX_MARKS {
        let Some((at, (open, close))) = next_mark(reply, from) else { break };
        let rest = &reply[at..];
        from = reply.ceil_char_boundary(at + 1);
        if !starts_with(rest, open) {
            // The chat template wrote the opening mark, so the reply has only the closing one.
            if copied == 0 && rest.contains('{') {
                (copied, from) = (at + close.len(), at + close.len());
            }
        } else if let Some(offset) = find(rest, close) {
            kept.push_str(&reply[copied..at]);
            (copied, from) = (at + offset + close.len(), at + offset + close.len());
        } else if at == 0 && open.starts_with(['<', '[', '◁']) {
            // The reply was cut off while the model was still thinking.
            return "".into();
        }
    }
    if kept.is_empty() { reply[copied..].trim().into() } else { (kept + &reply[copied..]).into() }
}

/// Where the next opening or closing mark is, and the pair that it belongs to.
fn next_mark(reply: &str, from: usize) -> Option<(usize, (&'static str, &'static str))> {
    let (mut at, mut parsed_to) = (from, from);
    loop {
        at += reply[at..].find(['{', '<', '[', '◁', '`', '.', 'a', 'h', 'H', 't', 'T'])?;
        let rest = &reply[at..];
        if at >= parsed_to
            && let Some(length) = json::object_length(rest)
        {
            parsed_to = at + length;
            if serde_json::from_str::<IgnoredAny>(&rest[..length]).is_ok() {
                at += length;
                continue;
            }
        }
        let is_here = |(open, close): &&(&str, &str)| {
            starts_with(rest, open) || (*close != FENCE_END && starts_with(rest, close))
        };
        // Inside a broken object, a mark counts only at the start of a line, where it cannot be
        // part of a JSON string.
        let before = &reply[..at];
        let is_text = before.ends_with('`') || (at < parsed_to && !before.ends_with('\n'));
        if !is_text && let Some(&marks) = MARKS.iter().find(is_here) {
            return Some((at, marks));
        }
        at = reply.ceil_char_boundary(at + 1);
    }
}

fn starts_with(text: &str, mark: &str) -> bool {
    text.as_bytes()
        .get(..mark.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(mark.as_bytes()))
}

fn find(text: &str, mark: &str) -> Option<usize> {
    text.as_bytes().windows(mark.len()).position(|part| part.eq_ignore_ascii_case(mark.as_bytes()))
}
