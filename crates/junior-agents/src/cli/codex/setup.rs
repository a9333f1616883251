//! Inspects the user's Codex set-up: its login, its installation, and the MCP servers and skills
//! that must be turned off for a review.

use std::fs;
use std::path::{Path, PathBuf};

use junior_base::{Environment, Failure, Result};
use serde::Deserialize;

use super::{DISABLED_FEATURES, toml};
use crate::cli::probe::Probe;
use crate::cli::{AgentOptions, text_of};

/// How deep Codex looks for skills.
const SKILL_DEPTH: usize = 6;

pub(super) fn login(probe: &Probe<'_>) -> Result<Option<String>> {
    // `codex login status` reports neither `CODEX_API_KEY` nor a custom provider.
    if probe.env().get("CODEX_API_KEY").is_some() {
        return Ok(Some("`CODEX_API_KEY`".into()));
    }
    let config =
        home(probe.env()).and_then(|home| fs::read_to_string(home.join("config.toml")).ok());
    if let Some(provider) = config.as_deref().and_then(own_provider) {
        return Ok(Some(format!("the provider `{provider}`")));
    }
    Ok(probe.ask(&["login", "status"])?.status.success().then(|| "its own login".into()))
}

/// Passes junior's OpenAI key as `CODEX_API_KEY`, because Codex ignores `OPENAI_API_KEY`.
pub(super) fn key_variables(options: &AgentOptions) -> Vec<(&'static str, String)> {
    options.openai.iter().map(|spare| ("CODEX_API_KEY", spare.key.expose().into())).collect()
}

/// Arguments that turn off the user's MCP servers and skills. The servers run outside the sandbox,
/// and a `$name` in a diff would send that skill to the model. Codex has no switch to turn them all
/// off, so each is listed.
pub(super) fn own_arguments(probe: &Probe<'_>) -> Result<Vec<String>> {
    let mut config = Vec::new();
    let servers = servers(probe)?;
    if !servers.is_empty() {
        let off = servers.iter().map(|name| format!("{}={{enabled=false}}", toml(name)));
        config.push(format!("mcp_servers={{{}}}", off.collect::<Vec<_>>().join(",")));
    }
    let skills = skills(probe.env());
    if !skills.is_empty() {
        let off = skills.iter().map(|at| format!("{{path={},enabled=false}}", toml(&text_of(at))));
        config.push(format!("skills.config=[{}]", off.collect::<Vec<_>>().join(",")));
    }
    // A key for a gateway must not go to OpenAI.
    if let Some(url) = probe.options.openai.as_ref().and_then(|spare| spare.base_url.as_ref())
        && login(probe)?.is_none()
    {
        config.push(format!("openai_base_url={}", toml(url)));
    }
    Ok(config.into_iter().flat_map(|entry| ["-c".into(), entry]).collect())
}

/// The paths that hold Codex's own programs, which the sandbox runs to start each command.
pub(super) fn installation(program: &Path) -> Vec<PathBuf> {
    let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let is_modules = |folder: &&Path| folder.ends_with("node_modules");
    if let Some(modules) = program.ancestors().filter(is_modules).last() {
        return vec![modules.to_owned()];
    }
    // A release archive's helpers, or where pnpm, asdf, nodenv and Volta keep what a shim starts.
    let beside = ["codex-resources", "codex-path", "global", "node_modules/@openai"];
    let above = ["codex-resources", "codex-path", "installs", "versions", "tools/image"];
    let near = program.ancestors().skip(1).zip([&beside[..], &above[..]]);
    let near = near.flat_map(|(folder, names)| names.iter().map(|name| folder.join(name)));
    near.filter(|path| path.is_dir()).chain([program.clone()]).collect()
}

fn home(env: &Environment) -> Option<PathBuf> {
    env.path("CODEX_HOME").or_else(|| Some(env.home()?.join(".codex")))
}

/// The top-level `model_provider` of `config.toml`, unless it is the default.
fn own_provider(config: &str) -> Option<&str> {
    let top = config.lines().map(str::trim).take_while(|line| !line.starts_with('['));
    let (_, value) = top
        .filter_map(|line| line.split_once('='))
        .find(|(key, _)| key.trim() == "model_provider")?;
    value.split(['"', '\'']).nth(1).filter(|provider| *provider != "openai")
}

/// One entry of `codex mcp list --json`.
#[derive(Deserialize)]
struct ListedMcpServer {
    name: String,
}

fn servers(probe: &Probe<'_>) -> Result<Vec<String>> {
    let disabled = DISABLED_FEATURES.iter().flat_map(|feature| ["--disable", feature]);
    let finished = probe.ask(&disabled.chain(["mcp", "list", "--json"]).collect::<Vec<_>>())?;
    let listed = match finished.failure("`codex mcp list`") {
        Some(failure) => Err(failure),
        None => serde_json::from_slice::<Vec<ListedMcpServer>>(&finished.stdout).map_err(|cause| {
            Failure::external(format!("`codex mcp list` printed no list of servers: {cause}"))
        }),
    };
    let listed = listed.map_err(|failure| failure.hint("check Codex's `config.toml`"))?;
    Ok(listed.into_iter().map(|server| server.name).collect())
}

fn skills(env: &Environment) -> Vec<PathBuf> {
    let roots = [home(env), env.home().map(|home| home.join(".agents")), Some("/etc/codex".into())];
    let mut pending: Vec<_> =
        roots.into_iter().flatten().map(|at| (at.join("skills"), 0)).collect();
    let (mut found, mut seen) = (Vec::new(), std::collections::HashSet::new());
    while let Some((folder, depth)) = pending.pop() {
        let Ok(folder) = folder.canonicalize() else { continue };
        if depth > SKILL_DEPTH || !seen.insert(folder.clone()) {
            continue;
        }
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.ends_with("SKILL.md") {
                found.push(path);
            } else if path.is_dir() {
                pending.push((path, depth + 1));
            }
        }
    }
    found.sort();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_top_level_provider_counts() {
        assert_eq!(own_provider("# mine\n model_provider = 'azure' # at work\n"), Some("azure"));
        assert_eq!(own_provider("model_provider=\"openai\""), None);
        assert_eq!(own_provider("[profiles.x]\nmodel_provider = \"azure\""), None);
    }

    #[test]
    fn an_installation_never_takes_in_the_folder_around_a_lone_program() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        assert_eq!(installation(&root.join("codex")), [root.join("codex")]);
        let script = root.join("lib/node_modules/@openai/codex/bin/codex.js");
        assert_eq!(installation(&script), [root.join("lib/node_modules")]);
        fs::create_dir(root.join("installs")).unwrap();
        let shim = root.join("shims/codex");
        assert_eq!(installation(&shim), [root.join("installs"), shim]);
    }
}
