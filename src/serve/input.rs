//! The input schemas of `serve`'s tools.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

pub const MOST_FINDINGS: usize = 25;

/// Arguments whose error names the parameter that caused it.
pub struct Named<T>(pub T);

impl<T: JsonSchema> JsonSchema for Named<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        T::json_schema(generator)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_path_to_error::deserialize(deserializer).map(Self).map_err(|error| {
            match error.path().iter().next() {
                Some(_) => Error::custom(format!("`{}`: {}", error.path(), error.inner())),
                None => error.into_inner(),
            }
        })
    }
}

fn five() -> usize {
    5
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditInput {
    /// The name that the operator gave the server; never a command. Optional if there is one.
    #[serde(default)]
    pub server: String,
    /// A snapshot file to compare with, relative to the project's folder. By default, the project's baseline if it has one.
    #[serde(default)]
    pub baseline: String,
    /// How many findings to return.
    #[serde(default = "five")]
    #[schemars(range(min = 1, max = MOST_FINDINGS))]
    pub limit: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckInput {
    /// The definitions as tools/list would give them, each with name, description and inputSchema.
    pub tools: Vec<Map<String, Value>>,
    /// How many findings to return.
    #[serde(default = "five")]
    #[schemars(range(min = 1, max = MOST_FINDINGS))]
    pub limit: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanInput {
    /// A folder or file, relative to the project's folder. By default, all of it.
    #[serde(default)]
    pub path: String,
    /// How many findings to return.
    #[serde(default = "five")]
    #[schemars(range(min = 1, max = MOST_FINDINGS))]
    pub limit: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiagnoseInput {
    /// One config file, relative to the project's folder. By default, all that may be read.
    #[serde(default)]
    pub path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainInput {
    /// A rule's id from a finding, such as 'unused-defs'.
    pub rule: String,
}
