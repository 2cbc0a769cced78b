//! A row of four balls before a camera, as each kind of geometry.

use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3};
use raypick::bench::shapes::bumpy_ball;
use raypick::wgpu31::{HeadlessPicker, wgpu};
use raypick::{
    BufferId, Error, Hit, HostInstances, HostMesh, InstanceFormat, Mesh, Object, Pose, Result, Scene, Topology,
};
use wgpu::BufferUsages as Usage;

/// Each ball's place, and its scale.
const BALLS: [[f32; 4]; 4] =
    [[-3.0, 0.0, -5.0, 1.0], [-1.0, 0.5, -6.0, 1.5], [1.0, 0.0, -4.0, 0.5], [3.0, -1.0, -5.0, 1.0]];

/// A triangle behind the camera that is as large as f32 allows. Its corners overflow any shader that is careless.
const VAST: [[f32; 3]; 3] = [[-3.4e38, -3.4e38, 3.4e38], [3.4e38, -3.4e38, 3.4e38], [0.0, 3.4e38, 3.4e38]];

pub struct Row {
    /// The name of its check.
    pub name: &'static str,
    pub scene: Scene,
    /// The same balls where the CPU can see them, tagged from 0 to 3.
    pub twin: Scene,
    pub buffer: Option<(BufferId, wgpu::Buffer)>,
}

impl Row {
    /// Plain objects, posed ones, and host instances of a host mesh.
    pub fn all(host: &HeadlessPicker) -> Result<[Self; 3]> {
        let ball = bumpy_ball(12, 24, &mut Rng::with_seed(3));
        let corners: Vec<[f32; 3]> = ball.indices.iter().map(|&index| ball.positions[index as usize]).collect();
        let weights: Vec<_> = corners.iter().map(|corner| [2.0 + corner[1], 2.0 - corner[1], 0.0, 0.0]).collect();
        let mesh =
            Mesh::builder(Topology::Triangles, &corners).skin(&vec![[0, 1, 0, 0]; corners.len()], &weights).build()?;
        let owned = |is_posed: bool| {
            let mut scene = Scene::new();
            let mesh = scene.add_mesh(mesh.clone());
            for (&[x, y, z, scale], tag) in BALLS.iter().zip(0..) {
                let place =
                    DMat4::from_translation(Vec3::new(x, y, z).into()) * DMat4::from_scale(DVec3::splat(scale.into()));
                let (object, joints) = (Object::new(mesh).tag(tag), [place, place * DMat4::from_rotation_y(0.7)]);
                scene.add_object(if is_posed {
                    object.pose(Pose::new().joints(joints))
                } else {
                    object.transform(place)
                })?;
            }
            Ok(scene)
        };

        let (mut hosted, id) = (Scene::new(), BufferId::unique());
        let vast = hosted.add_mesh(Mesh::host(HostMesh::new(id, size_of_val(&BALLS) as u64, 12, 3))?);
        let first_corner = (size_of_val(&BALLS) + size_of_val(&VAST)) as u64;
        let ball = hosted.add_mesh(Mesh::host(HostMesh::new(id, first_corner, 12, corners.len() as u32))?);
        hosted.add_object(Object::new(ball).instances(HostInstances::new(id, InstanceFormat::TranslationScale, 4)))?;
        hosted.add_object(Object::new(vast).tag(4))?;
        let buffer = upload(host, &[BALLS.as_flattened(), VAST.as_flattened(), corners.as_flattened()].concat())?;
        Ok([
            Self { name: "interleaved", scene: owned(false)?, twin: owned(false)?, buffer: None },
            Self { name: "posed", scene: owned(true)?, twin: owned(true)?, buffer: None },
            Self { name: "host", scene: hosted, twin: owned(false)?, buffer: Some((id, buffer)) },
        ])
    }

    /// A hit in the scene, with the names that it has in the twin.
    pub fn in_twin(&self, mut hit: Hit) -> Hit {
        hit.tag += u64::from(hit.target.instance().unwrap_or(0));
        hit.target = self.twin.objects().nth(hit.tag as usize).map_or(hit.target, |object| object.id().into());
        hit
    }
}

/// wgpu's own ways to fill a buffer panic, or lose the device, if there is no memory for them.
fn upload(host: &HeadlessPicker, floats: &[f32]) -> Result<wgpu::Buffer> {
    let (device, size) = (host.device(), size_of_val(floats) as u64);
    let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let [staging, buffer] = [Usage::MAP_WRITE | Usage::COPY_SRC, Usage::STORAGE | Usage::COPY_DST].map(|usage| {
        let mapped_at_creation = usage.contains(Usage::MAP_WRITE);
        device.create_buffer(&wgpu::BufferDescriptor { label: Some("verify"), size, usage, mapped_at_creation })
    });
    if pollster::block_on(scope.pop()).is_some() {
        return Err(Error::OutOfMemory("the host buffer to check".into()));
    }
    staging.get_mapped_range_mut(..).map_err(|_| Error::DeviceLost)?.copy_from_slice(bytemuck::cast_slice(floats));
    staging.unmap();
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("verify") });
    encoder.copy_buffer_to_buffer(&staging, 0, &buffer, 0, size);
    host.queue().submit([encoder.finish()]);
    Ok(buffer)
}
