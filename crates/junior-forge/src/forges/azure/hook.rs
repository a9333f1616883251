//! Azure DevOps's service hooks. They are not signed, so they carry the secret itself.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use junior_base::{Failure, Result};
use serde::Deserialize;

use super::Azure;
use super::site::configured_collection;
use crate::site::SiteInputs;
use crate::webhook::signature::is_same;
use crate::webhook::{ForgeWebhook, PayloadEvent, Trigger, WebhookDelivery};

impl ForgeWebhook for Azure {
    fn is_authentic(&self, delivery: WebhookDelivery, secret: &str) -> bool {
        basic_password(delivery).is_some_and(|password| is_same(password, secret))
    }

    /// None: Azure DevOps puts the event's id in the body.
    fn id_headers(&self) -> &'static [&'static str] {
        &[]
    }

    fn event(&self, delivery: WebhookDelivery) -> serde_json::Result<Option<PayloadEvent>> {
        let (pull, trigger) = match delivery.payload::<EventName>()?.event_type.as_str() {
            // A push, a vote and an edit are all `updated`.
            "git.pullrequest.created" | "git.pullrequest.updated" => {
                let mut pull = delivery.payload::<AzurePayload<AzureHookPull>>()?.resource;
                let head = pull.last_merge_source_commit.take().map(|commit| commit.commit_id);
                let is_open = pull.status.as_deref().is_none_or(|status| status == "active");
                (pull, is_open.then_some(Trigger::Changed { head }))
            }
            "ms.vss-code.git-pullrequest-comment-event" => {
                let CommentResource { pull_request, comment } =
                    delivery.payload::<AzurePayload<_>>()?.resource;
                (pull_request, Trigger::for_comment(comment.content.as_deref()))
            }
            _ => return Ok(None),
        };
        let project = format!("{}/{}", pull.repository.project.name, pull.repository.name);
        Ok(trigger.map(|trigger| PayloadEvent { project, number: pull.pull_request_id, trigger }))
    }

    /// The configured organization. A payload names its organization only in URLs, which junior
    /// does not read.
    fn project_prefix(&self, given: SiteInputs) -> Result<String> {
        let collection = configured_collection(given).ok_or_else(|| {
            Failure::usage("`AZURE_DEVOPS_URL` names no organization")
                .hint("set it to an address such as `https://dev.azure.com/acme`")
        })?;
        Ok(format!("{collection}/"))
    }

    fn instructions(&self, url: &str) -> String {
        format!(
            "`AZURE_DEVOPS_URL` must name the organization, as in `https://dev.azure.com/acme`.\n\
             In Project settings > Service hooks, add three Web Hooks for `{url}`: Pull request \
             created, Pull request updated, and Pull request commented on (resource version 2.0).\n\
             Give each any user name, and the secret as its password."
        )
    }
}

fn basic_password(delivery: WebhookDelivery) -> Option<String> {
    let pair = BASE64_STANDARD.decode(delivery.header("authorization")?.strip_prefix("Basic ")?);
    Some(String::from_utf8(pair.ok()?).ok()?.split_once(':')?.1.to_owned())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EventName {
    #[serde(default)]
    event_type: String,
}

#[derive(Deserialize)]
struct AzurePayload<T> {
    resource: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommentResource {
    pull_request: AzureHookPull,
    comment: AzureHookComment,
}

#[derive(Deserialize)]
struct AzureHookComment {
    content: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AzureHookPull {
    pull_request_id: u64,
    status: Option<String>,
    repository: AzureHookRepository,
    last_merge_source_commit: Option<SourceCommit>,
}

#[derive(Deserialize)]
struct AzureHookRepository {
    name: String,
    project: AzureHookProject,
}

#[derive(Deserialize)]
struct AzureHookProject {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SourceCommit {
    commit_id: String,
}
