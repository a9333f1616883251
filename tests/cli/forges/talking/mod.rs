//! `junior respond`, and what `junior learn` and `junior stats` make of a conversation.

mod commands;
mod findings;
mod learning;
mod models;
mod once;
#[cfg(unix)]
mod templates;
mod who;

use junior_testkit::forge::{Author, Brand, Comment};
use serde_json::{Value, json};

use super::scene::{Scene, ZERO, with};
use crate::project::Run;

const GUARDED: &str = "The list is filled on the line above [1].";

impl Scene {
    /// A pull request that one finding blocks, and that finding's thread.
    fn blocked(brand: Brand) -> (Self, u64) {
        let scene = Self::new(brand);
        scene.finds(&[scene.critical()]).publish("--incremental").exits(1);
        let thread = scene.inline()[0].id;
        (scene, thread)
    }

    fn critical(&self) -> Value {
        with(self.at("cart.py", 10, ZERO), &[("severity", json!("critical"))])
    }

    /// Scripts the model to reply with this ruling, and to quote a line that exists.
    fn rules(&self, ruling: &str) -> &Self {
        self.answers(reply(ruling, "item_9 = load(9)"))
    }

    fn respond(&self, flags: &str) -> Run {
        self.junior(&format!("respond --pr {} --publish {flags}", self.forge.url()))
    }

    /// Runs `junior respond`, which must succeed, and returns the outcome of each comment.
    #[track_caller]
    fn outcomes(&self, flags: &str) -> Vec<String> {
        let report = self.respond(flags).exits(0).json();
        let replies = report["replies"].as_array().unwrap();
        replies.iter().map(|reply| reply["outcome"].as_str().unwrap().to_owned()).collect()
    }

    /// The bot's replies, oldest first.
    fn replies(&self) -> Vec<Comment> {
        let is_reply = |it: &Comment| it.author == Author::Bot && it.body.contains("junior:reply");
        self.forge.comments().into_iter().filter(is_reply).collect()
    }

    fn last_reply(&self) -> String {
        self.replies().pop().expect("a reply").body
    }

    fn is_blocked(&self) -> bool {
        self.summary().to_lowercase().contains("changes requested")
    }
}

fn reply(ruling: &str, quote: &str) -> Value {
    let place =
        json!({"file": "cart.py", "line": 9, "end_line": null, "quote": quote, "label": "Fill"});
    json!({"answer": GUARDED, "references": [place], "ruling": ruling})
}
