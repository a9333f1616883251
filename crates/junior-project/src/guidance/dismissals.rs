//! Applies `.junior/learned.yaml` to a review.

use junior_base::text::counted;
use junior_base::{Environment, Result};
use junior_review::compose::dismissals_prompt;

use super::Guidance;
use super::source::GuidanceSource;
use crate::learned::{self, Dismissal, LEARNED_FILE};
use crate::{Reporter, Trust};

/// The maximum number of dismissals that are sent to the model. The newest relevant ones are
/// chosen.
const MAX_SENT_ENTRIES: usize = 40;

/// Hides the dismissed findings, and tells the model of those that concern the changed `paths`.
pub(super) fn add(
    guidance: &mut Guidance,
    source: &GuidanceSource<'_>,
    paths: &[&str],
    env: &Environment,
    reporter: &dyn Reporter,
) -> Result<()> {
    let entries = trusted_entries(source, env, reporter)?;
    let concerns = |entry: &&Dismissal| paths.iter().any(|path| entry.rule().covers(path));
    let notes: Vec<_> = entries.iter().filter(concerns).map(Dismissal::note).collect();
    if !notes.is_empty() {
        let newest = &notes[notes.len().saturating_sub(MAX_SENT_ENTRIES)..];
        guidance.prompts.push(dismissals_prompt(newest));
    }
    guidance.ignore.extend(entries.iter().map(|entry| entry.rule().clone()));
    Ok(())
}

/// Returns the dismissals in the trusted revision. On the user's machine, their own dismissals also
/// count, committed or not. Those that someone else added to the branch do not.
fn trusted_entries(
    source: &GuidanceSource<'_>,
    env: &Environment,
    reporter: &dyn Reporter,
) -> Result<Vec<Dismissal>> {
    let trusted = source.trusted_text(LEARNED_FILE)?.unwrap_or_default();
    let root = match source.trust {
        Trust::OwnMachine { repository, .. } if !repository.is_bare() => repository.root(),
        _ => return learned::parse(&trusted),
    };
    let Some(working) = learned::read_from_disk(root)? else { return learned::parse(&trusted) };
    let mut entries = learned::parse(&working)?;
    if working == trusted {
        return Ok(entries);
    }
    // Tolerate invalid earlier versions, because the user may be repairing the file. If the merged
    // version is invalid, no entry counts as merged. If the committed version is invalid, every
    // entry is treated as committed.
    let merged = learned::parse(&trusted).unwrap_or_default();
    let committed = learned::parse(&source.committed_text(LEARNED_FILE)?.unwrap_or_default()).ok();
    let count = entries.len();
    entries.retain(|entry| {
        merged.contains(entry)
            || committed.as_ref().is_some_and(|committed| !committed.contains(entry))
            || entry.was_made_here(root, env)
    });
    if entries.len() < count {
        reporter.warn(&format!(
            "ignoring {} that the commits under review add to `{LEARNED_FILE}`; a dismissal counts \
             once it is merged, or with `--trust-change`",
            counted(count - entries.len(), "dismissal")
        ));
    }
    Ok(entries)
}
