//! A rasteriser is the judge: scenes are drawn into an id buffer, and every pixel is picked.

use fastrand::Rng;
use glam::{DMat4, DVec3, Mat4, Quat, Vec3};
use raypick::wgpu31::wgpu;
use raypick::{
    BufferId, CpuPicker, Depth, Displacement, GpuOptions, Hit, HostAttribute, HostInstances, HostMesh, IndexFormat,
    InstanceFormat, Mask, Mesh, NearestBatch, Object, Sampling, Scene, Topology, VertexFormat, Wrap,
};

use super::id_buffer::{self, DepthTest, Draw, Texture, VertexBuffer, View, assert_agree, buffer};
use crate::live::renderer::Renderer;
use crate::support::dress::{self, SWAY, SWAY_WGSL};
use crate::support::gpu::bind_sway;
use crate::support::random::{point, rotation};
use crate::support::shapes::Triangles;
use crate::support::views::Lens;

/// A scene, and the draws that show the same. An object's tag is the id of its first instance.
pub struct Stage {
    pub renderer: Renderer,
    pub scene: Scene,
    pub draws: Vec<Draw>,
    pub rng: Rng,
}

pub fn views() -> [View; 2] {
    let view_from_world = DMat4::from_translation(DVec3::new(0.1, -0.2, -5.0))
        * DMat4::from_rotation_x(0.31)
        * DMat4::from_rotation_y(0.43);
    let lenses = [
        Lens::perspective(4.0 / 3.0, 1.0, 30.0, Depth::ZeroToOne),
        Lens::orthographic(3.3, 1.0, 12.0, Depth::ZeroToOne),
    ];
    [(lenses[0], 1.0), (lenses[1], 2.0)].map(|(lens, scale_factor)| View { lens, view_from_world, scale_factor })
}

/// A blob with a soft rim.
pub fn blob(filter: wgpu::FilterMode, wrap: wgpu::AddressMode) -> (Texture, Mask) {
    let alpha = |texel: u32| 400.0 - 45.0 * ((texel % 16) as f32 - 7.0).hypot(0.8 * (texel / 16) as f32 - 5.0);
    let texture =
        Texture { side: 16, alpha: (0..256).map(|texel| alpha(texel) as u8).collect(), cutoff: 0.45, filter, wrap };
    let wrap = match wrap {
        wgpu::AddressMode::Repeat => Wrap::Repeat,
        wgpu::AddressMode::MirrorRepeat => Wrap::MirrorRepeat,
        _ => Wrap::ClampToEdge,
    };
    let sampling = if filter == wgpu::FilterMode::Linear { Sampling::Linear } else { Sampling::Nearest };
    let mask =
        Mask::new(16, 16, texture.alpha.clone()).unwrap().cutoff(texture.cutoff).sampling(sampling).wrap(wrap, wrap);
    (texture, mask)
}

fn vertex_shader(more_inputs: &str, world: &str, offset: &str) -> String {
    format!(
        "struct RaypickVertex {{ position: vec3f, normal: vec3f, uv: vec2f, parameters: vec4f }} {SWAY_WGSL}
        @vertex fn vertex(@location(0) at: vec3f, @location(1) uv: vec2f, {more_inputs}) -> Varyings {{
            return Varyings(in_clip({world}), uv, vec2f(), {offset});
        }}"
    )
}

impl Stage {
    pub fn new() -> Option<Self> {
        Some(Self {
            renderer: Renderer::new(GpuOptions::new())?,
            scene: Scene::new(),
            draws: Vec::new(),
            rng: Rng::with_seed(3),
        })
    }

    pub fn anywhere(&mut self, scale: f32) -> Mat4 {
        let at = point(&mut self.rng).as_vec3() * Vec3::new(3.0, 2.0, 1.5);
        Mat4::from_scale_rotation_translation(Vec3::splat(scale), rotation(&mut self.rng).as_quat(), at)
    }

    /// A buffer that both the draws and the picker read.
    pub fn share<T: bytemuck::Pod>(&mut self, contents: &[T]) -> (BufferId, wgpu::Buffer) {
        let (id, buffer) = (BufferId::unique(), buffer(&self.renderer.gpu, bytemuck::cast_slice(contents)));
        self.renderer.picker.bind_buffer(id, &buffer).unwrap();
        (id, buffer)
    }

