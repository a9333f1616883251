//! The plan: every call that a run can make. A dry run shows it, and a run carries it out.

mod fallback;
pub(crate) mod later;
mod models;
pub(crate) mod omissions;
mod request_builder;

use std::sync::Arc;

use junior_base::{Failure, Result};
use junior_harness::{Harness, Profile, Request};
use junior_project::Guidance;
use junior_review::compose::{self, Budget, Division, Pass, Selection};
use junior_review::{NotReviewed, Policy};
use junior_settings::ModelRole;

use crate::harnesses::Purpose;
use crate::linters::{self, LinterFindings};
use crate::selection::{guidance, select};
use crate::{Gathered, Host, Job, Services};
pub(crate) use fallback::FallbackPlanner;
pub use later::{LaterCall, LaterStage};
use models::ExtraHarnesses;
pub(crate) use request_builder::RequestBuilder;

/// Below this many characters of diff, a call could show the model nothing worth reviewing.
const MIN_CAP: usize = 300;
/// The maximum size of the list of earlier findings that a later pass is given.
pub(crate) const MAX_FOUND_SO_FAR_BYTES: usize = 24_000;

/// The calls of a run, the harness that makes them, and the files that they leave out.
pub struct Plan {
    /// The calls that read the change. All first passes come before any second pass, so that a
    /// limited token budget is spent on reading every part once first.
    pub calls: Vec<PlannedCall>,
    /// The calls that judge the findings, whose requests depend on what is found.
    pub later_calls: Vec<LaterCall>,
    pub not_reviewed: Vec<NotReviewed>,
    pub(crate) notices: Vec<String>,
    pub(crate) selection: Selection,
    /// The prompts and `ignore` rules that apply to the selected files.
    pub(crate) guidance: Guidance,
    pub(crate) linters: LinterFindings,
    /// The most characters of diff in one call, once the model's window is allowed for.
    pub(crate) cap: Option<usize>,
    /// Whether the calls show a pull request's earlier findings and ask the model to rule on them.
    pub(crate) shows_earlier_findings: bool,
    /// The path of the pull-request template that a description is to follow.
    pub(crate) template: Option<String>,
    /// The language of the model's prose, if one is set.
    pub(crate) language: Option<String>,
    pub(crate) harness: Arc<dyn Harness>,
    /// The harness's profile, with a smaller window if the model has rejected a request as too
    /// long.
    profile: Profile,
    /// The models that are still to be tried if this plan's model fails, in order.
    pub(crate) fallbacks: Vec<Arc<dyn Harness>>,
    /// Whether this plan takes over from another, whose model failed.
    pub(crate) is_fallback: bool,
    /// Whether the model's known window is too small for any request.
    pub(crate) lacks_room: bool,
    /// Notices that say which models failed before this one.
    fallback_notices: Vec<String>,
    /// The plan of each further reviewer.
    other_reviewers: Vec<Plan>,
    extra: ExtraHarnesses,
}

/// One call that reads a part of the change.
pub struct PlannedCall {
    /// The request. For a later pass, the earlier passes' findings are appended when it is sent.
    pub request: Request,
    /// The index of the part. Both `part` and `pass` count from 0.
    pub part: usize,
    pub pass: usize,
    pub paths: Vec<String>,
    /// The estimated input tokens, not counting the answer or tool calls.
    pub estimated_tokens: u64,
}

/// Into how many parts a change may be divided, and how often each is read.
#[derive(Clone, Copy)]
pub(crate) struct Depth {
    pub max_parts: usize,
    pub passes: usize,
}

impl Depth {
    pub(crate) const ONE_CALL: Self = Self { max_parts: 1, passes: 1 };
}

