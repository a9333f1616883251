//! The agent CLIs, the `command` harness, the automatic choice and `doctor`.
//!
//! The live tests run the real CLIs against the model server. A script stands in for one only to
//! crash or hang.

#![cfg(unix)]

/// Makes a live test of `fn $test(Cli)` for each CLI.
macro_rules! on_each_cli {
    ($($test:ident),+ $(,)?) => {$(
        on_clis!($test: claude Claude, codex Codex, pi Pi, gemini Gemini);
    )+};
}

/// Like [`on_each_cli`], for the listed CLIs only. Each entry is a test's name and a `Cli` variant.
macro_rules! on_clis {
    ($test:ident: $($name:ident $cli:ident),+) => {
        mod $test {$(
            #[test]
            #[ignore = "live: needs the agent CLIs"]
            fn $name() {
                super::$test(junior_testkit::agents::Cli::$cli);
            }
        )+}
    };
}

mod asking;
mod choice;
mod command;
mod doctor;
mod failures;
mod fallbacks;
mod fixes;
mod gemini;
mod guards;
mod logins;
mod process_control;
pub(crate) mod review_agents;
mod reviews;
pub(crate) mod rig;
