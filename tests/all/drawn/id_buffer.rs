//! Draws with ordinary render pipelines into a buffer of ids, as a renderer that picks that way does.

use glam::{DMat4, Mat4};
use raypick::wgpu31::wgpu;
use raypick::{Camera, Viewport};
use wgpu::util::DeviceExt;

use crate::support::gpu::Gpu;
use crate::support::views::Lens;

/// In physical pixels. A row of ids is a multiple of 256 bytes.
pub const SIZE: [u32; 2] = [256, 192];

/// Each draw adds a vertex shader to this. Its id is 0 for nothing.
const COMMON: &str = "
    struct Draw { clip_from_view: mat4x4f, view_from_world: mat4x4f, world: mat4x4f, pixel: vec2f, cutoff: f32, id: u32 }
    @group(0) @binding(0) var<uniform> draw: Draw;
    @group(0) @binding(1) var alpha: texture_2d<f32>;
    @group(0) @binding(2) var alpha_sampler: sampler;

    // What lies more than 1 from the middle of `disc` is not drawn.
    struct Varyings {
        @builtin(position) clip: vec4f,
        @location(0) uv: vec2f,
        @location(1) disc: vec2f,
        @location(2) @interpolate(flat, either) offset: u32,
    }
    fn in_world(local: vec3f) -> vec3f { return (draw.world * vec4(local, 1.0)).xyz; }
    fn in_clip(world: vec3f) -> vec4f { return draw.clip_from_view * draw.view_from_world * vec4(world, 1.0); }

    @fragment fn fragment(in: Varyings) -> @location(0) u32 {
        if textureSampleLevel(alpha, alpha_sampler, in.uv, 0.0).r < draw.cutoff || length(in.disc) > 1.0 { discard; }
        return draw.id + in.offset;
    }";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum DepthTest {
    #[default]
    Less,
    /// Less or equal, with a bias, and it writes no depth that could keep a later decal out.
    Decal,
    /// After the depth is cleared.
    OnTop,
}

#[derive(Clone)]
pub struct Texture {
    pub side: u32,
    pub alpha: Vec<u8>,
    pub cutoff: f32,
    pub filter: wgpu::FilterMode,
    pub wrap: wgpu::AddressMode,
}

pub struct VertexBuffer {
    pub buffer: wgpu::Buffer,
    pub stride: u64,
    pub step_mode: wgpu::VertexStepMode,
    pub attributes: Vec<wgpu::VertexAttribute>,
}

#[derive(Default)]
pub struct Draw {
    pub id: u32,
    pub world: Mat4,
    pub wgsl: String,
    pub buffers: Vec<VertexBuffer>,
    pub indices: Option<wgpu::Buffer>,
    /// Of vertices or 16-bit indices, and of instances.
    pub counts: [u32; 2],
    pub indirect: Option<wgpu::Buffer>,
    pub primitive: wgpu::PrimitiveState,
    pub texture: Option<Texture>,
    pub depth_test: DepthTest,
}

#[derive(Clone, Copy)]
pub struct View {
    pub lens: Lens,
    pub view_from_world: DMat4,
    pub scale_factor: f64,
}

impl View {
    pub fn camera(&self) -> Camera {
        let viewport = Viewport::new(SIZE[0], SIZE[1]).scale_factor(self.scale_factor);
        Camera::new(self.view_from_world, self.lens.matrix(), self.lens.depth, viewport).unwrap()
    }

    /// The centre of each physical pixel, row by row.
    pub fn cursors(&self) -> impl Iterator<Item = [f64; 2]> {
        let centre = |pixel: u32| (f64::from(pixel) + 0.5) / self.scale_factor;
        (0..SIZE[0] * SIZE[1]).map(move |pixel| [centre(pixel % SIZE[0]), centre(pixel / SIZE[0])])
    }
}

