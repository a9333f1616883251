//! Decides whether a name suggests a secret: `DB_PASSWORD_PROD` does, and `PASSWORD_FIELD` and
//! `bypass` do not.

use std::ops::Range;

use super::values::Strength;
use super::words::{ends_with, is_among, is_number, words};

/// How far a name is followed on each side of its cue.
const MAX_AFFIX_BYTES: usize = 64;

/// The word in a name that suggests a secret.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cue {
    Password,
    /// `pass` and `pwd`, which have other meanings too.
    ShortPassword,
    Secret,
    /// `token`, which is also a common word in parsers.
    Token,
    /// `key`, which is also a common word for maps.
    Key,
    /// `auth`, `credential` and others that hold a secret only if the value looks random.
    Login,
}

/// The words that suggest a secret. A word comes before any that is its prefix.
pub(super) const CUES: &[(&str, Cue)] = &[
    ("key", Cue::Key),
    ("token", Cue::Token),
    ("password", Cue::Password),
    ("passwd", Cue::Password),
    ("passphrase", Cue::Password),
    ("passcode", Cue::Password),
    ("pass", Cue::ShortPassword),
    ("pwd", Cue::ShortPassword),
    ("psw", Cue::ShortPassword),
    ("_pw", Cue::ShortPassword),
    ("dpw", Cue::ShortPassword),
    ("tpw", Cue::ShortPassword),
    ("psk", Cue::Secret),
    ("_pat", Cue::Login),
    ("salt", Cue::Login),
    ("secret", Cue::Secret),
    ("authorization", Cue::Login),
    ("auth", Cue::Login),
    ("credential", Cue::Login),
];

/// Words after a cue that still name the secret itself, as in `PASSWORD_PROD`.
const NEUTRAL_SUFFIXES: &str = "access admin alt b backup base bytes ci confirm confirmation db \
    default demo dev development equals eu hex key live local main master new old plain prev \
    previous primary prod production qa raw read readonly replica ro root rw s sandbox secondary \
    stage staging str string test text uat us v val value write";

/// Words after a cue that name something about the secret, as in `PASSWORD_FIELD`.
const DESCRIPTIVE_SUFFIXES: &str = "address alg algo algorithm alias alphabet arn attr attribute \
    button chars charset checksum class cmd code color column command commit count description \
    digest dir encoder encoding endpoint env err error expiration expires expiry field file \
    filename fingerprint fmt format hash hasher header help hint host icon id identifier ids image \
    index input kind label len length limit location mask max message method min mode msg name \
    names nonce param path pattern placeholder policy prefix prompt property provider re ref regex \
    regexp rule rules scheme scope selector separator sha size source store strength suffix tag \
    template timeout title ttl type uri url var variable version";

/// Words before `key` or `token` that indicate a secret, as in `api_key`.
const SECRET_QUALIFIERS: &str = "api access account admin aes app application auth bearer bot \
    client consumer crypto decryption deploy encryption hmac jwt licence license master oauth \
    private priv refresh secret security service session shared sign signing subscription webhook";

/// Words before a cue that indicate that it is not a secret, as in `cache_key`.
const PUBLIC_QUALIFIERS: &str = "cache cancel cancellation column continuation dedup existing \
    foreign gpg group hash host idempotency index item lock lookup map next object page pagination \
    partition primary pub public publishable query redis routing row s site socket sort storage \
    translation unique verify verifying websocket";

/// A name with a cue in it, such as `spring.datasource.password` or `X-Api-Key`.
pub(super) struct Name<'a> {
    pub(super) span: Range<usize>,
    pub(super) cue: Cue,
    prefix: &'a [u8],
    suffix: &'a [u8],
    pub(super) is_capitals: bool,
}

