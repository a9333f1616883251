//! `junior fix --agent`: a model writes the fixes that have no replacement.
//!
//! ```text
//! replacements ─▶ ask for edits ─▶ check ─▶ review again ─▶ apply
//!                       ▲────────────╯ twice at most
//! ```
//!
//! Each call is a job of the one pipeline. Until the last step, the fixes exist only in memory, in
//! the check's throwaway copy and in a patch file outside the project.

mod check;
mod cost;
mod report;

use std::sync::Arc;

use junior_base::{Digest, Failure, Result, write_atomic};
use junior_change::{Repository, Revision};
use junior_review::Finding;
use junior_review::compose::fixing::FixAssignment;
use junior_review::track::FileLines;

pub use self::check::FixCheck;
use self::cost::FixCost;
pub use self::report::{AgentEntry, AgentReport, CheckReport};
use super::edited_tree::EditedTree;
use super::plan::{FixPlan, chosen};
use super::replacement::review_of;
use super::work_file::WorkFile;
use super::{FixHistory, FixStatus, ProposedFix};
use crate::collect::gather;
use crate::records::{self, Record};
use crate::redact::Redactor;
use crate::task::FixRound;
use crate::{
    Host, Job, JobOptions, Launch, Outcome, PreviewCache, Runbook, Services, Target, Task,
};

/// How many times fixes that fail the check go back to the model.
const MAX_RETRIES: usize = 2;

/// Fixes that have been written, checked and reviewed. The project is not touched until
/// [`AgentFix::apply`].
pub struct AgentFix {
    pub report: AgentReport,
    /// The patch with its secrets masked.
    pub patch: Vec<u8>,
    job: Job,
    /// The commit that the reviewed change starts from.
    base: Option<String>,
    tree: EditedTree,
    /// The record of the second review, which is stored when the fixes are applied.
    review: Option<Record>,
    records_runs: bool,
    cost: FixCost,
}

impl AgentFix {
    /// Fixes the findings of `record` that have these ids, or all its open ones if there are none.
    /// Fixes that fail the check are returned unreviewed, with that in their report.
    pub fn write(
        launch: Launch,
        record: &Record,
        ids: &[String],
        check: Option<&FixCheck>,
        services: &Services<'_>,
    ) -> Result<Self> {
        Self::new(launch, record, ids, check, PreviewCache::Read, services)
    }

    /// Like [`Self::write`], but for a dry run. It caches the model's answers, so that a following
    /// [`Self::write`] reuses them at no cost.
    pub fn preview(
        launch: Launch,
        record: &Record,
        ids: &[String],
        check: Option<&FixCheck>,
        services: &Services<'_>,
    ) -> Result<Self> {
        Self::new(launch, record, ids, check, PreviewCache::Write, services)
    }

    fn new(
        launch: Launch,
        record: &Record,
        ids: &[String],
        check: Option<&FixCheck>,
        preview_cache: PreviewCache,
        services: &Services<'_>,
    ) -> Result<Self> {
        let (runbook, publish) = (Some(Runbook::Review), Some(false));
        let launch = launch.with(JobOptions { runbook, publish, ..JobOptions::default() })?;
        let mut job = Job { preview_cache, ..Job::resolve(&launch, services.host)? };
        // The fixes are for the checkout, whatever pull request the environment names.
        job.setup.pull_request = None;
        // A linter's report is about the code before the fixes.
        job.setup.instructions.settings.context.sarif.clear();
        let records_runs = std::mem::take(&mut job.setup.instructions.settings.output.record);
        let (root, checkout) = (job.setup.project_dir(), job.setup.repository()?);

        let review = review_of(record)?;
        let findings = chosen(&review, ids)?;
        let plan = FixPlan::of(record, &findings, false, root, Some(checkout))?;
        let tree = EditedTree::new(root, &plan.edits());
        let mut report = AgentReport { run: record.id.clone(), ..AgentReport::default() };
        for mut fix in plan.into_report().fixes {
            if matches!(fix.status, FixStatus::NoReplacement | FixStatus::Overlapping) {
                fix.status = FixStatus::NotFixed;
            }
            report.fixes.push(AgentEntry { fix, cured: None, note: None });
        }
        let base = base_of(record, checkout)?;
        let mut fix = Self {
            report,
            patch: Vec::new(),
            job,
            base,
            tree,
            review: None,
            records_runs,
            cost: FixCost::default(),
        };
        fix.ensure_current(record, &findings)?;
        let done = fix.write_and_check(record, &findings, check, services).and_then(|passed| {
            if passed && fix.has_changes() { fix.review_again(record, services) } else { Ok(()) }
        });
        done.inspect_err(|failure| {
            if failure.is_waiting() {
                // The next relay run reads the same answers and counts their cost, so do not count
                // it now.
                fix.cost.discard_file();
            } else {
                fix.tell_where_kept(services.host);
            }
        })?;
        Ok(fix)
    }

