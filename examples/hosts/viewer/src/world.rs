//! The things on show, kept in step between the renderer and the picker's scene.

use std::collections::{BTreeSet, HashMap};

use glam::{DMat4, DVec3};
use raypick::import::{Model, ModelMesh, printable};
use raypick::wgpu31::GpuPicker;
use raypick::{Object, ObjectId, Scene};
use stage::{BLUE, Color, PURPLE, RED, Renderer, Sphere, TEAL};
use wgpu::PrimitiveTopology::{LineList, PointList, TriangleList};

use crate::Result;
use crate::flag::Flag;
use crate::screen::Screen;

const PALETTE: [Color; 10] =
    [[118, 122, 134], PURPLE, TEAL, BLUE, RED, [226, 222, 212], RED, TEAL, [190, 198, 216], [72, 164, 104]];
const FLAG_COLOR: Color = [240, 214, 72];

/// One object. Its tag in the scene is its place in `World::items`.
struct Item {
    name: String,
    color: Color,
    world_from_local: DMat4,
    /// A batch and an instance for each kind of primitive that it has.
    drawn: Vec<(usize, usize)>,
    /// Likewise, an object of the scene for each kind.
    picked: Vec<ObjectId>,
}

pub struct World {
    pub scene: Scene,
    pub renderer: Renderer,
    pub flag: Flag,
    pub bounds: Sphere,
    pub selected: BTreeSet<u64>,
    items: Vec<Item>,
}

impl World {
    pub fn new(screen: &Screen, model: &Model, picker: &mut GpuPicker) -> Result<Self> {
        let [low, high] = model.bounds().ok_or("the model has no finite vertex")?.map(DVec3::from);
        let bounds = Sphere::around(low, high);
        let mut scene = model.to_scene()?;
        let flag = Flag::new(&screen.device, &mut scene, picker)?;
        let renderer = Renderer::new(&screen.device, &screen.queue, screen.format(), bounds);
        let mut world = Self { scene, renderer, flag, bounds, selected: BTreeSet::new(), items: Vec::new() };

        let batches: Vec<_> = model.meshes.iter().map(|mesh| world.add_batches(mesh)).collect();
        let mut kinds = HashMap::new();
        for (index, object) in model.objects.iter().enumerate() {
            let name = if object.name.is_empty() { format!("Object {index}") } else { printable(&object.name).into() };
            // "Tree" and "Tree 2" are of one kind, and get one colour.
            let next = kinds.len();
            let kind = *kinds.entry(object.name.trim_end_matches(|c: char| c.is_numeric() || c == ' ')).or_insert(next);
            let world_from_local = DMat4::from_cols_array(&object.world_from_local);
            world.add_item(name, PALETTE[kind % PALETTE.len()], world_from_local, &batches[object.mesh]);
        }
        world.hoist_flag(bounds.center.with_y(high.y))?;
        for object in world.scene.objects() {
            world.items[object.tag() as usize].picked.push(object.id());
        }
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

    fn add_item(&mut self, name: String, color: Color, world_from_local: DMat4, batches: &[usize]) {
        let drawn = batches.iter().map(|&batch| (batch, self.renderer.batches[batch].push(world_from_local, color)));
        self.items.push(Item { name, color, world_from_local, drawn: drawn.collect(), picked: Vec::new() });
    }

    fn hoist_flag(&mut self, foot: DVec3) -> Result {
        let size = DMat4::from_scale(DVec3::splat(0.2 * self.bounds.radius));
        let world_from_local = DMat4::from_translation(foot) * size;
        self.scene.add_object(Object::new(self.flag.mesh).transform(world_from_local).tag(self.items.len() as u64))?;
        let batch = self.renderer.add_batch(TriangleList, &self.flag.positions, &self.flag.indices);
        self.add_item("Flag".into(), FLAG_COLOR, world_from_local, &[batch]);
        Ok(())
    }
}
