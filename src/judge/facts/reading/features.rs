//! What the reading model is told of a tool and of an argument: named numbers, mostly words.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use crate::classify::{effect, verbs};
use crate::judge::facts::ToolFacts;
use crate::judge::facts::clarity;
use crate::judge::facts::filler::own_words;
use crate::judge::facts::parameters::Parameter;
use crate::judge::facts::similarity::stems;
use crate::model::schema;
use crate::util::text::{clip, has_word, is_unspaced, regex, sentences, singular, words};
use crate::util::{json, parallel};

/// How many tools on each side, in the order of their names, count as a tool's siblings.
const REACH: usize = 64;
/// The letters of a word that are kept, so that its inflections fall together in any language.
const ROOT: usize = 5;

/// Sorted, so that a sum over them is the same on every run.
#[derive(Default, serde::Serialize)]
pub struct Features(pub BTreeMap<String, f64>);

impl Features {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn set(&mut self, name: impl Into<String>, value: impl Into<f64>) {
        let value = value.into();
        if value != 0.0 {
            self.0.insert(name.into(), value);
        }
    }

    /// A count, on a scale on which the first few matter most.
    fn count(&mut self, name: &str, count: usize) {
        self.set(name, (count.min(60) as f64).ln_1p() / 2.0);
    }

    /// A set of words. Each weighs less in a long text, so that length alone proves nothing.
    fn bag(&mut self, prefix: &str, bag: &Bag) {
        let weight = (6.0 / bag.len().max(6) as f64).powf(0.25);
        bag.iter().for_each(|word| self.set(format!("{prefix}:{word}"), weight));
    }

    /// The marks with which prose in any language shows examples, lists and code.
    fn shape(&mut self, prefix: &str, text: &str) {
        let of = |marks: &[char]| text.matches(marks).count();
        self.count(&format!("{prefix}#commas"), of(&[',', '，', '、', ';', '|']).min(8));
        for (name, is_there) in [
            ("digit", text.contains(|c: char| c.is_ascii_digit())),
            ("quote", of(&['\'', '"', '`', '«', '“', '「']) > 1),
            ("bracket", of(&['(', '（']) > 0),
            ("brace", of(&['{', '[']) > 0),
            ("colon", of(&[':', '：']) > 0),
            ("slash", of(&['/']) > 0),
            ("capitals", regex!(r"(?a)\b[A-Z]{3,}").is_match(text)),
            ("identifier", regex!(r"[a-z]_[a-z]|[a-z][A-Z]").is_match(text)),
        ] {
            self.set(format!("{prefix}#{name}"), is_there);
        }
    }
}

type Bag = BTreeSet<String>;

fn root(word: &str) -> String {
    word.chars().take(ROOT).collect()
}

/// The roots of a text's words. In Chinese or Japanese, each pair of characters is a word.
fn bag(text: &str) -> Bag {
    let spaced = words(&text.replace(is_unspaced, " "));
    let spaced = spaced.iter().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    let chars: Vec<_> = text.chars().collect();
    let pairs = chars.windows(2).filter(|pair| pair.iter().all(|c| is_unspaced(*c)));
    spaced.map(|word| root(&singular(word))).chain(pairs.map(String::from_iter)).collect()
}

/// The same without small words, and with one word for synonyms: for comparing two texts.
fn topics(text: &str) -> Bag {
    bag(&stems(text).join(" "))
}

