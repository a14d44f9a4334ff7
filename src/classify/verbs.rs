//! Finds the verb of a tool's name or description. The verbs are in data/verbs.toml.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::util::data::verbs::*;
use crate::util::text::{Pattern, among, any_among, regex, sentences, words};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Effect {
    Reads,
    Writes,
    Destroys,
}

/// A verb that a tool uses of itself, in its plain form.
#[derive(Debug, PartialEq)]
pub struct Claim {
    pub verb: &'static str,
    pub effect: Effect,
}

impl Claim {
    fn of(word: &str) -> Option<Self> {
        static EFFECTS: LazyLock<HashMap<&str, Effect>> = LazyLock::new(|| {
            [(READS, Effect::Reads), (WRITES, Effect::Writes), (DESTROYS, Effect::Destroys)]
                .into_iter()
                .flat_map(|(verbs, effect)| verbs.split_whitespace().map(move |own| (own, effect)))
                .collect()
        });
        EFFECTS.get_key_value(word).map(|(verb, effect)| Self { verb, effect: *effect })
    }

    pub fn changes_things(&self) -> bool {
        self.effect > Effect::Reads
    }

    pub fn may_be_pure(&self) -> bool {
        among(self.verb, MAY_BE_PURE)
    }
}

/// What the name says: its leading verb, or a stronger one joined on, as in `get_or_create`.
pub fn of_name(name: &str) -> Option<Claim> {
    let words = words(name);
    let claims: Vec<_> =
        words.iter().enumerate().filter_map(|(at, word)| Some((at, Claim::of(word)?))).collect();
    let is_joined = |at: usize| at > 0 && among(&words[at - 1], "and or then");
    let has_plain_verb = claims.iter().any(|(_, claim)| !among(claim.verb, ALSO_NOUNS));
    let mut verbs = claims
        .into_iter()
        .filter(|(at, claim)| !(has_plain_verb && among(claim.verb, ALSO_NOUNS)) || is_joined(*at));
    let (_, first) = verbs.next()?;
    Some(
        verbs
            .find(|(at, claim)| is_joined(*at) && claim.effect > first.effect)
            .map_or(first, |(_, claim)| claim),
    )
}

/// The verb with which a sentence opens, after any subject and adverb.
fn opening_claim(sentence: &str) -> Option<Claim> {
    // "Notion | Delete a block", "[admin] Delete a user"
    let sentence = regex!(r"^(?:[^|]{1,30}\||\[[^\]]{1,30}\])").replace_all(sentence, "");
    let words = words(&crate::util::text::clip(&sentence, 80));
    let verb = words
        .iter()
        .find(|word| !among(word, LEAD_IN) && (!word.ends_with("ly") || among(word, "reply")))?;
    let of_gerund = verb.strip_suffix("ing").into_iter().flat_map(spellings);
    stems(verb).into_iter().chain(of_gerund).find_map(|stem| Claim::of(&stem)).or_else(|| {
        among(verb, "return returns").then_some(Claim { verb: "get", effect: Effect::Reads })
    })
}

/// What the description's first sentence says.
pub fn of_description(description: &str) -> Option<Claim> {
    let opening = sentences(description).next()?;
    opening_claim(opening).or_else(|| claim_in_another_script(opening))
}

/// Chinese and Russian put the verb first, and Japanese and Korean last.
fn claim_in_another_script(sentence: &str) -> Option<Claim> {
    const VERBS: [(&str, &str, &str); 5] = [
        ("delete", "删除 刪除 永久删除 удал", "削除 삭제"),
        ("create", "创建 新建 建立 созда", "作成 생성"),
        ("update", "更新 修改 обнов измен", "更新 수정"),
        ("send", "发送 發送 отправ", "送信 전송"),
        ("get", "获取 獲取 查询 查詢 列出 получ возвращ", "取得 조회"),
    ];
    if sentence.is_ascii() {
        return None;
    }
    let sentence = sentence.to_lowercase();
    let bare = sentence.trim_end_matches(['。', '.']);
    let bare =
        ["します", "する", "합니다"].iter().find_map(|end| bare.strip_suffix(end)).unwrap_or(bare);
    let (verb, ..) = VERBS.into_iter().find(|(_, first, last)| {
        first.split(' ').any(|verb| bare.starts_with(verb))
            || last.split(' ').any(|verb| bare.ends_with(verb))
    })?;
    Claim::of(verb)
}

