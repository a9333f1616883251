//! The one line that shows the step, the time and what the model is doing.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use junior_base::text::excerpt;

const TICK: Duration = Duration::from_millis(100);

const SPINNER: &str = "{spinner:.cyan} {prefix} {elapsed:.dim} {wide_msg:.dim}";
const CALLS: &str =
    "{spinner:.cyan} {prefix} {bar:24.cyan} {pos}/{len} calls {elapsed:.dim} {wide_msg:.dim}";
const DOWNLOAD: &str = "{spinner:.cyan} {bar:24.cyan} {decimal_bytes}/{decimal_total_bytes} {eta:.dim} left {wide_msg}";

/// The spinner or bar on the last line of the terminal.
pub(super) struct ProgressLine {
    color: bool,
    /// The bar and its current template. The bar is created on first use, because it starts a
    /// thread.
    bar: Option<(ProgressBar, &'static str)>,
    /// The number of finished calls and the total, while a step has several calls.
    calls: Option<(usize, usize)>,
}

impl ProgressLine {
    pub(super) fn new(color: bool) -> Self {
        Self { color, bar: None, calls: None }
    }

    pub(super) fn step(&mut self, step: &str) {
        self.calls = None;
        let bar = self.showing(SPINNER);
        bar.set_prefix(excerpt(step, 60));
        bar.set_message("");
    }

    pub(super) fn doing(&mut self, activity: &str) {
        match self.calls {
            Some((done, total)) => self.calls(done, total),
            None => drop(self.showing(SPINNER)),
        }
        if let Some((bar, _)) = &self.bar {
            bar.set_message(excerpt(activity, 200));
        }
    }

    pub(super) fn calls(&mut self, done: usize, total: usize) {
        self.calls = Some((done, total));
        let bar = self.showing(CALLS);
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }

    pub(super) fn download(&mut self, name: &str, done: u64, total: u64) {
        let bar = self.showing(DOWNLOAD);
        bar.set_message(excerpt(name, 200));
        bar.set_length(total);
        bar.set_position(done);
    }

    pub(super) fn suspend(&self, write: impl FnOnce()) {
        match &self.bar {
            Some((bar, _)) => bar.suspend(write),
            None => write(),
        }
    }

    pub(super) fn clear(&mut self) {
        if let Some((bar, _)) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn showing(&mut self, template: &'static str) -> ProgressBar {
        let (bar, shown) = self.bar.get_or_insert_with(|| {
            console::set_colors_enabled_stderr(self.color);
            let bar = ProgressBar::new_spinner();
            bar.enable_steady_tick(TICK);
            (bar, "")
        });
        if std::mem::replace(shown, template) != template {
            let style =
                ProgressStyle::with_template(template).expect("the templates are constants");
            bar.set_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ").progress_chars("━╸ "));
        }
        bar.clone()
    }
}
