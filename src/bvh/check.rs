//! Checks all that walks take for granted of a tree, and holds each way to build one to it.

use fastrand::Rng;
use glam::{DVec3, Vec3};

use super::*;
use crate::math::Aabb;

impl Tree {
    /// Panics unless the tree is sound and its boxes are tight around these leaves. Returns its height.
    pub(crate) fn check(&self, leaves: &[Aabb]) -> usize {
        let (height, end) = self.check_under(self.root(), 0, leaves);
        assert!(height == self.height && height <= MOST_HEIGHT, "the tree is {height} high, and says {}", self.height);
        assert!(leaves.iter().skip(end).all(|leaf| leaf.is_empty()), "leaves from {end} on cannot be reached");
        height
    }

    /// Returns the height of a subtree that should start at the leaf `first`, and the leaf after its last.
    fn check_under(&self, link: Link, first: usize, leaves: &[Aabb]) -> (usize, usize) {
        assert_eq!(self.leaves_under(link).start, first, "the leaves under {link:?} are out of order");
        let Subtree::Node(node) = self.follow(link) else { return (0, first + 1) };
        let (mut height, mut end) = (0, first);
        for (lane, child) in node.links.into_iter().enumerate() {
            let bounds = match self.follow(child) {
                _ if lane >= node.children().count() => {
                    assert_eq!((child, node.boxes.get(lane)), (Link::UNUSED, Aabb::EMPTY), "{link:?} has a gap");
                    continue;
                }
                Subtree::Node(below) => {
                    assert!(std::ptr::from_ref(node) < below, "{child:?} stands before its parent");
                    below.boxes.bounds()
                }
                Subtree::Leaf(leaf) => leaves.get(leaf).copied().unwrap_or(Aabb::EMPTY),
            };
            assert_eq!(node.boxes.get(lane), bounds, "the box of {child:?} is stale");
            let below = self.check_under(child, end, leaves);
            (height, end) = (height.max(below.0), below.1);
        }
        assert_eq!(self.leaves_under(link).end, end, "{link:?} has other leaves than its children");
        (height + 1, end)
    }
}

impl Group {
    /// Panics unless the subtree under a node is sound, and its boxes are tight. Returns its height and its items.
    fn check_under(&self, node: usize, bounds_of: &impl Fn(u32) -> Aabb) -> (u32, usize) {
        let (mut height, mut items) = (1, 0);
        for lane in (node * WIDTH) as u32..((node + 1) * WIDTH) as u32 {
            let bounds = match self.link_in(lane) {
                Link::UNUSED => Aabb::EMPTY,
                link if link.is_leaf() => {
                    items += 1;
                    bounds_of(self.items[link.index()])
                }
                link => {
                    let below = self.check_under(link.index(), bounds_of);
                    assert!(self.nodes[link.index()].parent == lane && below.1 > 0, "{link:?} is astray");
                    (height, items) = (height.max(below.0 + 1), items + below.1);
                    self.tree.nodes[link.index()].boxes.bounds()
                }
            };
            assert_eq!(self.bounds_in(lane), bounds, "the box in lane {lane} is stale");
        }
        assert_eq!(self.nodes[node].height, height, "the height of node {node}");
        (height, items)
    }

    fn check(&self, bounds_of: &impl Fn(u32) -> Aabb) {
        assert_eq!(self.check_under(0, bounds_of), (self.tree.height as u32, self.count()));
        assert!(self.bounds == self.tree.bounds() && self.tree.height <= MOST_HEIGHT);
        assert!(self.items.len() <= self.capacity.leaves && self.tree.nodes.len() <= self.capacity.nodes);
    }
}

fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

fn cube(corner: Vec3, side: f32) -> Aabb {
    Aabb { min: corner, max: corner + side }
}

/// Sets of boxes that are kind to no build.
fn awkward_sets(count: usize) -> Vec<(&'static str, Vec<Aabb>)> {
    let rng = &mut Rng::with_seed(count as u64);
    let mut set = |each: &dyn Fn(&mut Rng, f32) -> Aabb| (0..count).map(|i| each(rng, i as f32)).collect();
    vec![
        ("even", set(&|rng, _| cube(point(rng), 0.01))),
        ("uneven", set(&|rng, _| cube(point(rng).powf(5.0), rng.f32().powi(20)))),
        ("coincident", set(&|_, _| cube(Vec3::ONE, 1.0))),
        ("one point", set(&|_, _| cube(Vec3::ZERO, 0.0))),
        ("collinear", set(&|_, i| cube(Vec3::X * i, 0.0))),
        ("nested", set(&|_, i| cube(Vec3::ZERO, 0.7_f32.powf(i % 200.0)))),
        ("ever closer", set(&|_, i| cube(Vec3::splat(1e37 * 0.5_f32.powf(i % 240.0)), 0.0))),
        ("vast", set(&|rng, _| cube((point(rng) * 2.0 - 1.0) * 3e38, 1e37))),
        ("denormal", set(&|rng, _| cube(point(rng) * 1e-41, 1e-43))),
    ]
}

