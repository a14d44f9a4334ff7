//! The fitted weights: a row for each feature, and a column for each question.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::features::Features;

/// In the order of the file's columns.
#[derive(Clone, Copy)]
pub enum Column {
    Score,
    Purpose,
    Result,
    Effect,
    Format,
    Source,
    Placement,
}

/// Each row is parsed only when a tool has its feature.
static ROWS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("../../../../data/reading.tsv").lines();
    lines.skip(1).filter_map(|line| line.split_once('\t')).collect()
});

/// For each column, the sum of some features' values times their weights.
#[derive(Default)]
pub struct Sums([f64; 7]);

impl Sums {
    pub fn of(features: &Features) -> Self {
        let mut sums = Self::default();
        for (name, value) in &features.0 {
            sums.0.iter_mut().zip(row(name)).for_each(|(sum, weight)| *sum += value * weight);
        }
        sums
    }

    pub fn get(&self, column: Column) -> f64 {
        self.0[column as usize]
    }

    /// By how much the estimate passes the column's threshold, from which it is a finding.
    pub fn margin(&self, column: Column) -> f64 {
        self.get(column) + constant("#bias", column) - constant("#threshold", column)
    }
}

fn row(feature: &str) -> impl Iterator<Item = f64> + use<> {
    let cells = ROWS.get(feature).copied().into_iter().flat_map(|row| row.split('\t'));
    cells.map(|cell| cell.parse().unwrap_or_default())
}

pub fn constant(name: &str, column: Column) -> f64 {
    row(name).nth(column as usize).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_file_has_the_columns_in_order_and_only_numbers() {
        let header = include_str!("../../../../data/reading.tsv").lines().next();
        assert_eq!(
            header,
            Some("feature\tscore\tpurpose\tresult\teffect\tformat\tsource\tplacement")
        );
        for row in super::ROWS.values() {
            assert_eq!(row.split('\t').filter(|cell| cell.parse::<f64>().is_ok()).count(), 7);
        }
    }
}
