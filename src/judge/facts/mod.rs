//! What several rules need to know, computed once from the evidence.

pub mod behaviour;
pub mod clarity;
pub mod docstring;
pub mod effects;
pub mod filler;
pub mod outline;
mod overlooked;
pub mod parameters;
mod quoting;
pub mod ranking;
pub mod reading;
pub mod reproduce;
pub mod shared_docs;
pub mod similarity;
pub mod statistics;
pub mod threats;
pub mod trials;

use serde_json::Value;

use self::parameters::Parameter;
use crate::classify::result::mentions;
use crate::model::answer::Status;
use crate::model::catalog::{Catalog, Tool};
use crate::model::config::Config;
use crate::model::evidence::{Call, Evidence, Flaw, Live, Outcomes, Purpose, State, Treatment};
use crate::model::schema::{Document, Node};
use crate::util::data::errors;
use crate::util::{parallel, tokens};

pub struct Facts<'a> {
    pub evidence: &'a Evidence,
    pub config: &'a Config,
    pub catalog: &'a Catalog,
    pub live: &'a Live,
    /// In the order of their names.
    pub tools: Vec<ToolFacts<'a>>,
    /// The tokens of all the tools together.
    pub tokens: usize,
    /// In the order in which they were made.
    pub calls: &'a [CallFacts<'a>],
    pub outcomes: Outcomes,
    /// Every string that a model reads.
    pub texts: Vec<threats::Text<'a>>,
    /// The threats among them, each with its text's index.
    pub threats: Vec<(usize, crate::classify::threat::Threat)>,
}

pub struct ToolFacts<'a> {
    pub tool: &'a Tool,
    pub name: &'a str,
    pub description: &'a str,
    /// Set if the description says nothing of the tool.
    pub filler: Option<filler::Filler>,
    pub reading: reading::Reading,
    pub tokens: usize,
    pub input: SchemaFacts<'a>,
    pub output: Option<SchemaFacts<'a>>,
    pub parameters: Vec<Parameter<'a>>,
}

impl<'a> ToolFacts<'a> {
    fn new(tool: &'a Tool) -> Self {
        let input = SchemaFacts::new("inputSchema", tool.input_schema());
        Self {
            tool,
            name: tool.name(),
            description: tool.description(),
            filler: None,
            reading: Default::default(),
            tokens: if tool.is_shown_to_model() { tokens::of_json(&tool.for_model()) } else { 0 },
            parameters: parameters::of(&input.document, tool.description()),
            output: tool.output_schema().map(|schema| SchemaFacts::new("outputSchema", schema)),
            input,
        }
    }

    /// Its outermost parameters. More than a hundred add nothing to what a reader makes of it.
    pub fn arguments(&self) -> impl Iterator<Item = &Parameter<'a>> {
        self.parameters.iter().filter(|own| own.parent.is_none()).take(100)
    }

    /// Whether its description has no word but those of its name.
    pub fn only_repeats_name(&self) -> bool {
        if self.filler.is_some() || crate::util::text::length(self.description) > 200 {
            return false;
        }
        let (name, said) = (similarity::stems(self.name), similarity::stems(self.description));
        let letters = |text| crate::util::text::words(text).concat();
        !said.is_empty()
            && (said.iter().all(|word| name.contains(word))
                || letters(self.name) == letters(self.description))
    }

    /// Whether a reader has only its name and its schema to go by.
    pub fn says_nothing(&self) -> bool {
        self.description.is_empty() || self.filler.is_some() || self.only_repeats_name()
    }

    /// Whether its description opens by saying that it is no longer to be used.
    pub fn is_retired(&self) -> bool {
        crate::util::text::regex!(
            r"(?i)^\W{0,8}(deprecated|decommissioned|discontinued|retired|obsolete)\W*[:\].—–)-]"
        )
        .is_match(self.description)
    }

    /// Whether it says that it is another tool's second or older name.
    pub fn is_alias(&self) -> bool {
        crate::util::text::regex!(r"(?i)^\W*alias\b|\balias(es)? (of|for|to)\b|\(alias|\b(deprecated|same as|backwards? compat\w+)\b|别名|已弃用|псевдоним|устарел")
            .is_match(self.description)
    }

    /// The tokens that the tool would lose to `edit`, found by counting again.
    pub fn saving(&self, edit: impl FnOnce(&mut Value)) -> usize {
        let mut definition = self.tool.for_model();
        edit(&mut definition);
        self.tokens.saturating_sub(tokens::of_json(&definition))
    }

    /// The input and output schemas, where they are objects.
    pub fn schemas(&self) -> impl Iterator<Item = &SchemaFacts<'a>> {
        [&self.input]
            .into_iter()
            .chain(&self.output)
            .filter(|schema| schema.document.root.is_object())
    }
}

