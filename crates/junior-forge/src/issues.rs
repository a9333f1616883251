//! Finds the issues that a pull request closes.
//!
//! Only issues in the pull request's own repository are read. The author chooses the links and the
//! review may quote what it reads, so reading other issues could leak text that only the token may
//! see.

use std::sync::LazyLock;

use junior_review::issues::Issue;
use regex::Regex;

use crate::client::ForgeClient;
use crate::error::{ForgeErrorKind, ForgeResult};
use crate::forge::PullRequestDetails;
use crate::site::RequestRef;
use crate::urls::parse_number;

/// The most issues that are read from one tracker.
pub(crate) const MAX_ISSUES: usize = 10;
pub(crate) const MISSING: &str = "it does not exist, or the token may not read it";
pub(crate) const ELSEWHERE: &str = "it belongs to another project";

/// Matches a closing keyword and captures the word after it. It also matches code and HTML
/// comments, in order to skip them: a template often has `<!-- Closes #123 -->`.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    let closing = r"(?i-u:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)):?[ \t]+([^ \t\r\n]+)";
    Regex::new(&format!(r"(?s:<!--.*?-->|```.*?```)|`[^`\n]*`|{closing}")).expect("a valid pattern")
});

/// A forge's own issue tracker.
pub(crate) trait ForgeIssues {
    /// The issues that the pull request closes, at most [`MAX_ISSUES`]. The default, for a forge
    /// with no tracker, is an empty list.
    fn closed_issues(
        &self,
        _client: &ForgeClient,
        _at: RequestRef,
        _details: &PullRequestDetails,
    ) -> ForgeResult<Vec<Issue>> {
        Ok(Vec::new())
    }
}

/// What follows each "closes", "fixes" or "resolves" in `text`.
pub(crate) fn closing_targets(text: &str) -> impl Iterator<Item = &str> {
    let targets = CLOSING.captures_iter(text).filter_map(|found| found.get(1));
    targets.map(|target| target.as_str().trim_end_matches(|c: char| !c.is_ascii_alphanumeric()))
}

/// The numbers of this repository's issues that `text` says it closes.
pub(crate) fn closing_numbers(text: &str, at: RequestRef) -> Vec<u64> {
    let project = at.project.to_lowercase();
    let page = format!("{}/{project}/issues/", at.server.to_lowercase());
    let number = |target: &str| {
        let target = target.to_lowercase();
        let short = || target.strip_prefix(&project).unwrap_or(&target).strip_prefix('#');
        parse_number(target.strip_prefix(&page).or_else(short)?)
    };
    first_distinct(closing_targets(text).filter_map(number))
}

/// The first [`MAX_ISSUES`] different items.
pub(crate) fn first_distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() < MAX_ISSUES && !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// Turns a "not found" or "forbidden" error into an issue that is marked as unread, so that the
/// other issues are still read.
pub(crate) fn or_unread(
    id: String,
    read: ForgeResult<Option<Issue>>,
) -> ForgeResult<Option<Issue>> {
    match read {
        Err(error) if error.is_forbidden() || error.cause == ForgeErrorKind::Missing => {
            Ok(Some(Issue::unread(id, MISSING)))
        }
        read => read,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const AT: RequestRef =
        RequestRef { server: "https://forge.example", project: "shop/cart", number: 1 };

    #[test]
    fn closing_words_name_issues_of_this_repository_only() {
        for (text, wanted) in [
            ("Closes #2, and FIXES: #3.\r\nresolved Shop/Cart#4 (closes #2)", &[2, 3, 4][..]),
            ("Fix https://forge.example/shop/cart/issues/5", &[5]),
            ("Closes other/secret#6, fixes https://elsewhere.example/shop/cart/issues/7", &[]),
            ("See #8. It prefixes #9. Fixes #10a, fixes #0, closes\n#11", &[]),
            ("<!-- Closes #123\n--> `fixes #12`\n```\nfixes #13\n```\nFixes #14", &[14]),
        ] {
            assert_eq!(closing_numbers(text, AT), wanted, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_gives_a_few_distinct_numbers_that_it_holds(
            text in "(fixes #[0-9]{1,25} |closes |`|<!--|-->|\n|\\PC){0,40}",
        ) {
            let numbers = closing_numbers(&text, AT);
            prop_assert!(numbers.len() <= MAX_ISSUES);
            prop_assert_eq!(&first_distinct(numbers.clone()), &numbers);
            prop_assert!(numbers.iter().all(|number| text.contains(&number.to_string())));
        }
    }
}
