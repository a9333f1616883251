//! One real Gitea for all the tests of a process. It listens on a socket file, so it needs no port.

use std::fmt::Write as _;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use crate::forge::read_response;
use crate::http::{Request, Response, wait_until};
use crate::live;

pub(super) const PASSWORD: &str = "only-for-these-tests";
pub(super) const PERSON: &str = "reviewer";
pub(super) const MAINTAINER: &str = "maintainer";
pub(super) const GUEST: &str = "guest";
pub(super) const SCANNER: &str = "scanner-bot";
pub(super) const BOT: &str = "bot";

/// The user id of `nobody`, which is used because Gitea refuses to run as root.
const NOBODY: u32 = 65_534;

const SETTINGS: &str = "\
[server]
PROTOCOL = http+unix
HTTP_ADDR = FOLDER/socket
ROOT_URL = http://localhost/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Error
";

/// A script that runs Gitea, and stops it when the test process closes the script's stdin. `Drop`
/// cannot do that, because the server is in a static.
const KEEPER: &str = r#"./gitea web >log 2>&1 & read -r _; kill -9 $!; wait; rm -rf "$PWD""#;

pub(super) static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

/// The running Gitea process, and its socket.
pub(super) struct Server {
    socket: PathBuf,
    _keeper: Child,
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap().keep();
        // Copy the program, because `nobody` may not be able to read the folder where it is
        // installed.
        fs::copy(live::tool("gitea/bin/gitea"), folder.join("gitea")).unwrap();
        fs::create_dir_all(folder.join("custom/conf")).unwrap();
        let settings = SETTINGS.replace("FOLDER", folder.to_str().unwrap());
        fs::write(folder.join("custom/conf/app.ini"), settings).unwrap();
        let is_root = folder.metadata().unwrap().uid() == 0;
        for own in ["", "custom", "custom/conf", "custom/conf/app.ini"].iter().filter(|_| is_root) {
            chown(folder.join(own), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let users = [PERSON, MAINTAINER, GUEST, SCANNER, BOT].map(|name| {
            format!(
                "./gitea admin user create --username {name} --email {name}@example.com \
                 --password {PASSWORD} --must-change-password=false"
            )
        });
        let setup = format!("./gitea migrate && {}", users.join(" && "));
        let done = shell(&folder, is_root, &setup).output().unwrap();
        assert!(done.status.success(), "{done:?}");
        let mut keeper = shell(&folder, is_root, KEEPER);
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let server = Self { socket: folder.join("socket"), _keeper: keeper.spawn().unwrap() };
        wait_until("Gitea listens", || UnixStream::connect(&server.socket).is_ok());
        server
    }

    /// Sends a request to Gitea. It uses HTTP/1.0, so that the response is not chunked and ends
    /// when the connection closes.
    pub(super) fn send(&self, request: &Request) -> Response {
        let Request { method, path, query, headers, body } = request;
        let mut head = format!("{method} {path}?{query} HTTP/1.0\r\n");
        let framing = ["connection", "content-length", "transfer-encoding", "expect"];
        for (name, value) in headers.iter().filter(|(name, _)| !framing.contains(&name.as_str())) {
            write!(head, "{name}: {value}\r\n").unwrap();
        }
        write!(head, "content-length: {}\r\n\r\n", body.len()).unwrap();
        let mut stream = UnixStream::connect(&self.socket).unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        read_response(&answer)
    }
}

fn shell(folder: &Path, is_root: bool, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("USER", "gitea");
    command.env("HOME", folder).env("GITEA_WORK_DIR", folder);
    if is_root {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}
