//! Finds the paths of a description that a request's path fits.

use serde_json::Value;

use super::Description;
use crate::gather::backend::host_name;
use crate::util::json;
use crate::util::text::{any_among, regex, words};

/// Parameters whose values may hold a slash.
const MANY_SEGMENTS: &str = "path ref branch proxy";
const MOST_SEGMENTS: usize = 40;

/// One address of the API.
pub struct Server {
    /// It may hold a `{variable}`, and is empty if the address is relative.
    host: String,
    base: Vec<String>,
}

pub struct Route {
    template: String,
    segments: Vec<String>,
}

pub struct Match<'a> {
    pub description: &'a Description,
    pub template: &'a str,
    pub item: &'a Value,
    pub bound: Vec<(String, String)>,
    /// Whether no parameter holds a slash, and how much of the path is literal.
    pub rank: (bool, usize),
}

fn segments(path: &str) -> Vec<String> {
    path.split('/').filter(|own| !own.is_empty()).map(String::from).collect()
}

pub fn servers(root: &Value) -> Vec<Server> {
    let items = json::members(&root["paths"]).map(|(_, item)| item);
    let places =
        items.flat_map(|item| json::members(item).map(|(_, own)| own).chain([item])).chain([root]);
    let urls =
        places.flat_map(|own| json::items(&own["servers"])).filter_map(|own| own["url"].as_str());
    let of_swagger = format!(
        "//{}/{}",
        root["host"].as_str().unwrap_or_default(),
        root["basePath"].as_str().unwrap_or_default()
    );
    let server = |url: &str| {
        let (host, base) = url
            .split_once("//")
            .map_or(("", url), |(_, rest)| rest.split_once('/').unwrap_or((rest, "")));
        Server { host: host_name(host).to_lowercase(), base: segments(base) }
    };
    std::collections::BTreeSet::from_iter(urls.chain([&*of_swagger]))
        .into_iter()
        .map(server)
        .collect()
}

impl Route {
    pub fn new(template: &str) -> Self {
        // Some descriptions tell operations on one path apart by a query or a fragment.
        Self {
            template: template.into(),
            segments: segments(template.split(['?', '#']).next().unwrap_or_default()),
        }
    }
}

/// The value of each `{name}` in `template`, if `text` fits it.
fn fit(template: &str, text: &str) -> Option<Vec<(String, String)>> {
    let Some((start, rest)) = template.split_once('{') else {
        return (template == text).then(Vec::new);
    };
    let ((name, rest), text) = (rest.split_once('}')?, text.strip_prefix(start)?);
    let literal = rest.split('{').next().unwrap_or_default();
    let end = match () {
        () if literal == rest => text.strip_suffix(literal)?.len(),
        () => text.find(literal)?,
    };
    let value = percent_encoding::percent_decode_str(&text[..end]).decode_utf8_lossy().into_owned();
    Some([vec![(name.into(), value)], fit(rest, &text[end..])?].concat())
}

/// The parameters of `path`, and whether each is one segment. The first that may hold a slash takes what is left over.
fn bind(route: &[String], path: &[String]) -> Option<(Vec<(String, String)>, bool)> {
    let extra = path.len().checked_sub(route.len())?;
    let is_wide = |own: &String| own.starts_with('{') && any_among(&words(own), MANY_SEGMENTS);
    let mut path = path.to_vec();
    if extra > 0 {
        let at = route.iter().position(is_wide)?;
        let joined = path[at..=at + extra].join("/");
        path.splice(at..=at + extra, [joined]);
    }
    let bound: Option<Vec<_>> =
        route.iter().zip(&path).map(|(template, own)| fit(template, own)).collect();
    Some((bound?.concat(), extra == 0))
}

impl Description {
    pub(super) fn names_host(&self, host: &str) -> bool {
        let is_literal = |own: &&Server| regex!(r"(^|\.)[\w-]+($|\.)").is_match(&own.host);
        self.servers
            .iter()
            .filter(is_literal)
            .any(|own| fit(&own.host, &host_name(host).to_lowercase()).is_some())
    }

    /// On a host that the description does not name, the API may lie under any prefix.
    pub(super) fn matches(&self, path: &str, is_its_host: bool) -> Vec<Match<'_>> {
        let mut path = segments(path);
        path.truncate(MOST_SEGMENTS);
        let is_a_base = |length: &usize| {
            self.servers
                .iter()
                .any(|own| own.base.len() == *length && bind(&own.base, &path[..*length]).is_some())
        };
        let is_a_prefix = |length: &usize| {
            !is_its_host
                && path[..*length].iter().all(|own| regex!(r"^(api|rest|v\d[\d.]*)$").is_match(own))
        };
        let mut found = Vec::new();
        for length in (0..=path.len()).filter(|length| is_a_base(length) || is_a_prefix(length)) {
            for route in &self.routes {
                let Some((bound, is_plain)) = bind(&route.segments, &path[length..]) else {
                    continue;
                };
                let literal = route.segments.iter().map(|own| {
                    2 * usize::from(!own.contains('{'))
                        + usize::from(!own.starts_with('{') || !own.ends_with('}'))
                });
                let rank = (is_plain, literal.sum::<usize>());
                if is_its_host || rank.1 > 0 {
                    let item = self.resolve(&self.root["paths"][&route.template]);
                    found.push(Match {
                        description: self,
                        template: &route.template,
                        item,
                        bound,
                        rank,
                    });
                }
            }
        }
        found
    }
}
