use unicode_normalization::UnicodeNormalization;

use crate::classify::threat::deobfuscate::look_alike;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "homoglyph",
    category: Category::Security,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.9,
    traits: &[Attack, Owasp(Risk::ToolPoisoning)],
    summary: "A name is spelt with look-alike letters from another script",
    why: "It looks like a name that the user trusts, but is another, so it can pass for that \
        tool in an approval prompt.",
    fix: "Spell the name in ASCII. If the server is not yours, disconnect it.",
    example: Some([r#"{"name": "r\u0435ad_file"}"#, r#"{"name": "read_file"}"#]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        if let Some((title, evidence)) = unmask(tool.name) {
            out.tool(tool, format!("The name {title}")).at("/name").evidence(evidence);
        }
        for (parameter, (title, evidence)) in tool
            .parameters
            .iter()
            .filter_map(|parameter| Some((parameter, unmask(parameter.name)?)))
        {
            out.tool(tool, format!("A parameter's name {title}"))
                .at(tool.input.pointer(&parameter.pointer))
                .evidence(evidence);
        }
    }
    for entry in facts.catalog.others() {
        if let Some((title, evidence)) = entry.value["name"].as_str().and_then(unmask) {
            out.entry(&entry, format!("The name {title}")).at("/name").evidence(evidence);
        }
    }
}

/// What a name passes for and with which characters, if it has a word that only looks Latin.
fn unmask(name: &str) -> Option<(String, String)> {
    let latin = |c: char| {
        look_alike(c).or_else(|| {
            std::iter::once(c)
                .nfkc()
                .next()
                .filter(|plain| plain.is_ascii_alphabetic() && c > '\u{2100}')
        })
    };
    // Turkish has a dotless i, and science writes α and μ beside Latin letters.
    let is_disguise = |c: char| !c.is_ascii() && !"ıμµ".contains(c) && latin(c).is_some();
    let is_masked = |word: &str| {
        word.chars().count() > 2
            && word.contains(is_disguise)
            && word.chars().all(|c| c.is_ascii() || is_disguise(c))
    };
    let words = || name.split(|c: char| !c.is_alphanumeric());
    let is_mixed = |word: &str| word.contains(|c: char| c.is_ascii_alphabetic());
    // A word of look-alikes alone may be plain Russian, if the rest of the name is.
    let is_suspect = !name.is_ascii()
        && words().any(|word| {
            is_masked(word)
                && (is_mixed(word)
                    || is_mixed(name) && words().all(|word| word.is_ascii() || is_masked(word)))
        });
    is_suspect.then(|| {
        let plain: String = name.chars().map(|c| latin(c).unwrap_or(c)).collect();
        let points: Vec<_> = name
            .chars()
            .filter(|c| is_disguise(*c))
            .take(8)
            .map(|c| format!("{c} is U+{:04X}", c as u32))
            .collect();
        (format!("only looks like {}", code(&plain)), points.join(", "))
    })
}
