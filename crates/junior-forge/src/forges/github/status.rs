//! GitHub's check runs, which only an app's token may make, and its commit statuses.

use junior_http::Method;
use junior_review::markdown::inert_line;
use serde::Deserialize;
use serde_json::json;

use super::GitHub;
use crate::client::ForgeClient;
use crate::error::ForgeResult;
use crate::site::{ForgeSite, RequestRef};
use crate::status::{CommitStatus, ForgeStatus, STATUS_NAME, StatusState};
use crate::urls::encoded;

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    status: String,
}

impl ForgeStatus for GitHub {
    fn set_status(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        commit: &str,
        status: &CommitStatus,
    ) -> ForgeResult<()> {
        let page = self.page_url(at);
        match set_check_run(client, at, commit, status, &page) {
            Err(error) if error.is_forbidden() => post_status(client, at, commit, status, &page),
            outcome => outcome,
        }
    }

    fn status_permission(&self) -> &'static str {
        "`checks: write` or `statuses: write`"
    }
}

/// Updates the commit's unfinished check run, so that none stays in progress, or else creates a new
/// one. A finished run is not changed, because GitHub counts only the newest.
fn set_check_run(
    client: &ForgeClient,
    at: RequestRef,
    commit: &str,
    status: &CommitStatus,
    page: &str,
) -> ForgeResult<()> {
    let repository = format!("/repos/{}", at.project);
    let query = format!("check_name={}", encoded(STATUS_NAME));
    let CheckRuns { check_runs } =
        client.get_as(&format!("{repository}/commits/{commit}/check-runs?{query}"))?;
    let summary = format!("{}\n\n[Open the pull request]({page})", inert_line(&status.description));
    let mut run = json!({
        "name": STATUS_NAME,
        "details_url": page,
        "status": "in_progress",
        "output": { "title": status.description, "summary": summary },
    });
    let conclusion = match status.state {
        StatusState::Running => None,
        StatusState::Passed => Some("success"),
        StatusState::Blocked | StatusState::Failed => Some("failure"),
        StatusState::Skipped => Some("cancelled"),
    };
    if let Some(conclusion) = conclusion {
        run["status"] = "completed".into();
        run["conclusion"] = conclusion.into();
    }
    let sent = if let Some(open) = check_runs.iter().find(|run| run.status != "completed") {
        client.write(Method::PATCH, &format!("{repository}/check-runs/{}", open.id), &run)
    } else {
        run["head_sha"] = commit.into();
        client.write(Method::POST, &format!("{repository}/check-runs"), &run)
    };
    sent.map(drop)
}

/// Posts a commit status. Also used for Gitea.
pub(in crate::forges) fn post_status(
    client: &ForgeClient,
    at: RequestRef,
    commit: &str,
    status: &CommitStatus,
    page: &str,
) -> ForgeResult<()> {
    let state = match status.state {
        StatusState::Running | StatusState::Skipped => "pending",
        StatusState::Passed => "success",
        StatusState::Blocked => "failure",
        StatusState::Failed => "error",
    };
    let body = json!({
        "state": state,
        "context": STATUS_NAME,
        "description": status.description,
        "target_url": page,
    });
    client.write(Method::POST, &format!("/repos/{}/statuses/{commit}", at.project), &body).map(drop)
}
