//! The comment that tells a pull request why its job has not been done. There is one for each kind
//! of job, and it is edited in place.

use junior_base::text::{excerpt, grouped};
use junior_base::{Failure, Result};
use junior_engine::{Host, instructions};
use junior_forge::{Connection, ForgeHooks};
use junior_review::markdown::code_block;
use junior_settings::Reach;

use crate::database::{JobKind, QueuedJob};
use crate::instance::Instance;

const MAX_CAUSE_CHARS: usize = 600;

/// What a notice says about a job.
pub(crate) enum Notice<'a> {
    Failed {
        failure: &'a Failure,
        failures: u32,
    },
    OverBudget,
    /// A later job has succeeded.
    Resolved,
}

impl Notice<'_> {
    /// Posts or updates the notice. It uses only the forge's API, so it works even if git or the
    /// repository's settings are broken.
    pub(crate) fn post(&self, instance: &Instance, job: &QueuedJob, host: Host<'_>) -> Result<()> {
        let launch = instance.launch_for(&job.address, host.cancel)?;
        let settings = instructions::early(&launch)?;
        let connection = Connection::new(job.address.clone(), &settings.forge, &launch.env)?;
        let hooks = ForgeHooks { cancel: host.cancel, note: &|text| host.warn(text) };
        let name = format!("{}notice", job.kind.name());
        Ok(connection.publish_comment(&name, &self.text(instance, job.kind), hooks)?)
    }

    fn text(&self, instance: &Instance, kind: JobKind) -> String {
        let (work, next) = match kind {
            JobKind::Review => ("review the latest changes", "Push again to have it try again."),
            JobKind::Respond => ("answer the comments", "Comment again to have it try again."),
        };
        match self {
            Self::Failed { failure, failures } => format!(
                "**junior could not {work}.** It failed {failures} times, the last with this \
                 error:\n\n{}\n\n{next} The server's log has more.",
                code_block("text", &public_cause(failure, instance)).trim_end()
            ),
            Self::OverBudget => format!(
                "**junior could not {work} yet.** This repository has used its daily budget of {} \
                 tokens. junior goes on after midnight UTC.",
                grouped(instance.options.daily_tokens.unwrap_or_default())
            ),
            Self::Resolved => format!("junior has since been able to {work}."),
        }
    }
}

/// A failure's message without the server's secrets, its folder or its model's address.
fn public_cause(failure: &Failure, instance: &Instance) -> String {
    let choices = instance.settings.choices.iter();
    let of_model = choices.filter(|choice| {
        choice.key().starts_with("llm.")
            && matches!(choice.reach(), Reach::SendsCredential | Reach::RunsProgram)
    });
    let mut private: Vec<&str> = of_model.filter_map(|choice| choice.value().as_str()).collect();
    // A message may name only the host of an address.
    let hosts = private.iter().filter_map(|url| url.split_once("://")?.1.split('/').next());
    private.extend(hosts.collect::<Vec<_>>());
    private.extend(instance.options.data_dir.to_str());
    private.retain(|value| !value.is_empty());
    let hide = |text: String, value: &&str| text.replace(value, "…");
    excerpt(&private.iter().fold(instance.mask(&failure.message), hide), MAX_CAUSE_CHARS)
}
