//! Sends requests to a forge. Failed reads are retried here. Writes are not, because a write that
//! seems to have failed may have been applied.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use junior_base::text::excerpt;
use junior_base::{Cancel, Failure};
use junior_http::retry::{Backoff, retry_after};
use junior_http::{Client, Method, Request, Response};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::account::Account;
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult, without_token};
use crate::parallel::ReadPool;

const TIMEOUT: Duration = Duration::from_mins(2);
const MAX_RETRIES: u32 = 4;
/// The longest wait before a retry. It is long enough for a forge's hourly quota to reset.
const MAX_WAIT: Duration = Duration::from_mins(61);
const MAX_PAUSE: Duration = Duration::from_mins(1);
const MAX_PAGES: usize = 1000;

/// What the caller gives every forge operation: the cancel signal, and a callback for notes to the
/// user, such as a wait or a finding that could not be posted inline.
#[derive(Clone, Copy)]
pub struct ForgeHooks<'a> {
    pub cancel: &'a Cancel,
    pub note: &'a (dyn Fn(String) + Sync),
}

/// Sends authenticated requests to one forge, and parses the responses.
pub(crate) struct ForgeClient<'a> {
    pub(crate) pool: &'a ReadPool,
    pub(crate) account: &'a Account,
    pub(crate) hooks: ForgeHooks<'a>,
    http: &'a Client,
    writes: AtomicUsize,
    /// The earliest time for the next request, if a successful response had a `Retry-After`.
    resume_at: Mutex<Option<Instant>>,
}

impl<'a> ForgeClient<'a> {
    pub(crate) fn new(
        http: &'a Client,
        pool: &'a ReadPool,
        account: &'a Account,
        hooks: ForgeHooks<'a>,
    ) -> Self {
        Self {
            pool,
            account,
            hooks,
            http,
            writes: AtomicUsize::new(0),
            resume_at: Mutex::default(),
        }
    }

    /// Sends a GET request, with retries. `path` is relative to the API's base URL.
    pub(crate) fn get(&self, path: &str) -> ForgeResult<Response> {
        self.with_retries(|| self.send(Request::get(self.url(path)), false))
    }

    pub(crate) fn get_as<T: DeserializeOwned>(&self, path: &str) -> ForgeResult<T> {
        self.read(&self.get(path)?)
    }

    /// Parses a response's body as JSON. A body that lacks a required field of `T` is an error.
    pub(crate) fn read<T: DeserializeOwned>(&self, response: &Response) -> ForgeResult<T> {
        serde_json::from_slice(&response.body).map_err(|cause| {
            let (what, why) = if cause.is_data() {
                ("the expected fields", cause.to_string())
            } else {
                ("JSON", format!("it begins `{}`", response.text()))
            };
            let why = excerpt(&without_token(&why, self.account), 160);
            self.unexpected(&format!("{what}: {why}"))
        })
    }

    pub(crate) fn write(&self, method: Method, path: &str, body: &Value) -> ForgeResult<Response> {
        let request = Request::new(method, self.url(path));
        self.send(if body.is_null() { request } else { request.json(body) }, true)
    }

    /// Sends a request once, with no retry, after any pause that the forge's rate limits require.
    pub(crate) fn send(&self, request: Request, is_write: bool) -> ForgeResult<Response> {
        let profile = self.account.profile;
        if is_write && self.writes.fetch_add(1, Ordering::Relaxed) >= profile.max_burst {
            self.hooks.cancel.sleep(Duration::from_secs(1))?;
        }
        let resume_at = *self.resume_at.lock();
        if let Some(resume_at) = resume_at {
            self.hooks.cancel.sleep(resume_at.saturating_duration_since(Instant::now()))?;
        }
        let request =
            profile.headers.iter().fold(request, |it, &(name, value)| it.header(name, value));
        let request = request.header("accept", "application/json").timeout(TIMEOUT);
        let response = self.http.send(&self.account.sign(request), self.hooks.cancel)?;
        if (200..300).contains(&(profile.standard_status)(&response)) {
            if let Some(wait) = retry_after(&response.headers) {
                *self.resume_at.lock() = Some(Instant::now() + wait.min(MAX_PAUSE));
            }
            Ok(response)
        } else {
            Err(ForgeError::of(&response, self.account, is_write))
        }
    }

