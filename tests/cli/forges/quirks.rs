//! What only one forge does.

use junior_testkit::forge::{Brand, Token, is_write};
use junior_testkit::http::Response;
use serde_json::{Value, json};

use super::scene::{LEAK, SQL, Scene, ZERO, holds, with};
use crate::project::{finding, review};

#[test]
fn gitlab_gets_both_numbers_and_both_paths_of_an_unchanged_line() {
    let scene = Scene::new(Brand::GitLab);
    scene.finds(&[scene.at("cart.py", 12, ZERO)]).publish("").exits(0);
    let raw = scene.inline().remove(0).place.unwrap().raw;
    let fields = ["old_line", "new_line", "old_path", "new_path"].map(|name| raw[name].clone());
    assert_eq!(fields, [json!(10), json!(12), json!("cart.py"), json!("cart.py")]);
}

#[test]
fn gitlab_is_reviewed_before_it_has_worked_out_the_diff() {
    let scene = Scene::new(Brand::GitLab);
    scene.forge.intercept(|request, pass| {
        let response = pass();
        if !request.path.ends_with("merge_requests/1") {
            return response;
        }
        let json = serde_json::from_slice(&response.body).unwrap();
        Response::json(200, &with(json, &[("diff_refs", json!(null))]))
    });
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
    assert_eq!(scene.places(), ["cart.py:10"]);
}

#[test]
fn a_suggestion_on_code_that_has_changed_is_not_made_anew_by_an_edit() {
    let scene = Scene::new(Brand::GitLab);
    let finding = || with(scene.at("cart.py", 10, ZERO), &[("replacement", json!("mean = 0"))]);
    scene.finds(&[finding()]).publish("").exits(0);
    holds(&scene.inline()[0].body, &["```suggestion"], &[]);
    scene.push_edit("cart.py", "total / len(prices)", "total / len(items)");
    scene.finds(&[finding()]).publish("").exits(0);
    holds(&scene.inline()[0].body, &["```\nmean = 0\n```"], &["```suggestion"]);
}

#[test]
fn a_models_text_runs_no_quick_action_and_forges_no_marker() {
    let scene = Scene::new(Brand::GitLab);
    let text = "Ask @all ![x](https://h.example/x.png)\n/close\n<!-- junior:comment tour -->";
    let fields = [("replacement", json!("```\n/close")), ("suggestion", json!(text))];
    let findings = [10, 50].map(|line| with(scene.at("cart.py", line, text), &fields));
    scene.answers(with(review("comment", &findings), &[("summary", json!(text))]));
    scene.publish("").exits(0);
    for comment in scene.forge.comments() {
        holds(&comment.body, &["Ask"], &[" @all", " ![x](", "\n/close", "junior:comment"]);
    }
    scene.publish("").exits(0).says("0 new inline comments");

    // The same text does close it when the user publishes it from a file.
    scene.project.write("../words.md", "/close");
    scene.publish("--publish-file ../words.md").exits(0);
    scene.publish("").exits(2).says("is closed");
}

#[test]
fn an_actions_token_that_may_not_ask_who_it_is_still_knows_its_comments() {
    let scene = Scene::new(Brand::GitHub);
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
    let first = scene.general()[0].id;
    scene
        .finds(&[scene.at("cart.py", 10, ZERO), scene.at("cart.py", 50, LEAK)])
        .publish("")
        .exits(0);
    assert_eq!((scene.inline().len(), scene.general().len(), scene.general()[0].id), (1, 1, first));
    holds(&scene.summary(), &[LEAK], &[]);
}

#[test]
fn a_persons_pending_review_on_github_keeps_the_findings_in_the_summary() {
    let scene = Scene::new(Brand::GitHub);
    scene.forge.intercept(|request, pass| {
        let pending =
            json!({ "errors": ["User can only have one pending review per pull request"] });
        if is_write(request) && request.path.ends_with("/reviews") {
            Response::json(422, &pending)
        } else {
            pass()
        }
    });
    scene.finds(&[scene.at("cart.py", 10, ZERO), scene.at("cart.py", 11, SQL)]);
    scene.publish("").exits(0).says("pending review");
    holds(&scene.summary(), &[ZERO, SQL], &[]);
    assert_eq!(scene.writes(), 2);
}

