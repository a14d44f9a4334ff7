use crate::classify::growth::Leak;
use crate::judge::rules::prelude::*;
use crate::util::text::plural;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "resource-leak",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.4,
    traits: &[],
    summary: "Each call leaves a process or memory behind",
    why: "A server runs for as long as the client does. After some hundreds of calls, it slows \
        the user's machine or is killed.",
    fix: "End each child process and wait for it, also after an error. Put a bound on each \
        cache.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for growth in &facts.evidence.probes.stateful.growths {
        let calls = plural(growth.calls_per_batch * (growth.usage.len() - 1), "call");
        match growth.leak() {
            Some(Leak::Processes(count)) => {
                out.trial(&growth.call, None, "Each call leaves a process behind")
                    .evidence(format!("{count} more for each of {calls}"));
            }
            Some(Leak::Bytes(bytes)) => {
                let finding =
                    out.trial(&growth.call, None, "The server's memory grows with each call");
                finding.timed().evidence(format!("{} MiB more for each of {calls}", bytes >> 20));
            }
            None => {}
        }
    }
}
