//! Builds a complete tree: one whose nodes are all full, but for the last of each level.
//!
//! The children of node `i` of a level are the nodes `8i..8i + 8` of the level below, so all its quality lies in the
//! order of its items. A shader can build the same tree over them.

use glam::Vec3A;

use super::{Link, Node, Tree, VACANT, WIDTH};
use crate::math::Aabb;
use crate::parallel;

/// Below this, a second thread costs more than it saves.
const PARALLEL_ITEMS: usize = 1 << 13;

/// Something to be placed in a tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    centre: [f32; 3],
    id: u32,
}

impl Item {
    #[inline]
    pub fn new(id: u32, bounds: Aabb) -> Self {
        let centre = bounds.centre();
        Self { centre: if centre.is_finite() { centre.into() } else { [0.0; 3] }, id }
    }
}

/// The levels of a complete tree over this many leaves. No tree over them has fewer.
pub(crate) fn height_for(leaves: usize) -> usize {
    (leaves.max(2) - 1).ilog(WIDTH) as usize + 1
}

pub(super) fn by_median(items: &mut [Item]) -> (Tree, Vec<[u32; WIDTH]>) {
    sort(items);
    let ids = |leaf: &[Item]| std::array::from_fn(|lane| leaf.get(lane).map_or(VACANT, |item| item.id));
    (Tree::complete(items.len().div_ceil(WIDTH)), items.chunks(WIDTH).map(ids).collect())
}

/// Each step parts the items along their longest axis at a power of two, so that no node straddles the cut.
fn sort(items: &mut [Item]) {
    if items.len() <= WIDTH {
        return;
    }
    let (min, max) = items
        .iter()
        .fold((Vec3A::MAX, Vec3A::MIN), |(min, max), item| (min.min(item.centre.into()), max.max(item.centre.into())));
    let (axis, cut) = ((max - min).max_position(), items.len().next_power_of_two() / 2);
    items.select_nth_unstable_by(cut, |a, b| a.centre[axis].total_cmp(&b.centre[axis]));

    let worth_a_thread = items.len() > PARALLEL_ITEMS;
    let (low, high) = items.split_at_mut(cut);
    if worth_a_thread {
        parallel::join(|| sort(low), || sort(high));
    } else {
        sort(low);
        sort(high);
    }
}

impl Tree {
    /// A complete tree of empty boxes.
    pub fn complete(leaves: usize) -> Self {
        let height = height_for(leaves);
        let mut nodes = Vec::with_capacity(leaves / (WIDTH - 1) + height);
        for level in (0..height).rev() {
            let leaves_a_child = WIDTH.pow(level as u32);
            let children = leaves.div_ceil(leaves_a_child);
            let count = children.div_ceil(WIDTH).max(1);
            let next_level = nodes.len() + count;
            nodes.extend((0..count).map(|index| {
                let own = index * WIDTH..children.min((index + 1) * WIDTH);
                let mut node = Node::over(own.start * leaves_a_child..leaves.min(own.end * leaves_a_child));
                for (link, child) in node.links.iter_mut().zip(own) {
                    *link = if level == 0 { Link::to_leaf(child) } else { Link::to_node(next_level + child) };
                }
                node
            }));
        }
        Self { nodes: nodes.into(), height }
    }
}
