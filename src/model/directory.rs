//! The review criteria of the directories that list MCP servers, as far as an audit can check them.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Directory {
    Claude,
    Openai,
}

/// directory.toml says what each checks.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Title,
    Hint,
    EveryHint,
    LongName,
    Description,
    ReadsAndWrites,
    ReadOnlyWrites,
    HarmlessRemoves,
    Steers,
    TakesCredential,
    VagueError,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub directory: Directory,
    pub check: Check,
    pub asks: String,
    pub source: String,
    /// When it was read.
    pub date: String,
}

pub static CRITERIA: LazyLock<Vec<Criterion>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        criterion: Vec<Criterion>,
    }
    toml::from_str::<File>(include_str!("directory.toml")).expect("a test reads it").criterion
});
