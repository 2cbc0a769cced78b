//! Poses and displaces objects on the GPU, but only those that a probe comes near.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use super::copies::Copies;
use super::meshes::Meshes;
use super::pack::{Packed, place_tree};
use super::store::{Pieces, Store, TreeSize, with_bounds};
use crate::bvh::WIDTH;
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Pool, Window};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::POSED_LEAVES;
use crate::gpu::shader::records::{Displacing, Piece, Posing, Tree};
use crate::math::Aabb;
use crate::scene::{Mesh, ObjectState, Palette, Snapshot, TOLERANCE, rows_per_leaf};

#[derive(Debug, Default)]
pub(super) struct PosedObjects {
    /// By slot.
    objects: HashMap<u32, Posed>,
    /// Those whose leaves do not show their pose when an encode starts. They have only a box, which the CPU found from the
    /// joints and the bound.
    pub unposed: BTreeSet<u32>,
    /// The same for those with host meshes, host instances or marks. The CPU cannot tell where they show, so they cannot wait.
    due: BTreeSet<u32>,
    /// The displaced among those, which are due in every frame.
    always_due: BTreeSet<u32>,
    /// The other displaced objects that this encode has posed.
    displaced: Vec<u32>,
    /// Those that the last one did, by their mesh. Their memory serves whichever objects of that mesh are posed next.
    spare: BTreeMap<MeshVersion, Vec<u32>>,
    /// How many were posed since this was last taken.
    pub count: u64,
}

/// A mesh's slot, and the revision at which it got its shape.
type MeshVersion = (u32, u64);

#[derive(Debug)]
struct Posed {
    palette: Option<Arc<Palette>>,
    is_displaced: bool,
    mesh: MeshVersion,
    /// Whether it waits for a probe to come near, and its box until then.
    waits: bool,
    bounds: Aabb,
    /// Empty until the object is first posed.
    pieces: Pieces,
    /// What the pieces of a host mesh carry.
    copies: Copies,
}

impl PosedObjects {
    pub fn pieces(&self, slot: u32) -> Option<&Pieces> {
        self.objects.get(&slot).map(|posed| &posed.pieces)
    }

