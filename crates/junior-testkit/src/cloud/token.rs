//! The JSON Web Tokens that the fakes issue and verify.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use ring::hmac;
use serde_json::{Value, json};

/// A CI system's identity token for `audience`. With a negative lifetime it has expired.
pub fn job_token(audience: &str, seconds: i64) -> String {
    issue(json!({"sub": "repo:team/shop"}), audience, seconds)
}

pub(super) fn issue(mut claims: Value, audience: &str, seconds: i64) -> String {
    claims["aud"] = audience.into();
    claims["exp"] = (Timestamp::now().as_second() + seconds).into();
    // Make the token unique, even if another is issued in the same second.
    claims["jti"] = Timestamp::now().to_string().into();
    let parts = [json!({"alg": "HS256"}), claims].map(|it| URL_SAFE_NO_PAD.encode(it.to_string()));
    let signed = parts.join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(hmac::sign(&key(), signed.as_bytes())))
}

/// Whether a fake issued this token for `audience`, and it has not expired.
pub(super) fn is_valid(token: &str, audience: &str) -> bool {
    let verify = |signed: &[u8], signature: &[u8]| hmac::verify(&key(), signed, signature).is_ok();
    claims(token, verify).is_some_and(|claims| claims["aud"] == audience)
}

/// The claims of a token that has not expired, and whose signature `verify` accepts.
pub(super) fn claims(token: &str, verify: impl Fn(&[u8], &[u8]) -> bool) -> Option<Value> {
    let (signed, signature) = token.rsplit_once('.')?;
    let claims = URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?;
    let claims: Value = serde_json::from_slice(&claims).ok()?;
    let is_signed = verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?);
    (is_signed && claims["exp"].as_i64()? > Timestamp::now().as_second()).then_some(claims)
}

fn key() -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, b"the key of the fake issuers")
}
