//! A local model's speed, beside junior 0.3.0 and llama.cpp on the same weights and cores.
//!
//! `cargo bench -p junior-local --bench speed [-- FILE.gguf...]`, with `LIVE_TOOLS` set. With no
//! file, it takes the live tests' model in three encodings. It builds 0.3.0 from git's history.
//!
//! `LLAMA_BENCH` names another `llama-bench`. For a fair ratio, name one that was built for this
//! processor: conda-forge's uses no AVX in its own kernels.

#![allow(clippy::print_stdout)]

mod worker;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use junior_local::Transformer;
use junior_testkit::bench::{Report, self_timed_in_turns};
use junior_testkit::live::tool;
use serde_json::Value;

/// The lengths of the prompts: a short one, and one in which attention counts.
const PROMPTS: [usize; 2] = [512, 2048];
const WRITTEN: usize = 64;
/// Each engine's best round counts, since other work on the machine only ever slows one down.
const ROUNDS: usize = 2;
/// The least share of 0.3.0's speed that is accepted.
const TARGET: f64 = 0.7;

const OLD_COMMIT: &str = "297322e";
const OLD_BATCH: usize = 192;

/// When this variable is set, the benchmark's program acts as the worker.
const AS_WORKER: &str = "JUNIOR_BENCH_WORKER";

fn main() -> ExitCode {
    if std::env::var_os(AS_WORKER).is_some() {
        worker::main();
        return ExitCode::SUCCESS;
    }
    let (scratch, old, mut report) = (tempfile::tempdir().unwrap(), build_old(), Report::default());
    let this = std::env::current_exe().unwrap();
    println!("Tokens a second: junior, 0.3.0 and llama.cpp\n");
    for file in models(scratch.path()) {
        for prompt in PROMPTS {
            let speeds = best_speeds(
                prompt,
                [
                    &|| time_junior(&this, Transformer::BATCH, &file, prompt),
                    &|| time_junior(&old, OLD_BATCH, &file, prompt),
                    &|| time_llama_cpp(&file, prompt),
                ],
            );
            for (step, [ours, old, theirs]) in ["reading", "writing after"].into_iter().zip(speeds)
            {
                report.row(
                    &format!("{}, {step} {prompt}", file.file_stem().unwrap().display()),
                    &format!("{ours:6.1} {old:6.1} {theirs:6.1}   {:.2} of 0.3.0", ours / old),
                    &format!("at least {TARGET}"),
                    ours / old >= TARGET,
                );
            }
        }
    }
    report.exit_code()
}

/// Each engine's speed at reading, and each engine's speed at writing.
fn best_speeds(prompt: usize, engines: [&dyn Fn() -> [Duration; 2]; 3]) -> [[f64; 3]; 2] {
    // One round gives both times. The first piece of work runs it, and the second takes its result.
    let writing = &RefCell::new(Duration::ZERO);
    let [a, b, c] = engines.map(|engine| {
        move || {
            let [reading, written] = engine();
            writing.replace(written);
            reading
        }
    });
    let last = &|| writing.take();
    let times = self_timed_in_turns(ROUNDS, [&a, last, &b, last, &c, last]);
    [(0, prompt), (1, WRITTEN)].map(|(step, tokens)| {
        [0, 2, 4].map(|engine| tokens as f64 / times[engine + step].best().as_secs_f64())
    })
}

/// The files on the command line, or else the live tests' model in three encodings.
fn models(scratch: &Path) -> Vec<PathBuf> {
    let named = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let named: Vec<PathBuf> = named.map(PathBuf::from).collect();
    let encode = |encoding: &str| {
        let file = scratch.join(format!("smol-{encoding}.gguf"));
        run(llama("quantize").arg(tool("servers/smol.gguf")).arg(&file).arg(encoding));
        file
    };
    if named.is_empty() { ["F16", "Q8_0", "Q4_0"].map(encode).into() } else { named }
}

/// Builds the worker against 0.3.0, and returns its program.
fn build_old() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(OLD_COMMIT);
    let source = folder.join("crates/junior-local/src/bin");
    fs::create_dir_all(&source).unwrap();
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let archive = folder.join("source.tar");
    run(Command::new("git").args(["-C", root, "archive", OLD_COMMIT, "-o"]).arg(&archive));
    run(Command::new("tar").current_dir(&folder).arg("-xf").arg(archive));
    fs::write(source.join("worker.rs"), include_str!("worker.rs")).unwrap();
    let build = "build --release --locked --package junior-local --bin worker --target-dir target";
    run(Command::new(env!("CARGO")).current_dir(&folder).args(build.split(' ')));
    folder.join("target/release/worker")
}

fn time_junior(program: &Path, batch: usize, file: &Path, prompt: usize) -> [Duration; 2] {
    let sizes = [batch, prompt, WRITTEN].map(|size| size.to_string());
    let printed = run(Command::new(program).env(AS_WORKER, "1").arg(file).args(sizes));
    let mut seconds = printed.lines().map(|line| line.parse().unwrap());
    [(); 2].map(|()| Duration::from_secs_f64(seconds.next().unwrap()))
}

fn time_llama_cpp(file: &Path, prompt: usize) -> [Duration; 2] {
    let cores = std::thread::available_parallelism().unwrap();
    // The first test only reads. The second reads without timing it, and then writes.
    [format!("-p {prompt} -n 0"), format!("-p 0 -n {WRITTEN} -d {prompt}")].map(|test| {
        let options = format!("{test} -r 1 --no-warmup -t {cores} -ngl 0 -o json -m");
        let mut bench =
            std::env::var_os("LLAMA_BENCH").map_or_else(|| llama("bench"), Command::new);
        let report: Value =
            serde_json::from_str(&run(bench.args(options.split(' ')).arg(file))).unwrap();
        Duration::from_nanos(report[0]["avg_ns"].as_u64().unwrap())
    })
}

fn llama(program: &str) -> Command {
    Command::new(tool(&format!("servers/env/bin/llama-{program}")))
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
