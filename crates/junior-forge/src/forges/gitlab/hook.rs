//! GitLab's webhooks.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::GitLab;
use crate::webhook::signature::{hmac_sha256, is_same};
use crate::webhook::{ForgeWebhook, PayloadEvent, Trigger, WebhookDelivery};

impl ForgeWebhook for GitLab {
    fn is_authentic(&self, delivery: WebhookDelivery, secret: &str) -> bool {
        delivery.header("x-gitlab-token").is_some_and(|token| is_same(token, secret))
            || has_signature(delivery, secret) == Some(true)
    }

    fn id_headers(&self) -> &'static [&'static str] {
        &["webhook-id", "idempotency-key", "x-gitlab-event-uuid"]
    }

    fn event(&self, delivery: WebhookDelivery) -> serde_json::Result<Option<PayloadEvent>> {
        let is_note = match delivery.header("x-gitlab-event").unwrap_or_default() {
            "Merge Request Hook" => false,
            "Note Hook" => true,
            _ => return Ok(None),
        };
        let payload: GitLabPayload = delivery.payload()?;
        let found = if is_note { payload.as_note() } else { payload.as_change() };
        let project = payload.project.path_with_namespace;
        Ok(found.map(|(number, trigger)| PayloadEvent { project, number, trigger }))
    }

    fn instructions(&self, url: &str) -> String {
        format!(
            "In the group's or the project's Settings > Webhooks, add `{url}`, with the secret as \
             its Secret token.\n\
             Choose the triggers Merge request events and Comments."
        )
    }
}

/// Checks a signature made with a GitLab signing token, which is `whsec_` and a base64 key. Returns
/// `None` if the secret is not such a token, or a header is missing.
fn has_signature(delivery: WebhookDelivery, secret: &str) -> Option<bool> {
    let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?;
    let (id, time) = (delivery.header("webhook-id")?, delivery.header("webhook-timestamp")?);
    let tag = hmac_sha256(&key, &[format!("{id}.{time}.").as_bytes(), delivery.body]);
    let expected = format!("v1,{}", BASE64_STANDARD.encode(tag));
    Some(delivery.header("webhook-signature")?.split(' ').any(|given| is_same(given, &expected)))
}

#[derive(Deserialize)]
struct GitLabPayload {
    project: GitLabHookProject,
    /// The merge request, or the note.
    object_attributes: Attributes,
    /// The merge request that a note is on.
    merge_request: Option<Attributes>,
    changes: Option<EditedAttributes>,
}

#[derive(Deserialize)]
struct GitLabHookProject {
    path_with_namespace: String,
}

#[derive(Deserialize)]
struct Attributes {
    iid: Option<u64>,
    action: Option<String>,
    /// The head before a push.
    oldrev: Option<String>,
    last_commit: Option<LastCommit>,
    note: Option<String>,
    /// Whether GitLab itself wrote the note.
    system: Option<bool>,
}

#[derive(Deserialize)]
struct LastCommit {
    id: String,
}

#[derive(Deserialize)]
struct EditedAttributes {
    target_branch: Option<IgnoredAny>,
}

impl GitLabPayload {
    fn as_change(&self) -> Option<(u64, Trigger)> {
        let request = &self.object_attributes;
        let head = request.last_commit.as_ref().map(|commit| commit.id.clone());
        let is_retargeted = self.changes.as_ref().is_some_and(|it| it.target_branch.is_some());
        let trigger = match request.action.as_deref()? {
            "update" if request.oldrev.is_none() && !is_retargeted => Trigger::Relabelled,
            "open" | "reopen" | "update" => Trigger::Changed { head },
            _ => return None,
        };
        Some((request.iid?, trigger))
    }

    fn as_note(&self) -> Option<(u64, Trigger)> {
        let note = &self.object_attributes;
        let is_new = note.system != Some(true) && note.action.as_deref() != Some("update");
        let trigger = Trigger::for_comment(note.note.as_deref()).filter(|_| is_new)?;
        Some((self.merge_request.as_ref()?.iid?, trigger))
    }
}
