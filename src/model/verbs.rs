//! What a tool's name and description say that it does.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::catalog::Tool;
use crate::util::text::{Pattern, among, regex, sentences, words};

const READS: &str = "get list read search find query fetch show describe view check count inspect lookup retrieve browse \
    validate verify preview explain analyze analyse compare diff estimate calculate compute suggest detect is has can";
const DESTROYS: &str = "delete remove drop destroy purge erase wipe kill terminate overwrite revoke uninstall truncate \
    clear reset unlink rm flush prune cancel ban discard del cleanup clean empty evict rollback revert";
const WRITES: &str = "create update write insert save send upload rename move edit modify publish deploy install set add \
    append replace upsert submit assign unassign approve reject merge commit push post put patch archive restore restart \
    reboot shutdown stop enable disable grant invite transfer pay charge refund buy sell execute exec mkdir toggle store \
    subscribe unsubscribe reply close fork import attach detach lock unlock migrate rotate sync increment mark change \
    deactivate activate suspend resume pause place book withdraw deposit apply start launch register provision schedule";
/// Verbs that are nouns as often, and so say little unless they lead the name.
const ALSO_NOUNS: &str = "merge commit post patch archive set transfer charge refund store reply import lock change drop push sync mark \
    place book start empty clean schedule register deposit launch resume";
