//! `junior runs`: past runs, as a table, whole, or two compared.

mod diff;
mod list;

use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};
use junior_change::{Change, Repository};
use junior_engine::records::{self, Record};
use junior_engine::{Runbook, View, fix};
use junior_settings::{Format, Overrides};

use crate::{Context, Exit, sink};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The project, if it is not the current folder
    dir: Option<PathBuf>,
    /// The project, if it is not the current folder
    #[arg(long, global = true, value_name = "DIR")]
    project_dir: Option<PathBuf>,
    /// `text` is a table of the 20 newest runs, and `json` has all of them (default: `text`)
    #[arg(long, value_parser = ["text", "json"])]
    format: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List past runs (the default)
    List {
        /// The project, if it is not the current folder
        dir: Option<PathBuf>,
        /// `text` is a table of the 20 newest runs, and `json` has all of them (default: `text`)
        #[arg(long, value_parser = ["text", "json"])]
        format: Option<String>,
    },
    /// Print the newest run's record as JSON
    #[command(visible_alias = "latest")]
    Last {
        /// The project, if it is not the current folder
        dir: Option<PathBuf>,
    },
    /// Show one run's result
    Show {
        /// The run's id, a part of its id, or its file (default: the newest run)
        id: Option<String>,
        /// How to show it (default: `text` on a terminal, else `markdown`)
        #[arg(long, value_parser = Format::NAMES.to_vec(), ignore_case = true)]
        format: Option<String>,
        /// Also show the findings that were held back for low confidence
        #[arg(long)]
        all: bool,
    },
    /// Compare the findings of two reviews (default: the newest two)
    Diff {
        /// The earlier run
        a: Option<String>,
        /// The later run (default: the newest review)
        b: Option<String>,
        /// How to print the comparison (default: `text`)
        #[arg(long, value_parser = ["text", "json"])]
        format: Option<String>,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let action = args.action.unwrap_or(Action::List { dir: None, format: None });
    let named = match &action {
        Action::List { dir, .. } | Action::Last { dir } => dir.as_ref(),
        Action::Show { .. } | Action::Diff { .. } => None,
    };
    let (project, checkout) =
        locate(named.or(args.dir.as_ref()).or(args.project_dir.as_ref()), context)?;
    let shown = match action {
        Action::List { format, .. } => match format.or(args.format).as_deref() {
            Some("json") => list::as_json(&records::newest(&project)?),
            _ => list::as_table(&records::newest(&project)?),
        },
        Action::Last { .. } => {
            format!("{}\n", records::last(&project, context.host())?.text()?.trim_end())
        }
        Action::Show { id, format, all } => {
            let mut record =
                records::find(&project, id.as_deref().unwrap_or("last"), context.host())?.load()?;
            if all {
                record.show_held_back()?;
            }
            let format = chosen_format(format.or(args.format).as_deref(), &record, context);
            if format == Format::Patch {
                let (_, reviewed) = record.reviewed_code(checkout.as_ref());
                sink::print_patch(
                    &fix::patch(&record, &project, &reviewed, context.host())?,
                    &context.env,
                )?;
                return Ok(Exit::Success);
            }
            rendered(&record, format, checkout.as_ref(), context)?
        }
        Action::Diff { a, b, format } => {
            let format = format.or(args.format).unwrap_or_else(|| "text".into());
            diff::render(&project, a.as_deref(), b.as_deref(), &format, context)?
        }
    };
    sink::print(&shown)?;
    Ok(Exit::Success)
}

/// Renders a stored result. The text format shows the reviewed code too, if git still has it.
pub(crate) fn rendered(
    record: &Record,
    format: Format,
    checkout: Option<&Repository>,
    context: &Context,
) -> Result<String> {
    if record.is_explanation {
        return record.render_explanation(format, sink::screen(&context.env));
    }
    let (change, files): (Change, _) =
        record.reviewed_code(checkout.filter(|_| format == Format::Text));
    let (runbook, footer, screen) = (record.kind(), record.footer(), sink::screen(&context.env));
    record
        .result()?
        .render(format, &View { runbook, footer, change: &change, contents: &files, screen })
}

fn chosen_format(asked: Option<&str>, record: &Record, context: &Context) -> Format {
    let is_json_only = record.kind() == Runbook::Custom && !record.is_explanation;
    match asked.and_then(|name| Format::chosen(name, |name| context.env.get(name).is_some())) {
        Some(format) => format,
        None if !is_json_only && sink::stdout_is_terminal() => Format::Text,
        None if !is_json_only => Format::Markdown,
        None => Format::Json,
    }
}

/// The project whose records are meant, and its checkout.
pub(super) fn locate(
    dir: Option<&PathBuf>,
    context: &Context,
) -> Result<(PathBuf, Option<Repository>)> {
    let mut overrides = Overrides::default();
    if let Some(dir) = dir {
        ensure_folder(dir)?;
        overrides.set("context.project_dir", &dir.to_string_lossy())?;
    }
    records::locate(&context.launch(overrides)?, context.host())
}

fn ensure_folder(dir: &Path) -> Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "`{}` is neither a folder nor something that `runs` does",
        dir.display()
    ))
    .hint("use `list`, `last`, `show ID` or `diff`"))
}
