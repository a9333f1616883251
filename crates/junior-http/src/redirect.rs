//! Which redirects are followed, and where credentials may go.
//!
//! `reqwest`'s own policy is not used: it keeps headers such as `x-api-key` and `PRIVATE-TOKEN` on
//! a redirect to another host, and turns a redirected write into a read.

use junior_base::Failure;
use url::Url;

use crate::error::shown_host;
use crate::{Error, ErrorKind, Method};

/// Where a redirect leads, if it is safe to follow.
pub(crate) fn target(
    method: &Method,
    from: &Url,
    status: u16,
    location: &str,
) -> Result<Url, Error> {
    let next = from.join(location).ok().filter(is_web_url);
    let next = next.ok_or_else(|| refused(from, "to something that is no web address"))?;
    let target = format!("to `{}://{}`", next.scheme(), shown_host(&next));
    if from.scheme() == "https" && next.scheme() == "http" {
        return Err(refused(from, &format!("{target}, which is not encrypted")));
    }
    // A 301, 302 or 303 would turn a write into a GET that looks like success. And a write's body
    // must not go to another host.
    let is_read = [Method::GET, Method::HEAD].contains(method);
    if is_read || (matches!(status, 307 | 308) && is_same_server(from, &next)) {
        Ok(next)
    } else {
        Err(refused(from, &format!("a {method} request {target}")))
    }
}

pub(crate) fn refused(from: &Url, how: &str) -> Error {
    let failure = Failure::external(format!("`{}` redirects {how}", shown_host(from)));
    Error::after_sending(ErrorKind::Redirect, failure.hint("use the server's final address"))
}

/// The same origin, or the same host moving from port 80 to TLS on port 443.
pub(crate) fn is_same_server(from: &Url, to: &Url) -> bool {
    let is_upgrade = to.scheme() == "https" && from.port().is_none() && to.port().is_none();
    from.origin() == to.origin() || (is_upgrade && from.host() == to.host())
}

pub(crate) fn is_web_url(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_upgrade_to_tls_keeps_the_server() {
        let same = |from, to| is_same_server(&Url::parse(from).unwrap(), &Url::parse(to).unwrap());
        assert!(same("https://a.test/x", "https://A.test:443/y"));
        assert!(same("http://a.test/x", "https://a.test/x"));
        assert!(!same("https://a.test", "http://a.test"));
        assert!(!same("https://a.test", "https://a.test:8443"));
        assert!(!same("https://a.test", "https://files.a.test"));
    }
}
