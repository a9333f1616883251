//! What a first review leaves on a pull request.

use junior_testkit::forge::{Author, Brand};
use serde_json::json;

use super::scene::{LEAK, SQL, Scene, ZERO, holds, is_gitea, with};
use crate::project::{finding, review};

on_every_forge!(
    findings_on_the_diff_go_inline_and_the_rest_into_the_summary,
    every_kind_of_line_gets_a_position_that_the_forge_accepts,
    thirty_go_inline_in_few_writes_and_a_rerun_posts_nothing,
    a_tour_and_a_file_are_each_one_comment_edited_in_place,
    comments_are_pinned_to_the_reviewed_commit_when_the_head_has_moved,
);

fn findings_on_the_diff_go_inline_and_the_rest_into_the_summary(brand: Brand) {
    let scene = Scene::new(brand);
    // A comment that the Python Junior 0.2.3 left under the same account has no marker.
    let old = "## Junior Code Review\n\nAn earlier opinion.";
    scene.forge.say(Author::Bot, old);
    let critical = with(scene.at("cart.py", 11, SQL), &[("severity", json!("critical"))]);
    let findings = [scene.at("cart.py", 10, ZERO), critical, scene.at("cart.py", 50, LEAK)];
    scene.answers(review("request_changes", &findings));

    let run = scene.publish("--exclude ship.py");
    run.exits(1).says("2 new inline comments, 1 finding in the summary");
    assert_eq!(run.stdout, "");
    assert_eq!(scene.places(), ["cart.py:11", "cart.py:10"]);
    holds(&scene.inline()[0].body, &["CRITICAL", SQL, "junior:finding"], &[]);
    let wanted =
        ["Critical | 1", "Medium | 2", "`cart.py:50`", LEAK, "`ship.py`", "| m |", "tokens"];
    holds(&scene.summary(), &wanted, &[]);
    assert_eq!(scene.unlinked(), [LEAK]);
    assert_eq!(scene.general()[0].body, old);
    let token = scene.forge.token(junior_testkit::forge::Token::Writer);
    holds(&scene.project.records()[0].to_string(), &[&scene.project.head()], &[&token]);
}

fn every_kind_of_line_gets_a_position_that_the_forge_accepts(brand: Brand) {
    let scene = Scene::new(brand);
    let range = [
        ("end_line", json!(4)),
        ("quote", json!("rate_2 = load(2)\nrate_3 = load(3)\nrate_4 = load(4)")),
        ("replacement", json!("rates = load_all()")),
    ];
    let findings = [
        with(scene.at("cart.py", 10, ZERO), &[("replacement", json!("mean = average(prices)"))]),
        scene.at("cart.py", 12, SQL),
        finding("medium", "cart.py", 30, "item_30 = load(30)", "Checkout still reads this item."),
        scene.at("tools.py", 14, LEAK),
        finding("medium", "tools.py", 5, "tool_5 = load(5)", "The importer needs this tool."),
        with(scene.at("ship.py", 2, "Three loads where one would do."), &range),
    ];
    scene.finds(&findings).publish("").exits(0).says("6 new inline comments");

    if let Some(page) = scene.forge.page("files") {
        holds(&page, &["Checkout still reads this item.", "The importer needs this tool."], &[]);
    }
    let mut expected =
        ["cart.py:10", "cart.py:12", "cart.py:-30", "tools.py:14", "tools.py:-5", "ship.py:4"];
    let mut places = scene.places();
    places.sort();
    expected.sort_unstable();
    assert_eq!(places, expected);
    let said: String = scene.inline().into_iter().map(|comment| comment.body).collect();
    let (one, three) = match brand {
        Brand::GitLab => ("suggestion:-0+0", "suggestion:-2+0"),
        Brand::GitHub | Brand::Bitbucket | Brand::Azure => ("suggestion", "suggestion"),
        Brand::BitbucketCloud => ("suggestion", ""),
        #[cfg(unix)]
        Brand::Gitea => ("", ""),
    };
    let blocks = [
        format!("```{one}\nmean = average(prices)\n```"),
        format!("```{three}\nrates = load_all()\n```"),
    ];
    holds(&said, &[&blocks[0], &blocks[1]], &[]);
    let range =
        scene.inline().into_iter().filter_map(|one| one.place).find(|at| at.path == "ship.py");
    let raw = range.unwrap().raw;
    let starts = ["/start_line", "/multilineMarker/startLine", "/start_to", "/rightFileStart/line"];
    let code = raw.pointer("/line_range/start/line_code").and_then(|code| code.as_str());
    let has_start = starts.iter().any(|start| raw.pointer(start) == Some(&json!(2)))
        || code.is_some_and(|code| code.ends_with("_2"));
    assert_eq!(has_start, !is_gitea(brand));

    scene.publish("").exits(0).says("0 new inline comments, 6 posted before");
}

