//! Google's Vertex AI, which serves Gemini and Claude, each in its maker's own format.

use std::sync::Arc;

use junior_base::text::excerpt;
use junior_base::{Cancel, Failure, Result, Secret};
use junior_cloud::google;

use super::{chosen_address, place_name, set_address};
use crate::api::auth::{ApiKey, KeyHeader};
use crate::api::endpoint::unquoted;
use crate::api::format::{EncodedRequest, WireFormat};
use crate::api::options::ApiOptions;
use crate::api::provider::Cloud;
use crate::api::route::ModelRoute;

const KEY_VARIABLE: &str = "GOOGLE_API_KEY";

pub(super) fn sign_in(route: &mut ModelRoute, options: &ApiOptions, cancel: &Cancel) -> Result<()> {
    let (cloud, env) = (&options.cloud, &options.env);
    let location = cloud.vertex_location.as_deref().unwrap_or("global");
    let location = place_name(location, "GOOGLE_CLOUD_LOCATION", "us-east5")?;
    let official = address(&location);
    let own =
        chosen_address(route, options, cloud.vertex_base_url.clone(), "GOOGLE_VERTEX_BASE_URL")?;
    let needs_credential =
        set_address(route, options, own.as_ref().unwrap_or(&official), &official)?;

    let is_gemini = route.format == WireFormat::Gemini;
    let mut project = cloud.vertex_project.clone();
    // `GOOGLE_API_KEY` is often set for Gemini's own API, so Vertex AI credentials take precedence.
    let is_set_up = env.get("GOOGLE_APPLICATION_CREDENTIALS").is_some()
        || (project.is_some() && google::has_credentials_file(env));
    match env.get(KEY_VARIABLE).filter(|_| is_gemini && !is_set_up) {
        _ if !needs_credential => {}
        Some(key) => {
            let header = KeyHeader::Named("x-goog-api-key");
            route.auth.key =
                Some(ApiKey { secret: Secret::new(key), header, variable: KEY_VARIABLE });
        }
        None => {
            let identity = google::sign_in(env, cancel)?;
            project = project.or_else(|| identity.project().map(Into::into));
            route.auth.identity = Some(Arc::new(identity));
        }
    }
    let scope = match project {
        Some(project) => format!("/projects/{}/locations/{location}", project_id(&project)?),
        // An API key implies its project.
        None if route.auth.key.is_some() => String::new(),
        None => {
            return Err(Failure::usage("no Google Cloud project is set for Vertex AI")
                .hint("set `GOOGLE_CLOUD_PROJECT` to the project's id"));
        }
    };
    let given = route.endpoint.base.path().trim_end_matches('/');
    let version = if given.ends_with("/v1") || given.ends_with("/v1beta1") { "" } else { "/v1" };
    let publisher = if is_gemini { "google" } else { "anthropic" };
    let path = format!("{given}{version}{scope}/publishers/{publisher}");
    route.endpoint.base.set_path(&path);
    Ok(())
}

/// Adapts an Anthropic request to Vertex AI, which takes the model's name in the path and the API
/// version in the body.
pub(super) fn for_claude(model: &str, mut encoded: EncodedRequest) -> EncodedRequest {
    let method = if encoded.body["stream"] == true { "streamRawPredict" } else { "rawPredict" };
    encoded.path = format!("models/{model}:{method}");
    encoded.headers.retain(|(name, _)| *name != "anthropic-version");
    if let Some(fields) = encoded.body.as_object_mut() {
        fields.shift_remove("model");
        fields.insert("anthropic_version".into(), "vertex-2023-10-16".into());
    }
    encoded
}

pub(super) fn project_of(route: &ModelRoute) -> Option<&str> {
    let (_, rest) = route.endpoint.base.path().rsplit_once("/projects/")?;
    rest.split('/').next().filter(|_| route.provider.cloud == Some(Cloud::Google))
}

fn address(location: &str) -> String {
    match location {
        "global" => "https://aiplatform.googleapis.com".into(),
        "us" | "eu" => format!("https://aiplatform.{location}.rep.googleapis.com"),
        _ => format!("https://{location}-aiplatform.googleapis.com"),
    }
}

/// An id or a number, checked because it becomes part of the path. An old id has a domain in it.
fn project_id(text: &str) -> Result<&str> {
    let id = unquoted(text);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-.:".contains(c);
    if !id.starts_with(|c: char| c.is_ascii_alphanumeric()) || !id.chars().all(is_allowed) {
        return Err(Failure::usage(format!("`{}` is not a project's id", excerpt(text, 60)))
            .hint("set `GOOGLE_CLOUD_PROJECT` to the id that `gcloud projects list` shows"));
    }
    Ok(id)
}
