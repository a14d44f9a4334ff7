//! The values that have been learnt, and how well each fits a parameter.

use std::path::Path;

use serde_json::Value;

use super::harvest::{self, Found};
use super::parameters::Slot;
use super::plan::Plan;
use super::{plain_files, policy};
use crate::classify::parameter::Role;
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Link, plain};
use crate::util::json;
use crate::util::secrets::holds_a_secret;
use crate::util::text::{among, has_word, singular, words};

/// How well a value fits, from a wild guess to no doubt.
pub const GUESS: u32 = 20;
pub const FAIR: u32 = 50;
pub const LIKELY: u32 = 70;
const SURE: u32 = 90;

const IDS: &str = "id uuid guid uid identifier";
const KEYS: &str = "key code slug number handle ref sha hash";
const NAMES: &str = "name title label";
/// Words of a tool's name that do not say what it is about.
const FILLER: &str = "get list read search find fetch show describe view lookup retrieve browse query all by for of my the \
    detail info available recent";
const MOST: usize = 20_000;

struct Learnt {
    found: Found,
    /// The words of its key, and of what its record is. All are singular.
    key: Vec<String>,
    nouns: Vec<String>,
    /// The call that gave it, and that call's tool.
    from: Option<(usize, String)>,
    /// It was an argument of that call, and not in its result.
    was_sent: bool,
}

#[derive(Default)]
pub struct Pool {
    values: Vec<Learnt>,
    /// How many of the record's calls have been read.
    read: usize,
    /// The full path of the server's working directory, if it runs here.
    pub folder: Option<String>,
}

pub struct Candidate {
    pub fit: u32,
    pub link: Link,
    /// The words of its key.
    pub key: Vec<String>,
    /// Its record within the result that gave it.
    pub record: usize,
}

pub fn singulars(text: &str) -> Vec<String> {
    words(text).iter().map(|word| singular(word)).collect()
}

/// What a tool's name says that it is about. In `list_repo_issues`, that is the last word.
fn subject_of(tool: &str) -> Vec<String> {
    let own = singulars(tool).into_iter().take_while(|word| !among(word, "by for in of from with"));
    own.filter(|word| !among(word, FILLER)).collect()
}

impl Pool {
    /// `cwd` is empty for a server that does not run here.
    pub fn in_folder(cwd: &Path) -> Self {
        let folder = cwd.to_str().filter(|folder| !folder.is_empty()).map(str::to_owned);
        Self { folder, ..Self::default() }
    }

    /// Learns from the calls that were made since the last time.
    pub fn update(&mut self, calls: &[Call]) {
        for (index, call) in calls.iter().enumerate().skip(self.read) {
            let is_source = call.purpose.is_valid()
                && !call.purpose.is_experiment()
                && call.answer.worked()
                && !call.reads_file();
            let Some(result) = call.success().filter(|_| is_source) else { continue };
            let from = Some((index, call.tool.clone()));
            let sent = || json::members(&call.arguments);
            let folder = sent()
                .find(|(name, _)| among(&singulars(name).concat(), "path dir directory folder"));
            let folder =
                folder.and_then(|(_, folder)| folder.as_str()).filter(|folder| *folder != ".");
            for mut found in harvest::of(&call.answer, result) {
                // What a result only repeats of a guess is still a guess.
                if sent().any(|(_, value)| *value == found.value) {
                    continue;
                }
                let name = found.value.as_str().filter(|name| !name.contains('/'));
                if let Some(name) = name.filter(|_| found.is_folder.is_some()) {
                    let root = folder.map(|folder| format!("{}/", folder.trim_end_matches('/')));
                    found.value =
                        format!("{}{}{name}", root.unwrap_or_default(), found.within).into();
                }
                self.add(found, &call.tool, from.clone(), false);
            }
            let is_real = |name: &str| {
                call.purpose.is_given()
                    || call.exchange.links.iter().any(|link| link.parameter == name)
            };
            for (name, value) in sent()
                .filter(|(name, value)| is_real(name) && (value.is_string() || value.is_i64()))
            {
                self.add(Found::bare(name, value.clone()), &call.tool, from.clone(), true);
            }
        }
        self.read = calls.len();
    }

    /// Learns a value that came from a listing or a completion.
    pub fn add_named(&mut self, key: &str, value: Value) {
        self.add(Found::bare(key, value), "", None, true);
    }

    fn add(&mut self, found: Found, tool: &str, from: Option<(usize, String)>, was_sent: bool) {
        if self.values.len() < MOST && !holds_a_secret(&found.key, &plain(&found.value)) {
            let nouns =
                if found.parent.is_empty() { subject_of(tool) } else { singulars(&found.parent) };
            self.values.push(Learnt { key: singulars(&found.key), nouns, found, from, was_sent });
        }
    }

