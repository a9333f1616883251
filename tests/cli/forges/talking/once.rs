//! Each comment is answered once, whatever fails and whoever else is answering.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use junior_testkit::forge::{Brand, Person, is_write};
use junior_testkit::http::{Request, Response, wait_until};
use junior_testkit::repo::Repo;
use serde_json::json;

use crate::forges::scene::Scene;

on_every_forge!(neither_a_lost_write_nor_an_edit_nor_a_second_run_repeats_an_answer);

/// Whether the request writes a marker of this kind. An attempt at Gitea's reply endpoint does not
/// count: this version lacks it, and the real write follows.
fn writes_marker(request: &Request, kind: &str) -> bool {
    let is_probe = request.path.starts_with("/api/v1") && request.path.ends_with("/replies");
    is_write(request) && request.text().contains(&format!("junior:{kind}")) && !is_probe
}

fn refusal() -> Response {
    Response::json(403, &json!({ "message": "Forbidden" }))
}

fn neither_a_lost_write_nor_an_edit_nor_a_second_run_repeats_an_answer(brand: Brand) {
    let (scene, thread) = Scene::blocked(brand);
    let question = scene.rules("holds").forge.reply_as(Person::Author, thread, "Is this real?");
    let has_cut = AtomicBool::new(false);
    scene.forge.intercept(move |request, pass| {
        let response = pass();
        let cuts = writes_marker(request, "reply") && !has_cut.swap(true, Ordering::SeqCst);
        if cuts { Response::cut() } else { response }
    });
    assert_eq!(scene.outcomes(""), ["answered"]);
    scene.forge.rewrite(question, "/junior dismiss Now it is a command");
    let writes = scene.writes();
    assert_eq!(scene.outcomes(""), [""; 0]);
    assert_eq!((scene.replies().len(), scene.writes()), (1, writes));

    // Two runs both find that the comment waits, and both post.
    scene.forge.reply_as(Person::Author, thread, "And now?");
    let (arrived, turn) = (AtomicUsize::new(0), std::sync::Mutex::new(()));
    scene.forge.intercept(move |request, pass| {
        if !writes_marker(request, "reply") {
            return pass();
        }
        arrived.fetch_add(1, Ordering::SeqCst);
        wait_until("both runs write", || arrived.load(Ordering::SeqCst) >= 2);
        let _alone = turn.lock();
        pass()
    });
    let respond = &format!("respond --pr {} --publish", scene.forge.url());
    std::thread::scope(|scope| {
        for runner in [(); 2].map(|()| scene.enter(Repo::without_git())) {
            scope.spawn(move || _ = runner.junior(respond).exits(0));
        }
    });
    assert_eq!(scene.replies().len(), 2);
}

#[test]
fn the_next_run_finishes_a_withdrawal_wherever_it_stopped_and_pays_for_nothing_twice() {
    let (scene, thread) = Scene::blocked(Brand::GitHub);
    scene.rules("wrong").forge.reply_as(Person::Author, thread, "Look at the line above.");
    for (failing, replies) in [("reply", 0), ("summary", 1)] {
        let fails = move |request: &Request| writes_marker(request, failing);
        scene.forge.intercept(move |request, pass| if fails(request) { refusal() } else { pass() });
        scene.respond("").exits(3).prints("I withdraw this finding");
        assert_eq!((scene.replies().len(), scene.is_blocked()), (replies, true));
    }
    scene.forge.stop_intercepting();
    assert_eq!(scene.outcomes(""), [""; 0]);
    assert_eq!((scene.replies().len(), scene.is_blocked()), (1, false));
    assert_eq!(scene.model.requests().len(), 2);
}

#[test]
fn a_comment_whose_model_call_fails_waits_and_does_not_hold_up_the_next() {
    let scene = Scene::new(Brand::GitLab);
    scene.forge.comment_as(Person::Author, "/junior Is shipping free?");
    scene.forge.comment_as(Person::Author, "/junior help");
    let report = scene.answers(json!({})).respond("").exits(3).json();
    assert_eq!(report["failures"].as_array().unwrap().len(), 1);
    assert_eq!(report["replies"][0]["command"], "help");
    assert_eq!(scene.rules("none").outcomes(""), ["answered"]);
}

#[test]
fn a_question_about_a_change_with_no_file_to_read_is_told_so_and_does_not_wait() {
    let scene = Scene::new(Brand::GitHub);
    scene.forge.comment_as(Person::Author, "/junior Is shipping free?");
    assert_eq!(scene.outcomes("--exclude *.py"), ["refused"]);
    assert_eq!((scene.replies().len(), scene.model.requests().len()), (1, 0));
}
