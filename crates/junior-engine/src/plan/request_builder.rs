//! Builds the request for each part of a change.

use std::collections::HashSet;

use junior_harness::{Profile, Request};
use junior_review::compose::agent::{self, DiffType};
use junior_review::compose::{INLINE_LIMIT, Part, Pass, SCAN, explain, known_findings, standard};
use junior_review::history::{self, ShownEarlierFinding};
use junior_review::{Finding, Subject, answer, issues};
use serde_json::Value;

use crate::redact::Redactor;
use crate::{Gathered, Job, Plan, PlannedCall};

/// The description, the commits and the discussion may each use the model's window divided by this.
const PROSE_SHARE: usize = 16;
/// The maximum size of the linter results in one call.
const MAX_LINTER_BYTES: usize = 16_000;

/// The parts of a request that are the same in every call of a run.
pub(crate) struct RequestBuilder<'a> {
    pub(super) subject: &'a Subject,
    redactor: &'a Redactor,
    layout: Layout<'a>,
    /// The system prompt. For a review agent, the text that starts the message.
    instructions: String,
    schema: Value,
    /// The diff size above which the model reads the diff from files and not from the message.
    /// `None` if the diff always goes in the message.
    pub(super) by_file_above: Option<usize>,
    prose_limit: usize,
    /// A pull request's earlier findings, and the schema for a call that is shown some.
    earlier: Option<(Vec<ShownEarlierFinding>, Value)>,
    /// The linters' findings. Each call is told of those in its files.
    linters: Vec<Finding>,
    /// Text that is appended to each message, such as the user's question.
    last_section: String,
}

enum Layout<'a> {
    /// A system prompt, and a message that holds the change.
    Standard,
    /// One message, which leaves an agent CLI's own system prompt alone.
    Agent(&'a DiffType),
}

impl<'a> RequestBuilder<'a> {
    /// For the standard review.
    pub(crate) fn standard(job: &Job, gathered: &'a Gathered, plan: &Plan) -> Self {
        let (prompts, profile) = (&plan.guidance.prompts, plan.profile());
        let review_profile = job.settings().llm.profile;
        let instructions = plan.with_language(standard::system_prompt(review_profile, prompts));
        let (subject, redactor) = (&gathered.subject, &gathered.redactor);
        Self::new(instructions, answer::schema(review_profile), subject, redactor, profile)
    }

    /// For a review agent or the tour, whose own prompt the settings may replace.
    pub(crate) fn agent(
        prompt: &str,
        schema: Value,
        job: &Job,
        gathered: &'a Gathered,
        plan: &Plan,
    ) -> Self {
        let given = &job.setup.instructions;
        let (prompts, profile) = (&plan.guidance.prompts, plan.profile());
        let instructions =
            agent::instructions(given.agent_prompt.as_deref().unwrap_or(prompt), prompts);
        let instructions = plan.with_language(instructions);
        let diff_type = &gathered.origin.diff_type;
        let inline_limit = if *diff_type == DiffType::Given { INLINE_LIMIT } else { 0 };
        Self {
            layout: Layout::Agent(diff_type),
            by_file_above: profile.reads_files.then_some(inline_limit),
            ..Self::new(instructions, schema, &gathered.subject, &gathered.redactor, profile)
        }
    }

    /// For a question or a description: the standard message, and then `last_section`.
    pub(crate) fn explaining(
        prompt: &str,
        schema: Value,
        last_section: String,
        gathered: &'a Gathered,
        plan: &Plan,
    ) -> Self {
        let instructions =
            plan.with_language(explain::system_prompt(prompt, &plan.guidance.prompts));
        let (subject, redactor) = (&gathered.subject, &gathered.redactor);
        Self { last_section, ..Self::new(instructions, schema, subject, redactor, plan.profile()) }
    }

    pub(crate) fn new(
        instructions: String,
        schema: Value,
        subject: &'a Subject,
        redactor: &'a Redactor,
        profile: &Profile,
    ) -> Self {
        let share = profile.max_request_chars.map_or(usize::MAX, |window| window / PROSE_SHARE);
        Self {
            subject,
            redactor,
            layout: Layout::Standard,
            instructions: redactor.mask_credentials(instructions),
            schema,
            by_file_above: profile.reads_files.then_some(INLINE_LIMIT),
            prose_limit: share.min(standard::PROSE_LIMIT),
            earlier: None,
            linters: Vec::new(),
            last_section: String::new(),
        }
    }

