//! The way in to a server that listens inside the sandbox: a Unix socket outside, joined to its port.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use tokio::task::JoinSet;

use super::seal::Seal;
use crate::gather::launch::scratch::Scratch;

pub struct Bridge {
    folder: Scratch,
    _tasks: JoinSet<()>,
}

impl Bridge {
    #[cfg_attr(not(unix), expect(unused))]
    pub fn open(seal: &Arc<Seal>, port: u16) -> Result<Self> {
        let mut bridge = Self { folder: Scratch::new()?, _tasks: JoinSet::new() };
        #[cfg(unix)]
        {
            let (listener, seal) = (tokio::net::UnixListener::bind(bridge.path())?, seal.clone());
            bridge._tasks.spawn(async move {
                let mut connections = JoinSet::new();
                while let Ok((outside, _)) = listener.accept().await {
                    connections.spawn(relay(outside, seal.clone(), port));
                    while connections.try_join_next().is_some() {}
                }
            });
        }
        Ok(bridge)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("in")
    }
}

#[cfg(unix)]
async fn relay(mut outside: tokio::net::UnixStream, seal: Arc<Seal>, port: u16) -> Result<()> {
    use std::net::{Ipv4Addr, Ipv6Addr};
    let mut inside = match seal.tcp(false)?.connect((Ipv4Addr::LOCALHOST, port).into()).await {
        Ok(inside) => inside,
        Err(_) => seal.tcp(true)?.connect((Ipv6Addr::LOCALHOST, port).into()).await?,
    };
    inside.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut outside, &mut inside).await?;
    Ok(())
}
