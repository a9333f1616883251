//! Warns of settings that can have no effect: a glob that matches no file in the project, and an
//! `ignore` rule that no finding can match.

use junior_base::text::counted;
use junior_change::Change;
use junior_review::compose::Globs;
use junior_review::filter::IgnoreRule;
use junior_settings::Settings;
use junior_settings::scalar::listed;

use crate::{Files, Host};

/// The most patterns that one warning names, and the most rules that are checked.
const MAX_NAMED: usize = 5;
const MAX_RULES: usize = 1000;

pub(crate) fn warn(settings: &Settings, change: &Change, files: &Files, host: Host<'_>) {
    if change.files.is_empty() {
        return;
    }
    let changed = change.files.iter().flat_map(|file| [file.path.as_str(), file.path_before()]);
    let changed: Vec<&str> = changed.collect();
    let check = |key: &str, lists: &mut dyn Iterator<Item = Globs>| {
        let mut unmatched = Vec::new();
        for globs in lists.take(MAX_RULES) {
            // List the project's files only if some glob matches none of the changed files.
            if globs.unmatched(changed.iter().copied()).next().is_some()
                && let Ok(project) = files.after.files()
            {
                let paths = changed.iter().copied().chain(project.iter().map(String::as_str));
                unmatched.extend(globs.unmatched(paths).take(MAX_NAMED + 1).map(str::to_owned));
            }
            if unmatched.len() > MAX_NAMED {
                break;
            }
        }
        if !unmatched.is_empty() {
            host.warn(format!(
                "in `{key}`, no file in the project matches {}{}; a glob starts at the project's \
                 root, as in `src/**/*.py`",
                listed(unmatched.iter().take(MAX_NAMED)),
                if unmatched.len() > MAX_NAMED { " and others" } else { "" },
            ));
        }
    };
    let (context, ignore) = (&settings.context, &settings.output.ignore);
    check("context.include", &mut Globs::new(&context.include).into_iter());
    check("context.exclude", &mut Globs::new(&context.exclude).into_iter());
    check("context.rules", &mut context.rules.iter().flat_map(|rule| Globs::new(&rule.paths)));
    check("output.ignore", &mut ignore.iter().filter_map(IgnoreRule::paths).cloned());
    let mut defects = ignore.iter().filter_map(IgnoreRule::defect);
    for defect in defects.by_ref().take(MAX_NAMED) {
        host.warn(format!("an `ignore` rule can never match: {defect}"));
    }
    if let more @ 1.. = defects.count() {
        host.warn(format!("{} can never match", counted(more, "more `ignore` rule")));
    }
}
