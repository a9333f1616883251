//! Azure OpenAI and Microsoft Foundry.

use junior_testkit::cloud::azure::{
    API_KEY, AUDIENCE, CLIENT, CLIENT_SECRET, JOB_BEARER, TENANT, entra_id, gate,
};
use junior_testkit::cloud::job_token;
use junior_testkit::http::{Authority, Proxy, Server};
use junior_testkit::model_server::{ModelServer, Wire};

use super::{is_refused, model_behind, reviews_as, write_home};
use crate::project::Project;

/// A fake Azure: a model resource, and Entra ID.
struct FakeAzure {
    resource: ModelServer,
    entra: Server,
    authority: Authority,
}

impl FakeAzure {
    /// Starts the fakes. Their tokens last `seconds`.
    fn start(seconds: i64) -> Self {
        let authority = Authority::generate();
        let entra = Server::start_tls(&authority, entra_id(seconds));
        Self { resource: model_behind(gate), entra, authority }
    }

    fn project(&self) -> Project {
        Project::with_change()
            .env("MODEL", "azure:reviews")
            .env("AZURE_OPENAI_ENDPOINT", self.resource.url() + "/")
            .env("AZURE_AUTHORITY_HOST", self.entra.url())
            .env("SSL_CERT_FILE", self.authority.file())
    }

    fn project_of_application(&self) -> Project {
        self.project().env("AZURE_TENANT_ID", TENANT).env("AZURE_CLIENT_ID", CLIENT)
    }

    #[track_caller]
    fn reviews_as_application(&self, project: &Project, origin: &str) {
        reviews_as(
            project,
            &self.resource,
            &format!("as the application `{CLIENT}`, from {origin}"),
        );
    }
}

#[test]
fn a_key_reaches_a_deployment_of_gpt_and_one_of_claude() {
    let azure = FakeAzure::start(3600);
    let project =
        azure.project().env("AZURE_OPENAI_API_KEY", API_KEY).env("OPENAI_API_KEY", "other");
    reviews_as(&project, &azure.resource, "with the key of `AZURE_OPENAI_API_KEY`");
    reviews_as(&project.env("MODEL", "azure:claude-m"), &azure.resource, "`azure:claude-m` at");
    let sent = azure.resource.requests();
    assert_eq!(
        (sent[0].wire, sent[0].model(), sent[2].wire),
        (Wire::Responses, "reviews", Wire::Anthropic)
    );
    assert!(sent.iter().all(|request| request.http.header("authorization").is_none()));
}

#[test]
fn a_client_secret_reaches_entra_id_through_the_proxy() {
    let (azure, proxy) = (FakeAzure::start(3600), Proxy::start());
    let project = azure.project_of_application().env("AZURE_CLIENT_SECRET", CLIENT_SECRET);
    azure.reviews_as_application(&project.env("HTTPS_PROXY", proxy.url()), "`AZURE_CLIENT_SECRET`");
    assert_eq!((azure.entra.requests().len(), proxy.requests().len()), (2, 2));
}

#[test]
fn each_kind_of_federated_token_signs_in() {
    let azure = FakeAzure::start(3600);
    let (url, token) = (azure.resource.url(), job_token(AUDIENCE, 300));
    let project = azure
        .project_of_application()
        .env("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "1")
        .env("SYSTEM_OIDCREQUESTURI", format!("{url}/pipelines"))
        .env("SYSTEM_ACCESSTOKEN", JOB_BEARER);
    project.junior("run").exits(0);
    let project = project
        .env("SYSTEM_ACCESSTOKEN", "")
        .env("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{url}/actions?api-version=2.0"))
        .env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", JOB_BEARER);
    azure.reviews_as_application(&project, "the identity token of GitHub Actions");
    let project = project.env("AZURE_FEDERATED_TOKEN", &token);
    azure.reviews_as_application(&project, "`AZURE_FEDERATED_TOKEN`");
    let file = write_home(&project, "token", format!("\u{feff}{token}\r\n"));
    let project = project.env("AZURE_FEDERATED_TOKEN_FILE", file).env("MODEL", "azure:claude-m");
    azure.reviews_as_application(&project, "`AZURE_FEDERATED_TOKEN_FILE`");
}

#[test]
fn a_token_that_is_about_to_expire_is_renewed() {
    let azure = FakeAzure::start(100);
    azure.project_of_application().env("AZURE_CLIENT_SECRET", CLIENT_SECRET).junior("run").exits(0);
    let sent = azure.resource.requests();
    assert_ne!(sent[0].key(), sent[1].key());
}

#[test]
fn a_machine_of_azure_s_gives_its_managed_identity() {
    let azure = FakeAzure::start(3600);
    let project = azure.project().env("AZURE_POD_IDENTITY_AUTHORITY_HOST", azure.resource.url());
    azure.reviews_as_application(&project, "this machine's managed identity");
}

#[cfg(unix)]
#[test]
fn the_azure_cli_s_login_is_used_and_its_absence_explained() {
    use crate::agents::rig::{install_script, without_clis};

    let azure = FakeAzure::start(3600);
    let project = without_clis(azure.project());
    is_refused(&project, &azure.resource, 2, ["there are no Azure credentials", "`az login`"]);
    install_script(&project, "az", "echo 'ERROR: The refresh token has expired.' >&2; exit 1");
    is_refused(&project, &azure.resource, 3, ["refresh token has expired", "run `az login`"]);
    install_script(
        &project,
        "az",
        &format!("echo '{}'", junior_testkit::cloud::azure::cli_output()),
    );
    reviews_as(&project, &azure.resource, "as `developer@example.com`, from the Azure CLI's login");
}

#[test]
fn a_wrong_or_expired_credential_says_how_to_get_one() {
    let azure = FakeAzure::start(3600);
    let project = azure.project().env("AZURE_FEDERATED_TOKEN", job_token(AUDIENCE, -1));
    is_refused(
        &project,
        &azure.resource,
        2,
        ["`AZURE_FEDERATED_TOKEN` is set", "`AZURE_CLIENT_ID`"],
    );
    let project = project.env("AZURE_TENANT_ID", TENANT).env("AZURE_CLIENT_ID", CLIENT);
    is_refused(&project, &azure.resource, 3, ["AADSTS700024", "has a federated credential"]);
    let project = project.env("AZURE_CLIENT_SECRET", "an-old-secret-for-tests");
    is_refused(&project, &azure.resource, 3, ["AADSTS7000215", "renew `AZURE_CLIENT_SECRET`"]);
}
