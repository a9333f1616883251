//! Chooses a provider from the settings, and the format, endpoint and authentication for it.

use junior_base::text::{excerpt, nearest};
use junior_base::{Failure, Result, Secret};
use junior_http::{Request, Url};

use super::auth::{ApiKey, Authentication, KeyHeader};
use super::cloud;
use super::endpoint::{Endpoint, ollama_host, unquoted};
use super::format::{EncodedRequest, HostKind, TurnRequest, WireFormat};
use super::headers::extra_headers;
use super::options::ApiOptions;
use super::provider::{self, ANTHROPIC, COMPATIBLE, GEMINI, NAMED, OLLAMA, OPENAI, Provider};

/// How a model is reached: in which format, at which address, and with which credential. The three
/// are independent, and only this type puts them together.
#[derive(Debug, Clone)]
pub(super) struct ModelRoute {
    pub provider: &'static Provider,
    pub format: WireFormat,
    pub endpoint: Endpoint,
    pub auth: Authentication,
    /// The model's name. `None` means that a compatible server is asked which model it serves.
    pub model: Option<String>,
    /// Whether the user named no model.
    pub is_default_model: bool,
}

impl ModelRoute {
    pub(super) fn choose(options: &ApiOptions) -> Result<Self> {
        let model = options.model.as_deref().map(str::trim).unwrap_or_default();
        let (provider, name) = match provider::split(model) {
            Some((named, _)) if cloud::is_gateway_model(named, options) => (&OPENAI, model),
            Some(named) => named,
            None => (implied(options, model)?, model),
        };
        if provider.cloud.is_some() {
            return Self::before_sign_in(provider, name);
        }
        let mut endpoint = endpoint(options, provider)?;
        let path = endpoint.base.path().trim_end_matches('/');
        let format = match provider.format {
            WireFormat::Responses | WireFormat::Chat => {
                let has_responses =
                    endpoint.host == HostKind::Official || path.ends_with("/responses");
                if has_responses { WireFormat::Responses } else { WireFormat::Chat }
            }
            own => own,
        };
        endpoint.base.set_path(&format.base_path(endpoint.base.path()));
        let auth = authentication(options, provider, endpoint.host);

        let default = provider.junior_model.filter(|_| options.junior_defaults);
        let may_default = auth.key.is_some() || format != WireFormat::Chat;
        let default = default.or(provider.default_model).filter(|_| may_default);
        let model = Some(name).filter(|name| !name.is_empty()).or(default).map(Into::into);
        if model.is_none() && format != WireFormat::Chat {
            return Err(Failure::usage(format!("no model is named for {}", provider.title))
                .hint("name one with `--model`, such as `ollama:qwen3-coder`"));
        }
        Ok(Self { provider, format, endpoint, auth, model, is_default_model: name.is_empty() })
    }

    /// A cloud's route, with no address or credential yet. [`cloud::sign_in`] adds them.
    fn before_sign_in(provider: &'static Provider, name: &str) -> Result<Self> {
        Ok(Self {
            provider,
            format: provider.format,
            endpoint: Endpoint::parse(provider.address, provider.address, provider.title)?,
            auth: Authentication::default(),
            model: Some(cloud::model_name(provider, name)?),
            is_default_model: name.is_empty(),
        })
    }

    /// Fails where the provider's own service is to be called without a key.
    pub(super) fn ready(&self) -> Result<()> {
        match self.provider.key_variable {
            Some(variable)
                if self.endpoint.host == HostKind::Official && self.auth.key.is_none() =>
            {
                Err(Failure::usage(format!("there is no API key for {}", self.provider.title))
                    .hint(format!("set `{variable}`")))
            }
            _ => Ok(()),
        }
    }

    /// The HTTP request for one turn, not yet signed.
    pub(super) fn http_request(&self, request: &TurnRequest<'_>) -> Request {
        let encoded = cloud::rewrite(self, request, self.format.encode(request));
        let EncodedRequest { path, query, headers, body } = encoded;
        let mut url = self.endpoint.url(&path);
        if let Some((name, value)) = query {
            url.query_pairs_mut().append_pair(name, value);
        }
        let request = Request::post(url).json(&body);
        // The user's header replaces ours, except `anthropic-beta`, which may have several values.
        let is_replaced = |name: &str| name != "anthropic-beta" && self.auth.has_extra_header(name);
        let headers = headers.into_iter().filter(|(name, _)| !is_replaced(name));
        headers.fold(request, |it, (name, value)| it.header(name, value))
    }

    /// The same server, spoken to in another format.
    pub(super) fn with_format(&self, format: WireFormat) -> Self {
        let mut route = Self { format, ..self.clone() };
        route.endpoint.base.set_path(&format.base_path(self.endpoint.base.path()));
        route
    }

