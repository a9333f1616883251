//! The part of the user's own set-up of Gemini CLI that a run keeps: the login, the model, and the
//! choices about privacy and billing.

use std::path::{Path, PathBuf};

use junior_base::text::decode;
use junior_base::{Environment, Failure, Result, read_at_most};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const GOOGLE_LOGIN: &str = "oauth-personal";
const GOOGLE_LOGIN_FILE: &str = "oauth_creds.json";
/// The files that may hold a login. The last holds an API key on a machine with no keychain.
const LOGIN_FILES: [&str; 3] =
    [GOOGLE_LOGIN_FILE, "google_accounts.json", "gemini-credentials.json"];
/// The prefixes of the variables that are taken from the user's `.env`.
const LOGIN_VARIABLES: [&str; 6] = [
    "GEMINI_API_KEY",
    "GEMINI_CLI_CUSTOM_HEADERS",
    "GEMINI_MODEL",
    "GOOGLE_",
    "HTTPS_PROXY",
    "NO_PROXY",
];
/// The variables that choose a kind of login if the settings name none, in order of precedence.
const LOGIN_CHOOSERS: [(&str, &str); 4] = [
    ("GOOGLE_GENAI_USE_GCA", GOOGLE_LOGIN),
    ("GOOGLE_GENAI_USE_VERTEXAI", "vertex-ai"),
    ("GEMINI_API_KEY", "gemini-api-key"),
    ("GEMINI_CLI_USE_COMPUTE_ADC", "compute-default-credentials"),
];

/// The user's Gemini CLI settings and login, as read from their home folder.
pub(super) struct UserSetup {
    /// `~/.gemini`.
    folder: Option<PathBuf>,
    settings: UserSettings,
    /// The login variables in the user's `.env` that the environment does not already set.
    pub variables: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UserSettings {
    security: SecuritySettings,
    model: ModelSettings,
    privacy: Option<Value>,
    billing: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecuritySettings {
    auth: AuthSettings,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct AuthSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    selected_type: Option<String>,
    use_external: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelSettings {
    name: Option<String>,
}

impl UserSetup {
    pub(super) fn read(env: &Environment) -> Result<Self> {
        let home = env.path("GEMINI_CLI_HOME").or_else(|| env.home());
        let folder = home.as_ref().map(|home| home.join(".gemini"));
        let mut settings = folder.as_deref().map(read_settings).transpose()?.unwrap_or_default();

        let dotenv = folder.iter().chain(&home).find_map(|at| read_text(&at.join(".env")));
        let variables: Vec<_> = dotenvy::from_read_iter(dotenv.unwrap_or_default().as_bytes())
            .flatten()
            .filter(|(name, _)| LOGIN_VARIABLES.iter().any(|start| name.starts_with(start)))
            .filter(|(name, _)| env.get(name).is_none())
            .collect();
        let is_set = |name: &str| {
            let in_file = variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str());
            env.get(name).or(in_file).is_some_and(|value| !["", "false", "0"].contains(&value))
        };
        // With no stored login, the CLI would wait for a browser.
        let has_google_login =
            folder.as_ref().is_some_and(|at| at.join(GOOGLE_LOGIN_FILE).exists())
                || is_set("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE")
                || is_set("GOOGLE_CLOUD_ACCESS_TOKEN");
        let chosen = LOGIN_CHOOSERS.iter().filter(|(name, _)| is_set(name));
        let auth = &mut settings.security.auth;
        auth.selected_type = (auth.selected_type.take().into_iter())
            .chain(chosen.map(|(_, kind)| (*kind).to_owned()))
            .find(|kind| kind != GOOGLE_LOGIN || has_google_login);
        Ok(Self { folder, settings, variables })
    }

    /// How the user is logged in, if at all.
    pub(super) fn login(&self) -> Option<String> {
        let kind = self.settings.security.auth.selected_type.as_deref()?;
        let how = match kind {
            GOOGLE_LOGIN => "a Google account",
            "gemini-api-key" => "an API key",
            "vertex-ai" => "Vertex AI",
            _ => "its own login",
        };
        Some(how.into())
    }

    /// The name and the text of each file that holds a login.
    pub(super) fn login_files(&self) -> impl Iterator<Item = (&'static str, String)> {
        let read = |name| Some((name, read_text(&self.folder.as_ref()?.join(name))?));
        LOGIN_FILES.into_iter().filter_map(read)
    }

    pub(super) fn add_to(&self, settings: &mut Value) {
        let UserSettings { security, model, privacy, billing } = &self.settings;
        settings["security"] = json!({"auth": security.auth});
        // With no login of its own, the CLI gets junior's key, or else says that it has none.
        if self.login().is_none() {
            settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
        }
        if let Some(name) = &model.name {
            settings["model"]["name"] = name.as_str().into();
        }
        for (name, group) in [("privacy", privacy), ("billing", billing)] {
            if let Some(group) = group {
                settings[name] = group.clone();
            }
        }
    }
}

/// Reads the user's `settings.json`, which may have comments.
fn read_settings(folder: &Path) -> Result<UserSettings> {
    let path = folder.join("settings.json");
    let Some(text) = read_text(&path) else { return Ok(UserSettings::default()) };
    serde_json::from_reader(json_comments::StripComments::new(text.as_bytes())).map_err(|why| {
        let (path, line) = (path.display(), why.line());
        Failure::usage(format!("Gemini CLI's settings in `{path}` cannot be read at line {line}"))
            .hint("correct that file, and check that `gemini` starts")
    })
}

fn read_text(path: &Path) -> Option<String> {
    read_at_most(path, 1).ok().map(|bytes| decode(&bytes))
}