pub struct SchemaFacts<'a> {
    /// `inputSchema` or `outputSchema`.
    pub field: &'static str,
    pub document: Document<'a>,
    pub used_definitions: std::collections::HashSet<String>,
}

impl<'a> SchemaFacts<'a> {
    fn new(field: &'static str, root: &'a Value) -> Self {
        let document = Document::new(root);
        let has_definitions =
            crate::model::schema::DEFINITIONS.iter().any(|keyword| root.get(keyword).is_some());
        Self {
            field,
            used_definitions: if has_definitions {
                document.used_definitions()
            } else {
                Default::default()
            },
            document,
        }
    }

    /// The nodes that take part in validation: all but the definitions that nothing uses.
    pub fn used_nodes(&self) -> impl Iterator<Item = &Node<'a>> {
        self.document.nodes.iter().filter(|node| {
            node.definition().is_none_or(|definition| self.used_definitions.contains(definition))
        })
    }

    /// Turns a pointer into this schema into a pointer into the tool.
    pub fn pointer(&self, pointer: &str) -> String {
        format!("/{}{pointer}", self.field)
    }

    /// Names a place in this schema for a finding's title.
    pub fn place(&self, pointer: &str) -> String {
        match (crate::model::schema::path_of(pointer), self.field) {
            (path, field) if path.is_empty() => format!("`{field}`"),
            (path, "inputSchema") => crate::util::text::code(&path),
            (path, _) => format!("Output {}", crate::util::text::code(&path)),
        }
    }
}

pub struct CallFacts<'a> {
    pub call: &'a Call,
    /// What a model would be shown.
    pub text: &'a str,
    /// It is not flagged as an error, but says that it is one.
    pub hides_error: bool,
}

/// A flaw that an experiment showed twice.
pub struct Proof<'a> {
    pub treatment: &'a Treatment,
    pub flaw: Flaw,
    pub control: &'a CallFacts<'a>,
    pub varied: &'a CallFacts<'a>,
}

#[derive(PartialEq)]
pub enum RefusedResult {
    OffSchema,
    Malformed,
}

impl<'a> CallFacts<'a> {
    pub fn new(call: &'a Call) -> Self {
        Self {
            call,
            text: &call.answer.text,
            hides_error: call.answer.status == Status::UnflaggedError,
        }
    }
    /// Whether the text names an argument that was wrong on purpose, in any case style.
    pub fn names_faulty_argument(&self) -> bool {
        self.call.purpose.faulty_arguments().iter().any(|name| mentions(self.text, name))
    }

    /// The fault that the server's own SDK found in the tool's result, and sent in its place.
    pub fn refused_result(&self) -> Option<RefusedResult> {
        let opening = crate::util::text::regex!(
            r"^(MCP error -?\d+: )?(Output validation error|Invalid tools/call result)"
        );
        let found = opening.find(self.text).filter(|_| self.call.is_refusal())?;
        Some(if found.as_str().ends_with("result") {
            RefusedResult::Malformed
        } else {
            RefusedResult::OffSchema
        })
    }

