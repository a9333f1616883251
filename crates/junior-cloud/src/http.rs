//! Our HTTP client in the form that the clouds' libraries need, so that their requests go through
//! the user's proxy and trust the user's certificate authorities.

use std::fmt;
use std::time::Duration;

use junior_base::{Cancel, Environment, Failure, Result};
use junior_http::{Client, Method, Request, Response};

/// The time limit for a metadata server. It is short, because outside a cloud nothing answers
/// there.
pub(crate) const METADATA_TIMEOUT: Duration = Duration::from_secs(3);
pub(crate) const SERVICE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_RESPONSE_BYTES: usize = 1 << 20;

/// Sends the requests that fetch a credential.
#[derive(Clone)]
pub(crate) struct SignInClient {
    proxied: Client,
    /// The client with no proxy, for metadata servers, which are local to the machine. A proxy
    /// would see their credentials, or return those of its own machine.
    direct: Client,
}

impl SignInClient {
    pub(crate) fn new(env: &Environment) -> Self {
        Self { proxied: Client::new(env), direct: Client::new(&Environment::default()) }
    }

    pub(crate) fn send(&self, request: Request, cancel: &Cancel) -> Result<Response> {
        // Only metadata servers hand out credentials over plain HTTP.
        let is_plain = request.parts().1.starts_with("http://");
        let client = if is_plain { &self.direct } else { &self.proxied };
        client.send(&request.limit(MAX_RESPONSE_BYTES), cancel).map_err(|error| error.failure)
    }

    /// As [`SignInClient::send`], for asynchronous code. The request must have a timeout, because
    /// nothing cancels it.
    pub(crate) async fn send_async(&self, request: Request) -> Result<Response> {
        let client = self.clone();
        let sent = tokio::task::spawn_blocking(move || client.send(request, &Cancel::new())).await;
        sent.unwrap_or_else(|error| Err(Failure::external(error.to_string())))
    }
}

impl fmt::Debug for SignInClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SignInClient")
    }
}

/// Converts a library's request to ours. Every header is treated as a credential, so none is sent
/// on a redirect to another server.
pub(crate) fn request_from<'a>(
    method: &str,
    url: &str,
    headers: impl Iterator<Item = (&'a str, &'a str)>,
    body: &[u8],
) -> Request {
    let request = Request::new(Method::from_bytes(method.as_bytes()).unwrap_or_default(), url);
    let request = headers
        .filter(|(name, _)| !name.eq_ignore_ascii_case("content-length"))
        .fold(request, |request, (name, value)| request.credential(name, value));
    if body.is_empty() { request } else { request.body(body.to_vec()) }
}
