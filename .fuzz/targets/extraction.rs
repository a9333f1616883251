//! Fuzzes the extraction of JSON from a model's answer. Any text must be parsed or refused, and
//! text that is only JSON must be returned unchanged.
#![no_main]

#[path = "../../crates/junior-harness/src/extract/mod.rs"]
mod extract;

use junior_review::agent::Agent;
use junior_review::{answer, tour, verify};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let schema = json!({"properties": {"summary": {}, "comments": {}}});
    let extracted = extract::extract(text, &schema);
    if let Ok(whole @ Value::Object(_)) = extract::json::parse(text) {
        assert_eq!(extracted.as_ref(), Ok(&whole));
    }
    let Ok(value) = extracted else { return };
    if let Ok(review) = answer::read(value.clone()) {
        assert!(review.dismissed.is_empty() && review.not_reviewed.is_empty());
        assert!(review.comments.iter().all(|one| one.id.is_empty() && one.line_number != Some(0)));
    }
    for agent in [Agent::Claude, Agent::Codex] {
        if let Ok(review) = agent.read(value.clone()) {
            assert_eq!(
                agent.restore(agent.raw(&review)).unwrap().comments.len(),
                review.comments.len()
            );
        }
    }
    assert!(!tour::read(value.clone()).is_ok_and(|tour| tour.stops.is_empty()));
    let _ = verify::read(value);
});
