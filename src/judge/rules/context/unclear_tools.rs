use crate::judge::facts::ToolFacts;
use crate::judge::facts::reading::Gap;
use crate::judge::rules::prelude::*;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unclear-tools",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.4,
    traits: &[Graded, Scales],
    summary: "Taken together, the tools leave too much unsaid",
    why: "An agent has only the listing to go by. What it must infer, it will sometimes get wrong.",
    fix: "Say of each tool what comes back, what each argument looks like and where its ids come \
        from.",
    example: None,
    check,
};

/// The mean of the tools' scores at which nothing is lost, and that at which the most is.
const CLEAR: f64 = 88.0;
const OPAQUE: f64 = 60.0;

fn check(facts: &Facts, out: &mut Findings) {
    let mut tools: Vec<_> = facts.readable_tools().collect();
    let mean = tools.iter().map(|tool| tool.reading.score).sum::<f64>() / tools.len() as f64;
    tools.retain(|tool| tool.reading.score < CLEAR);
    tools.sort_by(|a, b| a.reading.score.total_cmp(&b.reading.score));
    let Some(weakest) = tools.first().filter(|_| mean < CLEAR) else { return };
    let names = || tools.iter().map(|tool| tool.name);
    let lacks: Vec<_> = tools.iter().take(3).map(|tool| (lack(tool), tool.name)).collect();
    let advice = lacks.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        format!("For {}, say {}.", some_of(alike.iter().map(|(_, name)| name), 3), alike[0].0)
    });
    let advice: Vec<_> = advice.collect();
    let finding = out
        .server(format!("Too much is left unsaid about {}", some_of(names(), 3)))
        // The estimates lie closer together than a reader's scores, the high ones most of all.
        .share(((CLEAR - mean) / (CLEAR - OPAQUE)).min(1.0).powf(0.75))
        .related(names().take(100))
        .fix(advice.join(" "));
    finding.example = Some((weakest.name.into(), "/description".into()));
}

/// What the tool's prose most likely leaves out.
fn lack(tool: &ToolFacts) -> String {
    let argument = |index: usize| code(tool.parameters[index].name);
    match tool.reading.likeliest_gap() {
        Gap::Purpose => "what it is for".into(),
        Gap::Result => "what comes back".into(),
        Gap::Effect => "what it changes".into(),
        Gap::Format(index) => format!("what {} looks like", argument(index)),
        Gap::Source(index) => format!("where {} comes from", argument(index)),
    }
}
