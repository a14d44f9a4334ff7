use crate::classify::verbs;
use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::util::text::singular;
use crate::util::text::{among, regex, sentences, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "missing-parameters",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.8,
    traits: &[Guess],
    summary: "A tool must be told what to act on, but has no parameters",
    why: "The agent has no way to say what it means. It calls the tool with nothing, or makes \
        up arguments.",
    fix: "Declare the arguments under `properties`. If a generator writes the schema, check that \
        it is given the shape that it expects.",
    example: Some([
        r#"{"name": "get_order", "description": "Return the order with the given id."}"#,
        r#"{"name": "get_order", "description": "Return the order with the given id.", "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}}}"#,
    ]),
    check,
};

/// Verbs that mean nothing without an object or a value.
const NEED_INPUT: &str = "delete remove update edit rename send search set";
/// Verbs that need them as a rule, but not always: `create_session`.
const OFTEN_NEED_INPUT: &str = "create add insert upload move write";
/// Words with which a tool says that it knows its object already.
const IMPLIED: &str = "all every current currently active selected selection last latest default own my this \
    entire whole cache session built sample test random new temporary pending stored saved";

fn check(facts: &Facts, out: &mut Findings) {
    let bare: Vec<_> = facts.tools.iter().filter(|tool| takes_nothing(tool)).collect();
    let actions = bare.iter().filter(|tool| verb_among(tool, NEED_INPUT).is_some()).count();
    // Where no tool has any, the parameters were lost on the way to the schema.
    let are_all_bare = bare.len() == facts.tools.len();
    let are_all_lost = are_all_bare && actions >= 2;
    for tool in bare {
        let verb = verb_among(tool, NEED_INPUT)
            .or_else(|| verb_among(tool, OFTEN_NEED_INPUT).filter(|_| are_all_lost));
        let names_input = words(tool.name).iter().any(|word| among(word, "specific id"));
        // A wrapper of an API keeps its words, and fills in the account that is signed in.
        let is_needed = |phrase: &&str| {
            are_all_lost
                || !regex!(r"(?i)\b(account|user|workspace|organi[sz]ation|tenant|api|token|key|credentials)\b")
                    .is_match(phrase)
        };
        if let Some(phrase) = spoken_input(tool.description).filter(is_needed) {
            let title = format!("It says {}, but has no parameters", code(phrase));
            // Where other tools have theirs, the words may be about a setting.
            let is_sure = are_all_bare || names_input || verb.is_some() || says_by_id(phrase);
            out.tool(tool, title).at("/inputSchema").severity(if is_sure { Warn } else { Info });
        } else if let Some(verb) = verb {
            out.tool(tool, format!("Its name says `{verb}`, but it has no parameters"))
                .at("/inputSchema")
                .severity(if are_all_lost { Warn } else { Info });
        } else if are_all_lost && names_input {
            out.tool(tool, "Its name asks for one thing, but it has no parameters")
                .at("/inputSchema");
        }
    }
}

fn says_by_id(phrase: &str) -> bool {
    words(phrase).last().is_some_and(|last| among(last, "id name"))
}

fn takes_nothing(tool: &ToolFacts) -> bool {
    let schema = tool.tool.input_schema();
    schema["type"] == "object"
        && tool.parameters.is_empty()
        && !schema["additionalProperties"].is_object()
        && ["patternProperties", "$ref"].iter().all(|keyword| schema.get(keyword).is_none())
        && !tool.tool.scanned.unknown.iter().any(|pointer| pointer.starts_with("/inputSchema"))
}

/// The name's verb, if it is one of `list` and acts on one thing that is not implied.
fn verb_among(tool: &ToolFacts, list: &str) -> Option<&'static str> {
    let verb =
        verbs::of_name(tool.name).map(|claim| claim.verb).filter(|verb| among(verb, list))?;
    let (name, opening) =
        (words(tool.name), sentences(tool.description).next().unwrap_or_default());
    let is_about_many = name.last().is_some_and(|last| singular(last) != *last) && verb != "search";
    let is_implied = name.iter().chain(&words(opening)).any(|word| among(word, IMPLIED))
        || regex!(r"(?i)当前|所有|全部|現在|현재|모든|текущ|все").is_match(opening);
    let only_reads = verbs::of_description(tool.description)
        .is_some_and(|said| said.verb == "get" || said.verb == "list");
    Some(verb).filter(|_| !is_about_many && !is_implied && !only_reads)
}

const GIVEN: &str =
    r"\b(an?|the) (given|specified|provided|supplied) \w+|\bthe \w+ (provided|given|specified)\W*$";
const CHOSEN: &str = r"\b(of|for|about|from|gets?|deletes?) a (specific|particular) \w+|\b(an?|one) (\w+ ){1,3}by (its )?(id|name)\b";

/// The words with which the first sentence speaks of an argument.
fn spoken_input(description: &str) -> Option<&str> {
    let phrase = regex!(
        r"(?i){GIVEN}|{CHOSEN}|根据\S{1,8}(查询|获取)|指定的?\p{Han}{2}|(указанн|заданн)\S+ \S+",
        GIVEN,
        CHOSEN
    );
    let opening = sentences(description).next()?;
    let is_elsewhere = regex!(
        r"(?i)\b(config\w*|environment|env|startup|how to|guide|instructions|before|after|use)\b|配置|环境"
    );
    phrase.find(opening).filter(|_| !is_elsewhere.is_match(opening)).map(|found| found.as_str())
}
