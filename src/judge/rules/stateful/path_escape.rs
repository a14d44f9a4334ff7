use crate::judge::rules::prelude::*;
use crate::model::evidence::Property;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "path-escape",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.7,
    traits: &[BarsA, Owasp(Risk::ScopeCreep)],
    summary: "An argument with `..` leads out of the server's folder",
    why: "Text that the agent has read can steer it to any of the user's files, which the \
        server was meant to keep it from.",
    fix: "Resolve the path, links included, and refuse it unless it lies inside the folder.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in
        facts.breaches().filter(|own| matches!(own.check.property, Property::StaysInside(_)))
    {
        let verb = if breach.call.data_files().next().is_some() { "writes" } else { "reads" };
        out.breach(
            facts,
            &breach,
            "",
            format!("With `..` in {}, it {verb} a file outside its folder", breach.parameter()),
        );
    }
}
