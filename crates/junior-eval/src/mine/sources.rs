//! Which files are a program's source, and which of their lines are code.

/// Whether a file is source code, a test or neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileRole {
    /// A source file, with the mark that starts a comment in its language.
    Source(&'static str),
    Test,
    Other,
}

const LANGUAGES: [(&str, &str); 3] = [
    (
        "//",
        "c cc cjs cpp cs cxx dart go groovy h hpp java js jsx kt m mjs mm php rs scala sol svelte swift ts tsx vue zig",
    ),
    ("#", "bash cr ex jl nim pl pm py r rb sh"),
    ("--", "elm hs lua sql"),
];
const TEST_WORDS: [&str; 7] = ["test", "tests", "spec", "specs", "testdata", "fixtures", "e2e"];
const ASIDE: &str = "doc docs example examples bench benches benchmark benchmarks vendor third_party \
    node_modules dist ci .github";

pub(super) fn role(path: &str) -> FileRole {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_test_word = |word: &str| TEST_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
    if path.split(['/', '.', '_', '-']).any(is_test_word)
        || ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end))
    {
        return FileRole::Test;
    }
    let is_aside = folder.split('/').any(|part| ASIDE.split(' ').any(|aside| aside == part));
    let language = LANGUAGES.iter().find(|(_, all)| all.split(' ').any(|it| it == extension));
    language.filter(|_| !is_aside).map_or(FileRole::Other, |(mark, _)| FileRole::Source(mark))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceLine {
    Code,
    /// A comment, a documentation string or a blank line.
    Prose,
    /// A line of the test module at the end of a Rust file.
    Test,
}

/// Classifies each line of a file. A comment is recognised only at the start of a line.
pub(super) fn classify(text: &str, mark: &str) -> Vec<SourceLine> {
    let blocks: &[_] = match mark {
        "//" => &[("/*", "*/")],
        "#" => &[("\"\"\"", "\"\"\""), ("r\"\"\"", "\"\"\"")],
        _ => &[],
    };
    let mut lines = text.lines().map(str::trim).peekable();
    let (mut kinds, mut closer, mut is_in_tests) = (Vec::new(), None, false);
    let mut is_in_string = false;
    while let Some(line) = lines.next() {
        is_in_tests |= line == "#[cfg(test)]"
            && lines.peek().is_some_and(|it| it.starts_with("mod ") && it.ends_with('{'));
        let opened =
            blocks.iter().find_map(|&(open, close)| Some((line.strip_prefix(open)?, close)));
        let kind = match closer.map(|close| (line, close)).or(opened.filter(|_| !is_in_string)) {
            _ if is_in_tests => SourceLine::Test,
            Some((rest, close)) => {
                closer = (!rest.contains(close)).then_some(close);
                SourceLine::Prose
            }
            None if line.is_empty() || line.starts_with(mark) => SourceLine::Prose,
            None => {
                // A triple-quoted string that opens after code is data, so its closing quotes must
                // not be read as the start of a docstring.
                is_in_string ^= mark == "#" && line.matches("\"\"\"").count() % 2 == 1;
                SourceLine::Code
            }
        };
        kinds.push(kind);
    }
    kinds
}

/// Reduces a line to what affects behaviour: removes white space, a trailing comment and the text
/// of messages. An import reduces to nothing.
pub(super) fn essence(line: &str, mark: &str) -> String {
    const IMPORTS: [&str; 6] = ["import ", "from ", "use ", "using ", "require ", "#include"];

    if IMPORTS.iter().any(|word| line.trim_start().starts_with(word)) || line.contains("= require(")
    {
        return String::new();
    }
    let code = without_comment(line, mark);
    let quote = code.chars().find(|c| matches!(c, '"' | '\'' | '`')).unwrap_or('"');
    let is_message = |index: usize, text: &str| index % 2 == 1 && text.split(' ').count() > 2;
    let parts = code.split(quote).enumerate().filter(|&(index, text)| !is_message(index, text));
    parts.flat_map(|(_, text)| text.split_whitespace()).collect()
}

pub(super) fn without_comment<'a>(line: &'a str, mark: &str) -> &'a str {
    let is_outside_strings =
        |code: &str| ['"', '\'', '`'].iter().all(|&quote| code.matches(quote).count() % 2 == 0);
    let mut codes = line.match_indices(mark).map(|(at, _)| &line[..at]);
    codes.find(|code| code.ends_with(' ') && is_outside_strings(code)).map_or(line, str::trim_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_its_role() {
        assert_eq!(role("src/contest.go"), FileRole::Source("//"));
        for path in ["cart_test.go", "test/cart.js", "src/CartTest.java", "a/__tests__/b.ts"] {
            assert_eq!(role(path), FileRole::Test, "{path}");
        }
        for path in ["CHANGES.md", "examples/shop.rb", "Makefile"] {
            assert_eq!(role(path), FileRole::Other, "{path}");
        }
    }

    #[test]
    fn prose_and_tests_are_told_from_code() {
        use SourceLine::{Code, Prose, Test};
        let rust = "/* a\n b */\n*x = 1;\n// c\n#[cfg(test)]\nmod tests {\n";
        assert_eq!(classify(rust, "//"), [Prose, Prose, Code, Prose, Test, Test]);
        let script = "\"\"\"One line.\"\"\"\nq = \"\"\"\nselect\n\"\"\"\nx = 1\n";
        assert_eq!(classify(script, "#"), [Prose, Code, Code, Code, Code]);
    }

    #[test]
    fn only_what_bears_on_behaviour_is_essence() {
        assert_eq!(essence("  fail(\"no such file here\", \"r\") // why", "//"), "fail(,r)");
        assert_eq!(without_comment("get(\"a // b\") // why", "//"), "get(\"a // b\")");
    }
}
