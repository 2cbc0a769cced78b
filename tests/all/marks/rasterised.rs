//! A rasteriser is the judge: marks are drawn as instanced quads, and every pixel is picked.

use glam::{Mat4, Vec3};
use raypick::wgpu31::wgpu;
use raypick::{
    BufferId, CpuPicker, Drawn, Hit, HostAttribute, HostMarks, HostMesh, Marks, Mesh, Primitive, Size, Sprite,
    Topology, VertexFormat,
};

use crate::drawn::id_buffer::{self, Draw, VertexBuffer, assert_agree};
use crate::drawn::rasterised::{Stage, blob, views};
use crate::live::renderer::outcome;
use crate::support::random::point;
use crate::support::shapes::Triangles;

/// Two positions, a size, a pivot, a rotation and a rectangle.
type Mark = [f32; 15];

/// Each kind of mark adds `fn place(mark: Mark, uv: vec2f) -> vec4f`.
const QUADS: &str = "
    struct Mark {
        @location(0) a: vec3f, @location(1) b: vec3f, @location(2) size: vec2f, @location(3) pivot: vec2f,
        @location(4) rotation: f32, @location(5) rect: vec4f,
    }
    fn offset_of(mark: Mark, uv: vec2f) -> vec2f {
        let upright = (uv - mark.pivot) * mark.size * vec2(SIZE, -SIZE);
        return mat2x2(cos(mark.rotation), sin(mark.rotation), -sin(mark.rotation), cos(mark.rotation)) * upright;
    }
    fn in_view(local: vec3f) -> vec4f { return draw.view_from_world * vec4(in_world(local), 1.0); }
    @vertex fn vertex(mark: Mark, @builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> Varyings {
        let uv = vec2f(vec2(corner % 2u, corner / 2u));
        return Varyings(place(mark, uv), mix(mark.rect.xy, mark.rect.zw, uv), (2.0 * uv - 1.0) * ROUND, index);
    }
    fn place(mark: Mark, uv: vec2f) -> vec4f {";

const ON_SCREEN: &str = "
    let clip = in_clip(in_world(mark.a));
    return clip + vec4(offset_of(mark, uv) * draw.pixel * clip.w, 0.0, 0.0); }";

const FACING: &str = "return draw.clip_from_view * (in_view(mark.a) + vec4(offset_of(mark, uv), 0.0, 0.0)); }";

const ABOUT_Y: &str = "
    let anchor = in_view(mark.a);
    let up = normalize((in_view(mark.a + vec3(0.0, 1.0, 0.0)) - anchor).xyz);
    let back = select(-anchor.xyz, vec3(0.0, 0.0, 1.0), draw.clip_from_view[3].w == 1.0);
    return draw.clip_from_view * (anchor + vec4(mat2x3(normalize(cross(up, back)), up) * offset_of(mark, uv), 0.0)); }";

const RIBBON: &str = "
    let whole = mat2x4(in_clip(in_world(mark.a)), in_clip(in_world(mark.b)));
    if max(whole[0].z, whole[1].z) < 0.0 { return vec4(0.0); }
    let near = mix(whole[0], whole[1], whole[0].z / (whole[0].z - whole[1].z));
    let a = select(whole[0], near, whole[0].z < 0.0);
    let b = select(whole[1], near, whole[1].z < 0.0);
    let unit = select(draw.pixel, vec2(draw.clip_from_view[0].x, draw.clip_from_view[1].y), IN_WORLD);
    let run = normalize((b.xy / b.w - a.xy / a.w) / unit);
    let end = select(a, b, uv.x > 0.5);
    let across = vec2(-run.y, run.x) * (uv.y - 0.5) * SIZE * mark.size.x * unit;
    return end + vec4(across * select(end.w, 1.0, IN_WORLD), 0.0, 0.0); }";

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Discs,
    Squares,
    Sprites,
    Billboards,
    Lines,
}

/// They reach out of the view on every side, and lines also through the near plane.
fn scatter(stage: &mut Stage, shape: Shape) -> Vec<Mark> {
    let rng = &mut stage.rng;
    let mark = |_| {
        let spread = if shape == Shape::Lines { Vec3::splat(5.0) } else { Vec3::new(6.0, 4.0, 2.0) };
        let ([a, b], [width, height, pivot, turn, u]) =
            ([(); 2].map(|()| point(rng).as_vec3() * spread), [(); 5].map(|()| rng.f32()));
        let rest = match shape {
            Shape::Sprites | Shape::Billboards => {
                [0.5 + width, 0.5 + height, pivot, 1.0, 6.0 * turn, u, 0.0, u + 1.0, 0.8]
            }
            _ => [0.5 + width, 0.5 + width, 0.5, 0.5, 0.0, 0.0, 0.0, 1.0, 1.0],
        };
        [&a.to_array()[..], &b.to_array(), &rest].concat().try_into().unwrap()
    };
    (0..if shape == Shape::Lines { 8 } else { 25 }).map(mark).collect()
}

/// The sprites that the host keeps, all in one buffer. Each further buffer would cost every pick a pass.
struct Hosted(BufferId, Vec<Mark>);

