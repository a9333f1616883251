//! The harness for an agent CLI: finds the program, runs it in a copy of the project, and reads its
//! events.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::{Activity, Call, CallFailure, Harness, Profile, Reply, Request};

use super::error::CliErrorKind;
use super::invocation::{Invocation, RunSetting};
use super::probe::{CliVersion, Probe};
use super::transcript::{Transcript, relative};
use super::{AgentOptions, CliSpec};
use crate::Scratch;
use crate::environment::{confined, without_keys};
use crate::process::{ChildJob, ChildOutput};

/// Runs Claude Code, Codex, pi or Gemini CLI for each call.
pub struct AgentCli {
    cli: &'static CliSpec,
    options: AgentOptions,
    profile: Profile,
    program: Option<PathBuf>,
    // These are cached, because finding each one starts the CLI.
    version: OnceLock<Result<Option<CliVersion>>>,
    login: OnceLock<Result<Option<String>>>,
    own_arguments: OnceLock<Result<Vec<String>>>,
}

/// What can be learnt of a CLI without calling a model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkup {
    pub version: Option<String>,
    /// How it is logged in, or why it is not ready.
    pub login: Result<String>,
}

impl AgentCli {
    /// Starts no program. Fails if the model is one that this CLI cannot reach.
    pub fn new(cli: &'static CliSpec, mut options: AgentOptions) -> Result<Self> {
        options.model = options.model.map(|model| model_for(cli, model)).transpose()?;
        let profile = Profile {
            name: cli.name,
            model: options.model.clone(),
            reads_files: true,
            ..Profile::default()
        };
        let program = options.env.find_program(cli.program);
        let (version, login, own_arguments) = Default::default();
        Ok(Self { cli, options, profile, program, version, login, own_arguments })
    }

    pub fn is_on_path(&self) -> bool {
        self.program.is_some()
    }

    /// Fails unless the CLI is installed and recent enough. The login is not checked, because a CLI
    /// may have one that it does not report.
    pub fn ensure_installed(&self, cancel: &Cancel) -> Result<()> {
        let CliSpec { title, oldest, install, .. } = self.cli;
        let probe = self.probe(cancel)?;
        match self.version.get_or_init(|| probe.version()) {
            Ok(Some(version)) if version < oldest => Err(Failure::usage(format!(
                "{title} {version} is too old: junior needs {oldest} or later"
            ))
            .hint(format!("run {install}"))),
            Ok(_) => Ok(()),
            Err(failure) if failure.hint.is_some() || failure.is_cancelled() => {
                Err(failure.clone())
            }
            Err(failure) => Err(failure.clone().hint(format!("install it again with {install}"))),
        }
    }

    pub fn check_up(&self, cancel: &Cancel) -> Checkup {
        let installed = std::thread::scope(|scope| {
            scope.spawn(|| self.login(cancel));
            self.ensure_installed(cancel)
        });
        let spare_key = (self.cli.key_variables)(&self.options).into_iter().next();
        let login = installed.and_then(|()| self.login(cancel)).and_then(|login| {
            login.or(spare_key.map(|_| "junior's API key".into())).ok_or_else(|| {
                Failure::usage(format!("{} is not logged in", self.cli.title)).hint(self.cli.log_in)
            })
        });
        let version = self.version.get().cloned().and_then(Result::ok).flatten();
        Checkup { version: version.map(|version| version.to_string()), login }
    }

    fn probe<'a>(&'a self, cancel: &'a Cancel) -> Result<Probe<'a>> {
        let CliSpec { title, program, install, .. } = self.cli;
        let program = self.program.as_deref().ok_or_else(|| {
            Failure::usage(format!("{title} is not installed: no `{program}` on `PATH`"))
                .hint(format!("install it with {install}"))
        })?;
        Ok(Probe { title, program, options: &self.options, cancel })
    }

    fn login(&self, cancel: &Cancel) -> Result<Option<String>> {
        let probe = self.probe(cancel)?;
        self.login.get_or_init(|| (self.cli.login)(&probe)).clone()
    }

    /// The user's environment, plus junior's API key if the CLI has no login of its own.
    fn environment(&self, cancel: &Cancel) -> Result<Environment> {
        let own = (self.cli.own_variables)(&self.options.env)?.into_iter();
        let env = own.fold(self.options.env.clone(), |env, (name, value)| env.with(name, value));
        let spare = (self.cli.key_variables)(&self.options);
        let is_set = |(name, value): &(&str, String)| env.get(name) == Some(value);
        if spare.iter().all(is_set) || self.login(cancel)?.is_some() {
            return Ok(env);
        }
        Ok(spare.into_iter().fold(env, |env, (name, value)| env.with(name, value)))
    }

