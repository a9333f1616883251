//! Searching a snapshot's text, in one dialect of regular expressions for every kind of snapshot.

use junior_base::text::excerpt;
use junior_base::{Cancel, Failure, Result};
use regex::{Regex, RegexBuilder};

use super::{Snapshot, SnapshotSource, lost};
use crate::content::{self, notebook};
use crate::git::ObjectReader;
use crate::limits::{MAX_FILE_BYTES, fits_in_memory};

/// A line that matches a search.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SearchMatch {
    pub path: String,
    pub line: u32,
    /// The whole line, without its ending.
    pub text: String,
}

impl Snapshot {
    /// At most `limit` lines that match a regular expression, in the file or folder `under` (empty
    /// for everywhere). Binary files are passed over. Returns as soon as `cancel` is raised, however
    /// slow the pattern is.
    pub fn search(
        &self,
        pattern: &str,
        under: &str,
        limit: usize,
        cancel: &Cancel,
    ) -> Result<Vec<SearchMatch>> {
        let regex =
            RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|why| {
                let why = why.to_string();
                let why = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
                Failure::usage(format!(
                    "`{}` is no regular expression: {why}",
                    excerpt(pattern, 100)
                ))
                .hint(
                    "put a backslash before each of `( ) [ ] { } . * + ?` that is meant as itself",
                )
            })?;
        let under = under.trim_start_matches("./").trim_end_matches('/').to_owned();
        let is_under = move |path: &str| {
            matches!(under.as_str(), "" | ".")
                || path.strip_prefix(&under).is_some_and(|it| it.is_empty() || it.starts_with('/'))
        };
        // Matching one line cannot be interrupted, so search on a thread that can be abandoned.
        let (snapshot, search) = (self.clone(), LineSearch { regex, cancel: cancel.clone() });
        let found = cancel.detach(move || snapshot.search_where(&search, &is_under, limit))?;
        cancel.check().and(found)
    }

    fn search_where(
        &self,
        search: &LineSearch,
        is_wanted: &dyn Fn(&str) -> bool,
        limit: usize,
    ) -> Result<Vec<SearchMatch>> {
        if let SnapshotSource::Saved(saved) = &self.0.origin {
            let own = saved.files.iter().filter(|(path, _)| is_wanted(path));
            let own = own.flat_map(|(path, text)| search.matches(path, text));
            let mut matches: Vec<_> = own.take(limit).collect();
            if let Some(fallback) = &saved.fallback {
                let is_wanted = |path: &str| is_wanted(path) && !saved.files.contains_key(path);
                matches.extend(fallback.search_where(search, &is_wanted, limit - matches.len())?);
            }
            return Ok(matches);
        }
        let entries = self.listing()?;
        let entries = entries.iter().filter(|entry| entry.is_file() && is_wanted(&entry.path));
        let ids = entries.clone().map(|entry| entry.id.as_str());
        let mut batch = self.store().map(|it| ObjectReader::stream(it.git(), ids)).transpose()?;
        let mut locator = self.locator();
        let mut matches = Vec::new();
        for entry in entries {
            if matches.len() == limit {
                break;
            }
            search.cancel.check()?;
            let bytes = match &mut batch {
                Some(batch) => next_if_text(batch, &entry.path)?,
                None if self.behind_filter(&entry.path)?.is_some() => {
                    let start = self.start(&entry.path, MAX_FILE_BYTES)?;
                    start.map(|it| it.bytes).filter(|bytes| !content::is_binary(bytes))
                }
                None => {
                    locator.locate(&entry.path)?.map(|it| it.read_if_text()).transpose()?.flatten()
                }
            };
            if let Some(bytes) = bytes.filter(|bytes| search.may_match(&entry.path, bytes)) {
                let (text, room) = (content::text(&entry.path, &bytes), limit - matches.len());
                matches.extend(search.matches(&entry.path, &text).take(room));
            }
        }
        Ok(matches)
    }
}

fn next_if_text(batch: &mut ObjectReader, path: &str) -> Result<Option<Vec<u8>>> {
    let object = batch.next()?.ok_or_else(|| lost(path))?;
    let limit = if fits_in_memory(object.size) { MAX_FILE_BYTES } else { 0 };
    let bytes = batch.content_up_to(&object, limit)?;
    Ok((!content::is_binary(&bytes)).then_some(bytes))
}

/// A compiled pattern, and the flag that stops a search with it.
struct LineSearch {
    regex: Regex,
    cancel: Cancel,
}

impl LineSearch {
    /// Rules out most files before they are decoded, which takes far longer than searching them.
    fn may_match(&self, path: &str, bytes: &[u8]) -> bool {
        let shown = std::str::from_utf8(bytes).ok().filter(|it| content::needs_no_decoding(it));
        notebook::is_notebook(path)
            || shown.is_none_or(|it| self.matches(path, it).next().is_some())
    }

    /// The matching lines of one file. Stops early once cancelled.
    fn matches(&self, path: &str, text: &str) -> impl Iterator<Item = SearchMatch> {
        let lines = text.lines().zip(1..).take_while(|_| !self.cancel.is_cancelled());
        let lines = lines.filter(|(text, _)| self.regex.is_match(text));
        lines.map(|(text, line)| SearchMatch { path: path.to_owned(), line, text: text.to_owned() })
    }
}
