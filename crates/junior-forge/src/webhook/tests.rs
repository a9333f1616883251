//! Tests of each forge's webhook authentication and payloads.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::signature::hmac_sha256;
use super::*;
use crate::settings::ForgeValue;

/// Atlassian's published example of a signature.
const SECRET: &str = "It's a Secret to Everybody";
const BODY: &[u8] = b"Hello World!";
const HEX: &str = "a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9";

fn proof(forge: ForgeKind) -> (&'static str, String) {
    match forge {
        ForgeKind::GitHub => ("x-hub-signature-256", format!("sha256={HEX}")),
        ForgeKind::Gitea => ("x-gitea-signature", HEX.into()),
        ForgeKind::GitLab => ("x-gitlab-token", SECRET.into()),
        ForgeKind::Azure => {
            ("authorization", format!("Basic {}", BASE64_STANDARD.encode(format!("me:{SECRET}"))))
        }
        _ => ("x-hub-signature", format!("sha256={HEX}")),
    }
}

fn is_authentic(forge: ForgeKind, headers: &[(&str, &str)], body: &[u8], secret: &str) -> bool {
    forge.is_authentic(WebhookDelivery { headers, body }, &Secret::new(secret))
}

fn event(forge: ForgeKind, name: &str, body: &[u8]) -> Result<Option<(Address, Trigger)>> {
    let profile = forge.profile();
    let server = if forge == ForgeKind::Azure { "https://forge/org" } else { "https://forge" };
    let settings = ForgeSettings::from_iter([
        (profile.server, ForgeValue::Text(server.into())),
        (profile.token, ForgeValue::Secret(Secret::new("token"))),
    ]);
    let source = WebhookSource::of(forge, &settings, &Environment::default())?.unwrap();
    let names = ["x-github-event", "x-gitea-event", "x-gitlab-event", "x-event-key"];
    source.event(WebhookDelivery { headers: &names.map(|header| (header, name)), body })
}