    /// The values that may fit a slot, the best first.
    pub fn candidates(&self, plan: &Plan, slot: &Slot) -> Vec<Candidate> {
        if slot.is_code()
            || !(slot.is_text() || slot.is_number())
            || matches!(slot.role, Some(Role::Host | Role::Email))
        {
            return Vec::new();
        }
        let wanted = Wanted::new(slot.name, slot.description, plan.tool);
        let others = self
            .values
            .iter()
            .filter(|learnt| learnt.from.as_ref().is_none_or(|(_, tool)| tool != plan.tool.name()));
        let rated = others.map(|learnt| match slot.role {
            Some(Role::File | Role::Folder) => (wanted.fit_as_path(learnt, slot), learnt),
            _ if slot.is_search() => (fit_as_search(learnt, &wanted), learnt),
            _ => (wanted.fit(learnt), learnt),
        });
        let is_path = matches!(slot.role, Some(Role::File | Role::Folder));
        let may_read = match slot.role {
            Some(Role::Folder) => !plain_files::takes_a_folder(plan.tool.name(), &slot.words),
            _ => is_path || plain_files::is_about_files(plan.tool) && !slot.is_search(),
        };
        best(rated, slot.name, may_read, |value| in_type(value, slot))
    }

    /// The values that may fit an argument of a prompt, or a variable of a template.
    pub fn candidates_for(&self, name: &str, description: &str, owner: &str) -> Vec<Candidate> {
        let owner = Tool::new(serde_json::json!({"name": owner}));
        let wanted = Wanted::new(name, description, &owner);
        let may_read = plain_files::is_about_files(&owner)
            || words(name).iter().any(|word| among(word, "file filename path"));
        best(
            self.values.iter().map(|learnt| (wanted.fit(learnt), learnt)),
            name,
            may_read,
            |value| Some(plain(value).into()),
        )
    }
}

/// `may_read` says that the tool may take the value for a file's name or id, and read that file.
fn best<'a>(
    rated: impl Iterator<Item = (u32, &'a Learnt)>,
    parameter: &str,
    may_read: bool,
    convert: impl Fn(&Value) -> Option<Value>,
) -> Vec<Candidate> {
    let mut rated: Vec<_> = rated.filter(|(fit, _)| *fit > 0).collect();
    rated.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    let mut candidates: Vec<Candidate> = Vec::new();
    for (fit, learnt) in rated.into_iter().take(200) {
        let Some(value) = convert(&learnt.found.value) else { continue };
        let is_safe = if learnt.is_id() || learnt.is_file() {
            !policy::names_real_host(&value) && policy::is_inert(&plain(&value))
        } else {
            policy::is_harmless(&value)
        };
        let file = learnt.file(may_read);
        if candidates.len() < 40
            && is_safe
            && file.is_none_or(plain_files::is_plain)
            && !candidates.iter().any(|known| known.link.value == value)
        {
            let from = learnt.from.as_ref().map(|(index, _)| *index);
            let link = Link {
                parameter: parameter.into(),
                value,
                from,
                pointer: learnt.found.pointer.clone(),
                is_sure: fit >= SURE && !learnt.was_sent,
                is_file: file.is_some(),
                is_data: true,
            };
            candidates.push(Candidate {
                fit,
                link,
                key: learnt.key.clone(),
                record: learnt.found.record,
            });
        }
    }
    candidates
}

fn in_type(value: &Value, slot: &Slot) -> Option<Value> {
    if slot.is_number() {
        plain(value).parse::<i64>().ok().map(Value::from)
    } else {
        Some(plain(value).into())
    }
}

impl Learnt {
    fn text(&self) -> &str {
        self.found.value.as_str().unwrap_or_default()
    }

    fn is_keyed(&self, list: &str) -> bool {
        self.key.last().is_some_and(|last| among(last, list))
    }

    fn is_id(&self) -> bool {
        self.is_keyed(IDS)
    }

    /// The name of the file that a tool would read if it were sent this value.
    fn file(&self, may_read: bool) -> Option<&str> {
        let is_uri_of_file = self.text().starts_with("file:");
        let is_name = self.key.is_empty() || self.is_keyed("name path file filename filepath");
        match &self.found.file_name {
            _ if self.is_file() || is_uri_of_file => Some(self.text()),
            _ if !may_read || self.found.is_folder == Some(true) => None,
            Some(name) => Some(name),
            None => is_name.then(|| self.text()),
        }
    }

    fn is_file(&self) -> bool {
        let may_be_path = self.key.is_empty() || self.is_keyed("name path file filename filepath");
        self.found.is_folder.map_or_else(
            || {
                may_be_path
                    && !self.text().contains("://")
                    && plain_files::has_an_ending(self.text())
            },
            |is_folder| !is_folder && may_be_path,
        )
    }
}

