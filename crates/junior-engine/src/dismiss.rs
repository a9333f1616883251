//! Remembers that a finding of an earlier review is wrong or unwanted.

use std::path::Path;

use junior_base::text::excerpt;
use junior_base::{Environment, Failure, Result};
use junior_change::{Repository, Revision, Side};
use junior_project::learned::{self, Dismissal, LEARNED_FILE};
use junior_review::Finding;
use junior_review::check::{base_id, lines_by_id};
use junior_settings::scalar::listed;
use serde::Serialize;

use crate::records::{self, Record};
use crate::{Host, Launch, Output};

/// How many of the newest records are searched for an id.
const MAX_SEARCHED_RECORDS: usize = 50;
/// The minimum length of an abbreviated finding id.
const MIN_ID_CHARS: usize = 4;

/// What [`dismiss`] did.
#[derive(Debug, Clone, Serialize)]
pub struct DismissReport {
    /// The file that holds the entry, from the repository's root.
    pub file: &'static str,
    /// False if the finding was dismissed already. `entry` is then the earlier entry.
    pub added: bool,
    pub entry: Dismissal,
    /// The id of the record that the finding is from.
    pub run: String,
    pub finding: Finding,
}

/// Adds the finding with this id to `.junior/learned.yaml`, so that later reviews hide it. Nothing
/// is written if the id is unknown, or the code that it names has changed.
pub fn dismiss(launch: &Launch, id: &str, reason: &str, host: Host<'_>) -> Result<DismissReport> {
    let (project, checkout) = records::locate(launch, host)?;
    let (record, finding) = find_finding(&project, &id.trim().to_lowercase(), host)?;
    dismiss_finding(checkout.as_ref(), &record, finding, reason, &launch.env, host)
}

/// As [`dismiss`], for a front end that has the finding and its record at hand.
pub fn dismiss_finding(
    checkout: Option<&Repository>,
    record: &Record,
    finding: Finding,
    reason: &str,
    env: &Environment,
    host: Host<'_>,
) -> Result<DismissReport> {
    let checkout = checkout.filter(|checkout| !checkout.is_bare()).ok_or_else(|| {
        Failure::usage("dismissals are kept in the project's repository, and there is none here")
            .hint("run `junior dismiss` in a checkout of the project")
    })?;
    ensure_current(record, &finding, checkout)?;
    let entry = Dismissal::of_finding(&finding, reason)?;
    let earlier = learned::add(checkout.root(), &entry, env)?;
    if checkout.snapshot(Revision::WorkingTree).read_bytes(LEARNED_FILE)?.is_none() {
        host.warn(format!(
            "git ignores `{LEARNED_FILE}`, so only you have it; share it with `git add --force`"
        ));
    }
    let (added, entry) = (earlier.is_none(), earlier.unwrap_or(entry));
    Ok(DismissReport { file: LEARNED_FILE, added, entry, run: record.id.clone(), finding })
}

/// The finding whose id is `id` or starts with it, in the newest review that has one.
fn find_finding(project: &Path, id: &str, host: Host<'_>) -> Result<(Record, Finding)> {
    let shown = excerpt(id, 40);
    for record in records::readable(project, host)?.take(MAX_SEARCHED_RECORDS) {
        let Ok(Output::Review(review)) = record.result() else { continue };
        let hidden = review.dismissed.iter().map(|dismissed| &dismissed.finding);
        let starts_so = |finding: &&Finding| id.len() >= MIN_ID_CHARS && finding.id.starts_with(id);
        let matches: Vec<_> = review.comments.iter().chain(hidden).filter(starts_so).collect();
        match (matches.iter().find(|finding| finding.id == id), &matches[..]) {
            (Some(&finding), _) | (None, &[finding]) => return Ok((record, finding.clone())),
            (None, []) => {}
            (None, _) => {
                let ids = listed(matches.iter().map(|finding| &finding.id));
                return Err(Failure::usage(format!("several findings' ids start with `{shown}`"))
                    .hint(format!("name one of {ids}")));
            }
        }
    }
    Err(Failure::usage(format!("no recent review has a finding with the id `{shown}`")).hint(
        "`junior runs show last --format json` lists the last review's findings with their ids",
    ))
}

/// Fails if the finding's line has changed in the working tree. An id is derived from the line's
/// text, so the dismissal would then hide nothing. Findings from a pull request or a piped diff are
/// not checked, because that code need not be checked out.
fn ensure_current(record: &Record, finding: &Finding, checkout: &Repository) -> Result<()> {
    let is_of_checkout = record.reviewed.is_some() && record.pull_request.is_none();
    let is_on_a_line = finding.side == Side::New && finding.line_number.is_some();
    let Some(path) = finding.file_path.as_ref().filter(|_| is_of_checkout && is_on_a_line) else {
        return Ok(());
    };
    let text = checkout.snapshot(Revision::WorkingTree).read(path)?.unwrap_or_default();
    if lines_by_id(path, &text).contains_key(base_id(&finding.id)) {
        return Ok(());
    }
    let (id, file) = (listed([&finding.id]), listed([path]));
    Err(Failure::usage(format!("the finding {id} is stale: its line in {file} has changed"))
        .hint("run `junior run` again, and dismiss the finding if it comes back"))
}