pub fn buffer(gpu: &Gpu, contents: &[u8]) -> wgpu::Buffer {
    use wgpu::BufferUsages as Usage;
    let usage = Usage::VERTEX | Usage::INDEX | Usage::STORAGE | Usage::INDIRECT | Usage::UNIFORM;
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

fn texture(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

fn rows_of(bytes: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { bytes_per_row: Some(bytes), ..Default::default() }
}

impl Draw {
    fn pipeline(&self, gpu: &Gpu) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(format!("{COMMON}{}", self.wgsl).into());
        let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let layouts = self.buffers.iter().map(|one| {
            Some(wgpu::VertexBufferLayout {
                array_stride: one.stride,
                step_mode: one.step_mode,
                attributes: &one.attributes,
            })
        });
        let (buffers, targets) = (&layouts.collect::<Vec<_>>(), &[Some(wgpu::TextureFormat::R32Uint.into())]);
        let is_decal = self.depth_test == DepthTest::Decal;
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
            primitive: self.primitive,
            depth_stencil: Some(wgpu::DepthStencilState {
                format: wgpu::TextureFormat::Depth32Float,
                depth_write_enabled: Some(!is_decal),
                depth_compare: Some(if is_decal {
                    wgpu::CompareFunction::LessEqual
                } else {
                    wgpu::CompareFunction::Less
                }),
                stencil: Default::default(),
                bias: if is_decal {
                    wgpu::DepthBiasState { constant: -16, slope_scale: -0.1, clamp: 0.0 }
                } else {
                    Default::default()
                },
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }

    fn bind_group(&self, gpu: &Gpu, pipeline: &wgpu::RenderPipeline, view: &View) -> wgpu::BindGroup {
        let solid =
            Texture { side: 1, alpha: vec![255], cutoff: 0.5, filter: Default::default(), wrap: Default::default() };
        let Texture { side, alpha, cutoff, filter, wrap } = self.texture.as_ref().unwrap_or(&solid);
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let image = texture(gpu, [*side; 2], wgpu::TextureFormat::R8Unorm, usage);
        gpu.queue.write_texture(image.texture().as_image_copy(), alpha, rows_of(*side), image.texture().size());
        let (address_mode_u, address_mode_v, mag_filter, min_filter) = (*wrap, *wrap, *filter, *filter);
        let sampler =
            wgpu::SamplerDescriptor { address_mode_u, address_mode_v, mag_filter, min_filter, ..Default::default() };
        let sampler = gpu.device.create_sampler(&sampler);

        let matrices = [view.lens.matrix().as_mat4(), view.view_from_world.as_mat4(), self.world]
            .map(|matrix| matrix.to_cols_array());
        let [across, down] = SIZE.map(|pixels| 2.0 * view.scale_factor as f32 / pixels as f32);
        let uniforms = buffer(
            gpu,
            bytemuck::cast_slice(
                &[matrices.as_flattened(), &[across, down, *cutoff, f32::from_bits(self.id)]].concat(),
            ),
        );
        let resources = [
            uniforms.as_entire_binding(),
            wgpu::BindingResource::TextureView(&image),
            wgpu::BindingResource::Sampler(&sampler),
        ];
        let entries = &Vec::from_iter(
            resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }),
        );
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        })
    }

    fn record(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass<'_>, view: &View) {
        let (pipeline, [count, instances]) = (self.pipeline(gpu), self.counts);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &self.bind_group(gpu, &pipeline, view), &[]);
        self.buffers.iter().zip(0..).for_each(|(one, slot)| pass.set_vertex_buffer(slot, one.buffer.slice(..)));
        self.indices.iter().for_each(|indices| pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16));
        match (&self.indirect, &self.indices) {
            (Some(arguments), _) => pass.draw_indexed_indirect(arguments, 0),
            (None, Some(_)) => pass.draw_indexed(0..count, 0, 0..instances),
            (None, None) => pass.draw(0..count, 0..instances),
        }
    }
}

/// The id at each pixel, row by row.
pub fn render(gpu: &Gpu, draws: &[Draw], view: &View) -> Vec<u32> {
    let target = wgpu::TextureUsages::RENDER_ATTACHMENT;
    let ids = texture(gpu, SIZE, wgpu::TextureFormat::R32Uint, target | wgpu::TextureUsages::COPY_SRC);
    let depth = texture(gpu, SIZE, wgpu::TextureFormat::Depth32Float, target);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for (is_on_top, load) in [(false, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT)), (true, wgpu::LoadOp::Load)] {
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &ids,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        draws
            .iter()
            .filter(|draw| (draw.depth_test == DepthTest::OnTop) == is_on_top)
            .for_each(|draw| draw.record(gpu, &mut pass, view));
    }
    let (size, usage) = (u64::from(4 * SIZE[0] * SIZE[1]), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let readback =
        gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let destination = wgpu::TexelCopyBufferInfo { buffer: &readback, layout: rows_of(4 * SIZE[0]) };
    encoder.copy_texture_to_buffer(ids.texture().as_image_copy(), destination, ids.texture().size());
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., Result::unwrap);
    gpu.queue.submit([encoder.finish()]);
    gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::pod_collect_to_vec(&readback.get_mapped_range(..).unwrap())
}

/// At least 99.9% of the pixels must agree, every other must lie on an edge between ids, and so many ids must be seen.
#[track_caller]
pub fn assert_agree(context: &str, picked: &[u32], drawn: &[u32], least_ids: usize) {
    let [width, height] = SIZE.map(|side| side as i32);
    let is_on_edge = |pixel: usize| {
        let (x, y) = (pixel as i32 % width, pixel as i32 / width);
        let mut around = (0..9).map(|step| {
            ((y + step / 3 - 1).clamp(0, height - 1) * width + (x + step % 3 - 1).clamp(0, width - 1)) as usize
        });
        around.any(|other| drawn[other] != drawn[pixel])
    };
    let differing: Vec<usize> = (0..drawn.len()).filter(|&pixel| picked[pixel] != drawn[pixel]).collect();
    let shown = Vec::from_iter(
        differing
            .iter()
            .take(20)
            .map(|&pixel| (pixel as i32 % width, pixel as i32 / width, picked[pixel], drawn[pixel])),
    );
    println!("{context}: {} of {} pixels differ", differing.len(), drawn.len());
    assert!(differing.len() * 1000 <= drawn.len(), "{context}: {} pixels differ: {shown:?}", differing.len());
    assert!(differing.into_iter().all(is_on_edge), "{context}: a pixel differs that is on no edge: {shown:?}");
    let seen = std::collections::BTreeSet::from_iter(drawn).len();
    assert!(seen >= least_ids, "{context}: only {seen} ids were drawn");
}
