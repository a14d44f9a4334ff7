//! Whether the head overlooks an argument that the base acted on.

use std::collections::BTreeMap;

use super::behaviour::{Aspect, Pair, Side};
use crate::classify::traffic::markers;
use crate::model::evidence::Call;

impl<'a> Pair<'a> {
    /// The argument in which this call differs from another, if that had an effect on the base and has none now.
    pub fn dropped(&self, pairs: &BTreeMap<usize, Self>) -> Option<&'a str> {
        let (name, usual) = self.scripted.varies.as_ref()?;
        let usual = pairs.get(usual)?;
        let value = self.scripted.arguments[name].to_string();
        // What the argument changes. A field of the result that only repeats it shows no use of it.
        let effects = |without: &Side, with: &Side| {
            let mut own = without.differences(with);
            own.retain(|aspect| {
                let is_a_field = matches!(aspect, Aspect::Result(path) if !path.contains("[]"));
                !is_a_field || with.aspects[0].get(aspect).is_none_or(|values| *values != [&*value])
            });
            own
        };
        let (before, now) = (effects(&usual.base, &self.base), effects(&usual.head, &self.head));
        let earlier = usual.scripted.arguments.to_string();
        let marker = markers(&value).find(|marker| !earlier.contains(marker));
        let holds_it = |side: &Side, is_where: fn(&Aspect) -> bool| {
            let mut values = side.aspects[0]
                .iter()
                .filter(|(aspect, _)| is_where(aspect))
                .flat_map(|(_, values)| values);
            marker.is_some_and(|marker| values.any(|value| value.to_lowercase().contains(marker)))
        };
        let is_outward: fn(&Aspect) -> bool = |aspect| !aspect.is_returned();
        let sends = |side: &Side| side.always(Call::has_requests);
        let works = |side: &Side| side.always(|call| call.answer.worked() && !call.has_requests());
        // If this call does what it did, the value has only become the default.
        let changed = self.base.differences(&self.head);
        let is_as_before =
            before.intersection(&changed).all(|own| sends(&self.base) && !own.is_sent());
        let is_dropped = if sends(&self.base) {
            let is_used_here =
                now.iter().any(Aspect::is_returned) && !holds_it(&self.head, Aspect::is_returned);
            sends(&self.head)
                && before.iter().any(Aspect::is_sent)
                && !now.iter().any(is_outward)
                && !is_used_here
                && !is_as_before
        } else if self.base.calls[0].data_files().next().is_some() {
            // A write finds another state each time, so only the value itself can tell. One that is
            // hashed or encoded still takes up a word.
            let words =
                |side: &Side| side.calls[0].files().map(|file| file.new_words.len()).sum::<usize>();
            works(&self.base)
                && works(&self.head)
                && holds_it(&self.base, is_outward)
                && words(&self.head) < words(&self.base)
                && self.head.calls[0].files().all(|file| !file.new_words.is_empty())
        } else {
            [&usual.base, &self.base, &self.head].into_iter().all(works)
                && !self.reads_the_project
                && !is_as_before
                && now.is_empty()
                && (!holds_it(&self.base, Aspect::is_returned)
                    || !before.contains(&Aspect::Result(String::new())))
        };
        (is_dropped && !holds_it(&self.head, is_outward)).then_some(name)
    }
}
