//! A handle to a git repository, for resolving revisions, reading objects and fetching.

mod fork;
mod mirror;
mod overlay;
mod ref_listing;
mod shallow;
mod target;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use junior_base::{Cancel, Environment, Failure, Result, Scratch, text};
use parking_lot::Mutex;

pub(crate) use self::fork::{ForkPoint, TrunkHistory};
pub use self::mirror::MirrorTurn;
use self::ref_listing::ListedRef;
pub(crate) use self::target::{Refs, TargetBranch};
use crate::git::{
    self, DiscoveredRepository, Git, GitConfig, GitObject, ObjectReader, RepositoryLayout,
};
use crate::{Remote, Revision, Snapshot, path_bytes};

/// A git repository. It is cheap to clone. Nothing done through it moves a ref or touches the index or the working tree.
#[derive(Clone)]
pub struct Repository(Arc<RepositoryState>);

/// An object, with as much of its content as was asked for.
pub(crate) type ObjectStart = (GitObject, Vec<u8>);

/// What all clones of a [`Repository`] share.
struct RepositoryState {
    git: Git,
    layout: RepositoryLayout,
    config: GitConfig,
    /// The process that reads objects. It is started on first use.
    batch: Mutex<Option<ObjectReader>>,
    /// The refs that were read to find the trusted revision, kept so that collecting the change can
    /// reuse them.
    refs: Mutex<Option<Refs>>,
    /// The refs that were listed while finding the repository, until they are first used.
    listed_refs: Mutex<Option<Vec<ListedRef>>>,
    temporary: Option<Scratch>,
}

impl Repository {
    /// The repository that `folder` is in, if any.
    pub fn discover(folder: &Path, env: &Environment, cancel: &Cancel) -> Result<Option<Self>> {
        Ok(git::discover(folder, &[], env, cancel)?.map(|found| Self::new(found, None)))
    }

    /// Like [`Self::discover`], but saves time for a caller that will collect a change: it also
    /// lists the refs. The first call that collects a change or finds the trusted revision may
    /// therefore see the branches as they are now.
    pub fn discover_to_collect(
        folder: &Path,
        env: &Environment,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        let found = git::discover(folder, &ref_listing::REV_PARSE_QUESTIONS, env, cancel)?;
        Ok(found.map(|found| Self::new(found, None)))
    }

    /// Creates an empty bare repository to fetch into. It is deleted when the last handle is
    /// dropped. `like` is the id of any commit that it will hold, whose length selects SHA-1 or
    /// SHA-256.
    pub fn temporary(like: &str, env: &Environment, cancel: &Cancel) -> Result<Self> {
        let folder = Scratch::new("clone", env)?;
        let found = git::initialise(folder.path(), like.len() == 64, env, cancel)?;
        Ok(Self::new(found, Some(folder)))
    }

    fn new(
        DiscoveredRepository { git, layout, config, answers }: DiscoveredRepository,
        temporary: Option<Scratch>,
    ) -> Self {
        let (batch, refs) = (Mutex::default(), Mutex::default());
        let listed_refs = Mutex::new(ref_listing::from_rev_parse(&answers));
        Self(Arc::new(RepositoryState { git, layout, config, batch, refs, listed_refs, temporary }))
    }

    /// The top of the working tree, or of a bare repository.
    pub fn root(&self) -> &Path {
        &self.0.layout.root
    }

    pub fn is_bare(&self) -> bool {
        self.0.layout.is_bare
    }

    pub fn snapshot(&self, revision: Revision) -> Snapshot {
        Snapshot::new(self.clone(), revision)
    }

