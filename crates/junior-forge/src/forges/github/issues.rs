//! GitHub's issues: those that the description closes, and those that were linked by hand.

use junior_review::issues::Issue;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{GitHub, graphql};
use crate::client::ForgeClient;
use crate::error::ForgeResult;
use crate::forge::PullRequestDetails;
use crate::issues::{ELSEWHERE, ForgeIssues, closing_numbers, first_distinct, or_unread};
use crate::site::RequestRef;

const LINKED: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    closingIssuesReferences(first: 20) { nodes { number repository { nameWithOwner } } }
  } }
}";

#[derive(Deserialize)]
struct LinkedData {
    repository: LinkingRepository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkingRepository {
    pull_request: LinkingPull,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkingPull {
    closing_issues_references: LinkedIssues,
}

#[derive(Deserialize)]
struct LinkedIssues {
    /// An entry is `None` if the token may not see that issue.
    nodes: Vec<Option<LinkedIssue>>,
}

#[derive(Deserialize)]
struct LinkedIssue {
    number: u64,
    repository: RepositoryName,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryName {
    name_with_owner: String,
}

#[derive(Deserialize)]
struct GitHubIssue {
    title: String,
    body: Option<String>,
    html_url: Option<String>,
    /// Present if the number belongs to a pull request, which the issues endpoint also returns.
    pull_request: Option<IgnoredAny>,
}

impl ForgeIssues for GitHub {
    /// Combines GitHub's list of linked issues with those that the description closes. GitHub's
    /// list includes the latter only if the target is the default branch.
    fn closed_issues(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        details: &PullRequestDetails,
    ) -> ForgeResult<Vec<Issue>> {
        let linked = linked_numbers(client, at).unwrap_or_else(|error| {
            let failure = error.failure;
            (client.hooks.note)(format!("only the description is searched for issues: {failure}"));
            Vec::new()
        });
        let named = closing_numbers(&details.description, at);
        read_issues(client, at, &first_distinct(named.into_iter().chain(linked)))
    }
}

/// The numbers of the linked issues in this repository. Empty if there is no token, because GraphQL
/// requires one.
fn linked_numbers(client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<u64>> {
    if client.account.token.is_none() {
        return Ok(Vec::new());
    }
    let (owner, name) = at.owner_and_name();
    let variables = json!({ "owner": owner, "name": name, "number": at.number });
    let data: LinkedData = client.with_retries(|| graphql::send(client, LINKED, &variables))?;
    let linked = data.repository.pull_request.closing_issues_references.nodes.into_iter().flatten();
    let own = linked.filter(|it| it.repository.name_with_owner.eq_ignore_ascii_case(at.project));
    Ok(own.map(|issue| issue.number).collect())
}

/// Reads the issues with these numbers, and leaves out pull requests. Also used for Gitea.
pub(in crate::forges) fn read_issues(
    client: &ForgeClient,
    at: RequestRef,
    numbers: &[u64],
) -> ForgeResult<Vec<Issue>> {
    let own_pages = format!("/{}/issues/", at.project.to_lowercase());
    let issues = client.pool.each(numbers, |number| {
        let id = format!("#{number}");
        let read = client.get_as::<GitHubIssue>(&format!("/repos/{}/issues/{number}", at.project));
        let issue = |GitHubIssue { title, body, html_url: url, pull_request }| {
            // For a transferred issue, the response comes from its new repository.
            if url.as_ref().is_some_and(|url| !url.to_lowercase().contains(&own_pages)) {
                return pull_request.is_none().then(|| Issue::unread(id.clone(), ELSEWHERE));
            }
            let (id, body) = (id.clone(), body.unwrap_or_default());
            pull_request.is_none().then_some(Issue { id, url, title, body, unread_because: None })
        };
        or_unread(id.clone(), read.map(issue))
    })?;
    Ok(issues.into_iter().flatten().collect())
}
