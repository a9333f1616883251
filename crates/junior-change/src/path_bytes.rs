//! Converts paths and ref names between bytes, as git and the disk hold them, and strings.
//!
//! The conversion must be reversible, so the encoding is never guessed. A name that is not UTF-8
//! gets one character for each byte, and [`original`] reverses that.

pub(crate) fn to_string(name: &[u8]) -> String {
    let by_byte = |_| name.iter().copied().map(char::from).collect();
    std::str::from_utf8(name).map_or_else(by_byte, str::to_owned)
}

/// A git command's output that has a name on each line.
pub(crate) fn lines(output: &[u8]) -> String {
    output.split_inclusive(|&byte| byte == b'\n').map(to_string).collect()
}

/// The fields of a git command's `-z` output.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty()).map(to_string)
}

/// Reverses [`to_string`] for a name that was not UTF-8. Returns `None` if `name` cannot have come
/// from such a name.
#[cfg(unix)]
pub(crate) fn original(name: &str) -> Option<std::ffi::OsString> {
    use std::os::unix::ffi::OsStringExt;
    let bytes: Vec<u8> = name.chars().map(|c| u8::try_from(c).ok()).collect::<Option<_>>()?;
    std::str::from_utf8(&bytes).is_err().then(|| std::ffi::OsString::from_vec(bytes))
}

/// Always `None`, because file names on this platform are Unicode.
#[cfg(not(unix))]
pub(crate) fn original(_name: &str) -> Option<std::ffi::OsString> {
    None
}
