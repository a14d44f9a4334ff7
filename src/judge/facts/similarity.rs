//! Finds tools that an agent cannot tell apart, without comparing every pair.
//!
//! A description is the set of its words' character trigrams. A trigram weighs less the more
//! tools have it, which discounts boilerplate. Only tools that share a rare trigram are compared.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::ToolFacts;
use crate::util::text::{among, clip, is_unspaced, sentences, singular, words};

/// The weighted share of trigrams above which two descriptions say the same.
const ALIKE: f64 = 0.72;
/// How many of a description's rarest trigrams it is indexed under.
const KEYS: usize = 8;
/// How many earlier tools under the same trigram it is compared with.
const NEIGHBOURS: usize = 6;

const FILLER: &str = "a an the of to in on for from by with and or is are be it its this that as at tool use you your all \
    can will given specified specific provided";
/// Words that mark a second version of a tool without saying how it differs.
const NOISE: &str = "alt alternate alternative new old legacy copy other another ex extended plus advanced simple basic \
    v1 v2 v3 v4 2 3 info data tool";
const SYNONYMS: [&str; 7] = [
    "get fetch retrieve read load show view return obtain",
    "search find query lookup look",
    "delete remove erase destroy",
    "create add make insert",
    "update edit modify change",
    "run execute exec invoke",
    "list enumerate",
];

/// Two tools, by index, whose descriptions say the same.
pub struct Overlap {
    pub earlier: usize,
    pub later: usize,
}

/// One word for all the forms and synonyms of `word`.
fn stem(word: &str) -> String {
    let plain = singular(word);
    static HEADS: std::sync::LazyLock<HashMap<&str, &str>> = std::sync::LazyLock::new(|| {
        SYNONYMS
            .iter()
            .flat_map(|group| {
                group.split(' ').map(|word| (word, group.split(' ').next().unwrap_or(word)))
            })
            .collect()
    });
    HEADS.get(plain.as_str()).map_or(plain, |head| (*head).to_owned())
}

/// `text` with a space between a word in Latin letters and the Chinese or Japanese around it.
fn apart(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    let mut was_unspaced = false;
    for c in text.chars() {
        if is_unspaced(c) != was_unspaced {
            spaced.push(' ');
            was_unspaced = !was_unspaced;
        }
        spaced.push(c);
    }
    spaced
}

/// The stems of the words of `text` that carry meaning.
pub fn stems(text: &str) -> Vec<String> {
    static IGNORED: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| FILLER.split_ascii_whitespace().collect());
    words(&apart(text))
        .iter()
        .filter(|word| !IGNORED.contains(word.as_str()))
        .map(|word| stem(word))
        .collect()
}

struct Profile {
    /// The words of the name that tell it from another, sorted. A plural is one of them.
    name: Vec<String>,
    /// The words of the name, in order.
    spelling: Vec<String>,
    /// The stems of the description, in order.
    stems: Vec<String>,
    /// The words of the description, after the first, that are plurals.
    plurals: BTreeSet<String>,
    /// Sorted.
    trigrams: Vec<u64>,
    /// It says that it is another tool's second name, or on its way out.
    is_alias: bool,
}

impl Profile {
    fn new(tool: &ToolFacts) -> Self {
        let description = if tool.filler.is_some() { "" } else { tool.description };
        let stems = stems(&clip(description, 4_000));
        let mut trigrams = Vec::new();
        for word in &stems {
            let padded: Vec<u64> =
                [' '].into_iter().chain(word.chars()).chain([' ']).map(u64::from).collect();
            trigrams
                .extend(padded.windows(3).map(|three| three[0] << 42 | three[1] << 21 | three[2]));
        }
        trigrams.sort_unstable();
        trigrams.dedup();
        let telling = words(tool.name).into_iter().filter(|word| !among(word, NOISE));
        let mut name: Vec<_> =
            telling.map(|word| if singular(&word) == word { stem(&word) } else { word }).collect();
        name.sort();
        let opening = words(&clip(tool.description, 200)).into_iter().skip(1);
        let plurals = opening.filter(|word| singular(word) != *word).collect();
        let is_alias = tool.is_alias();
        Self { name, plurals, spelling: words(tool.name), stems, trigrams, is_alias }
    }

