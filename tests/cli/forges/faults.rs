//! A forge that fails in the middle of a publish.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use junior_testkit::forge::{Brand, is_git, is_write};
use junior_testkit::http::{Request, Response, wait_until};
use serde_json::json;

use super::issues::is_about_issues;
use super::scene::{LEAK, SQL, Scene, ZERO, holds, is_settled};

on_every_forge!(
    each_comment_is_there_once_whichever_request_fails_and_however,
    edits_and_resolves_survive_a_fault_before_or_after_each,
    one_refused_position_costs_only_its_own_place,
    an_unreadable_discussion_stops_the_publish_but_not_the_review,
);

/// A way in which a request to the forge fails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Cut,
    Status(u16),
    /// This request and all after it get a 502, until the run gives up.
    Outage,
}

impl Fault {
    pub(super) fn strike(self, takes_effect: bool, pass: &dyn Fn() -> Response) -> Response {
        if takes_effect {
            pass();
        }
        match self {
            Self::Cut => Response::cut(),
            Self::Status(status) => Response::text(status, "Try again").header("retry-after", "0"),
            Self::Outage => Self::Status(502).strike(false, pass),
        }
    }
}

/// Identifies a request by its content. Its order cannot be used, because reads run in parallel.
pub(super) fn name(request: &Request) -> String {
    let body = request.json();
    let fields = [
        "/query",
        "/position/new_line",
        "/anchor/line",
        "/inline/to",
        "/threadContext/rightFileEnd",
        "/pending",
    ];
    let detail = fields.map(|field| body.pointer(field));
    let path: String = request.path.chars().filter(|c| !c.is_ascii_digit()).collect();
    format!("{} {path} {detail:?}", request.method)
}

/// Calls `case` for each fault, once with the request taking effect and once without. The cases run
/// in parallel, because they mostly wait.
pub(super) fn for_each_fault(faults: &[Fault], case: impl Fn(Fault, bool) + Sync) {
    std::thread::scope(|scope| {
        for (&fault, takes_effect) in
            faults.iter().flat_map(|fault| [(fault, false), (fault, true)])
        {
            let case = &case;
            scope.spawn(move || case(fault, takes_effect));
        }
    });
}

fn each_comment_is_there_once_whichever_request_fails_and_however(brand: Brand) {
    let faults = [Fault::Cut, Fault::Status(429), Fault::Status(502), Fault::Outage];
    for_each_fault(&faults, |fault, takes_effect| {
        let scene = Scene::new(brand);
        let findings =
            [(10, ZERO), (11, SQL), (50, LEAK)].map(|(line, why)| scene.at("cart.py", line, why));
        scene.finds(&findings).publish("").exits(0);
        let mut targets = scene.forge.requests();
        // A read has no effect, so the case in which the request takes effect does not apply to it.
        targets.retain(|request| is_write(request) || !takes_effect);
        // A draft is written only after everything is posted, so its failure cannot fail the
        // publish.
        targets.retain(|request| request.method != "DELETE" && request.json()["pending"] != true);
        // Only a review reads the issues.
        targets.retain(|request| !is_about_issues(request));
        let mut targets: Vec<String> = targets.iter().map(name).collect();
        targets.sort();
        targets.dedup();
        assert!(targets.len() >= 2, "{targets:?}");

        for target in targets {
            let case = format!("{fault:?} at {target}, taking effect: {takes_effect}");
            scene.forge.wipe();
            let has_struck = Arc::new(AtomicBool::new(false));
            let struck = Arc::clone(&has_struck);
            scene.forge.intercept(move |request, pass| {
                if name(request) == target && !struck.swap(true, Ordering::SeqCst) {
                    fault.strike(takes_effect, pass)
                } else if fault == Fault::Outage && struck.load(Ordering::SeqCst) {
                    fault.strike(false, pass)
                } else {
                    pass()
                }
            });
            let first = scene.junior("publish");
            assert!(has_struck.load(Ordering::SeqCst), "{case}");
            // An outage that starts after everything is posted only prevents the check for
            // duplicates.
            let is_posted = first.stderr.contains("cannot check for duplicates");
            let status = if fault == Fault::Outage && !is_posted { 3 } else { 0 };
            assert_eq!(first.status, status, "{case}\n{first}");
            scene.forge.stop_intercepting();
            if fault == Fault::Outage || takes_effect {
                scene.junior("publish").exits(0);
            }
            assert_eq!(scene.places(), ["cart.py:10", "cart.py:11"], "{case}");
            assert_eq!(scene.general().len(), 1, "{case}");
            assert_eq!(scene.unlinked(), [LEAK], "{case}");
        }
    });
}

