//! The settings that forges declare, and the values that a run has for them. `junior-settings`
//! adds the declarations to its table, and fills in the values.

use std::path::{Path, PathBuf};

use junior_base::Secret;

/// One setting of one forge.
#[derive(Debug, PartialEq, Eq)]
pub struct ForgeSetting {
    /// The setting's full key, such as `output.gitea_token`.
    pub key: &'static str,
    pub role: SettingRole,
    /// The environment variables that set it, in order of precedence. Messages name the first.
    pub variables: &'static [&'static str],
    pub help: &'static str,
}

/// What a forge's setting holds, which decides its type and how far a project is trusted with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingRole {
    Token,
    /// The address to which the token is sent.
    Server,
    /// A repository, or a part of its name.
    Name,
    /// A pull request's number.
    Number,
    File,
    /// A commit that a pipeline names. The setting is accepted, but has no effect.
    Commit,
    /// The commit that a checkout is compared with.
    BaseCommit,
    /// Like `BaseCommit`, but also the commit after which a pull request's review starts.
    StartCommit,
}

impl ForgeSetting {
    pub(crate) const fn new(
        key: &'static str,
        role: SettingRole,
        variables: &'static [&'static str],
        help: &'static str,
    ) -> Self {
        Self { key, role, variables, help }
    }

    pub(crate) fn variable(&self) -> &'static str {
        self.variables[0]
    }
}

/// The value of a [`ForgeSetting`].
#[derive(Debug, Clone)]
pub enum ForgeValue {
    Secret(Secret),
    Text(String),
    Number(u64),
    Path(PathBuf),
}

/// The forges' settings that have a value in this run.
#[derive(Debug, Clone, Default)]
pub struct ForgeSettings(Vec<(&'static ForgeSetting, ForgeValue)>);

impl FromIterator<(&'static ForgeSetting, ForgeValue)> for ForgeSettings {
    fn from_iter<I: IntoIterator<Item = (&'static ForgeSetting, ForgeValue)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl ForgeSettings {
    #[inline]
    pub fn text(&self, key: &str) -> Option<&str> {
        if let ForgeValue::Text(text) = self.get(key)? { Some(text) } else { None }
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        if let ForgeValue::Number(number) = self.get(key)? { Some(*number) } else { None }
    }

    #[inline]
    pub(crate) fn secret(&self, key: &str) -> Option<&Secret> {
        if let ForgeValue::Secret(secret) = self.get(key)? { Some(secret) } else { None }
    }

    pub(crate) fn path(&self, key: &str) -> Option<&Path> {
        if let ForgeValue::Path(path) = self.get(key)? { Some(path) } else { None }
    }

    /// Every forge's token.
    #[inline]
    pub fn tokens(&self) -> Vec<&Secret> {
        self.0.iter().filter_map(|(setting, _)| self.secret(setting.key)).collect()
    }

    /// The key and the address of each server that is configured.
    #[inline]
    pub fn servers(&self) -> Vec<(&str, &str)> {
        self.with_role(SettingRole::Server).collect()
    }

    /// The commits that a CI system says to compare a checkout with, in order of precedence.
    #[inline]
    pub fn base_commits(&self) -> impl Iterator<Item = &str> {
        let bases = self.with_role(SettingRole::BaseCommit).map(|(_, commit)| commit);
        bases.chain(self.start_commit())
    }

    /// The commit after which a CI system says to review a pull request.
    #[inline]
    pub fn start_commit(&self) -> Option<&str> {
        self.with_role(SettingRole::StartCommit).map(|(_, commit)| commit).next()
    }

    #[inline]
    fn with_role(&self, role: SettingRole) -> impl Iterator<Item = (&str, &str)> {
        let matching = self.0.iter().filter(move |(setting, _)| setting.role == role);
        matching.filter_map(|(setting, _)| Some((setting.key, self.text(setting.key)?)))
    }

    #[inline]
    fn get(&self, key: &str) -> Option<&ForgeValue> {
        self.0.iter().find(|(setting, _)| setting.key == key).map(|(_, value)| value)
    }
}
