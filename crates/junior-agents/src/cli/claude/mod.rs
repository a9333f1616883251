//! Claude Code: `claude -p`, with its events as JSON lines.

mod events;

use junior_base::{Failure, Result};
use junior_harness::{Request, schema};
use serde::Deserialize;
use serde_json::json;

use super::invocation::{Invocation, MAX_ARGUMENT_BYTES, RunSetting, ensure_fits};
use super::probe::{CliVersion, Probe};
use super::{AgentOptions, CliSpec};

pub(super) const CLI: CliSpec = CliSpec {
    name: "claudecode",
    title: "Claude Code",
    efforts: &["low", "medium", "high", "xhigh", "max"],
    has_fast_mode: false,
    variables: &["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
    program: "claude",
    oldest: CliVersion(2, 1, 307),
    install: "`npm install -g @anthropic-ai/claude-code@latest`",
    log_in: "run `claude auth login`, or set `ANTHROPIC_API_KEY`",
    model_of: |provider, name| (provider == "anthropic").then(|| name.into()),
    login,
    key_variables,
    own_variables: |_| Ok(Vec::new()),
    own_arguments: |_| Ok(Vec::new()),
    invocation,
    exits_with_http_status: false,
    on_event: events::on_event,
};

const MAX_MESSAGE_BYTES: usize = 10_000_000;

/// What `claude auth status` prints.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuthStatus {
    auth_method: String,
}

fn login(probe: &Probe<'_>) -> Result<Option<String>> {
    let finished = probe.ask(&["auth", "status"])?;
    // The exit status says whether there is a login. The method is only shown.
    let status = serde_json::from_slice::<AuthStatus>(&finished.stdout);
    let method =
        status.map_or_else(|_| "its own login".into(), |it| it.auth_method.replace('_', " "));
    Ok(finished.status.success().then_some(method))
}

fn key_variables(options: &AgentOptions) -> Vec<(&'static str, String)> {
    let Some(spare) = &options.anthropic else { return Vec::new() };
    let server = spare.base_url.clone().map(|url| ("ANTHROPIC_BASE_URL", url));
    [("ANTHROPIC_API_KEY", spare.key.expose().into())].into_iter().chain(server).collect()
}

fn invocation(request: &Request, setting: &RunSetting<'_>) -> Result<Invocation> {
    let (options, message) = (setting.options, &request.user_message);
    ensure_fits(CLI.title, message.len(), MAX_MESSAGE_BYTES, "bytes")?;
    let schema = schema::plain(&request.schema).to_string();
    if schema.len() > MAX_ARGUMENT_BYTES {
        return Err(Failure::usage("the schema is too long for Claude Code's command line")
            .hint(format!("keep it under {MAX_ARGUMENT_BYTES} bytes, or use another harness")));
    }
    let mut run = Invocation {
        // Add a space, because Claude Code reads a message that starts with `/` as a command.
        input: if message.starts_with('/') { format!(" {message}") } else { message.clone() },
        ..Invocation::default()
    };
    run.set([
        // Otherwise an `@path` in the diff would send that file to the model.
        ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
        // With `--add-dir .`, this loads the copy's `CLAUDE.md` but none from the folders above it.
        ("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1"),
        ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
        ("MAX_STRUCTURED_OUTPUT_RETRIES", "2"),
    ]);
    run.args(["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]);
    run.args(["--json-schema", &schema]);
    if let Some(prompt) = &request.system_prompt {
        run.file("--append-system-prompt-file", setting, "system-prompt.md", prompt.clone());
    }
    run.option("--model", options.model.as_deref());
    run.option("--effort", options.effort.as_deref());
    // Load only the user's settings, which hold the login. The project's settings would run its
    // hooks and MCP servers.
    run.args(["--setting-sources", "user", "--strict-mcp-config", "--disable-slash-commands"]);
    run.args(["--add-dir", ".", "--permission-mode", "dontAsk"]);
    if options.allow_commands {
        run.args([
            "--tools",
            "Read,Grep,Glob,Bash,Edit,Write",
            "--allowedTools",
            "Bash,Edit(./**)",
        ]);
    } else {
        run.args(["--tools", "Read,Grep,Glob"]);
    }
    let guards = json!({
        "disableAllHooks": true,
        "permissions": {"blockReadsOutsideWorkingDirectories": true},
    });
    run.args(["--settings", &guards.to_string()]);
    Ok(run)
}
