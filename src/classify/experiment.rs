//! What an experiment shows: the flaw, if any, between a control call and a varied one.

use super::result::{self, cause, mentions};
use crate::model::answer::{Answer, Cause, Status};
use crate::model::evidence::{Call, Experiment, Flaw, Trial, Variation, plain};
use crate::util::data::errors;
use crate::util::text::{regex, without};

impl Experiment {
    /// The flaw that two rounds showed.
    pub fn proven(&self, calls: &[Call]) -> Option<Flaw> {
        let [first, second] = self.rounds[..] else { return None };
        let flaw = |[control, varied]: [usize; 2]| self.trial.flaw(&calls[control], &calls[varied]);
        flaw(first).filter(|own| flaw(second) == Some(*own))
    }
}

impl Trial {
    /// What one round shows. A crash or an exception of a single call is plain without a comparison,
    /// and is left to the rules about those.
    pub fn flaw(&self, control: &Call, varied: &Call) -> Option<Flaw> {
        use Variation::*;
        let (before, after) = (&control.answer, &varied.answer);
        if !before.worked() || varied.answer.is_unavailable() {
            return None;
        }
        let flaw = |flaw, is_shown: bool| is_shown.then_some(flaw);
        match (&self.variation, after.status) {
            (Overlap | Cancel, Status::Crashed) => Some(Flaw::Died),
            (Overlap, Status::Error | Status::UnflaggedError) => Some(Flaw::Refused),
            (Cancel | Optional, _) => None,
            (_, Status::Hung) => flaw(Flaw::Hung, !varied.exchange.reported_progress),
            _ if varied.threw() => None,
            (
                Limit | Offset | Cursor | Offered { .. } | NonAscii { .. },
                Status::Error | Status::UnflaggedError,
            ) => flaw(Flaw::Refused, !self.is_fair_refusal(after)),
            (Limit, _) => flaw(Flaw::Ignored, self.exceeds_limit(before, after)),
            (Cursor, _) => flaw(Flaw::Ignored, same_records(before, after, 1)),
            (Offset | Filter | Offered { is_filter: true }, _) => {
                flaw(Flaw::Ignored, same_records(before, after, 2))
            }
            (NonAscii { control }, Status::Ok) => {
                flaw(Flaw::Garbled, before.text.contains(control) && is_garbled(before, after))
            }
            (ListedText, _) => flaw(Flaw::NotFound, before.has_content() && self.is_missed(after)),
            (ListedId { refusal }, _) => {
                let id = plain(&self.value);
                flaw(
                    Flaw::NotFound,
                    before.text.contains(&id)
                        && after.is_error()
                        && without(&after.text, &id) == *refusal,
                )
            }
            _ => None,
        }
    }

    /// Whether the refusal is about the data, or about a parameter that must go with this one.
    fn is_fair_refusal(&self, answer: &Answer) -> bool {
        let text = &answer.text;
        let pairs = regex!(
            r"(?i)\b(requires?|required|needs?|together|only|unless|without|combined|exclusive|both|either)\b"
        );
        let is_about_data = answer.cause == Some(Cause::NotFound)
            || result::is_empty(text)
            || errors::ABOUT_THE_DATA.is_match(text);
        let is_paging = matches!(self.variation, Variation::Cursor);
        let is_ascii_only =
            regex!(r"(?i)\b(only|must)\b.{0,30}\b(ascii|letters|alphanumeric)").is_match(text);
        is_about_data && !is_paging && !cause::rejects_a_value(text)
            || is_ascii_only
            || (pairs.is_match(text) || cause::asks_for_argument(text))
                && self.others.iter().any(|other| mentions(text, other))
    }

    fn exceeds_limit(&self, before: &Answer, after: &Answer) -> bool {
        let limit = self.value.as_u64().unwrap_or(u64::MAX);
        before.records().zip(after.records()).is_some_and(|(before, after)| {
            after.shortest as u64 > limit && after.items.len() == before.items.len()
        })
    }

    fn is_missed(&self, after: &Answer) -> bool {
        match after.records() {
            Some(records) => {
                records.items.is_empty()
                    || !records.hold(&plain(&self.value))
                        && !after.text.contains(&plain(&self.value))
            }
            None => after.is_error() || after.worked() && !after.has_content(),
        }
    }
}

/// Whether both give the same list of at least `least` records, with no word of why.
fn same_records(before: &Answer, after: &Answer, least: usize) -> bool {
    let explains_itself = |answer: &Answer| {
        regex!(r"(?i)no (exact )?match|showing all|fall(ing )?back|ignored|not (supported|applied)")
            .is_match(&answer.text)
    };
    before
        .records()
        .zip(after.records())
        .is_some_and(|(before, after)| before.items == after.items && after.shortest >= least)
        && explains_itself(before) == explains_itself(after)
}

/// Whether text came back as it looks when it is read in the wrong encoding.
fn is_garbled(before: &Answer, after: &Answer) -> bool {
    let garble = regex!(r"\x{FFFD}|Ã[\x{80}-\x{BF}]|\w\?+\w|\?{2,}|\\udc[89a-f]|\\u00c3\\u00");
    garble.is_match(&after.text) && !garble.is_match(&before.text)
}