    /// Whether the two are a family, such as create_entities and create_relations: the names
    /// differ by an object or a verb, and the descriptions by more than a copy's would.
    fn is_sibling_of(&self, other: &Self, is_template: bool) -> bool {
        let singulars =
            |profile: &Self| profile.name.iter().map(|word| stem(word)).collect::<Vec<_>>();
        if self.stems == other.stems {
            // One gets an incident, and the other incidents.
            return self.name != other.name
                && (singulars(self) == singulars(other)
                    || self.plurals != other.plurals
                    || self.is_told_by_name_from(other, is_template));
        }
        let [own, theirs] =
            [self, other].map(|profile| profile.stems.iter().collect::<BTreeSet<_>>());
        if self.name == other.name {
            let [a, b] =
                [self, other].map(|profile| profile.spelling.iter().collect::<BTreeSet<_>>());
            return a == b && own == theirs;
        }
        // A suffix that neither description explains, on a description that adds nothing.
        let (shorter, longer) =
            if self.spelling.len() < other.spelling.len() { (self, other) } else { (other, self) };
        let suffix = longer.spelling.strip_prefix(&shorter.spelling[..]);
        let is_explained = |word: &String| word == "all" || longer.stems.contains(&stem(word));
        let is_unexplained = suffix.is_some_and(|suffix| !suffix.iter().any(is_explained));
        !(is_unexplained && longer.stems.iter().all(|word| shorter.stems.contains(word)))
    }

    /// Whether the names settle the choice between two tools with one description. They do not if
    /// the description is plainly that of only one, or if it was copied just once.
    fn is_told_by_name_from(&self, other: &Self, is_template: bool) -> bool {
        let [own, theirs] = [(self, other), (other, self)].map(|(one, another)| {
            let shared: Vec<_> = another.name.iter().map(|word| stem(word)).collect();
            let telling = one.name.iter().map(|word| stem(word));
            telling
                .filter(|word| !shared.contains(word) && !among(word, "get list all"))
                .collect::<Vec<_>>()
        });
        let is_said = |word: &String| self.stems.contains(word);
        let is_copy_of = |right: &[String], wrong: &[String]| {
            !right.is_empty()
                && right.iter().all(is_said)
                && !wrong.is_empty()
                && !wrong.iter().any(is_said)
        };
        if is_copy_of(&own, &theirs) || is_copy_of(&theirs, &own) {
            return false;
        }
        let root = |word: &String| stem(word).chars().take(6).collect::<String>();
        let is_readable =
            self.name.iter().any(|word| self.stems.iter().any(|said| root(said) == root(word)));
        // A prefix or a suffix may explain nothing, but a whole phrase does.
        let has_a_phrase = own.len().max(theirs.len()) > 2;
        is_template || has_a_phrase || is_readable && own.is_empty() == theirs.is_empty()
    }
}

