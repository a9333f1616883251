//! What the user sends: the findings that they kept and their own comments, for a coding agent or
//! for a pull request.

use std::collections::BTreeMap;
use std::fmt::Write;

use junior_base::text::{counted, printable};
use junior_change::Side;
use junior_review::markdown::{code_block, code_span, verbatim_block, with_fence_closed};
use junior_review::mask::mask;
use junior_review::{Anchor, Finding, Recommendation, Review, Severity, check};

use crate::assist::Round;
use crate::draft::{Comment, Decision, Draft, Standing};
use crate::results::{Fix, FixOffer, Results, ShownFinding};
use crate::view::{Place, View, tree_order};

/// The longest range whose code is quoted. A longer one is given only by its line numbers.
const MAX_QUOTED_LINES: usize = 20;

/// The notes to send, sorted by file and line.
pub(crate) struct Feedback(Vec<Note>);

struct Note {
    place: Place,
    /// The agents that found it; none for the user's own comment.
    agents: Vec<&'static str>,
    /// Why the finding would not be sent, such as "dismissed". Shown when the user copies it.
    settled: Option<&'static str>,
    code: Option<String>,
    /// Deleted lines that a comment is also about.
    removed: Option<String>,
    /// Other runs' replacements, as Markdown.
    other_fixes: Vec<String>,
    /// Whether the user wrote the replacement, which is then sent exactly as typed.
    has_typed_code: bool,
    finding: Finding,
}

impl Feedback {
    /// Collects the kept findings and the user's comments. With `undecided`, it also includes the
    /// findings that were neither kept nor dismissed.
    pub(crate) fn of(results: &Results, draft: &Draft, view: &View, undecided: bool) -> Self {
        let is_wanted = |shown: &&ShownFinding| {
            let decision = draft.decision_on(&shown.keys);
            settled(shown, &decision).is_none() && (undecided || decision.state.is_some())
        };
        let mut notes = Self::of_findings(results.findings.iter().filter(is_wanted), draft).0;
        let comments = draft.comments.values().filter(|comment| !comment.is_blank());
        notes.extend(comments.map(|comment| own(comment.clone().placed(view), view)));
        notes.sort_by_cached_key(|note| {
            (note.place.path.as_deref().map(tree_order), note.place.line)
        });
        Self(notes)
    }

    pub(crate) fn of_findings<'a>(
        findings: impl Iterator<Item = &'a ShownFinding>,
        draft: &Draft,
    ) -> Self {
        Self(findings.map(|shown| found(shown, draft)).collect())
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// The headings of the notes whose text a pull request would show with a secret masked.
    pub(crate) fn masked(&self) -> Vec<String> {
        let has_secret = |note: &&Note| {
            let Finding { message, suggestion, replacement, .. } = &note.finding;
            suggestion.iter().chain(replacement).chain([message]).any(|text| mask(text) != **text)
        };
        self.0.iter().filter(has_secret).map(Note::heading).collect()
    }

    /// The complete feedback as Markdown, with a heading and instructions for its reader.
    pub(crate) fn letter(&self, view: &View) -> String {
        let (notes, change) = (counted(self.count(), "note"), &view.session.origin().description);
        let opening = format!(
            "# Review feedback\n\n{notes} on {change}. Address each one, or say why it does not \
             apply. A note that names an agent was written by a model, so check it against the \
             code first.\n\n"
        );
        printable(&opening).into_owned() + &self.markdown()
    }

    pub(crate) fn markdown(&self) -> String {
        let sections: Vec<_> = self.0.iter().map(Note::markdown).collect();
        printable(&sections.join("\n")).into_owned()
    }

    /// Converts the notes to a `Review` that can be published to a forge.
    pub(crate) fn review(self, results: &Results) -> Review {
        let mut agents: Vec<_> = self.0.iter().flat_map(|note| note.agents.clone()).collect();
        agents.sort_unstable();
        agents.dedup();
        let summary = match agents.as_slice() {
            [] => "Comments from a person's review.".to_owned(),
            agents => format!("Posted by a person, with findings from: {}.", agents.join(", ")),
        };
        let comments: Vec<_> = self.0.into_iter().map(Note::published).collect();
        let blocks =
            |finding: &Finding| finding.severity >= Severity::High && !finding.pre_existing;
        let recommendation = if comments.iter().any(blocks) {
            Recommendation::RequestChanges
        } else {
            Recommendation::Comment
        };
        let left_out = results.reports.values().flat_map(|report| &report.not_reviewed);
        let left_out: BTreeMap<_, _> = left_out.map(|file| (&file.path, file.clone())).collect();
        let not_reviewed = left_out.into_values().collect();
        Review { summary, recommendation, comments, not_reviewed, ..Review::default() }
    }
}

fn settled(shown: &ShownFinding, decision: &Decision) -> Option<&'static str> {
    match decision.state {
        _ if shown.fix == Some(Fix::Applied) => Some("fix applied"),
        Some(Standing::Dismissed) => Some("dismissed"),
        None if shown.details.round == Some(Round::Fixed) => Some("fixed"),
        None if shown.dismissed.is_some() => Some("dismissed"),
        _ => None,
    }
}

/// The finding in the user's wording.
pub(crate) fn as_sent(shown: &ShownFinding, draft: &Draft) -> Finding {
    found(shown, draft).finding
}

