//! `junior ask`: one call that answers a question about the change, or about one finding.

use junior_base::{Failure, Result};
use junior_change::{Revision, Side, Snapshot, Source};
use junior_review::Finding;
use junior_review::check::{base_id, lines_by_id};
use junior_review::compose::QuestionContext;
use junior_review::compose::explain::{self, ASK};
use junior_review::explain::question;
use junior_review::track::{FileLines, ReviewedLines};
use junior_settings::scalar::listed;
use serde_json::json;

use crate::calls::Caller;
use crate::plan::{Depth, RequestBuilder};
use crate::records::{self, Record};
use crate::{Gathered, Host, Job, Launch, Output, Plan, Task, fix, instructions, is_flagged};

/// The user's question, and the finding that it is about.
#[derive(Debug, Clone, PartialEq)]
pub struct UserQuestion {
    text: String,
    about: Option<ReviewedFinding>,
    context: QuestionContext,
}

/// A finding of the last review, with the data needed to check that its code is unchanged.
#[derive(Debug, Clone, PartialEq)]
struct ReviewedFinding {
    finding: Finding,
    lines: Option<ReviewedLines>,
    /// False for a review of a piped diff or a saved context, which the files need not match.
    is_from_git: bool,
}

// A finding's only floats are confidences, which come from JSON and so are never NaN.
impl Eq for UserQuestion {}

impl Job {
    /// A job that answers a question. `finding` is an id from the last review, or the start of one.
    /// The change is then the one that was reviewed, unless `launch` chooses another.
    pub fn ask(
        mut launch: Launch,
        question: &str,
        finding: Option<&str>,
        host: Host<'_>,
    ) -> Result<Self> {
        let question = UserQuestion::new(question, QuestionContext::default())?;
        let about = finding.map(|id| look_up(id, &mut launch, host)).transpose()?;
        Self::explaining(launch, Task::Ask(Box::new(UserQuestion { about, ..question })), host)
    }

    /// A job that answers a question about some code or a finding, perhaps after earlier ones.
    pub fn ask_in_context(
        launch: Launch,
        question: &str,
        context: QuestionContext,
        host: Host<'_>,
    ) -> Result<Self> {
        Self::explaining(launch, Task::Ask(Box::new(UserQuestion::new(question, context)?)), host)
    }
}

impl UserQuestion {
    fn new(text: &str, context: QuestionContext) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Failure::usage("the question is empty")
                .hint("ask one, such as \"Can the total be negative?\""));
        }
        Ok(Self { text: text.trim().to_owned(), about: None, context })
    }
}

fn look_up(id: &str, launch: &mut Launch, host: Host<'_>) -> Result<ReviewedFinding> {
    let (project, checkout) = records::locate(launch, host)?;
    let record = records::last_review(&project, checkout.as_ref(), host)?;
    let about = ReviewedFinding::of(&record, id)?;
    // Check the working tree too. An uncommitted fix is not in the branch's diff, but still makes
    // the finding stale.
    if let Some(checkout) = checkout.filter(|it| !it.is_bare() && record.pull_request.is_none()) {
        about.as_in(&checkout.snapshot(Revision::WorkingTree))?;
    }
    choose_reviewed_change(&record, launch)?;
    Ok(about)
}

fn choose_reviewed_change(record: &Record, launch: &mut Launch) -> Result<()> {
    let settings = instructions::early(launch)?;
    if launch.input.is_some()
        || launch.from_file.is_some()
        || launch.pull_request.is_some()
        || ["context.source", "context.base_sha"].iter().any(|key| is_flagged(&settings, key))
    {
        return Ok(());
    }
    match (record.reviewed, &record.pull_request, record.source) {
        (None, ..) if record.format_version > 0 => {
            return Err(Failure::usage(
                "the last review was of a scan or of a diff that was handed in",
            )
            .hint(
                "give the diff again with `-` or `--from-file`, or choose a change with `--source`",
            ));
        }
        (_, Some(request), _) => launch.pull_request = Some(request.url()),
        // The review may have begun at a commit or branch that the user named.
        (Some(Source::Branch), None, _) if !is_flagged(&settings, "context.target_branch") => {
            if let Some(base) = &record.base_commit {
                launch.overrides.set("context.source", Source::Auto.name())?;
                launch.overrides.set("context.base_sha", base)?;
            }
        }
        (_, None, source) => launch.overrides.set("context.source", source.name())?,
    }
    Ok(())
}

impl ReviewedFinding {
    fn of(record: &Record, id: &str) -> Result<Self> {
        let finding = fix::finding_named(&fix::review_of(record)?, id)?.clone();
        let lines = record.reviewed_lines.get(&finding.id).cloned();
        Ok(Self { finding, lines, is_from_git: record.reviewed.is_some() })
    }

    /// Returns the finding with its line number updated for `files`. Fails if its code has changed.
    fn as_in(&self, files: &Snapshot) -> Result<Finding> {
        let finding = &self.finding;
        let is_on_a_line = finding.side == Side::New && finding.line_number.is_some();
        let Some(path) = finding.file_path.as_ref().filter(|_| self.is_from_git && is_on_a_line)
        else {
            return Ok(finding.clone());
        };
        let text = files.read(path)?.unwrap_or_default();
        let line = match &self.lines {
            Some(lines) => {
                lines.find(&FileLines::new(&text)).and_then(|at| u32::try_from(at.start + 1).ok())
            }
            None => lines_by_id(path, &text).get(base_id(&finding.id)).copied(),
        };
        if line.is_none() {
            let (id, file) = (listed([&finding.id]), listed([path]));
            let message = format!("the finding {id} is stale: its code in {file} has changed");
            return Err(Failure::usage(message)
                .hint("review again with `junior run`, or ask without naming the finding"));
        }
        Ok(Finding { line_number: line, ..finding.clone() })
    }
}

pub(super) fn plan(asked: &UserQuestion, gathered: &Gathered, plan: &mut Plan) -> Result<()> {
    let finding = asked.about.as_ref().map(|it| it.as_in(&gathered.files.after)).transpose()?;
    let finding = finding.as_ref().or(asked.context.finding.as_ref());
    let section = asked.context.section() + &explain::question_section(&asked.text, finding);
    let builder = RequestBuilder::explaining(ASK, question::schema(), section, gathered, plan);
    plan.fit(&builder, Depth::ONE_CALL).map(drop)
}

pub(super) fn answer(
    asked: &UserQuestion,
    gathered: &Gathered,
    plan: &Plan,
    caller: &Caller<'_>,
) -> Result<Output> {
    let mut answer = caller.ask_only_call(plan, &question::read)?;
    answer.question = gathered.redactor.all(&asked.text);
    answer.finding = asked.about.as_ref().map(|about| about.finding.id.clone());
    answer.not_reviewed.clone_from(&plan.not_reviewed);
    answer.notices.clone_from(&plan.notices);
    Ok(Output::Custom(json!(question::check(answer, &gathered.subject.change, &gathered.files)?)))
}
