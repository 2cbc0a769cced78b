//! Timings, and the figures that they come to.

use std::time::Instant;

use super::Result;
use super::contestants::Contestant;

/// One contestant's timings of one kind of work, in seconds for each piece of it.
#[derive(Default)]
pub struct Tally {
    /// Each round's mean: by the wall clock and, for those who use the GPU, by the host's and the GPU's own.
    pub wall: Vec<f64>,
    pub host: Vec<f64>,
    pub gpu: Vec<f64>,
    /// Pieces that were timed one at a time.
    pub laps: Vec<f64>,
}

impl Tally {
    /// Runs a round, which does `pieces` of work and returns the seconds that they took.
    pub fn round(
        &mut self,
        contestant: &mut dyn Contestant,
        pieces: usize,
        run: impl FnOnce(&mut dyn Contestant, &mut Vec<f64>) -> Result<f64>,
    ) -> Result<()> {
        let before = contestant.clocks();
        self.wall.push(run(contestant, &mut self.laps)? / pieces as f64);
        if let Some(spent) = contestant.clocks().zip(before).map(|(after, before)| after - before) {
            self.host.push(spent.host.as_secs_f64() / pieces as f64);
            self.gpu.push(spent.gpu.as_secs_f64() / pieces as f64);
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
