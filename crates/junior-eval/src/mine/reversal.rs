//! Reverses a fix, to make a change that introduces the fault.

use std::fmt::Write;

use junior_base::Result;
use junior_change::{Collected, FileDiff, FileKind, Hunk, LineKind, Side, Status};

use super::sources::{self, FileRole, SourceLine};
use crate::case::FaultPlace;

/// Limits on the size of a fix. A larger commit probably does more than fix one fault, and the
/// fault's place is unclear.
const MAX_FILES: usize = 2;
const MAX_HUNKS: usize = 3;
const MAX_CODE_LINES: usize = 16;

/// The change that undoes a small fix, and where that change has its fault.
#[derive(Default)]
pub(super) struct Reversal {
    pub(super) diff: String,
    pub(super) places: Vec<FaultPlace>,
    pub(super) has_test: bool,
    hunks: usize,
    code_lines: usize,
    /// The removed and the added lines of code, each as `sources::essence` reduces it.
    essences: [Vec<String>; 2],
}

impl Reversal {
    /// Builds the reversal from `undone`, the change from a fix back to its parent. `None` if the
    /// fix is too large or does not change behaviour.
    pub(super) fn of(undone: &Collected) -> Result<Option<Self>> {
        let mut reversal = Self::default();
        let mut files = Vec::new();
        for file in &undone.change.files {
            match sources::role(&file.path) {
                FileRole::Source(mark) => files.push((file, mark)),
                FileRole::Test => reversal.has_test = true,
                FileRole::Other => {}
            }
        }
        let is_edit = |it: &FileDiff| it.status == Status::Modified && it.kind == FileKind::Text;
        if files.len() > MAX_FILES || !files.iter().all(|(file, _)| is_edit(file)) {
            return Ok(None);
        }
        for (file, mark) in files {
            let fixed = undone.before.read(&file.path)?.unwrap_or_default();
            let faulty = undone.after.read(&file.path)?.unwrap_or_default();
            let kinds = [&fixed, &faulty].map(|text| sources::classify(text, mark));
            reversal.add_file(file, mark, &kinds);
        }
        let is_small = reversal.hunks <= MAX_HUNKS && reversal.code_lines <= MAX_CODE_LINES;
        let alters_behaviour = reversal.essences[0].concat() != reversal.essences[1].concat();
        Ok((is_small && alters_behaviour).then_some(reversal))
    }

    /// Whether the fix `later` changed most of the code that this fix wrote, which suggests that
    /// this fix was faulty itself.
    pub(super) fn is_mended_by(&self, later: &Self) -> bool {
        let (written, mended) = (&self.essences[0], &later.essences[1]);
        let shares_file = |place: &FaultPlace| later.places.iter().any(|it| it.path == place.path);
        self.places.iter().any(shares_file)
            && 2 * written.iter().filter(|line| mended.contains(line)).count() > written.len()
    }

    fn add_file(&mut self, file: &FileDiff, mark: &str, kinds: &[Vec<SourceLine>; 2]) {
        let start = self.diff.len();
        // How many more lines the old side has had than the new, so far.
        let mut surplus = 0;
        for hunk in &file.hunks {
            surplus += self.add_hunk(&file.path, hunk, surplus, mark, kinds);
        }
        if self.diff.len() > start {
            // Drop the `index` line. Its blob ids are wrong, because `add_hunk` alters the old
            // side.
            let header = file.header.split_inclusive('\n').filter(|it| !it.starts_with("index "));
            self.diff.insert_str(start, &header.collect::<String>());
        }
    }

    /// Adds a hunk with only its changes to code. Changes to comments and tests are left out,
    /// because a comment that the fix wrote would give the fault away. Returns how many more lines
    /// the hunk has on its old side than on its new one.
    fn add_hunk(
        &mut self,
        path: &str,
        hunk: &Hunk,
        surplus: i64,
        mark: &str,
        [fixed, faulty]: &[Vec<SourceLine>; 2],
    ) -> i64 {
        let new_start = hunk.new_start.0.max(1);
        let old_start = u32::try_from(i64::from(new_start) + surplus).unwrap_or(1);
        let (mut old, mut new, mut body) = (old_start, new_start, String::new());
        let mut code = Vec::new();
        for line in hunk.lines() {
            let (side, kind) = match line.kind {
                LineKind::Removed(number) => (Side::Old, fixed.get(number.0 as usize - 1)),
                LineKind::Added(number) => (Side::New, faulty.get(number.0 as usize - 1)),
                LineKind::Context(..) => (Side::New, None),
            };
            self.has_test |= kind == Some(&SourceLine::Test);
            let _ = match (side, kind) {
                (Side::Old, Some(SourceLine::Code)) => {
                    code.push((side, old, sources::essence(line.text, mark)));
                    old += 1;
                    writeln!(body, "-{}", sources::without_comment(line.text, mark))
                }
                (Side::Old, _) => Ok(()),
                (Side::New, Some(SourceLine::Code)) => {
                    code.push((side, new, sources::essence(line.text, mark)));
                    new += 1;
                    writeln!(body, "+{}", line.text)
                }
                (Side::New, _) => {
                    (old, new) = (old + 1, new + 1);
                    writeln!(body, " {}", line.text)
                }
            };
        }
        let (old_len, new_len) = (old - old_start, new - new_start);
        if !code.is_empty() {
            self.note_code(path, code);
            let opening = hunk.text.lines().next().unwrap_or_default();
            let heading = opening.splitn(3, "@@").nth(2).unwrap_or_default();
            let _ = write!(
                self.diff,
                "@@ -{old_start},{old_len} +{new_start},{new_len} @@{heading}\n{body}"
            );
        }
        i64::from(old_len) - i64::from(new_len)
    }

    /// Records one hunk's changed lines of code, each given as its side, number and essence. They
    /// become places of the fault, except for imports and for hunks that only reformat code or
    /// reword messages.
    fn note_code(&mut self, path: &str, code: Vec<(Side, u32, String)>) {
        let [old, new] = [Side::Old, Side::New].map(|side| {
            code.iter().filter(|line| line.0 == side).map(|line| &*line.2).collect::<String>()
        });
        self.hunks += 1;
        self.code_lines += code.len();
        for (side, number, essence) in code {
            if old != new && !essence.is_empty() {
                FaultPlace::add_line(&mut self.places, path, side, number);
            }
            self.essences[usize::from(side == Side::New)].push(essence);
        }
    }
}
