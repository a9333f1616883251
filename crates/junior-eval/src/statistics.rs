//! Figures with 95% confidence intervals.

use serde::Serialize;

const Z: f64 = 1.959_964;
const RESAMPLES: usize = 2000;

/// The fewest cases for which resampling gives an interval.
const MIN_CASES: usize = 5;

/// A measured value, with its 95% confidence interval if one can be given.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) interval: Option<[f64; 2]>,
}

impl Estimate {
    /// A proportion with its Wilson score interval, which is reliable for few trials and at 0 and
    /// 1.
    pub(crate) fn share(successes: f64, trials: f64) -> Option<Self> {
        let value = (trials > 0.0).then(|| successes / trials)?;
        let weight = Z * Z / trials;
        let centre = (value + weight / 2.0) / (1.0 + weight);
        let reach =
            (weight * value * (1.0 - value) + weight * weight / 4.0).sqrt() / (1.0 + weight);
        Some(Self { value, interval: Some([(centre - reach).max(0.0), (centre + reach).min(1.0)]) })
    }

    /// A figure over all `cases`, with a bootstrap interval. The seed is fixed, so every run gives
    /// the same interval.
    pub(crate) fn resampled<T>(cases: &[T], figure: impl Fn(&[&T]) -> Option<f64>) -> Option<Self> {
        let value = figure(&cases.iter().collect::<Vec<_>>())?;
        if cases.len() < MIN_CASES {
            return Some(Self { value, interval: None });
        }
        let mut state = 1_u64;
        let mut draw = || {
            // Knuth's linear congruential generator. Only its high bits are used, as they are more
            // random.
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            &cases[(state >> 33) as usize % cases.len()]
        };
        let mut values: Vec<f64> = (0..RESAMPLES)
            .filter_map(|_| figure(&cases.iter().map(|_| draw()).collect::<Vec<_>>()))
            .collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        let interval = values.get(tail).map(|&low| [low, values[values.len() - 1 - tail]]);
        // If all cases agree, the interval has zero width. Omit it, since it would suggest
        // certainty.
        Some(Self { value, interval: interval.filter(|[low, high]| high - low > 1e-9) })
    }

    /// Applies an increasing function to the value and to both ends of the interval.
    pub(crate) fn map(self, function: fn(f64) -> f64) -> Self {
        Self { value: function(self.value), interval: self.interval.map(|ends| ends.map(function)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(estimate: Option<Estimate>) -> String {
        let Estimate { value, interval } = estimate.unwrap();
        format!("{value:.3} {interval:.3?}")
    }

    #[test]
    fn wilson_s_interval_has_its_textbook_values() {
        assert_eq!(rounded(Estimate::share(8.0, 10.0)), "0.800 Some([0.490, 0.943])");
        assert_eq!(rounded(Estimate::share(0.0, 10.0)), "0.000 Some([0.000, 0.278])");
        assert_eq!(Estimate::share(0.0, 0.0), None);
    }

    #[test]
    fn a_resampled_mean_agrees_with_its_standard_error() {
        let mean = |it: &[&f64]| Some(it.iter().copied().sum::<f64>() / it.len() as f64);
        let values: Vec<f64> = (0..100).map(f64::from).collect();
        let [low, high] = Estimate::resampled(&values, mean).unwrap().interval.unwrap();
        // The mean is 49.5, and 1.96 standard errors are 5.66.
        assert!((low - 43.84).abs() < 0.5 && (high - 55.16).abs() < 0.5, "{low} {high}");
        assert_eq!(rounded(Estimate::resampled(&values[..3], mean)), "1.000 None");
        assert_eq!(rounded(Estimate::resampled(&[0.1; 9], mean)), "0.100 None");
    }
}