    fn run(
        &self,
        request: &Request,
        call: &Call<'_>,
        copy: &Path,
        env: &Environment,
        transcript: &mut Transcript<'_>,
    ) -> Result<ChildOutput, CallFailure> {
        let probe = self.probe(call.cancel)?;
        let own_arguments =
            self.own_arguments.get_or_init(|| (self.cli.own_arguments)(&probe)).clone()?;
        let (files, temporary) = (Scratch::new("files", env)?, Scratch::new("tmp", env)?);
        let setting = RunSetting {
            options: &self.options,
            program: Some(probe.program),
            own_arguments: &own_arguments,
            copy,
            files: files.path(),
            temporary: temporary.path(),
        };
        let Invocation { arguments, variables, input, files, warnings } =
            (self.cli.invocation)(request, &setting)?;
        for (name, contents) in files {
            let path = setting.files.join(name);
            (path.parent().map_or(Ok(()), fs::create_dir_all))
                .and_then(|()| fs::write(&path, contents))
                .map_err(|cause| Failure::io("write", &path, &cause))?;
        }
        warnings.into_iter().map(Activity::Warning).for_each(call.report);
        let mut command = confined(env, copy, setting.temporary).command(probe.program);
        command.args(arguments).envs(variables).current_dir(copy);
        let (name, timeout) = (self.cli.title, self.options.timeout);
        let job = ChildJob { name, input: input.as_bytes(), timeout, cancel: call.cancel };
        job.stream(command, &mut |line| {
            // A line that is not a JSON object is a log message from the CLI or from a wrapper
            // script.
            if line.trim_ascii_start().starts_with(b"{")
                && let Err(why) = (self.cli.on_event)(line, transcript)
            {
                transcript.unreadable = Some(why.to_string());
            }
            if transcript.is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    /// Works out why a run ended without an answer.
    fn diagnose(
        &self,
        finished: &ChildOutput,
        error: Option<(CliErrorKind, String)>,
        unreadable: Option<&str>,
    ) -> CallFailure {
        let CliSpec { title, program, .. } = self.cli;
        if let Some((error, complaint)) = error {
            let code = finished.status.code().filter(|_| self.cli.exits_with_http_status);
            return match code.and_then(CliErrorKind::of_exit_status) {
                Some((status, by_status)) => {
                    let kind = if error == CliErrorKind::Other { by_status } else { error };
                    kind.explain(self.cli, &format!("HTTP {status}, {complaint}"))
                }
                None => error.explain(self.cli, &complaint),
            };
        }
        let line = finished.stderr.lines().find(|line| {
            use CliErrorKind::{Login, TooOld, UnknownModel};
            matches!(CliErrorKind::of(line), Login | TooOld | UnknownModel)
        });
        // A CLI that refuses to start exits with 1 or 2, or for Gemini CLI's login with 41.
        // Anything else is a crash.
        if let (Some(line), Some(1 | 2 | 41)) = (line, finished.status.code()) {
            return CliErrorKind::of(line).explain(self.cli, line);
        }
        let failure = match (finished.failure(title), unreadable) {
            (Some(crash), _) => crash,
            (None, Some(why)) => return CliErrorKind::UnreadableEvent.explain(self.cli, why),
            (None, None) => Failure::external(format!("{title} ended without an answer")),
        };
        failure.hint(format!("check that `{program}` works by itself, and try again")).into()
    }
}

impl Harness for AgentCli {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn command_line(&self, request: &Request) -> Option<Vec<String>> {
        let own_arguments = self.own_arguments.get().and_then(|found| found.as_deref().ok());
        let setting = RunSetting {
            options: &self.options,
            program: self.program.as_deref(),
            own_arguments: own_arguments.unwrap_or_default(),
            copy: Path::new("<copy>"),
            files: Path::new("<files>"),
            temporary: Path::new("<tmp>"),
        };
        let invocation = (self.cli.invocation)(request, &setting).ok()?;
        Some([vec![self.cli.program.to_owned()], invocation.arguments].concat())
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        self.ensure_installed(call.cancel)?;
        let env = self.environment(call.cancel)?;
        let copy = call.workspace.copy()?;
        let report = |activity| {
            (call.report)(match activity {
                Activity::Warning(text) => Activity::Warning(without_keys(&text, &env)),
                other => other,
            });
        };
        let mut transcript = Transcript::new(copy.path(), &report);
        let ended = self.run(request, call, copy.path(), &env, &mut transcript);
        let Transcript { answer, draft, usage, model, error, unreadable, .. } = transcript;
        let relative = |text: &str| relative(text, copy.path());
        // Keep an answer even if the CLI crashed or hung after giving it.
        if let Some(answer) = answer {
            return Reply { text: relative(&answer), usage, model }.within_limit();
        }
        let error = error.map(|(kind, complaint)| (kind, without_keys(&complaint, &env)));
        let mut failed = match ended {
            Ok(ended) => self.diagnose(&ended, error, unreadable.as_deref()),
            Err(failed) => failed,
        };
        failed.failure.message = without_keys(&relative(&failed.failure.message), &env);
        Err(CallFailure { raw_text: draft.as_deref().map(relative), usage, ..failed })
    }
}

fn model_for(cli: &CliSpec, model: String) -> Result<String> {
    if model.starts_with('-') {
        return Err(Failure::usage(format!("`{model}` is not a model's name"))
            .hint("check `--model` and `llm.model`"));
    }
    let Some((provider, name)) = model.split_once(':') else { return Ok(model) };
    let provider = provider.to_ascii_lowercase();
    if !junior_harness::api::names_provider(&model) {
        return Ok(model);
    }
    (cli.model_of)(&provider, name).ok_or_else(|| {
        Failure::usage(format!("{} cannot reach the model `{model}`", cli.title))
            .hint("name one of its own models, or use `--harness api`")
    })
}
