//! Runbooks that a project defines in YAML: a prompt, a schema, and commands that collect and
//! publish.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use junior_agents::Scratch;
use junior_agents::process::{ChildJob, shell};
use junior_base::text::{decode, excerpt};
use junior_base::{Environment, Failure, Result};
pub use junior_project::runbook::RunbookListing as Listing;
use junior_project::runbook::RunbookManifest;
use junior_project::{ConfigRequest, FileContent, ProjectConfig, Trust};
use junior_settings::Settings;
use serde_json::Value;

use crate::Host;

/// The message that is sent when there is no input, because providers reject an empty one.
const NO_INPUT: &str = "(no input)";

/// A project's own runbook, ready to run. On a pull request and in CI its commands run in a copy of
/// the trusted revision's runbook folder.
pub struct YamlRunbook {
    pub name: String,
    /// The manifest's system prompt, followed by the user's prompts.
    pub system_prompt: String,
    pub blocking: bool,
    pub needs_git: bool,
    manifest: RunbookManifest,
    env: Environment,
    /// Where the commands run.
    folder: PathBuf,
    /// The trusted revision's copy of the runbooks, which `folder` is in.
    _copy: Option<Scratch>,
}

impl YamlRunbook {
    pub(crate) fn new(
        manifest: RunbookManifest,
        prompts: &[String],
        config: &ProjectConfig,
        request: &ConfigRequest,
    ) -> Result<Self> {
        let mut env = command_env(&config.settings, request);
        let (mut folder, mut copy) = (manifest.folder().to_owned(), None);
        let has_commands = manifest.collect.is_some() || manifest.publish.is_some();
        if let Trust::Revision { repository, .. } = &config.trust
            && has_commands
        {
            let root = repository.root();
            // Copy the whole runbooks folder, because runbooks may share a script.
            let all = folder.ancestors().find(|folder| folder.ends_with(".junior/runbooks"));
            let all = all.unwrap_or(&folder);
            let scratch = Scratch::new("runbooks", &request.env)?;
            write_all(scratch.path(), &config.files_under(all)?)?;
            folder = scratch.path().join(folder.strip_prefix(all).unwrap_or(Path::new("")));
            copy = Some(scratch);
            // The copy is outside the repository. Point git at the project, so that commands such
            // as `git log` still work.
            if root.join(".git").exists() {
                env = env.with("GIT_DIR", root.join(".git")).with("GIT_WORK_TREE", root);
            }
        }
        let parts = std::iter::once(&manifest.system_prompt).chain(prompts);
        let parts: Vec<_> = parts.map(String::as_str).filter(|part| !part.is_empty()).collect();
        Ok(Self {
            name: manifest.name.clone(),
            system_prompt: parts.join("\n\n"),
            blocking: manifest.blocking,
            needs_git: manifest.needs_git,
            manifest,
            env,
            folder,
            _copy: copy,
        })
    }

    /// The JSON Schema of the answer. Its root is an object.
    pub fn schema(&self) -> &Value {
        self.manifest.schema.json()
    }

    /// Checks an answer against the whole schema. The error goes back to the model.
    pub fn accept(&self, answer: Value) -> Result<Value, String> {
        self.manifest.schema.accept(answer)
    }

    /// Whether the message comes from the `INPUT` argument or stdin, which is so if there is no
    /// `collect` command.
    pub fn reads_input(&self) -> bool {
        self.manifest.collect.is_none()
    }

    /// Builds the user message from the `collect` command's output, or else from `input`.
    pub fn collect(&self, input: Option<&str>, host: Host<'_>) -> Result<String> {
        let message = match &self.manifest.collect {
            Some(command) => {
                if input.is_some() {
                    host.warn("ignoring INPUT, since the runbook has a `collect` command");
                }
                decode(&self.run("collect", command, &[], host)?)
            }
            None => input.unwrap_or_default().to_owned(),
        };
        if message.trim().is_empty() {
            host.note("the runbook has no input, so the model gets the prompts alone");
            return Ok(NO_INPUT.to_owned());
        }
        Ok(message)
    }

    /// Gives the answer to the `publish` command, and returns its stdout; `None` if there is none.
    pub fn publish(&self, answer: &Value, host: Host<'_>) -> Result<Option<Vec<u8>>> {
        let run = |command| self.run("publish", command, answer.to_string().as_bytes(), host);
        self.manifest.publish.as_deref().map(run).transpose()
    }

    fn run(&self, key: &str, script: &str, input: &[u8], host: Host<'_>) -> Result<Vec<u8>> {
        let name = format!("the `{key}` command");
        host.step(format!("running {name}"));
        let mut command = shell(script, &self.env);
        command.current_dir(&self.folder);
        let job = ChildJob { name: &name, input, timeout: Duration::ZERO, cancel: host.cancel };
        let finished = job.run(command)?;
        if let Some(failure) = finished.failure(&name) {
            let (script, folder) = (excerpt(script, 80), self.manifest.folder().display());
            return Err(failure.hint(format!("try `{script}` by itself, in `{folder}`")));
        }
        // Always show the stderr of `publish`. Show that of `collect` only with `--verbose`.
        let say = if key == "publish" { Host::note } else { Host::detail };
        finished.stderr.lines().for_each(|line| say(host, line));
        Ok(finished.stdout)
    }
}

fn command_env(settings: &Settings, request: &ConfigRequest) -> Environment {
    let flags = request.overrides.as_variables();
    let notes = settings.context.notes.iter();
    let notes =
        notes.map(|(key, text)| (format!("JUNIOR_CONTEXT_{}", key.to_uppercase()), &**text));
    let project = &settings.context.project_dir;
    (flags.chain(notes))
        .fold(request.env.clone(), |env, (name, value)| env.with(name, value))
        .with("JUNIOR_PROJECT_DIR", project)
}

fn write_all(folder: &Path, files: &BTreeMap<PathBuf, FileContent>) -> Result<()> {
    for (name, content) in files {
        let path = folder.join(name);
        let mut options = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if content.executable { 0o700 } else { 0o600 },
        );
        std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| options.write(true).create_new(true).open(&path))
            .and_then(|mut file| std::io::Write::write_all(&mut file, &content.bytes))
            .map_err(|cause| Failure::io("write", &path, &cause))?;
    }
    Ok(())
}
