//! Reading, comparing and writing the parts of URLs.

use junior_base::text::excerpt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Percent-encodes `text` for use as one path segment or one query value.
pub(crate) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Parses a pull request's number, which must be all digits and above zero.
pub(crate) fn parse_number(digits: &str) -> Option<u64> {
    let number =
        digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())??;
    (number > 0).then_some(number)
}

/// Whether `path` is safe to put in a URL unencoded: each segment has only plain characters, and
/// none is empty, `.`, `..` or `-`.
pub(crate) fn is_plain_path(path: &str) -> bool {
    path.split('/').all(|part| {
        !matches!(part, "" | "." | ".." | "-")
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-~+@".contains(&byte))
    })
}

/// Normalises a server's URL, so that two can be compared.
pub(crate) fn server_url(text: &str) -> Result<String, &'static str> {
    let url = web_url(text)?;
    Ok(format!("{}{}", origin(&url), url.path().trim_end_matches('/')))
}

/// Whether `url`, however it is written, is `server`.
pub(crate) fn is_server(url: &str, server: &str) -> bool {
    server_url(url).is_ok_and(|url| url == server)
}

/// The URL of a server that is served under the path `folder` of `origin`.
pub(crate) fn in_folder(origin: &str, folder: &[&str]) -> String {
    [&[origin], folder].concat().join("/")
}

/// Reads an HTTP address. One with no scheme is taken for `https`.
pub(crate) fn web_url(text: &str) -> Result<Url, &'static str> {
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = Url::parse(&whole).map_err(|_| "it has no valid host")?;
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err("it does not begin with `https://`")
    }
}

/// The scheme, the host and the port.
pub(crate) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Prepares a URL for a message. Removes the credentials and the query, which may hold a secret.
pub(crate) fn shown(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let (scheme, rest) = url.find("://").map_or(("", url), |at| url.split_at(at + 3));
    excerpt(&format!("{scheme}{}", rest.rsplit('@').next().unwrap_or(rest)), 200)
}
