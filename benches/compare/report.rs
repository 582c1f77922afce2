//! The results as Markdown.

use std::fmt::{self, Display, Formatter};

use crate::Result;
use crate::measurements::Measurements;

pub struct Report {
    pub title: String,
    unit: &'static str,
    pub ours: Measurements,
    pub peers: Vec<(&'static str, Measurements)>,
    /// The cost of calling an empty C function.
    pub floor: Option<f64>,
}

impl Report {
    /// Takes each contender's name and costs, ours first.
    pub fn new(
        title: String,
        unit: &'static str,
        mut columns: impl Iterator<Item = (&'static str, Measurements)>,
    ) -> Result<Self> {
        let (_, ours) = columns.next().ok_or("nothing was timed")?;
        let peers: Vec<_> = columns.collect();
        peers.iter().try_for_each(|(_, peer)| ours.require_same_workloads(peer))?;
        Ok(Self { title, unit, ours, peers, floor: None })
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

    fn write_row(&self, out: &mut Formatter, label: &str, cost_of: impl Fn(&Measurements) -> f64) -> fmt::Result {
        let ours = cost_of(&self.ours);
        write!(out, "| {label} | {ours:.1} |")?;
        for (_, peer) in &self.peers {
            write!(out, " {:.1} |", cost_of(peer))?;
        }
        for (_, peer) in &self.peers {
            write!(out, " {:.2}x |", cost_of(peer) / ours)?;
        }
        writeln!(out)
    }

    fn write_verdict(&self, out: &mut Formatter, name: &str, peer: &Measurements) -> fmt::Result {
        let lost: Vec<_> = std::iter::zip(&self.ours.rows, &peer.rows)
            .filter(|(ours, theirs)| ours.cost > theirs.cost)
            .map(|(ours, _)| ours.workload.as_str())
            .collect();
        if lost.is_empty() {
            writeln!(out, "- No row costs more than {name}.")
        } else {
            writeln!(out, "- **Costs more than {name}:** {}.", lost.join(", "))
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "## {}\n\n{}.\n", self.title, self.unit)?;
        self.write_header(out)?;
        for (index, row) in self.ours.rows.iter().enumerate() {
            self.write_row(out, &row.workload, |measurements| measurements.rows[index].cost)?;
        }
        self.write_row(out, "**geometric mean**", Measurements::geometric_mean)?;
        if let Some(floor) = self.floor {
            writeln!(out, "| *floor: an empty C function* | {floor:.1} |{}", " |".repeat(2 * self.peers.len()))?;
        }
        writeln!(out)?;
        self.peers.iter().try_for_each(|(name, peer)| self.write_verdict(out, name, peer))
    }
}
