//! The HTTP client for models, downloads and forges: a blocking, cancellable layer over `reqwest`.
//!
//! Any status is a [`Response`]; an [`Error`] means that no whole response came. Nothing is
//! retried here, because only the caller knows whether that is safe. [`retry`] says how long to
//! wait.

mod client;
mod error;
mod events;
mod library;
mod proxy;
mod redirect;
mod request;
mod response;
pub mod retry;
mod runtime;
mod tls;

pub use client::Client;
pub use error::{Error, ErrorKind};
pub use events::{ServerEvent, is_event_stream, server_events};
pub use library::{explain, library_client};
pub use request::{Method, Request};
pub use response::{Headers, Response, Stream};
pub use runtime::block_on;
pub use url::Url;