    /// The model as `--model` would name it.
    pub(super) fn label(&self) -> Option<String> {
        self.model.as_ref().map(|model| match self.provider.prefix {
            "" => model.clone(),
            prefix => format!("{prefix}:{model}"),
        })
    }

    /// The provider's name or the server's address, for messages.
    pub(super) fn title(&self) -> String {
        match self.endpoint.host {
            HostKind::Official => self.provider.title.into(),
            _ => format!("the server at `{}`", self.endpoint.shown()),
        }
    }
}

/// Chooses the provider for a model that has no known `provider:` prefix.
fn implied(options: &ApiOptions, model: &str) -> Result<&'static Provider> {
    if options.base_url.is_some() {
        return Ok(&COMPATIBLE);
    }
    let has_key = |it: &&Provider| authentication(options, it, HostKind::Other).key.is_some();
    let has_address = |it: &&Provider| configured(options, it).1.is_some();
    let maker = NAMED.into_iter().find(|it| it.family.is_some_and(|name| model.starts_with(name)));
    // A gateway at OpenAI's base URL serves every maker's models, under names of any form.
    let gateway = Some(&OPENAI).filter(has_address).filter(|_| !model.is_empty());
    if let Some(provider) = gateway.or(maker) {
        return Ok(provider);
    }
    // A colon is also part of names such as `ft:gpt-x:shop` and `qwen/qwen3:free`.
    let prefix = model.split_once(':').map(|(prefix, _)| prefix);
    if let Some(prefix) = prefix.filter(|&prefix| prefix != "ft" && !prefix.contains('/')) {
        let all = provider::prefixes().collect::<Vec<_>>().join(":`, `");
        let hint = match nearest(prefix, provider::prefixes()) {
            Some(meant) => format!("did you mean `{meant}:`?"),
            None => format!("begin the model with one of `{all}:`"),
        };
        let unknown = format!("unknown provider `{}` in the model", excerpt(prefix, 40));
        return Err(Failure::usage(unknown).hint(hint));
    }
    let found = NAMED.into_iter().find(has_key).or_else(|| NAMED.into_iter().find(has_address));
    found.ok_or_else(|| {
        Failure::usage("the `api` harness has no key and no server").hint(
            "set `OPENAI_API_KEY`, `ANTHROPIC_API_KEY`, `GEMINI_API_KEY` or `llm.base_url`, \
             or use `--model ollama:NAME`",
        )
    })
}

/// The key and base URL that are set for a provider. A key is never used for another provider, or
/// for a server that only `base_url` names.
fn configured<'a>(
    options: &'a ApiOptions,
    provider: &Provider,
) -> (Option<&'a Secret>, Option<&'a str>) {
    match *provider {
        OPENAI => (options.openai_api_key.as_ref(), options.openai_base_url.as_deref()),
        ANTHROPIC => (options.anthropic_api_key.as_ref(), options.anthropic_base_url.as_deref()),
        GEMINI => (options.gemini_api_key.as_ref(), None),
        OLLAMA => (None, options.ollama_host.as_deref()),
        _ => (None, None),
    }
}

fn endpoint(options: &ApiOptions, provider: &Provider) -> Result<Endpoint> {
    let address = options.base_url.as_deref().or(configured(options, provider).1);
    let address = address.unwrap_or(provider.address);
    let ollama = (*provider == OLLAMA).then(|| ollama_host(unquoted(address))).flatten();
    Endpoint::parse(ollama.as_ref().map_or(address, Url::as_str), provider.address, provider.title)
}

