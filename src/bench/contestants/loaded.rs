//! A workload as a raypick scene.

use glam::Mat4;
use rayon::prelude::*;

use crate::bench::change::Edit;
use crate::bench::plants::{WIND_BOUND, wind};
use crate::bench::workload::{Dots, Geometry, Workload};
use crate::{
    Displacement, DisplacerId, Marks, Mask, Material, Mesh, MeshId, Object, ObjectId, Part, Result, Sampling, Scene,
    Size, Sprite,
};

#[derive(Default)]
pub struct LoadedScene {
    pub scene: Scene,
    meshes: Vec<MeshId>,
    objects: Vec<ObjectId>,
    pub wind: Option<DisplacerId>,
}

impl LoadedScene {
    pub fn new(workload: &Workload) -> Result<Self> {
        let mut scene = Scene::new();
        let meshes = workload.meshes.par_iter().map(|geometry| mesh(geometry, workload));
        let meshes: Vec<_> = meshes.collect::<Result<Vec<_>>>()?.into_iter().map(|mesh| scene.add_mesh(mesh)).collect();
        let wind = workload.is_windy.then(DisplacerId::unique);
        let objects = workload.objects.iter().zip(0..).map(|(object, index)| {
            let object = Object::new(meshes[object.mesh]).transform(Mat4::from(object.world_from_local)).tag(index);
            let object = match workload.dots {
                Some(Dots::Discs { diameter }) => object.marks(Marks::round(Size::Pixels(diameter))),
                _ => object,
            };
            let displacement = wind.map(|wind| Displacement::world(wind, WIND_BOUND));
            scene.add_object(displacement.into_iter().fold(object, Object::displacement))
        });
        let objects = objects.collect::<Result<_>>()?;
        Ok(Self { scene, meshes, objects, wind })
    }

    /// Gives the CPU picker the wind of a new frame, so that it can keep nothing that it has displaced.
    #[inline]
    pub fn blow(&mut self) {
        self.wind.into_iter().for_each(|id| self.scene.set_displacer(id, wind));
    }

    pub fn apply(&mut self, edit: &Edit) -> Result<()> {
        match edit {
            Edit::Move(moves) => moves.iter().try_for_each(|&(object, translation)| {
                self.scene.set_translation(self.objects[object as usize], translation)
            }),
            Edit::Dab { moves, .. } => self.scene.move_vertices(self.meshes[0], moves.iter().copied()),
            Edit::Deform(positions) => self.scene.set_positions(self.meshes[0], &positions[..]),
        }
    }
}

pub fn mesh(geometry: &Geometry, workload: &Workload) -> Result<Mesh> {
    let parts = geometry.part_size.into_iter().flat_map(|size| {
        let count = geometry.triangles().len() as u32 / size;
        (0..count).map(move |part| Part::new(part * size..(part + 1) * size, part.into()))
    });
    let builder = Mesh::builder(workload.topology, &geometry.positions[..]).indices(&geometry.indices[..]).parts(parts);
    if let Some(Dots::Labels { width, height }) = workload.dots {
        return builder.sprites(geometry.indices.iter().map(|_| Sprite::new(width, height))).build();
    }
    let Some(cutout) = &geometry.cutout else { return builder.build() };
    let mask = Mask::new(cutout.side, cutout.side, cutout.alpha.clone())?.sampling(Sampling::Nearest);
    let all = 0..geometry.triangles().len() as u32;
    builder.uvs(cutout.uvs.iter().copied()).build()?.with_materials([(all, Material::new().mask(mask))])
}
