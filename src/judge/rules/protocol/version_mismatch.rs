use crate::judge::rules::prelude::*;
use crate::model::evidence::is_placeholder;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "version-mismatch",
    category: Category::Protocol,
    needs: Needs::Package,
    severity: Warn,
    cost: 0.1,
    traits: &[],
    summary: "The server reports another version than its package has",
    why: "Users quote the wrong version in their bug reports, and nobody can tell whether an \
        upgrade has taken effect.",
    fix: "Read the version from the package's metadata, and pass it to the server's constructor.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let project = facts.evidence.package.as_ref().and_then(|package| package.project.as_ref());
    let Some((project, server)) = project.zip(facts.evidence.server.as_ref()) else { return };
    // Python spells 1.0.0-rc.1 as 1.0.0rc1.
    let plain = |version: &str| {
        version
            .split('+')
            .next()
            .unwrap_or_default()
            .trim_start_matches('v')
            .replace("-rc.", "rc")
            .replace('-', "")
    };
    if !is_placeholder(&project.version) && plain(&project.version) != plain(&server.version) {
        let title = format!(
            "`serverInfo` says {}, and the package {}",
            code(&server.version),
            code(&project.version)
        );
        out.server(title).location = project.location.clone();
    }
}
