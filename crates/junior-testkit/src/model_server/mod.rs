//! A scripted model server on loopback.
//!
//! One server speaks every wire format, plain or streamed, and chooses by the request's path. It
//! refuses the requests that the real services refuse. A refused request is logged, but does not
//! use up a turn of the script.

mod anthropic;
mod chat;
mod converse;
mod gemini;
mod ollama;
mod request;
mod responses;
mod schema_rules;
mod turn;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

pub use converse::{aws_error, aws_frame};
pub use request::{ModelRequest, Wire};
use serde_json::{Value, json};
pub use turn::Turn;

use crate::http::{Authority, Request, Response, Server};

/// The most that the model writes in one response.
const MAX_OUTPUT_TOKENS: u64 = 128_000;

/// A loopback server that answers model calls from a script, and records them.
pub struct ModelServer {
    server: Server,
    state: Arc<Mutex<ModelServerState>>,
}

/// Sees each request first, and may answer it in the model server's place.
type Gate = Arc<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

struct ModelServerState {
    requests: Vec<ModelRequest>,
    key: Option<String>,
    gate: Option<Gate>,
    window: u64,
    owner: &'static str,
}

impl ModelServer {
    /// Gives every call the same answer.
    pub fn answering(answer: Value) -> Self {
        Self::scripted([Turn::answer(answer)])
    }

    /// Gives each call the next turn. The last turn repeats.
    pub fn scripted(turns: impl IntoIterator<Item = Turn>) -> Self {
        let (turns, next) = (Vec::from_iter(turns), AtomicUsize::new(0));
        Self::replying(move |_| {
            turns[next.fetch_add(1, Ordering::SeqCst).min(turns.len() - 1)].clone()
        })
    }

    /// Calls `script` for each turn. Requests are served concurrently, so `script` may block.
    pub fn replying(script: impl Fn(&ModelRequest) -> Turn + Send + Sync + 'static) -> Self {
        let (state, handler) = handler(script);
        Self { server: Server::start(handler), state }
    }

    /// As [`ModelServer::answering`], over `https`.
    pub fn answering_tls(authority: &Authority, answer: Value) -> Self {
        let (state, handler) = handler(move |_| Turn::answer(answer.clone()));
        Self { server: Server::start_tls(authority, handler), state }
    }

    /// Accepts only this key. By default any key is accepted, and Chat and Ollama need none.
    pub fn requiring_key(self, key: &str) -> Self {
        self.state.lock().unwrap().key = Some(key.into());
        self
    }

    /// Lets `gate` check credentials instead of the key check. A request that the gate answers is
    /// not recorded as a model call.
    pub fn behind(
        self,
        gate: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        self.state.lock().unwrap().gate = Some(Arc::new(gate));
        self
    }

    /// Sets the model's context window under Ollama. The default is 131,072 tokens.
    pub fn with_window(self, tokens: u64) -> Self {
        self.state.lock().unwrap().window = tokens;
        self
    }

    /// Sets the owner that `/models` reports. A client recognises vLLM by `vllm`, and Ollama by
    /// `library`.
    pub fn owned_by(self, owner: &'static str) -> Self {
        self.state.lock().unwrap().owner = owner;
        self
    }

    /// `http://127.0.0.1:PORT`. Any prefix, such as `/v1`, may follow.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Every model call so far. Each is listed before it is answered.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The underlying HTTP server, which also lists the requests that were not model calls.
    pub fn http(&self) -> &Server {
        &self.server
    }
}

fn handler(
    script: impl Fn(&ModelRequest) -> Turn + Send + Sync + 'static,
) -> (Arc<Mutex<ModelServerState>>, impl Fn(&Request) -> Response + Send + Sync + 'static) {
    let shared = Arc::new(Mutex::new(ModelServerState {
        requests: Vec::new(),
        key: None,
        gate: None,
        window: 131_072,
        owner: "test",
    }));
    (Arc::clone(&shared), move |http: &Request| {
        let gate = shared.lock().unwrap().gate.clone();
        if let Some(response) = gate.as_ref().and_then(|gate| gate(http)) {
            return response;
        }
        let mut state = shared.lock().unwrap();
        let Some(request) = ModelRequest::read(http) else {
            return aside(http, &state);
        };
        state.requests.push(request.clone());
        let (number, key, window) = (state.requests.len(), state.key.clone(), state.window);
        drop(state);
        let admitted = if gate.is_some() { Ok(()) } else { check_key(&request, key.as_deref()) };
        let turn = match admitted.and_then(|()| check_rules(&request, window)) {
            Ok(()) => script(&request),
            Err((status, message)) => Turn::error(status, &message),
        };
        turn.respond(&request, number)
    })
}

/// Answers the requests that are not model calls, such as listing the models.
fn aside(http: &Request, state: &ModelServerState) -> Response {
    if http.header("upgrade").is_some() {
        Response::empty(426)
    } else if http.path.ends_with("/api/show") {
        ollama::show(state.window)
    } else if http.path.ends_with("/models") {
        Response::json(200, &json!({"data": [{"id": "scripted", "owned_by": state.owner}]}))
    } else if http.path.ends_with("/count_tokens") {
        Response::json(200, &json!({"input_tokens": http.body.len() / 4}))
    } else {
        Response::json(404, &json!({"error": {"message": format!("no route {}", http.path)}}))
    }
}

/// Checks the request's API key. The error is the status and message to refuse it with.
fn check_key(request: &ModelRequest, key: Option<&str>) -> Result<(), (u16, String)> {
    let is_admitted = match (key, request.key()) {
        (Some(wanted), given) => given == Some(wanted),
        (None, given) => given.is_some() || matches!(request.wire, Wire::Chat | Wire::Ollama),
    };
    if !is_admitted {
        return Err(match (request.wire, request.key().unwrap_or_default()) {
            (Wire::Gemini, _) => (400, "API key not valid. Pass a valid API key.".into()),
            (_, given) => (401, format!("Incorrect API key provided: {given}")),
        });
    }
    // Bedrock serves Anthropic's API under this path.
    let has_both =
        ["x-api-key", "authorization"].iter().all(|it| request.http.header(it).is_some());
    if has_both && request.http.path.starts_with("/anthropic/") {
        return Err((401, "request must not include both 'authorization' and 'x-api-key'".into()));
    }
    Ok(())
}

fn check_rules(request: &ModelRequest, window: u64) -> Result<(), (u16, String)> {
    let rules = require(!request.model().is_empty(), "model is required");
    let rules = rules.and_then(|()| match request.wire {
        Wire::Chat => chat::check(request),
        Wire::Responses => responses::check(request),
        Wire::Anthropic => anthropic::check(request),
        Wire::Gemini => gemini::check(request),
        Wire::Converse => converse::check(request),
        Wire::Ollama => ollama::check(request, window),
    });
    rules.map_err(|why| (400, why))
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn only_known(object: &Value, known: &[&str]) -> Result<(), String> {
    let mut names = object.as_object().into_iter().flat_map(serde_json::Map::keys);
    let unknown = names.find(|name| !known.contains(&name.as_str()));
    unknown.map_or(Ok(()), |name| Err(format!("Unknown parameter: '{name}'")))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Server-sent events, each named after its JSON's `type` field.
fn typed_events(events: Vec<Value>) -> Response {
    let named = |event: Value| (event["type"].as_str().map(Into::into), event.to_string());
    Response::events(events.into_iter().map(named))
}

/// A text in two pieces, so that a client has to join deltas.
fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
