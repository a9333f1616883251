//! Merges the layers into one value for each setting.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use junior_base::{Environment, Result};
use serde_json::Value;

use crate::layer::{Entry, Layer, Origin};
use crate::table::{Kind, Reach, SETTINGS, Setting};
use crate::value::Reader;
use crate::yaml::Node;
use crate::{Overrides, variables};

/// The defaults that the thorough profile changes.
const THOROUGH: [(&str, &str); 2] = [("llm.passes", "2"), ("output.min_confidence", "0.3")];

/// What `llm.deep` stands for.
const DEEP: [(&str, &str); 3] =
    [("llm.max_parts", "16"), ("llm.passes", "3"), ("llm.verify", "true")];

/// Every setting's value in effect, in the table's order.
#[derive(Debug, Clone)]
pub struct Choices {
    all: Vec<Choice>,
    warnings: Vec<String>,
    /// The ranks of the layers that are files in the repository.
    project_ranks: Vec<usize>,
}

/// One setting's value in effect, and where it came from.
#[derive(Clone)]
pub struct Choice {
    pub(crate) setting: &'static Setting,
    pub(crate) value: Value,
    /// Empty for a default. A value that is merged from several layers has several.
    pub(crate) origins: Vec<Origin>,
    /// The precedence of the layer that last set the value. A higher rank wins, and 0 means the
    /// default.
    rank: usize,
}

impl Choices {
    /// Merges the layers. In order of increasing precedence, they are `files`, the environment and
    /// `overrides`.
    pub(crate) fn merge(
        files: &[Layer],
        env: &Environment,
        overrides: &Overrides,
        cwd: &Path,
    ) -> Result<Self> {
        let home = env.home();
        let reader = Reader { prompt_folder: cwd, context_folder: cwd, home: home.as_deref() };
        let flags = overrides.layer(reader)?;
        let variables = variables::layer(env, reader, &flags)?;

        let all = SETTINGS.iter().map(Choice::default_of).collect();
        let mut merged = Self { all, warnings: Vec::new(), project_ranks: Vec::new() };
        let defaults = [overrides.defaults(reader)?];
        for (below, layer) in defaults.iter().chain(files).chain([&variables, &flags]).enumerate() {
            merged.warnings.extend_from_slice(&layer.warnings);
            merged.project_ranks.extend(layer.is_project.then_some(below + 1));
            for entry in &layer.entries {
                merged.choice_mut(entry.setting.key).take(entry, below + 1);
            }
        }
        merged.deepen();
        merged.apply_profile();
        merged.apply_verify_model();
        Ok(merged)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Choice> {
        self.all.iter()
    }

    /// Returns a setting's value and origin. Panics if the key is not in the table.
    pub fn get(&self, key: &str) -> &Choice {
        &self.all[position(key)]
    }

    /// Warnings about the files and variables, such as an unknown key.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the value of `key` comes from a file in the repository.
    pub fn is_from_project(&self, key: &str) -> bool {
        self.project_ranks.contains(&self.get(key).rank)
    }

    /// Whether `key` is set where the repository's files cannot override it: by a flag, a variable
    /// or `--config`.
    pub fn overrides_project(&self, key: &str) -> bool {
        self.project_ranks.iter().all(|&project| self.get(key).rank > project)
    }

    fn choice_mut(&mut self, key: &str) -> &mut Choice {
        &mut self.all[position(key)]
    }

    /// The thorough profile sets its keys, unless the user has set them anywhere.
    fn apply_profile(&mut self) {
        let profile = self.get("llm.profile").clone();
        for (key, text) in THOROUGH.into_iter().filter(|_| profile.value == "thorough") {
            let choice = self.choice_mut(key);
            if choice.origins.is_empty() {
                choice.value = typed(choice.setting, text);
                choice.origins.clone_from(&profile.origins);
            }
        }
    }

    /// Turns `verify` on if `verify_model` is set, unless `verify` is set in the same layer or a
    /// higher one.
    fn apply_verify_model(&mut self) {
        let model = self.get("llm.verify_model").clone();
        let verify = self.choice_mut("llm.verify");
        if !model.value.is_null() && verify.rank < model.rank {
            (verify.value, verify.origins) = (true.into(), model.origins);
        }
    }

    /// If `deep` is on, sets the keys in `DEEP`, except those that are set in the same layer or a
    /// higher one.
    fn deepen(&mut self) {
        let deep = self.get("llm.deep").clone();
        if deep.value != true {
            return;
        }
        for (key, text) in DEEP {
            let choice = self.choice_mut(key);
            if choice.rank < deep.rank {
                choice.value = typed(choice.setting, text);
                choice.origins.clone_from(&deep.origins);
            }
        }
    }
}

impl Choice {
    pub fn key(&self) -> &'static str {
        self.setting.key
    }

    pub fn help(&self) -> &'static str {
        self.setting.help
    }

    /// Whether a variable of this name sets it.
    pub fn answers_to(&self, variable: &str) -> bool {
        self.setting.all_variables().any(|name| name == variable)
    }

    pub fn reach(&self) -> Reach {
        self.setting.reach
    }

    /// The value, which is null if the setting is unset. Credentials are not masked.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The value as JSON, with credentials masked.
    pub fn shown(&self) -> String {
        crate::show::masked(self).to_string()
    }

    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    fn default_of(setting: &'static Setting) -> Self {
        Self { setting, value: default_value(setting), origins: Vec::new(), rank: 0 }
    }

    fn take(&mut self, entry: &Entry, rank: usize) {
        let is_flag = matches!(entry.origin, Origin::Flag(_));
        let appends = is_flag && (self.setting.kind == Kind::Prompts || self.rank == rank);
        match (&mut self.value, &entry.value) {
            (Value::Object(old), Value::Object(new)) => old.extend(new.clone()),
            (Value::Array(old), Value::Array(new)) if appends => old.extend_from_slice(new),
            (_, Value::Null) if appends && self.setting.kind.is_compound() => return,
            (_, Value::Null) => *self = Self::default_of(self.setting),
            (old, new) => {
                old.clone_from(new);
                self.origins.clear();
            }
        }
        if !self.origins.contains(&entry.origin) {
            self.origins.push(entry.origin.clone());
        }
        self.rank = rank;
    }
}

impl fmt::Debug for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.key(), self.shown())
    }
}

fn position(key: &str) -> usize {
    static POSITIONS: LazyLock<HashMap<&str, usize>> =
        LazyLock::new(|| SETTINGS.iter().map(|setting| setting.key).zip(0..).collect());
    let found = POSITIONS.get(key).copied();
    found.unwrap_or_else(|| panic!("`{key}` is not in the table of settings"))
}

pub(crate) fn default_value(setting: &Setting) -> Value {
    setting.default.map_or(Value::Null, |text| typed(setting, text))
}

/// Parses a default value that is written in this crate's source. Panics if it is invalid.
fn typed(setting: &Setting, text: &str) -> Value {
    let here = Path::new("");
    let reader = Reader { prompt_folder: here, context_folder: here, home: None };
    reader.read(setting.kind, &Node::text(text)).expect("the table's own values are valid")
}