    /// The box of an object that is among the `unposed`, in the space of its vertices.
    pub fn waiting_bounds(&self, slot: u32) -> Option<Aabb> {
        self.objects.get(&slot).filter(|posed| posed.waits && !posed.pieces.is_present).map(|posed| posed.bounds)
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn follow(&mut self, scene: &Snapshot, slot: u32, meshes: &Meshes, store: &mut Store) -> Result<()> {
        let object = scene.object_at(slot).filter(|object| object.is_pickable() && object.is_deformed());
        let now =
            object.and_then(|object| Some((object, scene.mesh_at(object.mesh.slot)?, meshes.get(object.mesh.slot)?)));
        let outdated = |old: &Posed| now.is_none_or(|(object, mesh, _)| (object.mesh.slot, mesh.shaped_at) != old.mesh);
        if self.objects.get(&slot).is_some_and(outdated) {
            self.objects.remove(&slot).into_iter().for_each(|old| store.release(old.pieces));
            self.forget(slot);
        }
        let Some((object, mesh, packed)) = now else { return Ok(()) };
        let posed = match self.objects.entry(slot) {
            std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
            vacant => {
                let (pieces, copies) = (store.allocate_pieces(packed.pieces.list.len())?, Copies::default());
                vacant.or_insert(Posed {
                    palette: None,
                    is_displaced: false,
                    mesh: (object.mesh.slot, mesh.shaped_at),
                    waits: false,
                    bounds: Aabb::EMPTY,
                    pieces,
                    copies,
                })
            }
        };
        // A displacer is given the object's transform, so any edit may change what it does.
        let is_same = posed.palette.as_ref().map(Arc::as_ptr) == object.pose.as_ref().map(Arc::as_ptr);
        let was_displaced = std::mem::replace(&mut posed.is_displaced, object.displacement().is_some());
        posed.palette.clone_from(&object.pose);
        let cannot_wait = posed.waits && object.marks_on(&mesh.mesh).is_some();
        if !is_same || was_displaced || posed.is_displaced || cannot_wait {
            self.forget(slot);
            self.outdate(scene, slot, store);
        }
        Ok(())
    }

    fn forget(&mut self, slot: u32) {
        for slots in [&mut self.unposed, &mut self.due, &mut self.always_due] {
            slots.remove(&slot);
        }
    }

    /// Leaves an object, if it is one of these, with only its box until it is posed again.
    pub fn outdate(&mut self, scene: &Snapshot, slot: u32, store: &mut Store) {
        let Some((posed, object)) = self.objects.get_mut(&slot).zip(scene.object_at(slot)) else { return };
        let mesh = scene.mesh_at(object.mesh.slot).map(|state| &state.mesh);
        let (owned, marks) = (mesh.and_then(Mesh::owned), mesh.and_then(|mesh| object.marks_on(mesh)));
        posed.bounds = owned.map_or(Aabb::EMPTY, |mesh| mesh.deformed_bounds(object));
        posed.waits = owned.is_some() && object.instances.is_none() && marks.is_none();
        posed.show_only_box(store);
        if posed.waits {
            self.unposed.insert(slot);
        } else {
            self.due.insert(slot);
            self.always_due.extend(posed.is_displaced.then_some(slot));
        }
    }

    /// A displacer may give something else at any time, so no encode relies on an earlier one's. An object that the last
    /// encode had no use for gives its memory back. Returns whether anything changed.
    pub fn outdate_displaced(&mut self, store: &mut Store) -> bool {
        for slot in std::mem::take(&mut self.spare).into_values().flatten() {
            let unused = self.objects.get_mut(&slot).filter(|posed| posed.waits && !posed.pieces.is_present);
            unused.into_iter().for_each(|posed| store.empty(&mut posed.pieces));
        }
        for slot in self.displaced.drain(..) {
            if let Some(posed) = self.objects.get_mut(&slot).filter(|posed| posed.waits && posed.is_displaced) {
                posed.show_only_box(store);
                self.spare.entry(posed.mesh).or_default().push(slot);
            }
        }
        !self.spare.is_empty()
    }

    /// Gives an object that has no leaves those of another that is not using them, if there is one.
    fn reuse_spare(&mut self, slot: u32, mesh: MeshVersion) -> Option<()> {
        let spare = self.spare.get_mut(&mesh)?;
        self.objects.get(&slot).filter(|posed| posed.pieces.list.is_empty())?;
        while let Some(other) = spare.pop() {
            if other != slot
                && let [Some(posed), Some(other)] = self.objects.get_disjoint_mut([&slot, &other])
                && other.mesh == mesh
                && !other.pieces.is_present
            {
                posed.pieces.take_from(&mut other.pieces);
                break;
            }
        }
        Some(())
    }

    /// The objects that are to be posed in this frame, wherever its probes go.
    pub fn due(&mut self) -> Vec<u32> {
        self.due.extend(&self.always_due);
        self.due.iter().copied().collect()
    }

    /// Returns whether it was posed, which it cannot be before its mesh has arrived.
    pub fn pose(
        &mut self,
        scene: &Snapshot,
        slot: u32,
        meshes: &mut Meshes,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<bool> {
        let Some(object) = scene.object_at(slot) else { return Ok(false) };
        let packed = meshes.get_mut(object.mesh.slot).filter(|packed| packed.pieces.is_present);
        let Some((state, packed)) = scene.mesh_at(object.mesh.slot).zip(packed) else { return Ok(false) };
        self.reuse_spare(slot, (object.mesh.slot, state.shaped_at));
        let Some(posed) = self.objects.get_mut(&slot) else { return Ok(false) };
        let is_outdated = match posed.waits {
            true if posed.is_displaced => !posed.pieces.is_present,
            true => self.unposed.remove(&slot),
            false => self.due.remove(&slot),
        };
        if !is_outdated {
            return Ok(false);
        }
        self.displaced.extend((posed.waits && posed.is_displaced).then_some(slot));
        if posed.pieces.list.is_empty() {
            posed.allocate(&state.mesh, packed, store, commands)?;
        }
        let needs_full_rigs = posed.is_displaced || state.mesh.owned().is_none();
        if needs_full_rigs {
            packed.add_full_rigs(&state.mesh, store, commands)?;
        }
        posed.pieces.is_present = true;
        store.describe(&posed.pieces);
        posed.copies.run(store, commands);

        let own = write_deformation(slot, object, commands);
        let kernel =
            object.displacement().map_or(Kernel::Pose, |displacement| Kernel::Displace(displacement.displacer));
        for rig in packed.full_rigs.as_ref().filter(|_| needs_full_rigs).unwrap_or(&packed.rigs) {
            let (piece, Posing { joints, joint_count, morphs, morph_count, displacing, .. }) =
                (&posed.pieces.list[rig.piece], own);
            let posing =
                Posing { leaves: piece.tree.data, joints, joint_count, morphs, morph_count, displacing, ..rig.posing };
            let bindings = Bindings {
                page: piece.bindings.vertices,
                vertices: Window::Page(rig.block.page),
                ..Bindings::default()
            };
            store.edits.produce(kernel, bindings, rig.threads, commands.push(&[posing]));
        }
        store.fit(commands, &posed.pieces);
        self.count += 1;
        Ok(true)
    }
}

/// Uploads an object's pose and displacement, and returns a [`Posing`] that has only those.
fn write_deformation(slot: u32, object: &ObjectState, commands: &mut Commands) -> Posing {
    let mut posing = Posing::default();
    if let Some(palette) = &object.pose {
        let joints: Vec<[f32; 12]> = palette.joints.iter().map(glam::Affine3A::to_cols_array).collect();
        let morphs = palette.pose.morph_weights.iter().zip(0..).filter(|(weight, _)| **weight != 0.0);
        let morphs: Vec<[u32; 2]> = morphs.map(|(weight, target)| [target, weight.to_bits()]).collect();
        (posing.joints, posing.joint_count) = (commands.push(&joints), joints.len() as u32);
        (posing.morphs, posing.morph_count) = (commands.push(&morphs), morphs.len() as u32);
    }
    if let Some(displacement) = object.displacement() {
        posing.displacing = commands.push(&[Displacing {
            world_from_local: object.transform.to_matrix().as_mat4().to_cols_array_2d(),
            local_from_offset: displacement.local_from_offset(object.transform.linear).to_cols_array_2d(),
            origin: object.vertex_origin().as_vec3().to_array(),
            parameters: displacement.parameters,
            bound: displacement.bound * TOLERANCE,
            slot,
        }]);
    }
    posing
}

impl Posed {
    fn show_only_box(&mut self, store: &mut Store) {
        for piece in 0..self.pieces.count() as usize {
            store.edits.write_table(self.pieces.address(piece), &[with_bounds(Tree::default(), self.bounds)]);
        }
        self.pieces.is_present = false;
    }

    /// Gives it leaves and trees of its own, cut as its mesh's are.
    fn allocate(&mut self, mesh: &Mesh, packed: &Packed, store: &mut Store, commands: &mut Commands) -> Result<()> {
        let (Self { pieces, copies, .. }, mut writes) = (self, VecDeque::new());
        for rest in &packed.pieces.list {
            let positions = rest.piece.first as usize..(rest.piece.first + rest.piece.count) as usize;
            let size = TreeSize::complete(rest.tree.leaves as usize);
            let (tree, piece, boxes) =
                place_tree(store, mesh, positions.clone(), size, packed.hidden, pieces, &mut writes)?;
            if let Some(host) = mesh.hosted() {
                copies.add_carried(&packed.range(host, positions, &commands.limits), boxes.page, &piece);
            }
            let leaves =
                store.memory.allocate(Pool::Leaves, tree.leaves as usize * rows_per_leaf(mesh.kind) * WIDTH)?;
            pieces.blocks.push(leaves);
            let bindings =
                Bindings { page: Window::Page(boxes.page), vertices: Window::Page(leaves.page), ..Bindings::default() };
            store.add_piece(
                pieces,
                Tree { data: leaves.address, ..tree },
                Piece { format: POSED_LEAVES, ..piece },
                bindings,
            );
        }
        writes.into_iter().for_each(|write| store.edits.write(commands, write));
        Ok(())
    }
}
