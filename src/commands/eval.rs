//! `junior eval` and `junior eval mine`.

use std::fmt::Write;
use std::path::PathBuf;

use junior_base::text::{counted, excerpt};
use junior_base::{Failure, Result};
use junior_change::Repository;
use junior_engine::{JobOptions, Launch, Runbook, instructions, pretty};
use junior_eval::{CaseSelection, Experiment, JudgeOptions, MiningOptions};
use junior_settings::{Format, Origin, Overrides, Settings};

use crate::{Context, Exit, sink};

const RELAY: &str = "relay";

/// Flags of `run` that choose a change or publish its review, and so mean nothing here.
const IDLE_FLAGS: [&str; 9] = [
    "source",
    "base-sha",
    "target-branch",
    "incremental",
    "publish",
    "no-publish",
    "no-record",
    "fail-on",
    "fail-on-incomplete",
];

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(group = clap::ArgGroup::new("any_judge").args(["judge", "judge_relay_dir"]).multiple(true))]
#[command(args_override_self = true, mut_args = hide_if_idle)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// A JSON or YAML list of cases, a folder of cases, or one case
    #[arg(required = true)]
    cases: Option<PathBuf>,
    /// Use the clones in this folder instead of downloading the cases' repositories
    #[arg(long, value_name = "DIR")]
    repositories: Option<PathBuf>,
    /// Measure only this case (repeatable, or with commas)
    #[arg(long = "case", value_name = "NAME", value_delimiter = ',')]
    case_names: Vec<String>,
    /// Measure only the cases of this set (repeatable, or with commas)
    #[arg(long = "set", value_name = "NAME", value_delimiter = ',')]
    set_names: Vec<String>,
    /// Compare with a second configuration that differs by this setting (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    versus: Vec<String>,
    /// Compare with a second configuration that uses this file as its `--config`
    #[arg(long, value_name = "FILE")]
    versus_config: Option<PathBuf>,
    /// Have this model match findings to faults by meaning
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// The harness that reaches the judge [default: `api` for `provider:name`]
    #[arg(long, value_name = "NAME", requires = "any_judge")]
    judge_harness: Option<String>,
    /// Reach the judge through the `relay` harness, in this folder
    #[arg(long, value_name = "DIR")]
    judge_relay_dir: Option<PathBuf>,
    /// Have the judge also decide whether each finding that matches no known fault is real
    #[arg(long, requires = "any_judge")]
    judge_unlisted: bool,
    /// Review this many cases at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    #[command(flatten)]
    overrides: Overrides,
}

fn hide_if_idle(arg: clap::Arg) -> clap::Arg {
    if IDLE_FLAGS.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make cases from this repository's small fix commits
    Mine(MineArgs),
}

#[derive(clap::Args)]
struct MineArgs {
    /// Where to write the cases
    folder: PathBuf,
    /// How many cases to make
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// Read the history back from this branch or commit
    #[arg(long, value_name = "REVISION", default_value = "HEAD")]
    from: String,
    /// Make each case from the commit that introduced the fault, instead of reversing the fix
    #[arg(long)]
    introduced: bool,
    /// The repository to mine
    #[arg(long, value_name = "DIR", default_value = ".")]
    project_dir: PathBuf,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Some(Command::Mine(args)) => mine(args, context),
        None => evaluate(&args, context),
    }
}

fn evaluate(args: &Args, context: &Context) -> Result<Exit> {
    let reviewer = context.launch(args.overrides.clone())?;
    // Use the format and the output file only if they were given as flags. Those in the settings
    // are meant for reviews.
    let settings = instructions::early(&reviewer)?;
    let is_flag = |key| matches!(settings.choices.get(key).origins(), [Origin::Flag(_), ..]);
    let file = settings.output.output_file.as_deref().filter(|_| is_flag("output.output_file"));
    let is_json = match settings.output.format.filter(|_| is_flag("output.format")) {
        None => file.is_some(),
        Some(format @ (Format::Json | Format::Text)) => format == Format::Json,
        Some(_) => {
            return Err(Failure::usage("the report does not come in that format")
                .hint("`--format` can be `text` or `json`"));
        }
    };
    file.map(sink::ensure_writable).transpose()?;

    let experiment = Experiment {
        cases: CaseSelection {
            path: args.cases.clone().unwrap_or_default(),
            repositories: args.repositories.clone(),
            names: args.case_names.clone(),
            sets: args.set_names.clone(),
        },
        rival: rival(args, &reviewer)?,
        judge: judge(args, &reviewer, &settings)?,
        jobs: args.jobs.into(),
        reviewer,
    };
    let report = junior_eval::evaluate(&experiment, context.host())?;
    context.console.finish();
    let text = if is_json { pretty(&report.json()) } else { report.to_string() };
    let written = file.map(|file| sink::write_file(file, &text));
    sink::print(if written == Some(Ok(())) { report.to_string() } else { text })?;
    written.transpose()?;
    Ok(if report.is_complete() { Exit::Success } else { Exit::Failed })
}

