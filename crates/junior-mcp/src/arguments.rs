//! The tools' arguments. Their doc comments are the descriptions that a client's model reads.
//!
//! Some settings deliberately have no argument, because they would let the client's model change
//! what junior trusts: the target branch, the project's folder, a pull request, a runbook, prompts,
//! files, and every harness setting except the effort.

use std::num::NonZeroUsize;
use std::sync::Arc;

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_change::Source;
use junior_engine::{Launch, Runbook};
use junior_review::agent::Agent;
use junior_settings::scalar::listed;
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Which change to take, and what to tell the model about it. These are all that `tour` takes.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ChangeArguments {
    /// Which change. `uncommitted`: work not yet committed, new files included. `commit`: the last
    /// commit. `branch`: the branch's commits. `since-base`: those and the uncommitted work.
    /// `auto`: `branch` if it has commits, else `uncommitted`.
    #[schemars(with = "Option<String>", extend("enum" = Source::ALL.map(Source::name)))]
    source: Option<Source>,
    /// A commit: take the commits since it. Leave `source` out.
    base: Option<String>,
    /// A unified diff to take in place of the project's own change.
    diff: Option<String>,
    /// Globs: only the changed files that match.
    #[schemars(with = "Option<Vec<String>>")]
    include: Option<OneOrMany>,
    /// Globs of changed files to leave out.
    #[schemars(with = "Option<Vec<String>>")]
    exclude: Option<OneOrMany>,
    /// What the change is meant to do, and what deserves a close look.
    context: Option<String>,
    /// How hard the model thinks, such as `low`, `medium` or `high`.
    effort: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReviewArguments {
    #[serde(flatten)]
    change: ChangeArguments,
    /// `claude` and `codex` review through that CLI, and answer in their own shape.
    agent: Option<ReviewAgent>,
    /// Several passes and a verification. It costs several times as much.
    deep: Option<bool>,
    /// Move milder findings to `dismissed`.
    min_severity: Option<MinSeverity>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct AskArguments {
    /// The question. It is required.
    #[serde(default)]
    pub(crate) question: String,
    /// The id of the last review's finding that the question is about.
    pub(crate) finding: Option<String>,
    #[serde(flatten)]
    pub(crate) change: ChangeArguments,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct DescribeArguments {
    /// The name of one of the project's pull-request templates, in place of its default one.
    pub(crate) template: Option<String>,
    #[serde(flatten)]
    pub(crate) change: ChangeArguments,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FixPatchArguments {
    /// The ids of the findings to fix; all that have a replacement unless given.
    #[schemars(with = "Option<Vec<String>>")]
    ids: Option<OneOrMany>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListRunsArguments {
    /// How many runs at most; 20 unless given.
    pub(crate) limit: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct GetRunArguments {
    /// A run's id, or a part of it; the newest run unless given.
    pub(crate) id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StatsArguments {
    /// Count only the runs from this day on, such as 2026-03-01.
    pub(crate) since: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ReviewAgent {
    Standard,
    Claude,
    Codex,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MinSeverity {
    Low,
    Medium,
    High,
    Critical,
}

/// A list of strings that also accepts a single string, which models often send instead of a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "it takes a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    fn into_list(given: Option<Self>) -> Vec<String> {
        match given {
            None => Vec::new(),
            Some(Self::One(one)) => vec![one],
            Some(Self::Many(many)) => many,
        }
    }
}

impl FixPatchArguments {
    pub(crate) fn into_ids(self) -> Vec<String> {
        OneOrMany::into_list(self.ids)
    }
}

impl ChangeArguments {
    /// Applies the arguments to `launch`. They override the flags that the server was started with.
    pub(crate) fn apply(self, launch: &mut Launch) -> Result<()> {
        // The text is passed as context rather than as a prompt, because a prompt may name a file.
        let context = self.context.map(|text| format!("from_the_author={text}"));
        let source = self.source.map(|source| source.name().to_owned());
        for (key, values) in [
            ("context.source", Vec::from_iter(source)),
            ("context.base_sha", Vec::from_iter(self.base)),
            ("context.include", OneOrMany::into_list(self.include)),
            ("context.exclude", OneOrMany::into_list(self.exclude)),
            ("context.context", Vec::from_iter(context)),
            ("llm.effort", Vec::from_iter(self.effort)),
        ] {
            values.iter().try_for_each(|value| launch.overrides.set(key, value))?;
        }
        launch.input = self.diff;
        Ok(())
    }
}

impl ReviewArguments {
    /// Applies the arguments to `launch`, and returns the runbook that they choose.
    pub(crate) fn apply(self, launch: &mut Launch) -> Result<Runbook> {
        self.change.apply(launch)?;
        if let Some(deep) = self.deep {
            launch.overrides.set("llm.deep", &deep.to_string())?;
        }
        if let Some(severity) = json!(self.min_severity).as_str() {
            launch.overrides.set("output.min_severity", severity)?;
        }
        Ok(match self.agent {
            None | Some(ReviewAgent::Standard) => Runbook::Review,
            Some(ReviewAgent::Claude) => Runbook::Agent(Agent::Claude),
            Some(ReviewAgent::Codex) => Runbook::Agent(Agent::Codex),
        })
    }
}

/// The schema of a tool's arguments. It has no references and no lists of types, since some
/// clients pass it to providers that refuse those.
pub(crate) fn schema<T: JsonSchema>() -> Arc<JsonObject> {
    let simplify = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("format");
        schema.remove("default");
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".into(), kind);
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    });
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let root = settings.with_transform(simplify).into_generator().into_root_schema_for::<T>();
    let properties = root.get("properties");
    let schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    Arc::new(rmcp::model::object(schema))
}

/// The schema of `ask`, with `question` marked as required. The struct gives that field a default,
/// so that a missing question and an empty one get the same error.
pub(crate) fn ask_schema() -> Arc<JsonObject> {
    let mut schema = Arc::unwrap_or_clone(schema::<AskArguments>());
    schema.insert("required".into(), json!(["question"]));
    Arc::new(schema)
}

/// Reads a call's arguments. The error names the argument and says what it takes.
pub(crate) fn read<T: DeserializeOwned + JsonSchema>(mut given: JsonObject) -> Result<T> {
    let known = rmcp::model::object(schema::<T>()["properties"].clone());
    if let Some(name) = given.keys().find(|name| !known.contains_key(*name)) {
        return Err(Failure::usage(format!("there is no argument `{}`", excerpt(name, 60)))
            .hint(format!("this tool takes {}", listed(known.keys()))));
    }
    // Models often send an empty string for an argument that they mean to leave out.
    given.retain(|_, value| value != "");
    serde_json::from_value(Value::Object(given.clone())).map_err(|error| {
        // Every argument is optional, so the bad one can be found by parsing each on its own.
        let fails =
            |name: &String| serde_json::from_value::<T>(json!({name: given[name]})).is_err();
        let name = given.keys().find(|name| fails(name)).map_or("arguments", String::as_str);
        let value = given.get(name).map(Value::to_string).unwrap_or_default();
        Failure::usage(format!("`{name}` cannot be {}", excerpt(&value, 60)))
            .hint(excerpt(&error.to_string(), 300))
    })
}
