//! Lists the local and remote branches.
//!
//! The `git rev-parse` that finds a repository can list its branches too, which saves a process.
//! Where its answer is not clear, `git for-each-ref` is asked.

use junior_base::Result;

use crate::git::Git;
use crate::path_bytes;

const ORIGIN_HEAD: &str = "refs/remotes/origin/HEAD";

/// The questions for `git rev-parse`, whose answers [`from_rev_parse`] reads. Git answers nothing
/// more after a name that does not exist, so the two names come last.
pub(super) const REV_PARSE_QUESTIONS: [&[&str]; 5] = [
    &["--branches", "--remotes"],
    &["--symbolic", "--branches"],
    &["--remotes"],
    &["--revs-only", "--symbolic-full-name", "HEAD"],
    &[ORIGIN_HEAD],
];

/// One local or remote branch.
pub(super) struct ListedRef {
    /// The full name, such as `refs/heads/main`.
    pub(super) name: String,
    pub(super) id: String,
    pub(super) is_checked_out: bool,
    /// For a remote's `HEAD`, the full name of the branch that it names.
    pub(super) points_to: String,
}

pub(super) fn from_for_each_ref(git: &Git) -> Result<Vec<ListedRef>> {
    let format = "--format=%(HEAD)%09%(objectname)%09%(refname)%09%(symref)";
    let listing = git.call(&["for-each-ref", format, "refs/heads", "refs/remotes"]).run()?;
    let parse = |line: &str| {
        let [mark, id, name, points_to] = line.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let [id, name, points_to] = [id, name, points_to].map(str::to_owned);
        Some(ListedRef { name, id, is_checked_out: mark == "*", points_to })
    };
    Ok(path_bytes::lines(&listing).lines().filter_map(parse).collect())
}

/// Reads the lines that answer each of [`REV_PARSE_QUESTIONS`]. Returns `None` if they leave
/// anything open: there is no commit yet, a ref is broken or ambiguous, or a remote other than
/// `origin` has a `HEAD`.
pub(super) fn from_rev_parse(answers: &[Vec<String>]) -> Option<Vec<ListedRef>> {
    let [ids, local, remote, head, origin_head] = answers else { return None };
    let [head] = &head[..] else { return None };
    let is_broken = |id: &String| id.bytes().all(|digit| digit == b'0');
    if ids.len() != local.len() + remote.len() || ids.iter().any(is_broken) {
        return None;
    }
    let local = local.iter().map(|name| format!("refs/heads/{name}"));
    let names = local.chain(remote.iter().map(|name| format!("refs/remotes/{name}")));
    let listed = names.zip(ids).map(|(name, id)| {
        let points_to = match &origin_head[..] {
            [target] if name == ORIGIN_HEAD && target != ORIGIN_HEAD => target.clone(),
            _ if name.ends_with("/HEAD") => return None,
            _ => String::new(),
        };
        Some(ListedRef { is_checked_out: name == *head, name, id: id.clone(), points_to })
    });
    listed.collect()
}

#[cfg(test)]
mod tests {
    use junior_base::{Cancel, Environment};
    use junior_testkit::repo::Repo;

    use super::*;
    use crate::git::discover;

    /// Returns whether `rev-parse` was enough, and checks that it then agrees with `for-each-ref`.
    #[track_caller]
    fn is_listed_at_once(repo: &Repo) -> bool {
        let env = Environment::from_iter(repo.variables());
        let found = discover(repo.path(), &REV_PARSE_QUESTIONS, &env, &Cancel::new());
        let found = found.unwrap().unwrap();
        let Some(listed) = from_rev_parse(&found.answers) else { return false };
        let fields = |refs: Vec<ListedRef>| {
            refs.into_iter()
                .map(|r| (r.name, r.id, r.is_checked_out, r.points_to))
                .collect::<Vec<_>>()
        };
        assert_eq!(fields(listed), fields(from_for_each_ref(&found.git).unwrap()));
        true
    }

    #[test]
    fn rev_parse_lists_what_for_each_ref_does_or_declines() {
        let repo = Repo::new();
        assert!(!is_listed_at_once(&repo));
        let first = repo.write("a", "1").commit("Start");
        repo.branch("fix/sha1").write("a", "2").commit("Change");
        assert!(is_listed_at_once(&repo));
        for name in ["refs/remotes/origin/main", "refs/remotes/fork/main", "refs/tags/fix/sha1"] {
            repo.git(&["update-ref", name, &first]);
        }
        repo.git(&["symbolic-ref", ORIGIN_HEAD, "refs/remotes/origin/main"]);
        assert!(is_listed_at_once(&repo));
        repo.git(&["checkout", "--quiet", "--detach"]);
        assert!(is_listed_at_once(&repo));
        repo.git(&["symbolic-ref", "refs/remotes/fork/HEAD", "refs/remotes/fork/main"]);
        assert!(!is_listed_at_once(&repo));
    }
}
