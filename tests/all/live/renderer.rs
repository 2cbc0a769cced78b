//! A host with a device of its own, so that its callbacks run only when, and where, the test polls.

use std::sync::Mutex;

use raypick::wgpu31::{GpuPicker, wgpu};
use raypick::{Answer, GpuOptions, Hit, Nearest, Query, Result, Snapshot, Stats, Ticket};
use wgpu::util::DeviceExt;

use crate::support::gpu::Gpu;
use crate::support::shapes::down;

pub const SMALL_BINDING: u64 = 256 << 10;

pub struct Renderer {
    pub gpu: Gpu,
    pub picker: GpuPicker,
}

/// Runs a test on a renderer with the default options. Compiling shaders takes longer than most tests, so it may have
/// served others before.
pub fn with_renderer(test: impl FnOnce(&mut Renderer)) {
    static IDLE: Mutex<Vec<Renderer>> = Mutex::new(Vec::new());
    let idle = IDLE.lock().unwrap().pop();
    if let Some(mut renderer) = idle.or_else(|| Renderer::new(GpuOptions::new())) {
        test(&mut renderer);
        assert!(!renderer.picker.needs_poll(), "an encode never came back");
        IDLE.lock().unwrap().push(renderer);
    }
}

impl Renderer {
    pub fn new(options: GpuOptions) -> Option<Self> {
        Gpu::open(wgpu::Limits::default()).map(|gpu| Self { picker: gpu.picker(options), gpu })
    }

    pub fn with_small_bindings(options: GpuOptions) -> Option<Self> {
        let limits = wgpu::Limits { max_storage_buffer_binding_size: SMALL_BINDING, ..Default::default() };
        Gpu::open(limits).map(|gpu| Self { picker: gpu.picker(options), gpu })
    }

    pub fn buffer(&self, contents: &[u8]) -> wgpu::Buffer {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        self.gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }

    /// A frame that is yet to be submitted.
    #[track_caller]
    pub fn encode(&mut self, scene: &Snapshot) -> wgpu::CommandEncoder {
        let mut encoder = self.encoder();
        self.picker.encode(scene, &mut encoder).unwrap();
        encoder
    }

    /// One submit, waited for.
    pub fn submit(&self, encoders: impl IntoIterator<Item = wgpu::CommandEncoder>) {
        self.gpu.queue.submit(encoders.into_iter().map(wgpu::CommandEncoder::finish).collect::<Vec<_>>());
        self.wait();
    }

    /// Makes a mistake of the host's own in a frame, and submits it. Nothing in it runs.
    pub fn submit_invalid(&self, mut encoder: wgpu::CommandEncoder) {
        let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        encoder.clear_buffer(&self.buffer(&[0; 4]), 0, Some(8));
        self.gpu.queue.submit([encoder.finish()]);
        assert!(pollster::block_on(scope.pop()).is_some(), "the encoder was valid");
    }

    pub fn wait(&self) {
        self.gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    #[track_caller]
    pub fn frame(&mut self, scene: &Snapshot) {
        let encoder = self.encode(scene);
        self.submit([encoder]);
    }

    /// Draws frames for as long as the picker asks for them, and returns how many.
    #[track_caller]
    pub fn settle(&mut self, scene: &Snapshot) -> usize {
        self.wait();
        for frames in 0..1000 {
            if !self.picker.needs_encode(scene) {
                return frames;
            }
            self.frame(scene);
        }
        panic!("the picker never comes to rest");
    }

    /// Asks what lies under (x, y).
    pub fn ask(&mut self, x: f64, y: f64) -> Ticket<Nearest> {
        self.picker.request(Nearest::new(down(x, y))).unwrap()
    }

    /// What lies under (x, y) now.
    #[track_caller]
    pub fn under(&mut self, scene: &Snapshot, x: f64, y: f64) -> Option<Hit> {
        let answer = self.picker.pick_blocking(scene, Nearest::new(down(x, y))).unwrap();
        assert_eq!((answer.complete, answer.revision), (true, scene.revision()));
        answer.value
    }

    /// What lies under (x, y), with the bytes that were uploaded and the dispatches that were made to find out.
    #[track_caller]
    pub fn cost_under(&mut self, scene: &Snapshot, x: f64, y: f64) -> (Option<Hit>, u64, u64) {
        let Stats { bytes_uploaded, dispatches, .. } = self.picker.stats();
        let (hit, after) = (self.under(scene, x, y), self.picker.stats());
        (hit, after.bytes_uploaded - bytes_uploaded, after.dispatches - dispatches)
    }
}

/// How a ticket ended. It must have, and just once.
#[track_caller]
pub fn outcome<Q: Query>(mut ticket: Ticket<Q>) -> Result<Answer<Q>> {
    let outcome = ticket.try_take().expect("the ticket is still pending");
    assert!(!ticket.is_pending() && ticket.try_take().is_none(), "the ticket ended twice");
    outcome
}
