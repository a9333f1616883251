//! The agents and harnesses that the page offers, and how the user's choice becomes a `Launch`.

use junior_base::{Cancel, Failure, Result};
use junior_engine::harnesses::{self, Purpose};
use junior_engine::{Host, JobOptions, Launch, Runbook};
use junior_review::agent;
use serde::{Deserialize, Serialize};

use crate::app::Problem;
use crate::view::{Quiet, View};

/// The kind of run: `review` is the standard review, `claude` and `codex` are reviews by those
/// agent CLIs, and `tour` explains the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Agent {
    Claude,
    Codex,
    Review,
    Tour,
}

/// The body of `POST runs`: what to run, and with which model. Only `agent` is required.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Order {
    pub agent: Agent,
    /// The `name` of a harness. If it is empty or absent, the settings choose. The `claude` and
    /// `codex` agents always use their own.
    #[serde(default)]
    pub harness: String,
    /// If this is empty or absent, the run uses the settings' model. On a harness other than the
    /// `preferred` one, it uses that harness's default.
    #[serde(default)]
    pub model: String,
    /// One of the harness's `efforts`. The default is chosen in the same way as for `model`.
    #[serde(default)]
    pub effort: String,
    /// Whether to use the harness's fast mode. If this is absent, fast mode is off, whatever the
    /// settings say.
    #[serde(default)]
    pub fast: bool,
    /// `focused` or `thorough`. If this is empty or absent, the settings choose.
    #[serde(default)]
    pub profile: String,
}

/// A way to reach a model, such as an agent CLI or an API. `GET harnesses` lists them.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Harness"))]
pub(crate) struct Offer {
    name: &'static str,
    /// Whether the harness is set up and can be used.
    ready: bool,
    version: Option<String>,
    /// Why the harness is not ready.
    problem: Option<Problem>,
    /// The levels of reasoning effort that the harness offers, for an order's `effort`.
    efforts: &'static [&'static str],
    /// Whether the settings turn on fast mode. Null if the harness has no fast mode.
    fast: Option<bool>,
    /// The model that the settings name. Null if they name none, or the harness is not `preferred`.
    model: Option<String>,
    /// Whether `junior run` would use this harness.
    preferred: bool,
}

impl Agent {
    pub(super) fn of(runbook: Runbook) -> Option<Self> {
        match runbook {
            Runbook::Agent(agent::Agent::Claude) => Some(Self::Claude),
            Runbook::Agent(agent::Agent::Codex) => Some(Self::Codex),
            Runbook::Review => Some(Self::Review),
            Runbook::Tour => Some(Self::Tour),
            Runbook::Custom => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude",
            Self::Codex => "Codex",
            Self::Review => "Review",
            Self::Tour => "Tour",
        }
    }
}

impl Order {
    pub(crate) fn launch(&self, view: &View, cancel: &Cancel) -> Result<Launch> {
        if view.session.subject().is_empty() {
            return Err(
                Failure::usage("there are no changes to review").hint("choose another diff")
            );
        }
        let runbook = match self.agent {
            Agent::Claude => Runbook::Agent(agent::Agent::Claude),
            Agent::Codex => Runbook::Agent(agent::Agent::Codex),
            Agent::Review => Runbook::Review,
            Agent::Tour => Runbook::Tour,
        };
        let harness = Some(runbook.required_harness().unwrap_or(&self.harness));
        let harness = harness.filter(|name| !name.is_empty());
        let canonical = harness.map(harnesses::canonical).transpose()?;
        let is_another = canonical.is_some() && canonical != preferred(view, cancel);
        // If the user chose another harness, do not use the model and effort from the settings.
        let chosen = |value: &String| (is_another || !value.is_empty()).then(|| value.clone());
        let mut launch = view.launch.clone();
        if !self.profile.is_empty() {
            launch.overrides.set("llm.profile", &self.profile)?;
        }
        launch.with(JobOptions {
            runbook: Some(runbook),
            harness: harness.map(str::to_owned),
            model: chosen(&self.model),
            effort: chosen(&self.effort),
            fast: Some(self.fast),
            ..JobOptions::default()
        })
    }
}

pub(crate) fn offers(view: &View, cancel: &Cancel) -> Vec<Offer> {
    let settings = view.session.settings();
    let chosen = preferred(view, cancel);
    let offer = |harness: harnesses::Readiness| {
        let preferred = chosen == Some(harness.name);
        let problem = Problem { message: harness.detail, hint: harness.fix };
        Offer {
            name: harness.name,
            ready: harness.ready,
            version: harness.version,
            problem: (!harness.ready).then_some(problem),
            efforts: harness.efforts,
            fast: harness.fast.then_some(settings.llm.fast),
            model: settings.llm.model.clone().filter(|_| preferred),
            preferred,
        }
    };
    harnesses::survey(settings, &view.launch.env, cancel).into_iter().map(offer).collect()
}

fn preferred(view: &View, cancel: &Cancel) -> Option<&'static str> {
    let (settings, host) = (view.session.settings(), Host { frontend: &Quiet, cancel });
    let harness = harnesses::choose(settings, &view.launch.env, None, Purpose::DryRun, host);
    Some(harness.ok()?.profile().name)
}
