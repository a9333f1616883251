//! Parses a prompt file's front matter: the YAML between two `---` lines at its top. The front
//! matter can name the prompt, and is not sent to the model.

use crate::yaml::{self, Mistake, NodeShape};

/// A parsed prompt file: the name from its front matter, and the prompt's text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PromptFile<'a> {
    pub name: Option<String>,
    pub body: &'a str,
}

/// Parses a prompt file whose lines end in `\n`. If the block between the `---` lines is not a YAML
/// mapping, it is treated as prose between two horizontal rules and stays in the body.
pub fn parse(text: &str) -> Result<PromptFile<'_>, Mistake> {
    let whole = PromptFile { name: None, body: text.trim() };
    let Some((block, body)) = split(text) else { return Ok(whole) };
    let names_itself = |line: &str| line.starts_with("name:") || line.starts_with("description:");
    let name = match yaml::parse(block).map(|node| node.shape) {
        Ok(NodeShape::Null) => None,
        Ok(NodeShape::Map(pairs)) => pairs
            .iter()
            .find(|pair| pair.key == "name")
            .and_then(|pair| pair.value.as_text().ok().map(str::to_owned)),
        Err(mistake) if block.lines().any(names_itself) => return Err(mistake),
        Ok(_) | Err(_) => return Ok(whole),
    };
    Ok(PromptFile { name, body: body.trim() })
}

/// Splits text into its front matter and its body. The first part includes the opening `---`, so
/// that its line numbers match the file's.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line, *end))
    });
    let (opening, _) = lines.find(|(line, _)| !line.trim().is_empty())?;
    if opening.trim_end() != "---" {
        return None;
    }
    let (closing, end) = lines.find(|(line, _)| line.trim_end() == "---")?;
    Some((&text[..end - closing.len()], &text[end..]))
}
