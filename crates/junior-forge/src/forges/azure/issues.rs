//! The work items that are linked to a pull request.

use junior_review::issues::Issue;
use serde::Deserialize;

use super::site::split_project;
use super::{Azure, VERSION, list, request};
use crate::client::ForgeClient;
use crate::error::{ForgeErrorKind, ForgeResult};
use crate::forge::PullRequestDetails;
use crate::issues::{ELSEWHERE, ForgeIssues, first_distinct, or_unread};
use crate::site::RequestRef;
use crate::urls::{encoded, parse_number};

#[derive(Deserialize)]
struct WorkItemRef {
    id: String,
}

#[derive(Deserialize)]
struct WorkItem {
    fields: WorkItemFields,
}

/// The fields of a work item. The long texts are HTML, which is passed to the model unconverted.
#[derive(Deserialize)]
struct WorkItemFields {
    #[serde(rename = "System.TeamProject")]
    project: String,
    #[serde(rename = "System.Title")]
    title: String,
    #[serde(rename = "System.Description")]
    description: Option<String>,
    #[serde(rename = "Microsoft.VSTS.TCM.ReproSteps")]
    steps: Option<String>,
    #[serde(rename = "Microsoft.VSTS.Common.AcceptanceCriteria")]
    criteria: Option<String>,
}

impl ForgeIssues for Azure {
    fn closed_issues(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestDetails,
    ) -> ForgeResult<Vec<Issue>> {
        let linked = match list::<WorkItemRef>(client, &request(at, "/workitems")) {
            Err(error) if error.cause == ForgeErrorKind::Missing => Vec::new(),
            linked => linked?,
        };
        let numbers = first_distinct(linked.iter().filter_map(|item| parse_number(&item.id)));
        let project = split_project(at.project)[1];
        let issues = client.pool.each(&numbers, |number| {
            let (id, folder) = (format!("#{number}"), encoded(project));
            let issue = |WorkItem { fields }| {
                if fields.project.to_lowercase() != project.to_lowercase() {
                    return Some(Issue::unread(id.clone(), ELSEWHERE));
                }
                let criteria = fields.criteria.map(|text| format!("Acceptance criteria: {text}"));
                let texts = [fields.description, fields.steps, criteria].into_iter().flatten();
                Some(Issue {
                    id: id.clone(),
                    url: Some(format!("{}/{folder}/_workitems/edit/{number}", client.account.api)),
                    title: fields.title,
                    body: texts.collect::<Vec<_>>().join("\n\n"),
                    unread_because: None,
                })
            };
            let read = client.get_as(&format!("/{folder}/_apis/wit/workitems/{number}?{VERSION}"));
            or_unread(id.clone(), read.map(issue))
        })?;
        Ok(issues.into_iter().flatten().collect())
    }
}
