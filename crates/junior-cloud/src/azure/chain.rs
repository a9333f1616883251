//! The order in which Azure's credentials are tried. The Rust library has each credential of
//! `DefaultAzureCredential`, but not that chain.

use std::sync::Arc;

use azure_core::credentials::TokenCredential;
use azure_identity::{
    AzurePipelinesCredential, AzurePipelinesCredentialOptions, ClientAssertionCredential,
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    DeveloperToolsCredential, DeveloperToolsCredentialOptions, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId,
};
use junior_base::{Environment, Failure, Result};

use super::federation::FederatedToken;
use super::plumbing::{ToolRunner, client_options};
use crate::errors::quote;

const CHECK_FEDERATION: &str = "check that the job's token is fresh, and that the application in \
                                `AZURE_CLIENT_ID` has a federated credential for its issuer and subject";

/// One way to get a token.
pub(super) struct TokenSource {
    pub credential: Arc<dyn TokenCredential>,
    /// Where the token comes from, as words that follow "from" in a message.
    pub origin: &'static str,
    pub renewal_hint: &'static str,
}

/// The credential of the Entra ID application that the environment sets up, if any. If it fails, no
/// other is tried, because that would hide a mistake in the set-up.
pub(super) fn application(env: &Environment) -> Result<Option<TokenSource>> {
    let get = |name: &str| env.get(name).map(|value| value.trim().to_owned());
    // An Azure Pipelines task sets the tenant and client ids under the prefix `AZURESUBSCRIPTION_`.
    let id =
        |name: &str| get(&format!("AZURE_{name}")).or(get(&format!("AZURESUBSCRIPTION_{name}")));
    let ids = id("TENANT_ID").zip(id("CLIENT_ID"));
    let required_ids = |origin: &str| {
        ids.clone().ok_or_else(|| {
            Failure::usage(format!("{origin} is set, but not the application that it is for"))
                .hint("set both `AZURE_TENANT_ID` and `AZURE_CLIENT_ID`")
        })
    };
    let invalid = |error: azure_core::Error| {
        Failure::usage(format!("cannot sign in to Azure: {}", quote(&error.to_string(), env)))
            .hint("check `AZURE_TENANT_ID`, `AZURE_CLIENT_ID` and `AZURE_AUTHORITY_HOST`")
    };
    let client_options = client_options(env);
    if let Some(secret) = get("AZURE_CLIENT_SECRET") {
        let origin = "`AZURE_CLIENT_SECRET`";
        let (tenant, client) = required_ids(origin)?;
        let options = Some(ClientSecretCredentialOptions { client_options });
        let credential = ClientSecretCredential::new(&tenant, client, secret.into(), options)
            .map_err(invalid)?;
        let renewal_hint =
            "renew `AZURE_CLIENT_SECRET`, and check `AZURE_CLIENT_ID` and `AZURE_TENANT_ID`";
        return Ok(Some(TokenSource { credential, origin, renewal_hint }));
    }
    let credential_options = ClientAssertionCredentialOptions { client_options };
    let of_actions = || FederatedToken::of_github_actions(env).filter(|_| ids.is_some());
    if let Some(token) = FederatedToken::named(env).or_else(of_actions) {
        let origin = token.origin();
        let (tenant, client) = required_ids(origin)?;
        let credential =
            ClientAssertionCredential::new(tenant, client, token, Some(credential_options))
                .map_err(invalid)?;
        return Ok(Some(TokenSource { credential, origin, renewal_hint: CHECK_FEDERATION }));
    }
    let pipeline = get("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID").zip(get("SYSTEM_ACCESSTOKEN"));
    let Some(((connection, job_token), (tenant, client))) = pipeline.zip(ids) else {
        return Ok(None);
    };
    let options = Some(AzurePipelinesCredentialOptions { credential_options });
    let credential = AzurePipelinesCredential::new(tenant, client, &connection, job_token, options)
        .map_err(invalid)?;
    let origin = "the pipeline's service connection";
    Ok(Some(TokenSource { credential, origin, renewal_hint: CHECK_FEDERATION }))
}

/// This machine's managed identity. `None` if the library does not support the platform, or if
/// `AZURE_TOKEN_CREDENTIALS=dev` asks for the developer's own login.
pub(super) fn managed_identity(env: &Environment) -> Option<TokenSource> {
    if env.get("AZURE_TOKEN_CREDENTIALS").is_some_and(|it| it.eq_ignore_ascii_case("dev")) {
        return None;
    }
    let options = ManagedIdentityCredentialOptions {
        user_assigned_id: env.get("AZURE_CLIENT_ID").map(|id| UserAssignedId::ClientId(id.into())),
        client_options: client_options(env),
    };
    Some(TokenSource {
        credential: ManagedIdentityCredential::new(Some(options)).ok()?,
        origin: "this machine's managed identity",
        renewal_hint: "check this machine's managed identity, or set `AZURE_TOKEN_CREDENTIALS=dev` \
                       to use your own login",
    })
}

/// The developer's login in `az` or `azd`. `None` if neither is installed.
pub(super) fn developer_login(env: &Environment) -> Option<TokenSource> {
    env.find_program("az").or_else(|| env.find_program("azd"))?;
    let executor = Arc::new(ToolRunner(env.clone()));
    let options = DeveloperToolsCredentialOptions { executor: Some(executor) };
    Some(TokenSource {
        credential: DeveloperToolsCredential::new(Some(options)).ok()?,
        origin: "the Azure CLI's login",
        renewal_hint: "run `az login`",
    })
}
