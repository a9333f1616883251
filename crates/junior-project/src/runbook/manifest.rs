//! A runbook's YAML file, with the prompt and the schema that it names.

use std::path::{Path, PathBuf};

use junior_base::text::{excerpt, nearest};
use junior_base::{Failure, Result};
use junior_settings::scalar::{self, expand_home, listed};
use junior_settings::yaml::{self, Mistake, Node, NodeShape, Pair};
use junior_settings::{FILE_LIMIT, front_matter};

use super::schema::AnswerSchema;
use crate::files::{PathKind, ProjectFiles};

/// The schema file that is used if a runbook names none and this file is next to its manifest.
const DEFAULT_SCHEMA_FILE: &str = "schema.json";

const KEYS: [&str; 8] = [
    "name",
    "description",
    "system_prompt",
    "schema",
    "collect",
    "publish",
    "needs_git",
    "blocking",
];

/// A YAML runbook, checked, with its prompt and schema read from their files.
#[derive(Clone)]
pub struct RunbookManifest {
    pub path: PathBuf,
    pub name: String,
    pub description: String,
    pub system_prompt: String,
    pub schema: AnswerSchema,
    pub collect: Option<String>,
    pub publish: Option<String>,
    pub needs_git: bool,
    pub blocking: bool,
    /// The prompt's and the schema's files.
    pub named_files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// A manifest whose YAML is parsed but not yet checked, which is enough to learn its name.
pub(crate) struct ParsedManifest<'a> {
    files: &'a ProjectFiles,
    path: PathBuf,
    pairs: Vec<Pair>,
}

impl RunbookManifest {
    /// The folder that the manifest is in.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

impl<'a> ParsedManifest<'a> {
    pub(crate) fn read(files: &'a ProjectFiles, path: &Path) -> Result<Self> {
        let text = files.text(path, FILE_LIMIT)?.unwrap_or_default();
        let pairs = yaml::parse(&text).and_then(|root| root.pairs().map(<[Pair]>::to_vec));
        let pairs = pairs.map_err(|mistake| mistake.in_file(&files.name(path)))?;
        Ok(Self { files, path: path.to_owned(), pairs })
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.text("name").ok().flatten()
    }

    pub(crate) fn finish(&self, stem: &str, home: Option<&Path>) -> Result<RunbookManifest> {
        let mut named_files = Vec::new();
        let system_prompt = self.system_prompt(home, &mut named_files)?;
        let collect = self.text("collect")?.map(str::to_owned);
        if system_prompt.is_empty() && collect.is_none() {
            let message = format!("{}: a runbook needs `system_prompt` or `collect`", self.file());
            let hint = self.warnings().pop().unwrap_or_else(|| "add one of them, or both".into());
            return Err(Failure::usage(message).hint(hint));
        }
        Ok(RunbookManifest {
            path: self.path.clone(),
            name: self.text("name")?.unwrap_or(stem).to_owned(),
            description: self.text("description")?.unwrap_or_default().to_owned(),
            schema: self.schema(home, &mut named_files)?,
            publish: self.text("publish")?.map(str::to_owned),
            needs_git: self.switch("needs_git")?,
            blocking: self.switch("blocking")?,
            warnings: self.warnings(),
            system_prompt,
            collect,
            named_files,
        })
    }

    /// Returns the system prompt. The `system_prompt` value is either the path of a file or the
    /// prompt itself.
    fn system_prompt(&self, home: Option<&Path>, named: &mut Vec<PathBuf>) -> Result<String> {
        let Some(value) = self.text("system_prompt")? else { return Ok(String::new()) };
        let is_one_word = !value.contains(char::is_whitespace);
        let extension = Path::new(value).extension().map(std::ffi::OsStr::to_ascii_lowercase);
        let looks_like_file = is_one_word
            && (value.starts_with("file://")
                || extension.is_some_and(|extension| extension == "md" || extension == "txt"));
        let names_file = !value.contains('\n')
            && matches!(
                self.files.find(&self.beside(value, home))?,
                PathKind::File | PathKind::UntrackedFile
            );
        if !names_file && !looks_like_file {
            return Ok(value.to_owned());
        }
        let (name, text) = self.named_file("system_prompt", value, home, named)?;
        Ok(front_matter::parse(&text).map_err(|mistake| mistake.in_file(&name))?.body.to_owned())
    }

