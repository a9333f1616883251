//! Reading a successful response into a turn, in whatever framing it comes.
//!
//! The body decides, not the request or the `content-type`: it may be one JSON object, a JSON
//! array, JSON lines, server-sent events or AWS's binary events.

use junior_cloud::aws::{AwsEvent, AwsEventDecoder};
use junior_http::{Stream, is_event_stream, server_events};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::format::{ModelTurn, ReadProgress, TurnReader, WireFormat};
use super::rejection::Rejection;
use crate::MAX_ANSWER_BYTES;

/// The largest JSON message that is parsed. Parsed JSON takes many times the memory of its text.
const MAX_MESSAGE_BYTES: usize = 2 * MAX_ANSWER_BYTES;
/// What servers send to keep a connection open, as an event's name, its data or its `type`.
const KEEP_ALIVES: [&str; 4] = ["ping", "keep-alive", "keepalive", "heartbeat"];

/// The result of reading a response's body.
pub(super) struct ResponseBody {
    /// The turn, which may be incomplete.
    pub turn: Option<ModelTurn>,
    pub problem: Option<BodyProblem>,
}

/// Why a response may not hold a whole turn.
pub(super) enum BodyProblem {
    /// The connection broke, timed out or was cancelled.
    Connection(junior_http::Error),
    /// A stream stopped without its last event.
    EndedEarly,
    /// The server reported an error inside the response.
    Reported(Rejection),
    /// A message of a stream cannot be read, so the turn would have a gap.
    Unreadable { why: String, message: String },
    /// The response is not of this wire format at all.
    Foreign { why: String, body: String },
    /// A message is over [`MAX_MESSAGE_BYTES`].
    TooLarge(String),
}

/// Reads `stream` to the end of the turn. `on_writing` is called when the answer's text begins.
pub(super) fn read(mut stream: Stream, format: WireFormat, on_writing: &dyn Fn()) -> ResponseBody {
    let mut messages =
        MessageSink { reader: format.reader(), count: 0, on_writing: Some(on_writing) };
    let mut chunks = stream.chunks();
    let (mut body, mut broken, mut is_events) = (Vec::new(), None, None);
    // Events are read as they come. Any other body is read to its end first.
    while is_events != Some(true) {
        match chunks.next() {
            // Blank lines that keep a connection open say nothing about the body's kind.
            Some(Ok(chunk)) if chunk.trim_ascii().is_empty() => {
                body.extend(chunk);
                continue;
            }
            Some(Ok(chunk)) => body.extend(chunk),
            Some(Err(error)) => broken = Some(BodyProblem::Connection(error)),
            None => break,
        }
        is_events = is_events.or_else(|| {
            AwsEventDecoder::recognizes(&body).then_some(true).or(is_event_stream(&body))
        });
    }
    let problem = if is_events == Some(true) {
        let is_binary = AwsEventDecoder::recognizes(&body);
        let chunks = [Ok(std::mem::take(&mut body))].into_iter().chain(chunks);
        if is_binary { messages.read_aws_events(chunks) } else { messages.read_events(chunks) }
            .err()
    } else {
        match messages.read_json(&body, broken.is_some()).err() {
            None | Some(BodyProblem::EndedEarly) if broken.is_some() => broken,
            Some(BodyProblem::Unreadable { why, .. }) if messages.count == 0 => {
                Some(BodyProblem::Foreign { why, body: String::from_utf8_lossy(&body).into() })
            }
            problem => problem,
        }
    };
    match (messages.reader.finish(), problem) {
        (Ok(turn), problem) => ResponseBody { turn: Some(turn), problem },
        (Err(why), problem) => {
            let body = String::from_utf8_lossy(&body).into();
            let foreign = BodyProblem::Foreign { why: why.to_string(), body };
            ResponseBody { turn: None, problem: problem.or(Some(foreign)) }
        }
    }
}

/// Hands each JSON message of a response to the format's reader.
struct MessageSink<'a> {
    reader: Box<dyn TurnReader>,
    /// How many messages were read.
    count: usize,
    /// Called once, when the answer's text begins, and `None` after that.
    on_writing: Option<&'a dyn Fn()>,
}

