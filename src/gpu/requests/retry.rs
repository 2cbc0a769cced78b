//! When a request is tried again, with what, and when it is given up.

use crate::error::Result;
use crate::gpu::encode::QueueSizes;
use crate::gpu::readback::RetryCause;

/// Queues can overflow one after another, and a few encoders may be lost. Beyond this, something is broken.
const MOST_FAILURES: u32 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Retry {
    /// What its failed tries found that the queues must hold.
    pub needs: QueueSizes,
    /// `None` while it may share an encode. Otherwise it goes alone, with the budgets divided by this.
    pub alone: Option<usize>,
    /// Tries in a row that came to nothing.
    failures: u32,
}

impl Retry {
    /// Returns an error once the request should be given up.
    pub fn fail(&mut self, cause: &RetryCause) -> Result<()> {
        if self.failures >= MOST_FAILURES {
            return Err(cause.to_error());
        }
        // Each such try uploads the whole scene.
        self.failures += if matches!(cause, RetryCause::Allocation(_)) { 8 } else { 1 };
        if let RetryCause::Overflow(counts) = cause {
            self.needs = self.needs.max(*counts);
        }
        Ok(())
    }

    /// Whether it has turned out too large to share its queues with clicks.
    pub fn is_bulk(&self) -> bool {
        self.alone.is_some() || self.needs.is_bulk()
    }

    /// Its results came back whole. If it `moves_on` to other probes, they have needs of their own.
    pub fn succeed(&mut self, moves_on: bool) {
        self.failures = 0;
        if moves_on {
            self.needs = QueueSizes::default();
        }
    }

    /// Its needs do not fit the device. Returns whether there is a smaller way left to try.
    ///
    /// Overflow counts are per encode, not per request, so each is retried alone before it is cut up. After
    /// that, one that `is_divisible` sends a quarter as many rays. What is left is to go in shards.
    pub fn shrink(&mut self, is_divisible: bool) -> bool {
        let can_shrink = self.alone.is_none() || is_divisible;
        *self = Self {
            alone: Some(self.alone.map_or(1, |divisor| if can_shrink { divisor * 4 } else { divisor })),
            ..Self::default()
        };
        can_shrink
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn only_failures_in_a_row_count() {
        let mut retry = Retry::default();
        for _ in 0..3 {
            assert!((0..MOST_FAILURES).all(|_| retry.fail(&RetryCause::NeverRan).is_ok()));
            retry.succeed(false);
        }
        let outcomes = std::iter::repeat_with(|| retry.fail(&RetryCause::LoopCut));
        let first_error = outcomes.enumerate().find_map(|(tries, outcome)| Some((tries, outcome.err()?)));
        assert_eq!(first_error, Some((32, Error::GpuFault("the driver ends loops early".into()))));
    }

    #[test]
    fn needs_grow_with_each_overflow_and_go_with_the_probes() {
        let mut retry = Retry::default();
        for counts in [[9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2], [4, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]] {
            retry.fail(&RetryCause::Overflow(QueueSizes(counts))).unwrap();
        }
        retry.succeed(false);
        assert_eq!(retry.needs.0, [9, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]);
        retry.succeed(true);
        assert_eq!(retry.needs, QueueSizes::default());
    }

    #[test]
    fn a_request_goes_alone_and_then_in_quarters() {
        let mut retry = Retry::default();
        let steps = [false, true, true].map(|is_divisible| (retry.shrink(is_divisible), retry.alone));
        assert_eq!(steps, [(true, Some(1)), (true, Some(4)), (true, Some(16))]);
        assert!(!retry.shrink(false));
    }
}
