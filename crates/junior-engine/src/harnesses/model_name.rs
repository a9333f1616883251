//! Parses the name of an extra model, such as a fallback, and derives its settings from the main
//! model's.

use std::borrow::Cow;

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_harness::Profile;
use junior_harness::api::{maker_of, names_provider};
use junior_settings::{LlmSettings, Settings};

use super::table;
use crate::Runbook;

const API: &str = "api";

/// A model as `--fallback-model` and its like take it: `[harness:][provider:]name`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ModelName<'a> {
    /// The harness, or `None` to use the main model's.
    harness: Option<&'static str>,
    /// The model, or `None` to use the harness's default.
    model: Option<&'a str>,
}

impl<'a> ModelName<'a> {
    pub(super) fn parse(name: &'a str) -> Self {
        if names_provider(name) {
            return Self { harness: Some(API), model: Some(name) };
        }
        let (prefix, rest) = name.split_once(':').unwrap_or((name, ""));
        // The prefix `gemini:` means the API provider, so Gemini CLI is written `gemini-cli:`.
        match table::named(if prefix == "gemini-cli" { "gemini" } else { prefix }) {
            Ok(kind) => Self {
                harness: Some(kind.about().name),
                model: Some(rest.trim()).filter(|model| !model.is_empty()),
            },
            Err(_) => Self { harness: None, model: Some(name) },
        }
    }

    /// Derives this model's settings from `of_main`, the settings of the main model.
    ///
    /// A name with no provider gets one from `provider_for`, and never from whichever API key
    /// happens to be set. `base_url` and `headers` belong to the main provider, so they are cleared
    /// for any other.
    pub(super) fn settings(self, of_main: &LlmSettings, main: &Profile) -> Result<LlmSettings> {
        let harness = self.harness.unwrap_or(main.name);
        let model = self.model.map(str::to_owned);
        let mut llm = LlmSettings { harness: Some(harness.into()), model, ..of_main.clone() };
        if harness != API {
            return Ok(llm);
        }
        let main_provider = main_provider(of_main, main);
        let name = self.model.unwrap_or_default();
        if let Some(provider) = main_provider.as_deref().filter(|_| !names_provider(name)) {
            llm.model = Some(format!("{}:{name}", provider_for(name, provider, of_main)?));
        }
        if llm.model.as_deref().and_then(provider_of) != main_provider {
            (llm.base_url, llm.headers) = Default::default();
        }
        // The name has an explicit provider other than OpenAI. Clear OpenAI's base URL, so that the
        // name is not taken for one of that gateway's models.
        if llm.model.as_deref().and_then(provider_of).is_some_and(|it| it != "openai") {
            llm.openai_base_url = None;
        }
        Ok(llm)
    }
}

/// Returns the settings with the first reviewer made the main model, if no main model is set and
/// the reviewer fits the chosen harness.
pub(super) fn with_main_model(settings: &Settings) -> Cow<'_, Settings> {
    let llm = &settings.llm;
    let named = llm.harness.as_deref().and_then(|name| super::canonical(name).ok());
    // If the user has set their own server, a reviewer from the project's settings must not move
    // the main model to another harness.
    let keeps_server =
        has_users_server(settings) && settings.choices.is_from_project("llm.reviewers");
    let named = named.or(keeps_server.then_some(API));
    let first = llm.reviewers.first().map(|name| ModelName::parse(name));
    let fits = |it: &ModelName<'_>| it.harness.zip(named).is_none_or(|(own, named)| own == named);
    let is_open =
        llm.model.is_none() && Runbook::named(&settings.runbook).required_harness().is_none();
    let Some(first) = first.filter(|first| is_open && fits(first)) else {
        return Cow::Borrowed(settings);
    };
    let mut settings = settings.clone();
    settings.llm.harness = settings.llm.harness.or(first.harness.map(Into::into));
    settings.llm.model = first.model.map(Into::into);
    settings.llm.reviewers.remove(0);
    Cow::Owned(settings)
}

/// Whether `base_url` is set, and not by the project.
pub(super) fn has_users_server(settings: &Settings) -> bool {
    settings.llm.base_url.is_some() && !settings.choices.is_from_project("llm.base_url")
}

