//! One run's record.

use std::collections::BTreeMap;

use junior_base::{Digest, Failure, Result};
use junior_change::{Change, Repository, Snapshot, Source};
use junior_harness::{Profile, Usage};
use junior_review::render::Footer;
use junior_review::track::ReviewedLines;
use junior_review::{DismissalKind, Dismissed, Review, Severity};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::{ModelUsage, RecordedUsage};
use crate::pull_request::{PullRequest, Reference};
use crate::{Files, Gathered, Job, Output, Runbook, harnesses};

/// The version of the record format. Adding an optional field keeps the version. Any other change
/// needs a new one.
pub(super) const FORMAT_VERSION: u32 = 1;

/// What is stored of one run. The fields down to `output` are the Python Junior's, in its order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// The file's name without `.json`; empty until it is stored.
    #[serde(skip)]
    pub id: String,
    /// Local time, to the second.
    pub timestamp: String,
    #[serde(alias = "pipeline")]
    pub runbook: String,
    #[serde(default)]
    pub harness: String,
    pub model: Option<String>,
    /// The source that was requested, which may be `auto`. `reviewed` has the source that was used.
    #[serde(default)]
    pub source: Source,
    pub target_branch: Option<String>,
    #[serde(default)]
    pub publish: bool,
    #[serde(default)]
    pub usage: RecordedUsage,
    #[serde(default)]
    pub errors: Vec<String>,
    #[serde(default)]
    pub blocking: bool,
    #[serde(default)]
    pub summary: Map<String, Value>,
    pub output: Value,

    /// The version of the record format. It is 0 in the Python Junior's records.
    #[serde(default)]
    pub format_version: u32,
    pub reviewed: Option<Source>,
    pub source_branch: Option<String>,
    pub base_commit: Option<String>,
    pub head_commit: Option<String>,
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<Reference>,
    /// A hash of the reviewed text of each file that the result names.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// A review agent's result in the standard shape, which holds more than the agent's own.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "through_value")]
    pub review: Option<Review>,
    /// Hashes of each finding's lines, by its id, or of each of a tour's places, to find them
    /// again after an edit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reviewed_lines: BTreeMap<String, ReviewedLines>,
    /// Whether this is a run of `junior ask` or `junior describe`, which `runbook` then names. A
    /// YAML runbook can have the same name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_explanation: bool,
    /// Each model that was asked. Empty in the records of 0.3.0, whose `model` had all the `usage`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<ModelUsage>,
}

impl Record {
    pub(crate) fn new(
        Job { setup, task, .. }: &Job,
        gathered: &Gathered,
        result: &Output,
        main: &Profile,
        models: Vec<ModelUsage>,
        errors: Vec<String>,
    ) -> Self {
        let (settings, subject, origin) = (setup.settings(), &gathered.subject, &gathered.origin);
        let named = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        let blocking = match result {
            Output::Review(review) => review.blocks(),
            Output::Tour(_) => false,
            Output::Custom(_) => {
                setup.instructions.runbook.as_ref().is_some_and(|runbook| runbook.blocking)
            }
        };
        let mut usage = RecordedUsage::default();
        for model in &models {
            usage += model.usage.spent;
        }
        let (harness, model) = match models.iter().find(|model| model.has_main_answer()) {
            Some(first) => (first.harness.as_str(), first.known_model().map(str::to_owned)),
            None => (main.name, main.model.clone()),
        };
        // Record a harness alias as the user wrote it, so that filters written for the Python
        // Junior still match.
        let alias = settings
            .llm
            .harness
            .as_deref()
            .filter(|&named| harnesses::canonical(named) == Ok(harness));
        Self {
            id: String::new(),
            timestamp: super::clock::now().strftime("%Y-%m-%dT%H:%M:%S").to_string(),
            runbook: task.explanation_name().unwrap_or(&settings.runbook).to_owned(),
            is_explanation: task.explanation_name().is_some(),
            harness: alias.unwrap_or(harness).to_owned(),
            model,
            source: settings.context.source,
            target_branch: named(&subject.target_branch)
                .or_else(|| settings.context.target_branch.clone()),
            publish: settings.output.publish,
            usage,
            errors,
            blocking,
            summary: summary(result),
            output: result.raw(setup.runbook()),
            format_version: FORMAT_VERSION,
            reviewed: origin.source,
            source_branch: named(&subject.source_branch),
            base_commit: origin.base.clone(),
            head_commit: origin.head.clone(),
            duration_ms: gathered.started.elapsed().as_millis().try_into().ok(),
            pull_request: setup.pull_request().map(PullRequest::reference),
            files: digests(&gathered.files, result),
            review: match (result, setup.runbook()) {
                (Output::Review(review), Runbook::Agent(_)) => Some(review.clone()),
                _ => None,
            },
            reviewed_lines: match result {
                Output::Review(review) => {
                    ReviewedLines::of_review(review, &gathered.subject.change, &gathered.files)
                }
                Output::Tour(tour) => {
                    ReviewedLines::of_tour(tour, &gathered.subject.change, &gathered.files)
                }
                Output::Custom(_) => BTreeMap::new(),
            },
            models,
        }
    }

