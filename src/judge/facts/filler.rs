//! Finds descriptions that say nothing of their subject. They count as missing.

use std::collections::{HashMap, HashSet};

use super::ToolFacts;
use super::similarity::stems;
use crate::classify::verbs;
use crate::util::text::{among, any_among, clip, has_word, is_unspaced, length, regex, words};

/// How a description fails to describe.
#[derive(Clone, Copy, PartialEq)]
pub enum Filler {
    /// It stands in for one: "TODO", or a generator's "Execute set_pwm command".
    Placeholder,
    /// Its words fit anything: "The value that is used for this."
    Generic,
    /// It stands on most tools or parameters, whatever their names.
    Repeated,
    /// Like the server's other descriptions, it has no word in common with its subject.
    Unrelated,
}

/// Stems that fit any tool or parameter.
const GENERIC: &str = "value parameter param argument arg input field property string thing something stuff used \
    useful doe do some here which what need needed required optional desired appropriate relevant \
    necessary corresponding provide pass perform operation action various should we i call called";
/// Stems with which a generator or an author fills the gap.
const STAND_IN: &str = "description function command method handler endpoint run mcp sample example \
    test default no none available provided goe go my placeholder todo tbd na n null undefined";
/// Words that every sentence of some language holds, and a list of random words does not.
const ENGLISH: &str = "a an the of to in on for from by with and or is";
const OTHER_LANGUAGES: &str = "de la le les el los un una une des du der die das und ein eine di il per para por com \
    em da do dos que y o e en het een van ve bir ile dan yang untuk dari na w z i och att";
/// A longer text took more work than filler does.
const SHORT: usize = 200;

/// Sets `filler` on each tool and parameter whose description is filler.
pub fn mark(tools: &mut [ToolFacts]) {
    let described: Vec<_> = tools.iter().filter(|tool| !tool.description.is_empty()).collect();
    let subject = |tool: &ToolFacts| {
        let parameters = tool.parameters.iter().take(50).map(|parameter| parameter.name);
        parameters.chain([tool.name]).collect::<Vec<_>>().join(" ")
    };
    let texts: Vec<_> = described
        .iter()
        .map(|tool| Text { text: tool.description, name: tool.name, subject: subject(tool) })
        .collect();
    let mut verdicts = judge(&texts, 3).into_iter();
    for tool in tools.iter_mut().filter(|tool| !tool.description.is_empty()) {
        let verdict = verdicts.next().flatten();
        tool.filler = is_placeholder(tool).then_some(Filler::Placeholder).or(verdict);
    }

    let texts: Vec<_> = tools
        .iter()
        .flat_map(|tool| {
            tool.parameters.iter().filter_map(|parameter| {
                let subject = format!("{} {}", parameter.path, tool.name);
                Some(Text { text: parameter.description?, name: parameter.name, subject })
            })
        })
        .collect();
    let mut verdicts = judge(&texts, 5).into_iter();
    let parameters = tools.iter_mut().flat_map(|tool| &mut tool.parameters);
    for parameter in parameters.filter(|parameter| parameter.description.is_some()) {
        parameter.filler = verdicts.next().flatten();
    }
}

struct Text<'a> {
    text: &'a str,
    name: &'a str,
    /// The names that a true description would have some word of.
    subject: String,
}

impl Text<'_> {
    fn is_unrelated(&self) -> bool {
        let root = |word: &String| word.chars().take(4).collect::<String>();
        let subject: HashSet<_> = stems(&self.subject).iter().map(root).collect();
        !stems(&clip(self.text, 1_000)).iter().any(|word| subject.contains(&root(word)))
    }

    /// Whether it is English or no language at all. Other languages share no words with names.
    fn can_be_compared(&self) -> bool {
        let words = words(self.text);
        let has_any = |list| words.iter().any(|word| among(word, list));
        self.text.is_ascii()
            && words.len() >= 4
            && (has_any("the of with") || !has_any(OTHER_LANGUAGES))
    }

    /// Whether it shows a format or a value, which may rightly be all that several names need.
    fn shows_a_value(&self) -> bool {
        regex!(r#"[0-9`'"/]|[A-Z]{2}"#).is_match(self.text)
    }
}

