//! Which certificate authorities are trusted.

use std::path::Path;
use std::sync::Arc;

use junior_base::text::decode;
use junior_base::{Environment, Failure, Result, read_at_most};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

const BUNDLE_LIMIT_MIB: u64 = 16;

/// Where Linux and the BSDs keep their bundle.
const BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/usr/local/etc/ssl/cert.pem",
];

/// The system's root certificates plus those in `SSL_CERT_FILE` and `SSL_CERT_DIR`. Both are
/// trusted because one run may need a private forge and a public model.
pub(crate) fn trusted_roots(env: &Environment) -> Result<Vec<CertificateDer<'static>>> {
    let mut roots = system_roots();
    if let Some(file) = env.path("SSL_CERT_FILE") {
        roots.extend(named_roots(&file)?);
    }
    for folder in env.path("SSL_CERT_DIR").iter().flat_map(std::env::split_paths) {
        roots.extend(rustls_native_certs::load_certs_from_paths(None, Some(&folder)).certs);
    }
    roots.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
    roots.dedup();
    Ok(roots)
}

#[allow(deprecated, reason = "`ring` lacks post-quantum key exchange, but builds in seconds")]
pub(crate) fn config(roots: Vec<CertificateDer<'static>>) -> Result<ClientConfig> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots);
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| Failure::external(format!("cannot set up TLS: {cause}")))?;
    Ok(builder.with_root_certificates(store).with_no_client_auth())
}

fn system_roots() -> Vec<CertificateDer<'static>> {
    // `load_native_certs` ignores the system's store if `SSL_CERT_FILE` is set. So on systems whose
    // store is a bundle file, read that file directly.
    let has_bundle = cfg!(all(unix, not(target_os = "macos")));
    match BUNDLES.iter().map(Path::new).find(|bundle| has_bundle && bundle.is_file()) {
        Some(bundle) => rustls_native_certs::load_certs_from_paths(Some(bundle), None).certs,
        None => rustls_native_certs::load_native_certs().certs,
    }
}

fn named_roots(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let unusable = |why: String| {
        Failure::usage(format!("`SSL_CERT_FILE` names `{}`, which {why}", file.display()))
            .hint("point it at a PEM file of certificates, or unset it")
    };
    let bytes = read_at_most(file, BUNDLE_LIMIT_MIB)
        .map_err(|why| unusable(format!("cannot be read: {why}")))?;
    let text = decode(&bytes);
    let roots: Vec<_> = CertificateDer::pem_slice_iter(text.as_bytes()).flatten().collect();
    if roots.is_empty() { Err(unusable("holds no certificate".into())) } else { Ok(roots) }
}
