//! Fuzzes the front matter parser. A prompt's body must be a suffix of its file, and the whole file
//! if there is no front matter.
#![no_main]
#![allow(dead_code)]

#[path = "../../crates/junior-settings/src/front_matter.rs"]
mod front_matter;
#[path = "../../crates/junior-settings/src/scalar.rs"]
mod scalar;
#[path = "../../crates/junior-settings/src/yaml.rs"]
mod yaml;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let saved = junior_base::text::decode(bytes);
    for text in [format!("---\n{saved}\n---\nBody."), saved] {
        let Ok(file) = front_matter::parse(&text) else { continue };
        assert!(text.trim_end().ends_with(file.body));
        assert!(text.trim_start().starts_with("---") || file.body == text.trim());
    }
});
