//! Reads rule files and nested settings from a revision. Nothing outside it can be reached.

use junior_base::Result;
use junior_base::text::decode;
use junior_change::{EntryKind, Repository, Revision, Snapshot};

use crate::Trust;
use crate::files::TreeIndex;
use crate::markdown_imports::{folder_of, join};

/// How many links in a row are followed. A link can lead back to itself.
const MAX_LINKS: usize = 8;

/// The versions of the project that guidance is read from. Paths are as git names them.
pub(super) struct GuidanceSource<'a> {
    pub trust: &'a Trust,
    pub trusted: TreeIndex,
    /// The working tree and HEAD. This is set only on the user's machine, where their uncommitted
    /// edits to settings are used.
    checkout: Option<CheckoutVersions>,
}

struct CheckoutVersions {
    working: Snapshot,
    head: Snapshot,
}

impl<'a> GuidanceSource<'a> {
    pub(super) fn new(trust: &'a Trust, before: &Snapshot, after: &Snapshot) -> Result<Self> {
        let checkout = match trust {
            Trust::OwnMachine { repository, .. } if !repository.is_bare() => {
                Some(CheckoutVersions::of(repository)?)
            }
            _ => None,
        };
        Ok(Self { trust, trusted: TreeIndex::new(trust.baseline(before, after)?)?, checkout })
    }

    /// The trusted revision's file at `path`, after following links inside the project.
    pub(super) fn resolve(&self, path: &str) -> Result<Option<String>> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match self.trusted.entry(&path).map(|entry| entry.kind) {
                Some(EntryKind::File | EntryKind::Executable) => return Ok(Some(path)),
                Some(EntryKind::Submodule) | None => break,
                Some(EntryKind::Link) => {
                    let target = self.trusted.snapshot.read(&path)?.unwrap_or_default();
                    let Some(next) = join(folder_of(&path), &target) else { break };
                    path = next;
                }
            }
        }
        Ok(None)
    }

    /// A file's text in the trusted revision.
    pub(super) fn trusted_text(&self, path: &str) -> Result<Option<String>> {
        self.resolve(path)?.map_or(Ok(None), |path| text_in(&self.trusted.snapshot, &path))
    }

    /// A file's text at HEAD, on the user's machine.
    pub(super) fn committed_text(&self, path: &str) -> Result<Option<String>> {
        self.checkout.as_ref().map_or(Ok(None), |checkout| text_in(&checkout.head, path))
    }

    /// The user's own version of a file if they have edited it without committing, and otherwise
    /// the trusted one.
    pub(super) fn own_or_trusted_text(&self, path: &str) -> Result<Option<String>> {
        if let Some(CheckoutVersions { working, .. }) = &self.checkout
            && let Some(text) = text_in(working, path)?
            && Some(&text) != self.committed_text(path)?.as_ref()
        {
            return Ok(Some(text));
        }
        self.trusted_text(path)
    }
}

impl CheckoutVersions {
    fn of(repository: &Repository) -> Result<Self> {
        let head = repository.resolve("HEAD")?.map_or(Revision::Empty, Revision::Commit);
        Ok(Self {
            working: repository.snapshot(Revision::WorkingTree),
            head: repository.snapshot(head),
        })
    }
}

fn text_in(snapshot: &Snapshot, path: &str) -> Result<Option<String>> {
    Ok(snapshot.read_bytes(path)?.map(|bytes| decode(&bytes)))
}
