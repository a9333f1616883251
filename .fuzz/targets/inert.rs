//! Fuzzes `inert`, which makes Markdown safe to post. Its output must have no HTML, link, image or
//! mention, and no unclosed block.
#![no_main]

use junior_review::markdown::inert;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let markdown = format!("{}\n\n<!-- ours -->", inert(text));
    assert!(!markdown.lines().any(|line| line.starts_with("/close")));
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    let (mut html, mut prose, mut in_code) = (String::new(), String::from(" "), false);
    for event in Parser::new_ext(&markdown, options) {
        match event {
            Event::Start(Tag::Image { .. } | Tag::Link { .. }) => panic!("{markdown:?}"),
            Event::Html(tag) | Event::InlineHtml(tag) => html += &tag,
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => prose += &text,
            _ => prose.push(' '),
        }
    }
    assert_eq!(html, "<!-- ours -->", "{markdown:?}");
    assert!(!prose.contains(" @all"), "{markdown:?}");
});
