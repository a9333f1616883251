//! The state that a CLI's events build up, in one form for all the CLIs.

use std::path::{MAIN_SEPARATOR_STR, Path};

use junior_base::text::excerpt;
use junior_harness::{Activity, Usage};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::error::CliErrorKind;
use super::text_of;

/// The state of one run of a CLI, which its events update.
pub(super) struct Transcript<'a> {
    /// The answer. It is set only once the CLI has said that its turn is over.
    pub(super) answer: Option<String>,
    /// The model's latest text or attempted answer, which is saved if no final answer comes.
    pub(super) draft: Option<String>,
    pub(super) usage: Usage,
    pub(super) model: Option<String>,
    pub(super) error: Option<(CliErrorKind, String)>,
    /// The parse error of an event that could not be read, unless a later event has made it
    /// irrelevant.
    pub(super) unreadable: Option<String>,
    /// Whether there is nothing more to wait for, so that the CLI can be stopped.
    pub(super) is_over: bool,
    /// Whether any shell command of the agent's has succeeded.
    pub(super) has_run_a_command: bool,
    strikes: Option<(CliErrorKind, u32)>,
    copy: &'a Path,
    report: &'a dyn Fn(Activity),
}

impl<'a> Transcript<'a> {
    pub(super) fn new(copy: &'a Path, report: &'a dyn Fn(Activity)) -> Self {
        Self {
            answer: None,
            draft: None,
            usage: Usage::default(),
            model: None,
            error: None,
            unreadable: None,
            is_over: false,
            has_run_a_command: false,
            strikes: None,
            copy,
            report,
        }
    }

    pub(super) fn report(&self, activity: fn(String) -> Activity, text: &str) {
        (self.report)(activity(excerpt(&relative(text, self.copy), 300)));
    }

    pub(super) fn fail(&mut self, complaint: &str) {
        self.error = Some((CliErrorKind::of(complaint), complaint.into()));
    }

    /// Handles a model that reached its token limit. A complete JSON object is still accepted.
    pub(super) fn reached_limit(&mut self, text: String) {
        if text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(&text).is_ok() {
            self.answer = Some(text);
        } else {
            self.error = Some((CliErrorKind::CutShort, String::new()));
        }
    }

    /// Counts an error that the CLI would keep retrying, and ends the run after `limit` in a row.
    pub(super) fn strike(&mut self, error: CliErrorKind, complaint: &str, limit: u32) {
        let earlier = self.strikes.filter(|(kind, _)| *kind == error).map_or(0, |(_, n)| n);
        self.strikes = Some((error, earlier + 1));
        if earlier + 1 >= limit {
            self.error = Some((error, complaint.into()));
            self.is_over = true;
        }
    }

    /// Handles the CLI's notice that it is retrying a request. A login error is retried only once,
    /// which is enough to refresh a token.
    pub(super) fn retrying(&mut self, complaint: &str) {
        match CliErrorKind::of(complaint) {
            CliErrorKind::Login => self.strike(CliErrorKind::Login, complaint, 2),
            error => {
                if error == CliErrorKind::Unreachable {
                    self.strike(error, complaint, 4);
                }
                self.report(Activity::Warning, &format!("retrying after: {complaint}"));
            }
        }
    }

    /// Resets the count of errors after the model has responded. Schema errors keep their count.
    pub(super) fn heard_from_model(&mut self) {
        self.strikes = self.strikes.filter(|(error, _)| *error == CliErrorKind::BrokeSchema);
    }
}

/// Makes paths in the copy relative to it, in plain text and in JSON text alike.
pub(super) fn relative(text: &str, copy: &Path) -> String {
    let plain = text_of(copy);
    let json = Value::from(plain.as_str()).to_string();
    let json_separator = MAIN_SEPARATOR_STR.replace('\\', r"\\");
    let mut spellings = vec![
        (json[1..json.len() - 1].to_owned(), json_separator.as_str()),
        (plain.replace('/', r"\/"), r"\/"),
        (plain.replace('\\', "/"), "/"),
        (plain.clone(), MAIN_SEPARATOR_STR),
    ];
    // On macOS `/tmp` and `/var` are links into `/private`.
    spellings.extend(plain.strip_prefix("/private").map(|short| (short.to_owned(), "/")));
    spellings.iter().fold(text.to_owned(), |text, (folder, separator)| {
        text.replace(&format!("{folder}{separator}"), "").replace(folder, ".")
    })
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_copy_s_path_goes_however_it_is_spelt() {
        let copy = Path::new("/private/tmp/x/project");
        let said = r"/private/tmp/x/project/a.py, /tmp/x/project/b, \/private\/tmp\/x\/project\/c";
        assert_eq!(relative(said, copy), "a.py, b, c");
        assert_eq!(relative("in /private/tmp/x/project only", copy), "in . only");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn an_answer_stays_json(parent in "[a-z \"é\\\\]{1,8}", file in "[a-z \"/\\\\]{1,12}") {
            let copy = format!("/{parent}/junior-scratch-1/project");
            let answer = json!({"file": format!("{copy}/{file}")}).to_string();
            let mended: Value = serde_json::from_str(&relative(&answer, Path::new(&copy))).unwrap();
            prop_assert_eq!(mended, json!({"file": file}));
        }
    }
}
