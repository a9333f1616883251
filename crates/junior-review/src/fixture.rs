//! Small changes and findings for this crate's tests.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use junior_base::Result;
use junior_change::{Change, Contents, Side, parse_diff};
use proptest::test_runner::{Config, RngSeed};

use crate::check::check;
use crate::{Category, Finding, Recommendation, Review, Severity};

/// A made-up token, written in pieces so that secret scanners do not flag this file.
pub(crate) const TOKEN: &str = concat!("ghp", "_", "Zq3vB8nK1xW5tR7yU2mC9dF4hJ6sL0pA8eGi");

#[derive(Default)]
pub(crate) struct Files {
    diff: String,
    texts: HashMap<(Side, String), Arc<str>>,
}

impl Files {
    pub(crate) fn added(self, path: &str, text: &str) -> Self {
        self.with(None, Some((path, text)))
    }

    pub(crate) fn edited(self, path: &str, before: &str, after: &str) -> Self {
        self.with(Some((path, before)), Some((path, after)))
    }

    pub(crate) fn deleted(self, path: &str, text: &str) -> Self {
        self.with(Some((path, text)), None)
    }

    pub(crate) fn unchanged(mut self, path: &str, text: &str) -> Self {
        self.texts.insert((Side::New, path.into()), text.into());
        self
    }

    pub(crate) fn diff_only(mut self) -> Self {
        self.texts.clear();
        self
    }

    /// One hunk, from the first line that differs to the last, with three lines of context.
    pub(crate) fn with(
        mut self,
        before: Option<(&str, &str)>,
        after: Option<(&str, &str)>,
    ) -> Self {
        let [from, to] = [before.or(after), after.or(before)].map(|file| file.unwrap().0);
        let [old, new] = [before, after]
            .map(|file| file.unwrap_or_default().1.split_inclusive('\n').collect::<Vec<_>>());
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let (start, spare) = (head.saturating_sub(3), tail.saturating_sub(3));
        let range = |lines: &[&str]| {
            let length = lines.len() - spare - start;
            format!("{},{length}", start + usize::from(length > 0))
        };
        let header = match (before, after) {
            (None, _) => format!("new file mode 100644\n--- /dev/null\n+++ b/{to}"),
            (_, None) => format!("deleted file mode 100644\n--- a/{from}\n+++ /dev/null"),
            _ if from != to => {
                format!("rename from {from}\nrename to {to}\n--- a/{from}\n+++ b/{to}")
            }
            _ => format!("--- a/{from}\n+++ b/{to}"),
        };
        let _ = writeln!(
            self.diff,
            "diff --git a/{from} b/{to}\n{header}\n@@ -{} +{} @@",
            range(&old),
            range(&new)
        );
        for (marker, lines) in [
            (' ', &new[start..head]),
            ('-', &old[head..old.len() - tail]),
            ('+', &new[head..new.len() - tail]),
            (' ', &new[new.len() - tail..new.len() - spare]),
        ] {
            for line in lines {
                let _ = writeln!(self.diff, "{marker}{}", line.trim_end_matches('\n'));
            }
        }
        for (side, file) in [(Side::Old, before), (Side::New, after)] {
            self.texts.extend(file.map(|(path, text)| ((side, path.into()), text.into())));
        }
        self
    }

    pub(crate) fn change(&self) -> Change {
        parse_diff(self.diff.clone()).unwrap_or_default()
    }

    pub(crate) fn check(&self, findings: impl IntoIterator<Item = Finding>) -> Review {
        check(review(findings), &self.change(), self).unwrap()
    }

    pub(crate) fn check_one(&self, finding: Finding) -> Finding {
        self.check([finding]).comments.remove(0)
    }
}

impl Contents for Files {
    fn read(&self, side: Side, path: &str) -> Result<Option<Arc<str>>> {
        assert!(!path.starts_with('/') && !path.contains("../"), "asked for `{path}`");
        Ok(self.texts.get(&(side, path.into())).cloned())
    }
}

pub(crate) fn review(findings: impl IntoIterator<Item = Finding>) -> Review {
    Review {
        summary: "Reviewed.".into(),
        recommendation: Recommendation::RequestChanges,
        comments: findings.into_iter().collect(),
        ..Review::default()
    }
}

/// A finding of high severity. Line 0 means no line, and an empty quote means no quote.
pub(crate) fn claim(path: &str, line: u32, quote: &str) -> Finding {
    Finding {
        category: Category::Bug,
        severity: Severity::High,
        message: "An empty list divides by zero.".into(),
        file_path: Some(path.into()),
        line_number: (line > 0).then_some(line),
        quote: (!quote.is_empty()).then(|| quote.into()),
        ..Finding::default()
    }
}

impl Finding {
    pub(crate) fn saying(self, severity: Severity, message: &str) -> Self {
        Self { severity, message: message.into(), ..self }
    }

    pub(crate) fn replaced_by(self, code: &str) -> Self {
        Self { replacement: Some(code.into()), ..self }
    }

    pub(crate) fn ending_at(self, line: u32) -> Self {
        Self { end_line: Some(line), ..self }
    }
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Text made of these pieces in any order.
pub(crate) fn soup(
    pieces: &'static [&'static str],
    most: usize,
) -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::prelude::*;
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}
