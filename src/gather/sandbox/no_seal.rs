//! The seal on a system that has none. No value of it can be made.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Layout;

pub enum Seal {}

pub fn act_as_helper() {}

impl Seal {
    pub fn new(_: &Layout) -> Result<Self> {
        bail!("It needs Linux. Run mcpcheck in CI, in WSL 2 or in a Linux virtual machine")
    }

    pub fn command(
        &self,
        _: impl IntoIterator<Item = OsString>,
        _: &Path,
        _: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> std::process::Command {
        match *self {}
    }

    pub fn tcp(&self, _: bool) -> Result<tokio::net::TcpSocket> {
        match *self {}
    }

    pub fn name_server(&self) -> Result<tokio::net::UdpSocket> {
        match *self {}
    }

    pub fn refusals(&self) -> Result<std::net::UdpSocket> {
        match *self {}
    }

    pub fn overrun(&self) -> Option<String> {
        match *self {}
    }

    pub fn usage(&self) -> crate::model::evidence::Usage {
        match *self {}
    }

    pub fn written_layers(&self) -> Vec<PathBuf> {
        match *self {}
    }
}
