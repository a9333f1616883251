//! Decides from their words alone whether two messages describe one fault.
//!
//! A wrong merge hides a finding and a missed one only repeats it, so the answer is yes only when it
//! is nearly certain: the messages share most of their terms, and nothing tells them apart.

use std::collections::{BTreeMap, BTreeSet};

use super::unspaced::{self, is_unspaced, words};
use super::vocabulary;

/// The cosine similarity of terms at which two English messages about one place are the same fault.
const THRESHOLD: f64 = 0.6;
/// The threshold for findings with no line, and for messages that are not in English.
const STRICT_THRESHOLD: f64 = 0.75;
/// The threshold for `likely_same_fault`, where a wrong match hides nothing.
const LOOSE_THRESHOLD: f64 = 0.35;
/// How far the similarity may fall below the threshold when identifiers from the code are ignored.
/// Any two findings on the same code share those identifiers.
const PROSE_ALLOWANCE: f64 = 0.2;
/// The most bytes of a message that are read.
const MAX_BYTES: usize = 2000;

/// Whether two messages about the same code almost certainly describe the same fault.
pub fn same_fault(a: &str, b: &str) -> bool {
    (a == b && !a.is_empty())
        || Meaning::about(a, "").likeness_in_one_place(&Meaning::about(b, "")).is_some()
}

/// Whether two messages about the same code probably describe the same fault. This is wrong too
/// often to merge or hide a finding, but suits a comparison that shows both.
pub fn likely_same_fault(a: &str, b: &str) -> bool {
    let (first, second) = (Meaning::about(a, ""), Meaning::about(b, ""));
    (!first.tokens.is_empty() && first.tokens == second.tokens)
        || (cosine(&first.terms, &second.terms, |_| true) >= LOOSE_THRESHOLD
            && !first.is_about_something_else_than(&second))
}

/// A message, taken apart for comparison.
pub(super) struct Meaning {
    /// Its words and code spans, in order and in lower case.
    tokens: Vec<String>,
    /// The stems of its words and of the parts of its identifiers, without filler.
    terms: BTreeSet<String>,
    /// The terms that come from the quoted code or from a name.
    code_terms: BTreeSet<String>,
    /// The identifiers, numbers and quoted texts that it names, each with its terms.
    names: BTreeMap<String, Vec<String>>,
    /// A bit for each well-known kind of fault that it names.
    kinds: u32,
    is_english: bool,
    /// Whether it was too long to be read to its end.
    is_cut: bool,
}

impl Meaning {
    pub(super) fn about(message: &str, code: &str) -> Self {
        let is_cut = message.len() > MAX_BYTES;
        let [message, code] =
            [message, code].map(|text| &text[..text.floor_char_boundary(MAX_BYTES)]);
        let (mut tokens, mut names, mut prose) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (index, piece) in message.split(['`', '"']).enumerate() {
            let is_code = index % 2 == 1;
            for word in words(piece) {
                if is_code || is_name(word) {
                    names.insert(word.to_lowercase(), terms(word));
                } else {
                    prose.push(word.to_lowercase());
                }
            }
            if is_code {
                tokens.push(piece.to_lowercase().split_whitespace().collect());
            } else {
                tokens.extend(tokens_of_prose(piece));
            }
        }
        let in_order = terms(message);
        Self {
            tokens,
            code_terms: names.values().flatten().cloned().chain(terms(code)).collect(),
            names,
            kinds: vocabulary::kinds(&in_order),
            terms: in_order.into_iter().collect(),
            is_english: vocabulary::is_english(
                &prose.iter().map(String::as_str).collect::<Vec<_>>(),
            ),
            is_cut,
        }
    }

    pub(super) fn likeness_in_one_place(&self, other: &Self) -> Option<f64> {
        self.likeness(other, THRESHOLD)
    }

    pub(super) fn likeness_anywhere(&self, other: &Self) -> Option<f64> {
        self.likeness(other, STRICT_THRESHOLD)
    }

