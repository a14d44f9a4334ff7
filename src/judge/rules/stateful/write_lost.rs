use crate::judge::rules::prelude::*;
use crate::model::evidence::{Lookup, Property, Text};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "write-lost",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.7,
    traits: &[BarsA],
    summary: "What a tool wrote does not come back as it was written",
    why: "The agent is told that the write worked, and tells the user so. The loss shows only \
        later, if at all.",
    fix: "Store the value as it is given, and return success only once the tools that read can \
        see it.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches() {
        let (reader, parameter) = (code(&breach.call.tool), breach.parameter());
        match &breach.check.property {
            Property::IsReadable { by, may_be_filtered } => {
                let what = match by {
                    Lookup::Get => "cannot be read back with",
                    Lookup::List => "is not listed by",
                    Lookup::Search => "is not found by",
                };
                let finding =
                    out.breach(facts, &breach, "readable", format!("A new record {what} {reader}"));
                finding
                    .severity(if *by == Lookup::Get { Error } else { Warn })
                    .doubt_if(*may_be_filtered);
            }
            Property::KeepsField => {
                out.breach(
                    facts,
                    &breach,
                    "field",
                    format!("{parameter} is blank when {reader} reads the record back"),
                );
            }
            Property::KeepsText(kind) if breach.is_the_act() => {
                let finding = out.breach(
                    facts,
                    &breach,
                    "text",
                    format!("It breaks on {kind} in {parameter}"),
                );
                finding.detail("The text is taken for a part of a statement or a command, so the agent cannot store it.").fix(fix_for(*kind));
            }
            Property::KeepsText(kind) => {
                out.breach(
                    facts,
                    &breach,
                    "text",
                    format!("Text with {kind} in {parameter} comes back changed from {reader}"),
                )
                .fix(fix_for(*kind));
            }
            Property::Updates => {
                out.breach(
                    facts,
                    &breach,
                    "update",
                    format!("It succeeds, and {reader} still shows the old {parameter}"),
                );
            }
            Property::Appends => {
                out.breach(
                    facts,
                    &breach,
                    "append",
                    "It overwrites the text that it should add to",
                )
                .fix("Keep the old text, and add the new text to it.");
            }
            Property::BothLast => {
                let finding = out.breach(
                    facts,
                    &breach,
                    "overlap",
                    "Of two calls at once, both succeed and only one lasts",
                );
                finding.severity(Warn).timed().fix("Hold a lock, or a transaction, from the read of the store to its write. Agents send calls in parallel.");
            }
            _ => {}
        }
    }
}

fn fix_for(kind: Text) -> &'static str {
    match kind {
        Text::NonAscii => "Read and write the store as UTF-8.",
        Text::Quotes => {
            "Pass the text as a parameter of the statement or the command, and never as a part of it."
        }
        Text::Dollars => {
            "In JavaScript, give `replace` a function: it expands `$&` and `$$` in a string. Pass no text through a shell."
        }
        Text::Lines => "Escape line breaks in a store that has one record on each line.",
        Text::Dash => "Put `--` before the text in a command's arguments.",
    }
}
