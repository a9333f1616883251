//! Judges a value by itself: how much it looks like a secret, and whether it is something else.

use super::MARK;
use super::words::{
    contains, ends_with, is_among, is_number, is_wordy, starts_with, switches, words,
};

pub(super) const MIN_SECRET_BYTES: usize = 6;

/// A longer value is judged by its start.
const MAX_JUDGED_BYTES: usize = 256;

/// How much a value looks like a secret, weakest first. A value under an ambiguous name or syntax
/// must be stronger to be masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// `swordfish`, `correct horse battery`.
    Words,
    /// `hunter2`, `20240229`.
    Numbered,
    /// `Summer2024`, `s3cr3t`, `open!sesame`.
    Mixed,
    /// `Zq8vT3xLw9Kp`.
    Random,
}

const SECRET_WORDS: &str = "password passwords passwd passphrase pass pwd secret secrets token \
    tokens key keys apikey credential credentials auth authorization";

/// Types, keywords, and the words of labels and placeholders. A value of these alone is no secret.
const ORDINARY_WORDS: &str = "a access admin an api app arg args array auth base basic bcrypt \
    bearer bool boolean buf buffer byte bytes change char client confirm confirmation current \
    data db default disabled dummy empty enabled encrypted enter env environment error example \
    fake false field file float forgot function generate generated goes hash hashed header here \
    hidden id ignore include inherit input insert int integer invalid item keyword line literal \
    login masked missing my name never new nil no none not null nullable number object old omit \
    optional origin param part placeholder plain plaintext private prompt random redacted ref \
    refresh replace required reset result same sample secure self set sha some stdin str string \
    temp test text the this tmp todo true type uint undefined unknown unset url user username \
    utf value var varchar with wrong x your";

/// What marks several words as a sentence rather than a passphrase.
const SENTENCE_WORDS: &str = "a an and are at be by can cannot de do does enter for from has if \
    in invalid is it must no not of on or please required should that the this to was will with \
    you your";

const VALIDATION_RULES: &str =
    "required nullable sometimes optional omitempty string confirmed min max bail present";

/// Rates a value. `None` for a placeholder, a path, a version, a pattern, a label or a name.
pub(super) fn strength(value: &[u8]) -> Option<Strength> {
    let value = &value[..value.len().min(MAX_JUDGED_BYTES)];
    if value.len() < MIN_SECRET_BYTES || is_placeholder(value) || is_notation(value) {
        return None;
    }
    if value.iter().any(u8::is_ascii_whitespace) {
        return phrase_strength(value);
    }
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let has_digit = has(u8::is_ascii_digit);
    if !has(u8::is_ascii_alphabetic) {
        return has_digit.then_some(Strength::Numbered);
    }
    let is_wordy = is_wordy(value);
    let is_constant = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b',' | b';');
    let min_underscores = if has_digit { 3 } else { 1 };
    if value.iter().all(is_constant) && memchr::memchr_iter(b'_', value).count() >= min_underscores
    {
        return None;
    }
    if !is_wordy && value.len() >= 12 && (has_digit || value.is_ascii()) {
        return Some(Strength::Random);
    }
    // A label may end with `!` or `?`, and a selector may start with `#` or `@`.
    let is_symbol = |byte: &u8| b"!@#$%^&*+~?".contains(byte);
    if value[1..value.len() - 1].iter().any(is_symbol) || (has_digit && has(|byte| *byte == b'!')) {
        return Some(Strength::Mixed);
    }
    if is_name(value) {
        return None;
    }
    let is_one_segment = value.iter().all(|byte| !b"_-./:".contains(byte));
    let has_both_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    if has_digit && (has_both_cases || (!is_wordy && switches(value) >= 3)) {
        Some(Strength::Mixed)
    } else if has_digit {
        let has_long_number = words(value).any(|word| word.len() >= 3 && is_number(word));
        Some(if is_one_segment || has_long_number { Strength::Numbered } else { Strength::Words })
    } else if is_one_segment && value.len() >= 16 && value.is_ascii() {
        Some(Strength::Numbered)
    } else {
        // `Kennwort` and `Contraseña` are labels.
        let is_label = value[0].is_ascii_uppercase() && words(value).count() == 1;
        (value.is_ascii() && !is_label).then_some(Strength::Words)
    }
}

