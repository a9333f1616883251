//! Secrets that are known by the name that they are given: in an assignment, a call, a header, a
//! flag, an XML element, or a pair of `name` and `value`.

use std::ops::Range;

use super::literals::{bare, next_line, quoted, skip, skip_spaces, wrapped};
use super::names::{CUES, Cue, Name};
use super::values::{MIN_SECRET_BYTES, Strength, is_expression, strength};
use super::words::{ends_with, is_among, is_wordy, starts_with, words};
use super::{MAX_REREAD_BYTES, Secret};

/// The operators that can join a name and its value. An operator comes before any that is its
/// prefix.
const OPERATORS: &[&str] = &[
    "===", "!==", "||=", "??=", "==", "!=", ":=", "?=", "=>", "<-", "||", "??", "?:", "= ", "=",
    "or ", "to ", "-> ",
];

/// What precedes the credential in an `Authorization` header.
const SCHEMES: &str = "bearer basic token apikey api-key key bot ssws oauth digest";

/// The most values that are read for one name, as in a list of keys.
const MAX_VALUES: usize = 16;

pub(super) fn find(text: &[u8], at: usize, found: &mut Vec<Secret>) -> usize {
    let first = text[at].to_ascii_lowercase();
    let is_here =
        |(word, _): &&(&str, Cue)| word.as_bytes()[0] == first && starts_with(&text[at..], word);
    let Some(&(word, cue)) = CUES.iter().find(is_here) else { return at };
    let Some(name) = Name::around(text, at..at + word.len(), cue) else { return at };
    let site = Site { text, name };
    let (mut next, mut read_to) = (site.value(), at);
    for _ in 0..MAX_VALUES {
        let Some(value) = next else { break };
        next = site.further_value(&value);
        let span = without_scheme(text, value.span.clone());
        if site.is_secret(&text[span.clone()], &value) {
            read_to = span.end;
            found.push(Secret { span, kind: site.name.kind() });
        } else if !value.is_quoted && span.len() > MAX_REREAD_BYTES {
            read_to = span.end;
        }
    }
    read_to
}

/// The text that may be a name's secret.
struct Value {
    span: Range<usize>,
    is_quoted: bool,
    /// The weakest value that counts as a secret here. Ambiguous syntax requires a stronger value.
    min_strength: Strength,
}

impl Value {
    fn quoted(span: Range<usize>, min_strength: Strength) -> Self {
        Self { span, is_quoted: true, min_strength }
    }

    fn bare(span: Range<usize>, min_strength: Strength) -> Self {
        Self { span, is_quoted: false, min_strength }
    }
}

/// A name that may hold a secret, and the text around it.
struct Site<'a> {
    text: &'a [u8],
    name: Name<'a>,
}

