//! The table of providers: their addresses, default models and settings.

use super::auth::KeyHeader;
use super::format::WireFormat;

/// A maker of models, or a kind of server, that `--model` can name.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Provider {
    /// What comes before the colon in `--model`.
    pub prefix: &'static str,
    /// The provider's name in messages.
    pub title: &'static str,
    pub format: WireFormat,
    pub address: &'static str,
    pub key_variable: Option<&'static str>,
    pub key_header: KeyHeader,
    /// Variables that say which part of an account a key acts for, and the header of each.
    pub account_variables: &'static [(&'static str, &'static str)],
    /// The prefix of its models' names, such as `claude-`.
    pub family: Option<&'static str>,
    pub default_model: Option<&'static str>,
    /// Replaces the default for an account that has data retention turned off.
    pub model_without_retention: Option<&'static str>,
    /// The default of the Python Junior.
    pub junior_model: Option<&'static str>,
    pub efforts: &'static [&'static str],
    pub has_fast_mode: bool,
    /// The cloud whose credentials and addresses it uses, if any.
    pub cloud: Option<Cloud>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cloud {
    Aws,
    Google,
    Azure,
}

pub(super) const OPENAI: Provider = Provider {
    prefix: "openai",
    title: "OpenAI",
    format: WireFormat::Responses,
    address: "https://api.openai.com/v1",
    key_variable: Some("OPENAI_API_KEY"),
    key_header: KeyHeader::Bearer,
    account_variables: &[
        ("OPENAI_ORG_ID", "openai-organization"),
        ("OPENAI_PROJECT_ID", "openai-project"),
    ],
    family: Some("gpt-"),
    default_model: Some("gpt-6.2-sol"),
    model_without_retention: None,
    junior_model: Some("gpt-5.4-mini"),
    efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max"],
    has_fast_mode: true,
    cloud: None,
};

pub(super) const ANTHROPIC: Provider = Provider {
    prefix: "anthropic",
    title: "Anthropic",
    format: WireFormat::Anthropic,
    address: "https://api.anthropic.com",
    key_variable: Some("ANTHROPIC_API_KEY"),
    key_header: KeyHeader::Named("x-api-key"),
    account_variables: &[("ANTHROPIC_WORKSPACE_ID", "anthropic-workspace-id")],
    family: Some("claude-"),
    default_model: Some("claude-opus-5-6"),
    model_without_retention: Some("claude-opus-5-5"),
    junior_model: Some("claude-opus-4-6"),
    efforts: &["low", "medium", "high", "xhigh", "max"],
    has_fast_mode: true,
    cloud: None,
};

pub(super) const GEMINI: Provider = Provider {
    prefix: "gemini",
    title: "Gemini",
    format: WireFormat::Gemini,
    address: "https://generativelanguage.googleapis.com",
    key_variable: Some("GEMINI_API_KEY"),
    key_header: KeyHeader::Named("x-goog-api-key"),
    account_variables: &[],
    family: Some("gemini-"),
    default_model: Some("gemini-3.8-flash"),
    model_without_retention: None,
    junior_model: None,
    efforts: &["minimal", "low", "medium", "high", "xhigh"],
    has_fast_mode: false,
    cloud: None,
};

pub(super) const OLLAMA: Provider = Provider {
    prefix: "ollama",
    title: "Ollama",
    format: WireFormat::Ollama,
    address: "http://127.0.0.1:11434",
    key_variable: None,
    key_header: KeyHeader::Bearer,
    account_variables: &[],
    family: None,
    default_model: None,
    model_without_retention: None,
    junior_model: None,
    efforts: &["none", "low", "medium", "high", "max"],
    has_fast_mode: false,
    cloud: None,
};

/// Any server that supports Chat Completions. It has no prefix, and is chosen by a base URL.
pub(super) const COMPATIBLE: Provider = Provider {
    prefix: "",
    title: "a compatible server",
    format: WireFormat::Chat,
    address: "",
    efforts: OPENAI.efforts,
    ..OLLAMA
};

/// The clouds' addresses depend on the account, so those given here are never called.
const BEDROCK: Provider = Provider {
    prefix: "bedrock",
    title: "Amazon Bedrock",
    format: WireFormat::Converse,
    address: "https://bedrock.invalid",
    efforts: ANTHROPIC.efforts,
    cloud: Some(Cloud::Aws),
    ..OLLAMA
};

const VERTEX: Provider = Provider {
    prefix: "vertex",
    title: "Vertex AI",
    format: WireFormat::Gemini,
    address: "https://vertex.invalid",
    default_model: GEMINI.default_model,
    efforts: GEMINI.efforts,
    cloud: Some(Cloud::Google),
    ..OLLAMA
};

const AZURE: Provider = Provider {
    prefix: "azure",
    title: "Azure",
    format: WireFormat::Responses,
    address: "https://azure.invalid",
    efforts: OPENAI.efforts,
    cloud: Some(Cloud::Azure),
    ..OLLAMA
};

/// Vertex AI and Azure serve Claude in Anthropic's format. These rows are used for a Claude model.
const CLAUDE_AT_CLOUDS: [&Provider; 2] = [
    &Provider { format: ANTHROPIC.format, efforts: ANTHROPIC.efforts, ..VERTEX },
    &Provider { format: ANTHROPIC.format, efforts: ANTHROPIC.efforts, ..AZURE },
];

/// The cloud providers. One is chosen only by its prefix, because many machines have cloud
/// credentials for other work.
const CLOUDS: [&Provider; 3] = [&BEDROCK, &VERTEX, &AZURE];

/// The other providers, in the order in which they are tried for a model with no prefix.
pub(super) const NAMED: [&Provider; 4] = [&OPENAI, &ANTHROPIC, &GEMINI, &OLLAMA];

/// Whether a model is written as `provider:name`, with a provider of the `api` harness.
pub fn names_provider(model: &str) -> bool {
    split(model).is_some()
}

/// The prefix of the provider whose own models are named like this one, such as `anthropic` for
/// `claude-opus-5-6`.
pub fn maker_of(name: &str) -> Option<&'static str> {
    let is_maker = |it: &&Provider| it.family.is_some_and(|family| name.starts_with(family));
    NAMED.into_iter().find(is_maker).map(|provider| provider.prefix)
}

pub(super) fn prefixes() -> impl Iterator<Item = &'static str> {
    NAMED.into_iter().chain(CLOUDS).map(|provider| provider.prefix)
}

pub(super) fn split(model: &str) -> Option<(&'static Provider, &str)> {
    let (prefix, name) = model.split_once(':')?;
    let for_claude = CLAUDE_AT_CLOUDS.into_iter().filter(|_| is_claude(name));
    let mut all = for_claude.chain(NAMED).chain(CLOUDS);
    Some((all.find(|it| it.prefix.eq_ignore_ascii_case(prefix.trim()))?, name.trim()))
}

/// Whether the model is Claude. Clouds add to the name, as in `us.anthropic.claude-opus-5-6`.
pub(super) fn is_claude(model: &str) -> bool {
    model.to_ascii_lowercase().contains("claude")
}
