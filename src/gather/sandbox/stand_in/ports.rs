//! The ports on which the stand-in listens. It learns further ones by seeing connections refused.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::Arc;

use anyhow::Result;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{Log, connection};
use crate::gather::sandbox::seal::Seal;

const WEB: [u16; 2] = [80, 443];
/// The usual ports of SSH, mail, databases and queues. None of them speaks HTTP.
const NOT_HTTP: [u16; 16] =
    [22, 25, 53, 143, 465, 587, 993, 1433, 1521, 3306, 5432, 5672, 6379, 7687, 9092, 27017];
const MOST: usize = 32;
const CONNECTIONS: usize = 256;

pub struct Ports {
    seal: Arc<Seal>,
    log: Log,
    refusals: UdpSocket,
    refused: BTreeSet<u16>,
    /// Each port is opened once at most, so one that was given up stays here, with no task.
    listeners: BTreeMap<u16, JoinSet<()>>,
}

impl Ports {
    pub fn new(seal: &Arc<Seal>, log: &Log) -> Result<Self> {
        let (refused, listeners) = Default::default();
        Ok(Self {
            seal: seal.clone(),
            log: log.clone(),
            refusals: seal.refusals()?,
            refused,
            listeners,
        })
    }

    pub fn open(&mut self, port: u16) -> bool {
        if self.listeners.contains_key(&port)
            || self.listeners.len() >= MOST
            || NOT_HTTP.contains(&port)
        {
            return false;
        }
        let listen = || {
            let socket = self.seal.tcp(false)?;
            socket.set_reuseaddr(true)?;
            socket.bind((Ipv4Addr::UNSPECIFIED, port).into())?;
            anyhow::Ok(socket.listen(128)?)
        };
        let Ok(listener) = listen() else { return false };
        self.listeners.entry(port).or_default().spawn(accept(listener, port, self.log.clone()));
        true
    }

    pub fn reserve(&mut self, port: u16) {
        self.listeners.entry(port).or_default();
    }

    pub fn note_refusals(&mut self) {
        let mut packet = [0; 64];
        while self.refusals.recv(&mut packet).is_ok() {
            // The TCP header begins with the port that refused.
            let at = usize::from(packet[0] & 0xf) * 4;
            let port = u16::from_be_bytes([packet[at], packet[at + 1]]);
            // mcpcheck itself knocks at a reserved port while the server starts.
            if self.listeners.get(&port).is_none_or(|tasks| !tasks.is_empty()) {
                self.refused.insert(port);
                self.log.note_cut_off();
            }
        }
    }

    pub fn open_refused(&mut self) -> bool {
        self.note_refusals();
        std::mem::take(&mut self.refused).into_iter().filter(|port| self.open(*port)).count() > 0
    }

    pub fn take_others(&mut self) -> Vec<JoinSet<()>> {
        let others = self
            .listeners
            .iter_mut()
            .filter(|(port, tasks)| !WEB.contains(port) && !tasks.is_empty());
        others.map(|(_, tasks)| std::mem::take(tasks)).collect()
    }
}

/// A port on which the client speaks something else is closed, so that it is refused as if nothing were there.
async fn accept(listener: TcpListener, port: u16, log: Log) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Ok((stream, _)) = listener.accept(), if connections.len() < CONNECTIONS => {
                connections.spawn(connection::serve(stream, log.clone(), WEB.contains(&port)));
            }
            Some(Ok(is_http)) = connections.join_next() => if !is_http && !WEB.contains(&port) {
                return;
            },
            else => return,
        }
    }
}
