//! The HTTP+SSE transport of 2024-11-05: one long GET, which names the URL to POST to.

use serde_json::Value;
use tokio::task::JoinSet;
use url::Url;

use super::http::{self, Endpoint};
use super::{Event, Sender};
use crate::model::evidence::Failure;
use crate::util::event_stream::{EventStream, Item};

pub struct Sse {
    endpoint: Endpoint,
    post_url: Url,
    events: Sender,
    tasks: JoinSet<()>,
}

impl Sse {
    pub async fn open(endpoint: Endpoint, events: Sender) -> Result<Self, Failure> {
        let mut response = endpoint.get_stream(Vec::new()).send().await.map_err(http::network)?;
        if !http::is_stream(&response) {
            return Err(Failure::Http(http::answer(response).await));
        }
        let unusable = |reason: &str| Failure::Unusable(reason.to_owned());
        let mut stream = EventStream::default();
        let (address, first_items) = loop {
            let chunk = response.chunk().await.map_err(http::network)?;
            let items = stream.feed(
                &chunk.ok_or(unusable("the event stream ended before it named an endpoint"))?,
            );
            let address = items.iter().find_map(|item| match item {
                Item::Event { name, data } if name == "endpoint" => {
                    Some(String::from_utf8_lossy(data).into_owned())
                }
                _ => None,
            });
            if let Some(address) = address {
                break (address, items);
            }
        };
        let post_url = response.url().join(address.trim()).ok();
        let post_url = post_url.filter(|url| url.origin() == endpoint.url.origin());
        let post_url =
            post_url.ok_or(unusable("the event stream named an endpoint on another origin"))?;
        let mut tasks = JoinSet::new();
        let sender = events.clone();
        tasks.spawn(async move {
            http::forward(first_items, None, &sender).await;
            let _ = http::pump(response, &mut stream, None, &sender).await;
            let _ = sender.send(Event::Closed).await;
        });
        Ok(Self { endpoint, post_url, events, tasks })
    }

    pub fn request(&mut self, id: u64, message: &Value) {
        while self.tasks.try_join_next().is_some() {}
        let post = self.endpoint.post(&self.post_url, message, Vec::new());
        let events = self.events.clone();
        self.tasks.spawn(async move {
            let failure = match post.send().await {
                Ok(response) if response.status().is_success() => return,
                Ok(response) => Failure::Http(http::answer(response).await),
                Err(error) => http::network(error),
            };
            let _ = events.send(Event::Ended { request: id, failure }).await;
        });
    }

    pub async fn tell(&self, message: &Value) {
        let _ = self.endpoint.post(&self.post_url, message, Vec::new()).send().await;
    }
}
