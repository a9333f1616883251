//! Recognises findings in text that is not valid JSON.
//!
//! A greeting or a recap beside the JSON must not cause a retry. So a line usually needs two of
//! three signs to count as a finding: a place, a severity, and a word for a fault.

use super::mention::{Mention, SERIOUS, first_number, rank, shortened};

/// How the words for a fault start.
const FAULT_WORDS: &[&str] = &[
    "bug",
    "crash",
    "inject",
    "vulnerab",
    "leak",
    "overflow",
    "race",
    "deadlock",
    "panic",
    "throw",
    "raise",
    "divi",
    "zerodivi",
    "null",
    "unsafe",
    "unchecked",
    "unhandled",
    "undefined",
    "missing",
    "wrong",
    "incorrect",
    "broken",
    "break",
    "fail",
    "bypass",
    "expose",
    "corrupt",
    "hardcod",
    "issue",
    "problem",
    "flaw",
    "defect",
    "xss",
    "never",
];

/// Words of a sentence which says that all is well, or that the change cures a fault.
const ALL_CLEAR: &[&str] = &[
    "fine",
    "good",
    "correct",
    "correctly",
    "safe",
    "safely",
    "guarded",
    "handled",
    "fixes",
    "fixed",
    "resolves",
    "prevents",
    "avoids",
];

const NEGATIONS: &[&str] = &["no", "not", "nothing", "none", "without", "isn", "t", "never"];

/// The findings in prose, one for each line that reads like one.
pub(super) fn mentions(text: &str) -> impl Iterator<Item = Mention> {
    // A heading such as "Critical issues:" grades the lines under it.
    let mut heading = None;
    text.lines().filter(|line| line.len() > 3).filter_map(move |line| {
        let mut mention = read(line);
        let words = words(&mention.text);
        let is_fault = |word: &String| FAULT_WORDS.iter().any(|start| word.starts_with(start));
        let is_negated = |at: usize| {
            words[at.saturating_sub(3)..at].iter().any(|word| NEGATIONS.contains(&word.as_str()))
        };
        let says = |is_sign: &dyn Fn(&String) -> bool| {
            words.iter().enumerate().any(|(at, word)| is_sign(word) && !is_negated(at))
        };
        let has_place = mention.line.is_some() || mention.file.is_some();
        if !has_place
            && words.len() <= 4
            && (line.starts_with('#') || line.trim_end_matches(['*', ' ']).ends_with(':'))
        {
            heading =
                mention.severity.or_else(|| words.iter().find(|word| is_grade(word)).cloned());
            return None;
        }
        let is_item =
            line.trim_start().starts_with(|c: char| c == '-' || c == '*' || c.is_ascii_digit());
        let is_labelled = mention.severity.is_some() || (is_item && heading.is_some());
        if !is_labelled && says(&|word| ALL_CLEAR.contains(&word.as_str())) {
            return None;
        }
        let is_serious = says(&|word| matches!(word.as_str(), "critical" | "severe" | "blocker"));
        let signs = [has_place, is_labelled || is_serious, says(&is_fault)];
        // `a.py:12` at the start of a line is how findings are listed in any language.
        let leads_with_place = mention.file.as_deref().is_some_and(|file| {
            let start = line.trim_start_matches(|c: char| !c.is_alphabetic());
            start.strip_prefix(file).is_some_and(|rest| rest.starts_with(':'))
                && mention.line.is_some()
        });
        let is_finding = leads_with_place
            || (is_labelled && words.iter().any(|word| word == "severity"))
            || signs.iter().filter(|&&sign| sign).count() >= 2
            || (is_labelled && mention.text.len() > 20 && !words.iter().any(|word| word == "none"));
        mention.severity = mention.severity.or_else(|| is_serious.then(|| SERIOUS.into()));
        is_finding.then_some(mention)
    })
}

/// Reads a string in a list of findings as a finding, unless it says that there are none.
pub(super) fn list_item(text: &str) -> Option<Mention> {
    let mention = read(text);
    let says_none =
        words(&mention.text).first().is_some_and(|word| matches!(word.as_str(), "no" | "none"));
    let is_sentence = mention.text.contains(' ') || !mention.text.is_ascii();
    (is_sentence && !(says_none && mention.text.len() < 25)).then_some(mention)
}

/// The findings in an object that does not parse. Its keys and values are picked out one by one,
/// and a finding ends where a brace opens or closes outside a string.
pub(super) fn in_broken_json(text: &str) -> impl Iterator<Item = Mention> {
    let mut rest = text;
    let mut fields = serde_json::Map::new();
    let objects = std::iter::from_fn(move || {
        while let Some((before, after)) = rest.split_once("\":") {
            let (gap, key) = before.rsplit_once('"').unwrap_or_default();
            if !fields.is_empty() && (gap.contains(['{', '}']) || fields.contains_key(key)) {
                rest = &rest[gap.len()..];
                return Some(std::mem::take(&mut fields));
            }
            rest = after.trim_start();
            let is_scalar = !rest.starts_with(['{', '[']);
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            if let Some(Ok(value)) = is_scalar.then(|| values.next()).flatten() {
                fields.insert(key.to_owned(), value);
                rest = &rest[values.byte_offset()..];
            }
        }
        Some(std::mem::take(&mut fields)).filter(|fields| !fields.is_empty())
    });
    objects.map(|fields| Mention::of_object(&fields)).filter(Mention::is_described).map(|mention| {
        // Its text may be cut at a stray quote, or be missing.
        Mention { is_prose: mention.line.is_none(), ..mention }
    })
}

/// The place and the severity label that a line of text names.
fn read(line: &str) -> Mention {
    let text = shortened(line);
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-./:#".contains(c);
    let tokens: Vec<_> = text.split(|c| !is_part(c)).filter(|token| !token.is_empty()).collect();
    let is_number = |text: &&str| text.starts_with(|c: char| c.is_ascii_digit());
    let file = tokens.iter().find_map(|token| {
        let (path, line) = token.split_once([':', '#']).unwrap_or((token, ""));
        let path = path.trim_end_matches('.');
        let (stem, extension) = path.rsplit_once('.')?;
        let line = Some(line.trim_start_matches('L')).filter(is_number).and_then(first_number);
        let is_file = !stem.is_empty() && (2..=4).contains(&extension.len()) || line.is_some();
        (is_file && extension.starts_with(char::is_alphabetic)).then(|| (path.to_owned(), line))
    });
    let after_word = tokens.windows(2).find_map(|pair| {
        let word = pair[0].trim_end_matches(':').to_lowercase();
        let names_line = matches!(word.as_str(), "line" | "lines" | "line_number");
        Some(pair[1]).filter(|number| names_line && is_number(number)).and_then(first_number)
    });
    let (file, line) = file.unzip();
    let line = line.flatten().or(after_word);
    Mention { severity: label(&text), file, line, text, is_prose: true, ..Mention::default() }
}

/// A severity that is set off as a label: `Critical:`, `[P1]`, `(high)`, `severity: low`.
fn label(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let mut pieces = text.split([':', '[', ']', '(', ')', '*', '|', ',', '—', '：']).map(|piece| {
        let piece = piece.trim_matches(|c: char| !c.is_alphanumeric());
        piece.trim_end_matches(" severity").trim_start_matches("severity ")
    });
    pieces.find(|piece| is_grade(piece)).map(str::to_owned)
}

/// Whether a word is a severity label. "Important", "warning" and "error" do not count, because
/// they start too many sentences that are not findings.
fn is_grade(word: &str) -> bool {
    rank(word).is_some() && word.len() > 1 && !matches!(word, "important" | "warning" | "error")
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
