//! The changes that are measured, and answers that fit them. Each is a branch off `main`.

use std::fmt::Write;
use std::time::Duration;

use junior_testkit::repo::Repo;
use serde_json::{Value, json};

/// The project's own example: four files and about 400 added lines.
pub(crate) fn example() -> Repo {
    let repo = Repo::without_git();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop.sh");
    assert!(repo.command("sh").arg(script).arg(repo.path()).output().unwrap().status.success());
    repo
}

pub(crate) fn path(file: usize) -> String {
    format!("src/area{}/module{file}.py", file / 50)
}

pub(crate) fn changed_line(file: usize, line: usize) -> String {
    format!("value_{line} = checked(request.field_{file}, limit={line})")
}

/// Files of `lines` lines each, in which every tenth line is rewritten.
pub(crate) fn edits(files: usize, lines: usize) -> Repo {
    let repo = Repo::new();
    let write_all = |is_changed: fn(usize) -> bool| {
        for file in 0..files {
            let mut text = String::new();
            for line in 1..=lines {
                let _ = if is_changed(line) {
                    writeln!(text, "{}", changed_line(file, line))
                } else {
                    writeln!(text, "value_{line} = request.field_{file} + {line}")
                };
            }
            repo.write(path(file), text);
        }
    };
    repo.git(&["config", "gc.auto", "0"]);
    write_all(|_| false);
    repo.commit("Start");
    repo.branch("feature");
    write_all(|line| line % 10 == 0);
    repo.commit("Check every field");
    repo.git(&["gc", "--quiet"]);
    // Git reads again every file that is as new as the index, to the second. In a checkout that
    // someone works in, few files are.
    std::thread::sleep(Duration::from_secs(1));
    repo.git(&["status"]);
    repo
}

/// One file of a single line, beside a small one.
pub(crate) fn one_long_line(bytes: usize) -> Repo {
    let repo = edits(1, 40);
    repo.write("table.py", "0123456789".repeat(bytes / 10) + "\n").commit("Add a table");
    repo
}

pub(crate) fn diff_megabytes(repo: &Repo) -> f64 {
    repo.git_bytes(&["diff", "main...HEAD"]).len() as f64 / 1e6
}

/// An answer whose findings each miscount their line by three, so that each has to be looked for.
pub(crate) fn answer(places: impl IntoIterator<Item = (String, usize, String)>) -> Value {
    let finding = |(path, line, quote): (String, usize, String)| {
        json!({
            "file_path": path, "line_number": line + 3, "quote": quote, "category": "bug", "severity": "medium",
            "message": format!("The limit of {line} is not applied to this field."),
        })
    };
    json!({"comments": places.into_iter().map(finding).collect::<Vec<_>>(), "summary": "Reviewed.", "recommendation": "comment"})
}

pub(crate) fn place(file: usize, line: usize) -> (String, usize, String) {
    (path(file), line, changed_line(file, line))
}
