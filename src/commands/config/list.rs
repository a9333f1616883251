//! `junior list`: the runbooks and harnesses, and whether each is ready.

use junior_base::Result;
use junior_base::text::{excerpt, printable};
use junior_engine::harnesses::{self, Readiness};
use junior_engine::instructions::Inspection;
use junior_engine::{Launch, Runbook, pull_request};
use junior_settings::Overrides;

use super::{inspect, survey, table};
use crate::{Context, Exit, sink};

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct ListArgs {
    /// What to list
    #[arg(value_enum, ignore_case = true, default_value = "all")]
    section: Section,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Section {
    #[value(alias = "runbook")]
    Runbooks,
    #[value(alias = "harness")]
    Harnesses,
    All,
}

pub(crate) fn list(args: ListArgs, context: &Context) -> Result<Exit> {
    let launch = context.launch(Overrides::default())?;
    let inspection = inspect(&launch, context)?;
    let survey = survey(&inspection, &launch, context)?;
    let mut sections = Vec::new();
    if args.section != Section::Harnesses {
        sections.push(runbooks(&inspection, &survey, &launch));
    }
    if args.section != Section::Runbooks {
        let chosen = inspection.settings.llm.harness.as_deref().map(harnesses::canonical);
        sections.push(harness_table(&survey, chosen.transpose()?));
    }
    sections
        .push("* is chosen by the settings; `--runbook` and `--harness` choose another.\n".into());
    sink::print(&*printable(&sections.join("\n")))?;
    Ok(Exit::Success)
}

fn runbooks(inspection: &Inspection, survey: &[Readiness], launch: &Launch) -> String {
    let settings = &inspection.settings;
    let is_set = |name: &str| {
        let mut choices = settings.choices.iter();
        launch.env.get(name).is_some()
            || choices.any(|choice| choice.answers_to(name) && !choice.value().is_null())
    };
    let lack = |name: &str| {
        let harness = Runbook::named(name).required_harness();
        let unready = survey.iter().find(|one| Some(one.name) == harness && !one.ready);
        let mut variables = pull_request::variables(name).iter();
        let unset = variables.find(|variable| variable.required && !is_set(variable.name));
        let lacking = unready.map(|one| one.name).or(unset.map(|variable| variable.name));
        lacking.map(|lacking| format!("needs `{lacking}`"))
    };
    let rows = inspection.runbooks.iter().map(|listing| {
        let obstacle = listing.obstacle.clone().or_else(|| lack(&listing.name));
        let name = marked(&listing.name, listing.name == settings.runbook);
        row(name, obstacle.is_none(), &listing.description, obstacle.as_deref())
    });
    table("Runbooks", &rows.collect::<Vec<_>>())
}

fn harness_table(survey: &[Readiness], chosen: Option<&str>) -> String {
    let rows = survey.iter().map(|one| {
        let description = match one.aliases {
            [] => one.description.to_owned(),
            aliases => format!("{}; also named {}", one.description, aliases.join(" and ")),
        };
        row(marked(one.name, Some(one.name) == chosen), one.ready, &description, Some(&one.detail))
    });
    table("Harnesses", &rows.collect::<Vec<_>>())
}

fn marked(name: &str, is_chosen: bool) -> String {
    format!("{}{}", excerpt(name, 40), if is_chosen { " *" } else { "" })
}

fn row(name: String, is_ready: bool, description: &str, detail: Option<&str>) -> [String; 3] {
    let description = excerpt(description, 120);
    let about = match detail {
        Some(detail) if description.is_empty() => detail.to_owned(),
        Some(detail) => format!("{description} ({detail})"),
        None => description,
    };
    [name, if is_ready { "ready" } else { "not ready" }.to_owned(), about]
}
