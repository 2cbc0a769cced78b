//! glTF 2.0 and GLB: turns the nodes of the default scene into objects.

mod accessor;
mod camera;
mod container;
mod draco;
mod extensions;
mod json;
mod meshopt;
mod nodes;
mod primitive;
mod storage;
mod uri;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, DVec3};

use self::container::Container;
use self::json::{Json, Object, Table};
use self::nodes::Placement;
use self::primitive::{Pose, Skin};
use self::storage::Storage;
use super::error::{Fault, Result};
use super::limits::{Grow, check_objects};
use super::progress::Meter;
use super::{Model, ModelCamera, ModelMesh, ModelObject};

pub fn read(file: Vec<u8>, folder: Option<&Path>, meter: &mut Meter) -> Result<Model> {
    let container = Container::open(file.into())?;
    let text = container.json()?;
    let root = Json::parse(&text)?.object()?;
    extensions::check(&root)?;
    let nodes = Table::new(&root, "nodes")?;
    let reader = Reader {
        model: Model::default(),
        storage: Storage::new(&root, container.binary.clone(), folder, meter)?,
        placements: nodes::place(&root, &nodes)?,
        nodes,
        meshes: Table::new(&root, "meshes")?,
        skins: Table::new(&root, "skins")?,
        cameras: Table::new(&root, "cameras")?,
        shared: HashMap::new(),
    };
    reader.read()
}

struct Reader<'a, 'm> {
    model: Model,
    storage: Storage<'a, 'm>,
    placements: Vec<Placement>,
    nodes: Table<'a>,
    meshes: Table<'a>,
    skins: Table<'a>,
    cameras: Table<'a>,
    /// The meshes made without a skin, by the file's mesh and the text of the node's own morph weights.
    shared: HashMap<(usize, Option<&'a str>), Option<Baked>>,
}

/// One of the model's meshes, and its name in the file.
#[derive(Clone)]
struct Baked {
    mesh: usize,
    name: Arc<str>,
}

impl<'a> Reader<'a, '_> {
    fn read(mut self) -> Result<Model> {
        for index in 0..self.placements.len() {
            let (json, placement) = (self.nodes.rows[index], self.placements[index]);
            if placement.is_in_scene {
                self.add_node(&json.object()?, placement).map_err(|fault| json.blame(fault))?;
            }
        }
        // A file without nodes is a library of meshes.
        let loose_meshes = if self.placements.is_empty() { self.meshes.rows.len() } else { 0 };
        for mesh in 0..loose_meshes {
            if let Some(baked) = self.bake(mesh, None, None)? {
                self.add_object(&baked, DMat4::IDENTITY)?;
            }
        }
        self.model.cameras.sort_by_key(|camera| camera.index);
        Ok(self.model)
    }

    fn add_node(&mut self, node: &Object<'a>, placement: Placement) -> Result<()> {
        if let Some(reference) = node.get("camera") {
            self.add_camera(self.cameras.index(reference)?, node, placement.world_from_node)?;
        }
        let Some(reference) = node.get("mesh").filter(|_| placement.is_visible) else { return Ok(()) };
        let (mesh, weights) = (self.meshes.index(reference)?, node.get("weights"));
        let instancing = node.extension(extensions::INSTANCING)?;

        let (baked, world_from_local) = match node.get("skin").filter(|_| instancing.is_none()) {
            Some(reference) => {
                let (skin, world_from_local) = self.skin(reference, placement.world_from_node)?;
                (self.bake(mesh, weights, Some(&skin))?, world_from_local)
            }
            None => (self.bake_shared(mesh, weights)?, placement.world_from_node),
        };
        let Some(mut baked) = baked else { return Ok(()) };
        if !node.name().is_empty() {
            baked.name = node.name().into();
        }
        match instancing {
            Some(instancing) => self.add_instances(&baked, world_from_local, &instancing.need("attributes")?.object()?),
            None => self.add_object(&baked, world_from_local),
        }
    }

    fn add_instances(&mut self, baked: &Baked, world_from_node: DMat4, attributes: &Object) -> Result<()> {
        let mut read = |name, width| attributes.optional(name, |reference| self.storage.accessor(reference, width));
        let parts = [read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?];
        let mut counts = parts.iter().flatten().map(|accessor| accessor.count);
        let count = counts.next().unwrap_or(1);
        if let Some(other) = counts.find(|&other| other != count) {
            return Err(attributes.json.malformed(format!("the attributes count {count} and {other} instances")));
        }
        check_objects(self.model.objects.len().saturating_add(count))?;
        self.storage.budget.spend(count, size_of::<ModelObject>())?;
        self.model.objects.make_room(count)?;
        let [translations, rotations, scales] = parts.each_ref().map(Option::as_ref);
        (0..count).try_for_each(|instance| {
            let node_from_instance = nodes::compose(
                translations.map(|all| all.get(instance)),
                rotations.map(|all| all.get(instance)),
                scales.map(|all| all.get(instance)),
            );
            self.add_object(baked, world_from_node * node_from_instance)
        })
    }