impl Site<'_> {
    fn is_secret(&self, bytes: &[u8], value: &Value) -> bool {
        if bytes.len() < MIN_SECRET_BYTES || (!value.is_quoted && is_expression(bytes)) {
            return false;
        }
        let Some(least) = self.name.min_strength() else { return false };
        let is_short_key =
            least == Strength::Random && self.name.cue == Cue::Key && bytes.len() < 20;
        !is_short_key && strength(bytes) >= Some(least.max(value.min_strength))
    }

    fn before(&self) -> &[u8] {
        &self.text[..self.name.span.start]
    }

    fn value(&self) -> Option<Value> {
        let (text, name_end) = (self.text, self.name.span.end);
        let end = skip(text, name_end, b"\\\"'`]");
        let at = skip_spaces(text, end);
        // A path or an image's name ends with `/token`, and is followed by a checksum or a tag.
        if matches!(self.before(), [.., b'a'..=b'z' | b'0'..=b'9' | b'<', b'/'])
            && text.get(at) != Some(&b'=')
        {
            return None;
        }
        if let Some(value) = self.element().or_else(|| self.labelled(end)) {
            return Some(value);
        }
        if let Some(start) = text[name_end..].starts_with(b"] = useState(").then_some(name_end + 13)
        {
            return self.string(start);
        }
        // In TypeScript's `key?: string = "…"`, `?:` is no operator.
        let operator = operator_end(text, at)
            .filter(|_| at > end || text[at] != b'?' || text.get(at + 1) != Some(&b':'));
        if let Some(start) = operator.or_else(|| declaration_end(text, end)) {
            let is_assignment = matches!(text[at..start], [b'='] | [b'=', b' '] | [_, b'='])
                && !matches!(text[at], b'!')
                && !text[at..].starts_with(b"==");
            return if is_assignment { self.assigned(end, start) } else { self.string(start) };
        }
        match text[at..] {
            [b':', b':', ..] => None,
            [b':', b'-' | b'=', ..] if self.before().ends_with(b"${") => {
                Some(Value::bare(bare(text, at + 2, b"}"), Strength::Words))
            }
            [b':', ..] => self.assigned(end, at + 1),
            [b'(', ..] => {
                let start = next_line(text, at + 1).unwrap_or_else(|| skip_spaces(text, at + 1));
                let span = wrapped(text, start).filter(|_| self.name.is_callable())?;
                let least = if self.name.is_setter() { Strength::Words } else { Strength::Mixed };
                Some(Value::quoted(span, least))
            }
            [b',', ..] => self.second_argument(at + 1),
            // `getenv("PASSWORD") or "…"`.
            [b')', ..] => self.string(fallback_start(text, at + 1)?),
            [b'{', b'"', ..] if at == name_end => self.string(at + 1),
            _ if at > end => self.after_space(at),
            _ => None,
        }
    }

    /// A string at `start` or on the next line, or the first of a list of strings.
    fn string(&self, start: usize) -> Option<Value> {
        let text = self.text;
        let mut start = skip_spaces(text, start);
        let is_list = text.get(start) == Some(&b'[') && text.get(start + 1) != Some(&b']');
        start += usize::from(is_list);
        let below = next_line(text, skip(text, start, b"\\"));
        let span = wrapped(text, below.unwrap_or(start))?;
        let is_key = below.is_some() && text.get(span.end + 1) == Some(&b':');
        let least = if is_list { Strength::Mixed } else { Strength::Words };
        (!is_key).then_some(Value::quoted(span, least))
    }

    /// What follows `=` or `:`, which ends at `after_sign`.
    fn assigned(&self, name_end: usize, after_sign: usize) -> Option<Value> {
        let text = self.text;
        let start = skip_spaces(text, after_sign);
        // In `"password=" + input`, the quote ends the string that the name is in.
        let ends_string = name_end == self.name.span.end
            && matches!(text[start..], [b'"' | b'\'', b' ' | b',' | b')' | b';', ..]);
        if ends_string {
            return None;
        }
        if let Some(value) = self.string(start) {
            return Some(value);
        }
        if matches!(text.get(start), Some(b'|' | b'>')) {
            let below = next_line(text, skip(text, start + 1, b"-+"))?;
            return Some(Value::bare(bare(text, below, b""), Strength::Numbered));
        }
        let start = scheme_end(text, start).unwrap_or(start);
        let is_tight = start == name_end + 1;
        let has_colon = text[after_sign - 1] == b':';
        let is_variable = is_tight && !has_colon;
        if self.starts_line() {
            let span = bare(text, start, b"");
            let rest = &text[skip_spaces(text, span.end)..];
            let ends_line = matches!(rest, [] | [b'\r' | b'\n' | b'#' | b';' | b'\\', ..]);
            // `Password=…;Pooling=true` has more fields.
            let has_fields = text[span.clone()].split(|&byte| byte == b';').skip(1).any(|field| {
                memchr::memchr(b'=', field).is_some_and(|end| end >= 3 && is_wordy(&field[..end]))
            });
            if (ends_line || span.len() > MAX_REREAD_BYTES) && !has_fields {
                let is_setting = (self.name.is_capitals && (is_tight || has_colon))
                    || (is_variable && text[self.name.span.clone()].contains(&b'.'));
                return Some(self.word(span, is_setting));
            }
        }
        if is_tight && has_colon {
            // `secret:3f2a9c1d` is an image and its tag.
            let name = &text[self.name.span.clone()];
            if self.before().ends_with(b"${") {
                return Some(Value::bare(bare(text, start, b"}"), Strength::Numbered));
            } else if !(name == b"pass" || starts_with(name, "x-") || ends_with(name, "key")) {
                return None;
            }
        }
        let is_in_query = matches!(self.before(), [.., b'?' | b'&']);
        let stops: &[u8] = if is_in_query { b"\"'`&#\\<>)" } else { b"\"'`,;\\<>()[]{}" };
        let span = bare(text, start, stops);
        match text[span.end..] {
            [b'(' | b'[' | b'{', ..] | [b'<', b'A'..=b'z', ..] => None,
            [b',' | b')' | b']' | b'}', ..] => Some(Value::bare(span, Strength::Random)),
            _ if is_variable => {
                let is_setting = self.name.is_capitals || text[self.name.span.start] == b'-';
                Some(self.word(span, is_setting))
            }
            _ => Some(Value::bare(span, Strength::Mixed)),
        }
    }

    /// A value without quotes. In code it may be a variable, but in a setting it is literal.
    fn word(&self, span: Range<usize>, is_setting: bool) -> Value {
        let word = &self.text[span.clone()];
        let is_identifier = word.iter().all(u8::is_ascii_alphabetic) && words(word).count() > 1;
        let least = match (is_setting, is_identifier) {
            (true, _) => Strength::Words,
            (false, true) => Strength::Random,
            (false, false) => Strength::Numbered,
        };
        Value::bare(span, least)
    }

    /// Whether only indentation, markers and a keyword such as `export` precede the name.
    fn starts_line(&self) -> bool {
        let before = self.before();
        let near = &before[before.len().saturating_sub(80)..];
        let line = near.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        line.split(|byte| b" \t+-#".contains(byte))
            .all(|word| word.is_empty() || is_among(word, "export env arg set readonly local"))
    }

    /// The value in the next argument, as in `define('PASSWORD', '…')`,
    /// `headers.put("X-Api-Key", "…")` or `["--password", "…"]`.
    fn second_argument(&self, after_comma: usize) -> Option<Value> {
        let text = self.text;
        let start = next_line(text, after_comma).unwrap_or_else(|| skip_spaces(text, after_comma));
        let span = wrapped(text, start)?;
        let call = match self.before() {
            [call @ .., b'"' | b'\'' | b':' | b'$'] | call => call.trim_ascii_end(),
        };
        let least = if ["define(", "setenv(", "putenv("].iter().any(|it| ends_with(call, it)) {
            Strength::Words
        } else if call.ends_with(b"(") || text[self.name.span.start] == b'-' {
            Strength::Numbered
        } else if call.ends_with(b"{") && text.get(span.end + 1) == Some(&b'}') {
            Strength::Mixed
        } else {
            return None;
        };
        Some(Value::quoted(span, least))
    }

    /// The value after a space, as in `#define PASSWORD "…"`, `--password …`, `requirepass …` or
    /// `the password is …`.
    fn after_space(&self, start: usize) -> Option<Value> {
        let text = self.text;
        // The name is the end of a string.
        if !matches!(text[self.name.span.end], b' ' | b'\t') {
            return quoted(text, start).map(|span| Value::quoted(span, Strength::Mixed));
        }
        // In prose, `pass` is a verb.
        if text[self.name.span.clone()].eq_ignore_ascii_case(b"pass") {
            return None;
        }
        let is_flag = text[self.name.span.start] == b'-'
            && matches!(self.before(), [.., b' ' | b'\t' | b'"' | b'\'']);
        let is_directive = is_flag || ["ENV ", "define "].iter().any(|it| self.follows(it));
        let start = start + if text[start..].starts_with(b"is ") { 3 } else { 0 };
        if let Some(span) = quoted(text, start) {
            let is_sure = is_directive || self.name.is_capitals;
            let least = if is_sure { Strength::Words } else { Strength::Numbered };
            // Backticks in prose hold a name more often than a value.
            let is_code_span = text[span.start - 1] == b'`';
            return Some(Value { span, is_quoted: !is_code_span, min_strength: least });
        }
        let mut span = bare(text, start, b"\"'`;\\,()<>[]");
        if matches!(text.get(span.end), Some(b'(' | b'<' | b'[')) || text.get(start) == Some(&b'-')
        {
            return None;
        }
        span.end -= usize::from(text[span.clone()].ends_with(b"."));
        let least = match self.name.cue {
            _ if is_directive => Strength::Numbered,
            Cue::Password => Strength::Mixed,
            _ => Strength::Random,
        };
        Some(Value::bare(span, least))
    }

    fn follows(&self, keyword: &str) -> bool {
        self.before().ends_with(keyword.as_bytes())
    }

    /// The value of an XML element, as in `<password>…</password>` or
    /// `<entry key="password">…</entry>`.
    fn element(&self) -> Option<Value> {
        let (text, end) = (self.text, self.name.span.end);
        let close = match (self.before(), &text[end..]) {
            ([.., b'<' | b':'], [b'>', ..]) => end,
            ([.., b'<' | b':'], [b' ', ..]) | ([.., b'=', b'"' | b'\''], [b'"' | b'\'', ..]) => {
                let tag = text[end..].iter().take(200).position(|byte| b"<>\n".contains(byte));
                Some(end + tag?).filter(|&close| text[close] == b'>')?
            }
            _ => return None,
        };
        element_text(text, close + 1)
            .or_else(|| self.value_field(next_line(text, close + 1).unwrap_or(close + 1)))
    }

    /// The value beside a name that is itself a value: `key="Password" value="…"`, Kubernetes'
    /// `name:` and `value:`, a property list's `<key>` and `<string>`, Terraform's `default`.
    fn labelled(&self, name_end: usize) -> Option<Value> {
        let text = self.text;
        let mut at = skip(text, name_end, b" ,");
        if self.follows("variable \"") {
            let block = text[at..].iter().take(300).take_while(|&&byte| byte != b'}').count();
            at += memchr::memmem::find(&text[at..at + block], b"default")?;
            return self.string(operator_end(text, skip_spaces(text, at + "default".len()))?);
        }
        for closer in ["</key>", "</name>"] {
            at += if starts_with(&text[at..], closer) { closer.len() } else { 0 };
        }
        self.value_field(next_line(text, at).unwrap_or(at))
    }

    fn value_field(&self, at: usize) -> Option<Value> {
        let text = self.text;
        for tag in ["<value>", "<string>"] {
            if starts_with(&text[at..], tag) {
                return element_text(text, at + tag.len());
            }
        }
        let mut label = skip(text, at, b"\"'");
        label += if text[label..].starts_with(b"android:") { "android:".len() } else { 0 };
        let word = ["value", "default"].into_iter().find(|it| starts_with(&text[label..], it))?;
        let sign = skip(text, label + word.len(), b"\"' ");
        if !matches!(text.get(sign), Some(b':' | b'=')) {
            return None;
        }
        let start = skip_spaces(text, sign + 1);
        Some(match quoted(text, start) {
            Some(span) => Value::quoted(span, Strength::Words),
            None => self.word(bare(text, start, b""), self.name.is_capitals),
        })
    }

    /// The next item of a list, or the `value:` that replaces this one on a diff's next line.
    fn further_value(&self, value: &Value) -> Option<Value> {
        let text = self.text;
        let end = value.span.end + usize::from(value.is_quoted);
        let is_list = text[self.name.span.end..value.span.start].contains(&b'[');
        if is_list && text.get(end) == Some(&b',') {
            let start = next_line(text, end + 1).unwrap_or_else(|| skip_spaces(text, end + 1));
            return Some(Value::quoted(quoted(text, start)?, Strength::Mixed));
        }
        let line_end = skip(text, end.min(text.len()), b",\r");
        let is_below_name = text[self.name.span.end..value.span.start].contains(&b'\n');
        let is_replaced = is_below_name && text[line_end..].starts_with(b"\n+");
        self.value_field(next_line(text, line_end).filter(|_| is_replaced)?)
    }
}

