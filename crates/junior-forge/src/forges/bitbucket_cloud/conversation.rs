//! Replies and permissions on Bitbucket Cloud, whose API has no reactions.

use junior_http::Method;
use serde::Deserialize;
use serde_json::json;

use super::replies::{CloudAccount, CloudPage};
use super::{BitbucketCloud, comments, list};
use crate::client::ForgeClient;
use crate::conversation::{Access, ForgeConversation, Inquiry, LISTED_REQUESTS, RequestFilter};
use crate::discussion::Discussion;
use crate::error::ForgeResult;
use crate::forge::PullRequestSnapshot;
use crate::site::RequestRef;
use crate::thread::Thread;
use crate::urls::encoded;

/// An account's highest permission on a repository, whether granted directly or through a group.
#[derive(Deserialize)]
struct RepositoryPermission {
    permission: String,
    user: CloudAccount,
}

#[derive(Deserialize)]
struct NumberedCloudPull {
    id: u64,
}

impl ForgeConversation for BitbucketCloud {
    /// A mention contains the account's Atlassian id. An access token may not request its own id,
    /// so the id is taken from one of its comments if possible.
    fn mentions(&self, client: &ForgeClient, me: &str, discussion: &Discussion) -> Vec<String> {
        let mut comments = discussion.threads.iter().flat_map(Thread::comments);
        let own = comments.find(|comment| discussion.is_mine(comment));
        let id = own.and_then(|comment| comment.mention_id.clone());
        let id = id.or_else(|| client.get_as::<CloudAccount>("/user").ok()?.account_id);
        id.map(|id| format!("@{{{id}}}")).into_iter().chain([format!("@{me}")]).collect()
    }

    /// Reads the repository's permissions, which only an administrator's token may do.
    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
        let (workspace, name) = at.owner_and_name();
        let filter = encoded(&format!("user.uuid={}", json!(account)));
        let path = format!("/workspaces/{workspace}/permissions/repositories/{name}?q={filter}");
        Ok(Access::of(list::<RepositoryPermission>(client, &path)?.iter().any(|it| {
            it.user.uuid.as_deref() == Some(account) && matches!(&*it.permission, "write" | "admin")
        })))
    }

    fn react(&self, _: &ForgeClient, _: RequestRef, _: &Inquiry) -> ForgeResult<()> {
        Ok(())
    }

    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()> {
        let reply =
            json!({ "content": { "raw": body }, "parent": { "id": to.comment.id.number() } });
        client.write(Method::POST, &comments(at), &reply).map(drop)
    }

    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>> {
        let state = if which == RequestFilter::Open {
            "OPEN"
        } else {
            "OPEN&state=MERGED&state=DECLINED&state=SUPERSEDED"
        };
        let query =
            format!("state={state}&sort=-created_on&pagelen={LISTED_REQUESTS}&page={}", page + 1);
        let path = format!("/repositories/{}/pullrequests?{query}", at.project);
        let page: CloudPage<NumberedCloudPull> = client.get_as(&path)?;
        Ok(page.values.into_iter().map(|pull| pull.id).collect())
    }
}
