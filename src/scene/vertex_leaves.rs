//! The leaves that each vertex of a mesh stands in, which an edit of that vertex has to refit.

use super::{Connectivity, Shape};
use crate::bvh::{VACANT, WIDTH};

#[derive(Debug)]
pub(super) struct VertexLeaves {
    /// Where each vertex's leaves start, and where the last one's end.
    starts: Vec<u32>,
    leaves: Vec<u32>,
}

impl VertexLeaves {
    /// A counting sort.
    pub fn new(shape: &Shape, connectivity: &Connectivity, vertices: usize) -> Self {
        let for_each = |each: &mut dyn FnMut(usize, u32)| {
            let mut last_leaf = vec![VACANT; vertices];
            for position in (0..shape.end).filter(|&position| shape.primitive(position) != VACANT) {
                let leaf = (position / WIDTH) as u32;
                for vertex in connectivity.vertices(shape.primitive(position)).map(|vertex| vertex as usize) {
                    if std::mem::replace(&mut last_leaf[vertex], leaf) != leaf {
                        each(vertex, leaf);
                    }
                }
            }
        };
        let mut starts = vec![0; vertices + 1];
        for_each(&mut |vertex, _| starts[vertex] += 1);
        (1..=vertices).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut leaves = vec![0; starts[vertices] as usize];
        for_each(&mut |vertex, leaf| {
            starts[vertex] -= 1;
            leaves[starts[vertex] as usize] = leaf;
        });
        Self { starts, leaves }
    }

    pub fn of(&self, vertex: u32) -> &[u32] {
        &self.leaves[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    pub fn memory(&self) -> usize {
        size_of::<u32>() * (self.starts.len() + self.leaves.len())
    }
}
