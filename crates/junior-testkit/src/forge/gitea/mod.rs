//! A repository and a pull request on the real Gitea, set up and inspected through its own API.

mod conversation;
mod server;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::{
    Author, Backend, Comment, DESCRIPTION, Edit, LABEL, Layout, Place, Resolver, Status, TITLE,
    Token,
};
use crate::http::{self, Request, Response, wait_until};
use crate::repo::Repo;
use server::{BOT, MAINTAINER, PASSWORD, PERSON, SERVER};

struct Tokens {
    person: String,
    writer: String,
    reader: String,
}

static TOKENS: LazyLock<Tokens> = LazyLock::new(|| {
    let make = |user: &str, name: &str, scopes: &[&str]| {
        let login = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{PASSWORD}")));
        let wanted = json!({ "name": name, "scopes": scopes });
        let token = call(&login, "POST", &format!("/users/{user}/tokens"), &wanted);
        token["sha1"].as_str().unwrap().to_owned()
    };
    Tokens {
        person: make(PERSON, "all", &["all"]),
        writer: make(BOT, "writer", &["write:repository", "write:issue", "read:user"]),
        reader: make(BOT, "reader", &["read:repository", "read:issue", "read:user"]),
    }
});

/// One test's repository on the shared Gitea server.
pub(super) struct Gitea {
    project: String,
}

impl Gitea {
    pub(super) fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("cart-{}", MADE.fetch_add(1, Ordering::SeqCst));
        let wanted = json!({ "name": name, "private": true, "default_branch": "main" });
        call(&format!("token {}", TOKENS.person), "POST", "/user/repos", &wanted);
        let gitea = Self { project: format!("{PERSON}/{name}") };
        gitea.api("PUT", &format!("/collaborators/{BOT}"), &json!({ "permission": "write" }));
        gitea
    }

    fn api(&self, method: &str, path: &str, body: &Value) -> Value {
        call(
            &format!("token {}", TOKENS.person),
            method,
            &format!("/repos/{}{path}", self.project),
            body,
        )
    }

    fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.api("GET", path, &Value::Null)).unwrap()
    }

    /// The reviews that the bot can see, including its own pending review.
    fn reviews(&self) -> Vec<Value> {
        let pages = (1..).map(|page| {
            self.as_bot("GET", &format!("/pulls/1/reviews?limit=50&page={page}"), &Value::Null)
        });
        pages
            .map_while(|page| page.as_array().filter(|page| !page.is_empty()).cloned())
            .flatten()
            .collect()
    }

    fn as_bot(&self, method: &str, path: &str, body: &Value) -> Value {
        call(
            &format!("token {}", TOKENS.writer),
            method,
            &format!("/repos/{}{path}", self.project),
            body,
        )
    }

    fn push_branches(&self, repo: &Repo, branches: &[&str]) {
        let door = http::Server::start(|request| SERVER.send(request));
        let url = format!("{}/{}.git", door.url(), self.project);
        let header = format!("http.extraHeader=Authorization: token {}", TOKENS.person);
        repo.git(&[&["-c", &header, "push", "--quiet", "--force", &url], branches].concat());
        for branch in branches {
            let tip = repo.git(&["rev-parse", branch]);
            wait_until("Gitea lists the branch", || self.has_branch(branch, &tip));
        }
    }

    fn has_branch(&self, branch: &str, commit: &str) -> bool {
        let branches = self.api("GET", "/branches", &Value::Null);
        let mut branches = branches.as_array().into_iter().flatten();
        branches.any(|one| one["name"] == branch && one["commit"]["id"] == commit)
    }
}

impl Backend for Gitea {
    fn serve(&self, request: &Request) -> Response {
        SERVER.send(request)
    }

    fn layout(&self) -> Layout {
        Layout {
            page: "/{project}/pulls/1",
            git: "/{project}.git",
            server: ("GITEA_SERVER_URL", ""),
            token: "GITEA_TOKEN",
        }
    }

    fn project(&self) -> String {
        self.project.clone()
    }

