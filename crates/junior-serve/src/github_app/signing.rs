//! Has `jsonwebtoken` sign with `ring`, which TLS already uses. Its own providers would add a second
//! library of cryptography to the build.

use jsonwebtoken::crypto::{CryptoProvider, JwtSigner, KeyUtils};
use jsonwebtoken::errors::{ErrorKind, Result};
use jsonwebtoken::{Algorithm, EncodingKey, Header, signature};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde::Serialize;

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: signer,
    verifier_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    key_utils: KeyUtils::new_unimplemented(),
};

/// Makes a JWT of `claims` that is signed with RS256.
pub(super) fn sign(claims: &impl Serialize, key: &EncodingKey) -> Result<String> {
    // This fails only if a provider is installed already.
    let _ = PROVIDER.install_default();
    jsonwebtoken::encode(&Header::new(Algorithm::RS256), claims, key)
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "`CryptoProvider` asks for this signature")]
fn signer(algorithm: &Algorithm, key: &EncodingKey) -> Result<Box<dyn JwtSigner>> {
    if *algorithm != Algorithm::RS256 {
        return Err(ErrorKind::InvalidAlgorithm.into());
    }
    match RsaKeyPair::from_der(key.as_bytes()) {
        Ok(key) => Ok(Box::new(Rs256(key))),
        Err(rejected) => Err(ErrorKind::InvalidRsaKey(rejected.to_string()).into()),
    }
}

struct Rs256(RsaKeyPair);

impl JwtSigner for Rs256 {
    fn algorithm(&self) -> Algorithm {
        Algorithm::RS256
    }
}

impl signature::Signer<Vec<u8>> for Rs256 {
    fn try_sign(&self, message: &[u8]) -> std::result::Result<Vec<u8>, signature::Error> {
        let mut signed = vec![0; self.0.public().modulus_len()];
        let result = self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signed);
        result.map(|()| signed).map_err(|_| signature::Error::new())
    }
}
