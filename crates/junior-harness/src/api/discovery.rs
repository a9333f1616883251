//! Queries a server for its models and capabilities, before the first model call.

use std::collections::HashMap;

use junior_base::Failure;
use serde::Deserialize;
use serde_json::{Value, json};

use super::capabilities::{KnownServer, OllamaWindow, SchemaSupport, ToolSupport};
use super::format::{HostKind, OptionalField, WireFormat};
use super::route::ModelRoute;
use super::transport::Transport;
use crate::{CallFailure, lenient};

/// The context window to assume when Ollama does not report one for a model.
const UNKNOWN_WINDOW: u64 = 1 << 20;

/// The reply to `GET /models`.
#[derive(Deserialize)]
struct ModelList {
    data: Vec<ListedModel>,
}

#[derive(Deserialize)]
struct ListedModel {
    id: String,
    #[serde(default, deserialize_with = "lenient")]
    owned_by: String,
}

/// The reply to llama.cpp's `GET /props`.
#[derive(Deserialize)]
struct LlamaProperties {
    chat_template_caps: TemplateAbilities,
}

#[derive(Deserialize)]
struct TemplateAbilities {
    supports_tools: bool,
}

/// The reply to Ollama's `POST /api/show`.
#[derive(Default, Deserialize)]
struct OllamaModelCard {
    #[serde(default, deserialize_with = "lenient")]
    model_info: HashMap<String, Value>,
    capabilities: Option<Vec<String>>,
}

pub(super) fn discover(
    route: &ModelRoute,
    transport: &Transport<'_>,
) -> Result<KnownServer, CallFailure> {
    if let (Some(_), Some(model)) = (route.provider.cloud, &route.model) {
        // Only Anthropic's own service hands a refused request to another model.
        let refused = vec![OptionalField::RefusalFallback];
        return Ok(KnownServer { refused, ..KnownServer::new(route.clone(), model.clone()) });
    }
    let is_unknown =
        route.format == WireFormat::Chat && route.endpoint.host != HostKind::OpenRouter;
    let list = if is_unknown { transport.look_up(route, "models", None)? } else { None };
    let models = list.map(|list: ModelList| list.data).unwrap_or_default();
    let model = route.model.clone().map_or_else(|| only_model(route, &models), Ok)?;
    let mut server = KnownServer::new(route.clone(), model);
    let is_owned_by = |owner: &str| models.iter().any(|model| model.owned_by == owner);
    if is_owned_by("vllm") || is_owned_by("llamacpp") {
        (server.tools, server.schema) = (ToolSupport::BeforeSchema, SchemaSupport::Unseen);
    }
    // llama.cpp and Ollama have their own API beside `/v1`.
    let native = route.with_format(WireFormat::Ollama);
    if is_owned_by("llamacpp") {
        let properties: Option<LlamaProperties> = transport.look_up(&native, "props", None)?;
        if properties.is_some_and(|it| !it.chat_template_caps.supports_tools) {
            server.tools = ToolSupport::Never;
        }
    }
    // Ollama's OpenAI-compatible API silently truncates a long prompt, so use its native API.
    let may_be_ollama = is_owned_by("library") || route.endpoint.base.port() == Some(11434);
    if route.format == WireFormat::Ollama || (is_unknown && may_be_ollama) {
        let card = transport.look_up(&native, "api/show", Some(&json!({"model": server.model})))?;
        if card.is_some() || route.format == WireFormat::Ollama {
            server = ollama(native, server.model, &card.unwrap_or_default());
        }
    }
    Ok(server)
}

fn ollama(route: ModelRoute, model: String, card: &OllamaModelCard) -> KnownServer {
    let window = card.model_info.get("general.architecture").and_then(|architecture| {
        card.model_info.get(&format!("{}.context_length", architecture.as_str()?))?.as_u64()
    });
    let has_tools = card.capabilities.as_ref().is_none_or(|all| all.iter().any(|it| it == "tools"));
    KnownServer {
        tools: if has_tools { ToolSupport::BeforeSchema } else { ToolSupport::Never },
        schema: SchemaSupport::Unseen,
        window: Some(OllamaWindow::new(window.filter(|&it| it > 0).unwrap_or(UNKNOWN_WINDOW))),
        ..KnownServer::new(route, model)
    }
}

fn only_model(route: &ModelRoute, models: &[ListedModel]) -> Result<String, Failure> {
    let names: Vec<&str> = models.iter().map(|model| model.id.as_str()).collect();
    let hint = match names[..] {
        [only] => return Ok(only.into()),
        [] => "name one with `--model`".into(),
        _ => format!("name one with `--model`; it has {}", route.auth.quote(&names.join(", "))),
    };
    Err(Failure::usage(format!("no model is named for {}", route.title())).hint(hint))
}
