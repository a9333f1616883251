//! Path patterns in `.gitignore` syntax, which `.gitattributes` and junior's settings also use.

use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The maximum number of bytes that are read of a `.gitignore` or `.gitattributes` file.
pub(super) const MAX_RULES_BYTES: usize = 1 << 20;

/// Within these limits a pattern always fits in a regular expression.
const MAX_PATTERN_BYTES: usize = 4096;
const MAX_BRACES: usize = 50;

/// One `.gitignore` pattern without its `!`. It may also have `{a,b}` alternatives.
///
/// The pattern is compiled only when it is first tested against a path that contains all its
/// literal parts. This keeps thousands of patterns cheap, whereas one combined regular expression
/// would be slow and large.
#[derive(Debug, Clone)]
pub struct PathPattern {
    line: String,
    literals: Vec<String>,
    matcher: OnceLock<Box<Gitignore>>,
}

impl PathPattern {
    /// Parses a pattern. The error says what is wrong with it.
    pub fn new(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_PATTERN_BYTES || pattern.matches('{').count() > MAX_BRACES {
            return Err("it is too long".to_owned());
        }
        let escape = if pattern.starts_with(['#', '!']) { "\\" } else { "" };
        let line = format!("{escape}{pattern}");
        builder(&line).map_err(|error| match error {
            ignore::Error::Glob { err, .. } => err,
            other => other.to_string(),
        })?;
        Ok(Self { literals: literals(pattern), line, matcher: OnceLock::new() })
    }

    /// Whether the pattern matches `path` itself, ignoring its parent folders. `path` is relative
    /// to the pattern's folder.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        self.matcher_for(path).is_some_and(|it| it.matched(path, is_folder).is_ignore())
    }

    /// Whether it matches the file, or a folder that the file is in.
    pub fn covers(&self, file: &str) -> bool {
        let folders = file.match_indices('/').map(|(slash, _)| (&file[..slash], true));
        let mut paths = folders.chain([(file, false)]);
        self.matcher_for(file).is_some_and(|matcher| {
            paths.any(|(path, is_folder)| matcher.matched(path, is_folder).is_ignore())
        })
    }

    fn matcher_for(&self, path: &str) -> Option<&Gitignore> {
        let compile = || builder(&self.line).and_then(|builder| builder.build());
        self.literals.iter().all(|literal| path.contains(literal)).then(|| {
            &**self.matcher.get_or_init(|| compile().expect("`new` checked the pattern").into())
        })
    }
}

fn builder(line: &str) -> Result<GitignoreBuilder, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false).add_line(None, line)?;
    Ok(builder)
}

/// Returns substrings that every matching path must contain. They are taken from before the first
/// bracket, brace or escape, and from after the last.
fn literals(pattern: &str) -> Vec<String> {
    let is_special = |c| "[]{}\\".contains(c);
    let ends = match pattern.find(is_special).zip(pattern.rfind(is_special)) {
        Some((first, last)) => [&pattern[..first], &pattern[last + 1..]],
        None => [pattern, ""],
    };
    let runs = ends.into_iter().flat_map(|end| end.split(['*', '?', '/']));
    runs.map(str::trim).filter(|run| !run.is_empty()).map(str::to_owned).collect()
}

/// The patterns of one `.gitignore` or `.gitattributes` file.
pub(super) struct Patterns(Vec<Option<PathPattern>>);

impl Patterns {
    /// Parses the patterns. As in git, a malformed pattern matches nothing, and braces are plain
    /// characters.
    pub(super) fn new(patterns: &[&str]) -> Self {
        let read = |it: &&str| PathPattern::new(&it.replace('{', "[{]").replace('}', "[}]")).ok();
        Self(patterns.iter().map(read).collect())
    }

    /// The indices of the patterns that match, in order. `path` is relative to the patterns'
    /// folder.
    pub(super) fn matching(&self, path: &str, is_folder: bool) -> Vec<usize> {
        let is_match = |it: &PathPattern| it.matches(path, is_folder);
        (0..self.0.len()).filter(|&place| self.0[place].as_ref().is_some_and(is_match)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn compiling_late_changes_no_match(
            pattern in r"(a|b|/|\*|\*\*|\?|\[ab\]|\{a,b\}|\\a| |#){1,5}",
            paths in prop::collection::vec("[ab#]{1,2}(/[ab]{1,2}){0,2}", 20),
        ) {
            let Ok(lazy) = PathPattern::new(&pattern) else { return Ok(()) };
            let eager = builder(&lazy.line).unwrap().build().unwrap();
            for path in paths {
                let expected = eager.matched_path_or_any_parents(&path, false).is_ignore();
                let is_root = eager.matched("", true).is_ignore();
                prop_assert!(is_root || lazy.covers(&path) == expected, "{path}");
            }
        }
    }
}
