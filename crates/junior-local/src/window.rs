//! How a model's context window is shared between the request and the answer.

use junior_base::text::grouped;
use junior_base::{Failure, Result};

/// The most of a window that a request is planned to fill. A processor would take many minutes
/// and gigabytes over more; a longer request that the model can hold is still read.
const MAX_PLANNED: usize = 16_384;

const ANSWER_TOKENS: usize = 2048;
/// Room for the schema and the chat format.
const FRAMING_TOKENS: usize = 768;
/// Low for code. Denser text takes room from the answer before it is refused.
const CHARS_PER_TOKEN: usize = 3;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    context: usize,
    answer: usize,
}

impl Window {
    pub(crate) fn new(context: usize, max_output_tokens: Option<u64>) -> Self {
        let asked = max_output_tokens.filter(|&most| most > 0).and_then(|it| it.try_into().ok());
        let half = context.min(MAX_PLANNED) / 2;
        Self { context, answer: asked.unwrap_or(ANSWER_TOKENS.min(half / 2)).min(half) }
    }

    pub(crate) fn max_request_chars(self) -> usize {
        let room = self.context.min(MAX_PLANNED) - self.answer;
        (room - FRAMING_TOKENS.min(room / 2)) * CHARS_PER_TOKEN
    }

    /// Refuses, before it is tokenised, text that cannot fit even in tokens of `longest` bytes.
    pub(crate) fn admit(self, bytes: usize, longest: usize) -> Result<()> {
        let fewest = bytes / longest.max(1);
        if fewest > self.context {
            return Err(self.overflow(&format!("over {}", grouped(fewest as u64))));
        }
        Ok(())
    }

    /// How many tokens may answer a prompt of `prompt` tokens.
    pub(crate) fn answer_budget(self, prompt: usize) -> Result<usize> {
        let room = self.context.saturating_sub(prompt);
        if room < self.answer.min(ANSWER_TOKENS).div_ceil(4) {
            return Err(self.overflow(&grouped(prompt as u64)));
        }
        Ok(room.min(self.answer))
    }

    fn overflow(self, tokens: &str) -> Failure {
        let context = grouped(self.context as u64);
        Failure::external(format!(
            "the request takes {tokens} tokens, which leaves no room to answer in the model's \
             window of {context}"
        ))
        .hint(
            "lower `max_diff_chars` and split the change with `--max-parts`, or use another model",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_request_follows_the_window_up_to_a_bound() {
        let chars = |context, answer| Window::new(context, answer).max_request_chars();
        assert_eq!(chars(8192, None), 16_128);
        assert_eq!(chars(8192, Some(256)), 21_504);
        assert_eq!(chars(8192, Some(u64::MAX)), 9984);
        assert_eq!(chars(262_144, None), 40_704);
        assert_eq!(chars(1, None), 3);
    }

    #[test]
    fn a_long_prompt_shortens_the_answer_and_is_then_refused() {
        let window = Window::new(8192, None);
        assert_eq!(window.answer_budget(100), Ok(2048));
        assert_eq!(window.answer_budget(7680), Ok(512));
        assert!(window.answer_budget(7681).unwrap_err().message.contains("takes 7,681 tokens"));
        assert!(window.admit(50 << 20, 100).unwrap_err().message.contains("over 524,288"));
    }
}
