use super::shared;
use crate::judge::rules::prelude::*;
use crate::model::catalog::Catalog;
use crate::model::finding::Age;
use crate::model::task::Miss;
use crate::util::json;
use crate::util::text::clip;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "task-regressed",
    category: Category::Eval,
    needs: Needs::Model,
    severity: Error,
    cost: 0.0,
    traits: &[],
    summary: "A model passes a task less often than on the baseline, beyond chance",
    why: "A request that agents handled before this change now goes wrong.",
    fix: "Bring back what the edit took out. If the new behaviour is meant, change the task.",
    example: None,
    check,
};

/// A difference from the baseline that the model could see.
struct Edit<'a> {
    tool: Option<&'a str>,
    pointer: String,
    what: String,
}

fn check(facts: &Facts, out: &mut Findings) {
    let study = facts.evidence.eval.as_ref();
    let Some(base) = study.and_then(|study| study.base_catalog.as_ref()) else { return };
    let head = facts.catalog.redacted(&facts.evidence.secrets);
    for task in &shared::tasks(facts) {
        let (Some([before, now]), Some((attempt, miss, _))) = (task.fall, task.usual_miss()) else {
            continue;
        };
        let steps = task.task.tools().iter().map(String::as_str);
        let tools: Vec<_> = shared::tools_of(miss).into_iter().chain(steps).collect();
        let of_tool = |name| edit_of(facts, [base, &head], name, miss);
        let edit = tools.iter().copied().find_map(of_tool).or_else(|| {
            (base.instructions != head.instructions).then(|| Edit {
                tool: None,
                pointer: "/instructions".into(),
                what: "the server's instructions changed".into(),
            })
        });
        let cause = edit.as_ref().map_or(
            "Its tools are defined as before, so look at their results and at the other tools"
                .into(),
            |edit| format!("The likely cause: {}", edit.what),
        );
        let title = format!(
            "{} passes {} of {} trials, down from {} of {}. The model {}. {cause}",
            shared::request(facts, task),
            now.passed,
            now.trials,
            before.passed,
            before.trials,
            shared::phrase(facts, miss),
        );
        let (tool, pointer) = match edit {
            Some(edit) => (edit.tool, edit.pointer),
            None => (tools.first().copied(), String::new()),
        };
        shared::report(facts, out, (task, attempt, miss), tool, title).at(pointer).age(Age::New);
    }
}

fn edit_of<'a>(
    facts: &Facts,
    sides: [&Catalog; 2],
    name: &'a str,
    miss: &Miss,
) -> Option<Edit<'a>> {
    let [old, new] = sides.map(|side| side.offered().find(|tool| tool.name() == name));
    let (label, new) = (code(name), new?);
    let edit = |pointer: &str, what| Edit { tool: Some(name), pointer: pointer.into(), what };
    let Some(old) = old else { return Some(edit("", format!("{label} is new"))) };
    let differs =
        |pointer: &str| old.definition.pointer(pointer) != new.definition.pointer(pointer);
    let parameters = json::members(&new.input_schema()["properties"])
        .map(|(parameter, _)| json::child("/inputSchema/properties", parameter));
    let nearest = Some(shared::pointer_of(miss)).filter(|pointer| pointer != "/inputSchema");
    let places = nearest.into_iter().chain(["/description".into()]).chain(parameters);
    let pointer = places.chain(["/inputSchema".into()]).find(|pointer| differs(pointer))?;
    let what = match (pointer.as_str(), crate::model::schema::path_of(&pointer)) {
        ("/description", _) if old.description().is_empty() => format!("{label} got a description"),
        ("/description", _) => {
            let before = clip(&facts.quote(old.description()), 120);
            format!("the description of {label} changed from \"{before}\"")
        }
        (_, path) if path.is_empty() => format!("the schema of {label} changed"),
        (_, path) => format!("the parameter {} of {label} changed", code(&path)),
    };
    Some(edit(&pointer, what))
}
