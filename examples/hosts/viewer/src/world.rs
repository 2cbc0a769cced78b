//! The things on show, kept in step between the renderer and the picker's scene.

use std::collections::{BTreeSet, HashMap};

use glam::{DMat4, DVec3};
use raypick::import::{Model, ModelMesh, printable};
use raypick::wgpu31::GpuPicker;
use raypick::{Layers, Object, ObjectId, Scene};
use stage::{BLUE, Color, GREEN, PURPLE, RED, Renderer, Sphere, TEAL};
use wgpu::PrimitiveTopology::{LineList, PointList, TriangleList};

use crate::Result;
use crate::flag::Flag;
use crate::screen::Screen;
use crate::wind::Wind;

/// The ruler and the brush work on the model, and pass through the flag and the garden's plants.
pub const MODEL: Layers = Layers::DEFAULT;
const DECORATION: Layers = Layers::from_bits(2);

const PALETTE: [Color; 10] =
    [[118, 122, 134], PURPLE, TEAL, BLUE, RED, [226, 222, 212], RED, TEAL, [190, 198, 216], GREEN];
const FLAG_COLOR: Color = [240, 214, 72];

/// One object. Its tag in the scene is its place in `World::items`.
struct Item {
    name: String,
    color: Color,
    world_from_local: DMat4,
    /// Its place in `World::meshes`, if it is of the model.
    mesh: Option<usize>,
    /// A batch and an instance for each kind of primitive that it has.
    drawn: Vec<(usize, usize)>,
    /// Likewise, an object of the scene for each kind.
    picked: Vec<ObjectId>,
}

/// The vertices of one of the model's meshes, which the brush edits.
struct Vertices {
    positions: Vec<[f32; 3]>,
    buffer: wgpu::Buffer,
}

pub struct World {
    pub scene: Scene,
    pub renderer: Renderer,
    pub wind: Wind,
    pub flag: Flag,
    pub bounds: Sphere,
    pub selected: BTreeSet<u64>,
    items: Vec<Item>,
    meshes: Vec<Vertices>,
    queue: wgpu::Queue,
}

impl World {
    pub fn new(screen: &Screen, model: &Model, picker: &mut GpuPicker) -> Result<Self> {
        let [low, high] = model.bounds().ok_or("the model has no finite vertex")?.map(DVec3::from);
        let bounds = Sphere::around(low, high);
        let mut scene = model.to_scene()?;
        let wind = Wind::new(&screen.device);
        let flag = Flag::new(&screen.device, &wind.seconds, &mut scene, picker)?;
        let renderer = Renderer::new(&screen.device, &screen.queue, screen.format(), bounds);
        let ((selected, items, meshes), queue) = (Default::default(), screen.queue.clone());
        let mut world = Self { scene, renderer, wind, flag, bounds, selected, items, meshes, queue };

        let batches: Vec<_> = model.meshes.iter().map(|mesh| world.add_batches(mesh)).collect();
        let mut kinds = HashMap::new();
        for (index, object) in model.objects.iter().enumerate() {
            let name = if object.name.is_empty() { format!("Object {index}") } else { printable(&object.name).into() };
            // "Tree" and "Tree 2" are of one kind, and get one colour.
            let next = kinds.len();
            let kind = *kinds.entry(object.name.trim_end_matches(|c: char| c.is_numeric() || c == ' ')).or_insert(next);
            let world_from_local = DMat4::from_cols_array(&object.world_from_local);
            world.add_item(name, PALETTE[kind % PALETTE.len()], world_from_local, &batches[object.mesh]).mesh =
                Some(object.mesh);
        }
        for object in world.scene.objects() {
            world.items[object.tag() as usize].picked.push(object.id());
        }
        world.hoist_flag(bounds.center.with_y(high.y))?;
        Ok(world)
    }

    pub fn name(&self, tag: u64) -> &str {
        &self.items[tag as usize].name
    }

