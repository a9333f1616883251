//! The models that the settings name beside the main one: further reviewers, the models of the
//! later stages, and the fallbacks.

use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::{Harness, Profile};
use junior_settings::scalar::expand_home;
use junior_settings::{ModelRole, Settings};

use super::kind::{HarnessSettings, Purpose, Readiness};
use super::model_name::{ModelName, has_main_provider, has_users_server, with_main_model};
use super::table;
use crate::{Host, Runbook};

/// A model other than the main one, with the settings for calling it.
pub(crate) struct ExtraModel {
    pub role: ModelRole,
    /// The model's name, as the user wrote it.
    name: String,
    settings: Settings,
}

/// Whether an extra model could answer a call now, as `junior doctor` shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExtraModelReadiness {
    pub role: ModelRole,
    pub name: String,
    pub readiness: Readiness,
}

/// Returns the extra models whose role `is_wanted` accepts. `main` is the main model.
pub(crate) fn extra_models(
    settings: &Settings,
    env: &Environment,
    main: &Profile,
    is_wanted: impl Fn(ModelRole) -> bool,
    host: Host<'_>,
) -> Result<Vec<ExtraModel>> {
    let settings = with_main_model(settings);
    let mut models = Vec::new();
    for (role, name) in settings.llm.extra_models().filter(|&(role, _)| is_wanted(role)) {
        let mut llm = (ModelName::parse(name).settings(&settings.llm, main))
            .map_err(|failure| failure.context(title(role, name)))?;
        llm.model =
            llm.model.map(|it| expand_home(&it, env.home().as_deref()).display().to_string());
        let own = Settings { llm, ..settings.as_ref().clone() };
        let model = ExtraModel { role, name: name.to_owned(), settings: own };
        match model.overruled_by(&settings, main) {
            None => models.push(model),
            Some(key) => host.warn(format!(
                "ignoring {} of the project's settings: it would send the code elsewhere than \
                 your own `{key}` does; name it yourself to use it",
                title(role, name)
            )),
        }
    }
    Ok(models)
}

/// Checks each extra model without calling it. Fails if the main model or a name is not usable.
pub fn survey_extra_models(
    settings: &Settings,
    env: &Environment,
    host: Host<'_>,
) -> Result<Vec<ExtraModelReadiness>> {
    if settings.llm.extra_models().next().is_none() {
        return Ok(Vec::new());
    }
    let quiet = host.quiet();
    let required = Runbook::named(&settings.runbook).required_harness();
    let main = super::choose(settings, env, required, Purpose::DryRun, quiet)?;
    let check = |model: ExtraModel| {
        let kind = table::named(model.harness())?;
        let readiness = match model.build(env, Purpose::DryRun, quiet) {
            Ok(_) => kind.readiness(model.given(env), host.cancel),
            Err(failure) => kind.about().readiness(Err(failure)),
        };
        Ok(ExtraModelReadiness { role: model.role, name: model.name, readiness })
    };
    extra_models(settings, env, main.profile(), |_| true, host)?.into_iter().map(check).collect()
}

/// Fails if `harness` is an agent CLI that is not logged in. A run with one model finds that out on
/// its first call. A run with several checks first, so that it does not pay another model and then
/// fail.
pub(crate) fn ensure_logged_in(
    harness: &str,
    settings: &Settings,
    env: &Environment,
    cancel: &Cancel,
) -> Result<()> {
    let Some(kind) = table::named(harness).ok().filter(|kind| kind.has_own_login()) else {
        return Ok(());
    };
    let readiness = kind.readiness(HarnessSettings { settings, env }, cancel);
    cancel.check()?;
    let Readiness { ready, detail, fix, .. } = readiness;
    if ready { Ok(()) } else { Err(Failure { hint: fix, ..Failure::usage(detail) }) }
}

impl ExtraModel {
    /// Builds the model's harness. For a real run, fails if its key or login is missing.
    pub(crate) fn open(
        &self,
        env: &Environment,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>> {
        let opened = self.build(env, purpose, host).and_then(|harness| {
            if purpose == Purpose::Run {
                ensure_logged_in(self.harness(), &self.settings, env, host.cancel)?;
            }
            Ok(harness)
        });
        opened.map_err(|failure| failure.context(title(self.role, &self.name)))
    }

    /// Builds the harness. If that fails, retries without `fast` and then without `effort`, because
    /// those settings are meant for the main model and this one may not support them.
    fn build(
        &self,
        env: &Environment,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>> {
        let (kind, mut settings) = (table::named(self.harness())?, self.settings.clone());
        loop {
            let built = kind.build(HarnessSettings { settings: &settings, env }, purpose, host);
            let llm = &mut settings.llm;
            if built.is_ok() || !(std::mem::take(&mut llm.fast) || llm.effort.take().is_some()) {
                return built;
            }
        }
    }

    /// Returns the key of a user setting that forbids the project's settings from adding this
    /// model. If the project could not move the main model to another harness or provider, it may
    /// not add a model there either.
    fn overruled_by(&self, of_main: &Settings, main: &Profile) -> Option<&'static str> {
        let choices = &of_main.choices;
        if !choices.is_from_project(self.role.key())
            || has_main_provider(&self.settings.llm, &of_main.llm, main)
        {
            return None;
        }
        let is_users = |key| choices.overrides_project(key);
        let is_on_another_harness = self.harness() != main.name;
        let requires_harness = Runbook::named(&of_main.runbook).required_harness().is_some();
        [
            ("llm.model", is_users("llm.model")),
            ("llm.reviewers", is_users("llm.reviewers")),
            ("llm.harness", is_users("llm.harness") && is_on_another_harness),
            ("runbook", is_users("runbook") && requires_harness && is_on_another_harness),
            ("llm.base_url", has_users_server(of_main)),
        ]
        .into_iter()
        .find_map(|(key, overrules)| overrules.then_some(key))
    }

    fn harness(&self) -> &str {
        self.settings.llm.harness.as_deref().unwrap_or_default()
    }

    fn given<'a>(&'a self, env: &'a Environment) -> HarnessSettings<'a> {
        HarnessSettings { settings: &self.settings, env }
    }
}

fn title(role: ModelRole, name: &str) -> String {
    format!("the {} model `{}`", role.name(), excerpt(name, 100))
}
