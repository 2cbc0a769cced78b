//! A GPU picker with a device of its own.

use super::picker::GpuPicker;
use super::wgpu;
use crate::error::{Error, Result};
use crate::gpu::GpuOptions;
use crate::query::{Answer, Query};
use crate::scene::Snapshot;

/// A [`GpuPicker`] on a device of its own, for tools and CI. A software adapter will do.
///
/// The adapter follows wgpu's own variables, such as `WGPU_BACKEND` and `WGPU_ADAPTER_NAME`.
#[derive(Debug)]
pub struct HeadlessPicker {
    picker: GpuPicker,
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
}

impl HeadlessPicker {
    /// Opens the best adapter. Shaders are compiled as they are needed.
    ///
    /// # Errors
    /// If there is no adapter, or it cannot run compute shaders.
    pub fn new() -> Result<Self> {
        Self::with_options(GpuOptions::new().lazy_pipelines(true))
    }

    /// The same, with other options.
    ///
    /// # Errors
    /// As for [`new`](Self::new) and [`GpuPicker::with_options`].
    pub fn with_options(options: GpuOptions) -> Result<Self> {
        let adapter = choose_adapter(&instance())?;
        let defaults = wgpu::Limits::default();
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("raypick"),
            required_features: adapter.features() & GpuPicker::optional_features(),
            required_limits: if defaults.check_limits(&adapter.limits()) { defaults } else { adapter.limits() },
            // The default takes memory in blocks that suit a renderer, and are far larger than most scenes.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(no_adapter)?;
        Ok(Self { picker: GpuPicker::with_options(&device, &queue, options)?, device, queue, info: adapter.get_info() })
    }

    /// The adapters that could be opened.
    pub fn adapters() -> Vec<wgpu::AdapterInfo> {
        pollster::block_on(instance().enumerate_adapters(wgpu::Backends::all()))
            .iter()
            .map(wgpu::Adapter::get_info)
            .collect()
    }

    /// Answers a query, and waits for it.
    ///
    /// # Errors
    /// As for [`GpuPicker::pick_blocking`].
    pub fn pick<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Result<Answer<Q>> {
        self.picker.pick_blocking(scene, query)
    }

    /// The picker, for host buffers, tickets and statistics.
    pub fn picker(&mut self) -> &mut GpuPicker {
        &mut self.picker
    }

    /// Its device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The adapter that was opened.
    pub fn adapter_info(&self) -> &wgpu::AdapterInfo {
        &self.info
    }

    /// Whether the adapter is really the CPU, so that its times say nothing of a GPU's.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }
}

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

fn no_adapter(why: impl ToString) -> Error {
    Error::NoAdapter(why.to_string())
}

/// wgpu's own helper panics when `WGPU_ADAPTER_NAME` matches nothing.
fn choose_adapter(instance: &wgpu::Instance) -> Result<wgpu::Adapter> {
    if let Ok(name) = std::env::var("WGPU_ADAPTER_NAME") {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all())).into_iter();
        let named = adapters.find(|adapter| adapter.get_info().name.to_lowercase().contains(&name.to_lowercase()));
        return named.ok_or_else(|| no_adapter(format!("none is named {name:?}, which WGPU_ADAPTER_NAME asks for")));
    }
    let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    pollster::block_on(instance.request_adapter(&options)).map_err(no_adapter)
}
