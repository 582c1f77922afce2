//! The ratios as an SVG bar chart. The scale is logarithmic, and a bar runs left of 1x where ours costs more.

use std::fmt::{self, Display, Formatter};

use crate::report::Report;

const WIDTH: f64 = 760.0;
const LABEL_EDGE: f64 = 210.0;
/// Leaves room on each side for the number at the end of a bar.
const PLOT: (f64, f64) = (LABEL_EDGE + 50.0, WIDTH - 60.0);
const BAR: f64 = 13.0;
const GAP: f64 = 7.0;
const HEADING: f64 = 76.0;
/// By a peer's place in the report. They differ to a colour-blind reader too.
const COLOURS: [&str; 2] = ["#0072b2", "#e69f00"];

pub struct Chart<'a>(pub &'a [Report]);

/// A workload, and each peer's cost over ours.
type Group<'a> = (&'a str, Vec<f64>);

fn groups(report: &Report) -> Vec<Group<'_>> {
    let peers = || report.peers.iter().map(|(_, peer)| peer);
    let rows =
        report.ours.rows.iter().enumerate().map(|(index, ours)| {
            (ours.workload.as_str(), peers().map(|peer| peer.rows[index].cost / ours.cost).collect())
        });
    let means = peers().map(|peer| peer.geometric_mean() / report.ours.geometric_mean()).collect();
    rows.chain([("geometric mean", means)]).collect()
}

fn height_of((_, ratios): &Group) -> f64 {
    ratios.iter().map(|_| BAR).sum::<f64>() + GAP
}

/// From one power of two to another.
struct Scale {
    lowest: f64,
    highest: f64,
}

impl Scale {
    fn covering(groups: &[Group]) -> Self {
        let powers = || groups.iter().flat_map(|(_, ratios)| ratios).map(|ratio| ratio.log2());
        Self { lowest: powers().fold(0.0, f64::min).floor(), highest: powers().fold(1.0, f64::max).ceil() }
    }

    fn x(&self, ratio: f64) -> f64 {
        PLOT.0 + (PLOT.1 - PLOT.0) * (ratio.log2() - self.lowest) / (self.highest - self.lowest)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (0..).map(|step| self.lowest + f64::from(step)).take_while(|power| *power <= self.highest).map(f64::exp2)
    }
}

fn text(out: &mut Formatter, (x, y): (f64, f64), anchor: &str, content: impl Display) -> fmt::Result {
    writeln!(out, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{content}</text>"#)
}

fn rectangle(out: &mut Formatter, (x, y): (f64, f64), (width, height): (f64, f64), fill: &str) -> fmt::Result {
    writeln!(out, r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{fill}"/>"#)
}

fn write_heading(out: &mut Formatter, report: &Report, top: f64) -> fmt::Result {
    writeln!(out, r#"<text x="12" y="{}" font-size="16" font-weight="bold">{}</text>"#, top + 26.0, report.title)?;
    let mut x = 12.0;
    for ((name, _), colour) in report.peers.iter().zip(COLOURS) {
        rectangle(out, (x, top + 36.0), (11.0, 11.0), colour)?;
        text(out, (x + 16.0, top + 46.0), "start", format_args!("cost in {name} / ours"))?;
        x += 170.0;
    }
    text(out, (WIDTH - 12.0, top + 46.0), "end", "right of 1x, ours is cheaper")
}

fn write_bars(out: &mut Formatter, groups: &[Group], scale: &Scale, mut y: f64) -> fmt::Result {
    let height = groups.iter().map(height_of).sum();
    for tick in scale.ticks() {
        rectangle(out, (scale.x(tick) - 0.5, y - GAP / 2.0), (1.0, height), "#dddddd")?;
        text(out, (scale.x(tick), y - GAP - 1.0), "middle", format_args!("{tick}x"))?;
    }
    let even = scale.x(1.0);
    rectangle(out, (even - 1.0, y - GAP / 2.0), (1.0, height), "black")?;
    for group @ (label, ratios) in groups {
        text(out, (LABEL_EDGE, y + height_of(group) / 2.0), "end", label)?;
        for (ratio, colour) in ratios.iter().zip(COLOURS) {
            let end = scale.x(*ratio);
            rectangle(out, (end.min(even), y), ((end - even).abs(), BAR - 1.0), colour)?;
            let (x, anchor) = if end < even { (end - 4.0, "end") } else { (end + 4.0, "start") };
            text(out, (x, y + BAR - 3.0), anchor, format_args!("{ratio:.2}x"))?;
            y += BAR;
        }
        y += GAP;
    }
    Ok(())
}

impl Display for Chart<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let sections: Vec<_> = self.0.iter().map(groups).collect();
        let scale = Scale::covering(&sections.concat());
        let section_height = |groups: &Vec<Group>| HEADING + groups.iter().map(height_of).sum::<f64>();
        let height = sections.iter().map(section_height).sum::<f64>() + GAP;
        write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" "#)?;
        writeln!(out, r#"viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#)?;
        rectangle(out, (0.0, 0.0), (WIDTH, height), "white")?;
        let mut top = 0.0;
        for (report, groups) in self.0.iter().zip(&sections) {
            write_heading(out, report, top)?;
            write_bars(out, groups, &scale, top + HEADING)?;
            top += section_height(groups);
        }
        writeln!(out, "</svg>")
    }
}
