//! What to vary in a call that worked, one thing at a time, the most telling first.

use serde_json::{Value, json};

use super::arguments::Builder;
use super::harmless::Parameter;
use super::parameters::Slot;
use super::plan::{Plan, asks_to_wait};
use super::pool::{Candidate, FAIR, Pool, singulars};
use super::{harvest, policy};
use crate::classify::parameter::Role;
use crate::classify::result::Records;
use crate::model::answer::Answer;
use crate::model::evidence::{Call, Link, Trial, Variation, plain};
use crate::util::json;
use crate::util::text::{among, regex, words};

/// Cursors that say that no page follows.
const END_MARKS: &str = "0 0-0 -1 * end done null none false";
/// A text that no record holds, and one of the same form in three scripts.
const NONSENSE: &str = "qzxjv wkqzx";
const FOREIGN: &str = "Señora Привет 東京";
/// The most choices of one enum that are tried.
const CHOICES: usize = 12;

/// An experiment that is still to be run.
pub struct Proposal {
    pub trial: Trial,
    /// The control's arguments, unless the call that worked is the control.
    pub control: Option<Value>,
    pub varied: Value,
    pub link: Option<Link>,
}

struct Varier<'a, 'p> {
    plan: &'a Plan<'p>,
    base: &'a Call,
    records: Option<Records<'a>>,
    proposals: Vec<Proposal>,
}

pub fn of(plan: &Plan, base: &Call, pool: &Pool) -> Vec<Proposal> {
    let mut varier = Varier { plan, base, records: base.answer.records(), proposals: Vec::new() };
    // No optional argument is filled that could name a file or a host, run as code, or make the call wait.
    let slots: Vec<_> = plan
        .slots
        .iter()
        .filter(|slot| {
            !slot.is_place()
                && !slot.is_code()
                && !asks_to_wait(slot.name, slot.schema)
                && !slot.has_word("timeout time wait delay duration sleep")
        })
        .collect();
    slots.iter().for_each(|slot| varier.paging(slot));
    slots.iter().for_each(|slot| varier.filter(slot));
    slots.iter().for_each(|slot| varier.listed_text(slot, &pool.candidates(plan, slot)));
    slots
        .iter()
        .filter(|slot| takes_prose(slot, base))
        .take(2)
        .for_each(|slot| varier.non_ascii(slot));
    let (trial, varied) = (whole(Variation::Overlap), base.arguments.clone());
    varier.proposals.push(Proposal { trial, control: None, varied, link: None });
    slots.iter().for_each(|slot| varier.switch(slot));
    (0..CHOICES).for_each(|nth| slots.iter().for_each(|slot| varier.choice(slot, nth)));
    slots.iter().for_each(|slot| varier.offered(slot));
    varier.proposals
}

/// A trial that changes no parameter.
pub fn whole(variation: Variation) -> Trial {
    Trial {
        variation,
        parameter: String::new(),
        pointer: String::new(),
        value: Value::Null,
        others: Vec::new(),
    }
}

pub fn trial(plan: &Plan, slot: &Slot, variation: Variation, value: Value) -> Trial {
    let others = plan
        .slots
        .iter()
        .filter(|other| other.name != slot.name)
        .map(|other| other.name.to_owned());
    Trial {
        variation,
        parameter: slot.name.into(),
        pointer: slot.pointer(),
        value,
        others: others.collect(),
    }
}

/// Whether a slot takes any words at all.
fn takes_prose(slot: &Slot, base: &Call) -> bool {
    let is_plain =
        slot.is_text() && slot.flat.get("pattern").is_null() && slot.flat.get("format").is_null();
    is_plain
        && (slot.is_search()
            || slot.get(&base.arguments).is_some()
                && slot.has_word("text message content prompt question thought input sentence"))
}

impl Varier<'_, '_> {
    fn propose(
        &mut self,
        slot: &Slot,
        variation: Variation,
        value: Value,
    ) -> Option<&mut Proposal> {
        let varied = slot.set(&self.base.arguments, &value);
        let is_known = varied == self.base.arguments
            || self.proposals.iter().any(|known| known.varied == varied);
        let trial = trial(self.plan, slot, variation, value);
        let is_harmless = || {
            let parameter = Parameter::new(&self.plan.document, slot.name, slot.schema);
            parameter.allows(&trial.value, slot.get(&self.base.arguments).is_some())
        };
        (!is_known && self.plan.validator.is_valid(&varied) && is_harmless())
            .then(|| self.proposals.push_mut(Proposal { trial, control: None, varied, link: None }))
    }

    fn count(&self) -> usize {
        self.records.as_ref().map_or(0, |records| records.items.len())
    }

