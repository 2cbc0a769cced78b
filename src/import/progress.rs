//! Counts the bytes that a load reads.

use std::io::{self, Read};

use super::error::Result;

/// How far a load has come, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes read.
    pub done: u64,
    /// The bytes known of. This grows when a file refers to others.
    pub total: u64,
}

const STEP: usize = 1 << 20;

pub(super) struct Meter<'a> {
    progress: Progress,
    reported: u64,
    report: &'a mut dyn FnMut(Progress),
}

impl<'a> Meter<'a> {
    pub fn new(report: &'a mut dyn FnMut(Progress)) -> Self {
        Self { progress: Progress::default(), reported: 0, report }
    }

    /// Passes on at most `length` bytes of a source, and counts them.
    pub fn watch<R: Read>(&mut self, source: R, length: u64) -> Watched<'_, 'a, R> {
        self.progress.total += length;
        Watched { source: source.take(length), meter: self }
    }

    pub fn read_all(&mut self, source: impl Read, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(usize::try_from(length).unwrap_or(usize::MAX))?;
        self.watch(source, length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn finish(&mut self) {
        (self.report)(Progress { done: self.progress.total, ..self.progress });
    }
}

pub(super) struct Watched<'m, 'a, R> {
    source: io::Take<R>,
    meter: &'m mut Meter<'a>,
}

impl<R: Read> Read for Watched<'_, '_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let most = out.len().min(STEP);
        let length = self.source.read(&mut out[..most])?;
        let Meter { progress, reported, report } = self.meter;
        progress.done += length as u64;
        if progress.done - *reported >= STEP as u64 {
            *reported = progress.done;
            report(*progress);
        }
        Ok(length)
    }
}
