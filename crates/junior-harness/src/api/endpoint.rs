//! An endpoint: the address that requests go to. It knows no key and no wire format.

use junior_base::{Failure, Result};
use junior_http::Url;

use super::format::HostKind;

/// The address of a model API.
#[derive(Debug, Clone)]
pub(super) struct Endpoint {
    /// The base URL, to which a format's path is appended. It may have a query.
    pub base: Url,
    pub host: HostKind,
}

impl Endpoint {
    /// Parses `address`. `official` is the provider's own address, and `title` is its name.
    pub(super) fn parse(address: &str, official: &str, title: &str) -> Result<Self> {
        let url = Url::parse(unquoted(address)).ok();
        // The address stays out of the message: it may hold a password.
        url.and_then(|url| Self::new(url, official)).ok_or_else(|| {
            Failure::usage(format!("the base URL for {title} is not a web address"))
                .hint("write it whole, such as `http://localhost:8080/v1`")
        })
    }

    /// Makes an endpoint and works out who hosts it. `None` unless `base` is an HTTP or HTTPS URL.
    fn new(base: Url, official: &str) -> Option<Self> {
        let is_under = |domain: &str| {
            let above = base.domain().and_then(|host| host.strip_suffix(domain));
            above.is_some_and(|above| above.is_empty() || above.ends_with('.'))
        };
        // OpenAI has regional hosts, such as `eu.api.openai.com`.
        let is_official = Url::parse(official)
            .is_ok_and(|own| own.host() == base.host() || own.domain().is_some_and(is_under));
        let host = if is_official {
            HostKind::Official
        } else if is_under("openrouter.ai") {
            HostKind::OpenRouter
        } else if is_under("azure.com") {
            HostKind::Azure
        } else {
            HostKind::Other
        };
        ["http", "https"].contains(&base.scheme()).then_some(Self { base, host })
    }

    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }

    /// The host and port, which is all of the address that a message may show.
    pub(super) fn shown(&self) -> String {
        let port = self.base.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}{port}", self.base.host_str().unwrap_or_default())
    }

    /// Moves from Azure's `/openai/deployments/NAME` to its `/openai/v1`, which has Responses and
    /// takes the deployment as the model. Returns the deployment's name.
    pub(super) fn leave_azure_deployment(&mut self) -> Option<String> {
        let (root, name) = self.base.path().split_once("/openai/deployments/")?;
        let (path, name) = (format!("{root}/openai/v1"), name.to_owned());
        self.base.set_path(&path);
        self.base.set_query(None);
        Some(name)
    }
}

/// Removes the quotation marks that Docker's `--env-file` leaves around a value.
pub(super) fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\''])
}

/// Turns `OLLAMA_HOST` into a URL to connect to. It also tells Ollama where to listen, so it may
/// lack a scheme, host or port, or be `0.0.0.0`.
pub(super) fn ollama_host(address: &str) -> Option<Url> {
    let mut url = if address.contains("://") {
        Url::parse(address).ok()?
    } else {
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let host =
            if host.parse::<std::net::Ipv6Addr>().is_ok() { &format!("[{host}]") } else { host };
        let (name, port) = match host.rsplit_once(':') {
            Some((name, port)) if !host.ends_with(']') => (name, port),
            _ => (host, "11434"),
        };
        let name = if name.is_empty() { "127.0.0.1" } else { name };
        Url::parse(&format!("http://{name}:{port}/{path}")).ok()?
    };
    match url.host_str()? {
        "0.0.0.0" => url.set_host(Some("127.0.0.1")).ok()?,
        "[::]" => url.set_host(Some("[::1]")).ok()?,
        _ => {}
    }
    Some(url)
}
