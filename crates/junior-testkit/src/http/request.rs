//! A request as the server received it.

use std::io::{BufRead, BufReader, Read, Write};

use serde_json::Value;

/// An HTTP request that a test server received.
#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// The path, still percent-encoded, without the query.
    pub path: String,
    pub query: String,
    /// The headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// A parameter of the query, decoded.
    pub fn param(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON, or `Null` if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Reads the next request. `None` if the client has disconnected or is not speaking HTTP.
    pub(super) fn read(stream: &mut BufReader<impl Read + Write>) -> Option<Self> {
        if !stream.fill_buf().ok()?.first()?.is_ascii_uppercase() {
            stream.get_mut().write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").ok();
            return None;
        }
        let first = line(stream)?;
        let mut words = first.split(' ');
        let (method, target) = (words.next()?.into(), words.next()?);
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (path, query) = (path.into(), query.into());
        let mut request = Self { method, path, query, headers: Vec::new(), body: Vec::new() };
        while let Some((name, value)) = line(stream)?.split_once(':') {
            request.headers.push((name.to_ascii_lowercase(), value.trim().into()));
        }
        if request.header("expect").is_some() {
            stream.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n").ok()?;
        }
        if request.header("transfer-encoding").is_none() {
            let length = request.header("content-length").unwrap_or("0").parse().ok()?;
            request.read_body(stream, length)?;
            return Some(request);
        }
        loop {
            let length = usize::from_str_radix(&line(stream)?, 16).ok()?;
            request.read_body(stream, length)?;
            line(stream)?;
            if length == 0 {
                return Some(request);
            }
        }
    }

    fn read_body(&mut self, stream: &mut impl Read, length: usize) -> Option<()> {
        let start = self.body.len();
        self.body.resize(start + length, 0);
        stream.read_exact(&mut self.body[start..]).ok()
    }
}

fn line(stream: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    (stream.read_line(&mut line).ok()? > 0).then(|| line.trim_end().into())
}
