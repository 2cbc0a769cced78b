//! glTF 2.0 and GLB: turns the nodes of the default scene into objects.

mod accessor;
mod alpha;
mod camera;
mod container;
mod draco;
mod extensions;
mod json;
mod materials;
mod meshopt;
mod nodes;
mod primitive;
mod storage;
mod table;
mod uri;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, DVec3};
use serde::Deserialize;

use self::container::Container;
use self::extensions::INSTANCING;
use self::json::{Json, Object};
use self::materials::Materials;
use self::nodes::{Placement, Trs};
use self::primitive::{Extras, Pose, Skin};
use self::storage::Storage;
use self::table::Table;
use super::error::{Fault, Result, Within};
use super::limits::{Budget, Grow, check_objects};
use super::model::{Model, ModelCamera, ModelMesh, ModelObject, Wanted};
use super::progress::Meter;

/// What a node of the scene places there.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node<'a> {
    #[serde(borrow)]
    name: Option<Json<'a>>,
    camera: Option<Json<'a>>,
    mesh: Option<Json<'a>>,
    skin: Option<Json<'a>>,
    weights: Option<Json<'a>>,
    extensions: Object<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mesh<'a> {
    #[serde(borrow)]
    name: Option<Json<'a>>,
    primitives: Vec<Json<'a>>,
    weights: Option<Json<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Joints<'a> {
    #[serde(borrow)]
    joints: Vec<Json<'a>>,
    inverse_bind_matrices: Option<Json<'a>>,
}

#[derive(Deserialize)]
struct Instancing<'a> {
    #[serde(borrow)]
    attributes: Object<'a>,
}

