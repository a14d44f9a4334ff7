//! The transports: stdio, Streamable HTTP and HTTP+SSE.
//!
//! Frames are handed on unparsed, so that a malformed one can be reported.

pub mod discovery;
pub mod http;
pub mod oauth;
pub mod sse;
pub mod stdio;

use serde_json::Value;
use tokio::sync::mpsc;

use crate::gather::launch::Launch;
use crate::model::evidence::{Failure, Transport};

/// A short queue: a server that floods is slowed down instead of filling memory.
const QUEUE: usize = 4;

type Sender = mpsc::Sender<Event>;

#[derive(Debug)]
pub enum Event {
    /// A line, an HTTP body or an event's data. `request` is the id of the POST that it answers.
    Frame { bytes: Vec<u8>, request: Option<u64> },
    /// A frame was over the size limit and is being discarded.
    Oversize,
    /// The HTTP exchange for a request is over, and nothing more will come of it.
    Ended { request: u64, failure: Failure },
    /// The GET for a stream got this status, which is neither a stream nor 405.
    NoStream(u16),
    /// The server is gone.
    Closed,
}

/// Header names and values for one message.
pub type Headers = Vec<(String, String)>;

pub enum Link {
    Stdio(stdio::Stdio),
    Http(http::Http),
    Sse(sse::Sse),
}

/// One connection to a server.
pub struct Wire {
    pub link: Link,
    events: mpsc::Receiver<Event>,
}

impl Wire {
    pub fn stdio(launch: &Launch) -> Result<Self, Failure> {
        let (sender, events) = mpsc::channel(QUEUE);
        Ok(Self { link: Link::Stdio(stdio::Stdio::spawn(launch, sender)?), events })
    }

    pub fn http(endpoint: &http::Endpoint) -> Self {
        let (sender, events) = mpsc::channel(QUEUE);
        Self { link: Link::Http(http::Http::new(endpoint.clone(), sender)), events }
    }

    pub async fn sse(endpoint: &http::Endpoint) -> Result<Self, Failure> {
        let (sender, events) = mpsc::channel(QUEUE);
        Ok(Self { link: Link::Sse(sse::Sse::open(endpoint.clone(), sender).await?), events })
    }

    pub fn transport(&self) -> Transport {
        match self.link {
            Link::Stdio(_) => Transport::Stdio,
            Link::Http(_) => Transport::Http,
            Link::Sse(_) => Transport::Sse,
        }
    }

    pub fn as_http(&mut self) -> Option<&mut http::Http> {
        if let Link::Http(http) = &mut self.link { Some(http) } else { None }
    }

    /// Sends a request. What comes of it arrives through [`Self::next`].
    pub fn request(&mut self, id: u64, message: &Value, headers: Headers) {
        match &mut self.link {
            Link::Stdio(stdio) => stdio.send(message),
            Link::Http(http) => http.request(id, message, headers),
            Link::Sse(sse) => sse.request(id, message),
        }
    }

    /// Sends a notification or a response, and returns Streamable HTTP's answer to it.
    pub async fn tell(
        &mut self,
        message: &Value,
        headers: Headers,
    ) -> Option<crate::model::evidence::HttpAnswer> {
        match &mut self.link {
            Link::Stdio(stdio) => stdio.send(message),
            Link::Http(http) => return http.tell(message, headers).await,
            Link::Sse(sse) => sse.tell(message).await,
        }
        None
    }

    /// Writes any text as one line to a stdio server.
    pub fn send_line(&self, line: &str) {
        if let Link::Stdio(stdio) = &self.link {
            stdio.send(line);
        }
    }

    /// Stops waiting for the reply to a request.
    pub fn forget(&mut self, id: u64) {
        if let Link::Http(http) = &mut self.link {
            http.forget(id);
        }
    }

    /// The next event. Safe to cancel.
    pub async fn next(&mut self) -> Event {
        match &mut self.link {
            Link::Stdio(stdio) => tokio::select! {
                biased;
                event = self.events.recv() => event.unwrap_or(Event::Closed),
                () = stdio.failed() => Event::Closed,
            },
            _ => self.events.recv().await.unwrap_or(Event::Closed),
        }
    }

    /// The end of what a stdio server wrote to stderr.
    pub fn stderr(&self) -> String {
        if let Link::Stdio(stdio) = &self.link { stdio.stderr() } else { String::new() }
    }

    pub fn has_unread_input(&self) -> bool {
        matches!(&self.link, Link::Stdio(stdio) if stdio.has_unread_input())
    }

    /// Ends the connection politely, and says what it took to stop a stdio server.
    /// `last_words` gets the lines that such a server writes on its way out.
    pub async fn close(
        mut self,
        headers: Headers,
        mut last_words: impl FnMut(&[u8]),
    ) -> Option<crate::model::evidence::Shutdown> {
        let stdio = match self.link {
            Link::Stdio(stdio) => stdio,
            Link::Http(mut http) => {
                http.end_session(headers).await;
                return None;
            }
            Link::Sse(_) => return None,
        };
        let mut listen = std::pin::pin!(async {
            while let Some(event) = self.events.recv().await {
                if let Event::Frame { bytes, .. } = event {
                    last_words(&bytes);
                }
            }
        });
        let mut stop = std::pin::pin!(stdio.stop());
        tokio::select! {
            () = &mut listen => stop.await,
            shutdown = &mut stop => {
                let _ = tokio::time::timeout(std::time::Duration::from_millis(250), listen).await;
                shutdown
            }
        }
    }
}
