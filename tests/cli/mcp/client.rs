//! Just enough of an MCP client to drive `junior mcp` line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::project::{Project, Run};

/// A running `junior mcp`, and the client's end of its stdin and stdout.
pub(crate) struct Client {
    pub process: Child,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
    /// The parameters of each progress notification so far.
    pub progress: Vec<Value>,
}

impl Client {
    pub(crate) fn connect(project: &Project, flags: &str) -> Self {
        let mut process = project.spawn(&format!("mcp {flags}"));
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let mut client = Self { process, stdout, last_id: 0, progress: Vec::new() };
        let about = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        assert_eq!(client.request("initialize", &hello)["result"]["serverInfo"]["name"], "junior");
        client.notify("notifications/initialized", &json!({}));
        client
    }

    pub(crate) fn request(&mut self, method: &str, params: &Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    /// Starts a tool, and returns the request's id.
    pub(super) fn start(&mut self, tool: &str, arguments: &Value) -> u64 {
        let params =
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}});
        self.send("tools/call", &params)
    }

    /// The structured result of a tool that must work.
    #[track_caller]
    pub(super) fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        let id = self.start(tool, arguments);
        let mut response = self.response(id);
        assert_eq!(response["result"]["isError"], false, "{response}");
        response["result"]["structuredContent"].take()
    }

    /// The text of a tool that must fail.
    #[track_caller]
    pub(super) fn error(&mut self, tool: &str, arguments: &Value) -> String {
        let id = self.start(tool, arguments);
        let response = self.response(id);
        assert_eq!(response["result"]["isError"], true, "{response}");
        response["result"]["content"][0]["text"].as_str().unwrap().into()
    }

    pub(super) fn notify(&mut self, method: &str, params: &Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub(super) fn write(&mut self, line: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Closes stdin, as a client does when it is done.
    pub(crate) fn close(self) -> Run {
        self.process.wait_with_output().unwrap().into()
    }

    fn send(&mut self, method: &str, params: &Value) -> u64 {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.write(&request.to_string());
        self.last_id
    }

    /// Reads messages until the response to request `id`. Every line on stdout must be JSON.
    fn response(&mut self, id: u64) -> Value {
        loop {
            let mut line = String::new();
            self.stdout.read_line(&mut line).unwrap();
            let mut message: Value =
                serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?}"));
            if message["id"] == id {
                return message;
            } else if message["method"] == "notifications/progress" {
                self.progress.push(message["params"].take());
            }
        }
    }
}