fn fit_as_search(learnt: &Learnt, wanted: &Wanted) -> u32 {
    let is_name =
        learnt.is_keyed(NAMES) || learnt.key.is_empty() || learnt.is_keyed("subject summary");
    let is_named_by_it = learnt
        .key
        .last()
        .is_some_and(|key| wanted.prose.contains(key) || wanted.subject.contains(key));
    match () {
        () if learnt.was_sent || learnt.is_id() || !learnt.text().contains(char::is_alphabetic) => {
            0
        }
        () if is_named_by_it => FAIR + 10,
        () if is_name => {
            FAIR + 5 * u32::from(learnt.nouns.iter().any(|noun| wanted.subject.contains(noun)))
        }
        () => GUESS,
    }
}

/// What a parameter asks for.
struct Wanted<'a> {
    /// The words of its name, such as "station" and "id".
    words: Vec<String>,
    /// The last of those, if it only says which field: an id, a key or a name.
    field: Option<String>,
    /// What it is the id or the name of.
    noun: Option<String>,
    subject: Vec<String>,
    description: &'a str,
    prose: Vec<String>,
    tool: &'a Tool,
}

impl<'a> Wanted<'a> {
    fn new(name: &str, description: &'a str, tool: &'a Tool) -> Self {
        let (words, subject, prose) =
            (singulars(name), subject_of(tool.name()), singulars(description));
        let is_field =
            |word: &&String| [IDS, KEYS, NAMES, "uri url"].iter().any(|list| among(word, list));
        let field = words.last().filter(is_field).cloned();
        let noun = words.iter().rfind(|word| !is_field(word) && *word != "or").cloned();
        let field = field.or_else(|| prose.iter().take(8).find(is_field).cloned());
        Self { words, field, noun, subject, description, prose, tool }
    }

    fn fit(&self, learnt: &Learnt) -> u32 {
        let is_told = learnt
            .from
            .as_ref()
            .is_some_and(|(_, tool)| tool.contains(['_', '-']) && has_word(self.description, tool));
        let (key_noun, key_field) = match &learnt.key[..] {
            [.., noun, field] => (Some(noun), Some(field)),
            key => (learnt.nouns.last(), key.last()),
        };
        let is_same_thing = match &self.noun {
            Some(noun) => key_noun == Some(noun),
            None => key_noun.is_some_and(|noun| self.subject.contains(noun)),
        };
        let is_same_field = key_field.is_some() && key_field == self.field.as_ref();
        let wants_id = self.field.as_ref().is_some_and(|field| among(field, IDS));
        let is_identifier = learnt.is_id() || learnt.is_keyed(KEYS);
        let is_alike = is_same_field || wants_id && learnt.is_id();
        match () {
            () if learnt.key == self.words && self.noun.is_some() => {
                if wants_id {
                    SURE + 10
                } else {
                    SURE - 5
                }
            }
            () if is_same_thing && is_alike => SURE + 5,
            () if is_told && is_alike && learnt.key.len() == 1 => SURE,
            () if learnt.key == self.words && learnt.is_keyed("uri") => LIKELY,
            () if (is_same_thing || is_told) && (is_identifier || learnt.key.is_empty()) => {
                LIKELY + 5
            }
            () if (is_same_thing || is_told) && learnt.is_keyed(NAMES) => {
                if wants_id {
                    GUESS
                } else {
                    LIKELY + 2
                }
            }
            () if self.noun.is_some() && learnt.key.last() == self.noun.as_ref() => FAIR + 10,
            () if is_alike
                && self.noun.as_ref().is_some_and(|noun| learnt.nouns.contains(noun)) =>
            {
                FAIR + 5
            }
            () if is_alike && self.noun.is_none() => FAIR,
            () if is_alike || wants_id && learnt.key.is_empty() => GUESS,
            () => 0,
        }
    }

    fn fit_as_path(&self, learnt: &Learnt, slot: &Slot) -> u32 {
        let text = learnt.text();
        let name = singulars(self.tool.name());
        let wants_folder = plain_files::takes_a_folder(self.tool.name(), &slot.words);
        let wants_file = slot.role == Some(Role::File)
            || !wants_folder && name.iter().any(|word| among(word, "file read document open cat"));
        if learnt.key == self.words && learnt.was_sent && !learnt.is_file() {
            FAIR + 10
        } else if learnt.is_file() && (wants_file || !wants_folder) {
            let ending =
                text.rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default();
            let prose = words(&format!(
                "{} {} {}",
                self.tool.name(),
                self.tool.description(),
                self.description
            ));
            let kinds = [
                ("image media picture", "png jpg jpeg gif webp"),
                ("word", "docx"),
                ("excel spreadsheet workbook", "xlsx"),
            ];
            let is_its_kind = kinds.iter().any(|(nouns, endings)| {
                among(&ending, endings) && prose.iter().any(|word| among(word, nouns))
            });
            let is_text = among(&ending, "txt md") || prose.contains(&ending);
            (if wants_file { LIKELY } else { FAIR })
                + 10 * u32::from(is_its_kind)
                + 5 * u32::from(is_text)
        } else if !wants_file
            && (learnt.found.is_folder == Some(true) || text.starts_with('/') && !learnt.is_file())
        {
            FAIR + u32::from(text.starts_with('/'))
        } else {
            0
        }
    }
}
