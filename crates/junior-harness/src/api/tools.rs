//! The three read-only tools, and the bounds on their use.

use std::collections::BTreeSet;
use std::fmt::Write;

use junior_base::text::{excerpt, grouped};
use junior_base::{Cancel, Failure, Result};
use serde_json::{Value, json};

use super::format::{ToolDefinition, ToolRequest};
use crate::{Activity, Call};

const MAX_ROUNDS: usize = 25;
const MAX_CALLS_PER_ROUND: usize = 16;
/// Bytes of one result, and of all the results of a call.
const MAX_RESULT_BYTES: usize = 40_000;
const MAX_TOTAL_BYTES: usize = 240_000;
/// The tools are withdrawn when fewer bytes than this remain for results.
const MIN_ROOM: usize = 1000;
const MAX_MATCHES: usize = 100;
/// The most characters shown of one line, which matters for minified files.
const MAX_LINE_CHARS: usize = 1000;

/// The definitions of the tools. Their descriptions are short because every request includes them.
pub(super) fn definitions() -> [ToolDefinition; 3] {
    let text = json!({"type": "string"});
    let parameters = |properties: Value, required: &str| json!({"type": "object", "properties": properties, "required": [required]});
    [
        (
            "read_file",
            "Read a project file as it is after the change, or as it was before",
            parameters(
                json!({"path": text, "from_line": {"type": "integer"}, "before": {"type": "boolean"}}),
                "path",
            ),
        ),
        ("list_dir", "List a folder; . is the root", parameters(json!({"path": text}), "path")),
        (
            "grep",
            "Search the files by regex",
            parameters(json!({"pattern": text, "path": text}), "pattern"),
        ),
    ]
    .map(|(name, description, parameters)| ToolDefinition { name, description, parameters })
}

pub(super) fn exists(name: &str) -> bool {
    definitions().iter().any(|tool| tool.name == name)
}

/// Runs the tools for one call, and counts what they have used of its limits.
pub(super) struct Toolbox<'a> {
    call: &'a Call<'a>,
    max_file_size: usize,
    rounds: usize,
    room: usize,
}

