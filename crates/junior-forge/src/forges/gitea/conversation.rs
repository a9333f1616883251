//! Replies, reactions and permissions on Gitea, where a thread is the comments on one line.

use std::collections::HashMap;

use junior_change::Side;
use junior_http::Method;
use serde::Deserialize;
use serde_json::json;

use super::Gitea;
use crate::client::ForgeClient;
use crate::conversation::{Access, ForgeConversation, Inquiry, LISTED_REQUESTS, RequestFilter};
use crate::error::ForgeErrorKind;
use crate::error::ForgeResult;
use crate::forge::PullRequestSnapshot;
use crate::forge::{Forge, ReviewedCommits};
use crate::forges::github::conversation::{
    NumberedPull, add_eyes, collaborator_access, reply_in_thread,
};
use crate::forges::github::pull;
use crate::forges::github::replies::GitHubUser;
use crate::marker::Marker;
use crate::site::RequestRef;
use crate::thread::Thread;
use crate::urls::encoded;

#[derive(Deserialize)]
struct GiteaTeam {
    id: u64,
    permission: String,
    units_map: Option<HashMap<String, String>>,
}

impl ForgeConversation for Gitea {
    fn has_general_threads(&self) -> bool {
        false
    }

    fn has_one_thread_per_line(&self) -> bool {
        true
    }

    /// Groups inline comments into threads. Each finding starts a thread. Any other comment joins a
    /// thread on its line: the one with a comment in the same review, which is where Gitea's page
    /// puts a reply, or else the newest.
    fn conversations(&self, mut threads: Vec<Thread>) -> Vec<Thread> {
        threads.sort_by(|one, other| one.root.id.cmp(&other.root.id));
        let (mut joined, mut newest) = (Vec::<Thread>::new(), HashMap::<_, usize>::new());
        for thread in threads {
            let line = (thread.path.clone(), thread.line, thread.origin.side);
            let keys = [(line.clone(), Some(thread.handle.clone())), (line, None)];
            let is_finding = matches!(Marker::read(&thread.root.body), Some(Marker::Finding(_)));
            let index = keys.iter().find_map(|key| newest.get(key).copied());
            let index = index.filter(|_| thread.path.is_some() && !is_finding);
            newest.extend(keys.map(|key| (key, index.unwrap_or(joined.len()))));
            match index {
                Some(index) => joined[index].replies.push(thread.root),
                None => joined.push(thread),
            }
        }
        joined
    }

    /// Asks for the account's permission. Only a repository administrator may do that, so for other
    /// tokens the access is inferred from the assignees and teams.
    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
        match collaborator_access(client, at, account) {
            Err(error) if error.is_forbidden() => access_by_lists(client, at, account),
            access => access,
        }
    }

    fn react(&self, client: &ForgeClient, at: RequestRef, to: &Inquiry) -> ForgeResult<()> {
        add_eyes(client, at, "issues", to)
    }

    /// Gitea before 1.27 has no endpoint for replies. There, this posts a new review with a comment
    /// on the same line, which joins the thread.
    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        now: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()> {
        let Some(path) = &to.thread.path else { return self.comment(client, at, body) };
        match reply_in_thread(client, at, to, body) {
            Err(error) if error.cause == ForgeErrorKind::Missing => {}
            replied => return replied,
        }
        self.pin(
            client,
            at,
            now,
            ReviewedCommits { is_current: true, ..ReviewedCommits::default() },
        )?;
        let side = if to.thread.origin.side == Side::Old { "old_position" } else { "new_position" };
        let comment = json!({ "path": path, "body": body, side: to.thread.line });
        let review = json!({ "event": "COMMENT", "comments": [comment] });
        client.write(Method::POST, &(pull(at) + "/reviews"), &review).map(drop)
    }

    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>> {
        let state = if which == RequestFilter::Open { "open" } else { "all" };
        let query = format!("state={state}&limit={LISTED_REQUESTS}&page={}", page + 1);
        let pulls: Vec<NumberedPull> =
            client.get_as(&format!("/repos/{}/pulls?{query}", at.project))?;
        Ok(pulls.into_iter().map(|pull| pull.number).collect())
    }
}

/// Infers an account's access from the repository's assignees and teams. Everybody with write
/// access is an assignee, but so are the members of read-only teams. If there is such a team, only
/// membership of a team that may write proves write access.
fn access_by_lists(client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
    let assignees: Vec<GitHubUser> = client.get_as(&format!("/repos/{}/assignees", at.project))?;
    if !assignees.iter().any(|user| user.login.eq_ignore_ascii_case(account)) {
        return Ok(Access::Read);
    }
    let teams: Vec<GiteaTeam> = match client.get_as(&format!("/repos/{}/teams", at.project)) {
        // The repository belongs to a person, so it has no teams.
        Err(error) if error.cause == ForgeErrorKind::Missing => Vec::new(),
        teams => teams?,
    };
    if teams.iter().all(GiteaTeam::may_write) {
        return Ok(Access::Write);
    }
    for team in teams.iter().filter(|team| team.may_write()) {
        let seat = client.get(&format!("/teams/{}/members/{}", team.id, encoded(account)));
        if seat.map(|_| Access::Write).or_else(Access::after)? == Access::Write {
            return Ok(Access::Write);
        }
    }
    Ok(Access::Unknown)
}

impl GiteaTeam {
    fn may_write(&self) -> bool {
        let code = self.units_map.as_ref().and_then(|units| units.get("repo.code"));
        matches!(&*self.permission, "admin" | "owner") || code.is_some_and(|it| it == "write")
    }
}
