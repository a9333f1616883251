//! Totals over a project's records: what the runs cost, and what became of their findings.

mod findings;
mod pull_requests;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::num::NonZero;

use jiff::civil::Date;
use junior_base::text::{counted, excerpt};
use junior_base::{Cancel, Failure, Result};
use junior_change::Repository;
use junior_harness::Usage;
use junior_project::learned;
use junior_review::Finding;
use serde::Serialize;

use crate::records::{self, Record, Stored};
use crate::{Host, Launch, Output, fix};
use findings::{FindingFate, FindingLedger, RecordedReview};
pub use pull_requests::{PullRequestStats, pull_request_stats};

/// How many unreadable records get their own warning. Further ones are only counted.
const MAX_NAMED_RECORDS: usize = 3;
/// Records are read this many at a time, which bounds the memory that they take.
const BATCH_SIZE: usize = 512;

/// The result of `junior stats`.
#[derive(Debug, Default, Serialize)]
pub struct Stats {
    pub total: RunTotals,
    /// By ISO week, such as `2026-W09`.
    pub by_week: BTreeMap<String, RunTotals>,
    /// By the model's name, or the harness's where the record names no model. A run counts under
    /// each of its models, and a finding under each that reported it.
    pub by_model: BTreeMap<String, RunTotals>,
    pub by_category: BTreeMap<&'static str, FindingCounts>,
    /// The ids of the records that could not be read, and are not counted.
    pub unreadable: Vec<String>,
    /// From [`pull_request_stats`], if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_requests: Option<PullRequestStats>,
}