fn phrase_strength(value: &[u8]) -> Option<Strength> {
    let parts = || value.split(u8::is_ascii_whitespace);
    let is_prose = |word| is_among(word, SENTENCE_WORDS) || is_among(word, SECRET_WORDS);
    if parts().any(|part| part.len() <= 1 || is_prose(part)) || words(value).any(is_secret_word) {
        return None;
    }
    let is_passphrase = parts().count() >= 3 && parts().flatten().all(u8::is_ascii_lowercase);
    let is_respelt =
        |part: &[u8]| part.iter().all(u8::is_ascii_alphanumeric) && switches(part) >= 2;
    let has_mixed_part =
        parts().any(|part| is_respelt(part) || strength(part) >= Some(Strength::Mixed));
    let is_code = value.iter().any(|byte| b"(){}[]<>=;,\\".contains(byte));
    if has_mixed_part && !is_code {
        Some(Strength::Numbered)
    } else {
        is_passphrase.then_some(Strength::Words)
    }
}

fn is_secret_word(word: &[u8]) -> bool {
    is_among(word, SECRET_WORDS)
}

/// Whether the value is an identifier, such as `new_password`, `DB_PASS` or `Uint8Array`.
pub(super) fn is_name(value: &[u8]) -> bool {
    let is_ordinary =
        |word| is_size(word) || is_secret_word(word) || is_among(word, ORDINARY_WORDS);
    let is_joined = value.iter().any(|byte| b"_-.:/[".contains(byte));
    let is_constant = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase);
    let has_only_sizes = words(value).all(|word| !is_number(word) || is_size(word));
    words(value).all(is_ordinary)
        || (has_only_sizes && (is_constant || (is_joined && words(value).any(is_secret_word))))
}

/// Whether the word is a number that is common in identifiers, as in `Uint8Array` and `Ed25519`.
fn is_size(word: &[u8]) -> bool {
    const BIT_SIZES: &str = "128 192 224 256 384 509 512 1024 2048 4096 25519";
    is_number(word) && (word.len() <= 2 || is_among(word, BIT_SIZES))
}

/// A type such as `Ed25519SigningKey`, or a number with its type, such as `2147483648u32`.
fn is_type(value: &[u8]) -> bool {
    let digits = value.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_typed_number = digits > 0 && is_among(&value[digits..], "u16 i16 u32 i32 u64 i64 l ul");
    let is_key_type = value.first().is_some_and(u8::is_ascii_uppercase)
        && words(value).any(|word| matches!(word, b"Key" | b"Token"))
        && words(value).all(|word| !is_number(word) || is_size(word));
    is_typed_number || is_key_type
}

