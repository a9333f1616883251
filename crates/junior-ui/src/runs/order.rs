//! The agents and harnesses that the page offers, and how the user's choice becomes a `Launch`.

use junior_base::{Cancel, Failure, Result};
use junior_engine::harnesses::{self, Purpose};
use junior_engine::{Host, JobOptions, Launch, Runbook};
use junior_review::agent;
use serde::{Deserialize, Serialize};

use crate::app::Problem;
use crate::view::{Quiet, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Agent {
    Claude,
    Codex,
    Review,
    Tour,
}

/// An empty option leaves the choice to the settings.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Order {
    pub agent: Agent,
    #[serde(default)]
    pub harness: String,
    #[serde(default)]
    pub model: String,
    #[serde(default)]
    pub effort: String,
    #[serde(default)]
    pub fast: bool,
    #[serde(default)]
    pub profile: String,
}

/// A harness, as the form offers it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Harness"))]
pub(crate) struct Offer {
    name: &'static str,
    ready: bool,
    version: Option<String>,
    problem: Option<Problem>,
    efforts: &'static [&'static str],
    /// `None` where it has no fast mode, or else whether the settings ask for it.
    fast: Option<bool>,
    model: Option<String>,
    /// Whether `junior run` would use it.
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
