//! A CI job's identity token, which Entra ID takes in place of a client secret.

use std::path::PathBuf;

use async_trait::async_trait;
use azure_core::error::ErrorKind;
use azure_core::http::ClientMethodOptions;
use azure_identity::ClientAssertion;
use junior_base::text::decode;
use junior_base::{Environment, Failure, Result, Secret, read_at_most};
use junior_http::{Request, Url};
use serde::Deserialize;

use crate::http::{SERVICE_TIMEOUT, SignInClient};

/// The audience that a federated credential expects unless its owner changes it.
const AUDIENCE: &str = "api://AzureADTokenExchange";

/// Where the job's token comes from.
#[derive(Debug)]
pub(super) enum FederatedToken {
    /// Kubernetes replaces the file before its token expires, so it is read each time.
    File(PathBuf),
    Variable(Secret),
    GitHubActions {
        url: Url,
        bearer: Secret,
        client: SignInClient,
    },
}

#[derive(Deserialize)]
struct ActionsToken {
    value: String,
}

impl FederatedToken {
    /// The token that `AZURE_FEDERATED_TOKEN_FILE` or `AZURE_FEDERATED_TOKEN` gives.
    pub(super) fn named(env: &Environment) -> Option<Self> {
        let in_variable = || env.get("AZURE_FEDERATED_TOKEN").map(Secret::new).map(Self::Variable);
        env.path("AZURE_FEDERATED_TOKEN_FILE").map(Self::File).or_else(in_variable)
    }

    /// The token of a job with the permission `id-token: write`.
    pub(super) fn of_github_actions(env: &Environment) -> Option<Self> {
        let mut url = Url::parse(env.get("ACTIONS_ID_TOKEN_REQUEST_URL")?).ok()?;
        url.query_pairs_mut().append_pair("audience", AUDIENCE);
        let bearer = Secret::new(env.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")?);
        Some(Self::GitHubActions { url, bearer, client: SignInClient::new(env) })
    }

    pub(super) fn origin(&self) -> &'static str {
        match self {
            Self::File(_) => "`AZURE_FEDERATED_TOKEN_FILE`",
            Self::Variable(_) => "`AZURE_FEDERATED_TOKEN`",
            Self::GitHubActions { .. } => "the identity token of GitHub Actions",
        }
    }

    async fn fetch(&self) -> Result<String> {
        match self {
            Self::File(path) => {
                let bytes = read_at_most(path, 1).map_err(|why| Failure::io("read", path, &why))?;
                Ok(decode(&bytes))
            }
            Self::Variable(token) => Ok(token.expose().into()),
            Self::GitHubActions { url, bearer, client } => {
                let request = Request::get(url.clone()).bearer(bearer.expose());
                let response = client.send_async(request.timeout(SERVICE_TIMEOUT)).await?;
                let token =
                    serde_json::from_slice::<ActionsToken>(&response.body).map_err(|_| {
                        Failure::external(format!(
                            "GitHub gave no token (HTTP {})",
                            response.status
                        ))
                    })?;
                Ok(token.value)
            }
        }
    }
}

#[async_trait]
impl ClientAssertion for FederatedToken {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        match self.fetch().await {
            Ok(token) => Ok(token.trim().into()),
            Err(failure) => {
                Err(azure_core::Error::with_message(ErrorKind::Credential, failure.message))
            }
        }
    }
}
