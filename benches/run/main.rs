//! The release binary against a model server that answers at once. `cargo bench --bench run` runs
//! it all; a word after `--` runs one section. It fails where a target is missed.
#![expect(clippy::print_stdout, reason = "the report is this program's output")]

mod changes;
mod commands;
mod deep;
mod growth;
mod measure;
mod whole_run;

use std::process::ExitCode;

use junior_testkit::bench::{Report, Section};

const SECTIONS: [Section; 4] = [
    ("whole", whole_run::run),
    ("growth", growth::run),
    ("deep", deep::run),
    ("commands", commands::run),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, command @ ..] = &arguments[..]
        && flag == measure::PEAK_FLAG
    {
        println!("{}", measure::peak_of_child(command));
        return ExitCode::SUCCESS;
    }
    Report::of_sections(&SECTIONS).exit_code()
}