    pub fn has_changes(&self) -> bool {
        !self.tree.is_empty()
    }

    pub fn failed_check(&self) -> bool {
        self.report.check.as_ref().is_some_and(|check| !check.passed)
    }

    /// Whether secrets were masked in [`Self::patch`], in which case `git apply` would reject it.
    pub fn is_masked(&self) -> bool {
        self.tree.patch().is_ok_and(|patch| patch != self.patch)
    }

    /// Writes all the fixes or none, and records their review as the newest run.
    pub fn apply(&mut self, host: Host<'_>) -> Result<()> {
        let root = self.job.setup.project_dir();
        let ready = self.report.fixes.iter().filter(|entry| entry.fix.status == FixStatus::Ready);
        let ids = ready.map(|entry| entry.fix.id.clone()).collect();
        let mut history = FixHistory::open(root, &self.job.setup.env)?;
        host.cancel.check()?;
        self.tree.apply(ids, &mut history)?;
        self.report.mark_ready_as(FixStatus::Applied);
        self.report.files = self.tree.contents().map(|(name, _)| name.to_owned()).collect();
        if let Some(record) = self.review.take().filter(|_| self.records_runs) {
            let mut record = self.cost.charged_to(record);
            let stored = records::store(root, &mut record).inspect(|_| self.cost.discard_file());
            if let Err(failure) = stored.and_then(|_| history.add_review(&record.id)) {
                host.warn(format!("the review of the fixes is not recorded: {failure}"));
            }
        }
        self.discard_patch_file();
        Ok(())
    }

    /// Passes the fixes to `store`, to be applied later. If that succeeds, deletes the patch file.
    pub fn hand_over(
        &mut self,
        store: impl FnOnce(&Self, ProposedFix) -> Result<()>,
    ) -> Result<()> {
        self.tree.proposed().and_then(|fix| store(self, fix)).map(|()| self.discard_patch_file())
    }

    pub fn decline(&mut self) {
        self.report.mark_ready_as(FixStatus::Declined);
    }

    /// Says where the patch is, so that fixes that were paid for and not applied are not lost.
    pub fn tell_where_kept(&self, host: Host<'_>) {
        match &self.report.patch_file {
            Some(path) => host.warn(format!(
                "the fixes are not applied; `git apply` takes the patch in `{}`",
                path.display()
            )),
            None if self.patch.is_empty() => {}
            None => host.warn(format!(
                "no place on disk would take the patch, so here it is:\n{}",
                String::from_utf8_lossy(&self.patch)
            )),
        }
    }

