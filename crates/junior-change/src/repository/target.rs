//! Which branch a change is meant for, and which revision can be trusted.

use std::collections::BTreeMap;

use junior_base::{Failure, Result, text};

use super::ref_listing::{self, ListedRef};
use super::{ForkPoint, Repository, is_full_id, short, unknown_commit};
use crate::{Remote, path_bytes};

/// A snapshot of the repository's branches, with a cache of the last fork point found from them.
#[derive(Default)]
pub(crate) struct Refs {
    /// The id of HEAD, or `None` before the first commit.
    pub(crate) head: Option<String>,
    /// The current branch, or `None` on a detached HEAD.
    pub(crate) branch: Option<String>,
    tips: BTreeMap<String, String>,
    /// For each remote but the main one, the full ref name of its default branch.
    other_defaults: BTreeMap<String, String>,
    /// The branch that the main remote's HEAD names.
    default_branch: Option<String>,
    pub(super) fork: Option<(Vec<String>, ForkPoint)>,
}

/// The branch or commit that a change is compared with.
pub(crate) struct TargetBranch {
    pub(crate) name: String,
    /// The commit ids of the local branch and of its remote-tracking branches.
    pub(crate) tips: Vec<String>,
}

impl Repository {
    /// Returns the commit that settings and rules are read from: HEAD's merge base with `target`,
    /// or with the default branch. It is HEAD if there is no such branch, and `None` before the
    /// first commit.
    pub fn trusted_revision(&self, target: Option<&str>) -> Result<Option<String>> {
        Ok(self.merge_base_and_tip(target)?.map(|(base, _)| base))
    }

    /// Returns the tip of the branch that [`Self::trusted_revision`] compares with, preferring the
    /// remote's version. If that tip does not descend from the merge base, returns the merge base.
    pub fn target_tip(&self, target: Option<&str>) -> Result<Option<String>> {
        Ok(match self.merge_base_and_tip(target)? {
            Some((base, Some(tip))) if base != tip && self.is_ancestor(&base, &tip)? => Some(tip),
            found => found.map(|(base, _)| base),
        })
    }

    fn merge_base_and_tip(&self, target: Option<&str>) -> Result<Option<(String, Option<String>)>> {
        let mut refs = self.read_refs()?;
        let Some(head) = refs.head.clone() else { return Ok(None) };
        let named = target;
        let target = match named {
            Some(name) => Some(self.named_target(&mut refs, name)?),
            None => match self.default_target(&refs) {
                // A CI checkout often has only the branch under review, which must not be trusted.
                // Ask the remote for its default branch.
                None if self.git().env().is_ci() => self.ask_for_default_target(&mut refs)?,
                known => known,
            },
        };
        let target = self.with_tracked_trunk(&refs, target, named, true)?;
        let tip = target.as_ref().and_then(|target| target.tips.last().cloned());
        let trusted = match target {
            // If there is no merge base, trust the target's tip, which contains none of the change.
            Some(target) => {
                let base = self.fork(&mut refs, &head, &target)?.base;
                base.or_else(|| target.tips.last().cloned())
            }
            None => Some(head),
        };
        *self.0.refs.lock() = Some(refs);
        Ok(trusted.map(|base| (base, tip)))
    }

    /// Every branch's short name: the local ones, then the remote ones, each newest first.
    pub fn branches(&self) -> Result<Vec<String>> {
        let format = "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)";
        let args = ["for-each-ref", "--sort=-committerdate", format, "refs/heads", "refs/remotes"];
        let listing = path_bytes::lines(&self.git().call(&args).run()?);
        let under = |prefix| listing.lines().filter_map(move |name| name.strip_prefix(prefix));
        Ok(under("refs/heads/").chain(under("refs/remotes/")).map(str::to_owned).collect())
    }

    /// Takes the refs that were cached while finding the trusted revision, so that both steps see
    /// the same branches. Reads the refs if none are cached.
    pub(crate) fn take_refs(&self) -> Result<Refs> {
        let kept = self.0.refs.lock().take();
        kept.map_or_else(|| self.read_refs(), Ok)
    }

