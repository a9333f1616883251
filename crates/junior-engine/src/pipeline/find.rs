//! The find and anchor stages: asks each reviewer for findings, pass after pass, and checks each
//! answer against the code. The files of a call that fails go to the next fallback.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use junior_base::Result;
use junior_harness::Request;
use junior_review::check::{self, PartReview};
use junior_review::compose::known_findings;
use junior_review::history::answer::{self as history_answer, EarlierRuling};
use junior_review::{Finding, FindingSource, Review, answer, issues, verdict};
use serde_json::Value;

use super::found::{Found, Reading};
use super::{ReviewPipeline, findings_key};
use crate::calls::{CallResult, FailedCall, ModelCall};
use crate::plan::MAX_FOUND_SO_FAR_BYTES;
use crate::records::FIND_STAGE;
use crate::{Plan, PlannedCall, Progress};

type FindAnswer = (Review, Vec<EarlierRuling>);

/// Which call a result belongs to.
#[derive(Clone, Copy)]
struct CallPlace {
    /// An index into [`Found::readings`].
    reading: usize,
    part: usize,
    pass: usize,
}

impl<'a> ReviewPipeline<'a> {
    /// Runs every pass of every reviewer, and collects the answers. Failed calls cause an error
    /// only if no call was answered.
    pub(super) fn find(&self) -> Result<Found<'a>> {
        let mut found = Found::new(self.plan);
        for pass in 0..self.passes() {
            if pass > 0 {
                self.host.progress(Progress::LookingAgain { pass: pass + 1 });
            }
            // Run the fallbacks for this pass before starting the next, so that a limited token
            // budget is spent on reading every file once first.
            let mut round = 0..found.readings.len();
            while !round.is_empty() {
                let failed = self.ask_round(&mut found, round.clone(), pass)?;
                for of_one in failed.chunk_by(|a, b| a.0.reading == b.0.reading) {
                    self.hand_over(&mut found, of_one)?;
                }
                round = round.end..found.readings.len();
            }
        }
        if found.answers.is_empty() {
            let handed_over = found.readings.iter().flat_map(|reading| reading.parts.values());
            let handed_over = handed_over.filter_map(|part| part.failure.as_ref());
            if let Some(failure) = found.failures.iter().chain(handed_over).next() {
                return Err(failure.clone());
            }
        }
        found.name_reporters();
        Ok(found)
    }

    fn passes(&self) -> usize {
        self.plan.reading_calls().map(|call| call.pass + 1).max().unwrap_or(0)
    }

    /// Makes one pass's calls for these readings, all at once. Returns those that failed.
    fn ask_round(
        &self,
        found: &mut Found<'_>,
        readings: Range<usize>,
        pass: usize,
    ) -> Result<Vec<(CallPlace, FailedCall)>> {
        let (mut places, mut requests) = (Vec::new(), Vec::new());
        for index in readings {
            let reading = &found.readings[index];
            let is_due = |call: &&PlannedCall| {
                call.pass == pass
                    && !reading.parts.get(&call.part).is_some_and(|it| it.is_handed_over)
            };
            for call in reading.plan().calls.iter().filter(is_due) {
                places.push((
                    CallPlace { reading: index, part: call.part, pass },
                    call.paths.clone(),
                ));
                requests.push((reading.plan(), request(call, reading, found)));
            }
        }
        let calls = requests.iter().map(|(plan, request)| ModelCall {
            harness: &*plan.harness,
            request,
            has_fallback: !plan.fallbacks.is_empty(),
        });
        let calls: Vec<ModelCall<'_>> = calls.collect();
        let results = self.caller.ask_all(FIND_STAGE, &calls, &|value| self.read(value))?;
        self.host.progress(Progress::Checking);

        let mut failures = Vec::new();
        for ((place, paths), result) in places.into_iter().zip(results) {
            let part = found.readings[place.reading].parts.entry(place.part).or_default();
            part.paths = paths;
            match result {
                CallResult::Answered(answer) => self.add(found, place, answer)?,
                CallResult::Failed(failed) => failures.push((place, failed)),
                CallResult::OverBudget => part.missed += 1,
            }
        }
        Ok(failures)
    }

    fn read(&self, value: Value) -> Result<FindAnswer, String> {
        let read = |mut value| {
            let linked_issues = issues::take_rulings(&mut value);
            let review = match self.agent {
                Some(agent) => agent.read(value),
                None => answer::read(value),
            };
            review.map(|review| Review { linked_issues, ..review })
        };
        if self.plan.shows_earlier_findings {
            history_answer::read(value, findings_key(self.agent), read)
        } else {
            Ok((read(value)?, Vec::new()))
        }
    }

    fn add(&self, found: &mut Found<'_>, place: CallPlace, answer: FindAnswer) -> Result<()> {
        let (mut answer, rulings) = answer;
        let number = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let reading = &mut found.readings[place.reading];
        for finding in &mut answer.comments {
            finding.source = Some(match self.agent {
                Some(agent) => FindingSource::Agent { name: agent.name().into() },
                None => FindingSource::Pass { pass: number(place.pass + 1) },
            });
        }
        verdict::weigh(&mut answer, !reading.plan().profile().too_small);
        let review = check::check(answer, &self.subject.change, self.contents)?;
        reading.model = Some(self.caller.name_of(reading.plan().profile()));
        reading.parts.entry(place.part).or_default().answers.push(found.answers.len());
        // Number each reviewer's passes separately, so that they count as independent readings when
        // answers are merged.
        let pass = number(reading.reviewer.0 * self.passes() + place.pass);
        found.answers.push(PartReview { pass, review });
        found.rulings.extend(rulings);
        Ok(())
    }

    /// Gives the files of one reading's failed calls to the next model, where that can help.
    fn hand_over(&self, found: &mut Found<'a>, failed: &[(CallPlace, FailedCall)]) -> Result<()> {
        let index = failed[0].0.reading;
        let next = self.successor(&found.readings[index], failed)?;
        let reading = &mut found.readings[index];
        let is_one_of_several = reading.plan().is_fallback || self.plan.has_several_reviewers();
        let title = is_one_of_several.then(|| reading.plan().title());
        let mut inherited = reading.inherited.clone();
        for (place, failed) in failed {
            let mut failure = failed.failure.clone();
            if let Some(title) = &title {
                failure = failure.context(title);
            }
            let part = reading.parts.entry(place.part).or_default();
            part.is_handed_over = next.is_some() && failed.allows_fallback();
            if part.is_handed_over {
                inherited.extend(&part.answers);
            } else {
                part.missed += 1;
                if !found.failures.contains(&failure) {
                    found.failures.push(failure.clone());
                }
            }
            part.failure = Some(failure);
        }
        let reviewer = reading.reviewer;
        // Two reviewers can fail on the same files. Do not send the same requests to their fallback
        // twice.
        let is_new = |next: &Plan| {
            !found.readings.iter().any(|it| it.parts.is_empty() && asks_the_same(it.plan(), next))
        };
        if let Some(next) = next.filter(is_new) {
            found.readings.push(Reading { inherited, ..Reading::new(reviewer, Some(next)) });
        }
        Ok(())
    }

    /// Plans the files of the failed calls for the next fallback. Returns `None` if no failure
    /// allows a fallback, or no fallback is left.
    fn successor(
        &self,
        reading: &Reading<'_>,
        failed: &[(CallPlace, FailedCall)],
    ) -> Result<Option<Plan>> {
        let failed: Vec<_> = failed.iter().filter(|(_, it)| it.allows_fallback()).collect();
        let Some((_, first)) = failed.first() else { return Ok(None) };
        let parts = failed.iter().map(|(place, _)| &reading.parts[&place.part]);
        let paths: HashSet<&str> = parts.flat_map(|part| &part.paths).map(String::as_str).collect();
        // If nothing was read, the next model also gets the files that did not fit this one.
        let has_read_nothing = reading.model.is_none() && failed.len() == reading.parts.len();
        (self.take_over)(reading.plan(), first, Some(&paths).filter(|_| !has_read_nothing))
    }
}

