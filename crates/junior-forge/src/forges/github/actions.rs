//! GitHub Actions: the event file that the runner gives a job, the job summary and annotations.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use junior_base::text::printable;
use junior_base::{Environment, Failure, Result};
use junior_change::Side;
use junior_review::{Finding, Severity};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::job_summary::JobSummary;

/// GitHub caps an event at 25 MB.
const MAX_EVENT_BYTES: u64 = 32 << 20;

/// The parts of an event that can name a pull request. Each kind of event has one at most.
#[derive(Deserialize)]
struct WorkflowEvent {
    pull_request: Option<Numbered>,
    issue: Option<Issue>,
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
struct Numbered {
    number: u64,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    /// Present if the issue is a pull request.
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    pull_requests: Option<Vec<Numbered>>,
}

/// Whether the runner is Gitea's or Forgejo's, which set GitHub's variables to their own values.
pub(in crate::forges) fn is_gitea_actions(env: &Environment) -> bool {
    env.get("GITEA_ACTIONS").or_else(|| env.get("FORGEJO_ACTIONS")).is_some()
}

/// The pull request that the event in this file is about.
pub(super) fn event_number(path: &Path) -> Result<Option<u64>> {
    let read = || {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_EVENT_BYTES).read_to_end(&mut bytes)?;
        std::io::Result::<WorkflowEvent>::Ok(serde_json::from_slice(&bytes)?)
    };
    let event = read().map_err(|cause| {
        Failure::usage(format!("cannot read `GITHUB_EVENT_PATH`, `{}`: {cause}", path.display()))
            .hint("set `GITHUB_EVENT_NUMBER`, or pass `--pr`")
    })?;
    let commented = event.issue.filter(|issue| issue.pull_request.is_some());
    Ok((event.pull_request.map(|request| request.number))
        .or(commented.map(|issue| issue.number))
        .or_else(|| Some(event.workflow_run?.pull_requests?.first()?.number)))
}

pub(super) fn job_summary(env: &Environment) -> Option<JobSummary> {
    let path = env.path("GITHUB_STEP_SUMMARY")?;
    Some(JobSummary { path, max_bytes: (1 << 20) - 1, annotation })
}

fn annotation(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "notice",
    };
    let mut line = format!("::{level} ");
    if let Some(path) = &finding.file_path {
        let _ = write!(line, "file={},", escape(path).replace(':', "%3A").replace(',', "%2C"));
        if let Some(first) = finding.line_number.filter(|_| finding.side == Side::New) {
            let _ = write!(line, "line={first},endLine={},", finding.end_line.unwrap_or(first));
        }
    }
    let (severity, category) = (finding.severity.name(), finding.category.name());
    format!("{line}title={severity} {category}::{}", escape(&finding.message))
}

fn escape(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_cannot_start_a_command_of_its_own() {
        let finding = Finding {
            severity: Severity::High,
            category: junior_review::Category::Bug,
            message: "100%\r\n::add-mask::x\r".into(),
            file_path: Some("a,b::c.py".into()),
            line_number: Some(3),
            ..Finding::default()
        };
        assert_eq!(
            annotation(&finding),
            "::error file=a%2Cb%3A%3Ac.py,line=3,endLine=3,title=high bug::100%25%0A::add-mask::x\\r"
        );
    }
}
