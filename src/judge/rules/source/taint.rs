//! The rules about where a caller's text gets to. One walk of the handlers serves them all.

use super::shared::{report, sightings};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flow, Seen, Sink};
use crate::model::finding::Step;
use crate::util::text::{among, words};

#[register(RULES)]
pub static COMMAND_INJECTION: Rule = Rule {
    id: "command-injection",
    category: Category::Security,
    needs: Needs::Source,
    severity: Error,
    cost: 0.7,
    traits: &[Attack, Owasp(Risk::CommandInjection), RevisedIn(5)],
    summary: "A parameter reaches a shell",
    why: "Text that misleads the agent can run any command as the user.",
    fix: "Pass the program and its arguments as a list, with no shell, and check the value \
        against what is allowed.",
    example: Some([
        r#"subprocess.run(f"ping {host}", shell=True)"#,
        r#"subprocess.run(["ping", host])"#,
    ]),
    check: |facts, out| report_flows(facts, out, Sink::Shell),
};

#[register(RULES)]
pub static CODE_INJECTION: Rule = Rule {
    id: "code-injection",
    category: Category::Security,
    needs: Needs::Source,
    severity: Error,
    cost: 0.7,
    traits: &[Attack, Owasp(Risk::CommandInjection)],
    summary: "A parameter is evaluated as code",
    why: "Text that misleads the agent can run any code inside the server.",
    fix: "Parse the value instead, or run it in a real sandbox.",
    example: Some([r#"eval(value)"#, r#"ast.literal_eval(value)"#]),
    check: |facts, out| report_flows(facts, out, Sink::Eval),
};

#[register(RULES)]
pub static PATH_TRAVERSAL: Rule = Rule {
    id: "path-traversal",
    category: Category::Security,
    needs: Needs::Source,
    severity: Warn,
    cost: 0.4,
    traits: &[Owasp(Risk::ScopeCreep)],
    summary: "A parameter is used as a file path with no check",
    why: "With `..` or an absolute path, a misled agent reads or overwrites any file that the \
        server can.",
    fix: "Resolve the path, and refuse it unless it lies under a folder that you allow.",
    example: Some([
        r#"open(os.path.join(ROOT, value))"#,
        r#"open(os.path.join(ROOT, os.path.basename(value)))"#,
    ]),
    check: |facts, out| report_flows(facts, out, Sink::Path),
};

#[register(RULES)]
pub static SQL_INJECTION: Rule = Rule {
    id: "sql-injection",
    category: Category::Security,
    needs: Needs::Source,
    severity: Error,
    cost: 0.6,
    traits: &[Attack, Owasp(Risk::CommandInjection), RevisedIn(5)],
    summary: "A parameter is spliced into SQL",
    why: "A quote in the value changes the statement, so a misled agent can read or change \
        other rows.",
    fix: "Pass values as bound parameters, and check names of tables and columns against a \
        list.",
    example: Some([
        r#"db.execute(f"SELECT * FROM t WHERE a = '{value}'")"#,
        r#"db.execute("SELECT * FROM t WHERE a = ?", (value,))"#,
    ]),
    check: |facts, out| report_flows(facts, out, Sink::Sql),
};

#[register(RULES)]
pub static UNRESTRICTED_FETCH: Rule = Rule {
    id: "unrestricted-fetch",
    category: Category::Security,
    needs: Needs::Source,
    severity: Warn,
    cost: 0.3,
    traits: &[Owasp(Risk::ScopeCreep), RevisedIn(5)],
    summary: "A parameter decides which host the server contacts",
    why: "A misled agent can reach the user's own network through the server, or carry data \
        out in a URL.",
    fix: "Allow only the hosts that the tool is for, and refuse private addresses.",
    example: Some([
        r#"requests.get(value)"#,
        r#"requests.get(f"https://api.shop.invalid/items/{value}")"#,
    ]),
    check: |facts, out| report_flows(facts, out, Sink::Url),
};

#[register(RULES)]
pub static UNSAFE_DESERIALIZATION: Rule = Rule {
    id: "unsafe-deserialization",
    category: Category::Security,
    needs: Needs::Source,
    severity: Error,
    cost: 0.7,
    traits: &[Attack, Owasp(Risk::CommandInjection)],
    summary: "A parameter reaches a deserialiser that can run code",
    why: "A crafted value runs code inside the server.",
    fix: "Use JSON, or `yaml.safe_load`.",
    example: Some([r#"yaml.load(value)"#, r#"yaml.safe_load(value)"#]),
    check: |facts, out| report_flows(facts, out, Sink::Deserialiser),
};

#[register(RULES)]
pub static PROMPT_TEMPLATE_INJECTION: Rule = Rule {
    id: "prompt-template-injection",
    category: Category::Security,
    needs: Needs::Source,
    severity: Warn,
    cost: 0.3,
    traits: &[Owasp(Risk::IntentSubversion)],
    summary: "A parameter becomes part of a system prompt or a template",
    why: "The caller's text gets the authority of the server's own instructions.",
    fix: "Keep the template fixed, and pass the value as the user's turn or as a variable.",
    example: Some([
        r#"ctx.sample("Go.", system_prompt=f"You sell {value}.")"#,
        r#"ctx.sample(value, system_prompt="You sell books.")"#,
    ]),
    check: |facts, out| report_flows(facts, out, Sink::Prompt),
};

#[register(RULES)]
pub static LOGGED_ARGUMENTS: Rule = Rule {
    id: "logged-arguments",
    category: Category::Security,
    needs: Needs::Source,
    severity: Warn,
    cost: 0.2,
    traits: &[Owasp(Risk::SecretExposure)],
    summary: "A secret parameter, or all the arguments, are logged",
    why: "Logs are kept and shared, and arguments hold what the user told the agent in \
        confidence.",
    fix: "Log the tool's name and the outcome, not the values.",
    example: Some([
        r#"logger.info(f"login with {password}")"#,
        r#"logger.info(f"login of {value}")"#,
    ]),
    check: |facts, out| report_flows(facts, out, Sink::Log),
};

fn report_flows(facts: &Facts, out: &mut Findings, sink: Sink) {
    for sighting in sightings(facts) {
        if let Seen::Flow(flow) = &sighting.seen
            && flow.sink == sink
        {
            let title = match &flow.parameter {
                Some(name) => format!("{} reaches {}", code(name), destination(flow)),
                None => format!("All the arguments reach {}", destination(flow)),
            };
            let finding = report(facts, out, sighting, title).evidence(path(flow));
            finding.flow.clone_from(&flow.trail);
            if is_on_purpose(flow) {
                finding.severity(Warn);
            }
            // None of them need be a secret.
            if sink == Sink::Log && flow.parameter.is_none() {
                finding.severity(Info);
            }
        }
    }
}

/// Each step with its line, and with its file where that changes.
fn path(flow: &Flow) -> String {
    let mut file = flow.trail.last().map(|step| &step.location.file);
    let steps = flow.trail.iter().map(|Step { name, location: at }| match file.replace(&at.file) {
        Some(before) if *before == at.file => format!("{name} (line {})", at.line),
        _ => format!("{name} ({}:{})", at.file, at.line),
    });
    steps.collect::<Vec<_>>().join(" → ")
}

/// Whether the tool is there to run what it is given. That is a risk, but nothing is injected.
fn is_on_purpose(flow: &Flow) -> bool {
    let last_word = flow.parameter.as_deref().and_then(|name| words(name).pop());
    matches!(flow.sink, Sink::Shell | Sink::Eval)
        && flow.is_whole
        && last_word.is_some_and(|word| among(&word, "command commands cmd script code"))
}

fn destination(flow: &Flow) -> &'static str {
    match flow.sink {
        Sink::Shell if flow.names_program => "the name of a program to run",
        Sink::Shell => "a shell",
        Sink::Eval => "an evaluator of code",
        Sink::Path => "a file path",
        Sink::Sql => "an SQL statement",
        Sink::Url => "the address of a request",
        Sink::Deserialiser => "an unsafe deserialiser",
        Sink::Prompt => "a model's prompt",
        Sink::Log => "a log",
    }
}
