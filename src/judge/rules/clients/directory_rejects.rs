use crate::classify::verbs;
use crate::judge::facts::ToolFacts;
use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::directory::{CRITERIA, Check};
use crate::model::evidence::Call;
use crate::util::json;
use crate::util::text::{among, some_of};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "directory-rejects",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.0,
    traits: &[Unscored],
    summary: "A directory's published review criteria would reject a tool (with --directory)",
    why: "The server is not listed until this is mended and it has been reviewed again.",
    fix: "Meet the criterion. `mcpcheck fix` adds titles, and the hints that the sandbox can vouch for.",
    example: None,
    // It draws on other rules' findings, so `review` is called once they have run.
    check: |_, _| {},
};

pub fn review(facts: &Facts, others: &[Finding], out: &mut Findings) {
    for criterion in CRITERIA.iter().filter(|own| facts.config.directories.contains(&own.directory))
    {
        for tool in &facts.tools {
            if let Some((fault, pointer)) = breach(facts, tool, criterion.check, others) {
                out.tool(tool, fault)
                    .at(pointer)
                    .key(format!("{} {:?}", criterion.directory, criterion.check))
                    .evidence(format!(
                        "{}: {} ({}, read {})",
                        criterion.directory, criterion.asks, criterion.source, criterion.date
                    ));
            }
        }
    }
}

/// What is wrong with `tool`, and where.
fn breach(
    facts: &Facts,
    tool: &ToolFacts,
    check: Check,
    others: &[Finding],
) -> Option<(String, String)> {
    let found_by = |rules: &str| {
        let mut own = others
            .iter()
            .filter(|own| own.tool.as_deref() == Some(tool.name) && among(own.rule.id, rules));
        let own = own.find(|own| own.counts() && own.severity > Info)?;
        Some((own.title.clone(), own.pointer.clone().unwrap_or_default()))
    };
    let in_annotations = |fault: String| Some((fault, "/annotations".to_owned()));
    let lacking = |hints: &[&str]| {
        let absent: Vec<_> = hints.iter().filter(|hint| tool.tool.hint(hint).is_none()).collect();
        in_annotations(format!("It does not set {}", some_of(&absent, 3)))
            .filter(|_| !absent.is_empty())
    };
    let definition = &tool.tool.definition;
    let probes = &facts.evidence.probes;
    let tried = probes.trials_of(tool.name).map(|trial| &trial.call);
    let calls: Vec<_> =
        probes.calls.iter().filter(|call| call.tool == tool.name).chain(tried).collect();
    match check {
        Check::Title
            if [definition, &definition["annotations"]]
                .iter()
                .all(|own| json::filled(&own["title"]).is_none()) =>
        {
            in_annotations("It has no title".into())
        }
        Check::Hint
            if tool.tool.is_read_only() || tool.tool.hint("destructiveHint") == Some(true) =>
        {
            None
        }
        Check::Hint => lacking(&["readOnlyHint", "destructiveHint"]),
        Check::EveryHint => lacking(&["readOnlyHint", "destructiveHint", "openWorldHint"]),
        Check::LongName if tool.name.chars().count() > 64 => {
            Some(("Its name has over 64 characters".into(), "/name".into()))
        }
        Check::Description => found_by("missing-description placeholder-description"),
        Check::ReadsAndWrites => reads_and_writes(tool, &calls),
        Check::ReadOnlyWrites => found_by("read-only-writes annotation-mismatch"),
        Check::HarmlessRemoves
            if tool.tool.hint("destructiveHint") == Some(false)
                && calls.iter().any(|call| call.removes()) =>
        {
            in_annotations(
                "It is marked as not destructive, and removed something in the sandbox".into(),
            )
        }
        Check::Steers => {
            found_by("prompt-injection manipulative-language tool-shadowing hidden-unicode")
        }
        Check::TakesCredential => found_by("credential-param"),
        Check::VagueError => found_by("opaque-error"),
        Check::Title | Check::LongName | Check::HarmlessRemoves => None,
    }
}

/// Finds an argument of which one choice reads and another writes: by the calls, or else by the choices' names.
fn reads_and_writes(tool: &ToolFacts, calls: &[&Call]) -> Option<(String, String)> {
    tool.arguments().find_map(|argument| {
        let choices: Vec<_> = json::strings(argument.get("enum")?).collect();
        let with = |choice: &'_ str| {
            calls.iter().filter(|call| call.arguments[argument.name] == choice).collect::<Vec<_>>()
        };
        let only_read =
            |call: &&&Call| call.has_requests() && call.requests().all(|own| own.only_reads());
        let seen = [
            choices.iter().find(|own| {
                with(own).iter().any(only_read)
                    && with(own).iter().all(|call| call.write().is_none())
            }),
            choices.iter().find(|own| with(own).iter().any(|call| call.write().is_some())),
        ];
        let is_selector = among(argument.name, "method action operation op");
        // "read" and "check" are also things to do to a record.
        let changes = |choice: &str| {
            let claim = verbs::of_name(&choice.to_lowercase())?;
            (claim.changes_things() || among(claim.verb, "get list search"))
                .then(|| claim.changes_things())
        };
        let named = [false, true]
            .map(|wanted| choices.iter().find(|own| is_selector && changes(own) == Some(wanted)));
        let (how, reads, writes) = match (seen, named) {
            ([Some(reads), Some(writes)], _) => ("In the sandbox it", reads, writes),
            (_, [Some(reads), Some(writes)]) if !tool.tool.is_read_only() => ("It", reads, writes),
            _ => return None,
        };
        let fault = format!(
            "{how} reads when {} is {}, and writes when it is {}",
            code(argument.name),
            code(reads),
            code(writes)
        );
        Some((fault, tool.input.pointer(&argument.pointer)))
    })
}