impl<'a> Toolbox<'a> {
    /// Makes a toolbox. `room` is how many bytes of the model's context window are free, if known.
    pub(super) fn new(call: &'a Call<'a>, max_file_size: usize, room: Option<usize>) -> Self {
        Self {
            call,
            max_file_size,
            rounds: 0,
            room: room.unwrap_or(usize::MAX).min(MAX_TOTAL_BYTES),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.rounds < MAX_ROUNDS && self.room >= MIN_ROOM
    }

    /// Runs one round of tool calls. A failed call gets its error as its result, and the last round
    /// tells the model to answer. It fails only if `cancel` is triggered.
    pub(super) fn round(
        &mut self,
        calls: Vec<ToolRequest>,
        cancel: &Cancel,
    ) -> Result<Vec<(ToolRequest, String)>> {
        let mut results = Vec::new();
        for (index, tool) in calls.into_iter().enumerate() {
            cancel.check()?;
            let outcome = if index < MAX_CALLS_PER_ROUND && self.is_open() {
                self.run(&tool, cancel)
            } else {
                Err(Failure::usage("too much was asked at once"))
            };
            let result = match outcome {
                Err(failure) if failure.is_cancelled() => return Err(failure),
                Err(failure) => format!("error: {failure}"),
                Ok(text) => text,
            };
            self.room = self.room.saturating_sub(result.len());
            results.push((tool, result));
        }
        self.rounds += 1;
        if let Some((_, last)) = results.last_mut().filter(|_| !self.is_open()) {
            last.push_str("\n[That was the last use of the tools. Give your answer now.]");
        }
        Ok(results)
    }

    fn run(&self, tool: &ToolRequest, cancel: &Cancel) -> Result<String> {
        let argument = |name: &str| {
            tool.arguments[name].as_str().ok_or_else(|| {
                Failure::usage(format!("the arguments must be JSON, with a string `{name}`"))
            })
        };
        let folder = || relative(argument("path").unwrap_or_default());
        match tool.name.as_str() {
            "read_file" => {
                let line = &tool.arguments["from_line"];
                let line = line.as_u64().or_else(|| line.as_str()?.parse().ok());
                let before = &tool.arguments["before"];
                let path = relative(argument("path")?)?;
                (self.call.report)(Activity::Reading(path.clone()));
                let text = if before == true || before == "true" {
                    let text = self.call.workspace.read_before(&path)?;
                    text.ok_or_else(|| missing("earlier version of", &path))?
                } else {
                    self.call.workspace.read(&path)?.ok_or_else(|| missing("text file", &path))?
                };
                self.numbered(&text, line.unwrap_or(1))
            }
            "list_dir" => self.list_dir(&folder()?),
            "grep" => self.grep(argument("pattern")?, &folder()?, cancel),
            _ => Err(Failure::usage("the tools are `read_file`, `list_dir` and `grep`")),
        }
    }

    fn numbered(&self, text: &str, from_line: u64) -> Result<String> {
        if text.len() > self.max_file_size {
            let limit = grouped(self.max_file_size as u64);
            return Err(Failure::usage(format!(
                "the file is over {limit} bytes; use `grep` on it"
            )));
        }
        let lines = (1_u64..).zip(text.lines()).skip_while(|&(number, _)| number < from_line);
        let lines = lines.map(|(number, line)| format!("{number}\t{}", shortened(line)));
        let more = |shown| format!("[go on with from_line {}]", from_line.max(1) + shown);
        Ok(self.page(lines, "[no lines]", more))
    }

    fn list_dir(&self, folder: &str) -> Result<String> {
        (self.call.report)(Activity::Reading(format!(
            "{}/",
            if folder.is_empty() { "." } else { folder }
        )));
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let files = self.call.workspace.files()?;
        let inside = files.iter().filter_map(|path| path.strip_prefix(&prefix));
        let names: BTreeSet<&str> =
            inside.filter_map(|it| it.split_inclusive('/').next()).collect();
        if names.is_empty() && !folder.is_empty() {
            return Err(missing("folder", folder));
        }
        let more = |shown| format!("[and {} more]", names.len() as u64 - shown);
        Ok(self.page(names.iter().map(|&name| name.into()), "[no files]", more))
    }

    fn grep(&self, pattern: &str, under: &str, cancel: &Cancel) -> Result<String> {
        const MORE: &str = "[more matches; narrow the pattern or the path]";
        (self.call.report)(Activity::Searching(pattern.into()));
        let matches = self.call.workspace.search(pattern, under, MAX_MATCHES + 1, cancel)?;
        let lines = matches.iter().enumerate().map(|(index, found)| match index {
            MAX_MATCHES => MORE.into(),
            _ => format!("{}:{}:{}", found.path, found.line, shortened(&found.text)),
        });
        Ok(self.page(lines, "[no matches]", |_| MORE.into()))
    }

    /// Joins as many lines as fit. If some do not, it appends `more(count)`, where `count` is the
    /// number shown. With no lines it returns `none`.
    fn page(
        &self,
        lines: impl Iterator<Item = String>,
        none: &str,
        more: impl Fn(u64) -> String,
    ) -> String {
        let mut page = String::new();
        for (shown, line) in (0..).zip(lines) {
            if shown > 0 && page.len() + line.len() >= self.room.min(MAX_RESULT_BYTES) {
                return page + &more(shown);
            }
            let _ = writeln!(page, "{line}");
        }
        if page.is_empty() { none.into() } else { page }
    }
}

/// Normalises a path to the workspace's form, in which the root is the empty string.
fn relative(path: &str) -> Result<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            ".." if parts.pop().is_none() => {
                return Err(Failure::usage("that is outside the project"));
            }
            "" | "." | ".." => {}
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

fn missing(kind: &str, path: &str) -> Failure {
    Failure::usage(format!("the project has no {kind} `{}`", excerpt(path, 200)))
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{} [line cut]", &line[..end]),
        None => line.into(),
    }
}
