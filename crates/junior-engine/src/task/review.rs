//! A review: plans its calls, and hands the job's parts to the review pipeline.

use junior_base::Result;
use junior_review::agent::Agent;
use junior_review::compose::agent::{CLAUDE_REVIEW, CODEX_REVIEW};
use junior_review::{Policy, ReviewProfile};
use junior_settings::ModelRole;

use super::TaskResult;
use crate::calls::Caller;
use crate::pipeline::{EarlierReviews, ReviewPipeline, findings_key};
use crate::plan::{Depth, FallbackPlanner, RequestBuilder, later, omissions};
use crate::{Gathered, Host, Job, Plan, Target};

/// Into how many parts a change may be divided for a fallback with a small window.
const MAX_FALLBACK_PARTS: usize = 16;

pub(super) fn plan(
    agent: Option<Agent>,
    job: &Job,
    gathered: &Gathered,
    plan: &mut Plan,
) -> Result<()> {
    let llm = &job.settings().llm;
    let mut builder = match agent {
        None => RequestBuilder::standard(job, gathered, plan),
        Some(agent) => {
            let prompt = if agent == Agent::Claude { CLAUDE_REVIEW } else { CODEX_REVIEW };
            RequestBuilder::agent(prompt, agent.schema(), job, gathered, plan)
        }
    };
    builder.show_issues();
    let policy = plan.policy(job);
    if let Some(earlier) = earlier_reviews(job, &policy)?.filter(|it| !it.code.is_borrowed) {
        let findings = earlier.history.to_show(earlier.code, &earlier.rules)?;
        builder.show_earlier(findings, findings_key(agent));
    }
    let shown = plan.linters.findings.iter().filter(|finding| !policy.hides(finding));
    builder.show_linters(shown.cloned().collect());
    let mut max_parts = llm.max_parts;
    let has_default_parts = job.settings().choices.get("llm.max_parts").origins().is_empty();
    if plan.is_fallback && plan.profile().max_request_chars.is_some() && has_default_parts {
        max_parts = MAX_FALLBACK_PARTS;
    }
    if gathered.subject.is_scan {
        builder.word_as_scan();
        max_parts = crate::scan::size_parts(job.settings(), plan);
    }
    let division = plan.fit(&builder, Depth { max_parts, passes: llm.passes })?;
    plan.notices.extend(omissions::parts_needed(&division, plan));
    if ranks_by_model(job, plan) {
        plan.later_calls.extend(later::ranking(plan, &division));
    }
    if llm.verify {
        plan.later_calls.extend(later::verification(plan));
    }
    Ok(())
}

pub(super) fn answer(
    agent: Option<Agent>,
    job: &Job,
    gathered: &Gathered,
    plan: &Plan,
    caller: &Caller<'_>,
    host: Host<'_>,
) -> Result<TaskResult> {
    let settings = job.settings();
    let policy = plan.policy(job);
    let planner = FallbackPlanner { job, gathered, caller, host };
    let pipeline = ReviewPipeline {
        plan,
        take_over: &|plan, failed, paths| planner.take_over(plan, failed, paths),
        subject: &gathered.subject,
        contents: &gathered.files,
        agent,
        ranks_by_model: ranks_by_model(job, plan),
        max_diff_chars: settings.context.max_diff_chars,
        verifies: settings.llm.verify,
        is_narrowed: !settings.context.include.is_empty(),
        policy: &policy,
        earlier: earlier_reviews(job, &policy)?,
        caller,
        host,
    };
    pipeline.run()
}

/// Whether a model merges and ranks the findings. Several reviewers need that, because they
/// describe the same fault in different words.
fn ranks_by_model(job: &Job, plan: &Plan) -> bool {
    job.settings().llm.profile == ReviewProfile::Thorough
        || plan.has_several_reviewers()
        || plan.extra_models().any(|(role, _)| role == ModelRole::Merge)
}

/// Returns the pull request's earlier reviews. A review of another source, such as a saved context,
/// uses them only if it will be published to the pull request.
fn earlier_reviews<'a>(job: &'a Job, policy: &'a Policy) -> Result<Option<EarlierReviews<'a>>> {
    let is_borrowed = !matches!(job.target, Target::PullRequest);
    let request =
        job.setup.pull_request().filter(|_| !is_borrowed || job.settings().output.publish);
    request.map(|request| request.earlier_reviews(policy, is_borrowed)).transpose()
}
