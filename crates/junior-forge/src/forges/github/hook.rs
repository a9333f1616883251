//! GitHub's webhooks. Gitea's payloads have the same fields.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::GitHub;
use crate::webhook::signature::has_hex_signature;
use crate::webhook::{ForgeWebhook, PayloadEvent, Trigger, WebhookDelivery};

impl ForgeWebhook for GitHub {
    fn is_authentic(&self, delivery: WebhookDelivery, secret: &str) -> bool {
        has_hex_signature(delivery, "x-hub-signature-256", "sha256=", secret)
    }

    fn id_headers(&self) -> &'static [&'static str] {
        &["x-github-delivery"]
    }

    fn event(&self, delivery: WebhookDelivery) -> serde_json::Result<Option<PayloadEvent>> {
        Ok(match delivery.header("x-github-event").unwrap_or_default() {
            "pull_request" => delivery.payload::<GitHubPayload>()?.as_change(),
            "issue_comment" | "pull_request_review_comment" | "pull_request_review" => {
                delivery.payload::<GitHubPayload>()?.as_comment()
            }
            _ => None,
        })
    }

    fn instructions(&self, url: &str) -> String {
        format!(
            "In the organisation's Settings > Webhooks, add `{url}`, with the secret.\n\
             Choose the events Pull requests, Pull request reviews, Pull request review comments \
             and Issue comments."
        )
    }
}

/// The fields that junior reads from any event about a pull request.
#[derive(Deserialize)]
pub(in crate::forges) struct GitHubPayload {
    #[serde(default)]
    action: String,
    repository: GitHubHookRepository,
    number: Option<u64>,
    pull_request: Option<GitHubHookPull>,
    issue: Option<PayloadIssue>,
    /// Set by Gitea if the issue is a pull request.
    #[serde(default)]
    is_pull: bool,
    changes: Option<EditedFields>,
    comment: Option<GitHubHookComment>,
    review: Option<GitHubHookComment>,
    sender: Option<PayloadSender>,
}

#[derive(Deserialize)]
struct GitHubHookRepository {
    full_name: String,
}

#[derive(Deserialize)]
struct GitHubHookPull {
    number: Option<u64>,
    head: Option<PayloadHead>,
}

#[derive(Deserialize)]
struct PayloadHead {
    sha: Option<String>,
}

#[derive(Deserialize)]
struct PayloadIssue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct EditedFields {
    /// The target branch, which Gitea calls `ref`.
    #[serde(alias = "ref")]
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct GitHubHookComment {
    /// The comment's text, which Gitea's review events call `content`.
    #[serde(alias = "content")]
    body: Option<String>,
}

#[derive(Deserialize)]
struct PayloadSender {
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl GitHubPayload {
    /// Reads an event about the pull request itself.
    pub(in crate::forges) fn as_change(&self) -> Option<PayloadEvent> {
        let head = self.pull_request.as_ref().and_then(|pull| pull.head.as_ref()?.sha.clone());
        let is_retargeted = self.changes.as_ref().is_some_and(|changes| changes.base.is_some());
        self.with(match self.action.as_str() {
            "opened" | "reopened" | "synchronize" | "synchronized" | "ready_for_review" => {
                Trigger::Changed { head }
            }
            "edited" if is_retargeted => Trigger::Changed { head },
            "edited" | "labeled" | "unlabeled" | "label_updated" | "label_cleared" => {
                Trigger::Relabelled
            }
            _ => return None,
        })
    }

    /// Reads an event about a comment or a review.
    pub(in crate::forges) fn as_comment(&self) -> Option<PayloadEvent> {
        let is_new = matches!(self.action.as_str(), "created" | "submitted" | "reviewed");
        let is_bots = self.sender.as_ref().is_some_and(|it| it.kind.as_deref() == Some("Bot"));
        let text = self.comment.as_ref().or(self.review.as_ref()).and_then(|it| it.body.as_deref());
        self.with(Trigger::for_comment(text).filter(|_| is_new && !is_bots)?)
    }

    fn with(&self, trigger: Trigger) -> Option<PayloadEvent> {
        let number = match &self.issue {
            Some(issue) => (self.is_pull || issue.pull_request.is_some()).then_some(issue.number),
            None => self.pull_request.as_ref().and_then(|pull| pull.number).or(self.number),
        };
        Some(PayloadEvent { project: self.repository.full_name.clone(), number: number?, trigger })
    }
}
