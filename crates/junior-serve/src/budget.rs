//! Enforces each repository's daily budget of tokens.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use junior_base::{Failure, Result};
use junior_engine::harnesses::Purpose;
use junior_engine::{Host, Job, Models, Services};
use junior_forge::Address;
use junior_harness::{Call, CallFailure, Harness, Profile, Reply, Request};
use junior_review::compose::estimate_tokens;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use crate::database::{Database, repository_key};
use crate::instance::{Instance, ensure_confined_harness};

/// Wraps a job's harnesses so that each call's tokens are counted in the database. No call starts
/// once the budget is spent, so only calls that are already running can exceed it.
pub(crate) struct DailyBudget(Arc<BudgetAccount>);

struct BudgetAccount {
    database: Database,
    runtime: Handle,
    repository: String,
    limit: Option<u64>,
    /// The tokens that this job has used.
    tokens: AtomicU64,
    /// The time until the next day's budget, once a call has been refused.
    wait: Mutex<Option<Duration>>,
}

struct BudgetedHarness {
    harness: Box<dyn Harness>,
    account: Arc<BudgetAccount>,
}

impl DailyBudget {
    pub(crate) fn new(instance: &Instance, address: &Address, runtime: &Handle) -> Self {
        Self(Arc::new(BudgetAccount {
            database: instance.database.clone(),
            runtime: runtime.clone(),
            repository: repository_key(address),
            limit: instance.options.daily_tokens,
            tokens: AtomicU64::new(0),
            wait: Mutex::default(),
        }))
    }

    pub(crate) fn tokens(&self) -> u64 {
        self.0.tokens.load(Ordering::SeqCst)
    }

    /// How long the job must wait, if the budget has stopped one of its calls.
    pub(crate) fn wait(&self) -> Option<Duration> {
        *self.0.wait.lock()
    }
}

impl Models for DailyBudget {
    fn harness(&self, job: &Job, purpose: Purpose, host: Host<'_>) -> Result<Box<dyn Harness>> {
        self.extra_harness(Services::new(host).models.harness(job, purpose, host)?)
    }

    fn extra_harness(&self, harness: Box<dyn Harness>) -> Result<Box<dyn Harness>> {
        ensure_confined_harness(harness.profile().name)?;
        Ok(Box::new(BudgetedHarness { harness, account: Arc::clone(&self.0) }))
    }
}

impl BudgetAccount {
    fn ensure_left(&self) -> Result<()> {
        let Some(limit) = self.limit else { return Ok(()) };
        let today = self.runtime.block_on(self.database.usage_today(&self.repository))?;
        if today.tokens < limit {
            return Ok(());
        }
        // The queue counts in whole seconds, and rounds down.
        *self.wait.lock() = Some(today.until_midnight + Duration::from_secs(1));
        Err(Failure::external("the repository has used its daily budget of tokens"))
    }

    /// Adds `tokens` to the repository's usage. A database error is only logged, so that an answer
    /// that has been paid for is not lost.
    fn charge(&self, tokens: u64) {
        self.tokens.fetch_add(tokens, Ordering::SeqCst);
        if let Err(cause) = self.runtime.block_on(self.database.add_usage(&self.repository, tokens))
        {
            tracing::warn!(%cause, tokens, "cannot count a call against the budget");
        }
    }
}

impl Harness for BudgetedHarness {
    fn profile(&self) -> &Profile {
        self.harness.profile()
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        self.account.ensure_left()?;
        let sent = self.harness.send(request, call);
        let (usage, has_reached_model) = match &sent {
            Ok(reply) => (reply.usage, true),
            Err(failed) => (failed.usage, failed.failure.is_cancelled()),
        };
        // If the call was cancelled or the harness reports no usage, charge an estimate of its
        // input.
        let input =
            request.user_message.len() + request.system_prompt.as_ref().map_or(0, String::len);
        self.account.charge(match usage.total_tokens() {
            0 if has_reached_model => estimate_tokens(input),
            tokens => tokens,
        });
        sent
    }
}