fn overlap(a: &Bag, b: &Bag) -> f64 {
    2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

/// A tool's words, worked out once.
struct Profile {
    /// Its description, which is empty if it says nothing.
    text: String,
    /// The same without its list of arguments.
    summary: String,
    name: Bag,
    said: Bag,
    opening: Bag,
    /// The words of its arguments' names and descriptions.
    arguments: Bag,
}

impl Profile {
    /// What the description says from its word for "returns" on.
    fn result(&self) -> String {
        let result = regex!(r"(?is)(\breturn|返回|возвра|верн).*").find(&self.summary);
        result.map_or(String::new(), |found| clip(found.as_str(), 240))
    }

    fn new(tool: &ToolFacts, boilerplate: &[&str]) -> Self {
        let text = if tool.says_nothing() { String::new() } else { clip(tool.description, 3_000) };
        let text = boilerplate.iter().fold(text, |text, sentence| text.replace(sentence, ""));
        let listed = tool.arguments().filter_map(|own| own.listed).filter(|own| own.len() > 3);
        let summary = listed.fold(text.clone(), |text, listed| text.replacen(listed, " ", 1));
        let arguments = tool.arguments().flat_map(|own| [own.name, own.meaning().unwrap_or("")]);
        let arguments: Vec<_> = arguments.map(|text| clip(text, 200)).collect();
        Self {
            name: topics(&clip(tool.name, 200)),
            said: topics(&text),
            opening: topics(&clip(text.trim_start(), 160)),
            arguments: topics(&arguments.join(" ")),
            text,
            summary,
        }
    }
}

/// All the tools of a server, since a model reads them together.
pub struct Listing<'f, 'a> {
    tools: &'f [ToolFacts<'a>],
    instructions: String,
    profiles: Vec<Profile>,
    /// By an argument's name: the most that any tool says of it, and whether any shows a value.
    namesakes: HashMap<&'a str, (usize, bool)>,
    /// How many tools have each word in their name, and in their description.
    spread: [HashMap<String, usize>; 2],
}

