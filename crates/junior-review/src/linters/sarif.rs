//! Reads SARIF 2.1.0. The private types mirror the objects of the standard, as far as they are used.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use junior_base::text::excerpt;
use serde::Deserialize;
use serde_json::Value;

use super::MAX_NAME_CHARS;
use super::paths::ReportedPath;
use crate::mask::mask;
use crate::{Category, Severity};

/// The longest chain of `uriBaseId` references that is followed. The limit also stops a cycle.
const MAX_BASES: usize = 8;
/// A message stops growing at this size, however often its placeholders repeat an argument.
const MAX_FILLED_BYTES: usize = 64 << 10;

/// One SARIF file.
#[derive(Debug, Clone)]
pub struct SarifReport {
    pub runs: Vec<LinterRun>,
}

/// What one run of a linter reported.
#[derive(Debug, Clone)]
pub struct LinterRun {
    pub tool: String,
    /// Whether the linter finished, so that a missing result means that the fault is gone.
    pub is_complete: bool,
    /// The results, except those that are suppressed, passed, informational or marked absent.
    pub(super) results: Vec<LinterResult>,
}

/// One fault that a linter reports.
#[derive(Debug, Clone)]
pub(super) struct LinterResult {
    pub rule: Option<String>,
    pub severity: Severity,
    pub category: Category,
    pub message: String,
    /// What the linter's own fix does, in words.
    pub fix: Option<String>,
    pub reported_path: Option<ReportedPath>,
    /// The project's file, once [`SarifReport::resolve_paths`] has found it.
    pub path: Option<String>,
    pub lines: Option<RangeInclusive<u32>>,
}

impl SarifReport {
    /// Parses a report. The error says why the text is not SARIF 2.1.0.
    pub fn read(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("it is empty".into());
        }
        if !text.trim_start().starts_with('{') {
            return Err("it does not start with a JSON object".into());
        }
        let cause = |error: serde_json::Error| {
            let what = if error.is_data() { "it is not SARIF" } else { "it is not valid JSON" };
            format!("{what}: {}", excerpt(&mask(&error.to_string()), 200))
        };
        let LogVersion { version } = serde_json::from_str(text).map_err(cause)?;
        if let Some(version) = version.filter(|version| !version.starts_with("2.1")) {
            return Err(format!("its version is `{}`, and not 2.1.0", excerpt(&version, 20)));
        }
        let log: Log = serde_json::from_str(text).map_err(cause)?;
        let runs = log.runs.ok_or("it is not SARIF: it has no `runs`")?;
        Ok(Self { runs: runs.iter().map(Run::read).collect() })
    }

    /// How many faults it reports.
    pub fn result_count(&self) -> usize {
        self.runs.iter().map(|run| run.results.len()).sum()
    }
}

#[derive(Deserialize)]
struct LogVersion {
    version: Option<String>,
}

#[derive(Deserialize)]
struct Log {
    runs: Option<Vec<Run>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    results: Option<Vec<ResultObject>>,
    artifacts: Option<Vec<Artifact>>,
    invocations: Option<Vec<Invocation>>,
    original_uri_base_ids: Option<HashMap<String, ArtifactLocation>>,
}

