use crate::judge::rules::prelude::*;
use crate::judge::rules::protocol::shared::weigh;
use crate::model::catalog::List;
use crate::model::evidence::Transport;
use crate::model::spec::{self, Sort};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "invalid-definition",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.6,
    traits: &[],
    summary: "A field of a tool, prompt or resource is missing or of the wrong type",
    why: "The official SDKs validate a list as a whole, so one such entry hides all the \
        others.",
    fix: "Give the field the type that MCP defines, and leave out optional fields instead of \
        sending null.",
    example: Some([
        r#"{"annotations": {"readOnlyHint": "true"}}"#,
        r#"{"annotations": {"readOnlyHint": true}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // Listings dumped from an SDK's objects spell out as null what was absent on the wire.
    let null_counts =
        facts.evidence.transport.is_live() || !facts.evidence.recorded.categories.is_empty();
    let is_http = facts.evidence.transport == Transport::Http;
    let flaws = |list, value| {
        spec::of_entry(list, value)
            .into_iter()
            .filter(|flaw| null_counts || flaw.sort != Sort::Null)
    };
    // `invalid-tool-name` has a tool that is no object.
    for tool in facts.tools.iter().filter(|tool| tool.tool.definition.is_object()) {
        for flaw in flaws(List::Tools, &tool.tool.definition) {
            weigh(out.tool(tool, flaw.statement()).at(&flaw.pointer), &flaw, flaw.impacts(is_http));
        }
    }
    for entry in facts.catalog.others() {
        for flaw in flaws(entry.list, entry.value) {
            let title = match flaw.path.as_str() {
                "" => format!("The {} is not an object", entry.list.noun()),
                _ => flaw.statement(),
            };
            weigh(out.entry(&entry, title).at(&flaw.pointer), &flaw, flaw.impacts(is_http));
        }
        if entry.list == List::Resources
            && entry.id().is_some_and(|uri| {
                url::Url::parse(uri) == Err(url::ParseError::RelativeUrlWithoutBase)
            })
        {
            out.entry(&entry, "The `uri` has no scheme")
                .at("/uri")
                .severity(Warn)
                .fix("Give an absolute URI, such as `notes://today`.");
        }
    }
}
