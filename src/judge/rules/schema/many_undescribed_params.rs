use std::collections::HashSet;

use super::nested_schema::wraps_a_schema;
use super::undescribed_params::unstated;
use crate::judge::facts::clarity::Clarity;
use crate::judge::rules::prelude::*;
use crate::util::text::{among, has_word, some_of, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "many-undescribed-params",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.15,
    traits: &[Guess, BarsA],
    summary: "Ten parameters or more, and a third of all, have no description (a warning if twenty \
        names are not plain)",
    why: "One plain name can be guessed. With this many, some guesses will be wrong, and the \
        agent cannot tell which.",
    fix: "Describe the parameters, the required ones first. `undescribed-params` lists them.",
    example: None,
    check,
};

const MANY: usize = 10;
/// With fewer names than this, it is the same few guesses in every tool.
const DISTINCT: usize = 5;
/// Names that mean the same on every server.
const PLAIN: &str = "id ids title page limit offset cursor username email url";

fn check(facts: &Facts, out: &mut Findings) {
    let (mut total, mut bare, mut names) = (0, 0, Vec::new());
    for tool in facts.tools.iter().filter(|tool| !wraps_a_schema(tool.tool.input_schema())) {
        total += tool.parameters.iter().filter(|parameter| parameter.parent.is_none()).count();
        for (parameter, clarity) in unstated(tool) {
            let is_known = !tool.tool.is_unknown(&tool.input.pointer(&parameter.pointer));
            if parameter.parent.is_none() && is_known {
                bare += 1;
                names.extend((clarity != Clarity::Shown).then_some(parameter.name));
            }
        }
    }
    let mut seen = HashSet::new();
    // A single letter is a formula's operand.
    names.retain(|name| name.len() > 1 && seen.insert(*name));
    let instructions = facts.catalog.instructions.as_deref().unwrap_or_default();
    names.retain(|name| {
        !words(name).last().is_some_and(|last| among(last, PLAIN)) && !has_word(instructions, name)
    });
    // An author who describes some parameters may have left out only the plain ones.
    let are_all_bare = 10 * bare >= 9 * total;
    let needed = if are_all_bare { DISTINCT } else { 2 * DISTINCT };
    if bare >= MANY && 3 * bare >= total && names.len() >= needed {
        out.server(format!("{bare} of {total} parameters have no description"))
            .severity(if names.len() >= 4 * DISTINCT { Warn } else { Info })
            .evidence(format!("only a name explains {}", some_of(names, 5)))
            .share(if are_all_bare { 1.0 } else { bare as f64 / total as f64 });
    }
}
