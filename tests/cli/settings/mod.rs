//! Flags, variables and config files, and the commands that show and write them.

mod commands;
mod completions;
mod files;
mod names;
#[cfg(unix)]
mod wizard;

use junior_settings::yaml;
use serde_json::Value;

use crate::project::{Project, Run};

pub(crate) const USER_FILE: &str = ".config/junior/settings.yaml";

/// The settings that a run of `config show` printed, as JSON.
#[track_caller]
fn shown(run: &Run) -> Value {
    yaml::parse(&run.exits(0).stdout).unwrap().to_json()
}

pub(crate) fn write_at_home(project: &Project, path: &str, contents: impl AsRef<[u8]>) {
    let path = project.home().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

/// The system prompt and the user message of a run of `dry-run --format json`.
#[track_caller]
pub(crate) fn sent(run: &Run) -> String {
    let request = run.exits(0).json();
    let text = |key: &str| request[key].as_str().unwrap_or_default().to_owned();
    format!("{}\n{}", text("system_prompt"), text("user_message"))
}

/// A project whose dry runs need no server.
pub(crate) fn offline(project: Project) -> Project {
    project.env("HARNESS", "api").env("MODEL", "m").env("JUNIOR_BASE_URL", "http://127.0.0.1:9/v1")
}

/// The ways that editors and shells save one text.
pub(crate) fn ways_to_save(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.trim_end().into(), windows.into_bytes(), utf16]
}
