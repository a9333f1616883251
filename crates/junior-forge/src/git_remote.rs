//! The parts of a git remote's URL.

use url::Url;

use crate::profile::ForgeProfile;
use crate::urls::origin;

/// A remote that is reached over HTTP or SSH.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct GitRemote {
    pub(crate) host: String,
    /// The scheme, host and port, for a remote that is reached over HTTP.
    origin: Option<String>,
    /// The repository's path, without leading or trailing slashes and without `.git`.
    pub(crate) path: String,
}

impl GitRemote {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let url = if text.contains("://") {
            Url::parse(text).ok()?
        } else {
            let (host, path) = text.split_once(':').filter(|(host, _)| !host.contains('/'))?;
            Url::parse(&format!("ssh://{host}/{path}")).ok()?
        };
        let path = url.path().trim_matches('/');
        Some(Self {
            host: url.host_str()?.to_lowercase(),
            origin: matches!(url.scheme(), "http" | "https").then(|| origin(&url)),
            path: path.strip_suffix(".git").unwrap_or(path).to_owned(),
        })
    }

    /// Replaces an alias of the hosted service, such as `ssh.github.com`, with its usual host name.
    pub(crate) fn without_alias(&self, profile: &ForgeProfile) -> Self {
        match profile.public_server.filter(|_| profile.host_aliases.contains(&&*self.host)) {
            Some(server) => Self {
                host: server.trim_start_matches("https://").into(),
                origin: self.origin.as_ref().map(|_| server.into()),
                path: self.path.clone(),
            },
            None => self.clone(),
        }
    }

    pub(crate) fn is_http(&self) -> bool {
        self.origin.is_some()
    }

    /// The likely origin of the host's web pages. For an SSH remote, HTTPS is assumed.
    pub(crate) fn web_origin(&self) -> String {
        self.origin.clone().unwrap_or_else(|| format!("https://{}", self.host))
    }

    pub(crate) fn segments(&self) -> Vec<&str> {
        self.path.split('/').collect()
    }

    /// The path below `server`, if this remote is there.
    pub(crate) fn path_on(&self, server: &str) -> Option<String> {
        let server = Url::parse(server).ok()?;
        let Some(own_origin) = &self.origin else {
            return (server.host_str() == Some(&self.host)).then(|| self.path.clone());
        };
        let path = format!("/{}", self.path);
        let path = path.strip_prefix(server.path().trim_end_matches('/'))?.strip_prefix('/')?;
        (*own_origin == origin(&server)).then(|| path.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_elsewhere_is_not_on_the_server() {
        for remote in [
            "https://h.example/lab/o/r",
            "https://h:8443/lab/o/r",
            "https://h/laboratory/o/r",
            "/srv/h:o/r",
            "file:///lab/o/r",
        ] {
            let path = GitRemote::parse(remote).and_then(|remote| remote.path_on("https://h/lab"));
            assert_eq!(path, None, "{remote}");
        }
    }
}