fn build(boxes: &[Aabb]) -> (Tree, Vec<[u32; WIDTH]>) {
    Build::SurfaceArea.tree(boxes.len(), |id| boxes[id])
}

/// Fits a new tree to its boxes, and returns the boxes of its leaves.
fn fit(tree: &mut Tree, leaves: &[[u32; WIDTH]], boxes: &[Aabb]) -> Vec<Aabb> {
    let bounds = |ids: &[u32; WIDTH]| ids.iter().filter_map(|&id| boxes.get(id as usize).copied()).collect();
    let bounds: Vec<Aabb> = leaves.iter().map(bounds).collect();
    tree.refit(|leaf| bounds[leaf]);
    bounds
}

#[test]
fn both_builds_hold_each_box_once_in_a_low_tree() {
    for count in [0, 1, 8, 9, 17, 64, 65, 513, 20_000] {
        for (name, boxes) in awkward_sets(count) {
            for (build, spare_levels) in [(Build::SurfaceArea, 3), (Build::Complete, 0)] {
                let (mut tree, leaves) = build.tree(count, |id| boxes[id]);
                let bounds = fit(&mut tree, &leaves, &boxes);
                let most_height = height_for(count.div_ceil(WIDTH)) + spare_levels;
                assert!(tree.check(&bounds) <= most_height, "{count} {name}");

                let ids = leaves.iter().flat_map(|leaf| leaf.iter().take_while(|&&id| id != VACANT));
                let mut ids: Vec<u32> = ids.copied().collect();
                ids.sort_unstable();
                assert!(ids.into_iter().eq(0..count as u32), "{count} {name}");
                assert!(leaves.iter().all(|leaf| leaf[0] != VACANT), "{count} {name}");
            }
        }
    }
}

#[test]
fn a_slice_is_a_tree_over_its_own_leaves() {
    let rng = &mut Rng::with_seed(2);
    for (name, boxes) in awkward_sets(3000) {
        let (mut tree, leaves) = build(&boxes);
        let bounds = fit(&mut tree, &leaves, &boxes);
        for length in [1, 2, 8, 64, 200, leaves.len()] {
            let first = rng.usize(..=leaves.len() - length);
            let slice = tree.slice(first..first + length);
            assert!(slice.check(&bounds[first..first + length]) <= tree.height(), "{name}");
            assert!(slice.leaves_under(slice.root()) == (0..length) && slice.nodes().len() <= length, "{name}");
        }
    }
}

#[test]
fn even_boxes_fill_their_leaves_and_nodes() {
    let (tree, leaves) = build(&awkward_sets(20_000)[0].1);
    // A leaf of triangles takes 320 bytes. Indices and vertices take another 18 a triangle, of the 70 that a mesh may.
    assert!(320 * leaves.len() + tree.memory() <= 52 * 20_000, "{} leaves, {} nodes", leaves.len(), tree.nodes().len());
}

#[cfg(feature = "parallel")]
#[test]
fn the_number_of_threads_does_not_change_the_tree() {
    let boxes = &awkward_sets(20_000)[1].1;
    let [one, four] = [1, 4].map(|threads| {
        let (tree, leaves) =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| build(boxes));
        (bytemuck::cast_slice::<_, u32>(tree.nodes()).to_vec(), leaves)
    });
    assert!(one == four);
}

/// Cubes of side 0.01.
impl Located for Vec<Option<DVec3>> {
    fn centre(&self, item: u32) -> DVec3 {
        self[item as usize].unwrap_or_default()
    }

    fn bounds(&self, item: u32, anchor: DVec3) -> Aabb {
        self[item as usize].map_or(Aabb::EMPTY, |centre| Aabb::enclosing(centre - anchor, DVec3::splat(0.005)))
    }
}

