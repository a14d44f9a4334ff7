use crate::judge::rules::prelude::*;
use crate::model::evidence::EraProbe;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "era-probe-mishandled",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.25,
    traits: &[RevisedIn(1)],
    summary: "The server mishandles a request that comes before initialize",
    why: "Clients that speak revision 2026-07-28 open with `server/discover`, and fall back \
        to `initialize` when it is refused. They must wait for this server, or start it \
        twice.",
    fix: "Answer any request before `initialize` with a JSON-RPC error, and keep running. \
        Upgrading the SDK usually does this.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    match facts.live.era_probe {
        EraProbe::Fatal => _ = out.server("The server does not survive `server/discover`"),
        EraProbe::Ignored => {
            _ = out.server("`server/discover` gets no reply").severity(Info).timed()
        }
        EraProbe::Answered => {}
    }
}
