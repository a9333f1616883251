//! A test server's responses, including those that are delayed, cut off or never sent.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::time::Duration;

use serde_json::Value;

use super::Request;

/// An HTTP response, with an optional delay or connection fault.
#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Whether the body goes out line by line, with no length stated.
    streamed: bool,
    delay: Duration,
    fault: Option<ConnectionFault>,
}

#[derive(Debug, Clone, Copy)]
struct ConnectionFault {
    /// How many bytes of the body are sent. With `None`, not even the headers are sent.
    after: Option<usize>,
    hangs: bool,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Vec::new(),
            streamed: false,
            delay: Duration::ZERO,
            fault: None,
        }
    }

    pub fn bytes(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("content-type", content_type)
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::bytes(status, "text/plain; charset=utf-8", body)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::bytes(status, "application/json", body.to_string())
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::empty(status).header("location", location)
    }

    /// Server-sent events, each with its name, if it has one, and a line of data.
    pub fn events(events: impl IntoIterator<Item = (Option<String>, String)>) -> Self {
        let mut body = String::new();
        for (name, data) in events {
            let name = name.map(|name| format!("event: {name}\n")).unwrap_or_default();
            write!(body, "{name}data: {data}\n\n").unwrap();
        }
        Self::bytes(200, "text/event-stream", body).streamed()
    }

    /// Closes the connection without sending anything.
    pub fn cut() -> Self {
        Self { fault: Some(ConnectionFault { after: None, hangs: false }), ..Self::empty(200) }
    }

    /// Sends nothing, and keeps the connection open until the client gives up or the server is
    /// dropped.
    pub fn hang() -> Self {
        Self { fault: Some(ConnectionFault { after: None, hangs: true }), ..Self::empty(200) }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends the body in chunks.
    pub fn streamed(self) -> Self {
        Self { streamed: true, ..self }
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Closes the connection after this many bytes of the body.
    pub fn cut_after(self, bytes: usize) -> Self {
        Self { fault: Some(ConnectionFault { after: Some(bytes), hangs: false }), ..self }
    }

    /// Stops sending after this many bytes of the body, and keeps the connection open.
    pub fn hang_after(self, bytes: usize) -> Self {
        Self { fault: Some(ConnectionFault { after: Some(bytes), hangs: true }), ..self }
    }

    /// Writes the response, and returns whether the connection can take another request.
    pub(super) fn write(&self, to: &Request, stream: &mut (impl Read + Write)) -> io::Result<bool> {
        std::thread::sleep(self.delay);
        if let Some(length) = self.fault.map_or(Some(usize::MAX), |fault| fault.after) {
            stream.write_all(self.head().as_bytes())?;
            if to.method != "HEAD" {
                self.write_body(length.min(self.body.len()), stream)?;
            }
            stream.flush()?;
        }
        if self.fault.is_some_and(|fault| fault.hangs) {
            io::copy(stream, &mut io::sink())?;
        }
        Ok(self.fault.is_none())
    }

    fn head(&self) -> String {
        let mut head = format!("HTTP/1.1 {} Status\r\n", self.status);
        for (name, value) in &self.headers {
            write!(head, "{name}: {value}\r\n").unwrap();
        }
        let has_length =
            self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-length"));
        if self.streamed {
            head.push_str("transfer-encoding: chunked\r\n");
        } else if !has_length {
            write!(head, "content-length: {}\r\n", self.body.len()).unwrap();
        }
        head + "\r\n"
    }

    fn write_body(&self, length: usize, stream: &mut impl Write) -> io::Result<()> {
        if !self.streamed {
            return stream.write_all(&self.body[..length]);
        }
        for line in self.body[..length].split_inclusive(|&byte| byte == b'\n') {
            stream
                .write_all(&[format!("{:x}\r\n", line.len()).as_bytes(), line, b"\r\n"].concat())?;
        }
        if self.fault.is_none() { stream.write_all(b"0\r\n\r\n") } else { Ok(()) }
    }
}
