//! The throwaway certificate authority. Its key is made once for each run, and never leaves memory.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose,
};
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

type Authority = CertifiedIssuer<'static, KeyPair>;

fn named(name: &str) -> DistinguishedName {
    let mut names = DistinguishedName::new();
    names.push(DnType::CommonName, name);
    names
}

fn authority() -> Result<&'static Authority> {
    static AUTHORITY: LazyLock<Result<Authority, rcgen::Error>> = LazyLock::new(|| {
        let mut params = CertificateParams::default();
        params.distinguished_name = named("mcpcheck sandbox authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        CertifiedIssuer::self_signed(params, KeyPair::generate()?)
    });
    AUTHORITY.as_ref().map_err(|error| anyhow!("cannot make a certificate: {error}"))
}

/// The authority's own certificate, as PEM.
pub fn certificate() -> Result<String> {
    Ok(authority()?.pem())
}

/// What it takes to speak TLS as `host`.
pub fn identity(host: &str) -> Result<Arc<ServerConfig>> {
    let (key, mut params) = (KeyPair::generate()?, CertificateParams::new([host.to_owned()])?);
    params.distinguished_name = named("mcpcheck stand-in");
    // Python 3.13 and later refuse a certificate without this.
    params.use_authority_key_identifier_extension = true;
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let certificate = params.signed_by(&key, authority()?)?;
    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    Ok(builder.with_single_cert(vec![certificate.into()], key.into())?.into())
}