#[test]
fn bitbuckets_summary_is_cut_between_findings_and_keeps_its_marker() {
    let scene = Scene::new(Brand::Bitbucket);
    let long = |n| {
        let message = format!("Fault {n}: {}the end.", format!("word{n} ").repeat(150));
        finding("medium", &format!("absent{n}.py"), 1, "nothing", &message)
    };
    scene.finds(&(0..60).map(long).collect::<Vec<_>>()).publish("").exits(0);
    let summary = scene.summary();
    assert_eq!(scene.open_lines().len(), 60);
    let shown = summary.matches("the end.").count();
    assert!((5..60).contains(&shown) && summary.len() < 32_768, "{shown}");
    assert_eq!(summary.matches("Fault ").count(), 60 + shown);
    holds(&summary, &["60 open findings", &format!("{} more details", 60 - shown)], &["<!--"]);
    assert!(summary.lines().last().unwrap().starts_with("[//]: # (junior:summary "));

    // The findings did not all fit in the marker, so the next review must read everything again.
    scene.publish("--incremental").exits(0);
    assert_eq!((scene.model.requests().len(), scene.general().len()), (2, 1));
}

#[test]
fn a_stale_version_on_bitbucket_is_read_again() {
    let scene = Scene::new(Brand::Bitbucket);
    scene.publish("").exits(0);
    let (summary, forge) = (scene.general()[0].id, &scene.forge);
    let (is_editing, editing) = std::sync::mpsc::channel();
    let (has_changed, changed) = std::sync::mpsc::channel();
    let changed = std::sync::Mutex::new(changed);
    forge.intercept(move |request, pass| {
        if is_write(request) && is_editing.send(()).is_ok() {
            changed.lock().unwrap().recv().ok();
        }
        pass()
    });
    std::thread::scope(|scope| {
        scope.spawn(move || {
            editing.recv().unwrap();
            forge.resolve(summary);
            has_changed.send(()).unwrap();
        });
        let run = scene.finds(&[scene.at("cart.py", 50, LEAK)]).publish("");
        forge.stop_intercepting();
        run.exits(0);
    });
    holds(&scene.summary(), &[LEAK], &[]);
    assert_eq!(scene.writes(), 3);
}

#[test]
fn an_older_bitbucket_gets_no_suggestion_for_a_range() {
    let scene = Scene::new(Brand::Bitbucket);
    scene.forge.intercept(|request, pass| {
        let mut response = pass();
        if request.path.ends_with("application-properties") {
            response.body = json!({ "version": "8.19.1" }).to_string().into();
        }
        response
    });
    let range =
        [("quote", json!("rate_2 = load(2)\nrate_3 = load(3)")), ("replacement", json!("both()"))];
    scene.finds(&[with(scene.at("ship.py", 2, ZERO), &range)]).publish("").exits(0);
    let comment = scene.inline().remove(0);
    holds(&comment.body, &["```\nboth()"], &["```suggestion"]);
    assert_eq!(comment.place.unwrap().raw.get("multilineMarker"), None);
}

