//! The report's figures, each a ratio of two counts.

use super::tally::Tally;
use crate::statistics::Estimate;

/// One row of the report.
pub(super) struct Figure {
    pub(super) key: &'static str,
    pub(super) label: &'static str,
    pub(super) unit: FigureUnit,
    /// Whether the table has this row, given the totals.
    pub(super) is_shown: fn(&Tally) -> bool,
    /// The numerator and the denominator.
    ratio: fn(&Tally) -> (f64, usize),
    /// Converts the ratio to the figure.
    finish: fn(f64) -> f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FigureUnit {
    Share,
    Tokens,
    Seconds,
}

pub(super) const FIGURES: [Figure; 10] = [
    Figure::share("precision", "precision", |it| {
        (it.true_findings() as f64, it.true_findings() + it.unmatched)
    }),
    Figure::share("recall", "recall", |it| (it.found as f64, it.faults)),
    // F1 is not a proportion, but it is an increasing function of this one, so its interval is
    // mapped from this one's.
    Figure {
        finish: |share| 2.0 * share / (1.0 + share),
        ..Figure::share("f1", "F1", |it| (it.found as f64, it.faults + it.unmatched))
    },
    Figure {
        is_shown: |it| it.also_real > 0,
        ..Figure::share("also_real_recall", "recall of also real", |it| {
            (it.also_real_found as f64, it.also_real)
        })
    },
    Figure {
        is_shown: |it| it.also_real > 0,
        ..Figure::share("combined_recall", "recall of both", |it| {
            ((it.found + it.also_real_found) as f64, it.faults + it.also_real)
        })
    },
    Figure::share("right_line", "right line", |it| (it.right_line as f64, it.found)),
    Figure::share("repeats", "repeats", |it| (it.repeats as f64, it.findings)),
    Figure {
        is_shown: Tally::has_rulings,
        ..Figure::share("false_or_repeats", "false or repeats", |it| {
            ((it.unmatched - it.nits + it.repeats) as f64, it.findings)
        })
    },
    Figure {
        unit: FigureUnit::Tokens,
        ..Figure::share("tokens_per_case", "tokens a case", |it| {
            (it.tokens as f64, it.costed_cases)
        })
    },
    Figure {
        unit: FigureUnit::Seconds,
        ..Figure::share("seconds_per_case", "seconds a case", |it| (it.seconds, it.timed_cases))
    },
];

impl Figure {
    const fn share(
        key: &'static str,
        label: &'static str,
        ratio: fn(&Tally) -> (f64, usize),
    ) -> Self {
        Self {
            key,
            label,
            unit: FigureUnit::Share,
            is_shown: |_| true,
            ratio,
            finish: std::convert::identity,
        }
    }

    /// The figure with its interval. `None` if the denominator is zero.
    pub(super) fn estimate(&self, cases: &[Tally]) -> Option<Estimate> {
        if self.unit != FigureUnit::Share {
            return Estimate::resampled(cases, |drawn| self.value(drawn.iter().copied()));
        }
        let (successes, trials) = (self.ratio)(&Tally::sum(cases));
        Some(Estimate::share(successes, trials as f64)?.map(self.finish))
    }

    /// The second configuration's figure minus the first's. Each case is resampled with both its
    /// results, so that its difficulty cancels out.
    pub(super) fn difference(&self, pairs: &[(Tally, Tally)]) -> Option<Estimate> {
        Estimate::resampled(pairs, |drawn| {
            Some(
                self.value(drawn.iter().map(|it| &it.1))?
                    - self.value(drawn.iter().map(|it| &it.0))?,
            )
        })
    }

    fn value<'a>(&self, cases: impl Iterator<Item = &'a Tally>) -> Option<f64> {
        let (amount, over) = (self.ratio)(&Tally::sum(cases));
        (over > 0).then(|| (self.finish)(amount / over as f64))
    }
}
