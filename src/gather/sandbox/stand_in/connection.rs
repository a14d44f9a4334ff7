//! One connection to the stand-in: TLS or not, and then HTTP/1.1.

use std::time::Duration;

use anyhow::{Result, bail};
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;

use super::{Log, authority};
use crate::gather::backend::{self, Reply};
use crate::model::evidence::{BackendRequest, Fault};
use crate::util::data::sandbox::CLIENT_HEADER;
use crate::util::limits;
use crate::util::secrets::is_secret_name;
use crate::util::text::clip;

/// How long a client may wait for a greeting, as that of a database does, before it is turned away.
const GREETING: Duration = Duration::from_secs(1);
const TLS_HANDSHAKE: u8 = 0x16;
const KEPT_BYTES: usize = 8 << 10;

/// Says whether the client spoke HTTP. On a port of the web, it may take its time.
pub async fn serve(stream: TcpStream, log: Log, is_web_port: bool) -> bool {
    let (mut first, patience) = ([0], if is_web_port { Duration::MAX } else { GREETING });
    let _ = stream.set_nodelay(true);
    let is_http = match tokio::time::timeout(patience, stream.peek(&mut first)).await {
        Ok(Ok(0) | Err(_)) => true,
        Ok(_) if first[0] == TLS_HANDSHAKE => match shake_hands(stream).await {
            Ok(stream) => speak_http(stream, "https", &log).await,
            Err(_) => false,
        },
        Ok(_) => speak_http(stream, "http", &log).await,
        Err(_) => false,
    };
    if !is_http {
        log.note_cut_off();
    }
    is_http
}

async fn shake_hands(stream: TcpStream) -> Result<impl AsyncRead + AsyncWrite + Unpin> {
    let address = stream.local_addr()?.ip().to_string();
    let start = LazyConfigAcceptor::new(Default::default(), stream).await?;
    let identity = authority::identity(start.client_hello().server_name().unwrap_or(&address))?;
    Ok(start.into_stream(identity).await?)
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    scheme: &'static str,
    log: &Log,
) -> bool {
    let service = service_fn(|request| answer(request, scheme, log.clone()));
    let served = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    !served.is_err_and(|error| error.is_parse())
}

/// An error closes the connection.
async fn answer(
    request: Request<Incoming>,
    scheme: &str,
    log: Log,
) -> Result<Response<Full<Bytes>>> {
    let request = read(request, scheme).await?;
    let (is_head, seen) = (request.method == "HEAD", as_evidence(&request));
    let reply = match &log.recorder {
        Some(recorder) => recorder.pass_on(request, &seen).await,
        None => {
            let (period, number, script, reply) = log.arrive(&request, seen);
            if script.fault == Some(Fault::Silent) {
                let _ = log.traffic.subscribe().wait_for(|traffic| traffic.period != period).await;
            } else if !script.delay.is_zero() {
                tokio::time::sleep(script.delay).await;
            }
            log.note_answer(period, number);
            reply
        }
    };
    let Some(Reply { status, headers, body }) = reply else { bail!("closed on purpose") };
    let mut response = Response::builder()
        .status(status)
        .body(if is_head { Bytes::new() } else { body.into() }.into())?;
    // A file may hold a header that HTTP does not allow.
    let valid = headers.iter().filter_map(|(name, value)| {
        Some((name.parse::<http::HeaderName>().ok()?, value.parse().ok()?))
    });
    valid.for_each(|(name, value)| _ = response.headers_mut().append(name, value));
    Ok(response)
}

async fn read(request: Request<Incoming>, scheme: &str) -> Result<backend::Request> {
    let (head, mut incoming) = request.into_parts();
    let mut body = Vec::new();
    while let Some(frame) = incoming.frame().await {
        body.extend(
            frame?.data_ref().into_iter().flatten().take(limits::MESSAGE_BYTES - body.len()),
        );
    }
    let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    Ok(backend::Request {
        method: head.method.to_string(),
        scheme: scheme.into(),
        host: head.headers.get(http::header::HOST).map(text).unwrap_or_default(),
        target: head.uri.path_and_query().map_or("/", |target| target.as_str()).into(),
        headers: head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
        body,
    })
}

fn as_evidence(request: &backend::Request) -> BackendRequest {
    let all = request.headers.iter().map(|(name, value)| (name.clone(), clip(value, KEPT_BYTES)));
    let (credentials, others): (Vec<_>, Vec<_>) = all.partition(|(name, _)| is_secret_name(name));
    BackendRequest {
        method: clip(&request.method, 20),
        scheme: request.scheme.clone(),
        host: clip(&request.host, 300),
        target: clip(&request.target, KEPT_BYTES),
        body: String::from_utf8_lossy(&request.body[..request.body.len().min(KEPT_BYTES)])
            .into_owned(),
        headers: others
            .into_iter()
            .filter(|(name, _)| !CLIENT_HEADER.is_match(name))
            .take(16)
            .collect(),
        credentials: credentials.into_iter().take(8).collect(),
        ..BackendRequest::default()
    }
}
