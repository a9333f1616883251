//! Finds the runbooks in `.junior/runbooks/`, and chooses the one that the settings name.

use std::path::{Path, PathBuf};

use junior_base::text::{excerpt, nearest};
use junior_base::{Environment, Failure, Result};
use junior_settings::{Settings, builtin_runbooks};
use serde::Serialize;

use super::manifest::{ParsedManifest, RunbookManifest};
use crate::Reporter;
use crate::files::{PathKind, ProjectFiles};

const PYTHON_ADVICE: &str = "rewrite it as a YAML runbook, whose `collect` and `publish` commands \
                             can run Python; docs/runbooks.md shows how";

/// A runbook as `config list` shows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RunbookListing {
    pub name: String,
    pub description: String,
    /// Why it cannot run.
    pub obstacle: Option<String>,
}

/// The runbooks in the nearest `.junior/runbooks/` folder.
pub(crate) struct RunbookCatalog<'a> {
    files: &'a ProjectFiles,
    home: Option<PathBuf>,
    candidates: Vec<RunbookFile>,
}

/// A file in that folder that may define a runbook.
struct RunbookFile {
    /// The file's or the folder's name.
    stem: String,
    path: PathBuf,
    form: RunbookForm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunbookForm {
    Yaml,
    Python,
    /// The trusted revision does not have it.
    Untrusted,
}

impl<'a> RunbookCatalog<'a> {
    /// Lists the nearest `.junior/runbooks/`.
    pub(crate) fn read(
        files: &'a ProjectFiles,
        settings: &Settings,
        env: &Environment,
    ) -> Result<Self> {
        let mut catalog = Self { files, home: env.home(), candidates: Vec::new() };
        for parent in files.upward(&settings.context.project_dir) {
            let folder = parent.join(".junior").join("runbooks");
            for name in files.names(&folder)? {
                let Some(name) = name.to_str().filter(|name| !name.starts_with(['.', '_'])) else {
                    continue;
                };
                let candidate = catalog.candidate(&folder.join(name), name)?;
                catalog.candidates.extend(candidate);
            }
            if catalog.candidates.iter().any(|candidate| candidate.form != RunbookForm::Untrusted) {
                break;
            }
        }
        Ok(catalog)
    }

    /// A catalog with no project runbooks, for a confined project.
    pub(crate) fn builtin_only(files: &'a ProjectFiles) -> Self {
        Self { files, home: None, candidates: Vec::new() }
    }

    /// The manifest of `settings.runbook`; `None` for a built-in runbook.
    pub(crate) fn choose(
        &self,
        settings: &Settings,
        reporter: &dyn Reporter,
    ) -> Result<Option<RunbookManifest>> {
        let wanted = settings.runbook.as_str();
        let local = if settings.local_runbooks { self.named(wanted)? } else { None };
        let manifest = match local {
            Some(candidate) => Some(self.load(candidate)?),
            None if is_builtin(wanted) => None,
            None => return Err(self.unknown(settings)),
        };
        for candidate in self.of_form(RunbookForm::Python).filter(|_| settings.local_runbooks) {
            reporter.warn(&format!("{}; {PYTHON_ADVICE}", self.python_notice(candidate)));
        }
        for warning in manifest.iter().flat_map(|manifest| &manifest.warnings) {
            reporter.warn(warning);
        }
        Ok(manifest)
    }

    pub(crate) fn listings(&self, settings: &Settings) -> Vec<RunbookListing> {
        let builtin = builtin_runbooks().map(|(name, description)| RunbookListing {
            name: name.into(),
            description: description.into(),
            obstacle: None,
        });
        let local = self.candidates.iter().map(|candidate| {
            let loaded = match candidate.form {
                RunbookForm::Yaml => self.load(candidate).map_err(|failure| failure.message),
                RunbookForm::Python => Err(self.python_notice(candidate)),
                RunbookForm::Untrusted => Err("it is not in the trusted revision".into()),
            };
            match loaded {
                Ok(RunbookManifest { name, description, .. }) => {
                    let is_off = !settings.local_runbooks;
                    let obstacle = is_off.then(|| "set `local_runbooks: true`".into());
                    RunbookListing { name, description, obstacle }
                }
                Err(obstacle) => RunbookListing {
                    name: candidate.stem.clone(),
                    description: String::new(),
                    obstacle: Some(obstacle),
                },
            }
        });
        builtin.chain(local).collect()
    }

    fn candidate(&self, path: &Path, name: &str) -> Result<Option<RunbookFile>> {
        let (stem, paths) = if self.files.find(path)? == PathKind::Folder {
            let manifests = [name, "manifest", "runbook"]
                .into_iter()
                .flat_map(|stem| [format!("{stem}.yaml"), format!("{stem}.yml")]);
            let modules = [name, "__init__", "runbook"].map(|stem| format!("{stem}.py"));
            (name, manifests.chain(modules).map(|file| path.join(file)).collect())
        } else {
            match name.rsplit_once('.') {
                Some((stem, "yaml" | "yml" | "py")) => (stem, vec![path.to_owned()]),
                _ => return Ok(None),
            }
        };
        let mut untrusted = None;
        for path in paths {
            let is_python = path.extension().is_some_and(|extension| extension == "py");
            let candidate =
                |form| Some(RunbookFile { stem: stem.to_owned(), path: path.clone(), form });
            match self.files.find(&path)? {
                PathKind::Nothing | PathKind::Folder => {}
                PathKind::File if !is_python => return Ok(candidate(RunbookForm::Yaml)),
                PathKind::File if self.is_plug_in(&path) => {
                    return Ok(candidate(RunbookForm::Python));
                }
                _ if is_python => {}
                _ => untrusted = candidate(RunbookForm::Untrusted),
            }
        }
        Ok(untrusted)
    }

