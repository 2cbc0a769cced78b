//! Numbers and tables for people.

pub fn seconds(value: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| value >= size * 0.9995).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", three_digits(value / size))
}

/// With a metric prefix before the unit.
pub fn scaled(value: f64, unit: &str) -> String {
    let prefixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, prefix) = prefixes.into_iter().find(|&(size, _)| value >= size * 0.9995).unwrap_or((1.0, ""));
    format!("{} {prefix}{unit}", three_digits(value / size))
}

pub fn three_digits(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - (value * 1.0005).log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// Such as "1 object" and "1,000 objects".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Indented, with the first `labels` columns aligned to the left and the others to the right.
pub fn aligned(lines: &[Vec<String>], labels: usize) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match column < labels {
        true => format!("  {text:<0$}", width(column)),
        false => format!("  {text:>0$}", width(column)),
    };
    lines
        .iter()
        .map(|line| line.iter().enumerate().map(cell).collect::<String>().trim_end().to_owned() + "\n")
        .collect()
}
