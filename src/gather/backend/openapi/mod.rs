//! OpenAPI descriptions: 3.0, 3.1 and Swagger 2, as JSON or YAML.
//!
//! A description is kept as plain JSON. Real ones break their own specification in many small ways, which
//! the typed crates refuse, and none of those reads all three versions.

mod examples;
mod replies;
mod requests;
mod routes;
mod schema;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use self::routes::{Route, Server};
use super::Request;
use crate::model::evidence::{Contract, Deviation, DeviationKind};
use crate::util::text::{clip, code};
use crate::util::{files, json};

/// The longest chain of references that is followed.
const CHAIN: usize = 32;

pub struct Description {
    root: Value,
    servers: Vec<Server>,
    routes: Vec<Route>,
}

/// The operation that a request is for.
pub struct Operation<'a> {
    description: &'a Description,
    /// The path's own object, and the method's in it.
    item: &'a Value,
    value: &'a Value,
    /// The values of the path's parameters.
    bound: Vec<(String, String)>,
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        let description =
            Self::parse(&files::read_text(path)?).with_context(|| path.display().to_string())?;
        if let Some(reference) = description.dead_reference(&description.root) {
            log::warn!(
                "{}: the `$ref` {} is not in this file, so any value is taken to fit it",
                path.display(),
                code(&clip(reference, 120))
            );
        }
        Ok(description)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let root: Value = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).context("it is not valid JSON")?
        } else {
            let options = serde_saphyr::options! {
                strict_booleans: true,
                non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
                with_snippet: false,
                duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
                budget: serde_saphyr::budget! { max_nodes: 8_000_000, max_events: 16_000_000, max_depth: 128, enforce_alias_anchor_ratio: false },
            };
            serde_saphyr::from_str_with_options(text, options)
                .map_err(|error| anyhow!("it is not valid YAML: {error}"))?
        };
        let version = root
            .get("openapi")
            .or(root.get("swagger"))
            .context("it is not an OpenAPI description: it has neither `openapi` nor `swagger`")?;
        let version = crate::model::evidence::plain(version);
        if !version.starts_with(['2', '3']) {
            bail!(
                "it is of version {}, and only OpenAPI 3 and Swagger 2 can be read",
                code(&clip(&version, 20))
            );
        }
        let routes: Vec<_> = json::members(&root["paths"])
            .filter(|(path, _)| path.starts_with('/'))
            .map(|(path, _)| Route::new(path))
            .collect();
        if routes.is_empty() {
            bail!("it describes no request: `paths` is missing or empty");
        }
        Ok(Self { servers: routes::servers(&root), routes, root })
    }

    fn target(&self, reference: &str) -> Option<&Value> {
        self.root.pointer(
            &percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy(),
        )
    }

    /// What `value` refers to, if it is a reference. One that leads nowhere stands for nothing.
    fn resolve<'a>(&'a self, mut value: &'a Value) -> &'a Value {
        for _ in 0..CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return value };
            value = self.target(reference).unwrap_or(&Value::Null);
        }
        &Value::Null
    }

    fn dead_reference<'a>(&self, value: &'a Value) -> Option<&'a str> {
        let own = value["$ref"].as_str().filter(|reference| self.target(reference).is_none());
        let inner = json::members(value)
            .filter(|(key, _)| !key.starts_with("example") && !key.starts_with("x-"))
            .map(|(_, own)| own);
        own.or_else(|| inner.chain(json::items(value)).find_map(|own| self.dead_reference(own)))
    }
}

/// What the descriptions say of a request, and its operation if they have one. `None` if it is for another API.
pub fn look_up<'a>(
    descriptions: &'a [Description],
    request: &Request,
    arguments: &Value,
) -> Option<(Contract, Option<Operation<'a>>)> {
    let named: Vec<_> = descriptions.iter().filter(|own| own.names_host(&request.host)).collect();
    // The server may have been pointed at another instance of the API than the description names.
    let owners = if named.is_empty() { descriptions.iter().collect() } else { named.clone() };
    let mut matches: Vec<_> =
        owners.into_iter().flat_map(|own| own.matches(request.path(), !named.is_empty())).collect();
    matches.sort_by_key(|own| std::cmp::Reverse(own.rank));
    let method = request.method.to_lowercase();
    let methods = [method.as_str(), if method == "head" { "get" } else { "" }];
    let found = matches
        .iter()
        .find_map(|own| Some((own, methods.iter().find_map(|method| own.item.get(method))?)));
    let Some((found, value)) = found else {
        let (kind, path) = match matches.first() {
            // The path is described in another file.
            Some(known) if known.item.is_null() => return None,
            Some(known) => (DeviationKind::Method, known.template.to_owned()),
            None if descriptions.is_empty() => return None,
            None => (DeviationKind::Path, String::new()),
        };
        let deviations = vec![Deviation { kind, field: String::new() }];
        return Some((Contract { path, is_its_host: !named.is_empty(), deviations }, None));
    };
    let operation = Operation {
        description: found.description,
        item: found.item,
        value,
        bound: found.bound.clone(),
    };
    let contract = Contract {
        path: found.template.into(),
        is_its_host: !named.is_empty(),
        deviations: operation.deviations(request, arguments),
    };
    Some((contract, Some(operation)))
}

#[cfg(test)]
mod tests;
