//! What a careful reader would find unsaid in a listing, as a small fitted model estimates it.
//!
//! `bench/reading` has the labels and the script that fits `data/reading.tsv`.

mod features;
mod weights;

use serde_json::{Value, json};

use self::features::Listing;
use self::weights::{Column, Sums};
use super::{Facts, ToolFacts};
use crate::util::parallel;

/// The best score of a tool that only its name and its schema explain.
const UNDESCRIBED: f64 = 72.0;

/// Something that a tool's prose leaves out. An argument is an index into the tool's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    Purpose,
    Result,
    Effect,
    Format(usize),
    Source(usize),
}

#[derive(Default)]
pub struct Reading {
    /// What a reader would give the tool, on the scale of the grades.
    pub score: f64,
    /// Each gap that it could have, the likeliest first. One with a positive margin is reported.
    gaps: Vec<(Gap, f64)>,
    /// The tool that its description seems to be about, if that is another.
    pub describes: Option<usize>,
}

impl Reading {
    fn of(listing: &Listing, index: usize, tool: &ToolFacts) -> Self {
        let features = listing.of_tool(index);
        let own = Sums::of(&features);
        let mut score = weights::constant("#bias", Column::Score) + own.get(Column::Score);
        let mut gaps = vec![(Gap::Purpose, own.margin(Column::Purpose))];
        // Whatever the estimate, an author who follows a finding's advice must be rid of it.
        if !features.has("#output") && !listing.tells_of_its_result(index) {
            gaps.push((Gap::Result, own.margin(Column::Result)));
        }
        if !tool.tool.is_read_only() {
            gaps.push((Gap::Effect, own.margin(Column::Effect)));
        }
        // Ten arguments weigh about twice as much as one.
        let weight = 0.7 / (tool.arguments().count() as f64).powf(0.7);
        let outermost = tool.parameters.iter().enumerate().filter(|(_, own)| own.parent.is_none());
        for (at, argument) in outermost.take(tool.arguments().count()) {
            let sums = Sums::of(&listing.of_argument(index, argument));
            score += weight * sums.get(Column::Score);
            if !listing.shows_what_to_send(index, argument) {
                gaps.push((Gap::Format(at), sums.margin(Column::Format)));
                gaps.push((Gap::Source(at), sums.margin(Column::Source)));
            }
        }
        gaps.sort_by(|a, b| b.1.total_cmp(&a.1));
        let placement = listing.of_placement(index);
        let describes = placement
            .filter(|(_, signs)| Sums::of(signs).margin(Column::Placement) > 0.0)
            .map(|(other, _)| other);
        let best = if tool.says_nothing() || describes.is_some() { UNDESCRIBED } else { 100.0 };
        Self { score: score.clamp(0.0, best), gaps, describes }
    }

    /// The gaps that are sure enough to report.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.gaps.iter().filter(|(_, margin)| *margin > 0.0).map(|(gap, _)| *gap)
    }

    pub fn has(&self, wanted: Gap) -> bool {
        self.gaps().any(|gap| gap == wanted)
    }

    pub fn likeliest_gap(&self) -> Gap {
        self.gaps.first().map_or(Gap::Purpose, |(gap, _)| *gap)
    }
}

/// Sets `reading` on each tool.
pub fn mark(tools: &mut [ToolFacts], instructions: Option<&str>) {
    let listing = Listing::new(tools, instructions);
    let indexed: Vec<_> = tools.iter().enumerate().collect();
    let readings = parallel::map(&indexed, |(index, tool)| Reading::of(&listing, *index, tool));
    tools.iter_mut().zip(readings).for_each(|(tool, reading)| tool.reading = reading);
}

/// The features of every tool, for the script that fits the model.
pub fn features(facts: &Facts) -> Value {
    let listing = Listing::new(&facts.tools, facts.catalog.instructions.as_deref());
    let of_tool = |(index, tool): (usize, &ToolFacts)| {
        let arguments =
            tool.arguments().map(|own| (own.name, json!(listing.of_argument(index, own))));
        json!({
            "name": tool.name,
            "tool": listing.of_tool(index),
            "arguments": Value::from_iter(arguments),
            "placement": listing.of_placement(index).map(|(_, features)| features),
        })
    };
    facts.tools.iter().enumerate().map(of_tool).collect()
}