    fn add_object(&mut self, baked: &Baked, world_from_local: DMat4) -> Result<()> {
        if !world_from_local.is_finite() {
            return Err(Fault::malformed("the world transform is not finite"));
        }
        check_objects(self.model.objects.len() + 1)?;
        let (name, world_from_local) = (baked.name.clone(), world_from_local.to_cols_array());
        self.model.objects.try_push(ModelObject { name, mesh: baked.mesh, world_from_local })
    }

    fn add_camera(&mut self, index: usize, node: &Object, world_from_node: DMat4) -> Result<()> {
        let camera = self.storage.open(self.cameras.rows[index])?;
        let (Some(lens), Some(rigid)) = (camera::lens(&camera), camera::without_scale(world_from_node)) else {
            return Ok(());
        };
        let (name, node_name) = (camera.name().into(), node.name().into());
        self.model.cameras.try_push(ModelCamera {
            index,
            name,
            node_name,
            world_from_camera: rigid.to_cols_array(),
            lens,
        })
    }

    fn bake_shared(&mut self, mesh: usize, weights: Option<Json<'a>>) -> Result<Option<Baked>> {
        let key = (mesh, weights.map(Json::text));
        if !self.shared.contains_key(&key) {
            let baked = self.bake(mesh, weights, None)?;
            self.shared.insert(key, baked);
        }
        Ok(self.shared[&key].clone())
    }

    /// Adds one of the file's meshes to the model in a pose, unless it has no primitives.
    fn bake(&mut self, index: usize, node_weights: Option<Json<'a>>, skin: Option<&Skin>) -> Result<Option<Baked>> {
        let source = self.storage.open(self.meshes.rows[index])?;
        let mut weights = Vec::new();
        if let Some(list) = node_weights.or(source.get("weights")) {
            list.items()?.try_for_each(|weight| weights.try_push(weight.number()?))?;
        }
        let (pose, mut mesh) = (Pose { weights: &weights, skin }, ModelMesh::default());
        for json in source.items("primitives")? {
            primitive::append(&mut mesh, &json.object()?, &pose, &mut self.storage)
                .map_err(|fault| json.blame(fault))?;
        }
        if mesh.is_empty() {
            return Ok(None);
        }
        self.model.meshes.try_push(mesh)?;
        Ok(Some(Baked { mesh: self.model.meshes.len() - 1, name: source.name().into() }))
    }

    /// A skin at rest, and the transform of the object that it poses.
    ///
    /// Joints place vertices in the world, whatever the node's transform. The object sits at the first joint, to keep
    /// its vertices small, and mirrors if the node does, since that decides which side is the front.
    fn skin(&mut self, reference: Json, world_from_node: DMat4) -> Result<(Skin, DMat4)> {
        let skin = self.storage.open(self.skins.rows[self.skins.index(reference)?])?;
        let mut joints = Vec::new();
        for joint in skin.items("joints")? {
            joints.try_push(self.placements[self.nodes.index(joint)?].world_from_node)?;
        }
        self.storage.budget.spend(joints.len(), 16)?;
        let origin = joints.first().unwrap_or(&world_from_node).w_axis.truncate();
        let mirror =
            DMat4::from_scale(DVec3::new(if world_from_node.determinant() < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0));
        let local_from_world = mirror * DMat4::from_translation(-origin);
        joints.iter_mut().for_each(|joint| *joint = local_from_world * *joint);

        if let Some(reference) = skin.get("inverseBindMatrices") {
            let matrices = self.storage.accessor(reference, 16)?;
            if matrices.count < joints.len() {
                return Err(reference.malformed(format!("{} matrices for {} joints", matrices.count, joints.len())));
            }
            for (index, joint) in joints.iter_mut().enumerate() {
                *joint *= nodes::affine(DMat4::from_cols_array(&matrices.get(index)));
            }
        }
        Ok((Skin { joints, unbound: local_from_world * world_from_node }, DMat4::from_translation(origin) * mirror))
    }
}