    pub fn add(&mut self, mesh: Mesh, draw: Draw, describe: impl FnOnce(Object) -> Object) {
        let (mesh, id) = (self.scene.add_mesh(mesh), 1000 * (self.draws.len() as u32 + 1));
        self.scene.add_object(describe(Object::new(mesh).transform(draw.world).tag(id.into()))).unwrap();
        self.draws.push(Draw { id, ..draw });
    }

    /// An owned mesh with UVs that reach a little outside the image, and its plain draw.
    pub fn plain(&mut self, triangles: &Triangles, world: Mat4) -> (Mesh, Draw) {
        let uvs: Vec<[f32; 2]> = triangles.positions.iter().map(|at| [0.7 * at.x + 0.4, 0.6 * at.y + 0.5]).collect();
        let vertices: Vec<[f32; 5]> =
            triangles.positions.iter().zip(&uvs).map(|(at, &[u, v])| [at.x, at.y, at.z, u, v]).collect();
        let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x2].to_vec();
        let draw = Draw {
            world,
            wgsl: vertex_shader("", "in_world(at)", "0u"),
            buffers: vec![VertexBuffer {
                buffer: self.share(&vertices).1,
                stride: 20,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes,
            }],
            indices: Some(self.share(&Vec::from_iter(triangles.indices.iter().map(|&index| index as u16))).1),
            counts: [triangles.indices.len() as u32, 1],
            ..Draw::default()
        };
        (triangles.builder().uvs(uvs).build().unwrap(), draw)
    }

    fn check(&mut self, name: &str, on_cpu: bool, least_ids: usize) {
        let id = |hit: Option<Hit>| hit.map_or(0, |hit| hit.tag as u32 + hit.target.instance().unwrap_or(0));
        for view in views() {
            let (camera, drawn) = (view.camera(), id_buffer::render(&self.renderer.gpu, &self.draws, &view));
            let query = NearestBatch::new(Vec::from_iter(view.cursors().map(|cursor| camera.ray(cursor).unwrap())));
            let on_cpu = on_cpu.then(|| ("cpu", CpuPicker::new().pick(&self.scene, query.clone())));
            for (picker, answer) in
                on_cpu.into_iter().chain([("gpu", self.renderer.picker.pick_blocking(&self.scene, query))])
            {
                assert_agree(
                    &format!("{name}, {picker}"),
                    &Vec::from_iter(answer.unwrap().value.iter().map(id)),
                    &drawn,
                    least_ids,
                );
            }
        }
    }
}

#[test]
fn foliage_in_the_wind() {
    let Some(stage) = &mut Stage::new() else { return };
    stage.scene.set_displacer(*SWAY, dress::sway);
    bind_sway(&mut stage.renderer.picker);
    for index in 0..12 {
        let wrap =
            [wgpu::AddressMode::Repeat, wgpu::AddressMode::MirrorRepeat, wgpu::AddressMode::ClampToEdge][index % 3];
        let (texture, mask) = blob([wgpu::FilterMode::Linear, wgpu::FilterMode::Nearest][index % 2], wrap);
        let world = stage.anywhere(1.1);
        let (mesh, draw) = stage.plain(&Triangles::grid(3), world);
        let offset = "displace(RaypickVertex(at, vec3f(), uv, vec4(0.6, 1.0, 0.3, 0.0)))";
        let (displacement, moved) = match index / 4 {
            0 => (None, "in_world(at)".to_owned()),
            1 => (Some(Displacement::local(*SWAY, 0.6)), format!("in_world(at + {offset})")),
            _ => (Some(Displacement::world(*SWAY, 0.6)), format!("in_world(at) + {offset}")),
        };
        let draw = Draw { wgsl: vertex_shader("", &moved, "0u"), texture: Some(texture), ..draw };
        let displacement = displacement.map(|displacement| displacement.parameters([0.6, 1.0, 0.3, 0.0]));
        stage.add(mesh.with_mask(mask).unwrap(), draw, |object| {
            displacement.into_iter().fold(object, Object::displacement)
        });
    }
    stage.check("foliage", true, 11);
}

