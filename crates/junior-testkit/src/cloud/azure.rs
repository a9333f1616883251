//! A fake Azure: a resource's check of keys and tokens, Entra ID, the instance metadata, and the
//! services that give a CI job its token.

use jiff::Timestamp;
use serde_json::json;

use super::{bearer, field, job_token, token};
use crate::http::{Request, Response};

pub const TENANT: &str = "11111111-1111-1111-1111-111111111111";
pub const CLIENT: &str = "22222222-2222-2222-2222-222222222222";
pub const CLIENT_SECRET: &str = "dummy-client-secret-for-tests";
pub const API_KEY: &str = "dummy-azure-key-for-tests";
/// The bearer token with which a CI job requests its identity token.
pub const JOB_BEARER: &str = "dummy-job-bearer-for-tests";
pub const AUDIENCE: &str = "api://AzureADTokenExchange";

const RESOURCES: [&str; 2] = ["https://cognitiveservices.azure.com", "https://ai.azure.com"];

/// A user's token, as `az account get-access-token` prints it.
pub fn cli_output() -> String {
    let token = token::issue(json!({"upn": "developer@example.com"}), RESOURCES[0], 3600);
    let end = Timestamp::now().as_second() + 3600;
    json!({"accessToken": token, "expires_on": end, "tokenType": "Bearer"}).to_string()
}

/// Entra ID, which must be served over TLS. Its tokens last `seconds`.
pub fn entra_id(seconds: i64) -> impl Fn(&Request) -> Response {
    move |request| {
        let refused = |status, why: &str| {
            Response::json(status, &json!({"error": "invalid_client", "error_description": why}))
        };
        let (secret, assertion) =
            (field(request, "client_secret"), field(request, "client_assertion"));
        let scope = field(request, "scope");
        if request.path != format!("/{TENANT}/oauth2/v2.0/token") {
            refused(400, "AADSTS90002: Tenant not found.\r\nTrace ID: 1")
        } else if field(request, "client_id") != CLIENT {
            refused(400, "AADSTS700016: Application was not found.\r\nTrace ID: 1")
        } else if assertion.is_empty() && secret != CLIENT_SECRET {
            refused(401, "AADSTS7000215: Invalid client secret provided.\r\nTrace ID: 1")
        } else if secret.is_empty() && !token::is_valid(&assertion, AUDIENCE) {
            refused(
                401,
                "AADSTS700024: Client assertion is not within its valid time range.\r\nTrace ID: 1",
            )
        } else if let Some(resource) = scope.strip_suffix("/.default") {
            let token = token::issue(json!({"appid": CLIENT}), resource, seconds);
            Response::json(200, &json!({"access_token": token, "expires_in": seconds}))
        } else {
            refused(400, "AADSTS1002012: The provided value for scope is not valid.")
        }
    }
}

/// A gate for the model server. GitHub Actions' token is at `/actions`, and that of Azure Pipelines
/// at `/pipelines`.
pub fn gate(request: &Request) -> Option<Response> {
    let (path, parameter) = (request.path.as_str(), |name| request.param(name).unwrap_or_default());
    Some(match path {
        "/actions" | "/pipelines" if bearer(request) != JOB_BEARER => Response::empty(401),
        "/actions" => {
            Response::json(200, &json!({"value": job_token(&parameter("audience"), 300)}))
        }
        "/pipelines" => Response::json(200, &json!({"oidcToken": job_token(AUDIENCE, 300)})),
        "/metadata/identity/oauth2/token" if request.header("metadata") == Some("true") => {
            let answer = json!({
                "access_token": token::issue(json!({"appid": CLIENT}), &parameter("resource"), 3600),
                "expires_on": (Timestamp::now().as_second() + 3600).to_string(),
                "token_type": "Bearer", "resource": parameter("resource"),
            });
            Response::json(200, &answer)
        }
        "/openai/v1/responses" | "/openai/v1/chat/completions" => {
            return refusal(request, "api-key");
        }
        "/anthropic/v1/messages" => return refusal(request, "x-api-key"),
        _ => error(404, "404", "Resource not found"),
    })
}

fn refusal(request: &Request, key_header: &str) -> Option<Response> {
    let has_token = RESOURCES.iter().any(|resource| token::is_valid(bearer(request), resource));
    let is_admitted = has_token || request.header(key_header) == Some(API_KEY);
    let message = "Access denied due to invalid subscription key or wrong API endpoint.";
    (!is_admitted).then(|| error(401, "401", message))
}

/// An error response in the format of an Azure resource.
pub fn error(status: u16, code: &str, message: &str) -> Response {
    Response::json(status, &json!({"error": {"code": code, "message": message}}))
}
