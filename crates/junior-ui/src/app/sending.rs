//! Previews the review, and sends it as feedback, an approval or comments on a pull request.

use std::collections::HashSet;

use junior_base::{Digest, Failure, Result};
use junior_engine::Host;
use junior_review::render::Footer;
use serde::{Deserialize, Serialize};

use super::App;
use crate::feedback::Feedback;
use crate::results::Results;
use crate::view::Quiet;

/// How the user ended the review.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// The user sent feedback. This is its Markdown, which is safe to print on a terminal.
    Feedback(String),
    Approved,
}

/// How the user ends the review: by sending feedback, or by approving the change.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Ending"))]
pub(crate) enum Verdict {
    Feedback,
    Approve,
}

/// The feedback that ending the review would send. `GET feedback` returns it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Preview {
    markdown: String,
    /// How many findings and comments the feedback has.
    count: usize,
    /// A hash of `markdown`. Pass it to `POST finish` or `POST post`, so that the server sends
    /// nothing if the feedback has changed.
    digest: String,
    /// The headings of the findings and comments that seem to contain a secret. Posting them to a
    /// pull request masks the secret.
    masked: Vec<String>,
}

impl Ending {
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Feedback(_) => Verdict::Feedback,
            Self::Approved => Verdict::Approve,
        }
    }
}

impl App {
    pub(crate) fn preview(&self, undecided: bool) -> Result<Preview> {
        let (feedback, _) = self.feedback(undecided)?;
        let markdown = feedback.letter(&self.view());
        let digest = Digest::new().part(&markdown).hex()[..16].to_owned();
        Ok(Preview { markdown, count: feedback.count(), digest, masked: feedback.masked() })
    }

    /// Whether the files and the notes are still those of the preview with this digest.
    pub(crate) fn is_as_previewed(&self, digest: &str, undecided: bool) -> Result<bool> {
        Ok(!self.is_stale(&self.view()) && self.preview(undecided)?.digest == digest)
    }

    pub(crate) fn markdown(&self, keys: &HashSet<String>) -> Result<String> {
        let findings = self.results()?.findings;
        let wanted =
            findings.iter().filter(|shown| shown.keys.iter().any(|key| keys.contains(key)));
        Ok(Feedback::of_findings(wanted, &self.view().draft.read()?).markdown())
    }

    pub(crate) fn finish(&self, verdict: Verdict, undecided: bool) -> Result<()> {
        let _turn = self.busy.lock();
        let ending = match verdict {
            Verdict::Approve => Ending::Approved,
            Verdict::Feedback => match self.preview(undecided)? {
                Preview { count: 0, .. } => return Err(nothing_to_send()),
                Preview { markdown, .. } => Ending::Feedback(markdown),
            },
        };
        self.ending.set(ending).map_err(|_| Failure::usage("the review has ended already"))?;
        self.signal.progress();
        Ok(())
    }

    /// Posts the review to the pull request. Returns a note that says what was posted.
    pub(crate) fn post(&self, undecided: bool) -> Result<String> {
        let _turn = self.busy.lock();
        let view = self.view();
        view.session.setup().require_pull_request()?;
        let (feedback, results) = self.feedback(undecided)?;
        if feedback.count() == 0 {
            return Err(nothing_to_send());
        }
        let host = Host { frontend: &Quiet, cancel: &self.cancel };
        Ok(view
            .session
            .setup()
            .publish_review(&feedback.review(&results), &self.footer(), host)?
            .note)
    }

    fn feedback(&self, undecided: bool) -> Result<(Feedback, Results)> {
        let view = self.view();
        let draft = view.draft.read()?;
        let results = Results::of(&self.runs.list(), &view, &draft);
        Ok((Feedback::of(&results, &draft, &view, undecided), results))
    }

    fn footer(&self) -> Footer {
        let (runs, view) = (self.runs.list(), self.view());
        let footers: Vec<_> =
            runs.iter().filter_map(|run| Some(run.shown(&view)?.record.footer())).collect();
        let mut models: Vec<_> = footers.iter().filter_map(|footer| footer.model.clone()).collect();
        models.sort_unstable();
        models.dedup();
        Footer {
            harness: "review page".into(),
            model: Some(models.join(", ")).filter(|models| !models.is_empty()),
            input_tokens: footers.iter().map(|footer| footer.input_tokens).sum(),
            output_tokens: footers.iter().map(|footer| footer.output_tokens).sum(),
        }
    }
}

fn nothing_to_send() -> Failure {
    Failure::usage("there is no finding or comment to send").hint("write a comment, or approve")
}
