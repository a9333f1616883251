//! `junior serve` under a burst of webhooks, with a model that answers at once. `cargo bench --bench
//! serve` runs it on SQLite, and `-- postgres` on PostgreSQL, which needs `LIVE_TOOLS`.
//! A number there replaces the 100 pull requests, and `JUNIOR_BIN` names another binary. It fails
//! where a target is missed.
#![expect(clippy::print_stdout, reason = "the report is this program's output")]

#[cfg(target_os = "linux")]
mod burst;
#[expect(dead_code, reason = "the benchmark of a run uses the rest")]
#[path = "../run/measure.rs"]
mod measure;

use std::process::ExitCode;

use junior_testkit::bench::Report;

fn main() -> ExitCode {
    let mut report = Report::default();
    #[cfg(target_os = "linux")]
    burst::run(
        &mut report,
        std::env::args().find_map(|it| it.parse().ok()).unwrap_or(100),
        std::env::args().any(|argument| argument == "postgres"),
    );
    #[cfg(not(target_os = "linux"))]
    panic!("a server's peak memory is measured on Linux only");
    report.exit_code()
}
