//! `.junior/learned.yaml`: the findings that a team has dismissed, each with its reason.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use junior_base::{Digest, Environment, Failure, Result, write_atomic};
use junior_review::compose::DismissalNote;
use junior_review::filter::{IgnoreEntry, IgnoreRule};
use junior_review::{Category, Finding, Severity};
use junior_settings::yaml::{self, Mistake, Node};
use junior_settings::{FILE_LIMIT, read_text, scalar};
use serde::Serialize;

/// The file's path from the repository's root.
pub const LEARNED_FILE: &str = ".junior/learned.yaml";
const FORMAT_VERSION: u32 = 1;
const ENTRY_KEYS: [&str; 6] = ["id", "file", "paths", "category", "message", "reason"];
const INTRODUCTION: &str =
    "# Findings that this team has ruled wrong or unwanted. `junior dismiss` adds to the list.\n";

/// One entry of the file.
///
/// An entry with an `id` and a `message` names one fault on one line. Any other is broad, and never
/// hides a critical finding.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Dismissal {
    fields: DismissalFields,
    #[serde(skip)]
    rule: IgnoreRule,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
struct DismissalFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<Category>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    reason: String,
}

impl PartialEq for Dismissal {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields
    }
}

impl Dismissal {
    /// The entry that hides this one finding.
    pub fn of_finding(finding: &Finding, reason: &str) -> Result<Self> {
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let fields = DismissalFields {
            id: Some(finding.id.clone()).filter(|id| !id.is_empty()),
            file: finding.file_path.clone(),
            message: Some(one_line(&finding.message)).filter(|text| !text.is_empty()),
            reason: one_line(reason),
            ..DismissalFields::default()
        };
        Self::new(fields).map_err(|cause| {
            Failure::usage(cause).hint("say why the finding is wrong or unwanted, with `--reason`")
        })
    }

    fn new(fields: DismissalFields) -> Result<Self, String> {
        let DismissalFields { id, file, paths, category, message, reason } = fields.clone();
        if reason.is_empty() {
            return Err("a dismissal needs a reason".into());
        }
        if id.is_none()
            && message.is_none()
            && file.is_none()
            && paths.is_empty()
            && category.is_none()
        {
            return Err(
                "a dismissal needs an `id`, `message`, `file`, `paths` or `category`".into()
            );
        }
        let is_broad = id.is_none() || message.is_none();
        let severities = if is_broad {
            vec![Severity::Low, Severity::Medium, Severity::High]
        } else {
            Vec::new()
        };
        let reason = Some(reason);
        let rule = IgnoreRule::new(IgnoreEntry {
            id,
            message,
            file,
            paths,
            category,
            severities,
            reason,
        })?;
        Ok(Self { fields, rule })
    }

    /// The entry as an item of the file's list.
    pub fn to_yaml(&self) -> String {
        serde_saphyr::to_string(&[self]).unwrap_or_default()
    }

    /// The rule that hides the findings that this entry is about.
    pub fn rule(&self) -> &IgnoreRule {
        &self.rule
    }

    pub(crate) fn note(&self) -> DismissalNote<'_> {
        let DismissalFields { file, paths, category, message, reason, .. } = &self.fields;
        let finding = message.as_deref().or(category.map(Category::name));
        DismissalNote {
            paths: file.iter().chain(paths).map(String::as_str).collect(),
            finding: finding.unwrap_or("any finding that is not critical"),
            reason,
        }
    }

    /// Whether this user added the entry with [`add`], in the project at `root`.
    pub(crate) fn was_made_here(&self, root: &Path, env: &Environment) -> bool {
        self.receipt(root, env).is_some_and(|file| file.is_file())
    }

    /// The path of a file in the user's state folder whose existence shows that this user added the
    /// entry. Its name is a hash of the project's path and the entry.
    fn receipt(&self, root: &Path, env: &Environment) -> Option<PathBuf> {
        let digest = Digest::new().part(root.as_os_str().as_encoded_bytes());
        let digest = digest.part(serde_json::to_vec(&self.fields).ok()?);
        Some(env.state_dir()?.join("dismissed").join(digest.hex()))
    }

    /// Whether both are about the same finding, whatever their reasons.
    fn is_repeat_of(&self, other: &Self) -> bool {
        DismissalFields { reason: other.fields.reason.clone(), ..self.fields.clone() }
            == other.fields
    }
}

/// Appends `entry` to the file of the project at `root`, keeping its comments and layout. Returns
/// the earlier entry instead, and writes nothing, if that finding is dismissed already.
pub fn add(root: &Path, entry: &Dismissal, env: &Environment) -> Result<Option<Dismissal>> {
    let old = read_from_disk(root)?.unwrap_or_default();
    let earlier = parse(&old)?.into_iter().find(|earlier| entry.is_repeat_of(earlier));
    if earlier.is_none() {
        let path = root.join(LEARNED_FILE);
        write_keeping_form(&path, &with_entry(&old, entry)?)
            .map_err(|cause| Failure::io("write", &path, &cause))?;
    }
    // Ignore a failure to write the receipt. The entry still counts while it is uncommitted, and
    // again once it is merged.
    if let Some(receipt) = earlier.as_ref().unwrap_or(entry).receipt(root, env) {
        let _ = write_atomic(&receipt, b"");
    }
    Ok(earlier)
}

