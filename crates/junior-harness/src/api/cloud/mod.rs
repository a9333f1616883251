//! Models hosted by AWS, Google Cloud or Azure. Each cloud's module finds the account's address and
//! credential. The wire formats are in `format`.

mod azure;
mod bedrock;
#[cfg(test)]
mod tests;
mod vertex;

use junior_base::text::excerpt;
use junior_base::{Cancel, Failure, Result};

use super::auth::Authentication;
use super::endpoint::{Endpoint, unquoted};
use super::format::{EncodedRequest, TurnRequest, WireFormat};
use super::headers::extra_headers;
use super::options::ApiOptions;
use super::provider::{Cloud, Provider};
use super::rejection::{Rejection, RejectionKind};
use super::route::ModelRoute;

/// The model's name, checked because it becomes part of an address.
pub(super) fn model_name(provider: &Provider, name: &str) -> Result<String> {
    let (example, punctuation) = match provider.cloud {
        Some(Cloud::Aws) => ("bedrock:us.anthropic.claude-opus-5-6", "-_.:/"),
        Some(Cloud::Google) => ("vertex:claude-opus-5-6", "-_.@"),
        Some(Cloud::Azure) | None => ("azure:DEPLOYMENT", "-_."),
    };
    let hint = format!("name one with `--model`, such as `{example}`");
    let Some(name) = Some(name).filter(|name| !name.is_empty()).or(provider.default_model) else {
        return Err(Failure::usage(format!("no model is named for {}", provider.title)).hint(hint));
    };
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    if name.starts_with('.') || !name.chars().all(is_allowed) {
        let message = format!("`{}` cannot be a model of {}", excerpt(name, 80), provider.title);
        return Err(Failure::usage(message).hint(hint));
    }
    Ok(name.into())
}

/// Whether a name such as `bedrock:foo` is a model of the gateway at `OPENAI_BASE_URL`, because
/// nothing is set for the cloud of that name.
pub(super) fn is_gateway_model(provider: &Provider, options: &ApiOptions) -> bool {
    let (cloud, env) = (&options.cloud, &options.env);
    let is_cloud_set = match provider.cloud {
        None => return false,
        Some(Cloud::Aws) => {
            let others = ["AWS_PROFILE", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"];
            cloud.bedrock_region.is_some() || others.iter().any(|name| env.get(name).is_some())
        }
        Some(Cloud::Google) => cloud.vertex_project.is_some() || cloud.vertex_base_url.is_some(),
        Some(Cloud::Azure) => cloud.azure_endpoint.is_some(),
    };
    !is_cloud_set && options.base_url.is_none() && options.openai_base_url.is_some()
}

/// Returns `route` with its cloud's address and credential. Other routes are returned unchanged.
pub(super) fn sign_in(
    route: &ModelRoute,
    options: &ApiOptions,
    cancel: &Cancel,
) -> Result<ModelRoute> {
    let mut route = route.clone();
    match route.provider.cloud {
        Some(Cloud::Aws) => bedrock::sign_in(&mut route, options, cancel)?,
        Some(Cloud::Google) => vertex::sign_in(&mut route, options, cancel)?,
        Some(Cloud::Azure) => azure::sign_in(&mut route, options, cancel)?,
        None => {}
    }
    Ok(route)
}

/// Changes a request where a cloud differs from the format's own service.
pub(super) fn rewrite(
    route: &ModelRoute,
    request: &TurnRequest<'_>,
    encoded: EncodedRequest,
) -> EncodedRequest {
    match (route.provider.cloud, route.format) {
        (Some(Cloud::Google), WireFormat::Anthropic) => vertex::for_claude(request.model, encoded),
        _ => encoded,
    }
}

/// Words to add after a model's name: the cloud's address, and the identity that is used there.
pub(super) fn describe(route: &ModelRoute, cancel: &Cancel) -> Result<String> {
    if route.provider.cloud.is_none() {
        return Ok(String::new());
    }
    let credential = match (&route.auth.identity, &route.auth.key) {
        (Some(identity), _) => format!(" as {}", identity.describe(cancel)?),
        (None, Some(key)) => format!(" with the key of `{}`", key.variable),
        (None, None) => String::new(),
    };
    let project = vertex::project_of(route).map(|name| format!(" in the project `{name}`"));
    Ok(format!(" at `{}`{}{credential}", route.endpoint.shown(), project.unwrap_or_default()))
}

/// The next step after an error, where a cloud has a better one than other providers do.
pub(super) fn hint(route: &ModelRoute, rejection: &Rejection) -> Option<&'static str> {
    use RejectionKind::{BadKey, Forbidden, NotFound};
    Some(match (route.provider.cloud?, rejection.kind) {
        (Cloud::Aws, Forbidden) => {
            "allow `bedrock:InvokeModel` and `bedrock:InvokeModelWithResponseStream` on this model \
             for the identity that `junior doctor` shows"
        }
        (Cloud::Aws, BadKey) if rejection.says(&["signature expired", "not yet current"]) => {
            "set this machine's clock"
        }
        (Cloud::Aws, NotFound) => {
            "check the model's id and `AWS_REGION`; `aws bedrock list-inference-profiles` lists the ids"
        }
        (Cloud::Google, Forbidden) => {
            "enable the Vertex AI API in the project, and give the role `roles/aiplatform.user` to \
             the identity that `junior doctor` shows"
        }
        (Cloud::Google, NotFound) => {
            "check `--model` and `GOOGLE_CLOUD_LOCATION`, and enable the model in Model Garden"
        }
        // Azure answers 401 to a valid token whose identity has no role.
        (Cloud::Azure, kind) if kind == Forbidden || rejection.says(&["permissiondenied"]) => {
            "give the role `Cognitive Services User` to the identity that `junior doctor` shows, \
             and check the resource's network and key settings"
        }
        (Cloud::Azure, NotFound) => {
            "write the deployment's name after `azure:`, and check `AZURE_OPENAI_ENDPOINT`"
        }
        _ => return None,
    })
}