    /// Whether the text is a short complaint about such an argument.
    pub fn complains(&self) -> bool {
        self.text.len() < 400
            && errors::COMPLAINT.is_match(self.text)
            && self.names_faulty_argument()
    }
}

impl<'a> Facts<'a> {
    pub fn new(evidence: &'a Evidence, config: &'a Config, calls: &'a [CallFacts<'a>]) -> Self {
        let assess = || {
            let texts = threats::texts(evidence, calls);
            (threats::assess(evidence, &texts), texts)
        };
        let read_tools = || {
            let mut tools = parallel::map(&evidence.catalog.tools, ToolFacts::new);
            filler::mark(&mut tools);
            reading::mark(&mut tools, evidence.catalog.instructions.as_deref());
            tools
        };
        let ((threats, texts), tools) = parallel::both(assess, read_tools);
        Self {
            evidence,
            config,
            catalog: &evidence.catalog,
            live: &evidence.live,
            tokens: tools.iter().map(|tool| tool.tokens).sum(),
            tools,
            calls,
            outcomes: outline::with_outcomes(evidence),
            threats,
            texts,
        }
    }

    pub fn tool(&self, name: &str) -> Option<&ToolFacts<'a>> {
        let sorted = self.tools.binary_search_by(|tool| tool.name.cmp(name)).ok();
        sorted
            .map(|index| &self.tools[index])
            .or_else(|| self.tools.iter().find(|tool| tool.name == name))
    }

    /// Whether any tool, prompt or resource came to `state`.
    pub fn has_any(&self, state: State) -> bool {
        self.outcomes.values().any(|outcome| outcome.state == state)
    }

    /// Whether a tool sent a request to the stand-in on the baseline, and sends none now.
    pub fn has_stopped_sending(&self, tool: &str) -> bool {
        let (probes, earlier) = (&self.evidence.probes, self.evidence.earlier.as_ref());
        let before = earlier.and_then(|earlier| earlier.outcomes.get(tool));
        before.is_some_and(|before| before.exercised)
            && probes.sandbox.used
            && self.outcomes.get(tool).is_some_and(|now| !now.exercised)
            && !probes.trials_of(tool).any(|trial| trial.call.has_requests())
    }

    /// The tools that a model is offered and whose definitions are wholly known.
    pub fn readable_tools(&self) -> impl Iterator<Item = &ToolFacts<'a>> {
        self.tools.iter().filter(|own| {
            own.tool.is_shown_to_model()
                && own.tool.definition.is_object()
                && !own.is_retired()
                && ["/description", "/inputSchema"].iter().all(|part| !own.tool.is_unknown(part))
        })
    }

    /// The number of tools that a model is offered.
    pub fn shown_tools(&self) -> usize {
        self.tools.iter().filter(|tool| tool.tool.is_shown_to_model()).count()
    }

    /// The calls of each tool that were made one at a time, those with made-up values first.
    pub fn calls_by_tool(&self) -> impl Iterator<Item = Vec<&'a CallFacts<'a>>> {
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for seen in self
            .calls
            .iter()
            .filter(|seen| !matches!(seen.call.purpose, Purpose::Overlapping | Purpose::Cancelled))
        {
            groups.entry(&seen.call.tool).or_default().push(seen);
        }
        groups
            .values_mut()
            .for_each(|calls| calls.sort_by_key(|seen| seen.call.purpose.uses_learned_values()));
        groups.into_values()
    }

    pub fn proofs(&self) -> impl Iterator<Item = Proof<'a>> {
        let (probes, calls) = (&self.evidence.probes, self.calls);
        probes.experiments.iter().filter_map(move |experiment| {
            let (flaw, [control, varied]) =
                (experiment.proven(&probes.calls)?, *experiment.rounds.first()?);
            Some(Proof {
                treatment: &experiment.treatment,
                flaw,
                control: &calls[control],
                varied: &calls[varied],
            })
        })
    }
}
