//! `junior stats`: what the recorded runs cost, and what became of their findings.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use junior_base::Result;
use junior_base::text::{counted, grouped};
use junior_engine::pretty;
use junior_engine::pull_request::RecentRequests;
use junior_engine::stats::{
    FindingCounts, PullRequestStats, RunTotals, Stats, pull_request_stats, stats,
};
use junior_settings::Overrides;

use crate::table::{self, dollars};
use crate::{Context, Exit, sink};

const COUNT_HEADINGS: [&str; 4] = ["findings", "fixed", "dismissed", "left"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Count only the runs from this day on, such as 2026-03-01
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Also count the outcomes of the findings on the newest N pull requests
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "50", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pull_requests: Option<u16>,
    /// The account that junior posts as, if the token belongs to another
    #[arg(long, value_name = "NAME", requires = "pull_requests")]
    account: Option<String>,
    /// How to print the totals
    #[arg(long, value_parser = ["text", "json"], default_value = "text")]
    format: String,
    /// The project, if it is not the current folder
    #[arg(long, value_name = "DIR")]
    project_dir: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<Exit> {
    let mut overrides = Overrides::default();
    if let Some(dir) = &args.project_dir {
        overrides.set("context.project_dir", &dir.to_string_lossy())?;
    }
    let (launch, since) = (context.launch(overrides)?, args.since.as_deref());
    let mut stats = stats(&launch, since, context.host())?;
    if let Some(count) = args.pull_requests {
        let recent = RecentRequests { count: count.into(), account: args.account.clone() };
        stats.pull_requests = Some(pull_request_stats(&launch, &recent, since, context.host())?);
        context.console.finish();
    }
    let text =
        || render(&stats) + &stats.pull_requests.as_ref().map(render_uptake).unwrap_or_default();
    sink::print(if args.format == "json" { pretty(&stats) } else { text() })?;
    Ok(Exit::Success)
}

fn render_uptake(
    PullRequestStats { read, reviewed, total, by_category }: &PullRequestStats,
) -> String {
    let mut rows = vec![row("category", COUNT_HEADINGS.map(String::from))];
    rows.extend(by_category.iter().map(|(name, counts)| row(name, count_cells(counts))));
    rows.push(row("total", count_cells(total)));
    let (read, table) = (counted(*read, "pull request"), table::render(&rows, |column| column > 0));
    format!("\nOn the newest {read}, of which junior reviewed {reviewed}:\n\n{table}")
}

fn render(stats: &Stats) -> String {
    let Stats { total, by_week, by_model, by_category, .. } = stats;
    if total.runs == 0 {
        return "There are no runs to count.\n".into();
    }
    let mut weeks = run_rows("week", by_week);
    weeks.push(run_row("total", total));
    let mut tables = vec![weeks, run_rows("model", by_model)];
    if !by_category.is_empty() {
        let mut rows = vec![row("category", COUNT_HEADINGS.map(String::from))];
        rows.extend(by_category.iter().map(|(name, counts)| row(name, count_cells(counts))));
        tables.push(rows);
    }
    let tables = tables.iter().map(|rows| table::render(rows, |column| column > 0));
    let mut text = tables.collect::<Vec<_>>().join("\n");
    if (1..total.runs).contains(&total.runs_with_cost) {
        let (priced, all) = (grouped(total.runs_with_cost), grouped(total.runs));
        let _ =
            writeln!(text, "\nThe cost covers {priced} of {all} runs. The others reported none.");
    }
    if total.runs_with_partial_cost > 0 {
        let runs = counted(total.runs_with_partial_cost.try_into().unwrap_or(usize::MAX), "run");
        let _ = writeln!(text, "\nIn {runs}, only some of the models reported a cost.");
    }
    text
}

fn run_rows(title: &str, groups: &BTreeMap<String, RunTotals>) -> Vec<Vec<String>> {
    let headings = ["runs", "tokens", "cost"].into_iter().chain(COUNT_HEADINGS).map(String::from);
    let mut rows = vec![row(title, headings)];
    rows.extend(groups.iter().map(|(name, totals)| run_row(name, totals)));
    rows
}

fn run_row(name: &str, totals: &RunTotals) -> Vec<String> {
    let tokens = totals.input_tokens.saturating_add(totals.output_tokens);
    let cost = totals.cost_usd.map_or("-".into(), dollars);
    let usage = [grouped(totals.runs), grouped(tokens), cost];
    row(name, usage.into_iter().chain(count_cells(&totals.counts)))
}

fn count_cells(counts: &FindingCounts) -> [String; 4] {
    [counts.findings, counts.fixed, counts.dismissed, counts.left].map(grouped)
}

fn row(name: &str, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(name.to_owned()).chain(cells).collect()
}
