//! What leads a server to the stand-in and makes it trust it: files and variables that exist only inside.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::OWN_FOLDER;
use super::stand_in::authority;
use crate::util::text::among;

const AUTHORITY: &str = "ca.pem";
const RESOLVER: &str = "resolv.conf";

/// Where Debian, Fedora, SUSE and Alpine keep the certificates that they trust.
const BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
/// The variables with which runtimes and clients are told whom to trust.
const TRUST: &str = "SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE DENO_CERT AWS_CA_BUNDLE \
    GIT_SSL_CAINFO HTTPLIB2_CA_CERTS";
const PROXIES: &str = "http_proxy https_proxy all_proxy npm_config_proxy npm_config_https_proxy";
/// A package runner must use its cache, because the stand-in has no packages.
const OFFLINE: [(&str, &str); 5] = [
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("UV_OFFLINE", "1"),
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
];

type Files = (Vec<(String, String)>, Vec<(PathBuf, String)>);

/// The files to make, by name, and the machine's files that they replace.
pub fn files() -> Result<Files> {
    let files = [
        (AUTHORITY, authority::certificate()?),
        (RESOLVER, "nameserver 127.0.0.1\n".into()),
        ("sitecustomize.py", include_str!("sitecustomize.py").into()),
    ];
    let replaced =
        BUNDLES.map(|path| (path, AUTHORITY)).into_iter().chain([("/etc/resolv.conf", RESOLVER)]);
    let replaced = replaced.map(|(path, name)| (path.into(), name.into()));
    Ok((files.map(|(name, content)| (name.into(), content)).into(), replaced.collect()))
}

/// The server's `variables`, as they are inside. Of two with one name, the later counts.
pub fn variables(mut variables: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    variables.retain(|(name, _)| !among(&name.to_string_lossy().to_lowercase(), PROXIES));
    let mut python_path = OsString::from(OWN_FOLDER);
    if let Some((_, own)) =
        variables.iter().rfind(|(name, own)| name == "PYTHONPATH" && !own.is_empty())
    {
        python_path.extend([":".as_ref(), own.as_os_str()]);
    }
    let authority = format!("{OWN_FOLDER}/{AUTHORITY}");
    let added = TRUST.split_whitespace().map(|name| (name, authority.as_str())).chain(OFFLINE);
    variables.extend(added.map(|(name, value)| (name.into(), value.into())));
    variables.push(("PYTHONPATH".into(), python_path));
    variables
}
