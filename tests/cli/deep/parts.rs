//! Changes that are too large for one call, and are reviewed in parts.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};

use super::{each, file_in, its_fault, one_file_a_part};

#[test]
fn a_change_over_the_cap_is_reviewed_whole_as_dry_run_said() {
    let server = ModelServer::replying(|request| Turn::answer(its_fault(request)));
    let project = one_file_a_part(3, &server);
    project.junior("dry-run --max-parts 8").prints("3 calls").prints("part 3, pass 1");
    let plan = project.junior("dry-run --max-parts 8 --format json").json()["plan"].take();

    let result = project.junior("run --max-parts 8").exits(0).json();
    assert_eq!(each(&result["comments"], "file_path"), ["f0.py", "f1.py", "f2.py"]);
    assert!(each(&result["not_reviewed"], "path").is_empty());
    let mut requests = server.requests();
    requests.sort_by_key(file_in);
    let sent: Vec<String> = requests.iter().map(ModelRequest::user_text).collect();
    assert_eq!(each(&plan["calls"], "user_message"), sent);
    assert_eq!(project.records()[0]["usage"]["total_tokens"], 360);
}

/// The server answers only once three calls are open together.
#[test]
fn calls_run_side_by_side_up_to_the_concurrency() {
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let (together, seen) = (Barrier::new(3), Arc::clone(&most));
    let server = ModelServer::replying(move |request| {
        seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        together.wait();
        open.fetch_sub(1, SeqCst);
        Turn::answer(its_fault(request))
    });
    let project = one_file_a_part(9, &server).env("JUNIOR_CONCURRENCY", "3").env("TIMEOUT", "60");
    project.junior("run --max-parts 9").exits(0);
    assert_eq!(most.load(SeqCst), 3);
}

#[test]
fn a_failed_part_is_named_and_the_rest_stands() {
    let server = ModelServer::replying(|request| match file_in(request) {
        1 => Turn::cut_short("{\"comments\": ["),
        _ => Turn::answer(its_fault(request)),
    });
    let project = one_file_a_part(3, &server);
    let run = project.junior("run --max-parts 3");
    let result = run.exits(3).says("`f1.py`").says("raw answer is kept").json();
    assert_eq!(each(&result["comments"], "file_path"), ["f0.py", "f2.py"]);
    assert_eq!(each(&result["not_reviewed"], "path"), ["f1.py"]);
    assert_eq!(project.records()[0]["errors"].as_array().unwrap().len(), 1);
}

#[test]
fn where_every_part_fails_there_is_no_result() {
    let server = ModelServer::scripted([Turn::status(401)]);
    let run = one_file_a_part(3, &server).junior("run --max-parts 3");
    assert_eq!((run.exits(3).stdout.as_str(), run.stderr.matches("error:").count()), ("", 1));
}

#[test]
fn a_hunk_larger_than_the_cap_is_divided_and_named() {
    let server = ModelServer::answering(crate::project::approval());
    let project = one_file_a_part(1, &server);
    let lines: Vec<String> = (0..200).map(|number| format!("line_{number} = 0\n")).collect();
    project.write("long.py", lines.concat()).commit("Add a long file");
    let result = project
        .junior("run --max-parts 16")
        .exits(0)
        .says("larger than the cap")
        .says("`long.py`")
        .json();
    let sent: String = server.requests().iter().map(ModelRequest::user_text).collect();
    assert!(lines.iter().all(|line| sent.matches(&format!("+{line}")).count() == 1));
    assert_eq!(result["recommendation"], "approve");
}

#[test]
fn no_call_starts_that_would_pass_the_token_budget() {
    let server =
        ModelServer::replying(|request| Turn::answer(its_fault(request)).usage(1900, 100, 0));
    let project = one_file_a_part(4, &server);
    let run =
        project.junior("run --max-parts 4 --max-total-tokens 4500 --verify --fail-on-incomplete");
    let result =
        run.exits(1).says("over the token budget").says("findings stand unverified").json();
    assert_eq!(each(&result["not_reviewed"], "path"), ["f2.py", "f3.py"]);
    assert_eq!(
        (server.requests().len(), &project.records()[0]["usage"]["total_tokens"]),
        (2, &4000.into())
    );

    let result =
        project.junior("run --max-parts 4 --max-total-tokens 10 --no-cache").exits(0).json();
    assert_eq!(
        (each(&result["not_reviewed"], "path").len(), &result["recommendation"]),
        (4, &"comment".into())
    );
    assert_eq!(server.requests().len(), 2);
}