    /// The similarity of the two messages. `None` if it is below `threshold`, or if anything else
    /// shows that they describe different faults.
    fn likeness(&self, other: &Self, threshold: f64) -> Option<f64> {
        if self.is_cut || other.is_cut {
            return None;
        }
        if self.tokens == other.tokens && !self.tokens.is_empty() {
            return Some(f64::INFINITY);
        }
        let is_english = self.is_english || other.is_english;
        let share = cosine(&self.terms, &other.terms, |_| true);
        let threshold = if is_english { threshold } else { STRICT_THRESHOLD };
        if share < threshold {
            return None;
        }
        let is_prose =
            |term: &String| !self.code_terms.contains(term) && !other.code_terms.contains(term);
        let each_adds_a_term =
            !self.terms.is_subset(&other.terms) && !other.terms.is_subset(&self.terms);
        // Filler words are known only for English. In another language, the shared terms may all be
        // filler, and the term that differs may carry the meaning.
        let may_differ_in_that_term = || {
            !is_english
                || self.terms.intersection(&other.terms).count() < 3
                || self.is_mostly_one_sentence_with(other)
        };
        let are_apart = self.is_about_something_else_than(other)
            || (self.terms != other.terms
                && cosine(&self.terms, &other.terms, is_prose) < threshold - PROSE_ALLOWANCE)
            || (each_adds_a_term && may_differ_in_that_term());
        (!are_apart).then_some(share)
    }

    /// Whether they name different kinds of fault, or different code.
    fn is_about_something_else_than(&self, other: &Self) -> bool {
        (self.kinds != 0 && other.kinds != 0 && self.kinds & other.kinds == 0)
            || (self.names_more_than(other) && other.names_more_than(self))
            || self.differs_only_in_code_from(other)
    }

    /// Whether this message has an identifier, number or quoted text that `other` does not mention.
    fn names_more_than(&self, other: &Self) -> bool {
        self.names.iter().any(|(name, terms)| {
            let is_spelt_out =
                !terms.is_empty() && terms.iter().all(|term| other.terms.contains(term));
            !other.names.contains_key(name) && !is_spelt_out
        })
    }

    /// Whether they are one sentence about different code: "`a < b` is wrong", "`a > b` is wrong".
    fn differs_only_in_code_from(&self, other: &Self) -> bool {
        let is_code = |meaning: &Self, token: &str| {
            words(token).next().is_none_or(|word| meaning.names.contains_key(word))
        };
        let mut differences = self.tokens.iter().zip(&other.tokens).filter(|(a, b)| a != b);
        self.tokens.len() == other.tokens.len()
            && differences.all(|(a, b)| is_code(self, a) && is_code(other, b))
    }

    /// Whether two thirds of the shorter message's tokens occur in the longer one, in order.
    fn is_mostly_one_sentence_with(&self, other: &Self) -> bool {
        let mut common = vec![0_usize; other.tokens.len() + 1];
        for token in &self.tokens {
            let mut diagonal = 0;
            for (index, its) in other.tokens.iter().enumerate() {
                let longest =
                    if token == its { diagonal + 1 } else { common[index].max(common[index + 1]) };
                diagonal = std::mem::replace(&mut common[index + 1], longest);
            }
        }
        common[other.tokens.len()] * 3 >= self.tokens.len().min(other.tokens.len()) * 2
    }
}

/// The cosine similarity of two sets, using only the members for which `counts` is true.
fn cosine(a: &BTreeSet<String>, b: &BTreeSet<String>, counts: impl Fn(&String) -> bool) -> f64 {
    let size = |set: &BTreeSet<String>| set.iter().filter(|term| counts(term)).count();
    let shared = a.intersection(b).filter(|term| counts(term)).count();
    shared as f64 / ((size(a) * size(b)).max(1) as f64).sqrt()
}