/// The entries in the working tree of the project at `root`, whoever wrote them.
pub fn read(root: &Path) -> Result<Vec<Dismissal>> {
    parse(&read_from_disk(root)?.unwrap_or_default())
}

/// Reads the file from the working tree. It refuses to follow a link, because a branch could point
/// one at any of the user's files.
pub(crate) fn read_from_disk(root: &Path) -> Result<Option<String>> {
    let path = root.join(LEARNED_FILE);
    if !path.is_symlink() && !path.exists() && !root.join(".junior").is_symlink() {
        return Ok(None);
    }
    if path.ancestors().take(2).any(Path::is_symlink) {
        return Err(Failure::usage(format!("`{LEARNED_FILE}` is reached through a link"))
            .hint("make `.junior` an ordinary folder, and the file an ordinary file"));
    }
    read_text(&path, FILE_LIMIT)
}

/// The entries in the file's text. An empty text has none.
pub(crate) fn parse(text: &str) -> Result<Vec<Dismissal>> {
    let read = || {
        let root = yaml::parse(text)?;
        let pairs = root.pairs()?;
        if let Some(version) = pairs.iter().find(|pair| pair.key == "version")
            && version.value.as_text()? != FORMAT_VERSION.to_string()
        {
            let message = format!("this junior reads only version {FORMAT_VERSION} of the file");
            return Err(Mistake::new(version.line, message, "upgrade junior"));
        }
        let mut entries = Vec::new();
        for pair in pairs {
            if known_key(pair, &["version", "dismissed"])? == "dismissed" {
                for item in pair.value.items().iter().filter(|item| !item.is_null()) {
                    entries.push(parse_entry(item)?);
                }
            }
        }
        Ok(entries)
    };
    read().map_err(|mistake| mistake.in_file(LEARNED_FILE))
}

fn parse_entry(node: &Node) -> Result<Dismissal, Mistake> {
    let mut fields = DismissalFields::default();
    let text = |node: &Node| -> Result<Option<String>, Mistake> {
        Ok(Some(node.as_text()?.trim().to_owned()).filter(|text| !text.is_empty()))
    };
    for pair in node.pairs()?.iter().filter(|pair| !pair.value.is_null()) {
        match known_key(pair, &ENTRY_KEYS)? {
            "id" => fields.id = text(&pair.value)?,
            "file" => fields.file = text(&pair.value)?,
            "message" => fields.message = text(&pair.value)?,
            "reason" => fields.reason = text(&pair.value)?.unwrap_or_default(),
            "category" => {
                let name = scalar::choice(&pair.value, &Category::ALL.map(Category::name))?;
                fields.category = Category::ALL.into_iter().find(|it| it.name() == name);
            }
            _ => {
                for item in pair.value.items() {
                    fields.paths.extend(text(item)?);
                }
            }
        }
    }
    let hint = "write it as `{paths: [tests/], category: naming, reason: Short names are fine}`";
    Dismissal::new(fields).map_err(|cause| Mistake::new(node.line, cause, hint))
}

/// Checks that a key is one of `keys`. A misspelt key is an error, because ignoring it would make
/// the entry hide more findings.
fn known_key(pair: &yaml::Pair, keys: &[&'static str]) -> Result<&'static str, Mistake> {
    scalar::choice(&Node { line: pair.line, ..Node::text(&pair.key) }, keys)
}

/// `old` with `entry` at the end of its list.
fn with_entry(old: &str, entry: &Dismissal) -> Result<String> {
    let mut text = if old.trim().is_empty() {
        INTRODUCTION.to_owned()
    } else {
        format!("{}\n", old.trim_end())
    };
    text = text.replacen("\ndismissed: []", "\ndismissed:", 1);
    let has_key = |text: &str, key| text.lines().any(|line| line.starts_with(key));
    if !has_key(&text, "dismissed:") {
        if !has_key(&text, "version:") {
            text = format!("{text}version: {FORMAT_VERSION}\n");
        }
        text.push_str("dismissed:\n");
    }
    let first_item = text.lines().find(|line| line.trim_start().starts_with("- "));
    let indent = " ".repeat(first_item.map_or(2, |line| line.len() - line.trim_start().len()));
    text.extend(entry.to_yaml().lines().flat_map(|line| [&indent, line, "\n"]));

    // The user may have laid the file out in a way that appending would break.
    let mut expected = parse(old)?;
    expected.push(entry.clone());
    if parse(&text).is_ok_and(|entries| entries == expected) {
        return Ok(text);
    }
    Err(Failure::usage(format!("cannot add to `{LEARNED_FILE}` as it is laid out")).hint(
        "make `dismissed:` the last key, with each entry starting on a line of its own with `- `",
    ))
}

/// Replaces the file, keeping its line endings and permissions. A new file gets the default
/// permissions.
fn write_keeping_form(path: &Path, text: &str) -> std::io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = std::fs::File::options().create(true).append(true).open(path)?;
    let permissions = file.metadata()?.permissions();
    drop(file);
    let has_crlf = std::fs::read(path)?.contains(&b'\r');
    let text = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
    write_atomic(path, text.as_bytes())?;
    std::fs::set_permissions(path, permissions)
}
