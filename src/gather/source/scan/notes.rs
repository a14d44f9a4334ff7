//! Collects what the scan sees.

use super::gaps::Gaps;
use crate::gather::source::syntax::{Program, Ref};
use crate::model::evidence::{Seen, Sighting};
use crate::model::finding::Location;
use crate::util::text::{clip, squeeze};

/// What is seen in one server's code.
pub struct Notes<'a, 'p> {
    pub program: &'p Program<'a>,
    pub seen: Vec<Sighting>,
    pub gaps: Gaps,
}

impl<'a, 'p> Notes<'a, 'p> {
    pub fn new(program: &'p Program<'a>) -> Self {
        Self { program, seen: Vec::new(), gaps: Gaps::default() }
    }

    /// Notes something at `at`, which is told from its like by its code and not by its line.
    pub fn code(&mut self, seen: Seen, at: Ref<'a>) -> &mut Sighting {
        let code = squeeze(&clip(self.program.source(at), 400));
        let last_line = self.program.location_at(at.file, at.expr.end).line;
        let sighting = self.line(seen, self.program.location(at));
        sighting.last_line = last_line;
        sighting.key += &code;
        sighting
    }

    pub fn line(&mut self, seen: Seen, location: Location) -> &mut Sighting {
        self.seen.push_mut(Sighting {
            seen,
            server: None,
            tool: None,
            key: location.file.clone(),
            location,
            last_line: 0,
            edits: Vec::new(),
        })
    }
}