    /// The full id of the commit that `name` means here, if there is one.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        if name.is_empty() || name.contains(|c: char| c.is_control() || c == ':') {
            return Ok(None);
        }
        Ok(self.object(&format!("{name}^{{commit}}"), 0)?.map(|(object, _)| object.id))
    }

    /// The merge base of two commits, or `None` if they share no commit in the local history.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.latest_merge_base(one, &[other.to_owned()])
    }

    /// Whether `ancestor` is `descendant` or one of its ancestors. Returns `false` if either commit
    /// is missing from this repository.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        let (Some(ancestor), Some(descendant)) =
            (self.resolve(ancestor)?, self.resolve(descendant)?)
        else {
            return Ok(false);
        };
        let args = ["merge-base", "--is-ancestor", &ancestor, &descendant];
        Ok(self.git().call(&args).start()?.answer()?.is_some())
    }

    /// The folder from which git runs this checkout's hooks. It need not exist.
    pub fn hooks_folder(&self) -> Result<std::path::PathBuf> {
        let args = ["config", "--type=path", "--get-all", "-z", "core.hooksPath"];
        let mut values: Vec<_> = path_bytes::fields(&self.git().call(&args).run()?).collect();
        // Discard the last value. It is junior's own override, which disables hooks.
        values.pop();
        let usual = || self.0.layout.common_dir.join("hooks");
        Ok(values.pop().map_or_else(usual, |folder| self.root().join(folder)))
    }

    /// Each remote's name and URL.
    pub fn remotes(&self) -> Vec<(&str, &str)> {
        let names = self.config().remotes().into_iter();
        names.filter_map(|name| Some((name, self.remote_url(name)?))).collect()
    }

    /// A remote's URL as it is configured, before any `insteadOf`.
    pub fn remote_url(&self, name: &str) -> Option<&str> {
        self.config().get(&format!("remote.{name}.url"))
    }

    /// `origin`, or failing that the first remote.
    pub fn main_remote(&self) -> Option<&str> {
        self.config().main_remote()
    }

    /// Fetches a commit by full ref name or full id, and returns its id, or `None` if `remote` does
    /// not have it. A shallow or temporary clone gets only that commit, and
    /// [`Self::deepen_until_joined`] can fetch its history. Any other clone gets the history too.
    pub fn fetch(&self, remote: &Remote, wanted: &str) -> Result<Option<String>> {
        let id = if is_full_id(wanted) {
            wanted.to_owned()
        } else {
            let listed = self.git().list_remote(remote, wanted)?.into_iter();
            let mut matching = listed.filter(|(id, name)| name == wanted && is_full_id(id));
            let Some((id, _)) = matching.next() else { return Ok(None) };
            id
        };
        if let Some(present) = self.resolve(&id)? {
            return Ok(Some(present));
        }
        let depth = (self.is_shallow() || self.0.temporary.is_some()).then_some("--depth=1");
        // Try the ref's name first, which every server supports. Then try the id, in case the ref
        // has moved since it was listed.
        for want in if wanted == id { vec![wanted] } else { vec![wanted, &id] } {
            match self.fetch_objects(remote, depth, &[want]) {
                Err(failure) if failure.message.contains("not our ref") => return Ok(None),
                fetched => fetched?,
            }
            if let Some(arrived) = self.resolve(&id)? {
                return Ok(Some(arrived));
            }
        }
        Ok(None)
    }

    /// Runs a git command that only reads, with the same pinned settings as all our others.
    pub fn query(&self, args: &[&str]) -> Result<String> {
        let git = self.git().without_attributes(self.layout());
        git.call(args).run().map(|output| path_bytes::lines(&output))
    }

    fn fetch_objects(&self, remote: &Remote, depth: Option<&str>, wants: &[&str]) -> Result<()> {
        // Stop `cat-file`, which would keep using the shallow boundary from before the fetch.
        *self.0.batch.lock() = None;
        self.git().fetch(remote, depth, wants)
    }

    /// Starts the process that reads objects, so that it is ready when the first is wanted.
    pub(crate) fn prepare_to_read(&self) -> Result<()> {
        let mut slot = self.0.batch.lock();
        if !slot.as_ref().is_some_and(ObjectReader::is_open) {
            *slot = Some(ObjectReader::start(self.git())?);
        }
        Ok(())
    }

    /// Lets the process that reads objects exit in the background, so that nobody has to wait for
    /// it later. Another read starts a new one.
    pub fn stop_reading(&self) {
        if let Some(reader) = self.0.batch.lock().as_mut() {
            reader.close();
        }
    }

    /// An object and at most `limit` bytes of it. `name` must be on one line.
    pub(crate) fn object(&self, name: &str, limit: usize) -> Result<Option<ObjectStart>> {
        Ok(self.objects(&[name], limit)?.pop().flatten())
    }

    /// Like [`Self::object`] for each of `names`, in one round trip to git. The names must be short
    /// enough together to fit in a pipe, or git and junior could wait for each other.
    pub(crate) fn objects(&self, names: &[&str], limit: usize) -> Result<Vec<Option<ObjectStart>>> {
        let mut slot = self.0.batch.lock();
        // Put the process back only on success. After a failure, its output may be partly read.
        let running = slot.take().filter(ObjectReader::is_open);
        let mut batch = running.map_or_else(|| ObjectReader::start(self.git()), Ok)?;
        batch.ask(&names.join("\n"));
        let read = |_| {
            let Some(object) = batch.next()? else { return Ok(None) };
            batch.content_up_to(&object, limit).map(|content| Some((object, content)))
        };
        let found = names.iter().map(read).collect::<Result<_>>()?;
        *slot = Some(batch);
        Ok(found)
    }

    pub(crate) fn require_working_tree(&self) -> Result<()> {
        if !self.is_bare() {
            return Ok(());
        }
        Err(Failure::usage(format!("`{}` has no working tree", self.root().display()))
            .hint("run in a checkout, or review commits with `--source commit` or `branch`"))
    }

    pub(crate) fn empty_tree(&self) -> &'static str {
        if self.0.layout.is_sha256 {
            "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
        } else {
            "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
        }
    }

    pub(crate) fn git(&self) -> &Git {
        &self.0.git
    }

    /// Git for commands that read files on disk, which must pass through their filters.
    pub(crate) fn git_for_working_tree(&self) -> Git {
        let git = self.git().clone();
        if self.config().has_filters() { git.with_all_attributes() } else { git }
    }

    pub(crate) fn layout(&self) -> &RepositoryLayout {
        &self.0.layout
    }

    pub(crate) fn config(&self) -> &GitConfig {
        &self.0.config
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Repository").field(&self.root()).finish()
    }
}

pub(crate) fn unknown_commit(name: &str) -> Failure {
    Failure::usage(format!("no commit named `{}`", text::excerpt(name, 100)))
        .hint("check it with `git log`; if it was never fetched, fetch it first")
}

/// Abbreviates a commit id to seven characters.
pub(crate) fn short(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

fn is_full_id(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
