//! Finds the comments that are addressed to junior and have no reply yet.

use std::collections::HashSet;

use junior_review::Remark;
use junior_review::conversation::CommentCommand;
use junior_review::history::{StoredFinding, Weight};

use crate::discussion::Discussion;
use crate::forges::ForgeKind;
use crate::marker::Marker;
use crate::thread::{Comment, Thread};
use crate::wrapper::has_marker;

/// A comment that waits for junior's reply.
#[derive(Debug, Clone)]
pub struct Inquiry {
    /// Identifies the comment within the pull request.
    pub key: String,
    /// Identifies the comment's thread. On a forge where general comments have no threads, all of
    /// one person's general comments count as one thread.
    pub thread_key: String,
    /// The author's account, which may be an id. The display name is in `said`.
    pub account: String,
    pub command: CommentCommand,
    pub said: Remark,
    /// The comments before it in its thread, oldest first.
    pub earlier: Vec<Remark>,
    /// The finding that its thread is about.
    pub finding: Option<StoredFinding>,
    /// On a forge where all the comments on a line form one thread, every finding on that line.
    pub findings_on_line: Vec<StoredFinding>,
    pub(crate) thread: Thread,
    pub(crate) comment: Comment,
}

impl Discussion {
    /// The comments that wait for a reply, oldest first. Comments by junior and by other bots are
    /// left out.
    pub(crate) fn inquiries(&self, forge: ForgeKind, mentions: &[String]) -> Vec<Inquiry> {
        let answered: HashSet<String> = self.replies().into_iter().map(|it| it.to).collect();
        let sent = self.threads.iter().filter(|thread| thread.draft_of.is_none());
        let (forge, mut waiting) = (forge.forge(), Vec::new());
        let threads = forge.conversations(sent.cloned().collect());
        let finding_of =
            |it: &Thread| self.finding_of(it).filter(|it| it.weight != Weight::Personal);
        for thread in &threads {
            let finding = finding_of(thread);
            let shares_thread = |other: &&Thread| {
                forge.has_one_thread_per_line()
                    && (&other.path, other.line, other.origin.side)
                        == (&thread.path, thread.line, thread.origin.side)
            };
            for (index, comment) in thread.comments().enumerate() {
                let key = forge.comment_key(thread, comment);
                if self.is_mine(comment) || is_from_nobody(comment) || answered.contains(&key) {
                    continue;
                }
                let command = CommentCommand::parse(&comment.body, mentions);
                let in_finding = finding.as_ref().map(|_| CommentCommand::Question);
                let Some(command) = command.or(in_finding) else { continue };
                let has_thread = thread.path.is_some() || forge.has_general_threads();
                waiting.push(Inquiry {
                    key,
                    thread_key: if has_thread {
                        forge.comment_key(thread, &thread.root)
                    } else {
                        format!("by-{}", comment.author)
                    },
                    account: comment.author.clone(),
                    command,
                    said: thread.remark(comment),
                    earlier: thread
                        .comments()
                        .take(index)
                        .map(|it| self.said(thread, it))
                        .collect(),
                    finding: finding.clone(),
                    findings_on_line: (threads.iter().filter(shares_thread))
                        .filter_map(finding_of)
                        .collect(),
                    thread: thread.clone(),
                    comment: comment.clone(),
                });
            }
        }
        waiting.sort_by_cached_key(|it| (time(&it.comment.created_at), it.comment.id.clone()));
        waiting
    }

    /// The finding that we posted as this thread's first comment.
    pub(super) fn finding_of(&self, thread: &Thread) -> Option<StoredFinding> {
        match Marker::read(&thread.root.body) {
            Some(Marker::Finding(stored)) if self.is_mine(&thread.root) => Some(stored),
            _ => None,
        }
    }

    /// Converts a comment for the model, and appends "(you)" or "(someone else)" to the author's
    /// name. Every name gets a suffix, so no other account can pose as junior.
    fn said(&self, thread: &Thread, comment: &Comment) -> Remark {
        let remark = thread.remark(comment);
        let role = if self.is_mine(comment) { "you" } else { "someone else" };
        Remark { author: format!("{} ({role})", remark.author), ..remark }
    }
}

impl Inquiry {
    /// Filters `remarks`, the pull request's whole discussion, to those that were made in other
    /// threads before this comment.
    pub fn background(&self, mut remarks: Vec<Remark>) -> Vec<Remark> {
        let own: Vec<Remark> = self.thread.comments().map(|it| self.thread.remark(it)).collect();
        let asked_at = time(&self.comment.created_at);
        let is_own = |remark: &Remark| {
            own.iter().any(|it| (&it.created_at, &it.body) == (&remark.created_at, &remark.body))
        };
        remarks.retain(|remark| time(&remark.created_at) <= asked_at && !is_own(remark));
        remarks
    }
}

pub(super) fn time(written: &str) -> Option<jiff::Timestamp> {
    written.parse().ok()
}

/// Whether a bot or a deleted account wrote the comment. Not every forge marks bots, so a bot-like
/// name also counts, and so does a marker, which another junior installation wrote.
pub(super) fn is_from_nobody(comment: &Comment) -> bool {
    comment.is_bot
        || comment.author.is_empty()
        || crate::thread::is_bots_name(&comment.author)
        || has_marker(&comment.body)
}
