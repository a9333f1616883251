//! Finds the rule files that a project keeps for reviewers and coding agents, such as `AGENTS.md`,
//! and fits those that concern a change into one prompt.

use std::collections::{BTreeSet, HashSet};

use junior_base::Result;
use junior_base::text::{counted, grouped};
use junior_review::compose::{Globs, RuleText, describe_scope, rule_files_prompt};
use junior_settings::scalar::listed;

use super::front_matter::RuleDocument;
use super::source::GuidanceSource;
use crate::Reporter;
use crate::markdown_imports::{folder_of, imports, join};

/// How many `@path` imports deep a rule file is followed.
const MAX_IMPORT_DEPTH: usize = 4;
/// If less room than this is left for a rule file, it is dropped and not truncated.
const MIN_SHARE_CHARS: usize = 400;
const CUT_MARK: &str = "\n[cut for length]";

/// A place where some tool looks for rules, relative to any folder of the project.
pub(super) struct RuleLocation {
    pub path: &'static str,
    format: RuleFormat,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RuleFormat {
    /// One Markdown file, for every file of its folder.
    File,
    /// A folder of `*.instructions.md` files, each for the files that its `applyTo` matches.
    CopilotFolder,
    /// A folder of `*.mdc` or `*.md` files, each with `globs` or `alwaysApply`.
    CursorFolder,
    /// A folder of `*.md` files, each for its `paths`, or for every file if it has none.
    ClaudeFolder,
}

/// Where rule files are looked for, in order of priority. Files written for reviewers come first,
/// because the last ones are dropped if there is too little room.
pub(super) const RULE_LOCATIONS: [RuleLocation; 10] = [
    RuleLocation { path: "REVIEW.md", format: RuleFormat::File },
    RuleLocation { path: ".cursor/BUGBOT.md", format: RuleFormat::File },
    RuleLocation { path: "AGENTS.md", format: RuleFormat::File },
    RuleLocation { path: "CLAUDE.md", format: RuleFormat::File },
    RuleLocation { path: ".claude/CLAUDE.md", format: RuleFormat::File },
    RuleLocation { path: ".github/copilot-instructions.md", format: RuleFormat::File },
    RuleLocation { path: ".cursorrules", format: RuleFormat::File },
    RuleLocation { path: ".github/instructions", format: RuleFormat::CopilotFolder },
    RuleLocation { path: ".cursor/rules", format: RuleFormat::CursorFolder },
    RuleLocation { path: ".claude/rules", format: RuleFormat::ClaudeFolder },
];

impl RuleFormat {
    /// Whether a file of this name in such a folder is a rule.
    fn takes(self, name: &str) -> bool {
        let endings: &[&str] = match self {
            Self::File => &[],
            Self::CopilotFolder => &[".instructions.md"],
            Self::CursorFolder => &[".mdc", ".md"],
            Self::ClaudeFolder => &[".md"],
        };
        endings.iter().any(|ending| name.ends_with(ending))
    }

