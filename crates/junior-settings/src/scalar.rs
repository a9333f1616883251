//! Single values as people type them: `Yes`, `200_000`, `10m`, `HIGH`, `~/notes.md`.

use std::path::PathBuf;

use junior_base::text::{excerpt, grouped, nearest};
use serde_json::Value;

use crate::yaml::{Mistake, Node};

const YES: [&str; 6] = ["true", "yes", "on", "1", "y", "t"];
const NO: [&str; 6] = ["false", "no", "off", "0", "n", "f"];

pub fn switch(node: &Node) -> Result<bool, Mistake> {
    let word = node.as_text()?.trim().to_lowercase();
    match (YES.contains(&word.as_str()), NO.contains(&word.as_str())) {
        (false, false) => choice(node, &["true", "false"]).map(|chosen| chosen == "true"),
        (yes, _) => Ok(yes),
    }
}

/// One of `choices`, whatever the case, and with `-` and `_` alike.
pub fn choice<'a>(node: &Node, choices: &[&'a str]) -> Result<&'a str, Mistake> {
    let word = node.as_text()?.trim();
    let bare = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    choices.iter().copied().find(|choice| bare(choice) == bare(word)).ok_or_else(|| {
        let message = format!("`{}` is not one of {}", excerpt(word, 60), listed(choices));
        let hint = nearest(word, choices.iter().copied())
            .map_or("choose one of those".to_owned(), |near| format!("did you mean `{near}`?"));
        Mistake::new(node.line, message, hint)
    })
}

pub(crate) fn number(node: &Node, least: u64, most: u64) -> Result<u64, Mistake> {
    within(node, whole_number(node.as_text()?.trim()), least, most)
}

/// Seconds, or a number with `s`, `m` or `h` after it.
pub(crate) fn seconds(node: &Node, most: u64) -> Result<u64, Mistake> {
    let text = node.as_text()?.trim().to_lowercase();
    let (digits, unit) = [("s", 1), ("m", 60), ("h", 3600)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?.trim_end(), unit)))
        .unwrap_or((&text, 1));
    within(node, whole_number(digits).and_then(|count| count.checked_mul(unit)), 1, most)
}

/// Reads `0.7`, `0,7` and `70%` alike.
pub(crate) fn fraction(node: &Node) -> Result<f64, Mistake> {
    let text = node.as_text()?.trim();
    let (digits, unit) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    let number = digits.trim().replace(',', ".").parse::<f64>().ok().map(|number| number / unit);
    number.filter(|number| (0.0..=1.0).contains(number)).ok_or_else(|| {
        let message = format!("`{}` is not a number from 0 to 1", excerpt(text, 40));
        Mistake::new(node.line, message, "write it like `0.7` or `70%`")
    })
}

fn within(node: &Node, number: Option<u64>, least: u64, most: u64) -> Result<u64, Mistake> {
    let text = excerpt(node.as_text()?, 40);
    number.filter(|number| (least..=most).contains(number)).ok_or_else(|| {
        let hint = format!("give a whole number from {least} to {}", grouped(most));
        let fault = if number.is_some() { "is out of range" } else { "is not a whole number" };
        Mistake::new(node.line, format!("`{text}` {fault}"), hint)
    })
}

/// Parses an integer that may have `,` or `_` separators. `200.000` is rejected, because it means
/// 200 in some countries and 200,000 in others.
fn whole_number(text: &str) -> Option<u64> {
    let text = text.strip_suffix(".0").unwrap_or(text);
    if text.split(',').skip(1).any(|group| group.len() != 3) {
        return None;
    }
    text.replace([',', '_'], "").parse().ok()
}

/// Puts `home` in place of a leading `~`.
pub fn expand_home(path: &str, home: Option<&std::path::Path>) -> PathBuf {
    match (path.strip_prefix('~'), home) {
        (Some(""), Some(home)) => home.to_owned(),
        (Some(rest), Some(home)) if rest.starts_with(['/', '\\']) => home.join(&rest[1..]),
        _ => path.into(),
    }
}

/// An unquoted scalar as the JSON value that it looks like.
pub(crate) fn by_look(text: &str) -> Value {
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text.parse().map_or_else(|_| text.into(), Value::Number),
    }
}

/// Formats words as a comma-separated list, each in backticks.
pub fn listed<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoted: Vec<_> =
        words.into_iter().map(|word| format!("`{}`", excerpt(word.as_ref(), 200))).collect();
    quoted.join(", ")
}
