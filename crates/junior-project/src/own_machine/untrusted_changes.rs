//! Finds how the commits since the trusted revision change a run on the user's machine.
//!
//! The run uses the working tree. Differences between HEAD and the trusted revision come from the
//! branch. Differences between the working tree and HEAD are the user's own.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use junior_base::Result;
use junior_base::text::decode;
use junior_settings::{Reach, Settings};

use super::consent::Hazard;
use crate::files::PathState;
use crate::files::{FileContent, ProjectFiles};
use crate::runbook::RunbookManifest;
use crate::texts::named_files;

/// The files and settings as one version of the repository has them.
pub(crate) struct ProjectVersion<'a> {
    pub files: &'a ProjectFiles,
    pub settings: &'a Settings,
}

/// The three versions of the project that are compared.
pub(crate) struct VersionComparison<'a> {
    pub working: ProjectVersion<'a>,
    pub head: ProjectVersion<'a>,
    pub trusted: ProjectVersion<'a>,
}

/// What the commits under review change, grouped by risk.
#[derive(Default)]
pub(crate) struct UntrustedChanges {
    /// The keys that alter what the model is told, or what is left out.
    pub steering: BTreeSet<&'static str>,
    /// What the user must agree to before the run goes on.
    pub hazards: Vec<Hazard>,
}

