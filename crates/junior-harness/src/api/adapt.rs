//! Adapts the next request after a server has rejected one, for example by dropping a field.

use super::auth::KeyHeader;
use super::capabilities::{KnownServer, OllamaWindow, ResponsesTrial, SchemaSupport, ToolSupport};
use super::format::{HostKind, OptionalField, WireFormat};
use super::provider::Cloud;
use super::rejection::{Rejection, RejectionKind};

const ABOUT_TOOLS: [&str; 4] = ["tool", "function call", "functions", "requested parameters"];
const ABOUT_SCHEMA: [&str; 9] = [
    "schema",
    "outputconfig",
    "textformat",
    "response_format",
    "response format",
    "structured output",
    "json mode",
    "mime type",
    "output_config.format",
];
const ABOUT_RESPONSES: [&str; 4] =
    ["/responses", "responses api", "responses endpoint", "chatcompletion operation"];
const NO_SUCH_OPERATION: [&str; 3] =
    ["operationnotsupported", "operation is unsupported", "model not supported"];
/// Phrases by which a gateway says that it found no key, as opposed to a wrong one.
const NO_KEY_FOUND: [&str; 7] =
    ["bearer", "authorization", "missing", "no auth", "no api key", "not provided", "no cookie"];
/// Each optional field, the format that has it (`None` for all), and the words in an error that
/// show that the server rejected it. The first row that matches wins.
const OPTIONAL_FIELDS: [(OptionalField, Option<WireFormat>, &[&str]); 9] = [
    (OptionalField::StreamedUsage, Some(WireFormat::Chat), &["stream_options", "include_usage"]),
    (OptionalField::RefusalFallback, Some(WireFormat::Anthropic), &["fallback", "beta"]),
    (OptionalField::AdaptiveThinking, Some(WireFormat::Anthropic), &["adaptive"]),
    (OptionalField::AdaptiveThinking, Some(WireFormat::Converse), &["adaptive"]),
    (OptionalField::Caching, Some(WireFormat::Converse), &["cachepoint", "prompt caching"]),
    (OptionalField::Streaming, None, &["stream"]),
    (OptionalField::EncryptedReasoning, Some(WireFormat::Responses), &["encrypted"]),
    (OptionalField::MaxTokens, Some(WireFormat::Chat), &["max_completion_tokens"]),
    (OptionalField::Caching, Some(WireFormat::Anthropic), &["cache_control"]),
];

/// Which features the request that was sent used.
#[derive(Clone, Copy)]
pub(super) struct RequestShape {
    pub has_tools: bool,
    pub has_schema: bool,
    /// Whether it was the first turn. Later turns cannot switch format, because they include
    /// history in the old one.
    pub is_first: bool,
}

/// Updates `server` so that the next request avoids this rejection. Returns whether anything
/// changed. Each change can be made only a bounded number of times, so the retries end.
pub(super) fn adapt(
    server: &mut KnownServer,
    rejection: &Rejection,
    sent: RequestShape,
    warn: &dyn Fn(String),
) -> bool {
    match rejection.kind {
        RejectionKind::TooLong => server.window.as_mut().is_some_and(OllamaWindow::double),
        RejectionKind::NeedsRetention => use_model_without_retention(server, warn),
        // Bedrock answers 403 if the model has no prompt caching, or the role may not stream.
        RejectionKind::Forbidden if server.route.format == WireFormat::Converse => {
            drop_optional_field(server, rejection)
        }
        RejectionKind::BadKey | RejectionKind::Forbidden => {
            use_bearer_token(server, rejection) || go_back_to_chat(server)
        }
        _ if rejection.is_transient() => false,
        _ if !matches!(rejection.status, 400 | 404 | 405 | 422 | 500 | 501) => false,
        _ => {
            drop_optional_field(server, rejection)
                || go_back_to_chat(server)
                || (sent.is_first && use_chat_at_azure(server, rejection))
                || (sent.is_first && try_responses(server, rejection, sent))
                || drop_tools_or_schema(server, rejection, sent, warn)
        }
    }
}

/// Switches to a model that needs no data retention. Only a default model is replaced, never one
/// that the user named.
fn use_model_without_retention(server: &mut KnownServer, warn: &dyn Fn(String)) -> bool {
    let route = &server.route;
    let other = route.provider.model_without_retention.filter(|_| route.is_default_model);
    let Some(other) = other.filter(|other| *other != server.model) else { return false };
    warn(format!(
        "`{}` needs data retention, which this account has turned off; using `{other}` instead",
        server.model
    ));
    server.model = other.into();
    true
}

