//! Hover and click picking in a 3D view inside an egui window, on the device that egui makes by default.

mod cubes;

use std::collections::VecDeque;
use std::sync::Arc;

use eframe::egui::{self, Sense, ViewportCommand, mutex::Mutex};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait, ScreenDescriptor};
use glam::Mat4;
use glam::camera::rh::{proj::directx, view};
use raypick::wgpu30::GpuPicker;
use raypick::{Camera, Depth, Hover, Mesh, Nearest, Object, Scene, Snapshot, Ticket, Viewport};

use crate::cubes::{Cubes, Uniforms};

fn main() -> eframe::Result {
    let viewport = egui::ViewportBuilder::default().with_inner_size([900.0, 560.0]);
    let options = eframe::NativeOptions { viewport, depth_buffer: 32, ..Default::default() };
    eframe::run_native("raypick panel", options, Box::new(|context| Ok(Box::new(Panel::new(context)?))))
}

struct Panel {
    scene: Scene,
    picker: Arc<Mutex<GpuPicker>>,
    hover: Hover<Nearest>,
    clicks: VecDeque<Ticket<Nearest>>,
    selected: Option<u64>,
    yaw: f32,
    title: String,
}

impl Panel {
    fn new(context: &eframe::CreationContext) -> raypick::Result<Self> {
        let wgpu = context.wgpu_render_state.as_ref().expect("eframe is built with its wgpu renderer");
        wgpu.renderer.write().callback_resources.insert(Cubes::new(&wgpu.device, wgpu.target_format));

        let mut scene = Scene::new();
        let cube = scene.add_mesh(Mesh::new(cubes::POSITIONS, cubes::INDICES)?);
        for tag in 0..cubes::COUNT {
            scene.add_object(Object::new(cube).transform(cubes::world_from_local(tag)).tag(tag))?;
        }
        let (mut picker, hover) = (GpuPicker::new(&wgpu.device, &wgpu.queue)?, Hover::new());
        picker.watch(&hover);
        let picker = Arc::new(Mutex::new(picker));
        Ok(Self { scene, picker, hover, clicks: VecDeque::new(), selected: None, yaw: 0.5, title: String::new() })
    }

    fn view(&mut self, ui: &mut egui::Ui) -> raypick::Result<()> {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        if !rect.is_positive() {
            return Ok(());
        }
        self.yaw -= 0.006 * response.drag_delta().x;
        let eye = glam::vec3(9.0 * self.yaw.sin(), 13.0, 9.0 * self.yaw.cos());
        let view_from_world = view::look_at_mat4(eye, glam::Vec3::ZERO, glam::Vec3::Y);
        let clip_from_view: Mat4 = directx::perspective(0.7, rect.aspect_ratio(), 0.1, 100.0);

        // The viewport is in physical pixels. With its scale factor, egui's points serve as cursors.
        let scale = ui.pixels_per_point();
        let pixels = rect * scale;
        let viewport = Viewport::new(pixels.width(), pixels.height()).offset(pixels.left(), pixels.top());
        let camera = Camera::new(view_from_world, clip_from_view, Depth::ZeroToOne, viewport.scale_factor(scale))?;

        let mut picker = self.picker.lock();
        match response.hover_pos() {
            Some(cursor) => self.hover.set(Nearest::new(camera.ray(cursor)?)),
            None => self.hover.clear(),
        }
        if let Some(cursor) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            self.clicks.push_back(picker.request(Nearest::new(camera.ray(cursor)?))?);
        }
        // egui sleeps between events, and an answer takes a frame or two.
        picker.poll();
        if picker.needs_encode(&self.scene) || picker.needs_poll() {
            ui.request_repaint();
        }
        while let Some(answer) = self.clicks.front_mut().and_then(Ticket::try_take) {
            self.clicks.pop_front();
            self.selected = answer?.value.map(|hit| hit.tag);
        }
        let is_current = !self.hover.is_pending();
        let hovered = self.hover.latest().and_then(|answer| answer.value).map(|hit| hit.tag);

        let uniforms = Uniforms::new(clip_from_view * view_from_world, hovered, self.selected);
        let frame = Frame { uniforms, scene: self.scene.snapshot(), picker: self.picker.clone() };
        ui.painter().add(Callback::new_paint_callback(rect, frame));

        if is_current && let Some(egui::Pos2 { x, y }) = ui.pointer_latest_pos() {
            let [hovered, selected] = [hovered, self.selected].map(|tag| tag.map_or("nothing".into(), cubes::name));
            let title = format!("over {hovered} at {x:.0}, {y:.0} | selected {selected}");
            // Each command wakes egui for another frame, so a title is sent only once.
            if title != self.title {
                ui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
                self.title = title;
            }
        }
        self.hover.error().map_or(Ok(()), Err)
    }
}

impl eframe::App for Panel {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::Panel::top("heading").show(ui, |ui| ui.heading("raypick in an egui panel"));
        egui::Panel::left("help").show(ui, |ui| {
            ui.label("Click a cube to select it.\nDrag to turn the camera.");
            ui.label(format!("Reduction: {:?}", self.picker.lock().reduction()));
        });
        egui::CentralPanel::default().show(ui, |ui| {
            if let Err(error) = self.view(ui) {
                eprintln!("panel: {error}");
            }
        });
    }
}

/// One frame's work, which egui records into its own encoder.
struct Frame {
    uniforms: Uniforms,
    scene: Snapshot,
    picker: Arc<Mutex<GpuPicker>>,
}

impl CallbackTrait for Frame {
    fn prepare(
        &self,
        _: &wgpu::Device,
        queue: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        if let Err(error) = self.picker.lock().encode(&self.scene, encoder) {
            eprintln!("panel: {error}");
        }
        resources.get::<Cubes>().expect("inserted at the start").prepare(queue, &self.uniforms);
        Vec::new()
    }

    fn paint(&self, _: egui::PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, resources: &CallbackResources) {
        resources.get::<Cubes>().expect("inserted at the start").draw(pass);
    }
}
