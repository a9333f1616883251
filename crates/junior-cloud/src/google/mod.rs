//! Google Cloud: application default credentials, from a file or from the metadata server.
//!
//! Google's library cannot be given our HTTP client. It uses its own, which reads the process's
//! `HTTPS_PROXY` and `SSL_CERT_FILE`.

mod file;

use google_cloud_auth::credentials::{AccessTokenCredentials, mds};
use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result, Secret};
use junior_http::Request;

use self::file::CredentialsFile;
use crate::errors::{causes, quote, wait_for};
use crate::http::{METADATA_TIMEOUT, SignInClient};
use crate::{CloudIdentity, UsedSecrets};

const CLOUD: &str = "Google Cloud";

/// A user, a service account or a federated workload.
pub struct GoogleIdentity {
    tokens: AccessTokenCredentials,
    description: String,
    renewal_hint: String,
    project: Option<String>,
    /// The project that is billed for a user's requests.
    quota_project: Option<String>,
    env: Environment,
    used: UsedSecrets,
}

/// Whether the user has a credentials file. Without one, only a Google Cloud machine can sign in.
pub fn has_credentials_file(env: &Environment) -> bool {
    file::find(env).is_some()
}

/// Finds a credential, and gets a first token with it.
pub fn sign_in(env: &Environment, cancel: &Cancel) -> Result<GoogleIdentity> {
    // The library uses the process's default `rustls` crypto provider. An error here only means
    // that one is already installed.
    #[allow(deprecated, reason = "`ring` is the provider that the HTTP client is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut identity = match file::find(env) {
        Some(path) => from_file(&CredentialsFile::read(path)?, env, cancel)?,
        None => from_metadata_server(env, cancel)?,
    };
    if let Some(project) = env.get("GOOGLE_CLOUD_QUOTA_PROJECT") {
        identity.quota_project = Some(project.into());
    }
    identity.token(cancel)?;
    Ok(identity)
}

fn from_file(file: &CredentialsFile, env: &Environment, cancel: &Cancel) -> Result<GoogleIdentity> {
    let quota_project = file.fields.quota_project_id.clone();
    Ok(GoogleIdentity {
        tokens: wait_for(CLOUD, async { file.token_source(env) }, cancel)??,
        description: file.identity(),
        renewal_hint: file.renewal_hint(),
        project: file.fields.project_id.clone().or_else(|| quota_project.clone()),
        quota_project,
        env: env.clone(),
        used: UsedSecrets::default(),
    })
}

fn from_metadata_server(env: &Environment, cancel: &Cancel) -> Result<GoogleIdentity> {
    let server =
        format!("http://{}", env.get("GCE_METADATA_HOST").unwrap_or("metadata.google.internal"));
    let client = SignInClient::new(env);
    let ask = |path: &str| {
        let request = Request::get(format!("{server}/computeMetadata/v1/{path}"));
        let request = request.header("metadata-flavor", "Google").timeout(METADATA_TIMEOUT);
        let response = client.send(request, cancel).ok()?;
        let is_google = response.header("metadata-flavor") == Some("Google");
        (response.is_success() && is_google).then(|| excerpt(&response.text(), 200))
    };
    let account = ask("instance/service-accounts/default/email");
    cancel.check()?;
    let account = account.ok_or_else(|| {
        Failure::usage("there are no Google Cloud credentials").hint(
            "run `gcloud auth application-default login`, or point \
             `GOOGLE_APPLICATION_CREDENTIALS` at a service account's key or a workload identity \
             configuration; Gemini models also take `GOOGLE_API_KEY`",
        )
    })?;
    let hint = "check the service account and the access scopes of this machine";
    let build =
        async { mds::Builder::default().with_endpoint(&server).build_access_token_credentials() };
    Ok(GoogleIdentity {
        tokens: wait_for(CLOUD, build, cancel)?.map_err(|error| {
            Failure::external(format!("cannot use the metadata server: {error}")).hint(hint)
        })?,
        description: format!("`{account}`, from the metadata server"),
        renewal_hint: hint.into(),
        project: ask("project/project-id"),
        quota_project: None,
        env: env.clone(),
        used: UsedSecrets::default(),
    })
}

impl GoogleIdentity {
    /// The project that the credential belongs to, if it names one.
    pub fn project(&self) -> Option<&str> {
        self.project.as_deref()
    }

    fn token(&self, cancel: &Cancel) -> Result<String> {
        let token = wait_for(CLOUD, self.tokens.access_token(), cancel)?.map_err(|error| {
            let causes = causes(&error);
            // The service's own answer is in the innermost cause that has a body.
            let answer = causes.iter().rev().find_map(|cause| cause.split_once("body=<"));
            let why = match answer.and_then(|(_, rest)| rest.rsplit_once('>')) {
                Some((body, _)) => body,
                None => causes.last().map_or("", String::as_str),
            };
            let (who, why) = (&self.description, quote(why, &self.env));
            Failure::external(format!("cannot sign in to {CLOUD} as {who}: {why}"))
                .hint(&self.renewal_hint)
        })?;
        self.used.add(&token.token);
        Ok(token.token)
    }
}

impl CloudIdentity for GoogleIdentity {
    fn sign(&self, request: Request, cancel: &Cancel) -> Result<Request> {
        let request = request.bearer(&self.token(cancel)?);
        Ok(match &self.quota_project {
            Some(project) => request.credential("x-goog-user-project", project),
            None => request,
        })
    }

    fn describe(&self, _: &Cancel) -> Result<String> {
        Ok(self.description.clone())
    }

    fn renewal_hint(&self) -> String {
        self.renewal_hint.clone()
    }

    fn secrets(&self) -> Vec<Secret> {
        self.used.all()
    }
}
