//! The `api` harness: a model's HTTP API, with three read-only tools.
//!
//! Each module uses only those in the rows below it.
//!
//! | modules | job |
//! |---|---|
//! | `tool_loop`, `discovery` | One call, turn by turn; asking a server what it is |
//! | `transport`, `adapt` | One turn with its retries; changing a request that was refused |
//! | `body`, `answer`, `failures` | Reading a response; finding the answer in it; the user's messages |
//! | `capabilities`, `rejection`, `tools` | What a server takes; its errors; the model's tools |
//! | `route`, `cloud`, `headers` | Choose a format, an endpoint and an authentication from the settings |
//! | `provider`, `endpoint` | The table of providers; an address |
//! | `format`, `auth`, `options`, `deadline` | The wire formats; keys; settings; the time limit |

mod adapt;
mod answer;
mod auth;
mod body;
mod capabilities;
mod cloud;
mod deadline;
mod discovery;
mod endpoint;
mod failures;
mod format;
mod headers;
mod options;
mod provider;
mod rejection;
mod route;
mod tool_loop;
mod tools;
mod transport;

use capabilities::KnownServer;
use deadline::CallDeadline;
use junior_base::{Cancel, Failure, Result};
use junior_http::Client;
pub use options::{ApiOptions, CloudOptions};
use parking_lot::Mutex;
pub use provider::{maker_of, names_provider};
use route::ModelRoute;
use transport::Transport;

use crate::{Call, CallFailure, Harness, Profile, Reply, Request};

/// Calls OpenAI, Anthropic, Gemini, Ollama, a cloud or a compatible server over HTTP.
pub struct ApiHarness {
    profile: Profile,
    options: ApiOptions,
    route: ModelRoute,
    /// The route with its cloud's address and credential, once they have been found.
    signed_in: Mutex<Option<ModelRoute>>,
    client: Client,
    /// What calls have found out about the server, so that the next need not ask again.
    known: Mutex<Option<KnownServer>>,
}

impl ApiHarness {
    /// Chooses the provider and checks the settings against it. It needs no network and no key.
    pub fn new(mut options: ApiOptions) -> Result<Self> {
        let route = ModelRoute::choose(&options)?;
        let provider = route.provider;
        options.effort = options.effort.map(|effort| effort.trim().to_lowercase());
        if let Some(effort) = options.effort.as_deref().filter(|it| !provider.efforts.contains(it))
        {
            let effort = junior_base::text::excerpt(effort, 40);
            return Err(Failure::usage(format!("{} has no effort `{effort}`", provider.title))
                .hint(format!("`--effort` takes `{}`", provider.efforts.join("`, `"))));
        }
        if options.fast && !provider.has_fast_mode {
            return Err(Failure::usage(format!("{} has no fast mode", provider.title))
                .hint("leave out `--fast`, which `openai:` and `anthropic:` models take"));
        }
        let profile = Profile { name: "api", model: route.label(), ..Profile::default() };
        let client = Client::new(&options.env);
        Ok(Self {
            profile,
            options,
            route,
            signed_in: Mutex::default(),
            client,
            known: Mutex::default(),
        })
    }

    /// Fails where the provider needs a key and has none.
    pub fn ready(&self) -> Result<()> {
        self.route.ready()
    }

    /// Like [`ApiHarness::ready`], but also finds a cloud's credential, which may need the network.
    pub fn sign_in(&self, cancel: &Cancel) -> Result<()> {
        self.signed_in_route(cancel).map(drop)
    }

    /// The model, a cloud's address and identity, and the names of any extra headers, in words.
    pub fn describe(&self, cancel: &Cancel) -> Result<String> {
        let route = self.signed_in_route(cancel)?;
        let model = self.profile.model.as_deref().unwrap_or_default();
        let account = cloud::describe(&route, cancel)?;
        Ok(format!("`{model}`{account}{}", headers::describe(&self.options, &route.auth)))
    }

    fn signed_in_route(&self, cancel: &Cancel) -> Result<ModelRoute> {
        self.ready()?;
        let mut known = self.signed_in.lock();
        let route =
            known.take().map_or_else(|| cloud::sign_in(&self.route, &self.options, cancel), Ok)?;
        Ok(known.insert(route).clone())
    }

    pub fn efforts(&self) -> &'static [&'static str] {
        self.route.provider.efforts
    }

    pub fn has_fast_mode(&self) -> bool {
        self.route.provider.has_fast_mode
    }
}

impl Harness for ApiHarness {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        let route = self.signed_in_route(call.cancel).map_err(failures::not_signed_in)?;
        let transport =
            Transport::new(&self.client, call, CallDeadline::after(self.options.timeout));
        let known = self.known.lock().clone();
        let mut server = known.map_or_else(|| discovery::discover(&route, &transport), Ok)?;
        let reply = tool_loop::run_tool_loop(request, call, &self.options, &mut server, transport)?;
        *self.known.lock() = Some(server);
        Ok(reply)
    }
}
