//! Reading a body as server-sent events.

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use junior_base::Failure;
use sse_stream::SseByteStream;

use crate::{Error, ErrorKind};

/// One server-sent event that has data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerEvent {
    /// Its `event:` field.
    pub name: Option<String>,
    pub data: String,
}

/// Whether a body that begins with `start` is server-sent events, or `None` if more of it must be
/// seen. The body decides, because gateways often send the wrong `content-type`.
pub fn is_event_stream(start: &[u8]) -> Option<bool> {
    const OPENINGS: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let text = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start();
    if OPENINGS.iter().any(|opening| text.starts_with(opening)) {
        return Some(true);
    }
    let may_become = |opening: &&[u8]| opening.starts_with(text);
    (!OPENINGS.iter().chain([&BYTE_ORDER_MARK]).any(may_become)).then_some(false)
}

/// Parses the chunks of a body into events, and yields each as soon as it is complete. The iterator
/// ends after an error.
pub fn server_events(
    chunks: impl Iterator<Item = Result<Vec<u8>, Error>>,
) -> impl Iterator<Item = Result<ServerEvent, Error>> {
    // The last event may lack the blank line that ends it.
    let chunks = chunks.chain([Ok(b"\n\n".to_vec())]).map(|chunk| chunk.map(Bytes::from));
    let mut decoder = SseByteStream::new(stream::iter(chunks));
    // `chunks` blocks and is never pending, so neither is the decoder.
    std::iter::from_fn(move || decoder.next().now_or_never()?).filter_map(|event| match event {
        Ok(event) => Some(Ok(ServerEvent { name: event.event, data: event.data? })),
        Err(cause) => Some(Err(explain(&cause))),
    })
}

fn explain(cause: &sse_stream::Error) -> Error {
    let broken = std::error::Error::source(cause).and_then(|it| it.downcast_ref::<Error>());
    broken.cloned().unwrap_or_else(|| {
        let failure = Failure::external(format!("a streamed event cannot be read: {cause}"));
        Error::after_sending(ErrorKind::Broken, failure.hint("check any proxy in between"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data(body: &[u8], piece: usize) -> Vec<Result<String, ErrorKind>> {
        let events = server_events(body.chunks(piece).map(|chunk| Ok(chunk.to_vec())));
        events.map(|event| event.map(|it| it.data).map_err(|error| error.kind)).collect()
    }

    #[test]
    fn events_are_the_same_wherever_the_bytes_are_cut() {
        let body = "\u{feff}: hello\n\nevent: a\r\ndata: é\r\ndata:2\r\n\r\ndata: b\r\rdata: last";
        for piece in 1..=body.len() {
            let expected = ["é\n2", "b", "last"].map(|data| Ok(data.to_owned()));
            assert_eq!(data(body.as_bytes(), piece), expected, "in pieces of {piece}");
            assert_ne!(is_event_stream(&body.as_bytes()[..piece]), Some(false));
        }
    }

    #[test]
    fn an_event_that_is_not_text_is_an_error() {
        let read = data(b"data: a\n\ndata: \xff\n\ndata: c\n\n", 4);
        assert_eq!(read, [Ok("a".into()), Err(ErrorKind::Broken)]);
    }

    #[test]
    fn a_body_is_told_by_its_start() {
        for (start, expected) in [
            ("\n\ndata: {}", Some(true)),
            (": keep-alive", Some(true)),
            ("  {", Some(false)),
            ("<html>", Some(false)),
            (" \n", None),
            ("eve", None),
        ] {
            assert_eq!(is_event_stream(start.as_bytes()), expected, "{start:?}");
        }
    }
}