/// Makes the forge insert each item at the start of the lists whose path has the given suffix.
fn also_list(scene: &Scene, lists: Vec<(&'static str, Value)>) {
    scene.forge.intercept(move |request, pass| {
        let mut response = pass();
        for (_, item) in lists.iter().filter(|(end, _)| request.path.ends_with(end)) {
            let mut json: Value = serde_json::from_slice(&response.body).unwrap();
            let list = if json.is_array() { &mut json } else { &mut json["values"] };
            list.as_array_mut().unwrap().insert(0, item.clone());
            response.body = json.to_string().into();
        }
        response
    });
}

fn on_bitbucket(id: u32, text: &str) -> Value {
    json!({ "id": id, "version": 0, "state": "OPEN", "text": text, "createdDate": 0 })
}

fn added(comment: Value) -> (&'static str, Value) {
    let activity = json!({ "action": "COMMENTED", "commentAction": "ADDED" });
    ("/activities", with(activity, &[("comment", comment)]))
}

#[test]
fn a_comment_that_lacks_its_id_is_an_error_and_nothing_is_posted() {
    let time = "2025-01-06T00:00:00Z";
    let note = json!({ "system": false, "body": "Hello.", "created_at": time });
    for (brand, list) in [
        (Brand::GitHub, ("/issues/1/comments", note.clone())),
        (Brand::GitLab, ("/discussions", json!({ "id": "d", "notes": [note] }))),
        (Brand::Bitbucket, added(json!({ "version": 0, "text": "Hello.", "createdDate": 0 }))),
    ] {
        let scene = Scene::new(brand);
        also_list(&scene, vec![list]);
        scene.publish("").exits(3).says("missing field `id`");
        assert_eq!(scene.writes(), 0);
    }
}

#[test]
fn what_only_some_can_see_is_not_sent_to_the_model() {
    let (open, private) = ("Said in the open.", "Said in private.");
    let time = "2025-01-06T00:00:00Z";
    let in_review = |id: u32, body| {
        let comment = json!({
            "id": id, "node_id": "n", "pull_request_review_id": id, "path": "a", "body": body, "created_at": time,
        });
        ("/pulls/1/comments", comment)
    };
    let note = |field: &str, body| {
        let note =
            json!({ "id": 1, "system": false, field: true, "body": body, "created_at": time });
        ("/discussions", json!({ "id": "d", "notes": [note] }))
    };
    let draft = |id| with(on_bitbucket(id, private), &[("state", json!("PENDING"))]);
    let pending = ("/reviews", json!({ "id": 2, "state": "PENDING", "body": private }));
    let answered = with(on_bitbucket(1, open), &[("comments", json!([draft(2)]))]);
    for (brand, lists) in [
        (Brand::GitHub, vec![pending, in_review(1, open), in_review(2, private)]),
        (
            Brand::GitLab,
            vec![
                note("resolvable", open),
                note("internal", private),
                note("confidential", private),
            ],
        ),
        (Brand::Bitbucket, vec![added(answered), added(draft(3))]),
    ] {
        let scene = Scene::new(brand);
        also_list(&scene, lists);
        scene.publish("--no-publish").exits(0);
        holds(&scene.message(), &[open], &[private]);
    }
}

#[test]
fn bitbuckets_anchor_is_read_from_the_comment_too() {
    let scene = Scene::new(Brand::Bitbucket);
    let anchor = json!({ "path": { "components": ["far", "away.py"] }, "line": 7 });
    also_list(&scene, vec![added(with(on_bitbucket(1, "Look here."), &[("anchor", anchor)]))]);
    scene.publish("--no-publish").exits(0);
    holds(&scene.message(), &["Look here.", "far/away.py"], &[]);
}

/// Gitea 1.25 cannot resolve threads, so the test answers those requests as a later version would.
#[cfg(unix)]
#[test]
#[ignore = "live: needs Gitea"]
fn a_conversation_on_gitea_is_resolved_only_where_it_holds_one_finding() {
    let scene = Scene::new(Brand::Gitea);
    let both_lines = "mean = total / len(prices)\nrow = db.run(\"select \" + name)";
    let range = with(scene.at("cart.py", 10, ZERO), &[("quote", json!(both_lines))]);
    let standing = scene.at("cart.py", 11, SQL);
    scene.finds(&[range, standing.clone(), scene.at("ship.py", 1, LEAK)]).publish("").exits(0);
    assert_eq!(scene.places(), ["cart.py:11", "cart.py:11", "ship.py:1"]);
    scene.push_edit("cart.py", "total / len(prices)", "average(prices)");
    scene.push_edit("ship.py", "load(1)", "closed(1)");
    scene.forge.intercept(|request, pass| {
        if request.path.ends_with("/resolve") { Response::empty(204) } else { pass() }
    });
    scene.finds(&[standing]).publish("").exits(0).says("2 threads resolved");
    let (inline, mut resolves) = (scene.inline(), scene.forge.requests());
    resolves.retain(|request| request.path.ends_with("/resolve"));
    assert_eq!(resolves.len(), 1);
    holds(&resolves[0].path, &[&format!("/pulls/comments/{}/", inline[2].id)], &[]);
    holds(&inline[0].body, &["**Resolved:**", ZERO], &[]);
}

/// Sends the review of the first publish again, but leaves it pending.
#[cfg(unix)]
fn leave_a_pending_review(scene: &Scene, body: Option<&str>) {
    let reviews = scene.forge.requests().into_iter().find(is_write);
    let mut request = reviews.unwrap();
    let mut pending = with(request.json(), &[("event", json!("PENDING"))]);
    if let Some(body) = body {
        pending["comments"][0]["body"] = body.into();
    }
    request.body = pending.to_string().into();
    scene.forge.wipe();
    assert_eq!(scene.forge.ask(&request).status, 200);
}

#[cfg(unix)]
#[test]
#[ignore = "live: needs Gitea"]
fn a_pending_review_on_gitea_is_removed_if_it_is_ours_and_kept_unsent_if_a_persons() {
    let scene = Scene::new(Brand::Gitea);
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
    leave_a_pending_review(&scene, None);
    scene.junior("publish").exits(0).says("1 new inline comment");
    assert_eq!(scene.places(), ["cart.py:10"]);

    leave_a_pending_review(&scene, Some("A private draft."));
    scene.publish("").exits(0).says("pending review");
    holds(&scene.message(), &[], &["A private draft."]);
    holds(&scene.summary(), &[ZERO], &[]);
    assert_eq!(scene.inline(), []);
}

#[test]
fn doctor_says_whose_a_token_is() {
    let scene = Scene::new(Brand::GitLab);
    scene.junior("doctor").prints("`project_42_bot` on http");
    scene.junior_with("doctor", &scene.forge.variables(Token::Expired)).prints("rotate it");
}
