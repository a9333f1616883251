//! Parses YAML into a tree that keeps line numbers, and keeps scalars as they were typed.
//!
//! The code that reads a node decides its type, so `base_sha: 1234e56` stays a commit id and does
//! not become a number.

use std::collections::HashMap;

use junior_base::Failure;
use junior_base::text::{excerpt, grouped};
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScanError};

use crate::scalar;

const MAX_DEPTH: usize = 64;
/// The limits on nodes and on text. Both are counted with aliases expanded, which stops an alias
/// bomb.
const MAX_NODES: usize = 100_000;
const MAX_TEXT_BYTES: usize = 4 << 20;

/// A YAML value and the line that it starts on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    /// The line number, counted from 1. It is 0 if the value did not come from a file.
    pub line: usize,
    pub shape: NodeShape,
}

/// The content of a [`Node`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NodeShape {
    Null,
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<Pair>),
}

/// One key and its value in a YAML mapping.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pair {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

/// An error at a line of a YAML document. [`Mistake::in_file`] adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
    pub hint: String,
}

impl Mistake {
    pub fn new(line: usize, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { line, message: message.into(), hint: hint.into() }
    }

    /// Names the key that the mistake is in.
    pub fn of(mut self, key: &str) -> Self {
        self.message = format!("`{key}`: {}", self.message);
        self
    }

    pub fn in_file(self, name: &str) -> Failure {
        Failure::usage(format!("{name}:{}: {}", self.line, self.message)).hint(self.hint)
    }
}

impl Node {
    pub fn text(text: impl Into<String>) -> Self {
        Self { line: 0, shape: NodeShape::Scalar { text: text.into(), quoted: true } }
    }

    pub fn is_null(&self) -> bool {
        self.shape == NodeShape::Null
    }

    pub fn as_text(&self) -> Result<&str, Mistake> {
        match &self.shape {
            NodeShape::Null => Ok(""),
            NodeShape::Scalar { text, .. } => Ok(text),
            NodeShape::List(_) | NodeShape::Map(_) => Err(self
                .unexpected("one value")
                .with_hint("put text in quotes if it holds `: ` or starts with `[` or `{`")),
        }
    }

    /// A list's items. Anything else stands for a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.shape {
            NodeShape::Null => &[],
            NodeShape::List(items) => items,
            NodeShape::Scalar { .. } | NodeShape::Map(_) => std::slice::from_ref(self),
        }
    }

    pub fn pairs(&self) -> Result<&[Pair], Mistake> {
        match &self.shape {
            NodeShape::Null => Ok(&[]),
            NodeShape::Map(pairs) => Ok(pairs),
            NodeShape::Scalar { .. } | NodeShape::List(_) => {
                Err(self.unexpected("`key: value` lines"))
            }
        }
    }

    /// Converts the node to JSON. An unquoted scalar becomes a boolean or a number if it looks like
    /// one.
    pub fn to_json(&self) -> Value {
        match &self.shape {
            NodeShape::Null => Value::Null,
            NodeShape::Scalar { text, quoted: true } => text.as_str().into(),
            NodeShape::Scalar { text, quoted: false } => scalar::by_look(text),
            NodeShape::List(items) => items.iter().map(Self::to_json).collect(),
            NodeShape::Map(pairs) => {
                pairs.iter().map(|pair| (pair.key.clone(), pair.value.to_json())).collect()
            }
        }
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let found = match &self.shape {
            NodeShape::Null => "nothing".to_owned(),
            NodeShape::Scalar { text, .. } => format!("`{}`", excerpt(text, 40)),
            NodeShape::List(_) => "a list".to_owned(),
            NodeShape::Map(_) => "a mapping".to_owned(),
        };
        let hint = "check the indentation, and that a space follows each colon";
        Mistake::new(self.line, format!("expected {wanted}, found {found}"), hint)
    }
}

impl Mistake {
    fn with_hint(self, hint: &str) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

/// Parses one document. An empty one is a null node.
pub fn parse(text: &str) -> Result<Node, Mistake> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_mistake(&error, text))?;
        builder.take(event, span.start.line())?;
    }
    Ok(builder.root.unwrap_or(Node { line: 1, shape: NodeShape::Null }))
}

fn syntax_mistake(error: &ScanError, text: &str) -> Mistake {
    let line = error.marker().line();
    let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let before = || text.lines().take(line);
    let hint = if source.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces, not tabs"
    } else if text.trim_start().starts_with("```") {
        "remove the lines of backticks around it"
    } else if before().any(|line| line.trim_start().starts_with("//")) {
        "a comment starts with `#`, not `//`"
    } else if text.contains(":\u{a0}") || before().any(|line| line.starts_with('\u{a0}')) {
        "the file holds no-break spaces, as pasted text often does; type them again"
    } else if source.contains('*') {
        "put a glob that starts with `*` in quotes"
    } else {
        "check the brackets, quotes and indentation on that line and the one before"
    };
    Mistake::new(line, format!("not valid YAML: {}", excerpt(&error.info(), 200)), hint)
}