/// The address that the user has set for a cloud. `own` is the value of `variable`, which is for
/// that cloud alone. `None` means the cloud's default address.
fn chosen_address(
    route: &ModelRoute,
    options: &ApiOptions,
    own: Option<String>,
    variable: &str,
) -> Result<Option<String>> {
    let model = route.label().unwrap_or_default();
    match (own, &options.base_url) {
        (Some(own), _) => Ok(Some(own)),
        // That server would be sent a cloud token, which grants far more than access to a model.
        (None, Some(_)) if options.cloud.is_chosen_by_project => Err(Failure::usage(format!(
            "the project chose `{model}`, and `llm.base_url` may not be meant for its credentials"
        ))
        .hint(format!("name the model yourself with `--model`, or set `{variable}`"))),
        // The gateway may have a model of this name, and the user's code must not be sent to the
        // cloud instead without their knowledge.
        (None, None) if options.openai_base_url.is_some() => Err(Failure::usage(format!(
            "`{model}` could be a model of {} or of the server at `OPENAI_BASE_URL`",
            route.provider.title
        ))
        .hint(format!(
            "for that server, write `openai:{model}`; for the cloud, unset `OPENAI_BASE_URL` or \
             set `{variable}`"
        ))),
        (None, base_url) => Ok(base_url.clone()),
    }
}

/// Points `route` at `address`. Returns whether the cloud's own credential is still needed: a
/// gateway that takes the user's `Authorization` header signs in to the cloud by itself.
fn set_address(
    route: &mut ModelRoute,
    options: &ApiOptions,
    address: &str,
    official: &str,
) -> Result<bool> {
    route.endpoint = Endpoint::parse(address, official, route.provider.title)?;
    let extra_headers = extra_headers(options, route.provider, route.endpoint.host);
    route.auth = Authentication { extra_headers, ..Authentication::default() };
    Ok(!route.auth.has_extra_header("authorization"))
}

/// A region or a location, checked because it becomes part of a host's name.
fn place_name(text: &str, variable: &str, example: &str) -> Result<String> {
    let name = unquoted(text).to_ascii_lowercase();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(Failure::usage(format!("`{}` is not a region's name", excerpt(text, 60)))
            .hint(format!("set `{variable}` to one, such as `{example}`")));
    }
    Ok(name)
}
