//! Picking as most renderers do it: cull objects to the cursor by their boxes, draw the rest into a target of one pixel,
//! and read that back.

use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use cpu_time::ThreadTime;
use glam::{Affine3A, Mat3A, Mat4, Vec3A};

use super::contestant::{Clocks, Contestant};
use super::device::Adapter;
use crate::bench::error::Result;
use crate::bench::found::Found;
use crate::bench::shots::Shot;
use crate::bench::workload::{Placement, Residence, Workload};
use crate::wgpu31::wgpu::{self, BufferUsages, TextureFormat, TextureUsages};

/// Half the pixel's width, as a share of the depth range. It is narrow, so that snapping corners to its grid seldom
/// changes the answer.
const HALF_PIXEL: f32 = 1e-4;

/// Its vertices and its indices must each fit one buffer at wgpu's default limits.
pub fn suits(workload: &Workload) -> bool {
    let elements: usize = workload.meshes.iter().map(|mesh| mesh.positions.len().max(mesh.triangles().len())).sum();
    workload.is_plain() && workload.residence == Residence::Uploaded && 12 * elements <= 256 << 20
}

/// What the vertex shader knows of an object.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Draw {
    clip_from_local: [[f32; 4]; 3],
    object: u32,
}

pub struct IdBuffer {
    adapter: Adapter,
    pipeline: wgpu::RenderPipeline,
    ids: wgpu::TextureView,
    depth: wgpu::TextureView,
    readback: wgpu::Buffer,
    scene: Option<Drawable>,
    host_time: Duration,
}

struct Drawable {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    draws: wgpu::Buffer,
    /// Each mesh's indices.
    ranges: Vec<Range<u32>>,
    objects: Vec<Placement>,
    /// Each object's centre and half extents, in the world.
    boxes: Vec<[Vec3A; 2]>,
}

impl IdBuffer {
    pub fn new(adapter: &Adapter) -> Self {
        let target = |format, usage| {
            let descriptor = wgpu::TextureDescriptor {
                label: Some("id buffer"),
                size: wgpu::Extent3d::default(),
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            };
            adapter.device.create_texture(&descriptor).create_view(&Default::default())
        };
        Self {
            adapter: adapter.clone(),
            pipeline: pipeline(&adapter.device),
            ids: target(TextureFormat::Rg32Uint, TextureUsages::COPY_SRC),
            depth: target(TextureFormat::Depth32Float, TextureUsages::empty()),
            readback: adapter.buffer("readback", BufferUsages::MAP_READ | BufferUsages::COPY_DST, &[0; 8]),
            scene: None,
            host_time: Duration::ZERO,
        }
    }

    fn draw(&self, scene: &Drawable, draws: &[Draw]) {
        self.adapter.queue.write_buffer(&scene.draws, 0, bytemuck::cast_slice(draws));
        let mut encoder = self.adapter.encoder();
        let ids = wgpu::RenderPassColorAttachment {
            view: &self.ids,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store: wgpu::StoreOp::Store },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(ids)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, scene.vertices.slice(..));
        pass.set_vertex_buffer(1, scene.draws.slice(..));
        pass.set_index_buffer(scene.indices.slice(..), wgpu::IndexFormat::Uint32);
        for (draw, index) in draws.iter().zip(0..) {
            pass.draw_indexed(scene.ranges[scene.objects[draw.object as usize].mesh].clone(), 0, index..index + 1);
        }
        drop(pass);
        let readback = wgpu::TexelCopyBufferInfo { buffer: &self.readback, layout: Default::default() };
        encoder.copy_texture_to_buffer(self.ids.texture().as_image_copy(), readback, wgpu::Extent3d::default());
        // If the mapping fails, so does reading it.
        encoder.map_buffer_on_submit(&self.readback, wgpu::MapMode::Read, .., drop);
        self.adapter.queue.submit([encoder.finish()]);
    }
}