impl<'f, 'a> Listing<'f, 'a> {
    pub fn new(tools: &'f [ToolFacts<'a>], instructions: Option<&str>) -> Self {
        let boilerplate = boilerplate(tools);
        let profiles = parallel::map(tools, |tool| Profile::new(tool, &boilerplate));
        let mut namesakes = HashMap::<_, (usize, bool)>::new();
        for argument in tools.iter().flat_map(ToolFacts::arguments) {
            let (prose, known) = (prose(argument), namesakes.entry(argument.name).or_default());
            known.0 = known.0.max(own_words(&prose, argument.name));
            known.1 |= argument.get("enum").is_some() || shows_an_example(&prose);
        }
        let mut spread = [HashMap::new(), HashMap::new()];
        for profile in &profiles {
            for (counts, bag) in spread.iter_mut().zip([&profile.name, &profile.said]) {
                bag.iter().for_each(|word| *counts.entry(word.clone()).or_default() += 1);
            }
        }
        let instructions = clip(instructions.unwrap_or_default(), 8_000);
        Self { tools, instructions, profiles, namesakes, spread }
    }

    fn siblings(&self, index: usize) -> impl Iterator<Item = usize> {
        let end = self.tools.len().min(index + REACH + 1);
        (index.saturating_sub(REACH)..end).filter(move |other| *other != index)
    }

    fn cites_a_sibling(&self, index: usize, text: &str) -> bool {
        let names = self.siblings(index).map(|other| self.tools[other].name);
        names.filter(|name| name.len() > 5).any(|name| has_word(text, name))
    }

    /// Whether the description goes on from "returns" to a list.
    pub fn tells_of_its_result(&self, index: usize) -> bool {
        let result = self.profiles[index].result();
        own_words(&result, self.tools[index].name) >= 5 && result.contains([',', '，', '、'])
    }

    /// Whether the schema or the prose shows an argument's values, or names the tool that gives them.
    pub fn shows_what_to_send(&self, index: usize, argument: &Parameter) -> bool {
        let prose = prose(argument);
        ["enum", "format", "pattern", "examples", "properties"]
            .iter()
            .any(|keyword| argument.get(keyword).is_some())
            || argument.has_type("boolean")
            || shows_an_example(&prose)
            || self.cites_a_sibling(index, &prose)
    }

    pub fn of_tool(&self, index: usize) -> Features {
        let (tool, own) = (&self.tools[index], &self.profiles[index]);
        let mut features = Features::default();
        let name = words(&clip(tool.name, 200));
        let verb = verbs::of_name(tool.name).or_else(|| verbs::of_description(&own.text));
        features.set(format!("verb:{}", verb.map_or("", |claim| claim.verb)), true);
        features.set(format!("last:{}", root(name.last().map_or("", String::as_str))), true);
        features.set("#plural", name.last().is_some_and(|last| singular(last) != *last));
        features.bag("name", &bag(&name.join(" ")));
        features.bag("says", &bag(&own.summary));
        features.bag("takes", &tool.arguments().flat_map(|own| bag(own.name)).collect());
        features.shape("says", &own.summary);
        features.count("#name", name.len());
        features.count("#words", own_words(&own.summary, tool.name));
        features.set("#silent", own.text.is_empty());
        features.set("#writes", effect::of(tool.tool).is_some());
        features.count("#arguments", tool.arguments().count());
        let bare = tool.arguments().filter(|own| own.prose().next().is_none());
        features.count("#bare", bare.count());
        features.count("#siblings", self.tools.len() - 1);
        features.set("#cites", self.cites_a_sibling(index, &own.text));

        let result = own.result();
        features.count("#result", own_words(&result, tool.name));
        features.shape("result", &result);
        features.bag("result", &bag(&result));
        let fields = output_fields(tool);
        features.set("#output", fields > 1);
        features.count("#fields", fields);

        let nearest = |of: fn(&Profile) -> &Bag| {
            let alike =
                self.siblings(index).map(|other| overlap(of(own), of(&self.profiles[other])));
            alike.fold(0.0, f64::max)
        };
        let [name, said] = [nearest(|own| &own.name), nearest(|own| &own.opening)];
        features.set("#like-name", name * name);
        features.set("#like-prose", said * said);
        features.set("#like-both", name * said);
        features.set("#same-name", name > 0.99);
        features.set("#like-arguments", nearest(|own| &own.arguments) * name);
        features
    }

    pub fn of_argument(&self, index: usize, argument: &Parameter) -> Features {
        let (tool, own) = (&self.tools[index], &self.profiles[index]);
        let mut features = Features::default();
        let (name, prose) = (words(&clip(argument.name, 100)), prose(argument));
        let head = root(&singular(name.last().map_or("", String::as_str)));
        let kinds = argument.layers.iter().flat_map(|layer| schema::types(layer));
        let kind = kinds.into_iter().find(|kind| *kind != "null").unwrap_or("any");
        let said = own_words(&prose, &format!("{} {}", tool.name, argument.name));
        let has_example = shows_an_example(&prose);
        let state = match said {
            _ if clarity::shows_values(argument) => "schema",
            _ if has_example => "example",
            0..=1 => "bare",
            _ => "prose",
        };
        for feature in [
            format!("head:{head}"),
            format!("head:{head}:{state}"),
            format!("head:{head}:{kind}"),
            format!("type:{kind}:{state}"),
            format!("state:{state}"),
            format!("whole:{}", name.join("_")),
        ] {
            features.set(feature, true);
        }
        features.bag("word", &bag(&name.join(" ")));
        features.bag("prose", &bag(&prose));
        features.bag("of", &own.name);
        features.shape("prose", &prose);
        features.shape("tool", &own.summary);
        features.count("#said", said);
        features.count("#tool-said", own_words(&own.summary, tool.name));
        features.set("#undescribed", prose.is_empty());
        features.set("#one-word", name.len() == 1);
        features.set("#required", tool.tool.requires(argument.name));
        let items = argument.get("items").unwrap_or(&Value::Null);
        for keyword in ["enum", "format", "pattern", "properties", "maximum"] {
            let is_there = argument.get(keyword).or(items.get(keyword)).is_some();
            features.set(format!("has:{keyword}"), is_there);
        }
        features.set("has:default", argument.get("default").is_some_and(|own| !own.is_null()));
        features.set("#open-items", items["type"] == "object" && items["properties"].is_null());
        features.set("#documented", clarity::documents(&own.text, argument.name));
        features.set("#instructed", has_word(&self.instructions, argument.name));
        features.set("#prose-cites", self.cites_a_sibling(index, &prose));
        features.set("#tool-cites", self.cites_a_sibling(index, &own.text));

        let (most, is_shown) = self.namesakes.get(argument.name).copied().unwrap_or_default();
        features.count("#said-elsewhere", most.saturating_sub(said));
        features.set("#shown-elsewhere", is_shown && !has_example);
        // An id comes from a tool that is about the same thing, and that can do without one.
        let mut thing = topics(argument.name);
        thing.remove(&head);
        let thing = if thing.is_empty() { &own.name } else { &thing };
        let is_source = |of: fn(&Profile) -> &Bag| {
            self.siblings(index).any(|other| {
                !self.tools[other].tool.requires(argument.name)
                    && of(&self.profiles[other]).intersection(thing).any(|word| word != "get")
            })
        };
        let source = match () {
            () if is_source(|own| &own.name) => "named",
            () if is_source(|own| &own.said) => "said",
            () => "none",
        };
        let has_search =
            self.siblings(index).any(|other| self.profiles[other].name.contains("searc"));
        features.set(format!("source:{source}:{head}"), true);
        features.set(format!("search:{has_search}:{head}"), true);
        features
    }

    /// How well the description of tool `text` fits tool `subject`: by its name, and by its arguments.
    fn fit(&self, text: usize, subject: usize) -> [f64; 2] {
        let (text, subject) = (&self.profiles[text], &self.profiles[subject]);
        let rarity = |side: usize, word: &String| {
            1.0 / self.spread[side].get(word).copied().unwrap_or(1) as f64
        };
        let is_said = |word: &String| {
            0.5 * (f64::from(text.opening.contains(word)) + f64::from(text.said.contains(word)))
        };
        let whole: f64 = subject.name.iter().map(|word| rarity(0, word)).sum();
        let named: f64 = subject.name.iter().map(|word| rarity(0, word) * is_said(word)).sum();
        let shared = subject.arguments.intersection(&text.said).map(|word| rarity(1, word));
        let size = (subject.arguments.len() * text.said.len()).max(1) as f64;
        [named / whole.max(0.01), 2.0 * shared.sum::<f64>() / size.sqrt()]
    }

    /// The sibling that a tool's description fits best, with the signs that it belongs there.
    pub fn of_placement(&self, index: usize) -> Option<(usize, Features)> {
        let total = |other: usize| self.fit(index, other).iter().sum::<f64>();
        let others = self.siblings(index).map(|other| (total(other), other));
        let (best, other) = others.max_by(|a, b| a.0.total_cmp(&b.0))?;
        // A name of one word is too often said in passing, or explained in other words.
        if best <= total(index)
            || [index, other].iter().any(|own| self.profiles[*own].name.len() < 2)
        {
            return None;
        }
        let rivals = self.siblings(index).map(|other| self.fit(other, index));
        let rival = rivals.max_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1])))?;
        let mut features = Features::default();
        for (name, [by_name, by_arguments]) in [
            ("own", self.fit(index, index)),
            ("other", self.fit(index, other)),
            ("others-own", self.fit(other, other)),
            ("rival", rival),
        ] {
            features.set(format!("fit:{name}:name"), by_name);
            features.set(format!("fit:{name}:arguments"), by_arguments);
        }
        Some((other, features))
    }
}

/// How many fields the output schema names. A generator's lone `result` says nothing.
fn output_fields(tool: &ToolFacts) -> usize {
    let nodes = tool.output.iter().flat_map(|output| &output.document.nodes);
    nodes.map(|node| json::members(&node.value["properties"]).count()).sum()
}

/// The sentences that nearly every tool has, and that so tell of none.
fn boilerplate<'a>(tools: &[ToolFacts<'a>]) -> Vec<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for tool in tools {
        let own: BTreeSet<_> = sentences(tool.description).take(40).map(str::trim).collect();
        own.into_iter().for_each(|sentence| *counts.entry(sentence).or_default() += 1);
    }
    counts.retain(|sentence, count| {
        sentence.len() > 12 && *count >= 3 && 4 * *count >= 3 * tools.len()
    });
    counts.into_keys().collect()
}

fn prose(argument: &Parameter) -> String {
    clip(&argument.prose().collect::<Vec<_>>().join(" "), 600)
}

/// Whether prose shows a value or a list of them, in any language.
fn shows_an_example(prose: &str) -> bool {
    regex!(r#"\d|['"`«“].+['"`»”]|[(（:：].*[,，、/|]|[A-Z]{2}-[A-Z]{2}|e\.g"#).is_match(prose)
}
