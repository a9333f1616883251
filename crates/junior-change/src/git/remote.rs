//! Lists and fetches from a remote. A fetch stores only objects and writes no ref, not even
//! `FETCH_HEAD`.

use junior_base::{Result, Secret};

use super::{Git, GitCommand};
use crate::path_bytes;

/// Where to fetch from.
#[derive(Debug, Clone)]
pub struct Remote {
    /// A URL, or the name of a configured remote.
    pub location: String,
    /// The value of an `Authorization` header. It is sent to `location` alone, which must then be
    /// a URL, and no redirect is followed.
    pub authorization: Option<Secret>,
}

impl Remote {
    /// A remote that is reached with the user's own git credentials.
    pub fn at(location: impl Into<String>) -> Self {
        Self { location: location.into(), authorization: None }
    }
}

impl Git {
    /// Each `(target, name)` that matches `pattern`. The target is a commit, or `ref: NAME` on the
    /// extra line that a symbolic ref gets.
    pub(crate) fn list_remote(
        &self,
        remote: &Remote,
        pattern: &str,
    ) -> Result<Vec<(String, String)>> {
        let args = ["ls-remote", "--symref", "--", &remote.location, pattern];
        let listing = path_bytes::lines(&self.call_remote(remote, &args).run()?);
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(pairs.map(|(target, name)| (target.to_owned(), name.to_owned())).collect())
    }

    /// Fetches the refs or commits in `wants`. `depth` is an option for shallow clones, such as
    /// `--depth=1`.
    pub(crate) fn fetch(&self, remote: &Remote, depth: Option<&str>, wants: &[&str]) -> Result<()> {
        let args = ["fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags"];
        self.call_remote(remote, &args)
            .args(["--no-prune", "--no-recurse-submodules"])
            .args(depth)
            .args(["--", &remote.location])
            .args(wants)
            .run()
            .map(drop)
    }

    fn call_remote(&self, remote: &Remote, args: &[&str]) -> GitCommand {
        let mut settings = vec![
            ("fetch.writeCommitGraph".to_owned(), "false".to_owned()),
            // Version 2 lets a commit be asked for by its id.
            ("protocol.version".to_owned(), "2".to_owned()),
            // A server that says nothing for two minutes has hung.
            ("http.lowSpeedLimit".to_owned(), "1".to_owned()),
            ("http.lowSpeedTime".to_owned(), "120".to_owned()),
        ];
        if let Some(certificates) = self.env.get("SSL_CERT_FILE") {
            settings.push(("http.sslCAInfo".to_owned(), certificates.to_owned()));
        }
        if let Some(authorization) = &remote.authorization {
            let key = |name: &str| format!("http.{}.{name}", remote.location);
            settings.extend([
                // An empty value clears any header that a CI checkout configured. The server would
                // refuse two `Authorization` headers.
                (key("extraHeader"), String::new()),
                (key("extraHeader"), format!("Authorization: {}", authorization.expose())),
                (key("followRedirects"), "false".to_owned()),
            ]);
        }
        self.call_with(&settings, args)
    }
}
