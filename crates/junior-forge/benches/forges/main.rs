//! Benchmarks publishing, against the tests' forges on loopback. `cargo bench --bench forges` runs
//! every section, and a section's name after `--` runs only that one. The run fails if a target is
//! missed.
#![expect(clippy::print_stdout, reason = "the report is this program's output")]

mod growth;
mod requests;
mod rig;

use std::process::ExitCode;

use junior_testkit::bench::{Report, Section};

const SECTIONS: [Section; 2] = [("requests", requests::run), ("growth", growth::run)];

fn main() -> ExitCode {
    Report::of_sections(&SECTIONS).exit_code()
}
