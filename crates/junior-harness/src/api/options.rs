//! The settings of the `api` harness.

use std::time::Duration;

use junior_base::{Environment, Secret};

/// Which model to call, where, with which keys, and within which limits.
#[derive(Debug, Clone)]
pub struct ApiOptions {
    /// `[provider:]name`.
    pub model: Option<String>,
    /// Whether to default to the Python Junior's models, as the harness alias `pydantic` does.
    pub junior_defaults: bool,
    pub effort: Option<String>,
    pub fast: bool,
    /// The base URL of the provider that `model` names or, if it names none, of a compatible
    /// server.
    pub base_url: Option<String>,
    pub openai_api_key: Option<Secret>,
    pub anthropic_api_key: Option<Secret>,
    /// A bearer token, which gateways in front of Anthropic's API take in place of a key.
    pub anthropic_auth_token: Option<Secret>,
    pub gemini_api_key: Option<Secret>,
    pub openai_base_url: Option<String>,
    pub anthropic_base_url: Option<String>,
    pub ollama_host: Option<String>,
    pub cloud: CloudOptions,
    /// Headers for a gateway, as names and values. A provider's own address never gets them.
    pub headers: Vec<(String, Secret)>,
    /// The most tokens that the model may write in one call, over all its rounds.
    pub max_tokens: Option<u64>,
    /// The largest file that `read_file` opens, in bytes.
    pub max_file_size: usize,
    /// The time limit for one call, including its rounds, tools and retries. Zero means no limit.
    pub timeout: Duration,
    /// For proxies, certificates, the clouds' credentials, and a provider's organisation, project or workspace.
    pub env: Environment,
}

/// The settings of `bedrock:`, `vertex:` and `azure:` models. The clouds' credential chains also
/// read their own variables and files.
#[derive(Debug, Clone, Default)]
pub struct CloudOptions {
    pub bedrock_api_key: Option<Secret>,
    pub bedrock_region: Option<String>,
    pub vertex_project: Option<String>,
    pub vertex_location: Option<String>,
    pub vertex_base_url: Option<String>,
    pub azure_endpoint: Option<String>,
    pub azure_api_key: Option<Secret>,
    /// Whether a file in the repository chose the model, and not the user.
    pub is_chosen_by_project: bool,
}

impl Default for ApiOptions {
    fn default() -> Self {
        Self {
            model: None,
            junior_defaults: false,
            effort: None,
            fast: false,
            base_url: None,
            openai_api_key: None,
            anthropic_api_key: None,
            anthropic_auth_token: None,
            gemini_api_key: None,
            openai_base_url: None,
            anthropic_base_url: None,
            ollama_host: None,
            cloud: CloudOptions::default(),
            headers: Vec::new(),
            max_tokens: None,
            max_file_size: 100_000,
            timeout: Duration::from_mins(10),
            env: Environment::default(),
        }
    }
}
