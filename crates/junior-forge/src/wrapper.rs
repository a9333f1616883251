//! The markup that hides a marker, which is the last line of each of our comments.

/// What stands before and after a marker's words, so that a forge does not show them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MarkerWrapper {
    /// `<!-- junior:WORDS -->`
    HtmlComment,
    /// `[//]: # (junior:WORDS)`, for a forge that shows HTML as text.
    LinkDefinition,
}

impl MarkerWrapper {
    /// The text to append to a comment: an empty line, and then the hidden `words`.
    pub(crate) fn tail(self, words: &str) -> String {
        let (open, close) = self.ends();
        format!("\n\n{open}{words}{close}")
    }

    /// Whether the forge can show a collapsed section, which also needs HTML.
    pub(crate) fn can_fold(self) -> bool {
        self == Self::HtmlComment
    }

    fn ends(self) -> (&'static str, &'static str) {
        match self {
            Self::HtmlComment => ("<!-- junior:", " -->"),
            Self::LinkDefinition => ("[//]: # (junior:", ")"),
        }
    }
}

/// A comment's text and its marker's words, if its last line is a marker.
pub(crate) fn split(body: &str) -> Option<(&str, &str)> {
    let body = body.trim_end();
    let (text, last) = body.rsplit_once('\n').unwrap_or(("", body));
    let unwrap = |(open, close)| last.strip_prefix(open)?.strip_suffix(close);
    let wrappers = [MarkerWrapper::HtmlComment, MarkerWrapper::LinkDefinition];
    Some((text.trim_end(), wrappers.map(MarkerWrapper::ends).into_iter().find_map(unwrap)?))
}

pub(crate) fn has_marker(body: &str) -> bool {
    split(body).is_some()
}

/// A comment without its marker.
pub(crate) fn strip(body: &str) -> &str {
    split(body).map_or(body, |(text, _)| text)
}
