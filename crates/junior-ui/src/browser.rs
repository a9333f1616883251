//! Opens the user's browser without showing the token to other users of the machine.
//!
//! Any user can read a command line, so the browser is given the path of a private file, which
//! redirects to the page.

use std::io::Write;
use std::process::{Command, Stdio};

use junior_base::{Environment, Failure, Result};
use tempfile::TempPath;

pub(crate) fn open(address: &str, env: &Environment) -> Result<TempPath> {
    let mut command = opener(env)?;
    let signpost = write_signpost(address, env)?;
    // Do not pass on stdout. It is only for the feedback, and a reader of that pipe would wait
    // until the browser exits.
    command.arg(&signpost).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Use a separate process group, so that Ctrl-C stops junior but not the browser.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn().map_err(|error| {
        no_browser(&format!("`{}` does not start: {error}", command.get_program().display()))
    })?;
    std::thread::spawn(move || child.wait());
    Ok(signpost)
}

fn write_signpost(address: &str, env: &Environment) -> Result<TempPath> {
    let folder = env.path("TMPDIR").unwrap_or_else(std::env::temp_dir);
    let page = format!(
        "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url={address}\">\
         <title>junior</title><a href=\"{address}\">Open the review</a>\n"
    );
    let file = tempfile::Builder::new().prefix("junior-").suffix(".html").tempfile_in(&folder);
    let file = file.and_then(|mut file| file.write_all(page.as_bytes()).map(|()| file));
    Ok(file.map_err(|error| Failure::io("write to", &folder, &error))?.into_temp_path())
}

fn opener(env: &Environment) -> Result<Command> {
    if let Some(browser) = env.get("BROWSER") {
        return Ok(env.command(browser));
    }
    let name = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ if env.get("DISPLAY").or(env.get("WAYLAND_DISPLAY")).is_some() => "xdg-open",
        _ => return Err(no_browser("there is no display")),
    };
    let program = env.find_program(name);
    Ok(env.command(program.ok_or_else(|| no_browser(&format!("`{name}` is not installed")))?))
}

fn no_browser(why: &str) -> Failure {
    Failure::external(format!("cannot open a browser: {why}"))
        .hint("open the address yourself, or name a browser in `BROWSER`")
}
