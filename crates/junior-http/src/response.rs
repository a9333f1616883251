//! A response, whole or still arriving.

use std::borrow::Cow;
use std::fmt;
use std::time::{Duration, Instant};

use junior_base::text::{excerpt, grouped};
use junior_base::{Cancel, Failure, Result};
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::runtime::Handle;

use crate::runtime::{self, Interruption};
use crate::{Error, ErrorKind};

/// How long a request with no timeout waits for the next bytes.
const MAX_SILENCE: Duration = Duration::from_mins(1);

/// The headers of a response. Names match in any case.
#[derive(Debug, Clone, Default)]
pub struct Headers(pub(crate) HeaderMap);

impl Headers {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    /// Each header whose value is text, with its name in lower case.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
    }
}

/// A response whose body has been read.
#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub fn json(&self) -> Result<Value> {
        serde_json::from_slice(&self.body).map_err(|_| {
            Failure::external(format!("the response is not JSON: `{}`", excerpt(&self.text(), 120)))
                .hint("check the server's address, and any proxy in between")
        })
    }
}

/// A response whose body is still arriving. Dropping it closes the connection.
pub struct Stream {
    pub status: u16,
    pub headers: Headers,
    response: reqwest::Response,
    exchange: Exchange,
    limit: usize,
}

impl Stream {
    pub(crate) fn new(mut response: reqwest::Response, exchange: Exchange, limit: usize) -> Self {
        let headers = Headers(std::mem::take(response.headers_mut()));
        Self { status: response.status().as_u16(), headers, response, exchange, limit }
    }

    /// The next piece of the body, or `None` at its end. The request's limit does not apply.
    pub fn chunk(&mut self) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.exchange.wait(self.response.chunk())?.map(Vec::from))
    }

    /// The remaining pieces of the body, up to the request's limit. They end after an error.
    pub fn chunks(&mut self) -> impl Iterator<Item = Result<Vec<u8>, Error>> {
        let (mut total, mut has_ended) = (0, false);
        std::iter::from_fn(move || {
            if has_ended {
                return None;
            }
            let chunk = self.chunk().transpose()?.and_then(|chunk| {
                total += chunk.len();
                if total > self.limit { Err(self.too_large()) } else { Ok(chunk) }
            });
            has_ended = chunk.is_err();
            Some(chunk)
        })
        .fuse()
    }

    /// Reads the rest of the body, up to the request's limit.
    pub fn finish(mut self) -> Result<Response, Error> {
        let mut body = Vec::new();
        for chunk in self.chunks() {
            body.extend(chunk?);
        }
        Ok(Response { status: self.status, headers: self.headers, body })
    }

    fn too_large(&self) -> Error {
        let (host, limit) = (&self.exchange.host, grouped(self.limit as u64));
        let failure = Failure::external(format!("`{host}` sent more than {limit} bytes"));
        Error::after_sending(ErrorKind::TooLarge, failure.hint("check the server's address"))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("status", &self.status).finish_non_exhaustive()
    }
}

/// One request in flight: its deadline and cancellation, and the names for its error messages.
pub(crate) struct Exchange {
    pub(crate) runtime: &'static Handle,
    pub(crate) host: String,
    pub(crate) proxy_variable: Option<&'static str>,
    /// When the whole exchange times out. If `None`, each wait times out after [`MAX_SILENCE`].
    pub(crate) deadline: Option<Instant>,
    pub(crate) cancel: Cancel,
}

impl Exchange {
    pub(crate) fn wait<T>(
        &self,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Error> {
        let deadline = self.deadline.unwrap_or_else(|| Instant::now() + MAX_SILENCE);
        match runtime::wait(self.runtime, step, deadline, &self.cancel) {
            Ok(result) => result.map_err(|it| Error::explain(it, &self.host, self.proxy_variable)),
            Err(Interruption::TimedOut) => Err(Error::timed_out(&self.host)),
            Err(Interruption::Cancelled) => {
                Err(Error::after_sending(ErrorKind::Cancelled, Failure::cancelled()))
            }
        }
    }
}
