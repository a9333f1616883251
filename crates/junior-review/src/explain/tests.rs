//! Tests of answers to questions, and of pull-request descriptions.

use serde_json::json;

use super::{Explanation, description, question, template};
use crate::fixture::{Files, TOKEN};
use crate::render::{Footer, Screen, explanation_markdown, explanation_terminal};

fn cart() -> Files {
    Files::default().added("cart.py", "total = sum(prices)\nmean = total / len(prices)\n")
}

#[test]
fn each_reference_says_whether_it_holds() {
    let at = |file, line, quote| json!({"file": file, "line": line, "quote": quote});
    let given = json!({
        "answer": "See `cart.py:2`, cart.py:70, ghost.py:1 and example.com:80.",
        "references": [
            at("cart.py", 2, "mean = total / len(prices)"),
            at("cart.py", 9, "total = sum(prices)"),
            at("cart.py", 1, "if not prices: return"),
            at("../other.py", 1, "total = sum(prices)"),
            {"file": "cart.py", "line": 1},
        ],
    });
    let files = cart();
    let answer = question::check(question::read(given).unwrap(), &files.change(), &files).unwrap();
    let seen: Vec<_> =
        answer.references.iter().map(|it| (it.claimed_line, it.place.line, it.holds)).collect();
    let broken = |line| (Some(line), None, Some(false));
    let found = |claimed, line, holds| (Some(claimed), Some(line), holds);
    assert_eq!(
        seen,
        [
            found(2, 2, Some(true)),
            found(9, 1, Some(true)),
            broken(1),
            broken(1),
            found(1, 1, None),
            broken(70),
            broken(1)
        ]
    );
    let answer = Explanation::Answer(answer);
    assert_eq!(serde_json::from_value::<Explanation>(json!(answer)).unwrap(), answer);
}

#[test]
fn an_empty_answer_is_refused() {
    assert!(question::read(json!({"answer": " ", "references": []})).is_err());
    assert!(description::read(json!({"title": "A cart", "description": ""})).is_err());
}

#[test]
fn a_description_keeps_its_headings_and_boxes_and_nothing_in_it_acts() {
    let body = format!(
        "## Why\n- [x] Tests\n/merge\n@all <img src=x> \u{1b}[2J {TOKEN}\n```sh\n\\# kept\n```\n## How"
    );
    let written = description::read(json!({"title": "Add\na cart", "description": body})).unwrap();
    let files = cart();
    let written = description::check(written, &files.change(), &files).unwrap();
    assert!(!written.description.contains(TOKEN));
    let (written, footer) = (Explanation::Description(written), Footer::default());

    let markdown = explanation_markdown(&written, &footer);
    assert!(markdown.starts_with("Add a cart\n\n## Why\n- [x] Tests\n\\/merge\n"), "{markdown}");
    assert!(markdown.ends_with("```sh\n\\# kept\n```\n\n## How\n"), "{markdown}");
    assert!(!markdown.contains("@all") && !markdown.contains("<img"), "{markdown}");
    let text = explanation_terminal(&written, &footer, Screen { width: 80, color: false });
    assert!(!(markdown + &text).contains('\u{1b}'));
}

#[test]
fn templates_are_found_where_the_forges_look() {
    let first = |paths: &[&str], host| {
        let paths: Vec<String> = paths.iter().map(|&path| path.into()).collect();
        template::find(&paths, host).first().map(|it| (it.path.to_owned(), it.is_default))
    };
    for path in [
        ".github/PULL_REQUEST_TEMPLATE.md",
        "pull_request_template.txt",
        "docs/PULL_REQUEST_TEMPLATE",
        ".gitea/pull_request_template.yaml",
        ".forgejo/pull_request_template.md",
        ".bitbucket/pull_request_template.md",
        ".azuredevops/pull_request_template.md",
        ".gitlab/merge_request_templates/Default.md",
    ] {
        let others = [".github/PULL_REQUEST_TEMPLATE/bug.md", path];
        assert_eq!(first(&others, ""), Some((path.into(), true)));
    }
    assert_eq!(first(&["vendor/x/pull_request_template.md", "pull_request_template.py"], ""), None);
    let both = [".github/pull_request_template.md", ".gitlab/merge_request_templates/default.md"];
    assert_eq!(first(&both, "gitlab.example.com").unwrap().0, both[1]);
}
