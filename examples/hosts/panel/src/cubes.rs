//! A field of cubes and their renderer, which knows nothing of picking.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use glam::{Mat4, Quat, Vec4, vec3, vec4};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, VertexBufferLayout, VertexStepMode, vertex_attr_array};

#[rustfmt::skip]
pub const POSITIONS: [[f32; 3]; 8] = [
    [-1.0, -1.0, -1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [1.0, 1.0, -1.0],
    [-1.0, -1.0, 1.0], [1.0, -1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, 1.0, 1.0],
];
pub const INDICES: [u16; 36] =
    [0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5];

const SIDE: u64 = 19;
pub const COUNT: u64 = SIDE * SIDE;
const COLORS: [(&str, Vec4); 4] = [
    ("Purple", vec4(0.55, 0.41, 0.8, 1.0)),
    ("Teal", vec4(0.22, 0.75, 0.67, 1.0)),
    ("Blue", vec4(0.26, 0.55, 0.91, 1.0)),
    ("Red", vec4(0.89, 0.3, 0.39, 1.0)),
];

pub fn name(cube: u64) -> String {
    format!("{} {cube}", COLORS[cube as usize % 4].0)
}

pub fn world_from_local(cube: u64) -> Mat4 {
    let [x, z] = [cube % SIDE, cube / SIDE].map(|step| 1.8 * (step as f32 - (SIDE / 2) as f32));
    Mat4::from_scale_rotation_translation(vec3(0.5, 0.4, 0.5), Quat::from_rotation_y(cube as f32), vec3(x, 0.0, z))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    clip_from_world: Mat4,
    hovered: u32,
    selected: u32,
    padding: [u32; 2],
}

impl Uniforms {
    pub fn new(clip_from_world: Mat4, hovered: Option<u64>, selected: Option<u64>) -> Self {
        let [hovered, selected] = [hovered, selected].map(|cube| cube.unwrap_or(COUNT) as u32);
        Self { clip_from_world, hovered, selected, padding: [0; 2] }
    }
}

pub struct Cubes {
    pipeline: wgpu::RenderPipeline,
    bind_group: wgpu::BindGroup,
    uniforms: wgpu::Buffer,
    corners: wgpu::Buffer,
    instances: wgpu::Buffer,
}

impl Cubes {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let buffer = |label, usage, contents: &[u8]| {
            device.create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
        };
        let instance = |cube| {
            let Mat4 { x_axis, y_axis, z_axis, w_axis } = world_from_local(cube);
            [x_axis, y_axis, z_axis, w_axis, COLORS[cube as usize % 4].1]
        };
        let instances: Vec<_> = (0..COUNT).map(instance).collect();
        let instances = buffer("instances", BufferUsages::VERTEX, cast_slice(&instances));
        let corners = buffer("corners", BufferUsages::VERTEX, cast_slice(&INDICES.map(|i| POSITIONS[usize::from(i)])));
        let uniforms =
            buffer("uniforms", BufferUsages::UNIFORM | BufferUsages::COPY_DST, bytes_of(&Uniforms::zeroed()));

        let module = &device.create_shader_module(wgpu::include_wgsl!("cubes.wgsl"));
        let per_corner = &vertex_attr_array![0 => Float32x3];
        let per_cube =
            &vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4];
        let buffers = &[
            Some(VertexBufferLayout { array_stride: 12, step_mode: VertexStepMode::Vertex, attributes: per_corner }),
            Some(VertexBufferLayout { array_stride: 80, step_mode: VertexStepMode::Instance, attributes: per_cube }),
        ];
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("cubes"),
            layout: None,
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: wgpu::TextureFormat::Depth32Float,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("cubes"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: uniforms.as_entire_binding() }],
        });
        Self { pipeline, bind_group, uniforms, corners, instances }
    }

    pub fn prepare(&self, queue: &wgpu::Queue, uniforms: &Uniforms) {
        queue.write_buffer(&self.uniforms, 0, bytes_of(uniforms));
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.set_vertex_buffer(0, self.corners.slice(..));
        pass.set_vertex_buffer(1, self.instances.slice(..));
        pass.draw(0..INDICES.len() as u32, 0..COUNT as u32);
    }
}
