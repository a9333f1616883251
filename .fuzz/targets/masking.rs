//! Fuzzes the masking of secrets. It must keep every line and diff marker, hide every token, and
//! change nothing when it is applied a second time.
#![no_main]

use junior_review::mask::mask;

const BODY: &str = "Zq3vB8nK1xW5tR7yU2mC9dF4hJ6sL0pA8eGi";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let masked = mask(text);
    assert!(markers(&masked).eq(markers(text)));
    assert_eq!(mask(&masked), masked);
    if !text.contains(BODY) {
        assert!(!mask(&format!("{text} ghp_{BODY} {text}")).contains(BODY));
    }
});

fn markers(text: &str) -> impl Iterator<Item = Option<char>> {
    text.split('\n').map(|line| line.chars().next().filter(|c| "+- ".contains(*c)))
}
