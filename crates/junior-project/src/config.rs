//! Finds the config files, and loads the settings from them.

use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};
use junior_settings::scalar::expand_home;
use junior_settings::{ConfigFile, ConfigSource, FILE_LIMIT, Layer, Owner, Settings};

use crate::ConfigRequest;
use crate::confinement::{confine, is_committed};
use crate::files::{FileView, PathKind, ProjectFiles, real};

pub(crate) const PROJECT_FILES: [&str; 2] = [".junior.yaml", ".junior.yml"];
const USER_FILES: [&str; 2] = ["settings.yaml", "settings.yml"];

/// One place that settings come from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfigPlace {
    /// `user`, `project` or `--config`.
    pub role: &'static str,
    pub found: Option<PathBuf>,
    pub searched: Vec<PathBuf>,
}

/// Loads the settings from the flags, the variables and the user's own files. No change to the
/// repository can alter them.
pub fn load_user_config(request: &ConfigRequest) -> Result<Settings> {
    let bare = Settings::load(&[], &request.env, &request.overrides, &request.cwd)?;
    let project_dir = &bare.context.project_dir;
    let files = ProjectFiles::new(repository_root(project_dir).as_deref(), FileView::WorkingTree);
    Ok(ConfigLoader { request, project_dir, files: &files }.load(ConfigScope::User)?.settings)
}

/// The config files on disk, from lowest to highest precedence, whether or not they can be parsed.
pub fn config_places(request: &ConfigRequest) -> Result<Vec<ConfigPlace>> {
    let named = load_user_config(request).map(|user| user.context.project_dir);
    let project_dir = named.as_deref().unwrap_or(&request.cwd);
    let files = ProjectFiles::new(repository_root(project_dir).as_deref(), FileView::WorkingTree);
    ConfigLoader { request, project_dir, files: &files }.places(ConfigScope::All, &mut Vec::new())
}

/// Loaded settings, with warnings about the files that they came from.
pub(crate) struct LoadedSettings {
    pub settings: Settings,
    pub warnings: Vec<String>,
    /// Notices for the review's summary about settings that a confined project may not set.
    pub refusals: Vec<String>,
    /// The files that were read.
    pub paths: Vec<PathBuf>,
}

/// Which config files are loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConfigScope {
    /// Only the files that a change to the repository cannot affect.
    User,
    All,
}

/// Loads the settings as one version of the project has them.
pub(crate) struct ConfigLoader<'a> {
    pub request: &'a ConfigRequest,
    /// The project's folder, according to the flags, the environment and the user's own files.
    pub project_dir: &'a Path,
    pub files: &'a ProjectFiles,
}

