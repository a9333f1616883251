//! Runs an open model inside the process.
//!
//! A model's name leads to files (`source`, `hub`), and the files to a loaded model (`files`,
//! `model`). A request becomes tokens (`chat`, `tokenizer`), and the model's logits become an
//! answer that fits the schema (`decoder`). The libraries that do the work are `hf-hub`, candle,
//! `minijinja`, `tokenizers` and `llguidance`. On a processor, the heaviest operations are
//! `junior-kernels`'.

mod architecture;
mod chat;
mod decoder;
mod files;
mod harness;
mod hub;
mod load_error;
mod memory;
mod model;
mod source;
#[cfg(test)]
mod tiny;
mod tokenizer;
mod turn;
mod window;

pub use harness::{Local, LocalOptions};
pub use hub::human_size;
pub use model::Transformer;
pub use source::{DEFAULT_MODEL, DEFAULT_MODEL_BYTES, is_on_disk, load_transformer};
