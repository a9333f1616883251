//! What the fakes share: accounts, comments, pages, and the repository behind them.

pub(super) mod azure;
pub(super) mod bitbucket;
pub(super) mod bitbucket_cloud;
mod conversation;
pub(super) mod github;
pub(super) mod gitlab;
mod issues;
mod repository;
mod statuses;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::Mutex;
use serde_json::Value;

use super::{
    Author, Backend, Comment, DESCRIPTION, Edit, Layout, Place, Resolver, Status, TITLE, Token,
    is_git, is_write, path_for,
};
use crate::http::{Request, Response};
use crate::repo::Repo;
use repository::{Hosted, Version};

const PROJECT: &str = "shop/cart";
const FORK: &str = "guest/cart";
const REQUEST_AUTHOR: &str = "author";
const TOKENS: [Token; 4] = [Token::Writer, Token::Commenter, Token::Reader, Token::Job];

/// What differs between the fakes: one forge's paths and request handlers.
pub(super) struct Api {
    /// The git ref at which the forge keeps a pull request's head.
    head_ref: &'static str,
    layout: Layout,
    /// Whether git can fetch a new head only after the pull request's changes were requested.
    is_lazy: bool,
    serve: fn(&mut State, &Request, Option<Token>) -> Response,
    /// The handler for the conversation routes, which is tried before `serve`.
    converse: fn(&mut State, &Request, Token) -> Option<Response>,
    /// A mention of the bot.
    mention: &'static str,
}

/// A fake forge: one forge's API over the state that all the fakes share.
pub(super) struct Fake {
    api: &'static Api,
    state: Mutex<State>,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
struct State {
    repository: Hosted,
    /// The repository that git is served from on a lazy forge, or when the head is in a fork.
    lagging: Option<Hosted>,
    /// One for each head, oldest first.
    versions: Vec<Version>,
    notes: Vec<Note>,
    /// The deleted comments. Some forges still list them, marked as deleted.
    deleted: Vec<Note>,
    /// The commit statuses, oldest first.
    statuses: Vec<Status>,
    /// The title and body of each issue. They are numbered from [`issues::FIRST`].
    issues: Vec<(String, String)>,
    title: String,
    description: String,
    is_draft: bool,
    is_by_bot: bool,
    target: String,
    /// The source and the target of each other open pull request. They are numbered from 2.
    others: Vec<(String, String)>,
    last_id: u64,
    is_from_fork: bool,
    is_closed: bool,
    is_archived: bool,
}

#[derive(Clone)]
struct Note {
    comment: Comment,
    /// How often it was changed.
    version: u64,
    /// Whether this is the text of a review rather than a comment.
    is_review: bool,
    /// Whether this is a draft, which only its author can see.
    is_draft: bool,
    /// The person who resolved it.
    resolver: Option<&'static str>,
    in_thread: conversation::NoteInThread,
}

impl Fake {
    pub(super) fn new(api: &'static Api) -> Self {
        let state = State {
            repository: Hosted::new(),
            lagging: api.is_lazy.then(Hosted::new),
            versions: Vec::new(),
            notes: Vec::new(),
            deleted: Vec::new(),
            statuses: Vec::new(),
            issues: Vec::new(),
            title: TITLE.into(),
            description: DESCRIPTION.into(),
            is_draft: false,
            is_by_bot: false,
            target: "main".into(),
            others: Vec::new(),
            last_id: 100,
            is_from_fork: false,
            is_closed: false,
            is_archived: false,
        };
        Self { api, state: Mutex::new(state) }
    }
}

impl Backend for Fake {
    fn serve(&self, request: &Request) -> Response {
        let token = presented_token(request);
        let is_refused =
            |token| is_write(request) && (token == Token::Reader || self.state.lock().is_archived);
        if let Some(token) = token.filter(|&token| !is_refused(token))
            && let Some(response) = (self.api.converse)(&mut self.state.lock(), request, token)
        {
            return response;
        }
        if !is_git(request) {
            return (self.api.serve)(&mut self.state.lock(), request, token);
        }
        if token.is_none() {
            return Response::empty(401).header("www-authenticate", "Basic realm=\"git\"");
        }
        if request.headers.iter().filter(|(name, _)| name == "authorization").count() > 1 {
            return Response::text(400, "Duplicate header: \"Authorization\"");
        }
        let state = self.state.lock();
        let below = |project| request.path.strip_prefix(&path_for(self.api.layout.git, project));
        match (below(PROJECT), below(FORK).filter(|_| state.is_from_fork)) {
            (Some(path), _) => {
                state.lagging.as_ref().unwrap_or(&state.repository).serve(request, path)
            }
            (_, Some(path)) => state.repository.serve(request, path),
            _ => Response::text(404, "Repository not found."),
        }
    }

