//! Environment variables, which are read once at start-up and passed to the code that needs them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// Variables that show that junior is running in a CI system.
const CI_MARKERS: [&str; 8] = [
    "CI",
    "GITHUB_ACTIONS",
    "GITLAB_CI",
    "GITEA_ACTIONS",
    "JENKINS_URL",
    "TF_BUILD",
    "TEAMCITY_VERSION",
    "bamboo_buildKey",
];

/// A snapshot of environment variables. An empty variable counts as unset.
#[derive(Clone, Default)]
pub struct Environment(Arc<BTreeMap<OsString, OsString>>);

impl Environment {
    pub fn from_process() -> Self {
        std::env::vars_os().collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.get_os(name)?.to_str()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get_os(name).map(PathBuf::from)
    }

    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        Arc::make_mut(&mut self.0).insert(name.into(), value.into());
        self
    }

    /// Removes every variable for whose name `unwanted` returns true.
    pub fn without(mut self, unwanted: impl Fn(&str) -> bool) -> Self {
        Arc::make_mut(&mut self.0).retain(|name, _| !name.to_str().is_some_and(&unwanted));
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// A command that sees these variables and no others.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.iter());
        command
    }

    /// Finds a program on `PATH`. Relative entries are skipped: they would look in the checkout.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
        std::env::split_paths(self.get_os("PATH")?)
            .filter(|folder| folder.is_absolute())
            .flat_map(|folder| endings.iter().map(move |end| folder.join(format!("{name}{end}"))))
            .find(|candidate| is_executable(candidate))
    }

    pub fn is_ci(&self) -> bool {
        let is_off =
            |value: &str| ["0", "false", "no"].iter().any(|no| value.eq_ignore_ascii_case(no));
        CI_MARKERS.iter().filter_map(|name| self.get(name)).any(|value| !is_off(value))
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE"))
    }

    /// `~/.config/junior`: the user's settings.
    pub fn config_dir(&self) -> Option<PathBuf> {
        self.own_dir("XDG_CONFIG_HOME", ".config")
    }

    /// `~/.cache/junior`: cached data, which is safe to delete.
    pub fn cache_dir(&self) -> Option<PathBuf> {
        self.own_dir("XDG_CACHE_HOME", ".cache")
    }

    /// `~/.local/state/junior`: state that is kept outside any repository.
    pub fn state_dir(&self) -> Option<PathBuf> {
        self.own_dir("XDG_STATE_HOME", ".local/state")
    }

    fn own_dir(&self, variable: &str, under_home: &str) -> Option<PathBuf> {
        let named = self.path(variable).filter(|path| path.is_absolute());
        Some(named.or_else(|| Some(self.home()?.join(under_home)))?.join("junior"))
    }

    fn get_os(&self, name: &str) -> Option<&OsStr> {
        let value = if cfg!(windows) {
            self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        } else {
            self.0.get(OsStr::new(name))
        };
        value.map(OsString::as_os_str).filter(|value| !value.is_empty())
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(Arc::new(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }
}

/// Prints only the names, because the values may hold credentials.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_variable_is_unset() {
        let env = Environment::from_iter([("MODEL", ""), ("CI", "")]);
        assert_eq!(env.get("MODEL"), None);
        assert!(!env.is_ci());
    }

    #[test]
    fn ci_can_be_switched_off() {
        assert!(Environment::from_iter([("CI", "true")]).is_ci());
        assert!(!Environment::from_iter([("CI", "False")]).is_ci());
    }
}
