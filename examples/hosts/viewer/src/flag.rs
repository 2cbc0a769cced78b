//! A mesh whose vertices exist only on the GPU: a compute pass writes them, and the picker reads that same buffer.

use raypick::wgpu31::GpuPicker;
use raypick::{BufferId, HostMesh, IndexFormat, Mesh, MeshId, Scene};
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::Result;

const COLUMNS: u32 = 64;
const ROWS: u32 = 24;
const VERTICES: u32 = COLUMNS * ROWS;
const STRIDE: u64 = 12;

/// About one unit long and high, with the foot of its pole at the origin.
pub struct Flag {
    pub mesh: MeshId,
    pub positions: wgpu::Buffer,
    pub indices: Vec<u32>,
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
}

impl Flag {
    pub fn new(
        device: &wgpu::Device,
        seconds: &wgpu::Buffer,
        scene: &mut Scene,
        picker: &mut GpuPicker,
    ) -> Result<Self> {
        let buffer = |label, usage, contents: &[u8]| {
            device.create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
        };
        let indices = grid();
        let index_buffer = buffer("flag indices", BufferUsages::STORAGE, bytemuck::cast_slice(&indices));
        let zeros = vec![0; VERTICES as usize * STRIDE as usize];
        let positions = buffer("flag positions", BufferUsages::STORAGE | BufferUsages::VERTEX, &zeros);

        // The scene names the buffers, and the picker binds the names. A static mesh costs nothing until it is touched.
        let (positions_id, indices_id) = (BufferId::unique(), BufferId::unique());
        let host_mesh = HostMesh::new(positions_id, 0, STRIDE, VERTICES)
            .indices(indices_id, IndexFormat::U32, 0..indices.len() as u32)
            .is_static(true);
        let mesh = scene.add_mesh(Mesh::host(host_mesh)?);
        picker.bind_buffer(positions_id, &positions)?;
        picker.bind_buffer(indices_id, &index_buffer)?;

        let constants = &[("COLUMNS", f64::from(COLUMNS)), ("ROWS", f64::from(ROWS))];
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("flag"),
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("flag.wgsl")),
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("flag"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: seconds.as_entire_binding() },
                wgpu::BindGroupEntry { binding: 1, resource: positions.as_entire_binding() },
            ],
        });
        Ok(Self { mesh, positions, indices, pipeline, bind_group })
    }

    /// Records the pass that moves the vertices. The picker's work must come after it.
    pub fn wave(&self, encoder: &mut wgpu::CommandEncoder, scene: &mut Scene) -> Result {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(VERTICES.div_ceil(64), 1, 1);
        Ok(scene.touch_mesh(self.mesh)?)
    }
}

fn grid() -> Vec<u32> {
    let cells = (0..VERTICES - COLUMNS).filter(|corner| corner % COLUMNS != COLUMNS - 1);
    cells.flat_map(|corner| [0, 1, COLUMNS + 1, 0, COLUMNS + 1, COLUMNS].map(|step| corner + step)).collect()
}
