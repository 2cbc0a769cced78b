//! Gets a press its answer within the frame, without exceeding its timeout.
//!
//! The pick runs on a thread of its own, because neither a lock nor a shader compile can be left halfway. A task pool
//! would not do: its threads may all be busy, or be needed by the render systems that the pick waits for.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use raypick::{Hit, Ray};

use super::session::Phase;
use super::worker::SharedWorker;

enum Progress {
    Entered(Phase),
    Answered(Vec<Hit>),
}

/// `None` if the time ran out. The wait for the GPU itself is not counted, or a low frame rate would lose every tap.
pub fn pick(worker: SharedWorker, ray: Ray, timeout: Duration) -> Option<Vec<Hit>> {
    let (sender, receiver) = mpsc::channel();
    let pick = move || {
        let is_awaited = |phase| sender.send(Progress::Entered(phase)).is_ok();
        let hits = worker.lock_when_settled(timeout).and_then(|mut worker| worker.pick_blocking(ray, is_awaited));
        // Once it has its answer the app may exit, and this thread must not be the one to drop the device.
        drop(worker);
        if let Some(hits) = hits {
            let _ = sender.send(Progress::Answered(hits));
        }
    };
    if let Err(error) = thread::Builder::new().name("bevy_raypick press".into()).spawn(pick) {
        warn_once!("a press cannot wait for the GPU: {error}");
    }
    wait(&receiver, timeout)
}

fn wait(progress: &Receiver<Progress>, mut time_left: Duration) -> Option<Vec<Hit>> {
    let mut phase = Phase::Encoding;
    loop {
        let next = match phase {
            Phase::Encoding => {
                let start = Instant::now();
                let next = progress.recv_timeout(time_left).ok();
                time_left = time_left.saturating_sub(start.elapsed());
                next
            }
            Phase::Submitted => progress.recv().ok(),
        };
        match next? {
            Progress::Entered(entered) => phase = entered,
            Progress::Answered(hits) => return Some(hits),
        }
    }
}