    fn read_refs(&self) -> Result<Refs> {
        let listed = self.0.listed_refs.lock().take();
        let listed = listed.map_or_else(|| ref_listing::from_for_each_ref(self.git()), Ok)?;
        let remote_prefix = format!("refs/remotes/{}/", self.main_remote().unwrap_or("origin"));
        let mut refs = Refs::default();
        for ListedRef { name, id, is_checked_out, points_to } in listed {
            if is_checked_out {
                refs.head = Some(id.clone());
                refs.branch = name.strip_prefix("refs/heads/").map(str::to_owned);
            }
            if name.strip_prefix(&remote_prefix) == Some("HEAD") {
                refs.default_branch = points_to.strip_prefix(&remote_prefix).map(str::to_owned);
            } else {
                let remote =
                    name.strip_prefix("refs/remotes/").and_then(|it| it.strip_suffix("/HEAD"));
                refs.other_defaults.extend(remote.map(|it| (it.to_owned(), points_to)));
                refs.tips.insert(name, id);
            }
        }
        if refs.head.is_none() {
            refs.head = self.resolve("HEAD")?;
        }
        Ok(refs)
    }

    /// The remote's default branch, else `main`, else `master`, as far as this clone knows them.
    pub(crate) fn default_target(&self, refs: &Refs) -> Option<TargetBranch> {
        let mut names = refs.default_branch.as_deref().into_iter().chain(["main", "master"]);
        names.find_map(|name| self.known_branch(refs, name))
    }

    /// If the current branch tracks the main branch of another remote, adds that branch to
    /// `target`. An example is `upstream/main` in a fork whose own `main` is behind. If the user
    /// `named` a target, only a branch of that name is added.
    ///
    /// A contributor's checked-out `main` looks the same, but contains the change itself. So a
    /// remote that is not called `upstream` is ignored if `is_for_trust` is set, or if its branch
    /// contains HEAD.
    pub(crate) fn with_tracked_trunk(
        &self,
        refs: &Refs,
        target: Option<TargetBranch>,
        named: Option<&str>,
        is_for_trust: bool,
    ) -> Result<Option<TargetBranch>> {
        let setting = |key| self.config().get(&format!("branch.{}.{key}", refs.branch.as_ref()?));
        let branch = setting("merge").and_then(|name| name.strip_prefix("refs/heads/"));
        let Some((remote, branch)) = setting("remote").zip(branch) else { return Ok(target) };
        let full_name = format!("refs/remotes/{remote}/{branch}");
        let is_trunk = match (named, refs.other_defaults.get(remote)) {
            (Some(named), _) => named == branch,
            (None, Some(default)) if *default == full_name => true,
            (None, _) => {
                matches!(branch, "main" | "master")
                    || refs.default_branch.as_deref() == Some(branch)
            }
        };
        let tip =
            refs.tips.get(&full_name).filter(|_| is_trunk && Some(remote) != self.main_remote());
        let Some((tip, head)) = tip.zip(refs.head.as_ref()) else { return Ok(target) };
        let mut tips = target.as_ref().map(|target| target.tips.clone()).unwrap_or_default();
        if tips.contains(tip)
            || (remote != "upstream" && (is_for_trust || self.is_ancestor(head, tip)?))
        {
            return Ok(target);
        }
        tips.push(tip.clone());
        Ok(Some(TargetBranch { name: format!("{remote}/{branch}"), tips }))
    }

    pub(crate) fn ask_for_default_target(&self, refs: &mut Refs) -> Result<Option<TargetBranch>> {
        let Some(remote) = self.main_remote().map(Remote::at) else { return Ok(None) };
        let Some(name) = self.default_branch_of(&remote)? else { return Ok(None) };
        refs.default_branch = Some(name.clone());
        match self.known_branch(refs, &name) {
            None => self.fetch_branch(refs, &remote, &name),
            known => Ok(known),
        }
    }

    /// Asks `remote` which branch its HEAD names.
    pub fn default_branch_of(&self, remote: &Remote) -> Result<Option<String>> {
        let listed = self.git().list_remote(remote, "HEAD");
        let listed = listed.map_err(|it| it.context("cannot find the default branch"))?;
        let name = listed.iter().find_map(|(target, _)| target.strip_prefix("ref: refs/heads/"));
        Ok(name.map(str::to_owned))
    }

