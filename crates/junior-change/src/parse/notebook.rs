//! Removes notebook outputs from a piped diff. The diff holds a notebook's whole JSON only if it
//! adds the notebook.

use crate::content::notebook::{cells, is_notebook};
use crate::{FileDiff, Status, line_diff};

/// Reduces an added notebook to the source of its cells. For any other notebook, removes the image
/// data from its hunks.
pub(super) fn drop_outputs(file: &mut FileDiff) {
    if !is_notebook(&file.path) {
        return;
    }
    if file.status == Status::Added && file.hunks.len() == 1 {
        let json: String = file.lines().flat_map(|line| [line.text, "\n"]).collect();
        if let Some(cells) = cells(&file.path, &json).filter(|cells| !cells.is_empty()) {
            return line_diff::set_hunks(file, &[], &line_diff::of_cells(&cells));
        }
    }
    for hunk in &mut file.hunks {
        let lines = hunk.text.split_inclusive('\n').map(|line| match image_key(line) {
            Some(key) => [key, "\": \"…\"\n"],
            None => [line, ""],
        });
        hunk.text = lines.flatten().collect::<String>().into();
    }
}

/// The start of a line such as `+  "image/png": "iVBOR…",`, up to the end of its key.
fn image_key(line: &str) -> Option<&str> {
    let (key, value) = line.split_once("\": \"")?;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\".contains(&byte);
    let data = value.trim_end().trim_end_matches(',').strip_suffix('"')?;
    (key.get(1..)?.trim_start().starts_with("\"image/") && data.bytes().all(is_base64))
        .then_some(key)
}
