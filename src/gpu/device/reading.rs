//! Hands a mapped readback to its completion. One that is too long for a frame stays mapped, and is read on in the next.

use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::allocator::bytes;
use super::errors::Guarded;
use super::{Major, wgpu};
use crate::error::{Error, Result};
use crate::gpu::completion::Completion;
use crate::sync::lock;

/// A readback is two timestamps, then the results, then the records.
pub(super) const TIMESTAMP_BYTES: u64 = 16;

/// The readbacks that are partly read.
pub(super) struct Readings {
    guarded: Weak<Guarded>,
    paused: Arc<Mutex<Vec<Reading>>>,
}

struct Reading {
    buffer: wgpu::Buffer,
    completion: Completion,
}

impl Readings {
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn new(guarded: &Arc<Guarded>) -> Self {
        Self { guarded: Arc::downgrade(guarded), paused: Arc::new(Mutex::default()) }
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.paused).is_empty()
    }

    /// The callback for when a readback is mapped.
    pub fn on_mapping(
        &self,
        buffer: wgpu::Buffer,
        completion: Completion,
        is_timed: bool,
    ) -> impl FnOnce(Result<(), wgpu::BufferAsyncError>) + use<> {
        let clock = |guarded: Arc<Guarded>| (guarded.late_count(), guarded.queue.get_timestamp_period());
        let (known_errors, nanoseconds_a_tick) = self.guarded.upgrade().map(clock).unwrap_or_default();
        // A callback that held the device would keep it, and so itself, alive for good once the host stops polling.
        let (guarded, paused) = (Weak::clone(&self.guarded), Arc::downgrade(&self.paused));
        move |mapped| {
            let mut reading = Reading { buffer, completion };
            let Some((guarded, paused)) = guarded.upgrade().zip(paused.upgrade()) else {
                return reading.completion.fail(&Error::PickerDropped);
            };
            let begun = guarded.check_late(known_errors).and(mapped.map_err(|_| Error::DeviceLost));
            match begun.and_then(|()| reading.begin(&guarded, if is_timed { nanoseconds_a_tick } else { 0.0 })) {
                Ok(()) => reading.go_on(&guarded, &paused),
                Err(error) => reading.completion.fail(&error),
            }
        }
    }

    pub fn go_on(&self) {
        let readings = std::mem::take(&mut *lock(&self.paused));
        if let Some(guarded) = self.guarded.upgrade().filter(|_| !readings.is_empty()) {
            readings.into_iter().for_each(|reading| reading.go_on(&guarded, &self.paused));
        }
    }
}

impl Reading {
    fn records_start(&self) -> u64 {
        TIMESTAMP_BYTES + bytes(self.completion.encode.layout.results().len() as u32)
    }

    fn begin(&mut self, guarded: &Guarded, nanoseconds_a_tick: f32) -> Result<()> {
        read(&self.buffer, guarded, 0..self.records_start(), &mut |words| {
            let (timestamps, results) = words.split_at(TIMESTAMP_BYTES as usize / 4);
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(timestamps));
            let nanoseconds = end.saturating_sub(start) as f64 * f64::from(nanoseconds_a_tick);
            self.completion.read_results(results, Duration::from_nanos(nanoseconds as u64));
        })
    }

    fn go_on(mut self, guarded: &Guarded, paused: &Mutex<Vec<Self>>) {
        let start = self.records_start();
        let records = |words: Range<u32>, take: &mut dyn FnMut(&[u32])| {
            read(&self.buffer, guarded, start + bytes(words.start)..start + bytes(words.end), take)
        };
        match self.completion.read_records(records) {
            // The completion's drop frees the buffer for another encode.
            Ok(true) => self.buffer.unmap(),
            Ok(false) => lock(paused).push(self),
            Err(error) => self.completion.fail(&error),
        }
    }
}

/// No view is kept, since a lost device would leave it dangling.
fn read(buffer: &wgpu::Buffer, guarded: &Guarded, range: Range<u64>, take: &mut dyn FnMut(&[u32])) -> Result<()> {
    let lead = range.start % wgpu::MAP_ALIGNMENT;
    let view = Major::read_mapped(buffer.slice(range.start - lead..range.end), || guarded.is_lost());
    let view = view.ok_or(Error::DeviceLost)?;
    match bytemuck::try_cast_slice(&view[lead as usize..]) {
        Ok(words) => take(words),
        // A browser's mapping is a copy, which need not be aligned.
        Err(_) => take(&bytemuck::pod_collect_to_vec(&view[lead as usize..])),
    }
    Ok(())
}
