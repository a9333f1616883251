//! What the engine needs to know about each kind of harness, and the helpers that they share.

use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::{Call, CallFailure, Harness, Profile, Reply, Request};
use junior_settings::Settings;
use junior_settings::scalar::listed;
use serde::Serialize;

use crate::Host;

/// One row in the table of harnesses: how to build that harness from the settings, and how to tell
/// whether it is ready.
pub(super) trait HarnessKind: Sync {
    fn about(&self) -> HarnessInfo;

    fn build(
        &'static self,
        given: HarnessSettings<'_>,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>>;

    /// Checks what a run would need, without calling a model.
    fn readiness(&'static self, given: HarnessSettings<'_>, cancel: &Cancel) -> Readiness;

    /// Whether the harness has a login that only [`Self::readiness`] checks, and [`Self::build`]
    /// does not.
    fn has_own_login(&self) -> bool {
        false
    }

    /// Whether a run that names no harness may take this one.
    fn is_automatic(&self, _env: &Environment) -> bool {
        false
    }

    /// Builds the harness for the automatic choice, if it is ready, and tells the user so.
    fn build_if_ready(
        &'static self,
        _given: HarnessSettings<'_>,
        _purpose: Purpose,
        _host: Host<'_>,
    ) -> Result<HarnessCandidate> {
        Ok(HarnessCandidate::Absent)
    }
}

/// The fixed facts about a kind of harness.
#[derive(Clone, Copy)]
pub(super) struct HarnessInfo {
    /// Its name for `--harness`.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub description: &'static str,
    /// The variables that it takes its login or its model from.
    pub variables: &'static [&'static str],
    /// Which of those it needs, in words.
    pub needs: &'static str,
}

/// What the automatic choice learns from one kind of harness.
pub(super) enum HarnessCandidate {
    Chosen(Box<dyn Harness>),
    /// It is installed but cannot be used, for a reason that the user would want to know.
    Unready(Failure),
    Absent,
}

/// Why a harness is being built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// Nothing will be sent, so no key, login, program or download is needed.
    DryRun,
}

/// Whether one harness could answer a call now, as `junior doctor` and `junior list` show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Readiness {
    pub name: &'static str,
    pub description: &'static str,
    pub aliases: &'static [&'static str],
    pub ready: bool,
    pub version: Option<String>,
    /// What it would use, or why it is not ready.
    pub detail: String,
    pub fix: Option<String>,
    pub efforts: &'static [&'static str],
    pub fast: bool,
    pub variables: &'static [&'static str],
}

/// The settings and the environment that a harness is built from.
#[derive(Clone, Copy)]
pub(super) struct HarnessSettings<'a> {
    pub settings: &'a Settings,
    pub env: &'a Environment,
}

impl HarnessInfo {
    /// Builds a [`Readiness`]. `state` is a description of what the harness would use, or the
    /// reason why it is not ready.
    pub(super) fn readiness(self, state: Result<String>) -> Readiness {
        let Self { name, aliases, description, variables, .. } = self;
        let ready = state.is_ok();
        let (detail, fix) = state.map_or_else(|why| (why.message, why.hint), |how| (how, None));
        let (version, efforts, fast) = Default::default();
        Readiness {
            name,
            description,
            aliases,
            ready,
            version,
            detail,
            fix,
            efforts,
            fast,
            variables,
        }
    }

    /// Tells the user that the automatic choice took this harness.
    pub(super) fn announce(self, why: &str, host: Host<'_>) {
        host.note(format!("using the `{}` harness: {why}", self.name));
    }

    pub(super) fn announce_as_first_ready(self, host: Host<'_>) {
        self.announce("the first that is ready (`--harness` picks another)", host);
    }
}

impl HarnessSettings<'_> {
    pub(super) fn effort(self) -> Option<String> {
        self.settings.llm.effort.as_deref().map(str::to_lowercase)
    }

    /// Refuses an effort or a fast mode that the harness lacks.
    pub(super) fn ensure_takes(self, name: &str, efforts: &[&str], fast: bool) -> Result<()> {
        let takes = match efforts {
            [] => "it takes only `--model`".to_owned(),
            _ => format!("it takes `--model`, and `--effort` with one of {}", listed(efforts)),
        };
        if let Some(effort) = self.effort().filter(|effort| !efforts.contains(&effort.as_str())) {
            return Err(Failure::usage(format!("`{name}` has no effort `{effort}`")).hint(takes));
        }
        if self.settings.llm.fast && !fast {
            return Err(Failure::usage(format!("`{name}` has no fast mode"))
                .hint(format!("{takes}; `codex` has `--fast`")));
        }
        Ok(())
    }

    /// The environment for a program that a harness starts. It omits the forge tokens, and junior's
    /// variables for secrets that only the `api` harness uses.
    pub(super) fn without_forge_tokens(self) -> Environment {
        let own = ["JUNIOR_HEADERS", "JUNIOR_BEDROCK_API_KEY", "JUNIOR_AZURE_API_KEY"];
        junior_agents::without_forge_tokens(self.env, &self.settings.forge.tokens())
            .without(|name| own.contains(&name))
    }

    /// Handles a harness that cannot be built. A real run fails with `why`, and a dry run gets a
    /// placeholder.
    pub(super) fn unready(
        self,
        name: &'static str,
        why: Failure,
        purpose: Purpose,
    ) -> Result<Box<dyn Harness>> {
        if purpose == Purpose::Run || why.is_cancelled() {
            return Err(why);
        }
        let profile =
            Profile { name, model: self.settings.llm.model.clone(), ..Profile::default() };
        Ok(Box::new(UnreadyHarness { profile, why }))
    }

    /// As [`Self::unready`], and warns a dry run that the real one would fail.
    pub(super) fn unready_with_warning(
        self,
        name: &'static str,
        why: Failure,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>> {
        let warning = format!("a run would fail: {why}");
        self.unready(name, why, purpose).inspect(|_| host.warn(warning))
    }
}

/// Stands in for a harness that cannot be built yet. A dry run needs only its profile.
struct UnreadyHarness {
    profile: Profile,
    why: Failure,
}

impl Harness for UnreadyHarness {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn send(&self, _: &Request, _: &Call<'_>) -> Result<Reply, CallFailure> {
        Err(self.why.clone().into())
    }
}