#[derive(Deserialize)]
struct Tool {
    driver: ToolComponent,
    extensions: Option<Vec<ToolComponent>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolComponent {
    name: Option<String>,
    rules: Option<Vec<RuleDescriptor>>,
    global_message_strings: Option<HashMap<String, Message>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RuleDescriptor {
    id: Option<String>,
    short_description: Option<Message>,
    message_strings: Option<HashMap<String, Message>>,
    default_configuration: Option<RuleConfiguration>,
    properties: Option<Properties>,
}

#[derive(Deserialize)]
struct RuleConfiguration {
    level: Option<String>,
}

/// The two properties that GitHub reads, which many linters write. Their types vary.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Properties {
    tags: Option<Value>,
    security_severity: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
}

#[derive(Deserialize)]
struct Artifact {
    location: Option<ArtifactLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultObject {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    rule: Option<Reference>,
    kind: Option<String>,
    level: Option<String>,
    baseline_state: Option<String>,
    message: Option<Message>,
    locations: Option<Vec<ResultLocation>>,
    suppressions: Option<Vec<Suppression>>,
    fixes: Option<Vec<ProposedFix>>,
    properties: Option<Properties>,
}

/// Names a rule, or the component that holds one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    id: Option<String>,
    index: Option<i64>,
    tool_component: Option<Box<Reference>>,
}

#[derive(Deserialize)]
struct Message {
    text: Option<String>,
    markdown: Option<String>,
    id: Option<String>,
    arguments: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Suppression {
    status: Option<String>,
}

#[derive(Deserialize)]
struct ProposedFix {
    description: Option<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultLocation {
    physical_location: Option<PhysicalLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Option<ArtifactLocation>,
    region: Option<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactLocation {
    uri: Option<String>,
    uri_base_id: Option<String>,
    index: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: Option<i64>,
    end_line: Option<i64>,
    end_column: Option<i64>,
}

type RulesById<'a> = HashMap<&'a str, &'a RuleDescriptor>;

impl Run {
    fn read(&self) -> LinterRun {
        let components = self.tool.extensions.iter().flatten().chain([&self.tool.driver]);
        let rules = components.flat_map(|component| component.rules.iter().flatten());
        let rules: RulesById = rules.filter_map(|rule| Some((rule.id.as_deref()?, rule))).collect();
        let faults = self.results.iter().flatten().filter(|result| result.is_fault());
        let has_failed = |it: &Invocation| it.execution_successful == Some(false);
        let name = filled(self.tool.driver.name.as_deref()).unwrap_or("linter");
        LinterRun {
            tool: excerpt(&mask(name), MAX_NAME_CHARS),
            is_complete: self.results.is_some()
                && !self.invocations.iter().flatten().any(has_failed),
            results: faults.map(|result| self.result(result, &rules)).collect(),
        }
    }

    fn result(&self, result: &ResultObject, rules: &RulesById<'_>) -> LinterResult {
        let named = result.rule.as_ref().and_then(|rule| rule.id.as_deref());
        let named = filled(result.rule_id.as_deref().or(named));
        let rule = named.and_then(|id| rules.get(id).copied()).or_else(|| self.indexed(result));
        let id = named.or_else(|| rule?.id.as_deref());
        let properties = [result.properties.as_ref(), rule.and_then(|it| it.properties.as_ref())];
        let properties = || properties.into_iter().flatten();
        let score = properties().find_map(Properties::security_score);
        let is_security = score.is_some() || properties().any(Properties::has_security_tag);
        let mut locations = result.locations.iter().flatten();
        let place = locations.find_map(|it| it.physical_location.as_ref());
        let message = (result.message.as_ref())
            .and_then(|message| self.text(message, rule))
            .or_else(|| self.text(rule?.short_description.as_ref()?, None));
        let mut fixes = result.fixes.iter().flatten();
        LinterResult {
            rule: id.map(str::to_owned),
            severity: score.map_or_else(|| result.severity(rule), severity_of_score),
            category: if is_security { Category::Security } else { Category::Bug },
            message: message.unwrap_or_else(|| id.unwrap_or("The linter gave no message.").into()),
            fix: fixes.find_map(|fix| self.text(fix.description.as_ref()?, rule)),
            reported_path: place.and_then(|place| self.path(place.artifact_location.as_ref()?)),
            path: None,
            lines: place.and_then(|place| place.region.as_ref()?.lines()),
        }
    }

    /// The rule that a result names by its position.
    fn indexed(&self, result: &ResultObject) -> Option<&RuleDescriptor> {
        let reference = result.rule.as_ref();
        let extension = reference.and_then(|rule| rule.tool_component.as_ref()?.index);
        let component = at(self.tool.extensions.as_deref(), extension).unwrap_or(&self.tool.driver);
        let rules = component.rules.as_deref();
        at(rules, result.rule_index).or_else(|| at(rules, reference?.index))
    }

    fn text(&self, message: &Message, rule: Option<&RuleDescriptor>) -> Option<String> {
        let by_id = || {
            let of_rule = rule.and_then(|rule| rule.message_strings.as_ref());
            let mut tables = of_rule.into_iter().chain(&self.tool.driver.global_message_strings);
            tables.find_map(|table| table.get(message.id.as_ref()?))?.text.as_deref()
        };
        let text = filled(message.text.as_deref()).or_else(by_id);
        let text = filled(text.or(message.markdown.as_deref()))?;
        // Linters double their braces only in a text that has placeholders.
        Some(without_location_links(&match message.arguments.as_deref() {
            None | Some([]) => text.to_owned(),
            Some(arguments) => with_arguments(text, arguments),
        }))
    }

    fn path<'a>(&'a self, mut location: &'a ArtifactLocation) -> Option<ReportedPath> {
        if location.uri.is_none() {
            location = at(self.artifacts.as_deref(), location.index)?.location.as_ref()?;
        }
        let mut path = ReportedPath::of_uri(location.uri.as_deref()?);
        let base_of = |location: &&'a ArtifactLocation| {
            self.original_uri_base_ids.as_ref()?.get(location.uri_base_id.as_ref()?)
        };
        for base in std::iter::successors(base_of(&location), base_of).take(MAX_BASES) {
            path = path.under(&ReportedPath::of_uri(base.uri.as_deref().unwrap_or_default()));
        }
        Some(path)
    }
}

impl ResultObject {
    fn is_fault(&self) -> bool {
        let is_accepted = |it: &Suppression| it.status.as_ref().is_none_or(|it| it == "accepted");
        !matches!(self.kind.as_deref(), Some("pass" | "notApplicable" | "informational"))
            && self.baseline_state.as_deref() != Some("absent")
            && !self.suppressions.iter().flatten().any(is_accepted)
    }