pub fn overlaps(tools: &[ToolFacts]) -> Vec<Overlap> {
    let profiles = crate::util::parallel::map(tools, Profile::new);
    let mut spread: HashMap<u64, usize> = HashMap::new();
    for trigram in profiles.iter().flat_map(|profile| &profile.trigrams) {
        *spread.entry(*trigram).or_default() += 1;
    }
    let weights: Vec<Vec<f64>> = profiles
        .iter()
        .map(|profile| {
            profile
                .trigrams
                .iter()
                .map(|trigram| 1.0 / (spread[trigram].max(2) as f64 - 1.0).sqrt())
                .collect()
        })
        .collect();

    let mut copies: HashMap<&[String], usize> = HashMap::new();
    for profile in &profiles {
        *copies.entry(&profile.stems).or_default() += 1;
    }

    let mut index: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    let mut overlaps = Vec::new();
    for (later, profile) in profiles.iter().enumerate() {
        let mut keys: Vec<_> = profile
            .trigrams
            .iter()
            .map(|trigram| (spread[trigram], *trigram))
            .filter(|(spread, _)| *spread > 1)
            .collect();
        keys.sort_unstable();
        let mut candidates = BTreeSet::new();
        for (_, key) in keys.into_iter().take(KEYS) {
            let bucket = index.entry(key).or_default();
            candidates.extend(bucket.iter().rev().take(NEIGHBOURS).copied());
            bucket.push(later);
        }
        for earlier in
            candidates.into_iter().filter(|earlier| tools[*earlier].name != tools[later].name)
        {
            let other = &profiles[earlier];
            let likeness =
                dice((&profile.trigrams, &weights[later]), (&other.trigrams, &weights[earlier]));
            let is_template = || copies[&profile.stems[..]] > 2;
            let is_documented =
                (profile.is_alias || other.is_alias) && profile.stems != other.stems;
            if likeness >= ALIKE
                && !is_documented
                && !profile.is_sibling_of(other, is_template())
                && !are_told_apart(&tools[earlier], &tools[later])
            {
                overlaps.push(Overlap { earlier, later });
            }
        }
    }
    overlaps
}

/// Whether the agent has no choice to make, or words that the stems leave out make it.
fn are_told_apart(a: &ToolFacts, b: &ToolFacts) -> bool {
    let names = [a.name, b.name].map(words);
    let texts = [a.description, b.description].map(words);
    let has_own_small_word = |one: usize, other: usize| {
        let mut own =
            names[one].iter().filter(|word| among(word, "from to by for with in on specific"));
        own.any(|word| {
            texts[one].contains(word)
                && !names[other].contains(word)
                && !texts[other].contains(word)
        })
    };
    // What they share is then a note that stands on both.
    let opens_on_its_own = |one: &ToolFacts, other: &ToolFacts| {
        let opening = stems(sentences(one.description).next().unwrap_or_default());
        let said = stems(&clip(other.description, 4_000));
        opening.iter().filter(|word| !said.contains(word)).count() >= 2
    };
    // celsius_to_kelvin and kelvin_to_celsius have the same words in another order.
    let are_opposites = BTreeSet::from_iter(&names[0]) == BTreeSet::from_iter(&names[1])
        && names[0] != names[1]
        && names[0].iter().any(|word| among(word, "to from with into given for per"))
        && texts[0] != texts[1];
    a.is_retired() && b.is_retired()
        || are_opposites
        || opens_on_its_own(a, b) && opens_on_its_own(b, a)
        || has_own_small_word(0, 1)
        || has_own_small_word(1, 0)
}

fn dice(a: (&[u64], &[f64]), b: (&[u64], &[f64])) -> f64 {
    let (mut shared, mut at) = (0.0, 0);
    for (trigram, weight) in a.0.iter().zip(a.1) {
        while b.0.get(at).is_some_and(|other| other < trigram) {
            at += 1;
        }
        if b.0.get(at) == Some(trigram) {
            shared += weight;
        }
    }
    2.0 * shared / a.1.iter().chain(b.1).sum::<f64>()
}

/// The longest run of words that two descriptions share.
pub fn common_passage(a: &str, b: &str) -> String {
    let [a, b] = [a, b].map(|text| text.split_whitespace().take(120).collect::<Vec<_>>());
    let (mut best, mut runs) = (0..0, vec![0; b.len() + 1]);
    for (end, word) in a.iter().enumerate() {
        for at in (0..b.len()).rev() {
            runs[at + 1] = if word.eq_ignore_ascii_case(b[at]) { runs[at] + 1 } else { 0 };
            if runs[at + 1] > best.len() {
                best = end + 1 - runs[at + 1]..end + 1;
            }
        }
    }
    a[best].join(" ")
}
