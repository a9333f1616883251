//! Every relative link in the README and the manual names a file, and a heading that it has.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = [root, &root.join("docs")].map(|folder| std::fs::read_dir(folder).unwrap());
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn links(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let targets = Parser::new(&text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        _ => None,
    });
    targets.filter(|target| !target.contains("://")).collect()
}

/// As GitHub names a heading.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let name = |line: &str| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !(c.is_alphanumeric() || c == '-' || c == '_'), "")
    };
    let text = std::fs::read_to_string(page).unwrap();
    text.lines().any(|line| line.starts_with('#') && name(line) == anchor)
}

#[test]
fn no_link_is_broken() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !(target.exists() && (anchor.is_empty() || has_heading(&target, anchor))) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_the_index_and_the_index_to_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let index = "docs/README.md";
    assert!(links(&root.join("README.md")).contains(&index.into()), "the README lacks {index}");
    let linked = links(&root.join(index));
    let mut missing = super::manual();
    missing.retain(|name| name != "README.md" && !linked.contains(name));
    assert!(missing.is_empty(), "{index} has no link to {missing:?}");
}
