//! The window, and the device that draws to it.

use std::sync::Arc;

use glam::UVec2;
use raypick::wgpu31::GpuPicker;
use wgpu::CurrentSurfaceTexture;
use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::Result;

pub struct Screen {
    pub window: Arc<Window>,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub is_software: bool,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
}

impl Screen {
    pub async fn open(event_loop: &ActiveEventLoop) -> Result<Self> {
        let attributes = Window::default_attributes().with_title("raypick").with_inner_size(LogicalSize::new(960, 600));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let descriptor = wgpu::DeviceDescriptor {
            // The picker is a little faster with these, and needs none of them.
            required_features: adapter.features() & GpuPicker::optional_features(),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let config = surface.get_default_config(&adapter, 1, 1).ok_or("the adapter cannot draw to the window")?;
        let config = wgpu::SurfaceConfiguration { present_mode: wgpu::PresentMode::AutoVsync, ..config };
        let is_software = adapter.get_info().device_type == wgpu::DeviceType::Cpu;
        let mut screen = Self { window, device, queue, is_software, instance, surface, config };
        screen.fit_window();
        Ok(screen)
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    /// In physical pixels, and never 0.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.config.width, self.config.height)
    }

    pub fn fit_window(&mut self) {
        let size = self.window.inner_size();
        (self.config.width, self.config.height) = (size.width.max(1), size.height.max(1));
        self.surface.configure(&self.device, &self.config);
    }

    /// The texture to draw to, or `None` if this frame has to be skipped.
    pub fn next_frame(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => return Ok(Some(frame)),
            CurrentSurfaceTexture::Occluded => return Ok(None),
            CurrentSurfaceTexture::Validation => return Err("the window's surface is invalid".into()),
            CurrentSurfaceTexture::Lost => self.surface = self.instance.create_surface(self.window.clone())?,
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Outdated => {}
        }
        self.fit_window();
        self.window.request_redraw();
        Ok(None)
    }
}
