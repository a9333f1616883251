//! Varies the file order and the focus between the passes over one part.

use super::prompts::FOCUS;

/// One of `count` passes, indexed from 0. Pass 0 sends the same message as a single-pass review, so
/// the two share a cache entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pass {
    pub index: usize,
    pub count: usize,
}

impl Pass {
    pub const ONLY: Self = Self { index: 0, count: 1 };

    /// Rotates `items` so that each pass starts elsewhere. Models attend most to what comes first.
    pub(super) fn order<T>(self, items: &[T]) -> Vec<&T> {
        let mut ordered: Vec<&T> = items.iter().collect();
        if !items.is_empty() {
            let stride = (items.len() / self.count).max(1);
            ordered.rotate_left(self.index * stride % items.len());
        }
        ordered
    }

    pub(super) fn focus(self) -> Option<String> {
        let subject = FOCUS.split("\n\n").cycle().nth(self.index.checked_sub(1)?)?;
        Some(format!(
            "This is look {} at the change. Report any fault, and look hardest at this. {}",
            self.index + 1,
            subject.trim()
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_has_its_own_order_and_focus() {
        let passes = [0, 1, 2].map(|index| Pass { index, count: 3 });
        assert_eq!(passes.map(|pass| *pass.order(&[1, 2, 3, 4, 5, 6])[0]), [1, 3, 5]);
        assert_eq!(passes[0].focus(), None);
        assert!(passes[1].focus().unwrap().contains("Boundaries"));
        assert!(passes[2].focus().unwrap().contains("Trust"));
    }
}
