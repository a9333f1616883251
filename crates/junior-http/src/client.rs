//! The HTTP client: chooses the proxy, sets the headers and follows redirects.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use junior_base::{Cancel, Environment, Failure};
use parking_lot::Mutex;
use reqwest::ClientBuilder;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use rustls::pki_types::CertificateDer;
use url::Url;

use crate::error::shown_host;
use crate::proxy::{self, ChosenProxy};
use crate::response::Exchange;
use crate::{Error, ErrorKind, Method, Request, Response, Stream, redirect, runtime, tls};

const MAX_REDIRECTS: usize = 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an idle connection is reused. Many servers close one after five seconds, and if a write
/// fails at that moment, there is no telling whether the server received it.
const MAX_IDLE: Duration = Duration::from_secs(4);
/// The longest timeout. It keeps the deadline from overflowing an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_hours(24 * 365);

/// Sends requests. It is cheap to make and to clone: nothing is set up before the first request.
/// Clones share their connections, and may send in parallel.
#[derive(Clone)]
pub struct Client {
    env: Environment,
    pools: Arc<Mutex<HashMap<PoolKey, reqwest::Client>>>,
}

/// Requests with the same key share a `reqwest` client. Plain HTTP has a client of its own, so that
/// it loads no certificates.
#[derive(PartialEq, Eq, Hash)]
struct PoolKey {
    proxy_variable: Option<&'static str>,
    needs_tls: bool,
}

impl Client {
    /// Makes a client that takes its proxy and certificate settings from `env`.
    pub fn new(env: &Environment) -> Self {
        Self { env: env.clone(), pools: Arc::default() }
    }

    /// Sends `request` and reads the whole response.
    pub fn send(&self, request: &Request, cancel: &Cancel) -> Result<Response, Error> {
        self.open(request, cancel)?.finish()
    }

    /// As [`Client::send`], but returns as soon as the headers have come.
    pub fn open(&self, request: &Request, cancel: &Cancel) -> Result<Stream, Error> {
        if let Err(failure) = cancel.check() {
            return Err(Error { kind: ErrorKind::Cancelled, may_have_landed: false, failure });
        }
        let deadline = request.timeout.map(|timeout| Instant::now() + timeout.min(MAX_TIMEOUT));
        let mut url =
            Url::parse(&request.url).ok().filter(redirect::is_web_url).ok_or_else(|| {
                let failure =
                    Failure::usage("the server's address is not an `http` or `https` URL");
                Error::invalid(failure.hint("write it as `https://host/path`"))
            })?;
        let mut credentials = request.credentials.as_slice();
        for _ in 0..=MAX_REDIRECTS {
            let headers = header_map(request, credentials).map_err(Error::invalid)?;
            let proxy = proxy::choose(&self.env, &url).map_err(Error::invalid)?;
            let pool = self.pool(&url, proxy.as_ref()).map_err(Error::invalid)?;
            let mut outgoing = pool.request(request.method.clone(), url.clone()).headers(headers);
            if let Some(body) = &request.body {
                outgoing = outgoing.body(body.clone());
            }
            let exchange = Exchange {
                runtime: runtime::shared().map_err(Error::invalid)?,
                host: shown_host(&url),
                proxy_variable: proxy.map(|proxy| proxy.variable),
                deadline,
                cancel: cancel.clone(),
            };
            let response = exchange.wait(async { outgoing.send().await })?;
            let stream = Stream::new(response, exchange, request.limit);
            let is_redirect = matches!(stream.status, 301..=303 | 307 | 308);
            let Some(location) = stream.headers.get("location").filter(|_| is_redirect) else {
                return Ok(stream);
            };
            let next = redirect::target(&request.method, &url, stream.status, location)?;
            if !redirect::is_same_server(&url, &next) {
                credentials = &[];
            }
            url = next;
        }
        Err(redirect::refused(&url, "without end"))
    }

    fn pool(&self, url: &Url, proxy: Option<&ChosenProxy>) -> Result<reqwest::Client, Failure> {
        let key = PoolKey {
            proxy_variable: proxy.map(|proxy| proxy.variable),
            needs_tls: url.scheme() == "https"
                || proxy.is_some_and(|it| it.address.scheme() == "https"),
        };
        let mut pools = self.pools.lock();
        if let Some(pool) = pools.get(&key) {
            return Ok(pool.clone());
        }
        let roots = if key.needs_tls { tls::trusted_roots(&self.env)? } else { Vec::new() };
        let mut builder = builder(roots)?
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never());
        if let Some(chosen) = proxy {
            builder = builder.proxy(chosen.proxy.clone());
        }
        let pool = builder.build().map_err(|cause| {
            Failure::external(format!("cannot start the HTTP client: {cause}")).hint("try again")
        })?;
        Ok(pools.entry(key).or_insert(pool).clone())
    }
}

/// The settings that all of junior's `reqwest` clients share. It trusts `roots`, and has no proxy.
pub(crate) fn builder(roots: Vec<CertificateDer<'static>>) -> Result<ClientBuilder, Failure> {
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls::config(roots)?)
        .user_agent(concat!("junior/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(MAX_IDLE)
        .no_proxy())
}

fn header_map(request: &Request, credentials: &[(String, String)]) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    for (name, value) in request.headers.iter().chain(credentials) {
        let value = HeaderValue::from_str(value).ok().filter(|_| value.is_ascii());
        let (name, value) = HeaderName::try_from(name).ok().zip(value).ok_or_else(|| {
            Failure::usage(format!("the `{name}` header holds a character that cannot be sent"))
                .hint("copy the key or token again, with no line break or quotation mark")
        })?;
        headers.append(name, value);
    }
    // Some servers require `Content-Length` on a write, even if it has no body.
    let is_write = [Method::POST, Method::PUT, Method::PATCH].contains(&request.method);
    if is_write && request.body.is_none() {
        headers.insert(CONTENT_LENGTH, 0.into());
    }
    Ok(headers)
}