    /// Adds the issues that the pull request closes. Call this before [`Self::show_earlier`], which
    /// copies the schema.
    pub(crate) fn show_issues(&mut self) {
        let linked = self.subject.issues.as_deref().unwrap_or_default();
        let section = junior_review::compose::issues::section(linked, self.prose_limit);
        if !section.is_empty() {
            issues::extend_schema(&mut self.schema);
            self.last_section.push_str(&section);
        }
    }

    /// Adds a pull request's earlier findings. `list` is the schema's array of findings.
    pub(crate) fn show_earlier(&mut self, findings: Vec<ShownEarlierFinding>, list: &str) {
        if !findings.is_empty() {
            let mut schema = self.schema.clone();
            history::answer::extend_schema(&mut schema, list);
            self.earlier = Some((findings, schema));
        }
    }

    pub(crate) fn show_linters(&mut self, findings: Vec<Finding>) {
        self.linters = findings;
    }

    /// Adds the scan instructions, which tell the model that the files are existing code. The files
    /// always go in the message, even for a model with tools, so that the plan can estimate their
    /// cost.
    pub(crate) fn word_as_scan(&mut self) {
        self.instructions.extend(["\n\n", SCAN.trim()]);
        self.by_file_above = None;
    }

    pub(super) fn shows_earlier_findings(&self) -> bool {
        self.earlier.is_some()
    }

    /// One call for each part.
    pub(super) fn calls(&self, parts: &[Part], pass: Pass) -> Vec<PlannedCall> {
        let paths: Vec<Vec<&str>> = parts.iter().map(|part| part.paths(self.subject)).collect();
        let mut calls = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let (system_prompt, mut message) = match self.layout {
                Layout::Standard => (
                    Some(self.instructions.clone()),
                    standard::user_message(self.subject, part, pass, self.prose_limit),
                ),
                Layout::Agent(diff_type) => {
                    let (instructions, part) = (&self.instructions, (part, parts.len()));
                    (None, agent::user_message(instructions, self.subject, diff_type, part, pass))
                }
            };
            self.push_linters(&mut message, &paths[index]);
            let schema = self.push_earlier(&mut message, index, &paths).unwrap_or(&self.schema);
            message.push_str(&self.last_section);
            let user_message = self.redactor.mask_credentials(message);
            let request = Request { system_prompt, user_message, schema: schema.clone() };
            let paths = paths[index].iter().map(|&path| path.to_owned()).collect();
            calls.push(PlannedCall::new(request, index, pass.index, paths));
        }
        calls
    }

    fn push_linters(&self, message: &mut String, paths: &[&str]) {
        if self.linters.is_empty() {
            return;
        }
        let own: HashSet<&str> = paths.iter().copied().collect();
        let belongs = |it: &&Finding| it.file_path.as_deref().is_some_and(|it| own.contains(it));
        let findings: Vec<&Finding> = self.linters.iter().filter(belongs).collect();
        let limit = self.prose_limit.min(MAX_LINTER_BYTES);
        message.push_str(&known_findings::linter_findings(&findings, limit));
    }

    /// Adds the earlier findings in this part's files, and returns the schema that asks about them.
    /// The first part also gets those that are in no part, since a fix can be in another file.
    fn push_earlier(
        &self,
        message: &mut String,
        part: usize,
        paths: &[Vec<&str>],
    ) -> Option<&Value> {
        let (findings, schema) = self.earlier.as_ref()?;
        let own: HashSet<&str> = paths[part].iter().copied().collect();
        let any: HashSet<&str> = paths.iter().flatten().copied().collect();
        let belongs = |shown: &&ShownEarlierFinding| {
            let path = shown.finding.file_path.as_deref().unwrap_or_default();
            own.contains(path) || (part == 0 && !any.contains(path))
        };
        let findings: Vec<&ShownEarlierFinding> = findings.iter().filter(belongs).collect();
        let section = known_findings::earlier_findings(&findings, 2 * self.prose_limit);
        message.push_str(&section);
        (!section.is_empty()).then_some(schema)
    }
}
