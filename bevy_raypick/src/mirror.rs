//! A raypick scene with an object for each of some entities.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use raypick::{AllHits, Layers, MeshId, Object, ObjectId, Pose};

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
    pub two_sided: bool,
    pub layers: Layers,
}

/// Asks for every entity along a ray. Which of them count is decided later, from the components that they have then.
pub fn entities_along(ray: raypick::Ray) -> AllHits {
    AllHits::new(ray).first_per_target(true).limit(usize::MAX)
}

#[derive(Default)]
pub struct Mirror {
    scene: raypick::Scene,
    /// Holding the geometry keeps a tree's address from being used again.
    meshes: HashMap<Key, (MeshId, Geometry)>,
    objects: EntityHashMap<(ObjectId, Key)>,
}

impl Mirror {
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
        if let Err(error) = mesh.map_or_else(empty_mesh, Ok).and_then(|mesh| self.scene.replace_mesh(id, mesh)) {
            warn!("{asset} cannot be picked: {error}");
        }
    }

    fn update(&mut self, entity: Entity, placement: Placement) -> raypick::Result<()> {
        let object = match self.objects.get(&entity) {
            Some(&(object, _)) => object,
            None => self.add(entity, placement.geometry)?,
        };
        self.scene.set_transform(object, placement.world_from_local)?;
        self.scene.set_pose(object, placement.pose)?;
        self.scene.set_cull_back_faces(object, !placement.two_sided)?;
        self.scene.set_layers(object, placement.layers)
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
        // The scene refuses to remove a mesh that another object still uses.
        if self.scene.remove_object(object).and_then(|()| self.scene.remove_mesh(self.meshes[&key].0)).is_ok() {
            self.meshes.remove(&key);
        }
    }
}

fn empty_mesh() -> raypick::Result<raypick::Mesh> {
    raypick::Mesh::builder(raypick::Topology::Triangles, Vec::<Vec3>::new()).build()
}
