use crate::classify::result::mentions;
use crate::judge::facts::{CallFacts, ToolFacts, reproduce};
use crate::judge::rules::prelude::*;
use crate::model::evidence::Purpose;
use crate::model::schema;
use crate::util::json;
use crate::util::text::{regex, sentences};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "valid-call-refused",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.6,
    traits: &[BarsA, RevisedIn(5)],
    summary: "A call that the schema allows is refused as invalid",
    why: "The agent builds its call from the schema, so its first call always fails. A client \
        that enforces the schema may never get one through.",
    fix: "Make the schema say what the tool really demands: list the parameter under \
        `required`, or give it the type that the code checks.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        let Some(tool) = facts.tool(&calls[0].call.tool) else { continue };
        if let Some((refused, completed, name)) =
            calls.iter().find_map(|seen| demand(facts, tool, seen))
        {
            let finding = out
                .call(
                    refused,
                    format!(
                        "It demands {}, which its schema does not list as required",
                        code(name)
                    ),
                )
                .at(json::child("/inputSchema/properties", name))
                .fix(format!("Add {} to `required`, or give it a default in the code.", code(name)))
                .evidence(facts.quote_reply(refused.call));
            // `required` would be wrong for it, and the error says when to send it.
            if depends_on_another(refused, name) {
                finding
                    .severity(Info)
                    .fix(format!("Say in the description of {} when it is needed.", code(name)));
            }
            finding.shown_by(reproduce::call(facts.evidence, completed.call));
        } else if let Some((refused, name)) =
            calls.iter().find_map(|seen| Some((seen, mistyped(seen)?)))
        {
            out.call(
                refused,
                format!("It refuses {} in the type that its schema gives", code(name)),
            )
            .at(json::child("/inputSchema/properties", name))
            .evidence(facts.quote_reply(refused.call));
        }
    }
}

/// Whether the error demands `parameter` for the sake of another argument, as in "when mode is x".
fn depends_on_another(refused: &CallFacts, parameter: &str) -> bool {
    let Some(found) = regex!(r"(?i)\b(when|if|for|with)\b.*").find(refused.text) else {
        return false;
    };
    json::members(&refused.call.arguments).any(|(name, value)| {
        let mut texts = [Some(name.as_str()), value.as_str()].into_iter().flatten();
        name != parameter && texts.any(|text| mentions(found.as_str(), text))
    })
}

/// The refused call, the one that got further with one more parameter, and that parameter.
fn demand<'a>(
    facts: &Facts<'a>,
    tool: &ToolFacts,
    seen: &'a CallFacts,
) -> Option<(&'a CallFacts<'a>, &'a CallFacts<'a>, &'a str)> {
    let Purpose::Completed { parameter, after } = &seen.call.purpose else { return None };
    let refused = facts.calls.get(*after)?;
    let got_further =
        seen.call.answer.worked() || !mentions(seen.text, parameter) && seen.call.answer.is_error();
    // The agent is told, or the server's own settings may stand in for the parameter.
    let says_so = regex!(
        r"(?i)\b(required|either|at least one|one of|must (be )?(provide|specif|give|suppl)|unless|if not|configured|environment)"
    );
    let own = tool.tool.input_schema()["properties"][parameter]["description"]
        .as_str()
        .unwrap_or_default();
    let is_told = says_so.is_match(own)
        || sentences(tool.description)
            .any(|sentence| mentions(sentence, parameter) && says_so.is_match(sentence));
    // It takes another parameter instead, so `required` would be wrong for this one.
    let mut others = json::members(&tool.tool.input_schema()["properties"]).map(|(name, _)| name);
    let has_alternative = regex!(r"(?i)\b(or|one of)\b").is_match(refused.text)
        && others.any(|name| name != parameter && mentions(refused.text, name));
    let is_proven = !has_alternative
        && got_further
        && !refused.call.threw()
        && !refused.call.answer.is_unavailable();
    (is_proven && !is_told).then_some((refused, seen, parameter))
}

/// The argument whose type an error objects to, though the schema asked for that type.
fn mistyped<'a>(seen: &'a CallFacts) -> Option<&'a str> {
    const WANTED: &str = r"(?:expected|must be|should be|not of type)\W+(?:an? |of type |valid )*";
    const TYPES: &str = "(string|number|integer|boolean|array|list|object|dictionary)";
    if !seen.call.purpose.is_valid()
        || seen.call.purpose.is_given()
        || !seen.call.answer.is_error()
        || seen.refused_result().is_some()
    {
        return None;
    }
    let said = regex!(r"(?i){WANTED}{TYPES}\b", WANTED, TYPES).captures(seen.text)?;
    // In "must be 'list' or 'get'", the word is one of the values that it takes.
    let (wanted, rest) = (said[1].to_lowercase(), &seen.text[said.get(0)?.end()..]);
    if regex!(r"^\W?(,| or) ").is_match(rest)
        && !regex!(r"(?i)^\W*(not|got|but|received)\b").is_match(rest)
    {
        return None;
    }
    let wanted = match wanted.as_str() {
        "list" => "array",
        "dictionary" => "object",
        other => other,
    };
    let is_absent = regex!(r"(?i)received (undefined|null)|required|missing").is_match(seen.text);
    let mut named =
        json::members(&seen.call.arguments).filter(|(name, _)| mentions(seen.text, name));
    let (name, value) = named.next().filter(|_| !is_absent)?;
    // A member or an item may be what it objects to.
    let is_scalar = !value.is_object() && !value.is_array();
    (named.next().is_none() && is_scalar && !schema::is_of_type(value, wanted)).then_some(name)
}
