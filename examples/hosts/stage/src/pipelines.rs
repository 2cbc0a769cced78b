use wgpu::PrimitiveTopology::{self, LineList, PointList, TriangleList};
use wgpu::{VertexBufferLayout, VertexStepMode, vertex_attr_array};

use crate::batch::Instance;

pub(crate) const SAMPLES: u32 = 4;
pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const MESH_BUFFERS: &[Option<VertexBufferLayout>] = &[
    Some(VertexBufferLayout {
        array_stride: 12,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3],
    }),
    Some(VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: &vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Unorm8x4],
    }),
];

const OVERLAY_BUFFERS: &[Option<VertexBufferLayout>] = &[Some(VertexBufferLayout {
    array_stride: 8,
    step_mode: VertexStepMode::Vertex,
    attributes: &vertex_attr_array![0 => Float32x2],
})];

pub(crate) struct Pipelines {
    pub shadow: wgpu::RenderPipeline,
    pub triangles: wgpu::RenderPipeline,
    pub lines: wgpu::RenderPipeline,
    pub points: wgpu::RenderPipeline,
    pub overlay: wgpu::RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("stage.wgsl"));
        let targets = [Some(format.into())];
        let constants = [("ENCODE_SRGB", f64::from(!format.has_srgb_suffix()))];
        let pipeline = |vertex, fragment: Option<&str>, topology: PrimitiveTopology, buffers| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: None,
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                fragment: fragment.map(|fragment| wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(fragment),
                    compilation_options: wgpu::PipelineCompilationOptions {
                        constants: &constants,
                        ..Default::default()
                    },
                    targets: &targets,
                }),
                primitive: wgpu::PrimitiveState { topology, ..Default::default() },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH_FORMAT,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: fragment.map_or(1, |_| SAMPLES), ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            shadow: pipeline("from_sun", None, TriangleList, MESH_BUFFERS),
            triangles: pipeline("from_eye", Some("lit"), TriangleList, MESH_BUFFERS),
            lines: pipeline("from_eye", Some("unlit"), LineList, MESH_BUFFERS),
            points: pipeline("from_eye", Some("unlit"), PointList, MESH_BUFFERS),
            overlay: pipeline("on_screen", Some("unlit"), TriangleList, OVERLAY_BUFFERS),
        }
    }
}
