//! A raypick scene with an object for each of some entities.

use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use raypick::{AllHits, Filter, Hit, Layers, Mask, MeshId, Object, ObjectId, Pose};

use crate::looks::{Look, Sides};

/// Where an object's triangles are.
#[derive(Clone, Debug)]
pub enum Geometry {
    /// In a mesh of raypick's own.
    Tree(Arc<raypick::Mesh>),
    /// In Bevy's buffers. There are none to hit until [`Mirror::locate`] says where.
    Slab(AssetId<Mesh>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Tree { address: usize },
    Slab(AssetId<Mesh>),
}

impl Geometry {
    fn key(&self) -> Key {
        match self {
            Self::Tree(mesh) => Key::Tree { address: Arc::as_ptr(mesh).addr() },
            Self::Slab(asset) => Key::Slab(*asset),
        }
    }
}

/// All that a picker needs to know of an entity.
#[derive(Clone, Debug)]
pub struct Placement {
    pub geometry: Geometry,
    pub world_from_local: Mat4,
    pub pose: Option<Pose>,
    pub look: Look,
    pub layers: Layers,
}

/// What an object can have only while its mesh is of the right kind.
#[derive(Default)]
struct Fit {
    pose: Option<Pose>,
    mask: Option<Mask>,
}

#[derive(Default)]
pub struct Mirror {
    scene: raypick::Scene,
    /// Holding the geometry keeps a tree's address from being used again.
    meshes: HashMap<Key, (MeshId, Geometry)>,
    objects: EntityHashMap<(ObjectId, Key)>,
    /// What the users of each mesh in Bevy's buffers get once it is found there.
    fits: HashMap<AssetId<Mesh>, HashMap<ObjectId, Fit>>,
    masked: EntityHashSet,
    /// The entities that show one side, where the scene does not know that, with whether it is the front.
    one_sided: Arc<EntityHashMap<bool>>,
    has_both_sides: bool,
}

impl Mirror {
    /// One whose scene culls no side, so that only the queries that ask for [`culling`](Self::culling) heed sides.
    pub fn with_both_sides() -> Self {
        Self { has_both_sides: true, ..default() }
    }

    /// Has a filter drop the sides that are not drawn.
    pub fn culling(&self, filter: Filter) -> Filter {
        let sides = Arc::clone(&self.one_sided);
        let is_drawn = move |hit: &Hit| {
            let side = sides.get(&Entity::from_bits(hit.tag)).filter(|_| hit.primitive.barycentrics().is_some());
            side.is_none_or(|&is_front| is_front == hit.front_face)
        };
        if self.one_sided.is_empty() { filter } else { filter.accept(is_drawn) }
    }

    /// Asks for every entity along a ray. Which of them count is decided later, from the components that they have then.
    pub fn entities_along(&self, ray: raypick::Ray, filter: Filter) -> AllHits {
        AllHits::new(ray).first_per_target(true).limit(usize::MAX).filter(self.culling(filter))
    }

    pub fn scene(&self) -> &raypick::Scene {
        &self.scene
    }

    /// Adds, updates or, with `None`, removes an entity's object.
    pub fn place(&mut self, entity: Entity, placement: Option<Placement>) {
        let key = placement.as_ref().map(|placement| placement.geometry.key());
        if self.objects.get(&entity).map(|&(_, key)| key) != key {
            self.remove(entity);
        }
        if let Some(Err(error)) = placement.map(|placement| self.update(entity, placement)) {
            warn_once!("{entity} cannot be picked: {error}");
            self.remove(entity);
        }
    }

    /// Whether an object has this geometry.
    pub fn uses(&self, geometry: &Geometry) -> bool {
        self.meshes.contains_key(&geometry.key())
    }

    pub fn slab_meshes(&self) -> impl Iterator<Item = AssetId<Mesh>> {
        self.meshes.keys().filter_map(|key| if let Key::Slab(asset) = key { Some(*asset) } else { None })
    }

