//! Which failed calls get another try, to tell a passing outage from a broken tool.

use std::collections::HashMap;
use std::time::Duration;

use crate::classify::result::cause::is_transient;
use crate::model::answer::Cause;
use crate::model::evidence::Call;
use crate::util::text::{clip, regex};

/// The pauses before the tries after an outage, and after any other failure that has no plain cause.
const AFTER_AN_OUTAGE: &[Duration] =
    &[Duration::ZERO, Duration::from_millis(200), Duration::from_millis(600)];
const AFTER_A_FAILURE: &[Duration] = &[Duration::ZERO, Duration::ZERO];
/// How often one error may last before it gets no more tries, and how often any may.
const MOST_ALIKE: usize = 3;
const MOST_IN_ALL: usize = 30;

/// The errors that outlasted their tries. A server without its backend gives one for every tool.
#[derive(Default)]
pub struct Retries(HashMap<String, usize>);

impl Retries {
    /// The pause before each further try of `call`.
    pub fn pauses_for(&self, call: &Call) -> &'static [Duration] {
        let text = &call.answer.text;
        if !call.answer.is_error()
            || self.0.get(&kind_of(call)).is_some_and(|count| *count >= MOST_ALIKE)
            || self.0.values().sum::<usize>() >= MOST_IN_ALL
        {
            return &[];
        }
        let may_pass =
            matches!(call.answer.cause, Some(Cause::Exception | Cause::Network | Cause::Other));
        // An experiment is run twice anyway.
        let is_attempt = call.purpose.is_valid() && !call.purpose.is_experiment();
        match () {
            () if is_transient(text) => AFTER_AN_OUTAGE,
            () if is_attempt && may_pass => AFTER_A_FAILURE,
            () => &[],
        }
    }

    pub fn note_lasting(&mut self, call: &Call) {
        *self.0.entry(kind_of(call)).or_default() += 1;
    }
}

/// Whether a second try got past the failure of the first.
pub fn has_passed(first: &Call, again: &Call) -> bool {
    again.answer.worked()
        || again.answer.is_error()
            && is_transient(&first.answer.text)
            && !is_transient(&again.answer.text)
}

/// An error without what differs from tool to tool.
fn kind_of(call: &Call) -> String {
    let text = clip(&call.answer.text, 200).replace(&call.tool, "");
    regex!(r"\S*[/\d]\S*").replace_all(&text, "").into_owned()
}
