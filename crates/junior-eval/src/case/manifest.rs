//! `case.yaml`, read and written.

use std::fmt;

use junior_base::text::{excerpt, nearest};
use junior_change::Side;
use junior_review::Severity;
use junior_settings::scalar::listed;
use junior_settings::yaml::{self, Mistake, Node};
use serde_json::json;

use super::{FaultPlace, KnownFault};

const KEYS: [&str; 8] =
    ["title", "set", "repository", "base", "commit", "note", "faults", "also_real"];
const FAULT_KEYS: [&str; 4] = ["description", "at", "removed", "severity"];

/// What `case.yaml` says about its case.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct CaseManifest {
    /// Sent to the model as the change's title.
    pub(crate) title: Option<String>,
    pub(crate) set: Option<String>,
    /// The repository that has the commits, as a path from the case's folder.
    pub(crate) repository: Option<String>,
    /// The commit before the change.
    pub(crate) base: Option<String>,
    /// The commit after the change.
    pub(crate) commit: Option<String>,
    /// A note for people. It is never sent to a model.
    pub(crate) note: Option<String>,
    pub(crate) faults: Vec<KnownFault>,
}

impl CaseManifest {
    pub(crate) fn parse(text: &str) -> Result<Self, Mistake> {
        let root = yaml::parse(text)?;
        refuse_other_keys(&root, &KEYS)?;
        for list in ["faults", "also_real"] {
            let mut faults = field(&root, list)?.into_iter().flat_map(Node::items);
            faults.try_for_each(|fault| refuse_other_keys(fault, &FAULT_KEYS))?;
        }
        Ok(Self {
            title: text_field(&root, "title")?,
            set: text_field(&root, "set")?,
            repository: text_field(&root, "repository")?,
            base: text_field(&root, "base")?,
            commit: text_field(&root, "commit")?,
            note: text_field(&root, "note")?,
            faults: faults(&root)?,
        })
    }
}

/// The value of a key in a mapping, unless it is missing or null.
pub(super) fn field<'a>(map: &'a Node, key: &str) -> Result<Option<&'a Node>, Mistake> {
    let pair = map.pairs()?.iter().find(|pair| pair.key.eq_ignore_ascii_case(key));
    Ok(pair.map(|pair| &pair.value).filter(|value| !value.is_null()))
}

pub(super) fn text_field(map: &Node, key: &str) -> Result<Option<String>, Mistake> {
    let text = field(map, key)?.map(Node::as_text).transpose().map_err(|it| it.of(key))?;
    Ok(text.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned))
}

/// A case's `faults`, and then its `also_real`.
pub(super) fn faults(case: &Node) -> Result<Vec<KnownFault>, Mistake> {
    // A file that was cut off after the key must not pass for a faultless case.
    let listed = field(case, "faults")?.ok_or_else(|| {
        let hint = "write `faults: []` for a change with none";
        Mistake::new(case.line.max(1), "no `faults` are listed", hint)
    })?;
    let extra = field(case, "also_real")?.into_iter().flat_map(Node::items);
    let extra = extra.map(|node| Ok(KnownFault { is_extra: true, ..fault(node)? }));
    listed.items().iter().map(fault).chain(extra).collect()
}

fn fault(node: &Node) -> Result<KnownFault, Mistake> {
    let mut places = Vec::new();
    for (key, side) in [("at", Side::New), ("removed", Side::Old)] {
        for item in field(node, key)?.into_iter().flat_map(Node::items) {
            places.push(place(item, side)?);
        }
    }
    let Some(description) = text_field(node, "description")?.filter(|_| !places.is_empty()) else {
        let hint = "give it a `description`, and a place such as `at: src/cart.rb:12`";
        return Err(Mistake::new(node.line, "a fault is incomplete", hint));
    };
    let severity = field(node, "severity")?.map(severity).transpose()?;
    Ok(KnownFault { description, places, severity, is_extra: false })
}

