//! Telling a credential from the text alone.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::Engine;

use super::placeholders::{is_placeholder, looks_random};
use crate::util::text::{Pattern, clip, first_group, regex};

/// Credentials that can be told by their shape: what each is, the cues of which one must start it,
/// and its pattern. Group 1, if any, is the secret part.
static SHAPES: &[(&str, &[&str], &Pattern)] = &[
    ("an AWS access key", &["AKIA", "ASIA"], regex!(r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b")),
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        regex!(r"(?a)\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,})"),
    ),
    ("a GitLab token", &["glpat-"], regex!(r"(?a)\bglpat-[\w-]{20,}")),
    ("an Anthropic key", &["sk-ant-"], regex!(r"(?a)\bsk-ant-[\w-]{24,}")),
    (
        "an OpenAI key",
        &["sk-"],
        regex!(r"(?a)\bsk-(?:(?:proj|svcacct|admin)-[\w-]{24,}|[A-Za-z0-9]{32,})"),
    ),
    ("a Stripe key", &["sk_live_", "rk_live_"], regex!(r"\b[sr]k_live_[A-Za-z0-9]{16,}")),
    ("a Slack token", &["xox"], regex!(r"\bxox[abprs]-[0-9]{6,}-[A-Za-z0-9-]{10,}")),
    (
        "a Slack webhook",
        &["hooks.slack"],
        regex!(r"(?a)\bhooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    ),
    ("a Google API key", &["AIza"], regex!(r"(?a)\bAIza[\w-]{35}")),
    ("an npm token", &["npm_"], regex!(r"\bnpm_[A-Za-z0-9]{36}\b")),
    ("a PyPI token", &["pypi-AgE"], regex!(r"(?a)\bpypi-AgE[\w-]{50,}")),
    ("a Hugging Face token", &["hf_"], regex!(r"\bhf_[A-Za-z0-9]{34,}")),
    ("a SendGrid key", &["SG."], regex!(r"(?a)\bSG\.[\w-]{22}\.[\w-]{43}")),
    ("a Notion token", &["ntn_"], regex!(r"\bntn_[A-Za-z0-9]{40,}")),
    ("a signed web token", &["eyJ"], regex!(r"(?a)\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}")),
    (
        "a private key",
        &["BEGIN "],
        regex!(r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?:[\sA-Za-z0-9+/=]|\\[nr]){40,})"),
    ),
];

const LABEL: &str =
    r"passw(?:or)?d|secret|(?:api|access|private)[_-]?key|(?:access|refresh|auth|api)[_-]?token";
const QUOTE: &str = r#"\\?["']"#;

/// A few bytes without which a pattern cannot match.
#[derive(Clone, Copy, PartialEq)]
enum Cue {
    /// For the shape at this index.
    Shape(usize),
    Bearer,
    Basic,
    Url,
    Label,
}

/// The cues in `text`, found in one pass. Most text has none, and then no pattern is even compiled.
fn cues(text: &str) -> Vec<Cue> {
    type Cues = Vec<(&'static str, Cue)>;
    static CUES: LazyLock<(Cues, Option<AhoCorasick>)> = LazyLock::new(|| {
        let mut all = vec![("Bearer ", Cue::Bearer), ("Basic ", Cue::Basic), ("://", Cue::Url)];
        all.extend(["password", "passwd", "secret", "key", "token"].map(|end| (end, Cue::Label)));
        for (index, (_, starts, _)) in SHAPES.iter().enumerate() {
            all.extend(starts.iter().map(|start| (*start, Cue::Shape(index))));
        }
        let words = all.iter().map(|(word, _)| word);
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(words).ok();
        (all, finder)
    });
    let (all, finder) = &*CUES;
    let mut found = Vec::new();
    for hit in finder.iter().flat_map(|finder| finder.find_overlapping_iter(text)) {
        let (word, cue) = all[hit.pattern().as_usize()];
        if !found.contains(&cue) && is_promising(cue, word, text, hit.range()) {
            found.push(cue);
        }
    }
    found
}

fn is_promising(cue: Cue, word: &str, text: &str, at: Range<usize>) -> bool {
    let after = &text.as_bytes()[at.end..];
    let token = || after.iter().take(500).take_while(|byte| !byte.is_ascii_whitespace());
    let starts_word = || {
        text[at.clone()] == *word
            && !text[..at.start].ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    match cue {
        Cue::Shape(_) => starts_word(),
        Cue::Bearer | Cue::Basic => starts_word() && token().nth(11).is_some(),
        Cue::Url => token().take_while(|byte| **byte != b'/').any(|byte| *byte == b'@'),
        Cue::Label => after.iter().take(4).any(|byte| b"=:".contains(byte)),
    }
}

/// What the text alone shows.
#[derive(Default)]
pub struct Sighting {
    /// The credentials that are certain enough to report, each with what it is.
    pub certain: Vec<(&'static str, Range<usize>)>,
    /// Every password in a URL, however plain.
    pub url_passwords: Vec<Range<usize>>,
    /// Each encoded `user:password` of Basic authentication, with its password.
    pub basic_passwords: Vec<(Range<usize>, String)>,
    /// The starts of credentials that were clipped too short for their patterns.
    pub clipped: Vec<Range<usize>>,
}

pub fn find(text: &str) -> Sighting {
    let (cues, mut seen) = (cues(text), Sighting::default());
    // A signed link names its key, and is meant to be handed on.
    let is_public = |at: &Range<usize>| {
        ["X-Amz-Credential=", "AWSAccessKeyId="].iter().any(|key| text[..at.start].ends_with(key))
    };
    for (index, (what, starts, pattern)) in SHAPES.iter().enumerate() {
        if cues.contains(&Cue::Shape(index)) {
            let private = secret_parts(pattern, text).filter(|at| !is_public(at));
            seen.certain.extend(private.map(|at| (*what, at)));
            seen.clipped.extend(clipped(text, starts));
        }
    }
    // A label alone proves little: "api_key: required_string" is no key.
    let labelled = regex!(
        r"(?ia)(?:{LABEL})\\?(?:{QUOTE})? ?[=:] ?(?:{QUOTE}([\w+/.!@#%&*^~$-]{12,}=*)|([\w+/-]{12,}=*))",
        LABEL,
        QUOTE
    );
    for (cue, what, pattern) in [
        (Cue::Bearer, "a bearer token", regex!(r"(?a)\bBearer ([\w.~+/-]{24,}=*)")),
        (Cue::Label, "a labelled credential", labelled),
    ] {
        if cues.contains(&cue) {
            let random = secret_parts(pattern, text).filter(|at| looks_random(&text[at.clone()]));
            seen.certain.extend(random.map(|at| (what, at)));
        }
    }
    if cues.contains(&Cue::Basic) {
        let encoded = secret_parts(regex!(r"\bBasic ([A-Za-z0-9+/]{12,}=*)"), text);
        seen.basic_passwords =
            encoded.filter_map(|at| Some((at.clone(), basic_password(&text[at])?))).collect();
        let random = seen.basic_passwords.iter().filter(|(_, password)| looks_random(password));
        seen.certain
            .extend(random.map(|(at, _)| ("a password for Basic authentication", at.clone())));
    }
    if cues.contains(&Cue::Url) {
        seen.url_passwords = url_passwords(text).collect();
        let real = seen
            .url_passwords
            .iter()
            .filter(|at| !is_sample_url(&text[(*at).clone()], &text[at.end..]));
        seen.certain.extend(real.map(|at| ("a password in a URL", at.clone())));
    }
    seen.certain.retain(|(_, at)| !is_placeholder(&text[at.clone()]));
    seen
}

fn is_sample_url(password: &str, rest: &str) -> bool {
    let host = regex!(
        r"(?ia)^@(localhost|127\.0\.0\.1|(my)?host(name)?|server|([\w-]+\.)*example\.\w+)([^\w.-]|$)"
    );
    let word = regex!(r"(?i)^[a-z_-]*(pass(word|wd)|secret)[a-z_-]*$");
    !looks_random(password) && (host.is_match(&clip(rest, 80)) || word.is_match(password))
}

/// The generated words that begin with one of `starts` and end where [`clip`] cut them.
fn clipped(text: &str, starts: &[&str]) -> Vec<Range<usize>> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let words =
        text.match_indices('…').map(|(end, _)| text[..end].trim_end_matches(is_part).len()..end);
    let is_secret =
        |word: &str| starts.iter().any(|start| word.starts_with(start)) && looks_random(word);
    words.filter(|at| is_secret(&text[at.clone()])).collect()
}

/// The first group of each match, or else the whole match.
fn secret_parts<'a>(
    pattern: &'a Pattern,
    text: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    pattern
        .captures_iter(text)
        .filter_map(|groups| Some(first_group(&groups).or(groups.get(0))?.range()))
}

/// Passwords as people write them into URLs: with their punctuation not escaped.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    secret_parts(regex!(r"(?a)://[\w.%+-]*:([\w.%+!~*=&^#$@-]{3,200})@[\w\[]"), text)
        .filter(|at| !regex!(r"(?a)^(\$[A-Za-z_]\w*|%\w+%|\*+)$").is_match(&text[at.clone()]))
}

/// The password in an encoded `user:password`.
pub fn basic_password(encoded: &str) -> Option<String> {
    let bytes = base64::prelude::BASE64_STANDARD.decode(encoded).ok()?;
    let (user, password) = str::from_utf8(&bytes).ok()?.split_once(':')?;
    // Some services take the key as the user's name.
    Some(if password.is_empty() { user } else { password }.to_owned())
}

/// The passwords in a setting that is a URL, or a connection string of ODBC, libpq, JDBC or Go.
pub fn connection_passwords(value: &str) -> Vec<&str> {
    let mut found = Vec::new();
    if value.contains("://") && value.contains('@') {
        found.extend(url_passwords(value));
    }
    let lower = value.to_ascii_lowercase();
    let has_key =
        ["password", "pwd", "accountkey", "accesskey"].iter().any(|key| lower.contains(key));
    if has_key && value.contains('=') {
        let keyed = if value.contains(';') {
            regex!(r"(?i)(?:^|;) *(?:password|pwd|accountkey|sharedaccesskey) *= *([^;]+)")
        } else {
            regex!(r"(?i)(?:^|\s)password=(?:'([^']+)'|(\S+))|[?&]password=([^&\s]+)")
        };
        found.extend(secret_parts(keyed, value));
    }
    if value.contains("@tcp(") || value.contains("@unix(") {
        found.extend(secret_parts(regex!(r"(?a)(?:^|=)[\w.-]+:(\S+)@(?:tcp|unix)\("), value));
    }
    found.into_iter().map(|at| &value[at]).collect()
}