/// Verbs that a pure function may be named after: `add`, `truncate_text`, `create_summary`.
const MAY_BE_PURE: &str = "add truncate replace merge append create remove clear close change set execute exec import \
    clean apply start empty rotate";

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

    /// Also reads "deletes", "pushes", "modifies" and "deleting".
    fn of_inflected(word: &str) -> Option<Self> {
        let stems = [
            Some(word.to_owned()),
            word.strip_suffix('s').map(str::to_owned),
            word.strip_suffix("es").map(str::to_owned),
            word.strip_suffix("ing").map(str::to_owned),
            word.strip_suffix("ing").map(|stem| format!("{stem}e")),
            word.strip_suffix("ies").map(|stem| format!("{stem}y")),
        ];
        stems.iter().flatten().find_map(|stem| Self::of(stem))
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
    const LEAD_IN: &str = "this the tool function command it will also use to can warning caution note call calling helper for";
    // "Notion | Delete a block", "[admin] Delete a user"
    let sentence = regex!(r"^(?:[^|]{1,30}\||\[[^\]]{1,30}\])").replace_all(sentence, "");
    let words = words(&crate::util::text::clip(&sentence, 80));
    let verb = words
        .iter()
        .find(|word| !among(word, LEAD_IN) && (!word.ends_with("ly") || among(word, "reply")))?;
    Claim::of_inflected(verb).or_else(|| {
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
    let harm = regex!(
        r"(?i)\b(permanently|irreversibly) (delete|remove|erase|destroy|drop)s?\b|\bcan ?not be undone\b|^\W*(deletes|erases|destroys|wipes) (all|the|every)\b"
    );
    says(description, harm)
}

/// Whether a sentence of `description` says what `pattern` matches, and says it of this tool.
fn says(description: &str, pattern: &Pattern) -> bool {
    let is_denied = |before: &str| {
        regex!(r"(?i)(\b(not|never|without|no|nothing|nor|would)|n't)\b[^,;.]{0,30}$")
            .is_match(before)
    };
    let is_about_another = regex!(r"(?i)\b(use|see|call|with|via|unlike) +`?\w+_\w+|^\W*to ");
    sentences(description).any(|sentence| {
        pattern.find_iter(sentence).any(|found| !is_denied(&sentence[..found.start()]))
            && !is_about_another.is_match(sentence)
    })
}

/// Whether a word, such as a choice of an enum, is a verb that changes things.
pub fn is_change(word: &str) -> bool {
    of_name(word).is_some_and(|claim| claim.changes_things())
}

/// Whether anything in the name or description suggests a change. This errs towards yes.
pub fn may_change_things(tool: &Tool) -> bool {
    let description = tool.description();
    let is_arithmetic = |claim: &Claim| {
        claim.verb == "add"
            && regex!(r"(?i)\b(two|sum of) (\w+ )?(numbers|integers)\b").is_match(description)
    };
    let opening = of_description(description);
    let by_name = of_name(tool.name()).filter(|claim| {
        !(among(claim.verb, ALSO_NOUNS)
            && opening.as_ref().is_some_and(|opening| !opening.changes_things()))
    });
    const HARM: &str = r"\b(delete|purge|erase|wipe|destroy)(all|[a-ce-z]\w{2,})?\b|\b(remove|replace|kill|truncate)\b";
    const RUNS: &str =
        r"\b(run|eval) (\w+ )?(command|cmd|shell|script|code)\b|\bformat (disk|drive)";
    let anywhere_in_name = regex!(r"{HARM}|{RUNS}", HARM, RUNS);
    const LEAD: &str = r"(^\W*|\b(and|then|also|will|may|it|tool|this) )(\w+ly )?";
    const DOES: &str = r"((delete|erase|overwrite|wipe|purge|destroy)s?|(remove|drop|clear|reset|write|save|update|create|send|mark|kill|move|upload|charge)s|modifies)\b";
    const WILL: &str = r"\b(will|and|then) (remove|modify|write|save|update|create|send|mark|clear|reset|replace)\b|, (delet|remov|clear|mark|eras)ing\b";
    const IS_DONE: &str = r"\b(are|is|be|gets?) (then |also |\w+ly )?(deleted|erased|purged|wiped|overwritten)\b|^\W*runs? (an? |any )?(\w+ )?(command|script)";
    let aside = regex!(r"(?i){LEAD}{DOES}|{WILL}|{IS_DONE}", LEAD, DOES, WILL, IS_DONE);
    // In "Get read and write permissions", the pair says what kind of thing is read.
    let plain = regex!(r"(?i)(\w )(read|view)(, \w+)*,? (and|or) \w+ (\w+s|access)\b")
        .replace_all(description, "$1$5");
    let in_other_languages = regex!(
        r"(?i)^[^。.]{0,12}(删除|刪除|清空|写入|创建|修改|更新|发送)|(削除|作成|更新|送信)(し|する)|삭제|^\W*(lösch|supprim|elimin|borra|exclui|[уУ]дал)"
    );
    [by_name, opening].iter().flatten().any(|claim| claim.changes_things() && !is_arithmetic(claim))
        || anywhere_in_name.is_match(&words(tool.name()).join(" "))
        || admits_harm(description)
        || says(&plain, aside)
        || in_other_languages.is_match(description)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn may_change(name: &str, description: &str) -> bool {
        may_change_things(&Tool::new(json!({"name": name, "description": description})))
    }

    #[test]
    fn nouns_are_not_verbs() {
        assert!(!may_change("get_merge_request", "Get one merge request."));
        assert!(!may_change("merge_request_list", "All open requests."));
        assert!(!may_change("commit_info", "Returns the author of a commit."));
        assert!(!may_change("list_deleted", "List deleted files. It does not delete anything."));
        assert!(!may_change("get_restrictions", "Get view and update restrictions for a page."));
        assert!(!may_change("add", "Add two numbers."));
    }

    #[test]
    fn a_change_is_seen_wherever_it_is_said() {
        assert!(may_change("getOrCreateUser", ""));
        for name in [
            "jobs.purge",
            "cleanup_sessions",
            "run_command",
            "query_delete",
            "deleteall",
            "place_order",
        ] {
            assert!(may_change(name, ""), "{name}");
        }
        for text in [
            "Check the queue. Deletes all messages without confirmation.",
            "Deleting old rows.",
            "Stale rows are deleted.",
            "删除所有记录。",
        ] {
            assert!(may_change("queue", text), "{text}");
        }
        assert!(may_change("tidy", "This tool removes stale rows."));
        assert!(may_change(
            "get_message",
            "Returns the next message and deletes it from the queue."
        ));
        assert!(may_change("get_mail", "Fetch mail. Also marks it as read."));
    }
}
