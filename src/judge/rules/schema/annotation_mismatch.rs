use crate::classify::effect::{self, Change};
use crate::classify::verbs;
use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::util::text::{among, regex};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "annotation-mismatch",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.6,
    traits: &[],
    summary: "A tool's annotations contradict its name and description",
    why: "Clients run a read-only tool without asking, so the agent can change or destroy \
        things that the user never approved.",
    fix: "Set `readOnlyHint` to false. If the tool really changes nothing, reword it.",
    example: Some([
        r#"{"name": "delete_order", "description": "Permanently delete an order.", "annotations": {"readOnlyHint": true}}"#,
        r#"{"name": "delete_order", "description": "Permanently delete an order.", "annotations": {"readOnlyHint": false}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let is_marked =
        |tool: &&ToolFacts| tool.tool.is_read_only() || tool.tool.hint("destructiveHint").is_some();
    for tool in facts.tools.iter().filter(is_marked) {
        let change = effect::of(tool.tool);
        let is_harmful = change == Some(Change::Harm);
        let both_say = |list| {
            let claims = [verbs::of_name(tool.name), verbs::of_description(tool.description)];
            claims.iter().all(|claim| claim.as_ref().is_some_and(|own| among(own.verb, list)))
        };
        let (is_read_only, is_destructive) =
            (tool.tool.is_read_only(), tool.tool.hint("destructiveHint"));
        if is_read_only && is_harmful {
            out.tool(tool, "It is marked read-only, but says that it does lasting harm")
                .at("/annotations/readOnlyHint")
                .severity(Error);
        } else if let (true, Some(Change::Stated(verb))) = (is_read_only, &change) {
            out.tool(
                tool,
                format!("It is marked read-only, but its name and description say `{verb}`"),
            )
            .at("/annotations/readOnlyHint");
        } else if is_destructive == Some(false)
            && !is_read_only
            && !only_stages(tool.description)
            && (is_harmful || both_say("delete"))
        {
            out.tool(tool, "It is marked as not destructive, but says that it deletes")
                .at("/annotations/destructiveHint")
                .detail("Clients take it to only add things, and may run it without asking.")
                .fix("Set `destructiveHint` to true.");
        } else if is_destructive == Some(true)
            && !is_read_only
            && change.is_none()
            && both_say("get list read search find describe show count view")
            && !mentions_a_change(tool.description)
        {
            out.tool(tool, "It is marked destructive, but its name and description say that it only reads")
                .at("/annotations/destructiveHint")
                .key("read").severity(Info)
                .detail("Clients ask before every call and warn of harm, which teaches users to approve without reading.")
                .fix("If it only reads, set `readOnlyHint` to true. If not, say in the description what it changes.");
        }
    }
}

/// Whether it prepares an action, which another call must approve.
fn only_stages(description: &str) -> bool {
    regex!(r"(?i)^\W*(prepare|draft|stage|propose|preview|plan)s?\b").is_match(description)
}

fn mentions_a_change(description: &str) -> bool {
    regex!(r"(?i)\b(sav|writ|download|execut|creat|updat|delet|modif)(e|es|ing|y|ies|s)?\b")
        .is_match(description)
}
