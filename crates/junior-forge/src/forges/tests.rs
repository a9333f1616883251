//! Each forge's URLs, remotes and tokens, through the code that all forges share.

use junior_base::{Environment, Result, Secret};
use proptest::prelude::*;
use url::Url;

use super::*;
use crate::address::Address;
use crate::find::{FoundRequest, RequestQuery, find};
use crate::settings::{ForgeSettings, ForgeValue, SettingRole};

type Variables<'a> = &'a [(&'a str, &'a str)];

const LAB: &str = "https://git.example/lab";
const TOKENS: Variables = &[
    ("GITHUB_TOKEN", "hub"),
    ("GITLAB_TOKEN", "lab"),
    ("GITEA_TOKEN", "tea"),
    ("BITBUCKET_TOKEN", "bucket"),
    ("BITBUCKET_CLOUD_TOKEN", "cloud"),
    ("AZURE_DEVOPS_TOKEN", "pat"),
];

/// Runs `work` with the settings that these variables give.
fn with<T>(variables: Variables, work: impl FnOnce(SiteInputs) -> T) -> T {
    let env: Environment = variables.iter().copied().collect();
    let value = |setting: &'static ForgeSetting| {
        let text = env.get(setting.variable())?;
        let value = match setting.role {
            SettingRole::Token => ForgeValue::Secret(Secret::new(text)),
            SettingRole::Number => ForgeValue::Number(text.parse().unwrap()),
            _ => ForgeValue::Text(text.into()),
        };
        Some((setting, value))
    };
    let settings: ForgeSettings = ForgeKind::all_settings().filter_map(value).collect();
    work(SiteInputs { settings: &settings, env: &env })
}

fn parse(url: &str) -> Result<Address> {
    with(&[("CI_SERVER_URL", LAB)], |given| Address::parse(url, given))
}

#[track_caller]
fn check(url: &str, forge: ForgeKind, server: &str, project: &str) {
    let expected = Address { forge, server: server.into(), project: project.into(), number: 7 };
    assert_eq!(parse(url), Ok(expected), "{url}");
}

#[test]
fn each_forge_has_its_own_runbook_and_declares_the_settings_that_it_names() {
    for kind in ForgeKind::ALL {
        let profile = kind.profile();
        assert_eq!(ForgeKind::of_runbook(profile.runbook), Some(kind));
        assert!(profile.settings.contains(profile.token), "{kind:?}");
        assert!(profile.settings.contains(profile.server), "{kind:?}");
    }
}

#[test]
fn a_url_is_read_as_people_copy_it() {
    for url in [
        "https://github.com/o/r/pull/7",
        " https://WWW.GitHub.com:443/o/r/pull/7/files?w=1#r12\n",
        "github.com/o/r/pull/7/",
        "https://name:secret@github.com/o/r/pull/7.diff",
        "https://github.com/o/r/pull/7/commits/pull/8",
    ] {
        check(url, ForgeKind::GitHub, "https://github.com", "o/r");
    }
    check("http://h:81/pull/7/pull/7", ForgeKind::GitHub, "http://h:81", "pull/7");
    check("https://h/a/b/c/-/merge_requests/7/diffs", ForgeKind::GitLab, "https://h", "a/b/c");
    check("https://h/a/b/merge_requests/7", ForgeKind::GitLab, "https://h", "a/b");
    check("https://git.example/lab/a/b/-/merge_requests/7", ForgeKind::GitLab, LAB, "a/b");
    check("https://h/tea/o/r/pulls/7/files", ForgeKind::Gitea, "https://h/tea", "o/r");
    let overview = "https://h/bb/projects/P/repos/r/pull-requests/7/overview";
    check(overview, ForgeKind::Bitbucket, "https://h/bb", "P/r");
    check("https://h/users/u/repos/r/pull-requests/7", ForgeKind::Bitbucket, "https://h", "~u/r");
}