    /// The globs that a rule applies to, or an empty list if it applies to every file. Returns
    /// `None` for a rule that its tool uses only on request, or excludes from reviews.
    fn globs(self, document: &RuleDocument<'_>) -> Option<Vec<String>> {
        let says =
            |key, value: &str| document.values(key).iter().any(|it| it.eq_ignore_ascii_case(value));
        let required = |key| Some(document.values(key)).filter(|globs| !globs.is_empty());
        let globs = match self {
            Self::File => Vec::new(),
            Self::CopilotFolder if says("excludeAgent", "code-review") => return None,
            Self::CopilotFolder => required("applyTo")?,
            Self::CursorFolder if says("alwaysApply", "true") || !document.has_front_matter() => {
                Vec::new()
            }
            Self::CursorFolder => required("globs")?,
            Self::ClaudeFolder => document.values("paths"),
        };
        let is_everything = matches!(&globs[..], [glob] if matches!(&**glob, "*" | "**" | "**/*"));
        Some(if is_everything { Vec::new() } else { globs })
    }
}

pub(super) fn is_rule_file(path: &str) -> bool {
    let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    starts.flat_map(|start| RULE_LOCATIONS.iter().map(move |location| (start, location))).any(
        |(start, location)| match path[start..].strip_prefix(location.path) {
            Some("") => location.format == RuleFormat::File,
            Some(rest) => rest.starts_with('/') && location.format.takes(rest),
            None => false,
        },
    )
}

/// Reads the rules in `folders` that apply to one of the changed `paths`. Identical texts are
/// merged.
pub(super) fn read(
    source: &GuidanceSource<'_>,
    folders: &BTreeSet<&str>,
    paths: &[&str],
    reporter: &dyn Reporter,
) -> Result<Vec<RuleText>> {
    let mut collector = RuleCollector { source, rules: Vec::new(), imported: HashSet::new() };
    for (location, folder) in
        RULE_LOCATIONS.iter().flat_map(|it| folders.iter().map(move |folder| (it, folder)))
    {
        let (start, format) = (format!("{folder}{}", location.path), location.format);
        let below = source.trusted.below(&start).filter(|name| format.takes(name));
        let files = below.map(|name| format!("{start}/{name}"));
        for path in files.chain((format == RuleFormat::File).then(|| start.clone())) {
            let Some(text) = source.trusted_text(&path)? else { continue };
            let document = RuleDocument::parse(&text);
            let Some(patterns) = format.globs(&document) else { continue };
            let applies = match Globs::new(&patterns) {
                Ok(globs) => {
                    globs.is_empty() || paths.iter().any(|it| globs.matches_within(folder, it))
                }
                Err(failure) => {
                    reporter.warn(&format!("ignoring the rules in {}: {failure}", listed([&path])));
                    false
                }
            };
            if applies {
                collector.add(
                    &path,
                    document.body,
                    describe_scope(folder, &patterns).as_ref(),
                    0,
                )?;
            }
        }
    }
    Ok(collector.rules)
}

/// Gathers rule texts with their imports, and merges those that are the same.
struct RuleCollector<'a> {
    source: &'a GuidanceSource<'a>,
    rules: Vec<RuleText>,
    /// Each imported file, with the scope that it was imported for.
    imported: HashSet<(String, Option<String>)>,
}

impl RuleCollector<'_> {
    fn add(&mut self, path: &str, text: &str, scope: Option<&String>, depth: usize) -> Result<()> {
        let is_import = |line: &str| line.starts_with('@') && !line.contains(' ');
        if !text.contains('\0')
            && !text.lines().map(str::trim).all(|line| line.is_empty() || is_import(line))
        {
            self.merge(path, text, scope);
        }
        if depth == MAX_IMPORT_DEPTH || !text.contains('@') {
            return Ok(());
        }
        for target in imports(text).iter().filter_map(|import| join(folder_of(path), import)) {
            if is_document(&target)
                && self.imported.insert((target.clone(), scope.cloned()))
                && let Some(text) = self.source.trusted_text(&target)?
            {
                self.add(&target, RuleDocument::parse(&text).body, scope, depth + 1)?;
            }
        }
        Ok(())
    }

    fn merge(&mut self, path: &str, text: &str, scope: Option<&String>) {
        match (self.rules.iter_mut().find(|rule| rule.text == text), scope) {
            (Some(same), None) => same.scopes.clear(),
            (Some(same), Some(scope)) => {
                if !same.scopes.is_empty() && !same.scopes.contains(scope) {
                    same.scopes.push(scope.clone());
                }
            }
            (None, _) => {
                let scopes = scope.cloned().into_iter().collect();
                self.rules.push(RuleText { path: path.to_owned(), scopes, text: text.to_owned() });
            }
        }
    }
}

/// Whether an imported file is prose. Rule files also import code and data, such as
/// `@package.json`, and those are skipped.
fn is_document(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| matches!(extension, "md" | "mdc" | "txt"))
}

/// One prompt with at most `max_chars` characters of the rules' text; `None` if there are no rules.
pub(super) fn prompt(
    mut rules: Vec<RuleText>,
    max_chars: usize,
    reporter: &dyn Reporter,
) -> Option<String> {
    let cut = fit(&mut rules, max_chars);
    if !cut.is_empty() {
        reporter.warn(&format!(
            "the project's rules are over {} characters, so {} cut: {}; shorten them, or raise \
             `max_rule_chars` if the model has room",
            grouped(max_chars as u64),
            if cut.len() == 1 {
                "1 file is".to_owned()
            } else {
                format!("{} files are", cut.len())
            },
            listed(cut.iter().take(10)),
        ));
    }
    for rule in &rules {
        let size = counted(rule.text.len(), "byte");
        reporter.detail(&format!("project rules {}: {size}", listed([&rule.path])));
    }
    (!rules.is_empty()).then(|| rule_files_prompt(&rules))
}

