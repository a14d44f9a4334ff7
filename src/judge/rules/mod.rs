//! The rules: pure functions from evidence to findings. Each has a file of its own.

#[cfg(test)]
mod cases;
mod clients;
mod config;
mod context;
mod eval;
mod probes;
mod protocol;
mod rule;
mod sandbox;
mod schema;
mod security;
mod source;
mod stateful;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

pub use self::config::bad_timeout::RULE as BAD_TIMEOUT;
pub use self::config::command_not_found::RULE as COMMAND_NOT_FOUND;
pub use self::config::env_var_not_set::RULE as ENV_VAR_NOT_SET;
pub use self::config::invalid_entry::RULE as INVALID_ENTRY;
pub use self::config::plaintext_secret::RULE as PLAINTEXT_SECRET;
pub use self::config::unpinned_package::RULE as UNPINNED_PACKAGE;
pub use self::protocol::connect_failed::RULE as CONNECT_FAILED;
pub use self::protocol::stdout_pollution::RULE as STDOUT_POLLUTION;
pub use self::rule::{Rule, Trait};
use super::facts::{CallFacts, Facts, Proof, ToolFacts, reproduce};
use super::finding::Finding;
use crate::model::catalog::Entry;
use crate::model::evidence::{Call, Evidence, Fault};
use crate::model::finding::{Category, Needs};
use crate::util::secrets::Secrets;
use crate::util::{hash, parallel};

/// What a rule's file needs.
mod prelude {
    pub use linkme::distributed_slice as register;

    pub use super::rule::Risk;
    pub use super::rule::Trait::*;
    pub use super::{Findings, RULES, Rule};
    pub use crate::judge::facts::Facts;
    pub use crate::model::finding::Severity::{Error, Info, Warn};
    pub use crate::model::finding::{Category, Needs};
    pub use crate::model::remedy::Change;
    pub use crate::util::text::code;
}

/// Each rule adds itself with `#[register(RULES)]`.
#[linkme::distributed_slice]
pub static RULES: [Rule];

/// In an order that does not depend on the linker's.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    static SORTED: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
        let mut rules: Vec<_> = RULES.iter().collect();
        rules.sort_by_key(|rule| (rule.category, rule.has(Trait::ClientSpecific), rule.id));
        rules
    });
    SORTED.iter().copied()
}

/// The rule that a user or a saved file names.
pub fn find(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}

/// Collects the findings of one rule.
pub struct Findings<'a> {
    rule: &'static Rule,
    found: Vec<Finding>,
    tools: usize,
    entries: usize,
    probed: usize,
    evidence: &'a Evidence,
}

impl Findings<'_> {
    pub fn server(&mut self, title: impl Into<String>) -> &mut Finding {
        self.found.push_mut(Finding::new(self.rule, title))
    }

    pub fn tool(&mut self, tool: &ToolFacts, title: impl Into<String>) -> &mut Finding {
        self.named(tool.name, self.tools, title)
    }

    /// A finding whose clients and severity come from `fault` in compat.toml.
    pub fn unportable(
        &mut self,
        tool: &ToolFacts,
        fault: &str,
        title: impl Into<String>,
    ) -> &mut Finding {
        self.tool(tool, title).hits(fault).as_bad_as_impacts()
    }

    /// A finding about the tool that was called.
    pub fn call(&mut self, call: &CallFacts, title: impl Into<String>) -> &mut Finding {
        let (commands, scenario) =
            (reproduce::call(self.evidence, call.call), reproduce::chain(self.evidence, call.call));
        let finding = self.named(&call.call.tool, self.probed, title);
        finding.needs_learned_values = call.call.purpose.uses_learned_values();
        // Each command has a sandbox of its own, so a call that needs others is shown as a scenario.
        finding.scenario = scenario;
        let commands = if finding.scenario.is_some() { Vec::new() } else { commands };
        finding.shown_by(commands).needs(Needs::Calls)
    }

    /// A finding about a call in the sandbox, during which the stand-in may have been made to fail.
    pub fn trial(
        &mut self,
        call: &Call,
        fault: Option<Fault>,
        title: impl Into<String>,
    ) -> &mut Finding {
        let commands = reproduce::with_fault(self.evidence, call, fault);
        self.named(&call.tool, self.tools, title).shown_by(commands)
    }

    /// A finding about what an experiment proved, on the parameter that it varied.
    pub fn proof(&mut self, proof: &Proof, title: impl Into<String>) -> &mut Finding {
        let control = reproduce::call(self.evidence, proof.control.call);
        let finding = self.call(proof.varied, title);
        if !proof.treatment.pointer.is_empty() {
            let varied = std::mem::take(&mut finding.reproduce);
            finding.at(&proof.treatment.pointer).shown_by(control).shown_by(varied);
        }
        finding
    }

    pub fn entry(&mut self, entry: &Entry, title: impl Into<String>) -> &mut Finding {
        let share = 1.0 / (self.tools + self.entries) as f64;
        let finding = self.server(title).share(share);
        finding.entry = Some(entry.label());
        finding
    }

    fn named(&mut self, tool: &str, among: usize, title: impl Into<String>) -> &mut Finding {
        let finding = self.server(title).share(1.0 / among.max(1) as f64);
        finding.tool = Some(tool.to_owned());
        finding
    }
}

