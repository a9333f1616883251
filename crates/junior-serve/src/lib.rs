//! The webhook server and its queue.
//!
//! `http` checks a delivery and stores it as a job. `queue` hands jobs to `dispatch`, which lets one
//! run at a time for each pull request. `job` is the part that calls the engine, and runs on a
//! thread that may block.

mod allowlist;
mod background;
mod budget;
mod database;
mod dispatch;
mod github_app;
mod http;
mod instance;
mod job;
mod mirrors;
mod notice;
mod options;
mod queue;
mod server;
mod telemetry;

pub use github_app::{AppRegistration, RegisteredApp};
pub use options::{ServerOption, ServerOptions};
pub use server::serve;

use junior_base::{Digest, Failure, Result};

/// A random id of 32 hexadecimal digits.
fn random_id() -> Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|cause| {
        Failure::external(format!("the system gives no random numbers: {cause}"))
    })?;
    Ok(Digest::new().part(random).hex()[..32].to_owned())
}