fn add(stage: &mut Stage, shape: Shape, size: Size, hosted: Option<&mut Hosted>) {
    let all = scatter(stage, shape);
    let ((_, buffer), are_sprites) = (stage.share(&all), matches!(shape, Shape::Sprites | Shape::Billboards));
    let ends = |corners: usize| Vec::from_iter(all.iter().flat_map(|mark| mark[..3 * corners].to_vec()));
    let mesh = if let Some(Hosted(id, others)) = hosted.filter(|_| are_sprites) {
        let offset = size_of_val(&others[..]) as u64;
        others.extend(&all);
        let field = |word: u64| HostAttribute::new(*id, VertexFormat::Float32, offset + 4 * word, 60);
        let sprites = HostMarks::sprites(field(6)).pivots(field(8)).rotations(field(10)).rects(field(11));
        Mesh::host(HostMesh::new(*id, offset, 60, all.len() as u32).topology(Topology::Points).marks(sprites))
    } else {
        let (topology, corners) = if shape == Shape::Lines { (Topology::Lines, 2) } else { (Topology::Points, 1) };
        let builder = Mesh::builder(topology, ends(corners).as_chunks::<3>().0);
        let sprite =
            |m: &Mark| Sprite::new(m[6], m[7]).pivot([m[8], m[9]]).rotation(m[10]).rect([m[11], m[12]], [m[13], m[14]]);
        if are_sprites {
            builder.sprites(all.iter().map(sprite))
        } else {
            builder.sizes(all.iter().map(|mark| mark[6]))
        }
        .build()
    };

    let (Size::Pixels(number) | Size::World(number)) = size else { unreachable!() };
    let in_world = size == Size::World(number);
    let (marks, place) = match shape {
        Shape::Lines => (Marks::square(size), RIBBON),
        Shape::Billboards => (Marks::square(size).about_axis([0.0, 1.0, 0.0]), ABOUT_Y),
        _ => (
            if shape == Shape::Discs { Marks::round(size) } else { Marks::square(size) },
            if in_world { FACING } else { ON_SCREEN },
        ),
    };
    let (texture, mask) = are_sprites.then(|| blob(wgpu::FilterMode::Linear, wgpu::AddressMode::Repeat)).unzip();
    let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x2, 4 => Float32, 5 => Float32x4];
    let round = f32::from(shape == Shape::Discs);
    let draw = Draw {
        world: Mat4::from_rotation_z(0.2) * Mat4::from_scale(Vec3::new(1.0, 0.9, 1.1)),
        wgsl: format!("const SIZE = {number:?}; const ROUND = {round:?}; const IN_WORLD = {in_world}; {QUADS} {place}"),
        buffers: vec![VertexBuffer {
            buffer,
            stride: 60,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: attributes.into(),
        }],
        counts: [4, all.len() as u32],
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        texture,
        ..Draw::default()
    };
    stage.add(mesh.unwrap(), draw, |object| mask.into_iter().fold(object.marks(marks), raypick::Object::mask));
}

/// The CPU picks the scene with its own sprites, and the GPU the same with sprites in the host's buffers.
fn check(is_hosted: bool) {
    let Some(stage) = &mut Stage::new() else { return };
    let mut hosted = is_hosted.then(|| Hosted(BufferId::unique(), Vec::new()));
    for shape in [Shape::Discs, Shape::Squares, Shape::Sprites, Shape::Lines] {
        let scale = if shape == Shape::Lines { 0.25 } else { 1.0 };
        [Size::Pixels(11.0 * scale), Size::World(0.5 * scale)]
            .into_iter()
            .for_each(|size| add(stage, shape, size, hosted.as_mut()));
    }
    add(stage, Shape::Billboards, Size::World(1.0), hosted.as_mut());
    if let Some(Hosted(id, sprites)) = hosted {
        stage.renderer.picker.bind_buffer(id, &stage.renderer.buffer(bytemuck::cast_slice(&sprites))).unwrap();
    }
    let (mesh, draw) = stage.plain(&Triangles::cube(), Mat4::from_rotation_x(0.4));
    stage.add(mesh, draw, |object| object);

    let id = |hit: Hit| {
        hit.tag as u32 + if matches!(hit.primitive, Primitive::Triangle { .. }) { 0 } else { hit.primitive.index() }
    };
    for view in views() {
        let (camera, drawn) = (view.camera(), id_buffer::render(&stage.renderer.gpu, &stage.draws, &view));
        let (queries, mut cpu) =
            (Vec::from_iter(view.cursors().map(|cursor| Drawn::new(&camera, cursor).unwrap())), CpuPicker::new());
        let mut picked = Vec::new();
        for queries in queries.chunks(4096).map(|queries| queries.iter().cloned()) {
            if is_hosted {
                let tickets = Vec::from_iter(queries.map(|query| stage.renderer.picker.request(query).unwrap()));
                stage.renderer.settle(&stage.scene);
                picked.extend(tickets.into_iter().map(|ticket| outcome(ticket).unwrap().value));
            } else {
                picked.extend(queries.map(|query| cpu.pick(&stage.scene, query).unwrap().value));
            }
        }
        assert_agree("marks", &Vec::from_iter(picked.into_iter().map(|hit| hit.map_or(0, id))), &drawn, 60);
    }
}

#[test]
fn every_pixel_agrees_on_the_cpu() {
    check(false);
}

#[test]
fn every_pixel_agrees_on_the_gpu() {
    check(true);
}