    pub fn kind(&self) -> Runbook {
        Runbook::named(&self.runbook)
    }

    pub fn result(&self) -> Result<Output> {
        if let Some(review) = &self.review {
            return Ok(Output::Review(review.clone()));
        }
        let output = &self.output;
        let read = match self.kind() {
            Runbook::Review => {
                Review::deserialize(output).map(Output::Review).map_err(|error| error.to_string())
            }
            Runbook::Agent(agent) => agent.restore(output.clone()).map(Output::Review),
            Runbook::Tour => Deserialize::deserialize(output)
                .map(Output::Tour)
                .map_err(|error| error.to_string()),
            Runbook::Custom => Ok(Output::Custom(output.clone())),
        };
        read.map_err(|why| damaged(&self.id, &why))
    }

    /// Makes [`Self::result`] list the findings of low confidence with the others. The verdict
    /// stays as it was decided.
    pub fn show_held_back(&mut self) -> Result<()> {
        if let Output::Review(mut review) = self.result()? {
            let is_held_back = |one: &mut Dismissed| one.kind == DismissalKind::LowConfidence;
            let held_back = review.dismissed.extract_if(.., is_held_back);
            review.comments.extend(held_back.map(|one| one.finding));
            self.review = Some(review);
        }
        Ok(())
    }

    pub fn footer(&self) -> Footer {
        let Usage { input_tokens, output_tokens, .. } = self.usage.spent;
        let answered: Vec<_> = self.models.iter().filter(|model| model.answers > 0).collect();
        let (harness, model) = if answered.len() > 1 {
            let harnesses = joined(answered.iter().map(|model| model.harness.as_str()));
            (harnesses, Some(joined(answered.iter().map(|model| model.name()))))
        } else {
            (self.harness.clone(), self.model.clone())
        };
        Footer { harness, model, input_tokens, output_tokens }
    }

    /// Returns the reviewed change and its files if git still has the commits. Otherwise returns
    /// empty ones, because the current files could show the wrong code for a finding.
    pub fn reviewed_code(&self, repository: Option<&Repository>) -> (Change, Files) {
        let collect = || {
            let (base, head) = self.range()?;
            repository?.collect_range(&base, &head).ok()
        };
        match collect() {
            Some(collected) => {
                (collected.change, Files { before: collected.before, after: collected.after })
            }
            None => (Change::default(), Files::only(Snapshot::empty())),
        }
    }

    /// The base and head commits, if the review covered only committed work.
    pub fn range(&self) -> Option<(String, String)> {
        let is_committed = matches!(self.reviewed?, Source::Commit | Source::Branch | Source::Auto);
        self.base_commit.clone().zip(self.head_commit.clone()).filter(|_| is_committed)
    }
}

pub(crate) fn damaged(id: &str, why: &str) -> Failure {
    Failure::usage(format!("the record `{id}` is damaged: {why}"))
        .hint("`junior runs` lists the others")
}

/// Reads a review by way of a `Value`, as [`Record::result`] does. A second way would compile the
/// whole of a review's deserialiser again.
fn through_value<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Review>, D::Error> {
    let value = Option::<Value>::deserialize(source)?;
    value.as_ref().map(Review::deserialize).transpose().map_err(serde::de::Error::custom)
}

/// Each name once, with commas between them.
fn joined<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect::<Vec<_>>().join(", ")
}

fn summary(result: &Output) -> Map<String, Value> {
    let fields = match result {
        Output::Review(review) => {
            // The Python Junior writes `null` for a count of zero.
            let count = |severity| {
                Some(review.comments.iter().filter(|finding| finding.severity == severity).count())
                    .filter(|&count| count > 0)
            };
            vec![
                ("findings", json!(review.comments.len())),
                ("critical", json!(count(Severity::Critical))),
                ("high", json!(count(Severity::High))),
                ("recommendation", json!(review.recommendation)),
            ]
        }
        Output::Tour(tour) => {
            vec![("stops", json!(tour.stops.len())), ("title", json!(tour.title))]
        }
        Output::Custom(_) => Vec::new(),
    };
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn digests(files: &Files, result: &Output) -> BTreeMap<String, String> {
    let paths: std::collections::BTreeSet<&String> = match result {
        Output::Review(review) => {
            review.all_findings().filter_map(|finding| finding.file_path.as_ref()).collect()
        }
        Output::Tour(tour) => {
            tour.stops.iter().flat_map(|stop| &stop.anchors).map(|place| &place.file).collect()
        }
        Output::Custom(_) => return BTreeMap::new(),
    };
    let digest = |path: &String| {
        let text = files.after.read(path).ok()??;
        Some((path.clone(), Digest::new().part(&*text).hex()))
    };
    paths.into_iter().filter_map(digest).collect()
}
