//! Finds words and terms in the scripts that put no spaces between words, such as Japanese.

/// Chinese characters that are grammar, or that every finding uses.
const HAN_FILLER: &str = "的了是在会會时時这這那里裡此该該当當将將被把为為与與和或而且则則就都也\
    因由于於从從以可能导導致场場合性";
/// Thai, Lao, Burmese and Khmer are compared by sequences of this many letters. Single letters
/// would not do, because any two texts share most of them.
const LETTERS_IN_A_TERM: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Script {
    Han,
    Hiragana,
    Katakana,
    /// Thai, Lao, Burmese or Khmer.
    SoutheastAsian,
    /// Any script with spaces, and all punctuation.
    Spaced,
}

fn script(c: char) -> Script {
    match c {
        '々' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' => {
            Script::Han
        }
        '\u{3041}'..='\u{309f}' => Script::Hiragana,
        '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' => {
            Script::Katakana
        }
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => {
            Script::SoutheastAsian
        }
        _ => Script::Spaced,
    }
}

pub(super) fn is_unspaced(c: char) -> bool {
    script(c) != Script::Spaced
}

/// The words of a text. Each character of a script with no spaces stands for a word, so the
/// identifier in `totalが` is a word of its own.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let pieces = runs.flat_map(|run| run.split_inclusive(is_unspaced));
    let words = pieces.flat_map(|piece| {
        let (before, alone) = piece.split_at(piece.trim_end_matches(is_unspaced).len());
        [before, alone]
    });
    words.filter(|word| !word.is_empty())
}

/// The pieces that carry meaning in those parts of a text that have no spaces: each Chinese
/// character and each word in katakana. Hiragana is left out, since it spells the grammar.
pub(super) fn terms(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    let mut terms = Vec::new();
    for run in characters.chunk_by(|&a, &b| script(a) == script(b)) {
        match script(run[0]) {
            Script::Han => {
                terms.extend(run.iter().filter(|&&c| !HAN_FILLER.contains(c)).map(char::to_string));
            }
            // A final long vowel is optional: ユーザー and ユーザ are one word.
            Script::Katakana => terms.push(String::from_iter(run).trim_end_matches('ー').into()),
            Script::SoutheastAsian => {
                terms.extend(run.windows(LETTERS_IN_A_TERM.min(run.len())).map(String::from_iter));
            }
            Script::Hiragana | Script::Spaced => {}
        }
    }
    terms
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::check::{likely_same_fault, same_fault};

    #[test]
    fn a_rewording_that_changes_only_the_grammar_is_one_fault() {
        for (a, b) in [
            (
                "`prices` が空のリストの場合、ゼロ除算が発生します。",
                "リストpricesが空だと、ゼロ除算が発生してしまう可能性がある。",
            ),
            ("ユーザーの入力をSQLに連結しています。", "ユーザ入力がSQLへそのまま連結される。"),
            ("当列表为空时会除以零。", "列表为空的时候，这里可能除以零。"),
        ] {
            assert!(same_fault(a, b) && same_fault(b, a), "{a} / {b}");
        }
    }

    #[test]
    fn faults_that_share_only_their_grammar_are_not_even_likely_the_same() {
        for (a, b) in [
            (
                "リストが空になっていると、ゼロ除算が起きてしまうことがあります。",
                "ファイルが開いたままになっていると、枯渇してしまうことがあります。",
            ),
            ("これはおかしいです。", "これはまちがいです。"),
            ("该函数可能会在这里导致除以零的错误。", "该连接可能会在这里导致内存的泄漏。"),
            ("รายการว่างทำให้เกิดการหารด้วยศูนย์", "ชื่อผู้ใช้ถูกนำไปต่อกับคำสั่งฐานข้อมูลโดยตรง"),
        ] {
            assert!(!same_fault(a, b) && !likely_same_fault(a, b), "{a} / {b}");
        }
    }

    proptest! {
        #![proptest_config(crate::fixture::seeded(256))]

        #[test]
        fn an_identifier_is_a_word_whatever_unspaced_text_touches_it(
            before in "[ぁ-んァ-ン一-龥ก-ฮກຂក-អ]{0,4}",
            name in "[a-z_][a-z0-9_]{0,8}",
            after in "[ぁ-んァ-ン一-龥ก-ฮກຂក-អ。]{0,4}",
        ) {
            let text = format!("{before}{name}{after}");
            prop_assert!(words(&text).any(|word| word == name));
            prop_assert!(terms(&text).iter().all(|term| text.contains(term.as_str())));
        }
    }
}
