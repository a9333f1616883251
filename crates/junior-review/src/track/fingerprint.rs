//! What is stored about tracked lines.

use serde::{Deserialize, Serialize};

/// How many non-blank lines are remembered on each side of the code.
pub(super) const SURROUNDING_LINES: usize = 4;

/// Hashes of some lines and of their surroundings, enough to find the lines again after an edit.
///
/// It holds no source text, and its JSON keys are short, because it is stored in comments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeFingerprint {
    /// The first line, counted from 1.
    #[serde(rename = "l")]
    pub(super) line: u32,
    /// The number of lines. Zero stands for the gap above `line`.
    #[serde(rename = "n")]
    pub(super) length: u32,
    /// The hash of the first line.
    #[serde(rename = "f")]
    pub(super) first: u32,
    /// The hash of all the lines.
    #[serde(rename = "c")]
    pub(super) code: u32,
    /// The hash of the two lines above.
    #[serde(rename = "a")]
    pub(super) above: u32,
    /// The hash of the two lines below.
    #[serde(rename = "b")]
    pub(super) below: u32,
    /// How many times the file held this code. Zero if that is not known.
    #[serde(rename = "k")]
    pub(super) copies: u32,
    /// Which of those copies this was, counted from 0.
    #[serde(rename = "i")]
    pub(super) copy: u32,
    /// The wider surroundings. Missing from the fingerprints that 0.3.0 stored.
    #[serde(rename = "x", default, skip_serializing_if = "Option::is_none")]
    pub(super) context: Option<FingerprintContext>,
}

/// The part of a fingerprint that survives edits directly beside the code, and wrapped lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FingerprintContext {
    /// Short hashes of the non-blank lines above, nearest first. Zero where the file ends.
    #[serde(rename = "a")]
    pub above: [u16; SURROUNDING_LINES],
    #[serde(rename = "b")]
    pub below: [u16; SURROUNDING_LINES],
    /// The length and hash of the code without its white space and line breaks.
    #[serde(rename = "w")]
    pub unwrapped: (u32, u32),
    /// The best score of another copy of the same code when the fingerprint was made.
    #[serde(rename = "t", skip_serializing_if = "is_zero")]
    pub twin_score: u8,
    /// The best score of other code in similar surroundings when the fingerprint was made.
    #[serde(rename = "o", skip_serializing_if = "is_zero")]
    pub other_code_score: u8,
}

/// A sign that two fingerprints were taken at the same place, even if the code there has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Landmark {
    Above(u32),
    Below(u32),
    Line(u32),
}

impl CodeFingerprint {
    /// Whether both have the same two lines above and the same two lines below.
    pub fn has_neighbours_of(&self, other: &Self) -> bool {
        self.above == other.above && self.below == other.below
    }

    /// Whether both have the same first line number, the same lines above, or the same lines below.
    pub fn shares_a_landmark_with(&self, other: &Self) -> bool {
        self.landmarks().into_iter().zip(other.landmarks()).any(|(own, its)| own == its)
    }

    pub fn landmarks(&self) -> [Landmark; 3] {
        [Landmark::Above(self.above), Landmark::Below(self.below), Landmark::Line(self.line)]
    }
}

impl FingerprintContext {
    /// The score of a place whose surroundings have not changed at all.
    pub(super) fn perfect_score(&self) -> u8 {
        self.above.iter().chain(&self.below).map(|&line| 2 * u8::from(line != 0)).sum::<u8>() + 2
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(score: &u8) -> bool {
    *score == 0
}
