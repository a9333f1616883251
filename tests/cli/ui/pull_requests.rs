//! A pull request on the page: choosing it, posting to it, and its threads on their lines.

use junior_testkit::forge::{Author, Brand, Forge, Token};
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::{Value, json};

use super::page::{Page, comment, key};
use crate::project::{CART, Project, division_by_zero, finding, review, sql_injection};

/// Each thread that is on a file, as its side, line, and whether it is outdated.
fn places(page: &Page) -> Vec<(String, u64, bool)> {
    let threads = page.get("results")["threads"].clone();
    let places = threads.as_array().unwrap().iter().map(|thread| &thread["place"]);
    let mut places: Vec<_> = (places.filter(|place| !place["path"].is_null()))
        .map(|at| {
            (
                at["side"].as_str().unwrap().into(),
                at["line"].as_u64().unwrap(),
                at["outdated"] == true,
            )
        })
        .collect();
    places.sort();
    places
}

fn scenario(brand: Brand) {
    let server = ModelServer::answering(review("request_changes", &[division_by_zero("high")]));
    let project = Project::new().served_by(&server);
    project.write("rates.py", "one = 1\ntwo = 2\nthree = 3\n").commit("Add rates");
    project.branch("feature").write("cart.py", CART).write("rates.py", "one = 1\nthree = 3\n");
    project.commit("Add a cart");
    let forge = Forge::start(brand, &project);
    let variables = forge.variables(Token::Writer).into_iter();
    let project = variables.fold(project, |project, (name, value)| project.env(name, value));
    forge.say(Author::Person, "Does this need a migration?");

    project.switch("main");
    let page = Page::open(&project, "");
    page.ask("PUT change", &json!({"pull_request": forge.url()}));
    assert_eq!(page.paths(), ["cart.py", "rates.py"]);
    let said = &page.get("results")["threads"][0];
    assert_eq!(
        [&said["place"]["path"], &said["comments"][0]["body"]],
        [&Value::Null, &json!("Does this need a migration?")]
    );
    page.review();
    page.write("a", &comment(7, "Bind the name."));
    let mut deleted = comment(2, "Who used this?");
    deleted["place"] = json!({"path": "rates.py", "side": "old", "line": 2});
    page.write("b", &deleted);
    for _twice in 0..2 {
        page.ask("POST post", &json!({"undecided": true}));
    }
    let posted = forge.comments();
    let mut lines: Vec<_> = posted.iter().filter_map(|it| Some(it.place.as_ref()?.line)).collect();
    lines.sort_unstable();
    assert_eq!((lines, posted.len()), (vec![2, 3, 7], 5));

    let refreshed = || {
        page.ask("POST change/refresh", &Value::Null);
        places(&page)
    };
    let at = |side: &str, line, outdated| (side.to_owned(), line, outdated);
    let as_posted = [at("new", 3, false), at("new", 7, false), at("old", 2, false)];
    assert_eq!(refreshed(), as_posted);
    let threads = page.get("results")["threads"].to_string();
    assert_eq!(
        (threads.matches(r#""repeats":true"#).count(), threads.contains("junior:")),
        (3, false)
    );

    // With their markers broken, the threads look like anybody's, so only the forge's position is
    // used.
    let as_other_peoples = || {
        forge.intercept(|request, pass| {
            let mut response = pass();
            if !junior_testkit::forge::is_git(request) {
                response.body =
                    String::from_utf8_lossy(&response.body).replace("junior:", "person:").into();
            }
            response
        });
        let places = refreshed();
        forge.stop_intercepting();
        places
    };
    assert_eq!(as_other_peoples(), as_posted);

    project
        .switch("feature")
        .write("cart.py", format!("import math\n{}", CART.replace("total /", "total //")));
    project.commit("Round down");
    forge.push(&project);
    let moved = [at("new", 3, true), at("new", 8, false), at("old", 2, false)];
    assert_eq!(refreshed(), moved);
    // These two forges do not say which commit a thread's line number refers to.
    if !matches!(brand, Brand::Azure | Brand::BitbucketCloud) {
        assert_eq!(as_other_peoples(), moved);
    }
}

#[test]
fn the_review_that_was_posted_counts_as_the_first() {
    let total = finding("low", "cart.py", 2, "total = sum(prices)", "A price of None crashes.");
    let server = ModelServer::scripted([
        Turn::answer(review("comment", &[division_by_zero("high"), sql_injection("high")])),
        Turn::answer(review("comment", &[total, sql_injection("high")])),
    ]);
    let project = Project::with_change().served_by(&server);
    let forge = Forge::start(Brand::GitHub, &project);
    let variables = forge.variables(Token::Writer).into_iter();
    let project = variables.fold(project, |project, (name, value)| project.env(name, value));
    project.junior(&format!("run --pr {} --publish --fail-on never", forge.url())).exits(0);
    project.write("cart.py", CART.replace("len(prices)", "max(len(prices), 1)")).commit("Guard");
    forge.push(&project);

    project.switch("main");
    let page = Page::open(&project, &format!("--pr {}", forge.url()));
    let findings = page.review();
    assert_eq!([&findings[0]["round"], &findings[1]["round"]], ["new", "standing"]);
    let closed = &page.get("results")["closed"][0];
    assert_eq!(closed["message"], "An empty list divides by zero.");
    assert_eq!(closed["fixed"], true);
    let propose = format!("POST proposals/{}", key(&findings[0]));
    page.refuses(&propose, &json!({}), "does not have the code that is shown");
}

#[test]
fn github() {
    scenario(Brand::GitHub);
}

#[test]
fn gitlab() {
    scenario(Brand::GitLab);
}

#[test]
fn bitbucket() {
    scenario(Brand::Bitbucket);
}

#[test]
fn bitbucket_cloud() {
    scenario(Brand::BitbucketCloud);
}

#[test]
fn azure() {
    scenario(Brand::Azure);
}

#[cfg(unix)]
#[test]
#[ignore = "live: needs Gitea"]
fn gitea() {
    scenario(Brand::Gitea);
}
