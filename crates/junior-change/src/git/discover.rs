//! Finding the repository that a folder belongs to, inside a git hook too.

use std::path::{Path, PathBuf};

use junior_base::{Cancel, Environment, Failure, Result};

use super::{Git, GitConfig};
use crate::path_bytes;

/// Variables by which git tells a hook where its repository is.
const LOCATING: [&str; 6] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];

/// Where a repository keeps its parts.
#[derive(Clone)]
pub(crate) struct RepositoryLayout {
    /// The top of the work tree, or of a bare repository.
    pub(crate) root: PathBuf,
    pub(crate) is_bare: bool,
    pub(crate) git_dir: PathBuf,
    /// The git directory that linked worktrees share.
    pub(crate) common_dir: PathBuf,
    pub(crate) index: PathBuf,
    pub(crate) is_sha256: bool,
}

/// A repository that was found or made, before it is wrapped for sharing.
pub(crate) struct DiscoveredRepository {
    pub(crate) git: Git,
    pub(crate) layout: RepositoryLayout,
    pub(crate) config: GitConfig,
    /// The lines that answer each of the caller's questions. Git may stop early, and answers none
    /// in a bare repository.
    pub(crate) answers: Vec<Vec<String>>,
}

/// Finds the repository that `folder` is in. Each of `questions` is a list of further arguments for
/// the `git rev-parse` that does so.
pub(crate) fn discover(
    folder: &Path,
    questions: &[&[&str]],
    env: &Environment,
    cancel: &Cancel,
) -> Result<Option<DiscoveredRepository>> {
    if !folder.is_dir() {
        return Err(Failure::usage(format!("`{}` is not a folder", folder.display()))
            .hint("name the project's folder with `--project-dir`"));
    }
    let Some(program) = env.find_program("git") else {
        let is_needed = folder.ancestors().any(|folder| folder.join(".git").exists());
        return if is_needed { Err(not_installed()) } else { Ok(None) };
    };
    let git = Git::new(program, folder, env, cancel);
    // When only `GIT_DIR` is set, as in a hook, git treats the current folder as the top of the
    // working tree. So search without that variable first.
    let is_hook = env.get("GIT_DIR").is_some() && env.get("GIT_WORK_TREE").is_none();
    if is_hook {
        let unbound = Git { env: git.env.clone().without(|it| it == "GIT_DIR"), ..git.clone() };
        if let Some(found) = locate(unbound, questions)? {
            return Ok(Some(found));
        }
    }
    locate(git, questions)
}

/// Makes a bare repository in `folder`.
pub(crate) fn initialise(
    folder: &Path,
    is_sha256: bool,
    env: &Environment,
    cancel: &Cancel,
) -> Result<DiscoveredRepository> {
    let git = git_for_bare(folder, env, cancel)?;
    let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
    git.call(&["init", "--quiet", "--bare", "--template=", format]).run()?;
    locate(git, &[])?.ok_or_else(|| {
        Failure::external(format!("git made no repository in `{}`", folder.display()))
            .hint("check that the temporary folder can be written")
    })
}

/// The bare repository that [`initialise`] made in `folder` earlier.
pub(crate) fn open_bare(
    folder: &Path,
    env: &Environment,
    cancel: &Cancel,
) -> Result<DiscoveredRepository> {
    locate(git_for_bare(folder, env, cancel)?, &[])?.ok_or_else(|| {
        Failure::external(format!("`{}` holds no repository", folder.display())).hint("delete it")
    })
}

fn git_for_bare(folder: &Path, env: &Environment, cancel: &Cancel) -> Result<Git> {
    let program = env.find_program("git").ok_or_else(not_installed)?;
    let env = env.clone().without(|name| LOCATING.contains(&name)).with("GIT_DIR", folder);
    Ok(Git::new(program, folder, &env, cancel))
}

fn locate(mut git: Git, questions: &[&[&str]]) -> Result<Option<DiscoveredRepository>> {
    let question = ["rev-parse", "--show-object-format", "--path-format=absolute", "--git-dir"];
    // `--show-toplevel` comes last because it fails in a bare repository. Git has printed the other
    // answers by then.
    let mut places = git.call(&question).args(["--git-common-dir", "--show-toplevel"]);
    // The git directory's absolute path separates the answers, because no ref can have that name.
    for question in questions {
        places = places.args(["--git-dir"]).args(*question);
    }
    let places = places.start()?;
    let config = GitConfig::ask(&git)?;
    let ended = places.wait()?;
    if ended.stderr.contains("not a git repository (or any") {
        return Ok(None);
    }
    let lines: Vec<&[u8]> = ended.stdout.split(|&byte| byte == b'\n').collect();
    let mut answers = Vec::new();
    let (format, git_dir, common_dir, top) = match lines[..] {
        [format, git_dir, common_dir, top, separator, ref rest @ .., b""]
            if separator == git_dir && path_of(common_dir).is_absolute() =>
        {
            if ended.status == Some(0) {
                let text =
                    |lines: &[&[u8]]| lines.iter().map(|it| path_bytes::to_string(it)).collect();
                answers.extend(rest.split(|line| *line == separator).map(text));
            }
            (format, git_dir, common_dir, Some(path_of(top)))
        }
        [format, git_dir, common_dir, top, b""] if ended.status == Some(0) => {
            (format, git_dir, common_dir, Some(path_of(top)))
        }
        [format, git_dir, common_dir, b""] if ended.stderr.contains("work tree") => {
            (format, git_dir, common_dir, None)
        }
        _ if ended.status == Some(0) => return Err(not_installed()),
        _ => return Err(ended.failure()),
    };
    let git_dir = path_of(git_dir);
    let root = top.clone().unwrap_or_else(|| git_dir.clone());
    let layout = RepositoryLayout {
        index: index_of(&git.env, &root, &git_dir),
        root,
        is_bare: top.is_none(),
        git_dir,
        common_dir: path_of(common_dir),
        is_sha256: format == b"sha256",
    };
    git.folder.clone_from(&layout.root);
    git = git.with_variable("GIT_DIR", &layout.git_dir);
    git = git.with_variable("GIT_INDEX_FILE", &layout.index);
    if let Some(top) = top {
        git = git.with_variable("GIT_WORK_TREE", top);
    }
    Ok(Some(DiscoveredRepository {
        git,
        layout,
        config: GitConfig::parse(&config.output()?),
        answers,
    }))
}

/// Returns the path of the index. In a hook, `GIT_INDEX_FILE` names the index that is about to be
/// committed. That variable is ignored if it points into another repository.
fn index_of(env: &Environment, root: &Path, git_dir: &Path) -> PathBuf {
    let is_foreign = |index: &PathBuf| {
        index.parent().is_some_and(|folder| {
            folder.is_file()
                || (folder.join("HEAD").is_file()
                    && folder.canonicalize().ok() != git_dir.canonicalize().ok())
        })
    };
    let named = env.path("GIT_INDEX_FILE").map(|index| root.join(index));
    named.filter(|index| !is_foreign(index)).unwrap_or_else(|| git_dir.join("index"))
}

fn not_installed() -> Failure {
    Failure::external("no git of version 2.31 or later is on `PATH`")
        .hint("install a current git, or pipe a diff into `junior run -`")
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