#[test]
fn decals_and_gizmos() {
    let Some(stage) = &mut Stage::new() else { return };
    let wall =
        Mat4::from_rotation_translation(Quat::from_scaled_axis(Vec3::new(0.2, -0.1, 0.3)), Vec3::new(0.3, 0.1, -0.7));
    let (mesh, draw) = stage.plain(&Triangles::square().map(|at| at * 3.0), wall);
    stage.add(mesh, draw, |object| object);
    for order in 1..7 {
        let at = point(&mut stage.rng).as_vec3().with_z(0.0) * 1.6;
        let (mesh, draw) = stage.plain(
            &Triangles::square(),
            wall * Mat4::from_rotation_translation(Quat::from_rotation_z(order as f32), at),
        );
        let (texture, mask) = blob(wgpu::FilterMode::Linear, wgpu::AddressMode::ClampToEdge);
        stage.add(mesh, Draw { depth_test: DepthTest::Decal, texture: Some(texture), ..draw }, |object| {
            object.mask(mask).draw_order(order)
        });
    }
    for depth_test in [DepthTest::Less, DepthTest::OnTop, DepthTest::OnTop, DepthTest::OnTop, DepthTest::Less] {
        let world = stage.anywhere(0.4);
        let (mesh, draw) = stage.plain(&Triangles::cube(), world);
        stage.add(mesh, Draw { depth_test, ..draw }, |object| object.on_top(depth_test == DepthTest::OnTop));
    }
    stage.check("decals", true, 10);
}

#[test]
fn quantised_strips_drawn_indirectly() {
    let Some(stage) = &mut Stage::new() else { return };
    let sheet =
        Triangles::sheet(4, 3, |u, v| Vec3::new(u, v, 0.3 * (4.0 * u).sin()) * 1.9 - Vec3::new(0.95, 0.95, 0.0));
    let vertex =
        |at: &Vec3| [at.x, at.y, at.z, 0.0, at.x * 0.5 + 0.5, at.y * 0.5 + 0.5].map(|number| (number * 32767.0) as i16);
    let (vertex_id, vertices) = stage.share(&Vec::from_iter(sheet.positions.iter().map(vertex)));
    let strip: Vec<u16> = (0..3)
        .flat_map(|row| (0..5).flat_map(move |x| [5 * row + 5 + x, 5 * row + x]).chain([u16::MAX]))
        .chain([u16::MAX])
        .collect();
    let (index_id, indices) = stage.share(&strip);
    let transforms: Vec<[f32; 16]> = (0..60).map(|_| stage.anywhere(0.6).to_cols_array()).collect();
    let ((transform_id, transforms), (argument_id, arguments)) =
        (stage.share(&transforms), stage.share(&[34_u32, 40, 0, 0, 0]));

    let (texture, mask) = blob(wgpu::FilterMode::Linear, wgpu::AddressMode::Repeat);
    let positions =
        HostAttribute::new(vertex_id, VertexFormat::Snorm16, 0, 12).dequantize([1.5, 1.0, 2.0], [0.0, 0.5, 0.0]);
    let mesh = HostMesh::with_positions(positions, 20).uvs(HostAttribute::new(vertex_id, VertexFormat::Snorm16, 8, 12));
    let mesh = Mesh::host(mesh.indices(index_id, IndexFormat::U16, 0..34).topology(Topology::TriangleStrip)).unwrap();
    let own = wgpu::vertex_attr_array![0 => Snorm16x4, 1 => Snorm16x2].to_vec();
    let columns = wgpu::vertex_attr_array![2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4].to_vec();
    let inputs = "@location(2) x: vec4f, @location(3) y: vec4f, @location(4) z: vec4f, @location(5) w: vec4f, @builtin(instance_index) index: u32";
    let draw = Draw {
        wgsl: vertex_shader(
            inputs,
            "in_world((mat4x4(x, y, z, w) * vec4(at * vec3(1.5, 1.0, 2.0) + vec3(0.0, 0.5, 0.0), 1.0)).xyz)",
            "index",
        ),
        buffers: vec![
            VertexBuffer { buffer: vertices, stride: 12, step_mode: wgpu::VertexStepMode::Vertex, attributes: own },
            VertexBuffer {
                buffer: transforms,
                stride: 64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: columns,
            },
        ],
        indices: Some(indices),
        indirect: Some(arguments),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            strip_index_format: Some(wgpu::IndexFormat::Uint16),
            cull_mode: Some(wgpu::Face::Back),
            ..Default::default()
        },
        texture: Some(texture),
        ..Draw::default()
    };
    let instances = HostInstances::new(transform_id, InstanceFormat::Columns4x4, 60).count_from(argument_id, 4);
    stage.add(mesh.with_mask(mask).unwrap(), draw, |object| object.instances(instances).cull_back_faces(true));
    stage.check("host buffers", false, 20);
}
