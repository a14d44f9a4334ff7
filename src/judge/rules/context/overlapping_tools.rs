use std::collections::{BTreeMap, BTreeSet};

use crate::judge::facts::ToolFacts;
use crate::judge::facts::similarity::{Overlap, common_passage, overlaps, stems};
use crate::judge::rules::prelude::*;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "overlapping-tools",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.4,
    traits: &[Guess],
    summary: "Tools have near-identical descriptions, and their names do not settle the choice",
    why: "Nothing in the descriptions says which to use, so the agent picks by chance.",
    fix: "Merge them, or say in each description when to use it and not the other.",
    example: Some([
        r#"[{"name": "get_order", "description": "Return one order with its items."}, {"name": "fetch_order", "description": "Returns an order with its items."}]"#,
        r#"[{"name": "get_order", "description": "Return one order with its items."}, {"name": "get_invoice", "description": "Return one invoice with its items."}]"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for group in groups(overlaps(&facts.tools)) {
        let Overlap { earlier, later } = group[0];
        // The copy is the one whose description fits its name less.
        let is_reversed = unsaid(&facts.tools[earlier]) > unsaid(&facts.tools[later]);
        let (copy, original) = if is_reversed { (earlier, later) } else { (later, earlier) };
        let tool = &facts.tools[copy];
        let members: BTreeSet<_> = group.iter().flat_map(|own| [own.earlier, own.later]).collect();
        let others = members.iter().filter(|index| **index != copy);
        let others: Vec<_> = others.map(|index| facts.tools[*index].name).collect();
        let shared = common_passage(tool.description, facts.tools[original].description);
        out.tool(tool, format!("Its description says the same as that of {}", some_of(&others, 3)))
            .at("/description")
            .share(others.len() as f64 / facts.tools.len() as f64)
            .related(others.into_iter().take(100))
            .evidence(format!("both say: {}", facts.quote(&shared)));
    }
}

/// How many words of the name its description lacks.
fn unsaid(tool: &ToolFacts) -> usize {
    let said = stems(tool.description);
    stems(tool.name).iter().filter(|word| !said.contains(word)).count()
}

/// Puts together the overlaps that have a tool in common.
fn groups(overlaps: Vec<Overlap>) -> impl Iterator<Item = Vec<Overlap>> {
    let mut joined_to = BTreeMap::new();
    let head = |joined_to: &BTreeMap<usize, usize>, tool: usize| {
        std::iter::successors(Some(tool), |own| joined_to.get(own).copied()).last().unwrap_or(tool)
    };
    for overlap in &overlaps {
        let [a, b] = [overlap.earlier, overlap.later].map(|tool| head(&joined_to, tool));
        if a != b {
            joined_to.insert(a.max(b), a.min(b));
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for overlap in overlaps {
        groups.entry(head(&joined_to, overlap.later)).or_default().push(overlap);
    }
    groups.into_values()
}
