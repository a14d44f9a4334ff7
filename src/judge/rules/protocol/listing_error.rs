use super::shared::report_failure;
use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::catalog::List;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "listing-error",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.15,
    traits: &[RevisedIn(1)],
    summary: "A declared list of prompts or resources fails",
    why: "Clients ask for every declared list when they connect. They show an error, and \
        offer none of its entries.",
    fix: "Answer with a list, even an empty one, or stop declaring the capability.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for (list, failure) in facts.live.list_failures.iter().filter(|(list, _)| *list != List::Tools)
    {
        let finding = report_failure(facts, out, &format!("`{}` fails", list.method()), failure)
            .key(list.key());
        match (list, failure.code()) {
            (List::Templates, Some(-32601)) => {
                finding.share(0.3).hits("templates-refused").detail(
                    "The `resources` capability covers templates too. Agents pass over the error, but a program that lists everything, such as an inspector or a gateway, gets an exception.",
                );
            }
            (_, Some(-32601)) => _ = finding.hits("list-refused"),
            (List::Templates, Some(_)) => excuse(finding.hits("templates-refused")),
            (_, Some(_)) => excuse(finding.hits("list-fails")),
            (List::Templates, None) => _ = finding.hits("templates-refused"),
            (_, None) => _ = finding.hits("list-fails"),
        }
    }
}

fn excuse(finding: &mut Finding) {
    finding.severity(Info).detail += " The list is implemented, so the fault may lie with a service that this audit could not reach.";
}
