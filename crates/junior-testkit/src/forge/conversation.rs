//! What people do in a pull request's conversation, and what they see there.

use super::Forge;

/// Someone other than the bot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Person {
    /// Opened the pull request, and has write access.
    Author,
    /// Has write access.
    Maintainer,
    /// May read and comment.
    Guest,
    /// Another bot, with write access.
    Scanner,
}

/// The conversation actions that each test forge implements. [`Forge`] documents them.
pub(super) trait Conversation {
    fn write(&self, by: Person, under: Option<u64>, body: &str) -> u64;
    fn rewrite(&self, comment: u64, body: &str);
    fn thread_of(&self, comment: u64) -> u64;
    fn reactions(&self, comment: u64) -> usize;
    fn mention(&self) -> String;
    fn move_to_organization(&self, _has_readers: bool) -> String {
        panic!("only the real Gitea has teams");
    }
}

impl Forge {
    /// Comments on the pull request as a whole, and returns the comment's id.
    pub fn comment_as(&self, by: Person, body: &str) -> u64 {
        self.backend.write(by, None, body)
    }

    /// Replies in the thread that starts with this comment, and returns the reply's id.
    pub fn reply_as(&self, by: Person, thread: u64, body: &str) -> u64 {
        self.backend.write(by, Some(thread), body)
    }

    /// Edits a person's comment.
    pub fn rewrite(&self, comment: u64, body: &str) {
        self.backend.rewrite(comment, body);
    }

    /// The first comment of this comment's thread.
    pub fn thread_of(&self, comment: u64) -> u64 {
        self.backend.thread_of(comment)
    }

    /// How many reactions the comment has.
    pub fn reactions(&self, comment: u64) -> usize {
        self.backend.reactions(comment)
    }

    /// Transfers the repository to an organization, with the maintainer in a team that may write.
    /// With `has_readers`, the guest is in a team that may read. Returns the pull request's new
    /// URL. The other methods keep using the old one.
    pub fn move_to_organization(&self, has_readers: bool) -> String {
        self.url().replace(&self.project(), &self.backend.move_to_organization(has_readers))
    }

    /// A mention of the bot, as the forge stores it in a comment.
    pub fn mention(&self) -> String {
        self.backend.mention()
    }
}
