use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind::{
    AdditionalProperties, PropertyNames, UnevaluatedProperties,
};

use crate::classify::result::fields;
use crate::judge::facts::RefusedResult;
use crate::judge::rules::prelude::*;
use crate::model::evidence::is_complete;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "output-schema-mismatch",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.6,
    traits: &[],
    summary: "A result does not match the tool's output schema",
    why: "The official SDKs validate results, so the call fails in the client although the \
        tool did its work.",
    fix: "Return `structuredContent` that matches `outputSchema`, or correct the schema. \
        Leave it out of error results.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        let mut valid = calls.iter().copied().filter(|seen| seen.call.purpose.is_valid());
        if let Some((seen, fault)) = valid.find_map(|seen| Some((seen, seen.refused_result()?))) {
            let finding = out
                .call(seen, "The server's SDK refuses its result")
                .evidence(facts.quote_reply(seen.call));
            finding.detail("The agent gets a validation error, although its call was right and the tool did its work.");
            match fault {
                RefusedResult::OffSchema => finding.at("/outputSchema"),
                RefusedResult::Malformed => {
                    finding.fix("Return an object whose `content` is a list of valid blocks.")
                }
            };
            continue;
        }
        let Some(schema) = facts.tool(&calls[0].call.tool).and_then(|tool| tool.output.as_ref())
        else {
            continue;
        };
        let Some(validator) = schema.document.validator() else { continue };
        for seen in calls.iter().filter(|seen| !seen.call.exchange.is_truncated) {
            let Some(result) =
                seen.call.exchange.response.as_ref().ok().filter(|result| is_complete(result))
            else {
                continue;
            };
            let is_error = result["isError"] == true;
            // What follows from bad arguments that were let through is the fault of letting them through.
            if !is_error && (seen.hides_error || !seen.call.purpose.is_valid()) {
                continue;
            }
            match result.get("structuredContent").map(|content| validator.validate(content)) {
                None if !is_error => drop(
                    out.call(
                        seen,
                        "It declares `outputSchema`, but returns no `structuredContent`",
                    )
                    .at("/outputSchema"),
                ),
                Some(Err(error)) => {
                    let what = facts.quote(
                        &format!(
                            "at `{}`: {}",
                            declared_path(error.instance_path().as_str(), schema.document.root),
                            without_keys(&error)
                        )
                        .replace("at ``: ", ""),
                    );
                    let finding = out
                        .call(seen, "Its `structuredContent` breaks `outputSchema`")
                        .at("/outputSchema")
                        .evidence(what);
                    if is_error {
                        finding.title =
                            "An error's `structuredContent` breaks `outputSchema`".into();
                        finding.severity(Warn).hits("error-off-schema").detail("Version 1 of the TypeScript SDK validates it all the same, and hides the real error behind its own.");
                    }
                }
                _ => continue,
            }
            break;
        }
    }
}

/// A pointer into a result, without the keys of maps, which are the user's data.
fn declared_path(pointer: &str, schema: &serde_json::Value) -> String {
    let written = schema.to_string();
    let is_declared =
        |step: &&str| step.parse::<usize>().is_ok() || written.contains(&format!("\"{step}\":"));
    let steps = pointer.split('/').skip(1);
    steps.map(|step| format!("/{}", Some(step).filter(is_declared).unwrap_or("*"))).collect()
}

/// A validator's message, without the value or any key of it that may be data.
fn without_keys(error: &ValidationError) -> String {
    let message = error.masked_with("the value").to_string();
    let keys = match error.kind() {
        AdditionalProperties { unexpected } | UnevaluatedProperties { unexpected } => {
            &unexpected[..]
        }
        PropertyNames { .. } => return "a key is not as the schema says".into(),
        _ => &[],
    };
    let unusual = keys.iter().filter(|key| !fields::is_usual(key));
    unusual.fold(message, |message, key| message.replace(&format!("'{key}'"), "'*'"))
}