fn found(shown: &ShownFinding, draft: &Draft) -> Note {
    let decision = draft.decision_on(&shown.keys);
    let settled = settled(shown, &decision);
    let mut agents: Vec<_> = shown.sources.iter().map(|source| source.agent.name()).collect();
    agents.sort_unstable();
    agents.dedup();
    let finding = Finding {
        message: decision.message.unwrap_or_else(|| shown.message.clone()),
        suggestion: (decision.suggestion.or_else(|| shown.suggestion.clone()))
            .filter(|text| !text.trim().is_empty()),
        replacement: shown.offer.as_ref().map(|offer| offer.replacement.clone()),
        severity: shown.severity,
        pre_existing: shown.pre_existing,
        ..shown.finding.clone()
    };
    let others = shown.other_fixes.iter().filter(|_| decision.without_replacement != Some(true));
    Note {
        place: shown.place.clone(),
        agents,
        settled,
        code: shown.code.clone(),
        removed: None,
        other_fixes: others.map(|offer| other_fix(offer, shown)).collect(),
        has_typed_code: decision.replacement.is_some(),
        finding,
    }
}

/// Formats another run's replacement. It quotes the replaced lines if they differ from the
/// finding's, because runs that agree on a fault may replace different lines.
fn other_fix(offer: &FixOffer, shown: &ShownFinding) -> String {
    let (agent, code) = (offer.agent.name(), code_block("", &offer.replacement));
    let replaced = offer.code.as_ref().filter(|_| offer.code != shown.code);
    let replaced = replaced.map(|lines| format!("\n\nin place of:\n\n{}", code_block("", lines)));
    format!("Another fix, from {agent}:\n\n{code}{}", replaced.unwrap_or_default())
}

fn own(comment: Comment, view: &View) -> Note {
    let Comment { place, body, suggestion, code, removed, .. } = comment;
    let mut finding = Finding {
        severity: Severity::Low,
        message: if body.trim().is_empty() { "Suggested code:".into() } else { body },
        file_path: place.path.clone(),
        line_number: place.line,
        end_line: place.end_line,
        side: place.side,
        replacement: suggestion,
        anchor: match (&place.path, place.line) {
            (None, _) => Anchor::None,
            (Some(_), None) => Anchor::File,
            (Some(_), Some(_)) => Anchor::Confirmed,
        },
        by_person: true,
        ..Finding::default()
    };
    let document = place.path.as_ref().and_then(|path| view.document(place.side, path));
    let text = document.as_ref().filter(|_| !place.outdated).map(|document| &*document.text);
    finding.id = check::id_for(&finding, text);
    let (agents, other_fixes) = (Vec::new(), Vec::new());
    Note { place, agents, settled: None, code, removed, other_fixes, has_typed_code: true, finding }
}

impl Note {
    fn markdown(&self) -> String {
        let Finding { message, suggestion, replacement, severity, pre_existing, .. } =
            &self.finding;
        let mut text = format!("## {}", self.heading());
        if !self.agents.is_empty() {
            let age = if *pre_existing { ", pre-existing" } else { "" };
            let settled = self.settled.map(|why| format!("; {why}")).unwrap_or_default();
            let _ =
                write!(text, " ({}{age}; {}{settled})", severity.name(), self.agents.join(", "));
        }
        let quote = |code: &Option<String>| {
            let short = code.as_ref().filter(|code| code.lines().count() <= MAX_QUOTED_LINES);
            short.map(|code| code_block("", code))
        };
        let prose = |text: &str| Some(with_fence_closed(text.trim())).filter(|it| !it.is_empty());
        let parts = [
            self.place.outdated.then(|| "This code has changed since the note was made.".into()),
            quote(&self.code),
            quote(&self.removed).map(|block| format!("Those lines replaced:\n\n{block}")),
            prose(message),
            suggestion.as_deref().and_then(prose),
            replacement.as_deref().map(|code| match code {
                "" => "Suggestion: delete these lines.".to_owned(),
                code if self.has_typed_code => {
                    format!("Suggested replacement:\n\n{}", verbatim_block(code))
                }
                code => format!("Suggested replacement:\n\n{}", code_block("", code)),
            }),
        ];
        let others = self.other_fixes.iter().cloned();
        parts.into_iter().flatten().chain(others).fold(text, |text, part| text + "\n\n" + &part)
            + "\n"
    }

    fn heading(&self) -> String {
        let Place { path, side, line, end_line, .. } = &self.place;
        let Some(path) = path else { return "The whole change".into() };
        let lines = match (line, end_line) {
            (Some(first), Some(last)) if last > first => format!(":{first}-{last}"),
            (Some(line), _) => format!(":{line}"),
            (None, _) => String::new(),
        };
        let old = if *side == Side::Old { ", before the change" } else { "" };
        format!("{}{old}", code_span(&format!("{path}{lines}")))
    }

    /// Converts the note to a finding for a forge. Code that cannot be posted as a suggestion is
    /// appended to the message.
    fn published(self) -> Finding {
        let Self { place, removed, other_fixes, mut finding, .. } = self;
        let removed = removed.map(|code| ("Those lines replaced", code));
        let mut suggested = None;
        // The code has changed, so name only the file rather than a line that may be wrong.
        if place.outdated {
            (finding.line_number, finding.end_line, finding.anchor) = (None, None, Anchor::File);
            suggested = finding.replacement.take().map(|code| ("Suggested replacement", code));
        }
        let blocks = removed.into_iter().chain(suggested).map(|(title, code)| match &*code {
            "" => "Suggestion: delete these lines.".to_owned(),
            code => format!("{title}:\n\n{}", code_block("", code)),
        });
        for block in blocks.chain(other_fixes) {
            finding.message = format!("{}\n\n{block}", with_fence_closed(&finding.message));
        }
        finding
    }
}
