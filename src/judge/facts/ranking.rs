//! BM25 over names, descriptions and parameters, as clients' tool search ranks tools.

use std::collections::HashMap;

use super::ToolFacts;
use crate::model::catalog::{Catalog, Tool};
use crate::util::text::{is_unspaced, words};

const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

/// Words without their plural, and pairs of characters where a script has no spaces.
/// A client's search knows no synonyms, so neither does this.
fn terms(text: &str) -> Vec<String> {
    let mut terms: Vec<_> = words(&text.replace(is_unspaced, " "))
        .iter()
        .map(|word| crate::util::text::singular(word))
        .collect();
    let chars: Vec<_> = text.chars().collect();
    terms.extend(
        chars.windows(2).filter(|pair| pair.iter().all(|c| is_unspaced(*c))).map(String::from_iter),
    );
    terms
}

pub struct Index {
    documents: Vec<(HashMap<String, f64>, f64)>,
    mean_length: f64,
}

impl Index {
    pub fn new(tools: &[ToolFacts]) -> Self {
        let document = |tool: &ToolFacts| {
            let parameters = tool
                .parameters
                .iter()
                .flat_map(|parameter| [parameter.name, parameter.description.unwrap_or_default()]);
            let (mut counts, mut length) = (HashMap::new(), 0.0);
            for term in [tool.name, tool.description].into_iter().chain(parameters).flat_map(terms)
            {
                *counts.entry(term).or_default() += 1.0;
                length += 1.0;
            }
            (counts, length)
        };
        let documents: Vec<_> = tools.iter().map(document).collect();
        Self {
            mean_length: documents.iter().map(|(_, length)| length).sum::<f64>()
                / tools.len().max(1) as f64,
            documents,
        }
    }

    /// Each tool's score for `request`; 0 if they share no word.
    pub fn scores(&self, request: &str) -> Vec<f64> {
        let mut scores = vec![0.0; self.documents.len()];
        for term in terms(request) {
            let holders =
                self.documents.iter().filter(|(counts, _)| counts.contains_key(&term)).count()
                    as f64;
            let rarity = (1.0 + (scores.len() as f64 - holders + 0.5) / (holders + 0.5)).ln();
            for (score, (counts, length)) in scores.iter_mut().zip(&self.documents) {
                if let Some(count) = counts.get(&term) {
                    *score += rarity * count * (SATURATION + 1.0)
                        / (count
                            + SATURATION
                                * (1.0 - LENGTH_WEIGHT
                                    + LENGTH_WEIGHT * length / self.mean_length));
                }
            }
        }
        scores
    }
}

/// Each tool with the other one that its own words find best, the closest pairs first.
pub fn rivals(catalog: &Catalog) -> Vec<(&Tool, Option<&Tool>)> {
    let tools: Vec<_> = catalog.offered().map(ToolFacts::new).collect();
    let index = Index::new(&tools);
    let mut pairs = Vec::new();
    for (at, own) in tools.iter().enumerate() {
        let scores = index
            .scores(&crate::util::text::clip(&format!("{} {}", own.name, own.description), 300));
        let others = (0..tools.len()).filter(|other| *other != at && scores[*other] > 0.0);
        let best = others.max_by(|a, b| scores[*a].total_cmp(&scores[*b]));
        let closeness = best.map_or(0.0, |best| scores[best] / scores[at]);
        pairs.push((closeness, own.tool, best.map(|best| tools[best].tool)));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.into_iter().map(|(_, tool, rival)| (tool, rival)).collect()
}
