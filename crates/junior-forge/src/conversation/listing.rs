//! Lists the pull requests of the repository that a connection is to.

use junior_base::Result;

use super::{LISTED_REQUESTS, RequestFilter};
use crate::address::Address;
use crate::client::{ForgeClient, ForgeHooks};
use crate::connection::Connection;
use crate::error::ForgeResult;

/// The most open pull requests that are listed. The oldest ones beyond this are left out.
const MAX_OPEN_REQUESTS: usize = 1000;

impl Connection {
    /// The repository's open pull requests, the newest first.
    pub fn open_requests(&self, hooks: ForgeHooks) -> Result<Vec<Address>> {
        let numbers =
            self.newest_requests(&self.client(hooks), RequestFilter::Open, MAX_OPEN_REQUESTS)?;
        Ok(numbers.into_iter().map(|number| Address { number, ..self.address().clone() }).collect())
    }

    pub(super) fn newest_requests(
        &self,
        client: &ForgeClient,
        which: RequestFilter,
        count: usize,
    ) -> ForgeResult<Vec<u64>> {
        let (forge, at) = (self.address().forge.forge(), self.address().request());
        let mut numbers = Vec::new();
        for page in 0..count.div_ceil(LISTED_REQUESTS) {
            let listed = forge.newest_requests(client, at, which, page)?;
            if listed.is_empty() {
                break;
            }
            // A new pull request shifts the pages, so one may be listed twice.
            let new: Vec<u64> = listed.into_iter().filter(|it| !numbers.contains(it)).collect();
            numbers.extend(new);
        }
        numbers.truncate(count);
        Ok(numbers)
    }
}
