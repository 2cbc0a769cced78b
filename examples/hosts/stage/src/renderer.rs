use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
use wgpu::{BufferUsages, PrimitiveTopology, TextureUsages};

use crate::batch::filled_buffer;
use crate::pipelines::{DEPTH_FORMAT, MaterialPipelines, Pipelines, SAMPLES};
use crate::{Batch, Material, Orbit, Overlay, Sphere};

const TO_SUN: Vec3 = Vec3::new(-0.48, 0.64, 0.6);
const SHADOW_MAP_SIZE: UVec2 = UVec2::splat(2048);
const BACKGROUND: [f64; 3] = [0.085, 0.095, 0.125];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    clip_from_unit: Mat4,
    sun_from_unit: Mat4,
    eye: Vec4,
    to_sun: Vec4,
    size: Vec2,
    scale_factor: f32,
    padding: f32,
}

/// Draws batches of instances, flat shaded, with one sun and its shadows.
pub struct Renderer {
    pub batches: Vec<Batch>,
    device: wgpu::Device,
    queue: wgpu::Queue,
    scene: Sphere,
    format: wgpu::TextureFormat,
    pipelines: Pipelines,
    materials: Vec<MaterialPipelines>,
    frame: wgpu::Buffer,
    shadow_map: wgpu::TextureView,
    shadow_sampler: wgpu::Sampler,
    /// Colour and depth, multisampled, at the size of the last frame.
    attachments: Option<[wgpu::TextureView; 2]>,
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat, scene: Sphere) -> Self {
        let shadow_sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("shadow"),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        Self {
            batches: Vec::new(),
            device: device.clone(),
            queue: queue.clone(),
            scene,
            format,
            pipelines: Pipelines::new(device, format),
            materials: Vec::new(),
            frame: filled_buffer(device, "frame", BufferUsages::UNIFORM | BufferUsages::COPY_DST, &[Frame::zeroed()]),
            shadow_map: attachment(device, SHADOW_MAP_SIZE, DEPTH_FORMAT, 1, TextureUsages::TEXTURE_BINDING),
            shadow_sampler,
            attachments: None,
        }
    }

    pub fn vertex_buffer(&self, positions: &[[f32; 3]]) -> wgpu::Buffer {
        filled_buffer(&self.device, "positions", BufferUsages::VERTEX | BufferUsages::COPY_DST, positions)
    }

    /// Adds a batch with no instances yet, and returns its number.
    pub fn add_batch(&mut self, topology: PrimitiveTopology, positions: &wgpu::Buffer, indices: &[u32]) -> usize {
        let indices = filled_buffer(&self.device, "indices", BufferUsages::INDEX, indices);
        self.batches.push(Batch::new(self.scene, topology, positions.clone(), indices));
        self.batches.len() - 1
    }

    /// Compiles a material, and returns its number.
    pub fn add_material(&mut self, material: Material) -> usize {
        self.materials.push(MaterialPipelines::new(&self.device, self.format, material));
        self.materials.len() - 1
    }

    /// Adds a batch of triangles whose vertices are laid out as that material says.
    pub fn add_shaded_batch(&mut self, material: usize, vertices: &[impl Pod], indices: &[u32]) -> usize {
        let vertices = filled_buffer(&self.device, "vertices", BufferUsages::VERTEX, vertices);
        let batch = self.add_batch(PrimitiveTopology::TriangleList, &vertices, indices);
        self.batches[batch].material = Some(material);
        batch
    }

    pub fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::Texture, orbit: &Orbit, overlay: &Overlay) {
        let size = UVec2::new(to.width(), to.height());
        self.write_frame(orbit, size, overlay.scale_factor);
        for batch in &mut self.batches {
            batch.upload(&self.device);
        }
        self.draw_shadows(encoder);

        let [color, depth] = self.attachments_for(to);
        let [r, g, b] = BACKGROUND.map(|value| if to.format().has_srgb_suffix() { value.powf(2.2) } else { value });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("scene"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: Some(&to.create_view(&Default::default())),
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }),
                    store: wgpu::StoreOp::Discard,
                },
            })],
            depth_stencil_attachment: Some(cleared_depth(&depth)),
            ..Default::default()
        });

        let shadows = [
            wgpu::BindingResource::TextureView(&self.shadow_map),
            wgpu::BindingResource::Sampler(&self.shadow_sampler),
        ];
        self.bind(&mut pass, &self.pipelines.triangles, &shadows);
        self.draw_batches(&mut pass, PrimitiveTopology::TriangleList);
        self.draw_materials(&mut pass, |material| &material.triangles, &shadows);
        self.bind(&mut pass, &self.pipelines.lines, &[]);
        self.draw_batches(&mut pass, PrimitiveTopology::LineList);
        self.bind(&mut pass, &self.pipelines.points, &[]);
        self.draw_batches(&mut pass, PrimitiveTopology::PointList);

        if !overlay.triangles.is_empty() {
            let vertices = filled_buffer(&self.device, "overlay", BufferUsages::VERTEX, &overlay.triangles);
            self.bind(&mut pass, &self.pipelines.overlay, &[]);
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.draw(0..overlay.triangles.len() as u32, 0..1);
        }
    }

    fn write_frame(&self, orbit: &Orbit, size: UVec2, scale_factor: f64) {
        let unit_from_world = self.scene.unit_from_world();
        let clip_from_unit = orbit.clip_from_view(size) * (orbit.view_from_world() * unit_from_world.inverse());
        let sun_lens = directx::orthographic(-1.1, 1.1, -1.1, 1.1, 2.0, -2.0);
        let frame = Frame {
            // Dividing by the radius changes no pixel, and keeps a huge or tiny scene within f32's range.
            clip_from_unit: (clip_from_unit / self.scene.radius).as_mat4(),
            sun_from_unit: sun_lens * view::look_to_mat4(Vec3::ZERO, -TO_SUN, Vec3::Y),
            eye: unit_from_world.transform_point3(orbit.eye()).as_vec3().extend(1.0),
            to_sun: TO_SUN.extend(0.0),
            size: size.as_vec2(),
            scale_factor: scale_factor as f32,
            padding: 0.0,
        };
        self.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&frame));
    }

    fn draw_shadows(&self, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("shadows"),
            depth_stencil_attachment: Some(cleared_depth(&self.shadow_map)),
            ..Default::default()
        });
        self.bind(&mut pass, &self.pipelines.shadow, &[]);
        self.draw_batches(&mut pass, PrimitiveTopology::TriangleList);
        self.draw_materials(&mut pass, |material| &material.shadow, &[]);
    }

    fn draw_materials(
        &self,
        pass: &mut wgpu::RenderPass,
        choose: impl Fn(&MaterialPipelines) -> &(wgpu::RenderPipeline, wgpu::BindGroup),
        more: &[wgpu::BindingResource],
    ) {
        for (material, (pipeline, group)) in self.materials.iter().map(choose).enumerate() {
            self.bind(pass, pipeline, more);
            pass.set_bind_group(1, group, &[]);
            self.batches.iter().filter(|batch| batch.material == Some(material)).for_each(|batch| batch.draw(pass));
        }
    }

    fn draw_batches(&self, pass: &mut wgpu::RenderPass, topology: PrimitiveTopology) {
        for batch in self.batches.iter().filter(|batch| batch.topology == topology && batch.material.is_none()) {
            batch.draw(pass);
        }
    }

    /// Sets a pipeline, with the frame's uniforms at binding 0 and `more` after them.
    fn bind(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, more: &[wgpu::BindingResource]) {
        let resources = std::iter::once(self.frame.as_entire_binding()).chain(more.iter().cloned());
        let entries: Vec<_> =
            resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &pipeline.get_bind_group_layout(0);
        let group = wgpu::BindGroupDescriptor { label: Some("frame"), layout, entries: &entries };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.device.create_bind_group(&group), &[]);
    }

    fn attachments_for(&mut self, to: &wgpu::Texture) -> [wgpu::TextureView; 2] {
        self.attachments.take_if(|[color, _]| color.texture().size() != to.size());
        let size = UVec2::new(to.width(), to.height());
        let create = |format| attachment(&self.device, size, format, SAMPLES, TextureUsages::empty());
        self.attachments.get_or_insert_with(|| [to.format(), DEPTH_FORMAT].map(create)).clone()
    }
}

fn attachment(
    device: &wgpu::Device,
    size: UVec2,
    format: wgpu::TextureFormat,
    sample_count: u32,
    more_usage: TextureUsages,
) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("attachment"),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | more_usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}

fn cleared_depth(view: &wgpu::TextureView) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Store });
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}
