//! Webhook deliveries about a repository's pull request 1, in each forge's format and signed its
//! way.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ring::hmac;
use serde_json::{Value, json};

use crate::forge::Brand;

pub const WEBHOOK_SECRET: &str = "only-the-forge-and-the-server-know";

/// One delivery. Sending it twice is a redelivery.
#[derive(Debug, Clone)]
pub struct Webhook {
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Webhook {
    /// The event for a push of `head` to the pull request of `project`, which is `owner/name`.
    pub fn push(brand: Brand, project: &str, head: &str) -> Self {
        let mut body = about(brand, project, head);
        let event = match brand {
            Brand::GitHub | Brand::Gitea => {
                body["action"] =
                    json!(if brand == Brand::Gitea { "synchronized" } else { "synchronize" });
                "pull_request"
            }
            Brand::GitLab => {
                body["object_attributes"] = body["merge_request"].take();
                body["object_attributes"]["action"] = json!("update");
                body["object_attributes"]["oldrev"] = json!("0".repeat(40));
                "Merge Request Hook"
            }
            Brand::Bitbucket => "pr:from_ref_updated",
            Brand::BitbucketCloud => "pullrequest:updated",
            Brand::Azure => "git.pullrequest.updated",
        };
        Self::signed(brand, event, body)
    }

    /// The event for a new comment with `text` on the pull request of `project`.
    pub fn comment(brand: Brand, project: &str, text: &str) -> Self {
        let mut body = about(brand, project, "");
        let event = match brand {
            Brand::GitHub | Brand::Gitea => {
                body["issue"] = json!({ "number": 1, "pull_request": body["pull_request"].take() });
                (body["action"], body["comment"]) = (json!("created"), json!({ "body": text }));
                "issue_comment"
            }
            Brand::GitLab => {
                body["object_attributes"] = json!({ "note": text, "system": false });
                "Note Hook"
            }
            Brand::Bitbucket => {
                body["comment"] = json!({ "text": text });
                "pr:comment:added"
            }
            Brand::BitbucketCloud => {
                body["comment"] = json!({ "content": { "raw": text } });
                "pullrequest:comment_created"
            }
            Brand::Azure => {
                let pull = body["resource"].take();
                body["resource"] = json!({ "pullRequest": pull, "comment": { "content": text } });
                "ms.vss-code.git-pullrequest-comment-event"
            }
        };
        Self::signed(brand, event, body)
    }

    /// Signs any event, with a new delivery id.
    pub fn signed(brand: Brand, event: &str, mut body: Value) -> Self {
        static SENT: AtomicU64 = AtomicU64::new(0);
        let id = format!("delivery-{}", SENT.fetch_add(1, Ordering::SeqCst));
        if brand == Brand::Azure {
            (body["id"], body["eventType"]) = (json!(id), json!(event));
        }
        let body = body.to_string().into_bytes();
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes()), &body);
        let hex = tag.as_ref().iter().fold(String::new(), |mut hex, byte| {
            write!(hex, "{byte:02x}").unwrap();
            hex
        });
        let prefixed = format!("sha256={hex}");
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("hook:{WEBHOOK_SECRET}")));
        let (slug, names, proof) = match brand {
            Brand::GitHub => (
                "github",
                &["X-Hub-Signature-256", "X-GitHub-Event", "X-GitHub-Delivery"][..],
                prefixed,
            ),
            Brand::Gitea => {
                ("gitea", &["X-Gitea-Signature", "X-Gitea-Event", "X-Gitea-Delivery"][..], hex)
            }
            Brand::GitLab => {
                let names = &["X-Gitlab-Token", "X-Gitlab-Event", "Idempotency-Key"];
                ("gitlab", &names[..], WEBHOOK_SECRET.into())
            }
            Brand::Bitbucket => {
                ("bitbucket", &["X-Hub-Signature", "X-Event-Key", "X-Request-Id"][..], prefixed)
            }
            Brand::BitbucketCloud => {
                let names = &["X-Hub-Signature", "X-Event-Key", "X-Request-UUID"];
                ("bitbucket-cloud", &names[..], prefixed)
            }
            Brand::Azure => ("azure", &["Authorization"][..], basic),
        };
        let headers = names.iter().copied().zip([proof, event.into(), id]).collect();
        Self { path: format!("/hooks/{slug}"), headers, body }
    }
}

/// The part of a payload that names the pull request.
fn about(brand: Brand, project: &str, head: &str) -> Value {
    let (owner, name) = project.split_once('/').unwrap();
    match brand {
        Brand::GitHub | Brand::Gitea => json!({
            "repository": { "full_name": project },
            "pull_request": { "number": 1, "head": { "sha": head } },
        }),
        Brand::GitLab => json!({
            "project": { "path_with_namespace": project },
            "merge_request": { "iid": 1, "last_commit": { "id": head } },
        }),
        Brand::Bitbucket => json!({ "pullRequest": {
            "id": 1,
            "fromRef": { "latestCommit": head },
            "toRef": { "repository": { "slug": name, "project": { "key": owner } } },
        }}),
        Brand::BitbucketCloud => json!({
            "repository": { "full_name": project },
            "pullrequest": { "id": 1, "source": { "commit": { "hash": head.get(..12) } } },
        }),
        Brand::Azure => json!({ "resource": {
            "pullRequestId": 1,
            "status": "active",
            "repository": { "name": name, "project": { "name": owner } },
            "lastMergeSourceCommit": { "commitId": head },
        }}),
    }
}
