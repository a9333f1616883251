//! Authentication: which credential a request carries, and in which header.

use std::sync::Arc;

use junior_base::text::excerpt;
use junior_base::{Cancel, Result, Secret};
use junior_cloud::CloudIdentity;
use junior_http::Request;

/// A key shorter than this is a placeholder, for a server that needs none.
const MIN_KEY_LENGTH: usize = 8;

/// How requests to one server are authenticated. It knows no address and no wire format.
#[derive(Debug, Clone, Default)]
pub(super) struct Authentication {
    pub key: Option<ApiKey>,
    /// Signs each request where there is no key.
    pub identity: Option<Arc<dyn CloudIdentity>>,
    /// The user's own headers. One with the name of the key's header replaces the key.
    pub extra_headers: Vec<(String, Secret)>,
    /// Headers that say which part of an account the key acts for.
    pub account_headers: Vec<(&'static str, String)>,
}

/// A key or token. It goes in exactly one header, because some hosts refuse a request with two.
#[derive(Debug, Clone)]
pub(super) struct ApiKey {
    pub secret: Secret,
    pub header: KeyHeader,
    /// The variable that sets it, for messages.
    pub variable: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KeyHeader {
    /// `Authorization: Bearer KEY`.
    Bearer,
    Named(&'static str),
}

impl Authentication {
    /// Adds the credentials to a request. It is called for each attempt, because signatures and
    /// tokens expire.
    pub(super) fn sign(&self, request: Request, cancel: &Cancel) -> Result<Request> {
        let extra = self.extra_headers.iter();
        let request = extra.fold(request, |it, (name, value)| it.credential(name, value.expose()));
        if let Some(identity) = &self.identity {
            return identity.sign(request, cancel);
        }
        let Some(key) = &self.key else { return Ok(request) };
        let account = self.account_headers.iter().filter(|(name, _)| !self.has_extra_header(name));
        let request = account.fold(request, |it, (name, value)| it.credential(name, value));
        Ok(match key.header {
            KeyHeader::Bearer if !self.has_extra_header("authorization") => {
                request.bearer(key.secret.expose())
            }
            KeyHeader::Named(name) if !self.has_extra_header(name) => {
                request.credential(name, key.secret.expose())
            }
            KeyHeader::Bearer | KeyHeader::Named(_) => request,
        })
    }

    pub(super) fn has_extra_header(&self, name: &str) -> bool {
        self.extra_headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))
    }

    /// Shortens a server's text for an error message and hides our credentials in it. Some servers
    /// repeat the key that they reject.
    pub(super) fn quote(&self, text: &str) -> String {
        let used = self.identity.as_ref().map(|identity| identity.secrets()).unwrap_or_default();
        let headers = self.extra_headers.iter().map(|(_, value)| value);
        let secrets = self.key.iter().map(|key| &key.secret).chain(&used).chain(headers);
        // A server may leave out the scheme of a value such as `Bearer TOKEN`.
        let forms = secrets.flat_map(|secret| {
            let whole = secret.expose().trim();
            [whole, whole.rsplit(' ').next().unwrap_or(whole)]
        });
        let forms = forms.filter(|form| form.len() >= MIN_KEY_LENGTH);
        excerpt(&forms.fold(text.to_owned(), |text, form| text.replace(form, "***")), 300)
    }
}