fn operator_end(text: &[u8], at: usize) -> Option<usize> {
    let first = *text.get(at)?;
    let is_here = |operator: &&&str| {
        operator.as_bytes()[0] == first && text[at..].starts_with(operator.as_bytes())
    };
    OPERATORS.iter().find(is_here).map(|operator| at + operator.len())
}

/// Where the fallback starts after a lookup that ends at `at`: `or "…"`, `.unwrap_or("…")`.
fn fallback_start(text: &[u8], at: usize) -> Option<usize> {
    let fallbacks = [" { ", ".unwrap_or(", ".orElse(", ".getOrElse(", ".unwrap_or_else(|_| "];
    let call = fallbacks.into_iter().find(|it| text[at..].starts_with(it.as_bytes()));
    let follows_name = matches!(text[..at], [.., b'"' | b'\'', b')']);
    let call_end = call.filter(|_| follows_name).map(|call| at + call.len());
    call_end.or_else(|| operator_end(text, skip_spaces(text, at)))
}

/// The end of the `=` after a type: `: &str =`, `[32] =`, ` string =`, ` { get; set; } =`.
fn declaration_end(text: &[u8], name_end: usize) -> Option<usize> {
    let in_type =
        |byte: &&u8| byte.is_ascii_alphanumeric() || b" :&'?![]<>|_.;{}()*".contains(byte);
    if !matches!(text.get(name_end), Some(b':' | b'[' | b' ' | b'?' | b'!')) {
        return None;
    }
    let sign = name_end + text[name_end..].iter().take(48).take_while(in_type).count();
    if !matches!(text[sign - 1..], [b' ' | b']', b'=', b' ' | b'"' | b'\r' | b'\n', ..]) {
        return None;
    }
    let between = text[name_end..sign].trim_ascii();
    let is_declaration = match between {
        [b':', ..] if between.ends_with(b" get()") => true,
        [b':' | b'?' | b'!', ..] => !between.contains(&b'{') && !between.contains(&b')'),
        [b'[', ..] => !between.contains(&b'\''),
        [b'{', .., b'}'] => true,
        _ => !between.contains(&b' ') || starts_with(between, "as "),
    };
    is_declaration.then_some(sign + 1)
}

/// The text of the element whose opening tag ends before `start`.
fn element_text(text: &[u8], start: usize) -> Option<Value> {
    let start = next_line(text, start).unwrap_or(start);
    let (start, enders, closer): (_, &[u8], &[u8]) = if text[start..].starts_with(b"<![CDATA[") {
        (start + "<![CDATA[".len(), b"]<", b"]]>")
    } else {
        (start, b"<", b"</")
    };
    let span = bare(text, start, enders);
    let has_end = text[next_line(text, span.end).unwrap_or(span.end)..].starts_with(closer);
    has_end.then_some(Value::quoted(span, Strength::Words))
}

fn scheme_end(text: &[u8], start: usize) -> Option<usize> {
    let length = text[start..].iter().take(8).position(|&byte| byte == b' ')?;
    is_among(&text[start..start + length], SCHEMES).then_some(start + length + 1)
}

fn without_scheme(text: &[u8], span: Range<usize>) -> Range<usize> {
    scheme_end(&text[..span.end], span.start).unwrap_or(span.start)..span.end
}
