//! Turns a tool's name and a pointer into a line of the repository. It never invents one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::JsonLines;
use super::search::{self, Found, Wanted};
use super::tree::{File, Tree};
use crate::model::catalog::Catalog;
use crate::model::finding::Location;
use crate::model::schema;
use crate::util::files;
use crate::util::text::regex;

/// A span of a file: its index, and the start and end offsets.
type Span = (usize, usize, usize);

pub struct Places<'a> {
    files: &'a [File],
    /// By tool name, or by an entry's label.
    found: HashMap<String, Found>,
    blocks: RefCell<HashMap<(usize, String), Option<Span>>>,
    line_ends: RefCell<HashMap<usize, Vec<usize>>>,
}

impl<'a> Places<'a> {
    pub fn new(files: &'a [File], catalog: &Catalog) -> Self {
        let tools = catalog.tools.iter().filter(|tool| tool.is_named()).map(|tool| {
            (tool.name().to_owned(), Wanted { name: tool.name(), description: tool.description() })
        });
        let entries = catalog.others().take(500).filter_map(|entry| {
            Some((
                entry.label(),
                Wanted {
                    name: entry.id()?,
                    description: entry.value["description"].as_str().unwrap_or_default(),
                },
            ))
        });
        let (keys, wanted): (Vec<_>, Vec<_>) =
            tools.chain(entries).filter(|_| !files.is_empty()).unzip();
        let found = keys
            .into_iter()
            .zip(search::definitions(files, &wanted))
            .filter_map(|(key, found)| Some((key, found?)))
            .collect();
        Self { files, found, blocks: RefCell::default(), line_ends: RefCell::default() }
    }

    /// The indices of the files in which something was found.
    pub fn files(&self) -> std::collections::BTreeSet<usize> {
        self.found.values().map(|found| found.file).collect()
    }

    fn location(&self, file: usize, offset: usize) -> Location {
        let mut line_ends = self.line_ends.borrow_mut();
        let ends = line_ends.entry(file).or_insert_with(|| {
            memchr::memchr_iter(b'\n', self.files[file].text.as_bytes()).collect()
        });
        Location {
            file: self.files[file].name.clone(),
            line: ends.partition_point(|end| *end < offset) + 1,
        }
    }

    /// The line of `subject`, or of the part of it that `pointer` leads to.
    pub fn locate(&self, subject: &str, pointer: &str) -> Option<Location> {
        let found = self.found.get(subject)?;
        let text = &self.files[found.file].text;
        let next = self
            .found
            .values()
            .filter(|other| other.file == found.file && other.offset > found.offset)
            .map(|other| other.offset)
            .min();
        let own = (
            found.file,
            found.offset,
            next.unwrap_or(text.len()).min(text.floor_char_boundary(found.offset + 12_000)),
        );
        let field = pointer.split('/').nth(1).unwrap_or_default();
        let finer = match field {
            "description" => found.description.map(|offset| (found.file, offset)),
            "annotations" => self
                .declared(own, pointer.rsplit('/').next().unwrap_or(field))
                .or_else(|| self.declared(own, field)),
            "inputSchema" => self.parameter(
                self.declared(own, field).map_or(own, |(file, start)| (file, start, own.2)),
                pointer,
            ),
            "outputSchema" => self.declared(own, field).map(|(file, start)| {
                self.parameter((file, start, own.2), pointer).unwrap_or((file, start))
            }),
            _ => None,
        };
        let (file, offset) = finer.unwrap_or((found.file, found.offset));
        Some(self.location(file, offset))
    }

    fn declared(&self, (file, start, end): Span, name: &str) -> Option<(usize, usize)> {
        Some((file, start + search::declaration(&self.files[file].text[start..end], name)?))
    }

