//! Dismisses findings according to the `ignore`, `min_severity` and `min_confidence` settings.

use crate::check::{base_id, same_fault};
use crate::compose::Globs;
use crate::{Category, DismissalKind, Finding, Policy, Review, Severity};

/// An entry of `ignore`, as it is written.
#[derive(Debug, Clone, Default)]
pub struct IgnoreEntry {
    /// A finding's id. It identifies only a line, so `message` is needed to pick one fault there.
    pub id: Option<String>,
    pub message: Option<String>,
    /// One file's exact path.
    pub file: Option<String>,
    pub paths: Vec<String>,
    pub category: Option<Category>,
    /// Empty for any severity.
    pub severities: Vec<Severity>,
    pub reason: Option<String>,
}

/// Findings to dismiss. A finding must meet every condition that the rule has.
#[derive(Debug, Clone)]
pub struct IgnoreRule {
    id: Option<String>,
    message: Option<String>,
    file: Option<String>,
    /// The folder that the rule is confined to, with a final `/`; empty for the whole project.
    folder: String,
    paths: Option<Globs>,
    category: Option<Category>,
    severities: Vec<Severity>,
    reason: Option<String>,
}

impl IgnoreRule {
    /// Checks an entry. Fails if it has no condition, or has an invalid glob.
    pub fn new(entry: IgnoreEntry) -> Result<Self, String> {
        let IgnoreEntry { id, message, file, paths, category, severities, reason } = entry;
        let filled = |text: Option<String>| {
            text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
        };
        let (id, message, reason) = (filled(id), filled(message), filled(reason));
        let names_finding = id.is_some() || message.is_some() || file.is_some();
        if !names_finding && paths.is_empty() && category.is_none() && severities.is_empty() {
            let keys = "an `id`, `message`, `paths`, `category` or `severity`";
            return Err(format!("an `ignore` rule needs {keys}"));
        }
        let paths = if paths.is_empty() {
            None
        } else {
            Some(Globs::new(&paths).map_err(|failure| failure.message)?)
        };
        let (id, folder) = (id.map(|id| id.to_lowercase()), String::new());
        Ok(Self { id, message, file, folder, paths, category, severities, reason })
    }

    pub fn paths(&self) -> Option<&Globs> {
        self.paths.as_ref()
    }

    /// Why no finding can ever match the rule, if that is so.
    pub fn defect(&self) -> Option<String> {
        let quoted = |text| junior_base::text::excerpt(text, 60);
        if let Some(id) = self.id.as_deref().filter(|id| !crate::check::is_id(id)) {
            return Some(format!("`{}` is no finding's `id`, which has 12 hex digits", quoted(id)));
        }
        // Messages are compared by meaning, so a single keyword or a pattern never matches.
        let is_pattern = |text: &str| text.starts_with(['^', '*']) || text.contains(".*");
        let message = self.message.as_deref()?;
        (!message.contains(' ') && message.is_ascii() || is_pattern(message)).then(|| {
            format!("`{}` is not a whole `message`; copy the finding's own", quoted(message))
        })
    }

    /// Confines the rule to `folder`, which ends in `/`. Its globs may then start there.
    pub fn within(self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), ..self }
    }

    /// Whether the rule can hide a finding in this file.
    pub fn covers(&self, path: &str) -> bool {
        self.file.as_ref().is_none_or(|file| file == path)
            && path.starts_with(&self.folder)
            && self.paths.as_ref().is_none_or(|globs| globs.matches_within(&self.folder, path))
    }

    pub fn matches(&self, finding: &Finding) -> bool {
        let is_in_scope = match &finding.file_path {
            Some(path) => self.covers(path),
            None => self.file.is_none() && self.folder.is_empty() && self.paths.is_none(),
        };
        // An id's suffix, such as `-2`, can move to another finding between runs. So a rule with a
        // message ignores the suffix.
        let has_id = |id: &str| match self.message {
            Some(_) => base_id(id) == base_id(&finding.id),
            None => id == finding.id,
        };
        self.id.as_deref().is_none_or(has_id)
            && self.category.is_none_or(|category| category == finding.category)
            && (self.severities.is_empty() || self.severities.contains(&finding.severity))
            && is_in_scope
            && self.message.as_ref().is_none_or(|message| same_fault(message, &finding.message))
    }
}

impl Policy {
    /// Whether the filters would dismiss this finding.
    pub fn hides(&self, finding: &Finding) -> bool {
        self.ignore_rule_for(finding).is_some()
            || self.below_min_severity(finding).is_some()
            || self.below_min_confidence(finding).is_some()
    }

    fn ignore_rule_for(&self, finding: &Finding) -> Option<&IgnoreRule> {
        self.ignore.iter().find(|rule| rule.matches(finding))
    }

    fn below_min_severity(&self, finding: &Finding) -> Option<String> {
        let least = self.min_severity.filter(|&least| finding.severity < least)?;
        Some(format!("below `min_severity: {}`", least.name()))
    }

