//! Tokens that are recognised by their prefix.

use super::words::looks_random;
use super::{MAX_REREAD_BYTES, Secret, run_end, starts_word};

/// The format of one kind of token: a fixed prefix, followed by a body.
pub(super) struct TokenShape {
    pub(super) prefix: &'static str,
    body: Body,
    /// The fewest bytes after the prefix.
    min_length: usize,
    kind: &'static str,
}

#[derive(Clone, Copy)]
enum Body {
    /// Capitals and digits, exactly as many as `min_length`.
    Capitals,
    /// Letters and digits.
    Plain,
    /// Letters, digits, `_` and `-`.
    Dashed,
    /// As `Dashed`, after a prefix that ordinary names have too, so it must look random.
    Random,
    /// Several `Dashed` parts, with this byte between them.
    Parts(u8),
}

const fn shape(
    prefix: &'static str,
    body: Body,
    min_length: usize,
    kind: &'static str,
) -> TokenShape {
    TokenShape { prefix, body, min_length, kind }
}

/// The known token formats. A prefix comes before any shorter one that it starts with.
pub(super) const SHAPES: &[TokenShape] = &[
    shape("AKIA", Body::Capitals, 16, "aws-key"),
    shape("ASIA", Body::Capitals, 16, "aws-key"),
    shape("ghp_", Body::Plain, 20, "github-token"),
    shape("gho_", Body::Plain, 20, "github-token"),
    shape("ghu_", Body::Plain, 20, "github-token"),
    shape("ghs_", Body::Plain, 20, "github-token"),
    shape("ghr_", Body::Plain, 20, "github-token"),
    shape("github_pat_", Body::Dashed, 36, "github-token"),
    shape("glpat-", Body::Dashed, 20, "gitlab-token"),
    shape("gldt-", Body::Dashed, 20, "gitlab-token"),
    shape("glrt-", Body::Dashed, 20, "gitlab-token"),
    shape("glptt-", Body::Dashed, 20, "gitlab-token"),
    shape("glcbt-", Body::Dashed, 20, "gitlab-token"),
    shape("BBDC-", Body::Random, 30, "bitbucket-token"),
    shape("ATATT3", Body::Dashed, 40, "atlassian-token"),
    shape("sk-ant-", Body::Dashed, 20, "anthropic-key"),
    shape("sk-or-v1-", Body::Plain, 20, "openrouter-key"),
    shape("sk-proj-", Body::Dashed, 20, "openai-key"),
    shape("sk-svcacct-", Body::Dashed, 20, "openai-key"),
    shape("sk-admin-", Body::Random, 20, "openai-key"),
    shape("sk-", Body::Plain, 24, "api-key"),
    shape("sk-", Body::Random, 20, "api-key"),
    shape("gsk_", Body::Plain, 40, "groq-key"),
    shape("xai-", Body::Plain, 40, "xai-key"),
    shape("hf_", Body::Plain, 34, "huggingface-token"),
    shape("AIza", Body::Dashed, 30, "google-key"),
    shape("GOCSPX-", Body::Dashed, 20, "google-secret"),
    shape("ya29.", Body::Dashed, 30, "google-token"),
    shape("sk_live_", Body::Plain, 16, "stripe-key"),
    shape("sk_test_", Body::Plain, 16, "stripe-test-key"),
    shape("rk_live_", Body::Plain, 16, "stripe-key"),
    shape("whsec_", Body::Plain, 24, "webhook-secret"),
    shape("xoxb-", Body::Dashed, 20, "slack-token"),
    shape("xoxp-", Body::Dashed, 20, "slack-token"),
    shape("xoxa-", Body::Dashed, 20, "slack-token"),
    shape("xoxr-", Body::Dashed, 20, "slack-token"),
    shape("xoxs-", Body::Dashed, 20, "slack-token"),
    shape("xapp-1-", Body::Dashed, 20, "slack-token"),
    shape("hooks.slack.com/services/", Body::Parts(b'/'), 30, "slack-webhook"),
    shape("discord.com/api/webhooks/", Body::Parts(b'/'), 60, "discord-webhook"),
    shape("npm_", Body::Plain, 36, "npm-token"),
    shape("pypi-AgE", Body::Dashed, 40, "pypi-token"),
    shape("rubygems_", Body::Plain, 48, "rubygems-key"),
    shape("dckr_pat_", Body::Dashed, 20, "docker-token"),
    shape("dop_v1_", Body::Plain, 40, "digitalocean-token"),
    shape("shpat_", Body::Plain, 32, "shopify-token"),
    shape("shpss_", Body::Plain, 32, "shopify-secret"),
    shape("lin_api_", Body::Plain, 32, "linear-key"),
    shape("glsa_", Body::Random, 32, "grafana-token"),
    shape("hvs.", Body::Random, 24, "vault-token"),
    shape("SG.", Body::Parts(b'.'), 60, "sendgrid-key"),
    shape("AGE-SECRET-KEY-1", Body::Plain, 50, "private-key"),
    shape("eyJ", Body::Parts(b'.'), 30, "jwt"),
];

pub(super) fn find(text: &[u8], at: usize, found: &mut Vec<Secret>) -> usize {
    if !starts_word(text, at) {
        return at;
    }
    let mut read_to = at;
    let candidates = SHAPES.iter().filter(|shape| shape.prefix.as_bytes()[0] == text[at]);
    for shape in candidates.filter(|shape| text[at..].starts_with(shape.prefix.as_bytes())) {
        let start = at + shape.prefix.len();
        let end = shape.body.end(text, start);
        if shape.accepts(&text[start..end]) {
            found.push(Secret { span: at..end, kind: shape.kind });
            return end;
        }
        if end - start > MAX_REREAD_BYTES {
            read_to = end;
        }
    }
    read_to
}

impl TokenShape {
    fn accepts(&self, body: &[u8]) -> bool {
        body.len() >= self.min_length
            && match self.body {
                Body::Capitals => body.len() == self.min_length,
                Body::Plain | Body::Dashed => true,
                Body::Random => looks_random(body),
                Body::Parts(separator) => body.contains(&separator),
            }
    }
}

impl Body {
    fn end(self, text: &[u8], start: usize) -> usize {
        let dashed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        match self {
            Self::Capitals => {
                run_end(text, start, |b| b.is_ascii_uppercase() || b.is_ascii_digit())
            }
            Self::Plain => run_end(text, start, |byte| byte.is_ascii_alphanumeric()),
            Self::Dashed | Self::Random => run_end(text, start, dashed),
            Self::Parts(separator) => {
                let end = run_end(text, start, |byte| dashed(byte) || byte == separator);
                end - usize::from(end > start && text[end - 1] == separator)
            }
        }
    }
}
