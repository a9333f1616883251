//! Runs quick queries, such as `--version`, on an installed CLI. They run in an empty folder, so
//! that no project's settings affect them.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use junior_base::{Cancel, Environment, Result};

use super::AgentOptions;
use crate::Scratch;
use crate::environment::confined;
use crate::process::{ChildJob, ChildOutput};

const PROBE_TIMEOUT: Duration = Duration::from_mins(1);

/// Runs one installed CLI for a query that calls no model.
pub(super) struct Probe<'a> {
    /// The CLI's name in messages.
    pub(super) title: &'a str,
    pub(super) program: &'a Path,
    pub(super) options: &'a AgentOptions,
    pub(super) cancel: &'a Cancel,
}

impl Probe<'_> {
    pub(super) fn env(&self) -> &Environment {
        &self.options.env
    }

    pub(super) fn ask(&self, arguments: &[&str]) -> Result<ChildOutput> {
        let empty = Scratch::new("empty", self.env())?;
        let mut command = confined(self.env(), empty.path(), empty.path()).command(self.program);
        command.args(arguments).current_dir(empty.path());
        let job =
            ChildJob { name: self.title, input: b"", timeout: PROBE_TIMEOUT, cancel: self.cancel };
        job.run(command).map_err(|failure| {
            if failure.is_cancelled() {
                return failure;
            }
            failure.hint(format!("check that `{} --version` works", self.program.display()))
        })
    }

    /// The CLI's version. `None` if it runs but prints no version, as a build from source may.
    pub(super) fn version(&self) -> Result<Option<CliVersion>> {
        let finished = self.ask(&["--version"])?;
        if let Some(failure) = finished.failure(&format!("`{} --version`", self.program.display()))
        {
            return Err(failure);
        }
        let printed = String::from_utf8_lossy(&finished.stdout);
        Ok(CliVersion::find(&printed).or_else(|| CliVersion::find(&finished.stderr)))
    }
}

/// A CLI's major, minor and patch version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CliVersion(pub(super) u32, pub(super) u32, pub(super) u32);

impl CliVersion {
    fn find(text: &str) -> Option<Self> {
        let parse = |word: &str| {
            let mut numbers = word.split('.').map(|number| number.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
        };
        let found = text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(parse);
        found.filter(|version| *version != Self(0, 0, 0))
    }
}

impl fmt::Display for CliVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_however_it_is_printed() {
        assert_eq!(CliVersion::find("2.1.358 (Claude Code)"), Some(CliVersion(2, 1, 358)));
        assert_eq!(CliVersion::find("codex-cli 0.177.3-alpha.2"), Some(CliVersion(0, 177, 3)));
        assert_eq!(CliVersion::find("node 22.1, v1.10.0\n"), Some(CliVersion(1, 10, 0)));
        assert_eq!(CliVersion::find("codex-cli 0.0.0"), None);
        assert!(CliVersion(1, 10, 0) > CliVersion(1, 9, 9));
    }
}
