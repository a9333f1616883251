//! The prompts, context and notices that a project's settings give a review.

use std::collections::BTreeSet;

use junior_base::{Environment, Result};
use junior_change::{Change, FileDiff, Status};
use junior_settings::Settings;
use junior_settings::scalar::listed;

use crate::config::PROJECT_FILES;
use crate::guidance::{self, Guidance, ReviewedChange};
use crate::texts::ScopedPrompt;
use crate::{Reporter, Trust};

/// How many edited files a notice names.
const MAX_NAMED_FILES: usize = 10;

/// The prompts and context that the settings name, read from the trusted version of the project.
pub struct ProjectInstructions {
    pub prompts: Vec<String>,
    /// Replaces the built-in prompt of a review agent or the tour.
    pub agent_prompt: Option<String>,
    /// The notes and context files, each under its key.
    pub context: Vec<(String, String)>,
    /// Which version of the project's files is trusted to configure the review.
    pub trust: Trust,
    pub(crate) scoped_prompts: Vec<ScopedPrompt>,
    pub(crate) env: Environment,
    /// The repository's paths that the settings were loaded from.
    pub(crate) config_files: Vec<String>,
    /// The repository's paths that were looked at while loading.
    pub(crate) consulted: BTreeSet<String>,
    /// Notices about settings that a confined project may not set.
    pub(crate) refusals: Vec<String>,
}

impl ProjectInstructions {
    /// The settings' prompts, and then their rules whose paths the change touches.
    pub fn prompts_for(&self, change: &Change) -> Vec<String> {
        let applies = |rule: &&ScopedPrompt| {
            change.files.iter().flat_map(FileDiff::paths).any(|path| rule.paths.matches(path))
        };
        let rules = self.scoped_prompts.iter().filter(applies).map(|rule| &rule.text);
        self.prompts.iter().chain(rules).cloned().collect()
    }

    /// Returns all the guidance for a change: the result of [`Self::prompts_for`], the settings'
    /// `ignore` rules, and what the project's rule files, nested settings and dismissals add.
    ///
    /// The rule files may use at most `max_rule_chars` characters. If that is 0, they are not read.
    pub fn guidance(
        &self,
        settings: &Settings,
        reviewed: &ReviewedChange<'_>,
        max_rule_chars: usize,
        reporter: &dyn Reporter,
    ) -> Result<Guidance> {
        let mut guidance = Guidance {
            prompts: self.prompts_for(reviewed.change),
            ignore: settings.output.ignore.clone(),
        };
        let loader = guidance::GuidanceLoader {
            trust: &self.trust,
            env: &self.env,
            config_files: &self.config_files,
            context: &self.context,
            max_rule_chars,
            reporter,
        };
        loader.add_to(&mut guidance, reviewed)?;
        Ok(guidance)
    }

    /// What the summary must say about settings that were refused, and about a change that edits its
    /// own instructions.
    pub fn notices(&self, change: &Change) -> Vec<String> {
        [self.refusals.clone(), self.notices_of_edits(change)].concat()
    }

    fn notices_of_edits(&self, change: &Change) -> Vec<String> {
        if self.trust.revision().is_none() {
            let drops_settings = |file: &&FileDiff| {
                file.status == Status::Deleted
                    && self.consulted.contains(&file.path)
                    && PROJECT_FILES.contains(&file_name(&file.path))
            };
            let notice = |file: &FileDiff| {
                format!(
                    "This change deletes {}, so its settings were not used.",
                    listed([&file.path])
                )
            };
            return change.files.iter().filter(drops_settings).map(notice).collect();
        }
        let instructs = |path: &&str| {
            self.consulted.contains(*path)
                || file_name(path) == ".gitattributes"
                || guidance::is_guidance_file(path)
        };
        let edited: Vec<_> =
            change.files.iter().flat_map(FileDiff::paths).filter(instructs).collect();
        if edited.is_empty() {
            return Vec::new();
        }
        let (named, rest) = edited.split_at(edited.len().min(MAX_NAMED_FILES));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        vec![format!(
            "This change edits files that instruct the reviewer: {}{more}. The review followed the \
             target branch's versions.",
            listed(named)
        )]
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
