//! Fuzzes markers. A marker must parse back to what was written, whatever text is above it, and a
//! model's text must never parse as one.
#![no_main]
#![allow(dead_code)]

#[path = "../../crates/junior-forge/src/conversation/reply_state.rs"]
mod conversation;
#[path = "../../crates/junior-forge/src/marker.rs"]
mod marker;
#[path = "../../crates/junior-forge/src/wrapper.rs"]
mod wrapper;

/// A stand-in for the `forges` module. The marker code needs only the markup that hides a marker.
mod forges {
    use crate::wrapper::MarkerWrapper;

    pub(crate) struct ForgeKind(pub MarkerWrapper);

    impl ForgeKind {
        pub(crate) fn marker_wrapper(&self) -> MarkerWrapper {
            self.0
        }
    }
}

mod thread {
    pub(crate) type CommentId = String;
}

use marker::{Marker, SummaryState};
use wrapper::{MarkerWrapper, strip};

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(text.starts_with(strip(text)));
    assert_eq!(Marker::read(&junior_review::markdown::inert(text)), None);
    let ours = Marker::Summary(SummaryState { summary: text.into(), ..SummaryState::default() });
    let has_state = |read: &Marker| matches!(read, Marker::Finding(_) | Marker::Summary(_));
    for marker in Marker::read(text).into_iter().filter(has_state).chain([ours]) {
        for wrapper in [MarkerWrapper::HtmlComment, MarkerWrapper::LinkDefinition] {
            let comment = format!("{text}{}", marker.tail(forges::ForgeKind(wrapper)));
            assert_eq!(Marker::read(&comment).as_ref(), Some(&marker));
            assert_eq!(strip(&comment), text.trim_end());
        }
    }
});
