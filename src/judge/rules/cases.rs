//! Runs the cases in `tests/cases`, whose README has the format.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::judge::Audit;
use crate::model::config::Config;
use crate::model::finding::{Confidence, Severity};
use crate::model::snapshot;
use crate::util::json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    flags: Vec<Case>,
    spares: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    why: String,
    severity: Option<Severity>,
    #[serde(default)]
    confidence: Confidence,
    tool: Option<String>,
    #[serde(default)]
    silent: bool,
    instructions: Option<String>,
    tools: Option<String>,
    name: Option<String>,
    description: Option<String>,
    parameters: Option<String>,
    #[serde(default)]
    optional: Vec<String>,
    annotations: Option<String>,
}

impl Case {
    fn tools(&self) -> Value {
        let parse = |text: &Option<String>| -> Option<Value> {
            Some(serde_json::from_str(text.as_ref()?).expect(&self.why))
        };
        let properties = parse(&self.parameters).unwrap_or(json!({}));
        let names = json::members(&properties).map(|(name, _)| name);
        let required: Vec<_> = names.filter(|name| !self.optional.contains(name)).collect();
        let mut tool = json!({
            "name": self.name.as_deref().unwrap_or("get_item"),
            "description": self.description.as_deref().unwrap_or("Get one item of the shop by its id."),
            "inputSchema": {"type": "object", "properties": properties, "required": required},
        });
        if let Some(annotations) = parse(&self.annotations) {
            tool["annotations"] = annotations;
        }
        parse(&self.tools).unwrap_or(json!([tool]))
    }

    /// The severity, the confidence and the tool of each finding of `rule`.
    fn findings(&self, rule: &str) -> Vec<(Severity, Confidence, Option<String>)> {
        let listing = json!({"tools": self.tools(), "instructions": self.instructions});
        let mut evidence = snapshot::parse(&listing.to_string()).unwrap();
        evidence
            .catalog
            .tools
            .iter()
            .for_each(|tool| evidence.secrets.add_defaults(tool.input_schema()));
        let audit = Audit::new(evidence, &Config::default());
        let own = audit.findings.into_iter().filter(|finding| finding.rule.id == rule);
        own.map(|finding| (finding.severity, finding.confidence, finding.tool)).collect()
    }
}

#[test]
fn each_rule_flags_and_spares_its_cases() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let (mut wrong, mut files) = (Vec::new(), 0);
    for path in paths.filter(|path| path.extension().is_some_and(|end| end == "toml")) {
        let rule = path.file_stem().unwrap().to_str().unwrap();
        let cases: Cases = toml::from_str(&std::fs::read_to_string(&path).unwrap()).expect(rule);
        assert!(!cases.flags.is_empty() && !cases.spares.is_empty(), "{rule}");
        files += 1;
        for case in &cases.flags {
            let (found, wanted) = (case.findings(rule), case.severity.unwrap_or(Severity::Warn));
            let is_wanted = |(severity, confidence, tool): &(_, _, Option<String>)| {
                (*severity, *confidence) == (wanted, case.confidence)
                    && (case.tool.is_none() || case.tool == *tool)
            };
            if !found.iter().any(is_wanted) || found.iter().any(|own| own.0 > wanted) {
                wrong.push(format!("{rule} must flag: {}: {found:?}", case.why));
            }
        }
        for case in &cases.spares {
            let found = case.findings(rule);
            if found.iter().any(|own| case.silent || own.0 > Severity::Info) {
                wrong.push(format!("{rule} must spare: {}: {found:?}", case.why));
            }
        }
    }
    assert!(files > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}
