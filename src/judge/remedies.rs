//! The changes that are certain to improve an audited server: those that its findings name, and annotations.

use serde_json::Value;

use super::Audit;
use super::finding::Finding;
use crate::classify::parameter::{self, Role};
use crate::classify::{effect, verbs};
use crate::model::catalog::Tool;
use crate::model::evidence::{BackendRequest, Call, Evidence, Outcome};
use crate::model::finding::Severity;
use crate::model::remedy::{Change, Remedy};
use crate::model::revision::LEGACY;
use crate::util::json;
use crate::util::text::{among, any_among, regex, words};

impl Audit {
    pub fn remedies(&self) -> Vec<Remedy> {
        let of_finding = |finding: &Finding| {
            let own = finding.remedies.clone().into_iter();
            own.map(|remedy| Remedy { finding: Some(finding.fingerprint.clone()), ..remedy })
                .collect::<Vec<_>>()
        };
        let named = self.findings.iter().filter(|finding| finding.counts()).flat_map(of_finding);
        let tools = self.evidence.catalog.tools.iter().filter(|tool| tool.is_named());
        // An SDK of the first revision has no annotations, and may take them for another argument.
        let has_annotations = self.evidence.protocol_version.as_deref() != LEGACY.last().copied();
        let tools = tools.filter(|_| self.evidence.transport.is_live() && has_annotations);
        let noise =
            self.findings.iter().find(|finding| *finding.rule == super::rules::STDOUT_POLLUTION);
        let quiet = noise.map(|_| Remedy::new("", "", Change::QuietStdout));
        tools.filter_map(|tool| self.annotations(tool)).chain(named).chain(quiet).collect()
    }

    fn annotations(&self, tool: &Tool) -> Option<Remedy> {
        let finding = |rule: &str| {
            let mut own =
                self.findings.iter().filter(|own| own.tool.as_deref() == Some(tool.name()));
            own.find(|own| own.rule.id == rule)
        };
        let (unmarked, dangerous) =
            (finding("no-annotations"), finding("missing-danger-annotation"));
        let dangerous = dangerous.filter(|finding| finding.severity > Severity::Info);
        let mut hints = match (unmarked, dangerous) {
            (_, Some(_)) => vec![("readOnlyHint", false), ("destructiveHint", true)],
            (Some(_), None) => {
                let ran = self.outcomes.get(tool.name()).is_some_and(Outcome::is_exercised);
                observed_hints(&self.evidence, tool, ran)
            }
            (None, None) => Vec::new(),
        };
        hints.retain(|(hint, _)| tool.hint(hint).is_none());
        let finding = dangerous.or(unmarked).filter(|_| !hints.is_empty());
        let has_title = [&tool.definition, &tool.definition["annotations"]]
            .iter()
            .any(|own| own["title"].is_string());
        let title = (!has_title).then(|| ("title", title_of(tool).into()));
        let fields: Vec<(_, Value)> = title
            .into_iter()
            .chain(hints.into_iter().map(|(hint, flag)| (hint, flag.into())))
            .collect();
        (!fields.is_empty()).then(|| Remedy {
            finding: finding.map(|finding| finding.fingerprint.clone()),
            ..Remedy::new(tool.name(), "", Change::Annotate(fields))
        })
    }
}

/// The hints on which a tool's words and its calls in the sandbox agree.
fn observed_hints(evidence: &Evidence, tool: &Tool, ran: bool) -> Vec<(&'static str, bool)> {
    let probes = &evidence.probes;
    let tried = probes.trials_of(tool.name()).map(|trial| &trial.call);
    let calls = probes.calls.iter().filter(|call| call.tool == tool.name()).chain(tried);
    let calls: Vec<_> = calls.filter(|call| call.exchange.effects.is_some()).collect();
    // A socket or a program that the sandbox could not follow may have taken a write.
    let only_reads = |call: &&Call| {
        call.requests().all(|request| request.only_reads() || is_a_graphql_query(request))
            && call.data_files().next().is_none()
            && call.exchange.effects.as_ref().is_some_and(|effects| !effects.was_cut_off)
    };
    let says_it_reads = verbs::of_name(tool.name()).is_some_and(|claim| !claim.changes_things());
    match effect::of(tool) {
        None if ran && can_only_read(tool) && !calls.is_empty() && calls.iter().all(only_reads) => {
            vec![("readOnlyHint", true)]
        }
        Some(_) if calls.iter().any(|call| call.removes()) => {
            vec![("readOnlyHint", false), ("destructiveHint", true)]
        }
        Some(_) if ran && !calls.iter().all(only_reads) && !says_it_reads => {
            vec![("readOnlyHint", false)]
        }
        _ if calls.iter().any(|call| call.write().is_some()) => vec![("readOnlyHint", false)],
        _ => Vec::new(),
    }
}

/// Whether its verb has no other sense, as "check" has, and no argument could make it act.
fn can_only_read(tool: &Tool) -> bool {
    const PLAIN: &str = "get list search find read fetch show describe count lookup view retrieve";
    let may_act = |(name, schema): (&String, &Value)| {
        let (said, description) = (words(name), schema["description"].as_str().unwrap_or_default());
        let changes = said.iter().any(|word| verbs::is_change(word));
        changes
            && (schema["type"] == "boolean"
                || parameter::role(name, schema).is_some_and(Role::is_place)
                || any_among(&said, "to"))
            || any_among(&said, "method action operation command sql")
            || parameter::is_output(name, schema)
            || parameter::takes_code(&said, description)
    };
    verbs::of_name(tool.name()).is_some_and(|claim| among(claim.verb, PLAIN))
        && !json::members(&tool.input_schema()["properties"]).any(may_act)
}

fn is_a_graphql_query(request: &BackendRequest) -> bool {
    let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
    let document = body["query"].as_str().unwrap_or_default();
    regex!(r"^\s*(query\b[^{]*)?\{\s*\w").is_match(document) && !document.contains("mutation")
}

/// The tool's name in words, each spelt as its description spells it: "Get GitHub URL".
fn title_of(tool: &Tool) -> String {
    let spelt = |word: String| {
        let mut said = tool.description().split(|c: char| !c.is_alphanumeric());
        let is_special = |own: &&str| own.chars().skip(1).any(char::is_uppercase);
        said.find(|own| own.to_lowercase() == word).filter(is_special).map_or(word, str::to_owned)
    };
    let title = words(tool.name()).into_iter().map(spelt).collect::<Vec<_>>().join(" ");
    let mut letters = title.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
