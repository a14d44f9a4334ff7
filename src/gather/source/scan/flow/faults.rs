//! Notes the calls of a handler that write, or that a caller's text reaches.

use super::Walker;
use super::helpers::Call;
use super::taint::{Taint, Variables};
use crate::classify::{Secrecy, secrecy};
use crate::gather::source::scan::sinks::Site;
use crate::gather::source::syntax::{Kind, Program, Ref};
use crate::gather::source::tools::Found;
use crate::model::evidence::{Flow, Seen, Sink};
use crate::model::finding::Step;
use crate::util::text::regex;

impl<'a> Walker<'a, '_, '_> {
    /// Says whether a caller's text reaches `site`. If the function `is_own`, its code is what
    /// counts, unless it is given a statement that was built here.
    pub(super) fn inspect(
        &mut self,
        call: &Call<'a, '_>,
        site: &Site<'a, '_>,
        is_own: bool,
        variables: &mut Variables,
    ) -> bool {
        let (program, at) = (self.notes.program, call.at);
        if !self.is_far
            && self.tool.is_some_and(Found::is_read_only)
            && site.writes()
            && !is_temporary(program, at, 2)
        {
            self.note(at, Seen::Write { call: site.path.to_owned() });
        }
        if call.object.is_none() && call.given.iter().all(Option::is_none) {
            return false;
        }
        let Some((sink, taint)) = self.reached_sink(call, site, is_own, variables) else {
            return false;
        };
        let mut trail: Vec<_> = taint.trail.iter().map(|step| (**step).clone()).collect();
        trail.push(Step { name: site.path.to_owned(), location: program.location(at) });
        let (names_program, is_whole) = (site.splits_command(), taint.frame.is_empty());
        let flow = Flow { sink, parameter: taint.parameter, trail, is_whole, names_program };
        self.note(at, Seen::Flow(flow));
        true
    }

    fn reached_sink(
        &mut self,
        call: &Call<'a, '_>,
        site: &Site<'a, '_>,
        is_own: bool,
        variables: &mut Variables,
    ) -> Option<(Sink, Taint)> {
        let known =
            site.sink().filter(|(sink, _)| !is_own || matches!(sink, Sink::Sql | Sink::Log));
        if let Some((sink, inputs)) = known {
            let values = inputs.into_iter().filter_map(|own| self.eval(call.at.to(own), variables));
            let values: Vec<_> = values.filter_map(|taint| operative(taint, sink)).collect();
            let is_live = |taint: &Taint| self.is_live(taint, sink) && reaches(taint, sink, site);
            if let Some(taint) = values.into_iter().find(is_live) {
                return Some((sink, taint));
            }
        }
        let others = call.given.iter().take(site.other_statements().len()).flatten();
        let is_statement = |taint: &&Taint| {
            regex!(r#"(?isa)^\s*(select\s.*\sfrom|insert\s+into|update\s.*\sset|delete\s+from|(drop|alter|create)\s+table|describe|show\s+\w+\s+from)\s"#)
                .is_match(&taint.frame)
        };
        let mut statements = others.filter(|own| own.members.is_empty() && own.parameter.is_some());
        let taint = statements.find(|own| is_statement(own) && self.is_live(own, Sink::Sql))?;
        Some((Sink::Sql, taint.clone()))
    }

    fn is_live(&self, taint: &Taint, sink: Sink) -> bool {
        self.safety(taint).sinks & sink.bit() == 0
    }

    /// Notes something once, however many tools reach it. But each tool builds its own command for
    /// a shared helper, and needs its own fix.
    pub(super) fn note(&mut self, at: Ref<'a>, seen: Seen) {
        let is_built =
            matches!(&seen, Seen::Flow(flow) if matches!(flow.sink, Sink::Shell | Sink::Sql));
        let tool = self.tool.map(|tool| tool.name.as_str());
        let (kind, start) = (std::mem::discriminant(&seen), at.expr.start);
        let is_first = self.noted.insert((kind, at.file, start, None));
        let is_first_of_tool = self.noted.insert((kind, at.file, start, tool));
        if is_first || is_built && self.is_far && is_first_of_tool {
            self.notes.code(seen, at).tool = tool.map(str::to_owned);
        }
    }
}

/// The member that counts, where a sink takes an object of options.
fn operative(taint: Taint, sink: Sink) -> Option<Taint> {
    let keys: &[&str] = match sink {
        _ if !taint.has_keys() => return Some(taint),
        Sink::Url => &["url"],
        Sink::Sql => &["sql", "text", "query"],
        Sink::Shell | Sink::Path => &[],
        _ => return Some(taint),
    };
    keys.iter().find_map(|key| taint.part(key))
}

/// Whether `taint` is in the part of the call that makes it a sink.
fn reaches(taint: &Taint, sink: Sink, site: &Site) -> bool {
    let Some(name) = &taint.parameter else { return sink == Sink::Log };
    match sink {
        Sink::Log => secrecy(name) >= Secrecy::Likely,
        Sink::Url => {
            let is_address = regex!(r"(?i)ur[il]|host|link|endpoint|address|domain").is_match(name);
            let has_no_base = regex!("^(requests|httpx|fetch|axios|reqwest)|urlopen").is_match(site.path);
            !taint.has_prefix && (is_address || has_no_base)
        }
        // A tool that is there to run the caller's SQL has no statement to break out of.
        Sink::Sql => regex!(r"(?i)\b(select|insert|update|delete|drop|create|alter|pragma|describe|show|where|(?-i:AND|OR|ORDER BY|LIMIT))\b").is_match(&taint.frame),
        Sink::Shell => !(site.splits_command() && taint.has_prefix),
        Sink::Eval | Sink::Path | Sink::Deserialiser | Sink::Prompt => true,
    }
}

/// Whether a variable in `at` was made from a temporary file or folder.
fn is_temporary<'a>(program: &Program<'a>, at: Ref<'a>, hops: usize) -> bool {
    let mut found = false;
    at.expr.walk(&mut |expr| {
        if let Kind::Name(name) = &expr.kind
            && let Some(bound) = program.local(at, name).filter(|_| !found)
            && matches!(bound.expr.kind, Kind::Bind(_))
        {
            found = regex!(r"(?i)tempfile|Temporary|mk[sd]temp|te?mp_?dir|CreateTemp")
                .is_match(program.source(bound))
                || hops > 0 && is_temporary(program, bound, hops - 1);
        }
    });
    found
}