    /// Says where a mesh lies in Bevy's buffers or, with `None`, that it is not there.
    pub fn locate(&mut self, asset: AssetId<Mesh>, mesh: Option<raypick::Mesh>) {
        let Some(&(id, _)) = self.meshes.get(&Key::Slab(asset)) else { return };
        let fits = self.fits.get(&asset).into_iter().flatten();
        fits.clone().for_each(|(&object, _)| Fit::default().apply(&mut self.scene, object));
        if let Err(error) = mesh.map_or_else(empty_mesh, Ok).and_then(|mesh| self.scene.replace_mesh(id, mesh)) {
            warn!("{asset} cannot be picked: {error}");
        }
        fits.for_each(|(&object, fit)| fit.apply(&mut self.scene, object));
    }

    fn update(&mut self, entity: Entity, placement: Placement) -> raypick::Result<()> {
        let sides = placement.look.sides_under(placement.world_from_local);
        let Placement { geometry, world_from_local, pose, look: Look { mask, .. }, layers } = placement;
        let (object, key) = match self.objects.get(&entity) {
            Some(&known) => known,
            None => (self.add(entity, geometry.clone())?, geometry.key()),
        };
        self.scene.set_transform(object, world_from_local)?;
        let was_masked = if mask.is_some() { !self.masked.insert(entity) } else { self.masked.remove(&entity) };
        match key {
            Key::Tree { .. } => {
                self.scene.set_pose(object, pose)?;
                if was_masked || mask.is_some() {
                    set_mask(&mut self.scene, object, mask);
                }
            }
            Key::Slab(asset) if pose.is_some() || mask.is_some() => {
                let fit = Fit { pose, mask };
                fit.apply(&mut self.scene, object);
                self.fits.entry(asset).or_default().insert(object, fit);
            }
            Key::Slab(asset) => {
                if self.fits.get_mut(&asset).and_then(|fits| fits.remove(&object)).is_some() {
                    Fit::default().apply(&mut self.scene, object);
                }
            }
        }
        let is_culled = sides == Sides::Front && !self.has_both_sides;
        self.set_side(entity, (sides != Sides::Both && !is_culled).then_some(sides == Sides::Front));
        self.scene.set_cull_back_faces(object, is_culled)?;
        self.scene.set_layers(object, layers)
    }

    fn set_side(&mut self, entity: Entity, is_front: Option<bool>) {
        if self.one_sided.get(&entity).copied() != is_front {
            let sides = Arc::make_mut(&mut self.one_sided);
            match is_front {
                Some(is_front) => sides.insert(entity, is_front),
                None => sides.remove(&entity),
            };
        }
    }

    fn add(&mut self, entity: Entity, geometry: Geometry) -> raypick::Result<ObjectId> {
        let key = geometry.key();
        if !self.meshes.contains_key(&key) {
            let mesh = if let Geometry::Tree(mesh) = &geometry { raypick::Mesh::clone(mesh) } else { empty_mesh()? };
            self.meshes.insert(key, (self.scene.add_mesh(mesh), geometry));
        }
        let object = self.scene.add_object(Object::new(self.meshes[&key].0).tag(entity.to_bits()))?;
        self.objects.insert(entity, (object, key));
        Ok(object)
    }

    fn remove(&mut self, entity: Entity) {
        let Some((object, key)) = self.objects.remove(&entity) else { return };
        self.set_side(entity, None);
        self.masked.remove(&entity);
        if let Key::Slab(asset) = key
            && self.fits.get_mut(&asset).is_some_and(|fits| fits.remove(&object).is_some() && fits.is_empty())
        {
            self.fits.remove(&asset);
        }
        // The scene refuses to remove a mesh that another object still uses.
        if self.scene.remove_object(object).and_then(|()| self.scene.remove_mesh(self.meshes[&key].0)).is_ok() {
            self.meshes.remove(&key);
        }
    }
}

impl Fit {
    /// Until its mesh is found, the scene refuses the pose, and there is nothing to pose.
    fn apply(&self, scene: &mut raypick::Scene, object: ObjectId) {
        let _ = scene.set_pose(object, self.pose.clone());
        set_mask(scene, object, self.mask.clone());
    }
}

/// A mesh without UVs takes no mask, and is solid.
fn set_mask(scene: &mut raypick::Scene, object: ObjectId, mask: Option<Mask>) {
    let _ = scene.set_mask(object, mask).or_else(|_| scene.set_mask(object, None));
}

fn empty_mesh() -> raypick::Result<raypick::Mesh> {
    raypick::Mesh::builder(raypick::Topology::Triangles, Vec::<Vec3>::new()).build()
}
