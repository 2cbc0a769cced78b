//! Lets go of large buffers on another thread, since a driver can take many milliseconds to free them.

use std::thread::JoinHandle;

use super::wgpu;

/// Less than this is freed sooner than a thread starts.
#[cfg(not(target_family = "wasm"))]
const LEAST_BYTES: u64 = 1 << 21;

/// It waits for its threads when it is dropped, so that none outlives the picker.
#[derive(Default)]
pub(super) struct Disposal(Vec<JoinHandle<()>>);

impl Disposal {
    /// If no thread can start, the value is dropped here. So it is on GL, whose context may be tied to the host's thread.
    #[cfg(not(target_family = "wasm"))]
    pub fn take(&mut self, device: &wgpu::Device, value: impl Send + 'static, bytes: u64) {
        self.0.retain(|thread| !thread.is_finished());
        if bytes >= LEAST_BYTES && device.adapter_info().backend != wgpu::Backend::Gl {
            self.0.extend(std::thread::Builder::new().name("raypick disposal".into()).spawn(|| drop(value)));
        }
    }

    /// A browser frees them in a process of its own.
    #[cfg(target_family = "wasm")]
    pub fn take<T>(&mut self, _: &wgpu::Device, _: T, _: u64) {}
}

impl Drop for Disposal {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}
