//! Webhook signature checks that several forges share. All comparisons take constant time.

use std::fmt::Write;

use ring::hmac;
use subtle::ConstantTimeEq;

use super::WebhookDelivery;

/// Whether the header `name` holds `prefix`, and then the body's HMAC-SHA256 in hexadecimal.
pub(crate) fn has_hex_signature(
    delivery: WebhookDelivery,
    name: &str,
    prefix: &str,
    secret: &str,
) -> bool {
    let tag = hmac_sha256(secret.as_bytes(), &[delivery.body]);
    let expected = tag.as_ref().iter().fold(prefix.to_owned(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    });
    delivery.header(name).is_some_and(|given| is_same(given.to_lowercase(), expected))
}

pub(crate) fn hmac_sha256(key: &[u8], parts: &[&[u8]]) -> hmac::Tag {
    let mut context = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, key));
    for part in parts {
        context.update(part);
    }
    context.sign()
}

pub(crate) fn is_same(given: impl AsRef<[u8]>, expected: impl AsRef<[u8]>) -> bool {
    given.as_ref().ct_eq(expected.as_ref()).into()
}
