//! Acknowledges a comment, and posts its one reply.

use junior_base::Result;
use junior_base::text::excerpt;
use junior_review::markdown::inert_line;
use junior_review::mask::mask;

use super::{Access, Inquiry, ReplyState};
use crate::client::{ForgeClient, ForgeHooks, RetryPolicy};
use crate::connection::Connection;
use crate::discussion::Discussion;
use crate::marker::Marker;
use crate::post::{fit, suggestion_block};
use crate::previous::PreviousComments;
use crate::publish::SETTLING;

/// How many characters of a comment are quoted in a reply that cannot be posted in its thread.
const MAX_QUOTED_CHARS: usize = 200;

impl Connection {
    /// The comments in `discussion` that wait for a reply, oldest first.
    pub fn inquiries(&self, discussion: &Discussion, hooks: ForgeHooks) -> Vec<Inquiry> {
        let (forge, client) = (self.address().forge, self.client(hooks));
        let mentions =
            discussion.me.as_ref().map(|me| forge.forge().mentions(&client, me, discussion));
        discussion.inquiries(forge, &mentions.unwrap_or_default())
    }

    /// Reads the discussion again.
    pub fn current_discussion(&self, hooks: ForgeHooks) -> Result<Discussion> {
        Ok(self.snapshot(&self.client(hooks))?.discussion)
    }

    /// Asks the forge what an account may do in the repository.
    pub fn access(&self, account: &str, hooks: ForgeHooks) -> Result<Access> {
        let (forge, at) = (self.address().forge.forge(), self.address().request());
        Ok(forge.access(&self.client(hooks), at, account).or_else(Access::after)?)
    }

    /// Adds a reaction to the comment, if the forge has reactions.
    pub fn acknowledge(&self, inquiry: &Inquiry, hooks: ForgeHooks) -> Result<()> {
        let (forge, at) = (self.address().forge.forge(), self.address().request());
        Ok(forge.react(&self.client(hooks), at, inquiry)?)
    }

    /// Formats `code` as a one-click suggestion that replaces `line`. Returns `None` unless the
    /// inquiry's thread is known to be on that line alone, and the forge allows suggestions in
    /// replies.
    pub fn suggestion(&self, inquiry: &Inquiry, line: u32, code: &str) -> Option<String> {
        // The finding's code must be unchanged since it was posted. If it is, computing the key
        // afresh gives the stored key.
        let stored = inquiry.finding.as_ref()?;
        let mut first_posted = stored.clone();
        first_posted.key.clear();
        (first_posted.key() == stored.key && inquiry.thread.line == Some(line)).then_some(())?;
        suggestion_block(code, self.address().forge.forge().reply_suggestion_fence()?)
    }

    /// Posts the reply, unless the comment already has one. Returns whether the reply that remains
    /// is the one from this call. After a failed write the pull request is read again, so a write
    /// that was applied is not repeated.
    pub fn reply(
        &self,
        inquiry: &Inquiry,
        text: &str,
        state: &ReplyState,
        hooks: ForgeHooks,
    ) -> Result<bool> {
        let (kind, at, client) =
            (self.address().forge, self.address().request(), self.client(hooks));
        let mut text = text.to_owned();
        if inquiry.thread.path.is_none() && !kind.forge().has_general_threads() {
            let asked = excerpt(&mask(&inquiry.said.body), MAX_QUOTED_CHARS);
            text = format!("> {}\n\n{text}", inert_line(&asked));
        }
        let body = fit(&text, &Marker::Reply(Box::new(state.clone())).tail(kind), kind);
        let (mut retries, mut was_tried, mut was_taken) =
            (RetryPolicy::new(SETTLING), false, false);
        loop {
            let now = match self.snapshot(&client) {
                Err(_) if was_taken => return Ok(true),
                now => now?,
            };
            match self.keep_one_reply(&client, &now.discussion, inquiry) {
                Some(kept) => return Ok(was_tried && kept == *state),
                // The forge accepted the reply, but does not list it yet.
                None if was_taken => return Ok(true),
                None => was_tried = true,
            }
            match kind.forge().reply(&client, at, &now, inquiry, &body) {
                Ok(()) => was_taken = true,
                Err(error) => retries.wait(error, hooks)?,
            }
        }
    }

    /// Returns the state of the oldest reply to `inquiry`, and deletes any others that concurrent
    /// runs posted. If that reply dismisses a finding, resolves the finding's thread. Failures to
    /// delete or resolve are ignored.
    fn keep_one_reply(
        &self,
        client: &ForgeClient,
        discussion: &Discussion,
        inquiry: &Inquiry,
    ) -> Option<ReplyState> {
        let (forge, at) = (self.address().forge.forge(), self.address().request());
        let replies = discussion.reply_comments().filter(|(.., state)| state.to == inquiry.key);
        let mut replies: Vec<_> = replies.collect();
        replies.sort_by_key(|&(_, comment, _)| &comment.id);
        let mut replies = replies.into_iter();
        let (.., kept) = replies.next()?;
        for (thread, comment, _) in replies {
            let is_root = std::ptr::eq(comment, &raw const thread.root);
            let extra =
                if is_root { thread.clone() } else { forge.reply_as_thread(thread, comment) };
            forge.delete(client, at, &extra).ok();
        }
        let key = kept.dismissal.as_ref().map(|dismissal| dismissal.finding.key());
        for (thread, stored) in PreviousComments::read(discussion).threads {
            if key == Some(stored.key()) && !thread.is_resolved && !thread.is_locked_open {
                forge.resolve(client, at, thread).ok();
            }
        }
        Some(kept)
    }
}
