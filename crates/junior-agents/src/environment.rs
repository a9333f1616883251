//! Builds the environment of a child process, without forge credentials or paths to the checkout.

use std::ffi::OsStr;
use std::path::Path;

use junior_base::{Environment, Secret};

/// A name with one of these words, and one of [`CREDENTIAL_WORDS`], holds a forge's credential.
const FORGE_WORDS: [&str; 15] = [
    "GITHUB",
    "GH",
    "GHE",
    "GITLAB",
    "GL",
    "GLAB",
    "GITEA",
    "FORGEJO",
    "BITBUCKET",
    "DEVOPS",
    "GIT",
    "CI",
    "ACTIONS",
    "SYSTEM",
    "INPUT",
];
const CREDENTIAL_WORDS: [&str; 7] =
    ["TOKEN", "ACCESSTOKEN", "PASSWORD", "SECRET", "JWT", "PAT", "ASKPASS"];
/// Prefixes of other variables that give access to a forge: a URL with the job's token, git's extra
/// headers, and the SSH agent.
const FORGE_PREFIXES: [&str; 6] = [
    "CI_REPOSITORY_URL",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_VALUE_",
    "GIT_CONFIG_PARAMETERS",
    "SSH_AUTH_SOCK",
];
/// pi's login to a model provider, despite its name.
const MODEL_LOGIN: &str = "COPILOT_GITHUB_TOKEN";
/// Variables set by a git hook or a Claude Code session that runs junior. They are removed because
/// they lead back to the real checkout.
const CALLER_VARIABLES: [&str; 10] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "OLDPWD",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SSE_PORT",
];
/// The shortest value that is treated as a secret. A shorter one would match by accident.
const SHORTEST_SECRET: usize = 8;

/// Drops every variable that is named like a forge's credential, or that holds one: the value of
/// such a variable, or one of `tokens`.
pub fn without_forge_tokens(env: &Environment, tokens: &[&Secret]) -> Environment {
    // `GITHUB_TOKEN_USER` is dropped too, but its value is not a secret and may be part of `HOME`.
    let holds_one = |name: &str| CREDENTIAL_WORDS.iter().any(|word| name.ends_with(word));
    let named = text_pairs(env).filter(|(name, _)| is_forge_credential(name) && holds_one(name));
    let secrets: Vec<&str> = named
        .map(|(_, value)| value)
        .chain(tokens.iter().map(|token| token.expose()))
        .filter(|value| value.len() >= SHORTEST_SECRET && !Path::new(value).is_absolute())
        .collect();
    let is_unwanted = |name: &str, value: &str| {
        is_forge_credential(name)
            || FORGE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || secrets.iter().any(|secret| value.contains(secret))
    };
    env.iter()
        .filter(|(name, value)| !is_unwanted(&name.to_string_lossy(), &value.to_string_lossy()))
        .collect()
}

fn is_forge_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let has_any = |words: &[&str]| name.split(['_', '-']).any(|word| words.contains(&word));
    name != MODEL_LOGIN && has_any(&FORGE_WORDS) && has_any(&CREDENTIAL_WORDS) && !is_model(&name)
}

/// Whether a variable is a model provider's login, as `CI_CLAUDE_TOKEN` is, and not a forge's.
fn is_model(name: &str) -> bool {
    ["ANTHROPIC", "CLAUDE", "OPENAI", "CODEX", "GEMINI"].iter().any(|word| name.contains(word))
        && !["GITHUB", "GITLAB", "GITEA", "BITBUCKET"].iter().any(|word| name.contains(word))
}