pub fn read(file: Vec<u8>, folder: Option<&Path>, wanted: Wanted, meter: &mut Meter) -> Result<Model> {
    let mut budget = Budget::for_unpacking();
    budget.allow_for_file(file.len());
    let container = Container::open(file.into())?;
    let text = container.json()?;
    let root = json::members(&text)?;
    extensions::check(&root)?;
    let nodes = Table::new(&root, "nodes")?;
    let reader = Reader {
        model: Model::default(),
        storage: Storage::new(&root, budget, container.binary.clone(), folder, meter)?,
        placements: nodes::place(&root, &nodes)?,
        nodes,
        meshes: Table::new(&root, "meshes")?,
        skins: Table::new(&root, "skins")?,
        cameras: Table::new(&root, "cameras")?,
        extras: Extras {
            attributes: wanted.attributes,
            materials: wanted.materials.then(|| Materials::new(&root)).transpose()?,
        },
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
    extras: Extras<'a>,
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
            if self.placements[index].is_in_scene {
                self.add_node(index).within(self.nodes.path(index))?;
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
        self.model.notices.extend(self.extras.materials.into_iter().flat_map(|materials| materials.notices));
        Ok(self.model)
    }

    fn add_node(&mut self, index: usize) -> Result<()> {
        let node: Node = self.nodes.rows[index].parse()?;
        let (name, Placement { world_from_node, is_visible, .. }) = (json::name(node.name), self.placements[index]);
        if let Some(camera) = node.camera {
            self.add_camera(camera, name.clone(), world_from_node).within(".camera")?;
        }
        let Some(mesh) = node.mesh.filter(|_| is_visible) else { return Ok(()) };
        let mesh = self.meshes.index(mesh).within(".mesh")?;
        let instancing = node.extensions.get(INSTANCING);

        let (baked, world_from_local) = match node.skin.filter(|_| instancing.is_none()) {
            Some(skin) => {
                let skin = self.skins.index(skin).within(".skin")?;
                let (skin, world_from_local) = self.skin(skin, world_from_node).within(self.skins.path(skin))?;
                (self.bake(mesh, node.weights, Some(&skin))?, world_from_local)
            }
            None => (self.bake_shared(mesh, node.weights)?, world_from_node),
        };
        let Some(mut baked) = baked else { return Ok(()) };
        if !name.is_empty() {
            baked.name = name;
        }
        let Some(&instancing) = instancing else { return self.add_object(&baked, world_from_local) };
        self.add_instances(&baked, world_from_local, instancing).within(format_args!(".extensions.{INSTANCING}"))
    }

    fn add_instances(&mut self, baked: &Baked, world_from_node: DMat4, extension: Json) -> Result<()> {
        let Instancing { attributes } = extension.parse()?;
        let mut read = |name: &str, width| {
            let accessor = attributes.get(name).map(|&reference| self.storage.accessor(reference, width));
            accessor.transpose().within(format_args!(".attributes.{name}"))
        };
        let parts = [read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?];
        let mut counts = parts.iter().flatten().map(|accessor| accessor.count);
        let count = counts.next().unwrap_or(1);
        if let Some(other) = counts.find(|&other| other != count) {
            return Err(Fault::malformed(format!("the attributes count {count} and {other} instances")));
        }
        check_objects(self.model.objects.len().saturating_add(count))?;
        self.storage.budget.spend(count, size_of::<ModelObject>())?;
        self.model.objects.make_room(count)?;
        let [translations, rotations, scales] = parts.each_ref().map(Option::as_ref);
        (0..count).try_for_each(|instance| {
            let translation = translations.map(|all| all.get(instance));
            let (rotation, scale) = (rotations.map(|all| all.get(instance)), scales.map(|all| all.get(instance)));
            self.add_object(baked, world_from_node * Trs { translation, rotation, scale }.to_matrix())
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

    fn add_camera(&mut self, reference: Json, node_name: Arc<str>, world_from_node: DMat4) -> Result<()> {
        let index = self.cameras.index(reference)?;
        let camera: Object = self.storage.parse(self.cameras.rows[index]).within(self.cameras.path(index))?;
        let (Some(lens), Some(rigid)) = (camera::lens(&camera), camera::without_scale(world_from_node)) else {
            return Ok(());
        };
        let (name, world_from_camera) = (json::name(camera.get("name").copied()), rigid.to_cols_array());
        self.model.cameras.try_push(ModelCamera { index, name, node_name, world_from_camera, lens })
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
        let path = self.meshes.path(index);
        let source: Mesh = self.storage.parse(self.meshes.rows[index]).within(&path)?;
        let weights: Vec<f64> = match (node_weights, source.weights) {
            (Some(weights), _) => weights.parse().within(".weights")?,
            (None, Some(weights)) => weights.parse().within(format_args!("{path}.weights"))?,
            (None, None) => Vec::new(),
        };
        let (pose, mut mesh) = (Pose { weights: &weights, skin }, ModelMesh::default());
        for (place, &primitive) in source.primitives.iter().enumerate() {
            let appended = primitive::append(&mut mesh, primitive, &pose, &mut self.extras, &mut self.storage);
            appended.within(format_args!("{path}.primitives[{place}]"))?;
        }
        if mesh.is_empty() {
            return Ok(None);
        }
        self.model.meshes.try_push(mesh)?;
        Ok(Some(Baked { mesh: self.model.meshes.len() - 1, name: json::name(source.name) }))
    }

    /// A skin at rest, and the transform of the object that it poses.
    ///
    /// Joints place vertices in the world, whatever the node's transform. The object sits at the first joint, to keep
    /// its vertices small, and mirrors if the node does, since that decides which side is the front.
    fn skin(&mut self, index: usize, world_from_node: DMat4) -> Result<(Skin, DMat4)> {
        let skin: Joints = self.storage.parse(self.skins.rows[index])?;
        let mut joints = Vec::new();
        for (place, &joint) in skin.joints.iter().enumerate() {
            let node = self.nodes.index(joint).within(format_args!(".joints[{place}]"))?;
            joints.try_push(self.placements[node].world_from_node)?;
        }
        self.storage.budget.spend(joints.len(), 16)?;
        let origin = joints.first().unwrap_or(&world_from_node).w_axis.truncate();
        let mirror =
            DMat4::from_scale(DVec3::new(if world_from_node.determinant() < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0));
        let local_from_world = mirror * DMat4::from_translation(-origin);
        joints.iter_mut().for_each(|joint| *joint = local_from_world * *joint);

        if let Some(reference) = skin.inverse_bind_matrices {
            let matrices = self.storage.accessor(reference, 16).within(".inverseBindMatrices")?;
            if matrices.count < joints.len() {
                return Err(Fault::malformed(format!("{} bind matrices for {} joints", matrices.count, joints.len())));
            }
            for (index, joint) in joints.iter_mut().enumerate() {
                *joint *= nodes::affine(DMat4::from_cols_array(&matrices.get(index)));
            }
        }
        Ok((Skin { joints, unbound: local_from_world * world_from_node }, DMat4::from_translation(origin) * mirror))
    }
}
