//! Writes an answer one token at a time.
//!
//! Each step takes the likeliest token that the schema allows and after which the answer can still
//! be ended within the budget. To know that, the decoder always holds an *ending*: bytes that would
//! complete the answer. A byte takes at most one token, so an ending that fits can be written.

mod grammar;
mod nesting;

use std::collections::BinaryHeap;
use std::ops::Range;

use junior_base::text::{counted, grouped};
use junior_base::{Failure, Result};
use serde_json::Value;

use grammar::Grammar;

/// Past this depth the answer is made to close its lists, because parsers refuse deep nesting.
const MAX_DEPTH: usize = 48;

/// A string that ends in this many copies of one passage, over this many bytes, is in a loop.
const LOOP_COPIES: usize = 3;
const LOOP_BYTES: usize = 160;

/// A list is in a loop when an item of at least this many bytes repeats an earlier one.
const LOOP_ITEM_BYTES: usize = 32;

/// The answer starts to wrap up while it has this many tokens to spare, or a quarter of a small
/// budget. That leaves room for a short summary, and for the model's own choice of verdict.
const SPARE_TOKENS: usize = 128;

/// While the answer wraps up, a string is closed at this length.
const SHORT_STRING_BYTES: usize = 64;

/// How many tokens a step searches an ending for, before it follows the ending that it has.
const MAX_SEARCHES: usize = 16;

/// The longest ending that is searched for.
const MAX_ENDING_BYTES: usize = 2048;

/// Chooses the tokens of one answer.
pub(crate) struct Decoder<'a> {
    start: Grammar,
    grammar: Grammar,
    /// `None` if the search found none, which only an unusual schema causes.
    ending: Option<Vec<u8>>,
    /// Each token's bytes. A control token has none, and is never written.
    pieces: &'a [Vec<u8>],
    tokens_left: usize,
    spare_tokens: usize,
    text: Vec<u8>,
    was_hurried: bool,
    /// The strings that the budget cut short, with their quotation marks.
    cut_strings: Vec<Range<usize>>,
    has_lost_a_list: bool,
}

impl<'a> Decoder<'a> {
    /// `budget` is how many tokens the answer may take.
    pub(crate) fn new(schema: &Value, pieces: &'a [Vec<u8>], budget: usize) -> Result<Self> {
        let grammar = Grammar::new(schema)?;
        let ending = grammar.find_ending(MAX_ENDING_BYTES);
        if let Some(needed) = ending.as_ref().map(Vec::len).filter(|&needed| needed > budget) {
            let (needed, budget) = (counted(needed, "token"), grouped(budget as u64));
            let message = format!("an answer to this schema may need {needed}, and has {budget}");
            let hint = "raise `max_tokens_per_agent`, or shorten the request or the schema";
            return Err(Failure::usage(message).hint(hint));
        }
        Ok(Self {
            start: grammar.clone(),
            grammar,
            ending,
            pieces,
            tokens_left: budget,
            spare_tokens: SPARE_TOKENS.min(budget / 4),
            text: Vec::new(),
            was_hurried: false,
            cut_strings: Vec::new(),
            has_lost_a_list: false,
        })
    }

