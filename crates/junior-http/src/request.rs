//! A request, before it is sent.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
pub use reqwest::Method;
use serde_json::Value;

const DEFAULT_LIMIT: usize = 64 << 20;

/// A request that can be sent any number of times.
#[derive(Clone)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) credentials: Vec<(String, String)>,
    pub(crate) body: Option<Bytes>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) limit: usize,
}

impl Request {
    pub fn new(method: Method, url: impl Into<String>) -> Self {
        Self {
            method,
            url: url.into(),
            headers: Vec::new(),
            credentials: Vec::new(),
            body: None,
            timeout: None,
            limit: DEFAULT_LIMIT,
        }
    }

    pub fn get(url: impl Into<String>) -> Self {
        Self::new(Method::GET, url)
    }

    pub fn post(url: impl Into<String>) -> Self {
        Self::new(Method::POST, url)
    }

    /// Adds a header that is not secret. It is kept on any redirect.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a secret header, which is dropped on a redirect to another server. The value is
    /// trimmed, because a pasted key often has white space around it.
    pub fn credential(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.credentials.push((name.into(), value.as_ref().trim().into()));
        self
    }

    pub fn bearer(self, token: &str) -> Self {
        self.credential("authorization", format!("Bearer {}", token.trim()))
    }

    pub fn json(mut self, body: &Value) -> Self {
        self.body = Some(serde_json::to_vec(body).expect("a `Value` is valid JSON").into());
        self.header("content-type", "application/json")
    }

    pub fn body(mut self, bytes: impl Into<Bytes>) -> Self {
        self.body = Some(bytes.into());
        self
    }

    /// The method, the URL and the body, which a signature covers.
    pub fn parts(&self) -> (&Method, &str, &[u8]) {
        (&self.method, &self.url, self.body.as_deref().unwrap_or_default())
    }

    /// Bounds the whole exchange, redirects and body included. Without it, an exchange may take any
    /// time but ends after a minute of silence.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// The largest body that [`crate::Client::send`] or [`crate::Stream::chunks`] reads; 64 MiB unless set.
    pub fn limit(mut self, bytes: usize) -> Self {
        self.limit = bytes;
        self
    }
}

/// Shows only the method, because every other field may hold a credential.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("method", &self.method).finish_non_exhaustive()
    }
}
