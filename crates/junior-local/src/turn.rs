//! One call's use of the model: it reads the prompt and writes the answer, within the timeout.

use std::time::{Duration, Instant};

use junior_base::text::{counted, grouped};
use junior_base::{Failure, Result};
use junior_harness::{Activity, Call, Usage};

use crate::decoder::Decoder;
use crate::load_error::engine_failure;
use crate::model::Transformer;

/// One call in progress.
pub(crate) struct Turn<'a> {
    transformer: &'a mut Transformer,
    call: &'a Call<'a>,
    timeout: Duration,
    started: Instant,
    pub(crate) usage: Usage,
    /// Whether the time left, rather than the budget of tokens, bounded the answer.
    pub(crate) was_short_of_time: bool,
}

impl<'a> Turn<'a> {
    pub(crate) fn start(
        transformer: &'a mut Transformer,
        call: &'a Call<'a>,
        timeout: Duration,
    ) -> Self {
        Self {
            transformer,
            call,
            timeout,
            started: Instant::now(),
            usage: Usage::default(),
            was_short_of_time: false,
        }
    }

    /// Reads the prompt, and returns the logits of the answer's first token. A beginning that it
    /// shares with the previous prompt, such as the system prompt, is not read again.
    pub(crate) fn read_prompt(&mut self, prompt: &[u32]) -> Result<Vec<f32>> {
        let known = self.transformer.tokens().iter().zip(&prompt[..prompt.len() - 1]);
        let known = known.take_while(|(old, new)| old == new).count();
        self.transformer.rewind(known);
        (self.usage.input_tokens, self.usage.cached_tokens) = (known as u64, known as u64);
        let (mut logits, mut has_warned) = (Vec::new(), false);
        for batch in prompt[known..].chunks(Transformer::BATCH) {
            let (done, total) = (grouped(self.usage.input_tokens), counted(prompt.len(), "token"));
            (self.call.report)(Activity::Status(format!("read {done} of {total}")));
            logits = self.read(batch)?;
            self.usage.input_tokens += batch.len() as u64;
            let done = self.transformer.tokens().len() - known;
            let share = done as f64 / (prompt.len() - known) as f64;
            if !has_warned
                && let Some(warning) = forecast(self.started.elapsed(), share, self.timeout)
            {
                (self.call.report)(Activity::Warning(warning));
                has_warned = true;
            }
        }
        Ok(logits)
    }

    pub(crate) fn write(&mut self, mut logits: Vec<f32>, decoder: &mut Decoder<'_>) -> Result<()> {
        let reading = self.started.elapsed();
        for written in 1.. {
            let token = decoder.step(&logits)?;
            self.usage.output_tokens += 1;
            if decoder.is_done() {
                break;
            }
            (self.call.report)(Activity::Status(format!("wrote {}", counted(written, "token"))));
            logits = self.read(&[token])?;
            if let Some(tokens) = affordable(written, reading, self.started.elapsed(), self.timeout)
            {
                self.was_short_of_time |= decoder.end_within(tokens);
            }
        }
        Ok(())
    }

    fn read(&mut self, tokens: &[u32]) -> Result<Vec<f32>> {
        let (cancel, timeout, started) = (self.call.cancel, self.timeout, self.started);
        let proceed =
            || !cancel.is_cancelled() && (timeout.is_zero() || started.elapsed() < timeout);
        let logits = self.transformer.read(tokens, &proceed).map_err(|it| engine_failure(&it))?;
        cancel.check()?;
        logits.ok_or_else(|| {
            Failure::external(format!(
                "the model did not finish within {} s",
                timeout.as_secs_f64()
            ))
            .hint("raise `llm.timeout` (`TIMEOUT`), review less at once, or use a smaller model")
        })
    }
}

/// How many more tokens there is time for, once the timeout is near. The answer then ends early,
/// which is better than losing it.
fn affordable(
    written: usize,
    reading: Duration,
    elapsed: Duration,
    timeout: Duration,
) -> Option<usize> {
    let left = timeout.checked_sub(elapsed).filter(|&left| left < timeout / 4)?;
    // Assume half the speed so far, because each token is slower than the last.
    let writing = elapsed.saturating_sub(reading).as_micros().max(1);
    usize::try_from(left.as_micros() * written as u128 / (2 * writing)).ok()
}

/// A warning, if reading the prompt at this speed will take longer than the timeout.
fn forecast(elapsed: Duration, share_read: f64, timeout: Duration) -> Option<String> {
    let (needed, allowed) = (elapsed.as_secs_f64() / share_read, timeout.as_secs_f64());
    (!timeout.is_zero() && needed > allowed).then(|| {
        format!(
            "at this speed the model needs {needed:.0} s to read the request, and `llm.timeout` is \
             {allowed} s: raise it, or review less at once"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_the_timeout_the_answer_gets_the_tokens_that_there_is_time_for() {
        let seconds = Duration::from_secs;
        let at =
            |elapsed, timeout| affordable(800, seconds(100), seconds(elapsed), seconds(timeout));
        assert_eq!(at(500, 600), Some(100));
        assert_eq!((at(400, 600), at(500, 0)), (None, None));
    }

    #[test]
    fn a_timeout_is_foreseen() {
        let after_30_s =
            |timeout| forecast(Duration::from_secs(30), 0.04, Duration::from_secs(timeout));
        assert!(after_30_s(600).unwrap().contains("needs 750 s"));
        assert_eq!((after_30_s(800), after_30_s(0)), (None, None));
    }
}
