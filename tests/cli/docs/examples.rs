//! Every page of the manual opens with what it is for and an example, and that example runs.

use junior_testkit::forge::Brand;

use super::blocks::run_blocks;
use super::{manual, read_page, scenes};
use crate::runbooks::shell;

/// The pages whose examples are not run. The index has none. The others are for contributors, and
/// their examples are cargo commands.
const EXEMPT: [&str; 4] = ["README.md", "contributing.md", "performance.md", "testing.md"];

/// Makes a test of each `page: check(scene);`, and lists the tests' names in `TESTS`.
macro_rules! pages {
    ($($(#[$attribute:meta])* $test:ident: $check:ident($scene:expr);)+) => {
        const TESTS: &[&str] = &[$(stringify!($test)),+];
        $(
            #[test]
            $(#[$attribute])*
            fn $test() {
                $check(&read_page(&page_of(stringify!($test))), &$scene);
            }
        )+
    };
}

pages! {
    #[ignore = "live: needs the agent CLIs"]
    agents: run_opening(scenes::agent_clis());
    api: run_opening(scenes::providers());
    asking: run_opening(scenes::change());
    azure: run_opening(scenes::pull_request(Brand::Azure));
    bitbucket: run_opening(scenes::pull_request(Brand::Bitbucket));
    bitbucket_cloud: run_opening(scenes::pull_request(Brand::BitbucketCloud));
    clouds: run_opening(scenes::bedrock());
    commands: run_opening(scenes::change());
    cost: run_blocks(scenes::change());
    deep_review: run_opening(scenes::change());
    eval: run_opening(scenes::history_with_a_fix());
    findings: run_opening(scenes::change());
    first_review: run_blocks(scenes::own_folder());
    fixing: run_opening(scenes::change());
    from_junior: run_blocks(scenes::change());
    #[ignore = "live: needs Gitea"]
    gitea: run_opening(scenes::pull_request(Brand::Gitea));
    github: run_opening(scenes::pull_request(Brand::GitHub));
    gitlab: run_opening(scenes::pull_request(Brand::GitLab));
    glossary: run_opening(scenes::change());
    #[ignore = "live: needs the agent CLIs"]
    harnesses: run_opening(scenes::agent_clis());
    install: run_opening(scenes::change());
    limits: run_opening(scenes::change());
    linters: run_opening(scenes::linted());
    #[ignore = "live: needs a model"]
    local_with_real_model: run_opening(scenes::model_hub());
    #[ignore = "live: needs the agent CLIs"]
    mcp: run_opening(scenes::agent_clis());
    models: run_opening(scenes::providers());
    monorepos: run_blocks(scenes::change());
    noise: run_blocks(scenes::change());
    project_rules: run_opening(scenes::change());
    pull_requests: run_opening(scenes::pull_request(Brand::GitHub));
    quality: run_opening(scenes::history_with_a_fix());
    records: run_opening(scenes::change());
    relay: run_opening(scenes::change());
    review_page: run_opening(scenes::change());
    #[ignore = "needs curl"]
    review_page_api: run_opening(scenes::open_review_page());
    reviewing: run_opening(scenes::change());
    runbooks: run_blocks(scenes::change());
    scan: run_opening(scenes::change());
    secrets: run_opening(scenes::change());
    security: run_blocks(scenes::change());
    serve: run_opening(scenes::server());
    settings: run_blocks(scenes::change());
    setup: run_opening(scenes::change());
    stats: run_opening(scenes::change());
    talking: run_opening(scenes::conversation());
    team: run_blocks(scenes::change());
    troubleshooting: run_blocks(scenes::change());
    verdict: run_opening(scenes::change());
    walkthrough: run_blocks(scenes::own_folder());
}

/// The file that a test is named after. `.ci/live` knows the tests that need a model by a suffix.
fn page_of(test: &str) -> String {
    test.trim_end_matches("_with_real_model").replace('_', "-") + ".md"
}

/// The text before the page's first `##` heading.
fn opening(page: &str) -> &str {
    page.split_once("\n## ").map_or(page, |(opening, _)| opening)
}

fn run_opening(page: &str, scene: &scenes::Scene) {
    run_blocks(opening(page), scene);
}

#[test]
fn every_page_opens_with_its_purpose_and_an_example_that_has_a_scene() {
    let mut faults = Vec::new();
    for name in manual().iter().filter(|name| !EXEMPT.contains(&name.as_str())) {
        let page = read_page(name);
        let after_title = page.split("\n\n").nth(1).unwrap_or_default();
        if after_title.starts_with(['#', '|', '!']) || after_title.starts_with("```") {
            faults.push(format!("{name} does not start by saying what it is for"));
        }
        if !opening(&page).contains("```sh\n") {
            faults.push(format!("{name} has no `sh` block before its first `##` heading"));
        }
        if !TESTS.iter().any(|test| page_of(test) == *name) {
            faults.push(format!("{name} has no scene in {}", file!()));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_stored_review_of_the_first_try_has_each_planted_fault() {
    let project = scenes::own_folder().project;
    let script = "sh examples/shop.sh ../shop >&2; cp examples/shop/strong-answer.json ..
        JUNIOR_COMMAND='cat ../strong-answer.json' junior run --harness command --project-dir ../shop";
    let review = shell(&project, script).exits(1).json();
    let findings = review["comments"].as_array().unwrap().iter();
    let places: Vec<_> = findings
        .map(|it| format!("{}:{}", it["file_path"].as_str().unwrap(), it["line_number"]))
        .collect();
    let planted: Vec<_> = include_str!("../../../examples/shop/case.yaml")
        .lines()
        .filter_map(|line| line.strip_prefix("    at: ")?.trim_matches('[').split('-').next())
        .collect();
    assert_eq!(planted.len(), 7);
    for place in planted {
        assert!(places.iter().any(|it| it == place), "{place} is not among {places:?}");
    }
}
