//! Sends ten events to each of many pull requests, while the server reviews them.

use std::io::Write;
use std::time::{Duration, Instant};

use junior_testkit::bench::{Report, Timings, medians, timed};
use junior_testkit::repo::Repo;
use junior_testkit::serve::{Fleet, Postgres, ServerProcess, Webhook};
use serde_json::{Value, json};

use crate::measure::{JUNIOR, answering};

/// Each round sends one event to every pull request, as fast as the server answers.
const ROUNDS: usize = 10;
/// A new commit is pushed before these rounds. The events of the others are comments.
const PUSHES: [usize; 4] = [0, 2, 5, 7];
const SENDERS: usize = 4;
/// A real payload is about this large, mostly with fields that junior does not read.
const PAYLOAD_BYTES: usize = 20_000;

pub(crate) fn run(report: &mut Report, requests: usize, uses_postgres: bool) {
    let repo = Repo::new();
    repo.write("README.md", "A shop.\n").commit("Start the shop");
    repo.branch("feature").write("cart.py", "total = 1 / count\n").commit("Add the cart");
    let fleet = Fleet::start(std::iter::repeat_n(&repo, requests));
    let finding = json!({
        "file_path": "cart.py", "line_number": 1, "quote": "total = 1 / count",
        "message": "An empty cart divides by zero.", "category": "bug", "severity": "medium",
    });
    let answer =
        json!({"comments": [finding], "summary": "Reviewed.", "recommendation": "comment"});
    let model = answering(&answer, Duration::ZERO);
    let (machine, database) = (Repo::without_git(), uses_postgres.then(Postgres::start));
    let mut command = machine.command(std::env::var("JUNIOR_BIN").unwrap_or(JUNIOR.into()));
    command
        .args(["serve", "--repositories", "*", "--model", "anthropic:m"])
        .envs(fleet.variables());
    command.env("ANTHROPIC_BASE_URL", model.url()).env("ANTHROPIC_API_KEY", "dummy");
    command.envs(database.as_ref().map(|database| ("JUNIOR_DATABASE", database.url())));
    let server = ServerProcess::start(&mut command);

    let (started, mut times) = (Instant::now(), Vec::new());
    for round in 0..ROUNDS {
        let head = PUSHES.contains(&round).then(|| {
            let text = format!("{}line_{round} = 1\n", repo.read("cart.py"));
            let head = repo.write("cart.py", text).commit("Add a line");
            fleet.forges.iter().for_each(|forge| forge.push(&repo));
            head
        });
        let events: Vec<Webhook> = (0..requests).map(|at| event(at, head.as_deref())).collect();
        times.extend(send_side_by_side(&server, &events));
    }
    server.await_idle();
    let elapsed = started.elapsed();
    for forge in &*fleet.forges {
        let comments = forge.comments();
        let [_finding, summary] = &comments[..] else { panic!("{comments:#?}") };
        assert!(summary.body.contains(&repo.head()[..7]), "{}", summary.body);
    }

    let (events, reviews) = (times.len(), server.metric(r#"kind="review",outcome="done""#));
    println!("{events} events led to {reviews} reviews, and all was done in {elapsed:.1?}");
    println!(
        "the floor, one write that is synced to this disk, takes {:.1?}",
        synced_write(&machine)
    );
    let times = Timings::from_iter(times);
    let detail = format!("median {:.1?}, most {:.1?}", times.median(), times.percentile(100));
    let slow = times.percentile(99).as_secs_f64() * 1000.0;
    report.at_most("acknowledgement, 99th percentile", &detail, slow, 50.0, " ms");
    report.at_most("the server's peak memory", "", peak_megabytes(server.id()), 200.0, " MB");
}

fn event(index: usize, head: Option<&str>) -> Webhook {
    let project = Fleet::project(index);
    let mut event = match head {
        Some(head) => Webhook::push(Fleet::BRAND, &project, head),
        None => Webhook::comment(Fleet::BRAND, &project, "Looks good."),
    };
    // GitLab's proof does not cover the body.
    let mut body: Value = serde_json::from_slice(&event.body).unwrap();
    body["unread"] = json!(vec![json!({"name": "x".repeat(38)}); PAYLOAD_BYTES / 50]);
    event.body = body.to_string().into();
    event
}

/// The time of each, from connecting to the end of the answer.
fn send_side_by_side(server: &ServerProcess, events: &[Webhook]) -> Vec<Duration> {
    let deliver = |event: &Webhook| timed(|| assert_eq!(server.deliver(event).0, 202)).0;
    std::thread::scope(|scope| {
        let shares = events.chunks(events.len().div_ceil(SENDERS));
        let send = |share: &'_ [Webhook]| share.iter().map(deliver).collect::<Vec<_>>();
        let senders: Vec<_> = shares.map(|share| scope.spawn(move || send(share))).collect();
        senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect()
    })
}

fn synced_write(machine: &Repo) -> Duration {
    let file = std::fs::File::create(machine.path().join("floor")).unwrap();
    let write = || (&file).write_all(&[0; 4096]).and_then(|()| file.sync_data()).unwrap();
    medians(100, [&write])[0]
}

fn peak_megabytes(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let kibibytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    kibibytes.parse::<f64>().unwrap() * 1024.0 / 1e6
}
