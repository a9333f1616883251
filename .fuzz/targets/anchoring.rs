//! Fuzzes anchoring. Any finding about any file must be kept, be placed on lines that exist, and
//! render in every format.
//!
//! The input is the old text, the new text, a quote and a replacement, with `§` between them. Its
//! length chooses the lines that the finding names, and whether the file's contents are available.
#![no_main]

use std::sync::Arc;

use junior_base::text::is_unprintable;
use junior_change::{Contents, Side, parse_diff};
use junior_review::render::{self, Footer, Screen};
use junior_review::tour::{self, Tour, TourPlace, TourStop};
use junior_review::{Anchor, Finding, Review, check};

struct Sides<'a>(Option<[&'a str; 2]>);

impl Contents for Sides<'_> {
    fn read(&self, side: Side, _: &str) -> junior_base::Result<Option<Arc<str>>> {
        Ok(self.0.map(|[old, new]| if side == Side::Old { old } else { new }.into()))
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [old, new, quote, replacement] = text.splitn(4, '§').collect::<Vec<_>>()[..] else {
        return;
    };
    let marked = |text: &str, marker| {
        text.lines().map(|line| format!("{marker}{line}\n")).collect::<String>()
    };
    let counts = [old, new].map(|text| text.lines().count());
    let header = format!("--- a/f\n+++ b/f\n@@ -1,{} +1,{} @@\n", counts[0], counts[1]);
    let Some(change) = parse_diff(header + &marked(old, '-') + &marked(new, '+')) else { return };
    let contents = Sides(text.len().is_multiple_of(2).then_some([old, new]));
    let (line, end_line) = (Some(text.len() as u32 % 5 + 1), Some(text.len() as u32 % 7 + 1));

    let claim = Finding {
        message: replacement.into(),
        file_path: Some("f".into()),
        line_number: line,
        end_line,
        quote: Some(quote.into()),
        replacement: Some(replacement.into()),
        ..Finding::default()
    };
    let review = Review { comments: vec![claim.clone(), claim], ..Review::default() };
    let review = check::check(review, &change, &contents).unwrap();
    let [finding] = &review.comments[..] else { panic!("a repeat was kept, or both were lost") };
    let last = finding.end_line.or(finding.line_number).unwrap_or(0) as usize;
    assert!(last <= counts[usize::from(finding.side == Side::New)]);
    assert!(finding.anchor != Anchor::Confirmed || finding.line_number == line);
    if let Some(code) = &finding.replacement {
        assert!(matches!(finding.anchor, Anchor::Confirmed | Anchor::Moved));
        assert!(finding.side == Side::New && !code.contains("[masked:"));
    }

    let place = TourPlace {
        file: "f".into(),
        line,
        end_line,
        quote: Some(quote.into()),
        ..TourPlace::default()
    };
    let stops = vec![TourStop { anchors: vec![place], ..TourStop::default() }];
    let tour = tour::check(Tour { stops, ..Tour::default() }, &change, &contents).unwrap();
    let (footer, screen) = (Footer::default(), Screen { width: 40, color: false });
    for shown in [
        render::terminal(&review, &footer, &change, &contents, screen),
        render::markdown(&review, &footer),
        render::tour_terminal(&tour, &footer, screen),
    ] {
        assert!(!shown.contains(is_unprintable));
    }
});
