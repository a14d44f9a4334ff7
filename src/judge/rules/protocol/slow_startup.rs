use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "slow-startup",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.2,
    traits: &[RevisedIn(1)],
    summary: "The server is slow to start (a note at 5 s, a warning at 15 s)",
    why: "Clients give a server 10 to 30 s to start, and the agent begins without the tools \
        of one that is late.",
    fix: "Answer the handshake first, and load data or connect on first use. If the time went \
        on a first download, run again.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if let Some(seconds) =
        facts.live.startup.map(|startup| startup.as_secs_f64()).filter(|seconds| *seconds >= 5.0)
    {
        out.server(format!("Start-up took {seconds:.1} s"))
            .severity(if seconds >= 15.0 { Warn } else { Info })
            .timed();
    }
}
