//! A pull request's review takes its settings from the target branch, even on the user's machine
//! and whatever is checked out.

use junior_testkit::forge::{Brand, Forge, Token};
use junior_testkit::repo::Repo;

use super::branched_from;
use crate::project::Project;
use crate::settings::offline;

#[test]
fn the_targets_prompts_and_context_are_sent_and_nothing_is_asked() {
    let config = "context: {prompts: 'file://rules.md', context_files: {spec: docs/spec.md}}";
    let files = [(".junior.yaml", config), ("rules.md", "TRUSTED"), ("docs/spec.md", "THE SPEC")];
    let checkout = branched_from(&files);
    checkout.write(".junior.yaml", "context: {prompts: STEERED}\nllm: {command: x}");
    checkout.commit("Steer");
    let forge = Forge::start(Brand::GitHub, &checkout);
    checkout.git(&["remote", "add", "origin", &forge.git_url()]);

    for project in [checkout, Project::from(Repo::without_git())] {
        project.write("mine.md", "MINE");
        let variables = forge.variables(Token::Writer).into_iter();
        let project = variables.fold(offline(project), |project, (k, v)| project.env(k, v));
        let flags = format!("dry-run --format json --prompt-file mine.md --pr {}", forge.url());
        let request = project.junior(&flags).exits(0).json();
        let prompt = request["system_prompt"].as_str().unwrap();
        assert!(prompt.contains("TRUSTED\n\nMINE") && !prompt.contains("STEERED"), "{prompt}");
        assert!(request["user_message"].as_str().unwrap().contains("THE SPEC"));
    }
}

/// The system prompt for the forge's pull request, reviewed with no checkout.
fn prompt_for(forge: &Forge) -> String {
    let variables = forge.variables(Token::Writer).into_iter();
    let elsewhere = offline(Project::from(Repo::without_git()));
    let project = variables.fold(elsewhere, |project, (name, value)| project.env(name, value));
    let run = project.junior(&format!("dry-run --format json --pr {}", forge.url()));
    run.exits(0).json()["system_prompt"].as_str().unwrap().to_owned()
}

#[test]
fn settings_come_from_the_tip_of_the_branch_where_the_request_lands() {
    for brand in
        [Brand::GitHub, Brand::GitLab, Brand::Bitbucket, Brand::BitbucketCloud, Brand::Azure]
    {
        let project = branched_from(&[(".junior.yaml", "context: {prompts: OLD}")]);
        let forge = Forge::start(brand, &project);
        project.switch("main").write(".junior.yaml", "context: {prompts: MERGED}").commit("Tune");
        project.branch("below").write(".junior.yaml", "context: {prompts: BELOW}").commit("Steer");
        project.switch("feature");
        forge.push(&project);
        assert!(prompt_for(&forge).contains("MERGED"), "{brand:?}");

        forge.retarget(&project, "below");
        assert!(prompt_for(&forge).contains("BELOW"), "{brand:?}");
        forge.open_request(&project, "below", "main");
        forge.open_request(&project, "main", "below");
        assert!(prompt_for(&forge).contains("MERGED"), "{brand:?}");
    }
}

#[test]
fn a_warning_comes_once_when_the_projects_file_names_the_runbook() {
    let checkout = branched_from(&[(".junior.yaml", "runbook: github_pr_review\nmodle: x")]);
    let forge = Forge::start(Brand::GitHub, &checkout);
    checkout.git(&["remote", "add", "origin", &forge.git_url()]);
    let variables = forge.variables(Token::Writer).into_iter();
    let project =
        variables.fold(offline(checkout), |project, (name, value)| project.env(name, value));
    let run = project
        .env("GITHUB_EVENT_NUMBER", "1")
        .env("GITHUB_REPOSITORY", forge.project())
        .junior("dry-run");
    assert_eq!(run.exits(0).says("#1").stderr.matches("unknown key `modle`").count(), 1, "{run}");
}
