//! Replies, reactions and permissions on Bitbucket Data Center.

use junior_http::{Method, Request};
use serde::Deserialize;
use serde_json::json;

use super::replies::DataCenterPage;
use super::{Bitbucket, request, requests};
use crate::client::ForgeClient;
use crate::client::pages;
use crate::conversation::{Access, ForgeConversation, Inquiry, LISTED_REQUESTS, RequestFilter};
use crate::discussion::Discussion;
use crate::error::ForgeResult;
use crate::forge::PullRequestSnapshot;
use crate::site::RequestRef;
use crate::urls::encoded;

#[derive(Deserialize)]
struct PermittedUser {
    name: String,
}

#[derive(Deserialize)]
struct NumberedDataCenterPull {
    id: u64,
}

impl ForgeConversation for Bitbucket {
    /// Includes the quoted form, which Bitbucket uses for a name with characters other than letters
    /// and digits.
    fn mentions(&self, _: &ForgeClient, me: &str, _: &Discussion) -> Vec<String> {
        vec![format!("@{me}"), format!("@\"{me}\"")]
    }

    /// Searches the users who have write access for `account`. The search also matches parts of
    /// names, so each result is compared with the whole name.
    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
        let (key, slug) = at.owner_and_name();
        let [key, slug, name] = [key, slug, account].map(encoded);
        let permission = format!(
            "permission.1=REPO_WRITE&permission.1.projectKey={key}&permission.1.repositorySlug={slug}"
        );
        let writers = pages(0, |start| {
            let path = format!("/users?filter={name}&{permission}&limit=100&start={start}");
            let page: DataCenterPage<PermittedUser> = client.get_as(&path)?;
            Ok((page.values, page.next_page_start.filter(|_| !page.is_last_page)))
        })?;
        Ok(Access::of(writers.iter().any(|user| user.name.eq_ignore_ascii_case(account))))
    }

    fn react(&self, client: &ForgeClient, at: RequestRef, to: &Inquiry) -> ForgeResult<()> {
        let api = format!("{}/rest/comment-likes/latest", at.server);
        let url = format!("{api}{}/comments/{}/reactions/eyes", request(at), to.comment.id);
        client.send(Request::new(Method::PUT, url).json(&json!({})), true).map(drop)
    }

    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()> {
        let reply = json!({ "text": body, "parent": { "id": to.comment.id.number() } });
        client.write(Method::POST, &(request(at) + "/comments"), &reply).map(drop)
    }

    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>> {
        let state = if which == RequestFilter::Open { "OPEN" } else { "ALL" };
        let query = format!(
            "state={state}&order=NEWEST&limit={LISTED_REQUESTS}&start={}",
            page * LISTED_REQUESTS
        );
        let page: DataCenterPage<NumberedDataCenterPull> =
            client.get_as(&format!("{}?{query}", requests(at)))?;
        Ok(page.values.into_iter().map(|pull| pull.id).collect())
    }
}
