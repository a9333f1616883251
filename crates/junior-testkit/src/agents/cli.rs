//! Installs a real CLI in a temporary home, logged in to the model server with a dummy key.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::live;
use crate::model_server::{ModelServer, Turn};

pub const DUMMY_KEY: &str = "dummy-key-for-tests";
const SYSTEM_PATH: [&str; 2] = ["/usr/bin", "/bin"];

/// An agent CLI that the live tests run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cli {
    Claude,
    Codex,
    Pi,
    Gemini,
}

impl Cli {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Pi, Self::Gemini];

    /// Its name for `--harness`.
    pub fn harness(self) -> &'static str {
        match self {
            Self::Claude => "claudecode",
            Self::Codex | Self::Pi | Self::Gemini => self.program(),
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Gemini => "gemini",
        }
    }

    /// Installs the CLI in `home` and logs it in to `server`. Returns the variables to run with,
    /// `PATH` among them. Several CLIs can share one home.
    pub fn set_up(self, home: &Path, server: &ModelServer) -> Vec<(OsString, OsString)> {
        let mut variables = self.install(home, server);
        let url = server.url();
        match self {
            Self::Claude => variables.push(("ANTHROPIC_API_KEY".into(), DUMMY_KEY.into())),
            Self::Codex => {
                let config = format!(
                    "model_provider = \"mock\"\nanalytics.enabled = false\n\n\
                     [model_providers.mock]\nname = \"mock\"\nbase_url = \"{url}/v1\"\n\
                     wire_api = \"responses\"\nenv_key = \"MOCK_API_KEY\"\n"
                );
                write(&home.join(".codex/config.toml"), &config);
                variables.push(("MOCK_API_KEY".into(), DUMMY_KEY.into()));
            }
            Self::Pi => {
                let provider = json!({
                    "baseUrl": format!("{url}/v1"), "api": "openai-completions",
                    "apiKey": DUMMY_KEY, "models": [{"id": "m", "reasoning": true}],
                });
                let models = json!({"providers": {"mock": provider}});
                write(&home.join(".pi/agent/models.json"), &models.to_string());
                // Trust every project. That lets a project's extensions run, so it is the harder
                // case.
                let settings = json!({
                    "defaultProvider": "mock", "defaultModel": "m", "defaultProjectTrust": "always",
                    "retry": {"maxRetries": 1, "baseDelayMs": 10},
                });
                write(&home.join(".pi/agent/settings.json"), &settings.to_string());
            }
            Self::Gemini => {
                write(&home.join(".gemini/.env"), &format!("GEMINI_API_KEY={DUMMY_KEY}\n"));
                write(&home.join(".gemini/settings.json"), &gemini_settings().to_string());
            }
        }
        variables
    }

    /// Like [`Cli::set_up`], but with no login. The CLI's requests still all go to `server`.
    pub fn install(self, home: &Path, server: &ModelServer) -> Vec<(OsString, OsString)> {
        let bin = home.join("bin");
        fs::create_dir_all(&bin).unwrap();
        for program in [self.program(), "node", "rg", "fd"] {
            if !bin.join(program).exists() {
                let installed = live::tool(&format!("agents/bin/{program}"));
                std::os::unix::fs::symlink(installed, bin.join(program)).unwrap();
            }
        }
        for folder in SYSTEM_PATH {
            let own = Self::ALL.iter().find(|cli| Path::new(folder).join(cli.program()).exists());
            assert_eq!(own, None, "a CLI in `{folder}` would be taken for the pinned one");
        }
        let url = server.url();
        if self == Self::Codex {
            let config = format!("openai_base_url = \"{url}/v1\"\nanalytics.enabled = false\n");
            write(&home.join(".codex/config.toml"), &config);
        }
        if self == Self::Gemini {
            let settings = json!({"privacy": gemini_settings()["privacy"]});
            write(&home.join(".gemini/settings.json"), &settings.to_string());
        }
        // Gemini CLI is 20 MB of JavaScript, which Node then compiles once for all the tests.
        let compiled = live::tool("agents").join("compiled").display().to_string();
        let path = format!("{}:{}", bin.display(), SYSTEM_PATH.join(":"));
        let mut variables =
            vec![("PATH", &*path), ("HTTPS_PROXY", &url), ("NO_PROXY", "127.0.0.1")];
        match self {
            Self::Claude => variables.extend([
                ("ANTHROPIC_BASE_URL", &*url),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ]),
            Self::Codex => {}
            Self::Pi => variables.extend([("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0")]),
            Self::Gemini => variables.extend([
                ("GOOGLE_GEMINI_BASE_URL", &*url),
                ("GEMINI_CLI_NO_RELAUNCH", "true"),
                ("NODE_COMPILE_CACHE", &compiled),
            ]),
        }
        variables.extend(crate::cloud::NO_METADATA_SERVERS);
        variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// A turn in which the model reads a file with this CLI's own tool.
    pub fn read(self, path: &str) -> Turn {
        match self {
            Self::Claude => Turn::tool("Read", json!({"file_path": path})),
            Self::Codex => self.run(&format!("cat {path}")),
            Self::Pi => Turn::tool("read", json!({"path": path})),
            Self::Gemini => Turn::tool("read_file", json!({"file_path": path})),
        }
    }

    pub fn search(self, pattern: &str, folder: &str) -> Turn {
        match self {
            Self::Claude => Turn::tool(
                "Grep",
                json!({"pattern": pattern, "path": folder, "output_mode": "content"}),
            ),
            Self::Codex => self.run(&format!("grep -r {pattern} {folder}")),
            Self::Pi => Turn::tool("grep", json!({"pattern": pattern, "path": folder})),
            Self::Gemini => {
                Turn::tool("grep_search", json!({"pattern": pattern, "dir_path": folder}))
            }
        }
    }

    pub fn write(self, path: &str, text: &str) -> Turn {
        match self {
            Self::Claude => Turn::tool("Write", json!({"file_path": path, "content": text})),
            Self::Codex => self.run(&format!("echo {text} > {path}")),
            Self::Pi => Turn::tool("write", json!({"path": path, "content": text})),
            Self::Gemini => Turn::tool("write_file", json!({"file_path": path, "content": text})),
        }
    }

    pub fn run(self, command: &str) -> Turn {
        match self {
            Self::Claude => Turn::tool("Bash", json!({"command": command})),
            Self::Codex => {
                codex_tool("exec_command", &json!({"cmd": command, "yield_time_ms": 30_000}))
            }
            Self::Pi => Turn::tool("bash", json!({"command": command})),
            Self::Gemini => Turn::tool("run_shell_command", json!({"command": command})),
        }
    }
}

/// A user's settings for Gemini CLI. They name a model, because otherwise the CLI makes an extra
/// call to choose one.
pub fn gemini_settings() -> Value {
    json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
        "model": {"name": "gemini-3.8-flash"},
        "privacy": {"usageStatisticsEnabled": false},
    })
}

/// A turn that calls one of Codex's tools. Its current models call tools only from a script. The
/// script gets a long time limit, in case the machine is busy.
pub fn codex_tool(name: &str, argument: &Value) -> Turn {
    let script = format!(
        "// @exec: {{\"yield_time_ms\": 120000}}\n\
         const result = await tools.{name}({argument});\n\
         text(result.output ?? result);"
    );
    Turn::tool("exec", script.into())
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
