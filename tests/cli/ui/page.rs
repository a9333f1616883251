//! A running `junior ui`, and the requests that its page makes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr};

use junior_testkit::http::wait_until;
use serde_json::{Value, json};

use crate::project::{Project, Run};

/// A running `junior ui`, which a test calls as the page would.
pub(crate) struct Page {
    child: Child,
    stderr: BufReader<ChildStderr>,
    said: String,
    /// `127.0.0.1:PORT`.
    pub host: String,
    pub token: String,
}

/// An HTTP response from `junior ui`.
pub(crate) struct Reply {
    pub status: u16,
    /// The status line and the headers, in lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Page {
    pub(crate) fn open(project: &Project, arguments: &str) -> Self {
        Self::of(project.spawn(&format!("ui --no-open {arguments}")))
    }

    pub(crate) fn of(mut child: Child) -> Self {
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut said = String::new();
        let address = loop {
            assert!(stderr.read_line(&mut said).unwrap() > 0, "no address in:\n{said}");
            if let Some((_, address)) = said.split_once("page is at http://") {
                break address.trim().trim_end_matches('/').to_owned();
            }
        };
        let (host, token) = address.split_once('/').unwrap();
        Self { child, stderr, said, host: host.into(), token: token.into() }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends exactly this request line and these headers.
    pub(crate) fn connect(&self, line: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub(crate) fn raw(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        Reply::read(self.connect(line, headers, body))
    }

    /// Sends an API request. `request` is a method and a path under `api/`, such as `GET draft`.
    pub(crate) fn send(&self, request: &str, body: &Value) -> Reply {
        Reply::read(self.begin(request, body))
    }

    pub(crate) fn begin(&self, request: &str, body: &Value) -> TcpStream {
        let line = request.replacen(' ', &format!(" /{}/api/", self.token), 1);
        let (host, origin) =
            (format!("host: {}", self.host), format!("origin: http://{}", self.host));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.connect(&line, &[&host, &origin, "content-type: application/json"], &body)
    }

    #[track_caller]
    pub(crate) fn ask(&self, request: &str, body: &Value) -> Value {
        let reply = self.send(request, body);
        assert_eq!(reply.status, 200, "{request}: {}", reply.json());
        reply.json()
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.ask(&format!("GET {path}"), &Value::Null)
    }

    #[track_caller]
    pub(crate) fn refuses(&self, request: &str, body: &Value, why: &str) {
        let reply = self.send(request, body);
        assert!(reply.status >= 400, "{request} gave {}", reply.json());
        assert!(reply.json()["message"].as_str().unwrap().contains(why), "{}", reply.json());
    }

    /// The first event that a new tab would get.
    pub(crate) fn progress(&self) -> Value {
        let line = format!("GET /{}/api/events", self.token);
        let stream = BufReader::new(self.connect(&line, &[&format!("host: {}", self.host)], ""));
        let mut lines = stream.lines().map(Result::unwrap);
        lines
            .find_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
            .unwrap()
    }

    pub(crate) fn start(&self, order: &Value) -> String {
        self.ask("POST runs", order)["id"].as_str().unwrap().to_owned()
    }

    pub(crate) fn until_ended(&self, id: &str) -> Value {
        let run = || {
            self.get("runs")
                .as_array()
                .unwrap()
                .iter()
                .find(|run| run["id"] == id)
                .cloned()
                .unwrap()
        };
        wait_until("the job ends", || run()["status"] != "running");
        run()
    }

    /// The results, once no question or fix is under way.
    pub(crate) fn until_idle(&self) -> Value {
        wait_until("the model is done", || self.progress()["steps"] == json!({}));
        self.get("results")
    }

    /// Runs the standard review to its end, and gives all the findings on the page.
    #[track_caller]
    pub(crate) fn review(&self) -> Vec<Value> {
        let run = self.until_ended(&self.start(&json!({"agent": "review"})));
        assert_eq!(run["status"], "done", "{run}");
        self.findings()
    }

    pub(crate) fn findings(&self) -> Vec<Value> {
        self.get("results")["findings"].as_array().unwrap().clone()
    }

    pub(crate) fn paths(&self) -> Vec<Value> {
        self.get("change")["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file["path"].clone())
            .collect()
    }

    pub(crate) fn refresh(&self) {
        self.ask("POST change/refresh", &Value::Null);
    }

    pub(crate) fn choose(&self, source: &str) {
        self.ask("PUT change", &json!({"source": source}));
    }

    /// The Markdown that would be sent.
    pub(crate) fn feedback(&self) -> String {
        self.get("feedback?undecided=true")["markdown"].as_str().unwrap().to_owned()
    }

    pub(crate) fn decide(&self, finding: &Value, decision: &Value) {
        self.ask("PATCH draft", &json!({"decisions": {key(finding): decision}}));
    }

    pub(crate) fn write(&self, id: &str, comment: &Value) -> Value {
        self.ask("PATCH draft", &json!({"comments": {id: comment}}))
    }

    pub(crate) fn finish(self, ending: &str) -> Run {
        self.ask("POST finish", &json!({"ending": ending, "undecided": true}));
        self.wait()
    }

    pub(crate) fn wait(mut self) -> Run {
        let mut stdout = String::new();
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        self.stderr.read_to_string(&mut self.said).unwrap();
        let status = self.child.wait().unwrap().code().unwrap_or(-1);
        Run { status, stdout, stderr: self.said.clone() }
    }
}

/// Kills the server, with no chance to tidy up.
impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|four| four == b"\r\n\r\n").unwrap();
        let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// A comment on one line of `cart.py`.
pub(crate) fn comment(line: u32, body: &str) -> Value {
    json!({"place": {"path": "cart.py", "line": line}, "body": body, "version": 1, "tab": "one"})
}

pub(crate) fn key(finding: &Value) -> &str {
    finding["keys"][0].as_str().unwrap()
}
