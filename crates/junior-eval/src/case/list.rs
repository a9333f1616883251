//! Cases that are kept as one JSON or YAML list of repository, base and head.

use std::collections::HashSet;
use std::path::Path;

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_settings::read_text;
use junior_settings::yaml::{self, Mistake, Node, NodeShape};

use super::KnownFault;
use super::manifest::{faults, field, text_field};

const MAX_LIST_BYTES: usize = 4 << 20;
const FORMAT_VERSION: &str = "1";
const EXAMPLE: &str = r#"write `[{"repo": "OWNER/NAME", "base": "…", "head": "…", "faults": []}]`"#;

/// One entry of a list: the change from one commit to another.
#[derive(Debug)]
pub(crate) struct ListedCase {
    pub(super) name: String,
    pub(super) set: Option<String>,
    pub(super) title: Option<String>,
    /// `owner/name`, a URL or a path.
    pub(super) repository: String,
    pub(super) base: String,
    pub(super) head: String,
    pub(super) faults: Vec<KnownFault>,
}

pub(super) fn read(path: &Path) -> Result<Vec<ListedCase>> {
    let name = path.display().to_string();
    let text = read_text(path, MAX_LIST_BYTES)?;
    let text = text.ok_or_else(|| Failure::usage(format!("there is no `{name}`")))?;
    parse(&text).map_err(|mistake| mistake.in_file(&name))
}

/// Parses a list of cases. Unknown keys are ignored, because lists often come from benchmarks with
/// more columns.
fn parse(text: &str) -> Result<Vec<ListedCase>, Mistake> {
    let root = yaml::parse_json_like(text)?;
    let mut list = &root;
    if let NodeShape::Map(_) = root.shape {
        if let Some(version) = text_field(&root, "version")?.filter(|it| it != FORMAT_VERSION) {
            let message = format!("version `{}` is unknown", excerpt(&version, 20));
            return Err(Mistake::new(root.line, message, "upgrade junior"));
        }
        list = field(&root, "cases")?.unwrap_or(&root);
    }
    if list.items().is_empty() {
        return Err(Mistake::new(1, "no cases are listed", EXAMPLE));
    }
    let mut names = HashSet::new();
    let unique = |node: &Node| {
        let case = case(node)?;
        if names.insert(case.name.clone()) {
            return Ok(case);
        }
        let message = format!("two cases are named `{}`", excerpt(&case.name, 80));
        Err(Mistake::new(node.line, message, "give each its own `name`"))
    };
    list.items().iter().map(unique).collect()
}

fn case(node: &Node) -> Result<ListedCase, Mistake> {
    let required = |key: &str| {
        let lacking = || Mistake::new(node.line, format!("a case has no `{key}`"), EXAMPLE);
        text_field(node, key)?.ok_or_else(lacking)
    };
    let repository = text_field(node, "repository")?.map_or_else(|| required("repo"), Ok)?;
    let (base, head) = (required("base")?, required("head")?);
    let name = text_field(node, "name")?.unwrap_or_else(|| {
        let (_, name) = super::repositories::owner_and_name(&repository);
        format!("{name}-{}", &head[..head.floor_char_boundary(10)])
    });
    let (set, title) = (text_field(node, "set")?, text_field(node, "title")?);
    Ok(ListedCase { name, set, title, repository, base, head, faults: faults(node)? })
}

#[cfg(test)]
mod tests {
    use junior_review::Severity;

    use super::*;

    const CASE: &str = r#"{"repo": "a/shop", "base": "0123456", "head": "89abcde", "fix": null,
        "faults": [{"description": "x", "at": ["f:1-2"], "severity": "High", "category": "bug"}],
        "also_real": [{"description": "y", "at": "f:9"}]}"#;

    #[test]
    fn a_list_reads_the_same_bare_or_with_a_version() {
        for text in [format!("[{CASE}]"), format!(r#"{{"version": 1, "cases": [{CASE}]}}"#)] {
            let case = parse(&text).unwrap().remove(0);
            assert_eq!((&*case.name, &*case.base), ("shop-89abcde", "0123456"));
            let faults: Vec<_> = case.faults.iter().map(|it| (it.severity, it.is_extra)).collect();
            assert_eq!(faults, [(Some(Severity::High), false), (None, true)]);
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, line, message) in [
            ("[]".into(), 1, "no cases are listed"),
            (r#"{"version": 2, "cases": []}"#.into(), 1, "version `2` is unknown"),
            (format!("[{CASE},\n{CASE}]"), 4, "two cases are named `shop-89abcde`"),
            (format!("[\n{}]", CASE.replace("head", "tip")), 2, "a case has no `head`"),
            (format!("[\n{}]", CASE.replace("faults", "bugs")), 2, "no `faults` are listed"),
        ] {
            let mistake = parse(&text).unwrap_err();
            assert_eq!((mistake.line, mistake.message.as_str()), (line, message));
        }
    }
}
