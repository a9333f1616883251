//! The lists of path patterns in the settings: reading them as people type them, and matching.

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_change::PathPattern;

/// The most patterns that [`Globs::unmatched`] checks, since each may be tried on every file.
const MAX_CHECKED: usize = 1000;

/// Patterns as in `.gitignore`: a name with no slash matches at any depth, a folder matches all
/// that is below it, and `!` takes files out again. The last pattern that matches decides.
///
/// A `!` pattern with nothing before it applies last, and a list of only those starts from every
/// file.
#[derive(Debug, Clone, Default)]
pub struct Globs(Vec<Glob>);

#[derive(Debug, Clone)]
struct Glob {
    typed: String,
    is_negated: bool,
    pattern: PathPattern,
}

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let mut globs: Vec<_> = patterns.iter().map(|it| Glob::new(it)).collect::<Result<_>>()?;
        let leading = globs.iter().take_while(|glob| glob.is_negated).count();
        globs.rotate_left(leading);
        Ok(Self(globs))
    }

    /// The patterns in one string: on separate lines, or between commas, semicolons or spaces.
    /// A space or a `|` separates only what is clearly a pattern, since names have spaces too.
    pub fn split(text: &str) -> Vec<String> {
        let text = text.trim();
        let is_list = text.starts_with('[') && text[1..].trim_start().starts_with(['"', '\'']);
        let text = text.strip_suffix(']').filter(|_| is_list).map_or(text, |list| &list[1..]);
        let is_comment = |line: &str| line.starts_with('#') && text.contains('\n');
        let lines = text.lines().map(str::trim).filter(|line| !is_comment(line));
        let lines = lines.map(|line| line.split_once(" # ").map_or(line, |(code, _)| code));
        let items =
            lines.flat_map(|line| split_outside_brackets(line.trim_start_matches("- "), ",;"));
        let items = items.flat_map(|item| {
            let words = split_outside_brackets(item, " \t|");
            let is_pattern = |word: &&str| {
                word.contains('*') || word.ends_with('/') || word.starts_with(['!', '"', '\''])
            };
            let is_quoted_name =
                unquoted(item) != item && !unquoted(item).contains(['"', '\'', '*']);
            if words.iter().all(is_pattern) && !is_quoted_name { words } else { vec![item] }
        });
        items.map(unquoted).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether there are patterns, and each starts with `!`.
    pub fn is_all_negated(&self) -> bool {
        self.0.first().is_some_and(|glob| glob.is_negated)
    }

    /// Matches `path` against patterns that were configured in `folder`, which is empty or ends in
    /// `/`. Only paths below `folder` can match. The patterns are relative to `folder`; if none is
    /// negated, they are also tried relative to the root.
    pub fn matches_within(&self, folder: &str, path: &str) -> bool {
        let from_root = || self.0.iter().all(|glob| !glob.is_negated) && self.matches(path);
        path.strip_prefix(folder).is_some_and(|rest| self.matches(rest) || from_root())
    }

    pub fn matches(&self, path: &str) -> bool {
        let deciding = self.0.iter().rfind(|glob| glob.covers(path));
        deciding.map_or(self.is_all_negated(), |glob| !glob.is_negated)
    }

    /// The patterns, as they were typed, that match none of `paths`.
    pub fn unmatched<'a>(
        &self,
        paths: impl Iterator<Item = &'a str> + Clone,
    ) -> impl Iterator<Item = &str> {
        let globs = self.0.iter().take(MAX_CHECKED);
        globs.filter(move |glob| !paths.clone().any(|it| glob.covers(it))).map(|it| &*it.typed)
    }
}

impl Glob {
    fn new(typed: &str) -> Result<Self> {
        let invalid = |why: &str| {
            Failure::usage(format!("`{}` is not a valid glob: {why}", excerpt(typed, 60)))
        };
        let typed = typed.trim();
        let bare = typed.strip_prefix('!').unwrap_or(typed).trim_start();
        if bare.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric)) {
            return Err(invalid("`\\` does not separate folders")
                .hint(format!("write it as `{}`", excerpt(&typed.replace('\\', "/"), 60))));
        }
        // A trailing slash is dropped so that `vendor/` matches a submodule or a link too.
        let line = match bare.trim_end_matches('/') {
            "." | "" if !bare.is_empty() => "**",
            "" => return Err(invalid("it is empty").hint("write it like `!docs/api.md`")),
            line => line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line),
        };
        let pattern = PathPattern::new(line).map_err(|why| {
            invalid(&why).hint("write it like `src/**/*.rs`, with `\\` before a literal bracket")
        })?;
        Ok(Self { typed: typed.to_owned(), is_negated: bare.len() < typed.len(), pattern })
    }

    /// Whether the pattern matches `path`, as a glob or literally. The literal match lets a pasted
    /// path such as `app/[id].tsx` work.
    fn covers(&self, path: &str) -> bool {
        let pasted = self.typed.trim_start_matches('!').trim_end_matches('/');
        path.strip_prefix(pasted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            || self.pattern.covers(path)
    }
}

