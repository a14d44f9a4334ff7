use crate::classify::verbs::{self, Effect};
use crate::judge::facts::ToolFacts;
use crate::judge::facts::similarity::stems;
use crate::judge::rules::prelude::*;
use crate::util::data::verbs::{MONEY, MOVES, PASSING, PAYS, STOPS_SHORT};
use crate::util::text::{among, regex, sentences, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "missing-danger-annotation",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.1,
    traits: &[Fixable],
    summary: "A tool that deletes, overwrites or moves money does not say so in its annotations",
    why: "Clients use `destructiveHint` to decide when to ask the user first. Without it, \
        this tool is treated like every other unmarked one, and a user who has allowed those \
        gets no warning.",
    fix: "Add `\"annotations\": {\"readOnlyHint\": false, \"destructiveHint\": true}`.",
    example: Some([
        r#"{"name": "delete_order", "description": "Delete an order and its items.", "annotations": {}}"#,
        r#"{"name": "delete_order", "description": "Delete an order and its items.", "annotations": {"destructiveHint": true}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts
        .tools
        .iter()
        .filter(|tool| tool.tool.hint("destructiveHint").is_none() && !tool.tool.is_read_only())
    {
        if moves_money(tool) {
            out.tool(tool, "It moves money, but has no `destructiveHint`")
                .at("/annotations")
                .severity(if tool.tool.hint("readOnlyHint").is_some() { Info } else { Warn });
            continue;
        }
        let Some(claim) =
            verbs::of_name(tool.name).filter(|claim| claim.effect == Effect::Destroys)
        else {
            continue;
        };
        let finding = out
            .tool(tool, format!("Its name says `{}`, but it has no `destructiveHint`", claim.verb))
            .at("/annotations");
        // Saying that it writes is enough for most clients, and a weak verb may destroy nothing.
        let agrees = verbs::of_description(tool.description)
            .is_none_or(|said| said.effect == Effect::Destroys);
        if tool.tool.hint("readOnlyHint") == Some(false)
            || !agrees
            || is_about_passing_state(tool)
            || only_unlinks(tool)
            || only_searches(tool)
            || !among(claim.verb, "delete drop destroy purge erase wipe kill terminate overwrite")
        {
            finding.severity(Info);
        }
    }
}

/// Whether what it removes would be gone with the session anyway, or can be had back.
fn is_about_passing_state(tool: &ToolFacts) -> bool {
    let says_so = regex!(
        r"(?i)\b(in-memory|temporary|recoverable|undoable|soft.?deletes?|(current|this) session)\b|内存|临时|временн"
    );
    let frees_memory = regex!(r"(?i)\b(memory leaks?|frees? (up )?(the )?memory)\b");
    let name = stems(tool.name);
    let only_stops = name.iter().any(|word| among(word, "kill terminate"));
    name.last().is_some_and(|object| {
        among(object, PASSING) || only_stops && among(object, "app application browser")
    }) || frees_memory.is_match(tool.description)
        || sentences(tool.description).next().is_some_and(|opening| says_so.is_match(opening))
}

/// Whether it takes one thing out of another and leaves both, as `delete_cycle_issue` does.
fn only_unlinks(tool: &ToolFacts) -> bool {
    let unlinks = regex!(
        r"(?ia)^\W*(?:remove|unassign|detach|unlink)s? (?:an?|the) (\w+) from (?:an?|the) (\w+)"
    );
    let name = words(tool.name);
    unlinks.captures(tool.description).is_some_and(|groups| {
        [&groups[1], &groups[2]].iter().all(|noun| name.contains(&noun.to_lowercase()))
    })
}

/// Whether it opens by speaking of a search and never of destroying, so that its name is a figure of speech.
fn only_searches(tool: &ToolFacts) -> bool {
    let destroys =
        |word: &String| verbs::of_name(word).is_some_and(|claim| claim.effect == Effect::Destroys);
    let opening = words(sentences(tool.description).next().unwrap_or_default());
    opening.iter().any(|word| among(word, "search searches lookup"))
        && !stems(tool.description).iter().any(destroys)
}

fn moves_money(tool: &ToolFacts) -> bool {
    let name = stems(tool.name);
    let has = |list: &str| name.iter().any(|word| among(word, list));
    let opening = sentences(tool.description).next().unwrap_or_default();
    let only_reads = [verbs::of_name(tool.name), verbs::of_description(opening)]
        .iter()
        .flatten()
        .any(|claim| !claim.changes_things());
    let stops_short = stems(opening).first().is_some_and(|verb| among(verb, STOPS_SHORT));
    if only_reads || stops_short || has(STOPS_SHORT) || tool.parameters.is_empty() {
        return false;
    }
    let takes = |list: &str| {
        let mut names = tool.parameters.iter().flat_map(|parameter| words(parameter.name));
        names.any(|word| among(&word, list))
    };
    let has_amount = takes("amount amounts lamports sats");
    let is_trade = has("order") && has("place create submit") && takes("side");
    // `update_refund` and `transfer_issue` move nothing.
    let is_clerical = has("update delete cancel");
    !is_clerical
        && (is_trade
            || has(PAYS) && (has_amount || has(MONEY) || takes("quantity"))
            || has(MOVES) && (has_amount || has(MONEY)))
}