/// Checks that each case, `(event name, fields, trigger)`, gives its trigger. The payload is `base`
/// with the fields merged in.
#[track_caller]
fn check(forge: ForgeKind, base: &Value, name: &str, cases: &[(&str, Value, Option<Trigger>)]) {
    fn lay(base: &mut Value, over: &Value) {
        match over.as_object() {
            Some(fields) if base.is_object() => {
                fields.iter().for_each(|(key, value)| lay(&mut base[key], value));
            }
            _ => base.clone_from(over),
        }
    }
    for (event_name, fields, expected) in cases {
        let mut payload = base.clone();
        lay(&mut payload, fields);
        let found = event(forge, event_name, payload.to_string().as_bytes()).unwrap();
        assert_eq!(found.as_ref().map(|(_, trigger)| trigger), expected.as_ref(), "{fields}");
        if let Some((address, _)) = found {
            assert_eq!((&*address.to_string(), &*address.server), (name, "https://forge"));
        }
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it stands beside `None` in the tables")]
fn changed() -> Option<Trigger> {
    Some(Trigger::Changed { head: Some("abc".into()) })
}

const RELABELLED: Option<Trigger> = Some(Trigger::Relabelled);
const COMMENTED: Option<Trigger> = Some(Trigger::Commented);
const OURS: &str = "Done.\n\n<!-- junior:comment tour -->";

#[test]
fn each_forge_takes_its_own_proof_and_no_other() {
    for forge in ForgeKind::ALL {
        let (name, value) = proof(forge);
        assert!(is_authentic(forge, &[(name, &value)], BODY, SECRET), "{forge:?}");
        assert!(!is_authentic(forge, &[(name, &value)], BODY, "another secret"));
        for wrong in ["", "sha256=", "Basic Og==", &value[..value.len() - 4]] {
            assert!(!is_authentic(forge, &[(name, wrong)], BODY, SECRET), "{forge:?} {wrong}");
        }
        assert!(!is_authentic(forge, &[], BODY, SECRET));
        let is_signed = !matches!(forge, ForgeKind::GitLab | ForgeKind::Azure);
        assert_eq!(is_authentic(forge, &[(name, &value)], b"Hello World?", SECRET), !is_signed);
    }
}

#[test]
fn gitlabs_signing_token_covers_the_id_the_time_and_the_body() {
    let secret = format!("whsec_{}", BASE64_STANDARD.encode("key"));
    let tag = BASE64_STANDARD.encode(hmac_sha256(b"key", &[b"id.17.Hello World!"]));
    let signatures = format!("v1,b2xk v1,{tag}");
    let check = |id, body| {
        let headers =
            [("webhook-id", id), ("webhook-timestamp", "17"), ("webhook-signature", &*signatures)];
        is_authentic(ForgeKind::GitLab, &headers, body, &secret)
    };
    assert!(check("id", BODY) && !check("other", BODY) && !check("id", b""));
}

#[test]
#[rustfmt::skip]
fn github() {
    let base = json!({"repository": {"full_name": "a/b"}, "pull_request": {"number": 7, "head": {"sha": "abc"}}});
    let on_pull = json!({"number": 7, "pull_request": {}});
    check(ForgeKind::GitHub, &base, "a/b#7", &[
        ("pull_request", json!({"action": "opened"}), changed()),
        ("pull_request", json!({"action": "synchronize"}), changed()),
        ("pull_request", json!({"action": "ready_for_review"}), changed()),
        ("pull_request", json!({"action": "edited", "changes": {"base": {}}}), changed()),
        ("pull_request", json!({"action": "edited", "changes": {"title": {}}}), RELABELLED),
        ("pull_request", json!({"action": "unlabeled"}), RELABELLED),
        ("pull_request", json!({"action": "closed"}), None),
        ("pull_request_review_comment", json!({"action": "created", "comment": {"body": "Why?"}}), COMMENTED),
        ("pull_request_review_comment", json!({"action": "created", "comment": {"body": OURS}}), None),
        ("pull_request_review", json!({"action": "submitted", "review": {"body": null}}), COMMENTED),
        ("issue_comment", json!({"action": "created", "issue": on_pull}), COMMENTED),
        ("issue_comment", json!({"action": "deleted", "issue": on_pull}), None),
        ("issue_comment", json!({"action": "created", "issue": on_pull, "sender": {"type": "Bot"}}), None),
        ("issue_comment", json!({"action": "created", "issue": {"number": 7}}), None),
        ("ping", json!("anything"), None),
    ]);
}

#[test]
#[rustfmt::skip]
fn gitea() {
    let base = json!({"repository": {"full_name": "a/b"}, "number": 7, "review": null, "pull_request": {"head": {"sha": "abc"}}});
    check(ForgeKind::Gitea, &base, "a/b#7", &[
        ("pull_request", json!({"action": "synchronized"}), changed()),
        ("pull_request", json!({"action": "edited", "changes": {"ref": {"from": "old"}}}), changed()),
        ("pull_request", json!({"action": "label_cleared"}), RELABELLED),
        ("pull_request_comment", json!({"action": "reviewed", "review": {"content": ""}}), COMMENTED),
        ("issue_comment", json!({"action": "created", "is_pull": true, "issue": {"number": 7}, "comment": {"body": "Hi"}}), COMMENTED),
        ("issue_comment", json!({"action": "created", "issue": {"number": 7, "pull_request": null}}), None),
        ("push", json!({}), None),
    ]);
}

#[test]
#[rustfmt::skip]
fn gitlab() {
    let base = json!({"project": {"path_with_namespace": "a/sub/b"}, "object_attributes": {"iid": 7, "last_commit": {"id": "abc"}}});
    let (request, note, on) = ("Merge Request Hook", "Note Hook", json!({"iid": 7}));
    check(ForgeKind::GitLab, &base, "a/sub/b!7", &[
        (request, json!({"object_attributes": {"action": "open"}}), changed()),
        (request, json!({"object_attributes": {"action": "update", "oldrev": "0"}}), changed()),
        (request, json!({"object_attributes": {"action": "update"}, "changes": {"target_branch": {}}}), changed()),
        (request, json!({"object_attributes": {"action": "update"}, "changes": {"draft": {}}}), RELABELLED),
        (request, json!({"object_attributes": {"action": "merge"}}), None),
        (note, json!({"object_attributes": {"note": "Why?"}, "merge_request": on}), COMMENTED),
        (note, json!({"object_attributes": {"system": true}, "merge_request": on}), None),
        (note, json!({"object_attributes": {"note": "On an issue"}}), None),
        ("Pipeline Hook", json!({}), None),
    ]);
}

#[test]
#[rustfmt::skip]
fn bitbucket() {
    let end = |key| json!({"latestCommit": "abc", "repository": {"slug": "b", "project": {"key": key}}});
    let base = json!({"pullRequest": {"id": 7, "fromRef": end("~FORK"), "toRef": end("A")}});
    check(ForgeKind::Bitbucket, &base, "A/b#7", &[
        ("pr:from_ref_updated", json!({}), changed()),
        ("pr:comment:added", json!({"comment": {"text": "Why?"}}), COMMENTED),
        ("pr:comment:added", json!({"comment": {"text": "Done.\n\n[//]: # (junior:comment x)"}}), None),
        ("diagnostics:ping", json!("anything"), None),
    ]);
}

#[test]
#[rustfmt::skip]
fn bitbucket_cloud() {
    let base = json!({"repository": {"full_name": "a/b"}, "pullrequest": {"id": 7, "source": {"commit": {"hash": "abc"}}}});
    check(ForgeKind::BitbucketCloud, &base, "a/b#7", &[
        ("pullrequest:updated", json!({}), changed()),
        ("pullrequest:comment_created", json!({"comment": {"content": {"raw": "Why?"}}}), COMMENTED),
        ("pullrequest:fulfilled", json!({}), None),
    ]);
}

#[test]
#[rustfmt::skip]
fn azure() {
    let pull = json!({
        "pullRequestId": 7, "lastMergeSourceCommit": {"commitId": "abc"},
        "repository": {"name": "b", "project": {"name": "My Shop"}, "remoteUrl": "https://elsewhere/o/p/_git/b"},
    });
    let comment = json!({"pullRequest": pull, "comment": {"content": "Why?"}});
    check(ForgeKind::Azure, &json!({"resource": pull}), "org/My Shop/b!7", &[
        ("", json!({"eventType": "git.pullrequest.updated"}), changed()),
        ("", json!({"eventType": "git.pullrequest.updated", "resource": {"status": "completed"}}), None),
        ("", json!({"eventType": "ms.vss-code.git-pullrequest-comment-event", "resource": comment}), COMMENTED),
        ("", json!({"eventType": "git.push", "resource": 1}), None),
    ]);
}

#[test]
fn a_payload_may_come_as_a_form() {
    let json = r#"{"action":"opened","number":7,"repository":{"full_name":"a/b"}}"#;
    let form = format!("payload={}", crate::urls::encoded(json));
    let (address, _) = event(ForgeKind::GitHub, "pull_request", form.as_bytes()).unwrap().unwrap();
    assert_eq!(address.url(), "https://forge/a/b/pull/7");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_name_in_a_payload_leads_away_from_its_repository(
        name in r"(a|b|/|/|\.\.|-|@|:|\?|#|%2f|\\| |pull|merge_requests|1|//evil){1,7}",
        number in 0..3_u64,
    ) {
        let payload = json!({
            "project": {"path_with_namespace": name},
            "object_attributes": {"iid": number, "action": "open"},
        });
        let found = event(ForgeKind::GitLab, "Merge Request Hook", payload.to_string().as_bytes());
        if let Ok(Some((address, _))) = found {
            let url = url::Url::parse(&address.url()).unwrap();
            prop_assert_eq!(url.host_str(), Some("forge"));
            prop_assert_eq!(url.path(), format!("/{name}/-/merge_requests/{number}"));
            prop_assert!(number > 0);
        }
    }
}
