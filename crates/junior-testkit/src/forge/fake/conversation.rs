//! Each fake's routes for replies, reactions, permissions and the list of all pull requests. A
//! handler here returns `None` to pass the request on to the fake's other routes.

use serde_json::{Value, json};

use super::{
    Fake, Note, PROJECT, REQUEST_AUTHOR, State, azure, bitbucket, bitbucket_cloud, fault_in,
    github, gitlab, number,
};
use crate::forge::conversation::{Conversation, Person};
use crate::forge::{Author, Token};
use crate::http::{Request, Response};

pub(super) const SCANNER: &str = "scanner";
/// Each account, and whether it may push. Its number on GitLab is its index.
const ACCOUNTS: [(&str, bool); 5] = [
    (REQUEST_AUTHOR, true),
    ("maintainer", true),
    ("guest", false),
    (SCANNER, true),
    ("guest-of-honour", true),
];

/// A comment's place in its thread, the person who wrote it, and whether it has a reaction.
#[derive(Clone, Default)]
pub(super) struct NoteInThread {
    /// The first comment of its thread, if it is a reply.
    pub root: Option<u64>,
    /// How many comments its thread had before it, deleted ones included.
    pub index: u64,
    pub person: Option<&'static str>,
    has_reaction: bool,
}

impl Conversation for Fake {
    fn write(&self, by: Person, under: Option<u64>, body: &str) -> u64 {
        let mut state = self.state.lock();
        let note = match under {
            Some(thread) => state.add_reply(&thread.to_string(), body).expect("such a thread"),
            None => state.add(body, None),
        };
        (note.comment.author, note.in_thread.person) =
            (Author::Person, Some(ACCOUNTS[by as usize].0));
        note.comment.id
    }

    fn rewrite(&self, comment: u64, body: &str) {
        let mut state = self.state.lock();
        let note = state.note(&comment.to_string()).expect("such a comment");
        (note.comment.body, note.version) = (body.into(), note.version + 1);
    }

    fn thread_of(&self, comment: u64) -> u64 {
        self.state.lock().note(&comment.to_string()).unwrap().in_thread.root.unwrap_or(comment)
    }

    fn reactions(&self, comment: u64) -> usize {
        self.state.lock().note(&comment.to_string()).unwrap().in_thread.has_reaction.into()
    }

    fn mention(&self) -> String {
        self.api.mention.into()
    }
}

impl State {
    /// The first comment of each thread.
    pub(super) fn roots(&self) -> impl DoubleEndedIterator<Item = &Note> {
        self.notes.iter().filter(|note| note.in_thread.root.is_none())
    }

    pub(super) fn replies<'a>(&'a self, root: &'a Note) -> impl Iterator<Item = &'a Note> {
        self.notes.iter().filter(|note| note.in_thread.root == Some(root.comment.id))
    }

    /// Adds a reply to the thread of the comment `to`.
    fn add_reply(&mut self, to: &str, body: &str) -> Option<&mut Note> {
        let parent = self.note(to)?.clone();
        let root = Some(parent.in_thread.root.unwrap_or(parent.comment.id));
        let earlier = self.notes.iter().chain(&self.deleted).filter(|it| it.in_thread.root == root);
        let index = earlier.count() as u64 + 1;
        let note = self.add(body, parent.comment.place);
        note.in_thread = NoteInThread { root, index, ..NoteInThread::default() };
        Some(note)
    }
}

fn may_push(name: &str) -> Option<bool> {
    ACCOUNTS.iter().find(|(own, _)| *own == name).map(|&(_, may_push)| may_push)
}

/// A page of the list of pull requests. It has the one pull request if this is the first page and
/// the state filter matches. Returns `None` if no page is named, which means that the request is
/// for the pull requests from one branch.
fn listed(
    state: &State,
    request: &Request,
    (paging, first): (&str, usize),
    [open, all]: [&str; 2],
    pull: Value,
) -> Option<Vec<Value>> {
    let is_first = number(request, paging)? == first;
    let asks = |filter| request.query.split('&').any(|pair| pair == filter);
    let is_listed = asks(all) || (asks(open) && !state.is_closed);
    Some(Vec::from_iter((is_first && is_listed).then_some(pull)))
}

fn ok(body: &Value) -> Response {
    Response::json(200, body)
}