impl Plan {
    pub(crate) fn new(
        job: &Job,
        gathered: &Gathered,
        purpose: Purpose,
        Services { host, models }: Services<'_>,
    ) -> Result<Self> {
        let (settings, subject) = (job.settings(), &gathered.subject);
        let mut selection = match &gathered.selection {
            Some(selection) => selection.clone(),
            None => select(&job.setup, &subject.change, &gathered.files)?,
        };
        let linters = linters::place(job, gathered, &mut selection, host)?;
        let will_ask = !selection.files.is_empty() || subject.text.is_some() || job.task.is_fix();
        let purpose = if will_ask { purpose } else { Purpose::DryRun };
        let harness = models.harness(job, purpose, host)?;
        let extra =
            ExtraHarnesses::open(job, harness.profile(), purpose, Services { host, models })?;
        let llm = &settings.llm;
        let is_deep = llm.max_parts > 1 || llm.passes > 1 || llm.verify;
        if is_deep && !job.task.is_review() && !job.task.is_fix() {
            host.warn(format!(
                "`{}` makes one call: parts, passes and verification are for reviews",
                job.task_name()
            ));
        }
        let mut plan = Self {
            linters,
            language: settings.output.language.clone(),
            fallbacks: extra.reading_fallbacks(harness.profile()),
            ..Self::empty(harness.into(), selection, settings.context.max_diff_chars)
        };
        for reviewer in extra.of(ModelRole::Reviewer) {
            let mut other = plan.sibling(job, Arc::clone(reviewer));
            other.fallbacks.clone_from(&plan.fallbacks);
            let title = other.title();
            let other = other.with_calls_that_fit(job, gathered, host.quiet());
            let other = other.map_err(|failure| failure.context(title))?;
            other.fallback_notices.iter().for_each(|notice| host.warn(notice));
            plan.other_reviewers.push(other);
        }
        plan.extra = extra;
        let plan = plan.with_calls_that_fit(job, gathered, host)?;
        if subject.is_scan {
            crate::scan::announce(settings, &plan, host);
        }
        omissions::tell(&plan.not_reviewed, host);
        plan.notices.iter().for_each(|notice| host.warn(notice));
        Ok(plan)
    }

    /// Adds the task's calls, with as much of the project's guidance as the window allows.
    fn add_calls(&mut self, job: &Job, gathered: &Gathered, host: Host<'_>) -> Result<()> {
        let (subject, window) = (&gathered.subject, self.profile.max_request_chars);
        let reviewed = (&subject.change, &gathered.files);
        self.guidance = guidance(&job.setup, reviewed, &self.selection, window, host)?;
        if !subject.is_scan {
            self.notices = job.setup.instructions.notices(&subject.change);
        }
        job.task.plan(job, gathered, self)
    }

    /// A plan for the same files on another model, with no calls yet.
    fn sibling(&self, job: &Job, harness: Arc<dyn Harness>) -> Self {
        Self {
            linters: self.linters.clone(),
            language: self.language.clone(),
            ..Self::empty(harness, self.selection.clone(), job.settings().context.max_diff_chars)
        }
    }

    /// A plan with no calls yet.
    pub(crate) fn empty(
        harness: Arc<dyn Harness>,
        selection: Selection,
        max_diff_chars: Option<usize>,
    ) -> Self {
        Self {
            calls: Vec::new(),
            later_calls: Vec::new(),
            not_reviewed: selection.left_out.clone(),
            notices: Vec::new(),
            selection,
            guidance: Guidance::default(),
            linters: LinterFindings::default(),
            cap: max_diff_chars.into_iter().chain(harness.profile().max_request_chars).min(),
            shows_earlier_findings: false,
            template: None,
            language: None,
            profile: harness.profile().clone(),
            harness,
            fallbacks: Vec::new(),
            is_fallback: false,
            lacks_room: false,
            fallback_notices: Vec::new(),
            other_reviewers: Vec::new(),
            extra: ExtraHarnesses::default(),
        }
    }