fn severity(node: &Node) -> Result<Severity, Mistake> {
    let text = node.as_text()?.trim();
    Severity::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
        let hint = format!("the severities are {}", listed(Severity::ALL.map(Severity::name)));
        Mistake::new(node.line, format!("`{}` is not a severity", excerpt(text, 40)), hint)
    })
}

fn place(node: &Node, side: Side) -> Result<FaultPlace, Mistake> {
    let text = node.as_text()?.trim();
    let parse = || {
        let (path, lines) = text.rsplit_once(':')?;
        let (first, last) = lines.split_once(['-', '–']).unwrap_or((lines, lines));
        let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        let path = path.trim_start_matches("./").to_owned();
        (0 < first && first <= last).then_some(FaultPlace { path, side, first, last })
    };
    parse().ok_or_else(|| {
        let message = format!("`{}` is not a place", excerpt(text, 80));
        Mistake::new(node.line, message, "write `PATH:LINE` or `PATH:FIRST-LAST`, counting from 1")
    })
}

fn refuse_other_keys(map: &Node, known: &[&str]) -> Result<(), Mistake> {
    let is_known = |name: &str| known.iter().any(|key| key.eq_ignore_ascii_case(name));
    let Some(pair) = map.pairs()?.iter().find(|pair| !is_known(&pair.key)) else { return Ok(()) };
    let hint = match nearest(&pair.key, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the keys here are {}", listed(known)),
    };
    Err(Mistake::new(pair.line, format!("unknown key `{}`", excerpt(&pair.key, 60)), hint))
}

/// Writes a mined case as YAML. Values are written as JSON, which YAML reads back unchanged.
impl fmt::Display for CaseManifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { title, repository, base, commit, note, faults, .. } = self;
        for (key, value) in [
            ("title", title),
            ("repository", repository),
            ("base", base),
            ("commit", commit),
            ("note", note),
        ] {
            if let Some(value) = value {
                writeln!(f, "{key}: {}", json!(value))?;
            }
        }
        writeln!(f, "faults:{}", if faults.is_empty() { " []" } else { "" })?;
        for fault in faults {
            writeln!(f, "  - description: {}", json!(fault.description))?;
            for (key, side) in [("at", Side::New), ("removed", Side::Old)] {
                let places = fault.places.iter().filter(|place| place.side == side);
                let places: Vec<_> = places.map(FaultPlace::to_string).collect();
                if !places.is_empty() {
                    writeln!(f, "    {key}: {}", json!(places))?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back() {
        let place =
            |side, first, last| FaultPlace { path: "é x/a: b.c".into(), side, first, last };
        let places = vec![place(Side::New, 3, 5), place(Side::New, 9, 9), place(Side::Old, 4, 4)];
        let faults = vec![KnownFault {
            description: "Fix: \"a\" #1\n\n- b".into(),
            places,
            ..KnownFault::default()
        }];
        let manifest =
            CaseManifest { commit: Some("1234567".into()), faults, ..CaseManifest::default() };
        assert_eq!(CaseManifest::parse(&manifest.to_string()), Ok(manifest));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, line, message) in [
            ("", 1, "no `faults` are listed"),
            ("faults:\n", 1, "no `faults` are listed"),
            ("title: x\nfalts: []\n", 2, "unknown key `falts`"),
            ("faults:\n  - {description: x, at: 'a:1', severity: P1}", 2, "`P1` is not a severity"),
            ("faults:\n  - at: a.c:1\n", 2, "a fault is incomplete"),
            ("faults:\n  - description: x\n    at: a.c\n", 3, "`a.c` is not a place"),
            ("faults:\n  - description: x\n    at: a.c:0\n", 3, "`a.c:0` is not a place"),
            ("faults:\n  - description: x\n    at: a.c:5-2\n", 3, "`a.c:5-2` is not a place"),
        ] {
            let mistake = CaseManifest::parse(text).unwrap_err();
            assert_eq!((mistake.line, mistake.message.as_str()), (line, message));
        }
    }
}
