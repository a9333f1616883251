//! Gives new lines the indentation of those that they replace.

const TAB_WIDTH: usize = 4;

/// Shifts the lines of `new` to the indentation of `old`. Neither may be empty or start with a
/// blank line.
pub(super) fn reindent(new: &[String], old: &[&str]) -> Vec<String> {
    let target = indent(old[0]);
    let is_about_indentation =
        new.iter().map(|line| line.trim()).eq(old.iter().map(|line| line.trim()));
    if indent(&new[0]) == target || (is_about_indentation && !indent(&new[0]).is_empty()) {
        return new.to_vec();
    }
    let is_filled = |line: &&String| !line.trim().is_empty();
    if only_first_is_bare(new, old) {
        let first = format!("{target}{}", new[0]);
        return std::iter::once(first).chain(new[1..].iter().cloned()).collect();
    }
    let base = width(indent(&new[0]));
    let steps = new.iter().filter(is_filled).map(|line| width(indent(line)).abs_diff(base));
    let step = steps.filter(|&step| step > 1).min().unwrap_or(TAB_WIDTH);
    let uses_tabs = match old.iter().map(|line| indent(line)).find(|indent| !indent.is_empty()) {
        Some(indent) => indent.starts_with('\t'),
        None => new.iter().any(|line| line.starts_with('\t')),
    };
    let shifted = |line: &String| {
        let (own, code) = (width(indent(line)), &line[indent(line).len()..]);
        let gap = own.abs_diff(base);
        let (tabs, spaces) = if uses_tabs { (gap / step, gap % step) } else { (0, gap) };
        if code.is_empty() {
            String::new()
        } else if own >= base {
            format!("{target}{}{}{code}", "\t".repeat(tabs), " ".repeat(spaces))
        } else {
            let kept = target.floor_char_boundary(target.len().saturating_sub(tabs + spaces));
            format!("{}{code}", &target[..kept])
        }
    };
    new.iter().map(shifted).collect()
}

/// Whether only the first line lacks its indentation. That happens when a model starts at the first
/// character of code, and indents the later lines as the file does.
fn only_first_is_bare(new: &[String], old: &[&str]) -> bool {
    let mut rest = new[1..].iter().filter(|line| !line.trim().is_empty()).peekable();
    let Some(&second) = rest.peek() else { return false };
    let target = indent(old[0]);
    let filled = old.iter().filter(|line| !line.trim().is_empty());
    let least = filled.map(|line| indent(line)).min_by_key(|indent| indent.len()).unwrap_or(target);
    let continues = new[0].trim_end().ends_with([':', '{', '(', '[', '=', '>', '\\'])
        || second.trim_start().starts_with(['.', '&', '|', '?']);
    indent(&new[0]).is_empty()
        && !least.is_empty()
        && rest.all(|line| line.starts_with(least))
        && (!continues || indent(second).len() > target.len())
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn width(indent: &str) -> usize {
    indent.matches(' ').count() + indent.matches('\t').count() * TAB_WIDTH
}