/// What some runs used, and the findings that they were the first to report.
#[derive(Debug, Default, Serialize)]
pub struct RunTotals {
    pub runs: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` if no run's harness reported a cost.
    pub cost_usd: Option<f64>,
    /// How many of the runs `cost_usd` covers.
    pub runs_with_cost: u64,
    /// How many of those had several models, of which only some reported a cost.
    pub runs_with_partial_cost: u64,
    #[serde(flatten)]
    pub counts: FindingCounts,
}

/// How many findings there were, and what became of them. The last three add up to the first.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct FindingCounts {
    pub findings: u64,
    pub fixed: u64,
    pub dismissed: u64,
    pub left: u64,
}

/// The part of a record that is counted.
struct CountedRun {
    date: Option<Date>,
    /// The model that is credited with findings that do not name one.
    model: String,
    usage: Usage,
    /// The share of each model that answered or cost anything.
    usage_by_model: BTreeMap<String, Usage>,
}

/// Totals the project's records from the day `since` on, which is written like `2026-03-01`.
pub fn stats(launch: &Launch, since: Option<&str>, host: Host<'_>) -> Result<Stats> {
    let since = since.map(parse_date).transpose()?;
    let (project, checkout) = records::locate(launch, host)?;
    let mut stored = records::newest(&project)?;
    stored.reverse();

    let (mut runs, mut ledger, mut unreadable) = (Vec::new(), FindingLedger::default(), Vec::new());
    let costs = records::list_costs(&project)?;
    let cost_only = |record: Record| Ok((CountedRun::of(&record), None));
    let whole = stored.chunks(BATCH_SIZE).map(|batch| (batch, split as Split));
    for (batch, split) in whole.chain(costs.chunks(BATCH_SIZE).map(|it| (it, cost_only as Split))) {
        for (stored, read) in batch.iter().zip(read_all(batch, split, host.cancel)?) {
            match read {
                Ok((run, review)) => {
                    if let Some(review) = review {
                        ledger.add(runs.len(), &review);
                    }
                    runs.push(run);
                }
                Err(failure) => {
                    if unreadable.len() < MAX_NAMED_RECORDS {
                        host.warn(format!("{}; it is not counted", failure.message));
                    }
                    unreadable.push(stored.id.clone());
                }
            }
        }
    }
    if unreadable.len() > MAX_NAMED_RECORDS {
        let count = counted(unreadable.len(), "record");
        host.warn(format!("{count} in all cannot be read; `--format json` lists them"));
    }

    let root = checkout.as_ref().map_or(&*project, Repository::root);
    let dismissals = learned::read(root).unwrap_or_else(|failure| {
        host.warn(format!("{}; its dismissals are not counted", failure.message));
        Vec::new()
    });
    let applied = fix::applied_ids(&project, &launch.env).unwrap_or_else(|failure| {
        host.warn(format!("{}; its fixes are not counted", failure.message));
        HashSet::new()
    });
    let fates = ledger.fates().map(|(run, finding, fate)| {
        let fate = if dismissals.iter().any(|entry| entry.rule().matches(finding)) {
            FindingFate::Dismissed
        } else if applied.contains(&finding.id) {
            FindingFate::Fixed
        } else {
            fate
        };
        (run, finding, fate)
    });
    Ok(Stats { unreadable, ..total(&runs, fates, since) })
}

fn parse_date(text: &str) -> Result<Date> {
    text.trim().parse().map_err(|_| {
        Failure::usage(format!("`{}` is not a date", excerpt(text, 40)))
            .hint("write it as year-month-day, such as `2026-03-01`")
    })
}

type ReadRecord = Result<(CountedRun, Option<RecordedReview>)>;
/// A function that extracts the counted data from a record.
type Split = fn(Record) -> ReadRecord;

/// Reads the records on all cores, and keeps their order.
fn read_all(stored: &[Stored], split: Split, cancel: &Cancel) -> Result<Vec<ReadRecord>> {
    cancel.check()?;
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(8);
    let read = |part: &[Stored]| -> Vec<ReadRecord> {
        part.iter().map(|stored| split(stored.load()?)).collect()
    };
    Ok(std::thread::scope(|scope| {
        let parts = stored.chunks(stored.len().div_ceil(threads));
        let workers: Vec<_> = parts.map(|part| scope.spawn(move || read(part))).collect();
        let joined = workers.into_iter().map(std::thread::ScopedJoinHandle::join);
        joined.flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    }))
}

fn split(record: Record) -> ReadRecord {
    let run = CountedRun::of(&record);
    let review = match record.kind().has_findings().then(|| record.result()).transpose()? {
        Some(Output::Review(review)) => Some(RecordedReview::new(record, review)),
        _ => None,
    };
    Ok((run, review))
}

impl CountedRun {
    fn of(record: &Record) -> Self {
        let model = record.model.clone().unwrap_or_else(|| record.harness.clone());
        let mut usage_by_model = BTreeMap::<String, Usage>::new();
        for one in record.models.iter().filter(|it| it.answers > 0 || it.usage.total_tokens > 0) {
            *usage_by_model.entry(one.name().to_owned()).or_default() += one.usage.spent;
        }
        if usage_by_model.is_empty() {
            usage_by_model.insert(model.clone(), record.usage.spent);
        }
        let date = record.timestamp.get(..10).and_then(|date| date.parse().ok());
        Self { date, model, usage: record.usage.spent, usage_by_model }
    }
}

/// Adds up the runs and findings. `fates` gives each finding with the index of the run that first
/// reported it.
fn total<'a>(
    runs: &[CountedRun],
    fates: impl Iterator<Item = (usize, &'a Finding, FindingFate)>,
    since: Option<Date>,
) -> Stats {
    let mut stats = Stats::default();
    let mut counts = vec![FindingCounts::default(); runs.len()];
    for (run, finding, fate) in fates.filter(|&(run, ..)| runs[run].date >= since) {
        counts[run].count(fate);
        stats.by_category.entry(finding.category.name()).or_default().count(fate);
        let models = match finding.reported_by.as_slice() {
            [] => std::slice::from_ref(&runs[run].model),
            models => models,
        };
        for model in models {
            stats.by_model.entry(model.clone()).or_default().counts.count(fate);
        }
    }
    for (run, counts) in runs.iter().zip(counts).filter(|(run, _)| run.date >= since) {
        let week = run.date.map_or("unknown".into(), |date| date.strftime("%G-W%V").to_string());
        let priced = run.usage_by_model.values().filter(|usage| usage.cost_usd.is_some()).count();
        for totals in [&mut stats.total, stats.by_week.entry(week).or_default()] {
            totals.add(run.usage, counts);
            totals.runs_with_partial_cost +=
                u64::from((1..run.usage_by_model.len()).contains(&priced));
        }
        for (model, &usage) in &run.usage_by_model {
            stats.by_model.entry(model.clone()).or_default().add(usage, FindingCounts::default());
        }
    }
    stats
}

impl RunTotals {
    fn add(&mut self, usage: Usage, counts: FindingCounts) {
        self.runs += 1;
        self.input_tokens = self.input_tokens.saturating_add(usage.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(usage.output_tokens);
        if let Some(cost) = usage.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
            self.runs_with_cost += 1;
        }
        self.counts.findings += counts.findings;
        self.counts.fixed += counts.fixed;
        self.counts.dismissed += counts.dismissed;
        self.counts.left += counts.left;
    }
}

impl FindingCounts {
    fn count(&mut self, fate: FindingFate) {
        self.findings += 1;
        match fate {
            FindingFate::Fixed => self.fixed += 1,
            FindingFate::Dismissed => self.dismissed += 1,
            FindingFate::Left => self.left += 1,
        }
    }
}
