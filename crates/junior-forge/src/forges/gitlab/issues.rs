//! The issues that GitLab says a merge request closes.

use junior_review::issues::Issue;
use serde::Deserialize;

use super::{GitLab, request};
use crate::client::ForgeClient;
use crate::error::{ForgeErrorKind, ForgeResult};
use crate::forge::PullRequestDetails;
use crate::issues::{ForgeIssues, MAX_ISSUES};
use crate::site::RequestRef;

/// An issue. One from an external tracker has only a title, which GitLab makes from its id.
#[derive(Deserialize)]
struct GitLabIssue {
    iid: Option<u64>,
    project_id: Option<u64>,
    title: String,
    description: Option<String>,
    confidential: Option<bool>,
    web_url: Option<String>,
}

#[derive(Deserialize)]
struct TargetProject {
    target_project_id: u64,
}

impl ForgeIssues for GitLab {
    fn closed_issues(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestDetails,
    ) -> ForgeResult<Vec<Issue>> {
        if client.account.has_job_token() {
            return Ok(Vec::new());
        }
        let issues: Vec<GitLabIssue> = match client.get_as(&(request(at) + "/closes_issues")) {
            Err(error) if error.cause == ForgeErrorKind::Missing => Vec::new(),
            issues => issues?,
        };
        if issues.is_empty() {
            return Ok(Vec::new());
        }
        let TargetProject { target_project_id } = client.get_as(&request(at))?;
        let read = |issue: GitLabIssue| {
            let id =
                format!("#{}", issue.iid.filter(|_| issue.project_id == Some(target_project_id))?);
            if issue.confidential == Some(true) {
                return Some(Issue::unread(id, "it is confidential"));
            }
            let (title, body) = (issue.title, issue.description.unwrap_or_default());
            Some(Issue { id, url: issue.web_url, title, body, unread_because: None })
        };
        Ok(issues.into_iter().filter_map(read).take(MAX_ISSUES).collect())
    }
}
