//! The changes and diffs that the server gives the page.

use serde_json::{Value, json};

use super::page::Page;
use crate::project::{CART, Project};

#[test]
fn files_come_in_the_order_of_a_tree_with_their_hunks() {
    let project = Project::with_change();
    project
        .write("a.txt", "a\n")
        .write("é x/파일.md", "b\n")
        .write("src/z.rs", "c\n")
        .commit("More");
    let page = Page::open(&project, "");
    assert_eq!(page.paths(), ["src/z.rs", "é x/파일.md", "a.txt", "cart.py"]);
    assert_eq!(
        page.get("patches?change=1&files=2,1"),
        json!(["@@ -0,0 +1 @@\n+a\n", "@@ -0,0 +1 @@\n+b\n"])
    );
    let change = page.get("change");
    assert_eq!(
        [&change["source"], &change["branch"], &change["base"]],
        ["branch", "feature", "main"]
    );
}

#[test]
fn the_diff_type_and_the_base_can_be_switched() {
    let project = Project::with_change();
    project.git(&["branch", "earlier"]);
    project.write("last.txt", "1\n").commit("Last");
    project.write("staged.txt", "2\n").stage().write("new.txt", "3\n");
    let page = Page::open(&project, "");
    assert!(page.get("branches").as_array().unwrap().contains(&json!("earlier")));
    for (choice, paths) in [
        (json!({"source": "staged"}), &["staged.txt"][..]),
        (json!({"source": "unstaged"}), &["new.txt"]),
        (json!({"source": "uncommitted"}), &["new.txt", "staged.txt"]),
        (json!({"source": "commit"}), &["last.txt"]),
        (json!({"source": "branch"}), &["cart.py", "last.txt"]),
        (
            json!({"source": "branch", "base": project.git(&["rev-parse", "earlier"]).trim()}),
            &["last.txt"],
        ),
        (
            json!({"source": "since-base", "base": "earlier"}),
            &["last.txt", "new.txt", "staged.txt"],
        ),
        (json!({"source": "branch"}), &["last.txt"]),
        (json!({"source": "since-base"}), &["last.txt", "new.txt", "staged.txt"]),
    ] {
        assert_eq!(page.ask("PUT change", &choice)["source"], choice["source"]);
        assert_eq!(page.paths(), paths, "{choice}");
    }
    page.refuses("PUT change", &json!({"source": "branch", "base": "mian"}), "`mian`");
    page.refuses("PUT change", &json!({"pull_request": "nonsense"}), "nonsense");
    assert_eq!(page.paths().len(), 3);
    assert_eq!(page.ask("PUT change", &json!({"source": "branch"}))["base"], "earlier");
}

#[test]
fn an_edit_makes_the_diff_stale_and_changes_only_its_own_digest() {
    let project = Project::with_change();
    project.write("a.txt", "a\n");
    let page = Page::open(&project, "--source since-base");
    let is_stale = || {
        page.ask("POST change/check", &Value::Null);
        page.progress()["stale"] == true
    };
    assert!(!is_stale());
    let before = page.get("change")["files"].clone();

    project.write("cart.py", format!("import os\n{CART}"));
    assert!(is_stale());
    // Until the refresh, whole files are those that the diff on the page was made from.
    assert_eq!(page.get("file?change=1&side=new&path=cart.py"), CART);

    project.stage();
    let after = page.ask("POST change/refresh", &Value::Null)["files"].clone();
    assert!(!is_stale());
    assert_eq!(before[0]["digest"], after[0]["digest"]);
    assert_ne!(before[1]["digest"], after[1]["digest"]);
}

#[test]
fn a_file_that_has_moved_on_is_rebuilt_from_its_hunks() {
    let numbered =
        |range: std::ops::Range<u32>| range.map(|n| n.to_string() + "\n").collect::<String>();
    let project = Project::new();
    project.write("n.txt", numbered(0..60)).commit("Numbers");
    let edited = [numbered(2..20), "new\n".into(), numbered(20..40), numbered(45..60)].concat();
    project.write("n.txt", &edited);
    let page = Page::open(&project, "");
    project.remove("n.txt");
    assert_eq!(page.get("file?change=1&side=new&path=n.txt"), edited);
}

#[test]
fn large_diffs_wait_for_a_click_and_huge_ones_are_refused() {
    let project = Project::new();
    project.write("README.md", "A shop.\n").commit("Start");
    project
        .write("a.txt", "line\n".repeat(10_001))
        .write("b.txt", "x".repeat(8_000_001))
        .write("c.bin", b"\0\x01");
    let page = Page::open(&project, "");
    let files = page.get("change")["files"].clone();
    assert_eq!(
        [&files[0]["load"], &files[1]["load"], &files[2]["kind"]],
        ["on_request", "never", "binary"]
    );
    assert_eq!(page.get("patches?change=1&files=0")[0].as_str().unwrap().lines().count(), 10_002);
    page.refuses("GET patches?change=1&files=1", &Value::Null, "over 8,000,000 bytes");
}

#[test]
fn no_change_is_a_page_and_no_repository_is_an_error() {
    let project = Project::new();
    project.write("README.md", "A shop.\n").commit("Start");
    let page = Page::open(&project, "");
    assert!(page.paths().is_empty());
    page.refuses("POST runs", &json!({"agent": "review"}), "no changes");

    project.junior("ui --no-open --source branch --target-branch mian").exits(2).says("`mian`");
    project.junior("ui --no-open last").exits(2).says("no run records");
    let folder = Project::from(junior_testkit::repo::Repo::without_git());
    folder.junior("ui --no-open").exits(2).says("not in a git repository");
}

#[test]
fn an_edit_that_the_diff_leaves_out_is_announced() {
    let project = Project::with_change();
    let page = Page::open(&project, "--source branch");
    let is_left_out = || {
        page.ask("POST change/check", &Value::Null);
        page.progress()["leaves_out_work"] == true
    };
    assert!(!is_left_out());
    project.write("cart.py", format!("import os\n{CART}"));
    assert!(is_left_out());
    page.choose("since-base");
    assert!(!is_left_out());
}

#[test]
fn each_diff_of_a_file_has_its_own_viewed_mark() {
    let project = Project::with_change();
    project.write("cart.py", format!("import os\n{CART}"));
    let page = Page::open(&project, "");
    let digest = |source| {
        page.choose(source);
        page.get("change")["files"][0]["digest"].clone()
    };
    let mark = |digest: Value| page.ask("PATCH draft", &json!({"viewed": {"cart.py": digest}}));
    let is_viewed = |source| digest(source) == page.get("draft")["viewed"]["cart.py"];
    mark(digest("branch"));
    mark(digest("uncommitted"));
    assert_eq!(["since-base", "uncommitted", "branch"].map(is_viewed), [false, true, true]);
    mark(Value::Null);
    assert_eq!(["branch", "uncommitted"].map(is_viewed), [false, true]);
}
