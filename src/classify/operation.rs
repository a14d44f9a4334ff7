//! What a tool does to a store, and to which kind of record, by its name. The words are in data/stores.toml.

use super::effect;
use super::verbs::{self, Effect};
use crate::model::catalog::Tool;
use crate::util::data::stores::*;
use crate::util::text::{among, singular, words};

/// In the order in which tools are called, so that each can use what the earlier ones made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Create,
    Append,
    Other,
    Update,
    Read,
    Delete,
}

pub fn of(tool: &Tool) -> Operation {
    let (claim, words) = (verbs::of_name(tool.name()), words(tool.name()));
    let is_known = |word: &&str| [CREATES, APPENDS, UPDATES].iter().any(|list| among(word, list));
    let verb = claim
        .as_ref()
        .map(|claim| claim.verb)
        .or(words.first().map(String::as_str).filter(is_known));
    let verb = verb.unwrap_or_default();
    let may_only_read = tool.hint("readOnlyHint").unwrap_or(!is_known(&verb));
    match claim.map(|claim| claim.effect) {
        _ if may_only_read && effect::of(tool).is_none() => Operation::Read,
        Some(Effect::Destroys) => Operation::Delete,
        _ if among(verb, APPENDS) => Operation::Append,
        _ if among(verb, CREATES) => Operation::Create,
        _ if among(verb, UPDATES) => Operation::Update,
        _ => Operation::Other,
    }
}

/// The singular words of a name that say which kind of record it is about: "note" in `get_note_by_id`.
pub fn subject(name: &str) -> Vec<String> {
    let mut words = words(name);
    let verb = verbs::of_name(name).map(|claim| claim.verb);
    if let Some(at) =
        words.iter().position(|word| verb.map_or(among(word, CREATES), |verb| verb == word))
    {
        words.remove(at);
    }
    let is_a_joint = |word: &String| among(word, "by for in of from with to into on");
    let own = words.into_iter().filter(|word| !among(word, FILLERS)).skip_while(is_a_joint);
    own.take_while(|word| !is_a_joint(word)).map(|word| singular(&word)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_gives_the_operation_and_its_subject() {
        for (name, operation, about) in [
            ("create_entities", Operation::Create, "entity"),
            ("append_to_note", Operation::Append, "note"),
            ("notes_update", Operation::Update, "note"),
            ("get_note_by_id", Operation::Read, "note"),
            ("list_all_sheets", Operation::Read, "sheet"),
            ("delete_order_line", Operation::Delete, "order line"),
            ("publish_page", Operation::Other, "page"),
        ] {
            let tool = Tool::new(json!({"name": name}));
            assert_eq!((of(&tool), subject(name).join(" ")), (operation, about.into()));
        }
    }
}
