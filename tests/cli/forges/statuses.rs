//! `--status`: the commit status that a branch rule can require.

use std::collections::HashSet;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use junior_testkit::forge::{Brand, Person, Token, is_write};
use junior_testkit::http::{Request, Response, wait_until};
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use super::faults::{Fault, for_each_fault, name};
use super::scene::{Scene, ZERO, holds, with};
use crate::project::{approval, review};

on_every_forge!(
    the_status_is_pending_and_then_shows_the_verdict_of_the_whole_request,
    a_failed_or_incomplete_review_does_not_pass,
    the_status_survives_a_fault_at_each_of_its_requests,
);

/// What a status means, whatever the forge calls its state.
#[derive(Debug, PartialEq)]
pub(super) enum Light {
    Passing,
    Failing,
    /// Pending or cancelled, which satisfies no branch rule.
    Undecided,
}

/// The head's status and its description.
#[track_caller]
pub(super) fn status(scene: &Scene) -> (Light, String) {
    let status = scene.forge.status(&scene.project.head()).expect("a status");
    assert_eq!(status.name, "junior/review");
    let light = match status.state.to_lowercase().replace('_', "").as_str() {
        "success" | "successful" | "succeeded" => Light::Passing,
        "failure" | "failed" | "error" => Light::Failing,
        "pending" | "running" | "inprogress" | "cancelled" | "canceled" | "stopped" => {
            Light::Undecided
        }
        other => panic!("`{other}` may satisfy a branch rule"),
    };
    (light, status.description)
}

fn is_about_status(request: &Request) -> bool {
    ["/statuses", "/check-runs", "/builds"].iter().any(|part| request.path.contains(part))
}

fn blocking(scene: &Scene) -> &Scene {
    let finding = with(scene.at("cart.py", 10, ZERO), &[("severity", json!("high"))]);
    scene.answers(review("request_changes", &[finding]))
}

fn the_status_is_pending_and_then_shows_the_verdict_of_the_whole_request(brand: Brand) {
    let scene = Scene::new(brand);
    let silent = ModelServer::scripted([Turn::hang()]);
    let waiting = scene.enter(scene.project.full_clone()).served_by(&silent);
    let mut command =
        waiting.junior_command(&format!("run --pr {} --publish --status", scene.forge.url()));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until("the model is asked", || !silent.requests().is_empty());
    assert_eq!(status(&scene), (Light::Undecided, "Reviewing".into()));
    child.kill().unwrap();
    child.wait().unwrap();

    blocking(&scene).publish("--status").exits(1);
    assert_eq!(status(&scene), (Light::Failing, "Changes requested: 1 open finding".into()));

    scene.push_edit("ship.py", "load(3)", "load(33)");
    scene.answers(approval()).publish("--status --incremental").exits(1);
    assert_eq!(status(&scene), (Light::Failing, "Changes requested: 1 open finding".into()));

    scene.push_edit("cart.py", "total / len(prices)", "average(prices)");
    scene.publish("--status --incremental").exits(0);
    assert_eq!(status(&scene), (Light::Passing, "Approved".into()));
}

fn a_failed_or_incomplete_review_does_not_pass(brand: Brand) {
    let scene = Scene::new(brand);
    scene.publish("--status --env MAX_DIFF_CHARS=1000").exits(0);
    let (light, description) = status(&scene);
    assert_eq!(light, Light::Failing);
    holds(&description, &["Incomplete: ", "unread file"], &[]);

    scene.answers(json!({ "unrelated": true })).publish("--status").exits(3);
    assert_eq!(status(&scene), (Light::Failing, "Not reviewed: the run failed".into()));
}

fn the_status_survives_a_fault_at_each_of_its_requests(brand: Brand) {
    for_each_fault(&[Fault::Cut, Fault::Status(502)], |fault, takes_effect| {
        let scene = Scene::new(brand);
        let struck = Arc::new(Mutex::new(HashSet::new()));
        let seen = Arc::clone(&struck);
        scene.forge.intercept(move |request, pass| {
            let is_first = || seen.lock().unwrap().insert((name(request), request.text()));
            let is_struck = is_about_status(request) && is_first();
            if is_struck { fault.strike(takes_effect, pass) } else { pass() }
        });
        holds(&scene.publish("--status").exits(0).stderr, &[], &["warning"]);
        assert_eq!(status(&scene), (Light::Passing, "Approved".into()), "{fault:?}");
        assert!(struck.lock().unwrap().len() >= 2);
    });
}

#[test]
fn an_outage_costs_no_review_and_publish_finishes_the_job() {
    let scene = Scene::new(Brand::GitLab);
    scene.forge.intercept(|request, pass| {
        if is_about_status(request) { Fault::Outage.strike(false, pass) } else { pass() }
    });
    blocking(&scene).publish("--status").exits(3).says("cannot set the status").prints(ZERO);
    scene.forge.stop_intercepting();
    scene.junior("publish --status").exits(0);
    assert_eq!((status(&scene).0, scene.model.requests().len()), (Light::Failing, 1));
}

#[test]
fn a_review_that_cannot_be_published_does_not_pass() {
    let scene = Scene::new(Brand::Bitbucket);
    scene.forge.intercept(|request, pass| {
        let is_comment = is_write(request) && !is_about_status(request);
        if is_comment { Response::empty(403) } else { pass() }
    });
    scene.publish("--status").exits(3);
    let description = "Not reviewed: the review could not be published";
    assert_eq!(status(&scene), (Light::Failing, description.into()));
}

