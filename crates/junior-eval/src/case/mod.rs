//! A case: a change, the project around it, and the faults known to be in it.

pub(crate) mod folder;
mod list;
mod manifest;
mod repositories;
mod selection;

use std::fmt;

use junior_base::{Failure, Result};
use junior_change::{Change, LineKind, Side};
use junior_engine::Files;
use junior_review::Severity;

pub(crate) use self::manifest::CaseManifest;
pub(crate) use self::selection::CaseEntry;
pub use self::selection::CaseSelection;

/// One change to review, ready to be read. It holds the files on both sides and no history, so a
/// reviewer cannot see a later fix.
pub(crate) struct EvalCase {
    pub(crate) name: String,
    /// The group that the report counts it in.
    pub(crate) set: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) change: Change,
    pub(crate) files: Files,
    /// The listed faults, and then the `also_real` ones.
    pub(crate) faults: Vec<KnownFault>,
}

/// A defect that a reviewer should find.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct KnownFault {
    pub(crate) description: String,
    /// Where the fault is. A finding at any one of these places counts.
    pub(crate) places: Vec<FaultPlace>,
    pub(crate) severity: Option<Severity>,
    /// It is from `also_real`: a true fault that is counted apart from recall.
    pub(crate) is_extra: bool,
}

/// A range of lines on one side of the change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FaultPlace {
    pub(crate) path: String,
    pub(crate) side: Side,
    pub(crate) first: u32,
    pub(crate) last: u32,
}

impl FaultPlace {
    /// Adds a line to `places`. If it directly follows the last place, that place is extended.
    pub(crate) fn add_line(places: &mut Vec<Self>, path: &str, side: Side, number: u32) {
        match places.last_mut() {
            Some(place) if (&*place.path, place.side, place.last + 1) == (path, side, number) => {
                place.last = number;
            }
            _ => places.push(Self { path: path.into(), side, first: number, last: number }),
        }
    }
}

impl fmt::Display for FaultPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.first)?;
        if self.last > self.first { write!(f, "-{}", self.last) } else { Ok(()) }
    }
}

impl EvalCase {
    pub(crate) fn diff(&self) -> String {
        self.change.files.iter().flat_map(junior_change::FileDiff::pieces).collect()
    }

    fn places(&self) -> impl Iterator<Item = &FaultPlace> {
        self.faults.iter().flat_map(|fault| &fault.places)
    }

    /// Checks that a place exists. A mistyped one would count as the reviewer's miss.
    fn check_place(&self, place: &FaultPlace) -> Result<()> {
        let files = self.change.files.iter();
        let mut lines =
            files.filter(|file| file.path == place.path).flat_map(junior_change::FileDiff::lines);
        let is_in_diff = lines.any(|line| match (place.side, line.kind) {
            (Side::Old, LineKind::Removed(number)) => number.0 == place.first,
            (Side::New, LineKind::Added(number) | LineKind::Context(_, number)) => {
                number.0 == place.first
            }
            _ => false,
        });
        let length = self.files.after.read(&place.path)?.map_or(0, |text| text.lines().count());
        let problem = match place.side {
            _ if is_in_diff => return Ok(()),
            Side::New if place.last as usize <= length => return Ok(()),
            Side::New => "is in neither the change nor the files",
            Side::Old => "is not a line that the change removes",
        };
        Err(Failure::usage(format!("`{place}` {problem}"))
            .hint("`at` counts lines after the change, and `removed` counts them before it"))
    }
}
