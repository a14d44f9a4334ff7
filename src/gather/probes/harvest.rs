//! Picking values out of a result, each with the name under which it stood.

use serde_json::Value;

use super::plain_files::has_an_ending;
use crate::classify::result::item_of;
use crate::model::answer::Answer;
use crate::util::json;
use crate::util::text::{among, regex};

/// The most records of a list, and lines of a text, that are read.
const RECORDS: usize = 25;
const LINES: usize = 200;

#[derive(Debug, Default, PartialEq)]
pub struct Found {
    pub key: String,
    /// The key of the object or list that holds its record; empty at the top of a result.
    pub parent: String,
    pub value: Value,
    /// Where it stood, if the result is JSON.
    pub pointer: Option<String>,
    /// The same for the values of one record.
    pub record: usize,
    /// Its record says that it is a folder, or that it is a file.
    pub is_folder: Option<bool>,
    /// The folders of a tree that hold its record, such as `docs/old/`.
    pub within: String,
    /// The name of the file that its record describes, if it describes one.
    pub file_name: Option<String>,
}

impl Found {
    /// A value that belongs to no record.
    pub fn bare(key: &str, value: Value) -> Self {
        Self { key: key.into(), value, ..Self::default() }
    }
}

#[derive(Default)]
struct Harvest {
    found: Vec<Found>,
    pointer: Option<String>,
    record: usize,
    is_folder: Option<bool>,
    within: String,
    file_name: Option<String>,
}

pub fn of(answer: &Answer, result: &Value) -> Vec<Found> {
    let mut harvest = Harvest::default();
    match &answer.data {
        Some(data) => harvest.data(data, "", "", 0),
        None => harvest.text(&answer.text),
    }
    harvest.pointer = None;
    for block in json::items(&result["content"]).iter().take(RECORDS) {
        [&block["uri"], &block["resource"]["uri"]]
            .into_iter()
            .for_each(|uri| harvest.add("uri", "", uri.clone()));
    }
    harvest.found
}

impl Harvest {
    fn add(&mut self, key: &str, parent: &str, value: Value) {
        let is_short = |text: &str| (1..=300).contains(&text.trim().len()) && !text.contains('\n');
        if self.found.len() < 1_000 && (value.is_i64() || value.as_str().is_some_and(is_short)) {
            let (key, parent) = (key.to_owned(), parent.to_owned());
            self.found.push(Found {
                key,
                parent,
                value,
                pointer: self.pointer.clone(),
                record: self.record,
                is_folder: self.is_folder,
                within: self.within.clone(),
                file_name: self.file_name.clone(),
            });
        }
    }

    fn next_record(&mut self, kind: &str) {
        self.record += 1;
        self.file_name = None;
        self.is_folder = match kind.to_lowercase().as_str() {
            "dir" | "directory" | "folder" | "tree" => Some(true),
            "file" | "blob" => Some(false),
            _ => None,
        };
    }