pub(super) fn on_github(state: &mut State, request: &Request, _: Token) -> Option<Response> {
    let path = request.path.strip_prefix(&format!("/api/v3/repos/{PROJECT}/"))?;
    let (body, missing) = (request.json(), || github::error(404, "Not Found"));
    Some(match (&*request.method, &path.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["pulls"]) => ok(&listed(
            state,
            request,
            ("page", 1),
            ["state=open", "state=all"],
            json!({ "number": 1 }),
        )?
        .into()),
        ("GET", ["collaborators", name, "permission"]) => may_push(name)
            .map_or_else(missing, |may| {
                ok(&json!({ "permission": if may { "write" } else { "read" } }))
            }),
        ("POST", ["pulls", "1", "comments", id, "replies"]) => {
            let is_root = |it: &mut Note| it.comment.place.is_some() && it.in_thread.root.is_none();
            match (state.note(id).is_some_and(is_root), github::text(&body)) {
                (false, _) => missing(),
                (_, Err(why)) => github::invalid(&why),
                (_, Ok(text)) => Response::json(201, &github::comment(state.add_reply(id, text)?)),
            }
        }
        ("POST", [list, "comments", id, "reactions"]) => {
            let is_listed =
                |it: &&mut Note| !it.is_review && it.comment.place.is_some() == (*list == "pulls");
            match state.note(id).filter(is_listed) {
                None => missing(),
                Some(_) if body["content"] != "eyes" => {
                    github::invalid("content is not included in the list")
                }
                Some(note) => {
                    let had = std::mem::replace(&mut note.in_thread.has_reaction, true);
                    Response::json(
                        if had { 200 } else { 201 },
                        &json!({ "id": 1, "content": "eyes" }),
                    )
                }
            }
        }
        _ => return None,
    })
}