#[test]
fn a_token_that_may_not_set_it_stops_the_run_before_the_model() {
    let scene = Scene::new(Brand::GitLab);
    let arguments = format!("run --pr {} --publish --status", scene.forge.url());
    let run = scene.junior_with(&arguments, &scene.forge.variables(Token::Commenter));
    run.exits(3).says("cannot set the status").says("Developer role").says("--no-status");
    assert!(scene.model.requests().is_empty());
}

#[test]
fn github_gets_one_check_run_or_else_a_commit_status() {
    for (token, wanted) in [
        (Token::Writer, ["POST check-runs", "PATCH check-runs"].as_slice()),
        (Token::Commenter, &["POST check-runs", "POST statuses"].repeat(2)),
    ] {
        let scene = Scene::new(Brand::GitHub);
        let arguments = format!("run --pr {} --status", scene.forge.url());
        scene.junior_with(&arguments, &scene.forge.variables(token)).exits(0).prints("approve");
        let writes = scene.forge.requests().into_iter().filter(is_write);
        let kind = |it: Request| format!("{} {}", it.method, it.path.split('/').nth(6).unwrap());
        assert_eq!(writes.map(kind).collect::<Vec<_>>(), wanted);
        assert_eq!(status(&scene).0, Light::Passing);
    }
}

#[test]
fn only_a_review_that_publishes_or_has_the_flag_sets_it() {
    let scene = Scene::new(Brand::GitHub);
    let url = scene.forge.url();
    scene.junior(&format!("run --pr {url} --env JUNIOR_STATUS=true")).exits(0);
    scene.junior(&format!("run --pr {url} --status --no-publish")).exits(0);
    scene.junior(&format!("dry-run --pr {url} --status --publish")).exits(0);
    scene.publish("").exits(0);
    assert_eq!(scene.forge.status(&scene.project.head()), None);
}

#[test]
fn a_late_publish_leaves_the_new_head_without_a_status() {
    for brand in [Brand::GitLab, Brand::Azure] {
        let scene = Scene::new(brand);
        let reviewed = scene.project.head();
        scene.publish("--no-publish").exits(0);
        let head = scene.push_edit("ship.py", "load(3)", "load(33)");
        scene.junior("publish --status").exits(0);
        assert!(scene.forge.status(&reviewed).is_some() && scene.forge.status(&head).is_none());
    }
}

#[test]
fn a_forks_commit_gets_its_status_on_bitbucket_cloud() {
    let scene = Scene::new(Brand::BitbucketCloud);
    scene.forge.move_to_fork();
    scene.publish("--status").exits(0);
    assert_eq!(status(&scene).0, Light::Passing);
}

#[test]
fn on_gitlab_it_joins_a_merged_results_pipeline_and_does_without_a_forks() {
    let (merge, fork) = ("f".repeat(40), 43);
    let merged =
        json!({ "id": 8, "project_id": 42, "sha": merge, "ref": "refs/merge-requests/1/merge" });
    for (pipeline, source) in [(merged, 42), (json!(null), fork)] {
        let scene = Scene::new(Brand::GitLab);
        let head = scene.project.head();
        let parents = json!({ "parent_ids": ["0".repeat(40), head] });
        scene.forge.intercept(move |request, pass| match request.path.as_str() {
            path if path.ends_with("/merge_requests/1") => {
                let mut reply: serde_json::Value = serde_json::from_slice(&pass().body).unwrap();
                reply["head_pipeline"] = pipeline.clone();
                reply["source_project_id"] = source.into();
                Response::json(200, &reply)
            }
            path if path.contains("/repository/commits/") => Response::json(200, &parents),
            path if path.contains("/42/statuses/") => Response::json(201, &json!({})),
            _ => pass(),
        });
        scene.publish("--status").exits(0);
        let last = scene.forge.requests().into_iter().rfind(is_about_status).unwrap();
        let (commit, name) = if source == fork { (&head, "head") } else { (&merge, "merge") };
        assert_eq!(last.path, format!("/api/v4/projects/42/statuses/{commit}"));
        assert_eq!(last.json()["ref"], format!("refs/merge-requests/1/{name}"));
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_is_stopped_says_so() {
    let scene = Scene::new(Brand::GitHub);
    let silent = ModelServer::scripted([Turn::hang()]);
    let project = scene.enter(scene.project.full_clone()).served_by(&silent);
    let child = project.spawn(&format!("run --pr {} --publish --status", scene.forge.url()));
    wait_until("the model is asked", || !silent.requests().is_empty());
    let stop = std::process::Command::new("kill").arg(child.id().to_string()).status();
    assert!(stop.unwrap().success());
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(143));
    assert_eq!(status(&scene), (Light::Failing, "Not reviewed: the run was stopped".into()));
}

#[test]
fn a_dismissal_lifts_the_status_only_of_a_complete_review() {
    for (cap, light) in [(0, Light::Passing), (1000, Light::Failing)] {
        let scene = Scene::new(Brand::GitLab);
        blocking(&scene).publish(&format!("--status --env MAX_DIFF_CHARS={cap}")).exits(1);
        let thread = scene.inline()[0].id;
        scene.forge.reply_as(Person::Maintainer, thread, "/junior dismiss It is never empty.");
        let flags = "--publish --env JUNIOR_STATUS=true";
        scene.junior(&format!("respond --pr {} {flags}", scene.forge.url())).exits(0);
        let (shown, description) = status(&scene);
        assert_eq!(shown, light, "{description}");
        holds(&description, &[], &["Changes requested"]);
    }
}
