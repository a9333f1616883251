//! What a snapshot's own `.gitattributes` files say about which files are worth reviewing.
//!
//! `git check-attr` would mix in the user's attributes, and reads a commit only from git 2.40 on.

use std::collections::{BTreeSet, HashMap};

use junior_base::{Result, text};

use super::Snapshot;
use super::pattern::{MAX_RULES_BYTES, Patterns};

/// The attributes of one file that bear on its review. Each is `None` where no line sets it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReviewAttributes {
    /// `linguist-generated` or `gitlab-generated`. `Some(false)` says that a person writes the
    /// file, whatever it looks like.
    pub generated: Option<bool>,
    /// `linguist-vendored`. `Some(false)` says that the file is the project's own.
    pub vendored: Option<bool>,
    /// `-diff` or `binary`.
    pub no_diff: Option<bool>,
}

impl ReviewAttributes {
    /// Whether any of them says that the file is not worth reading.
    pub fn hides_file(self) -> bool {
        [self.generated, self.vendored, self.no_diff].contains(&Some(true))
    }
}

#[derive(Clone, Copy)]
enum AttributeName {
    Generated,
    Vendored,
    NoDiff,
}

/// One word of a line, such as `-linguist-vendored`. `!name` resets an attribute to `None`.
type Assignment = (AttributeName, Option<bool>);

impl Snapshot {
    /// The attributes of those `paths` that have any. The paths need not exist in this snapshot.
    pub fn review_attributes<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<&'a str, ReviewAttributes>> {
        let paths = Vec::from_iter(paths);
        let by_folder = self.attributes_above(&paths)?;
        let mut by_path = HashMap::new();
        if by_folder.is_empty() {
            return Ok(by_path);
        }
        for path in paths {
            let mut found = ReviewAttributes::default();
            for (folder, rest) in splits(path) {
                let Some(AttributesFile { patterns, assignments }) = by_folder.get(folder) else {
                    continue;
                };
                for line in patterns.matching(rest, false) {
                    for &(name, value) in &assignments[line] {
                        match name {
                            AttributeName::Generated => found.generated = value,
                            AttributeName::Vendored => found.vendored = value,
                            AttributeName::NoDiff => found.no_diff = value,
                        }
                    }
                }
            }
            if found != ReviewAttributes::default() {
                by_path.insert(path, found);
            }
        }
        Ok(by_path)
    }

    /// The `.gitattributes` file of each folder that has one and is above any of `paths`.
    fn attributes_above<'a>(&self, paths: &[&'a str]) -> Result<HashMap<&'a str, AttributesFile>> {
        let parent = |path: &&'a str| &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let mut parents: Vec<_> = paths.iter().map(parent).collect();
        parents.dedup();
        let folders: BTreeSet<_> = parents.into_iter().flat_map(splits).map(|it| it.0).collect();
        let names: Vec<_> = folders.iter().map(|it| format!("{it}.gitattributes")).collect();
        self.preload(&names)?;
        let mut by_folder = HashMap::new();
        for (folder, name) in folders.into_iter().zip(&names) {
            by_folder.extend(self.attributes_file(name)?.map(|file| (folder, file)));
        }
        Ok(by_folder)
    }

    fn attributes_file(&self, name: &str) -> Result<Option<AttributesFile>> {
        let Some(start) = self.start(name, MAX_RULES_BYTES)? else { return Ok(None) };
        let text = text::decode(&start.bytes);
        let (patterns, assignments): (Vec<_>, _) = text.lines().filter_map(parse_line).unzip();
        Ok(Some(AttributesFile { patterns: Patterns::new(&patterns), assignments }))
    }
}

/// Splits `path` at each folder above it, from the top: `("", "a/b")`, then `("a/", "b")`.
fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts = path.match_indices('/').map(|(slash, _)| slash + 1);
    std::iter::once(0).chain(starts).map(|at| path.split_at(at))
}

/// The lines of one `.gitattributes` file that set an attribute of [`ReviewAttributes`].
struct AttributesFile {
    patterns: Patterns,
    /// For each pattern, what its line assigns.
    assignments: Vec<Vec<Assignment>>,
}

fn parse_line(line: &str) -> Option<(&str, Vec<Assignment>)> {
    let line = line.trim_start();
    if line.starts_with(['#', '!']) || line.starts_with("[attr]") {
        return None;
    }
    let (pattern, words) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_once([' ', '\t'])?,
    };
    let assignments: Vec<_> = words.split_whitespace().filter_map(parse_assignment).collect();
    (!assignments.is_empty()).then_some((pattern, assignments))
}

fn parse_assignment(word: &str) -> Option<Assignment> {
    let (name, value) = word.split_once('=').unwrap_or((word, "true"));
    let is_on = !name.starts_with('-') && value != "false";
    let (attribute, value) = match name.trim_start_matches(['-', '!']) {
        "linguist-generated" | "gitlab-generated" => (AttributeName::Generated, is_on),
        "linguist-vendored" => (AttributeName::Vendored, is_on),
        "binary" => (AttributeName::NoDiff, is_on),
        "diff" => (AttributeName::NoDiff, word == "-diff"),
        _ => return None,
    };
    Some((attribute, (!name.starts_with('!')).then_some(value)))
}