pub(super) fn on_gitlab(state: &mut State, request: &Request, token: Token) -> Option<Response> {
    let path: Vec<&str> = request.path.split('/').skip(3).collect();
    let account = |id: &str| ACCOUNTS.get(id.parse::<usize>().ok()?);
    let (body, missing) = (request.json(), || gitlab::error(404, "404 Not found"));
    Some(match (&*request.method, &path[..]) {
        _ if token == Token::Job => return None,
        ("GET", ["users"]) => {
            let name = request.param("username")?;
            let id = ACCOUNTS.iter().position(|(own, _)| *own == name);
            ok(&id.map(|id| json!({ "id": id, "username": name })).into_iter().collect())
        }
        ("GET", ["users", id]) => {
            ok(&json!({ "id": id.parse::<u64>().ok()?, "bot": account(id)?.0 == SCANNER }))
        }
        ("GET", ["projects", "42" | "shop%2Fcart", "members", "all", id]) => {
            ok(&json!({ "access_level": if account(id)?.1 { 30 } else { 20 } }))
        }
        ("GET", ["projects", "42" | "shop%2Fcart", "merge_requests"]) => ok(&listed(
            state,
            request,
            ("page", 1),
            ["state=opened", "state=all"],
            json!({ "iid": 1 }),
        )?
        .into()),
        ("POST", ["projects", "42" | "shop%2Fcart", "merge_requests", "1", rest @ ..]) => {
            match rest {
                ["discussions", _, "notes"] if fault_in(&body["body"], 1_000_000).is_some() => {
                    gitlab::error(400, "400 Bad request - Note")
                }
                ["discussions", id, "notes"] => {
                    let text = body["body"].as_str()?;
                    state.is_closed |= gitlab::runs_close(text);
                    let reply = id.strip_prefix('d').and_then(|id| state.add_reply(id, text));
                    reply.map_or_else(missing, |reply| Response::json(201, &gitlab::note(reply)))
                }
                ["notes", id, "award_emoji"] => {
                    if std::mem::replace(&mut state.note(id)?.in_thread.has_reaction, true) {
                        gitlab::error(404, "404 Award Emoji Name has already been taken Not Found")
                    } else {
                        Response::json(201, &json!({ "name": body["name"].as_str()? }))
                    }
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

pub(super) fn on_bitbucket(state: &mut State, request: &Request, _: Token) -> Option<Response> {
    let page = |values: Vec<Value>| ok(&json!({ "values": values, "isLastPage": true }));
    let (api, path) = request.path.strip_prefix("/rest/")?.split_once("/latest/")?;
    let path = path.strip_prefix("projects/shop/repos/cart/").unwrap_or(path);
    let body = request.json();
    Some(match (&*request.method, api, &path.split('/').collect::<Vec<_>>()[..]) {
        ("GET", "api", ["users"]) => {
            let asked = ["", ".projectKey", ".repositorySlug"]
                .map(|it| request.param(&format!("permission.1{it}")));
            if asked != ["REPO_WRITE", "shop", "cart"].map(|it| Some(it.to_owned())) {
                return Some(bitbucket::error(400, "The permission filter is not valid."));
            }
            let filter = request.param("filter")?;
            let found =
                ACCOUNTS.iter().filter(|(name, may_push)| *may_push && name.contains(&filter));
            page(found.map(|(name, _)| json!({ "name": name })).collect())
        }
        ("GET", "api", ["pull-requests"]) => page(listed(
            state,
            request,
            ("start", 0),
            ["state=OPEN", "state=ALL"],
            json!({ "id": 1 }),
        )?),
        ("POST", "api", ["pull-requests", "1", "comments"])
            if fault_in(&body["text"], 32_767).is_none() =>
        {
            match state.add_reply(&body.get("parent")?["id"].to_string(), body["text"].as_str()?) {
                Some(reply) => Response::json(201, &bitbucket::comment(reply)),
                None => bitbucket::error(404, "The comment does not exist."),
            }
        }
        ("PUT", "comment-likes", ["pull-requests", "1", "comments", id, "reactions", emoticon]) => {
            state.note(id)?.in_thread.has_reaction = true;
            ok(&json!({ "emoticon": { "shortcut": emoticon } }))
        }
        _ => return None,
    })
}

pub(super) fn on_bitbucket_cloud(
    state: &mut State,
    request: &Request,
    token: Token,
) -> Option<Response> {
    let (path, body) = (request.path.strip_prefix("/api/2.0/")?, request.json());
    Some(match (&*request.method, path) {
        ("GET", "workspaces/shop/permissions/repositories/cart") if token != Token::Writer => {
            bitbucket_cloud::error(403, "The requesting user isn't an admin of the repository.")
        }
        ("GET", "workspaces/shop/permissions/repositories/cart") => {
            let filter = request.param("q")?;
            let users =
                ACCOUNTS.iter().map(|(name, may_push)| (bitbucket_cloud::account(name), may_push));
            let found = users.filter(|(user, _)| filter == format!("user.uuid={}", user["uuid"]));
            let rows = found.map(|(user, &may_push)| {
                let permission = if may_push { "write" } else { "read" };
                json!({ "type": "repository_permission", "user": user, "permission": permission })
            });
            ok(&json!({ "values": rows.collect::<Vec<_>>() }))
        }
        ("GET", "repositories/shop/cart/pullrequests") if request.param("q").is_none() => ok(
            &json!({ "values": listed(state, request, ("page", 1), ["state=OPEN", "state=DECLINED"], json!({ "type": "pullrequest", "id": 1 }))? }),
        ),
        ("POST", "repositories/shop/cart/pullrequests/1/comments")
            if fault_in(&body["content"]["raw"], 32_768).is_none() =>
        {
            let (parent, text) =
                (body.get("parent")?["id"].to_string(), body["content"]["raw"].as_str()?);
            match state.add_reply(&parent, text).cloned() {
                Some(reply) => Response::json(201, &bitbucket_cloud::comment(state, &reply)),
                None => bitbucket_cloud::error(404, "Comment not found"),
            }
        }
        _ => return None,
    })
}

pub(super) fn on_azure(state: &mut State, request: &Request, token: Token) -> Option<Response> {
    const REPOSITORY: &str = "shop/_apis/git/repositories/cart";
    const DESCRIPTOR: &str = "System.Security.Principal.WindowsIdentity;";
    let path = request
        .path
        .strip_prefix("/main/")
        .filter(|_| request.param("api-version").as_deref() == Some("6.0"))?;
    let path: Vec<&str> = path.strip_prefix(REPOSITORY).unwrap_or(path).split('/').collect();
    let body = request.json();
    Some(match (&*request.method, &path[..]) {
        ("GET", ["_apis", "identities" | "accesscontrollists", ..]) if token != Token::Writer => {
            azure::error(401, "TF400813: The user is not authorized.")
        }
        ("GET", ["_apis", "identities"]) => {
            let name = request.param("identityIds")?.replace("guid-of-", "");
            azure::list(&[json!({ "descriptor": format!("{DESCRIPTOR}{name}") })])
        }
        ("GET", [""]) => ok(&json!({ "id": "guid-of-cart", "project": { "id": "guid-of-shop" } })),
        ("GET", ["_apis", "accesscontrollists", "2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87"]) => {
            (request.param("token")? == "repoV2/guid-of-shop/guid-of-cart").then_some(())?;
            let descriptor = request.param("descriptors")?;
            let mut entry = json!({ "descriptor": descriptor, "allow": 0, "deny": 0 });
            if request.param("includeExtendedInfo").as_deref() == Some("true") {
                let contribute = u64::from(may_push(descriptor.strip_prefix(DESCRIPTOR)?)?) * 4;
                entry["extendedInfo"] = json!({ "effectiveAllow": 16_386 + contribute });
            }
            azure::list(&[json!({ "acesDictionary": { descriptor: entry } })])
        }
        ("GET", ["", "pullRequests"]) => azure::list(&listed(
            state,
            request,
            ("$skip", 0),
            ["searchCriteria.status=active", "searchCriteria.status=all"],
            azure::pull(state, 1, "feature", &state.target),
        )?),
        ("POST", ["", "pullRequests", "1", "threads", thread, "comments"]) => {
            if fault_in(&body["content"], 150_000).is_some() || body["parentCommentId"] != 1 {
                return Some(azure::error(400, "The comment is not valid."));
            }
            ok(&azure::comment(state.add_reply(thread, body["content"].as_str()?)?, false))
        }
        (method, ["", "pullRequests", "1", "threads", thread, "comments", id, rest @ ..]) => {
            let (thread, index) = (thread.parse().ok()?, id.parse::<u64>().ok()? - 1);
            let is_it = |it: &&mut Note| {
                (it.in_thread.root.unwrap_or(it.comment.id), it.in_thread.index) == (thread, index)
            };
            let note = state.notes.iter_mut().find(is_it)?;
            match (method, rest) {
                ("POST", ["likes"]) => note.in_thread.has_reaction = true,
                ("DELETE", []) if index > 0 && note.comment.author == Author::Bot => {
                    let id = note.comment.id.to_string();
                    state.delete(&id);
                }
                _ => return None,
            }
            Response::empty(200)
        }
        _ => return None,
    })
}
