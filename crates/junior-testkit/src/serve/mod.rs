//! Fixtures for the tests and the benchmark of `junior serve`.

mod fleet;
mod postgres;
mod process;
mod webhook;

pub use fleet::Fleet;
pub use postgres::Postgres;
pub use process::{ServerProcess, send};
pub use webhook::{WEBHOOK_SECRET, Webhook};
