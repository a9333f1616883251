//! Reads the SARIF files that `--sarif` names, and chooses the results that join a review.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use junior_base::text::{counted, decode, excerpt, grouped};
use junior_base::{Failure, Result, read_at_most};
use junior_change::{Change, Contents, Revision};
use junior_review::compose::Selection;
use junior_review::linters::{self, ProjectPaths, SarifReport};
use junior_review::{Finding, FindingSource, NotReviewed, Omission};

use crate::{Gathered, Host, Job, Target};

const MAX_REPORT_MIB: u64 = 128;

/// A linter's report, and where it was read from.
#[derive(Clone)]
pub(crate) struct ReportFile {
    path: PathBuf,
    report: SarifReport,
}

/// What the linters add to a review.
#[derive(Clone, Default)]
pub(crate) struct LinterFindings {
    pub findings: Vec<Finding>,
    /// The names of the linters whose runs all finished.
    pub tools: BTreeSet<String>,
}

/// Reads the `--sarif` reports. It fails on a missing or invalid one, before any model is paid for.
pub(crate) fn read(job: &Job, host: Host<'_>) -> Result<Vec<ReportFile>> {
    let (settings, mut reports) = (job.settings(), Vec::new());
    if !settings.context.sarif.is_empty() && !job.task.is_review() {
        host.warn(format!("`{}` is not a review, so `--sarif` is not used", settings.runbook));
        return Ok(reports);
    }
    for path in settings.context.sarif.iter().cloned() {
        let named = path.clone();
        // It may be a pipe, as in `--sarif <(ruff check …)`.
        let report = match host.cancel.detach(move || read_at_most(&named, MAX_REPORT_MIB))? {
            Ok(bytes) => SarifReport::read(&decode(&bytes)),
            Err(error) => Err(error.to_string()),
        };
        let report = report.map_err(|why| {
            Failure::usage(format!("cannot use the SARIF file `{}`: {why}", name(job, &path)))
                .hint("have the linter write SARIF 2.1.0 there before junior runs")
        })?;
        reports.push(ReportFile { path, report });
    }
    Ok(reports)
}

/// Returns the linter results that are on changed lines of files that `selection` does not skip. On
/// a pull request it uses the whole diff, even in an incremental review, so that a result that has
/// disappeared can be treated as fixed.
pub(crate) fn place(
    job: &Job,
    gathered: &Gathered,
    selection: &mut Selection,
    host: Host<'_>,
) -> Result<LinterFindings> {
    if gathered.reports.is_empty() {
        return Ok(LinterFindings::default());
    }
    let (change, contents): (&Change, &dyn Contents) = match job.setup.pull_request() {
        Some(request) if matches!(job.target, Target::PullRequest) => {
            (&request.whole()?.change, request.whole()?)
        }
        _ => (&gathered.subject.change, &gathered.files),
    };
    let mut files = gathered.reports.clone();
    for file in &files {
        keep_out_of_change(job, gathered, (change, &mut *selection), &file.path)?;
    }
    let (listed, root) = (gathered.files.after.files()?, job.setup.project_dir());
    let known = listed.iter().chain(change.files.iter().map(|file| &file.path));
    let known: HashSet<&str> = known.map(String::as_str).collect();
    let mut tools: BTreeSet<String> = files.iter().flat_map(ReportFile::tools).collect();
    for file in &mut files {
        let folder = file.path.parent().and_then(|it| it.canonicalize().ok()).unwrap_or_default();
        let folders = &[&*folder, &*job.settings().context.project_dir];
        let has_file = &|path: &str| known.contains(path);
        let found = file.report.resolve_paths(&ProjectPaths { root, folders, has_file });
        let name = name(job, &file.path);
        if found == 0 && file.report.result_count() > 0 {
            host.warn(format!(
                "no result in `{name}` names a file of the project; run the linter at its root"
            ));
            file.tools().for_each(|tool| _ = tools.remove(&tool));
        }
        for run in file.report.runs.iter().filter(|run| !run.is_complete) {
            host.warn(format!("`{name}` says that `{}` did not finish its run", run.tool));
            tools.remove(&run.tool);
        }
    }
    let skipped = selection.left_out.iter().filter(|file| file.kind == Omission::Skipped);
    let skipped: HashSet<&str> = skipped.map(|file| file.path.as_str()).collect();
    let reports = || files.iter().map(|file| &file.report);
    let mut findings = linters::place(reports(), change, contents, |path| skipped.contains(path))?;
    for finding in &mut findings {
        let Finding { message, quote, suggestion, source, .. } = finding;
        let rule = match source {
            Some(FindingSource::Linter { rule, .. }) => rule.as_mut(),
            _ => None,
        };
        for text in [Some(message), quote.as_mut(), suggestion.as_mut(), rule].into_iter().flatten()
        {
            *text = gathered.redactor.mask_credentials(std::mem::take(text));
        }
    }
    let all = counted(reports().map(SarifReport::result_count).sum(), "linter result");
    host.note(format!("taking {} of {all} into the review", grouped(findings.len() as u64)));
    Ok(LinterFindings { findings, tools })
}

/// Handles a report that is itself among the changed files. On a pull request and in CI that is an
/// error, because a change must not supply its own report or replace it with a link. Elsewhere the
/// report is only excluded from the review.
fn keep_out_of_change(
    job: &Job,
    gathered: &Gathered,
    (change, selection): (&Change, &mut Selection),
    report: &Path,
) -> Result<()> {
    let unfollowed =
        |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let root = job.setup.project_dir().canonicalize().unwrap_or_default();
    let places = report.ancestors().filter_map(unfollowed).chain(report.canonicalize());
    let names: Vec<PathBuf> =
        places.filter_map(|place| Some(place.strip_prefix(&root).ok()?.to_owned())).collect();
    let is_report = |path: &str| names.iter().any(|name| name == Path::new(path));
    let is_committed = matches!(gathered.files.after.revision(), Revision::Commit(_));
    if is_committed
        && job.setup.trust().revision().is_some()
        && let Some(file) = change.files.iter().find(|file| is_report(&file.path))
    {
        return Err(Failure::usage(format!(
            "cannot use the SARIF file `{}`: the change under review supplies `{}`",
            name(job, report),
            excerpt(&file.path, 200)
        ))
        .hint("have the linter write its report outside the checkout"));
    }
    let path = |index: usize| &gathered.subject.change.files[index].path;
    for index in selection.files.extract_if(.., |index| is_report(path(*index))) {
        let (path, reason) = (path(index).clone(), "a linter's report".into());
        selection.left_out.push(NotReviewed { path, reason, kind: Omission::Skipped });
    }
    Ok(())
}

impl ReportFile {
    fn tools(&self) -> impl Iterator<Item = String> {
        self.report.runs.iter().map(|run| run.tool.clone())
    }
}

/// Formats a path for a message, relative to the project's root if it is inside it.
fn name(job: &Job, path: &Path) -> String {
    excerpt(&path.strip_prefix(job.setup.project_dir()).unwrap_or(path).to_string_lossy(), 300)
}
