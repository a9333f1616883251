//! Secrets that are known by their place in a login: in a URL, a database address, a header, a
//! command's flag or a call's arguments.

use std::ops::Range;

use super::literals::{argument, bare, quoted, skip_spaces, wrapped};
use super::values::{Strength, is_placeholder, strength};
use super::words::{ends_with, looks_random, starts_with};
use super::{MARK, MAX_REREAD_BYTES, Secret, run_end};

/// How far along its line a command, a call or a cookie header is read.
const MAX_LINE_BYTES: usize = 400;

/// The kind of login syntax that a word in `CUES` indicates.
#[derive(Clone, Copy)]
pub(super) enum Login {
    Url,
    /// Go's `user:password@tcp(host)`.
    GoAddress,
    /// Oracle's `user/password@host`.
    OracleAddress,
    /// The credential comes next, as after `Bearer `.
    Token,
    /// The password comes next, in quotes.
    Quoted,
    Cookie,
    /// A command with these flags for a password, or for `user:password`.
    Command(&'static [&'static str]),
    /// A call that takes a user or a payload, and then a password.
    Call,
    /// A command that reads the password that `echo` pipes to it.
    Piped,
}

pub(super) const CUES: &[(&str, Login)] = &[
    ("://", Login::Url),
    ("@tcp(", Login::GoAddress),
    (":thin:", Login::OracleAddress),
    ("sqlplus ", Login::OracleAddress),
    ("bearer ", Login::Token),
    ("basic ", Login::Token),
    ("&sig=", Login::Token),
    ("fied by ", Login::Quoted),
    ("-securestring ", Login::Quoted),
    ("cookie", Login::Cookie),
    ("curl ", Login::Command(&[" -u", " --user ", " --proxy-user "])),
    ("mysql", Login::Command(&[" -p"])),
    ("mongo", Login::Command(&[" -p "])),
    ("sshpass ", Login::Command(&[" -p"])),
    ("login ", Login::Command(&[" -p "])),
    ("sqlcmd ", Login::Command(&[" -P"])),
    ("ldap", Login::Command(&[" -w "])),
    ("-cli ", Login::Command(&[" -a "])),
    ("login(", Login::Call),
    ("auth(", Login::Call),
    ("auth=(", Login::Call),
    ("auth = (", Login::Call),
    ("authenticate(", Login::Call),
    ("authentication(", Login::Call),
    ("credential(", Login::Call),
    ("credentials(", Login::Call),
    // The ends of `connect(` and `getConnection(`, since `con` starts too many words.
    ("nnect(", Login::Call),
    ("nnection(", Login::Call),
    ("mysqli(", Login::Call),
    ("pdo(", Login::Call),
    ("credentials = (", Login::Call),
    ("jwt.sign(", Login::Call),
    ("jwt.verify(", Login::Call),
    ("jwt.encode(", Login::Call),
    ("jwt.decode(", Login::Call),
    ("keyspec(", Login::Quoted),
    ("chpasswd", Login::Piped),
    ("-stdin", Login::Piped),
];

