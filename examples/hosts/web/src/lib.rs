//! Hover and click picking in a canvas. With WebGPU the picker shares the page's device. Without it the page draws
//! with WebGL 2, which has no compute shaders, and picks on the CPU.

mod blocks;

use std::collections::VecDeque;

use glam::{DVec2, UVec2, dvec2};
use raypick::wgpu31::GpuPicker;
use raypick::{Camera, CpuPicker, Depth, Hover, Nearest, Scene, Ticket, Viewport};
use stage::{Orbit, Overlay, Renderer};
use wasm_bindgen::prelude::*;

enum Picker {
    Gpu(Box<GpuPicker>),
    Cpu(Box<CpuPicker>),
}

/// Cursors and sizes are CSS pixels, from the canvas's top left.
#[wasm_bindgen]
pub struct Page {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    scale_factor: f64,
    renderer: Renderer,
    orbit: Orbit,
    scene: Scene,
    picker: Picker,
    hover: Hover<Nearest>,
    clicks: VecDeque<Ticket<Nearest>>,
    cursor: Option<DVec2>,
    selected: Option<u64>,
}

#[wasm_bindgen]
impl Page {
    pub async fn open(canvas: web_sys::HtmlCanvasElement) -> Result<Page, JsError> {
        console_error_panic_hook::set_once();
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::util::new_instance_with_webgpu_detection(descriptor).await;
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let has_webgpu = adapter.get_info().backend == wgpu::Backend::BrowserWebGpu;
        let limits = if has_webgpu { wgpu::Limits::default() } else { wgpu::Limits::downlevel_webgl2_defaults() };
        let required_limits = limits.using_resolution(adapter.limits());
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let config = surface.get_default_config(&adapter, 1, 1).ok_or_else(|| JsError::new("no way to draw here"))?;
        surface.configure(&device, &config);

        let hover = Hover::new();
        let picker = if has_webgpu {
            let mut picker = GpuPicker::new(&device, &queue)?;
            picker.watch(&hover);
            Picker::Gpu(picker.into())
        } else {
            Picker::Cpu(CpuPicker::new().into())
        };
        let mut renderer = Renderer::new(&device, &queue, config.format, blocks::BOUNDS);
        let scene = blocks::build(&mut renderer)?;
        let mut orbit = Orbit::around(blocks::BOUNDS);
        orbit.zoom(11.0);
        orbit.turn(dvec2(0.0, 50.0));
        Ok(Self {
            device,
            queue,
            surface,
            config,
            scale_factor: 1.0,
            renderer,
            orbit,
            scene,
            picker,
            hover,
            clicks: VecDeque::new(),
            cursor: None,
            selected: None,
        })
    }

    pub fn resize(&mut self, width: f64, height: f64, scale_factor: f64) {
        self.scale_factor = scale_factor;
        let size = (dvec2(width, height) * scale_factor).round().as_uvec2().max(UVec2::ONE);
        if size != self.size() {
            (self.config.width, self.config.height) = size.into();
            self.surface.configure(&self.device, &self.config);
        }
    }

    pub fn turn(&mut self, x: f64, y: f64) {
        self.orbit.turn(dvec2(x, y));
    }

    pub fn point_at(&mut self, x: f64, y: f64) {
        self.cursor = Some(dvec2(x, y));
    }

    pub fn leave(&mut self) {
        self.cursor = None;
    }

    pub fn click(&mut self, x: f64, y: f64) -> Result<(), JsError> {
        let query = self.under(dvec2(x, y))?;
        match &mut self.picker {
            Picker::Gpu(picker) => self.clicks.push_back(picker.request(query)?),
            Picker::Cpu(picker) => self.selected = picker.pick(&self.scene, query)?.value.map(|hit| hit.tag),
        }
        Ok(())
    }

    /// Picks and draws. Returns whether an answer is on its way, which takes another frame.
    pub fn frame(&mut self) -> Result<bool, JsError> {
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            return Err(JsError::new("the canvas is lost"));
        };
        match self.cursor {
            Some(cursor) => self.hover.set(self.under(cursor)?),
            None => self.hover.clear(),
        }
        let mut encoder = self.device.create_command_encoder(&Default::default());
        match &mut self.picker {
            Picker::Gpu(picker) => picker.encode(&self.scene, &mut encoder)?,
            Picker::Cpu(picker) => picker.refresh(&self.scene, &self.hover),
        }
        while let Some(answer) = self.clicks.front_mut().and_then(Ticket::try_take) {
            self.clicks.pop_front();
            self.selected = answer?.value.map(|hit| hit.tag);
        }

        let hovered = self.hovered();
        blocks::highlight(&mut self.renderer, hovered, self.selected);
        self.renderer.draw(&mut encoder, &frame.texture, &self.orbit, &Overlay::new(self.scale_factor));
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        match self.hover.error() {
            Some(error) => Err(error.into()),
            None => Ok(self.hover.is_pending() || !self.clicks.is_empty()),
        }
    }

    pub fn status(&self) -> String {
        let picker = if matches!(self.picker, Picker::Gpu(_)) { "GPU picker" } else { "CPU picker" };
        let mut status = format!("{picker} | selected {}", blocks::name(self.selected));
        if let Some(DVec2 { x, y }) = self.cursor.filter(|_| !self.hover.is_pending()) {
            status += &format!(" | over {} at {x:.0}, {y:.0}", blocks::name(self.hovered()));
        }
        status
    }
}

impl Page {
    fn size(&self) -> UVec2 {
        UVec2::new(self.config.width, self.config.height)
    }

    fn under(&self, cursor: DVec2) -> raypick::Result<Nearest> {
        let size = self.size();
        let viewport = Viewport::new(size.x, size.y).scale_factor(self.scale_factor);
        let camera =
            Camera::new(self.orbit.view_from_world(), self.orbit.clip_from_view(size), Depth::Reversed, viewport)?;
        Ok(Nearest::new(camera.ray(cursor)?))
    }

    fn hovered(&self) -> Option<u64> {
        Some(self.hover.latest()?.value?.tag)
    }
}
