//! The fixed facts about a forge: its names, its settings and its limits.

use junior_http::Response;

use crate::settings::ForgeSetting;
use crate::wrapper::MarkerWrapper;

/// The constants of one forge, for code outside that forge's folder.
#[derive(Debug)]
pub(crate) struct ForgeProfile {
    pub(crate) name: &'static str,
    pub(crate) runbook: &'static str,
    /// What `junior config list` says that the runbook does.
    pub(crate) runbook_help: &'static str,

    /// All of the forge's settings, including `token` and `server`.
    pub(crate) settings: &'static [ForgeSetting],
    pub(crate) token: &'static ForgeSetting,
    pub(crate) server: &'static ForgeSetting,
    /// What `junior config env` lists for the runbook.
    pub(crate) variables: &'static [Variable],
    /// What a token needs in order to publish. It completes "a token with …".
    pub(crate) permissions: &'static str,
    /// The hint that is shown when the token is rejected, as an expired one is.
    pub(crate) renewal: &'static str,

    /// The hosted service, which gets the token when no server is configured.
    pub(crate) public_server: Option<&'static str>,
    /// Other hosts under which the hosted service is reached.
    pub(crate) host_aliases: &'static [&'static str],
    /// A remote whose host name contains one of these is assumed to be on this forge.
    pub(crate) host_signs: &'static [&'static str],
    /// The word before a pull request's number in its URL.
    pub(crate) url_keyword: &'static str,
    /// What people write before that number, as in `owner/name#7`.
    pub(crate) number_sign: char,

    /// The longest comment, in bytes. Forges limit characters, so the same limit in bytes is safe.
    pub(crate) max_comment_bytes: usize,
    /// How many inline comments one request can carry.
    pub(crate) max_batch: usize,
    /// How many writes are sent at full speed. Later ones are sent a second apart.
    pub(crate) max_burst: usize,
    pub(crate) marker_wrapper: MarkerWrapper,
    /// Sent with every request.
    pub(crate) headers: &'static [(&'static str, &'static str)],
    /// Maps a response to its standard HTTP status, for a forge that uses statuses in its own way.
    pub(crate) standard_status: fn(&Response) -> u16,
}

/// An environment variable that a forge's runbook reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable {
    pub name: &'static str,
    pub required: bool,
    pub purpose: &'static str,
}

impl Variable {
    pub(crate) const fn required(name: &'static str, purpose: &'static str) -> Self {
        Self { name, required: true, purpose }
    }

    pub(crate) const fn optional(name: &'static str, purpose: &'static str) -> Self {
        Self { name, required: false, purpose }
    }
}
