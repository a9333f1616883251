//! Access control for the page's server, and what it serves.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::page::Page;
use crate::project::Project;

#[test]
fn every_request_needs_the_token_our_host_and_our_origin() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    let (token, host) = (&page.token, format!("host: {}", page.host));
    let port = page.host.strip_prefix("127.0.0.1:").unwrap();
    let finish = json!({"ending": "approve", "undecided": true}).to_string();
    let kind = "content-type: application/json";

    for (method, path) in [
        ("GET", ""),
        ("GET", "page.js"),
        ("GET", "api/change"),
        ("GET", "api/events"),
        ("POST", "api/finish"),
    ] {
        let body = if method == "POST" { finish.as_str() } else { "" };
        let status = |root: &str, headers: &[&str]| {
            page.raw(&format!("{method} {root}{path}"), &[headers, &[kind]].concat(), body).status
        };
        for root in [
            "/".to_owned(),
            format!("/{}/", &token[1..]),
            format!("/{token}0/"),
            format!("//{token}/"),
        ] {
            assert_eq!(status(&root, &[&host]), 403, "{root}{path}");
        }
        let root = format!("/{token}/");
        for other in
            [format!("host: other.test:{port}"), "host: 127.0.0.1:1".into(), "x: none".into()]
        {
            assert_eq!(status(&root, &[&other]), 403, "{other} {path}");
        }
        for other in ["http://other.test", "http://127.0.0.1:1", "null", ""] {
            assert_eq!(status(&root, &[&host, &format!("origin: {other}")]), 403, "{other} {path}");
        }
    }
    assert_eq!(page.progress()["ended"], Value::Null);
    assert_eq!(
        page.raw(&format!("GET /{token}/"), &[&format!("host: localhost:{port}")], "").status,
        200
    );
    assert_ne!(Page::open(&project, "").token, *token);
}

#[test]
fn the_page_is_in_the_binary_and_may_load_nothing_else() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    let get = |path: &str| {
        page.raw(&format!("GET /{}{path}", page.token), &[&format!("host: {}", page.host)], "")
    };

    let index = get("/");
    assert!(String::from_utf8_lossy(&index.body).contains("src=\"./page.js\""));
    for rule in
        ["default-src 'none'", "script-src 'self' 'wasm-unsafe-eval';", "frame-ancestors 'none'"]
    {
        assert!(index.head.contains(rule), "{}", index.head);
    }
    assert!(!index.head.contains("access-control") && !index.head.contains("set-cookie"));
    for packed in [get("/page.js"), get("/page.css")] {
        assert!(
            packed.head.contains("content-encoding: gzip")
                && packed.body.starts_with(&[0x1f, 0x8b])
        );
    }
    assert!(String::from_utf8_lossy(&get("/licenses").body).contains("@pierre/diffs"));
    assert_eq!((get("").status, get("/cart.py").status), (307, 404));
}

#[test]
fn only_files_of_the_project_are_served() {
    let project = Project::with_change();
    let outside = project.home().join("outside.txt");
    std::fs::write(&outside, "private").unwrap();
    project.write(".gitignore", "ignored.txt\n").write("ignored.txt", "private");
    #[cfg(unix)]
    project.link("link", &outside).link("folder", project.home());

    for source in ["uncommitted", "branch"] {
        let page = Page::open(&project, &format!("--source {source}"));
        assert_eq!(page.get("file?change=1&side=new&path=README.md"), "A shop.\n");
        let up = format!("../{}/outside.txt", project.home().file_name().unwrap().display());
        for path in
            ["ignored.txt", ".git/config", "folder/outside.txt", &up, outside.to_str().unwrap(), ""]
        {
            for side in ["new", "old"] {
                let request = format!("GET file?change=1&side={side}&path={path}");
                page.refuses(&request, &Value::Null, "is not a text file of this project");
            }
        }
        let link = page.send("GET file?change=1&side=new&path=link", &Value::Null);
        assert_ne!(link.json(), "private");
    }
}

#[test]
fn a_bad_request_is_told_what_is_wrong() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    page.refuses("GET patches?change=1&files=x", &Value::Null, "`files` is numbers");
    page.refuses("GET patches?change=1&files=9", &Value::Null, "no such file");
    page.refuses("GET patches?change=7&files=0", &Value::Null, "another diff");
    page.refuses("GET file", &Value::Null, "missing field `change`");
    page.refuses("PATCH draft", &json!({"runs": []}), "unknown field `runs`");
    page.refuses("POST runs", &json!({"agent": "shell"}), "unknown variant `shell`");
    page.refuses("POST runs", &json!({"agent": "review", "command": "ls"}), "unknown field");
    page.refuses("POST runs/job-9/cancel", &Value::Null, "there is no run `job-9`");
    page.refuses("PUT fixes/unknown", &Value::Null, "no fix");
    page.refuses("PUT change", &json!({}), "name either");
    page.refuses("POST post", &json!({"undecided": true}), "not a pull request's");
}

#[test]
fn a_port_can_be_named_and_one_in_use_is_a_usage_error() {
    let project = Project::with_change();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    project.junior(&format!("ui --port {port}")).exits(2).says(&format!("port {port} is in use"));
}

#[cfg(unix)]
#[test]
fn the_browser_is_given_a_private_file_and_not_the_token() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::with_change();
    let (browser, log) = (project.home().join("browser"), project.home().join("browser.log"));
    project.write(
        &browser,
        "#!/bin/sh\necho noise\necho \"$@\" > \"$0.new\"\nmv \"$0.new\" \"$0.log\"\n",
    );
    project.make_executable(&browser);
    let project = project.env("BROWSER", &browser);
    let page = Page::of(project.spawn("ui"));
    junior_testkit::http::wait_until("the browser starts", || log.exists());

    let argument = project.read(&log);
    let file = std::path::Path::new(argument.trim());
    assert!(!argument.contains(&page.token));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert!(project.read(file).contains(&format!("url=http://{}/{}/", page.host, page.token)));
    assert_eq!(page.finish("approve").exits(0).stdout, "");
    assert!(!file.exists());
}

#[test]
fn without_a_browser_the_page_is_still_served() {
    let project = Project::with_change().env("BROWSER", "no-such-browser");
    let page = Page::of(project.spawn("ui --quiet"));
    page.finish("approve").exits(0).says("cannot open a browser").says("open the address yourself");
}

#[test]
fn a_tab_with_an_old_address_gets_a_page_that_says_what_to_do() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    let host = format!("host: {}", page.host);
    let reply = page.raw("GET /0123/", &[&host, "accept: text/html,*/*"], "");
    assert!(reply.status == 403 && reply.head.contains("content-type: text/html"));
    assert!(String::from_utf8(reply.body).unwrap().contains("Open the whole address"));
    assert!(page.raw("GET /0123/api/change", &[&host], "").json()["hint"].is_string());
}