fn thirty_go_inline_in_few_writes_and_a_rerun_posts_nothing(brand: Brand) {
    let scene = Scene::new(brand);
    let numbered = |line| {
        let severity = if line <= 5 { "low" } else { "medium" };
        let message = format!("Rate number {line} is unchecked.");
        with(scene.at("ship.py", line, &message), &[("severity", json!(severity))])
    };
    let mut findings: Vec<_> = (1..=36).map(numbered).collect();
    scene.finds(&findings).publish("").exits(0).says("30 new inline comments, 6 findings in the");
    let expected: Vec<String> = (6..=35).map(|line| format!("ship.py:{line}")).collect();
    assert_eq!(scene.places(), expected);
    let unplaced = [36, 1, 2, 3, 4, 5].map(|line| format!("Rate number {line} is unchecked."));
    assert_eq!(scene.unlinked(), unplaced);
    let writes = if brand == Brand::GitHub || is_gitea(brand) { 2 } else { 31 };
    assert_eq!(scene.writes(), writes);

    scene.publish("").exits(0);
    assert_eq!(scene.writes(), writes);
    findings.reverse();
    scene.finds(&findings).publish("").exits(0).says("0 new inline comments");
    assert_eq!(scene.forge.comments().len(), 31);
}

fn a_tour_and_a_file_are_each_one_comment_edited_in_place(brand: Brand) {
    let scene = Scene::new(brand);
    scene.publish("").exits(0);
    let summary = scene.summary();
    for round in ["First", "Second"] {
        let anchor = json!({ "file": "ship.py", "line": 1, "end_line": 1, "quote": "rate_1 = load(1)", "label": "Rates" });
        let stop = json!({ "title": "Rates", "gist": "They load.", "detail": "", "transition": "", "anchors": [anchor] });
        scene.answers(json!({
            "title": format!("{round} tour"), "greeting": "", "intent": "", "before": "", "after": "",
            "key_takeaways": [], "stops": [stop], "qa_checklist": [],
        }));
        scene.junior(&format!("tour --pr {} --publish", scene.forge.url())).exits(0);
        scene.project.write("../notes.md", format!("{round} notes"));
        scene.publish("--publish-file ../notes.md").exits(0);
    }
    let comments = scene.general();
    assert_eq!((comments.len(), scene.summary()), (3, summary));
    holds(&comments[1].body, &["Second tour", "rate_1"], &["First"]);
    holds(&comments[2].body, &["Second notes"], &["First"]);
}

fn comments_are_pinned_to_the_reviewed_commit_when_the_head_has_moved(brand: Brand) {
    let scene = Scene::new(brand);
    let reviewed = scene.project.head();
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("--no-publish").exits(0);
    scene.push_edit("cart.py", "item_1 =", &format!("{}item_1 =", "pass\n".repeat(9)));

    let run = scene.junior("publish");
    run.exits(0);
    if is_gitea(brand) || brand == Brand::BitbucketCloud {
        run.says("cannot pin");
        assert_eq!(scene.inline(), []);
        holds(&scene.summary(), &[ZERO], &[]);
    } else {
        let place = scene.inline().remove(0).place.unwrap();
        assert_eq!((place.line, place.commit), (10, reviewed));
    }
    assert_eq!(scene.model.requests().len(), 1);
}

#[test]
fn a_review_of_the_checkout_can_be_published_but_vouches_for_no_commit() {
    let scene = Scene::new(Brand::GitHub);
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).junior("run").exits(0);
    scene.push_edit("cart.py", "item_1 =", "unseen = 1\nitem_1 =");
    scene.junior(&format!("publish --pr {}", scene.forge.url())).exits(0);
    assert_eq!(scene.places(), ["cart.py:11"]);
    scene.publish("--incremental").exits(0);
    holds(&scene.message(), &["+unseen = 1"], &[]);
}
