//! A Jupyter notebook as the source of its cells, without outputs, counters or metadata.

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// The cell's source: a string or a list of strings. It is left unparsed so that its offset in
    /// the file is known.
    #[serde(borrow)]
    source: &'a RawValue,
}

/// A line of a cell, with its line feed, and the number of the file's line that holds it.
pub(crate) type CellLine = (u32, String);

pub(crate) fn is_notebook(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("ipynb"))
}

/// Returns the source lines of all cells in order, each cell under a heading such as `# %% [code]`.
/// Source lines that share one line of the file are joined by the two characters `\n`. Returns
/// `None` if the file is not a notebook.
pub(crate) fn cells(path: &str, json: &str) -> Option<Vec<CellLine>> {
    if !is_notebook(path) {
        return None;
    }
    let notebook: Notebook<'_> = serde_json::from_str(json).ok()?;
    let mut lines: Vec<CellLine> = Vec::new();
    let (mut counted, mut number) = (0, 1);
    let mut push = |place: &RawValue, text: &str| {
        let offset = place.get().as_ptr().addr() - json.as_ptr().addr();
        number += memchr::memchr_iter(b'\n', &json.as_bytes()[counted..offset]).count();
        counted = offset;
        let text = text.lines().collect::<Vec<_>>().join("\\n");
        let number = u32::try_from(number).unwrap_or(u32::MAX);
        match lines.last_mut().filter(|(last, _)| *last == number) {
            Some((_, line)) => line.insert_str(line.len() - 1, &format!("\\n{text}")),
            None => lines.push((number, text + "\n")),
        }
    };
    for Cell { cell_type, source } in notebook.cells {
        push(source, &format!("# %% [{cell_type}]"));
        for string in serde_json::from_str(source.get()).unwrap_or_else(|_| vec![source]) {
            push(string, &serde_json::from_str::<String>(string.get()).ok()?);
        }
    }
    Some(lines)
}

/// Joins the cells' lines into one text, padded with empty lines so that each keeps its line number
/// in the file.
pub(super) fn aligned(lines: &[CellLine]) -> String {
    let (mut text, mut next) = (String::new(), 1);
    for (number, line) in lines {
        text.extend((next..*number).map(|_| '\n'));
        text.push_str(line);
        next = number + 1;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(json: &str, expected: Option<&str>) {
        assert_eq!(cells("n.ipynb", json).map(|lines| aligned(&lines)).as_deref(), expected);
    }

    #[test]
    fn each_line_of_a_cell_stays_on_its_line_of_the_file() {
        let json = r#"{"cells": [
            {"cell_type": "code", "outputs": [{"text": ["plot"]}],
             "source": [
              "print(\"\u00e9\")\n",
              "\n",
              "  x"
             ]},
            {"source": [], "cell_type": "markdown"}]}"#;
        check(json, Some("\n\n# %% [code]\nprint(\"é\")\n\n  x\n\n# %% [markdown]\n"));
    }

    #[test]
    fn lines_that_share_a_line_of_the_file_are_joined() {
        let json = r#"{"cells": [{"cell_type": "code", "source": "a\r\nb\n"},
            {"cell_type": "code", "source": ["c\n", "d"]}]}"#;
        check(json, Some("# %% [code]\\na\\nb\n# %% [code]\\nc\\nd\n"));
    }

    #[test]
    fn a_file_that_is_not_surely_a_notebook_is_left_as_it_is() {
        for json in [
            "<<<<<<< ours",
            r#"{"worksheets": []}"#,
            r#"{"cells": [{"cell_type": "code", "source": [["run()"]]}]}"#,
            r#"{"cells": [{"cell_type": "code", "source": "a", "source": "run()"}]}"#,
        ] {
            check(json, None);
        }
    }
}
