//! Gitea's commit statuses, which use the same API as GitHub's.

use super::Gitea;
use crate::client::ForgeClient;
use crate::error::ForgeResult;
use crate::forges::github::status::post_status;
use crate::site::{ForgeSite, RequestRef};
use crate::status::{CommitStatus, ForgeStatus};

impl ForgeStatus for Gitea {
    fn set_status(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        commit: &str,
        status: &CommitStatus,
    ) -> ForgeResult<()> {
        post_status(client, at, commit, status, &self.page_url(at))
    }

    fn status_permission(&self) -> &'static str {
        "`write:repository`, for an account that may write to the repository"
    }
}
