//! Tokens that do not work, servers that are not trusted, and where a token may go.

use junior_testkit::forge::{Brand, Forge, Token, is_git, is_write};
use junior_testkit::http::{Authority, Response, Server};
use junior_testkit::repo::Repo;
use serde_json::json;

use super::scene::{Scene, ZERO, holds, with};

on_every_forge!(
    what_stops_a_publish_is_named_before_the_model_is_paid,
    an_archived_repository_is_named,
    a_token_that_may_not_read_the_discussion_costs_no_model_call,
    a_read_only_token_is_named_and_the_review_is_kept,
    a_token_goes_only_to_the_server_that_it_was_configured_for,
    a_private_authority_is_trusted_through_ssl_cert_file,
);

fn what_stops_a_publish_is_named_before_the_model_is_paid(brand: Brand) {
    let scene = Scene::new(brand);
    let arguments = format!("run --pr {} --publish", scene.forge.url());
    let expired = scene.forge.variables(Token::Expired);
    let (variable, secret) = &expired[1];
    let run = scene.junior_with(&arguments, &expired);
    holds(&run.exits(3).stderr, &[variable, "expired"], &[secret]);
    scene.junior_with(&arguments, &expired[..1]).exits(2).says("needs a token").says(variable);
    scene.junior(&arguments.replace("/1 ", "/2 ")).exits(3).says("404");
    scene.junior(&arguments.replace("/1 ", "/one ")).exits(2).says("not a pull request's URL");
    scene.forge.close();
    scene.publish("").exits(2).says("1 is closed");
    assert_eq!(scene.model.requests().len(), 0);

    scene.publish("--no-publish").exits(0).says("1 is closed");
}

fn an_archived_repository_is_named(brand: Brand) {
    let scene = Scene::new(brand);
    scene.forge.archive();
    if matches!(brand, Brand::GitLab | Brand::BitbucketCloud | Brand::Azure) {
        // These forges' pull requests do not say that the repository is archived.
        scene.publish("").exits(3).says("403").prints("Reviewed.");
    } else {
        scene.publish("").exits(2).says("archived repository");
        assert_eq!(scene.model.requests().len(), 0);
    }
}

fn forbid_the_discussion(scene: &Scene) {
    scene.forge.intercept(|request, pass| {
        let lists = ["/comments", "/discussions", "/activities", "/threads"];
        if lists.iter().any(|end| request.path.ends_with(end)) {
            Response::json(403, &json!({ "message": "The token lacks a scope" }))
        } else {
            pass()
        }
    });
}

fn a_token_that_may_not_read_the_discussion_costs_no_model_call(brand: Brand) {
    let scene = Scene::new(brand);
    forbid_the_discussion(&scene);
    scene.publish("").exits(3).says("lacks a permission").says("it needs");
    assert_eq!(scene.model.requests().len(), 0);
    scene.publish("--no-publish").exits(0).says("the review goes on without it");
}

#[test]
fn in_actions_a_token_that_may_not_read_the_discussion_sends_the_review_to_the_job() {
    let scene = Scene::new(Brand::GitHub);
    forbid_the_discussion(&scene);
    let page = scene.project.home().join("step-summary");
    let runner = scene.enter(Repo::without_git()).env("GITHUB_STEP_SUMMARY", &page);
    runner.junior(&format!("run --pr {} --publish", scene.forge.url())).exits(0);
    holds(&std::fs::read_to_string(page).unwrap(), &["No issues found"], &[]);
}

#[test]
fn a_token_that_bitbucket_takes_for_nobody_costs_no_model_call() {
    let scene = Scene::new(Brand::Bitbucket);
    scene.forge.intercept(|_, pass| {
        let mut response = pass();
        response.headers.retain(|(name, _)| name != "x-ausername");
        response
    });
    scene.publish("").exits(3).says("the name of the token's account");
    assert_eq!(scene.model.requests().len(), 0);
}

#[test]
fn a_locked_conversation_is_named_after_one_write() {
    let scene = Scene::new(Brand::GitHub);
    scene.forge.intercept(|request, pass| {
        if !is_write(request) {
            pass()
        } else if request.path.ends_with("/reviews") {
            Response::json(422, &json!({ "errors": ["lock prevents review"] }))
        } else {
            Response::json(403, &json!({ "message": "The issue is locked." }))
        }
    });
    for (findings, writes) in [(vec![scene.at("cart.py", 10, ZERO)], 1), (Vec::new(), 2)] {
        let run = scene.finds(&findings).publish("");
        holds(&run.exits(3).stderr, &["conversation is locked", "unlock"], &["read-only"]);
        assert_eq!(scene.writes(), writes);
    }
}

