//! A server's percentile among published ones.

use crate::model::report::{Rank, Standing};

// The figures at 5%, 10% and so on to 95% of the servers. bench/standing.py prints them.
const SERVERS: usize = 402;
const TOKENS_PER_TOOL: [usize; 19] =
    [41, 52, 59, 64, 70, 76, 80, 85, 91, 97, 104, 112, 120, 131, 148, 171, 218, 296, 500];
const TOKENS: [usize; 19] = [
    58, 74, 97, 119, 151, 187, 231, 267, 328, 387, 453, 539, 644, 821, 1011, 1215, 1590, 2772, 4557,
];

/// `None` for a server with no tools.
pub fn of(tokens_of_tools: &[usize]) -> Option<Standing> {
    let tokens: usize = tokens_of_tools.iter().sum();
    Some(Standing {
        servers: SERVERS,
        tokens_per_tool: rank(tokens.checked_div(tokens_of_tools.len())?, &TOKENS_PER_TOOL),
        tokens: rank(tokens, &TOKENS),
    })
}

/// Both shares are rounded down, so that each is true as it is stated.
fn rank(value: usize, cuts: &[usize]) -> Rank {
    Rank {
        value,
        fewer_than: 5 * cuts.iter().filter(|cut| value < **cut).count(),
        more_than: 5 * cuts.iter().filter(|cut| value > **cut).count(),
    }
}
