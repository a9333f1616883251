//! Azure OpenAI and Microsoft Foundry: a resource's address, and its key or an Entra ID token.

use std::sync::Arc;

use junior_base::{Cancel, Failure, Result, Secret};
use junior_http::Url;

use super::{chosen_address, set_address};
use crate::api::auth::{ApiKey, KeyHeader};
use crate::api::endpoint::unquoted;
use crate::api::format::{HostKind, WireFormat};
use crate::api::options::ApiOptions;
use crate::api::route::ModelRoute;

const TOKEN_VARIABLE: &str = "AZURE_OPENAI_AD_TOKEN";
/// The last dated version of the API. Only an address with `/deployments/` needs one.
const DEPLOYMENTS_VERSION: &str = "2024-10-21";

pub(super) fn sign_in(route: &mut ModelRoute, options: &ApiOptions, cancel: &Cancel) -> Result<()> {
    let address = chosen_address(
        route,
        options,
        options.cloud.azure_endpoint.clone(),
        "AZURE_OPENAI_ENDPOINT",
    )?;
    let address = address.ok_or_else(|| {
        Failure::usage("no Azure resource is set")
            .hint("set `AZURE_OPENAI_ENDPOINT`, such as `https://NAME.openai.azure.com`")
    })?;
    // A resource's own address counts as official, so it does not get `llm.headers`.
    let official = if is_resource(unquoted(&address)) { unquoted(&address) } else { "" };
    let needs_credential = set_address(route, options, &address, official)?;
    route.endpoint.host = HostKind::Azure;
    set_path(route, options.env.get("OPENAI_API_VERSION").unwrap_or(DEPLOYMENTS_VERSION));
    if !needs_credential {
        return Ok(());
    }
    let name = if route.format == WireFormat::Anthropic { "x-api-key" } else { "api-key" };
    let key = options.cloud.azure_api_key.clone().map(|secret| ApiKey {
        secret,
        header: KeyHeader::Named(name),
        variable: "AZURE_OPENAI_API_KEY",
    });
    let token = options.env.get(TOKEN_VARIABLE).map(|token| ApiKey {
        secret: Secret::new(token),
        header: KeyHeader::Bearer,
        variable: TOKEN_VARIABLE,
    });
    route.auth.key = token.or(key);
    if route.auth.key.is_none() {
        let identity = junior_cloud::azure::sign_in(&options.env, scope(route), cancel)?;
        route.auth.identity = Some(Arc::new(identity));
    }
    Ok(())
}

/// Whether this is a resource's own address, and not that of a gateway in front of it.
fn is_resource(address: &str) -> bool {
    let services =
        ["openai.azure", "cognitiveservices.azure", "ai.azure", "api.cognitive.microsoft"];
    let url = Url::parse(address).ok();
    let name = url.as_ref().and_then(Url::domain).and_then(|host| host.rsplit_once('.'));
    name.is_some_and(|(name, _)| services.iter().any(|it| name.ends_with(&format!(".{it}"))))
}

/// Normalises the base URL. Azure's portal shows many addresses for one resource, so the path is
/// cut back to the resource's root, and the path for the model's format is added.
fn set_path(route: &mut ModelRoute, api_version: &str) {
    let base = &mut route.endpoint.base;
    let given = format!("{}/", base.path().trim_end_matches('/'));
    let cut = ["/openai/", "/anthropic/", "/models/"].iter().find_map(|part| given.rfind(part));
    let root = &given[..cut.unwrap_or(given.len() - 1)];
    if route.format == WireFormat::Anthropic {
        let root = root.split("/api/projects/").next().unwrap_or(root);
        base.set_path(&format!("{root}/anthropic"));
        base.set_query(None);
        // A resource has several host names, and only this one serves Claude.
        let resource = base.domain().and_then(|host| {
            let suffixes = [".openai.azure.com", ".cognitiveservices.azure.com"];
            suffixes.iter().find_map(|suffix| host.strip_suffix(suffix))
        });
        if let Some(host) = resource.map(|name| format!("{name}.services.ai.azure.com")) {
            base.set_host(Some(&host)).expect("a part of a host's name stays valid");
        }
    } else if given.contains("/openai/deployments/") {
        // A gateway may have no other path than this older one.
        let deployment = route.model.as_deref().unwrap_or_default();
        base.set_path(&format!("{root}/openai/deployments/{deployment}"));
        if !base.query_pairs().any(|(name, _)| name == "api-version") {
            base.query_pairs_mut().append_pair("api-version", api_version);
        }
        route.format = WireFormat::Chat;
    } else {
        base.set_path(&format!("{root}/openai/v1"));
        base.set_query(None);
    }
}

/// The OAuth scope that an Entra ID token needs for this route.
fn scope(route: &ModelRoute) -> &'static str {
    let base = &route.endpoint.base;
    let is_foundry =
        route.format == WireFormat::Anthropic || base.path().contains("/api/projects/");
    match base.domain().and_then(|host| host.rsplit_once(".azure.")) {
        Some((_, "us")) => "https://cognitiveservices.azure.us/.default",
        Some((_, "cn")) => "https://cognitiveservices.azure.cn/.default",
        _ if is_foundry => "https://ai.azure.com/.default",
        _ => "https://cognitiveservices.azure.com/.default",
    }
}
