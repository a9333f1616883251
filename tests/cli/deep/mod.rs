//! Parts, passes, verification, the cache and the token budget.

mod cache;
mod parts;
mod profiles;
mod second_looks;

use junior_testkit::model_server::{ModelRequest, ModelServer};
use serde_json::Value;

use crate::project::{Project, finding, review};

/// A branch of `count` files, `f0.py` and on, with a size limit that fits one file in each part.
pub(crate) fn one_file_a_part(count: usize, server: &ModelServer) -> Project {
    let project = Project::new().served_by(server).env("MAX_DIFF_CHARS", "1000");
    project.write("shared.py", "LIMIT = 1\n").commit("Start");
    project.branch("feature");
    for number in 0..count {
        project.write(
            format!("f{number}.py"),
            format!("fault_{number} = 1 / 0\n{}", "padding = 0\n".repeat(40)),
        );
    }
    project.commit("Add the files");
    project
}

/// The number of the file whose diff a request holds.
pub(crate) fn file_in(request: &ModelRequest) -> usize {
    let text = request.user_text();
    text.split_once("+fault_").unwrap().1.split_once(' ').unwrap().0.parse().unwrap()
}

pub(crate) fn its_fault(request: &ModelRequest) -> Value {
    let number = file_in(request);
    let fault = finding(
        "medium",
        &format!("f{number}.py"),
        1,
        &format!("fault_{number} = 1 / 0"),
        "It divides by zero.",
    );
    review("comment", &[fault])
}

pub(crate) fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
