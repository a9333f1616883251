//! The stages in which a model judges the findings: rank and verify. If their calls fail on every
//! model, the findings stand as they were found, and a notice says so.

use std::collections::HashSet;

use junior_base::Result;
use junior_harness::{Harness, Request};
use junior_review::verify::Verification;
use junior_review::{Finding, Review, compose, ranking, verify};
use serde_json::Value;

use super::ReviewPipeline;
use crate::calls::{Accept, CallResult, ModelCall};
use crate::{LaterStage, Progress};

/// A function that builds a stage's messages. It takes the maximum characters per message and the
/// answers so far, and covers only what those have not answered.
type Messages<'a, T> = &'a dyn Fn(Option<usize>, &[T]) -> Result<Vec<String>>;

/// The results of one stage's calls.
struct StageAnswers<T> {
    answers: Vec<T>,
    /// The reasons for the answers that are missing.
    skipped: Vec<String>,
    /// A notice for each time that a fallback took over.
    notices: Vec<String>,
}

impl ReviewPipeline<'_> {
    /// Asks a model to merge duplicate findings and rank them. Returns the reasons if that could
    /// not be done.
    pub(super) fn rank(&self, review: &mut Review) -> Result<Vec<String>> {
        if review.comments.len() < 2 {
            return Ok(Vec::new());
        }
        self.host.progress(Progress::Ranking { findings: review.comments.len() });
        let messages: Messages<'_, _> =
            &|cap, _| Ok(vec![compose::ranking::user_message(&review.comments, self.subject, cap)]);
        let asked = self.ask(LaterStage::Ranking, &ranking::schema(), messages, &ranking::read)?;
        for answer in &asked.answers {
            ranking::apply(review, answer, self.contents)?;
        }
        Ok(self.report(review, asked, "repeats may remain"))
    }

    /// Asks the model to check each finding that will be shown, and dismisses those that it
    /// disproves. Returns why any went unverified.
    pub(super) fn verify(&self, review: &mut Review) -> Result<Vec<String>> {
        let shown: Vec<&Finding> =
            review.comments.iter().filter(|finding| !self.policy.hides(finding)).collect();
        if shown.is_empty() {
            return Ok(Vec::new());
        }
        self.host.progress(Progress::Verifying { findings: shown.len() });
        let messages: Messages<'_, Vec<Verification>> = &|cap, answers| {
            let judged: HashSet<&String> = answers.iter().flatten().map(|it| &it.id).collect();
            let open: Vec<_> =
                shown.iter().copied().filter(|it| !judged.contains(&it.id)).collect();
            compose::verification::user_messages(&open, self.subject, self.contents, cap)
        };
        let asked =
            self.ask(LaterStage::Verification, &verify::schema(), messages, &verify::read)?;
        verify::apply(review, &asked.answers.concat());
        Ok(self.report(review, asked, "findings stand unverified"))
    }

    /// Asks the stage's model, and then each fallback about what is still open.
    fn ask<T: Send>(
        &self,
        stage: LaterStage,
        schema: &Value,
        messages: Messages<'_, T>,
        accept: Accept<'_, T>,
    ) -> Result<StageAnswers<T>> {
        let (mut answers, mut notices, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        let (name, system_prompt) = (stage.name(), stage.system_prompt(self.plan));
        let mut models = self.plan.models_for(stage).into_iter().peekable();
        while let Some(harness) = models.next() {
            let request = |message| Request {
                system_prompt: Some(system_prompt.clone()),
                user_message: self.caller.redactor().mask_credentials(message),
                schema: schema.clone(),
            };
            let cap = self.cap_for(harness, &system_prompt);
            let requests: Vec<Request> =
                messages(cap, &answers)?.into_iter().map(request).collect();
            let has_fallback = models.peek().is_some();
            let call = |request| ModelCall { harness, request, has_fallback };
            let calls: Vec<ModelCall<'_>> = requests.iter().map(call).collect();
            let mut failures = Vec::new();
            for result in self.caller.ask_all(name, &calls, accept)? {
                match result {
                    CallResult::Answered(answer) => answers.push(answer),
                    CallResult::Failed(failed) => failures.push(failed),
                    CallResult::OverBudget => {
                        skipped.push(format!("{name} did not fit the token budget"));
                    }
                }
            }
            if let Some((failed, next)) =
                failures.iter().find(|it| it.allows_fallback()).zip(models.peek())
            {
                notices.push(self.caller.fall_back(harness.profile(), next.profile(), failed));
                skipped.clear();
                continue;
            }
            for failed in failures {
                failed.failure.hint.into_iter().for_each(|hint| self.host.note(hint));
                skipped.push(format!("{name} failed: {}", failed.failure.message));
            }
            break;
        }
        skipped.dedup();
        Ok(StageAnswers { answers, skipped, notices })
    }

    /// The most characters in one message to this model.
    fn cap_for(&self, harness: &dyn Harness, system_prompt: &str) -> Option<usize> {
        if harness.profile().is_same_model(self.plan.profile()) {
            return self.plan.cap;
        }
        let window = harness.profile().max_request_chars;
        let room = window.map(|window| window.saturating_sub(system_prompt.len()));
        self.max_diff_chars.into_iter().chain(room).min()
    }

    /// Adds a stage's notices to the review, and returns the reasons for its missing answers.
    fn report<T>(&self, review: &mut Review, asked: StageAnswers<T>, effect: &str) -> Vec<String> {
        asked.notices.into_iter().for_each(|notice| review.notice(notice));
        for why in &asked.skipped {
            self.warn(review, format!("{effect}, because {why}"));
        }
        asked.skipped
    }
}