    fn layout(&self) -> Layout {
        self.api.layout
    }

    fn move_to_fork(&self) {
        let mut state = self.state.lock();
        (state.is_from_fork, state.lagging) = (true, Some(Hosted::new()));
        state.catch_up("refs/heads/main");
    }

    fn project(&self) -> String {
        PROJECT.into()
    }

    fn token(&self, token: Token) -> String {
        secret(token)
    }

    fn push(&self, repo: &Repo) {
        let mut state = self.state.lock();
        let version = state.repository.take(repo, &state.target, self.api.head_ref);
        state.versions.retain(|older| older.head != version.head);
        state.versions.push(version);
        state.catch_up("refs/heads/main");
        state.catch_up(&format!("refs/heads/{}", state.target));
    }

    fn comments(&self) -> Vec<Comment> {
        let state = self.state.lock();
        state
            .notes
            .iter()
            .filter(|note| !note.is_review && !note.is_draft)
            .map(|note| note.comment.clone())
            .collect()
    }

    fn say(&self, author: Author, body: &str) {
        self.state.lock().add(body, None).comment.author = author;
    }

    fn open(&self, repo: &Repo, source: &str, target: &str) {
        let mut state = self.state.lock();
        for branch in [source, target] {
            state.repository.take_branch(repo, branch);
            state.catch_up(&format!("refs/heads/{branch}"));
        }
        state.others.push((source.into(), target.into()));
    }

    fn retarget(&self, repo: &Repo, target: &str) {
        self.state.lock().target = target.into();
        self.push(repo);
    }

    fn resolve(&self, comment: u64, by: Resolver) {
        let mut state = self.state.lock();
        let note = state.note(&comment.to_string()).expect("such a comment");
        note.comment.is_resolved = true;
        note.resolver =
            Some(if by == Resolver::Maintainer { "maintainer" } else { REQUEST_AUTHOR });
        note.version += 1;
    }

    fn edit(&self, edit: Edit) {
        let mut state = self.state.lock();
        match edit {
            Edit::Title(title) => state.title = title.into(),
            Edit::Description(text) => state.description = text.into(),
            Edit::MakeDraft => state.is_draft = true,
            Edit::AuthorIsBot => state.is_by_bot = true,
        }
    }

    fn open_issue(&self, title: &str, body: &str) -> u64 {
        let mut state = self.state.lock();
        state.issues.push((title.into(), body.into()));
        issues::FIRST + state.issues.len() as u64 - 1
    }

    fn status(&self, commit: &str) -> Option<Status> {
        self.state.lock().statuses.iter().rfind(|status| status.commit == commit).cloned()
    }

    fn close(&self) {
        self.state.lock().is_closed = true;
    }

    fn archive(&self) {
        self.state.lock().is_archived = true;
    }

    fn wipe(&self) {
        self.state.lock().notes.clear();
    }
}

impl State {
    fn catch_up(&self, name: &str) {
        if let Some(lagging) = &self.lagging {
            lagging.copy_ref(&self.repository, name);
        }
    }

    /// The number and the target of each other pull request from `branch`.
    fn others_from(&self, branch: &str) -> Vec<(u64, &str)> {
        let numbered = (2..).zip(&self.others).filter(|(_, (source, _))| source == branch);
        numbered.map(|(number, (_, target))| (number, target.as_str())).collect()
    }

    fn current(&self) -> &Version {
        self.versions.last().unwrap()
    }

    fn version(&self, head: &Value) -> Option<&Version> {
        self.versions.iter().find(|version| *head == version.head)
    }