    /// The settings' policy, with the `ignore` rules of nested settings files and of dismissals.
    pub(crate) fn policy(&self, job: &Job) -> Policy {
        Policy { ignore: self.guidance.ignore.clone(), ..job.settings().output.policy() }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// This plan, and then that of each further reviewer.
    pub fn reviewers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.other_reviewers)
    }

    /// Every model that the run can call beside the main one.
    pub fn extra_models(&self) -> impl Iterator<Item = (ModelRole, &Profile)> {
        self.extra.profiles()
    }

    /// The model of a later stage, and then its fallbacks.
    pub fn models_for(&self, stage: LaterStage) -> Vec<&dyn Harness> {
        self.extra.for_stage(stage, &*self.harness)
    }

    /// Appends to `instructions` the language that the model should write in, if one is set.
    pub(crate) fn with_language(&self, instructions: String) -> String {
        compose::with_language(instructions, self.language.as_deref())
    }

    /// Names this plan's model in a message, where a run has several.
    pub(crate) fn title(&self) -> String {
        let role = if self.is_fallback { "fallback" } else { "reviewer" };
        format!("the {role} `{}`", self.profile.title())
    }

    pub(crate) fn has_several_reviewers(&self) -> bool {
        !self.other_reviewers.is_empty()
    }

    /// The calls of all the reviewers that read the change.
    pub(crate) fn reading_calls(&self) -> impl Iterator<Item = &PlannedCall> {
        self.reviewers().flat_map(|plan| &plan.calls)
    }

    pub fn command_line(&self, call: &PlannedCall) -> Option<Vec<String>> {
        self.harness.command_line(&call.request)
    }

    /// The estimated input tokens of all calls, including the later ones.
    pub fn estimated_tokens(&self) -> u64 {
        let later = self.later_calls.iter().map(|call| call.estimated_tokens);
        self.reading_calls().map(|call| call.estimated_tokens).chain(later).sum()
    }

    /// Divides the selected files between calls, lowering the cap until each call fits the model's
    /// window. What then does not fit is added to `not_reviewed`.
    pub(crate) fn fit(&mut self, builder: &RequestBuilder<'_>, depth: Depth) -> Result<Division> {
        let window = self.profile().max_request_chars.unwrap_or(usize::MAX);
        loop {
            let (cap, by_file_above) = (self.cap, builder.by_file_above);
            let budget = Budget { cap, max_parts: depth.max_parts, by_file_above };
            let division = compose::divide(builder.subject, &self.selection, budget);
            self.calls.clear();
            for index in 0..depth.passes {
                self.calls
                    .extend(builder.calls(&division.parts, Pass { index, count: depth.passes }));
            }
            let sizes = self.calls.iter().filter(|_| window < usize::MAX);
            let longest = sizes.map(PlannedCall::characters).max().unwrap_or(0);
            if longest <= window {
                self.shows_earlier_findings = builder.shows_earlier_findings();
                self.notices.extend(omissions::notices(&division, builder.subject, self));
                self.not_reviewed.extend(division.cut.iter().cloned());
                return Ok(division);
            }
            let cap = cap.unwrap_or(window).min(division.characters);
            let lower = cap.saturating_sub((longest - window).max(cap / 50));
            if lower < MIN_CAP {
                self.lacks_room = true;
                return Err(Failure::usage(
                    "the prompts and context leave no room for the diff in the model's window",
                )
                .hint("shorten them, or choose a model with a larger window"));
            }
            self.cap = Some(lower);
        }
    }
}

impl PlannedCall {
    pub(crate) fn new(request: Request, part: usize, pass: usize, paths: Vec<String>) -> Self {
        let estimated_tokens = estimate_tokens(&request) + later::found_so_far_tokens(pass);
        Self { request, part, pass, paths, estimated_tokens }
    }

    pub(crate) fn characters(&self) -> usize {
        let Request { system_prompt, user_message, .. } = &self.request;
        system_prompt.iter().chain([user_message]).map(|text| text.chars().count()).sum()
    }
}

pub(crate) fn estimate_tokens(request: &Request) -> u64 {
    let system_prompt = request.system_prompt.as_ref().map_or(0, String::len);
    compose::estimate_tokens(
        system_prompt + request.user_message.len() + request.schema.to_string().len(),
    )
}