    fn token(&self, token: Token) -> String {
        match token {
            Token::Writer | Token::Commenter => TOKENS.writer.clone(),
            Token::Reader => TOKENS.reader.clone(),
            Token::Expired | Token::Job => "0123456789".repeat(4),
        }
    }

    fn push(&self, repo: &Repo) {
        let door = http::Server::start(|request| SERVER.send(request));
        let url = format!("{}/{}.git", door.url(), self.project);
        let header = format!("http.extraHeader=Authorization: token {}", TOKENS.person);
        self.push_branches(repo, &["main", "feature"]);
        let head = repo.git(&["rev-parse", "feature"]);
        if self.list("/pulls?state=all").is_empty() {
            let label = self.api("POST", "/labels", &json!({ "name": LABEL, "color": "#00aabb" }));
            let pull = json!({
                "title": TITLE, "body": DESCRIPTION, "head": "feature", "base": "main", "labels": [label["id"]],
            });
            self.api("POST", "/pulls", &pull);
        }
        // Gitea updates the pull request from a queue, some time after the push.
        wait_until("Gitea has moved the pull request", || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            repo.git(&["-c", &header, "ls-remote", &url, "refs/pull/1/head"]).starts_with(&head)
        });
    }

    fn comments(&self) -> Vec<Comment> {
        let in_review =
            |review: Value| self.list(&format!("/pulls/1/reviews/{}/comments", review["id"]));
        let inline = self
            .reviews()
            .into_iter()
            .filter(|review| review["state"] != "PENDING")
            .flat_map(in_review);
        let mut all: Vec<Comment> =
            self.list("/issues/1/comments").into_iter().chain(inline).map(comment).collect();
        all.sort_by_key(|comment| comment.id);
        all
    }

    fn say(&self, author: Author, body: &str) {
        let send = if author == Author::Bot { Self::as_bot } else { Self::api };
        send(self, "POST", "/issues/1/comments", &json!({ "body": body }));
    }

    /// Resolves a thread through the web form, because this version's API cannot.
    fn resolve(&self, comment: u64, by: Resolver) {
        let user = if by == Resolver::Maintainer { MAINTAINER } else { PERSON };
        self.api("PUT", &format!("/collaborators/{MAINTAINER}"), &json!({ "permission": "write" }));
        let mut cookies = log_in(user);
        let mut page = form(&format!("/{}/pulls/1", self.project), &cookies.join("; "), "");
        page.method = "GET".into();
        cookies.extend(cookies_of(&SERVER.send(&page)));
        let proof = cookies.iter().rev().find(|cookie| cookie.starts_with("_csrf=")).unwrap();
        let fields = format!("{proof}&origin=timeline&action=Resolve&comment_id={comment}");
        let path = format!("/{}/issues/resolve_conversation", self.project);
        assert_eq!(SERVER.send(&form(&path, &cookies.join("; "), &fields)).status, 200);
    }

    fn open(&self, repo: &Repo, source: &str, target: &str) {
        self.push_branches(repo, &[source, target]);
        self.api("POST", "/pulls", &json!({ "title": source, "head": source, "base": target }));
    }

    fn retarget(&self, repo: &Repo, target: &str) {
        self.push_branches(repo, &[target]);
        self.api("PATCH", "/pulls/1", &json!({ "base": target }));
        self.push(repo);
    }

    fn page(&self, tab: &str) -> Option<String> {
        let mut page =
            form(&format!("/{}/pulls/1/{tab}", self.project), &log_in(PERSON).join("; "), "");
        page.method = "GET".into();
        Some(String::from_utf8(SERVER.send(&page).body).unwrap())
    }

    fn edit(&self, edit: Edit) {
        let fields = match edit {
            Edit::Title(title) => json!({ "title": title }),
            Edit::Description(body) => json!({ "body": body }),
            Edit::MakeDraft => json!({ "title": format!("WIP: {TITLE}") }),
            Edit::AuthorIsBot => panic!("a real pull request keeps its author"),
        };
        self.api("PATCH", "/pulls/1", &fields);
    }

    fn open_issue(&self, title: &str, body: &str) -> u64 {
        let issue = self.api("POST", "/issues", &json!({ "title": title, "body": body }));
        issue["number"].as_u64().unwrap()
    }

    /// The commit's status, with the combined state, which is the one that a branch rule checks.
    fn status(&self, commit: &str) -> Option<Status> {
        let combined = self.api("GET", &format!("/commits/{commit}/status"), &Value::Null);
        let status = combined["statuses"].get(0)?;
        Some(Status {
            commit: commit.into(),
            name: status["context"].as_str()?.into(),
            state: combined["state"].as_str()?.into(),
            description: status["description"].as_str()?.into(),
        })
    }

    fn add_webhook(&self, url: &str, secret: &str) {
        let config = json!({ "url": url, "secret": secret, "content_type": "json" });
        let events = ["push", "pull_request", "issue_comment"];
        let hook = json!({ "type": "gitea", "active": true, "config": config, "events": events });
        self.api("POST", "/hooks", &hook);
    }

    fn close(&self) {
        self.api("PATCH", "/pulls/1", &json!({ "state": "closed" }));
    }

    fn archive(&self) {
        self.api("PATCH", "", &json!({ "archived": true }));
    }

    fn wipe(&self) {
        for comment in self.list("/issues/1/comments") {
            self.api("DELETE", &format!("/issues/comments/{}", comment["id"]), &Value::Null);
        }
        for review in self.reviews() {
            self.as_bot("DELETE", &format!("/pulls/1/reviews/{}", review["id"]), &Value::Null);
        }
    }
}

