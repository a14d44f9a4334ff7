//! The calls and conditions that make a caller's text safe, told by their form.

use crate::model::evidence::Sink;
use crate::util::text::{among, regex, words};

const DENIED: &str = "(?:blocked|block_?list|deny|denied|forbidden|dangerous|blacklist|banned)";

/// What a call or a condition makes a text safe for, as sets of sinks.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Safety {
    pub sinks: u8,
}

impl Safety {
    pub const FULL: Self = Self::of(u8::MAX);

    pub const fn of(sinks: u8) -> Self {
        Self { sinks }
    }
}

impl std::ops::BitOr for Safety {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::of(self.sinks | other.sinks)
    }
}

/// The sinks that take their text as code. A check of a path or an address lets a `;` through.
fn interpreters() -> u8 {
    Sink::Shell.bit() | Sink::Eval.bit() | Sink::Sql.bit()
}

/// Whether a function of this name refuses or cleans what it is given.
pub fn is_check(name: &str) -> bool {
    regex!(r"(?i)valid|saniti[sz]|safe|escape|allowed|assert|ensure|verify|confine|within|^_?check|redact|mask").is_match(name)
        && !regex!(r"(?i)unsafe|unescape|unmask|invalidate|parse|model_validate|check_(output|call)|checkout").is_match(name)
}

/// What a call of this name makes its argument safe for.
pub fn sanitises(path: &str) -> Safety {
    let name = path.rsplit('.').next().unwrap_or(path);
    match () {
        () if among(
            name,
            "int float bool len Number Boolean parseInt parseFloat Atoi UUID hexdigest digest",
        ) =>
        {
            Safety::FULL
        }
        () if is_check(name) => Safety::of(topic(name)),
        () if quotes(name) || among(path, "encodeURIComponent shlex.join") => {
            Safety::of(Sink::Shell.bit() | Sink::Url.bit() | Sink::Sql.bit())
        }
        () if among(name, "basename Base secure_filename file_name") => {
            Safety::of(Sink::Path.bit())
        }
        () if name == "Identifier" => Safety::of(Sink::Sql.bit()),
        () => Safety::default(),
    }
}

/// Whether a function of this name quotes text, as `shell_quote` does and `unquote_plus` does not.
fn quotes(name: &str) -> bool {
    regex!(r"(?i)quote").is_match(name)
        && !regex!(r"(?i)(un|de|strip|remove|trim)_?quote").is_match(name)
}

/// The sinks that a check of this name is about.
fn topic(name: &str) -> u8 {
    let words = words(name);
    let has = |list: &str| words.iter().any(|word| among(word, list));
    match () {
        () if has("shell command cmd sql escape") => u8::MAX,
        () if has("path paths dir directory folder file root within url uri exists") => {
            !interpreters()
        }
        () => u8::MAX,
    }
}

// What a function does if it examines or changes the characters of a text.
const SEARCHES: &str =
    r"\.(test|(full)?match\w*|is_match|search|exec|includes|has|indexOf|contains\w*|some|every)\(";
const COMPARES_ENDS: &str = r"(starts|ends)_?with|Has(Prefix|Suffix)|relative|commonpath|\bis(alnum|identifier|digit|_\w+)\(";
const REWRITES: &str = r"replace|\bsub\(|quote|escape|basename|\.chars\(|\bnot in\b|\b(if|any\()[^\n]* in |switch|\bint\(|Number\(|ip_address";

/// Whether a function with this body can tell one text from another, and not only a text from none.
pub fn examines_text(body: &str) -> bool {
    regex!(r"(?ia){SEARCHES}|{COMPARES_ENDS}|{REWRITES}", SEARCHES, COMPARES_ENDS, REWRITES)
        .is_match(body)
}

