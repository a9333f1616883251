//! Which model does what in a run: the reviewers, the models of the later stages and the fallbacks.

use std::sync::Arc;

use junior_base::{Failure, Result};
use junior_harness::{Harness, Profile};
use junior_settings::ModelRole;

use super::LaterStage;
use crate::harnesses::{self, Purpose};
use crate::{Job, Services, Task, is_flagged};

/// The harness of each model that a run may call beside the main one.
#[derive(Default)]
pub(crate) struct ExtraHarnesses {
    all: Vec<(ModelRole, Arc<dyn Harness>)>,
}

impl ExtraHarnesses {
    /// Opens every extra model that the job might use, so that a missing key is reported before any
    /// call is made.
    pub(super) fn open(
        job: &Job,
        main: &Profile,
        purpose: Purpose,
        Services { host, models }: Services<'_>,
    ) -> Result<Self> {
        let (settings, env) = (job.settings(), &job.setup.env);
        // A fix is reviewed afterwards by another job, so check the review's models now too.
        let is_wanted = |role| is_used(&job.task, role) || job.task.is_fix();
        for role in [ModelRole::Reviewer, ModelRole::Merge] {
            if !is_wanted(role) && is_flagged(settings, role.key()) {
                let task = job.task_name();
                host.warn(format!("`{task}` has no use for a {} model", role.name()));
            }
        }
        let mut extra = Self::default();
        for model in harnesses::extra_models(settings, env, main, is_wanted, host)? {
            let harness = models.extra_harness(model.open(env, purpose, host)?)?;
            if is_used(&job.task, model.role) {
                extra.add(model.role, harness.into(), main)?;
            }
        }
        if purpose == Purpose::Run && extra.of(ModelRole::Reviewer).next().is_some() {
            harnesses::ensure_logged_in(main.name, settings, env, host.cancel)?;
        }
        Ok(extra)
    }

    fn add(&mut self, role: ModelRole, harness: Arc<dyn Harness>, main: &Profile) -> Result<()> {
        let profile = harness.profile();
        let is_named_twice = self.of(role).any(|it| it.profile().is_same_model(profile));
        match role {
            _ if is_named_twice => return Ok(()),
            ModelRole::Reviewer if main.is_same_model(profile) => return Ok(()),
            // The relay identifies a request by its text, so two reviewers would get the same
            // answer.
            ModelRole::Reviewer if harness.is_deferred() => {
                return Err(Failure::usage("only the main model can review through the relay")
                    .hint("use `--passes` for further looks"));
            }
            ModelRole::Merge | ModelRole::Verify if profile.too_small && !main.too_small => {
                let model = profile.title();
                return Err(Failure::usage(format!("`{model}` is too small to judge findings"))
                    .hint("name a model of a billion parameters or more"));
            }
            _ => {}
        }
        self.all.push((role, harness));
        Ok(())
    }

    pub(crate) fn of(&self, wanted: ModelRole) -> impl Iterator<Item = &Arc<dyn Harness>> {
        self.all.iter().filter(move |(role, _)| *role == wanted).map(|(_, harness)| harness)
    }

    pub(super) fn profiles(&self) -> impl Iterator<Item = (ModelRole, &Profile)> {
        self.all.iter().map(|(role, harness)| (*role, harness.profile()))
    }

    /// The fallbacks for reading the change, excluding models that already read it as reviewers.
    pub(super) fn reading_fallbacks(&self, main: &Profile) -> Vec<Arc<dyn Harness>> {
        let readers = || self.of(ModelRole::Reviewer).map(|it| it.profile()).chain([main]);
        let is_new = |it: &&Arc<dyn Harness>| !readers().any(|one| one.is_same_model(it.profile()));
        self.of(ModelRole::Fallback).filter(is_new).cloned().collect()
    }

    /// The model of a later stage, and then its fallbacks. A model that is too small to rely on
    /// may not dismiss a larger one's findings.
    pub(super) fn for_stage<'a>(
        &'a self,
        stage: LaterStage,
        main: &'a dyn Harness,
    ) -> Vec<&'a dyn Harness> {
        let role = match stage {
            LaterStage::Ranking => ModelRole::Merge,
            LaterStage::Verification => ModelRole::Verify,
        };
        let first = self.of(role).next().map_or(main, |it| &**it);
        let fallbacks = self.of(ModelRole::Fallback).map(|it| &**it).filter(|it| {
            !it.profile().is_same_model(first.profile())
                && (!it.profile().too_small || main.profile().too_small)
        });
        std::iter::once(first).chain(fallbacks).collect()
    }
}

fn is_used(task: &Task, role: ModelRole) -> bool {
    match role {
        // Only the standard review supports further reviewers. A review agent works alone.
        ModelRole::Reviewer => *task == Task::Review(None),
        ModelRole::Merge | ModelRole::Verify => task.is_review(),
        ModelRole::Fallback => true,
    }
}