#[test]
fn each_form_of_an_azure_or_bitbucket_cloud_url_is_read() {
    let cloud = "https://bitbucket.org/w/r/pull-requests/7/diff";
    check(cloud, ForgeKind::BitbucketCloud, "https://bitbucket.org", "w/r");
    let hosted = "https://dev.azure.com";
    for (url, server, project) in [
        ("dev.azure.com/o/My%20Shop/_git/r/pullrequest/7?_a=files", hosted, "o/My Shop/r"),
        ("dev.azure.com/o/_git/r/pullrequest/7", hosted, "o/r/r"),
        ("o.visualstudio.com/DefaultCollection/p/_git/r/pullrequest/7", hosted, "o/p/r"),
        ("o.visualstudio.com/_git/r/pullrequest/7", hosted, "o/r/r"),
        ("h/tfs/Main/p/_git/r/pullrequest/7", "https://h", "tfs/Main/p/r"),
        ("h/tfs/Main/_git/r/pullrequest/7", "https://h", "tfs/Main/r/r"),
    ] {
        check(url, ForgeKind::Azure, server, project);
    }
}

#[test]
fn what_is_no_pull_request_is_refused_without_its_password() {
    for url in [
        "",
        "https://",
        "https://name:secret@github.com/o/r",
        "https://github.com/o/r/issues/7?token=secret",
        "https://github.com/o/r/pull/0",
        "https://github.com/o/r/pull/+7",
        "https://github.com/o/r/pull/99999999999999999999",
        "https://github.com/o/r%2f..%2fx/pull/7",
        "ftp://name:secret@github.com/o/r/pull/7",
        "https://h/a/-/merge_requests/7",
        "https://dev.azure.com/o/p%2f..%2fx/_git/r/pullrequest/7",
        "https://dev.azure.com/o/p%1b/_git/r/pullrequest/7",
    ] {
        let failure = parse(url).unwrap_err();
        assert!(failure.message.contains("is not a pull request's URL"), "{url}: {failure}");
        assert!(!failure.message.contains("secret"), "{failure}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_address_survives_its_own_url(
        forge in prop::sample::select(&ForgeKind::ALL[..]),
        server in "https?://[a-z]{1,8}\\.example(:[1-9][0-9]{3})?",
        owner in "pull|pulls|projects|repos|[A-Za-z0-9][A-Za-z0-9_.-]{0,8}",
        name in "pull|merge_requests|7|[A-Za-z0-9_][A-Za-z0-9_.-]{0,8}",
        number in 1..u64::MAX,
        tab in "(/files|/diffs|/overview|/)?(\\?w=1)?(#note_3)?",
    ) {
        let projects = [format!("{owner}/{name}"), format!("org/{owner}/{name}")];
        let project = projects.into_iter().find(|path| forge.forge().is_project(path)).unwrap();
        let address = Address { forge, server, project, number };
        prop_assert_eq!(parse(&(address.url() + &tab)), Ok(address));
    }

    #[test]
    fn whatever_is_read_stays_on_the_host_that_was_named(
        path in "(/(pull|pulls|merge_requests|-|7|\\.\\.|%2e%2e|@x|\\\\|a|\\PC{0,3})){0,7}",
    ) {
        if let Ok(address) = parse(&format!("https://h.example{path}")) {
            let git = Url::parse(&address.git_url()).unwrap();
            prop_assert_eq!(git.host_str(), Some("h.example"));
            prop_assert_eq!(address.clone().checked(), Ok(address));
        }
    }
}

#[test]
fn every_way_of_writing_a_remote_names_the_same_repository() {
    let remotes: [(&str, &[&str]); 3] = [
        (
            "github.com/o/r/pull/7",
            &[
                "https://github.com/o/r",
                "https://name:secret@GitHub.com/o/r.git/",
                "https://www.github.com/o/r",
                "git@github.com:o/r.git",
                "github.com:/o/r",
                "ssh://git@ssh.github.com:443/o/r.git",
            ],
        ),
        ("gitlab.com/o/r/-/merge_requests/7", &["ssh://git@altssh.gitlab.com:443/o/r.git"]),
        (
            "h/bb/projects/P/repos/r/pull-requests/7",
            &["https://h/bb/scm/p/r.git", "ssh://git@h:7999/p/r.git"],
        ),
    ];
    for (url, remotes) in remotes {
        for remote in remotes {
            assert!(parse(url).unwrap().is_remote(remote), "{remote}");
        }
        assert!(!parse(url).unwrap().is_remote("https://elsewhere.example/o/r"));
    }
}

fn found(query: &RequestQuery, variables: Variables) -> Result<String> {
    match with(variables, |given| find(query, given.settings, given.env))? {
        FoundRequest::At(address) => Ok(address.url()),
        FoundRequest::Unnamed(failure) => Err(failure),
        FoundRequest::Nothing => Ok(String::new()),
    }
}

fn number_seven(origin: &str, variables: Variables) -> Result<String> {
    let query = RequestQuery { named: Some("#7"), origin: Some(origin), ..RequestQuery::default() };
    found(&query, variables)
}

#[test]
fn a_number_is_read_against_origin() {
    for (origin, url) in [
        ("git@github.com:o/r.git", "https://github.com/o/r/pull/7"),
        ("https://gitlab.corp/a/b/c.git", "https://gitlab.corp/a/b/c/-/merge_requests/7"),
        ("https://gitlab.corp/scm/b/c.git", "https://gitlab.corp/scm/b/c/-/merge_requests/7"),
        ("https://x/bb/scm/p/r.git", "https://x/bb/projects/p/repos/r/pull-requests/7"),
        ("git@bitbucket.org:w/r.git", "https://bitbucket.org/w/r/pull-requests/7"),
        ("http://bitbucket.org/w/r", "https://bitbucket.org/w/r/pull-requests/7"),
        (
            "git@ssh.dev.azure.com:v3/o/A%20B/r",
            "https://dev.azure.com/o/A%20B/_git/r/pullrequest/7",
        ),
        ("https://o@dev.azure.com/o/p/_git/r", "https://dev.azure.com/o/p/_git/r/pullrequest/7"),
        ("https://o.visualstudio.com/p/_git/r", "https://dev.azure.com/o/p/_git/r/pullrequest/7"),
        ("ssh://x:22/tfs/c/p/_git/r", "https://x/tfs/c/p/_git/r/pullrequest/7"),
        ("https://codeberg.org/o/r", "https://codeberg.org/o/r/pulls/7"),
        ("ssh://git@h:2222/o/r.git", "http://h:3000/tea/o/r/pulls/7"),
    ] {
        let found = number_seven(origin, &[("GITEA_SERVER_URL", "http://h:3000/tea")]);
        assert_eq!(found.unwrap(), url);
    }
}

#[test]
fn an_origin_that_gives_nothing_away_asks_for_the_url() {
    for (origin, why) in [("git@x:o/r", "`x`, an unknown forge"), ("/srv/r", "no `origin`")] {
        let failure = number_seven(origin, &[]).unwrap_err();
        assert!(failure.message.contains(why), "{failure}");
    }
}

/// The API URL and the token that requests for this pull request URL would use.
fn route(url: &str, tokens: Variables, variables: Variables) -> String {
    let Account { api, token, .. } = with(&[tokens, variables].concat(), |given| {
        let address = Address::parse(url, given).unwrap();
        address.account(given).unwrap()
    });
    format!("{api} {}", token.as_ref().map_or("none", |token| token.secret.expose()))
}

#[test]
fn with_no_server_named_tokens_go_to_the_public_forges_alone() {
    for (url, expected) in [
        ("https://github.com/o/r/pull/1", "https://api.github.com hub"),
        ("http://github.com/o/r/pull/1", "http://github.com/api/v3 none"),
        ("https://github.com.example/o/r/pull/1", "https://github.com.example/api/v3 none"),
        ("https://github.com@h/o/r/pull/1", "https://h/api/v3 none"),
        ("https://gitlab.com/o/r/-/merge_requests/1", "https://gitlab.com/api/v4 lab"),
        ("https://gitlab.com:8443/o/r/merge_requests/1", "https://gitlab.com:8443/api/v4 none"),
        ("https://h/o/r/pulls/1", "https://h/api/v1 none"),
        ("https://bitbucket.org/w/r/pull-requests/1", "https://api.bitbucket.org/2.0 cloud"),
        ("https://h/w/r/pull-requests/1", "https://h/api/2.0 none"),
        ("https://dev.azure.com/o/p/_git/r/pullrequest/1", "https://dev.azure.com/o pat"),
        ("https://h/c/p/_git/r/pullrequest/1", "https://h/c none"),
        ("https://h/projects/P/repos/r/pull-requests/1", "https://h/rest/api/latest none"),
    ] {
        assert_eq!(route(url, TOKENS, &[]), expected);
    }
}

#[test]
fn a_named_server_takes_the_token_from_the_public_one() {
    let route = |url, api| route(url, TOKENS, &[("GITHUB_API_URL", api)]);
    assert_eq!(route("h/o/r/pull/1", "https://H/api/v3/"), "https://h/api/v3 hub");
    assert_eq!(route("h/o/r/pull/1", "https://h"), "https://h hub");
    assert_eq!(route("github.com/o/r/pull/1", "https://h/api/v3"), "https://api.github.com none");
    let hosted = "https://api.corp.ghe.com";
    assert_eq!(route("corp.ghe.com/o/r/pull/1", hosted), "https://api.corp.ghe.com hub");
}

#[test]
fn a_jobs_token_stays_with_the_server_that_runs_the_job() {
    let gitea = [("GITEA_ACTIONS", "true"), ("GITHUB_SERVER_URL", "https://h")];
    let token = &TOKENS[..1];
    assert_eq!(route("https://h/o/r/pulls/1", token, &gitea), "https://h/api/v1 hub");
    assert_eq!(route("github.com/o/r/pull/1", token, &gitea), "https://api.github.com none");
    let gitlab = [("CI_JOB_TOKEN", "job"), ("CI_SERVER_URL", "https://h")];
    let public = "https://gitlab.com/o/r/-/merge_requests/1";
    assert_eq!(route(public, token, &gitlab), "https://gitlab.com/api/v4 none");
}

#[test]
fn an_azure_job_gives_its_token_only_where_it_is_defined_and_only_to_its_server() {
    let url = "dev.azure.com/o/p/_git/r/pullrequest/1";
    let route = |token, collection| {
        route(url, &[("SYSTEM_ACCESSTOKEN", token)], &[("SYSTEM_COLLECTIONURI", collection)])
    };
    assert_eq!(route("a.b.c", "https://o.visualstudio.com/"), "https://dev.azure.com/o a.b.c");
    assert_eq!(route("a.b.c", "https://h/tfs/Main/"), "https://dev.azure.com/o none");
    assert_eq!(route("$(Token)", "https://dev.azure.com/o/"), "https://dev.azure.com/o none");
}

#[test]
fn another_forges_runbook_in_a_pipeline_names_the_right_one() {
    let pipelines =
        [("BITBUCKET_BUILD_NUMBER", "3"), ("BITBUCKET_WORKSPACE", "w"), ("BITBUCKET_PR_ID", "7")];
    let query = RequestQuery { runbook: "bitbucket_pr_review", ..RequestQuery::default() };
    let hint = found(&query, &pipelines).unwrap_err().hint.unwrap();
    assert!(hint.contains("`--runbook bitbucket_cloud_pr_review`"), "{hint}");
}
