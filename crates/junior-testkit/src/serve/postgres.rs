//! A real PostgreSQL for one test. It listens on a socket file, so it needs no port.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::http::wait_until;
use crate::live;

/// The user id of `nobody`, which is used because PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

/// A script that runs PostgreSQL, and stops it when the test closes the script's stdin. That also
/// happens if the test is killed.
const KEEPER: &str =
    r#"postgres -D data -k "$PWD" -h '' >>log 2>&1 & read -r _; kill -QUIT $!; wait"#;

/// A running PostgreSQL server. It needs `.ci/install/postgres.sh`.
pub struct Postgres {
    programs: PathBuf,
    keeper: Option<Child>,
    folder: TempDir,
}

impl Postgres {
    pub const PASSWORD: &str = "only-for-this-database";

    /// Starts a server with the empty database `junior`, whose owner is no superuser.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // Resolve the link now, because `nobody` may not be able to follow it.
        let programs = live::tool("postgres/bin").canonicalize().unwrap();
        let mut server = Self { programs, keeper: None, folder };
        let password = Self::PASSWORD;
        server.run(&format!(
            "initdb --no-sync --auth scram-sha-256 --pwfile <(echo admin) -U admin -E UTF8 data &&
             postgres --single -D data postgres <<<\"CREATE ROLE junior LOGIN PASSWORD '{password}'
             CREATE DATABASE junior OWNER junior\""
        ));
        server.resume();
        server
    }

    pub fn url(&self) -> String {
        let (password, folder) = (Self::PASSWORD, self.folder.path().display());
        format!("postgres://junior:{password}@localhost/junior?host={folder}")
    }

    /// Ends the server at once, as a crash would.
    pub fn crash(&mut self) {
        if let Some(mut keeper) = self.keeper.take() {
            keeper.wait().unwrap();
        }
    }

    /// Starts the server again on its existing data.
    pub fn resume(&mut self) {
        self.keeper = Some(self.shell(KEEPER).stdin(Stdio::piped()).spawn().unwrap());
        let is_ready = || self.shell("pg_isready -q -h \"$PWD\"").status().unwrap().success();
        wait_until("PostgreSQL listens", is_ready);
    }

    fn run(&self, script: &str) {
        let done = self.shell(script).output().unwrap();
        assert!(done.status.success(), "{done:?}");
    }

    fn shell(&self, script: &str) -> Command {
        let owner = self.folder.path().metadata().unwrap();
        let mut command = Command::new("/bin/bash");
        command.args(["--norc", "-c", script]).current_dir(self.folder.path()).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", self.programs.display()));
        command.uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