/// Runs every rule, and adds what a snapshot recorded.
pub fn run(facts: &Facts) -> Vec<Finding> {
    let (tools, entries, probed) =
        (facts.tools.len(), facts.catalog.others().count(), facts.calls_by_tool().count());
    let check = |rule: &&'static Rule| {
        let mut out =
            Findings { rule, found: Vec::new(), tools, entries, probed, evidence: facts.evidence };
        (rule.check)(facts, &mut out);
        out.found
    };
    let rules: Vec<_> = all().filter(|rule| facts.evidence.has(rule.needs)).collect();
    let mut findings: Vec<_> = parallel::map(&rules, check).into_iter().flatten().collect();
    schema::nested_schema::drop_symptoms(&mut findings);
    let rule = &clients::directory_rejects::RULE;
    let mut review =
        Findings { rule, found: Vec::new(), tools, entries, probed, evidence: facts.evidence };
    clients::directory_rejects::review(facts, &findings, &mut review);
    findings.extend(review.found);
    if facts.evidence.is_from_source() {
        findings.retain(|finding| !rests_on_a_gap(facts, finding));
    }
    let mut findings = seal(findings, &facts.evidence.secrets);
    let known: HashSet<_> = findings.iter().map(|finding| finding.fingerprint.clone()).collect();
    findings.extend(
        facts
            .evidence
            .recorded
            .findings
            .iter()
            .filter_map(Finding::restored)
            .filter(|recorded| !known.contains(&recorded.fingerprint)),
    );
    findings
}

/// Whether a finding may only be due to something that a scan could not work out.
fn rests_on_a_gap(facts: &Facts, finding: &Finding) -> bool {
    let tool = finding.tool.as_deref().and_then(|name| facts.tool(name));
    finding.rule.category != Category::Security
        && tool
            .zip(finding.pointer.as_deref())
            .is_some_and(|(tool, pointer)| tool.tool.is_unknown(pointer))
}

/// Redacts findings, and gives each a fingerprint of its own.
pub fn seal(mut findings: Vec<Finding>, secrets: &Secrets) -> Vec<Finding> {
    let mut repeats = HashMap::new();
    for finding in &mut findings {
        let own_texts =
            [(&mut finding.detail, finding.rule.why), (&mut finding.fix, finding.rule.fix)];
        let own_texts =
            own_texts.into_iter().filter(|(text, stock)| text != stock).map(|(text, _)| text);
        let optional =
            [&mut finding.tool, &mut finding.entry, &mut finding.pointer, &mut finding.evidence]
                .into_iter()
                .flatten();
        for text in own_texts
            .chain([&mut finding.title, &mut finding.key])
            .chain(optional)
            .chain(&mut finding.related)
            .chain(&mut finding.reproduce)
            .chain(&mut finding.scenario)
        {
            *text = secrets.redact(text);
        }
        let place = [
            finding.rule.id,
            finding.subject().unwrap_or_default(),
            finding.pointer.as_deref().unwrap_or_default(),
            &finding.key,
        ];
        let digest = hash::digest(&place);
        let repeat: &mut usize = repeats.entry(digest.clone()).or_default();
        finding.fingerprint =
            if *repeat == 0 { digest } else { hash::digest(&[&digest, &repeat.to_string()]) };
        *repeat += 1;
    }
    findings
}
