//! Chooses the proxy for a URL from the environment.
//!
//! `reqwest`'s own detection is not used: it reads the process's variables, and silently ignores a
//! proxy that it cannot use.

use hyper_util::client::proxy::matcher::Matcher;
use junior_base::{Environment, Failure, Result};
use url::{Host, Url};

const SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

/// The proxy for one URL.
pub(crate) struct ChosenProxy {
    /// The variable that named it, for messages.
    pub(crate) variable: &'static str,
    pub(crate) proxy: reqwest::Proxy,
    pub(crate) address: Url,
}

pub(crate) fn choose(env: &Environment, url: &Url) -> Result<Option<ChosenProxy>> {
    let is_plain = url.scheme() == "http";
    let own = if is_plain { ["http_proxy", "HTTP_PROXY"] } else { ["https_proxy", "HTTPS_PROXY"] };
    let mut variables = own.into_iter().chain(["all_proxy", "ALL_PROXY"]);
    let Some((variable, value)) = variables.find_map(|name| Some((name, env.get(name)?.trim())))
    else {
        return Ok(None);
    };
    let no_proxy = env.get("no_proxy").or_else(|| env.get("NO_PROXY")).unwrap_or_default();
    // Plain HTTP to loopback bypasses the proxy. A proxy cannot reach a local model server, and few
    // people list one in `NO_PROXY`.
    if (is_plain && is_loopback(url)) || is_exempt(no_proxy, url) {
        return Ok(None);
    }
    let address = if value.contains("://") { value.into() } else { format!("http://{value}") };
    let address = Url::parse(&address).ok().filter(|it| SCHEMES.contains(&it.scheme()));
    // The value stays out of the message: it may hold a password.
    let address = address.filter(Url::has_host);
    let proxy = address.and_then(|it| Some((reqwest::Proxy::all(it.clone()).ok()?, it)));
    let (proxy, address) = proxy.ok_or_else(|| {
        Failure::usage(format!("`{variable}` does not name an HTTP or SOCKS proxy"))
            .hint("write it as `http://host:port` or `socks5h://host:port`")
    })?;
    Ok(Some(ChosenProxy { variable, proxy, address }))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Whether `NO_PROXY` lists the URL's host. The matcher knows domains, addresses and networks, so
/// the forms `*.host`, `host:port` and `[address]` are reduced to those first.
fn is_exempt(no_proxy: &str, url: &Url) -> bool {
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let rules = no_proxy.split([',', ' ']);
    let hosts = rules.clone().map(|rule| {
        let host = rule.strip_suffix(&port).unwrap_or(rule);
        host.trim_start_matches('*').trim_matches(['.', '[', ']'])
    });
    let hosts = hosts.collect::<Vec<_>>().join(",");
    let matcher = Matcher::builder().all("http://proxy.invalid").no(hosts).build();
    let target = format!("http://{}", url.host_str().unwrap_or_default().trim_end_matches('.'));
    rules.into_iter().any(|rule| rule == "*")
        || target.parse().is_ok_and(|target| matcher.intercept(&target).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(variables: &[(&str, &str)], url: &str) -> Result<Option<&'static str>> {
        let env = variables.iter().copied().collect();
        Ok(choose(&env, &Url::parse(url).unwrap())?.map(|chosen| chosen.variable))
    }

    #[test]
    fn each_scheme_has_its_variable() {
        let env = [("HTTPS_PROXY", "proxy.test:3128"), ("ALL_PROXY", "http://proxy.test")];
        assert_eq!(chosen(&env, "https://a.test"), Ok(Some("HTTPS_PROXY")));
        assert_eq!(chosen(&env, "http://a.test"), Ok(Some("ALL_PROXY")));
        assert_eq!(chosen(&env[..1], "http://a.test"), Ok(None));
        assert_eq!(chosen(&env, "http://localhost:11434"), Ok(None));
    }

    #[test]
    fn no_proxy_takes_the_usual_forms() {
        for (rules, url, is_direct) in [
            ("*", "https://a.test", true),
            ("*", "https://192.0.2.7", true),
            ("b.test, A.test", "https://a.test", true),
            (".a.test", "https://git.a.test", true),
            ("*.a.test", "https://git.a.test", true),
            ("a.test", "https://nota.test", false),
            (",", "https://a.test", false),
            ("a.test:443", "https://a.test", true),
            ("a.test:8443", "https://a.test", false),
            ("192.0.2.0/24", "https://192.0.2.7", true),
            ("192.0.2.0/30", "https://192.0.2.7", false),
            ("2.7", "https://192.0.2.7", false),
            ("::1", "https://[::1]:8443", true),
            ("[::1]:8443", "https://[::1]:8443", true),
        ] {
            let proxy = chosen(&[("HTTPS_PROXY", "proxy.test"), ("NO_PROXY", rules)], url);
            assert_eq!(proxy.unwrap().is_none(), is_direct, "{rules} for {url}");
        }
    }

    #[test]
    fn an_unusable_proxy_is_named_without_its_password() {
        let failure = chosen(&[("HTTPS_PROXY", "ftp://me:pw@p.test")], "https://a.test");
        let expected = "`HTTPS_PROXY` does not name an HTTP or SOCKS proxy";
        assert_eq!(failure.unwrap_err().message, expected);
    }
}