impl Drawable {
    /// The objects whose boxes the ray meets, and the distance that a depth of 1 stands for.
    fn cull(&self, shot: &Shot) -> (Vec<Draw>, f32) {
        let (slopes, mut met, mut far) = (shot.direction.recip(), Vec::new(), f32::MIN_POSITIVE);
        for (&[centre, half], object) in self.boxes.iter().zip(0..) {
            let (middle, spread) = ((centre - shot.origin) * slopes, half * slopes.abs());
            let exit = (middle + spread).min_element();
            if (middle - spread).max_element().max(0.0) <= exit {
                met.push(object);
                far = far.max(1.01 * exit);
            }
        }
        let (x, y) = shot.direction.any_orthonormal_pair();
        let axes = Mat3A::from_cols(x / HALF_PIXEL, y / HALF_PIXEL, shot.direction).transpose() / far;
        let draw = |object: u32| {
            let Affine3A { matrix3, translation } = self.objects[object as usize].world_from_local;
            let clip =
                Mat4::from(Affine3A { matrix3: axes * matrix3, translation: axes * (translation - shot.origin) });
            Draw { clip_from_local: [0, 1, 2].map(|row| clip.row(row).to_array()), object }
        };
        (met.into_iter().map(draw).collect(), far)
    }
}

impl Contestant for IdBuffer {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        let (mut vertices, mut indices, mut ranges, mut bounds) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for mesh in &workload.meshes {
            ranges.push(indices.len() as u32..(indices.len() + mesh.indices.len()) as u32);
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend_from_slice(&mesh.positions);
            bounds.push(mesh.bounds());
        }
        let world_box = |object: &Placement| {
            let ([min, max], transform) = (bounds[object.mesh], object.world_from_local);
            [transform.transform_point3a(min.midpoint(max)), transform.matrix3.abs() * (max - min) / 2.0]
        };
        let draws = vec![0; size_of::<Draw>() * workload.objects.len()];
        self.scene = Some(Drawable {
            vertices: self.adapter.buffer("vertices", BufferUsages::VERTEX, bytemuck::cast_slice(&vertices)),
            indices: self.adapter.buffer("indices", BufferUsages::INDEX, bytemuck::cast_slice(&indices)),
            draws: self.adapter.buffer("draws", BufferUsages::VERTEX | BufferUsages::COPY_DST, &draws),
            ranges,
            objects: workload.objects.clone(),
            boxes: workload.objects.iter().map(world_box).collect(),
        });
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        self.scene = None;
        Ok(())
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        let (started, scene) = (ThreadTime::now(), self.scene.as_ref().ok_or("it has no scene")?);
        let (draws, far) = scene.cull(shot);
        if draws.is_empty() {
            self.host_time += started.elapsed();
            return Ok(None);
        }

        self.draw(scene, &draws);
        self.adapter.wait()?;
        let [id, depth]: [u32; 2] = bytemuck::pod_read_unaligned(&self.readback.get_mapped_range(..)?);
        self.readback.unmap();
        self.host_time += started.elapsed();
        Ok(id.checked_sub(1).map(|object| Found {
            object,
            primitive: Found::UNKNOWN,
            distance: f32::from_bits(depth) * far,
        }))
    }

    fn memory(&self) -> u64 {
        self.scene.as_ref().map_or(0, |scene| scene.vertices.size() + scene.indices.size() + scene.draws.size())
    }

    fn clocks(&self) -> Option<Clocks> {
        Some(Clocks { host: self.host_time, ..Clocks::default() })
    }
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("id_buffer.wgsl"));
    let vertices = wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    };
    let draws = wgpu::VertexBufferLayout {
        array_stride: size_of::<Draw>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Uint32],
    };
    let (buffers, targets) = (&[Some(vertices), Some(draws)], &[Some(TextureFormat::Rg32Uint.into())]);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("id buffer"),
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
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
