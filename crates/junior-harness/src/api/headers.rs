//! The user's extra headers, and which servers get them.

use junior_base::Secret;
use junior_base::text::excerpt;

use super::auth::Authentication;
use super::format::HostKind;
use super::options::ApiOptions;
use super::provider::{ANTHROPIC, OPENAI, Provider};

/// The extra headers for one server. `llm.headers` may hold a gateway's secrets, and one run can
/// call both a gateway and a provider, so they are not sent to a provider's own service.
pub(super) fn extra_headers(
    options: &ApiOptions,
    provider: &Provider,
    host: HostKind,
) -> Vec<(String, Secret)> {
    let mut headers = if host == HostKind::Official { Vec::new() } else { options.headers.clone() };
    // The makers' SDKs read these, as `Name: value` lines, and pass over any other line.
    let variable = match *provider {
        ANTHROPIC => Some("ANTHROPIC_CUSTOM_HEADERS"),
        OPENAI => Some("OPENAI_CUSTOM_HEADERS"),
        _ => None,
    };
    let lines = variable.and_then(|name| options.env.get(name)).unwrap_or_default().lines();
    for (name, value) in lines.filter_map(|line| line.split_once(':')) {
        let name = name.trim().to_ascii_lowercase();
        let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
        if is_name && !headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(&name)) {
            headers.push((name, Secret::new(value.trim())));
        }
    }
    headers
}

/// Words to add to a description of a route. They name the headers, and never show a value.
pub(super) fn describe(options: &ApiOptions, auth: &Authentication) -> String {
    let names: Vec<_> = auth.extra_headers.iter().map(|(name, _)| excerpt(name, 60)).collect();
    if !names.is_empty() {
        format!(", and sends the extra headers `{}`", names.join("`, `"))
    } else if options.headers.is_empty() {
        String::new()
    } else {
        "; `llm.headers` are not sent, because this is the provider's own address".into()
    }
}
