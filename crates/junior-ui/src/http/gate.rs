//! Access control: only requests from the page itself are allowed.
//!
//! The token is the first segment of every path. A cookie would not be safe: browsers send a cookie
//! to every port of a host, and so also to other users' servers.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use junior_base::Digest;

use super::Refusal;

/// The content security policy. The diff viewer needs inline styles to colour code, and its
/// highlighter needs WebAssembly. Inline styles cannot load anything, because the policy allows
/// them no source.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; \
    style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// The page shown for a refused request from a browser tab, which would otherwise show raw JSON.
const WRONG_ADDRESS: &str = "<!doctype html><html lang=en><meta charset=utf-8>\
    <meta name=viewport content='width=device-width'><meta name=color-scheme content='light dark'>\
    <title>junior</title><main style='max-width:32em;margin:20vh auto;padding:1em;font:15px/1.5 system-ui'>\
    <h1>This address is no longer valid</h1>\
    <p>Each <code>junior ui</code> has its own address. Open the whole address that the latest one \
    printed in its terminal. Your saved comments are there.</main>";

/// Checks each request's host, origin and token.
pub(crate) struct Gate {
    port: u16,
    token: String,
}

impl Gate {
    pub(crate) fn new(port: u16, token: String) -> Self {
        Self { port, token }
    }

    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.root())
    }

    pub(super) fn root(&self) -> String {
        format!("/{}/", self.token)
    }

    fn check(&self, request: &Request) -> Result<(), Refusal> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or(""));
        let forbidden = |why| Refusal::new(StatusCode::FORBIDDEN, why);
        // Refuse other host names: with DNS rebinding, another site could pose as the page's
        // origin.
        let host = header(header::HOST).filter(|host| self.is_our_host(host));
        let host = host.ok_or_else(|| forbidden("that is not this server's host"))?;
        if header(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return Err(forbidden("another site may not use this server"));
        }
        // Digests are compared, so that the time it takes says nothing about the token.
        let digest = |token: &str| Digest::new().part(token).hex();
        if digest(request.uri().path().split('/').nth(1).unwrap_or("")) != digest(&self.token) {
            let refusal = forbidden("the token is missing or wrong");
            return Err(refusal.hint("open the whole address that `junior ui` printed"));
        }
        Ok(())
    }

    fn is_our_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }
}

fn wants_a_page(request: &Request) -> bool {
    let accepted = request.headers().get(header::ACCEPT);
    accepted.is_some_and(|types| types.as_bytes().starts_with(b"text/html"))
}

pub(super) async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.check(&request) {
        Ok(()) => next.run(request).await,
        Err(_) if wants_a_page(&request) => {
            (StatusCode::FORBIDDEN, Html(WRONG_ADDRESS)).into_response()
        }
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