/// The environment of a program that works in `folder` and keeps its temporary files in `temporary`.
pub fn confined(env: &Environment, folder: &Path, temporary: &Path) -> Environment {
    let is_path = |name: &&OsStr| name.eq_ignore_ascii_case("PATH");
    let mut confined = env.clone().without(|name| CALLER_VARIABLES.contains(&name));
    // Drop relative entries of `PATH`, which could run a `git` or `node` from the reviewed files.
    if let Some((name, path)) = env.iter().find(|(name, _)| is_path(name)) {
        let absolute = std::env::split_paths(path).filter(|entry| entry.is_absolute());
        confined = confined.with(name, std::env::join_paths(absolute).unwrap_or_default());
    }
    let names: &[&str] = if cfg!(windows) { &["TMP", "TEMP"] } else { &["TMPDIR"] };
    names
        .iter()
        .fold(confined, |env, name| env.with(name, temporary))
        .with("PWD", folder)
        // Stop git from searching upwards, because the temporary folder may be inside a repository.
        .with("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder))
}

/// Hides the environment's keys and tokens in a program's output. Providers may echo a key that
/// they reject.
pub(crate) fn without_keys(text: &str, env: &Environment) -> String {
    text_pairs(env)
        .filter(|(name, _)| name.ends_with("_KEY") || name.ends_with("_TOKEN"))
        .filter(|(_, value)| value.len() >= SHORTEST_SECRET)
        .fold(text.to_owned(), |text, (_, value)| text.replace(value, "***"))
}

fn text_pairs(env: &Environment) -> impl Iterator<Item = (&str, &str)> {
    env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(env: &Environment) -> Vec<&str> {
        text_pairs(env).map(|(name, _)| name).collect()
    }

    #[test]
    fn a_forge_credential_goes_under_any_name() {
        let unwanted = "GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_PAT GITLAB_TOKEN GL_TOKEN \
            GITEA_TOKEN FORGEJO_TOKEN BITBUCKET_TOKEN BITBUCKET_APP_PASSWORD JUNIOR_GITHUB_TOKEN \
            JUNIOR_GITLAB_TOKEN JUNIOR_GITEA_TOKEN JUNIOR_BITBUCKET_TOKEN github_token CI_JOB_TOKEN \
            CI_JOB_JWT_V2 CI_REGISTRY_PASSWORD CI_DEPLOY_PASSWORD CI_REPOSITORY_URL \
            ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN INPUT_GITHUB-TOKEN INPUT_TOKEN \
            SYSTEM_ACCESSTOKEN GIT_ASKPASS GIT_PASSWORD GIT_CONFIG_VALUE_0 SSH_AUTH_SOCK \
            CLAUDE_GITHUB_TOKEN";
        let env: Environment = unwanted.split_whitespace().map(|name| (name, "x")).collect();
        assert_eq!(names(&without_forge_tokens(&env, &[])), [""; 0]);
    }

    #[test]
    fn a_login_to_a_model_stays() {
        let env = Environment::from_iter([
            ("ANTHROPIC_AUTH_TOKEN", "second-login"),
            ("AWS_SESSION_TOKEN", "third-login"),
            ("CI_CLAUDE_TOKEN", "first-login"),
            ("CI_COMMIT_SHA", "0123456789"),
            ("CLAUDE_CODE_OAUTH_TOKEN", "first-login"),
            ("COPILOT_GITHUB_TOKEN", "fourth-login"),
            ("GITHUB_PATH", "/runner/path"),
        ]);
        assert_eq!(names(&without_forge_tokens(&env, &[])), names(&env));
    }

    #[test]
    fn a_token_goes_wherever_it_was_copied() {
        let env = Environment::from_iter([
            ("CI_JOB_TOKEN", "token-of-the-job"),
            ("MIRROR", "https://user:token-of-the-job@forge.invalid"),
            ("BOT", "token-in-a-file"),
            ("CI_JOB_TOKEN_USER", "developer"),
            ("HOME", "/home/developer"),
        ]);
        assert_eq!(
            names(&without_forge_tokens(&env, &[&Secret::new("token-in-a-file")])),
            ["HOME"]
        );
    }

    #[cfg(unix)]
    #[test]
    fn nothing_leads_from_the_copy_to_the_checkout_or_runs_from_it() {
        let env =
            Environment::from_iter([("PATH", ".:/bin::node_modules/.bin"), ("GIT_DIR", "/x")]);
        let env = confined(&env, Path::new("/a/copy"), Path::new("/b"));
        assert_eq!((env.get("PATH"), env.get("GIT_DIR")), (Some("/bin"), None));
        assert_eq!(env.get("GIT_CEILING_DIRECTORIES"), Some("/a"));
    }
}
