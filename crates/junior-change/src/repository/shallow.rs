//! Deepens a shallow clone just enough to find a merge base or a commit's parent.

use std::collections::HashSet;

use junior_base::{Failure, Result};

use super::{Repository, short};
use crate::{Remote, path_bytes};

const STEPS: [&str; 3] = ["--deepen=50", "--deepen=1000", "--unshallow"];

/// The maximum number of shallow commits that one fetch names. A few are enough, because deepening
/// applies to all of them.
const MAX_WANTS: usize = 20;

impl Repository {
    pub fn is_shallow(&self) -> bool {
        self.layout().common_dir.join("shallow").exists()
    }

    /// Fetches history until the merge base of two commits is certain. A full clone is left alone.
    pub fn deepen_until_joined(&self, remote: &Remote, one: &str, other: &str) -> Result<()> {
        for step in STEPS {
            let cuts = self.cuts_between(one, other)?;
            if cuts.is_empty() {
                break;
            }
            self.deepen(remote, step, &cuts)?;
        }
        Ok(())
    }

    /// Fetches `parent` if a shallow clone lacks it. Without it, `child` would look like a first
    /// commit that adds every file.
    pub(crate) fn ensure_parent(&self, child: &str, parent: &str) -> Result<()> {
        if !self.is_shallow() || self.resolve(parent)?.is_some() {
            return Ok(());
        }
        let missing = format!("this shallow clone lacks the parent of `{}`", short(child));
        if let Some(remote) = self.main_remote().map(Remote::at) {
            let deepened = self.deepen(&remote, "--deepen=1", &[child.to_owned()]);
            deepened.map_err(|failure| failure.context(&missing))?;
        }
        match self.resolve(parent)? {
            Some(_) => Ok(()),
            None => Err(Failure::external(missing).hint("clone with a depth of at least 2")),
        }
    }

    fn deepen(&self, remote: &Remote, step: &str, cuts: &[String]) -> Result<()> {
        let wants: Vec<_> = cuts.iter().take(MAX_WANTS).map(String::as_str).collect();
        match self.fetch_objects(remote, Some(step), &wants) {
            // Some servers refuse to fetch by commit id, so try `HEAD` instead.
            Err(failure) if !failure.is_cancelled() => {
                self.fetch_objects(remote, Some(step), &["HEAD"]).map_err(|_| failure)
            }
            fetched => fetched,
        }
    }

    /// The commits whose missing parents could hide the true merge base: any on `one`'s side, and
    /// on the other side those no older than the base seen so far.
    fn cuts_between(&self, one: &str, other: &str) -> Result<Vec<String>> {
        let Ok(shallow) = std::fs::read_to_string(self.layout().common_dir.join("shallow")) else {
            return Ok(Vec::new());
        };
        let shallow: HashSet<&str> = shallow.lines().collect();
        let args = ["rev-list", "--timestamp", "--left-right", "--boundary", "--end-of-options"];
        let listing = self.git().call(&args).args([&format!("{one}...{other}"), "--"]).run()?;
        let listing = path_bytes::lines(&listing);
        let commits = listing.lines().filter_map(|line| {
            let (time, marked) = line.split_once(' ')?;
            Some((time.parse::<u64>().ok()?, marked.split_at_checked(1)?))
        });
        let met = commits.clone().filter(|(_, (side, _))| *side == "-").map(|(time, _)| time).max();
        let cuts = commits.filter(|&(time, (side, id))| {
            shallow.contains(id) && (side == "<" || (side == ">" && Some(time) >= met))
        });
        Ok(cuts.map(|(_, (_, id))| id.to_owned()).collect())
    }
}