fn a_read_only_token_is_named_and_the_review_is_kept(brand: Brand) {
    let scene = Scene::new(brand);
    scene.finds(&[scene.at("cart.py", 10, ZERO)]);
    let arguments = format!("run --pr {} --publish", scene.forge.url());
    let run = scene.junior_with(&arguments, &scene.forge.variables(Token::Reader));
    run.exits(3).says("is read-only").says("it needs");
    assert_eq!(scene.forge.comments(), []);
    if brand == Brand::GitLab {
        assert_eq!(scene.model.requests().len(), 0, "GitLab tells a token's scopes beforehand");
    } else {
        run.prints(ZERO);
        scene.junior("publish").exits(0);
        assert_eq!(scene.places(), ["cart.py:10"]);
    }
}

fn carries_a_credential(request: &junior_testkit::http::Request) -> bool {
    ["authorization", "private-token", "job-token"]
        .iter()
        .any(|name| request.header(name).is_some())
}

fn a_token_goes_only_to_the_server_that_it_was_configured_for(brand: Brand) {
    let scene = Scene::new(brand);
    let other = Server::start(|_| Response::json(404, &json!({ "message": "Not Found" })));
    let [(server_variable, _), _] = scene.forge.variables(Token::Writer);
    let elsewhere = scene.forge.url().replace(&scene.forge.server_url(), &other.url());
    scene.junior(&format!("run --pr {elsewhere}")).exits(3).says(server_variable);

    // A redirect does not take the token along either, for git or for the API.
    let nowhere = scene.enter(Repo::without_git());
    for redirects_git in [true, false] {
        let (to, seen) = (other.url(), other.requests().len());
        scene.forge.intercept(move |request, pass| {
            let target = format!("{to}{}?{}", request.path, request.query);
            if is_git(request) == redirects_git { Response::redirect(307, &target) } else { pass() }
        });
        nowhere.junior(&format!("run --pr {}", scene.forge.url())).exits(3);
        assert!(other.requests().len() > seen);
    }
    assert!(!other.requests().iter().any(carries_a_credential));
    assert!(scene.forge.requests().iter().any(|one| is_git(one) && carries_a_credential(one)));
}

fn a_private_authority_is_trusted_through_ssl_cert_file(brand: Brand) {
    let authority = Authority::generate();
    let scene = Scene::with_tls(brand, &authority);
    let arguments = format!("run --pr {} --publish", scene.forge.url());
    let nowhere = scene.enter(Repo::without_git());
    nowhere.junior(&arguments).exits(3).says("SSL_CERT_FILE");
    nowhere.env("SSL_CERT_FILE", authority.file()).junior(&arguments).exits(0);
    holds(&scene.summary(), &["No issues found"], &[]);
}

#[test]
fn in_actions_a_read_only_token_sends_the_review_to_the_job() {
    let scene = Scene::new(Brand::GitHub);
    let page = scene.project.home().join("step-summary");
    std::fs::write(&page, "An earlier line.\n").unwrap();
    scene.finds(&[with(scene.at("cart.py", 10, ZERO), &[("severity", json!("critical"))])]);
    let [server, token] = scene.forge.variables(Token::Reader);
    let job = ("GITHUB_STEP_SUMMARY", page.to_str().unwrap().into());
    let run = scene
        .junior_with(&format!("run --pr {} --publish", scene.forge.url()), &[server, token, job]);
    let annotation =
        format!("\n::error file=cart.py,line=10,endLine=10,title=critical bug::{ZERO}\n");
    run.exits(1).says("is read-only").says("job's summary").says(&annotation);
    holds(
        &std::fs::read_to_string(page).unwrap(),
        &["An earlier line.", "`cart.py:10`", ZERO],
        &[],
    );
}

#[test]
fn a_classic_token_with_no_repo_scope_is_caught_before_the_model() {
    let scene = Scene::new(Brand::GitHub);
    scene.forge.intercept(|_, pass| pass().header("x-oauth-scopes", "gist, repo:status"));
    scene.publish("").exits(3).says("no `repo` scope");
    assert_eq!(scene.model.requests().len(), 0);
    // An app's token has permissions, and no scopes to list.
    for scopes in ["gist, repo", ""] {
        scene.forge.intercept(move |_, pass| pass().header("x-oauth-scopes", scopes));
        scene.publish("").exits(0);
    }
}

#[test]
fn a_record_cannot_lead_the_token_to_another_server() {
    let scene = Scene::new(Brand::GitLab);
    scene.publish("--no-publish").exits(0);
    let other = Forge::start(Brand::GitLab, &scene.project);
    let asked = scene.forge.requests().len();
    scene.junior_with("publish", &other.variables(Token::Writer)).exits(2).says("CI_SERVER_URL");
    assert_eq!((scene.forge.requests().len(), other.requests().len()), (asked, 0));
}
