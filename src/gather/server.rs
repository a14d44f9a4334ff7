//! A connection to a server that reconnects after a crash or a hang.

use super::session::connect::Connector;
use super::session::{Session, listing};
use crate::model::catalog::List;
use crate::model::evidence::{Failure, Transport};

/// A server that is started again whenever it crashes or gets stuck.
pub struct Server {
    pub connector: Connector,
    pub session: Option<Session>,
    /// It did not come back.
    is_lost: bool,
}

impl Server {
    pub fn new(connector: Connector) -> Self {
        Self { connector, session: None, is_lost: false }
    }

    pub async fn session(&mut self) -> Option<&mut Session> {
        if self.session.is_none() && !self.is_lost {
            self.session = self.connector.connect().await.ok().map(|(session, _)| session);
            self.is_lost = self.session.is_none();
        }
        self.session.as_mut()
    }

    /// Its tools as they are now, if it has said that they changed.
    pub async fn later_tools(&mut self) -> Vec<serde_json::Value> {
        match self.session.as_mut().filter(|session| session.list_changes > 0) {
            Some(session) => listing::read(session, List::Tools).await.entries,
            None => Vec::new(),
        }
    }

    /// Drops the session if `failure` leaves it in doubt, so that the next request starts clean.
    pub async fn recover(&mut self, failure: Option<&Failure>) {
        let is_in_doubt = match failure {
            Some(Failure::Exited { .. } | Failure::Network(_)) => true,
            Some(Failure::Timeout { .. } | Failure::TooLarge) => {
                self.connector.transport == Transport::Stdio
            }
            _ => false,
        };
        if let Some(session) = self.session.take_if(|_| is_in_doubt) {
            session.abandon().await;
        }
    }
}
