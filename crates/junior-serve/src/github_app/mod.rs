//! Signing in to GitHub as an App, which gets a short-lived token for one repository at a time.

mod registration;

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use junior_base::text::{decode, excerpt};
use junior_base::{Cancel, Environment, Failure, Result, Secret, read_at_most};
use junior_http::{Client, Request};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use registration::{AppRegistration, RegisteredApp};

pub(crate) const APP_ID: &str = "JUNIOR_GITHUB_APP_ID";
pub(crate) const APP_KEY: &str = "JUNIOR_GITHUB_APP_KEY";

/// How long a token is reused for new jobs. A token lasts an hour, so each job has time to finish.
const REUSED_FOR: Duration = Duration::from_mins(5);
const TIMEOUT: Duration = Duration::from_secs(30);

/// A GitHub App's credentials, and a cache of the tokens that it has been issued.
pub(crate) struct GitHubApp {
    id: String,
    key: EncodingKey,
    api: String,
    http: Client,
    /// The cached tokens by repository, each with the time at which it was requested.
    tokens: Mutex<HashMap<String, (Secret, Instant)>>,
}

#[derive(Serialize)]
struct Claims<'a> {
    iat: u64,
    exp: u64,
    iss: &'a str,
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
}

#[derive(Deserialize)]
struct InstallationToken {
    token: String,
}

#[derive(Deserialize)]
struct ErrorReply {
    message: String,
}

impl GitHubApp {
    /// The App that the variables name, if they name one. Sends nothing.
    pub(crate) fn configured(env: &Environment, cwd: &Path, api: &str) -> Result<Option<Self>> {
        let (id, key) = match (env.get(APP_ID), env.get(APP_KEY)) {
            (Some(id), Some(key)) => (id.trim().to_owned(), read_key(key.trim(), cwd)?),
            (None, None) => return Ok(None),
            _ => {
                return Err(Failure::usage(format!(
                    "only one of `{APP_ID}` and `{APP_KEY}` is set"
                ))
                .hint("set both, or neither to use `GITHUB_TOKEN`"));
            }
        };
        let (api, http) = (api.to_owned(), Client::new(env));
        let app = Self { id, key, api, http, tokens: Mutex::default() };
        // Sign a JWT now to check the key: a public key parses, and fails only when it is used.
        app.sign_in()?;
        Ok(Some(app))
    }

    /// A token that gives access to `repository`, which is `owner/name`, and to no other.
    pub(crate) fn token_for(&self, repository: &str, cancel: &Cancel) -> Result<Secret> {
        let mut tokens = self.tokens.lock();
        tokens.retain(|_, (_, asked_at)| asked_at.elapsed() < REUSED_FOR);
        if let Some((token, _)) = tokens.get(repository) {
            return Ok(token.clone());
        }
        drop(tokens);
        let (jwt, api, asked_at) = (self.sign_in()?, &self.api, Instant::now());
        let cannot = |failure: Failure| {
            failure.context(format!("the App cannot sign in to `{repository}`")).hint(format!(
                "check that it is installed there, and check `{APP_ID}`, `{APP_KEY}` and the clock"
            ))
        };
        // Look up the installation. The webhook's payload names one too, but is not trusted.
        let find = Request::get(format!("{api}/repos/{repository}/installation")).bearer(&jwt);
        let Installation { id } = ask(&self.http, find, cancel).map_err(cannot)?;
        let name = repository.rsplit('/').next();
        let issue = Request::post(format!("{api}/app/installations/{id}/access_tokens"));
        let issue = issue.bearer(&jwt).json(&json!({ "repositories": [name] }));
        let InstallationToken { token } = ask(&self.http, issue, cancel).map_err(cannot)?;
        let token = Secret::new(token);
        self.tokens.lock().insert(repository.to_owned(), (token.clone(), asked_at));
        Ok(token)
    }

    /// Signs the JWT that authenticates the App. It is dated a minute back, to allow for clock
    /// skew.
    fn sign_in(&self) -> Result<String> {
        let iat = jsonwebtoken::get_current_timestamp() - 60;
        let claims = Claims { iat, exp: iat + 600, iss: &self.id };
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
            .map_err(|_| not_a_key())
    }
}

/// Reads the App's key. `value` is a file's path, or the key itself with real or escaped line
/// breaks.
fn read_key(value: &str, cwd: &Path) -> Result<EncodingKey> {
    let text = if value.contains("-----BEGIN") {
        value.trim_matches(['"', '\'']).replace("\\n", "\n")
    } else {
        // The value is not shown, since it may be a key in some other form.
        decode(&read_at_most(&cwd.join(value), 1).map_err(|cause| {
            Failure::usage(format!("cannot read the file that `{APP_KEY}` names: {cause}"))
                .hint("give the path of the App's `.pem` file, or that file's text")
        })?)
    };
    EncodingKey::from_rsa_pem(text.as_bytes()).map_err(|_| not_a_key())
}

fn not_a_key() -> Failure {
    Failure::usage(format!("`{APP_KEY}` is not an RSA private key in PEM form"))
        .hint("generate a private key on the App's settings page, and name that file")
}

/// Sends one request to GitHub's API, and reads its reply.
fn ask<T: DeserializeOwned>(http: &Client, request: Request, cancel: &Cancel) -> Result<T> {
    let request = request.header("accept", "application/vnd.github+json").timeout(TIMEOUT);
    let response = http.send(&request, cancel)?;
    if !response.is_success() {
        let reply = serde_json::from_slice::<ErrorReply>(&response.body);
        let why = excerpt(&reply.map(|reply| reply.message).unwrap_or_default(), 200);
        return Err(Failure::external(format!("GitHub answered {}: {why}", response.status)));
    }
    serde_json::from_slice(&response.body)
        .map_err(|_| Failure::external("GitHub did not answer with the expected fields"))
}
