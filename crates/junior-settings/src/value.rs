//! Parses and checks a setting's value from a file, a variable or a flag.
//!
//! The result is normalised JSON: null means "not set", a list setting is always an array, and a
//! prompt's file is an absolute URI.

use std::path::Path;

use junior_review::compose::Globs;
use junior_review::filter::{IgnoreEntry, IgnoreRule};
use junior_review::{Category, Severity};
use serde_json::{Map, Value};

use crate::scalar;
use crate::table::Kind;
use crate::yaml::{Mistake, Node, NodeShape};

/// What `config show` prints for a credential. It reads back as "not set".
pub(crate) const HIDDEN: &str = "***";
pub(crate) const FILE_SCHEME: &str = "file://";
pub(crate) const BUILTIN_SCHEME: &str = "builtin:";
pub(crate) const MAX_SECONDS: u64 = 30 * 24 * 3600;
pub(crate) const IGNORE_KEYS: [&str; 6] =
    ["id", "message", "paths", "category", "severity", "reason"];

/// Reads values against the folders that their paths are relative to.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub prompt_folder: &'a Path,
    pub context_folder: &'a Path,
    pub home: Option<&'a Path>,
}

impl Reader<'_> {
    pub(crate) fn read(self, kind: Kind, node: &Node) -> Result<Value, Mistake> {
        if node.as_text().is_ok_and(|text| text.trim().is_empty()) {
            return Ok(Value::Null);
        }
        Ok(match kind {
            Kind::Switch => scalar::switch(node)?.into(),
            Kind::Number { least, most } => scalar::number(node, least, most)?.into(),
            Kind::Seconds => scalar::seconds(node, MAX_SECONDS)?.into(),
            Kind::Fraction => scalar::fraction(node)?.into(),
            Kind::Choice(choices) => scalar::choice(&unalias(node), choices)?.into(),
            Kind::Secret if node.as_text() == Ok(HIDDEN) => Value::Null,
            Kind::Word | Kind::Secret => node.as_text()?.trim().into(),
            Kind::Words => words(node)?.into(),
            Kind::Headers => crate::headers::read(node)?,
            Kind::Phrases => phrases(node)?.into(),
            Kind::Text => node.as_text()?.into(),
            Kind::Path => self.path(Path::new(""), node.as_text()?).into(),
            Kind::Paths => each(node, |it| Ok(self.path(Path::new(""), it.as_text()?).into()))?,
            Kind::Globs => globs(node)?.into(),
            Kind::Prompt => self.prompt(node)?.into(),
            Kind::Prompts => {
                let prompts: Result<Vec<_>, _> =
                    node.items().iter().map(|item| self.prompt(item)).collect();
                prompts?.into_iter().filter(|prompt| !prompt.is_empty()).collect()
            }
            Kind::RunbookPrompts => self.runbook_prompts(node)?,
            Kind::Notes => keyed(node, str::to_owned)?,
            Kind::Files => keyed(node, |path| self.path(self.context_folder, path))?,
            Kind::Rules => each(node, |rule| self.rule(rule))?,
            Kind::Ignore => each(node, ignore_entry)?,
        })
    }

    fn path(self, folder: &Path, text: &str) -> String {
        folder.join(scalar::expand_home(text.trim(), self.home)).to_string_lossy().into_owned()
    }

    fn prompt(self, node: &Node) -> Result<String, Mistake> {
        // YAML reads the sentence `- Check this: the SQL` as a mapping.
        if let NodeShape::Map(pairs) = &node.shape
            && let [pair] = pairs.as_slice()
            && pair.key.contains(' ')
        {
            return Ok(format!("{}: {}", pair.key, pair.value.as_text()?).trim().to_owned());
        }
        let text = node.as_text()?.trim();
        if let Some(rest) = strip_scheme(text, FILE_SCHEME) {
            let path = self.path(self.prompt_folder, &uri_path(rest));
            return Ok(file_uri(Path::new(&path)));
        }
        match builtin_name(text) {
            Some(name) => {
                let name = Node { line: node.line, ..Node::text(name) };
                let names = junior_review::compose::BUILTIN_PROMPTS;
                Ok(format!("{BUILTIN_SCHEME}{}", scalar::choice(&name, &names)?))
            }
            None => Ok(text.to_owned()),
        }
    }

    /// Reads `{NAME: {prompts: [..]}}`. The config file warns of any other key.
    fn runbook_prompts(self, node: &Node) -> Result<Value, Mistake> {
        let mut runbooks = Map::new();
        for runbook in node.pairs()? {
            let pairs = runbook.value.pairs().map_err(|mistake| mistake.of(&runbook.key))?;
            for pair in pairs.iter().filter(|pair| pair.key == "prompts") {
                let prompts = self.read(Kind::Prompts, &pair.value)?;
                runbooks.insert(runbook.key.clone(), serde_json::json!({"prompts": prompts}));
            }
        }
        Ok(runbooks.into())
    }

    fn rule(self, node: &Node) -> Result<Value, Mistake> {
        let mut rule = Map::new();
        for pair in node.pairs()? {
            let key = entry_key(&pair.key, pair.line, &["paths", "prompt"])?;
            let kind = if key == "paths" { Kind::Globs } else { Kind::Prompt };
            rule.insert(key.into(), self.read(kind, &pair.value)?);
        }
        let rule = Value::Object(rule);
        if rule["paths"].as_array().is_none_or(Vec::is_empty) || rule["prompt"].is_null() {
            let hint = "write it as `{paths: ['db/**'], prompt: Check each migration}`";
            return Err(Mistake::new(node.line, "a rule needs `paths` and `prompt`", hint));
        }
        Ok(rule)
    }
}

