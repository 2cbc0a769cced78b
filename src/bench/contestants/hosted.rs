//! A workload that lives in the host's own GPU buffers, and the compute pass that moves it.

use glam::Mat4;

use super::device::{Adapter, Kernel};
use super::loaded;
use crate::bench::error::Result;
use crate::bench::workload::{Placement, Residence, Workload};
use crate::wgpu31::GpuPicker;
use crate::wgpu31::wgpu::{self, BufferUsages};
use crate::{BufferId, HostInstances, HostMesh, IndexFormat, InstanceFormat, Mesh, Object, Scene};

pub struct Hosted {
    frame: wgpu::Buffer,
    reach: f32,
    pass: Kernel,
    threads: u32,
}

impl Hosted {
    pub fn new(adapter: &Adapter, workload: &Workload, scene: &mut Scene, picker: &mut GpuPicker) -> Result<Self> {
        let frame = adapter.buffer("frame", BufferUsages::UNIFORM | BufferUsages::COPY_DST, &[0; 8]);
        let shader = wgpu::include_wgsl!("animate.wgsl");
        let mut share = |label, contents: &[u8]| {
            let (id, buffer) = (BufferId::unique(), adapter.buffer(label, BufferUsages::STORAGE, contents));
            picker.bind_buffer(id, &buffer).map(|()| (id, buffer))
        };

        let room = if let Residence::HostInstances { room } = workload.residence { room } else { 1 };
        let (pass, threads) = if !matches!(workload.residence, Residence::StaticHostMesh | Residence::DeformingHostMesh)
        {
            let rows: Vec<_> = workload.objects.iter().flat_map(rows).collect();
            let (id, transforms) = share("transforms", bytemuck::cast_slice(&rows.repeat(room as usize)))?;
            let (count, _) = share("count", &(workload.objects.len() as u32).to_le_bytes())?;
            add_instances(scene, workload, [id, count], room)?;
            (Kernel::new(&adapter.device, shader, "shift", &[&frame, &transforms]), workload.objects.len())
        } else {
            let geometry = &workload.meshes[0];
            let (vertices, at_rest) = (geometry.positions.len(), bytemuck::cast_slice(&geometry.positions));
            let (positions_id, positions) = share("positions", at_rest)?;
            let (indices_id, _) = share("indices", bytemuck::cast_slice(&geometry.indices))?;
            let mesh = HostMesh::new(positions_id, 0, 12, vertices as u32)
                .indices(indices_id, IndexFormat::U32, 0..geometry.indices.len() as u32)
                .is_static(workload.residence == Residence::StaticHostMesh);
            let mesh = scene.add_mesh(Mesh::host(mesh)?);
            scene.add_object(Object::new(mesh))?;
            let at_rest = adapter.buffer("positions at rest", BufferUsages::STORAGE, at_rest);
            (Kernel::new(&adapter.device, shader, "ripple", &[&frame, &positions, &at_rest]), vertices)
        };
        Ok(Self { frame, reach: workload.reach, pass, threads: threads as u32 })
    }

    /// Begins a frame with the pass that makes this step's change.
    pub fn animate(&self, adapter: &Adapter, step: u32) -> wgpu::CommandEncoder {
        adapter.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&[step, self.reach.to_bits()]));
        let mut encoder = adapter.encoder();
        self.pass.dispatch(&mut encoder, self.threads.div_ceil(64));
        encoder
    }
}

fn rows(object: &Placement) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|row| Mat4::from(object.world_from_local).row(row).to_array())
}

/// One object for each run of placements that share a mesh, tagged with the index of the first. With spare room, there
/// is only one run.
fn add_instances(scene: &mut Scene, workload: &Workload, [transforms, count]: [BufferId; 2], room: u32) -> Result<()> {
    let mut first = 0;
    for run in workload.objects.chunk_by(|a, b| a.mesh == b.mesh) {
        let mesh = scene.add_mesh(loaded::mesh(&workload.meshes[run[0].mesh], workload)?);
        let instances = HostInstances::new(transforms, InstanceFormat::Rows3x4, run.len() as u32 * room)
            .offset(first * 48)
            .is_static(workload.residence == Residence::StaticHostInstances);
        let instances = if room > 1 { instances.count_from(count, 0) } else { instances };
        scene.add_object(Object::new(mesh).instances(instances).tag(first))?;
        first += run.len() as u64;
    }
    Ok(())
}
