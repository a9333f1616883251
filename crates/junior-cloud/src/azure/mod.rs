//! Azure: a Microsoft Entra ID token, for an application, a managed identity or a user.

mod chain;
mod federation;
mod plumbing;

use std::time::Duration;

use azure_core::credentials::AccessToken;
use azure_core::time::OffsetDateTime;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result, Secret};
use junior_http::Request;
use parking_lot::Mutex;
use serde::Deserialize;

use self::chain::TokenSource;
use crate::errors::{quote, wait_for};
use crate::{CloudIdentity, UsedSecrets};

/// A token is renewed this long before it expires.
const RENEWAL_MARGIN: Duration = Duration::from_mins(2);
/// How long to wait for a managed identity. Without a limit, the library retries for over a minute
/// if another cloud's metadata server answers 404.
const MANAGED_IDENTITY_TIMEOUT: Duration = Duration::from_secs(5);

/// A signed-in Entra ID identity, with its current token.
pub struct AzureIdentity {
    source: TokenSource,
    scope: String,
    token: Mutex<AccessToken>,
    env: Environment,
    used: UsedSecrets,
}

/// The claims of a token that name its holder.
#[derive(Deserialize)]
struct HolderClaims {
    upn: Option<String>,
    unique_name: Option<String>,
    appid: Option<String>,
}

/// Finds a credential, and gets a first token for `scope` with it.
pub fn sign_in(env: &Environment, scope: &str, cancel: &Cancel) -> Result<AzureIdentity> {
    let signed_in = |source, token| AzureIdentity {
        source,
        scope: scope.into(),
        token: Mutex::new(token),
        env: env.clone(),
        used: UsedSecrets::default(),
    };
    let application = chain::application(env)?;
    if application.is_none()
        && let Some(source) = chain::managed_identity(env)
    {
        let scopes = [scope];
        let asking = source.credential.get_token(&scopes, None);
        if let Some(Ok(token)) = junior_http::block_on(asking, MANAGED_IDENTITY_TIMEOUT, cancel)? {
            return Ok(signed_in(source, token));
        }
    }
    let source = application.or_else(|| chain::developer_login(env)).ok_or_else(|| {
        Failure::usage("there are no Azure credentials").hint(
            "set `AZURE_OPENAI_API_KEY`, or install the Azure CLI and run `az login`; in CI, set \
             `AZURE_TENANT_ID` and `AZURE_CLIENT_ID`, with `AZURE_FEDERATED_TOKEN_FILE` or \
             `AZURE_CLIENT_SECRET`",
        )
    })?;
    let token = fetch(&source, scope, env, cancel)?;
    Ok(signed_in(source, token))
}

fn fetch(
    source: &TokenSource,
    scope: &str,
    env: &Environment,
    cancel: &Cancel,
) -> Result<AccessToken> {
    wait_for("Azure", source.credential.get_token(&[scope], None), cancel)?.map_err(|error| {
        // The library puts its own type's name before the cause, and a link after it.
        let said = error.to_string();
        let why = said.split_once("authentication failed.").map_or(&*said, |(_, why)| why);
        let why = quote(why.split("To troubleshoot").next().unwrap_or_default(), env);
        Failure::external(format!("cannot sign in to Azure with {}: {why}", source.origin))
            .hint(source.renewal_hint)
    })
}

impl AzureIdentity {
    fn current(&self, cancel: &Cancel) -> Result<String> {
        let mut held = self.token.lock();
        let ends_within = |time: Duration| held.expires_on <= OffsetDateTime::now_utc() + time;
        if ends_within(RENEWAL_MARGIN) {
            match fetch(&self.source, &self.scope, &self.env, cancel) {
                Ok(renewed) => *held = renewed,
                Err(failure) if ends_within(Duration::ZERO) => return Err(failure),
                // Keep the current access token. Renewal can fail because a CI job's identity token
                // expires long before the access token does.
                Err(_) => {}
            }
        }
        self.used.add(held.token.secret());
        Ok(held.token.secret().into())
    }
}

impl CloudIdentity for AzureIdentity {
    fn sign(&self, request: Request, cancel: &Cancel) -> Result<Request> {
        Ok(request.bearer(&self.current(cancel)?))
    }

    fn describe(&self, cancel: &Cancel) -> Result<String> {
        let holder =
            holder_of(&self.current(cancel)?).unwrap_or_else(|| "an Entra ID identity".into());
        Ok(format!("{holder}, from {}", self.source.origin))
    }

    fn renewal_hint(&self) -> String {
        self.source.renewal_hint.into()
    }

    fn secrets(&self) -> Vec<Secret> {
        self.used.all()
    }
}

/// Names the user or application in a token. The name is only displayed, so the signature is not
/// verified.
fn holder_of(token: &str) -> Option<String> {
    let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let HolderClaims { upn, unique_name, appid } = serde_json::from_slice(&claims).ok()?;
    match upn.or(unique_name) {
        Some(user) => Some(format!("`{}`", excerpt(&user, 200))),
        None => Some(format!("the application `{}`", excerpt(&appid?, 200))),
    }
}
