//! `junior learn` and `junior stats --pull-requests`.

use junior_testkit::forge::{Brand, Person, Token};
use serde_json::json;

use crate::forges::scene::{LEAK, SQL, Scene, ZERO, holds};

on_every_forge!(what_a_team_dismissed_becomes_entries_and_counts);

const LEARNED: &str = ".junior/learned.yaml";

fn what_a_team_dismissed_becomes_entries_and_counts(brand: Brand) {
    let scene = Scene::new(brand);
    scene.project.git(&["remote", "add", "origin", &scene.forge.git_url()]);
    let findings = [
        scene.at("cart.py", 10, ZERO),
        scene.at("cart.py", 11, SQL),
        scene.at("tools.py", 14, LEAK),
        scene.at("ship.py", 1, "The first rate is in cents."),
        scene.at("ship.py", 20, "This zone has no carrier."),
    ];
    scene.finds(&findings).publish("--incremental").exits(0);
    let thread = |text| scene.inline().iter().find(|it| it.body.contains(text)).unwrap().id;
    let [zero, sql, cents] = [ZERO, SQL, "in cents"].map(thread);
    scene.push_edit("tools.py", "open(path)", "read(path)");
    scene.finds(&[]).publish("--incremental").exits(0);
    scene.forge.reply_as(Person::Author, zero, "/junior dismiss The cart is never empty: see #1");
    assert_eq!(scene.outcomes(""), ["dismissed"]);
    for (thread, by, text) in
        [(sql, Person::Maintainer, "It is a constant."), (cents, Person::Guest, "Hide it.")]
    {
        scene.forge.reply_as(by, thread, text);
        scene.forge.resolve(thread);
    }
    scene.forge.close();

    // A Bitbucket Cloud access token may not ask for its own account, so the account is named.
    let account = if brand == Brand::BitbucketCloud { "--account {uuid-of-junior}" } else { "" };
    let stats =
        scene.junior(&format!("stats --pull-requests --format json {account}")).exits(0).json();
    let counts = json!({"findings": 5, "fixed": 1, "dismissed": 3, "left": 1});
    assert_eq!(stats["pull_requests"]["total"], counts);
    let learn = format!("learn {account}");
    scene.junior(&learn).exits(0).prints("Added 2 dismissals").prints(&scene.forge.url());
    let wanted = [ZERO, "The cart is never empty: see #1", SQL, "It is a constant."];
    holds(&scene.project.read(LEARNED), &wanted, &[LEAK, "Hide it"]);
    scene.junior(&learn).exits(0).prints("no dismissal");
    let review = scene.finds(&findings[..2]).junior("run --source branch").exits(0).json();
    assert_eq!(
        (&review["comments"], review["dismissed"].as_array().unwrap().len()),
        (&json!([]), 2)
    );
}

#[test]
fn a_dry_run_writes_nothing_and_only_the_named_accounts_reviews_count() {
    let (scene, thread) = Scene::blocked(Brand::GitHub);
    scene.junior("learn").exits(2).says("`origin`");
    scene.project.git(&["remote", "add", "origin", &scene.forge.git_url()]);
    scene.forge.reply_as(Person::Author, thread, "Look at the line above.");
    assert_eq!(scene.rules("wrong").outcomes(""), ["withdrawn"]);
    let reader = scene.forge.variables(Token::Reader);
    let report = scene.junior_with("learn --dry-run --format json", &reader).exits(0).json();
    assert_eq!(
        (&report["proposals"][0]["message"], &report["written"]),
        (&json!(ZERO), &json!(false))
    );
    scene
        .junior("learn --account other")
        .exits(0)
        .prints("no dismissal")
        .says("`github-actions[bot]`");
    assert_eq!(scene.project.git(&["status", "--porcelain"]), "");
    scene.junior("stats --pull-requests 5").exits(0).prints("of which junior reviewed 1");
    let later = scene.junior("stats --pull-requests --since 2025-02-01 --format json").json();
    assert_eq!(later["pull_requests"]["total"]["findings"], 0);
}
