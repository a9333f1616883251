//! Recognises bug fixes by their commit messages.

use junior_base::text::excerpt;

const MAX_DESCRIPTION_CHARS: usize = 1500;

const FIXING: &str = "fix fixes fixed fixing bug bugfix hotfix crash crashes panic panics \
    regression prevent prevents leak leaks deadlock race overflow incorrect incorrectly wrong";

/// Words that rule a commit out: it does not fix the program's behaviour, or its fault cannot be
/// seen in the code.
const OTHERWISE: &str = "typo typos spelling grammar wording doc docs documentation docstring \
    docstrings comment comments readme changelog lint linter linting clippy rustfmt gofmt eslint \
    flake8 mypy pyright typing annotation annotations style formatting indentation warning \
    warnings deprecated deprecation test tests testing ci build compile compilation chore refactor \
    revert bump deps dependency dependencies upgrade release example examples benchmark \
    benchmarks perf performance feat merge enhance improve simplify cleanup";

/// A message with only these words just refers to an issue, and gives the judge no description of
/// the fault.
const POINTING: &str = "fix fixes fixed fixing bug bugfix hotfix issue issues gh for a an the \
    close closes resolve resolves small minor";

/// Whether the message describes a fix to the program's behaviour, and says something about the
/// fault.
pub(super) fn tells_of_a_fix(message: &str) -> bool {
    let told = without_trailers(message).to_lowercase();
    // In "Use a fixed size", "fixed" does not mean a bug fix.
    let subject = told.lines().next().unwrap_or_default().replace(" a fixed ", " ");
    words(&subject).any(|word| lists(FIXING, word))
        && !words(&subject).any(|word| lists(OTHERWISE, word))
        && words(&told).any(|word| !lists(POINTING, word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.contains(char::is_alphabetic))
}

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The fault's description for the judge: the message without trailers, shortened.
pub(super) fn description(message: &str) -> String {
    excerpt(&without_trailers(message), MAX_DESCRIPTION_CHARS)
}

/// Removes trailers such as `Signed-off-by:`.
fn without_trailers(message: &str) -> String {
    let is_trailer = |line: &&str| {
        line.split_once(':').is_some_and(|(key, _)| key.to_lowercase().ends_with("-by"))
    };
    message.lines().filter(|line| !is_trailer(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fix_of_behaviour_counts() {
        for message in
            ["Fix the total of an empty cart", "fix(cart): round once", "Prevent a crash"]
        {
            assert!(tells_of_a_fix(message), "{message}");
        }
        for message in ["Add a prefix", "Fix a typo", "docs: fix link", "Add tax\n\nFixes #1"] {
            assert!(!tells_of_a_fix(message), "{message}");
        }
        assert!(!tells_of_a_fix("Use a fixed seed for the order"));
    }

    #[test]
    fn a_message_must_say_something_of_the_fault() {
        assert!(!tells_of_a_fix("Fix issue #12 (#14)\n\nSigned-off-by: Test <test@example.com>"));
        assert!(tells_of_a_fix("Fix issue #12\n\nAn empty cart had no total."));
    }
}