fn edits_and_resolves_survive_a_fault_before_or_after_each(brand: Brand) {
    for_each_fault(&[Fault::Cut, Fault::Status(429), Fault::Status(502)], |fault, takes_effect| {
        let scene = Scene::new(brand);
        scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
        scene.push_edit("cart.py", "total / len(prices)", "average(prices)");
        let struck = Mutex::new(std::collections::HashSet::new());
        scene.forge.intercept(move |request, pass| {
            let is_first = struck.lock().unwrap().insert((request.path.clone(), name(request)));
            if is_write(request) && is_first { fault.strike(takes_effect, pass) } else { pass() }
        });
        scene.finds(&[scene.at("cart.py", 50, LEAK)]).publish("").exits(0);
        let inline = scene.inline();
        assert!(inline.len() == 1 && is_settled(&inline[0]), "{fault:?}: {inline:#?}");
        assert!(inline[0].body.matches("**Resolved:**").count() <= 1);
        holds(&scene.summary(), &[LEAK], &[]);
    });
}

fn one_refused_position_costs_only_its_own_place(brand: Brand) {
    let scene = Scene::new(brand);
    scene.forge.intercept(|request, pass| {
        let is_placed =
            ["\"commit_id\"", "\"threadContext\"", "\"position\"", "\"anchor\"", "\"inline\""]
                .iter()
                .any(|key| request.text().contains(key));
        if is_placed && request.text().contains("number 6 is") {
            Response::json(422, &json!({ "message": "The diff is too large" }))
        } else {
            pass()
        }
    });
    let numbered = |line| scene.at("ship.py", line, &format!("Rate number {line} is unchecked."));
    let findings: Vec<_> = (1..=9).map(numbered).collect();
    let run = scene.finds(&findings).publish("");
    run.exits(0).says("`ship.py:6` stays in the summary").says("8 new inline comments");
    assert_eq!(scene.places(), [1, 2, 3, 4, 5, 7, 8, 9].map(|line| format!("ship.py:{line}")));
    assert_eq!(scene.unlinked(), ["Rate number 6 is unchecked."]);
}

fn an_unreadable_discussion_stops_the_publish_but_not_the_review(brand: Brand) {
    let scene = Scene::new(brand);
    scene.forge.intercept(|request, pass| {
        let lists = ["/comments", "/discussions", "/activities", "/threads"];
        let is_list =
            request.method == "GET" && lists.iter().any(|end| request.path.ends_with(end));
        if is_list { Fault::Outage.strike(false, pass) } else { pass() }
    });
    let run = scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("");
    run.exits(3).says("the review goes on without it").says("posted twice").says("junior publish");
    run.prints(ZERO);
    assert_eq!(scene.writes(), 0);

    scene.forge.stop_intercepting();
    scene.junior("publish").exits(0);
    assert_eq!((scene.places().len(), scene.model.requests().len()), (1, 1));
}

#[test]
fn a_position_that_crashes_the_server_is_given_up() {
    let scene = Scene::new(Brand::GitLab);
    scene.forge.intercept(|request, pass| {
        let is_it = request.json()["position"]["new_line"] == 10;
        if is_it { Fault::Status(500).strike(false, pass) } else { pass() }
    });
    scene
        .finds(&[scene.at("cart.py", 10, ZERO), scene.at("cart.py", 11, SQL)])
        .publish("")
        .exits(0);
    assert_eq!(scene.places(), ["cart.py:11"]);
    holds(&scene.summary(), &[ZERO], &[]);
}

fn secondary_limit() -> Response {
    Response::json(403, &json!({ "message": "You have exceeded a secondary rate limit." }))
}

