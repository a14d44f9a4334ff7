//! What a rule is.

use super::Findings;
use crate::judge::facts::Facts;
use crate::model::finding::{Category, Needs, Severity};

/// It has no defaults, so a rule with a field forgotten does not compile.
pub struct Rule {
    pub id: &'static str,
    pub category: Category,
    /// It runs only where there is such evidence.
    pub needs: Needs,
    /// The severity of its findings, unless one says otherwise.
    pub severity: Severity,
    /// The part of its category's score that is lost when it hits the whole server.
    pub cost: f64,
    pub traits: &'static [Trait],
    pub summary: &'static str,
    /// What goes wrong for the agent.
    pub why: &'static str,
    pub fix: &'static str,
    /// Fields of a tool, or of each of an array of tools, with the fault and without. Tested.
    pub example: Option<[&'static str; 2]>,
    pub check: fn(&Facts, &mut Findings),
}

/// What sets some rules apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    /// Its loss is `cost × share`, with no base loss for the first finding.
    Graded,
    /// It measures the server's size, which alone brings a server no lower than a D.
    Size,
    /// It sums up the whole listing, so its loss is a part of the overall score, even as a note.
    Scales,
    /// A tool is not described. Even as one warning it can make an F, if that tool is the only one.
    Silence,
    /// It is checked only on request, so it gates and leaves the score alone.
    Unscored,
    /// It is legal MCP that some clients cannot take, so `--client` may excuse it.
    ClientSpecific,
    /// An error is a certain attack and a warning a likely one; both cap the score.
    Attack,
    /// It shows that something does not work, or that nothing was shown to. A warning of it holds the
    /// score below an A, and so do notes that cover the whole server.
    BarsA,
    /// It counts the tools that ran, so a run with a sandbox cannot be compared on it with one without.
    Coverage,
    /// It reports a loss that is also a breaking change in behaviour. To accept that change accepts it too.
    Loss,
    /// A warning means that an agent must guess, so it rules out an A.
    Guess,
    /// What it finds is redacted from a snapshot's listing, so the snapshot records the finding.
    Redacted,
    /// `fix` or `scan --fix` can fix it, where the fix is certain.
    Fixable,
    /// Not yet proven precise: shown, but neither scored nor gating unless turned on.
    Preview,
    /// The rule for a worse form of the same fault. A step from that to this is no new finding.
    MilderThan(&'static Rule),
    /// Its findings' extent wavers from run to run, and must grow by this many steps to be new.
    Steps(u32),
    /// The edition in which it last came to see more, if it needs more than a listing. Without this it
    /// is 2, the first whose snapshots list the rules that ran.
    RevisedIn(u32),
    Owasp(Risk),
}

/// The items of the OWASP MCP Top 10 of 2025 that rules fall under, with their numbers.
#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Risk {
    #[strum(to_string = "Token Mismanagement and Secret Exposure")]
    SecretExposure = 1,
    #[strum(to_string = "Privilege Escalation via Scope Creep")]
    ScopeCreep = 2,
    #[strum(to_string = "Tool Poisoning")]
    ToolPoisoning = 3,
    #[strum(to_string = "Software Supply Chain Attacks and Dependency Tampering")]
    SupplyChain = 4,
    #[strum(to_string = "Command Injection and Execution")]
    CommandInjection = 5,
    #[strum(to_string = "Intent Flow Subversion")]
    IntentSubversion = 6,
    #[strum(to_string = "Insufficient Authentication and Authorization")]
    WeakAuthentication = 7,
}

impl Rule {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// The rule for a worse form of the same fault.
    pub fn worse(&self) -> Option<&'static Self> {
        self.traits
            .iter()
            .find_map(|own| if let Trait::MilderThan(rule) = own { Some(*rule) } else { None })
    }

    pub fn revised_in(&self) -> u32 {
        self.traits
            .iter()
            .find_map(|own| if let Trait::RevisedIn(edition) = own { Some(*edition) } else { None })
            .unwrap_or(2)
    }

    /// By how much a finding's extent must grow for it to be new.
    pub fn least_growth(&self) -> u32 {
        self.traits
            .iter()
            .find_map(|own| if let Trait::Steps(steps) = own { Some(*steps) } else { None })
            .unwrap_or(1)
    }

    /// Its item in the OWASP MCP Top 10, such as "MCP03:2025 Tool Poisoning".
    pub fn owasp_item(&self) -> Option<String> {
        self.traits.iter().find_map(|own| match own {
            Trait::Owasp(risk) => Some(format!("MCP{:02}:2025 {risk}", *risk as u8)),
            _ => None,
        })
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.id)
    }
}
