//! A forge on loopback, with one private repository and one pull request from `feature` to `main`.
//!
//! Gitea is the real server. The others are fakes that keep state, serve a real git remote and
//! refuse what the real services refuse. Every request goes through a front server, where a test
//! can intercept it and make it fail.

mod conversation;
mod exchanges;
mod fake;
#[cfg(unix)]
mod gitea;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::http::{Authority, Request, Response, Server};
use crate::repo::Repo;
pub use conversation::Person;
pub use exchanges::EXCHANGES_VARIABLE;

pub const TITLE: &str = "Charge for shipping";
pub const DESCRIPTION: &str = "Orders now pay for their delivery.";
/// The pull request's label, on every forge that has labels.
pub const LABEL: &str = "payments";

/// Which forge a test runs against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Brand {
    GitHub,
    GitLab,
    Bitbucket,
    BitbucketCloud,
    Azure,
    /// The real Gitea, which needs `.ci/install/gitea.sh`.
    #[cfg(unix)]
    Gitea,
}

/// The kinds of token that a test can give junior.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    /// The bot's token with every permission.
    Writer,
    /// The bot's token that may comment but not resolve, on the forges that tell the two apart.
    Commenter,
    /// The bot's read-only token.
    Reader,
    Expired,
    /// A CI job's own token, such as GitLab's `CI_JOB_TOKEN`.
    Job,
}

/// Who wrote a comment: junior's account, or anyone else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Bot,
    Person,
}

/// Who resolves a thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resolver {
    /// Whoever opened the pull request.
    RequestAuthor,
    Maintainer,
}

/// A comment as the forge holds it.
#[derive(Debug, Clone, PartialEq)]
pub struct Comment {
    pub id: u64,
    pub author: Author,
    pub body: String,
    pub place: Option<Place>,
    pub is_resolved: bool,
}

/// The position of an inline comment.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub path: String,
    /// The last line, on its side.
    pub line: u32,
    pub is_old_side: bool,
    /// The commit that the comment is pinned to.
    pub commit: String,
    /// The position in the forge's own format.
    pub raw: Value,
}

/// A status or a check run as the forge holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Status {
    pub commit: String,
    pub name: String,
    /// The state as the forge names it, such as `success` or `SUCCESSFUL`.
    pub state: String,
    pub description: String,
}

