//! Which objects use each mesh, so that a reshaped mesh finds them without a scan.

use crate::bvh::VACANT;

#[derive(Clone, Debug, Default)]
pub(super) struct Users {
    of_mesh: Vec<Vec<u32>>,
    /// For each object slot: its mesh or [`VACANT`], and its place in that mesh's list.
    places: Vec<(u32, u32)>,
    /// For each object slot, whether it is posed or in a host buffer.
    posed_or_hosted: Vec<bool>,
}

impl Users {
    pub fn of(&self, mesh: u32) -> &[u32] {
        self.of_mesh.get(mesh as usize).map_or(&[], Vec::as_slice)
    }

    pub fn memory(&self) -> usize {
        size_of::<u32>() * (self.of_mesh.iter().map(Vec::capacity).sum::<usize>() + 2 * self.places.capacity())
    }

    /// Returns what it was before.
    #[inline]
    pub fn mark_posed_or_hosted(&mut self, object: u32, posed_or_hosted: bool) -> bool {
        std::mem::replace(&mut self.posed_or_hosted[object as usize], posed_or_hosted)
    }

    #[inline]
    pub fn set(&mut self, object: u32, mesh: u32) {
        if self.places.len() <= object as usize {
            self.places.resize(object as usize + 1, (VACANT, 0));
            self.posed_or_hosted.resize(object as usize + 1, false);
        }
        let (old_mesh, place) = self.places[object as usize];
        if old_mesh == mesh {
            return;
        }
        if let Some(list) = self.of_mesh.get_mut(old_mesh as usize) {
            list.swap_remove(place as usize);
            if let Some(&moved) = list.get(place as usize) {
                self.places[moved as usize].1 = place;
            }
        }
        self.places[object as usize].0 = mesh;
        if mesh != VACANT {
            self.of_mesh.resize_with(self.of_mesh.len().max(mesh as usize + 1), Vec::new);
            self.places[object as usize].1 = self.of_mesh[mesh as usize].len() as u32;
            self.of_mesh[mesh as usize].push(object);
        }
    }
}
