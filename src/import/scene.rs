//! From a model to a scene that can be picked.

use super::model::{Model, ModelMesh};
use crate::{Error, Mesh, MeshId, Object, Result, Scene, Topology, parallel};

impl Model {
    /// Builds a scene, and with it the tree of each mesh.
    ///
    /// A hit's tag is its object's index in [`objects`](Self::objects), and its primitive index counts within the
    /// [`ModelMesh`]'s list of that kind. An object with several kinds becomes one scene object for each.
    ///
    /// # Errors
    /// If a transform is beyond the range of f32, or the model was edited into something invalid.
    pub fn to_scene(&self) -> Result<Scene> {
        let mut scene = Scene::new();
        let mut ids: Vec<Vec<MeshId>> = Vec::with_capacity(self.meshes.len());
        for kinds in parallel::map(self.meshes.len(), 2, |mesh| build_each_kind(&self.meshes[mesh])) {
            ids.push(kinds?.into_iter().map(|mesh| scene.add_mesh(mesh)).collect());
        }
        for (index, object) in self.objects.iter().enumerate() {
            let missing =
                || Error::invalid("model", format!("object {index} names mesh {}, which it lacks", object.mesh));
            for &mesh in ids.get(object.mesh).ok_or_else(missing)? {
                scene.add_object(Object::new(mesh).transform(object.world_from_local).tag(index as u64))?;
            }
        }
        Ok(scene)
    }
}

fn build_each_kind(mesh: &ModelMesh) -> Result<Vec<Mesh>> {
    [
        (Topology::Triangles, mesh.triangles.as_flattened()),
        (Topology::Lines, mesh.lines.as_flattened()),
        (Topology::Points, &mesh.points),
    ]
    .into_iter()
    .filter(|(_, indices)| !indices.is_empty())
    .map(|(topology, indices)| {
        let builder = Mesh::builder(topology, &mesh.positions)
            .indices(indices)
            .uvs(mesh.uvs.iter().copied())
            .normals(&mesh.normals);
        if topology != Topology::Triangles {
            return builder.build();
        }
        builder.mask_uvs(mesh.mask_uvs.iter().copied()).build()?.with_materials(mesh.materials.iter().cloned())
    })
    .collect()
}
