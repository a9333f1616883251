//! The timing code that all benchmarks share, and the report that holds each result to its target.
#![expect(clippy::print_stdout, reason = "the report is a benchmark's output")]

use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Runs `work` once, and returns how long it took with its result.
pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

/// Times each piece of work `rounds` times. The pieces take turns, so that other load on the
/// machine slows them all alike. One more round comes first, which only warms the caches.
pub fn in_turns<const N: usize>(rounds: usize, work: [&dyn Fn(); N]) -> [Timings; N] {
    let timers = work.map(|work| move || timed(work).0);
    self_timed_in_turns(rounds, timers.each_ref().map(|timer| timer as &dyn Fn() -> Duration))
}

/// Like [`in_turns`], for work that has steps which must not count. Each piece returns the time of
/// the step that does.
pub fn self_timed_in_turns<const N: usize>(
    rounds: usize,
    work: [&dyn Fn() -> Duration; N],
) -> [Timings; N] {
    let rounds: Vec<_> = (0..=rounds).map(|_| work.map(|work| work())).collect();
    std::array::from_fn(|piece| rounds[1..].iter().map(|round| round[piece]).collect())
}

/// The median time of each piece of work, from [`in_turns`].
pub fn medians<const N: usize>(rounds: usize, work: [&dyn Fn(); N]) -> [Duration; N] {
    in_turns(rounds, work).map(|timings| timings.median())
}

/// The times that one piece of work took, from the shortest to the longest.
pub struct Timings(Vec<Duration>);

impl Timings {
    pub fn best(&self) -> Duration {
        self.percentile(0)
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    pub fn percentile(&self, percent: usize) -> Duration {
        self.0[(self.0.len() * percent / 100).min(self.0.len() - 1)]
    }
}

impl FromIterator<Duration> for Timings {
    fn from_iter<I: IntoIterator<Item = Duration>>(times: I) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort_unstable();
        Self(times)
    }
}

/// A part of a benchmark, with the name that selects it on the command line.
pub type Section = (&'static str, fn(&mut Report));

/// Prints each result beside its target, and remembers whether any target was missed.
#[derive(Default)]
pub struct Report {
    has_missed: bool,
}

impl Report {
    /// Runs the section that the command line names, or all of them if it names none.
    pub fn of_sections(sections: &[Section]) -> Self {
        let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
        let mut report = Self::default();
        for (name, section) in sections {
            if wanted.as_deref().is_none_or(|wanted| wanted == *name) {
                section(&mut report);
            }
        }
        report
    }

    pub fn row(&mut self, what: &str, measured: &str, target: &str, is_met: bool) {
        self.has_missed |= !is_met;
        println!("{what:<50} {measured:<40} {target:<20} {}", if is_met { "ok" } else { "MISSED" });
    }

    /// A row for a value that must not be above `limit`. `detail` says what it was made from.
    pub fn at_most(&mut self, what: &str, detail: &str, value: f64, limit: f64, unit: &str) {
        let measured = format!("{detail:<29} {value:>7.2}{unit}");
        self.row(what, &measured, &format!("at most {limit:.1}{unit}"), value <= limit);
    }

    /// A row for how many times longer `slow` is than `quick`.
    pub fn ratio(&mut self, what: &str, [quick, slow]: [Duration; 2], limit: f64) {
        let detail = format!("{quick:.1?} and {slow:.1?}");
        self.at_most(what, &detail, slow.div_duration_f64(quick), limit, "x");
    }

    /// The benchmark's exit status, which is a failure if any target was missed.
    pub fn exit_code(&self) -> ExitCode {
        if self.has_missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn work_takes_turns_and_the_first_round_does_not_count() {
        let calls = Cell::new(0);
        let next = || Duration::from_secs(100 - calls.replace(calls.get() + 1));
        let seconds = self_timed_in_turns(3, [&next, &next])
            .map(|it| [it.best(), it.median(), it.percentile(100)].map(|time| time.as_secs()));
        assert_eq!(seconds, [[94, 96, 98], [93, 95, 97]]);
    }

    #[test]
    fn one_missed_target_fails_the_benchmark() {
        let mut report = Report::default();
        report.at_most("on the limit", "", 2.0, 2.0, "x");
        assert_eq!(report.exit_code(), ExitCode::SUCCESS);
        report.ratio("over it", [1, 3].map(Duration::from_secs), 2.0);
        report.at_most("under it", "", 1.0, 2.0, "x");
        assert_eq!(report.exit_code(), ExitCode::FAILURE);
    }
}
