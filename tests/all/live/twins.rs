//! A scene that may use host buffers, beside an equal one that holds everything itself, for the reference to read.

use fastrand::Rng;
use glam::DMat4;
use raypick::{Displacement, Layers, MeshId, Object, ObjectId, Pose, Scene, Target};

use super::questions::{KINDS, Questions, assert_same};
use super::renderer::Renderer;
use super::slab::{MeshPair, Placements, unflattened};
use crate::support::random::point;

/// Tags lie this far apart, so that each instance has one of its own in the copy.
pub const TAG_STEP: u64 = 1_000_000;

/// An object, as both scenes show it.
#[derive(Clone)]
pub struct Thing {
    pub mesh: [MeshId; 2],
    pub transform: DMat4,
    pub tag: u64,
    pub layers: Layers,
    pub visible: bool,
    pub cull_back_faces: bool,
    pub pose: Option<Pose>,
    pub displacement: Option<Displacement>,
    pub instances: Option<Placements>,
}

impl Thing {
    /// Anywhere among the questions, and of any shape.
    pub fn new(rng: &mut Rng, mesh: [MeshId; 2]) -> Self {
        Self {
            mesh,
            transform: DMat4::from_translation(point(rng) * Questions::SIZE) * DMat4::from_mat3(unflattened(rng)),
            tag: u64::from(rng.u32(..)) * TAG_STEP,
            layers: Layers::only([0, 0, 1, 63][rng.usize(0..4)]).unwrap(),
            visible: true,
            cull_back_faces: rng.u32(0..6) == 0,
            pose: None,
            displacement: None,
            instances: None,
        }
    }

    fn object(&self, twin: usize) -> Object {
        let object = Object::new(self.mesh[twin]).transform(self.transform).tag(self.tag).layers(self.layers);
        let object = object.visible(self.visible).cull_back_faces(self.cull_back_faces);
        let object = self.displacement.into_iter().fold(object, Object::displacement);
        self.pose.iter().cloned().fold(object, Object::pose)
    }
}

pub struct Member {
    pub id: ObjectId,
    pub thing: Thing,
    /// In the copy: an object for each instance whose transform is finite.
    copies: Vec<Option<ObjectId>>,
}

#[derive(Default)]
pub struct Twins {
    pub scene: Scene,
    pub copy: Scene,
    pub members: Vec<Member>,
}

impl Twins {
    pub fn add_mesh(&mut self, [mesh, copy]: MeshPair) -> [MeshId; 2] {
        [self.scene.add_mesh(mesh), self.copy.add_mesh(copy)]
    }

    pub fn add(&mut self, thing: Thing) {
        let object = thing.instances.iter().map(|placements| placements.0).fold(thing.object(0), Object::instances);
        let (id, copies) = (self.scene.add_object(object).unwrap(), self.add_copies(&thing));
        self.members.push(Member { id, thing, copies });
    }

    pub fn remove(&mut self, member: usize) {
        let Member { id, copies, .. } = self.members.swap_remove(member);
        self.scene.remove_object(id).unwrap();
        copies.into_iter().flatten().for_each(|copy| self.copy.remove_object(copy).unwrap());
    }

    /// `edit` makes the same change to the scene and to the description, from which the copy is made anew.
    pub fn edit(&mut self, member: usize, edit: impl FnOnce(&mut Scene, ObjectId, &mut Thing) -> raypick::Result<()>) {
        let (id, mut thing) = (self.members[member].id, self.members[member].thing.clone());
        edit(&mut self.scene, id, &mut thing).unwrap();
        let copies = self.add_copies(&thing);
        let old = std::mem::replace(&mut self.members[member], Member { id, thing, copies });
        old.copies.into_iter().flatten().for_each(|copy| self.copy.remove_object(copy).unwrap());
    }

    /// Makes the same change to a mesh of each scene. The third argument tells which scene it is.
    pub fn edit_mesh(&mut self, mesh: [MeshId; 2], edit: impl Fn(&mut Scene, MeshId, usize) -> raypick::Result<()>) {
        edit(&mut self.scene, mesh[0], 0).unwrap();
        edit(&mut self.copy, mesh[1], 1).unwrap();
    }

    fn add_copies(&mut self, thing: &Thing) -> Vec<Option<ObjectId>> {
        let transforms = thing.instances.as_ref().map_or(&[DMat4::IDENTITY][..], |placements| &placements.1);
        let copy = |(instance, tag): (&DMat4, u64)| {
            let object = thing.object(1).transform(thing.transform * *instance).tag(tag);
            instance.is_finite().then(|| self.copy.add_object(object).unwrap())
        };
        transforms.iter().zip(thing.tag..).map(copy).collect()
    }

    /// Some objects, instances and parts, as each scene names them.
    fn targets(&self, rng: &mut Rng) -> [Vec<Target>; 2] {
        let [mut targets, mut in_copy] = [Vec::new(), Vec::new()];
        for Member { id, thing, copies } in &self.members {
            let instance = rng.usize(..copies.len().max(1));
            let (target, copies) = match rng.u32(0..6) {
                0 => (Target::from(*id), &copies[..]),
                1 | 2 if thing.instances.is_some() && !copies.is_empty() => {
                    (Target::from(*id).with_instance(instance as u32), &copies[instance..=instance])
                }
                _ => continue,
            };
            let part = rng.u32(0..4);
            let narrowed = |target: Target| if part < 2 { target.with_part(part) } else { target };
            targets.push(narrowed(target));
            in_copy.extend(copies.iter().flatten().map(|&copy| narrowed(copy.into())));
        }
        [targets, in_copy]
    }

    /// Holds the picker's answers on the scene against the reference's on the copy, for this many queries of each kind.
    #[track_caller]
    pub fn check_every_query(&self, renderer: &mut Renderer, rng: &mut Rng, each: usize) {
        let (questions, mut found_by_kind) = (Questions::new(), [0; KINDS]);
        let ask = |turn: usize| {
            let ignored = if rng.u32(0..3) == 0 { self.targets(rng) } else { Default::default() };
            let seed = rng.u64(..);
            let [question, of_copy] = ignored.map(|ids| questions.draw(&mut Rng::with_seed(seed), turn % KINDS, &ids));
            (question.request(&mut renderer.picker), of_copy)
        };
        let asked: Vec<_> = (0..each * KINDS).map(ask).collect();
        renderer.settle(&self.scene);
        for (turn, (mut claim, question)) in asked.into_iter().enumerate() {
            let reply =
                claim().expect("the ticket is still pending").unwrap_or_else(|error| panic!("{question:?}: {error}"));
            assert_eq!(reply.revision, Some(self.scene.revision()));
            assert_same(&question, &reply.findings, &question.truth(&self.copy));
            found_by_kind[turn % KINDS] += reply.findings.iter().flatten().count();
        }
        assert!(!found_by_kind.contains(&0), "a kind of query found nothing: {found_by_kind:?}");
    }
}
