//! `junior config`: the settings in effect, their files and their variables.

mod env;
mod list;

use std::fmt::Write;

use junior_base::Result;
use junior_base::text::printable;
use junior_change::Repository;
use junior_engine::harnesses::{self, Readiness};
use junior_engine::instructions::{self, ConfigPlace, Inspection};
use junior_engine::{Launch, pretty};
use junior_settings::Overrides;

pub(crate) use list::{ListArgs, list};

use super::init;
use crate::{Context, Exit, sink};

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the current settings as YAML, with the source of each
    Show(Flags),
    /// Show the variables that the harness and the runbook use
    Env(Flags),
    /// Show which settings files were found
    Path,
    /// List the runbooks and harnesses, and whether each is ready
    List(ListArgs),
    /// Print the JSON Schema of a settings file, for an editor
    Schema,
    /// Write a settings file by answering a few questions
    Init,
}

#[derive(clap::Args)]
struct Flags {
    /// Use the settings that the change adds or edits, even in CI
    #[arg(long)]
    trust_change: bool,
    #[command(flatten)]
    overrides: Overrides,
}

impl Flags {
    fn launch(self, context: &Context) -> Result<Launch> {
        Ok(Launch { trust_change: self.trust_change, ..context.launch(self.overrides)? })
    }
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let text = match args.command {
        Command::Show(flags) => show(&inspect(&flags.launch(context)?, context)?),
        Command::Env(flags) => env::describe(&flags.launch(context)?, context)?,
        Command::Path => {
            paths(&instructions::config_places(&context.launch(Overrides::default())?)?)
        }
        Command::Schema => pretty(&junior_settings::json_schema()),
        Command::List(args) => return list(args, context),
        Command::Init => return init::settings_only(context),
    };
    sink::print(&*printable(&text))?;
    Ok(Exit::Success)
}

/// Loads the configuration that a run would use, and shows its warnings.
pub(super) fn inspect(launch: &Launch, context: &Context) -> Result<Inspection> {
    let folder = instructions::early(launch)?.context.project_dir;
    let discover = || Repository::discover(&folder, &launch.env, &context.cancel);
    let repository = folder.is_dir().then(discover).transpose()?.flatten();
    let inspection = instructions::inspect(launch, repository.as_ref())?;
    for warning in &inspection.warnings {
        context.host().warn(warning);
    }
    Ok(inspection)
}

/// Checks whether each harness is ready. Base URLs from the project's settings are ignored, because
/// the user has not approved them and an agent CLI would send the user's login there.
pub(super) fn survey(
    inspection: &Inspection,
    launch: &Launch,
    context: &Context,
) -> Result<Vec<Readiness>> {
    let (mut settings, own) = (inspection.settings.clone(), instructions::early(launch)?.llm);
    settings.llm.anthropic_base_url = own.anthropic_base_url;
    settings.llm.openai_base_url = own.openai_base_url;
    let survey = harnesses::survey(&settings, &launch.env, &context.cancel);
    context.cancel.check().map(|()| survey)
}

fn show(inspection: &Inspection) -> String {
    let mut text = "# The settings in effect. One with no comment is at its default.\n".to_owned();
    for ConfigPlace { role, found, .. } in &inspection.places {
        if let Some(path) = found {
            let _ =
                writeln!(text, "# {role} file: {}", path.display().to_string().replace('\n', " "));
        }
    }
    text + "\n" + &inspection.settings.choices.to_yaml()
}

fn paths(places: &[ConfigPlace]) -> String {
    let row = |place: &ConfigPlace| {
        let searched = place.searched.iter().map(|path| path.display().to_string());
        let state = match &place.found {
            Some(path) if path.exists() => path.display().to_string(),
            Some(path) => format!("none ({} does not exist)", path.display()),
            None if place.searched.is_empty() => "none (`HOME` is not set)".to_owned(),
            None => format!("none (looked for {})", searched.collect::<Vec<_>>().join(", ")),
        };
        [place.role.to_owned(), state]
    };
    table("Settings files, weakest first", &places.iter().map(row).collect::<Vec<_>>())
}

/// A title, and under it rows whose columns line up.
fn table<const N: usize>(title: &str, rows: &[[String; N]]) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let mut text = format!("{title}\n");
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            let _ = write!(line, "  {:width$}", cell.replace('\n', " "));
        }
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}