#[test]
fn a_secondary_rate_limit_is_waited_out_with_bounded_tries() {
    let scene = Scene::new(Brand::GitHub);
    let answers = [
        secondary_limit().header("retry-after", "0"),
        secondary_limit().header("x-ratelimit-remaining", "0").header("x-ratelimit-reset", "1"),
        Response::json(422, &json!({ "errors": ["was submitted too quickly"] }))
            .header("retry-after", "0"),
    ];
    let tries = AtomicUsize::new(0);
    scene.forge.intercept(move |request, pass| {
        let answer = is_write(request).then(|| answers.get(tries.fetch_add(1, Ordering::SeqCst)));
        answer.flatten().cloned().unwrap_or_else(pass)
    });
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
    assert_eq!((scene.places().len(), scene.writes()), (1, 5));

    scene.forge.intercept(|request, pass| {
        if is_write(request) { secondary_limit().header("retry-after", "0") } else { pass() }
    });
    let run = scene.finds(&[]).publish("");
    holds(&run.exits(3).stderr, &["rate limit", "junior publish"], &["read-only"]);
    assert_eq!(scene.writes(), 10);
}

#[test]
fn a_secondary_rate_limit_that_names_no_wait_gets_a_minute() {
    let scene = Scene::new(Brand::GitHub);
    scene
        .forge
        .intercept(|request, pass| if is_write(request) { secondary_limit() } else { pass() });
    let log = scene.project.home().join("stderr");
    let mut command =
        scene.project.junior_command(&format!("run --pr {} --publish", scene.forge.url()));
    command.envs(scene.forge.variables(junior_testkit::forge::Token::Writer));
    let mut child = command.stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
    let said = || std::fs::read_to_string(&log).unwrap();
    wait_until("the wait begins", || {
        said().contains("waiting") || child.try_wait().unwrap().is_some()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    holds(&said(), &["rate limit", "waiting 60 s"], &["read-only"]);
    assert_eq!(scene.writes(), 1);
}

#[test]
fn a_fault_that_graphql_reports_in_a_200_is_tried_again() {
    for message in [
        "You have exceeded a secondary rate limit.",
        "Something went wrong while executing your query.",
    ] {
        let scene = Scene::new(Brand::GitHub);
        scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
        scene.push_edit("cart.py", "total / len(prices)", "average(prices)");
        let struck = Mutex::new(std::collections::HashSet::new());
        scene.forge.intercept(move |request, pass| {
            if request.path.ends_with("/graphql") && struck.lock().unwrap().insert(name(request)) {
                let errors = json!({ "errors": [{ "message": message }] });
                Response::json(200, &errors).header("retry-after", "0")
            } else {
                pass()
            }
        });
        let run = scene.finds(&[]).publish("");
        holds(&run.exits(0).stderr, &["1 thread resolved"], &["cannot be read"]);
        assert!(scene.inline()[0].is_resolved, "{message}");
    }
}

#[test]
fn with_no_token_a_spent_quota_asks_for_one_rather_than_wait_an_hour() {
    let scene = Scene::new(Brand::GitHub);
    scene.forge.intercept(|_, _| {
        Response::json(403, &json!({ "message": "API rate limit exceeded" }))
            .header("retry-after", "3000")
    });
    let run = scene.junior_with(&format!("run --pr {}", scene.forge.url()), &[]);
    holds(&run.exits(3).stderr, &["rate limit", "set `GITHUB_TOKEN`"], &["waiting"]);
}

#[test]
fn quota_headers_make_no_rate_limit_of_another_forges_403() {
    let scene = Scene::new(Brand::GitLab);
    scene.forge.intercept(|request, pass| {
        let forbidden = Response::json(403, &json!({ "message": "403 Forbidden" }));
        let response = if is_write(request) { forbidden } else { pass() };
        response.header("ratelimit-remaining", "0").header("ratelimit-reset", "1")
    });
    holds(&scene.publish("").exits(3).stderr, &["lacks a permission"], &["rate limit"]);
    assert_eq!(scene.writes(), 1);
}

/// Each read is held until all have arrived, so sequential reads would never finish.
#[test]
fn independent_reads_go_side_by_side() {
    for (brand, reads) in [(Brand::GitHub, 6), (Brand::GitLab, 3), (Brand::Bitbucket, 3)] {
        let scene = Scene::new(brand);
        let arrived = AtomicUsize::new(0);
        scene.forge.intercept(move |_, pass| {
            arrived.fetch_add(1, Ordering::SeqCst);
            wait_until("every read has come", || arrived.load(Ordering::SeqCst) >= reads);
            pass()
        });
        scene.publish("--no-publish --no-linked-issues").exits(0);
        let mut requests = scene.forge.requests();
        // The search for a stack below the target needs the target's name, so it comes later.
        requests.retain(|request| request.param("state").is_none());
        assert_eq!(requests.iter().filter(|request| !is_git(request)).count(), reads);
    }
}
