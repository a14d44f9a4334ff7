//! What a report may show of a request's address, a field or a file's name.
//!
//! A server may take any of them from one of the user's files. So a word is shown only if it is known
//! from elsewhere: from the [`Vocabulary`], the call's arguments, or the usual words of an API.

use serde_json::Value;

use super::result::fields::is_usual;
use super::traffic::with_names;
use crate::model::evidence::{BackendRequest, MADE_UP, MARKER, Vocabulary, plain};
use crate::util::data::sandbox::{PATH_WORDS, STAMP};
use crate::util::json;
use crate::util::secrets::looks_random;
use crate::util::text::{among, clip, regex, singular, words};

/// What stands for a value that is not shown.
pub const WITHHELD: &str = "…";

/// Tells what may be shown of one call.
#[derive(Clone, Copy)]
pub struct Public<'a> {
    pub vocabulary: &'a Vocabulary,
    pub arguments: &'a Value,
}

impl Public<'_> {
    fn is_known(&self, token: &str) -> bool {
        let is_listed = |word: &String| {
            [word.clone(), singular(word), format!("{word}s")]
                .iter()
                .any(|own| self.vocabulary.has(own))
                || is_usual(word)
                || among(word, PATH_WORDS)
        };
        let is_made_here = token.starts_with(MARKER) || token.contains(MADE_UP);
        is_made_here
            || regex!(r"^(v\d\w{0,8}|\d\d?)$").is_match(token)
            || is_listed(&token.to_lowercase())
            || words(token).iter().all(is_listed)
            || regex!(r"[\p{L}\p{N}]+")
                .find_iter(&self.arguments.to_string())
                .any(|own| own.as_str() == token)
    }

    /// `text` with `*` for a time or a random part, and without the words that are not known.
    pub fn words(&self, text: &str) -> String {
        let shown = |found: &regex::Captures| match &found[0] {
            token if token.starts_with('%') || self.is_known(token) => token.to_owned(),
            _ => WITHHELD.into(),
        };
        let text = STAMP.replace_all(text, "*");
        regex!(r"%[0-9A-Fa-f]{2}|[\p{L}\p{N}]+").replace_all(&text, shown).into_owned()
    }

    /// A file's path. Its ending says what kind of file it is, and nothing of the user.
    pub fn file(&self, path: &str) -> String {
        let ending = regex!(r"\.[a-z]{1,5}\d?$").find(path).map_or(path.len(), |own| own.start());
        format!("{}{}", self.words(&path[..ending]), &path[ending..])
    }

    /// A request's host. A subdomain may name the user's account.
    pub fn host(&self, request: &BackendRequest) -> String {
        let host = &request.host;
        let site = host.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at);
        let is_an_address = host.starts_with(|c: char| c.is_ascii_digit() || c == '[');
        if is_an_address {
            host.clone()
        } else {
            format!("{}{}", self.words(&host[..site]), &host[site..])
        }
    }

    /// Whether a part of a URL is the run's own doing.
    fn is_sent(&self, part: &str) -> bool {
        let decoded =
            percent_encoding::percent_decode_str(part).decode_utf8_lossy().replace('+', " ");
        let own = regex!(
            r"{MARKER}([0-9a-f]{6}|q=?1?|z)|{MADE_UP}|\[object Object\]|\b(undefined|None|null|NaN|nil|true|false|\d{1,2})\b|\W",
            MARKER,
            MADE_UP
        );
        own.replace_all(&decoded, "").is_empty()
            || json::string_values(self.arguments).contains(&decoded.as_str())
            || json::members(self.arguments)
                .any(|(_, own)| own.is_number() && plain(own) == decoded)
    }

    /// A request's path. A step that could be a key, as that of a webhook is, is left out even if the code has it.
    pub fn path(&self, request: &BackendRequest) -> String {
        let is_a_name = |step: &str| {
            let rest = regex!(r"{MARKER}([0-9a-f]{6}|q=1|z)", MARKER).replace_all(step, "");
            let parts = || rest.split(|c: char| "-_.:@$&=()".contains(c)).flat_map(words);
            !rest.contains('%')
                && rest.matches(|c: char| c.is_ascii_digit()).count() <= 8
                && parts().all(|word| word.len() <= 24)
                && (rest.len() < 12 || !looks_random(&rest) && parts().count() * 4 <= rest.len())
        };
        let steps = request.path().split('/').map(|step| match step {
            _ if self.is_sent(step) => step.to_owned(),
            _ if is_a_name(step) => self.file(step),
            _ => WITHHELD.into(),
        });
        steps.collect::<Vec<_>>().join("/")
    }

    /// A request's query with only those values that the call gave it. Another may be a key, or a file's text.
    pub fn query(&self, request: &BackendRequest) -> String {
        let shown = |value| if self.is_sent(value) { value } else { WITHHELD };
        let pairs = request.query().split('&').map(|pair| match pair.split_once('=') {
            Some((name, value)) => format!("{}={}", self.words(name), shown(value)),
            None => shown(pair).to_owned(),
        });
        pairs.collect::<Vec<_>>().join("&")
    }

    /// A field's name or path, if all of it may be shown.
    pub fn name(&self, name: &str) -> Option<String> {
        let is_public = !self.words(name).contains(WITHHELD);
        is_public.then(|| clip(&with_names(name, self.arguments), 60))
    }

    /// A field's value, if it was an argument or is one short word that may be shown.
    pub fn value(&self, value: &str) -> Option<String> {
        let bare = value.trim_matches('"');
        let named = with_names(bare, self.arguments);
        if named != bare && regex!(r"^\{[^{}]*\}$").is_match(&named) {
            return Some(named);
        }
        // A key that was committed is in the vocabulary, and is still not repeated.
        let is_short =
            regex!(r#"^"?([A-Za-z_.,/+\[\]{}-]{0,24}|[0-9.-]{1,10})"?$"#).is_match(value);
        let is_known = |word: &String| {
            self.vocabulary.has(word)
                || among(word, "true false null")
                || words(&self.arguments.to_string()).contains(word)
        };
        let tokens = value.split(|c: char| !c.is_alphanumeric()).filter(|own| !own.is_empty());
        (is_short && tokens.map(str::to_lowercase).all(|own| is_known(&own)))
            .then(|| value.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(host: &str, target: &str) -> String {
        let request =
            BackendRequest { host: host.into(), target: target.into(), ..Default::default() };
        let mut vocabulary = Vocabulary::default();
        vocabulary.add("Create an incident. Merge a request. send(appid, q) /services/T0/B0/xKqZpLwVbNcRsTdYhJmGfEuA");
        let public = Public { vocabulary: &vocabulary, arguments: &json!({"kind": "open"}) };
        format!("{}{}?{}", public.host(&request), public.path(&request), public.query(&request))
    }

    #[test]
    fn known_words_are_shown() {
        for target in [
            "/v2/IncidentsService.CreateIncident/mck00aa11.txt?page=2&kind=open&q=None",
            "/merge_requests/undefined?",
        ] {
            assert_eq!(shown("api.shop.test", target), format!("api.shop.test{target}"));
        }
    }

    #[test]
    fn a_key_and_a_file_s_text_are_kept_out_of_a_url() {
        assert_eq!(
            shown("", "/botKp3dummyBOTsecretQw81Lm/send?appid=abcdef&text=Call%20Dr"),
            "/…/send?appid=…&text=…"
        );
        assert_eq!(shown("", "/services/T0/B0/xKqZpLwVbNcRsTdYhJmGfEuA"), "/services/T0/B0/…?");
        assert_eq!(
            shown("janedoe.shop.test", "/users/asthma/4821.json?divorce=1"),
            "….shop.test/users/…/….json?…=1"
        );
    }
}