    /// Resolves the target that the user named, which is a branch or any other revision. A branch
    /// that exists only on the remote is fetched.
    pub(crate) fn named_target(&self, refs: &mut Refs, name: &str) -> Result<TargetBranch> {
        let name = name.strip_prefix("refs/heads/").unwrap_or(name);
        if let Some(target) = self.known_branch(refs, name) {
            return Ok(target);
        }
        if let Some(id) = self.resolve(name)? {
            return Ok(TargetBranch { name: name.to_owned(), tips: vec![id] });
        }
        let mut known = branch_names(refs);
        let mut unknown = format!("no branch named `{}`", text::excerpt(name, 100));
        if let Some(remote) = self.main_remote().map(Remote::at) {
            let bare = name.strip_prefix(&format!("{}/", remote.location)).unwrap_or(name);
            match self.fetch_branch(refs, &remote, bare) {
                Ok(Some(target)) => return Ok(target),
                Ok(None) => {
                    let listed = self.git().list_remote(&remote, "refs/heads/*")?.into_iter();
                    known.extend(listed.map(|(_, name)| name.replacen("refs/heads/", "", 1)));
                }
                Err(failure) if failure.is_cancelled() => return Err(failure),
                Err(failure) => unknown = format!("{unknown} here, and {failure}"),
            }
        }
        let hint = "name another with `--target-branch`; `git branch --all` lists them";
        Err(Failure::usage(unknown).hint(suggestion(name, &known).unwrap_or(hint.to_owned())))
    }

    /// A base commit, fetched if a shallow clone or a force-push left it out.
    pub(crate) fn base_target(&self, refs: &Refs, name: &str) -> Result<TargetBranch> {
        let mut id = self.resolve(name)?;
        let mut unknown = unknown_commit(name);
        if let Some(remote) = self.main_remote().filter(|_| id.is_none() && is_full_id(name)) {
            match self.fetch(&Remote::at(remote), name) {
                Ok(fetched) => id = fetched,
                Err(failure) if failure.is_cancelled() => return Err(failure),
                Err(failure) => unknown.message = format!("{unknown} here, and {failure}"),
            }
        }
        let Some(id) = id else {
            unknown.hint = suggestion(name, &branch_names(refs)).or(unknown.hint);
            return Err(unknown);
        };
        let name = if is_full_id(name) { short(name) } else { name };
        Ok(TargetBranch { name: name.to_owned(), tips: vec![id] })
    }

    /// Looks up a branch locally, on the remote that it tracks, and on the main remote. Other
    /// remotes are ignored, because a contributor's `main` may contain the change under review.
    fn known_branch(&self, refs: &Refs, name: &str) -> Option<TargetBranch> {
        let upstream = self.config().get(&format!("branch.{name}.remote"));
        let remotes = [upstream, Some(self.main_remote().unwrap_or("origin"))];
        let twins = remotes.into_iter().flatten().map(|it| format!("refs/remotes/{it}/{name}"));
        let names = std::iter::once(format!("refs/heads/{name}")).chain(twins);
        let mut tips: Vec<_> = names.filter_map(|name| refs.tips.get(&name).cloned()).collect();
        tips.dedup();
        (!tips.is_empty()).then(|| TargetBranch { name: name.to_owned(), tips })
    }

    fn fetch_branch(
        &self,
        refs: &mut Refs,
        remote: &Remote,
        name: &str,
    ) -> Result<Option<TargetBranch>> {
        let Some(id) = self.fetch(remote, &format!("refs/heads/{name}"))? else { return Ok(None) };
        refs.tips.insert(format!("refs/remotes/{}/{name}", remote.location), id);
        Ok(self.known_branch(refs, name))
    }
}

/// Lists each branch's short names, such as `main` and `origin/main`, to suggest one after a typo.
fn branch_names(refs: &Refs) -> Vec<String> {
    let spellings = refs.tips.keys().flat_map(|name| {
        let remote = name.strip_prefix("refs/remotes/");
        let twin = remote.and_then(|name| Some(name.split_once('/')?.1));
        [name.strip_prefix("refs/heads/"), twin, remote]
    });
    spellings.flatten().map(str::to_owned).collect()
}

fn suggestion(name: &str, known: &[String]) -> Option<String> {
    let other_trunk = match name {
        "main" => Some("master"),
        "master" => Some("main"),
        _ => None,
    };
    let other_trunk = other_trunk.filter(|trunk| known.iter().any(|name| name == trunk));
    let near = other_trunk.or_else(|| text::nearest(name, known.iter().map(String::as_str)))?;
    Some(format!("did you mean `{}`?", text::printable(near)))
}
