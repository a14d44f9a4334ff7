use crate::judge::rules::prelude::*;
use crate::model::evidence::Shutdown;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unclean-shutdown",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.2,
    traits: &[RevisedIn(1)],
    summary: "The server does not exit when its input ends",
    why: "Closing stdin is how a client stops a server. One that stays is left running after \
        the client quits, holding its ports, locks and memory.",
    fix: "Exit when stdin ends: stop timers and close connections. Do not ignore SIGTERM.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    match facts.live.shutdown {
        Some(Shutdown::Killed) => {
            _ = out.server("The server ignores the end of stdin, and SIGTERM too")
        }
        Some(Shutdown::Terminated) => drop(
            out.server("The server is still running 2 s after the end of stdin")
                .share(0.4)
                .detail("Clients then send SIGTERM, but one that crashes or is killed sends nothing, and the signal may not get past `npx`, a shell or Docker. The server is left running.")
                .timed(),
        ),
        _ => {}
    }
}