/// Maps other spellings of a choice, which the Python Junior or Python's logging accept, to
/// junior's own.
fn unalias(node: &Node) -> Node {
    let Ok(text) = node.as_text() else { return node.clone() };
    let text = text.strip_prefix("junior.harnesses.").unwrap_or(text);
    let text = if text.eq_ignore_ascii_case("warn") { "warning" } else { text };
    Node { line: node.line, ..Node::text(text) }
}

fn each(node: &Node, read: impl Fn(&Node) -> Result<Value, Mistake>) -> Result<Value, Mistake> {
    node.items().iter().filter(|item| !item.is_null()).map(read).collect()
}

fn keyed(node: &Node, read: impl Fn(&str) -> String) -> Result<Value, Mistake> {
    let entry = |text: &str| if text.is_empty() { Value::Null } else { read(text).into() };
    node.pairs()?.iter().map(|pair| Ok((pair.key.clone(), entry(pair.value.as_text()?)))).collect()
}

/// Each item may hold several words, with commas between them.
fn words(node: &Node) -> Result<Vec<String>, Mistake> {
    let mut all = Vec::new();
    for item in node.items() {
        match item.pairs() {
            // YAML reads `- anthropic:` as a mapping.
            Ok([pair]) if pair.value.is_null() => all.push(format!("{}:", pair.key)),
            _ => all.extend(item.as_text()?.split(',').map(|word| word.trim().to_owned())),
        }
    }
    all.retain(|word| !word.is_empty());
    Ok(all)
}

/// Parses a list of phrases. A single string is split at commas and line breaks. A list's items are
/// kept whole, so they can contain commas.
fn phrases(node: &Node) -> Result<Vec<&str>, Mistake> {
    let phrases: Vec<&str> = match &node.shape {
        NodeShape::Scalar { text, .. } => text.split([',', '\n']).collect(),
        _ => node.items().iter().map(Node::as_text).collect::<Result<_, _>>()?,
    };
    Ok(phrases.into_iter().map(str::trim).filter(|phrase| !phrase.is_empty()).collect())
}

/// Each item may hold several globs.
fn globs(node: &Node) -> Result<Vec<String>, Mistake> {
    let mut all = Vec::new();
    for item in node.items() {
        let globs = Globs::split(item.as_text()?);
        Globs::new(&globs).map_err(|failure| {
            Mistake::new(item.line, failure.message, failure.hint.unwrap_or_default())
        })?;
        all.extend(globs);
    }
    Ok(all)
}

/// Checks that a key is one of `keys`. A misspelt key is an error and not a warning, because
/// ignoring it would make the entry match more.
fn entry_key(key: &str, line: usize, keys: &[&'static str]) -> Result<&'static str, Mistake> {
    scalar::choice(&Node { line, ..Node::text(key) }, keys)
}

fn ignore_entry(node: &Node) -> Result<Value, Mistake> {
    let mut entry = Map::new();
    for pair in node.pairs()?.iter().filter(|pair| !pair.value.is_null()) {
        let key = entry_key(&pair.key, pair.line, &IGNORE_KEYS)?;
        let value = match key {
            "paths" => globs(&pair.value)?.into(),
            "category" => scalar::choice(&pair.value, &Category::ALL.map(Category::name))?.into(),
            "severity" => {
                let names = Severity::ALL.map(Severity::name);
                let severities = pair.value.items().iter().map(|item| scalar::choice(item, &names));
                severities.collect::<Result<Value, _>>()?
            }
            _ => pair.value.as_text()?.trim().into(),
        };
        entry.insert(key.into(), value);
    }
    let entry = Value::Object(entry);
    let hint = "give it `paths`, a `category`, a `severity`, or a finding's `id` and `message`";
    ignore_rule(&entry).map_err(|cause| Mistake::new(node.line, cause, hint))?;
    Ok(entry)
}

pub(crate) fn ignore_rule(entry: &Value) -> Result<IgnoreRule, String> {
    let text = |key: &str| entry[key].as_str().map(str::to_owned);
    let category = Category::ALL.into_iter().find(|category| entry["category"] == category.name());
    let named = strings(&entry["severity"]);
    let is_named = |severity: &Severity| named.iter().any(|name| name == severity.name());
    IgnoreRule::new(IgnoreEntry {
        id: text("id"),
        message: text("message"),
        file: None,
        paths: strings(&entry["paths"]),
        category,
        severities: Severity::ALL.into_iter().filter(is_named).collect(),
        reason: text("reason"),
    })
}

pub(crate) fn strings(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Returns the name in `builtin:NAME`, or `None` for other text, including a sentence that starts
/// with `builtin:`.
pub(crate) fn builtin_name(text: &str) -> Option<&str> {
    let name = strip_scheme(text, BUILTIN_SCHEME)?.trim();
    (!name.contains(char::is_whitespace)).then_some(name)
}

fn strip_scheme<'a>(text: &'a str, scheme: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(scheme.len())?;
    start.eq_ignore_ascii_case(scheme).then_some(rest)
}

pub(crate) fn file_uri(path: &Path) -> String {
    let path: std::path::PathBuf = path.components().collect();
    format!("{FILE_SCHEME}{}", path.to_string_lossy().replace('%', "%25"))
}

/// Decodes the path after `file://`. As in the Python Junior, `file://prompts/a.md` is a relative
/// path.
pub(crate) fn uri_path(rest: &str) -> String {
    let rest = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let has_drive = cfg!(windows) && matches!(rest.as_bytes(), [b'/', _, b':', ..]);
    let mut pieces = rest[usize::from(has_drive)..].split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let escape = piece.get(..2).filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let byte = escape.and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