/// The words in lower case, and the operators that stand between them.
fn tokens_of_prose(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().flat_map(|chunk| {
        let operator = chunk.chars().all(|c| "<>=!+*/%&|".contains(c)).then_some(chunk);
        words(chunk).chain(operator).map(str::to_lowercase)
    })
}

/// Whether a word outside a code span looks like an identifier, a keyword or a number.
fn is_name(word: &str) -> bool {
    let is_letter = word.len() == 1 && !matches!(word, "a" | "A" | "I" | "s" | "t");
    let is_capitals = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_letter || is_capitals || word.contains(|c: char| c.is_ascii_digit()) || parts(word).len() > 1
}

fn terms(text: &str) -> Vec<String> {
    let words =
        words(text).filter(|word| !word.chars().all(|c| c.is_ascii_digit() || is_unspaced(c)));
    let spaced = words.flat_map(parts).filter_map(|part| vocabulary::term(&part));
    spaced.chain(unspaced::terms(text)).collect()
}

/// Splits an identifier into words: `maxSizeKB` and `max_size_kb` give `max`, `size` and `kb`.
fn parts(word: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for c in word.chars() {
        if c == '_' || (c.is_uppercase() && follows_lower) {
            spaced.push(' ');
        }
        follows_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase().filter(|&c| c != '_'));
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewordings_are_one_fault() {
        for (a, b) in [
            ("An empty list divides by zero.", "ZeroDivisionError for an empty list."),
            ("`user` may be nil here.", "Null pointer dereference of `user`."),
            ("SQL injection through `name`.", "`name` allows SQL injection."),
            ("Деление на ноль при пустом списке.", "При пустых списках — деление на ноль."),
            (
                "The name is pasted into the SQL text.",
                "SQL injection: `name` is pasted into the query.",
            ),
            ("`maxSizeKB` ignores the setting.", "The max_size_kb configuration is ignored."),
            ("列表为空时会除以零", "当列表为空时，这里会除以零并崩溃"),
            ("Wrong.", "wrong"),
        ] {
            assert!(same_fault(a, b) && same_fault(b, a), "{a} / {b}");
        }
    }

    #[test]
    fn different_faults_in_the_same_words_are_not() {
        for (a, b) in [
            ("`user` may be null.", "`user` is not escaped, which allows XSS."),
            ("`width` is unused.", "`height` is unused."),
            ("`total` is misspelt.", "`total` can overflow."),
            ("The query is open to SQL injection.", "The query has no limit, so it is slow."),
            ("The lock is not released on error.", "The error is swallowed."),
            ("Off by one: the last item is skipped.", "`items` may be None."),
            ("This is wrong.", "This may be a problem."),
            ("", ""),
            ("`a < b` is the wrong test.", "`a > b` is the wrong test."),
            ("`user` may be null.", "`user.email` may be null."),
            ("The width parameter is unused.", "Unused parameter: height."),
            ("`getUserAccountBalance` may overflow.", "`getUserAccountBalance` is untested."),
            (
                r#"SQL injection: `req["a"]` is concatenated into the WHERE clause."#,
                r#"SQL injection: `req["sort"]` is concatenated into the ORDER BY clause."#,
            ),
            (
                "The handler writes the password to the log in plain text.",
                "The handler writes the address to the log in plain text.",
            ),
        ] {
            assert!(!same_fault(a, b) && !same_fault(b, a), "{a} / {b}");
        }
    }

    #[test]
    fn one_word_tells_faults_apart_in_any_language() {
        for (sentence, a, b) in [
            (
                "この関数は入力を検証していないため、_が発生する可能性があります。",
                "例外",
                "情報漏洩",
            ),
            ("该函数没有检查_，在生产环境中可能会导致严重的问题。", "最大值", "最小值"),
            ("이 함수는 입력을 검증하지 않아서 _ 발생할 수 있습니다.", "예외가", "유출이"),
            ("Функция не проверяет ввод, и это может привести к _.", "утечке", "падению"),
            (
                "La fonction ne valide pas son argument, ce qui peut provoquer une _.",
                "fuite",
                "panne",
            ),
            (
                "Die Funktion testet die Eingabe nicht, was zu einem _ werden kann.",
                "Leck",
                "Absturz",
            ),
            ("De invoer is niet gecontroleerd, wat tot een _ of erger kan leiden.", "lek", "crash"),
            ("ฟังก์ชันนี้ไม่ตรวจสอบข้อมูลซึ่งอาจทำให้เกิด_", "XSS", "SSRF"),
        ] {
            let [a, b] = [a, b].map(|word| sentence.replace('_', word));
            assert!(!same_fault(&a, &b), "{a} / {b}");
            assert!(same_fault(&a, &format!("{a}!")), "{a}");
        }
    }

    /// A known limit: two reports of one fault are not merged if they share few words.
    #[test]
    fn a_known_miss() {
        let (a, b) = ("Divides by zero.", "ZeroDivisionError for an empty list of prices.");
        assert!(!same_fault(a, b) && likely_same_fault(a, b));
    }

    #[test]
    fn repeating_the_quoted_code_is_no_agreement() {
        let about = |message| Meaning::about(message, "save(order_total, user_id)");
        let (a, b) = (about("`order_total` is in cents."), about("`order_total` is logged."));
        assert_eq!(a.likeness_in_one_place(&b), None);
    }
}