impl ConfigLoader<'_> {
    pub(crate) fn load(&self, scope: ConfigScope) -> Result<LoadedSettings> {
        let ConfigRequest { env, cwd, overrides, config, .. } = self.request;
        let mut warnings = Vec::new();
        let (mut layers, mut paths, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        for place in self.places(scope, &mut warnings)? {
            let Some(path) = &place.found else { continue };
            let is_in_project = place.role == "project" || self.files.is_in_project(path)?;
            if is_in_project && scope == ConfigScope::User {
                continue;
            }
            let owner = if is_in_project { Owner::Project } else { Owner::User };
            let mut layer = self.layer(path, owner, &mut warnings)?;
            if let Some(layer) =
                layer.as_mut().filter(|_| is_in_project && self.files.is_confined())
            {
                refusals.extend(confine(layer, &self.files.name(path), self.files)?);
            }
            layers.extend(layer);
            paths.push(path.clone());
        }
        if let Some(ConfigSource::Text(text)) = config {
            let (name, owner) = ("--config", Owner::User);
            layers
                .push(ConfigFile { name, text, folder: cwd, working_dir: cwd, owner }.parse(env)?);
        }
        let settings = Settings::load(&layers, env, overrides, cwd)?;
        warnings.extend_from_slice(settings.choices.warnings());
        warnings.extend_from_slice(&refusals);
        Ok(LoadedSettings { settings, warnings, refusals, paths })
    }

    /// Finds the config files, from lowest to highest precedence.
    pub(crate) fn places(
        &self,
        scope: ConfigScope,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<ConfigPlace>> {
        let ConfigRequest { env, cwd, config, .. } = self.request;
        let user_folder = env.config_dir().map(|folder| cwd.join(folder));
        let mut places = vec![self.first("user", user_folder.as_slice(), USER_FILES, warnings)?];
        if scope == ConfigScope::All {
            let folders = self.project_folders(warnings);
            places.push(self.first("project", &folders, PROJECT_FILES, warnings)?);
        }
        if let Some(ConfigSource::File(path)) = config {
            let path = match path.to_str() {
                Some(text) => cwd.join(expand_home(text, env.home().as_deref())),
                None => cwd.join(path),
            };
            let found = Some(path.components().collect());
            places.push(ConfigPlace { role: "--config", found, searched: Vec::new() });
        }
        Ok(places)
    }

    /// The first file with one of `names` in one of `folders`.
    fn first(
        &self,
        role: &'static str,
        folders: &[PathBuf],
        names: [&str; 2],
        warnings: &mut Vec<String>,
    ) -> Result<ConfigPlace> {
        let searched: Vec<_> =
            folders.iter().flat_map(|folder| names.map(|name| folder.join(name))).collect();
        for path in &searched {
            // For a confined project, accept only a committed file. Otherwise a link could make any
            // file on this machine the project's settings.
            if role == "project" && self.files.is_confined() && !is_committed(self.files, path)? {
                continue;
            }
            match self.files.find(path)? {
                PathKind::UntrackedFile if role == "project" && self.files.only_committed() => {
                    warnings.push(format!(
                        "ignoring `{}`, which is not committed; name it with `--config` to use it",
                        self.files.name(path)
                    ));
                }
                PathKind::File | PathKind::UntrackedFile => {
                    return Ok(ConfigPlace { role, found: Some(path.clone()), searched });
                }
                PathKind::Nothing | PathKind::Folder | PathKind::Withheld => {}
            }
        }
        Ok(ConfigPlace { role, found: None, searched })
    }

    /// The folders to search for the project's settings, nearest first, up to the repository's
    /// root. The search starts in the working directory if that is inside the project.
    fn project_folders(&self, warnings: &mut Vec<String>) -> Vec<PathBuf> {
        if self.files.is_confined() {
            return self.files.root().into_iter().map(Path::to_owned).collect();
        }
        let (cwd, project) = (real(&self.request.cwd), real(self.project_dir));
        let mut folders = Vec::new();
        let is_elsewhere = !cwd.starts_with(self.files.root().unwrap_or(&project));
        if is_elsewhere && repository_root(&cwd).is_none() {
            folders.push(cwd.clone());
        } else if is_elsewhere && PROJECT_FILES.iter().any(|name| cwd.join(name).is_file()) {
            // The working directory is in another repository. Ignore its settings, because junior
            // does not know which of its revisions to trust.
            warnings.push(format!(
                "ignoring the settings in `{}`, which is not the project under review; name the \
                 file with `--config` to use it",
                cwd.display()
            ));
        }
        let start = if cwd.starts_with(&project) { &cwd } else { &project };
        folders.extend(self.files.upward(start));
        folders
    }

    fn layer(
        &self,
        path: &Path,
        owner: Owner,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Layer>> {
        let name = self.files.name(path);
        if self.files.find(path)? == PathKind::Withheld {
            warnings.push(withheld(&name));
            return Ok(None);
        }
        let text = self.files.text(path, FILE_LIMIT)?.ok_or_else(|| {
            Failure::usage(format!("the config file `{name}` does not exist"))
                .hint("check the path after `--config`")
        })?;
        // If the pull request is not checked out, the working directory is unrelated to it. Resolve
        // relative paths from the repository's root instead.
        let cwd = &self.request.cwd;
        let away = self.files.root().filter(|root| {
            path.starts_with(root) && self.files.only_committed() && !root.join(".git").exists()
        });
        let (folder, working_dir) = (path.parent().unwrap_or(cwd), away.unwrap_or(cwd));
        let file = ConfigFile { name: &name, text: &text, folder, working_dir, owner };
        file.parse(&self.request.env).map(Some)
    }
}

/// The warning for a configured file that exists only in the change, and not in the trusted
/// revision.
pub(crate) fn withheld(name: &str) -> String {
    format!(
        "ignoring `{name}`, which the change itself brings; it counts once it is merged, or with \
         `--trust-change`"
    )
}

/// The nearest folder with a `.git`, found without starting git.
fn repository_root(folder: &Path) -> Option<PathBuf> {
    real(folder).ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}
