//! Webhooks: proving that a delivery comes from a forge, and reading what it asks for.
//!
//! A payload names a repository and a number, and never a server. The server is always the
//! configured one, and everything else about the pull request is read from its API.

pub(crate) mod signature;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use junior_base::text::excerpt;
use junior_base::{Digest, Environment, Failure, Result, Secret};
use serde::de::DeserializeOwned;

use crate::address::Address;
use crate::forges::ForgeKind;
use crate::settings::ForgeSettings;
use crate::site::SiteInputs;
use crate::wrapper::has_marker;

/// How one forge authenticates and formats its webhooks.
pub(crate) trait ForgeWebhook: Sync {
    /// Whether the delivery proves that its sender knows `secret`.
    fn is_authentic(&self, delivery: WebhookDelivery, secret: &str) -> bool;

    /// The headers that may hold an id which stays the same on a redelivery, best first.
    fn id_headers(&self) -> &'static [&'static str];

    /// Parses the delivery's event. Returns `None` for an event that needs no work.
    fn event(&self, delivery: WebhookDelivery) -> serde_json::Result<Option<PayloadEvent>>;

    /// The prefix that turns a payload's repository name into an [`Address::project`].
    fn project_prefix(&self, _given: SiteInputs) -> Result<String> {
        Ok(String::new())
    }

    /// Instructions for an administrator to send this forge's webhooks to `url`, one step per line.
    fn instructions(&self, url: &str) -> String;
}

/// An HTTP request that claims to be a forge's webhook.
#[derive(Clone, Copy)]
pub struct WebhookDelivery<'a> {
    /// The request's headers, with their names in lower case.
    pub headers: &'a [(&'a str, &'a str)],
    pub body: &'a [u8],
}

/// What has happened to a pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trigger {
    /// The pull request was opened, pushed to or given another target. `head` may be abbreviated.
    Changed {
        head: Option<String>,
    },
    /// The pull request's title, labels or draft state changed, so a skip rule may no longer apply.
    Relabelled,
    Commented,
}

/// An event as read from a payload, before its repository's name is checked.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PayloadEvent {
    pub(crate) project: String,
    pub(crate) number: u64,
    pub(crate) trigger: Trigger,
}

/// A forge's configured server, which is the only one that its webhooks can be about.
#[derive(Debug, Clone)]
pub struct WebhookSource {
    pub forge: ForgeKind,
    pub server: String,
    /// The base URL of the server's REST API.
    pub api: String,
    pub has_token: bool,
    project_prefix: String,
    settings: ForgeSettings,
    env: Environment,
}

impl WebhookSource {
    /// Finds the configured server for `forge`. Returns `None` if the forge has no hosted service
    /// and the settings name no server.
    pub fn of(
        forge: ForgeKind,
        settings: &ForgeSettings,
        env: &Environment,
    ) -> Result<Option<Self>> {
        let given = SiteInputs { settings, env };
        let Some(server) = forge.forge().server(given)? else { return Ok(None) };
        let account = forge.account(&server, None, given)?;
        let has_token = account.is_somebody();
        let prefix = has_token.then(|| forge.webhook().project_prefix(given)).transpose()?;
        Ok(Some(Self {
            forge,
            server,
            api: account.api,
            has_token,
            project_prefix: prefix.unwrap_or_default(),
            settings: settings.clone(),
            env: env.clone(),
        }))
    }

    /// The pull request that an authentic delivery is about, and what happened to it. `None` for an
    /// event that asks for no work.
    pub fn event(&self, delivery: WebhookDelivery) -> Result<Option<(Address, Trigger)>> {
        let event = self.forge.webhook().event(delivery).map_err(|cause| {
            let (name, cause) = (self.forge.name(), excerpt(&cause.to_string(), 160));
            Failure::usage(format!("the payload is not one of {name}'s: {cause}"))
        })?;
        let Some(PayloadEvent { project, number, trigger }) = event else { return Ok(None) };
        let project = format!("{}{project}", self.project_prefix);
        let address = Address { forge: self.forge, server: self.server.clone(), project, number };
        // A job receives only the URL. Refuse a repository name that would make the URL parse as
        // another pull request.
        let given = SiteInputs { settings: &self.settings, env: &self.env };
        if Address::parse(&address.url(), given).ok().as_ref() != Some(&address) {
            let name = excerpt(&address.to_string(), 100);
            return Err(Failure::usage(format!("`{name}` is not a pull request")));
        }
        Ok(Some((address, trigger)))
    }
}

impl ForgeKind {
    /// The forge that `NAME` in `/hooks/NAME` stands for. Case, `-` and `_` are ignored.
    pub fn of_slug(name: &str) -> Option<Self> {
        let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        Self::ALL.into_iter().find(|kind| plain(kind.folder()) == plain(name))
    }

    /// The forge's name in a URL, such as `bitbucket-cloud`.
    pub fn slug(self) -> String {
        self.folder().replace('_', "-")
    }

    /// Whether the delivery proves that its sender knows `secret`. It takes constant time.
    pub fn is_authentic(self, delivery: WebhookDelivery, secret: &Secret) -> bool {
        self.webhook().is_authentic(delivery, secret.expose())
    }

    /// An id for the delivery. Only a redelivery of the same event has the same id.
    pub fn delivery_id(self, delivery: WebhookDelivery) -> String {
        let id = self.webhook().id_headers().iter().find_map(|name| delivery.header(name));
        Digest::new().part(self.folder()).part(id.unwrap_or_default()).part(delivery.body).hex()
    }

    /// Instructions for sending the forge's webhooks to a server at `base_url`, one step per line.
    pub fn webhook_instructions(self, base_url: &str) -> String {
        let profile = self.profile();
        let (token, server) = (profile.token.variable(), profile.server.variable());
        let if_own = profile.public_server.map(|url| format!(", unless the forge is {url}"));
        format!(
            "Set `{token}` to a token of the reviewer's own account, with {}.\n\
             Set `{server}`{}. {}.\n{}",
            profile.permissions,
            if_own.unwrap_or_default(),
            profile.server.help,
            self.webhook().instructions(&format!("{base_url}/hooks/{}", self.slug())),
        )
    }
}

impl<'a> WebhookDelivery<'a> {
    pub(crate) fn header(self, name: &str) -> Option<&'a str> {
        self.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.trim())
    }

    /// The body's JSON. GitHub and Gitea can also send it as the field `payload` of a form.
    pub(crate) fn payload<T: DeserializeOwned>(self) -> serde_json::Result<T> {
        let is_form = self.body.starts_with(b"payload=");
        let field = url::form_urlencoded::parse(if is_form { self.body } else { b"" }).next();
        let json = field.map_or(Cow::Borrowed(self.body), |(_, it)| it.as_bytes().to_vec().into());
        serde_json::from_slice(&json)
    }
}

impl Trigger {
    /// The trigger for a new comment. `None` if the comment ends with a marker, as junior's own do.
    pub(crate) fn for_comment(text: Option<&str>) -> Option<Self> {
        (!text.is_some_and(has_marker)).then_some(Self::Commented)
    }
}