    fn add(&mut self, body: &str, place: Option<Place>) -> &mut Note {
        self.last_id += 1;
        let (id, body) = (self.last_id, body.to_owned());
        let comment = Comment { id, author: Author::Bot, body, place, is_resolved: false };
        self.notes.push(Note {
            comment,
            version: 0,
            is_review: false,
            is_draft: false,
            resolver: None,
            in_thread: conversation::NoteInThread::default(),
        });
        self.notes.last_mut().unwrap()
    }

    /// Deletes a comment, and returns whether it existed.
    fn delete(&mut self, id: &str) -> bool {
        let at = self.notes.iter().position(|note| id.parse() == Ok(note.comment.id));
        self.deleted.extend(at.map(|at| self.notes.remove(at)));
        at.is_some()
    }

    fn is_deleted(&self, note: &Note) -> bool {
        self.deleted.iter().any(|gone| gone.comment.id == note.comment.id)
    }

    fn note(&mut self, id: &str) -> Option<&mut Note> {
        self.notes.iter_mut().find(|note| id.parse() == Ok(note.comment.id))
    }
}

impl Note {
    /// A timestamp derived from the id, so that later comments have later times.
    fn created_at(&self) -> String {
        let id = self.comment.id;
        format!("2025-01-06T{:02}:{:02}:{:02}Z", id / 3600, id / 60 % 60, id % 60)
    }

    fn resolver(&self, bot: &'static str) -> Option<&'static str> {
        self.comment.is_resolved.then(|| self.resolver.unwrap_or(bot))
    }

    fn login(&self, bot: &'static str) -> &'static str {
        if self.comment.author == Author::Bot {
            bot
        } else {
            self.in_thread.person.unwrap_or("reviewer")
        }
    }

    fn is_by_scanner(&self) -> bool {
        self.in_thread.person == Some(conversation::SCANNER)
    }
}

fn secret(token: Token) -> String {
    // On some forges a job's token is a JWT, which junior recognises by its dots.
    let joint = if token == Token::Job { "." } else { "-" };
    [&format!("{token:?}").to_lowercase(), "of", "the", "fake", "forge"].join(joint)
}

/// The user in a request's Basic authorization.
fn basic_user(request: &Request) -> Option<String> {
    let pair =
        BASE64_STANDARD.decode(request.header("authorization")?.strip_prefix("Basic ")?).ok()?;
    Some(String::from_utf8(pair).ok()?.split_once(':')?.0.to_owned())
}

/// The valid token that a request carries, in any of the forges' headers.
fn presented_token(request: &Request) -> Option<Token> {
    let value = ["authorization", "private-token", "job-token"]
        .into_iter()
        .find_map(|name| request.header(name))?;
    let given = match value.split_once(' ') {
        Some(("Basic", pair)) => String::from_utf8(BASE64_STANDARD.decode(pair).ok()?)
            .ok()?
            .split_once(':')?
            .1
            .to_owned(),
        Some((_, token)) => token.to_owned(),
        None => value.to_owned(),
    };
    TOKENS.into_iter().find(|&token| secret(token) == given)
}

fn number(request: &Request, name: &str) -> Option<usize> {
    request.param(name)?.parse().ok()
}

/// The items from `start` on, at most a hundred, and whether more follow.
fn page(items: Vec<Value>, start: usize, size: usize) -> (Vec<Value>, bool) {
    let has_more = start + size.min(100) < items.len();
    (items.into_iter().skip(start).take(size.min(100)).collect(), has_more)
}

/// A page of a list that is numbered from one, and the next page's number.
fn numbered_page(items: Vec<Value>, request: &Request, usual: usize) -> (Value, Option<usize>) {
    let size = number(request, "per_page").unwrap_or(usual).min(100);
    let at = number(request, "page").unwrap_or(1);
    let (items, has_more) = page(items, (at - 1) * size, size);
    (items.into(), has_more.then_some(at + 1))
}

fn line(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok()
}

/// Why a comment's text is refused, if it is.
fn fault_in(body: &Value, most_characters: usize) -> Option<String> {
    match body.as_str().unwrap_or_default() {
        text if text.trim().is_empty() => Some("cannot be blank".into()),
        text if text.chars().count() > most_characters => {
            Some(format!("is too long (maximum is {most_characters} characters)"))
        }
        _ => None,
    }
}