impl MessageSink<'_> {
    fn read_events(
        &mut self,
        chunks: impl Iterator<Item = Result<Vec<u8>, junior_http::Error>>,
    ) -> Result<(), BodyProblem> {
        let has_broken = std::cell::Cell::new(false);
        for event in server_events(chunks.inspect(|chunk| has_broken.set(chunk.is_err()))) {
            let event = event.map_err(|error| {
                if has_broken.get() {
                    return BodyProblem::Connection(error);
                }
                BodyProblem::Unreadable { why: "it is not UTF-8".into(), message: String::new() }
            })?;
            let (name, data) = (event.name.as_deref().unwrap_or_default(), event.data.trim());
            if name == "error" {
                return Err(BodyProblem::Reported(Rejection::in_response(data)));
            }
            let is_blank =
                data.is_empty() || [name, data].iter().any(|it| KEEP_ALIVES.contains(it));
            if data == "[DONE]" || (!is_blank && self.read_message(data.as_bytes())?) {
                return Ok(());
            }
        }
        Err(BodyProblem::EndedEarly)
    }

    /// Reads AWS's binary events, and passes each to the reader as `{"<event name>": <payload>}`.
    fn read_aws_events(
        &mut self,
        chunks: impl Iterator<Item = Result<Vec<u8>, junior_http::Error>>,
    ) -> Result<(), BodyProblem> {
        let mut decoder = AwsEventDecoder::default();
        let damaged = |why| BodyProblem::Unreadable { why, message: String::new() };
        for chunk in chunks {
            decoder.push(&chunk.map_err(BodyProblem::Connection)?);
            while let Some(AwsEvent { name, is_error, payload }) =
                decoder.next_event().map_err(damaged)?
            {
                if is_error {
                    let said = Rejection::in_response(&String::from_utf8_lossy(&payload)).message;
                    let error = json!({"type": name, "message": said}).to_string();
                    return Err(BodyProblem::Reported(Rejection::in_response(&error)));
                }
                let opening = format!("{{{}:", Value::from(name));
                if self.read_message(&[opening.as_bytes(), &payload, b"}"].concat())? {
                    return Ok(());
                }
            }
        }
        Err(BodyProblem::EndedEarly)
    }

    /// Reads one JSON value, or several in a row. If `is_cut`, the connection broke, so an
    /// incomplete last value is ignored.
    fn read_json(&mut self, body: &[u8], is_cut: bool) -> Result<(), BodyProblem> {
        let mut rest = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
        while !rest.is_empty() {
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
            let length = match values.next() {
                Some(Ok(_)) => values.byte_offset(),
                Some(Err(error)) if is_cut && error.is_eof() => break,
                _ => rest.len(),
            };
            if self.read_message(&rest[..length])? {
                return Ok(());
            }
            rest = &rest[length..];
        }
        if self.count > 1 { Err(BodyProblem::EndedEarly) } else { Ok(()) }
    }

    /// Passes one JSON message to the reader. Returns whether it was the last.
    fn read_message(&mut self, bytes: &[u8]) -> Result<bool, BodyProblem> {
        let text = || String::from_utf8_lossy(bytes).into_owned();
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(BodyProblem::TooLarge(text()));
        }
        let unreadable = |why: serde_json::Error| BodyProblem::Unreadable {
            why: why.to_string(),
            message: text(),
        };
        let messages = match serde_json::from_slice(bytes).map_err(unreadable)? {
            // Gemini streams a JSON array if `alt=sse` is missing, and some gateways drop it.
            Value::Array(messages) => messages,
            message => vec![message],
        };
        for message in messages {
            if KEEP_ALIVES.iter().any(|name| message["type"] == *name) {
                continue;
            }
            // A message with an error may also hold text and token counts.
            let rejection =
                reported_error(&message).map(|it| Rejection::in_response(&it.to_string()));
            let progress = self.reader.read(message);
            if let Some(rejection) = rejection {
                return Err(BodyProblem::Reported(rejection));
            }
            let progress = progress.map_err(unreadable)?;
            self.count += 1;
            if let Some(report) = self.on_writing.take_if(|_| progress == ReadProgress::Writing) {
                report();
            }
            if progress == ReadProgress::Done {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The error in a message, wherever a server puts it.
fn reported_error(message: &Value) -> Option<&Value> {
    let is_error = |error: &&Value| match error {
        Value::Object(fields) => !fields.is_empty(),
        Value::String(text) => !text.is_empty(),
        _ => false,
    };
    let places = ["/error", "/choices/0/error", "/response/error"];
    let inner = places.into_iter().filter_map(|at| message.pointer(at)).find(is_error);
    inner.or(Some(message).filter(|it| it["type"] == "error" || it["object"] == "error"))
}