/// Builds a call's request. A later pass also lists what the same reviewer has already found in
/// this part, but not what other reviewers have found.
fn request<'c>(
    call: &'c PlannedCall,
    reading: &Reading<'_>,
    found: &Found<'_>,
) -> Cow<'c, Request> {
    let own = reading.parts.get(&call.part).map_or(&[][..], |part| &part.answers);
    if own.is_empty() && reading.inherited.is_empty() {
        return Cow::Borrowed(&call.request);
    }
    let findings_in = |&index: &usize| &found.answers[index].review.comments;
    let is_in_part =
        |it: &&Finding| it.file_path.as_ref().is_some_and(|it| call.paths.contains(it));
    let inherited = reading.inherited.iter().flat_map(findings_in).filter(is_in_part);
    let findings: Vec<&Finding> = inherited.chain(own.iter().flat_map(findings_in)).collect();
    let window = reading.plan().profile().max_request_chars.unwrap_or(usize::MAX);
    let room = window.saturating_sub(call.characters()).min(MAX_FOUND_SO_FAR_BYTES);
    let mut request = call.request.clone();
    request.user_message += &known_findings::found_so_far(&findings, &call.paths, room);
    Cow::Owned(request)
}

fn asks_the_same(a: &Plan, b: &Plan) -> bool {
    a.profile() == b.profile()
        && a.calls.iter().map(|it| &it.request).eq(b.calls.iter().map(|it| &it.request))
}
