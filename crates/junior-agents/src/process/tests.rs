//! Tests that run real child processes in a real shell.

use junior_testkit::agents::processes::{await_exit, await_pids};

use super::*;

fn script(text: &str) -> Command {
    shell(text, &Environment::from_iter([("PATH", "/usr/bin:/bin"), ("GIVEN", "given")]))
}

fn job(cancel: &Cancel) -> ChildJob<'_> {
    ChildJob { name: "the script", input: b"", timeout: Duration::ZERO, cancel }
}

#[test]
fn input_and_output_larger_than_a_pipe_pass_through() {
    let input = b"0123456789".repeat(300_000);
    let finished = ChildJob { input: &input, ..job(&Cancel::new()) }.run(script("cat")).unwrap();
    assert!(finished.stdout == input);
    assert_eq!(finished.failure("it"), None);
}

#[test]
fn a_child_sees_only_the_given_variables_and_may_ignore_its_input() {
    let input = vec![b'x'; 1 << 20];
    let finished = ChildJob { input: &input, ..job(&Cancel::new()) }
        .run(script("echo $GIVEN $CARGO"))
        .unwrap();
    assert_eq!(finished.stdout, b"given\n");
}

#[test]
fn a_failure_names_the_status_and_the_end_of_stderr() {
    let run = |text| job(&Cancel::new()).run(script(text)).unwrap().failure("it").unwrap().message;
    assert_eq!(
        run(r"seq 100000 >&2; printf 'no\033[2J' >&2; exit 7"),
        r"it failed with exit status 7: 99997 99998 99999 100000 no\u{1b}[2J"
    );
    assert_eq!(run("kill -9 $$"), "it was killed (signal: 9 (SIGKILL))");
}

#[test]
fn a_missing_program_cannot_start() {
    let failure = job(&Cancel::new()).run(Command::new("/no/such/program")).unwrap_err();
    assert!(failure.message.starts_with("cannot start the script: "), "{failure}");
}

#[test]
fn lines_come_whole_however_they_were_written() {
    let mut lines = Vec::new();
    let command = script(r"printf 'on'; sleep 0.05; printf 'e\n\ntwo\nlast'");
    let finished = job(&Cancel::new()).stream(command, &mut |line| {
        lines.push(String::from_utf8_lossy(line).into_owned());
        ControlFlow::Continue(())
    });
    assert!(finished.unwrap().status.success());
    assert_eq!(lines, ["one", "", "two", "last"]);
}

#[test]
fn a_reader_that_has_seen_enough_ends_the_child() {
    let finished = job(&Cancel::new()).stream(script("yes"), &mut |_| ControlFlow::Break(()));
    assert!(!finished.unwrap().status.success());
}

#[test]
fn endless_output_is_stopped() {
    let failure = job(&Cancel::new()).run(script("cat /dev/zero")).unwrap_err();
    assert_eq!(failure.message, "the script wrote more than 64 MB and was stopped");
}

#[test]
fn a_timeout_ends_a_child_that_closed_its_output() {
    let cancel = Cancel::new();
    let hurried = ChildJob { timeout: Duration::from_millis(100), ..job(&cancel) };
    let failure = hurried.run(script("exec sleep 600 >&- 2>&-")).unwrap_err();
    assert_eq!(failure.message, "the script timed out after 0.1 s and was stopped");
}

#[test]
fn what_a_finished_child_left_running_is_ended() {
    let finished = job(&Cancel::new()).run(script("sleep 600 & echo $!")).unwrap();
    await_exit(&[String::from_utf8_lossy(&finished.stdout).trim().parse().unwrap()]);
}

#[test]
fn a_cancel_ends_descendants_that_ignore_signals_or_leave_the_group() {
    let folder = tempfile::tempdir().unwrap();
    let listing = folder.path().join("pids");
    let new_group = if cfg!(target_os = "linux") { "setsid" } else { "set -m;" };
    let mut command = script(&format!(
        "trap '' TERM; sleep 600 & near=$!; {new_group} sleep 600 & echo $$ $near $! >pids; wait"
    ));
    command.current_dir(folder.path());
    let cancel = Cancel::new();
    std::thread::scope(|scope| {
        let running = scope.spawn(|| job(&cancel).run(command));
        let pids = await_pids(&listing);
        cancel.cancel();
        assert_eq!(running.join().unwrap().unwrap_err(), Failure::cancelled());
        assert_eq!(pids.len(), 3);
        await_exit(&pids);
    });
}
