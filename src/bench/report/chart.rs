//! Pick time against scene size, as an SVG with two logarithmic axes.

use super::machine::Machine;
use crate::bench::measure::Results;
use crate::bench::task::Task;

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 520.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = WIDTH - 170.0;
const TOP: f64 = 90.0;
const BOTTOM: f64 = HEIGHT - 60.0;
const FONT: &str = r#"font-family="sans-serif" font-size="13""#;

/// Each contestant keeps its colour, whichever others run.
const COLORS: [(&str, &str); 11] = [
    ("gpu", "#d1451b"),
    ("gpu-flat", "#e09f3e"),
    ("id-buffer", "#8c5a2b"),
    ("empty", "#8a8a8a"),
    ("cpu", "#1768ac"),
    ("loop", "#333333"),
    ("embree", "#2a9d6f"),
    ("embree-robust", "#14614a"),
    ("embree-fast", "#7cc4a4"),
    ("obvhs", "#8e5bb5"),
    ("parry", "#c2569a"),
];

/// One contestant's points, as powers of ten of triangles and seconds.
struct Series {
    label: String,
    color: &'static str,
    points: Vec<(f64, f64)>,
}

/// Maps powers of ten to the page.
struct Axis {
    powers: std::ops::RangeInclusive<i32>,
    from: f64,
    to: f64,
}

impl Axis {
    fn around(values: impl Iterator<Item = f64>, from: f64, to: f64) -> Self {
        let (low, high) =
            values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let low = low.floor() as i32;
        Self { powers: low..=(high.ceil() as i32).max(low + 1), from, to }
    }

    fn at(&self, power: impl Into<f64>) -> f64 {
        let (low, high) = (f64::from(*self.powers.start()), f64::from(*self.powers.end()));
        (self.from + (self.to - self.from) * (power.into() - low) / (high - low)).round()
    }
}

pub fn chart(sizes: &[Results], machine: &Machine) -> String {
    let all: Vec<Series> = COLORS.iter().filter_map(|&(name, color)| series(name, color, sizes, machine)).collect();
    let x = Axis::around(sizes.iter().map(|results| (results.primitives as f64).log10()), LEFT, RIGHT);
    let y = Axis::around(all.iter().flat_map(|series| &series.points).map(|point| point.1), BOTTOM, TOP);

    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" {FONT}>"#),
        format!(r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>"#),
        text(LEFT, 28.0, r#"font-size="18" font-weight="bold""#, "One pick, from request to answer (lower is better)"),
        text(
            (LEFT + RIGHT) / 2.0,
            HEIGHT - 14.0,
            r#"text-anchor="middle""#,
            "triangles: one mesh up to 1e6, then instances",
        ),
    ];
    for (line, place) in machine.to_string().lines().zip(0..) {
        parts.push(text(LEFT, 48.0 + 16.0 * f64::from(place), r##"fill="#555""##, line));
    }
    parts.extend(grid(&x, &y));
    parts.extend(all.iter().flat_map(|series| curve(series, &x, &y)));
    parts.extend(legend(&all, &y));
    parts.join("\n") + "\n</svg>\n"
}

fn series(name: &str, color: &'static str, sizes: &[Results], machine: &Machine) -> Option<Series> {
    let rows: Vec<_> =
        sizes.iter().filter_map(|results| Some((results.primitives, results.row(Task::Pick, name)?))).collect();
    let is_emulated = rows.first()?.1.uses_gpu && machine.is_software;
    let points = rows.iter().map(|(triangles, row)| ((*triangles as f64).log10(), row.value.log10())).collect();
    Some(Series { label: format!("{name}{}", if is_emulated { " (software)" } else { "" }), color, points })
}

fn grid(x: &Axis, y: &Axis) -> Vec<String> {
    let rule = |x1, y1, x2, y2| format!(r##"<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="#e2e2e2"/>"##);
    let upright = x.powers.clone().flat_map(|power| {
        let at = x.at(power);
        [rule(at, TOP, at, BOTTOM), text(at, BOTTOM + 20.0, r#"text-anchor="middle""#, &format!("1e{power}"))]
    });
    let level = y.powers.clone().flat_map(|power| {
        let thousands = power.div_euclid(3).clamp(-3, 0);
        let label = format!("{} {}", 10_f64.powi(power - 3 * thousands), ["s", "ms", "µs", "ns"][-thousands as usize]);
        let at = y.at(power);
        [rule(LEFT, at, RIGHT, at), text(LEFT - 8.0, at + 4.0, r#"text-anchor="end""#, &label)]
    });
    upright.chain(level).collect()
}

fn curve(Series { color, points, .. }: &Series, x: &Axis, y: &Axis) -> Vec<String> {
    let places = points.iter().map(|&(size, time)| (x.at(size), y.at(time)));
    let path = places.clone().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ");
    let dots = places.map(|(x, y)| format!(r#"<circle cx="{x}" cy="{y}" r="3" fill="{color}"/>"#));
    dots.chain([format!(r#"<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2"/>"#)]).collect()
}

/// Each name level with its curve's end, or just below the name above it.
fn legend(all: &[Series], y: &Axis) -> Vec<String> {
    let mut ends: Vec<_> = all.iter().filter_map(|series| Some((y.at(series.points.last()?.1), series))).collect();
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut floor = f64::MIN;
    let label = |(level, series): (f64, &Series)| {
        floor = level.max(floor + 15.0);
        text(RIGHT + 12.0, floor + 4.0, &format!(r#"font-weight="bold" fill="{}""#, series.color), &series.label)
    };
    ends.into_iter().map(label).collect()
}

fn text(x: f64, y: f64, style: &str, content: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" {style}>{}</text>"#, content.replace('&', "&amp;").replace('<', "&lt;"))
}
