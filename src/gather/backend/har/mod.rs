//! Recordings: a backend's real replies, kept as a HAR file.

mod file;
mod key;
mod scrub;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};

pub use self::file::is_own;
use self::key::Key;
pub use self::scrub::Scrubber;
use super::{Reply, Request, header, host_name};
use crate::util::files;

#[derive(Clone)]
pub struct Entry {
    pub request: Request,
    pub reply: Reply,
}

#[derive(Default)]
pub struct Recording {
    /// In the order of the file.
    entries: Vec<(Key, Entry)>,
}

/// How often one sandbox has made each request, by the index of its first entry.
pub type Turns = HashMap<usize, usize>;

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(
            file::parse(&files::read_text(path)?).with_context(|| path.display().to_string())?,
        ))
    }

    fn new(entries: Vec<Entry>) -> Self {
        Self {
            entries: entries.into_iter().map(|entry| (Key::of(&entry.request), entry)).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The entries that answer `request`, in turn. `arguments` are those of the call that sends it, as JSON.
    fn answers(&self, request: &Request, arguments: &str) -> Vec<usize> {
        let key = Key::of(request);
        let closeness = |(own, entry): &(Key, Entry)| {
            let accepts_the_same =
                header(&entry.request.headers, "accept") == header(&request.headers, "accept");
            Some((
                own.closeness(&key, arguments)?,
                entry.request.host == request.host,
                accepts_the_same,
            ))
        };
        let each: Vec<_> = self.entries.iter().map(closeness).collect();
        let best = each.iter().flatten().max();
        (0..each.len()).filter(|index| best.is_some() && each[*index].as_ref() == best).collect()
    }

    /// A request that was answered in several ways gets each in turn, and then the last again.
    pub fn reply(&self, request: &Request, arguments: &str, turns: &mut Turns) -> Option<&Reply> {
        let answers = self.answers(request, arguments);
        let turn = turns.entry(*answers.first()?).or_default();
        let index = answers.get(*turn).or(answers.last())?;
        *turn += 1;
        Some(&self.entries[*index].1.reply)
    }

    /// The reply that `request` first got, if that was a success.
    pub fn success(&self, request: &Request, arguments: &str) -> Option<&Reply> {
        self.reply(request, arguments, &mut Turns::new()).filter(|reply| reply.status < 300)
    }

    /// How the backend at `host` words an error of this status.
    pub fn error(&self, host: &str, status: u16) -> Option<&Reply> {
        let of_host = self
            .entries
            .iter()
            .map(|(_, entry)| entry)
            .filter(|own| host_name(&own.request.host) == host_name(host));
        of_host.map(|entry| &entry.reply).find(|reply| reply.status == status)
    }

    /// The recording of `entries`, which are in the order in which they were made. Where one differs from
    /// that of `earlier` only by a clock, the earlier one is kept, so that the file changes little.
    /// `arguments` holds those of every call.
    pub fn of_run(entries: Vec<Entry>, earlier: &Self, arguments: &str) -> Self {
        let mut groups: Vec<(Key, Vec<Entry>)> = Vec::new();
        for (key, entry) in Self::new(entries).entries {
            let is_the_same = |(own, known): &&mut (Key, Vec<Entry>)| {
                own.is_one_with(&key, arguments)
                    && known[0].request.host == entry.request.host
                    && known[0].request.headers == entry.request.headers
            };
            match groups.iter_mut().find(is_the_same) {
                Some((_, known)) => known.push(entry),
                None => groups.push((key, vec![entry])),
            }
        }
        let mut unused: Vec<_> = earlier.entries.iter().collect();
        let mut kept = Vec::new();
        for (key, mut turns) in groups {
            while matches!(&turns[..], [.., before, last] if key::is_alike(&before.reply, &last.reply))
            {
                turns.pop();
            }
            for entry in turns {
                let is_as_before = |(own, old): &&(Key, Entry)| {
                    own.is_one_with(&key, arguments)
                        && old.request.host == entry.request.host
                        && old.request.headers == entry.request.headers
                        && key::is_alike(&old.reply, &entry.reply)
                };
                kept.push(
                    unused
                        .iter()
                        .position(is_as_before)
                        .map_or((key.clone(), entry), |at| unused.remove(at).clone()),
                );
            }
        }
        kept.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        Self { entries: kept }
    }

    pub fn to_text(&self) -> String {
        file::write(self.entries.iter().map(|(_, entry)| entry))
    }
}

#[cfg(test)]
mod tests;
