//! Word lists for comparing findings: filler words, synonyms, and phrases that name a kind of
//! fault.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

/// Words that are ignored: grammatical words, and words that almost every finding uses.
const FILLER: &str = "a about actual actually again all already also an and another any \
    are as at back be because been behavior behaviour being between both bug but by can \
    cannot case cause caused causes causing change changed changes code consider could current \
    currently did do does doesn don due during e each eg either else ensure etc even every \
    existing fix for from function g had has have here how however i if in incorrect incorrectly \
    instead into introduce introduced introduces is isn issue it its just lead leading leads like \
    likely line lines logic make makes making may means method might more must need needs new no \
    not now of on once only or other our over possible possibly potential potentially problem \
    properly rather result resulting results risk s same should since so some still such t than \
    that the their them then there these they this those through to unexpected up use used uses \
    using via was we were what when whenever where whether which while will with within without \
    won would wrong you your";

/// Frequent English words that are rare in other languages.
const ENGLISH: &str = "the this that these which when with without and not never are it its from \
    into can may if by because should does has is of";

/// Rows of synonyms. Each word is treated as the first word of its row.
const SYNONYMS: &[&str] = &[
    "null nil none undefined nullable npe",
    "throw thrown raise panic crash exception",
    "missing lack lacking absent omit omitted",
    "argument arg parameter param",
    "list array slice vector",
    "check validate validation verify guard",
    "remove delete drop",
    "call invoke invocation caller",
    "divide division divisor denominator",
    "duplicate twice",
    "override overwrite shadow",
    "config configuration configurable setting",
    "async asynchronous asynchronously",
    "concurrent concurrently concurrency parallel simultaneous simultaneously",
    "typo misspelled misspelt misspelling spelling",
    "invert reverse backwards opposite swap flip",
    "ignore swallow discard",
    "concatenate concatenation interpolate interpolation",
    "break broken fail failure",
    "mismatch inconsistent inconsistency",
];

/// Well-known kinds of fault, each with the phrases that name it.
const KINDS: &[&str] = &[
    "null, dereference",
    "divide zero, zero divide, modulo zero",
    "injection, inject, sanitize, unsanitized, unescaped, xss, parameterized",
    "race, concurrent, atomic, toctou, thread safe, deadlock",
    "leak, unclosed, never closed, never released",
    "off one, out bounds, out range, index error",
    "overflow, underflow",
    "await, unawaited, fire forget",
    "hardcoded, hard coded, magic number",
    "typo, rename, misleading name, naming",
    "unused, dead, unreachable",
    "slow, quadratic, inefficient, performance",
    "authorization, authentication, permission, unauthorized, privilege",
    "traversal",
    "ssrf",
    "timing attack, constant time",
    "infinite, recursion",
    "timeout",
    "case sensitive, case insensitive, case sensitivity",
    "rounding, precision, floating point",
];

/// Maps the stem of each synonym to the stem of the first word in its row.
static SENSES: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let rows = SYNONYMS.iter().flat_map(|row| {
        let first = stem(row.split(' ').next().unwrap_or(row));
        row.split(' ').map(move |word| (stem(word), first.clone()))
    });
    rows.collect()
});

static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split_whitespace().collect());

/// Maps each phrase of one or two terms to the bit of its row in `KINDS`.
static PHRASES: LazyLock<HashMap<String, u32>> = LazyLock::new(|| {
    let rows = KINDS.iter().enumerate().flat_map(|(index, row)| {
        let terms = |phrase: &str| phrase.split(' ').filter_map(term).collect::<Vec<_>>().join(" ");
        row.split(", ").map(move |phrase| (terms(phrase), 1 << index))
    });
    rows.collect()
});

/// Normalises a lower-case word by stemming it and replacing synonyms. `None` for a filler word.
pub(super) fn term(word: &str) -> Option<String> {
    if FILLERS.contains(word) {
        return None;
    }
    let stem = stem(word);
    Some(SENSES.get(&stem).cloned().unwrap_or(stem))
}

/// A bit for each kind of fault that these terms, in order, name.
pub(super) fn kinds(terms: &[String]) -> u32 {
    let singles = terms.iter().filter_map(|term| PHRASES.get(term));
    let pairs = terms.windows(2).filter_map(|pair| PHRASES.get(&pair.join(" ")));
    singles.chain(pairs).fold(0, |kinds, kind| kinds | kind)
}

/// Whether these words, in lower case, are English prose. Only then are the filler words known.
pub(super) fn is_english(words: &[&str]) -> bool {
    let fillers = words.iter().filter(|word| FILLERS.contains(*word)).count();
    let signs = || words.iter().filter(|word| ENGLISH.split_whitespace().any(|it| it == **word));
    // Dutch has "is" and "of" too, so alone they count only in a short message.
    let is_certain = signs().any(|word| !matches!(*word, "is" | "of")) || words.len() <= 6;
    words.iter().all(|word| word.is_ascii())
        && signs().next().is_some()
        && is_certain
        && fillers * 7 >= words.len()
}

/// Stems a word, so that `validates` and `validation` compare equal. ASCII words are treated as
/// English, and Cyrillic words as Russian.
fn stem(word: &str) -> String {
    let language = match word.chars().next() {
        Some('\u{400}'..='\u{4ff}') => Algorithm::Russian,
        _ if word.is_ascii() => Algorithm::English,
        _ => return word.to_owned(),
    };
    Stemmer::create(language).stem(word).into_owned()
}