/// Switches to a bearer token, which some gateways for Anthropic's API read instead of `x-api-key`.
fn use_bearer_token(server: &mut KnownServer, rejection: &Rejection) -> bool {
    let route = &mut server.route;
    let may_help = route.format == WireFormat::Anthropic
        && route.endpoint.host != HostKind::Official
        && rejection.says(&NO_KEY_FOUND);
    let key = route.auth.key.as_mut().filter(|key| may_help && key.header != KeyHeader::Bearer);
    key.map(|key| key.header = KeyHeader::Bearer).is_some()
}

fn drop_optional_field(server: &mut KnownServer, rejection: &Rejection) -> bool {
    let route = &server.route;
    // Gemini streams at a path of its own, which a gateway may lack.
    let lacks_stream_path = route.format == WireFormat::Gemini
        && route.endpoint.host != HostKind::Official
        && matches!(rejection.status, 404 | 405)
        && !rejection.says(&[&server.model.to_lowercase()]);
    let refused = OPTIONAL_FIELDS.into_iter().find(|(field, format, words)| {
        let is_named = rejection.is_about(words, &server.model)
            || (*field == OptionalField::Streaming && lacks_stream_path);
        is_named && format.is_none_or(|it| it == route.format) && !server.refused.contains(field)
    });
    refused.map(|(field, ..)| server.refused.push(field)).is_some()
}

/// Switches from Chat Completions to the Responses API. OpenAI's newer models accept tools only
/// there, including at Azure and other hosts.
fn try_responses(server: &mut KnownServer, rejection: &Rejection, sent: RequestShape) -> bool {
    let is_gpt = server.model.rsplit('/').next().is_some_and(|name| name.starts_with("gpt-"));
    let refuses_tools = sent.has_tools && rejection.is_about(&ABOUT_TOOLS, &server.model);
    let may_help = rejection.says(&ABOUT_RESPONSES) || (is_gpt && refuses_tools);
    let is_untried = matches!(server.responses, ResponsesTrial::Untried);
    if !(may_help && is_untried && server.route.format == WireFormat::Chat) {
        return false;
    }
    let earlier = Box::new((server.route.clone(), server.model.clone()));
    server.responses = ResponsesTrial::Trying(earlier);
    server.route.format = WireFormat::Responses;
    if let Some(deployment) = server.route.endpoint.leave_azure_deployment() {
        server.model = deployment;
    }
    true
}

/// Switches from the Responses API to Chat Completions. Azure has Responses for only some models
/// and regions, and a gateway in front of it may not have it at all.
fn use_chat_at_azure(server: &mut KnownServer, rejection: &Rejection) -> bool {
    let route = &mut server.route;
    let lacks_path = matches!(rejection.status, 404 | 405) && !rejection.says(&["deployment"]);
    let may_help = route.provider.cloud == Some(Cloud::Azure)
        && route.format == WireFormat::Responses
        && (lacks_path || rejection.says(&ABOUT_RESPONSES) || rejection.says(&NO_SUCH_OPERATION));
    if may_help {
        (route.format, server.responses) = (WireFormat::Chat, ResponsesTrial::Over);
    }
    may_help
}

/// Undoes [`try_responses`], for a host that turns out to have no Responses API.
fn go_back_to_chat(server: &mut KnownServer) -> bool {
    let ResponsesTrial::Trying(earlier) = &server.responses else { return false };
    (server.route, server.model) = (**earlier).clone();
    server.responses = ResponsesTrial::Over;
    true
}

fn drop_tools_or_schema(
    server: &mut KnownServer,
    rejection: &Rejection,
    sent: RequestShape,
    warn: &dyn Fn(String),
) -> bool {
    let (who, why) = (server.route.title(), server.route.auth.quote(&rejection.message));
    let is_about = |words: &[&str]| rejection.is_about(words, &server.model);
    // Anthropic's error for a schema that is too large mentions tools, but ours are not the cause.
    let is_about_tools = is_about(&ABOUT_TOOLS) && !is_about(&["compiled grammar"]);
    match (sent.has_tools && is_about_tools, sent.has_schema && is_about(&ABOUT_SCHEMA)) {
        (true, true) => server.tools = ToolSupport::BeforeSchema,
        (true, false) => {
            server.tools = ToolSupport::Never;
            warn(format!("{who} takes no tools, so the model cannot read files: {why}"));
        }
        (false, true) => {
            server.schema = SchemaSupport::Refused;
            warn(format!("{who} refused the schema, so it goes in the prompt: {why}"));
        }
        (false, false) => return false,
    }
    true
}