/// Splits at each of `separators` that is not escaped, nor in `{…}` or `[…]`.
fn split_outside_brackets<'a>(text: &'a str, separators: &str) -> Vec<&'a str> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    let is_separator = |c: char| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        match c {
            '\\' => is_escaped = true,
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && separators.contains(c)
    };
    text.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// Removes the surrounding quotes that some shells and CI forms pass on.
fn unquoted(item: &str) -> &str {
    let inside = |quote| item.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(item)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn globs(typed: &str) -> Globs {
        Globs::new(&Globs::split(typed)).unwrap()
    }

    #[test]
    fn patterns_read_as_in_gitignore() {
        for (typed, path, expected) in [
            ("*.py", "a/b/c.py", true),
            ("*.py", "c.pyc", false),
            ("docs", "site/docs/a.md", true),
            ("docs/", "docs/a.md", true),
            ("/docs", "site/docs/a.md", false),
            ("./src/a.rs", "src/a.rs", true),
            ("./a.rs", "src/a.rs", false),
            ("src/*.rs", "src/deep/a.rs", false),
            ("src/**", "src/deep/a.rs", true),
            ("**", "a", true),
            (".", "a/b", true),
            ("*.{js,ts}", "web/a.ts", true),
            ("app/\\[id\\].tsx", "app/[id].tsx", true),
            ("app/[id]/", "app/[id]/page.tsx", true),
            ("a\\,b.txt", "x/a,b.txt", true),
            ("docs/, !docs/api.md", "docs/api.md", false),
            ("docs/, !docs/api.md", "docs/guide.md", true),
            ("*.md, !docs/", "docs/a.md", false),
            ("!docs/api.md, docs/", "docs/api.md", false),
            ("docs/, !*.md, docs/a.md", "docs/a.md", true),
            ("!docs/", "src/a.rs", true),
            ("!docs/", "docs/a.md", false),
        ] {
            assert_eq!(globs(typed).matches(path), expected, "{typed} on {path}");
        }
    }

    #[test]
    fn several_patterns_in_one_string_are_split() {
        for typed in [
            "notes/,*.{a,b}",
            " notes/ , *.{a,b}, ",
            "notes/;*.{a,b}",
            "notes/ *.{a,b}",
            "notes/|*.{a,b}",
            "notes/\r\n\r\n# tests\r\n*.{a,b} # snapshots\r\n",
            "- notes/\n- '*.{a,b}'\n",
            r#"["notes/", "*.{a,b}"]"#,
            "'notes/' '*.{a,b}'",
        ] {
            assert_eq!(Globs::split(typed), ["notes/", "*.{a,b}"], "{typed}");
        }
        for one in ["My Docs/", "[ab]*.py", "{a,b}/**", "#notes#"] {
            assert_eq!(Globs::split(one), [one]);
        }
    }

    #[test]
    fn a_broken_pattern_is_refused_with_the_right_form() {
        let refused = |pattern: &str| Globs::new(&[pattern.into()]).unwrap_err();
        assert!(refused("src/[a").message.starts_with("`src/[a` is not a valid glob"));
        assert_eq!(refused(r"src\gen\*.cs").hint.unwrap(), "write it as `src/gen/*.cs`");
        assert!(refused("!").message.ends_with("it is empty"));
        let nested = |depth| format!("{}b{}", "{a,".repeat(depth), "}".repeat(depth));
        assert!(globs(&nested(50)).matches("b"));
        assert!(refused(&nested(51)).message.ends_with("it is too long"));
    }

    #[test]
    fn patterns_that_match_no_file_are_named() {
        let globs = globs("src/, !src/gone.rs, *.md");
        let unmatched: Vec<_> = globs.unmatched(["src/a.rs"].into_iter()).collect();
        assert_eq!(unmatched, ["!src/gone.rs", "*.md"]);
    }
}