    /// Calls `read`, and retries it after temporary failures. It must be safe to call twice.
    pub(crate) fn with_retries<T>(&self, read: impl Fn() -> ForgeResult<T>) -> ForgeResult<T> {
        let mut retries = RetryPolicy::new(Duration::from_millis(200));
        loop {
            match read() {
                Err(error) => retries.wait(error, self.hooks)?,
                done => return done,
            }
        }
    }

    pub(crate) fn unexpected(&self, what: &str) -> ForgeError {
        let Account { profile, server, .. } = self.account;
        Failure::external(format!("`{server}` did not answer with {what}"))
            .hint(format!("check that it is {}, and any proxy in between", profile.name))
            .into()
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.account.api)
    }
}

/// Collects every item of a paginated list. `page` reads the page at a cursor, and returns its
/// items and the next cursor. The forge's own next-page URLs are never followed, so they cannot
/// send the token to another server.
pub(crate) fn pages<C, T>(
    first: C,
    mut page: impl FnMut(C) -> ForgeResult<(Vec<T>, Option<C>)>,
) -> ForgeResult<Vec<T>> {
    let (mut all, mut cursor) = (Vec::new(), first);
    for _ in 0..MAX_PAGES {
        let (items, next) = page(cursor)?;
        all.extend(items);
        let Some(next) = next else { return Ok(all) };
        cursor = next;
    }
    let failure = Failure::external(format!("the discussion is over {MAX_PAGES} pages long"));
    Err(failure.hint("review this change in a new pull request").into())
}

/// Decides whether to retry a request and how long to wait first. The number of retries is limited.
/// If the forge asks for a certain wait, that wait is used.
pub(crate) struct RetryPolicy {
    backoff: Backoff,
    /// The wait after a rate limit response that does not say how long to wait. It doubles each
    /// time.
    after_limit: Duration,
}

impl RetryPolicy {
    pub(crate) fn new(first: Duration) -> Self {
        Self { backoff: Backoff::new(first, MAX_RETRIES), after_limit: Duration::from_mins(1) }
    }

    /// Waits until the next attempt is due. Returns `error` if the request should not be retried.
    pub(crate) fn wait(&mut self, error: ForgeError, hooks: ForgeHooks) -> ForgeResult<()> {
        let Some(wait) = self.next(error.cause) else { return Err(error) };
        if wait >= Duration::from_secs(2) {
            (hooks.note)(format!("{}; waiting {} s", error.failure, wait.as_secs()));
        }
        Ok(hooks.cancel.sleep(wait)?)
    }

    fn next(&mut self, cause: ForgeErrorKind) -> Option<Duration> {
        let own = self.backoff.next()?;
        let wait = match cause {
            ForgeErrorKind::Transient(asked) | ForgeErrorKind::ServerError(asked) => {
                asked.unwrap_or(own)
            }
            ForgeErrorKind::RateLimit(Some(asked)) => asked,
            ForgeErrorKind::RateLimit(None) => {
                self.after_limit *= 2;
                self.after_limit / 2
            }
            ForgeErrorKind::Conflict => Duration::ZERO,
            _ => return None,
        };
        (wait <= MAX_WAIT).then_some(wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(cause: ForgeErrorKind) -> Vec<u64> {
        let mut retries = RetryPolicy::new(Duration::ZERO);
        std::iter::from_fn(|| retries.next(cause)).map(|wait| wait.as_secs()).collect()
    }

    #[test]
    fn a_rate_limit_is_waited_out_a_bounded_number_of_times() {
        assert_eq!(waits(ForgeErrorKind::RateLimit(None)), [60, 120, 240, 480]);
        assert_eq!(waits(ForgeErrorKind::RateLimit(Some(Duration::from_secs(7)))), [7; 4]);
        assert_eq!(waits(ForgeErrorKind::RateLimit(Some(Duration::from_hours(2)))), [0; 0]);
        assert_eq!(waits(ForgeErrorKind::Forbidden), [0; 0]);
    }
}
