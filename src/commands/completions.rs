//! `--install-completion` and `--show-completion`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use junior_base::text::decode;
use junior_base::{Environment, Failure, Result, write_atomic};

use crate::{Context, Exit, sink};

#[derive(clap::Args)]
#[group(id = "completions")]
#[command(next_help_heading = "Global options")]
#[expect(clippy::option_option, reason = "clap's way to say that a flag's value is optional")]
pub(crate) struct Args {
    /// Set up tab completion for a shell (default: your own)
    #[arg(long, global = true, value_name = "SHELL", ignore_case = true)]
    install_completion: Option<Option<Shell>>,
    /// Print the script for tab completion
    #[arg(long, global = true, value_name = "SHELL", ignore_case = true)]
    show_completion: Option<Option<Shell>>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
}

/// Handles `--install-completion` and `--show-completion`. Returns `None` if neither was given.
pub(crate) fn run(
    args: &Args,
    command: fn() -> clap::Command,
    context: &Context,
) -> Result<Option<Exit>> {
    let Some(named) = args.install_completion.or(args.show_completion) else { return Ok(None) };
    let shell = named.map_or_else(|| detect(&context.env), Ok)?;
    let generator = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
        Shell::Powershell => clap_complete::Shell::PowerShell,
    };
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut command(), "junior", &mut script);
    if args.install_completion.is_some() {
        install(shell, &script, context)?;
    } else {
        sink::print_verbatim(script)?;
    }
    Ok(Some(Exit::Success))
}

fn detect(env: &Environment) -> Result<Shell> {
    let login = env.path("SHELL");
    let name = login.as_deref().and_then(Path::file_stem).and_then(|name| name.to_str());
    let shell = name.and_then(|name| clap::ValueEnum::from_str(name, true).ok());
    shell.or(cfg!(windows).then_some(Shell::Powershell)).ok_or_else(|| {
        Failure::usage("cannot tell the shell from `SHELL`")
            .hint("name it after the flag: `bash`, `zsh`, `fish` or `powershell`")
    })
}

/// Writes the script, and has the shell's start-up file load it. Doing so twice changes nothing.
fn install(shell: Shell, script: &[u8], context: &Context) -> Result<()> {
    let env = &context.env;
    let home = env.home().ok_or_else(|| {
        Failure::usage("`HOME` is not set").hint("load the output of `--show-completion` yourself")
    })?;
    let folder = |variable, usual| env.path(variable).unwrap_or_else(|| home.join(usual));
    let config = folder("XDG_CONFIG_HOME", ".config");
    let ours = folder("XDG_DATA_HOME", ".local/share").join("junior");
    let (path, start_up): (PathBuf, Option<PathBuf>) = match shell {
        Shell::Bash => (ours.join("completion.bash"), Some(home.join(".bashrc"))),
        Shell::Zsh => (ours.join("completion.zsh"), Some(folder("ZDOTDIR", "").join(".zshrc"))),
        Shell::Fish => (config.join("fish/completions/junior.fish"), None),
        Shell::Powershell => {
            let profiles = if cfg!(windows) {
                home.join("Documents/PowerShell")
            } else {
                config.join("powershell")
            };
            (ours.join("completion.ps1"), Some(profiles.join("Microsoft.PowerShell_profile.ps1")))
        }
    };
    write_atomic(&path, script).map_err(|cause| Failure::io("write", &path, &cause))?;
    context.host().note(format!("wrote `{}`", path.display()));
    if let Some(start_up) = start_up {
        append_once(&start_up, &loader(shell, &path))
            .map_err(|cause| Failure::io("write", &start_up, &cause))?;
        context.host().note(format!("`{}` loads it", start_up.display()));
    }
    context.host().note("completion works in each new terminal");
    Ok(())
}

fn loader(shell: Shell, script: &Path) -> String {
    let script = script.to_string_lossy();
    if shell == Shell::Powershell {
        let script = script.replace('\'', "''");
        return format!("if (Test-Path '{script}') {{ . '{script}' }}");
    }
    let script = shell_words::quote(&script);
    let prepare = match shell {
        Shell::Zsh => "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }; ",
        _ => "",
    };
    format!("if [ -f {script} ]; then {prepare}. {script}; fi")
}

fn append_once(path: &Path, line: &str) -> io::Result<()> {
    let old = match std::fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        old => old?,
    };
    if decode(&old).lines().any(|existing| existing == line) {
        return Ok(());
    }
    let addition = format!("\n# Tab completion for junior\n{line}\n");
    // Windows PowerShell saves a profile as UTF-16.
    let bytes = if old.starts_with(&[0xFF, 0xFE]) {
        addition.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        addition.into_bytes()
    };
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    std::fs::File::options().create(true).append(true).open(path)?.write_all(&bytes)
}
