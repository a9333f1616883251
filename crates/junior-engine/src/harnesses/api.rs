//! The `api` harness, which calls a provider or a compatible server over HTTP.

use junior_base::{Cancel, Environment, Result};
use junior_harness::Harness;
use junior_harness::api::{ApiHarness, ApiOptions, CloudOptions};

use super::kind::{
    HarnessCandidate, HarnessInfo, HarnessKind, HarnessSettings, Purpose, Readiness,
};
use crate::Host;

/// The alias that also selects the Python Junior's default models.
const PYDANTIC: &str = "pydantic";

pub(super) struct ApiKind;

impl HarnessKind for ApiKind {
    fn about(&self) -> HarnessInfo {
        HarnessInfo {
            name: "api",
            aliases: &[PYDANTIC, "deepagents"],
            description: "OpenAI, Anthropic, Gemini, Ollama, a cloud or a compatible server",
            variables: &[
                "OPENAI_API_KEY",
                "ANTHROPIC_API_KEY",
                "GEMINI_API_KEY",
                "OPENAI_BASE_URL",
                "ANTHROPIC_BASE_URL",
                "OLLAMA_HOST",
                "AWS_REGION",
                "AWS_BEARER_TOKEN_BEDROCK",
                "GOOGLE_CLOUD_PROJECT",
                "GOOGLE_CLOUD_LOCATION",
                "AZURE_OPENAI_ENDPOINT",
                "AZURE_OPENAI_API_KEY",
            ],
            needs: "it needs one provider's key, a server's address, or a cloud's credentials",
        }
    }

    fn build(
        &self,
        given: HarnessSettings<'_>,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>> {
        if let Err(no_provider) = untuned(given) {
            return given.unready_with_warning(self.about().name, no_provider, purpose, host);
        }
        let api = ApiHarness::new(options(given))?;
        if purpose == Purpose::Run {
            api.sign_in(host.cancel)?;
        }
        Ok(Box::new(api))
    }

    fn readiness(&self, given: HarnessSettings<'_>, cancel: &Cancel) -> Readiness {
        let api = untuned(given);
        let (efforts, fast) =
            api.as_ref().map(|api| (api.efforts(), api.has_fast_mode())).unwrap_or_default();
        let model = api.and_then(|api| Ok(format!("uses {}", api.describe(cancel)?)));
        Readiness { efforts, fast, ..self.about().readiness(model) }
    }

    fn is_automatic(&self, _: &Environment) -> bool {
        true
    }

    fn build_if_ready(
        &'static self,
        given: HarnessSettings<'_>,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<HarnessCandidate> {
        if untuned(given).and_then(|api| api.ready()).is_err() {
            return Ok(HarnessCandidate::Absent);
        }
        self.about().announce_as_first_ready(host);
        self.build(given, purpose, host).map(HarnessCandidate::Chosen)
    }
}

/// Builds the harness without the effort and fast-mode settings, which do not affect whether it is
/// ready.
fn untuned(given: HarnessSettings<'_>) -> Result<ApiHarness> {
    ApiHarness::new(ApiOptions { effort: None, fast: false, ..options(given) })
}

fn options(given: HarnessSettings<'_>) -> ApiOptions {
    let (llm, choices) = (given.settings.llm.clone(), &given.settings.choices);
    // With no model named, the first reviewer is the main model.
    let chooser =
        if choices.get("llm.model").value().is_null() { "llm.reviewers" } else { "llm.model" };
    ApiOptions {
        junior_defaults: llm.harness.is_some_and(|name| name == PYDANTIC),
        model: llm.model,
        effort: given.effort(),
        fast: llm.fast,
        base_url: llm.base_url,
        openai_api_key: llm.openai_api_key,
        anthropic_api_key: llm.anthropic_api_key,
        anthropic_auth_token: llm.anthropic_auth_token,
        gemini_api_key: llm.gemini_api_key,
        openai_base_url: llm.openai_base_url,
        anthropic_base_url: llm.anthropic_base_url,
        ollama_host: llm.ollama_host,
        cloud: CloudOptions {
            bedrock_api_key: llm.cloud.bedrock_api_key,
            bedrock_region: llm.cloud.bedrock_region,
            vertex_project: llm.cloud.vertex_project,
            vertex_location: llm.cloud.vertex_location,
            vertex_base_url: llm.cloud.vertex_base_url,
            azure_endpoint: llm.cloud.azure_endpoint,
            azure_api_key: llm.cloud.azure_api_key,
            is_chosen_by_project: choices.is_from_project(chooser),
        },
        headers: llm.headers,
        max_tokens: llm.max_tokens_per_agent,
        max_file_size: llm.max_file_size,
        timeout: llm.timeout,
        env: given.env.clone(),
    }
}
