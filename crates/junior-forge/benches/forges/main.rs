//! Benchmarks publishing, against the tests' forges on loopback. `cargo bench --bench forges` runs
//! every section, and a section's name after `--` runs only that one. The run fails if a target is
//! missed.
#![expect(clippy::print_stdout, reason = "the report is this program's output")]

mod growth;
mod requests;
mod rig;

use std::process::ExitCode;

type Section = (&'static str, fn(&mut Report));

const SECTIONS: [Section; 2] = [("requests", requests::run), ("growth", growth::run)];

#[derive(Default)]
struct Report {
    missed: usize,
}

impl Report {
    fn row(&mut self, what: &str, measured: &str, target: &str, is_met: bool) {
        self.missed += usize::from(!is_met);
        println!("{what:<50} {measured:<32} {target:<20} {}", if is_met { "ok" } else { "MISSED" });
    }
}

fn main() -> ExitCode {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let mut report = Report::default();
    for (name, section) in SECTIONS {
        if wanted.as_deref().is_none_or(|wanted| wanted == name) {
            section(&mut report);
        }
    }
    if report.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
