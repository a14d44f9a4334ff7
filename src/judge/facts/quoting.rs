//! What a finding may quote of a server.
//!
//! Reports are posted to pull requests. They quote listings and errors, without secrets and without
//! the values that were learnt from results. A file or a result with records is only described.

use super::reproduce::{mask, placeholder};
use super::{CallFacts, Facts, Proof};
use crate::classify::startup;
use crate::model::evidence::{Call, Failure, Link};
use crate::util::json;
use crate::util::text::{clip, plural, regex, squeeze};

const FILE_WITHHELD: &str = "(not shown, because it may quote one of your files)";

impl Facts<'_> {
    /// The start of something that the server sent, on one line. It is redacted before it is cut.
    pub fn quote(&self, text: &str) -> String {
        clip(&squeeze(&self.evidence.secrets.redact_all(&clip(text, 20_000))), 200)
    }

    /// The same, for a part of the reply to `call`.
    pub fn quote_from(&self, call: &Call, text: &str) -> String {
        if call.reads_file() {
            return FILE_WITHHELD.into();
        }
        let text = self.without_data(&clip(text, 20_000), &call.exchange.links);
        let arguments = call.arguments.to_string();
        // In the sandbox a tool may get as far as the user's files, and a parser quotes what it chokes on.
        let hide = |found: &regex::Captures| {
            let is_own = call.exchange.effects.is_none() || arguments.contains(&found[2]);
            if is_own { found[0].to_owned() } else { format!("{}'…'", &found[1]) }
        };
        self.quote(&regex!(r"(^|[ (\[])'([^'\n]*[ ,@][^'\n]*)'").replace_all(&text, hide))
    }

    /// The error that `call` got, or else what kind of result.
    pub fn quote_reply(&self, call: &Call) -> String {
        let answer = &call.answer;
        if !answer.worked() || call.threw() || !call.purpose.is_valid() && answer.data.is_none() {
            return self.quote_from(call, &answer.text);
        }
        match answer.records() {
            Some(records) => format!("a list of {}", plural(records.items.len(), "record")),
            None => format!("a result of {}", plural(answer.text.chars().count(), "character")),
        }
    }

    /// What a call got, or the last words of a server that died in it.
    pub fn what_came(&self, seen: &CallFacts) -> String {
        match &seen.call.exchange.response {
            Err(failure) if !seen.call.is_refusal() => self.last_words(seen.call, failure),
            _ => self.quote_reply(seen.call),
        }
    }

    /// The end of what a server wrote before it failed in `call`.
    pub fn last_words(&self, call: &Call, failure: &Failure) -> String {
        if call.reads_file() {
            return FILE_WITHHELD.into();
        }
        // Its log may tell of any earlier call too.
        let calls = self.evidence.probes.calls.iter();
        let links: Vec<_> = calls.flat_map(|call| &call.exchange.links).cloned().collect();
        startup::error_tail(
            &self.evidence.secrets.redact_all(&self.without_data(&failure.output(), &links)),
        )
    }

    /// `text` without the values in `links`, or the names and addresses that any result held.
    fn without_data(&self, text: &str, links: &[Link]) -> String {
        let mut links = links.to_vec();
        let results = self.evidence.probes.calls.iter().filter(|call| call.answer.worked());
        for (call, data) in results.filter_map(|call| Some((call, call.answer.data.as_ref()?))) {
            json::each_string(data, "", &mut |_, value| {
                let is_personal = (5..200).contains(&value.len()) && value.contains([' ', '@']);
                if is_personal
                    && text.contains(value)
                    && !call.arguments.to_string().contains(value)
                {
                    links.push(Link::data("data", value.into()));
                }
            });
        }
        mask(text, &links)
    }

    /// The value that an experiment sent.
    pub fn value_of(&self, proof: &Proof) -> String {
        let (value, links) = (&proof.treatment.value, &proof.varied.call.exchange.links);
        match links.iter().find(|link| link.is_data && link.value == *value) {
            Some(link) => placeholder(link),
            None => self.quote(&value.to_string()),
        }
    }
}
