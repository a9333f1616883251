//! Finds the repository that holds a listed case's two commits, on disk or by its URL.

use std::path::{Path, PathBuf};

use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};
use junior_change::{Remote, Repository};
use junior_settings::scalar::expand_home;

use super::list::ListedCase;

/// Where the repositories of a list are looked for.
pub(super) struct RepositoryFinder<'a> {
    /// What a path in the list is relative to.
    pub(super) list_folder: &'a Path,
    /// The user's folder of clones. With one, nothing is downloaded.
    pub(super) clones: Option<&'a Path>,
    pub(super) env: &'a Environment,
    pub(super) cancel: &'a Cancel,
}

impl RepositoryFinder<'_> {
    pub(super) fn open(&self, case: &ListedCase) -> Result<Repository> {
        let named = &case.repository;
        let mut folders =
            vec![self.list_folder.join(expand_home(named, self.env.home().as_deref()))];
        folders.extend(self.clones.into_iter().flat_map(|clones| clone_folders(clones, named)));
        let mut incomplete = None;
        for folder in folders.iter().filter(|folder| is_repository(folder) || named == ".") {
            let Some(found) = Repository::discover(folder, self.env, self.cancel)? else {
                continue;
            };
            let Some(commit) = missing_commit(&found, case)? else { return Ok(found) };
            incomplete = Some(no_commit(&format!("`{}`", folder.display()), commit));
        }
        match (incomplete, self.clones, url(named)) {
            (Some(failure), ..) => Err(failure.hint("fetch it into that clone")),
            (None, None, Some(url)) => self.download(&url, case),
            (None, None, None) => {
                Err(Failure::usage(format!("`{}` is not a repository", excerpt(named, 200)))
                    .hint("write `OWNER/NAME`, a URL, or a path from the list's folder"))
            }
            (None, Some(clones), _) => {
                let (_, name) = owner_and_name(named);
                Err(Failure::usage(format!("`{}` holds no clone of `{name}`", clones.display()))
                    .hint(format!("clone it to `{}`", clones.join(name).display())))
            }
        }
    }

    /// Fetches the two commits, and no history, into a temporary repository.
    fn download(&self, url: &str, case: &ListedCase) -> Result<Repository> {
        let repository = Repository::temporary(&case.head, self.env, self.cancel)?;
        for commit in [&case.base, &case.head] {
            if repository.fetch(&Remote::at(url), commit)?.is_none() {
                return Err(no_commit("the remote", commit).hint(
                    "give the commit's full id, or name a folder of clones with `--repositories`",
                ));
            }
        }
        Ok(repository)
    }
}

/// The last two parts of `owner/name`, a URL or a path. The owner may be empty.
pub(super) fn owner_and_name(repository: &str) -> (&str, &str) {
    let mut parts = repository.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let name = parts.next().unwrap_or_default();
    (parts.next().unwrap_or_default(), name)
}

/// The places in a folder of clones where this repository may be.
fn clone_folders(clones: &Path, repository: &str) -> Vec<PathBuf> {
    let (owner, name) = owner_and_name(repository);
    let stems = ["/", "+", "_", "-"].map(|mark| format!("{owner}{mark}{name}"));
    let stems = stems.into_iter().filter(|_| !owner.is_empty()).chain([name.to_owned()]);
    stems
        .flat_map(|stem| ["", ".git", "/repo"].map(|end| clones.join(stem.clone() + end)))
        .collect()
}

/// Whether the folder is itself a repository, and does not just lie in one.
fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists() || folder.join("HEAD").is_file()
}

/// The URL to fetch a repository from. `owner/name` means GitHub. `None` for a local path.
fn url(repository: &str) -> Option<String> {
    let (owner, name) = owner_and_name(repository);
    if repository.contains(':') {
        return Some(repository.to_owned());
    }
    let is_slug = repository.split('/').count() == 2 && owner.starts_with(char::is_alphanumeric);
    is_slug.then(|| format!("https://github.com/{owner}/{name}.git"))
}

fn missing_commit<'a>(repository: &Repository, case: &'a ListedCase) -> Result<Option<&'a str>> {
    for commit in [&case.base, &case.head] {
        if repository.resolve(commit)?.is_none() {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

fn no_commit(repository: &str, commit: &str) -> Failure {
    Failure::usage(format!("{repository} has no commit `{}`", excerpt(commit, 80)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_or_an_owner_and_name_is_downloaded() {
        assert_eq!(url("a/shop").unwrap(), "https://github.com/a/shop.git");
        assert_eq!(url("git@example.com:a/shop.git").unwrap(), "git@example.com:a/shop.git");
        assert_eq!(owner_and_name("git@example.com:a/shop.git"), ("a", "shop"));
        for path in ["shop", "../shop", "./shop", "~/shop", "/shop", "src/a/shop"] {
            assert_eq!(url(path), None, "{path}");
        }
    }
}
