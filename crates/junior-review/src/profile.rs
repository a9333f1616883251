//! The two ways to run the standard review.

use crate::Category;

/// How much the standard review looks for, and how much of it is shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ReviewProfile {
    /// One call that looks for faults in behaviour.
    #[default]
    Focused,
    /// Also reviews tests, docs and design, makes two passes, and has a model merge and rank.
    Thorough,
}

impl ReviewProfile {
    pub const ALL: [Self; 2] = [Self::Focused, Self::Thorough];

    pub fn name(self) -> &'static str {
        match self {
            Self::Focused => "focused",
            Self::Thorough => "thorough",
        }
    }

    /// The categories that a model may give its findings.
    pub fn categories(self) -> Vec<Category> {
        let is_asked_for = |category: &Category| {
            self == Self::Thorough
                || !matches!(category, Category::Tests | Category::Docs | Category::Design)
        };
        Category::ALL.into_iter().filter(is_asked_for).collect()
    }
}