/// A change to the pull request's own fields.
#[derive(Debug, Clone, Copy)]
pub enum Edit<'a> {
    Title(&'a str),
    Description(&'a str),
    MakeDraft,
    /// On the fakes only: a real pull request keeps its author.
    AuthorIsBot,
}

/// A forge's paths and variables. In a path, `{project}` stands for `{owner}/{name}`.
#[derive(Clone, Copy)]
struct Layout {
    page: &'static str,
    git: &'static str,
    /// The variable that names the server, and what follows the origin in its value.
    server: (&'static str, &'static str),
    token: &'static str,
}

fn path_for(pattern: &str, project: &str) -> String {
    let (owner, name) = project.split_once('/').unwrap();
    pattern.replace("{project}", project).replace("{owner}", owner).replace("{name}", name)
}

/// The fake or real forge behind the front server.
trait Backend: conversation::Conversation + Send + Sync {
    fn serve(&self, request: &Request) -> Response;
    fn layout(&self) -> Layout;
    /// `owner/name`.
    fn project(&self) -> String;
    fn token(&self, token: Token) -> String;
    /// Takes both branches from `repo`, and waits until the pull request shows them.
    fn push(&self, repo: &Repo);
    fn comments(&self) -> Vec<Comment>;
    fn say(&self, author: Author, body: &str);
    fn resolve(&self, comment: u64, by: Resolver);
    /// Opens a pull request between two branches of `repo`.
    fn open(&self, repo: &Repo, source: &str, target: &str);
    fn retarget(&self, repo: &Repo, target: &str);
    fn page(&self, _tab: &str) -> Option<String> {
        None
    }
    fn move_to_fork(&self) {
        panic!("this forge keeps a copy of every head");
    }
    fn edit(&self, edit: Edit);
    fn status(&self, commit: &str) -> Option<Status>;
    fn open_issue(&self, title: &str, body: &str) -> u64;
    fn add_webhook(&self, _url: &str, _secret: &str) {
        panic!("only a real forge sends webhooks");
    }
    fn close(&self);
    fn archive(&self);
    fn wipe(&self);
}

/// A function that handles each request. It can call its second argument to let the forge answer.
type Interceptor = dyn Fn(&Request, &dyn Fn() -> Response) -> Response + Send + Sync;

/// A running test forge, which a test can inspect, change and make fail.
pub struct Forge {
    pub brand: Brand,
    front: Server,
    backend: Arc<dyn Backend>,
    interceptor: Arc<Mutex<Option<Arc<Interceptor>>>>,
}

impl Forge {
    /// Hosts the branches `main` and `feature` of `repo`.
    pub fn start(brand: Brand, repo: &Repo) -> Self {
        Self::listen(brand, repo, None)
    }

    pub fn start_tls(brand: Brand, repo: &Repo, authority: &Authority) -> Self {
        Self::listen(brand, repo, Some(authority))
    }

    fn listen(brand: Brand, repo: &Repo, authority: Option<&Authority>) -> Self {
        let backend: Arc<dyn Backend> = match brand {
            Brand::GitHub => Arc::new(fake::Fake::new(&fake::github::API)),
            Brand::GitLab => Arc::new(fake::Fake::new(&fake::gitlab::API)),
            Brand::Bitbucket => Arc::new(fake::Fake::new(&fake::bitbucket::API)),
            Brand::BitbucketCloud => Arc::new(fake::Fake::new(&fake::bitbucket_cloud::API)),
            Brand::Azure => Arc::new(fake::Fake::new(&fake::azure::API)),
            #[cfg(unix)]
            Brand::Gitea => Arc::new(gitea::Gitea::new()),
        };
        backend.push(repo);
        let interceptor = Arc::<Mutex<Option<Arc<Interceptor>>>>::default();
        let (behind, between) = (Arc::clone(&backend), Arc::clone(&interceptor));
        let handler = move |request: &Request| {
            let between = between.lock().clone();
            let pass = || {
                let response = behind.serve(request);
                exchanges::record(brand, request, &response);
                response
            };
            between.map_or_else(pass, |intercept| intercept(request, &pass))
        };
        let front = match authority {
            Some(authority) => Server::start_tls(authority, handler),
            None => Server::start(handler),
        };
        Self { brand, front, backend, interceptor }
    }

    pub fn server_url(&self) -> String {
        self.front.url()
    }

    /// `owner/name`.
    pub fn project(&self) -> String {
        self.backend.project()
    }

    /// The pull request's page.
    pub fn url(&self) -> String {
        self.server_url() + &path_for(self.backend.layout().page, &self.project())
    }

    pub fn git_url(&self) -> String {
        self.server_url() + &path_for(self.backend.layout().git, &self.project())
    }

    pub fn token(&self, token: Token) -> String {
        self.backend.token(token)
    }

    /// The variable that names this server, then the one that holds its token.
    pub fn variables(&self, token: Token) -> [(&'static str, String); 2] {
        let Layout { server: (server, folder), token: name, .. } = self.backend.layout();
        let name =
            if (self.brand, token) == (Brand::GitLab, Token::Job) { "CI_JOB_TOKEN" } else { name };
        [(server, self.server_url() + folder), (name, self.token(token))]
    }

    /// Force-pushes `main` and `feature`.
    pub fn push(&self, repo: &Repo) {
        self.backend.push(repo);
    }

    /// Every comment that people can see, oldest first, without the texts of reviews.
    pub fn comments(&self) -> Vec<Comment> {
        self.backend.comments()
    }

    /// Comments on the pull request as a whole.
    pub fn say(&self, author: Author, body: &str) {
        self.backend.say(author, body);
    }

    /// A maintainer resolves this comment's thread.
    pub fn resolve(&self, comment: u64) {
        self.resolve_as(comment, Resolver::Maintainer);
    }

    pub fn resolve_as(&self, comment: u64, by: Resolver) {
        self.backend.resolve(comment, by);
    }

    /// Pushes two branches of `repo`, and opens another pull request between them. It shows only
    /// in the list of open ones.
    pub fn open_request(&self, repo: &Repo, source: &str, target: &str) {
        self.backend.open(repo, source, target);
    }

    /// Pushes this branch of `repo`, and makes it the pull request's target from now on.
    pub fn retarget(&self, repo: &Repo, target: &str) {
        self.backend.retarget(repo, target);
    }

    /// The HTML of one of the pull request's tabs. `None` on a fake.
    pub fn page(&self, tab: &str) -> Option<String> {
        self.backend.page(tab)
    }

    /// Moves the head to a fork, so that it cannot be fetched from the target repository. This is
    /// for the forges that keep no ref for a pull request.
    pub fn move_to_fork(&self) {
        self.backend.move_to_fork();
    }

    pub fn edit(&self, edit: Edit) {
        self.backend.edit(edit);
    }

    /// Opens an issue in the forge's own tracker, and returns its number. A fake also links it to
    /// the pull request, if that forge has links apart from the description.
    pub fn open_issue(&self, title: &str, body: &str) -> u64 {
        self.backend.open_issue(title, body)
    }

    /// The status that counts for this commit.
    pub fn status(&self, commit: &str) -> Option<Status> {
        self.backend.status(commit)
    }

    /// Has the forge deliver the repository's events to `url` from now on. Only a real forge can.
    pub fn add_webhook(&self, url: &str, secret: &str) {
        self.backend.add_webhook(url, secret);
    }

    pub fn close(&self) {
        self.backend.close();
    }

    /// Makes the repository read-only for everybody.
    pub fn archive(&self) {
        self.backend.archive();
    }

    /// Deletes every comment and review.
    pub fn wipe(&self) {
        self.backend.wipe();
    }

    /// Passes every request to `interceptor`, which replaces any earlier interceptor.
    pub fn intercept(
        &self,
        interceptor: impl Fn(&Request, &dyn Fn() -> Response) -> Response + Send + Sync + 'static,
    ) {
        *self.interceptor.lock() = Some(Arc::new(interceptor));
    }

    pub fn stop_intercepting(&self) {
        *self.interceptor.lock() = None;
    }

    /// Sends a request straight to the forge, without the interceptor or the request log.
    pub fn ask(&self, request: &Request) -> Response {
        self.backend.serve(request)
    }

    /// Every request that reached the front.
    pub fn requests(&self) -> Vec<Request> {
        self.front.requests()
    }
}

/// Whether a request asks the forge to change something. Git's fetches and GraphQL's queries are
/// sent with `POST`, and do not.
pub fn is_write(request: &Request) -> bool {
    if request.path.ends_with("/graphql") {
        return request.json()["query"].as_str().is_some_and(|text| text.starts_with("mutation"));
    }
    request.method != "GET" && !is_git(request)
}

pub fn is_git(request: &Request) -> bool {
    request.path.contains(".git/") || request.path.contains("/_git/")
}

/// Reads what a CGI program or an HTTP/1.0 server wrote: headers, an empty line, the body.
fn read_response(bytes: &[u8]) -> Response {
    let end =
        bytes.windows(4).position(|four| four == b"\r\n\r\n").expect("the end of the headers");
    let mut response = Response::empty(200);
    response.body = bytes[end + 4..].to_vec();
    for line in String::from_utf8_lossy(&bytes[..end]).lines() {
        let (name, value) = line.split_once(' ').unwrap_or((line, ""));
        match name.trim_end_matches(':').to_lowercase().as_str() {
            "status" | "http/1.0" | "http/1.1" => response.status = value[..3].parse().unwrap(),
            "connection" => {}
            name => response = response.header(name, value),
        }
    }
    response
}
