//! The error for a request that got no complete response.

use std::{fmt, io};

use junior_base::Failure;
use junior_base::text::excerpt;
use url::Url;

/// A request that got no whole response.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// Whether the server may have received the request. False only if it certainly did not.
    pub may_have_landed: bool,
    pub failure: Failure,
}

/// Why a request got no complete response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A URL, a header, a proxy variable or the certificate file cannot be used.
    Invalid,
    /// The host name is unknown, or the connection could not be made.
    Unreachable,
    /// The server's certificate is not trusted, or TLS could not be set up.
    Certificate,
    TimedOut,
    /// The connection broke, or what came was not HTTP.
    Broken,
    TooLarge,
    /// A redirect that is endless or unsafe to follow.
    Redirect,
    Cancelled,
}

impl Error {
    /// Whether another try could end differently.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Unreachable | ErrorKind::TimedOut | ErrorKind::Broken)
    }

    pub(crate) fn invalid(failure: Failure) -> Self {
        Self { kind: ErrorKind::Invalid, may_have_landed: false, failure }
    }

    pub(crate) fn after_sending(kind: ErrorKind, failure: Failure) -> Self {
        Self { kind, may_have_landed: true, failure }
    }

    pub(crate) fn timed_out(host: &str) -> Self {
        let failure = Failure::external(format!("`{host}` did not answer in time"));
        Self::after_sending(ErrorKind::TimedOut, failure.hint("check the server and try again"))
    }

    /// Converts a `reqwest` error to one with a message and a hint for the user. `proxy` is the
    /// variable that named the proxy, if one was used.
    pub(crate) fn explain(cause: reqwest::Error, host: &str, proxy: Option<&str>) -> Self {
        // The URL may hold a password or a signature.
        let cause = cause.without_url();
        if cause.is_builder() {
            let message = format!("cannot make a request to `{host}`: {}", root_cause(&cause));
            return Self::invalid(Failure::usage(message).hint("check the server's address"));
        }
        if cause.is_connect() {
            let (kind, failure) = not_connected(&cause, host, proxy);
            return Self { kind, may_have_landed: false, failure };
        }
        let message = format!("the connection to `{host}` broke: {}", root_cause(&cause));
        let failure = Failure::external(message).hint("check the server and try again");
        Self::after_sending(ErrorKind::Broken, failure)
    }
}

/// The host and port, for messages. The rest of a URL may hold a credential.
pub(crate) fn shown_host(url: &Url) -> String {
    let name = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| name.into(), |port| format!("{name}:{port}"))
}

fn not_connected(cause: &reqwest::Error, host: &str, proxy: Option<&str>) -> (ErrorKind, Failure) {
    if let Some(cause) = causes(cause).find_map(|it| it.downcast_ref::<rustls::Error>()) {
        let failure = match cause {
            rustls::Error::InvalidCertificate(why) => {
                let why = match why {
                    rustls::CertificateError::UnknownIssuer => "its issuer is unknown".into(),
                    other => excerpt(&other.to_string(), 200),
                };
                Failure::external(format!("the certificate of `{host}` is not trusted: {why}"))
                    .hint("for a private authority, set `SSL_CERT_FILE` to its PEM file")
            }
            _ => Failure::external(format!("cannot set up TLS with `{host}`: {cause}"))
                .hint("check that this address speaks `https`"),
        };
        return (ErrorKind::Certificate, failure);
    }
    let cause = root_cause(cause);
    let failure = match proxy {
        Some(variable) => {
            Failure::external(format!("cannot reach `{host}` through the proxy: {cause}"))
                .hint(format!("check `{variable}`, or list the host in `NO_PROXY`"))
        }
        None => Failure::external(format!("cannot reach `{host}`: {cause}"))
            .hint("check the address, and that the server is running"),
    };
    (ErrorKind::Unreachable, failure)
}

/// Iterates over an error and its causes. This includes the error inside an `io::Error`, which
/// `source` skips.
fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |&error| {
        match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as _),
            None => error.source(),
        }
    })
}

/// The deepest cause, which is the one that tells a user something.
fn root_cause(error: &reqwest::Error) -> String {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, UnexpectedEof};
    let io_kind = causes(error).find_map(|it| Some(it.downcast_ref::<io::Error>()?.kind()));
    match io_kind {
        _ if error.is_timeout() => "timed out".into(),
        Some(UnexpectedEof) => "the server closed it early".into(),
        Some(kind @ (ConnectionRefused | ConnectionReset)) => kind.to_string(),
        _ => excerpt(&causes(error).last().unwrap_or(error).to_string(), 200),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        error.failure
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failure.fmt(f)
    }
}

impl std::error::Error for Error {}
