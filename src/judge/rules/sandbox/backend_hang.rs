use super::shared::{fault_of, for_the_server};
use crate::judge::rules::prelude::*;
use crate::model::evidence::Sequel;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "backend-hang",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.3,
    traits: &[],
    summary: "A failing backend keeps a call or the whole server waiting",
    why: "The agent gets no result and no error until its client gives up.",
    fix: "Limit the number of retries, and give each request a timeout.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for is_blocked in [false, true] {
        let mut hangs = facts.trials();
        hangs.retain(|trial| {
            matches!(
                (&trial.sequel, is_blocked),
                (Sequel::Retries, false) | (Sequel::Blocked, true)
            )
        });
        let Some((first, Some(fault))) = hangs.first().map(|first| (&first.call, fault_of(first)))
        else {
            continue;
        };
        let (shown, when) = (facts.show_failed(first, fault), fault.phrase());
        if is_blocked {
            for_the_server(facts, out, &hangs, format!("the server answers nothing else while the backend {when}"))
                .key("blocked")
                .detail("One slow request stops every other call, and a client that pings the server takes it for dead.")
                .fix("Use an asynchronous client or a thread for the request, and give it a timeout.")
                .evidence(format!("{shown}. A `ping` then got no reply within the timeout"));
        } else {
            let count = first.exchange.effects.as_ref().map_or(0, |effects| effects.request_count);
            for_the_server(
                facts,
                out,
                &hangs,
                format!("the retries do not end while the backend {when}"),
            )
            .key("retries")
            .evidence(format!("{shown}. mcpcheck stopped it after {count} requests"));
        }
    }
}
