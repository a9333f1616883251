//! `junior describe`: one call that writes a title and description for the change.

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_review::compose::explain::{self, DESCRIBE};
use junior_review::explain::description;
use junior_review::explain::template::{self, TemplateFile};
use junior_settings::scalar::listed;
use serde_json::json;

use crate::calls::Caller;
use crate::plan::{Depth, RequestBuilder};
use crate::{Gathered, Host, Job, Launch, Output, Plan, Setup, Task};

/// The longest template that is used. No forge accepts a longer description.
const MAX_TEMPLATE_CHARS: usize = 65_536;

impl Job {
    /// A job that describes the change. `template` is the name or path of one of the project's
    /// pull-request templates, in place of its default one.
    pub fn describe(launch: Launch, template: Option<String>, host: Host<'_>) -> Result<Self> {
        Self::explaining(launch, Task::Describe { template }, host)
    }
}

pub(super) fn plan(
    wanted: Option<&str>,
    job: &Job,
    gathered: &Gathered,
    plan: &mut Plan,
) -> Result<()> {
    let trusted = job.setup.trust().baseline(&gathered.files.before, &gathered.files.after)?;
    let paths = trusted.files()?;
    let templates = template::find(&paths, &forge_address(&job.setup));
    let mut section = String::new();
    if let Some(path) = choose(&templates, wanted, &mut plan.notices)? {
        let text = trusted.read(path)?.unwrap_or_default();
        let unused = |why| format!("the template {} is not used: {why}", listed([path]));
        if trusted.is_link(path)? {
            plan.notices.push(unused("it is a symbolic link"));
        } else if text.chars().count() > MAX_TEMPLATE_CHARS {
            plan.notices.push(unused("it is longer than a description can be"));
        } else if !text.trim().is_empty() {
            section = explain::template_section(path, &text);
            plan.template = Some(path.to_owned());
        }
    }
    let builder =
        RequestBuilder::explaining(DESCRIBE, description::schema(), section, gathered, plan);
    plan.fit(&builder, Depth::ONE_CALL).map(drop)
}

pub(super) fn answer(gathered: &Gathered, plan: &Plan, caller: &Caller<'_>) -> Result<Output> {
    let mut written = caller.ask_only_call(plan, &description::read)?;
    written.template.clone_from(&plan.template);
    written.not_reviewed.clone_from(&plan.not_reviewed);
    written.notices.clone_from(&plan.notices);
    let written = description::check(written, &gathered.subject.change, &gathered.files)?;
    Ok(Output::Custom(json!(written)))
}

/// The template that the user named, else the default one, else the only one.
fn choose<'a>(
    templates: &[TemplateFile<'a>],
    wanted: Option<&str>,
    notices: &mut Vec<String>,
) -> Result<Option<&'a str>> {
    let all = || listed(templates.iter().map(|template| template.path));
    if let Some(wanted) = wanted {
        let found =
            templates.iter().find(|it| it.path == wanted || it.name.eq_ignore_ascii_case(wanted));
        return found.map(|template| Some(template.path)).ok_or_else(|| {
            let hint = match templates {
                [] => "it has none; a template counts once it is on the target branch".to_owned(),
                _ => format!("name one of {}", all()),
            };
            Failure::usage(format!("the project has no template `{}`", excerpt(wanted, 80)))
                .hint(hint)
        });
    }
    if let [first, _, ..] = templates
        && !first.is_default
    {
        notices.push(format!("no template is the default; choose with `--template`: {}", all()));
        return Ok(None);
    }
    Ok(templates.first().map(|template| template.path))
}

/// The pull request's address, else that of the checkout's remote. It may be empty.
fn forge_address(setup: &Setup) -> String {
    let remote = || {
        let checkout = setup.checkout()?;
        Some(checkout.remote_url(checkout.main_remote()?)?.to_owned())
    };
    setup.pull_request().map(|request| request.url().to_owned()).or_else(remote).unwrap_or_default()
}