    fn severity(&self, rule: Option<&RuleDescriptor>) -> Severity {
        let default = || match self.kind.as_deref() {
            None | Some("fail") => rule?.default_configuration.as_ref()?.level.as_deref(),
            Some(_) => Some("none"),
        };
        match self.level.as_deref().or_else(default).map(str::to_lowercase).as_deref() {
            Some("error") => Severity::High,
            Some("note" | "none" | "info") => Severity::Low,
            _ => Severity::Medium,
        }
    }
}

impl Properties {
    fn security_score(&self) -> Option<f64> {
        let score = self.security_severity.as_ref()?;
        score.as_f64().or_else(|| score.as_str()?.trim().parse().ok()).filter(|&score| score > 0.0)
    }

    fn has_security_tag(&self) -> bool {
        let mut tags = self.tags.iter().filter_map(Value::as_array).flatten();
        tags.any(|tag| tag.as_str().is_some_and(|tag| tag.eq_ignore_ascii_case("security")))
    }
}

/// Maps a security score to a severity, using the CVSS ranges.
fn severity_of_score(score: f64) -> Severity {
    match score {
        9.0.. => Severity::Critical,
        7.0.. => Severity::High,
        4.0.. => Severity::Medium,
        _ => Severity::Low,
    }
}

impl Region {
    fn lines(&self) -> Option<RangeInclusive<u32>> {
        let line = |number: Option<i64>| u32::try_from(number?).ok().filter(|&line| line > 0);
        let first = line(self.start_line)?;
        // A region that ends before its last line's first column does not touch that line.
        let last = line(self.end_line).unwrap_or(first) - u32::from(self.end_column == Some(1));
        Some(first..=last.max(first))
    }
}

/// The item at `index`. `None` for -1, which SARIF uses for "no index".
fn at<T>(items: Option<&[T]>, index: Option<i64>) -> Option<&T> {
    items?.get(usize::try_from(index?).ok()?)
}

fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

/// Fills in `{0}` and the like, and makes `{{` and `}}` single.
fn with_arguments(mut rest: &str, arguments: &[Value]) -> String {
    let mut out = String::new();
    while let Some(at) = rest.find(['{', '}']).filter(|_| out.len() < MAX_FILLED_BYTES) {
        let (brace, after) = (&rest[at..=at], &rest[at + 1..]);
        out.push_str(&rest[..at]);
        let number = number_before(after, '}').filter(|_| brace == "{");
        if let Some((Some(argument), after)) = number.map(|(at, after)| (arguments.get(at), after))
        {
            out.push_str(&argument.as_str().map_or_else(|| argument.to_string(), str::to_owned));
            rest = after;
        } else {
            out.push_str(brace);
            rest = after.strip_prefix(brace).unwrap_or(after);
        }
    }
    out + rest
}

/// Replaces a link such as `[the request](1)` with its label. It points to another location in the
/// report, which the review does not show.
fn without_location_links(mut rest: &str) -> String {
    let mut out = String::new();
    while let Some((before, after)) = rest.split_once("](") {
        // `table[key](1)` is code.
        let link = before.rsplit_once('[').filter(|(it, _)| it.is_empty() || it.ends_with(' '));
        if let Some(((start, label), (_, after))) = link.zip(number_before(after, ')')) {
            out.extend([start, label]);
            rest = after;
        } else {
            out.extend([before, "]("]);
            rest = after;
        }
    }
    out + rest
}

/// The number that `text` starts with, if `end` follows it, and the text after that.
fn number_before(text: &str, end: char) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse().ok()?, rest.strip_prefix(end)?))
}
