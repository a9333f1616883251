//! Turns the engine's events into progress messages during a call, and notes in its result.

use junior_base::text::{excerpt, printable};
use junior_engine::{Event, Frontend};
use junior_harness::Activity;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;

/// The front end of one tool call. It never answers the engine's questions about trust, because
/// only a person at a terminal may do that.
pub(crate) struct McpFrontend {
    messages: UnboundedSender<String>,
    notes: Mutex<Vec<String>>,
}

impl McpFrontend {
    pub(crate) fn new(messages: UnboundedSender<String>) -> Self {
        Self { messages, notes: Mutex::default() }
    }

    pub(crate) fn into_notes(self) -> Vec<String> {
        self.notes.into_inner()
    }
}

impl Frontend for McpFrontend {
    fn event(&self, event: Event) {
        let message = match event {
            Event::Note(text) | Event::Warning(text) | Event::Activity(Activity::Warning(text)) => {
                self.notes.lock().push(printable(&text).into_owned());
                text
            }
            Event::Step(text) | Event::Activity(Activity::Status(text)) => text,
            Event::Activity(Activity::Reading(path)) => format!("reading {path}"),
            Event::Activity(Activity::Searching(pattern)) => format!("searching for {pattern}"),
            Event::Activity(Activity::Running(command)) => format!("running {command}"),
            Event::Calls { done, total } => format!("{done} of {total} calls done"),
            // A download sends an event per chunk. The note before it and the heartbeat are enough.
            Event::Detail(_) | Event::Activity(Activity::Downloading { .. }) => return,
        };
        // Sending fails once the call is cancelled, and the message is then not needed.
        self.messages.send(excerpt(&message, 200)).ok();
    }
}