    pub fn move_selected(&mut self, by: DVec3) -> Result {
        for &tag in &self.selected {
            let item = &mut self.items[tag as usize];
            item.world_from_local.w_axis += by.extend(0.0);
            for &(batch, instance) in &item.drawn {
                self.renderer.batches[batch].place(instance, item.world_from_local);
            }
            for &id in &item.picked {
                self.scene.set_transform(id, item.world_from_local)?;
            }
        }
        Ok(())
    }

    /// Moves some vertices of an object's mesh to where `moved` sends them in the world.
    pub fn move_vertices(&mut self, tag: u64, vertices: &[u32], moved: impl Fn(DVec3) -> DVec3) -> Result {
        let item = &self.items[tag as usize];
        let (Some(mesh), Some(local_from_world)) = (item.mesh, item.world_from_local.try_inverse()) else {
            return Ok(());
        };
        let Vertices { positions, buffer } = &mut self.meshes[mesh];
        for &vertex in vertices {
            let position = &mut positions[vertex as usize];
            let in_world = moved(item.world_from_local.transform_point3(position.map(f64::from).into()));
            *position = local_from_world.transform_point3(in_world).as_vec3().into();
        }
        for run in vertices.chunk_by(|a, b| a + 1 == *b) {
            let edited = &positions[run[0] as usize..][..run.len()];
            self.queue.write_buffer(
                buffer,
                u64::from(run[0]) * size_of::<[f32; 3]>() as u64,
                bytemuck::cast_slice(edited),
            );
        }
        for &id in &item.picked {
            let mesh = self.scene.object(id)?.mesh();
            self.scene.move_vertices(mesh, vertices.iter().map(|&vertex| (vertex, positions[vertex as usize])))?;
        }
        Ok(())
    }

    /// Adds something that is not of the model: an object for the picker, and an instance of a batch.
    pub fn add_decoration(
        &mut self,
        name: String,
        color: Color,
        world_from_local: DMat4,
        object: Object,
        batch: usize,
    ) -> Result {
        let id = self
            .scene
            .add_object(object.transform(world_from_local).layers(DECORATION).tag(self.items.len() as u64))?;
        self.add_item(name, color, world_from_local, &[batch]).picked.push(id);
        Ok(())
    }

    pub fn highlight(&mut self, hovered: Option<u64>) {
        for (item, tag) in self.items.iter().zip(0..) {
            let color = stage::highlighted(item.color, self.selected.contains(&tag), hovered == Some(tag));
            for &(batch, instance) in &item.drawn {
                self.renderer.batches[batch].paint(instance, color);
            }
        }
    }

    fn add_batches(&mut self, mesh: &ModelMesh) -> Vec<usize> {
        let positions = self.renderer.vertex_buffer(&mesh.positions);
        self.meshes.push(Vertices { positions: mesh.positions.clone(), buffer: positions.clone() });
        [
            (TriangleList, mesh.triangles.as_flattened()),
            (LineList, mesh.lines.as_flattened()),
            (PointList, &mesh.points),
        ]
        .into_iter()
        .filter(|(_, indices)| !indices.is_empty())
        .map(|(topology, indices)| self.renderer.add_batch(topology, &positions, indices))
        .collect()
    }

    fn add_item(&mut self, name: String, color: Color, world_from_local: DMat4, batches: &[usize]) -> &mut Item {
        let drawn = batches.iter().map(|&batch| (batch, self.renderer.batches[batch].push(world_from_local, color)));
        self.items.push_mut(Item {
            name,
            color,
            world_from_local,
            mesh: None,
            drawn: drawn.collect(),
            picked: Vec::new(),
        })
    }

    fn hoist_flag(&mut self, foot: DVec3) -> Result {
        let size = DMat4::from_scale(DVec3::splat(0.2 * self.bounds.radius));
        let world_from_local = DMat4::from_translation(foot) * size;
        let batch = self.renderer.add_batch(TriangleList, &self.flag.positions, &self.flag.indices);
        self.add_decoration("Flag".into(), FLAG_COLOR, world_from_local, Object::new(self.flag.mesh), batch)
    }
}