    /// Fails if a finding that the model is to fix is on code that has changed since the review.
    fn ensure_current(&self, record: &Record, findings: &[&Finding]) -> Result<()> {
        for finding in findings.iter().filter(|finding| self.is_open(finding)) {
            let Some((path, lines)) =
                finding.file_path.as_ref().zip(record.reviewed_lines.get(&finding.id))
            else {
                continue;
            };
            let visible = self.job.setup.repository()?.snapshot(Revision::WorkingTree);
            if visible.read(path)?.is_none_or(|text| lines.find(&FileLines::new(&text)).is_none()) {
                return Err(Failure::usage(format!(
                    "cannot fix `{}`: that code in `{path}` is no longer what was reviewed",
                    finding.id
                ))
                .hint(
                    "nothing was changed; review again with `junior run`, or name other findings",
                ));
            }
        }
        Ok(())
    }

    /// Has the model write the fixes, runs the check, and sends failures back to the model. Returns
    /// `false` if the check still fails.
    fn write_and_check(
        &mut self,
        record: &Record,
        findings: &[&Finding],
        check: Option<&FixCheck>,
        services: &Services<'_>,
    ) -> Result<bool> {
        let host = services.host;
        // Gather quietly. The change is needed here only to learn which secrets to mask.
        self.job.target = self.target();
        let gathered = gather(&self.job, host.quiet())?;
        let redactor = &gathered.redactor;
        self.keep_patch(redactor)?;
        let (attempted, open): (Vec<_>, Vec<_>) =
            findings.iter().map(|finding| (*finding).clone()).partition(|it| !self.is_open(it));
        if !open.is_empty() {
            let open = open.into_iter().map(|finding| self.relocated(finding, record)).collect();
            self.ask(FixAssignment { open, attempted, ..FixAssignment::default() }, services)?;
        }
        let Some(check) = check.filter(|_| self.has_changes()) else { return Ok(true) };
        for runs in 1.. {
            let output = check.run(&self.tree, &self.job, redactor, host)?;
            self.report.check =
                Some(CheckReport { passed: output.is_none(), runs, output: output.clone() });
            if output.is_none() || runs > MAX_RETRIES {
                break;
            }
            host.note("the check failed, so the fixes go back to the model");
            let attempted = findings.iter().filter(|finding| !self.is_open(finding));
            let attempted = attempted.map(|it| self.relocated((*it).clone(), record)).collect();
            let failed = self.tree.clone();
            let assignment =
                FixAssignment { attempted, failed_check: output, ..FixAssignment::default() };
            self.ask(assignment, services)?;
            if self.tree == failed || !self.has_changes() {
                break;
            }
        }
        Ok(!self.failed_check())
    }

    /// Makes one call, and adds its edits to the fixes so far.
    fn ask(&mut self, mut assignment: FixAssignment, services: &Services<'_>) -> Result<()> {
        assignment.patch = String::from_utf8_lossy(&self.patch).into_owned();
        let asked = assignment.open.iter().map(|finding| finding.id.clone()).collect::<Vec<_>>();
        let round = Arc::new(FixRound { assignment, tree: self.tree.clone() });
        let Some(outcome) = self.run(Task::Fix(Arc::clone(&round)), services)? else {
            return Ok(());
        };
        let (answer, tree) =
            round.read(&outcome.record.output, &outcome.gathered).map_err(|why| {
                Failure::usage(format!("a file was edited in the meantime: {why}"))
                    .hint(self.job.setup.keep(&outcome.result))
            })?;
        self.tree = tree;
        let (redactor, has_changes) = (&outcome.gathered.redactor, self.has_changes());
        for entry in &mut self.report.fixes {
            let claim = answer.claims.iter().find(|claim| claim.id == entry.fix.id);
            if let Some(claim) = claim {
                entry.note = Some(redactor.all(&claim.note)).filter(|note| !note.is_empty());
                if claim.is_fixed && asked.contains(&claim.id) {
                    entry.fix.status = FixStatus::Ready;
                }
            }
        }
        if !has_changes {
            self.report.mark_ready_as(FixStatus::NotFixed);
        }
        (self.keep_patch(redactor))
            .map_err(|failure| failure.also(self.job.setup.keep(&outcome.result)))
    }