/// Whether a value without quotes reads as an expression, such as `args.password` or `read(2)`.
pub(super) fn is_expression(value: &[u8]) -> bool {
    let value = &value[..value.len().min(MAX_JUDGED_BYTES)];
    let sigils = value.iter().take_while(|byte| b"&*!$@-+(<[{:#\\".contains(byte)).count();
    let rest = &value[sigils..];
    let in_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    let (path, after) = rest.split_at(rest.iter().take_while(in_path).count());
    let is_plain = is_wordy(path) || (path.len() < 12 && switches(path) < 3);
    let has_long_number = words(path).any(|word| word.len() >= 3 && is_number(word));
    let is_closed = matches!(value, [.., b')' | b']' | b'}' | b'>' | b',' | b';' | b'(' | b'{']);
    if (starts_with(path, "0x") && is_closed) || (after.is_empty() && is_type(path)) {
        return true;
    }
    match after {
        [b'(' | b'[' | b'<' | b'{', ..] => {
            if is_closed {
                is_plain || is_wordy(value)
            } else {
                is_plain && is_wordy(value)
            }
        }
        [b':', b':', ..] | [b'-', b'>', ..] | [b'?' | b'!', b'.' | b'(' | b'[', ..] => is_plain,
        _ if is_closed => is_plain || is_wordy(value),
        [] | [b'?' | b'!'] if is_plain && !has_long_number => {
            sigils > 0 || path.iter().any(|byte| b"_.$".contains(byte))
        }
        [b'+' | b'*' | b'|' | b'&' | b'=' | b'?' | b'/' | b'%', ..] => {
            is_plain && words(value).any(is_secret_word)
        }
        _ => false,
    }
}

/// Whether the value is a template variable, or a secret that is already hidden.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_:.".contains(&byte))
            && (name.len() <= 2 || (is_wordy(name) && !name.ends_with(b"123")))
    };
    let is_slot = match value {
        []
        | [b'{', .., b'}']
        | [b'<', .., b'>']
        | [b'[', .., b']']
        | [b'%', .., b'%']
        | [b'_', b'_', .., b'_', b'_']
        | [b'@', .., b'@']
        | [.., b'.', b'.', b'.'] => true,
        [b'$' | b'%' | b':' | b'@', name @ ..] => is_variable(name),
        _ => false,
    };
    let has_field = |open: usize| {
        let name = value[open + 1..].split(|&byte| byte == b'}').next().unwrap_or_default();
        open + 1 + name.len() < value.len() && is_variable(name)
    };
    is_slot
        || value.iter().all(|byte| b"*xX.-_#0".contains(byte))
        || memchr::memchr(b'{', value).is_some_and(has_field)
        || ["${", "{{", "#{", "$(", "%(", "\\(", "<%", "<?", "****", "xxxxx", "XXXXX", MARK]
            .into_iter()
            .any(|part| contains(value, part))
}

/// A path, an address, a version, an image, a checksum, a regular expression or a validation rule.
fn is_notation(value: &[u8]) -> bool {
    const STARTS: &str =
        "./ ../ ~/ arn: file: classpath: env: vault: sha1- sha256- sha512- sha256: ENC( ENC[";
    const ENDS: &str = ".pem .key .crt .json .txt .yaml .yml .p12 .jks .js .ts .py .html .png .svg";
    const PATTERNS: &str = "(?= (?: (?! (?P< (?i) [a-z [A-Z [0-9 [^ \\d \\w \\s \\S .{ :// @sha256";
    let is_path = matches!(value, [b'/', ..] | [_, b':', b'\\', ..]) && is_wordy(value);
    let is_pattern = matches!(value, [b'^', .., b'$']);
    let is_rule = value.iter().position(|byte| b"|,:=".contains(byte));
    let is_image = memchr::memrchr(b':', value).is_some_and(|colon| {
        let tag = &value[colon + 1..];
        is_wordy(&value[..colon]) && (is_version(tag) || starts_with(tag, "sha-"))
    });
    is_path
        || is_pattern
        || is_image
        || is_version(value)
        || is_rule.is_some_and(|end| is_among(&value[..end], VALIDATION_RULES))
        || STARTS.split(' ').any(|start| starts_with(value, start))
        || ENDS.split(' ').any(|end| ends_with(value, end))
        || PATTERNS.split(' ').any(|part| contains(value, part))
        // An Ethereum address is public.
        || (value.starts_with(b"0x") && value.len() == 42)
}

fn is_version(value: &[u8]) -> bool {
    let number = &value[value.iter().take_while(|byte| b"^~<>=v ".contains(byte)).count()..];
    let major = number.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=4).contains(&major) && matches!(number[major..], [b'.', b'0'..=b'9', ..])
}
