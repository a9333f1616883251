//! Masks values that are known to be secret, wherever they appear.

use std::borrow::Cow;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use junior_change::Change;

use super::values::{MIN_SECRET_BYTES, Strength, strength};
use super::words::is_wordy;
use super::{Secret, cover, find, starts_word};
use crate::Subject;

/// Only this many bytes at the start of a secret are remembered.
const MAX_VALUE_BYTES: usize = 4096;

/// Values past this total are masked where they are recognised, but not looked for elsewhere.
const MAX_TOTAL_BYTES: usize = 1 << 20;

/// The most bytes of a diff that are searched for secrets to remember.
const MAX_SCANNED_BYTES: usize = 4 << 20;

/// A shorter value is masked only as a whole word, so that `admin1` leaves `admin12` alone.
const MIN_INFIX_BYTES: usize = 12;

const CREDENTIAL: &str = "credential";

/// A set of secret values. Once a password is recognised in `PASSWORD = "…"`, this set masks it in
/// places that do not identify it as one, such as a call in another file or a commit message.
#[derive(Default)]
pub struct KnownSecrets {
    values: Option<AhoCorasick>,
    /// For each value, what its mask calls it.
    kinds: Vec<&'static str>,
}

impl KnownSecrets {
    /// Collects `credentials`, whatever their format, and the secrets recognised in `texts`.
    pub fn new<'a>(credentials: &[&'a str], texts: impl IntoIterator<Item = &'a str>) -> Self {
        Values::of(credentials, texts).build()
    }

    /// Collects `credentials`, and the secrets in the change, its description, commits, context and
    /// discussion.
    ///
    /// A value in the path of a changed file is left out: findings must be able to name the file.
    pub fn of_subject(subject: &Subject, credentials: &[&str]) -> Self {
        let prose = [&subject.title, &subject.description]
            .into_iter()
            .chain(&subject.text)
            .chain(&subject.commits)
            .chain(subject.context.iter().map(|(_, text)| text))
            .chain(subject.discussion.iter().map(|remark| &remark.body));
        let texts = hunks(&subject.change).chain(prose.map(String::as_str));
        let mut values = Values::of(credentials, texts);
        let all = values.build();
        let Some(searcher) = all.values.as_ref().filter(|_| all.has_found_any()) else {
            return all;
        };
        for file in &subject.change.files {
            for hit in
                searcher.find_iter(&file.path).filter(|hit| all.kinds[hit.pattern()] != CREDENTIAL)
            {
                values.kinds.remove(&file.path[hit.range()]);
            }
        }
        if values.kinds.len() == all.kinds.len() { all } else { values.build() }
    }

    /// Collects the secrets in the change's diff.
    pub fn of_change(change: &Change) -> Self {
        Self::new(&[], hunks(change))
    }

    /// Whether it knows a value from the texts, and not only the credentials that it was given.
    pub fn has_found_any(&self) -> bool {
        self.kinds.iter().any(|&kind| kind != CREDENTIAL)
    }

    pub(crate) fn within(text: &str) -> Self {
        Self::new(&[], [text])
    }

    pub(super) fn of_found(text: &str, secrets: &[Secret]) -> Self {
        let mut values = Values::default();
        values.learn(text, secrets);
        values.build()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_none()
    }

    /// Masks each known value in the text.
    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let bytes = text.as_bytes();
        let is_whole_word = |Secret { span, .. }: &Secret| {
            // `-p` is the flag that a password is glued to.
            (starts_word(bytes, span.start) || bytes[..span.start].ends_with(b"-p"))
                && !bytes.get(span.end).is_some_and(u8::is_ascii_alphanumeric)
        };
        let secrets: Vec<_> = (self.values.iter().flat_map(|values| values.find_iter(text)))
            .map(|hit| Secret { span: hit.range(), kind: self.kinds[hit.pattern()] })
            .filter(|it| {
                it.kind == CREDENTIAL || it.span.len() >= MIN_INFIX_BYTES || is_whole_word(it)
            })
            .collect();
        if secrets.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(cover(text, &secrets)) }
    }

    /// As [`Self::hide`], without a copy of a text that holds no known value.
    pub fn hide_owned(&self, text: String) -> String {
        match self.hide(&text) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        }
    }
}

/// The hunks to search for secrets, smallest first, up to `MAX_SCANNED_BYTES`. In a huge change the
/// largest hunks are data or generated code, and far more than a model is sent.
fn hunks(change: &Change) -> impl Iterator<Item = &str> {
    let hunks = change.files.iter().flat_map(|file| &file.hunks);
    let mut texts: Vec<&str> = hunks.map(|hunk| &*hunk.text).collect();
    texts.sort_by_key(|text| text.len());
    let mut total = 0;
    texts.into_iter().take_while(move |text| {
        total += text.len();
        total <= MAX_SCANNED_BYTES
    })
}

/// The values gathered so far, each with what its mask calls it.
#[derive(Default)]
struct Values<'a> {
    kinds: BTreeMap<&'a str, &'static str>,
    total_bytes: usize,
}

impl<'a> Values<'a> {
    fn of(credentials: &[&'a str], texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut values = Self::default();
        for line in credentials.iter().flat_map(|value| value.lines()).map(str::trim) {
            if line.len() >= MIN_SECRET_BYTES {
                values.kinds.insert(line, CREDENTIAL);
            }
        }
        for text in texts {
            values.learn(text, &find(text));
        }
        values
    }

    fn learn(&mut self, text: &'a str, secrets: &[Secret]) {
        for Secret { span, kind } in secrets {
            // At the start of a line, these would be a diff's markers.
            let value = text[span.clone()].trim_start_matches(['+', '-', ' ']);
            let value = &value[..value.floor_char_boundary(MAX_VALUE_BYTES)];
            if self.total_bytes < MAX_TOTAL_BYTES
                && !self.kinds.contains_key(value)
                && is_distinctive(value.as_bytes(), kind)
            {
                self.total_bytes += value.len();
                self.kinds.insert(value, kind);
            }
        }
    }

    fn build(&self) -> KnownSecrets {
        if self.kinds.is_empty() {
            return KnownSecrets::default();
        }
        let values = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(self.kinds.keys())
            .expect("the values' total size is limited");
        KnownSecrets { values: Some(values), kinds: self.kinds.values().copied().collect() }
    }
}

/// Whether the value can be masked everywhere. Masking `postgres` or `123456` would garble other
/// text, and masking `run(input)` would let a change hide its code by calling it a password.
fn is_distinctive(value: &[u8], kind: &str) -> bool {
    if !matches!(kind, "password" | "secret") {
        return value.len() >= MIN_INFIX_BYTES;
    }
    let is_call = value.contains(&b'(') && is_wordy(value);
    let is_short_number = value.len() < 10 && !value.iter().any(u8::is_ascii_alphabetic);
    let may_be_code_or_prose = value.len() < 14 || value.iter().any(|byte| b"_.: ".contains(byte));
    let least = if may_be_code_or_prose { Strength::Numbered } else { Strength::Words };
    strength(value) >= Some(least) && !is_call && !is_short_number
}