/// What replacing all that `pattern` matches makes a text safe for.
pub fn escapes(pattern: &str) -> Safety {
    let keeps_only_listed = regex!(r#"^(/|r?["'`])\[\^"#).is_match(pattern);
    let covers_substitution = pattern.contains('$') && pattern.contains('`');
    Safety::of(match () {
        () if keeps_only_listed => {
            !Sink::Path.bit()
                | if pattern.contains('.') && pattern.matches('/').count() > 2 {
                    0
                } else {
                    u8::MAX
                }
        }
        () if among(pattern, r#"/'/g "'" '\''"#) => Sink::Shell.bit() | Sink::Sql.bit(),
        () if covers_substitution || among(pattern, r"/\$/g /`/g") => Sink::Shell.bit(),
        () if among(pattern, r#"/"/g '"' '`' "`" ']' "]" /]/g /\]/g"#) => Sink::Sql.bit(),
        () => 0,
    })
}

// Tests of only the form of an address.
const HAS_HOST: &str = r"\bnot \w+\.(netloc|hostname)\s*($|or\b)";
const SCHEME_IN_LIST: &str = r"\.(scheme|protocol)\s+(not\s+)?in\s|\.(includes|has)\(\w+\.protocol";
const STARTS_WITH_SCHEME: &str = r#"(starts_?with\(\(?|HasPrefix\(\w+,)(\s*['"]https?(:(//)?)?['"],?)+\)|/\^https\??:[\\/]*i?\.test\("#;

/// What a condition with this code makes a value safe for.
pub fn checks(test: &str) -> Safety {
    // An address with the right scheme can still name any host.
    let test = regex!(
        r"(?ia){HAS_HOST}|{SCHEME_IN_LIST}|{STARTS_WITH_SCHEME}",
        HAS_HOST,
        SCHEME_IN_LIST,
        STARTS_WITH_SCHEME
    )
    .replace_all(test, "");
    let named_list =
        regex!(r"(?ia)\bin\s+[\w.]*{DENIED}|{DENIED}\w*\.(includes|has|some|contains)\(", DENIED);
    let is_deny_list =
        || named_list.is_match(&test) && !regex!(r"(?i)allow|\bnot in\b").is_match(&test);
    match () {
        () if !limits_characters(&test) && !limits_place(&test) => Safety::default(),
        // A language has more ways to say a thing than any list of them holds.
        () if is_deny_list() => Safety::of(!interpreters()),
        () if limits_characters(&test) => Safety::FULL,
        () => Safety::of(!interpreters()),
    }
}

// Tests that hold a value to what is allowed.
const IN_LIST: &str =
    r"\bin\s+(\(|\[|\{|\w*(allow|valid|permit|safe|known|support|tables)|(?-i:[A-Z_]{3,}\b))";
const MATCHES: &str = r"\.(full|is_)?match(es|String)?\(|\.test\(|\bre\.search\(|ContainsAny\(";
const CONTAINS: &str = r"[\w\]]\.(includes|has|contains)\(\s*[a-z&]|starts_?with\(\s*['\x22]select";
const OF_A_KIND: &str = r"is(alnum|identifier|digit|Integer|NaN|_ascii_\w+|_alphanumeric)";
const IN_SET: &str = r"(allow|valid|permit)\w*\[|\bset\([^)]*\)\s*(<=|-)|issubset";

fn limits_characters(test: &str) -> bool {
    regex!(
        r"(?ia){IN_LIST}|{MATCHES}|{CONTAINS}|{OF_A_KIND}|{IN_SET}",
        IN_LIST,
        MATCHES,
        CONTAINS,
        OF_A_KIND,
        IN_SET
    )
    .is_match(test)
}

// Tests of where a path or an address leads.
const HAS_PREFIX: &str =
    r"starts_?with\(\s*[^'\x22\s]|starts_?with\(\s*['\x22](https?://\w|/\w)|HasPrefix";
const UNDER_FOLDER: &str = r"relative_to|commonpath|IsLocal|\.parents|['\x22]\.\.[/\\]*['\x22]";
const HOST: &str = r"hostname|netloc|is(_private|_global|_loopback)";

fn limits_place(test: &str) -> bool {
    regex!(r"(?ia){HAS_PREFIX}|{UNDER_FOLDER}|{HOST}", HAS_PREFIX, UNDER_FOLDER, HOST)
        .is_match(test)
}
