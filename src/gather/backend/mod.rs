//! What is known of a server's backend: its OpenAPI descriptions, and a recording of its replies.
//! The stand-in answers from these. docs/backend.md describes them.

pub mod har;
pub mod openapi;
pub mod recorder;
mod writes;

use std::path::PathBuf;

use anyhow::Result;

use self::har::Recording;
use self::openapi::Description;

#[derive(Default)]
pub struct Backend {
    pub descriptions: Vec<Description>,
    pub recording: Option<Recording>,
    /// The flags that named the files, for the commands that show a finding again.
    pub flags: Vec<String>,
}

impl std::fmt::Debug for Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Backend")
    }
}

impl Backend {
    pub fn read(descriptions: &[PathBuf], recording: Option<&PathBuf>) -> Result<Self> {
        Ok(Self {
            descriptions: descriptions
                .iter()
                .map(|path| Description::read(path))
                .collect::<Result<_>>()?,
            recording: recording.map(|path| Recording::read(path)).transpose()?,
            flags: Vec::new(),
        })
    }
}

/// A whole HTTP request.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    pub scheme: String,
    /// With the port, if it names one.
    pub host: String,
    /// The path and the query.
    pub target: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// A whole HTTP reply, with no encoding of its content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
}

fn pairs(text: &[u8]) -> Vec<(String, String)> {
    url::form_urlencoded::parse(text).into_owned().collect()
}

/// `host` without its port.
fn host_name(host: &str) -> &str {
    host.rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name)
}

impl Request {
    pub fn url(&self) -> String {
        format!("{}://{}{}", self.scheme, self.host, self.target)
    }

    fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    fn query(&self) -> Vec<(String, String)> {
        pairs(self.target.split_once('?').map_or("", |(_, query)| query).as_bytes())
    }

    fn content_type(&self) -> &str {
        header(&self.headers, "content-type").unwrap_or_default()
    }

    fn json(&self) -> Option<serde_json::Value> {
        serde_json::from_slice(&self.body).ok()
    }

    fn is_a_form(&self) -> bool {
        self.content_type().contains("x-www-form-urlencoded") && self.json().is_none()
    }
}

impl Reply {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), content_type.into())],
            body: body.into(),
        }
    }

    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    fn content_type(&self) -> &str {
        header(&self.headers, "content-type").unwrap_or_default()
    }
}