fn authentication(options: &ApiOptions, provider: &Provider, host: HostKind) -> Authentication {
    let header = match (provider.key_header, host) {
        (KeyHeader::Bearer, HostKind::Azure) => KeyHeader::Named("api-key"),
        (header, _) => header,
    };
    let key = configured(options, provider).0.cloned().zip(provider.key_variable);
    let key = key.map(|(secret, variable)| ApiKey { secret, header, variable });
    let token = options.anthropic_auth_token.clone().filter(|_| *provider == ANTHROPIC);
    let token = token.map(|secret| ApiKey {
        secret,
        header: KeyHeader::Bearer,
        variable: "ANTHROPIC_AUTH_TOKEN",
    });
    let account = provider.account_variables.iter();
    Authentication {
        // Where both are set, the token is the gateway's and the key is Anthropic's.
        key: if host == HostKind::Official { key.or(token) } else { token.or(key) },
        identity: None,
        extra_headers: extra_headers(options, provider, host),
        account_headers: account
            .filter_map(|&(variable, header)| Some((header, options.env.get(variable)?.into())))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Settings as `name=value` words; the outcome as the model, its base URL with its format, and its key.
    fn chosen(settings: &str) -> String {
        let value = |name: &str| {
            let mut words = settings.split(' ');
            words.find_map(|word| word.strip_prefix(name)?.strip_prefix('=')).map(String::from)
        };
        let options = ApiOptions {
            model: value("model"),
            junior_defaults: value("pydantic").is_some(),
            base_url: value("url"),
            openai_api_key: value("openai").map(Secret::new),
            anthropic_api_key: value("anthropic").map(Secret::new),
            anthropic_auth_token: value("token").map(Secret::new),
            gemini_api_key: value("gemini").map(Secret::new),
            openai_base_url: value("openai_url"),
            anthropic_base_url: value("anthropic_url"),
            ollama_host: value("ollama"),
            ..ApiOptions::default()
        };
        match ModelRoute::choose(&options).and_then(|it| it.ready().map(|()| it)) {
            Ok(it) => {
                let url = it.endpoint.url(&format!("{:?}", it.format));
                let key = it.auth.key.as_ref().map_or("-", |key| key.secret.expose());
                format!("{} {url} {key}", it.label().unwrap_or("?".into()))
            }
            Err(failure) => format!("{failure}; {}", failure.hint.clone().unwrap()),
        }
    }

    #[test]
    fn a_key_alone_chooses_the_provider_and_its_model() {
        let (openai, anthropic) = ("https://api.openai.com/v1", "https://api.anthropic.com");
        assert_eq!(
            chosen("anthropic=A openai=O"),
            format!("openai:gpt-6.2-sol {openai}/Responses O")
        );
        assert_eq!(
            chosen("anthropic=A"),
            format!("anthropic:claude-opus-5-6 {anthropic}/Anthropic A")
        );
        assert!(chosen("gemini=G").ends_with(".googleapis.com/v1beta/Gemini G"));
        assert!(chosen("openai=O pydantic=1").starts_with("openai:gpt-5.4-mini "));
        assert!(chosen("anthropic=A pydantic=1").starts_with("anthropic:claude-opus-4-6 "));
        assert!(chosen("openai=O anthropic=A model=claude-x").ends_with("/Anthropic A"));
        assert!(chosen("openai=O model=ft:gpt-x:shop").starts_with("openai:ft:gpt-x:shop "));
        assert!(chosen("openai=O model=qwen/qwen3:free").starts_with("openai:qwen/qwen3:free "));
        assert!(chosen("token=T").ends_with(".com/Anthropic T"));
        assert!(chosen("token=T anthropic=A").ends_with(".com/Anthropic A"));
        assert!(chosen("token=T anthropic=A anthropic_url=http://h").ends_with("h/Anthropic T"));
    }

    #[test]
    fn an_address_gets_the_right_path_and_only_its_own_key() {
        for (settings, outcome) in [
            ("url=http://h model=q:7b", "q:7b http://h/v1/Chat -"),
            ("url=http://h/v1/", "? http://h/v1/Chat -"),
            ("url=http://h/x/chat/completions?v=1", "? http://h/x/Chat?v=1 -"),
            ("url=http://h model=OpenAI:m", "openai:m http://h/v1/Chat O"),
            ("url=http://h/v1/responses model=openai:m", "openai:m http://h/v1/Responses O"),
            ("openai_url=http://h/v1 model=claude-x", "openai:claude-x http://h/v1/Chat O"),
            (
                "openai_url=http://h model=anthropic:m",
                "anthropic:m https://api.anthropic.com/Anthropic A",
            ),
            ("anthropic_url=http://h/a/v1 model=anthropic:m", "anthropic:m http://h/a/Anthropic A"),
            ("url=http://h/v1 model=gemini:m", "gemini:m http://h/v1/Gemini -"),
            ("model=ollama:q:7b", "ollama:q:7b http://127.0.0.1:11434/Ollama -"),
        ] {
            assert_eq!(chosen(&format!("openai=O anthropic=A {settings}")), outcome);
        }
    }

    #[test]
    fn ollama_host_is_read_as_ollama_reads_it() {
        for (host, base) in [
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":8080", "http://127.0.0.1:8080"),
            ("::1", "http://[::1]:11434"),
            ("box/llm", "http://box:11434/llm"),
            ("https://box/v1", "https://box"),
        ] {
            assert_eq!(
                chosen(&format!("ollama={host} model=m")),
                format!("ollama:m {base}/Ollama -")
            );
        }
    }

    #[test]
    fn what_cannot_work_says_what_to_set() {
        for (settings, hint) in [
            ("", "set `OPENAI_API_KEY`, `ANTHROPIC_API_KEY`"),
            ("openai=O model=anthropic:m", "set `ANTHROPIC_API_KEY`"),
            ("openai=O model=antropic:m", "did you mean `anthropic:`?"),
            ("model=ollama:", "name one with `--model`"),
            ("url=localhost:8080", "write it whole"),
        ] {
            assert!(chosen(settings).contains(hint), "{}", chosen(settings));
        }
    }
}
