//! Compares two of junior's comments, and merges them into one. This is the only part of the check
//! for duplicates that reads markers.

use std::collections::HashSet;
use std::fmt::Write;

use junior_review::check::same_fault;
use junior_review::history::{StoredFinding, Weight};
use junior_review::markdown::inert;

use crate::forges::ForgeKind;
use crate::marker::{Marker, SummaryState};
use crate::post::{fit, without_suggestion};
use crate::wrapper::strip;

const ADDITION: &str = "**From another review at the same time:**";
const TOMBSTONE: &str = "superseded";
/// Words that are long enough for `stems` to keep, but too common to show that findings are
/// related.
const COMMON_WORDS: &str = "this that when with from into will than then which there where \
    because could would should does have here never always before after without code line value";

/// The kinds of junior's comments that are checked for duplicates.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum CommentRole {
    /// An inline finding that has not been closed.
    Finding,
    Summary,
    /// A standalone comment, such as the tour, with its name.
    Named(String),
}

/// How similar two findings on the same lines are. The most similar variant comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// The same words on the same code. Their weight or confidence may differ.
    Copy,
    SameFault,
    /// The messages share some words. That is enough to merge them, because merging keeps both
    /// texts.
    Related,
}

pub(super) fn role(body: &str) -> Option<CommentRole> {
    match Marker::read(body)? {
        Marker::Finding(stored) => (!stored.closed).then_some(CommentRole::Finding),
        Marker::Reply(_) | Marker::Newer => None,
        Marker::Summary(_) => Some(CommentRole::Summary),
        Marker::Comment(name) => (name != TOMBSTONE).then_some(CommentRole::Named(name)),
    }
}

pub(super) fn tombstone(forge: ForgeKind) -> String {
    format!("This repeated an earlier comment.{}", Marker::Comment(TOMBSTONE.into()).tail(forge))
}

pub(super) fn likeness(older: &str, younger: &str) -> Option<Likeness> {
    let (one, other) = (finding(older)?, finding(younger)?);
    // A merged comment keeps only the marker of its most serious finding, so the others must be
    // recognised by their text.
    let is_quoted = one.code == other.code && strip(older).contains(strip(younger));
    if one.key() == other.key() || is_quoted {
        return Some(Likeness::Copy);
    }
    if one.side != other.side || [one.weight, other.weight].contains(&Weight::Personal) {
        return None;
    }
    if is_same_fault(&one, &other) {
        return Some(Likeness::SameFault);
    }
    let shared = stems(&one.message).intersection(&stems(&other.message)).count();
    (shared >= if one.category == other.category { 1 } else { 2 }).then_some(Likeness::Related)
}

/// Merges two inline comments. Returns `kept`, followed by the text of `other` if that differs,
/// with the marker of the more serious finding.
pub(super) fn findings(kept: &str, other: &str, forge: ForgeKind) -> String {
    let (Some(own), Some(theirs)) = (finding(kept), finding(other)) else { return kept.into() };
    let (text, addition) = (strip(kept), without_suggestion(strip(other)));
    let is_heavier = weight(&theirs) > weight(&own);
    let is_said = text.contains(&addition) || (own.message == theirs.message && !is_heavier);
    if is_said && !is_heavier {
        return kept.into();
    }
    let text = if is_said { text.into() } else { format!("{text}\n\n{ADDITION}\n\n{addition}") };
    fit(&text, &Marker::Finding(if is_heavier { theirs } else { own }).tail(forge), forge)
}

/// Merges two summaries into one that has the findings of both and blocks if either does. Returns
/// `kept` unchanged if `other` adds nothing.
///
/// Summaries of different commits are not merged. The result is then `other` if it is about `head`,
/// and otherwise `kept`.
pub(super) fn summaries(kept: &str, other: &str, head: &str, forge: ForgeKind) -> String {
    let (Some(own), Some(theirs)) = (summary(kept), summary(other)) else { return kept.into() };
    if own.head != theirs.head {
        return if theirs.head == head { other } else { kept }.into();
    }
    let lacks = |state: &SummaryState, all: &SummaryState| -> Vec<StoredFinding> {
        let is_new = |it: &&StoredFinding| {
            !state.findings.iter().any(|has| {
                has.path == it.path
                    && has.code == it.code
                    && weight(has) >= weight(it)
                    && is_same_fault(has, it)
            })
        };
        all.findings.iter().filter(is_new).cloned().collect()
    };
    let (kept_lacks, other_lacks) = (lacks(&own, &theirs), lacks(&theirs, &own));
    let blocks_without_finding =
        own.requests_changes_without_finding || theirs.requests_changes_without_finding;
    let takes_other = if own.requests_changes == theirs.requests_changes {
        other_lacks.is_empty() && !kept_lacks.is_empty()
    } else {
        theirs.requests_changes
    };
    let (base, mut state, missing) =
        if takes_other { (other, theirs, other_lacks) } else { (kept, own, kept_lacks) };
    state.requests_changes_without_finding |= blocks_without_finding;
    if missing.is_empty() && summary(base).as_ref() == Some(&state) {
        return base.into();
    }
    let mut text = strip(base).to_owned();
    if !missing.is_empty() {
        let _ = writeln!(text, "\n\n{ADDITION}");
    }
    for stored in &missing {
        let place = stored.path.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
        let line = format!("{}{place}: {}", stored.severity.name(), stored.message);
        let _ =
            write!(text, "\n- {}", inert(&line.split_whitespace().collect::<Vec<_>>().join(" ")));
    }
    state.findings.extend(missing);
    let tail = Marker::Summary(state).tail(forge);
    if tail.len() > forge.comment_limit() * 2 / 3 { base.into() } else { fit(&text, &tail, forge) }
}

/// Whether a summary blocks, or holds findings that have no thread.
pub(super) fn is_weighty(body: &str) -> bool {
    summary(body).is_some_and(|state| state.requests_changes || !state.findings.is_empty())
}

fn finding(body: &str) -> Option<StoredFinding> {
    if let Marker::Finding(stored) = Marker::read(body)? { Some(stored) } else { None }
}

pub(super) fn summary(body: &str) -> Option<SummaryState> {
    if let Marker::Summary(state) = Marker::read(body)? { Some(state) } else { None }
}

fn weight(stored: &StoredFinding) -> impl Ord + use<> {
    (stored.weight == Weight::Blocking, stored.weight != Weight::PreExisting, stored.severity)
}

fn is_same_fault(one: &StoredFinding, other: &StoredFinding) -> bool {
    one.message == other.message || same_fault(&one.message, &other.message)
}

/// Stems for comparing messages: the first four letters of each uncommon word that has at least
/// four. For scripts without spaces, such as Chinese, each pair of adjacent characters is a stem.
fn stems(message: &str) -> HashSet<String> {
    let (message, mut stems) = (message.to_lowercase(), HashSet::new());
    for word in message.split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = word.chars().collect();
        if letters.iter().any(|&letter| letter >= '\u{2e80}') {
            stems.extend(letters.windows(2).map(String::from_iter));
        } else if letters.len() >= 4 && !COMMON_WORDS.split(' ').any(|common| common == word) {
            stems.insert(String::from_iter(&letters[..4]));
        }
    }
    stems
}