fn rival(args: &Args, reviewer: &Launch) -> Result<Option<Launch>> {
    if args.versus.is_empty() && args.versus_config.is_none() {
        return Ok(None);
    }
    let mut rival = reviewer.clone();
    if let Some(path) = &args.versus_config {
        rival.config = Some(junior_settings::ConfigSource::open(path)?);
    }
    for pair in &args.versus {
        let (key, value) = pair.split_once('=').ok_or_else(|| {
            Failure::usage(format!("`--versus {}` is not `KEY=VALUE`", excerpt(pair, 60)))
                .hint("name a setting, as in `--versus model=NAME` or `--versus passes=3`")
        })?;
        let key = key.trim().trim_start_matches('-').replace('-', "_");
        let settings = instructions::early(reviewer)?;
        let known = settings.choices.iter().map(junior_settings::Choice::key);
        let full = known.into_iter().find(|known| {
            *known == key || known.split_once('.').is_some_and(|(_, name)| name == key)
        });
        rival.overrides.set(full.unwrap_or(&key), value).map_err(|it| it.context("`--versus`"))?;
    }
    Ok(Some(rival))
}

/// Builds the judge's options. The judge uses the same config files and variables as the reviewer,
/// but not the flags that tune it.
fn judge(args: &Args, reviewer: &Launch, settings: &Settings) -> Result<Option<JudgeOptions>> {
    if args.judge.is_none() && args.judge_relay_dir.is_none() {
        return Ok(None);
    }
    let names_provider = args.judge.as_ref().is_some_and(|model| model.contains(':'));
    let harness = match args.judge_harness.as_deref() {
        Some(named) => Some(named),
        None if args.judge_relay_dir.is_some() => Some(RELAY),
        None if names_provider => Some("api"),
        // If the review goes through the relay, relay the judge too. The user may have no model
        // that junior should call.
        None => settings.llm.harness.as_deref().filter(|&name| name == RELAY),
    };
    let shared_dir = settings.llm.relay_dir.clone().filter(|_| harness == Some(RELAY));
    let launch =
        Launch { overrides: Overrides::default(), ..reviewer.clone() }.with(JobOptions {
            runbook: Some(Runbook::Review),
            harness: harness.map(str::to_owned),
            model: Some(args.judge.clone().unwrap_or_else(|| "judge".into())),
            relay_dir: args.judge_relay_dir.clone().or(shared_dir),
            cache: Some(settings.llm.cache),
            ..JobOptions::default()
        })?;
    Ok(Some(JudgeOptions { launch, rules_on_unlisted: args.judge_unlisted }))
}

fn mine(args: MineArgs, context: &Context) -> Result<Exit> {
    let found = Repository::discover(&args.project_dir, &context.env, &context.cancel)?;
    let repository = found.ok_or_else(|| {
        Failure::usage(format!("`{}` is not in a git repository", args.project_dir.display()))
            .hint("run this inside the repository to mine, or name it with `--project-dir`")
    })?;
    let mining = MiningOptions {
        folder: args.folder,
        count: args.count.into(),
        revision: args.from,
        introduced: args.introduced,
    };
    let cases = junior_eval::mine(&repository, &mining, context.host())?;
    context.console.finish();
    sink::print(cases.iter().fold(String::new(), |mut list, case| {
        let _ = writeln!(list, "{}  {}", case.name, excerpt(&case.subject, 80));
        list
    }))?;
    let new = counted(cases.iter().filter(|case| !case.is_old).count(), "new case");
    context.host().note(format!(
        "wrote {new} to `{}`; read them, and delete any that holds no real fault",
        mining.folder.display()
    ));
    Ok(Exit::Success)
}
