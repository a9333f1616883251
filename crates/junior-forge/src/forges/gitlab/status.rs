//! GitLab's commit statuses. Each is a job in a pipeline.
//!
//! For a status that names no pipeline, GitLab may create a new pipeline. That one then counts
//! instead of the merge request's own, and hides its failing tests. So the status is added to the
//! merge request's pipeline when possible.

use junior_http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GitLab, request};
use crate::client::ForgeClient;
use crate::error::{ForgeErrorKind, ForgeResult};
use crate::forge::CommitHash;
use crate::site::{ForgeSite, RequestRef};
use crate::status::{CommitStatus, ForgeStatus, STATUS_NAME, StatusState};

#[derive(Deserialize)]
struct MergeRequestPipeline {
    source_branch: String,
    /// `None` once a fork is deleted.
    source_project_id: Option<u64>,
    target_project_id: u64,
    head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    project_id: u64,
    sha: CommitHash,
    #[serde(rename = "ref")]
    ref_name: String,
}

#[derive(Deserialize)]
struct CommitParents {
    parent_ids: Vec<String>,
}

impl ForgeStatus for GitLab {
    fn set_status(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        commit: &str,
        status: &CommitStatus,
    ) -> ForgeResult<()> {
        let state = match status.state {
            StatusState::Running => "running",
            StatusState::Passed => "success",
            StatusState::Blocked | StatusState::Failed => "failed",
            StatusState::Skipped => "canceled",
        };
        let post = |project: u64, commit: &str, mut body: Value| {
            body["name"] = STATUS_NAME.into();
            body["state"] = state.into();
            body["description"] = status.description.as_str().into();
            body["target_url"] = self.page_url(at).into();
            let path = format!("/projects/{project}/statuses/{commit}");
            match client.write(Method::POST, &path, &body) {
                // The status is already in that state.
                Err(error) if error.failure.message.contains("Cannot transition status") => Ok(()),
                sent => sent.map(drop),
            }
        };
        let merge: MergeRequestPipeline = client.get_as(&request(at))?;
        let source = merge.source_project_id.unwrap_or(merge.target_project_id);
        let sent = match merge.head_pipeline {
            Some(pipeline) if pipeline.is_of(commit, client)? => {
                let place = json!({ "pipeline_id": pipeline.id, "ref": pipeline.ref_name });
                post(pipeline.project_id, &pipeline.sha.0, place)
            }
            _ => post(source, commit, json!({ "ref": merge.source_branch })),
        };
        match sent {
            // The token may not write to the fork.
            Err(error)
                if source != merge.target_project_id
                    && (error.is_forbidden() || error.cause == ForgeErrorKind::Missing) =>
            {
                let head = format!("refs/merge-requests/{}/head", at.number);
                post(merge.target_project_id, commit, json!({ "ref": head }))
            }
            sent => sent,
        }
    }

    fn status_permission(&self) -> &'static str {
        "the `api` scope and the Developer role, or Maintainer for a protected source branch"
    }
}

impl Pipeline {
    /// Whether the pipeline is for `commit`. A merged results pipeline runs on a trial merge, so it
    /// matches if `commit` is a parent of that merge.
    fn is_of(&self, commit: &str, client: &ForgeClient) -> ForgeResult<bool> {
        if self.sha.0 == commit || !self.ref_name.ends_with("/merge") {
            return Ok(self.sha.0 == commit);
        }
        let path = format!("/projects/{}/repository/commits/{}", self.project_id, self.sha.0);
        Ok(client.get_as::<CommitParents>(&path)?.parent_ids.iter().any(|it| it == commit))
    }
}