    fn paging(&mut self, slot: &Slot) {
        let number = |keyword| slot.flat.get(keyword).as_u64();
        let counts_other_things = regex!(r"(?i)\b(lines|line (offset|number)|characters?|chars?|bytes?|tokens|depth|pixels|seconds|days|hours|each|for every)\b").is_match(slot.description);
        let is_limit = slot.role == Some(Role::Limit)
            || matches!(&slot.words[..], [max, noun] if max == "max" && self.base.answer.data.as_ref().is_some_and(|data| data[noun].is_array()));
        if slot.role == Some(Role::Cursor) && slot.is_text()
            || slot.is_named("after afterid cursor")
        {
            return self.cursor(slot);
        } else if !slot.is_number() || counts_other_things || self.count() < 2 {
            return;
        }
        if is_limit {
            let fewest = number("minimum").unwrap_or(1).max(1);
            let is_given = slot.get(&self.base.arguments) == Some(&json!(fewest));
            self.propose(slot, Variation::Limit, (fewest.saturating_add(is_given.into())).into());
        } else if slot.role == Some(Role::Offset)
            && !regex!(r"(?i)time|date|epoch|year").is_match(slot.description)
        {
            // Counting may start at 0 or at 1.
            let first = number("default").or(number("minimum")).unwrap_or(1);
            self.propose(slot, Variation::Offset, first.saturating_add(1).into());
        } else if slot.role == Some(Role::Page) && self.says_more() {
            self.propose(
                slot,
                Variation::Offset,
                number("default").unwrap_or(1).saturating_add(1).into(),
            );
        }
    }

