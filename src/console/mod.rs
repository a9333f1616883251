//! Everything that goes to stderr: notes, warnings, errors, questions and progress.

mod progress;

use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use junior_base::ci_log::escape_commands;
use junior_base::text::{excerpt, printable};
use junior_base::{Cancel, Environment, Failure, Result};
use junior_engine::{Event, Frontend, Question};
use junior_harness::Activity;
use junior_review::mask::mask;
use junior_settings::{LogLevel, Settings};
use parking_lot::{Mutex, MutexGuard};

use crate::cli::Global;
use crate::sink;
use progress::ProgressLine;

/// The length at which a message is shortened on a terminal. Otherwise a list of thousands of files
/// would push the result off the screen.
const MAX_CHARS_ON_TERMINAL: usize = 600;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();
const QUIET: Style = Style::new().dimmed();

/// The terminal front end: it shows the engine's events on stderr, and asks its questions.
pub(crate) struct Console {
    /// The level that `-v` or `-q` set, which the settings do not override.
    flagged: Option<LogLevel>,
    is_terminal: bool,
    color: bool,
    cancel: Cancel,
    state: Mutex<ConsoleState>,
}

/// What changes during a run, and is shared between threads.
struct ConsoleState {
    level: LogLevel,
    progress: ProgressLine,
    /// The warnings that have been shown. Settings may be loaded twice in a run, and each warning
    /// should appear once.
    warned: std::collections::HashSet<String>,
}

impl Console {
    pub(crate) fn new(global: &Global, env: &Environment, cancel: Cancel) -> Self {
        let flagged =
            global.verbose.then_some(LogLevel::Debug).or(global.quiet.then_some(LogLevel::Warning));
        let color = sink::wants_color(&console::Term::stderr(), env);
        let state = ConsoleState {
            level: flagged.unwrap_or(LogLevel::Info),
            progress: ProgressLine::new(color),
            warned: std::collections::HashSet::new(),
        };
        let is_terminal = std::io::stderr().is_terminal() && env.get("TERM") != Some("dumb");
        Self { flagged, is_terminal, color, cancel, state: Mutex::new(state) }
    }

    /// Takes the spinner off the screen, before a result is printed.
    pub(crate) fn finish(&self) {
        self.state().progress.clear();
    }

    pub(crate) fn fail(&self, failure: &Failure) {
        let hints = failure.hint.iter().map(|hint| self.line(HINT, "hint:", hint));
        let text: String =
            [self.line(ERROR, "error:", &failure.message)].into_iter().chain(hints).collect();
        self.verbatim(&text);
    }

    /// Writes text to stderr unchanged, at any log level. The caller must already have made it safe
    /// to print.
    pub(crate) fn verbatim(&self, text: &str) {
        // Ignore a failed write, because there is nowhere left to report it.
        self.state().progress.suspend(|| drop(std::io::stderr().write_all(text.as_bytes())));
    }

    fn log(&self, level: LogLevel, style: Style, label: &str, text: &str) {
        let shown = self.state().level;
        if level < shown {
            return;
        }
        if self.is_terminal && shown > LogLevel::Debug && text.len() > MAX_CHARS_ON_TERMINAL {
            let start = excerpt(text, MAX_CHARS_ON_TERMINAL);
            self.verbatim(&self.line(style, label, &format!("{start} (`-v` shows it all)")));
        } else {
            self.verbatim(&self.line(style, label, text));
        }
    }

    /// Formats a labelled message, with secrets masked. Continuation lines start with `|`, because
    /// a CI runner obeys a line that starts with `::`, even if it is indented.
    fn line(&self, style: Style, label: &str, text: &str) -> String {
        let style = if self.color { style } else { Style::new() };
        let text = printable(&mask(text)).trim_end().replace('\n', "\n    | ");
        escape_commands(&format!("{style}{label}{style:#} {text}\n")).into_owned()
    }

    fn animate(&self, change: impl FnOnce(&mut ProgressLine)) {
        let mut state = self.state();
        if self.is_terminal && state.level <= LogLevel::Info {
            change(&mut state.progress);
        }
    }

    fn activity(&self, activity: Activity) {
        let doing = match activity {
            Activity::Warning(text) => {
                return self.log(LogLevel::Warning, WARNING, "warning:", &text);
            }
            Activity::Downloading { name, done, total } => {
                return self.animate(|progress| progress.download(&name, done, total));
            }
            Activity::Status(text) => return self.animate(|progress| progress.doing(&text)),
            Activity::Reading(path) => format!("reading {path}"),
            Activity::Searching(pattern) => format!("searching for {pattern}"),
            Activity::Running(command) => format!("running {command}"),
        };
        self.log(LogLevel::Debug, QUIET, "debug:", &doing);
        self.animate(|progress| progress.doing(&doing));
    }

    fn state(&self) -> MutexGuard<'_, ConsoleState> {
        self.state.lock()
    }
}

impl Frontend for Console {
    fn event(&self, event: Event) {
        match event {
            Event::Step(step) => {
                self.log(LogLevel::Debug, QUIET, "debug:", &step);
                self.animate(|progress| progress.step(&step));
            }
            Event::Note(text) => self.log(LogLevel::Info, QUIET, "note:", &text),
            Event::Warning(text) => {
                if self.state().warned.insert(text.clone()) {
                    self.log(LogLevel::Warning, WARNING, "warning:", &text);
                }
            }
            Event::Detail(text) => self.log(LogLevel::Debug, QUIET, "debug:", &text),
            Event::Activity(activity) => self.activity(activity),
            Event::Calls { done, total } => self.animate(|progress| progress.calls(done, total)),
        }
    }

    fn confirm(&self, question: &Question) -> Option<bool> {
        if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
            return None;
        }
        self.finish();
        self.verbatim(&format!(
            "{}\n{} [y/N] ",
            printable(question.details.trim_end()),
            printable(&question.prompt)
        ));
        let answer = self
            .cancel
            .detach(|| std::io::stdin().lines().next())
            .ok()
            .flatten()
            .and_then(Result::ok);
        Some(
            answer
                .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")),
        )
    }

    fn piped_input(&self) -> Result<Option<String>> {
        if std::io::stdin().is_terminal() {
            Ok(None)
        } else {
            crate::stdin::text(&self.cancel).map(Some)
        }
    }

    fn configure(&self, settings: &Settings) {
        self.state().level = self.flagged.unwrap_or(settings.log_level);
    }
}