/// Tells a forest of the items that were edited.
fn follow(forest: &mut Forest, world: &Vec<Option<DVec3>>, edited: &[u32]) {
    let edit = |&item: &u32| (item, world.bounds(item, forest.anchor_of(item).unwrap_or_default()));
    let edits: Vec<_> = edited.iter().map(edit).collect();
    forest.begin();
    forest.set_each(&edits, |&edit| edit);
    forest.commit(world, false);
}

fn check_forest(forest: &Forest, world: &Vec<Option<DVec3>>) {
    for (index, group) in forest.groups().iter().enumerate() {
        group.check(&|item| world.bounds(item, group.anchor));
        for (leaf, &item) in group.items.iter().enumerate().filter(|(_, item)| **item != VACANT) {
            assert_eq!(forest.find(item), Some((index, leaf, world.bounds(item, group.anchor))));
        }
    }
    assert!((0..).zip(world).all(|(item, centre)| forest.find(item).is_some() == centre.is_some()));
}

#[test]
fn a_forest_stays_sound_and_small_through_edits() {
    for (build, most) in [(Build::SurfaceArea, 1000), (Build::SurfaceArea, 64), (Build::Complete, 1000)] {
        let (rng, mut world, mut forest) = (&mut Rng::with_seed(1), vec![None; 700], Forest::new(build, most));
        for _ in 0..600 {
            let edited: Vec<u32> = (0..10).map(|_| rng.u32(..700)).collect();
            for &item in &edited {
                let (old, step): (Option<DVec3>, _) = (world[item as usize], point(rng).as_dvec3());
                world[item as usize] = match rng.u8(..6) {
                    0 => None,
                    1 => Some(step + 1e9),
                    2 => old.map(|old| old + step * 0.01),
                    _ => Some(step),
                };
            }
            follow(&mut forest, &world, &edited);
            check_forest(&forest, &world);
            assert!(forest.groups().iter().all(|group| group.capacity.leaves.max(group.capacity.nodes) <= most));
            assert!(forest.groups().len() <= 6 + 2 * 700 / most, "{} groups", forest.groups().len());
        }
    }
}

/// Each item respawns three times: anywhere, at a point that travels, or all in one spot.
#[test]
fn items_that_respawn_never_cause_a_build_and_leave_the_tree_good() {
    let places: [fn(DVec3, f64) -> DVec3; 3] =
        [|random, _| random, |random, frame| random * 0.3 + DVec3::X * frame / 50.0, |_, _| DVec3::splat(3.0)];
    let cost = |forest: &Forest| {
        let nodes = forest.groups().iter().flat_map(|group| {
            let used = (0..group.nodes.len()).filter(|&node| node == 0 || group.nodes[node].parent != VACANT);
            used.map(|node| group.tree.nodes[node].boxes.bounds().area())
        });
        nodes.sum::<f64>()
    };
    let built = |world: &Vec<_>| {
        let mut forest = Forest::new(Build::SurfaceArea, 1 << 20);
        follow(&mut forest, world, &Vec::from_iter(0..world.len() as u32));
        forest
    };
    for (kind, place) in places.into_iter().enumerate() {
        let rng = &mut Rng::with_seed(3);
        let mut world: Vec<_> = (0..20_000).map(|_| Some(point(rng).as_dvec3())).collect();
        let (mut forest, mut worst) = (built(&world), 1.0_f64);
        for frame in 0..600 {
            let edited: Vec<u32> = (0..100).map(|_| rng.u32(..20_000)).collect();
            edited.iter().for_each(|&item| world[item as usize] = Some(place(point(rng).as_dvec3(), frame.into())));
            follow(&mut forest, &world, &edited);
            let ids = forest.groups().iter().map(|group| group.id);
            assert!(ids.eq(0..forest.groups().len() as u64) && forest.groups().len() <= 3, "{kind}: frame {frame}");
            if frame % 100 == 99 {
                check_forest(&forest, &world);
                worst = worst.max(cost(&forest) / cost(&built(&world)));
            }
        }
        // In one spot all nodes have one area, and those that come of splits are half full.
        assert!(worst <= [1.5, 1.75, 2.5][kind], "{kind}: its nodes have {worst} times the area of a new tree's");
    }
}

#[test]
#[should_panic(expected = "is stale")]
fn the_checker_sees_a_leaf_that_has_left_its_box() {
    let boxes = &awkward_sets(1000)[0].1;
    let (mut tree, leaves) = build(boxes);
    let mut bounds = fit(&mut tree, &leaves, boxes);
    bounds[50].max.x += 0.1;
    tree.check(&bounds);
}
