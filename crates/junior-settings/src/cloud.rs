//! The settings of `bedrock:`, `vertex:` and `azure:` models.

use junior_base::{Environment, Secret};

use crate::Choices;

/// The shortest value that is masked. A shorter one is a placeholder such as `testing`, and masking
/// it would hide that word in code.
const MIN_SECRET_LENGTH: usize = 16;

/// The keys, regions and addresses for Amazon Bedrock, Vertex AI and Azure.
#[derive(Debug, Clone)]
pub struct CloudSettings {
    pub bedrock_api_key: Option<Secret>,
    pub bedrock_region: Option<String>,
    pub vertex_project: Option<String>,
    pub vertex_location: Option<String>,
    pub vertex_base_url: Option<String>,
    pub azure_endpoint: Option<String>,
    pub azure_api_key: Option<Secret>,
    /// Secrets that the clouds' credential chains read from environment variables. They are stored
    /// here only so that they can be masked.
    pub chain_secrets: Vec<Secret>,
}

impl CloudSettings {
    pub(crate) fn new(choices: &Choices, env: &Environment) -> Self {
        let text = |key: &str| choices.get(key).value().as_str().map(str::to_owned);
        let secrets = junior_cloud::SECRET_VARIABLES.iter().filter_map(|name| env.get(name));
        let secrets = secrets.map(str::trim).filter(|value| value.len() >= MIN_SECRET_LENGTH);
        Self {
            bedrock_api_key: text("llm.bedrock_api_key").map(Secret::new),
            bedrock_region: text("llm.bedrock_region"),
            vertex_project: text("llm.vertex_project"),
            vertex_location: text("llm.vertex_location"),
            vertex_base_url: text("llm.vertex_base_url"),
            azure_endpoint: text("llm.azure_endpoint"),
            azure_api_key: text("llm.azure_api_key").map(Secret::new),
            chain_secrets: secrets.map(Secret::new).collect(),
        }
    }
}