    pub(crate) fn is_done(&self) -> bool {
        self.ending.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether the budget made the answer end earlier than the model wanted.
    pub(crate) fn was_hurried(&self) -> bool {
        self.was_hurried
    }

    /// Whether the budget left a list empty that the model wanted to fill.
    pub(crate) fn has_lost_a_list(&self) -> bool {
        self.has_lost_a_list
    }

    /// Lowers what is left of the budget, but not below what ending the answer takes. Returns
    /// whether the budget is smaller than before.
    pub(crate) fn end_within(&mut self, tokens: usize) -> bool {
        let before = self.tokens_left;
        self.tokens_left = before.min(tokens.max(self.ending_length()));
        self.tokens_left < before
    }

    /// The answer so far. In a whole answer, a string that was cut short is `null` where the schema
    /// allows that, because half of a path or of a piece of code is worse than none.
    pub(crate) fn text(&self) -> String {
        let mut text = self.text.clone();
        for cut in self.cut_strings.iter().rev() {
            let nulled = [&text[..cut.start], b"null", &text[cut.end..]].concat();
            if self.start.clone().ends_with(&nulled) {
                text = nulled;
            }
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Chooses the next token and adds it to the answer.
    pub(crate) fn step(&mut self, logits: &[f32]) -> Result<u32> {
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(Failure::external("the model computed values that are not numbers")
                .hint("its weights may be damaged; fetch them again"));
        }
        let is_short = self.tokens_left < self.ending_length() + self.spare_tokens;
        self.tokens_left = self.tokens_left.checked_sub(1).ok_or_else(|| {
            Failure::external("the model's answer was cut short at its token limit")
                .hint("raise `max_tokens_per_agent`, or simplify the schema")
        })?;
        let allowed = self.grammar.next_bytes();
        let closer = self.closer(is_short).filter(|&byte| allowed[usize::from(byte)]);
        let candidates = ((0_u32..).zip(logits).zip(self.pieces))
            .filter(|(_, piece)| piece.first().is_some_and(|&byte| allowed[usize::from(byte)]))
            .map(|((token, &logit), _)| (rank(logit), token));
        let (open_string, at) = (self.grammar.nesting.open_string(), self.text.len());
        let (token, was_overruled) =
            self.choose(candidates.collect(), closer).ok_or_else(|| {
                Failure::external("the model's vocabulary cannot spell an answer to this schema")
                    .hint("choose another model with `--model`")
            })?;
        // Closing a loop is not the budget's doing.
        if was_overruled && (is_short || closer.is_none()) {
            self.was_hurried = true;
            match (open_string, self.text[at]) {
                (Some(string), b'"') => self.cut_strings.push(string.start - 1..at + 1),
                (None, b']') => self.has_lost_a_list |= self.text[..at].ends_with(b"["),
                _ => {}
            }
        }
        Ok(token)
    }

    /// Adds the likeliest token that fits and that starts with `closer`, if there is one. Also
    /// returns whether a likelier token was passed over that the schema allows.
    fn choose(
        &mut self,
        mut candidates: BinaryHeap<(u32, u32)>,
        closer: Option<u8>,
    ) -> Option<(u32, bool)> {
        let (mut searches, mut was_overruled) = (0..MAX_SEARCHES, false);
        while let Some((_, token)) = candidates.pop() {
            let piece = &self.pieces[token as usize];
            if closer.is_none_or(|closer| closer == piece[0])
                && self.try_token(piece, &mut searches)
            {
                return Some((token, was_overruled));
            }
            was_overruled = was_overruled || self.grammar.after(piece).is_some();
        }
        // No token fits the closer, so the next byte of the ending is written.
        let byte = self.ending.as_ref()?.get(..1)?;
        let (token, piece) = (0..).zip(self.pieces).find(|(_, piece)| *piece == byte)?;
        self.try_token(piece, &mut searches).then_some((token, true))
    }

    /// Adds the token, if the schema allows it and the answer can then be ended within the budget.
    fn try_token(&mut self, piece: &[u8], searches: &mut impl Iterator) -> bool {
        if !self.grammar.nesting.in_string() && overflows(&self.text, piece) {
            return false;
        }
        let Some(mut next) = self.grammar.after(piece) else { return false };
        let ending = match self.ending.as_deref() {
            _ if next.is_complete() => Some(Vec::new()),
            Some(ending) if ending.starts_with(piece) => Some(ending[piece.len()..].into()),
            Some(ending) if ending.len() <= self.tokens_left && next.ends_with(ending) => {
                Some(ending.into())
            }
            Some(_) => {
                let limit = self.tokens_left.min(MAX_ENDING_BYTES);
                let found = searches.next().and_then(|_| next.find_ending(limit));
                if found.is_none() {
                    return false;
                }
                found
            }
            None => None,
        };
        self.text.extend(piece);
        (self.grammar, self.ending) = (next, ending);
        true
    }

    /// The byte that the next token must start with, if a string or a list has to be closed.
    fn closer(&self, is_short: bool) -> Option<u8> {
        let nesting = &self.grammar.nesting;
        if nesting.in_string() {
            let text = &self.text[nesting.open_string()?];
            let is_too_long = is_short && text.len() >= SHORT_STRING_BYTES;
            return (is_too_long || ends_in_a_loop(text)).then_some(b'"');
        }
        let mut items = nesting.items().map(|item| self.text[item].trim_ascii());
        let last = items.next_back()?;
        let repeats = last.len() >= LOOP_ITEM_BYTES && items.any(|item| item == last);
        // A number may not be whole yet.
        let may_close = !last.last().is_some_and(u8::is_ascii_digit);
        (may_close && (is_short || repeats || nesting.depth() > MAX_DEPTH)).then_some(b']')
    }

    fn ending_length(&self) -> usize {
        self.ending.as_ref().map_or(0, Vec::len)
    }
}

/// An integer that sorts as the number does.
fn rank(logit: f32) -> u32 {
    if logit.is_sign_negative() { !logit.to_bits() } else { logit.to_bits() | 1 << 31 }
}

/// Whether `piece` makes the number at the end of `text` too large to parse, as `1e999` is.
fn overflows(text: &[u8], piece: &[u8]) -> bool {
    let is_other = |byte: &u8| !b"0123456789.eE+-".contains(byte);
    let halves = [text.rsplit(is_other).next(), piece.split(is_other).next()];
    let number = halves.map(Option::unwrap_or_default).concat();
    String::from_utf8_lossy(&number).parse().is_ok_and(f64::is_infinite)
}

fn ends_in_a_loop(text: &[u8]) -> bool {
    text.len() >= LOOP_BYTES
        && (1..=text.len() / LOOP_COPIES).any(|period| {
            let tail = &text[text.len() - (period * LOOP_COPIES).max(LOOP_BYTES)..];
            tail[period..] == tail[..tail.len() - period]
        })
}

#[cfg(test)]
mod tests;
