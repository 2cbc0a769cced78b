//! Standard error: notices and, on a terminal, progress. A bar vanishes when it is dropped.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use raypick::import::printable;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Writes one line, with control characters escaped.
pub fn notice(text: impl Display) {
    // If standard error is closed, there is nowhere left to complain.
    let _ = BARS.suspend(|| writeln!(io::stderr(), "raypick: {}", printable(&text.to_string())));
}

/// For work of an unknown length.
pub fn spinner(task: &str) -> ProgressBar {
    show(ProgressBar::no_length(), task, "{spinner} {msg} {elapsed}")
}

pub fn bar(task: &str, steps: usize) -> ProgressBar {
    show(ProgressBar::new(steps as u64), task, "{spinner} {msg} {bar:30} {percent}% {elapsed}")
}

fn show(bar: ProgressBar, task: &str, template: &str) -> ProgressBar {
    if BARS.is_hidden() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    let bar = BARS.add(bar.with_style(style).with_message(printable(task).into_owned()));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
