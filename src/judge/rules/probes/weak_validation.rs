use crate::judge::rules::prelude::*;
use crate::model::answer::Status;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "weak-validation",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.3,
    traits: &[RevisedIn(5)],
    summary: "A tool accepts arguments that its own schema forbids",
    why: "An agent that makes a mistake gets a plausible result instead of a correction, and \
        builds on it.",
    fix: "Validate the arguments against the input schema, and return an error that names the \
        one at fault.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        // A refusal in prose that names the argument is error-as-success's business.
        let accepted = calls.iter().copied().find(|seen| {
            !seen.call.purpose.faulty_arguments().is_empty()
                && seen.call.success().is_some()
                && !seen.hides_error
                && seen.call.answer.status != Status::Declined
                && !seen.complains()
        });
        if let Some(seen) = accepted {
            let finding = out
                .call(seen, format!("It succeeds when called {}", seen.call.purpose.phrase()))
                .evidence(format!("sent {}", facts.quote(&seen.call.arguments.to_string())));
            let tool = facts.tool(&seen.call.tool);
            let is_minor = |name: &String| {
                tool.is_some_and(|tool| {
                    !tool.tool.requires(name)
                        && tool
                            .parameters
                            .iter()
                            .any(|own| own.path == *name && own.description.is_none())
                })
            };
            if seen.call.purpose.faulty_arguments().iter().all(is_minor) {
                finding.severity(Info).detail("The argument is optional and not described, so it may have no bearing on the result.");
            }
        }
    }
}
