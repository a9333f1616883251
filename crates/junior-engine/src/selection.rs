//! Chooses the files to review, and gathers the instructions that apply to them.

use junior_base::{Failure, Result};
use junior_change::{Change, FileDiff};
use junior_project::{Guidance, ReviewedChange, TrustedMarks};
use junior_review::compose::{self, Filter, Globs, Selection};
use junior_settings::Settings;

use crate::instructions::HostReporter;
use crate::pull_request::PullRequest;
use crate::{Files, Host, Setup};

/// The project's rule files may use at most the model's window divided by this.
const RULE_FILES_SHARE: usize = 8;

/// Decides which of the change's files a model reads, and why the others are skipped.
pub(crate) fn select(setup: &Setup, change: &Change, files: &Files) -> Result<Selection> {
    let filter = filter(setup.settings())?;
    let paths = change.files.iter().flat_map(FileDiff::paths);
    let baseline = TrustedMarks::new(setup.trust(), paths, &files.before, &files.after)?;
    compose::select(change, &filter, &baseline)
}

/// The prompts and `ignore` rules for the selected files. `window` is the most characters that the
/// model takes in one request, where that is known.
pub(crate) fn guidance(
    setup: &Setup,
    (change, files): (&Change, &Files),
    selection: &Selection,
    window: Option<usize>,
    host: Host<'_>,
) -> Result<Guidance> {
    let settings = setup.settings();
    let max_rule_chars = if settings.context.project_rules && setup.runbook().has_findings() {
        let share = window.map_or(usize::MAX, |window| window / RULE_FILES_SHARE);
        settings.context.max_rule_chars.min(share)
    } else {
        0
    };
    let Files { before, after } = files;
    let earlier_paths =
        &setup.pull_request().map(PullRequest::paths_of_findings).unwrap_or_default();
    let reviewed =
        ReviewedChange { change, selected: &selection.files, earlier_paths, before, after };
    let reporter = HostReporter::new(host);
    setup.instructions.project.guidance(settings, &reviewed, max_rule_chars, &reporter)
}

/// The settings `include` and `exclude`.
pub(crate) fn filter(settings: &Settings) -> Result<Filter> {
    let (include, exclude) = (&settings.context.include, &settings.context.exclude);
    let filter = Filter { include: Globs::new(include)?, exclude: Globs::new(exclude)? };
    if filter.exclude.is_all_negated() {
        let glob = junior_base::text::excerpt(&exclude[0][1..], 60);
        return Err(Failure::usage("every glob in `context.exclude` starts with `!`").hint(format!(
            "to leave files out, write `--exclude '{glob}'`; to review only those, `--include '{glob}'`"
        )));
    }
    if !filter.include.is_all_negated() {
        return Ok(filter);
    }
    // An include list with only negated globs, such as `--include '!docs/'`, is treated as an
    // exclude list. Otherwise it would bring in files that are normally skipped, such as lock
    // files.
    let left_out = include.iter().map(|glob| glob[1..].to_owned());
    let exclude: Vec<_> = exclude.iter().cloned().chain(left_out).collect();
    Ok(Filter { include: Globs::default(), exclude: Globs::new(&exclude)? })
}