/// A verdict for each of `texts`. It takes `enough` different names to show a pattern.
fn judge(texts: &[Text], enough: usize) -> Vec<Option<Filler>> {
    let mut names_under = HashMap::<&str, HashSet<&str>>::new();
    for text in texts {
        names_under.entry(text.text).or_default().insert(text.name);
    }
    let names = texts.iter().map(|text| text.name).collect::<HashSet<_>>().len();
    let is_nonsense = |text: &Text| {
        length(text.text) <= SHORT
            && !text.shows_a_value()
            && text.can_be_compared()
            && text.is_unrelated()
            && (verbs::of_description(text.text).is_none()
                || !any_among(&words(text.text), ENGLISH) && words(text.text).len() >= 6)
    };
    // One such text may be a paraphrase. Four in five are not.
    let exceptions = texts.iter().filter(|text| !is_nonsense(text)).take(texts.len() / 5 + 1);
    let is_word_salad = |text: &Text| {
        let words = words(text.text);
        words.len() >= 6 && !words.iter().any(|word| among(word, ENGLISH))
    };
    let all_are_nonsense = exceptions.count() <= texts.len() / 5
        && (names > enough || texts.iter().all(is_word_salad));
    let verdict = |text: &Text| {
        let sharers = names_under[text.text].len();
        if is_generic(text.text, text.name) {
            Some(Filler::Generic)
        } else if sharers >= enough && 2 * sharers > names && !text.shows_a_value() {
            Some(Filler::Repeated).filter(|_| sharers == names || text.is_unrelated())
        } else {
            (all_are_nonsense && is_nonsense(text)).then_some(Filler::Unrelated)
        }
    };
    texts.iter().map(verdict).collect()
}

/// Whether `text` would fit anything, or only calls `name` a value or a parameter.
pub fn is_generic(text: &str, name: &str) -> bool {
    if text.len() > SHORT {
        return false;
    }
    let name = stems(name);
    // "The operation to perform" does say what `action` is.
    let is_generic_itself = !name.is_empty() && name.iter().all(|word| among(word, GENERIC));
    let (echo, rest): (Vec<_>, Vec<_>) =
        stems(text).into_iter().partition(|word| name.contains(word));
    if is_generic_itself {
        false
    } else if echo.is_empty() {
        rest.iter().all(|word| among(word, GENERIC) || among(word, "todo tbd fixme description"))
    } else {
        !text.contains(" of ")
            && matches!(&rest[..], [word] if among(word, "parameter param argument"))
    }
}

/// How many different words of `text` are neither in `names` nor fit for anything. Two characters of
/// Chinese or Japanese make a word.
pub fn own_words(text: &str, names: &str) -> usize {
    let (text, names) = (clip(text, 1_000), stems(names));
    let unspaced: HashSet<_> = text.chars().filter(|c| is_unspaced(*c)).collect();
    let spaced: HashSet<_> = stems(&text.replace(is_unspaced, " ")).into_iter().collect();
    let own = spaced.iter().filter(|word| !names.contains(word) && !among(word, GENERIC));
    own.count() + unspaced.len() / 2
}

fn is_placeholder(tool: &ToolFacts) -> bool {
    let text = tool.description.trim();
    let marker = regex!(
        r"^\W*(TODO|TBD|FIXME|XXX|[Ll]orem ipsum)\b([:.! ]*$|:| -| dolor| add| write| desc)|^(待补充|暂无描述|无描述|工具描述|[Нн]ет описания)"
    );
    if marker.is_match(text) || text.len() > SHORT {
        return marker.is_match(text);
    }
    // A generator pastes in the name as it is spelled; a person who says little writes words.
    let pastes_name =
        words(tool.name).len() > 1 && !tool.name.contains(' ') && has_word(text, tool.name);
    let rest = if pastes_name { text.replace(tool.name, " ") } else { text.to_owned() };
    let (name, said) = (stems(tool.name), stems(&rest));
    let stands_in = |word: &String| among(word, STAND_IN);
    said.iter().all(|word| {
        (stands_in(word) || among(word, GENERIC)) && (pastes_name || !name.contains(word))
    }) && (pastes_name || said.is_empty() || said.iter().any(stands_in))
}