#[cfg(test)]
mod outside_data {
    use super::*;

    #[derive(serde::Deserialize)]
    struct PullRequest {
        faults: Vec<Vec<String>>,
    }

    /// Each pair of comments on one pull request, and whether they report one fault.
    fn pairs(request: &PullRequest) -> Vec<(bool, [Meaning; 2])> {
        let faults = request.faults.iter().enumerate();
        let all: Vec<_> =
            faults.flat_map(|(fault, texts)| texts.iter().map(move |text| (fault, text))).collect();
        let pairs =
            all.iter().enumerate().flat_map(|(at, a)| all[..at].iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| (a.0 == b.0, [a.1, b.1].map(|text| Meaning::about(text, "")))).collect()
    }

    /// How many pairs of the same fault, or of different ones, merge at this threshold.
    fn merged(pairs: &[(bool, [Meaning; 2])], is_same: bool, threshold: f64) -> usize {
        let merges = |[a, b]: &[Meaning; 2]| a.likeness(b, threshold).is_some();
        pairs.iter().filter(|pair| pair.0 == is_same && merges(&pair.1)).count()
    }

    /// Checks the figures on merging in `docs/quality.md`.
    #[test]
    #[ignore = "needs outside data"]
    fn real_reviewers_comments_merge_as_documented() {
        let path = junior_testkit::live::outside_data("data/same-fault.json");
        let all: Vec<PullRequest> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let all: Vec<_> = all.iter().map(pairs).collect();
        let total = |is_same, threshold| -> usize {
            all.iter().map(|pairs| merged(pairs, is_same, threshold)).sum()
        };
        let count = |is_same| all.iter().flatten().filter(|pair| pair.0 == is_same).count();
        assert_eq!([count(false), count(true)], [1183, 725]);
        let at = |threshold| [total(false, threshold), total(true, threshold)];

        // Each pull request in turn is judged with the lowest threshold that is safe on the others.
        let held_out_errors = |pairs: &Vec<_>| {
            let thresholds = (45..100).map(|percent| f64::from(percent) / 100.0);
            let mut errors = thresholds.map(|it| (total(false, it), merged(pairs, false, it)));
            errors.find(|(all, own)| all == own).unwrap().1
        };
        let cross_validated: usize = all.iter().map(held_out_errors).sum();
        assert_eq!((at(THRESHOLD), cross_validated), ([0, 149], 1));
    }
}
