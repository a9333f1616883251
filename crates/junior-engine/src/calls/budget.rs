//! Counts the tokens that a run spends, and enforces `max_total_tokens`.

use junior_harness::Usage;

use parking_lot::{Condvar, Mutex};

/// The estimated size of an answer, which is added to a call's input when tokens are reserved.
const ANSWER_TOKENS: u64 = 500;

/// The tokens that a run has spent, and those that are set aside for the calls under way.
pub(super) struct TokenBudget {
    limit: Option<u64>,
    accounts: Mutex<Accounts>,
    settled: Condvar,
}

#[derive(Default)]
struct Accounts {
    /// The tokens spent. A call whose harness reported no usage counts as its estimate.
    charged: u64,
    /// The estimates of the calls under way.
    reserved: u64,
}

impl TokenBudget {
    pub(super) fn new(limit: Option<u64>) -> Self {
        Self { limit, accounts: Mutex::default(), settled: Condvar::new() }
    }

    /// Reserves tokens for a call and returns the amount, or `None` if the call does not fit the
    /// budget. Before refusing, it waits for running calls, which may cost less than they reserved.
    pub(super) fn reserve(&self, input_tokens: u64) -> Option<u64> {
        let (wanted, limit) = (input_tokens + ANSWER_TOKENS, self.limit.unwrap_or(u64::MAX));
        let fits = |accounts: &Accounts| {
            accounts.charged.saturating_add(accounts.reserved + wanted) <= limit
        };
        let mut accounts = self.accounts.lock();
        self.settled.wait_while(&mut accounts, |accounts| !fits(accounts) && accounts.reserved > 0);
        fits(&accounts).then(|| {
            accounts.reserved += wanted;
            wanted
        })
    }

    pub(super) fn settle(&self, reserved: u64, usage: Usage) {
        let cost = if usage.total_tokens() == 0 { reserved } else { usage.total_tokens() };
        self.charge(reserved, cost);
    }

    /// Gives back what was set aside for a call that cost nothing.
    pub(super) fn release(&self, reserved: u64) {
        self.charge(reserved, 0);
    }

    fn charge(&self, reserved: u64, cost: u64) {
        let mut accounts = self.accounts.lock();
        accounts.reserved -= reserved;
        accounts.charged = accounts.charged.saturating_add(cost);
        self.settled.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_call_really_cost_counts_against_the_limit() {
        let budget = TokenBudget::new(Some(3000));
        let reserved = budget.reserve(2000).unwrap();
        budget.settle(reserved, Usage { input_tokens: 1000, ..Usage::default() });
        assert_eq!(budget.reserve(1501), None);
        assert_eq!(budget.reserve(1500), Some(2000));
    }

    #[test]
    fn a_call_that_tells_no_usage_is_charged_its_estimate() {
        let budget = TokenBudget::new(Some(3000));
        budget.settle(budget.reserve(2000).unwrap(), Usage::default());
        assert_eq!(budget.reserve(1), None);
    }
}