    /// Whether the result says that it is not the whole list.
    fn says_more(&self) -> bool {
        let total = regex!(r#"(?ia)(?:total[\w ]*"?:|\bof) *(\d{1,12})"#)
            .captures_iter(&self.base.answer.text);
        regex!(r#"(?i)(has_?(more|next\w*)"?: *true|next_?page"?: *\d|total_?pages"?: *([2-9]|\d\d)|page \d+ of ([2-9]|\d\d))"#).is_match(&self.base.answer.text)
            || total.filter_map(|groups| groups[1].parse::<usize>().ok()).any(|total| total > self.count())
    }

    fn cursor(&mut self, slot: &Slot) {
        let answer = &self.base.answer;
        if self.count() == 0 || is_the_last_page(answer) {
            return;
        }
        let is_cursor = |key: &str| {
            let key = singulars(key).concat();
            among(
                key.trim_start_matches("next").trim_start_matches("end"),
                crate::util::data::parameters::CURSORS,
            ) && key != "startcursor"
                || among(&key, "next nexttoken")
        };
        let in_data = answer.data.as_ref().and_then(|data| last_field(data, &is_cursor, 0));
        let in_text = || {
            harvest::of(answer, &Value::Null)
                .into_iter()
                .rfind(|found| is_cursor(&found.key))
                .map(|found| found.value)
        };
        // A scan starts at the cursor with which it ends.
        let is_the_start = |cursor: &Value| {
            let start = slot.get(&self.base.arguments).unwrap_or(slot.flat.get("default"));
            plain(cursor) == plain(start) || among(&plain(cursor).to_lowercase(), END_MARKS)
        };
        let cursor = in_data.or_else(|| in_text().filter(|_| answer.data.is_none()));
        if let Some(cursor) = cursor.filter(|cursor| !is_the_start(cursor)) {
            let value = if slot.is_text() { plain(&cursor).into() } else { cursor };
            let link = Link::data(slot.name, value.clone());
            if let Some(proposal) = self.propose(slot, Variation::Cursor, value) {
                proposal.link = Some(link);
            }
        }
    }

    /// What each record has in the field of this name, if all have it.
    fn column(&self, name: &[String]) -> Option<Vec<&Value>> {
        let records = self.records.as_ref().filter(|records| records.items.len() > 1)?;
        let field = |record| {
            json::members(record).find(|(key, _)| singulars(key) == name).map(|(_, value)| value)
        };
        records.items.iter().map(field).collect()
    }

    /// The field by which a slot says that it keeps or drops records, by equality.
    fn filtered_column(&self, slot: &Slot) -> Option<Vec<&Value>> {
        let is_no_equality = regex!(
            r"(?i)\b(sort|order|group|rank|boost|prefer|highlight|minimum|maximum|threshold|at (least|most)|or (higher|above|more|lower|below|later)|and above|up to|also)"
        );
        let name: Vec<_> =
            singulars(slot.name).into_iter().filter(|word| !among(word, "filter by")).collect();
        self.column(&name).filter(|_| {
            !is_no_equality.is_match(slot.description) && !slot.has_word("level severity")
        })
    }

    fn filter(&mut self, slot: &Slot) {
        let is_given = slot.get(&self.base.arguments).is_some();
        if self.count() < 2
            || !slot.choices().is_empty()
            || slot.role == Some(Role::Cursor) && slot.flat.get("format").is_null()
        {
            return;
        }
        let by_field = self.filtered_column(slot).filter(|_| !is_given).and_then(|column| {
            let excludes_some = |own: &&&Value| {
                column
                    .iter()
                    .any(|other| !plain(other).to_lowercase().contains(&plain(own).to_lowercase()))
            };
            let is_fit = |own: &&&Value| {
                own.is_string()
                    || own.is_i64()
                    || own.is_boolean()
                        && **own == true
                        && regex!(r"(?i)\bonly\b|filter").is_match(slot.description)
            };
            column.iter().filter(is_fit).find(excludes_some).map(|value| (*value).clone())
        });
        let says_it_filters = slot.is_text() && !is_given && !slot.has_word("sort order fields include exclude format")
            && slot.flat.get("format").is_null()
            && regex!(r"(?i)^\W*(optional\W+)?(filter (\w+ )?(by|on|to)|(keep|return|show|list|include) only|only (return|show|list|include))").is_match(slot.description);
        let searches = slot.is_search() || says_it_filters && !is_about_time(slot);
        let value = by_field
            .filter(policy::is_harmless)
            .or_else(|| self.bound(slot))
            .or_else(|| searches.then(|| self.other_query(slot)).flatten());
        if let Some(value) = value
            && let Some(proposal) = self.propose(slot, Variation::Filter, value.clone())
        {
            let is_made_up = value == NONSENSE || value.is_boolean() || is_about_time(slot);
            let is_listed = is_made_up || slot.choices().contains(&value);
            proposal.link = (!is_listed).then(|| Link::data(slot.name, value));
        }
    }

    /// A query that must change the result. A search that ranks gives the same list for any two
    /// queries that match nothing, so one that matched nothing is followed by one that matches.
    fn other_query(&self, slot: &Slot) -> Option<Value> {
        let records = self.records.as_ref()?;
        if slot.get(&self.base.arguments).is_none_or(|given| records.hold(&plain(given))) {
            return Some(NONSENSE.into());
        }
        let (last, others) = records.items.split_last()?;
        let others = Value::from(others).to_string().to_lowercase();
        let fields = json::members(last).filter(|(key, _)| among(key, "name title label"));
        let text = fields.map(|(_, value)| value).chain([last]).find_map(Value::as_str)?;
        let own = words(text).into_iter().find(|word| word.len() > 2 && !others.contains(word));
        own.map(Value::from).filter(policy::is_harmless)
    }

    /// A bound on a date or a number that some of the records are outside.
    fn bound(&self, slot: &Slot) -> Option<Value> {
        let (is_lower, is_upper) = (
            slot.has_word("min minimum since after from start"),
            slot.has_word("max maximum until before to end"),
        );
        if is_lower == is_upper {
            return None;
        } else if slot.is_number() {
            let name: Vec<_> = singulars(slot.name)
                .into_iter()
                .filter(|word| !among(word, "min max minimum maximum"))
                .collect();
            let mut numbers: Vec<_> =
                self.column(&name)?.into_iter().filter(|value| value.is_number()).collect();
            numbers.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
            let (least, most) = (*numbers.first()?, *numbers.last()?);
            return (least != most).then(|| if is_lower { most } else { least }.clone());
        }
        let has_dates = self
            .records
            .as_ref()?
            .items
            .iter()
            .all(|item| regex!(r"\b20\d\d-\d\d-\d\d").is_match(&item.to_string()));
        let day = if is_lower { "2098-01-15" } else { "1972-01-15" };
        let is_day = slot.flat.get("format") == "date"
            || slot.description.contains("YYYY-MM-DD") && !slot.description.contains("HH");
        (has_dates && is_about_time(slot))
            .then(|| if is_day { day.to_owned() } else { format!("{day}T12:00:00Z") }.into())
    }

    /// Looks for one listed value in ASCII, and for its neighbour outside ASCII.
    fn listed_text(&mut self, slot: &Slot, candidates: &[Candidate]) {
        let is_ascii = |own: &Candidate| plain(&own.link.value).is_ascii();
        let is_used = slot.is_search() || slot.get(&self.base.arguments).is_some();
        // An arrow or a dash is a result's layout, and no part of what it lists.
        let is_foreign = |own: &Candidate| {
            plain(&own.link.value).contains(|c: char| c.is_alphabetic() && !c.is_ascii())
        };
        let Some(foreign) = candidates
            .iter()
            .find(|own| is_used && own.fit >= FAIR && own.link.from.is_some() && is_foreign(own))
        else {
            return;
        };
        let neighbour = candidates.iter().find(|own| {
            own.key == foreign.key && own.link.from == foreign.link.from && is_ascii(own)
        });
        let text = plain(&foreign.link.value);
        let word = text
            .split(' ')
            .find(|word| slot.is_search() && word.len() > 2 && word.is_ascii())
            .map(Value::from);
        let Some(control) = neighbour.map(|own| own.link.value.clone()).or(word) else { return };
        let control = slot.set(&self.base.arguments, &control);
        let varied = slot.set(&self.base.arguments, &foreign.link.value);
        if self.plan.validator.is_valid(&varied) {
            let trial = trial(self.plan, slot, Variation::ListedText, foreign.link.value.clone());
            self.proposals.push(Proposal {
                trial,
                control: Some(control),
                varied,
                link: Some(foreign.link.clone()),
            });
        }
    }

    fn non_ascii(&mut self, slot: &Slot) {
        let control = slot.set(&self.base.arguments, &NONSENSE.into());
        if let Some(proposal) =
            self.propose(slot, Variation::NonAscii { control: NONSENSE.into() }, FOREIGN.into())
        {
            proposal.control = Some(control);
        }
    }

    /// Tries the other value of a boolean.
    fn switch(&mut self, slot: &Slot) {
        if slot.flat.kind() == "boolean" {
            let default = slot.flat.get("default").as_bool().unwrap_or(false);
            self.propose(slot, Variation::Offered { is_filter: false }, (!default).into());
        }
    }

    fn choice(&mut self, slot: &Slot, nth: usize) {
        // Of a long list, the ends are the likeliest to have been added or retired.
        let choices = slot.choices();
        let at = if choices.len() > CHOICES && nth >= CHOICES / 2 {
            choices.len() + nth - CHOICES
        } else {
            nth
        };
        let Some(choice) =
            choices.get(at).filter(|choice| !choice.is_null() && policy::is_harmless(choice))
        else {
            return;
        };
        let is_wide = choice.as_str().is_some_and(|text| {
            among(&text.to_lowercase(), "all any both none default auto * active")
        });
        let is_other_choice = |value: &&Value| *value != choice && choices.contains(value);
        let is_filter = !is_wide
            && self.filtered_column(slot).is_some_and(|column| column.iter().any(is_other_choice));
        self.propose(slot, Variation::Offered { is_filter }, choice.clone());
    }

    /// Sends the default and a limit's maximum, or else any valid value for an optional parameter.
    fn offered(&mut self, slot: &Slot) {
        let (default, most) = (slot.flat.get("default"), slot.flat.get("maximum"));
        if !default.is_null()
            && !default.is_object()
            && !default.is_array()
            && policy::is_harmless(default)
        {
            self.propose(slot, Variation::Offered { is_filter: false }, default.clone());
        }
        if slot.role == Some(Role::Limit) && most.as_u64().is_some_and(|most| most <= 1_000) {
            self.propose(slot, Variation::Offered { is_filter: false }, most.clone());
        }
        let is_untried = slot.get(&self.base.arguments).is_none()
            && !self.proposals.iter().any(|known| known.trial.pointer == slot.pointer());
        let value = Builder::one(&self.plan.document, slot.name, slot.schema)
            .filter(|_| is_untried && slot.role != Some(Role::Cursor));
        let value = value.map(|value| if slot.is_list { value[0].clone() } else { value });
        if let Some(value) = value.filter(|_| slot.is_text() || slot.is_number()) {
            self.propose(slot, Variation::Optional, value);
        }
    }
}

/// Whether a result says, outside its records, that no page follows.
fn is_the_last_page(answer: &Answer) -> bool {
    let says_so = |(key, value): (&String, &Value)| {
        let key = words(key);
        let has = |list| key.iter().any(|word| among(word, list));
        match value {
            Value::Bool(true) => has("complete completed finished done last exhausted"),
            Value::Null => {
                has("next") && key.last().is_some_and(|last| among(last, "next cursor token"))
            }
            _ => false,
        }
    };
    let outer = || answer.data.iter().flat_map(json::members);
    outer().chain(outer().flat_map(|(_, value)| json::members(value))).any(says_so)
        || regex!(r#"(?i)has_?(more|next\w*)"?: *false"#).is_match(&answer.text)
}

fn is_about_time(slot: &Slot) -> bool {
    slot.flat.get("format").as_str().is_some_and(|format| format.starts_with("date"))
        || regex!(r"ISO.?8601|YYYY-MM-DD|RFC.?3339|ISO (date|time)").is_match(slot.description)
}

/// The last field outside any list whose key is wanted.
fn last_field(data: &Value, is_wanted: &impl Fn(&str) -> bool, depth: usize) -> Option<Value> {
    let own = |(key, value): (&String, &Value)| match value {
        Value::Object(_) if depth < 3 => last_field(value, is_wanted, depth + 1),
        _ => Some(value.clone())
            .filter(|_| is_wanted(key) && (json::filled(value).is_some() || value.is_u64())),
    };
    json::members(data).filter_map(own).last()
}
