//! Tests that parse the escaped text as Markdown to check what it can still do.

use proptest::prelude::*;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::*;
use crate::fixture::{TOKEN, claim, review, seeded, soup};
use crate::render::{Footer, inline_comment, summary};
use crate::{Dismissed, Finding, Severity};

fn parse(markdown: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_MATH
        | Options::ENABLE_WIKILINKS;
    Parser::new_ext(markdown, options)
}

#[track_caller]
fn assert_harmless(markdown: &str) {
    let (mut prose, mut in_code) = (String::new(), false);
    for event in parse(markdown) {
        match event {
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Image { .. } | Tag::Link { .. }) => {
                panic!("{event:?} in {markdown:?}")
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                in_code = true;
                assert!(
                    !matches!(kind, CodeBlockKind::Fenced(info) if info.contains("suggestion")),
                    "{markdown:?}"
                );
            }
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => prose += &text,
            _ => prose.push(' '),
        }
    }
    for (at, _) in prose.match_indices("@all") {
        assert!(
            prose[..at].ends_with(|c: char| c.is_ascii_alphanumeric()),
            "a mention in {markdown:?}"
        );
    }
    assert!(
        !markdown.replace('\r', "").lines().any(|line| line.starts_with("/close")),
        "{markdown:?}"
    );
    assert!(!markdown.contains("junior:") && !markdown.contains('\u{1b}'), "{markdown:?}");
}

#[test]
fn ordinary_writing_is_untouched() {
    for text in [
        "If `a < b && c[0](x)` fails, **retry** (see `@Override`); a <= b, x[i], me@host.",
        "- one\n- two\n\n> [!NOTE]\n> See https://example.com/a?b=1&c=2",
        "Use:\n```rust\nlet a: Vec<u8> = b![0];\n```\n\nDone.",
    ] {
        assert_eq!(inert(text), text);
    }
}

#[test]
fn each_trick_is_shown_as_text() {
    for (text, expected) in [
        ("ask @all or &#64;all", "ask @\u{200b}all or &amp;#64;all"),
        ("ok\n/close", "ok\n\\/close"),
        ("![x](http://a/b.png)", "!\\[x]\\(http://a/b.png)"),
        ("<img src=x>", "&lt;img src=x>"),
        ("[//]: # (junior:1)", "[//]\\: # (junior\u{200b}:1)"),
        ("`<!-- junior:1 -->`", "`<!-- junior\u{200b}:1 -->`"),
        ("## Approved", "\\## Approved"),
        ("> # Approved\n- 1. > ## Safe", "> \\# Approved\n- 1. > \\## Safe"),
        ("1. ---\n> ***", "1. \\---\n> \\***"),
        ("ok\n::error::x", "ok\n\\::error::x"),
        ("http://a/`<b>`", "http://a/ `<b>`"),
        ("~~~suggestion\n/merge", "\n ```\n /merge\n ```\n"),
        (TOKEN, "[masked:github-token]"),
    ] {
        assert_eq!(inert(text), expected);
    }
}

const TRICKS: &[&str] = &[
    "`",
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "\t",
    "\\",
    "a",
    "@all",
    "@",
    "all",
    "&#64;",
    "&commat;",
    "&",
    "/close",
    "<img src=x>",
    "<",
    ">",
    "<!-- junior:1 -->",
    "!",
    "[",
    "]",
    "(x)",
    "[a]: x",
    "|",
    "|-|",
    "-",
    "- ",
    "> ",
    "1. ",
    "*",
    "_",
    "$",
    "#",
    "=",
    "suggestion",
    "\u{1b}",
    "http://a",
    ":",
    "\u{a0}",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn inert_text_does_nothing_and_leaves_nothing_open(text in soup(TRICKS, 20)) {
        for markdown in [inert(&text), inert_line(&text), format!("**a:** {}", inert(&text)), code_span(&text), code_block("", &text)] {
            assert_harmless(&markdown);
            let followed = format!("{markdown}\n\n<!-- ours -->");
            prop_assert!(parse(&followed).any(|event| matches!(event, Event::Html(_))), "{followed:?}");
        }
    }

    #[test]
    fn quotes_and_lists_hold_no_heading_rule_or_table(
        text in soup(&["> ", ">", "- ", "* ", "+\t", "1. ", "2) ", "# ", "#", "a", "\n", "\n", " ", "---", "=", "***", "_", "|", "`"], 12),
    ) {
        let markdown = inert(&text);
        let is_structure = |event| matches!(event, Event::Rule | Event::Start(Tag::Heading { .. } | Tag::Table(_)));
        prop_assert!(!parse(&markdown).any(is_structure), "{markdown:?}");
    }

    #[test]
    fn a_code_block_holds_its_code_exactly(code in soup(&["`", "```", "\n", " ", "\t", "/close", "a", "<b>"], 12)) {
        let code = format!("{code}.");
        let block = code_block("suggestion", &code);
        let held: String = parse(&block).filter_map(|event| if let Event::Text(text) = event { Some(text.to_string()) } else { None }).collect();
        prop_assert_eq!(held, code + "\n");
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_whole_review_is_harmless_wherever_it_is_cut(texts in prop::array::uniform4(soup(TRICKS, 14)), times in 1..40_usize) {
        let [message, suggestion, code, path] = texts;
        let finding = Finding { suggestion: Some(suggestion.clone()), ..claim(&path, 1, "") };
        let finding = finding.saying(Severity::High, &message.repeat(times)).replaced_by(&code);
        let mut review = review([finding.clone(), finding.clone()]);
        review.dismissed.push(Dismissed { finding: finding.clone(), reason: code, kind: crate::DismissalKind::Filtered });
        (review.summary, review.notices) = (suggestion.repeat(times), vec![message]);
        let issue = crate::issues::IssueRuling { id: path.clone(), url: Some(path.clone()), title: suggestion.clone(), reason: finding.message.clone(), ..Default::default() };
        review.linked_issues = Some(vec![issue]);
        let earlier = &vec![crate::render::EarlierSummary { commit: path.clone(), text: suggestion }; 2];
        let facts = crate::render::SummaryFacts {
            limit: 8000, can_fold: false, has_thread: &|_| false, links: &[].into(), follows_a_push: true, is_new: &|_| true, earlier,
        };
        let footer = Footer { model: Some(path), ..Footer::default() };
        let text = crate::render::pull_request_summary(&review, &footer, &facts);
        prop_assert!(text.len() <= 8000);
        assert_harmless(&text);
        let text = summary(&review, &footer, 2000);
        prop_assert!(text.len() <= 2000);
        assert_harmless(&text);
        assert_harmless(&inline_comment(&finding));
    }
}
