//! Origin and Host validation: whether a web page could reach a local server, as in DNS rebinding.

use url::Url;

use crate::gather::Options;
use crate::gather::session::connect::{Address, Connector};
use crate::gather::transport::http::{Endpoint, is_loopback};
use crate::model::evidence::OtherOrigin;
use crate::model::revision::LEGACY;

const SITE: &str = "mcpcheck.invalid";

/// Opens a session with the headers that a browser sends for a page whose name resolves to this
/// machine.
pub async fn admits_other_sites(url: &Url, options: &Options) -> bool {
    let host = format!("{SITE}:{}", url.port().unwrap_or(80));
    let headers = [("Origin".into(), format!("http://{host}")), ("Host".into(), host)];
    let Some(endpoint) = as_a_page(url, &headers, options) else { return false };
    admits(endpoint, options.protocol.clone(), options).await
}

/// The same, for a page that names this machine by its own address.
pub async fn try_other_origin(url: &Url, options: &Options) -> OtherOrigin {
    let Some(mut endpoint) =
        as_a_page(url, &[("Origin".into(), format!("http://{SITE}"))], options)
    else {
        return OtherOrigin::Refused;
    };
    if !admits(endpoint.clone(), options.protocol.clone(), options).await {
        return OtherOrigin::Refused;
    }
    // A browser sends this without asking the server first.
    endpoint.content_type = "text/plain";
    if admits(endpoint, Some(LEGACY[0].into()), options).await {
        OtherOrigin::Admitted
    } else {
        OtherOrigin::AdmittedAsJson
    }
}

/// A page has none of the user's credentials, so none are sent.
fn as_a_page(url: &Url, headers: &[(String, String)], options: &Options) -> Option<Endpoint> {
    // A page can neither pass the certificate check nor guess a key in the address.
    let is_in_reach = is_loopback(url)
        && url.scheme() == "http"
        && url.query().is_none()
        && url.password().is_none();
    is_in_reach.then(|| Endpoint::through(options.bridge(), url, &headers.to_vec()).ok())?
}

async fn admits(endpoint: Endpoint, revision: Option<String>, options: &Options) -> bool {
    let mut connector =
        Connector::new(Address::Remote(endpoint), revision, options.timeout, options.timeout);
    let Ok((session, _)) = connector.connect().await else { return false };
    session.close().await;
    true
}