fn comment(json: Value) -> Comment {
    let text = |name: &str| json[name].as_str().unwrap_or_default().to_owned();
    let number = |name: &str| u32::try_from(json[name].as_u64().unwrap_or_default()).unwrap();
    let place = json.get("path").map(|_| {
        // Gitea stores any position, and a wrong one shows only as an empty `diff_hunk`. The old
        // side is not checked, because a removed line of a renamed file also has no hunk, although
        // `page` shows its comment in the right place.
        assert!(
            number("position") == 0 || !text("diff_hunk").is_empty(),
            "a comment on no line of the diff: {json}"
        );
        Place {
            path: text("path"),
            line: number("position").max(number("original_position")),
            is_old_side: number("position") == 0,
            commit: text("commit_id"),
            raw: Value::Null,
        }
    });
    Comment {
        id: json["id"].as_u64().unwrap(),
        author: if json["user"]["login"] == BOT { Author::Bot } else { Author::Person },
        body: text("body"),
        is_resolved: json["resolver"].is_object(),
        place: place.map(|place| Place { raw: json, ..place }),
    }
}

#[track_caller]
fn call(authorization: &str, method: &str, path: &str, body: &Value) -> Value {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let headers = [("authorization", authorization), ("content-type", "application/json")];
    let response = SERVER.send(&Request {
        method: method.into(),
        path: format!("/api/v1{path}"),
        query: query.into(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
        body: if body.is_null() { Vec::new() } else { body.to_string().into_bytes() },
    });
    let text = String::from_utf8_lossy(&response.body);
    assert!(response.status < 300, "{method} {path}: {} {text}", response.status);
    serde_json::from_str(&text).unwrap_or_default()
}

/// The cookies of a browser in which `user` has logged in.
fn log_in(user: &str) -> Vec<String> {
    let login = form("/user/login", "", &format!("user_name={user}&password={PASSWORD}"));
    cookies_of(&SERVER.send(&login))
}

fn form(path: &str, cookies: &str, fields: &str) -> Request {
    let headers = [("cookie", cookies), ("content-type", "application/x-www-form-urlencoded")];
    Request {
        method: "POST".into(),
        path: path.into(),
        query: String::new(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
        body: fields.into(),
    }
}

/// The last value that a response sets for each cookie, without the cookies that it deletes.
fn cookies_of(response: &Response) -> Vec<String> {
    let set = response.headers.iter().filter(|(name, _)| name == "set-cookie");
    let pairs = set.filter_map(|(_, cookie)| cookie.split(';').next()?.split_once('='));
    let last: std::collections::BTreeMap<&str, &str> = pairs.collect();
    let kept = last.into_iter().filter(|(_, value)| !value.is_empty());
    kept.map(|(name, value)| format!("{name}={value}")).collect()
}
