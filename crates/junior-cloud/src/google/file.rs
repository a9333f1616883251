//! Google's application default credentials: the file that `gcloud` or a CI step writes.

use std::path::PathBuf;

use google_cloud_auth::credentials::{
    AccessTokenCredentials, external_account, external_account_authorized_user, impersonated,
    service_account, user_account,
};
use junior_base::text::{decode, excerpt};
use junior_base::{Environment, Failure, Result, read_at_most};
use serde::Deserialize;
use serde_json::Value;

use crate::errors::{causes, quote};

const VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const SCOPES: [&str; 1] = ["https://www.googleapis.com/auth/cloud-platform"];
const LOG_IN: &str = "run `gcloud auth application-default login`";

/// A credentials file, of any kind.
pub(super) struct CredentialsFile {
    path: PathBuf,
    json: Value,
    pub fields: PublicFields,
}

/// The fields that hold no secret.
#[derive(Deserialize)]
pub(super) struct PublicFields {
    #[serde(rename = "type")]
    kind: String,
    pub project_id: Option<String>,
    pub quota_project_id: Option<String>,
    client_email: Option<String>,
    account: Option<String>,
    audience: Option<String>,
    service_account_impersonation_url: Option<String>,
}

/// The file that `GOOGLE_APPLICATION_CREDENTIALS` names, or else `gcloud`'s own if it exists.
pub(super) fn find(env: &Environment) -> Option<PathBuf> {
    let own_folder = || {
        let parent = if cfg!(windows) { env.path("APPDATA")? } else { env.home()?.join(".config") };
        Some(parent.join("gcloud"))
    };
    env.path(VARIABLE).or_else(|| {
        let folder = env.path("CLOUDSDK_CONFIG").or_else(own_folder)?;
        Some(folder.join("application_default_credentials.json")).filter(|path| path.exists())
    })
}

impl CredentialsFile {
    pub(super) fn read(path: PathBuf) -> Result<Self> {
        let hint = format!("point `{VARIABLE}` at a credentials file, or unset it and {LOG_IN}");
        // The key itself is often pasted in place of its path, and must not be printed.
        if path.to_string_lossy().trim_start().starts_with('{') {
            let message = format!("`{VARIABLE}` holds JSON, and not a file's path");
            return Err(Failure::usage(message).hint(hint));
        }
        let unusable = |why: String| {
            let path = quote(&path.to_string_lossy(), &Environment::default());
            Failure::usage(format!("the Google credentials file `{path}` {why}")).hint(&hint)
        };
        let bytes =
            read_at_most(&path, 1).map_err(|why| unusable(format!("cannot be read: {why}")))?;
        let json: Value = serde_json::from_str(&decode(&bytes))
            .map_err(|why| unusable(format!("is not JSON, at line {}", why.line())))?;
        let fields = PublicFields::deserialize(&json)
            .map_err(|_| unusable("does not say its `type`".into()))?;
        Ok(Self { path, json, fields })
    }

    /// Builds the library's token source. Call it on the tokio runtime, where the library starts
    /// the task that renews the token.
    pub(super) fn token_source(&self, env: &Environment) -> Result<AccessTokenCredentials> {
        let json = self.json.clone();
        let built = match self.fields.kind.as_str() {
            "service_account" => service_account::Builder::new(json)
                .with_access_specifier(service_account::AccessSpecifier::from_scopes(SCOPES))
                .build_access_token_credentials(),
            "authorized_user" => user_account::Builder::new(json).build_access_token_credentials(),
            "external_account" => external_account::Builder::new(json)
                .with_scopes(SCOPES)
                .build_access_token_credentials(),
            "external_account_authorized_user" => {
                external_account_authorized_user::Builder::new(json)
                    .build_access_token_credentials()
            }
            "impersonated_service_account" => impersonated::Builder::new(json)
                .with_scopes(SCOPES)
                .build_access_token_credentials(),
            other => return Err(self.unusable(&format!("its type is `{}`", excerpt(other, 40)))),
        };
        built.map_err(|error| self.unusable(&quote(&causes(&error).pop().unwrap_or_default(), env)))
    }

    pub(super) fn identity(&self) -> String {
        let fields = &self.fields;
        let impersonated = fields
            .service_account_impersonation_url
            .as_deref()
            .and_then(|url| url.rsplit('/').next()?.strip_suffix(":generateAccessToken"));
        let names = [&fields.client_email, &fields.account, &fields.audience];
        let name = impersonated.or_else(|| names.into_iter().find_map(Option::as_deref));
        let name = name.filter(|name| !name.is_empty());
        let name = name.map_or("your account".into(), |name| format!("`{}`", excerpt(name, 200)));
        let how = match fields.kind.as_str() {
            "service_account" => "the key",
            "external_account" => "workload identity federation",
            _ => "the login",
        };
        format!("{name}, from {how} in `{}`", self.path.display())
    }

    pub(super) fn renewal_hint(&self) -> String {
        match self.fields.kind.as_str() {
            "service_account" => format!("make a new key, and point `{VARIABLE}` at it"),
            "external_account" => "check that the job's identity token is fresh, and that the \
                                   workload identity pool trusts its issuer and subject"
                .into(),
            _ => LOG_IN.into(),
        }
    }

    fn unusable(&self, why: &str) -> Failure {
        let path = self.path.display();
        Failure::usage(format!("the Google credentials file `{path}` cannot be used: {why}"))
            .hint(format!("download the file again, or {LOG_IN}"))
    }
}