/// Whether the settings `llm` send the code to the same provider as those of the main model.
pub(super) fn has_main_provider(llm: &LlmSettings, of_main: &LlmSettings, main: &Profile) -> bool {
    llm.harness.as_deref() == Some(main.name)
        && match main.name {
            API => llm.model.as_deref().and_then(provider_of) == main_provider(of_main, main),
            // pi looks a name up among all the providers that it is logged in to.
            name => name != "pi",
        }
}

/// The main model's provider, or `None` if its name has no provider prefix, as on a compatible
/// server.
fn main_provider(of_main: &LlmSettings, main: &Profile) -> Option<String> {
    let model = if main.name == API { &main.model } else { &of_main.model };
    model.as_deref().and_then(provider_of)
}

fn provider_of(model: &str) -> Option<String> {
    let (prefix, _) = model.split_once(':').filter(|_| names_provider(model))?;
    Some(prefix.trim().to_lowercase())
}

/// Chooses the provider for a model name that has no prefix. It is the main model's provider,
/// unless that is a model maker's own API, which serves no other maker's models. The maker is then
/// inferred from the name.
fn provider_for<'a>(name: &str, main_provider: &'a str, of_main: &LlmSettings) -> Result<&'a str> {
    let is_at_maker = of_main.base_url.is_none()
        && match main_provider {
            "openai" => of_main.openai_base_url.is_none(),
            "anthropic" => of_main.anthropic_base_url.is_none(),
            provider => provider == "gemini",
        };
    if !is_at_maker {
        return Ok(main_provider);
    }
    // OpenAI's fine-tuned models begin with `ft:`.
    match name.split_once(':').filter(|&(prefix, _)| prefix != "ft") {
        Some((prefix, _)) => Err(Failure::usage(format!(
            "no provider or harness is named `{}`",
            excerpt(prefix, 40)
        ))
        .hint("begin the model with one, such as `anthropic:`, `ollama:` or `codex:`")),
        None => Ok(maker_of(name).unwrap_or(main_provider)),
    }
}

#[cfg(test)]
mod tests {
    use junior_base::Environment;
    use junior_settings::Overrides;

    use super::*;

    /// The harness, model and base URL for `name`, where `main` is a harness and its model.
    fn placed(main: (&'static str, &str), base_url: &str, name: &str) -> String {
        let env = Environment::default().with("MODEL", main.1).with("JUNIOR_BASE_URL", base_url);
        let settings = Settings::load(&[], &env, &Overrides::default(), ".".as_ref()).unwrap();
        let main = Profile { name: main.0, model: Some(main.1.into()), ..Profile::default() };
        match ModelName::parse(name).settings(&settings.llm, &main) {
            Ok(llm) => {
                [llm.harness, llm.model, llm.base_url].map(|it| it.unwrap_or("-".into())).join(" ")
            }
            Err(failure) => failure.message,
        }
    }

    #[test]
    fn a_name_stays_with_the_main_provider_and_only_that_gets_the_base_url() {
        for (main, base_url, name, outcome) in [
            (("api", "ollama:qwen3"), "", "gpt-oss:20b", "api ollama:gpt-oss:20b -"),
            (("api", "m"), "http://h", "claude-x", "api claude-x http://h"),
            (("api", "m"), "http://h", "openai:b", "api openai:b -"),
            (("api", "openai:a"), "http://h", "claude-x", "api openai:claude-x http://h"),
            (("api", "openai:a"), "http://h", "OpenAI:b", "api OpenAI:b http://h"),
            (("api", "openai:a"), "http://h", "anthropic:", "api anthropic: -"),
            (("api", "openai:a"), "", "claude-x", "api anthropic:claude-x -"),
            (("api", "openai:a"), "", "ft:a:shop", "api openai:ft:a:shop -"),
            (("api", "openai:a"), "", "antropic:x", "no provider or harness is named `antropic`"),
            (("api", "openai:a"), "", "codex", "codex - -"),
            (("api", "openai:a"), "", "pi:openai:b", "pi openai:b -"),
            (("api", "openai:a"), "", "gemini-cli:g", "gemini g -"),
            (("api", "bedrock:a"), "", "claude-x:0", "api bedrock:claude-x:0 -"),
            (("claudecode", "opus"), "", "sonnet", "claudecode sonnet -"),
            (("claudecode", "opus"), "http://h", "anthropic:x", "api anthropic:x -"),
            (("claudecode", "opus"), "http://h", "api:m", "api m http://h"),
        ] {
            assert_eq!(placed(main, base_url, name), outcome, "{name} after {main:?}");
        }
    }
}
