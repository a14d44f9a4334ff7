use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "paginated-tools",
    category: Category::Schema,
    needs: Needs::Connection,
    severity: Info,
    cost: 0.02,
    traits: &[ClientSpecific, RevisedIn(1)],
    summary: "The tools come in more than one page",
    why: "It is legal, but a client that reads only the first page never sees the other \
        tools.",
    fix: "Unless the list is very long, send it in one page.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.live.tool_pages > 1
        && facts
            .live
            .incidents
            .iter()
            .all(|incident| incident.kind != crate::model::evidence::IncidentKind::PaginationLoop)
    {
        // Pages are how the protocol says to send a long list, so this stays a note.
        out.server("`tools/list` is paginated").hits("paginated-tools");
    }
}
