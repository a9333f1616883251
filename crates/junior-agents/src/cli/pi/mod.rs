//! pi: `pi -p`, with an extension that takes the answer and confines the tools.

mod events;

use junior_base::{Environment, Result};
use junior_harness::{Request, schema};
use serde_json::json;

use super::invocation::{Invocation, RunSetting};
use super::probe::{CliVersion, Probe};
use super::{AgentOptions, CliSpec};

pub(super) const CLI: CliSpec = CliSpec {
    name: "pi",
    title: "pi",
    efforts: &["off", "minimal", "low", "medium", "high", "xhigh", "max"],
    has_fast_mode: false,
    variables: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"],
    program: "pi",
    oldest: CliVersion(1, 0, 3),
    install: "`npm install -g @earendil-works/pi-coding-agent@latest` under Node 22.19 or later",
    log_in: "run `pi` and type `/login`, or set a provider's key such as `ANTHROPIC_API_KEY`",
    model_of: |provider, name| Some(format!("{}/{name}", own_name_of(provider))),
    login,
    key_variables,
    own_variables: |_| Ok(Vec::new()),
    own_arguments: |_| Ok(Vec::new()),
    invocation,
    exits_with_http_status: false,
    on_event: events::on_event,
};

const EXTENSION: &str = include_str!("../pi-extension.mts");
const NOTHING_ELSE: [&str; 6] = [
    "--no-approve",
    "--no-extensions",
    "--no-skills",
    "--no-prompt-templates",
    "--no-themes",
    "--no-context-files",
];
/// Tools that need another program, which pi would download: the tool, and that program's names.
const SEARCH_TOOLS: [(&str, &[&str]); 2] = [("grep", &["rg"]), ("find", &["fd", "fdfind"])];

/// pi's name for one of junior's providers.
fn own_name_of(provider: &str) -> &str {
    match provider {
        "gemini" => "google",
        "bedrock" => "amazon-bedrock",
        "vertex" => "google-vertex",
        "azure" => "azure-openai-responses",
        same => same,
    }
}

fn login(probe: &Probe<'_>) -> Result<Option<String>> {
    let finished = probe.ask(&[&NOTHING_ELSE[..], &["--offline", "--list-models"]].concat())?;
    // A table with the provider in its first column.
    let table = String::from_utf8_lossy(&finished.stdout);
    let rows = table.lines().skip_while(|line| !line.starts_with("provider")).skip(1);
    let mut providers: Vec<_> = rows.filter_map(|row| row.split_whitespace().next()).collect();
    providers.dedup();
    Ok((!providers.is_empty()).then(|| format!("models of {}", providers.join(", "))))
}

/// Passes junior's API keys to pi. A key for a gateway is withheld, because pi reads no base URL
/// from the environment and would send the key to the provider.
fn key_variables(options: &AgentOptions) -> Vec<(&'static str, String)> {
    [
        ("ANTHROPIC_API_KEY", &options.anthropic),
        ("OPENAI_API_KEY", &options.openai),
        ("GEMINI_API_KEY", &options.gemini),
    ]
    .into_iter()
    .filter_map(|(name, spare)| Some((name, spare.as_ref().filter(|s| s.base_url.is_none())?)))
    .map(|(name, spare)| (name, spare.key.expose().into()))
    .collect()
}

#[expect(clippy::unnecessary_wraps, reason = "the other CLIs have limits to refuse")]
fn invocation(request: &Request, setting: &RunSetting<'_>) -> Result<Invocation> {
    let options = setting.options;
    let mut run = Invocation { input: request.user_message.clone(), ..Invocation::default() };
    let mut tools = vec!["answer", "read", "ls"];
    for (tool, programs) in SEARCH_TOOLS {
        if programs.iter().any(|program| has_helper(program, &options.env)) {
            tools.push(tool);
        } else {
            run.warnings.push(format!("pi has no `{tool}` tool: install `{}`", programs[0]));
        }
    }
    if options.allow_commands {
        tools.extend(["bash", "edit", "write"]);
    }
    run.args(["-p", "--mode", "json", "--no-session"]);
    run.file("--extension", setting, "junior.mts", EXTENSION.into());
    let for_extension = json!({"schema": schema::plain(&request.schema), "tools": tools});
    run.files.push(("run.json".into(), for_extension.to_string()));
    if let Some(prompt) = &request.system_prompt {
        let prompt = format!("{prompt}\n\nFinish by calling the `answer` tool with your result.\n");
        run.file("--append-system-prompt", setting, "system-prompt.md", prompt);
    }
    run.option("--model", options.model.as_deref());
    run.option("--thinking", options.effort.as_deref());
    run.args(NOTHING_ELSE);
    run.args(["--tools", &tools.join(",")]);
    Ok(run)
}

/// Whether a program is on `PATH`, or pi has downloaded it before.
fn has_helper(program: &str, env: &Environment) -> bool {
    let own = env.path("PI_CODING_AGENT_DIR").or_else(|| Some(env.home()?.join(".pi/agent")));
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    env.find_program(program).is_some()
        || own.is_some_and(|own| own.join("bin").join(file).exists())
}

#[cfg(test)]
mod tests {
    use junior_base::Secret;

    use super::*;
    use crate::cli::SpareKey;

    #[test]
    fn each_provider_s_key_is_passed_on_unless_it_is_for_a_gateway() {
        let spare = |key: &str, base_url: Option<&str>| {
            Some(SpareKey { key: Secret::new(key), base_url: base_url.map(str::to_owned) })
        };
        let options = AgentOptions {
            anthropic: spare("a", None),
            openai: spare("o", Some("https://gateway.test")),
            gemini: spare("g", None),
            ..AgentOptions::default()
        };
        let expected = [("ANTHROPIC_API_KEY", "a".into()), ("GEMINI_API_KEY", "g".into())];
        assert_eq!(key_variables(&options), expected);
    }
}
