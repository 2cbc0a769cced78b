use wgpu::PrimitiveTopology::{self, LineList, PointList, TriangleList};
use wgpu::{VertexBufferLayout, VertexStepMode, vertex_attr_array};

use crate::batch::Instance;

pub(crate) const SAMPLES: u32 = 4;
pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const POSITIONS: VertexBufferLayout = VertexBufferLayout {
    array_stride: 12,
    step_mode: VertexStepMode::Vertex,
    attributes: &vertex_attr_array![0 => Float32x3],
};

const INSTANCES: VertexBufferLayout = VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: VertexStepMode::Instance,
    attributes: &vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Unorm8x4],
};

const PIXELS: VertexBufferLayout = VertexBufferLayout {
    array_stride: 8,
    step_mode: VertexStepMode::Vertex,
    attributes: &vertex_attr_array![0 => Float32x2],
};

pub(crate) struct Pipelines {
    pub shadow: wgpu::RenderPipeline,
    pub triangles: wgpu::RenderPipeline,
    pub lines: wgpu::RenderPipeline,
    pub points: wgpu::RenderPipeline,
    pub overlay: wgpu::RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let (shaders, meshes) = (Shaders::new(device, ""), &[Some(POSITIONS), Some(INSTANCES)]);
        Self {
            shadow: shaders.pipeline("from_sun", None, None, TriangleList, meshes),
            triangles: shaders.pipeline("from_eye", Some("lit"), Some(format), TriangleList, meshes),
            lines: shaders.pipeline("from_eye", Some("unlit"), Some(format), LineList, meshes),
            points: shaders.pipeline("from_eye", Some("unlit"), Some(format), PointList, meshes),
            overlay: shaders.pipeline("on_screen", Some("unlit"), Some(format), TriangleList, &[Some(PIXELS)]),
        }
    }
}

/// A host's own shaders, for the triangles of some batches.
pub struct Material<'a> {
    /// It follows `stage.wgsl`. Its entry points are `shape` and `shade` and, for shadows, `shape_from_sun` and `cut_out`.
    pub wgsl: &'a str,
    /// With the position at location 0, and the rest from 6 on.
    pub vertices: VertexBufferLayout<'a>,
    /// Group 1, all of which both pairs of entry points use.
    pub bindings: &'a [wgpu::BindGroupEntry<'a>],
}

/// A material's pipelines, each with its group 1.
pub(crate) struct MaterialPipelines {
    pub shadow: (wgpu::RenderPipeline, wgpu::BindGroup),
    pub triangles: (wgpu::RenderPipeline, wgpu::BindGroup),
}

impl MaterialPipelines {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, material: Material) -> Self {
        let (shaders, buffers) = (Shaders::new(device, material.wgsl), [Some(material.vertices), Some(INSTANCES)]);
        let bound = |vertex, fragment, format| {
            let pipeline = shaders.pipeline(vertex, Some(fragment), format, TriangleList, &buffers);
            let layout = &pipeline.get_bind_group_layout(1);
            let group = wgpu::BindGroupDescriptor { label: Some("material"), layout, entries: material.bindings };
            (pipeline, device.create_bind_group(&group))
        };
        Self { shadow: bound("shape_from_sun", "cut_out", None), triangles: bound("shape", "shade", Some(format)) }
    }
}

struct Shaders<'a> {
    device: &'a wgpu::Device,
    module: wgpu::ShaderModule,
}

impl<'a> Shaders<'a> {
    fn new(device: &'a wgpu::Device, more_wgsl: &str) -> Self {
        let source = wgpu::ShaderSource::Wgsl([include_str!("stage.wgsl"), more_wgsl].concat().into());
        Self {
            device,
            module: device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("stage"), source }),
        }
    }

    /// With no `format`, it draws to the shadow map.
    fn pipeline(
        &self,
        vertex: &str,
        fragment: Option<&str>,
        format: Option<wgpu::TextureFormat>,
        topology: PrimitiveTopology,
        buffers: &[Option<VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        let targets: Vec<_> = format.iter().map(|&format| Some(format.into())).collect();
        let constants = [("ENCODE_SRGB", f64::from(format.is_some_and(|format| !format.has_srgb_suffix())))];
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: None,
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers,
            },
            fragment: fragment.map(|fragment| wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(fragment),
                compilation_options: wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() },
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
            multisample: wgpu::MultisampleState { count: format.map_or(1, |_| SAMPLES), ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
