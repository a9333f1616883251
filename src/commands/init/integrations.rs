//! The pre-commit hook, the CI file and the agents' skill: what each is, and where it goes.

use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};
use junior_change::Repository;
use junior_forge::ForgeKind;

use super::project_file::{ProjectFile, inside, runs_junior};

const HOOK: &str = include_str!("../../../examples/git-hook.sh");
const HOOK_COMMAND: &str = "junior run --source staged --format text --no-publish";
const SKILL: &str = include_str!("../../../examples/skill/SKILL.md");
/// Where the skill is installed. Codex and most other agents read the first folder, and Claude Code
/// reads the second.
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];

/// The CI file for one forge.
pub(super) struct CiTemplate {
    /// The forge's name, as `--ci` accepts it.
    pub forge: &'static str,
    /// The file's content. A first line that starts with `# Save as` is meant for people who copy
    /// the example, and is not written.
    text: &'static str,
    place: CiPlace,
    secrets: &'static str,
}

/// Where a forge expects its CI file.
enum CiPlace {
    /// The file goes in a folder of workflows: the first of `searched` that exists, or else
    /// `usual`. Gitea and Forgejo read only the first folder that exists, so creating another could
    /// disable the project's own workflows.
    Folder { searched: &'static [&'static str], usual: &'static str },
    /// The forge has a single pipeline file, `usual`. If the project already has one, the job is
    /// written to `beside`, and `link` tells the user how to run it.
    File { usual: &'static str, beside: &'static str, link: &'static str },
}

pub(super) static CI_TEMPLATES: [CiTemplate; 6] = [
    CiTemplate {
        forge: "github",
        text: include_str!("../../../examples/ci/github.yml"),
        place: CiPlace::Folder { searched: &[], usual: ".github/workflows" },
        secrets: "add the secret `ANTHROPIC_API_KEY`",
    },
    CiTemplate {
        forge: "gitlab",
        text: include_str!("../../../examples/ci/gitlab-ci.yml"),
        place: CiPlace::File {
            usual: ".gitlab-ci.yml",
            beside: ".gitlab/junior.yml",
            link: "Add `local: .gitlab/junior.yml` under `include:` in `.gitlab-ci.yml`.",
        },
        secrets: "set `GITLAB_TOKEN` and a model's key as masked CI/CD variables",
    },
    CiTemplate {
        forge: "bitbucket",
        text: include_str!("../../../examples/ci/Jenkinsfile"),
        place: CiPlace::File {
            usual: "Jenkinsfile",
            beside: "Jenkinsfile.junior",
            link: "Copy its stage into your `Jenkinsfile`, or give it a pipeline of its own.",
        },
        secrets: "give Jenkins the credentials that it names",
    },
    CiTemplate {
        forge: "gitea",
        text: include_str!("../../../examples/ci/gitea.yml"),
        place: CiPlace::Folder {
            searched: &[".forgejo/workflows", ".gitea/workflows", ".github/workflows"],
            usual: ".gitea/workflows",
        },
        secrets: "add the secrets `JUNIOR_TOKEN` and `ANTHROPIC_API_KEY`",
    },
    CiTemplate {
        forge: "bitbucket-cloud",
        text: include_str!("../../../examples/ci/bitbucket-pipelines.yml"),
        place: CiPlace::File {
            usual: "bitbucket-pipelines.yml",
            beside: "bitbucket-pipelines.junior.yml",
            link: "Copy its step into your `bitbucket-pipelines.yml`.",
        },
        secrets: "set `BITBUCKET_CLOUD_TOKEN` and a model's key as secured repository variables",
    },
    CiTemplate {
        forge: "azure-devops",
        text: include_str!("../../../examples/ci/azure-pipelines.yml"),
        place: CiPlace::Folder { searched: &[], usual: ".azure-pipelines" },
        secrets: "make a pipeline of it, as the comment at its top says",
    },
];

pub(super) fn hook(checkout: &Repository) -> Result<ProjectFile> {
    let folder = checkout.hooks_folder()?;
    if folder.exists() && !folder.is_dir() {
        return Err(Failure::usage(format!(
            "git runs no hooks here, because `{}` is not a folder",
            folder.display()
        ))
        .hint("set `core.hooksPath` to a folder, or unset it"));
    }
    let if_taken = if checkout.root().join(".pre-commit-config.yaml").exists() {
        "Add the hook `junior-system` to `.pre-commit-config.yaml`.".into()
    } else {
        format!("Add this line to your hook: {HOOK_COMMAND} || exit")
    };
    let is_elsewhere = !folder.starts_with(checkout.root()) && !folder.ends_with(".git/hooks");
    let next_step = is_elsewhere.then(|| "It runs in every checkout that uses this folder.".into());
    Ok(ProjectFile { path: folder.join("pre-commit"), text: HOOK, next_step, if_taken })
}

pub(super) fn skills(root: &Path) -> Result<Vec<ProjectFile>> {
    let file = |folder: &&str| {
        Ok(ProjectFile {
            path: inside(root, &format!("{folder}/junior-review/SKILL.md"))?,
            text: SKILL,
            next_step: None,
            if_taken: "Move it away to get junior's own skill.".into(),
        })
    };
    SKILL_FOLDERS.iter().map(file).collect()
}

impl CiTemplate {
    pub(super) fn named(forge: &str) -> Option<&'static Self> {
        CI_TEMPLATES.iter().find(|template| template.forge.eq_ignore_ascii_case(forge))
    }

