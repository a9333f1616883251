//! Runs the user's tests on the fixes, in a throwaway copy of the working tree.

use std::collections::VecDeque;
use std::fs;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use junior_agents::{confined, process, without_forge_tokens};
use junior_base::text::decode;
use junior_base::{Digest, Environment, Failure, Result, Scratch, write_atomic};
use junior_change::Revision;

use crate::calls::cache_folder;
use crate::fix::EditedTree;
use crate::redact::Redactor;
use crate::{Host, Job, PreviewCache, Setup, harnesses};

const DEFAULT_SECONDS: u64 = 600;
/// How many final lines of the output are scanned for secrets, and how many final bytes of those
/// are then kept.
const MAX_LINES: usize = 2000;
const MAX_OUTPUT_BYTES: usize = 8000;
/// A shell's statuses for a program that cannot be run, or is not found.
const NOT_STARTED: [i32; 2] = [126, 127];
/// Environment variables whose names end with one of these are removed, because the check runs code
/// that a model wrote.
const CREDENTIAL_ENDINGS: [&str; 9] = [
    "_API_KEY",
    "_TOKEN",
    "_TOKEN_FILE",
    "_SECRET_ACCESS_KEY",
    "_CREDENTIALS",
    "_CREDENTIALS_FULL_URI",
    "_CREDENTIALS_RELATIVE_URI",
    "_CUSTOM_HEADERS",
    "JUNIOR_HEADERS",
];

/// The user's test command, which fixes must pass.
#[derive(Debug, Clone)]
pub struct FixCheck {
    /// The command line, which the platform's shell runs.
    pub command: String,
    /// The time limit. Zero means no limit.
    pub timeout: Duration,
}

impl FixCheck {
    /// `seconds` is the time limit, if the user names one.
    pub fn new(command: String, seconds: Option<u64>) -> Self {
        Self { command, timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_SECONDS)) }
    }

    /// Runs the command on a copy that has the fixes. Returns `None` if it passes. Otherwise
    /// returns the end of its output, with secrets masked, and how it exited.
    pub(super) fn run(
        &self,
        tree: &EditedTree,
        job: &Job,
        redactor: &Redactor,
        host: Host<'_>,
    ) -> Result<Option<String>> {
        let setup = &job.setup;
        host.step("running the check on a copy with the fixes");
        let (copy, temporary) = (copy_of(tree, setup)?, Scratch::new("tmp", &setup.env)?);
        let env = confined(&without_credentials(setup), copy.path(), temporary.path())
            .with("JUNIOR_CHECKOUT", setup.project_dir());
        // Merge stderr into stdout, so that errors stay next to the output that they belong to.
        let merge = if cfg!(unix) { "exec 2>&1\n" } else { "" };
        let mut command = process::shell(&format!("{merge}{}", self.command), &env);
        command.current_dir(copy.path());

        let (mut lines, started) = (VecDeque::new(), Instant::now());
        let (name, timeout) = ("the `--check` command", self.timeout);
        let child = process::ChildJob { name, input: &[], timeout, cancel: host.cancel };
        let finished = child.stream(command, &mut |line| {
            lines.push_back(line.trim_ascii_end().to_vec());
            lines.drain(..lines.len().saturating_sub(MAX_LINES));
            ControlFlow::Continue(())
        });
        host.cancel.check()?;
        let (ending, status) = match finished {
            Ok(finished) if finished.status.success() => return Ok(None),
            Ok(finished) => (
                format!("{}(it ended with {})", finished.stderr, finished.status),
                finished.status.code(),
            ),
            Err(_) if !timeout.is_zero() && started.elapsed() >= timeout => {
                (format!("(it was stopped after {} s)", timeout.as_secs()), None)
            }
            Err(failed) => return Err(failed.failure),
        };
        lines.push_back(ending.into_bytes());
        let output = redactor.all(&decode(&Vec::from(lines).join(&b'\n')));
        let output = output.replace(&*copy.path().to_string_lossy(), ".");
        let output =
            &output[output.floor_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES))..];
        if status.is_some_and(|status| NOT_STARTED.contains(&status)) {
            return Err(Failure::usage(format!("{name} cannot be run:\n{output}")).hint(
                "the copy has no files that git ignores; `$JUNIOR_CHECKOUT` is your own folder",
            ));
        }
        self.repeatable(output, tree, job).map(Some)
    }

    /// Returns the output that was stored for an earlier failure of the same code, or else
    /// `output`. Test output has timings that differ on each run, which would change the next
    /// request and so prevent the relay or the cache from recognising it.
    fn repeatable(&self, output: &str, tree: &EditedTree, job: &Job) -> Result<String> {
        let setup = &job.setup;
        let files = setup.repository()?.snapshot(Revision::WorkingTree).fingerprint()?;
        let key = Digest::new().part(&self.command).part(files).part(tree.patch()?).hex();
        let name = format!("{}.check.txt", &key[..16]);
        if let Some(path) = harnesses::relay_storage(setup.settings()).map(|it| it.join(&name)) {
            return fs::read_to_string(&path).or_else(|_| {
                write_atomic(&path, output.as_bytes())
                    .map(|()| output.to_owned())
                    .map_err(|error| Failure::io("write", &path, &error))
            });
        }
        let path = cache_folder(&setup.env).filter(|_| setup.settings().llm.cache);
        let earlier = path.map(|it| it.join(&name)).and_then(|path| {
            if job.preview_cache == PreviewCache::Write {
                // Ignore a failed write. Caching the answer will fail too, and that prints a
                // warning.
                let _ = write_atomic(&path, output.as_bytes());
            }
            fs::read_to_string(path).ok()
        });
        Ok(earlier.unwrap_or_else(|| output.to_owned()))
    }
}

/// The working tree's files that git does not ignore, with the fixes and with no masks.
fn copy_of(tree: &EditedTree, setup: &Setup) -> Result<Scratch> {
    let copy = Scratch::new("check", &setup.env)?;
    setup.repository()?.snapshot(Revision::WorkingTree).export(copy.path(), &|_| true)?;
    for (name, bytes) in tree.contents() {
        let path = copy.path().join(name);
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(|error| Failure::io("write", &path, &error))?;
    }
    Ok(copy)
}

fn without_credentials(setup: &Setup) -> Environment {
    let credentials: Vec<_> =
        setup.settings().credentials().into_iter().map(junior_base::Secret::new).collect();
    without_forge_tokens(&setup.env, &credentials.iter().collect::<Vec<_>>()).without(|name| {
        let name = name.to_ascii_uppercase();
        name.starts_with("AWS_BEARER_TOKEN")
            || CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
    })
}
