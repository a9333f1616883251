//! Gives findings ids that stay the same when lines shift or the wording changes.

use std::cmp::Reverse;
use std::collections::HashMap;

use junior_base::Digest;

use crate::code::{Code, MaskedFile};
use crate::{Finding, Review};

const DIGITS: usize = 12;
/// Only this many bytes at the start of a line go into an id.
const MAX_KEY_BYTES: usize = 1024;

/// An id without the suffix that tells findings on one line apart.
pub fn base_id(id: &str) -> &str {
    id.split_once('-').map_or(id, |(base, _)| base)
}

/// Whether the text has the form of a finding's id.
pub(crate) fn is_id(text: &str) -> bool {
    let base = base_id(text);
    base.len() == DIGITS && base.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Maps the base id of each line in this file to its line number. It is the fallback for a record
/// without [`ReviewedLines`](crate::track::ReviewedLines), which track a finding more reliably.
pub fn lines_by_id(path: &str, text: &str) -> HashMap<String, u32> {
    let document = MaskedFile::whole(text.into());
    let mut seen = HashMap::new();
    let entry = |(line, text)| {
        let text = key(text);
        (of_line(path, (text, *seen.entry(text).and_modify(|n| *n += 1).or_insert(0))), line)
    };
    document.lines().map(entry).collect()
}

/// Computes the id of a finding whose line is already known. `text` is its side of the file.
pub fn id_for(finding: &Finding, text: Option<&str>) -> String {
    let mut finding = finding.clone();
    in_file(&mut [&mut finding], text.map(|text| MaskedFile::whole(text.into())).as_ref());
    finding.id
}

/// Gives each anchored finding its id, without a suffix.
pub(crate) fn assign(findings: &mut [Finding], code: &Code<'_>) {
    let mut findings: Vec<_> = findings.iter_mut().collect();
    findings.sort_by(|a, b| (&a.file_path, a.side).cmp(&(&b.file_path, b.side)));
    for group in findings.chunk_by_mut(|a, b| (&a.file_path, a.side) == (&b.file_path, b.side)) {
        let has_line = group.iter().any(|finding| finding.line_number.is_some());
        let path = group[0].file_path.as_ref().filter(|_| has_line);
        let document = path.and_then(|path| code.document(group[0].side, path));
        in_file(group, document.as_deref());
    }
}

/// Assigns ids to the findings of one file. An id hashes the path, the line's text and the number
/// of identical lines above it. For a finding with no line, it hashes the path and the message.
fn in_file(findings: &mut [&mut Finding], document: Option<&MaskedFile>) {
    let text_at = |line| Some(key(document?.line(line)?));
    let lines = || findings.iter().filter_map(|finding| finding.line_number);
    let mut counts: HashMap<_, u32> =
        lines().filter_map(|line| Some((text_at(line)?, 0))).collect();
    let (mut above, last): (HashMap<_, _>, _) =
        (lines().map(|line| (line, 0)).collect(), lines().max());
    let all = document.into_iter().flat_map(MaskedFile::lines);
    for (line, text) in all.take_while(|&(line, _)| Some(line) <= last) {
        if let Some(count) = counts.get_mut(key(text)) {
            above.entry(line).and_modify(|above| *above = *count);
            *count += 1;
        }
    }
    for finding in findings {
        let path = finding.file_path.as_deref().unwrap_or_default();
        finding.id = match finding.line_number.and_then(|line| Some((text_at(line)?, above[&line])))
        {
            Some(identity) => of_line(path, identity),
            None => short(Digest::new().part(path).part(&finding.message)),
        };
    }
}

/// The start of a line, without its indentation.
fn key(line: &str) -> &str {
    line[..line.floor_char_boundary(MAX_KEY_BYTES)].trim()
}

fn of_line(path: &str, (text, occurrence): (&str, u32)) -> String {
    short(Digest::new().part(path).part(text).part(occurrence.to_le_bytes()))
}

fn short(digest: Digest) -> String {
    let mut id = digest.hex();
    id.truncate(DIGITS);
    id
}

/// Makes ids unique. The most severe of the findings that share an id keeps it, and the others get
/// `-2`, `-3` and so on. The result does not depend on the order of the model's answer.
pub(crate) fn tell_apart(review: &mut Review) {
    let mut findings: Vec<_> = review.comments.iter_mut().collect();
    findings
        .sort_by(|a, b| (Reverse(a.severity), &a.message).cmp(&(Reverse(b.severity), &b.message)));
    findings.extend(review.dismissed.iter_mut().map(|dismissed| &mut dismissed.finding));
    let mut counts = HashMap::new();
    for finding in findings {
        let base = base_id(&finding.id).to_owned();
        let count = *counts.entry(base.clone()).and_modify(|count| *count += 1).or_insert(1_usize);
        finding.id = if count == 1 { base } else { format!("{base}-{count}") };
    }
}
