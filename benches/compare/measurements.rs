//! One contender's costs (times, instructions or bytes), read from what a script prints.

use crate::Result;

pub struct Measurements {
    pub rows: Vec<Row>,
}

pub struct Row {
    pub workload: String,
    pub cost: f64,
}

impl Measurements {
    pub fn parse(output: &str) -> Result<Self> {
        let parse_line = |line| Row::parse(line).ok_or_else(|| format!("'{line}' is not a name and a number above 0"));
        let rows: Vec<_> = output.lines().map(parse_line).collect::<std::result::Result<_, _>>()?;
        if rows.is_empty() {
            return Err("it printed no measurements".into());
        }
        Ok(Self { rows })
    }

    /// Keeps the lower cost of each row, since noise only ever adds.
    pub fn keep_best(&mut self, other: &Self) -> Result<()> {
        self.require_same_workloads(other)?;
        for (row, other) in self.rows.iter_mut().zip(&other.rows) {
            row.cost = row.cost.min(other.cost);
        }
        Ok(())
    }

    pub fn require_same_workloads(&self, other: &Self) -> Result<()> {
        if self.rows.iter().map(|row| &row.workload).eq(other.rows.iter().map(|row| &row.workload)) {
            Ok(())
        } else {
            Err("two runs timed different workloads".into())
        }
    }

    pub fn geometric_mean(&self) -> f64 {
        let (log_sum, count) =
            self.rows.iter().fold((0.0, 0.0), |(sum, count), row| (sum + row.cost.ln(), count + 1.0));
        f64::exp(log_sum / count)
    }
}

impl Row {
    fn parse(line: &str) -> Option<Self> {
        let (workload, cost) = line.rsplit_once(' ')?;
        let cost: f64 = cost.parse().ok()?;
        (cost.is_finite() && cost > 0.0).then(|| Self { workload: workload.to_owned(), cost })
    }
}
