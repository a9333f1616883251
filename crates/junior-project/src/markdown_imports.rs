//! The `@path` imports of files such as `CLAUDE.md`, and the paths that they lead to.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

/// Returns the paths in `@path` imports outside code. A path that ends in punctuation is returned
/// both with and without it.
pub fn imports(markdown: &str) -> Vec<String> {
    let (mut found, mut is_code) = (Vec::new(), false);
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) | Event::Html(text) if !is_code => {
                let text = text.replace("\\ ", "\0");
                for word in text.split_whitespace().filter_map(|word| word.strip_prefix('@')) {
                    let path = word.split('#').next().unwrap_or(word).replace('\0', " ");
                    found.push(path.trim_end_matches(['.', ',', ';', ':', ')', '!', '?']).into());
                    found.push(path);
                }
            }
            _ => {}
        }
    }
    found.dedup();
    found
}

/// Joins `relative` to `folder` and normalises the result. Returns `None` if that leaves the
/// project.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '~']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|path| !path.is_empty())
}

/// The folder that `path` is in; empty at the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_found_in_prose_and_not_in_code() {
        let text = "See @docs/my_guide.md#top and **@b.md**.\n\n- @my\\ notes.md\n\n\
                    `@span` mail@host\n\n```\n@fenced\n```\n\nLast, @c.md.";
        assert_eq!(imports(text), ["docs/my_guide.md", "b.md", "my notes.md", "c.md", "c.md."]);
    }

    #[test]
    fn a_path_is_joined_within_the_project() {
        assert_eq!(join("a/b", "../c/./d.md").as_deref(), Some("a/c/d.md"));
        for outside in ["../../x", "/etc/x", "~/x"] {
            assert_eq!(join("a", outside), None);
        }
    }
}
