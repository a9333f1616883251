//! Shares a dismissal with the team, as `junior dismiss` does.

use junior_base::{Failure, Result};
use junior_engine::{Host, dismiss_finding};

use super::reported;
use crate::app::App;
use crate::view::Listener;

impl App {
    /// Adds the finding to `.junior/learned.yaml`. Returns a note that tells the user the next
    /// step.
    pub(crate) fn remember(&self, key: &str, reason: &str) -> Result<String> {
        if reason.trim().is_empty() {
            return Err(Failure::usage("a dismissal for the team needs a reason")
                .hint("say why the finding is wrong or unwanted"));
        }
        let listener = Listener::quiet();
        self.editing_the_tree(|view| {
            let (shown, run) = self.finding_with_run(key, view)?;
            let finding = reported(&run, &shown.finding).unwrap_or(&shown.finding).clone();
            let (checkout, env) = (view.session.setup().checkout(), self.environment());
            let host = Host { frontend: &listener, cancel: &self.cancel };
            dismiss_finding(checkout, &run.record, finding, reason, env, host).map(drop)
        })?;
        let file = junior_project::learned::LEARNED_FILE;
        let usual = || format!("commit `{file}` to share this with your team");
        Ok(listener.into_notes().pop().unwrap_or_else(usual))
    }
}
