//! The header of a GGUF file: its metadata, and where each tensor lies.

use std::io::{Cursor, ErrorKind, Read};

use candle_core::quantized::gguf_file::{Content, Value as Entry};
use serde_json::Value;

use super::MAX_HEADER_BYTES;
use crate::load_error::ModelLoadError;

/// How much of a file is read, in steps, until its header is whole. Most headers have a few MB.
const READ_LIMITS: [u64; 3] = [1 << 14, 1 << 24, MAX_HEADER_BYTES];

/// A GGUF header, with lenient access to its metadata.
pub(crate) struct Header(pub(crate) Content);

impl Header {
    /// Reads the header of the file called `name`, and not much more, so `file` can be a download.
    pub(crate) fn read(mut file: impl Read, name: &str) -> Result<Self, ModelLoadError> {
        let mut start = Vec::new();
        for limit in READ_LIMITS {
            let read = file.by_ref().take(limit - start.len() as u64).read_to_end(&mut start);
            read.map_err(|cause| ModelLoadError::Unreadable(name.into(), cause))?;
            let damaged = |why: &str| Err(ModelLoadError::Damaged(format!("in `{name}`, {why}")));
            if !b"GGUF".starts_with(&start[..start.len().min(4)]) {
                return damaged("the first bytes are not `GGUF`");
            } else if has_zero_alignment(&start) {
                return damaged("the alignment is impossible");
            }
            match Content::read(&mut Cursor::new(&start)) {
                Ok(content) => return Ok(Self(content)),
                Err(cause) if is_cut_short(&cause) => {}
                Err(cause) if cause.to_string().starts_with("unknown dtype") => {
                    let why = "it is in an encoding that junior cannot read, such as an `IQ` one";
                    return Err(ModelLoadError::Unsupported(why.into()));
                }
                Err(cause) => return damaged(&cause.to_string()),
            }
        }
        Err(ModelLoadError::cut_short(name))
    }

    /// A number, a boolean or a string, or null where there is none.
    pub(crate) fn scalar(&self, key: &str) -> Value {
        self.0.metadata.get(key).map_or(Value::Null, to_json)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.0.metadata.get(key)?.to_string().ok().map(String::as_str)
    }

    /// An array's items, or none.
    pub(crate) fn list(&self, key: &str) -> &[Entry] {
        if let Some(Entry::Array(items)) = self.0.metadata.get(key) { items } else { &[] }
    }
}

/// Whether the header sets an alignment of 0, by which candle would divide.
fn has_zero_alignment(header: &[u8]) -> bool {
    const KEY: &[u8] = b"general.alignment";
    let entry = memchr::memmem::find(header, KEY).map(|at| &header[at + KEY.len()..]);
    // The types 0 to 5 are the integers of one, two and four bytes.
    matches!(entry, Some(&[kind @ 0..=5, 0, 0, 0, ref value @ ..])
        if value.iter().take(1 << (kind / 2)).all(|&byte| byte == 0))
}

/// Null for an array.
pub(crate) fn to_json(entry: &Entry) -> Value {
    match *entry {
        Entry::I8(number) => number.into(),
        Entry::I16(number) => number.into(),
        Entry::I32(number) => number.into(),
        Entry::I64(number) => number.into(),
        Entry::F32(number) => number.into(),
        Entry::F64(number) => number.into(),
        Entry::Bool(flag) => flag.into(),
        Entry::String(ref text) => text.as_str().into(),
        _ => entry.to_u64().ok().into(),
    }
}

/// Whether candle wanted more bytes than a file has. It mostly says so in words alone.
pub(super) fn is_cut_short(error: &candle_core::Error) -> bool {
    matches!(error, candle_core::Error::Io(cause) if cause.kind() == ErrorKind::UnexpectedEof)
        || error.to_string().contains("remaining")
}

/// Every file of a model that is split as `NAME-00001-of-00003.gguf`; else `name` alone.
pub(crate) fn parts(name: &str) -> Vec<String> {
    let split = || {
        let (rest, total) = name.strip_suffix(".gguf")?.rsplit_once("-of-")?;
        let (stem, part) = rest.rsplit_once('-')?;
        let number =
            |digits: &str| digits.parse::<u32>().ok().filter(|&n| n > 0 && digits.len() == 5);
        number(part)?;
        Some((1..=number(total)?).map(|part| format!("{stem}-{part:05}-of-{total}.gguf")).collect())
    };
    split().unwrap_or_else(|| vec![name.to_owned()])
}