pub(super) fn find(text: &[u8], at: usize, found: &mut Vec<Secret>) -> usize {
    let first = text[at].to_ascii_lowercase();
    let mut read_to = at;
    for &(word, login) in CUES {
        if word.as_bytes()[0] != first || !starts_with(&text[at..], word) {
            continue;
        }
        let after = at + word.len();
        let line = || {
            let length = text[after..].iter().take(MAX_LINE_BYTES).take_while(|&&b| b != b'\n');
            after..after + length.count()
        };
        let is_at_least = |least, span: &Range<usize>| strength(&text[span.clone()]) >= Some(least);
        let mut push = |span, kind| found.push(Secret { span, kind });
        let password = match login {
            Login::Url => {
                let end = bare(text, after, b"/\"'`\\").end;
                url_credential(text, after..end)
            }
            Login::GoAddress => {
                let in_login = |byte: &&u8| **byte > b' ' && !b"\"'`".contains(byte);
                let start = at - text[..at].iter().rev().take(128).take_while(in_login).count();
                let start = memchr::memmem::find(&text[start..at], b"://")
                    .map_or(start, |scheme| start + scheme + 3);
                url_credential(text, start..at + 1).filter(|span| span.start > start)
            }
            Login::OracleAddress => {
                let address = &text[line()];
                let address = address.split(|byte| b" \"'".contains(byte)).next();
                let address = address.unwrap_or_default();
                let ends = memchr::memchr(b'/', address).zip(memchr::memrchr(b'@', address));
                ends.filter(|(slash, host)| slash < host)
                    .map(|(slash, host)| after + slash + 1..after + host)
                    .filter(|span| !is_placeholder(&text[span.clone()]))
            }
            Login::Token => {
                let in_token = |b: u8| b.is_ascii_alphanumeric() || b"+/=_-.~%".contains(&b);
                let span = after..run_end(text, after, in_token);
                read_to = if span.len() > MAX_REREAD_BYTES { span.end } else { at };
                if looks_random(&text[span.clone()]) && is_at_least(Strength::Random, &span) {
                    push(span, "secret");
                }
                None
            }
            Login::Quoted => {
                let flag = if starts_with(&text[after..], "-String ") { 8 } else { 0 };
                // Prose says "specified by `name`", and SQL says "IDENTIFIED BY 'password'".
                let is_prose = word == "fied by " && !ends_with(&text[..at], "identi");
                let least = if text[at] == b'f' { Strength::Numbered } else { Strength::Words };
                quoted(text, after + flag)
                    .filter(|span| !is_prose && text[span.start - 1] != b'`')
                    .filter(|span| is_at_least(least, span))
            }
            Login::Cookie => {
                if matches!(text[after..], [b':', ..] | [b'"' | b'\'', b':' | b',', ..]) {
                    let line = line();
                    memchr::memchr_iter(b'=', &text[line.clone()])
                        .map(|sign| bare(text, line.start + sign + 1, b";,\"'`\\"))
                        .filter(|span| span.len() >= 16 && looks_random(&text[span.clone()]))
                        .filter(|span| is_at_least(Strength::Random, span))
                        .for_each(|span| push(span, "secret"));
                }
                None
            }
            Login::Command(flags) => flags.iter().find_map(|flag| {
                let from = after - 1;
                let start = from + memchr::memmem::find(&text[from..line().end], flag.as_bytes())?;
                let mut span = argument(text, skip_spaces(text, start + flag.len()));
                if flag.contains('u') {
                    span.start += memchr::memchr(b':', &text[span.clone()])? + 1;
                }
                // `mysql -p shop` prompts for the password, and `-p 3306:3306` is Docker's.
                let is_prompt = word == "mysql" && text.get(start + flag.len()) == Some(&b' ');
                let has_letter = text[span.clone()].iter().any(u8::is_ascii_alphabetic);
                let least = if word == "mysql" { Strength::Numbered } else { Strength::Words };
                (!is_prompt && has_letter && is_at_least(least, &span)).then_some(span)
            }),
            Login::Piped => echoed(text, at).filter(|span| is_at_least(Strength::Words, span)),
            Login::Call => {
                let arguments = line();
                let call = text[arguments.clone()].split(|&byte| byte == b')').next();
                let least = if ends_with(word.as_bytes(), "nnect(") || word == "nnection(" {
                    Strength::Mixed
                } else {
                    Strength::Numbered
                };
                memchr::memchr_iter(b',', call.unwrap_or_default())
                    .filter_map(|comma| wrapped(text, skip_spaces(text, after + comma + 1)))
                    .filter(|span| !is_email(&text[span.clone()]) && is_at_least(least, span))
                    .max_by_key(|span| strength(&text[span.clone()]))
            }
        };
        if let Some(span) = password {
            read_to = read_to.max(span.end);
            found.push(Secret { span, kind: "password" });
        }
    }
    read_to
}

/// In `user:password@host` the password, and in `token@host` a random token.
fn url_credential(text: &[u8], authority: Range<usize>) -> Option<Range<usize>> {
    let start = authority.start;
    let user = &text[start..start + memchr::memrchr(b'@', &text[authority])?];
    let Some(colon) = memchr::memchr(b':', user) else {
        let is_token = user.len() >= 20 && strength(user) == Some(Strength::Random);
        return is_token.then_some(start..start + user.len());
    };
    let is_masked = user[..=colon].ends_with(MARK.as_bytes());
    // `http://host:8080?to=a@b` has a port, not a password.
    let port = run_end(user, colon + 1, |byte| byte.is_ascii_digit());
    let is_port = port > colon + 1 && matches!(user.get(port), Some(b'?' | b'#' | b','));
    (!is_masked && !is_port && !is_placeholder(&user[colon + 1..]))
        .then_some(start + colon + 1..start + user.len())
}

/// What an `echo` earlier on the line of `at` prints, without a `user:` before it.
fn echoed(text: &[u8], at: usize) -> Option<Range<usize>> {
    let before = text[..at].iter().rev().take(MAX_LINE_BYTES).take_while(|&&byte| byte != b'\n');
    let line = at - before.count();
    let echo = line + memchr::memmem::find(&text[line..at], b"echo ")? + "echo ".len();
    let span = argument(text, echo + if text[echo..].starts_with(b"-n ") { 3 } else { 0 });
    let user = memchr::memchr(b':', &text[span.clone()]).filter(|_| text[at] == b'c');
    Some(span.start + user.map_or(0, |colon| colon + 1)..span.end)
}

fn is_email(value: &[u8]) -> bool {
    memchr::memrchr(b'@', value).is_some_and(|at| value[at..].contains(&b'.'))
}