    /// Follows a parameter's path, through the types and constants that a definition names.
    fn parameter(&self, mut span: Span, pointer: &str) -> Option<(usize, usize)> {
        let mut place = None;
        for name in schema::path_of(pointer).split('.').map(|name| name.trim_end_matches("[]")) {
            let is_type = |name: &str| {
                self.block(span.0, name).filter(|_| pointer.contains(&format!("$defs/{name}/")))
            };
            if let Some(block) = is_type(name) {
                span = block;
                continue;
            }
            // A schema is named before the handler's body, whose own keys may be alike.
            let text = &self.files[span.0].text[span.1..span.2];
            let direct = self.declared(span, name);
            let head = &text[..direct.map_or(text.len(), |(_, offset)| offset - span.1)];
            let named = regex!(r"(?a)\b[A-Z]\w{2,}\b|\b\w+(Schema|Shape|Args|Params|Input)\b")
                .find_iter(head)
                .take(40);
            let is_schema = |found: &regex::Match| {
                direct.is_none()
                    || regex!(r"(?ia)(schema|parameters)\W{1,4}(\w+\()?$")
                        .is_match(&head[..found.start()])
            };
            let through_type = named.filter(is_schema).find_map(|found| {
                self.block(span.0, found.as_str())
                    .and_then(|block| Some((self.declared(block, name)?, block.2)))
            });
            let Some(((file, offset), end)) =
                through_type.or(direct.map(|direct| (direct, span.2)))
            else {
                break;
            };
            (place, span) = (Some((file, offset)), (file, offset + name.len(), end));
        }
        place
    }

    /// The block that declares `name`: in this file, or else in exactly one other of its tier.
    fn block(&self, file: usize, name: &str) -> Option<Span> {
        let within = |index: usize| {
            search::block_of(&self.files[index].text, name).map(|(start, end)| (index, start, end))
        };
        *self.blocks.borrow_mut().entry((file, name.to_owned())).or_insert_with(|| {
            within(file).or_else(|| {
                let is_worth_a_search =
                    regex!(r"(Schema|Shape|Args|Params|Input|Request)$").is_match(name);
                let mut others = (0..self.files.len())
                    .filter(|index| {
                        is_worth_a_search && self.files[*index].tier == self.files[file].tier
                    })
                    .filter_map(within);
                others.next().filter(|_| others.next().is_none())
            })
        })
    }

    /// The one line of code that holds the start of `output`, which the server printed.
    pub fn printer_of(&self, output: &str) -> Option<Location> {
        let needle =
            search::fragment(output.split(|c: char| c.is_ascii_digit() || c == ':').next()?)?;
        let mut hits: Vec<_> = self
            .files
            .iter()
            .enumerate()
            .flat_map(|(index, file)| {
                file.text
                    .match_indices(needle)
                    .take(2)
                    .map(move |(offset, _)| (file.tier, index, offset))
            })
            .collect();
        hits.sort();
        let (tier, file, offset) = *hits.first()?;
        hits.get(1).is_none_or(|other| other.0 != tier).then(|| self.location(file, offset))
    }
}

/// A saved listing in the repository, on whose lines findings land when no source has them.
pub struct Snapshot<'a> {
    name: String,
    lines: JsonLines<'a>,
    tools: HashMap<String, String>,
}

impl<'a> Snapshot<'a> {
    pub fn new(name: String, text: &'a str) -> Option<Self> {
        // The parser recurses, and a listing this deep has been reported already.
        let lines = JsonLines::new(text)
            .filter(|_| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok())?;
        Some(Self { name, tools: lines.tools(), lines })
    }

    pub fn locate(&self, tool: Option<&str>, pointer: &str) -> Option<Location> {
        let pointer = match tool {
            Some(tool) => format!(
                "{}{}",
                self.tools.get(tool)?,
                if pointer.is_empty() { "/name" } else { pointer }
            ),
            None if pointer.is_empty() => "/tools".to_owned(),
            None => pointer.to_owned(),
        };
        Some(Location { file: self.name.clone(), line: self.lines.line(&pointer) })
    }
}

/// The line of the running GitHub workflow that runs mcpcheck.
pub fn workflow_line(tree: &Tree) -> Option<Location> {
    let reference = std::env::var("GITHUB_WORKFLOW_REF").ok()?;
    let path: PathBuf =
        tree.root.join(Path::new(reference.split('@').next()?.splitn(3, '/').nth(2)?));
    let text = files::read_text(&path).ok()?;
    let step =
        regex!(r"(uses|run):.*mcpcheck").find(&text).or_else(|| regex!(r"mcpcheck").find(&text))?;
    Some(Location { file: tree.name_of(&path)?, line: files::line_at(&text, step.start()) })
}
