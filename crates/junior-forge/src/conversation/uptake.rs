//! What became of the findings on a repository's newest pull requests.

use std::collections::{BTreeSet, HashMap};

use junior_base::Result;
use junior_review::history::{StoredFinding, Weight};

use super::inquiry::is_from_nobody;
use super::{Access, RequestFilter};
use crate::client::ForgeHooks;
use crate::connection::Connection;
use crate::discussion::Discussion;
use crate::marker::Marker;
use crate::previous::PreviousComments;
use crate::site::RequestRef;
use crate::thread::Thread;
use crate::wrapper::strip;

/// The findings that junior posted on one pull request.
#[derive(Debug, Clone)]
pub struct RequestUptake {
    pub url: String,
    /// Whether the account has published a review there.
    pub is_reviewed: bool,
    pub findings: Vec<PostedFinding>,
    /// Other accounts that have posted a comment with a summary marker. Anyone can write such a
    /// marker.
    pub other_reviewers: BTreeSet<String>,
}

/// A finding that got a thread or was dismissed, and what became of it.
#[derive(Debug, Clone)]
pub struct PostedFinding {
    pub stored: StoredFinding,
    pub posted_at: String,
    pub uptake: FindingUptake,
}

/// What a team did about a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FindingUptake {
    Fixed,
    /// It was dismissed, withdrawn or resolved without a fix. The reason is that of the dismissal,
    /// or the last reply in its resolved thread by a person with write access.
    Dismissed {
        reason: Option<String>,
    },
    Left,
}

impl Connection {
    /// Reads what became of the findings on the repository's newest `count` pull requests. The
    /// number in this connection's address is ignored.
    ///
    /// Only markers written by `account` count, and the default is the token's account. To learn
    /// whether a person has write access, this calls `is_writer`, and asks the forge only if that
    /// returns false.
    pub fn uptake(
        &self,
        count: usize,
        account: Option<&str>,
        is_writer: &dyn Fn(&str) -> bool,
        hooks: ForgeHooks,
    ) -> Result<Vec<RequestUptake>> {
        let (forge, client) = (self.address().forge.forge(), self.client(hooks));
        let me = account.map_or_else(|| self.me(&client), |it| Ok(Some(it.to_owned())))?;
        let at = |number| RequestRef { number, ..self.address().request() };
        let numbers = self.newest_requests(&client, RequestFilter::All, count)?;
        let read = client.pool.each(&numbers, |&number| forge.threads(&client, at(number)))?;
        let (mut writers, mut requests) = (HashMap::new(), Vec::new());
        for (number, mut threads) in numbers.into_iter().zip(read) {
            threads.retain(|thread| thread.draft_of.is_none());
            let discussion = Discussion { me: me.clone(), threads: forge.conversations(threads) };
            let reviewed = discussion.last_review().map(|review| review.head);
            let mut head = None;
            let findings = discussion.posted_findings(|thread| {
                let Some(last) = thread.replies.iter().rfind(|it| !is_from_nobody(it)) else {
                    return Ok(None);
                };
                // The reply counts as a reason only if the current head was reviewed. After an
                // unreviewed push, the thread may have been resolved because of a fix.
                if head.is_none() {
                    head = Some(forge.details(&client, at(number))?.head);
                }
                if !writers.contains_key(&last.author) {
                    let may_write = is_writer(&last.author)
                        || self.access(&last.author, hooks)? == Access::Write;
                    writers.insert(last.author.clone(), may_write);
                }
                Ok((head == reviewed && writers[&last.author]).then(|| strip(&last.body).into()))
            })?;
            let is_summary =
                |it: &&Thread| matches!(Marker::read(&it.root.body), Some(Marker::Summary(_)));
            let others = discussion.threads.iter().filter(is_summary).map(|thread| &thread.root);
            let others = others.filter(|it| !discussion.is_mine(it)).map(|it| it.author.clone());
            requests.push(RequestUptake {
                url: forge.page_url(at(number)),
                is_reviewed: reviewed.is_some(),
                findings,
                other_reviewers: others.collect(),
            });
        }
        Ok(requests)
    }
}

impl Discussion {
    /// Lists the findings that junior posted, and what became of each. `reason_in` returns the
    /// reason why a person resolved a thread, if there is one.
    fn posted_findings(
        &self,
        mut reason_in: impl FnMut(&Thread) -> Result<Option<String>>,
    ) -> Result<Vec<PostedFinding>> {
        let PreviousComments { summary, mut dismissals, .. } = PreviousComments::read(self);
        let (summary, state) = summary.unzip();
        let (state, mut findings) = (state.unwrap_or_default(), Vec::new());
        for thread in &self.threads {
            let Some(stored) = self.finding_of(thread).filter(|it| it.weight != Weight::Personal)
            else {
                continue;
            };
            let uptake = match dismissals.remove(&stored.key()) {
                Some(dismissal) => FindingUptake::Dismissed { reason: Some(dismissal.reason) },
                None if stored.closed || state.fixed.contains(&thread.root.id) => {
                    FindingUptake::Fixed
                }
                None if thread.is_resolved => {
                    FindingUptake::Dismissed { reason: reason_in(thread)? }
                }
                None => FindingUptake::Left,
            };
            findings.push(PostedFinding {
                stored,
                posted_at: thread.root.created_at.clone(),
                uptake,
            });
        }
        findings.extend(dismissals.into_values().map(|dismissal| PostedFinding {
            stored: dismissal.finding,
            posted_at: summary.map(|it| it.root.created_at.clone()).unwrap_or_default(),
            uptake: FindingUptake::Dismissed { reason: Some(dismissal.reason) },
        }));
        Ok(findings)
    }
}