    fn below_min_confidence(&self, finding: &Finding) -> Option<String> {
        let least = self.min_confidence;
        let confidence = finding.confidence.filter(|&confidence| confidence < least)?;
        Some(format!("its confidence, {confidence}, is below `min_confidence: {least}`"))
    }
}

/// Moves the `candidates` that the settings filter out to `dismissed`, with the reason.
pub(crate) fn apply(review: &mut Review, policy: &Policy, candidates: fn(&Finding) -> bool) {
    // Confidence is filtered first, so that a doubtful finding is never counted as a filtered one
    // that would have blocked.
    review.dismiss(DismissalKind::LowConfidence, |finding| {
        policy.below_min_confidence(finding).filter(|_| candidates(finding))
    });
    let mut notices = Vec::new();
    review.dismiss(DismissalKind::Filtered, |finding| {
        if !candidates(finding) {
            return None;
        }
        let Some(rule) = policy.ignore_rule_for(finding) else {
            return policy.below_min_severity(finding);
        };
        if let (Some(id), None) = (&rule.id, &rule.message) {
            notices.push(format!(
                "The `ignore` rule for `{id}` hides whatever is found on that line. \
                 Give it the finding's `message` to hide that fault alone."
            ));
        }
        Some(rule.reason.clone().unwrap_or_else(|| "matches an `ignore` rule".into()))
    });
    for notice in notices {
        review.notice(notice);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{claim, review};

    fn filtered(
        min_severity: Option<Severity>,
        rule: impl IntoIterator<Item = IgnoreRule>,
    ) -> Review {
        let finding = |id: &str, path, severity, message| Finding {
            id: id.into(),
            ..claim(path, 1, "").saying(severity, message)
        };
        let mut review = review([
            finding("aa", "src/a.py", Severity::High, "An empty list divides by zero."),
            finding("aa-2", "src/a.py", Severity::Medium, "The name is misspelt."),
            Finding {
                category: Category::Naming,
                ..finding("bb", "tests/b.py", Severity::Low, "A vague name.")
            },
        ]);
        let ignore = Vec::from_iter(rule);
        apply(&mut review, &Policy { min_severity, ignore, ..Policy::default() }, |_| true);
        review
    }

    fn dismissed(review: &Review) -> Vec<String> {
        review.dismissed.iter().map(|one| format!("{}: {}", one.finding.id, one.reason)).collect()
    }

    fn with_id(id: &str) -> IgnoreEntry {
        IgnoreEntry { id: Some(id.into()), ..IgnoreEntry::default() }
    }

    #[test]
    fn a_rule_hides_the_severities_that_it_lists_and_only_in_its_folder() {
        let severities = vec![Severity::Low, Severity::Medium];
        let rule = IgnoreRule::new(IgnoreEntry { severities, ..IgnoreEntry::default() }).unwrap();
        assert_eq!(filtered(None, [rule.clone()]).dismissed.len(), 2);
        assert_eq!(
            dismissed(&filtered(None, [rule.within("src/")])),
            ["aa-2: matches an `ignore` rule"]
        );
    }

    #[test]
    fn what_is_below_the_least_severity_is_dismissed() {
        assert_eq!(
            dismissed(&filtered(Some(Severity::Medium), None)),
            ["bb: below `min_severity: medium`"]
        );
    }

    #[test]
    fn a_rule_takes_all_of_its_conditions() {
        let rule = |path: &str| {
            IgnoreRule::new(IgnoreEntry {
                paths: vec![path.into()],
                category: Some(Category::Naming),
                reason: Some("ours".into()),
                ..IgnoreEntry::default()
            })
            .ok()
        };
        assert_eq!(dismissed(&filtered(None, rule("tests"))), ["bb: ours"]);
        assert!(filtered(None, rule("src/**")).dismissed.is_empty());
    }

    #[test]
    fn an_id_with_a_message_hides_that_fault_alone() {
        let rule = |message: &str| {
            IgnoreRule::new(IgnoreEntry { message: Some(message.into()), ..with_id("aa") }).ok()
        };
        let review = filtered(None, rule("A typo in the name."));
        assert_eq!(
            (dismissed(&review), review.notices.len()),
            (vec!["aa-2: matches an `ignore` rule".into()], 0)
        );
        assert!(filtered(None, rule("The file is never closed.")).dismissed.is_empty());
    }

    #[test]
    fn an_id_alone_is_honoured_with_a_warning() {
        let review = filtered(None, IgnoreRule::new(with_id("AA")).ok());
        assert_eq!((review.dismissed.len(), review.notices.len()), (1, 1));
    }

    #[test]
    fn a_rule_that_would_hide_everything_or_has_a_bad_glob_is_refused() {
        assert!(IgnoreRule::new(with_id(" ")).is_err());
        assert!(
            IgnoreRule::new(IgnoreEntry { paths: vec!["[".into()], ..IgnoreEntry::default() })
                .unwrap_err()
                .contains("`[`")
        );
    }
}
