//! Threads of questions to the model, about some lines, a file, a finding or the whole change.
//!
//! The draft's `questions` hold each thread's place and the text that is being typed. Its `answers`
//! hold what has been asked and answered, under the same id.

use std::collections::BTreeMap;

use junior_base::{Failure, Result};
use junior_change::Contents;
use junior_engine::{Host, Job, Launch, Outcome, Services};
use junior_review::Anchor;
use junior_review::compose::{QuestionContext, SelectedCode};
use junior_review::explain::{CodeReference, QuestionAnswer};
use junior_review::mask::mask;
use junior_review::track::TrackedLines;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::draft::Draft;
use crate::runs::Order;
use crate::view::{Document, Place, View};

/// The prefix of the id of a thread about a finding. One of the finding's keys and a dot follow it.
const ABOUT_FINDING: &str = "finding-";

/// A question that was sent, and its answer once there is one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Exchange {
    question: String,
    /// The lines that it is about, with their secrets masked.
    code: Option<String>,
    answer: Option<StoredAnswer>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct StoredAnswer {
    text: String,
    references: Vec<StoredReference>,
    notices: Vec<String>,
    model: String,
    tokens: u64,
    cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct StoredReference {
    label: String,
    place: Place,
    mark: Option<TrackedLines>,
    holds: Option<bool>,
}

/// One question to the model, and its answer.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Exchange"))]
pub(super) struct ShownExchange {
    question: String,
    /// Null while the model is answering, or if the task failed or was cancelled.
    answer: Option<ShownAnswer>,
}

/// The model's answer to a question.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Answer"))]
struct ShownAnswer {
    /// The answer, in Markdown.
    text: String,
    references: Vec<ShownReference>,
    /// Warnings about the answer, such as that the model was not shown some changed files.
    notices: Vec<String>,
    /// The model that answered, or the harness if the model's name is not known.
    model: String,
    /// Input and output tokens together.
    tokens: u64,
    /// Null if the cost is not known.
    cost_usd: Option<f64>,
}

/// A place in the code that an answer refers to.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Reference"))]
struct ShownReference {
    label: String,
    place: Place,
    /// Whether junior found the code that the model referred to. Null if the line exists but the
    /// model quoted nothing to check.
    holds: Option<bool>,
}

impl App {
    /// Sends the next question of the draft's thread `id`. The answer arrives in the results.
    pub(crate) fn ask(&self, id: &str, question: &str, order: Option<&Order>) -> Result<()> {
        let (view, id, question) = (self.view(), id.to_owned(), question.trim().to_owned());
        if question.is_empty() {
            return Err(Failure::usage("the question is empty").hint("type one first"));
        }
        self.assistant.tasks.start(format!("question:{id}"), &self.signal, move || {
            let (launch, context) = (self.task_launch(order, &view)?, self.context_of(&id, &view)?);
            let code = context.selected.as_ref().and_then(|it| it.code.clone());
            view.draft.update(|draft| {
                let thread = draft.answers.entry(id.clone()).or_default();
                // A repeated question replaces the earlier attempt that got no answer.
                thread.retain(|it| it.answer.is_some() || it.question != question);
                thread.push(Exchange { question: question.clone(), code, answer: None });
            })?;
            Ok(move |host: Host<'_>| answer(&view, &id, &question, (launch, context), host))
        })
    }

    fn context_of(&self, id: &str, view: &View) -> Result<QuestionContext> {
        let mut draft = view.draft.read()?;
        let thread = draft.questions.remove(id).ok_or_else(|| {
            Failure::usage(format!("the draft has no question `{id}`")).hint("reload the page")
        })?;
        let earlier = draft.answers.remove(id).unwrap_or_default();
        // If the finding is no longer shown, the thread continues about the finding's code.
        let finding = (id.strip_prefix(ABOUT_FINDING))
            .and_then(|rest| self.finding_with_run(rest.split_once('.')?.0, view).ok())
            .map(|(shown, _)| shown.finding);
        let place = thread.placed(view).place;
        let selected = place.path.clone().map(|path| {
            let lines = place.line.zip(place.end_line.or(place.line)).filter(|_| !place.outdated);
            let code = masked_code(&place, view).or_else(|| earlier.last()?.code.clone());
            SelectedCode { path, side: place.side, lines, code }
        });
        let answered = earlier.into_iter().filter_map(|it| Some((it.question, it.answer?.text)));
        Ok(QuestionContext { finding, selected, earlier: answered.collect() })
    }
}

/// The code at `place`, with secrets masked. The whole file is masked first, because part of a
/// private key can be recognised only by the lines around it.
fn masked_code(place: &Place, view: &View) -> Option<String> {
    let range = place.range().filter(|_| !place.outdated)?;
    let document = view.document(place.side, place.path.as_ref()?)?;
    let masked = mask(&document.text);
    Some(masked.lines().skip(range.start).take(range.len()).collect::<Vec<_>>().join("\n"))
}

fn answer(
    view: &View,
    id: &str,
    question: &str,
    (launch, context): (Launch, QuestionContext),
    host: Host<'_>,
) -> Result<()> {
    let job = Job::ask_in_context(launch, question, context, host)?;
    let outcome = junior_engine::run(&job, &Services::new(host))?.ok_or_else(|| {
        Failure::usage("there are no changes to ask about").hint("choose another diff")
    })?;
    let saved = StoredAnswer::of(&outcome).and_then(|answer| {
        view.draft.update(|draft| {
            let thread = draft.answers.entry(id.to_owned()).or_default();
            let asked = thread.pop_if(|it| it.answer.is_none() && it.question == question);
            let code = asked.and_then(|it| it.code);
            thread.push(Exchange { question: question.to_owned(), code, answer: Some(answer) });
        })
    });
    saved.map(drop).map_err(|failure| failure.also(job.setup.keep(&outcome.result)))
}

impl StoredAnswer {
    fn of(Outcome { record, gathered, .. }: &Outcome) -> Result<Self> {
        let QuestionAnswer { answer, references, mut notices, not_reviewed, .. } =
            QuestionAnswer::deserialize(&record.output)
                .map_err(|why| Failure::external(format!("cannot read the answer: {why}")))?;
        if !not_reviewed.is_empty() {
            let files = junior_base::text::counted(not_reviewed.len(), "changed file");
            notices.push(format!("the model was not shown {files}"));
        }
        let stored = |reference| StoredReference::of(reference, &gathered.files);
        Ok(Self {
            text: answer,
            references: references.into_iter().map(stored).collect(),
            notices,
            model: record.model.clone().unwrap_or_else(|| record.harness.clone()),
            tokens: record.usage.spent.total_tokens(),
            cost_usd: record.usage.spent.cost_usd,
        })
    }

    fn shown(&self, view: &View) -> ShownAnswer {
        let Self { text, notices, model, tokens, cost_usd, references } = self.clone();
        let shown = |StoredReference { label, place, mark, holds }| ShownReference {
            place: if holds == Some(false) { place } else { view.follow(&place, mark.as_ref()) },
            label,
            holds,
        };
        let references = references.into_iter().map(shown).collect();
        ShownAnswer { text, references, notices, model, tokens, cost_usd }
    }
}

impl StoredReference {
    /// Converts a reference for storage. `files` are those that the model read, which may be newer
    /// than the page's.
    fn of(CodeReference { place: at, holds, .. }: CodeReference, files: &dyn Contents) -> Self {
        let line = at.line.filter(|_| !matches!(at.anchor, Anchor::File | Anchor::None));
        let (side, end_line) = (at.side, at.end_line.filter(|_| line.is_some()));
        let text = files.read(side, &at.file).ok().flatten();
        let place = Place { path: Some(at.file), side, line, end_line, outdated: false };
        let mark =
            text.zip(place.range()).and_then(|(text, range)| Document::of(text).track(range));
        Self { label: at.label, place, mark, holds }
    }
}

/// Every thread's exchanges. Those of deleted threads are included, so that a delete can be undone.
pub(super) fn show(draft: &Draft, view: &View) -> BTreeMap<String, Vec<ShownExchange>> {
    let shown = |it: &Exchange| ShownExchange {
        question: it.question.clone(),
        answer: it.answer.as_ref().map(|answer| answer.shown(view)),
    };
    draft.answers.iter().map(|(id, all)| (id.clone(), all.iter().map(shown).collect())).collect()
}