impl<'a> Name<'a> {
    /// The name around the cue at `word`. `None` if the cue only starts a word, as in `tokenizer`.
    pub(super) fn around(text: &'a [u8], word: Range<usize>, cue: Cue) -> Option<Self> {
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let after = text[word.end..].iter().take(MAX_AFFIX_BYTES).take_while(in_name).count();
        let suffix = &text[word.end..word.end + after];
        let is_glued = suffix.first().is_some_and(|next| {
            next.is_ascii_lowercase()
                || (next.is_ascii_uppercase() && text[word.end - 1].is_ascii_uppercase())
        });
        let is_ending = |next| is_among(next, "s key accesskey keybase value prod dev");
        if is_glued && !words(suffix).next().is_some_and(is_ending) {
            return None;
        }
        let before = text[..word.start].iter().rev().take(MAX_AFFIX_BYTES).take_while(in_name);
        let span = word.start - before.count()..word.end + after;
        let prefix = &text[span.start..word.start];
        if cue == Cue::Key && matches!(prefix, [] | [b'_'] | [b's', b'e', b'l', b'f', b'.']) {
            return None;
        }
        let is_capitals = !text[span.clone()].iter().any(u8::is_ascii_lowercase);
        Some(Self { span, cue, prefix, suffix, is_capitals })
    }

    pub(super) fn kind(&self) -> &'static str {
        if matches!(self.cue, Cue::Password | Cue::ShortPassword) { "password" } else { "secret" }
    }

    /// Whether calling it stores or compares its argument: `setPassword`, `builder.password`.
    pub(super) fn is_setter(&self) -> bool {
        let method = self.prefix.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        words(method).next().is_none_or(|verb| is_among(verb, "set with api access client"))
    }

    /// Whether a call of this name can take a secret, which `test.pass` and `count_tokens_in` do not.
    pub(super) fn is_callable(&self) -> bool {
        let is_verb = self.cue == Cue::ShortPassword && matches!(self.prefix, [] | [.., b'.']);
        !is_verb && (self.cue == Cue::Password || self.has_neutral_suffix())
    }

    fn has_neutral_suffix(&self) -> bool {
        words(self.suffix).all(|word| is_number(word) || is_among(word, NEUTRAL_SUFFIXES))
    }

    /// The weakest value that is a secret under this name. `None` if the name holds no secret.
    pub(super) fn min_strength(&self) -> Option<Strength> {
        let qualifier = words(self.prefix).last().unwrap_or_default();
        let is_plain = self.has_neutral_suffix();
        let is_about_secret = !is_plain
            && (self.suffix.contains(&b'.')
                || words(self.suffix).any(|word| is_among(word, DESCRIPTIVE_SUFFIXES)));
        let is_qualified = SECRET_QUALIFIERS.split(' ').any(|word| ends_with(qualifier, word));
        let is_public = is_among(qualifier, PUBLIC_QUALIFIERS)
            && !matches!(self.cue, Cue::Password | Cue::ShortPassword);
        if is_about_secret || is_public {
            return None;
        }
        let least = match self.cue {
            Cue::ShortPassword if is_among(qualifier, "by com sur tres over under render") => None,
            Cue::Password => Some(Strength::Words),
            Cue::ShortPassword if self.is_capitals && !qualifier.is_empty() => {
                Some(Strength::Words)
            }
            Cue::Secret if self.is_capitals => Some(Strength::Words),
            Cue::ShortPassword | Cue::Secret => Some(Strength::Numbered),
            Cue::Key | Cue::Token if is_qualified => Some(Strength::Numbered),
            // `entry.key` is a map's, but `STRIPE_KEY` and `mailgun.key=` may be a service's.
            Cue::Key if !is_plain || qualifier.len() < 3 => None,
            Cue::Token if self.is_capitals && !qualifier.is_empty() => Some(Strength::Mixed),
            Cue::Key | Cue::Token | Cue::Login => Some(Strength::Random),
        }?;
        Some(if is_plain { least } else { least.max(Strength::Mixed) })
    }
}
