//! The statuses of an Azure DevOps pull request. Each belongs to one iteration.

use junior_http::Method;
use serde_json::json;

use super::{Azure, iteration_of, requests};
use crate::client::ForgeClient;
use crate::error::ForgeResult;
use crate::site::{ForgeSite, RequestRef};
use crate::status::{CommitStatus, ForgeStatus, STATUS_NAME, StatusState};

/// The API version for statuses, which are a preview feature before version 7.0.
const VERSION: &str = "api-version=6.0-preview.1";

impl ForgeStatus for Azure {
    fn set_status(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        commit: &str,
        status: &CommitStatus,
    ) -> ForgeResult<()> {
        let state = match status.state {
            StatusState::Running | StatusState::Skipped => "pending",
            StatusState::Passed => "succeeded",
            StatusState::Blocked => "failed",
            StatusState::Failed => "error",
        };
        let iteration = iteration_of(client, at, commit)?
            .ok_or_else(|| client.unexpected("an iteration of the commit that was reviewed"))?;
        let (genre, name) = STATUS_NAME.split_once('/').unwrap_or_default();
        let body = json!({
            "context": { "genre": genre, "name": name },
            "state": state,
            "description": status.description,
            "targetUrl": self.page_url(at),
            "iterationId": iteration,
        });
        let path = format!("{}/{}/statuses?{VERSION}", requests(at), at.number);
        client.write(Method::POST, &path, &body).map(drop)
    }

    fn status_permission(&self) -> &'static str {
        "`Code: status`, for an account that may contribute to pull requests"
    }
}
