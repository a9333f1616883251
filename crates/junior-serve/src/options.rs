//! The server's own options. Each has a flag and a variable; the review's settings are the usual ones.

use std::path::{Path, PathBuf};
use std::time::Duration;

use junior_base::text::excerpt;
use junior_base::{Environment, Failure, Result, Secret};

use crate::allowlist::RepositoryAllowlist;
use crate::github_app;

const SECRET: &str = "JUNIOR_WEBHOOK_SECRET";

/// One option of `junior serve`.
pub struct ServerOption {
    pub flag: &'static str,
    pub value_name: &'static str,
    pub default: Option<&'static str>,
    pub help: &'static str,
}

impl ServerOption {
    #[rustfmt::skip]
    pub const ALL: [Self; 10] = [
        Self::new("listen", "ADDRESS", Some("127.0.0.1:8080"), "The host and port to listen on"),
        Self::new("repositories", "GLOBS", None, "The repositories to serve, such as `acme/*,!acme/secrets`"),
        Self::new("database", "URL", None, "`postgres://…` to share the work between instances, or a SQLite file"),
        Self::new("data-dir", "DIR", None, "The folder for the repositories' local copies and the SQLite file"),
        Self::new("jobs", "N", Some("4"), "How many jobs this instance runs at once"),
        Self::new("daily-tokens", "N", Some("10000000"), "The daily token limit for each repository; 0 is no limit"),
        Self::new("mirror-megabytes", "N", Some("10000"), "The disk space for local copies of the repositories; 0 keeps no copies"),
        Self::new("retry-seconds", "N", Some("5"), "The wait before a failed job's first retry"),
        Self::new("takeover-seconds", "N", Some("15"), "How long an instance may be unresponsive before its jobs are run again"),
        Self::new("stop-seconds", "N", Some("5"), "How long running jobs get to finish on SIGTERM"),
    ];

    /// The option's environment variable: `JUNIOR_` and the flag in capitals.
    pub fn variable(&self) -> String {
        format!("JUNIOR_{}", self.flag.to_uppercase().replace('-', "_"))
    }

    const fn new(
        flag: &'static str,
        value_name: &'static str,
        default: Option<&'static str>,
        help: &'static str,
    ) -> Self {
        Self { flag, value_name, default, help }
    }
}

/// The server's validated options.
pub struct ServerOptions {
    pub(crate) secret: Secret,
    pub(crate) listen: String,
    pub(crate) repositories: RepositoryAllowlist,
    pub(crate) database: DatabaseLocation,
    pub(crate) data_dir: PathBuf,
    pub(crate) jobs: u32,
    pub(crate) daily_tokens: Option<u64>,
    pub(crate) mirror_bytes: u64,
    pub(crate) retry_delay: Duration,
    pub(crate) takeover: Duration,
    pub(crate) stop_timeout: Duration,
}

/// Where the server's database is.
pub(crate) enum DatabaseLocation {
    Sqlite(PathBuf),
    /// A PostgreSQL URL. It is a secret, because it may hold a password.
    Postgres(Secret),
}

impl ServerOptions {
    /// Reads the options from `env`. The caller passes a flag by setting its
    /// [`ServerOption::variable`] there.
    pub fn read(env: &Environment, cwd: &Path) -> Result<Self> {
        let secret = env.get(SECRET).map(str::trim).filter(|it| !it.is_empty()).ok_or_else(|| {
            Failure::usage(format!("`{SECRET}` is not set, so no webhook could be checked")).hint(
                "set it to a long random text, such as the output of `openssl rand -hex 32`, and \
                 give the forge the same",
            )
        })?;
        let given = GivenOptions(env);
        let data_dir = given.text("data-dir").map(|folder| cwd.join(folder));
        let data_dir =
            data_dir.or_else(|| Some(env.state_dir()?.join("serve"))).ok_or_else(|| {
                Failure::usage("there is no home folder to keep the server's data in")
                    .hint("name a folder with `--data-dir`")
            })?;
        let seconds = |flag, least| given.number(flag, least, 86_400).map(Duration::from_secs);
        Ok(Self {
            secret: Secret::new(secret),
            listen: given.text("listen").unwrap_or_default().to_owned(),
            repositories: RepositoryAllowlist::parse(given.text("repositories").unwrap_or(""))?,
            database: match given.text("database") {
                Some(url) => DatabaseLocation::parse(url, cwd)?,
                None => DatabaseLocation::Sqlite(data_dir.join("queue.sqlite")),
            },
            data_dir,
            jobs: given.number("jobs", 1, 256)?.try_into().unwrap_or(1),
            daily_tokens: Some(given.number("daily-tokens", 0, 1 << 50)?).filter(|&cap| cap > 0),
            mirror_bytes: given.number("mirror-megabytes", 0, 1 << 40)? * 1_000_000,
            retry_delay: seconds("retry-seconds", 0)?,
            takeover: seconds("takeover-seconds", 2)?,
            stop_timeout: seconds("stop-seconds", 0)?,
        })
    }

    /// Whether this variable is one of the server's own, which are hidden from jobs and their
    /// programs.
    pub(crate) fn owns_variable(name: &str) -> bool {
        [SECRET, github_app::APP_ID, github_app::APP_KEY].contains(&name)
            || ServerOption::ALL.iter().any(|option| option.variable() == name)
    }
}

impl DatabaseLocation {
    fn parse(text: &str, cwd: &Path) -> Result<Self> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(Secret::new(text))),
            Some(("sqlite", rest)) => {
                Ok(Self::Sqlite(cwd.join(rest.split_once('?').map_or(rest, |(path, _)| path))))
            }
            // `host=db password=…` is meant for PostgreSQL too, and must not become a file's name.
            None if !text.contains('=') => {
                Ok(Self::Sqlite(cwd.join(text.strip_prefix("sqlite:").unwrap_or(text))))
            }
            _ => Err(Failure::usage("`--database` is neither a PostgreSQL URL nor a file")
                .hint("write `postgres://USER:PASSWORD@HOST/NAME`, or the path of a SQLite file")),
        }
    }
}

struct GivenOptions<'a>(&'a Environment);

impl GivenOptions<'_> {
    fn text(&self, flag: &str) -> Option<&str> {
        let option = ServerOption::ALL.iter().find(|option| option.flag == flag)?;
        self.0.get(&option.variable()).map(str::trim).filter(|it| !it.is_empty()).or(option.default)
    }

    fn number(&self, flag: &str, least: u64, most: u64) -> Result<u64> {
        let text = self.text(flag).unwrap_or_default();
        let number = text.replace('_', "").parse().ok().filter(|it| (least..=most).contains(it));
        number.ok_or_else(|| {
            Failure::usage(format!("`--{flag}`, or its variable, is `{}`", excerpt(text, 40)))
                .hint(format!("give a whole number from {least} to {most}"))
        })
    }
}
