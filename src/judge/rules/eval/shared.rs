//! What the rules about trials share.

use crate::judge::facts::trials::{self, TaskFacts};
use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::evidence::Attempt;
use crate::model::task::Miss;
use crate::util::json;
use crate::util::text::clip;

pub fn tasks<'a>(facts: &Facts<'a>) -> Vec<TaskFacts<'a>> {
    facts.evidence.eval.as_ref().map(trials::of).unwrap_or_default()
}

pub fn request(facts: &Facts, task: &TaskFacts) -> String {
    format!("\"{}\"", clip(&facts.quote(task.task.text()), 100))
}

/// What went wrong, as it reads after "the model".
pub fn phrase(facts: &Facts, miss: &Miss) -> String {
    let name = |name: &str| code(&clip(&facts.quote(name), 80));
    match miss {
        Miss::Tool { chosen: None, .. } => "answers without the tool".into(),
        Miss::Tool { chosen: Some(chosen), .. } if facts.tool(chosen).is_none() => {
            format!("makes up a tool {}", name(chosen))
        }
        Miss::Tool { chosen: Some(chosen), .. } => format!("calls {}", name(chosen)),
        Miss::Arguments { fault, .. } => match &fault.parameter {
            Some(parameter) => {
                format!("gets {} wrong: {}", name(parameter), facts.quote(&fault.what))
            }
            None => format!("sends wrong arguments: {}", facts.quote(&fault.what)),
        },
    }
}

/// The tools that a miss concerns, the one to look at first in front.
pub fn tools_of(miss: &Miss) -> Vec<&str> {
    match miss {
        Miss::Tool { wanted, chosen } => wanted.iter().chain(chosen).map(String::as_str).collect(),
        Miss::Arguments { tool, .. } => vec![tool],
    }
}

/// The part of the first of those tools that should have prevented it.
pub fn pointer_of(miss: &Miss) -> String {
    match miss {
        Miss::Tool { .. } => "/description".into(),
        Miss::Arguments { fault, .. } => fault
            .parameter
            .as_ref()
            .map_or("/inputSchema".into(), |name| json::child("/inputSchema/properties", name)),
    }
}

/// A finding on `tool`, or on the task's line if the server has no such tool.
pub fn report<'a>(
    facts: &Facts,
    out: &'a mut Findings,
    (task, attempt, miss): (&TaskFacts, &Attempt, &Miss),
    tool: Option<&str>,
    title: String,
) -> &'a mut Finding {
    let finding = match tool.and_then(|name| facts.tool(name)) {
        Some(own) => out.tool(own, title),
        None => out.server(title),
    };
    if finding.tool.is_none() {
        finding.config_line = Some(facts.config.origin.line_of(&task.task.request));
    }
    let calls = attempt.choices.iter().take(5).map(|own| format!("{} {}", own.tool, own.arguments));
    let reply = Some(&attempt.reply).filter(|reply| !reply.trim().is_empty());
    let lines = calls.chain(reply.map(|reply| format!("It said: {reply}")));
    let others = tools_of(miss).into_iter().filter(|name| Some(*name) != tool);
    finding
        .key(task.task.text())
        .related(others.filter(|name| facts.tool(name).is_some()))
        .evidence(lines.map(|line| facts.quote(&line)).collect::<Vec<_>>().join("\n"))
}

/// Reports each task that mostly fails, and most often in a way that `is_own` accepts.
pub fn report_failing(facts: &Facts, out: &mut Findings, is_own: fn(&Miss) -> bool) {
    for task in tasks(facts).iter().filter(|task| task.mostly_fails()) {
        let Some((attempt, miss, count)) = task.usual_miss().filter(|(_, miss, _)| is_own(miss))
        else {
            continue;
        };
        let title = format!(
            "For {}, in {count} of {} trials the model {}",
            request(facts, task),
            task.outcomes.len(),
            phrase(facts, miss)
        );
        let tool = tools_of(miss).first().copied();
        report(facts, out, (task, attempt, miss), tool, title).at(pointer_of(miss)).age(task.age());
    }
}