    fn data(&mut self, value: &Value, pointer: &str, parent: &str, depth: usize) {
        match value {
            _ if depth > 5 => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate().take(RECORDS) {
                    self.data(item, &format!("{pointer}/{index}"), parent, depth + 1);
                }
            }
            Value::Object(members) => {
                self.next_record(
                    value["type"].as_str().or(value["kind"].as_str()).unwrap_or_default(),
                );
                let names = ["path", "name", "filename", "title"].map(|key| value[key].as_str());
                let is_file = |name: &&str| self.is_folder == Some(false) || has_an_ending(name);
                self.file_name = names.into_iter().flatten().find(is_file).map(String::from);
                let (nested, scalars): (Vec<_>, Vec<_>) =
                    members.iter().partition(|(_, member)| member.is_array() || member.is_object());
                for (key, member) in scalars {
                    self.pointer = Some(json::child(pointer, key));
                    self.add(key, parent, member.clone());
                }
                let (outer, folder) = (self.within.len(), value["name"].as_str());
                match folder.filter(|_| self.is_folder == Some(true)) {
                    // A hidden folder holds a program's own files, not the user's.
                    Some(name) if name.starts_with('.') && name != "." => return,
                    // The root of a tree is the folder that was asked for.
                    Some(name) if depth > 0 => self.within += &format!("{name}/"),
                    _ => {}
                }
                for (key, member) in nested {
                    let is_wrapper = among(
                        key,
                        "data items results result records rows entries nodes edges node list values value content",
                    );
                    self.data(
                        member,
                        &json::child(pointer, key),
                        if is_wrapper { parent } else { key },
                        depth + 1,
                    );
                }
                self.within.truncate(outer);
            }
            scalar => {
                self.next_record("");
                self.pointer = Some(pointer.into());
                self.add("", parent, scalar.clone());
            }
        }
    }

    fn text(&mut self, text: &str) {
        let lines: Vec<_> = text.lines().take(LINES).collect();
        let mut columns: Vec<String> = Vec::new();
        for line in lines.iter().filter(|line| line.len() < 1_000) {
            let plain = line.replace("**", "").replace('`', "");
            let tagged = regex!(r"(?i)^\s*\[(file|dir)\] +(.+?)(?: {2,}.*)?$").captures(&plain);
            if let Some(groups) = tagged {
                self.next_record(&groups[1]);
                self.add("name", "", groups[2].into());
            } else if plain.starts_with('|') {
                let cells: Vec<_> = plain
                    .trim()
                    .trim_matches('|')
                    .split('|')
                    .map(|cell| cell.trim().to_owned())
                    .collect();
                self.next_record("");
                if columns.is_empty() {
                    columns = cells;
                } else if !plain.contains("--") && !plain.contains("| - ") {
                    columns
                        .iter()
                        .zip(cells)
                        .for_each(|(key, cell)| self.add(key, "", cell.into()));
                }
            } else if plain.trim().is_empty() {
                self.next_record("");
            } else {
                self.line(&plain);
            }
        }
    }

    fn line(&mut self, line: &str) {
        let item = item_of(line).or(line
            .trim()
            .strip_prefix('#')
            .map(|heading| heading.trim_start_matches(['#', ' '])));
        let body = item.unwrap_or(line).trim();
        let head = regex!(r" [(\[—–|-]|: |\t| {2,}|, ")
            .split(body)
            .next()
            .unwrap_or_default()
            .trim_matches(['[', ']', '#', '"']);
        let is_label = body[body.len().min(head.len())..].starts_with(':')
            && !head.contains(|c: char| c.is_ascii_digit());
        let is_bare = !body.contains(' ') && !body.ends_with(':');
        if (item.is_some()
            || is_bare
            || head.contains(|c: char| c.is_ascii_digit()) && !head.contains(' '))
            && !is_label
        {
            self.next_record("");
            self.add("", "", head.into());
        }
        for groups in regex!(r"(?a)([A-Za-z][\w-]*(?: [A-Za-z]+)?) ?(?:: +|=)([^,;|()\[\]]+)")
            .captures_iter(body)
        {
            let value = groups[2].trim();
            let is_word =
                regex!(r"(?i)(id|key|code|cursor|token|sha|hash|commit)$").is_match(&groups[1]);
            let value = if is_word {
                value.split(' ').next().unwrap_or_default().trim_end_matches('.')
            } else {
                value
            };
            self.add(&groups[1], "", value.trim_matches(['"', '\'']).into());
        }
        for uri in regex!(r#"(?a)\b[a-z][a-z0-9+-]*://[^\s"')\]]*[\w/]"#).find_iter(body) {
            self.add("uri", "", uri.as_str().into());
        }
        for groups in regex!(r"(?:^|[ (])#(\d{1,9})\b").captures_iter(body) {
            self.add("number", "", groups[1].into());
        }
    }
}

/// The values that an error or a description offers: those after "one of", and those in quotes.
pub fn offered_in(text: &str) -> Vec<String> {
    let listed = regex!(r"(?i)(?:one of|available|valid|allowed|supported|known|try|choose from)(?: \w+){0,2}(?::| are) +\[?([^\n\]]{1,300})").captures(text);
    let listed = listed.iter().flat_map(|groups| {
        let list = groups[1].split(". ").next().unwrap_or_default().trim_end_matches('.');
        list.split([',', '|'])
            .map(|item| {
                item.trim().trim_start_matches("or ").trim_matches(['"', '\'', '`']).to_owned()
            })
            .collect::<Vec<_>>()
    });
    let quoted = regex!(r#"(?a)(?:^|[ (\[])['"`]([\w][\w/:.+-]{0,60})['"`]"#)
        .captures_iter(text)
        .map(|groups| groups[1].to_owned());
    listed.chain(quoted).filter(|value| !value.is_empty()).take(3).collect()
}
