//! A fake Google Cloud on one server: Vertex AI's check of tokens, the token services, and the
//! metadata server.

use std::process::Command;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use ring::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use super::{bearer, field, token};
use crate::http::{Request, Response};

pub const PROJECT: &str = "shop-project";
pub const ACCOUNT: &str = "review@shop-project.iam.gserviceaccount.com";
pub const API_KEY: &str = "dummy-vertex-key-for-tests";
pub const REFRESH_TOKEN: &str = "dummy-refresh-token-for-tests";
pub const POOL: &str =
    "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/forge";

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// The audience of a token that may call Vertex AI. A `FEDERATED` token may only impersonate
/// [`ACCOUNT`].
const ACCESS: &str = "access";
const FEDERATED: &str = "federated";

/// The service account's key, as PEM. `openssl` makes it, because `ring` cannot generate RSA keys.
static PRIVATE_KEY: LazyLock<String> = LazyLock::new(|| {
    let made = Command::new("openssl").args(["genpkey", "-algorithm", "RSA"]).output();
    String::from_utf8(made.expect("`openssl` is installed").stdout).unwrap()
});

/// The file of a service account's key.
pub fn service_account() -> Value {
    json!({
        "type": "service_account", "project_id": PROJECT, "client_email": ACCOUNT,
        "private_key_id": "key-1", "private_key": *PRIVATE_KEY,
    })
}

/// The file that `gcloud auth application-default login` writes, with its token service at `url`.
pub fn user_login(url: &str, refresh_token: &str) -> Value {
    json!({
        "type": "authorized_user", "client_id": "gcloud", "client_secret": "dummy",
        "refresh_token": refresh_token, "quota_project_id": PROJECT, "token_uri": format!("{url}/token"),
    })
}

/// The file that a CI step writes for workload identity federation, with its services at `url`.
pub fn federation(url: &str, token_file: &str) -> Value {
    json!({
        "type": "external_account", "audience": POOL, "token_url": format!("{url}/v1/token"),
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "credential_source": {"file": token_file},
        "service_account_impersonation_url":
            format!("{url}/v1/projects/-/serviceAccounts/{ACCOUNT}:generateAccessToken"),
    })
}

/// A gate for the model server.
pub fn gate(request: &Request) -> Option<Response> {
    if let Some(path) = request.path.strip_prefix("/computeMetadata/v1/") {
        return Some(metadata(request, path).header("metadata-flavor", "Google"));
    }
    let refused = |why: &str| {
        Response::json(400, &json!({"error": "invalid_grant", "error_description": why}))
    };
    Some(match request.path.as_str() {
        "/token" if field(request, "refresh_token") == REFRESH_TOKEN => granted(ACCESS),
        "/token" => refused("Token has been expired or revoked."),
        "/v1/token" => {
            let is_trusted = field(request, "audience") == POOL
                && field(request, "grant_type").ends_with(":token-exchange")
                && token::is_valid(&field(request, "subject_token"), POOL);
            if is_trusted { granted(FEDERATED) } else { refused("ID Token is stale to sign-in.") }
        }
        path if path.ends_with(":generateAccessToken") => {
            if !token::is_valid(bearer(request), FEDERATED) || request.json()["scope"][0] != SCOPE {
                return Some(error(403, "Permission 'iam.serviceAccounts.getAccessToken' denied"));
            }
            let end = format!("{:.0}", Timestamp::now() + SignedDuration::from_hours(1));
            let token = token::issue(json!({}), ACCESS, 3600);
            Response::json(200, &json!({"accessToken": token, "expireTime": end}))
        }
        _ => return vertex_refusal(request),
    })
}

fn vertex_refusal(request: &Request) -> Option<Response> {
    let Some((scope, model)) = request.path.split_once("/publishers/") else {
        return Some(Response::text(404, "The requested URL was not found on this server."));
    };
    let is_claude = request.path.ends_with("Predict");
    if !model.starts_with(if is_claude { "anthropic/models/" } else { "google/models/" }) {
        return Some(error(404, &format!("Publisher Model `{model}` was not found.")));
    }
    match request.header("x-goog-api-key") {
        Some(_) if is_claude => return Some(error(401, "API keys are not supported by this API.")),
        Some(API_KEY) if scope == "/v1" => return None,
        Some(API_KEY) => {}
        Some(_) => return Some(error(400, "API key not valid. Please pass a valid API key.")),
        None if token::is_valid(bearer(request), ACCESS) || is_self_signed(bearer(request)) => {}
        None => return Some(error(401, "Request had invalid authentication credentials.")),
    }
    let is_ours = scope.starts_with(&format!("/v1/projects/{PROJECT}/locations/"));
    (!is_ours).then(|| error(403, "Permission 'aiplatform.endpoints.predict' denied on resource"))
}

/// Whether the service account signed this token with its own key.
fn is_self_signed(bearer: &str) -> bool {
    let der = PrivatePkcs8KeyDer::from_pem_slice(PRIVATE_KEY.as_bytes()).unwrap();
    let pair = RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).unwrap();
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, pair.public_key());
    let claims = token::claims(bearer, |signed, signature| key.verify(signed, signature).is_ok());
    claims.is_some_and(|claims| claims["iss"] == ACCOUNT && claims["scope"] == SCOPE)
}

fn metadata(request: &Request, path: &str) -> Response {
    match path {
        _ if request.header("metadata-flavor") != Some("Google") => Response::empty(403),
        "instance/service-accounts/default/email" => Response::text(200, ACCOUNT),
        "instance/service-accounts/default/token" => granted(ACCESS),
        "project/project-id" => Response::text(200, PROJECT),
        _ => Response::empty(404),
    }
}

fn granted(audience: &str) -> Response {
    let answer = json!({
        "access_token": token::issue(json!({}), audience, 3600), "token_type": "Bearer",
        "expires_in": 3600, "issued_token_type": "urn:ietf:params:oauth:token-type:access_token",
    });
    Response::json(200, &answer)
}

/// An error response, wrapped in a list as Vertex AI's streaming methods send it.
fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!([{"error": {"code": status, "message": message}}]))
}
