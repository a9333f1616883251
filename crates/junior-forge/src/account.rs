//! A forge server and its token. A token is only paired with the server that it was configured for,
//! so no URL, git remote or record can cause it to be sent to another server.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use junior_base::Secret;
use junior_http::Request;

use crate::profile::ForgeProfile;

/// The server that requests go to, and the token that authenticates them.
#[derive(Debug, Clone)]
pub(crate) struct Account {
    pub(crate) profile: &'static ForgeProfile,
    pub(crate) server: String,
    /// The base URL of the REST API.
    pub(crate) api: String,
    pub(crate) token: Option<ForgeToken>,
    /// A hint for the user: which variables to set so that junior can publish to this server.
    pub(crate) how_to_sign_in: String,
}

/// A token, with the header values in which the forge's API and git expect it.
#[derive(Debug, Clone)]
pub(crate) struct ForgeToken {
    pub(crate) secret: Secret,
    /// The environment variable that the token came from, for messages.
    pub(crate) variable: &'static str,
    /// Whether this is a CI job's token with no account. Such a token can read little and cannot
    /// post.
    pub(crate) is_anonymous: bool,
    header: &'static str,
    header_value: Secret,
    /// The value of the `Authorization` header for `git fetch`.
    pub(crate) git_authorization: Secret,
}

impl ForgeToken {
    /// A token that both the API and git take as `Authorization: Bearer`.
    pub(crate) fn bearer(secret: &Secret, variable: &'static str) -> Self {
        let secret = Secret::new(secret.expose().trim());
        let bearer = Secret::new(format!("Bearer {}", secret.expose()));
        Self {
            secret,
            variable,
            is_anonymous: false,
            header: "authorization",
            header_value: bearer.clone(),
            git_authorization: bearer,
        }
    }

    /// Sends the token to the API in `header`, after `prefix`.
    pub(crate) fn in_header(self, header: &'static str, prefix: &str) -> Self {
        let header_value = Secret::new(format!("{prefix}{}", self.secret.expose()));
        Self { header, header_value, ..self }
    }

    /// Sends the token to the API by basic authentication, as the password of `user`.
    pub(crate) fn api_user(self, user: &str) -> Self {
        Self { header_value: self.basic(user), ..self }
    }

    /// Makes git send the token by basic authentication, as the password of `user`.
    pub(crate) fn git_user(self, user: &str) -> Self {
        Self { git_authorization: self.basic(user), ..self }
    }

    pub(crate) fn anonymous(self) -> Self {
        Self { is_anonymous: true, ..self }
    }

    pub(crate) fn sign(&self, request: Request) -> Request {
        request.credential(self.header, self.header_value.expose())
    }

    fn basic(&self, user: &str) -> Secret {
        let pair = BASE64_STANDARD.encode(format!("{user}:{}", self.secret.expose()));
        Secret::new(format!("Basic {pair}"))
    }
}

impl Account {
    /// Whether the token is a CI job's token with no account.
    pub(crate) fn has_job_token(&self) -> bool {
        self.token.as_ref().is_some_and(|token| token.is_anonymous)
    }

    /// Whether there is a token with an account, which could have written comments.
    pub(crate) fn is_somebody(&self) -> bool {
        self.token.is_some() && !self.has_job_token()
    }

    pub(crate) fn sign(&self, request: Request) -> Request {
        match &self.token {
            Some(token) => token.sign(request),
            None => request,
        }
    }
}
