//! A `reqwest` client for a library that sends its own requests, so that it too follows junior's
//! proxy and certificate settings.

use junior_base::{Environment, Failure, Result};
use url::Url;

use crate::error::shown_host;
use crate::{Error, client, proxy, tls};

/// A client for requests to `server`. It follows redirects, and drops the `Authorization` header on
/// the way to another host. Drive it with [`crate::block_on`].
pub fn library_client(env: &Environment, server: &Url) -> Result<reqwest::Client> {
    // A proxy variable that is not usable is reported now, because the callback below cannot fail.
    proxy::choose(env, server)?;
    let variables = env.clone();
    let choose = move |url: &Url| Some(proxy::choose(&variables, url).ok()??.address);
    client::builder(tls::trusted_roots(env)?)?
        .proxy(reqwest::Proxy::custom(choose))
        .build()
        .map_err(|cause| explain(cause, server))
}

/// Explains an error of a [`library_client`] for `server`, as junior's own requests do.
pub fn explain(cause: reqwest::Error, server: &Url) -> Failure {
    let host = shown_host(cause.url().unwrap_or(server));
    Error::explain(cause, &host, None).failure
}