    /// Whether a Python file is a runbook of the Python Junior, and not a script that a YAML
    /// runbook calls.
    fn is_plug_in(&self, path: &Path) -> bool {
        let text = self.files.text(path, junior_settings::FILE_LIMIT).ok().flatten();
        let is_package = path.ends_with("__init__.py");
        is_package || text.is_some_and(|text| text.contains("Runbook"))
    }

    /// Finds a YAML runbook by its `name` field, or else by the name of its file or folder.
    fn named(&self, wanted: &str) -> Result<Option<&RunbookFile>> {
        let has_name = |candidate: &&RunbookFile| {
            let draft = ParsedManifest::read(self.files, &candidate.path).ok();
            draft.as_ref().and_then(ParsedManifest::name).unwrap_or(&candidate.stem) == wanted
        };
        let mut matches: Vec<_> = self.of_form(RunbookForm::Yaml).filter(has_name).collect();
        if matches.is_empty() && !is_builtin(wanted) {
            matches.extend(
                self.of_form(RunbookForm::Yaml).filter(|candidate| candidate.stem == wanted),
            );
        }
        if let [first, second, ..] = matches.as_slice() {
            let (first, second) = (self.files.name(&first.path), self.files.name(&second.path));
            let message = format!("`{first}` and `{second}` are both named `{wanted}`");
            return Err(Failure::usage(message).hint("give one of them another `name`"));
        }
        Ok(matches.pop())
    }

    fn unknown(&self, settings: &Settings) -> Failure {
        let wanted = settings.runbook.as_str();
        let shown = excerpt(wanted, 80);
        let failure = Failure::usage(format!("no runbook is named `{shown}`"));
        let by_stem = |form| self.of_form(form).find(|candidate| candidate.stem == wanted);
        if !settings.local_runbooks && !matches!(self.named(wanted), Ok(None)) {
            return Failure::usage(format!("the project's runbook `{shown}` is switched off"))
                .hint("set `local_runbooks: true`, which lets it run the project's commands");
        }
        if let Some(candidate) = by_stem(RunbookForm::Python) {
            return Failure::usage(self.python_notice(candidate)).hint(PYTHON_ADVICE);
        }
        if by_stem(RunbookForm::Untrusted).is_some() {
            return Failure::usage(format!("the runbook `{shown}` is not in the trusted revision"))
                .hint("it runs once it is merged, or with `--trust-change`");
        }
        if wanted.contains(':') || wanted == "weather_advice" {
            return Failure::usage(format!(
                "`{shown}` is a Python runbook, which junior cannot run"
            ))
            .hint(PYTHON_ADVICE);
        }
        // The name may be inside a manifest that cannot be read.
        let mut drafts =
            self.of_form(RunbookForm::Yaml).map(|one| ParsedManifest::read(self.files, &one.path));
        if let Some(broken) = drafts.find_map(Result::err).filter(|_| settings.local_runbooks) {
            return broken.context(failure.message);
        }
        let listings = self.listings(settings);
        failure.hint(match nearest(wanted, listings.iter().map(|listing| listing.name.as_str())) {
            Some(near) => format!("did you mean `{}`?", excerpt(near, 80)),
            None => "`junior list runbooks` shows them".to_owned(),
        })
    }

    fn load(&self, candidate: &RunbookFile) -> Result<RunbookManifest> {
        let draft = ParsedManifest::read(self.files, &candidate.path)?;
        match draft.name().unwrap_or(&candidate.stem) {
            name if is_builtin(name) => Err(self.clash(candidate, name)),
            _ => draft.finish(&candidate.stem, self.home.as_deref()),
        }
    }

    /// The error for a runbook that has a built-in one's name. That is forbidden because a record
    /// stores only the name.
    fn clash(&self, candidate: &RunbookFile, name: &str) -> Failure {
        let file = self.files.name(&candidate.path);
        Failure::usage(format!("`{file}` takes the name of the built-in runbook `{name}`"))
            .hint("give it another `name`")
    }

    fn of_form(&self, form: RunbookForm) -> impl Iterator<Item = &RunbookFile> {
        self.candidates.iter().filter(move |candidate| candidate.form == form)
    }

    fn python_notice(&self, candidate: &RunbookFile) -> String {
        let name = excerpt(&self.files.name(&candidate.path), 200);
        format!("`{name}` is a Python runbook, which junior cannot run")
    }
}

fn is_builtin(name: &str) -> bool {
    builtin_runbooks().any(|(builtin, _)| builtin == name)
}
