//! Checks every request that the suite sends to a fake, and every reply, against the vendor's
//! description of its API. Otherwise a fake and junior's client could share the same mistake.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use junior_testkit::forge::EXCHANGES_VARIABLE;
use junior_testkit::live::tool;
use serde::Deserialize;
use serde_json::json;

use crate::project::Run;

/// The differences that are expected, because a description is wrong or incomplete. Each entry is a
/// substring of a reported difference.
const KNOWN: &[&str] = &[
    // Bitbucket Data Center's types lack these, which its own examples or its other clients have.
    "/activities: reply.values[].comment",
    "/pull-requests/{pullRequestId}: reply.author is unknown",
    "request.anchor.path cannot be \"",
    "request.anchor.srcPath cannot be \"",
    "request.anchor.multilineSpan is unknown",
    // Those types describe one change, but the server returns a page of changes.
    "/pull-requests/{pullRequestId}/changes: reply.",
    // They also describe one user instead of a page, and give the filters and paging only in prose.
    "Bitbucket GET /api/latest/users: ",
    // An empty object is sent, so that the request has a content type.
    "/reactions/{emoticon}: it takes no body",
    // Microsoft's package has no client for identities or permissions, so these two go unchecked.
    "Azure GET /main/_apis/identities: there is no such operation",
    "Azure GET /main/_apis/accesscontrollists/",
    // Bitbucket Cloud's description mentions this field only in its prose.
    "/pullrequests/{pull_request_id}: reply.description is unknown",
    "/pullrequests: reply.values[].description is unknown",
    // Bitbucket Cloud's other clients start a range with `start_to` or `start_from`.
    ".inline.start_",
];

#[derive(Deserialize)]
struct Report {
    operations: Vec<String>,
    departures: Vec<String>,
}

fn check(exchanges: &Path) -> Report {
    let mut node = Command::new("node");
    node.arg(tool("forge-descriptions/check.mjs")).stdin(File::open(exchanges).unwrap());
    serde_json::from_value(Run::from(node.output().unwrap()).exits(0).json()).unwrap()
}

/// The file of the suite's exchanges with the fakes. Under `.ci/run`, the tests have already
/// recorded it. Otherwise this runs the forge tests again to record it.
fn exchanges_of_the_suite(folder: &Path) -> PathBuf {
    if let Some(recorded) = std::env::var_os(EXCHANGES_VARIABLE) {
        return recorded.into();
    }
    let file = folder.join("suite.jsonl");
    let mut suite = Command::new(std::env::current_exe().unwrap());
    Run::from(suite.arg("forges::").env(EXCHANGES_VARIABLE, &file).output().unwrap()).exits(0);
    file
}

/// Requests and replies that are wrong on purpose, and what the check must say of each.
fn planted() -> [(serde_json::Value, &'static str); 6] {
    let azure = "/main/p/_apis/git/repositories/r/pullRequests/1/threads";
    let cloud = "/api/2.0/repositories/w/r/pullrequests/1/comments";
    [
        (
            json!({ "forge": "Azure", "path": azure, "request": { "status": "planted" } }),
            r#"request.status cannot be "planted""#,
        ),
        (
            json!({ "forge": "Azure", "path": azure, "query": ["planted"] }),
            "the parameter planted is unknown",
        ),
        (
            json!({ "forge": "BitbucketCloud", "path": cloud, "status": 201, "reply": { "inline": { "planted": 1 } } }),
            "reply.inline.planted is unknown",
        ),
        (
            json!({ "forge": "BitbucketCloud", "path": cloud, "status": 299 }),
            "it never answers 299",
        ),
        (
            json!({ "forge": "Bitbucket", "path": "/rest/planted" }),
            "/rest/planted: there is no such operation",
        ),
        (
            json!({ "forge": "GitHub", "path": "/api/graphql", "request": { "query": "{ planted }" } }),
            r#""planted" on type "Query"."#,
        ),
    ]
}

#[test]
#[ignore = "live: needs Node and the forges' API descriptions"]
fn the_fakes_and_the_clients_keep_to_the_vendors_descriptions() {
    let folder = tempfile::tempdir().unwrap();
    let mut lines = fs::read_to_string(exchanges_of_the_suite(folder.path())).unwrap();
    for (fields, _) in planted() {
        let mut exchange =
            json!({ "method": "POST", "query": [], "request": null, "status": 200, "reply": null });
        exchange.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        lines.extend([exchange.to_string(), "\n".into()]);
    }
    let file = folder.path().join("all.jsonl");
    fs::write(&file, lines).unwrap();
    let Report { operations, mut departures } = check(&file);

    for forge in ["Azure ", "Bitbucket ", "BitbucketCloud ", "GitHub "] {
        let used = operations.iter().filter(|name| name.starts_with(forge)).count();
        assert!(used >= 8, "the suite was not recorded: {operations:#?}");
    }
    for expected in planted().map(|(_, said)| said).iter().chain(KNOWN) {
        let count = departures.len();
        departures.retain(|departure| !departure.contains(expected));
        assert!(departures.len() < count, "no departure holds {expected:?}: {departures:#?}");
    }
    assert!(departures.is_empty(), "{departures:#?}");
}