    fn review_again(&mut self, record: &Record, services: &Services<'_>) -> Result<()> {
        let earlier = (review_of(record)?, record);
        let Some(mut outcome) = self.run(Task::Review(None), services)? else {
            // The fixes revert the whole change, so there is nothing left to review.
            for entry in &mut self.report.fixes {
                entry.cured = Some(entry.fix.status != FixStatus::NotFixed);
            }
            return Ok(());
        };
        if let Some(failure) = outcome.failures.pop() {
            return Err(failure);
        }
        let later = (&review_of(&outcome.record)?, &outcome.record);
        self.report.compare(earlier, later, &outcome.gathered.subject.change);
        self.review = Some(outcome.record);
        Ok(())
    }

    /// Runs a task on the change with the fixes so far. All the runs share one token budget.
    fn run(&mut self, task: Task, services: &Services<'_>) -> Result<Option<Outcome>> {
        (self.job.task, self.job.target) = (task, self.target());
        let outcome = crate::run(&self.job, services)?;
        let spent = outcome.as_ref().map(|it| it.record.usage.spent).unwrap_or_default();
        self.report.usage += spent;
        if let Some(Outcome { record, .. }) = &outcome {
            self.cost.add(record);
            let stored =
                self.records_runs.then(|| self.cost.store(self.job.setup.project_dir(), record));
            if let Some(Err(failure)) = stored {
                services.host.warn(format!("the cost of the fix is not recorded: {failure}"));
            }
        }
        if let Some(left) = &mut self.job.setup.instructions.settings.llm.max_total_tokens {
            *left = left.saturating_sub(spent.total_tokens()).max(1);
        }
        Ok(outcome)
    }

    fn target(&self) -> Target {
        Target::Edited { base: self.base.clone(), files: self.tree.texts() }
    }

    /// Whether the finding has no fix yet.
    fn is_open(&self, finding: &Finding) -> bool {
        let mut fixes = self.report.fixes.iter().map(|entry| &entry.fix);
        fixes.any(|fix| fix.id == finding.id && fix.status == FixStatus::NotFixed)
    }

    /// The finding with the line that its code is on now, where that can be found.
    fn relocated(&self, finding: Finding, record: &Record) -> Finding {
        let line = finding.file_path.as_ref().and_then(|path| {
            let on_disk = || WorkFile::open(self.job.setup.project_dir(), path).ok();
            let text = self.tree.texts().remove(path);
            let text = text.or_else(|| Some(on_disk()?.source.text().into()))?;
            let lines = record.reviewed_lines.get(&finding.id)?.find(&FileLines::new(&text))?;
            u32::try_from(lines.start + 1).ok()
        });
        Finding { line_number: line.or(finding.line_number), ..finding }
    }

    /// Saves the unmasked patch to a file that only the user can read, and deletes the previous
    /// one.
    fn keep_patch(&mut self, redactor: &Redactor) -> Result<()> {
        let patch = self.tree.patch()?;
        self.patch = self.tree.masked_patch(redactor)?;
        let name = format!("junior-{}.patch", &Digest::new().part(&patch).hex()[..12]);
        let env = &self.job.setup.env;
        let folders = [env.state_dir().map(|state| state.join("fixes")), env.path("TMPDIR")];
        let mut paths = folders.into_iter().flatten().map(|folder| folder.join(&name));
        let kept = paths.find(|path| !patch.is_empty() && write_atomic(path, &patch).is_ok());
        if kept != self.report.patch_file {
            self.discard_patch_file();
            self.report.patch_file = kept;
        }
        Ok(())
    }

    fn discard_patch_file(&mut self) {
        if let Some(path) = self.report.patch_file.take() {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// The commit that the reviewed change starts from. If the record does not say, as for a piped
/// diff, it is the last commit.
fn base_of(record: &Record, checkout: &Repository) -> Result<Option<String>> {
    match record.reviewed {
        Some(_) => Ok(record.base_commit.clone()),
        None => checkout.resolve("HEAD"),
    }
}