/// Shortens the longest rules until all fit, so that one long file does not crowd out the others.
/// Returns the paths of those that lost text.
fn fit(rules: &mut Vec<RuleText>, max_chars: usize) -> Vec<String> {
    let size = |rule: &RuleText| rule.text.chars().count();
    let mut least_room = 0;
    let fitting = rules.iter().take_while(|rule| {
        least_room += size(rule).min(MIN_SHARE_CHARS);
        least_room <= max_chars
    });
    let dropped = rules.split_off(fitting.count());

    let mut smallest_first: Vec<&mut RuleText> = rules.iter_mut().collect();
    smallest_first.sort_by_cached_key(|rule| size(rule));
    let (mut room, mut cut, count) = (max_chars, Vec::new(), smallest_first.len());
    for (index, rule) in smallest_first.into_iter().enumerate() {
        let share = room / (count - index);
        if size(rule) > share {
            let start: String =
                rule.text.chars().take(share.saturating_sub(CUT_MARK.len())).collect();
            let line_end = start.rfind('\n').filter(|&end| end > start.len() / 2);
            rule.text = format!("{}{CUT_MARK}", &start[..line_end.unwrap_or(start.len())]);
            cut.push(rule.path.clone());
        }
        room = room.saturating_sub(size(rule));
    }
    cut.extend(dropped.into_iter().map(|rule| rule.path));
    cut
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn each_tool_says_in_its_own_way_which_files_a_rule_is_for() {
        use RuleFormat::{ClaudeFolder, CopilotFolder, CursorFolder};
        for (format, header, expected) in [
            (CopilotFolder, "applyTo: \"**/*.ts,db/**\"", Some("**/*.ts db/**")),
            (CopilotFolder, "applyTo: '**'", Some("")),
            (CopilotFolder, "applyTo: '**'\nexcludeAgent: \"code-review\"", None),
            (CopilotFolder, "description: On request", None),
            (CursorFolder, "globs: *.py\nalwaysApply: false", Some("*.py")),
            (CursorFolder, "globs: *.py\nalwaysApply: true", Some("")),
            (CursorFolder, "description: On request\nglobs:\nalwaysApply: false", None),
            (ClaudeFolder, "paths:\n  - \"src/**\"", Some("src/**")),
            (ClaudeFolder, "description: For all", Some("")),
        ] {
            let text = format!("---\n{header}\n---\nA rule.");
            let globs = format.globs(&RuleDocument::parse(&text)).map(|globs| globs.join(" "));
            assert_eq!(globs.as_deref(), expected, "{header}");
        }
    }

    #[test]
    fn a_rule_file_is_known_by_its_path() {
        for path in ["AGENTS.md", "a/b/REVIEW.md", "web/.cursor/rules/x/a.mdc", ".cursorrules"] {
            assert!(is_rule_file(path), "{path}");
        }
        for path in ["MY_AGENTS.md", "AGENTS.md.bak", ".github/instructions/README.md"] {
            assert!(!is_rule_file(path), "{path}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn the_rules_fit_and_each_is_whole_or_named(
            lines in prop::collection::vec(1..600_usize, 0..8),
            max_chars in 1..9000_usize,
        ) {
            let rule = |(number, &count): (usize, &usize)| RuleText {
                path: number.to_string(),
                scopes: Vec::new(),
                text: "règle\n".repeat(count),
            };
            let all: Vec<_> = lines.iter().enumerate().map(rule).collect();
            let total = |rules: &[RuleText]| rules.iter().map(|it| it.text.chars().count()).sum::<usize>();
            let mut kept = all.clone();
            let cut = fit(&mut kept, max_chars);
            prop_assert!(total(&kept) <= max_chars);
            prop_assert_eq!(cut.is_empty(), total(&all) <= max_chars);
            for rule in &all {
                prop_assert_ne!(kept.contains(rule), cut.contains(&rule.path));
            }
        }
    }
}
