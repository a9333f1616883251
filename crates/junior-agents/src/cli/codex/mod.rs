//! Codex: `codex exec`, in a sandbox that sees the copy and the system's programs.

mod events;
mod setup;

use junior_base::Result;
use junior_harness::{Request, schema};
use serde_json::Value;

use super::invocation::{Invocation, MAX_ARGUMENT_BYTES, RunSetting, ensure_fits};
use super::probe::CliVersion;
use super::{CliSpec, text_of};

pub(super) const CLI: CliSpec = CliSpec {
    name: "codex",
    title: "Codex",
    efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"],
    has_fast_mode: true,
    variables: &["CODEX_API_KEY", "OPENAI_API_KEY"],
    program: "codex",
    oldest: CliVersion(0, 158, 0),
    install: "`npm install -g @openai/codex@latest`",
    log_in: "run `codex login`, or set `OPENAI_API_KEY`",
    model_of: |provider, name| (provider == "openai").then(|| name.into()),
    login: setup::login,
    key_variables: setup::key_variables,
    own_variables: |_| Ok(Vec::new()),
    own_arguments: setup::own_arguments,
    invocation,
    exits_with_http_status: false,
    on_event: events::on_event,
};

const MAX_MESSAGE_CHARS: usize = 1 << 20;
/// Features that load code or tools from outside the sandbox.
const DISABLED_FEATURES: [&str; 4] = ["plugins", "apps", "hooks", "shell_snapshot"];
const GUARDS: [&str; 8] = [
    r#"approval_policy="never""#,
    r#"web_search="disabled""#,
    r#"shell_environment_policy.inherit="core""#,
    // A login shell would bring back the tokens that the user's profile exports.
    "allow_login_shell=false",
    "notify=[]",
    // Read only the copy's `AGENTS.md`: none from the folders above it, and no fallback names.
    "project_root_markers=[]",
    "project_doc_fallback_filenames=[]",
    r#"default_permissions="junior""#,
];

fn invocation(request: &Request, setting: &RunSetting<'_>) -> Result<Invocation> {
    let options = setting.options;
    let mut run = Invocation::default();
    run.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
    run.file(
        "--output-schema",
        setting,
        "schema.json",
        schema::strict(&request.schema).to_string(),
    );
    run.option("--model", options.model.as_deref());
    let mut config = Vec::new();
    config.extend(options.effort.iter().map(|e| format!("model_reasoning_effort={}", toml(e))));
    config.extend(options.fast.then(|| r#"service_tier="fast""#.into()));
    config.extend(GUARDS.map(String::from));
    config.push(format!("permissions.junior.filesystem={}", file_system(setting)));
    let mut message = request.user_message.clone();
    if let Some(prompt) = &request.system_prompt {
        match toml(prompt) {
            quoted if quoted.len() <= MAX_ARGUMENT_BYTES => {
                config.push(format!("developer_instructions={quoted}"));
            }
            // The prompt is too long for an argument. Passing it in a file would replace Codex's
            // own system prompt, so it goes in the message.
            _ => message = format!("{prompt}\n\n{message}"),
        }
    }
    ensure_fits(CLI.title, message.chars().count(), MAX_MESSAGE_CHARS, "characters")?;
    // Ignore the user's rules, because a command that a rule allows runs outside the sandbox.
    run.args(["--ignore-rules"]);
    run.args(DISABLED_FEATURES.iter().flat_map(|feature| ["--disable", feature]));
    run.args(config.iter().flat_map(|entry| ["-c", entry]));
    run.args(setting.own_arguments);
    if request.system_prompt.is_none() && fits_an_argument(&message) {
        run.args(["--", &message]);
    } else {
        run.args(["-"]);
        run.input = message;
    }
    Ok(run)
}

/// The paths that the sandbox may read or write, as a TOML table. `--sandbox read-only` is not used
/// because it exposes the whole disk.
fn file_system(setting: &RunSetting<'_>) -> String {
    let (copy, temporary) = (text_of(setting.copy), text_of(setting.temporary));
    let entries = if setting.options.allow_commands {
        // Tests need their toolchains, which may be anywhere.
        vec![(":root".into(), "read"), (copy, "write"), (temporary, "write")]
    } else {
        let installed = setting.program.map(setup::installation).unwrap_or_default();
        let readable = [":minimal".into(), copy].into_iter();
        readable.chain(installed.iter().map(|path| text_of(path))).map(|p| (p, "read")).collect()
    };
    let entries = entries.iter().map(|(path, access)| format!("{}={}", toml(path), toml(access)));
    format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
}

fn fits_an_argument(message: &str) -> bool {
    // An npm shim on Windows is a batch file, which takes no line break.
    let breaks_the_line = message.contains('\0') || (cfg!(windows) && message.contains('\n'));
    message.len() <= MAX_ARGUMENT_BYTES && message != "-" && !breaks_the_line
}

/// Quotes `text` as a TOML string. JSON's escapes are valid in TOML, but DEL must be escaped too.
fn toml(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', r"\u007F")
}