impl VersionComparison<'_> {
    pub(crate) fn compare(&self, runbook: Option<&RunbookManifest>) -> Result<UntrustedChanges> {
        let mut changes = UntrustedChanges::default();
        self.check_keys(&mut changes);
        self.check_reads(&mut changes)?;
        self.check_writes(&mut changes)?;
        self.check_command(&mut changes)?;
        if let Some(runbook) = runbook {
            self.check_runbook(runbook, &mut changes)?;
        }
        Ok(changes)
    }

    fn check_keys(&self, changes: &mut UntrustedChanges) {
        for choice in self.working.settings.choices.iter() {
            let key = choice.key();
            let effect = match choice.reach() {
                _ if !self.sets(key) => continue,
                Reach::Steers if key == "llm.harness" && *choice.value() == "command" => RUNS,
                Reach::Steers if self.names_command_harness(key) => RUNS,
                Reach::Steers => {
                    changes.steering.insert(key);
                    continue;
                }
                Reach::RunsProgram => RUNS,
                Reach::SendsCredential => "decides where a credential or the code is sent",
                Reach::Harmless | Reach::UserOnly => continue,
            };
            changes.hazards.push(self.key_hazard(key, effect));
        }
    }

    /// Whether `key` names a model such as `command:x`, which runs `llm.command`.
    fn names_command_harness(&self, key: &str) -> bool {
        self.working
            .settings
            .llm
            .extra_models()
            .any(|(role, name)| role.key() == key && name.split(':').next() == Some("command"))
    }

    fn check_reads(&self, changes: &mut UntrustedChanges) -> Result<()> {
        let named = |settings| named_files(settings).into_iter().collect::<HashSet<_>>();
        let (by_head, by_trusted) = (named(self.head.settings), named(self.trusted.settings));
        for file @ (key, path) in named_files(self.working.settings) {
            if self.alters(path)? {
                changes.steering.insert(key);
            }
            let is_new = by_head.contains(&file) && !by_trusted.contains(&file);
            changes.hazards.extend(self.outside_read(key, path, is_new)?);
        }
        Ok(())
    }

    /// Returns a hazard if the branch makes junior read a file that the repository does not track.
    /// That includes ignored files, which often hold secrets.
    fn outside_read(&self, key: &str, path: &Path, is_new: bool) -> Result<Option<Hazard>> {
        let target = self.working.files.resolve(path)?.path;
        let is_outside = matches!(
            self.head.files.resolve(&target)?.state,
            PathState::Outside | PathState::Untracked
        );
        let hazard = || Hazard::path(key, "reads a file that is not the project's", &target);
        Ok((is_outside && target.exists() && (is_new || self.redirects(path)?)).then(hazard))
    }

    fn check_writes(&self, changes: &mut UntrustedChanges) -> Result<()> {
        let ProjectVersion { files, settings } = self.working;
        for (key, path) in written_paths(files, settings) {
            let target = files.resolve(&path)?.path;
            let is_gits = |name: String| name.split('/').any(|n| n.eq_ignore_ascii_case(".git"));
            let is_new = key != "output.record" && self.sets(key);
            if files.inside(&target).is_none_or(is_gits) && (is_new || self.redirects(&path)?) {
                changes.hazards.push(Hazard::path(key, "writes outside the project", &target));
            } else if is_new && key == "output.output_file" && self.is_untracked_file(&target)? {
                changes.hazards.push(Hazard::path(key, "overwrites a file of yours", &target));
            }
        }
        Ok(())
    }

    /// Whether the file exists and is untracked, so that git could not restore it.
    fn is_untracked_file(&self, path: &Path) -> Result<bool> {
        Ok(path.exists() && self.head.files.resolve(path)?.state == PathState::Untracked)
    }

    fn check_command(&self, changes: &mut UntrustedChanges) -> Result<()> {
        let settings = self.working.settings;
        match &settings.llm.command {
            Some(command) => self.check_scripts(command, &settings.context.project_dir, changes),
            None => Ok(()),
        }
    }

    /// Adds a hazard for each file that a shell command names and that the branch changed.
    fn check_scripts(
        &self,
        command: &str,
        folder: &Path,
        changes: &mut UntrustedChanges,
    ) -> Result<()> {
        for path in words_as_paths(command, folder) {
            if self.alters(&path)? {
                self.file_hazard(&path, "is named by a command that will run", changes)?;
            }
        }
        Ok(())
    }

    fn check_runbook(
        &self,
        runbook: &RunbookManifest,
        changes: &mut UntrustedChanges,
    ) -> Result<()> {
        let publishes = runbook.publish.is_some() && self.working.settings.output.publish;
        let switches = ["local_runbooks", "runbook", "context.project_dir", "output.publish"];
        let is_turned_on = |key: &&str| self.sets(key) && (*key != "output.publish" || publishes);
        let turned_on: Vec<_> = switches.into_iter().filter(is_turned_on).collect();
        for key in &turned_on {
            changes.steering.remove(key);
            changes.hazards.push(self.key_hazard(key, "turns a runbook on"));
        }

        let folder = runbook.folder();
        let (new, old) = (self.head.files.walk(folder)?, self.trusted.files.walk(folder)?);
        let paths = new.keys().chain(old.keys()).filter(|path| new.get(*path) != old.get(*path));
        let mut edited: BTreeSet<_> = paths.map(|path| folder.join(path)).collect();
        if !turned_on.is_empty() || !edited.is_empty() {
            // Always show the manifest, even if it is unchanged, because it holds the commands.
            edited.insert(runbook.path.clone());
        }
        for path in &edited {
            self.file_hazard(path, "belongs to the runbook that will run", changes)?;
        }
        for path in &runbook.named_files {
            changes.hazards.extend(self.outside_read("runbook", path, !edited.is_empty())?);
            if self.alters(path)? && !edited.contains(path) {
                changes.steering.insert("runbook");
            }
        }
        let mut commands = runbook.collect.iter().chain(&runbook.publish);
        commands.try_for_each(|command| self.check_scripts(command, folder, changes))
    }

    /// Whether the branch changed the value of `key`, and the working tree has not restored it.
    fn sets(&self, key: &str) -> bool {
        let [working, head, trusted] = [&self.working, &self.head, &self.trusted]
            .map(|version| version.settings.choices.get(key).value());
        head != trusted && working != trusted
    }

    /// Whether the branch made `path` lead somewhere else.
    fn redirects(&self, path: &Path) -> Result<bool> {
        Ok(self.head.files.resolve(path)?.path != self.trusted.files.resolve(path)?.path)
    }

    fn alters(&self, path: &Path) -> Result<bool> {
        if self.redirects(path)? {
            return Ok(true);
        }
        let is_tracked = !matches!(
            self.head.files.resolve(path)?.state,
            PathState::Outside | PathState::Untracked
        );
        Ok(is_tracked && self.head.files.content(path)? != self.trusted.files.content(path)?)
    }

    fn key_hazard(&self, key: &str, effect: &'static str) -> Hazard {
        let choice = self.working.settings.choices.get(key);
        let identity = choice.value().to_string().into_bytes();
        Hazard { subject: key.to_owned(), effect, shown: choice.shown(), identity }
    }

    fn file_hazard(
        &self,
        path: &Path,
        effect: &'static str,
        changes: &mut UntrustedChanges,
    ) -> Result<()> {
        let files = self.working.files;
        let location = files.resolve(path)?;
        let subject = files.name(&location.path);
        if changes.hazards.iter().any(|hazard| hazard.subject == subject) {
            return Ok(());
        }
        if location.state == PathState::Outside {
            let effect = "is a link out of the project";
            changes.hazards.push(Hazard::path(&files.name(path), effect, &location.path));
            return Ok(());
        }
        let (shown, identity) = match files.content(path)? {
            None => ("(deleted)".to_owned(), Vec::new()),
            Some(FileContent { bytes, executable }) => {
                let shown = if bytes.contains(&0) { "(binary)".into() } else { decode(&bytes) };
                (shown, [&[u8::from(executable)], bytes.as_slice()].concat())
            }
        };
        changes.hazards.push(Hazard { subject, effect, shown, identity });
        Ok(())
    }
}

const RUNS: &str = "runs a program";

/// The paths that a run writes to, each with the setting that controls it.
pub(crate) fn written_paths(
    files: &ProjectFiles,
    settings: &Settings,
) -> Vec<(&'static str, PathBuf)> {
    let project = &settings.context.project_dir;
    let mut paths = vec![("context.project_dir", project.clone())];
    paths.extend(settings.output.output_file.clone().map(|path| ("output.output_file", path)));
    if settings.output.record {
        let records = files.root().unwrap_or(project).join(".junior").join("output");
        paths.push(("output.record", records));
    }
    paths
}

/// The words of a shell command that are paths of existing files, resolved against `folder`.
pub(crate) fn words_as_paths(command: &str, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=".contains(c));
    words.map(|word| folder.join(word)).filter(|path| path.is_file())
}
