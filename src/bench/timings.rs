//! Timings, and the figures that they come to.

use std::time::Instant;

use super::contestants::Contestant;
use super::error::Result;

/// One contestant's timings of one kind of work, in seconds an operation.
#[derive(Default)]
pub struct Timings {
    /// Each round's mean: wall time and, if it uses the GPU, host CPU time and GPU time.
    pub wall: Vec<f64>,
    pub host: Vec<f64>,
    pub gpu: Vec<f64>,
    /// The most host CPU time in one frame.
    pub worst_frame: Option<f64>,
    /// Operations that were timed one at a time.
    pub latencies: Vec<f64>,
}

impl Timings {
    /// Runs a round, which does that many operations and returns the seconds that they took.
    pub fn round(
        &mut self,
        contestant: &mut dyn Contestant,
        operations: usize,
        run: impl FnOnce(&mut dyn Contestant, &mut Vec<f64>) -> Result<f64>,
    ) -> Result<()> {
        let before = contestant.clocks();
        contestant.take_worst_frame();
        self.wall.push(run(contestant, &mut self.latencies)? / operations as f64);
        let worst_frame = contestant.take_worst_frame().map(|frame| frame.as_secs_f64());
        self.worst_frame = worst_frame.map(|frame| frame.max(self.worst_frame.unwrap_or(0.0)));
        if let Some((after, before)) = contestant.clocks().zip(before) {
            self.host.push((after.host - before.host).as_secs_f64() / operations as f64);
            self.gpu.push((after.gpu - before.gpu).as_secs_f64() / operations as f64);
        }
        Ok(())
    }
}

/// The seconds that some work takes. What it returns is dropped later, untimed.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let started = Instant::now();
    let value = std::hint::black_box(work()?);
    Ok((started.elapsed().as_secs_f64(), value))
}

/// The value that this share of the samples lies below, between the two nearest.
pub fn quantile(samples: &[f64], share: f64) -> Option<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let rank = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    Some(below + (above - below) * rank.fract())
}

pub fn median(samples: &[f64]) -> Option<f64> {
    quantile(samples, 0.5)
}
