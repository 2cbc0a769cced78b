//! Keeps wgpu's errors from the host's handler, and turns them into ours.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::{Major, wgpu};
use crate::error::{Error, Result};
use crate::gpu::shader::Kernel;
use crate::sync::lock;

/// What the picker was making, which says what a failure means.
#[derive(Clone, Copy, Debug)]
pub(super) enum Making {
    Buffer(&'static str, u64),
    BindGroup,
    Shader(Kernel),
    Displacer,
}

impl Making {
    fn failed(self, cause: &wgpu::Error) -> Error {
        match self {
            Self::Buffer(label, bytes) => Error::OutOfMemory(format!("the {bytes} bytes of the buffer {label:?}")),
            Self::BindGroup => Error::GpuFault(format!("a buffer cannot be bound: {cause}")),
            Self::Shader(kernel) => Error::Unsupported(format!("the shader {kernel:?} does not compile: {cause}")),
            Self::Displacer => Error::invalid("displacer", cause.to_string()),
        }
    }
}

trait PoppedScope: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<F: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> PoppedScope for F {}

/// Native wgpu tells of an error at once. A browser does so later, and until then the scopes are kept here.
#[derive(Default)]
struct Late {
    scopes: Vec<(Pin<Box<dyn PoppedScope>>, Making)>,
    /// How many errors there have been, and the last.
    count: u64,
    error: Option<Error>,
}

/// A device whose errors are caught.
pub(super) struct Guarded {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    late: Mutex<Late>,
}

impl Guarded {
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), queue: queue.clone(), late: Mutex::default() })
    }

    pub fn make<T>(&self, making: Making, make: impl FnOnce(&wgpu::Device) -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [OutOfMemory, Validation, Internal].map(|filter| (filter, self.device.push_error_scope(filter)));
        let (made, mut cause) = (make(&self.device), None);
        for (filter, mut scope) in scopes.into_iter().rev().map(|(filter, scope)| (filter, Box::pin(scope.pop()))) {
            match poll(scope.as_mut()) {
                Poll::Ready(error) => cause = error.or(cause),
                Poll::Pending if filter == Internal && !Major::READS_INTERNAL_ERRORS => {}
                Poll::Pending => lock(&self.late).scopes.push((scope, making)),
            }
        }
        cause.map_or(Ok(made), |cause| Err(if self.is_lost() { Error::DeviceLost } else { making.failed(&cause) }))
    }

    /// Fails if a browser has reported more than `known` errors. Whatever failed is in use, and is invalid.
    pub fn check_late(&self, known: u64) -> Result<()> {
        let Late { scopes, count, error } = &mut *lock(&self.late);
        scopes.retain_mut(|(scope, making)| {
            let Poll::Ready(cause) = poll(scope.as_mut()) else { return true };
            // A bind group fails only because its buffer did.
            if let Some(cause) = cause.filter(|_| *count == known || !matches!(making, Making::BindGroup)) {
                (*count, *error) = (*count + 1, Some(making.failed(&cause)));
            }
            false
        });
        // A shader that does not compile stays that way.
        error
            .clone()
            .filter(|error| *count > known || matches!(error, Error::Unsupported(_) | Error::Invalid { .. }))
            .map_or(Ok(()), Err)
    }

    pub fn late_count(&self) -> u64 {
        lock(&self.late).count
    }

    /// wgpu tells of a loss only through a handler, which is the host's to set. But a lost device raises no errors, so
    /// this makes a mistake on purpose. It allocates nothing, and so is right on a full heap too.
    pub fn is_lost(&self) -> bool {
        cfg!(not(target_family = "wasm")) && {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
            let (label, usage) = (Some("raypick loss test"), wgpu::BufferUsages::empty());
            drop(self.device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size: 0,
                usage,
                mapped_at_creation: false,
            }));
            matches!(poll(std::pin::pin!(scope.pop())), Poll::Ready(None))
        }
    }
}

pub(super) fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}