    fn schema(&self, home: Option<&Path>, named: &mut Vec<PathBuf>) -> Result<AnswerSchema> {
        let Some(node) = self.value("schema") else {
            return if self.has_default_schema_file()? {
                self.schema_file(DEFAULT_SCHEMA_FILE, home, named)
            } else {
                Ok(AnswerSchema::plain_text())
            };
        };
        let (name, source) = match &node.shape {
            NodeShape::Scalar { text, .. } if text.trim_start().starts_with('{') => {
                let source = yaml::parse_json_like(text).map(|parsed| parsed.to_json());
                (self.file(), source.map_err(|mistake| Mistake { line: node.line, ..mistake }))
            }
            NodeShape::Scalar { text, .. } => return self.schema_file(text.trim(), home, named),
            _ => (self.file(), Ok(node.to_json())),
        };
        let schema = source.and_then(|json| AnswerSchema::new(json).map_err(|f| f.locate(node)));
        schema.map_err(|mistake| mistake.in_file(&name))
    }

    /// Whether the runbook has a `schema.json`. That counts only in a runbook's own folder, because
    /// in `.junior/runbooks/` it would apply to every single-file runbook.
    fn has_default_schema_file(&self) -> Result<bool> {
        let is_shared = self.path.parent().is_some_and(|it| it.ends_with(".junior/runbooks"));
        let found = self.files.find(&self.beside(DEFAULT_SCHEMA_FILE, None))?;
        Ok(!is_shared && matches!(found, PathKind::File | PathKind::UntrackedFile))
    }

    fn schema_file(
        &self,
        file: &str,
        home: Option<&Path>,
        named: &mut Vec<PathBuf>,
    ) -> Result<AnswerSchema> {
        let (name, text) = self.named_file("schema", file, home, named)?;
        let parsed = yaml::parse_json_like(&text).map_err(|mistake| mistake.in_file(&name))?;
        AnswerSchema::new(parsed.to_json()).map_err(|error| error.locate(&parsed).in_file(&name))
    }

    /// The name and the text of the file that `key` names.
    fn named_file(
        &self,
        key: &str,
        value: &str,
        home: Option<&Path>,
        named: &mut Vec<PathBuf>,
    ) -> Result<(String, String)> {
        let path = self.beside(value, home);
        let is_file = matches!(self.files.find(&path)?, PathKind::File | PathKind::UntrackedFile);
        let text = if is_file { self.files.text(&path, FILE_LIMIT)? } else { None };
        let text = text.ok_or_else(|| {
            let line = self.value(key).map_or(1, |node| node.line);
            let message = format!("the file `{}` does not exist", excerpt(value, 200));
            let hint = "a path here is relative to the runbook's folder";
            Mistake::new(line, message, hint).of(key).in_file(&self.file())
        })?;
        let name = self.files.name(&path);
        named.push(path);
        Ok((name, text))
    }

    fn beside(&self, value: &str, home: Option<&Path>) -> PathBuf {
        let path = expand_home(value.strip_prefix("file://").unwrap_or(value), home);
        self.path.parent().unwrap_or(&self.path).join(path).components().collect()
    }

    fn warnings(&self) -> Vec<String> {
        let is_unknown = |pair: &&Pair| !KEYS.contains(&&*pair.key) && !pair.key.starts_with("x-");
        let warning = |pair: &Pair| {
            let advice = nearest(&pair.key, KEYS).map_or_else(
                || format!("the keys are {}", listed(KEYS)),
                |near| format!("did you mean `{near}`?"),
            );
            let key = excerpt(&pair.key, 80);
            format!("{}:{}: ignoring the unknown key `{key}`; {advice}", self.file(), pair.line)
        };
        self.pairs.iter().filter(is_unknown).map(warning).collect()
    }

    fn value(&self, key: &str) -> Option<&Node> {
        let pair = self.pairs.iter().find(|pair| pair.key == key)?;
        Some(&pair.value).filter(|value| !value.is_null())
    }

    fn text(&self, key: &str) -> Result<Option<&str>> {
        let text = self.value(key).map(Node::as_text).transpose();
        let text = text.map_err(|mistake| mistake.of(key).in_file(&self.file()))?;
        Ok(text.map(str::trim).filter(|text| !text.is_empty()))
    }

    fn switch(&self, key: &str) -> Result<bool> {
        let switch = self.value(key).map_or(Ok(false), scalar::switch);
        switch.map_err(|mistake| mistake.of(key).in_file(&self.file()))
    }

    fn file(&self) -> String {
        self.files.name(&self.path)
    }
}