/// Builds the tree from the parser's events, and enforces the size limits.
#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    nodes: usize,
    text_bytes: usize,
    root: Option<Node>,
}

/// A list or mapping whose end has not come yet. A mapping's children alternate key and value.
struct Open {
    line: usize,
    anchor: usize,
    children: Vec<Node>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, line: usize) -> Result<(), Mistake> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // YAML reads `- !docs/api.md` as a tag with no value, but it is a negated glob.
                let glob = tag.as_ref().map(ToString::to_string).filter(|tag| tag.starts_with('!'));
                let is_bare_tag = style.is_plain() && matches!(&*value, "" | "~");
                let value = glob.filter(|_| is_bare_tag).map_or(value, Into::into);
                let quoted =
                    !style.is_plain() || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let shape = if !quoted && matches!(&*value, "" | "~" | "null" | "Null" | "NULL") {
                    NodeShape::Null
                } else {
                    NodeShape::Scalar { text: value.into_owned(), quoted }
                };
                let node = Node { line, shape };
                self.charge(&node, self.open.len(), line)?;
                self.finish(node, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                    Mistake::new(line, "an alias refers to itself", "write the value out")
                })?;
                self.charge(&node, self.open.len(), line)?;
                self.finish(Node { line, ..node }, 0)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.charge(&Node { line, shape: NodeShape::Null }, self.open.len(), line)?;
                self.open.push(Open { line, anchor: anchor_id, children: Vec::new() });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(|children| Ok(NodeShape::List(children))),
            Event::MappingEnd { .. } => self.close(mapping),
            _ => Ok(()),
        }
    }

    fn close(&mut self, shape: fn(Vec<Node>) -> Result<NodeShape, Mistake>) -> Result<(), Mistake> {
        let Some(Open { line, anchor, children }) = self.open.pop() else { return Ok(()) };
        self.finish(Node { line, shape: shape(children)? }, anchor)
    }

    fn finish(&mut self, node: Node, anchor: usize) -> Result<(), Mistake> {
        if anchor != 0 {
            self.charge(&node, 0, node.line)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_null() => {}
            None if self.root.is_none() => self.root = Some(node),
            None => {
                let hint = "remove the `---` line between them";
                return Err(Mistake::new(node.line, "a second YAML document begins", hint));
            }
        }
        Ok(())
    }

    fn charge(&mut self, node: &Node, depth: usize, line: usize) -> Result<(), Mistake> {
        let hint = "write the file more simply, with fewer aliases";
        self.nodes += 1;
        if depth > MAX_DEPTH {
            return Err(Mistake::new(line, format!("nested more than {MAX_DEPTH} deep"), hint));
        }
        match &node.shape {
            NodeShape::Null => {}
            NodeShape::Scalar { text, .. } => self.text_bytes += text.len(),
            NodeShape::List(items) => {
                items.iter().try_for_each(|item| self.charge(item, depth + 1, line))?;
            }
            NodeShape::Map(pairs) => pairs.iter().try_for_each(|pair| {
                self.text_bytes += pair.key.len();
                self.charge(&pair.value, depth + 1, line)
            })?,
        }
        if self.nodes > MAX_NODES || self.text_bytes > MAX_TEXT_BYTES {
            let (nodes, mebibytes) = (grouped(MAX_NODES as u64), MAX_TEXT_BYTES >> 20);
            let message = format!("expands to more than {nodes} values or {mebibytes} MiB");
            return Err(Mistake::new(line, message, hint));
        }
        Ok(())
    }
}

/// Builds a mapping from alternating keys and values, and expands `<<` merge keys.
fn mapping(children: Vec<Node>) -> Result<NodeShape, Mistake> {
    let mut pairs: Vec<Pair> = Vec::new();
    let mut lines: HashMap<String, usize> = HashMap::new();
    let mut merged = Vec::new();
    let mut children = children.into_iter();
    while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
        let (name, line) = (key.as_text()?.to_owned(), key.line);
        if name == "<<" && matches!(key.shape, NodeShape::Scalar { quoted: false, .. }) {
            merged.push(value);
            continue;
        }
        if let Some(first) = lines.insert(name.clone(), line) {
            let message = format!("`{}` is already set on line {first}", excerpt(&name, 60));
            return Err(Mistake::new(line, message, "keep one of the two"));
        }
        if value.is_null() {
            value.line = line;
        }
        pairs.push(Pair { key: name, line, value });
    }
    for source in merged.iter().flat_map(Node::items) {
        for pair in source.pairs()? {
            if lines.insert(pair.key.clone(), pair.line).is_none() {
                pairs.push(pair.clone());
            }
        }
    }
    Ok(NodeShape::Map(pairs))
}

/// Parses JSON or YAML. Valid JSON that the YAML parser rejects, because of tabs or surrogate
/// escapes, is normalised and parsed again.
pub fn parse_json_like(text: &str) -> Result<Node, Mistake> {
    match serde_json::from_str::<Value>(text) {
        Ok(json) => parse(text).or_else(|_| parse(&json.to_string())),
        Err(_) => parse(text),
    }
}
