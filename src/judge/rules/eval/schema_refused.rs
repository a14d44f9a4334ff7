use crate::judge::rules::prelude::*;
use crate::model::finding::Age;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "schema-refused",
    category: Category::Eval,
    needs: Needs::Model,
    severity: Error,
    cost: 0.0,
    traits: &[],
    summary: "The model's API refuses a tool's definition",
    why: "It refuses every request that holds the tool, so the agent loses all its tools, and those \
        of other servers.",
    fix: "Change the part of the schema that the API names.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let Some(study) = &facts.evidence.eval else { return };
    for (name, said) in &study.refused {
        if let Some(tool) = facts.tool(name) {
            out.tool(tool, format!("The API of {} refuses it", code(&study.model)))
                .at("/inputSchema")
                .evidence(said)
                .age(if study.refused_on_base.contains_key(name) { Age::Old } else { Age::New });
        }
    }
}
