//! The results as Markdown.

use std::fmt::{self, Display, Formatter};

use crate::Result;
use crate::timings::Timings;

pub struct Report {
    ours: Timings,
    peers: Vec<(&'static str, Timings)>,
}

impl Report {
    /// Takes each contender's name and times, ours first.
    pub fn new(mut columns: impl Iterator<Item = (&'static str, Timings)>) -> Result<Self> {
        let (_, ours) = columns.next().ok_or("nothing was timed")?;
        let peers: Vec<_> = columns.collect();
        peers.iter().try_for_each(|(_, peer)| ours.require_same_workloads(peer))?;
        Ok(Self { ours, peers })
    }

    fn write_header(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "| workload | ours |")?;
        for (name, _) in &self.peers {
            write!(out, " {name} |")?;
        }
        for (name, _) in &self.peers {
            write!(out, " {name} / ours |")?;
        }
        writeln!(out, "\n|---|{}", "--:|".repeat(1 + 2 * self.peers.len()))
    }

    fn write_row(&self, out: &mut Formatter, label: &str, time_of: impl Fn(&Timings) -> f64) -> fmt::Result {
        let ours = time_of(&self.ours);
        write!(out, "| {label} | {ours:.1} |")?;
        for (_, peer) in &self.peers {
            write!(out, " {:.1} |", time_of(peer))?;
        }
        for (_, peer) in &self.peers {
            write!(out, " {:.2}x |", time_of(peer) / ours)?;
        }
        writeln!(out)
    }

    fn write_verdict(&self, out: &mut Formatter, name: &str, peer: &Timings) -> fmt::Result {
        let lost: Vec<_> = std::iter::zip(&self.ours.rows, &peer.rows)
            .filter(|(ours, theirs)| ours.nanoseconds > theirs.nanoseconds)
            .map(|(ours, _)| ours.workload.as_str())
            .collect();
        if lost.is_empty() {
            writeln!(out, "- No row is slower than {name}.")
        } else {
            writeln!(out, "- **Slower than {name}:** {}.", lost.join(", "))
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_header(out)?;
        for (index, row) in self.ours.rows.iter().enumerate() {
            self.write_row(out, &row.workload, |timings| timings.rows[index].nanoseconds)?;
        }
        self.write_row(out, "**geometric mean**", Timings::geometric_mean)?;
        writeln!(out)?;
        self.peers.iter().try_for_each(|(name, peer)| self.write_verdict(out, name, peer))
    }
}
