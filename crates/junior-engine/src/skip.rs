//! Decides whether the skip settings exclude a pull request from review.

use std::fmt;

use junior_base::Result;
use junior_base::text::excerpt;
use junior_forge::PullRequestDetails;
use junior_settings::SkipSettings;
use regex::RegexBuilder;

use crate::{Job, Outcome, Services, Target};

/// The result of [`run_unless_skipped`].
pub enum Attempt {
    Skipped(Skip),
    /// There is no change to work on.
    NoChange,
    Ran(Box<Outcome>),
}

/// The values of `skip_drafts` and `skip_bots` to use if no file, variable or flag sets them.
#[derive(Debug, Clone, Copy, Default)]
pub struct SkipDefaults {
    pub drafts: bool,
    pub bots: bool,
}

/// Why a pull request is not reviewed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Skip {
    /// Someone has written `/junior pause`.
    Paused,
    Draft,
    Bot(String),
    Author(String),
    Label(String),
    /// The title matches this phrase from the setting.
    Title(String),
    TargetBranch(String),
}

/// As [`crate::run`], unless the settings skip the job's pull request. A skip calls no model and
/// posts no comment. It tells the front end why, and the commit status too.
pub fn run_unless_skipped(
    job: &Job,
    services: &Services<'_>,
    defaults: SkipDefaults,
) -> Result<Attempt> {
    let Some(skip) = Skip::of(job, defaults) else {
        let outcome = crate::run(job, services)?;
        return Ok(outcome.map_or(Attempt::NoChange, |outcome| Attempt::Ran(Box::new(outcome))));
    };
    services.host.note(skip.notice());
    if let Some(request) = job.request_with_status() {
        request.set_skipped_status(&skip, services.host)?;
    }
    Ok(Attempt::Skipped(skip))
}

impl Skip {
    /// The first reason to skip the job's pull request.
    pub fn of(job: &Job, defaults: SkipDefaults) -> Option<Self> {
        let settings = &job.settings().skip;
        let applies = matches!(job.target, Target::PullRequest) && !settings.never;
        let request = job.setup.pull_request().filter(|_| applies)?;
        if job.settings().output.publish && request.is_paused() {
            return Some(Self::Paused);
        }
        Self::by_settings(request.details(), settings, defaults)
    }

    /// The name of the setting that caused the skip, or `paused`.
    pub fn setting(&self) -> &'static str {
        match self {
            Self::Paused => "paused",
            Self::Draft => "skip_drafts",
            Self::Bot(_) => "skip_bots",
            Self::Author(_) => "skip_authors",
            Self::Label(_) => "skip_labels",
            Self::Title(_) => "skip_titles",
            Self::TargetBranch(_) => "skip_target_branches",
        }
    }

    /// A line for the user.
    pub fn notice(&self) -> String {
        let cause = if *self == Self::Paused {
            "until `/junior resume`".into()
        } else {
            format!("`{}`", self.setting())
        };
        format!("skipped, not reviewed: {self} ({cause}); `--no-skip` reviews it")
    }

    fn by_settings(
        details: &PullRequestDetails,
        settings: &SkipSettings,
        defaults: SkipDefaults,
    ) -> Option<Self> {
        let author = details.author_name();
        let is_author = |pattern: &String| {
            let pattern = pattern.trim_start_matches('@');
            is_named(pattern, author) || is_named(pattern, &details.author)
        };
        let is_in = |patterns: &[String], name: &str| patterns.iter().any(|it| is_named(it, name));
        if details.is_draft && settings.drafts.unwrap_or(defaults.drafts) {
            Some(Self::Draft)
        } else if settings.bots.unwrap_or(defaults.bots) && details.is_by_bot() {
            Some(Self::Bot(author.into()))
        } else if settings.authors.iter().any(is_author) {
            Some(Self::Author(author.into()))
        } else if let Some(label) = details.labels.iter().find(|it| is_in(&settings.labels, it)) {
            Some(Self::Label(label.clone()))
        } else if let Some(phrase) = settings.titles.iter().find(|it| holds(&details.title, it)) {
            Some(Self::Title(phrase.clone()))
        } else {
            let target = &details.target_branch;
            is_in(&settings.target_branches, target).then(|| Self::TargetBranch(target.clone()))
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (words, name) = match self {
            Self::Paused => return f.write_str("its reviews are paused"),
            Self::Draft => return f.write_str("it is a draft"),
            Self::Bot(name) => ("it is by the bot", name),
            Self::Author(name) => ("it is by", name),
            Self::Label(name) => ("it has the label", name),
            Self::Title(phrase) => ("its title matches", phrase),
            Self::TargetBranch(name) => ("its target is", name),
        };
        write!(f, "{words} `{}`", excerpt(name, 60))
    }
}

/// Whether `pattern` is the whole of `name`.
fn is_named(pattern: &str, name: &str) -> bool {
    is_match("^", pattern, "$", name)
}

/// Whether `phrase` is in `title`, and not inside a longer word: `WIP` is not in "swipe". A leading
/// `^` ties it to the start of the title, and a trailing `$` to the end.
fn holds(title: &str, phrase: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    let (start, phrase) = match phrase.strip_prefix('^') {
        Some(rest) => ("^", rest),
        None => (if phrase.starts_with(is_letter) { r"(?-u:\b)" } else { "" }, phrase),
    };
    let (end, phrase) = match phrase.strip_suffix('$') {
        Some(rest) => ("$", rest),
        None => (if phrase.ends_with(is_letter) { r"(?-u:\b)" } else { "" }, phrase),
    };
    !phrase.is_empty() && is_match(start, phrase, end, title.trim())
}

/// Whether `text` matches `pattern` between the regex anchors `start` and `end`. Case is ignored,
/// and `*` stands for any text. Brackets are literal, as in `dependabot[bot]`.
fn is_match(start: &str, pattern: &str, end: &str, text: &str) -> bool {
    let middle = pattern.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
    let regex = RegexBuilder::new(&format!("{start}{middle}{end}")).case_insensitive(true).build();
    regex.is_ok_and(|regex| regex.is_match(text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_name_matches_whole_in_any_case() {
        for (pattern, name, is_wanted) in [
            ("dependabot[bot]", "Dependabot[bot]", true),
            ("dependabot[bot]", "dependabotb", false),
            ("release/*", "release/1/2", true),
            ("release/*", "pre-release/1", false),
            ("main", "maintenance", false),
            ("v1.x", "v1-x", false),
        ] {
            assert_eq!(is_named(pattern, name), is_wanted, "{pattern} on {name}");
        }
    }

    #[test]
    fn a_phrase_matches_whole_words_of_a_title() {
        for (phrase, title, is_wanted) in [
            ("WIP", "[wip] Add a cart", true),
            ("WIP", "Fix the swipe", false),
            ("[skip review]", "Tidy up[Skip Review]", true),
            ("[skip review]", "Tidy up", false),
            ("^chore", "chore(deps): bump", true),
            ("^chore", "End a chore", false),
            ("bump * to *", "Bump serde to 2", true),
            ("(docs)$", "Reword (docs) again", false),
            ("草稿", "这是草稿版本", true),
            ("^", "Anything", false),
        ] {
            assert_eq!(holds(title, phrase), is_wanted, "{phrase} in {title}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_character_but_a_star_stands_for_itself(name in r"[\[\](){}.+?|\\^$a-cé -]{1,12}") {
            let longer = format!("{name}x");
            prop_assert!(is_named(&name, &name) && !is_named(&name, &longer));
            let starred = format!("{name}*");
            prop_assert!(is_named(&starred, &longer));
        }
    }
}
