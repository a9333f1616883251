//! The file that `dry-run -o` writes and `--from-file` reads, in the Python Junior's format.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use junior_base::{Failure, Result, read_at_most, text};
use junior_change::{FileDiff, FileKind, Status, UnreadableFile};
use junior_review::issues::Issue;
use junior_review::{Remark, Subject};
use serde::{Deserialize, Serialize};

use crate::collect::subject_of;
use crate::{Runbook, Session};

const FORMAT_VERSION: u32 = 1;
const SIZE_LIMIT_MIB: u64 = 256;

/// The JSON of a saved context.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    project_id: u64,
    mr_iid: u64,
    mr_title: String,
    mr_description: String,
    source_branch: String,
    target_branch: String,
    labels: Vec<String>,
    commit_messages: Vec<String>,
    full_diff: Option<String>,
    changed_files: Vec<SavedFile>,
    /// The changed paths that have no readable diff. Older files lack this field.
    unreadable: Option<Vec<UnreadableFile>>,
    comments: Vec<SavedComment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    linked_issues: Option<Vec<Issue>>,
    extra_context: serde_json::Map<String, serde_json::Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_scan: bool,
    /// A YAML runbook's input, which is the only content that such a runbook saves.
    #[serde(skip_serializing)]
    payload: Option<String>,
    /// The version of this format. The Python Junior's files lack it, and are read as 0.
    format_version: u32,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedFile {
    path: String,
    status: String,
    diff: String,
    content: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedComment {
    author: String,
    body: String,
    created_at: String,
    file_path: Option<String>,
    line_number: Option<u32>,
    resolved: bool,
}

/// A saved context after loading: the subject to review, and the saved file contents by path.
pub(crate) struct Loaded {
    pub subject: Subject,
    pub contents: BTreeMap<String, Arc<str>>,
}

pub(crate) fn load(path: &Path) -> Result<Loaded> {
    let unusable = |why: String| {
        Failure::usage(format!("cannot use `{}` as a saved context: {why}", path.display()))
            .hint("save one with `junior dry-run -o FILE`")
    };
    let bytes = read_at_most(path, SIZE_LIMIT_MIB).map_err(|error| unusable(error.to_string()))?;
    let saved: Saved = serde_json::from_slice(text::decode(&bytes).as_bytes())
        .map_err(|error| unusable(error.to_string()))?;
    if saved.format_version > FORMAT_VERSION {
        return Err(unusable("a newer junior wrote it".into()).hint("upgrade junior"));
    }
    let pieces = || saved.changed_files.iter().map(|file| file.diff.as_str()).collect::<String>();
    let subject = match (&saved.payload, &saved.full_diff) {
        (Some(payload), _) => Subject { text: Some(payload.clone()), ..Subject::default() },
        (None, Some(diff)) if !diff.is_empty() => subject_of(diff),
        (None, None) if saved.changed_files.is_empty() => {
            return Err(unusable("it has no `full_diff`, `changed_files` or `payload`".into()));
        }
        (None, _) => subject_of(&pieces()),
    };
    Ok(saved.around(subject))
}

impl Saved {
    fn around(self, mut subject: Subject) -> Loaded {
        if let Some(unreadable) = self.unreadable {
            subject.change.unreadable = unreadable;
        }
        let remark =
            |SavedComment { author, body, created_at, file_path, line_number, resolved }| Remark {
                author,
                body,
                created_at,
                file_path,
                line_number,
                resolved,
            };
        let note = |(key, value): (String, serde_json::Value)| {
            (key, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        let contents = self
            .changed_files
            .into_iter()
            .filter_map(|file| Some((file.path, file.content?.into())));
        let subject = Subject {
            title: self.mr_title,
            description: self.mr_description,
            source_branch: self.source_branch,
            target_branch: self.target_branch,
            labels: self.labels,
            context: self.extra_context.into_iter().map(note).collect(),
            commits: self.commit_messages,
            discussion: self.comments.into_iter().map(remark).collect(),
            issues: self.linked_issues,
            is_scan: self.is_scan,
            ..subject
        };
        Loaded { subject, contents: contents.collect() }
    }
}

impl Session {
    /// The subject as JSON, with each file's diff and content. Such files travel between CI jobs,
    /// so secrets are masked in them too.
    pub fn saved_context(&self) -> Result<String> {
        let subject = self.subject();
        let masked = |text: &str| self.redactor().all(text);
        let text = subject.text.as_deref().map(masked);
        if self.setup().runbook() == Runbook::Custom {
            return Ok(format!(
                "{:#}\n",
                serde_json::json!({"payload": text, "format_version": FORMAT_VERSION})
            ));
        }
        let changed_files: Vec<SavedFile> =
            subject.change.files.iter().map(|file| self.saved_file(file)).collect::<Result<_>>()?;
        let comment = |remark: &Remark| {
            let Remark { author, body, created_at, file_path, line_number, resolved } =
                remark.clone();
            SavedComment {
                author,
                body: masked(&body),
                created_at,
                file_path,
                line_number,
                resolved,
            }
        };
        let issue =
            |it: &Issue| Issue { title: masked(&it.title), body: masked(&it.body), ..it.clone() };
        let saved = Saved {
            linked_issues: subject.issues.as_ref().map(|all| all.iter().map(issue).collect()),
            mr_title: masked(&subject.title),
            mr_description: masked(&subject.description),
            source_branch: subject.source_branch.clone(),
            target_branch: subject.target_branch.clone(),
            labels: subject.labels.clone(),
            commit_messages: subject.commits.iter().map(|message| masked(message)).collect(),
            full_diff: text
                .or_else(|| Some(changed_files.iter().map(|file| file.diff.as_str()).collect())),
            changed_files,
            unreadable: Some(subject.change.unreadable.clone()),
            comments: subject.discussion.iter().map(comment).collect(),
            extra_context: subject
                .context
                .iter()
                .map(|(key, text)| (key.clone(), masked(text).into()))
                .collect(),
            format_version: FORMAT_VERSION,
            project_id: self
                .settings()
                .forge
                .text("output.ci_project_id")
                .and_then(|id| id.parse().ok())
                .unwrap_or(0),
            mr_iid: self.settings().forge.number("output.ci_merge_request_iid").unwrap_or(0),
            is_scan: subject.is_scan,
            payload: None,
        };
        Ok(crate::output::pretty(&saved))
    }

    fn saved_file(&self, file: &FileDiff) -> Result<SavedFile> {
        let has_text =
            file.status != Status::Deleted && matches!(file.kind, FileKind::Text | FileKind::Link);
        let content = if has_text { self.files().after.read(&file.path)? } else { None };
        let content = content.filter(|text| text.len() <= self.settings().llm.max_file_size);
        let status = if file.status == Status::Copied { Status::Added } else { file.status };
        Ok(SavedFile {
            path: file.path.clone(),
            status: status.name().to_owned(),
            diff: file.pieces().map(|piece| self.redactor().all(piece)).collect(),
            content: content.map(|text| self.redactor().all(&text)),
        })
    }
}
