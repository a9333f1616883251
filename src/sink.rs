//! Where a result goes: stdout, or the file that `-o` names.

use std::borrow::Cow;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use junior_base::ci_log::{escape_commands, escape_commands_in_json};
use junior_base::text::printable;
use junior_base::{Environment, Failure, Result};
use junior_review::render::Screen;

const PLAIN_WIDTH: usize = 100;

/// Writes to stdout, after escaping anything that a CI runner would treat as a command.
pub(crate) fn print(text: impl AsRef<str>) -> Result<()> {
    let text = text.as_ref();
    let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    let escaped = match escape_commands(text) {
        Cow::Owned(_) if is_json() => escape_commands_in_json(text),
        escaped => escaped,
    };
    print_verbatim(escaped.as_bytes())
}

/// Writes bytes to stdout unchanged. A closed pipe is not an error.
pub(crate) fn print_verbatim(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::io("write to", Path::new("stdout"), &error))
        }
        _ => Ok(()),
    }
}

/// Writes a patch to stdout byte for byte. It is escaped only if stdout is a terminal, or a pipe
/// that may lead to a CI log.
pub(crate) fn print_patch(patch: &[u8], env: &Environment) -> Result<()> {
    let text = String::from_utf8_lossy(patch);
    let may_be_a_log = || env.is_ci() && !Path::new("/dev/stdout").is_file();
    if stdout_is_terminal() {
        print(printable(&text))
    } else if escape_commands(&text) != text && may_be_a_log() {
        print(&text)
    } else {
        print_verbatim(patch)
    }
}

pub(crate) fn stdout_is_terminal() -> bool {
    std::io::stdout().is_terminal()
}

/// How text for stdout is laid out.
pub(crate) fn screen(env: &Environment) -> Screen {
    let terminal = console::Term::stdout();
    let width = terminal.size_checked().map_or(PLAIN_WIDTH, |(_, columns)| usize::from(columns));
    Screen { width, color: wants_color(&terminal, env) }
}

pub(crate) fn plain_screen() -> Screen {
    Screen { width: PLAIN_WIDTH, color: false }
}

pub(crate) fn wants_color(terminal: &console::Term, env: &Environment) -> bool {
    let forced = env.get("CLICOLOR_FORCE").is_some_and(|value| value != "0");
    // On Windows, this check also enables escape codes in the console.
    let able = || terminal.is_term() && (cfg!(unix) || terminal.features().colors_supported());
    env.get("NO_COLOR").is_none() && (forced || (able() && env.get("TERM") != Some("dumb")))
}

/// Checks that `path` can be written, without changing it, so that a run fails before a model is
/// paid for.
pub(crate) fn ensure_writable(path: &Path) -> Result<()> {
    let probe = match path.metadata() {
        // Opening a pipe would wake its reader with an empty result.
        Ok(existing) if !existing.is_file() && !existing.is_dir() => Ok(()),
        Ok(_) => std::fs::OpenOptions::new().append(true).open(path).map(drop),
        Err(_) if path.is_symlink() => Ok(()),
        Err(_) => std::fs::File::create_new(path).and_then(|_| std::fs::remove_file(path)),
    };
    probe.map_err(|error| {
        Failure::usage(format!("cannot write `{}`: {error}", path.display()))
            .hint("name a file in a folder that exists with `-o`, or `-o -` for stdout")
    })
}

/// Writes the file in place, as a shell redirect would, so that a device, a pipe or a link is not
/// replaced.
pub(crate) fn write_file(path: &Path, text: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, text).map_err(|error| Failure::io("write", path, &error))
}
