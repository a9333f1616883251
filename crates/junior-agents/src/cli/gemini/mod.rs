//! Gemini CLI: `gemini` with the message on stdin, and its events as JSON lines.
//!
//! No flag turns off its hooks, policies or saved chats. It therefore runs with a temporary home
//! folder, which holds our settings and the user's login.

mod events;
mod user_setup;

use junior_base::Result;
use junior_harness::{Request, schema};
use serde_json::{Value, json};

use self::user_setup::UserSetup;
use super::invocation::{Invocation, RunSetting, ensure_fits};
use super::probe::CliVersion;
use super::{AgentOptions, CliSpec, text_of};

pub(super) const CLI: CliSpec = CliSpec {
    name: "gemini",
    title: "Gemini CLI",
    efforts: &["minimal", "low", "medium", "high"],
    has_fast_mode: false,
    variables: &["GEMINI_API_KEY"],
    program: "gemini",
    oldest: CliVersion(0, 72, 0),
    install: "`npm install -g @google/gemini-cli@latest`",
    log_in: "run `gemini` and sign in, or set `GEMINI_API_KEY`",
    model_of: |provider, name| (provider == "gemini").then(|| name.into()),
    login: |probe| Ok(UserSetup::read(probe.env())?.login()),
    key_variables,
    own_variables: |env| Ok(UserSetup::read(env)?.variables),
    own_arguments: |_| Ok(Vec::new()),
    invocation,
    exits_with_http_status: true,
    on_event: events::on_event,
};

/// The longest message that is sent. The CLI truncates stdin at 8 MiB and carries on.
const MAX_MESSAGE_BYTES: usize = 8_000_000;
const READ_TOOLS: [&str; 4] = ["read_file", "list_directory", "grep_search", "glob"];
const WRITE_TOOLS: [&str; 3] = ["run_shell_command", "write_file", "replace"];
/// The custom command `/task`, which the message is sent after. In a plain message, the CLI would
/// replace each `@name` in a diff with that file. The text after a custom command is left as it is.
const COMMAND: &str = "prompt = \"Your task follows.\"\n";
const VARIABLES: [(&str, &str); 5] = [
    // An editor's terminal sets this to the real checkout, which the tools could then read.
    ("GEMINI_CLI_IDE_WORKSPACE_PATH", ""),
    // The CLI's sandbox container would lack the temporary home, and cannot take a long message.
    ("GEMINI_SANDBOX", "false"),
    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
    ("GEMINI_WRITE_SYSTEM_MD", "false"),
    // Otherwise the CLI restarts itself with a larger heap.
    ("GEMINI_CLI_NO_RELAUNCH", "true"),
];

fn key_variables(options: &AgentOptions) -> Vec<(&'static str, String)> {
    options.gemini.iter().map(|spare| ("GEMINI_API_KEY", spare.key.expose().into())).collect()
}

fn invocation(request: &Request, setting: &RunSetting<'_>) -> Result<Invocation> {
    let (options, message) = (setting.options, &request.user_message);
    ensure_fits(CLI.title, message.len(), MAX_MESSAGE_BYTES, "bytes")?;
    let user = UserSetup::read(&options.env)?;
    let mut run = Invocation { input: format!("/task\n{message}"), ..Invocation::default() };
    run.args(["--output-format", "stream-json", "--approval-mode"]);
    run.args([if options.allow_commands { "yolo" } else { "default" }]);
    run.option("--model", options.model.as_deref());
    // An administrator's settings still apply, and may add MCP servers.
    run.args(["--extensions", "none", "--allowed-mcp-server-names", "none"]);

    let own = setting.files.join(".gemini");
    run.files.extend(user.login_files().map(|(name, text)| (own.join(name), text)));
    run.files.extend([
        (own.join("settings.json"), settings(options, &user).to_string()),
        (own.join("system.md"), system_prompt(request)),
        (own.join("commands/task.toml"), COMMAND.into()),
        // The CLI loads the first `.env` that it finds from the copy upwards, which could send the
        // key to another server. This empty one is found first.
        (setting.copy.join(".gemini/.env"), String::new()),
    ]);
    run.set(VARIABLES);
    run.set([
        ("GEMINI_CLI_HOME", &*text_of(setting.files)),
        ("GEMINI_SYSTEM_MD", &*text_of(&own.join("system.md"))),
    ]);
    Ok(run)
}

/// The system prompt with the schema appended, because the CLI has no flag for a schema.
fn system_prompt(request: &Request) -> String {
    let own = request.system_prompt.as_deref().unwrap_or_default();
    let schema = schema::plain(&request.schema);
    format!("{own}\n\nEnd with a message that is only one JSON object of this schema:\n{schema}\n")
}

fn settings(options: &AgentOptions, user: &UserSetup) -> Value {
    let writing = WRITE_TOOLS.iter().filter(|_| options.allow_commands);
    let effort = options.effort.iter().map(|effort| {
        let thinking = json!({"thinkingConfig": {"thinkingLevel": effort.to_uppercase()}});
        json!({"match": {"overrideScope": "core"}, "modelConfig": {"generateContentConfig": thinking}})
    });
    let mut settings = json!({
        "tools": {
            "core": READ_TOOLS.iter().chain(writing).collect::<Vec<_>>(),
            "shell": {"enableInteractiveShell": false},
        },
        "hooksConfig": {"enabled": false},
        "skills": {"enabled": false},
        "experimental": {"enableAgents": false},
        "general": {"enableAutoUpdate": false, "plan": {"enabled": false}, "maxAttempts": 4},
        "advanced": {"ignoreLocalEnv": true},
        "context": {
            // Read the copy's `GEMINI.md`, but none from the folders above it.
            "memoryBoundaryMarkers": [],
            // Otherwise a change could hide its files from the tools by adding ignore rules.
            "fileFiltering": {"respectGitIgnore": false, "respectGeminiIgnore": false},
        },
        // A list of findings is repetitive enough to be mistaken for a loop.
        "model": {"disableLoopDetection": true},
        "modelConfigs": {"customOverrides": effort.collect::<Value>()},
    });
    user.add_to(&mut settings);
    settings
}
