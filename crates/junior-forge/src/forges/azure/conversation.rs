//! Replies, likes and permissions on Azure DevOps.

use std::collections::HashMap;

use junior_http::{Method, Request};
use serde::Deserialize;
use serde_json::{Value, json};

use super::replies::{AzureList, AzurePull};
use super::site::split_project;
use super::{Azure, VERSION, list, request, requests};
use crate::client::ForgeClient;
use crate::conversation::{Access, ForgeConversation, Inquiry, LISTED_REQUESTS, RequestFilter};
use crate::discussion::Discussion;
use crate::error::ForgeResult;
use crate::forge::PullRequestSnapshot;
use crate::site::RequestRef;
use crate::thread::{Comment, Thread};
use crate::urls::encoded;

/// The security namespace of Git repositories, and its bit for the permission to push.
const GIT_NAMESPACE: &str = "2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87";
const CONTRIBUTE: u64 = 4;

#[derive(Deserialize)]
struct SecurityIdentity {
    descriptor: String,
}

#[derive(Deserialize)]
struct RepositoryIds {
    id: String,
    project: ProjectId,
}

#[derive(Deserialize)]
struct ProjectId {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccessControlList {
    aces_dictionary: HashMap<String, AccessControlEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccessControlEntry {
    extended_info: Option<EffectivePermissions>,
}

/// Bit sets of an account's permissions, including those inherited from groups and the project.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EffectivePermissions {
    effective_allow: Option<u64>,
    effective_deny: Option<u64>,
}

impl ForgeConversation for Azure {
    fn comment_key(&self, thread: &Thread, comment: &Comment) -> String {
        format!("{}-{}", thread.root.id, id_in_thread(thread, comment))
    }

    fn mentions(&self, _: &ForgeClient, me: &str, _: &Discussion) -> Vec<String> {
        vec![format!("@<{me}>")]
    }

    fn reply_suggestion_fence(&self) -> Option<&'static str> {
        Some("suggestion")
    }

    /// Looks up the account's identity, and then its permission to push. The hosted service serves
    /// identities from a separate host.
    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
        let api = &client.account.api;
        let identities = api.replacen("https://dev.azure.com/", "https://vssps.dev.azure.com/", 1);
        let url =
            format!("{identities}/_apis/identities?{VERSION}&identityIds={}", encoded(account));
        let found = client.with_retries(|| client.send(Request::get(url.clone()), false))?;
        let found: AzureList<Option<SecurityIdentity>> = client.read(&found)?;
        let Some(SecurityIdentity { descriptor }) = found.value.into_iter().flatten().next() else {
            return Ok(Access::Unknown);
        };
        let [_, project, name] = split_project(at.project).map(encoded);
        let RepositoryIds { id, project } =
            client.get_as(&format!("/{project}/_apis/git/repositories/{name}?{VERSION}"))?;
        let [token, who] =
            [&format!("repoV2/{}/{id}", project.id), &descriptor].map(|it| encoded(it));
        let query = format!("{VERSION}&token={token}&descriptors={who}&includeExtendedInfo=true");
        let path = format!("/_apis/accesscontrollists/{GIT_NAMESPACE}?{query}");
        let entries =
            list::<AccessControlList>(client, &path)?.into_iter().flat_map(|it| it.aces_dictionary);
        let mut own = entries.filter(|(whose, _)| whose.eq_ignore_ascii_case(&descriptor));
        Ok(own.find_map(|(_, entry)| entry.extended_info).map_or(Access::Unknown, |it| {
            let allowed = it.effective_allow.unwrap_or(0) & !it.effective_deny.unwrap_or(0);
            Access::of(allowed & CONTRIBUTE != 0)
        }))
    }

    fn react(&self, client: &ForgeClient, at: RequestRef, to: &Inquiry) -> ForgeResult<()> {
        let (thread, comment) = (&to.thread.root.id, id_in_thread(&to.thread, &to.comment));
        let path = request(at, &format!("/threads/{thread}/comments/{comment}/likes"));
        client.write(Method::POST, &path, &Value::Null).map(drop)
    }

    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()> {
        let parent = to.thread.handle.parse::<u64>().ok();
        let reply = json!({ "parentCommentId": parent, "content": body, "commentType": "text" });
        let path = request(at, &format!("/threads/{}/comments", to.thread.root.id));
        client.write(Method::POST, &path, &reply).map(drop)
    }

    fn reply_as_thread(&self, thread: &Thread, reply: &Comment) -> Thread {
        Thread { handle: reply.id.to_string(), ..Thread::general(thread.root.clone()) }
    }

    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>> {
        let state = if which == RequestFilter::Open { "active" } else { "all" };
        let paging = format!("$top={LISTED_REQUESTS}&$skip={}", page * LISTED_REQUESTS);
        let path = format!("{}?{VERSION}&searchCriteria.status={state}&{paging}", requests(at));
        Ok(list::<AzurePull>(client, &path)?.into_iter().map(|it| it.pull_request_id).collect())
    }
}

/// A comment's id within its thread. For the first comment that is in `Thread::handle`, because its
/// `id` field holds the thread's id.
fn id_in_thread(thread: &Thread, comment: &Comment) -> String {
    let is_first = (&comment.id, &comment.created_at) == (&thread.root.id, &thread.root.created_at);
    if is_first { thread.handle.clone() } else { comment.id.to_string() }
}