    /// Detects the project's forge from the main remote's URL, or else from its CI files.
    pub(super) fn of_project(checkout: &Repository) -> Option<&'static Self> {
        const SIGNS: [(&str, &str); 5] = [
            ("bitbucket-pipelines.yml", "bitbucket-cloud"),
            (".gitlab-ci.yml", "gitlab"),
            (".forgejo", "gitea"),
            (".gitea", "gitea"),
            (".github/workflows", "github"),
        ];
        let url = checkout.main_remote().and_then(|name| checkout.remote_url(name));
        let by_url = url.and_then(ForgeKind::of_remote).map(ForgeKind::name);
        let by_files = SIGNS.iter().find(|(path, _)| checkout.root().join(path).exists());
        Self::named(&by_url.or(by_files.map(|&(_, forge)| forge))?.replace(' ', "-"))
    }

    pub(super) fn file(&self, root: &Path) -> Result<ProjectFile> {
        let (path, link) = match self.place {
            CiPlace::Folder { searched, usual } => {
                let folder = searched.iter().find(|it| root.join(it).is_dir()).unwrap_or(&usual);
                let own = inside(root, &format!("{folder}/junior.yml"))?;
                (workflow_with_junior(&root.join(folder)).unwrap_or(own), "")
            }
            CiPlace::File { usual, beside, link } => {
                let path = root.join(usual);
                if path.symlink_metadata().is_ok() && !runs_junior(&path) {
                    (inside(root, beside)?, link)
                } else {
                    (path, "")
                }
            }
        };
        let next_step = if self.text.contains("OWNER") {
            format!(
                "Replace `OWNER` in it with the account that hosts junior, and {}. {link}",
                self.secrets
            )
        } else {
            format!("Read the comment at its top, and {}. {link}", self.secrets)
        };
        let instructions =
            self.text.split_once('\n').filter(|(first, _)| first.starts_with("# Save as"));
        Ok(ProjectFile {
            path,
            text: instructions.map_or(self.text, |(_, rest)| rest.trim_start()),
            next_step: Some(next_step.trim_end().into()),
            if_taken: "Move it away to get junior's CI file.".into(),
        })
    }
}

/// Finds a workflow that already runs junior. Adding a second would review each pull request twice.
fn workflow_with_junior(folder: &Path) -> Option<PathBuf> {
    let paths = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    paths.filter(|path| runs_junior(path)).min()
}
