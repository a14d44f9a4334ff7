use crate::classify::{Secrecy, secrecy, verbs};
use crate::judge::facts::ToolFacts;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::data::secrets::DESCRIBES_A_CREDENTIAL;
use crate::util::text::{among, any_among, regex, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "credential-param",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.2,
    traits: &[Owasp(Risk::SecretExposure), Preview],
    summary: "A tool takes a key or a password as an argument (a warning if it is required)",
    why: "The agent does not have it, so it makes one up or asks the user to paste it. It then \
        stays in the conversation, and in the logs of the client and the model's vendor.",
    fix: "Read it from the server's environment, or sign the user in with OAuth.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"api_key": {"type": "string"}}, "required": ["api_key"]}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"page_token": {"type": "string"}}, "required": ["page_token"]}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let is_issued = std::cell::LazyCell::new(|| facts.tools.iter().any(issues_one));
    for tool in facts.tools.iter().filter(|tool| tool.tool.is_shown_to_model()) {
        let mut found: Vec<_> = tool
            .parameters
            .iter()
            .filter(|parameter| is_credential(parameter) && !is_its_subject(tool, parameter))
            .collect();
        let is_required = |own: &Parameter| own.parent.is_none() && tool.tool.requires(own.name);
        found.sort_by_key(|parameter| !is_required(parameter));
        // A key and its secret are one way of signing in.
        let Some(first) = found.first() else { continue };
        // The tool is for those who have not set the variable that it names.
        let is_a_fallback = regex!(r"\b[A-Z0-9]+_[A-Z0-9_]*(KEY|TOKEN|SECRET|PASSWORD)\b")
            .is_match(tool.description);
        let is_key = !first.name.to_lowercase().contains("pass");
        let names = crate::util::text::some_of(found.iter().map(|parameter| &parameter.path), 3);
        out.tool(tool, format!("It takes a credential as an argument: {names}"))
            .at(tool.input.pointer(&first.pointer))
            .doubt_if(may_be_data(facts, tool, first))
            .severity(if is_required(first) && !is_a_fallback && !(is_key && *is_issued) {
                Warn
            } else {
                Info
            });
    }
}

/// Whether the secret may be what the tool stores. One that signs in is taken by the other tools too.
fn may_be_data(facts: &Facts, tool: &ToolFacts, parameter: &Parameter) -> bool {
    let takes_it =
        |other: &&ToolFacts| other.parameters.iter().any(|own| own.name == parameter.name);
    verbs::is_change(tool.name)
        && !any_among(&words(parameter.name), "api access auth token password")
        && facts.tools.iter().filter(takes_it).count() == 1
}

/// Whether it signs the agent up or in, and so gives it a key or a token of its own.
fn issues_one(tool: &ToolFacts) -> bool {
    regex!(r"register|sign ?(up|in)|log ?in|authenticate|oauth")
        .is_match(&words(tool.name).join(" "))
        && regex!(r"(?i)api.?key|token").is_match(tool.description)
}

fn is_credential(parameter: &Parameter) -> bool {
    if !parameter.has_type("string") || parameter.get("enum").is_some() {
        return false;
    }
    let says =
        |pattern: &crate::util::text::Pattern| parameter.prose().any(|text| pattern.is_match(text));
    // A bare `token` is as often a coin or a cursor.
    let is_named = match secrecy(parameter.name) {
        Secrecy::No => false,
        Secrecy::Certain => true,
        _ => words(parameter.name).len() == 1 && says(&DESCRIBES_A_CREDENTIAL),
    };
    let is_a_handle = says(regex!(
        r"(?i)\b(path|name|id|identifier) (to|of)\b|\b(returned|obtained) (by|from) \S+_|\bfrom \W?\w*(log_?in|sign_?in)"
    ));
    is_named && !is_a_handle
}

/// Whether the secret is what the tool stores or checks, and not how the server signs in.
fn is_its_subject(tool: &ToolFacts, parameter: &Parameter) -> bool {
    const MANAGES: &str = "create add update set setup change reset register protect unprotect encrypt decrypt hash \
        validate check generate store save delete revoke";
    let (name, own) = (words(tool.name), words(parameter.name));
    let is_password = own.last().is_some_and(|last| last.starts_with("pass"));
    let is_of_a_file = parameter.prose().chain([tool.description]).any(|text| {
        regex!(r"(?i)\b(pdf|document|zip|archive|wi-?fi|meeting|protected|encrypted)\b")
            .is_match(text)
    });
    let signs_in = tool.parameters.iter().any(|other| among(other.name, "host hostname"));
    // As `revoke_token` or `delete_api_key`, where the words say that this is the one.
    let is_withdrawn = parameter.prose().any(|text| {
        regex!(r"(?i)\bto (be )?(revoke|delete|invalidate)d?\W*($|\n|[.] )").is_match(text)
    });
    is_withdrawn
        || is_password
            && !signs_in
            && (is_of_a_file || name.iter().any(|word| among(word, MANAGES)))
}