/// Whether the description says, in so many words, that a call does lasting harm.
pub fn admits_harm(description: &str) -> bool {
    says(description, &ADMITS_HARM)
}

/// Whether a sentence of `description` says what `pattern` matches, and says it of this tool.
pub(super) fn says(description: &str, pattern: &Pattern) -> bool {
    sentences(description).any(|sentence| {
        pattern.find_iter(sentence).any(|found| !NEGATION.is_match(&sentence[..found.start()]))
            && !ABOUT_ANOTHER_TOOL.is_match(sentence)
    })
}

/// Whether a word, such as a choice of an enum, is a verb that changes things.
pub fn is_change(word: &str) -> bool {
    of_name(word).is_some_and(|claim| claim.changes_things())
}

/// Whether a choice, or the name of a switch, may tell a tool to do something.
pub fn is_command(text: &str) -> bool {
    let acts = |word: &String| {
        among(word, ACTS) && !among(word, ALSO_NOUNS) || among(word, "run trigger trash")
    };
    is_change(text) || words(text).first().is_some_and(acts)
}

/// Whether `verb` does something out in the world, with `object` as the words after it.
pub(super) fn acts(verb: &str, object: &[String]) -> bool {
    let object = &object[..object.len().min(6)];
    let only_reads = among(verb, LIGHT)
        && any_among(object, READING_OBJECTS)
        && !any_among(object, WRITING_OBJECTS);
    among(verb, ACTS) && !only_reads
}

/// A word as it is, and as it may read without the ending of "runs", "pushes" or "retries".
pub(super) fn stems(word: &str) -> Vec<String> {
    let bare = ["s", "es"].into_iter().filter_map(|end| word.strip_suffix(end)).map(str::to_owned);
    let with_y = word.strip_suffix("ies").map(|stem| format!("{stem}y"));
    [word.to_owned()].into_iter().chain(bare).chain(with_y).collect()
}

/// The verbs that a stem may be of: "delet" of "delete", "dropp" of "drop", "empti" of "empty".
fn spellings(stem: &str) -> [String; 4] {
    let shorter = stem.char_indices().last().map_or("", |(at, _)| &stem[..at]);
    let is_doubled = stem.chars().last().is_some_and(|last| shorter.ends_with(last));
    let with_y = stem.strip_suffix('i').map_or(stem.into(), |rest| format!("{rest}y"));
    [stem.into(), format!("{stem}e"), if is_doubled { shorter } else { stem }.into(), with_y]
}

/// Whether a description says that data is changed. "Deleted items" does not, "are deleted" does.
pub fn tells_of_a_change(description: &str) -> bool {
    let words = words(description);
    let is_at = |at: Option<usize>, list| {
        at.and_then(|at| words.get(at)).is_some_and(|own| among(own, list))
    };
    let is_change = |(at, word): (usize, &String)| {
        let is_one_of = |list: &str, endings: &[&str]| {
            let stems = endings.iter().filter_map(|ending| word.strip_suffix(ending));
            stems.flat_map(spellings).any(|verb| among(&verb, list))
        };
        if is_one_of(CHANGES, &["ed"])
            || is_one_of(MAYBE_CHANGES, &["ed"])
            || word.ends_with("written")
        {
            let verb = (1..=2).find(|back| is_at(at.checked_sub(*back), "is are be get gets"));
            return verb.is_some_and(|back| !is_at(at.checked_sub(back + 1), "that which"));
        }
        let endings = ["", "s", "es", "ing"];
        is_one_of(CHANGES, &endings)
            || is_one_of(MAYBE_CHANGES, &endings)
                && is_at(Some(at + 1), "a an the all any each every it its them old up as")
    };
    words.iter().enumerate().any(is_change) || LASTING_CHANGE.is_match(description)
}

/// Whether a description says that data is destroyed. An id is often said to be "to read or update".
pub fn tells_of_a_loss(description: &str) -> bool {
    LOSS.is_match(description) && tells_of_a_change(description)
}
