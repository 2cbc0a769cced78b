//! obvhs: either of its two trees, over each mesh's triangles and over the instances.

use std::time::Duration;

use glam::Vec3A;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::builder::build_bvh2;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh;
use obvhs::ray::{Ray, RayHit};
use obvhs::triangle::Triangle;
use obvhs::{Boundable, BvhBuildParams};
use rayon::prelude::*;

use crate::instance::{Instance, in_parallel, is_bare_mesh};
use raypick::bench::Result;
use raypick::bench::change::{Change, Edit};
use raypick::bench::contestants::{Contestant, Entry};
use raypick::bench::found::Found;
use raypick::bench::shots::{Grid, Shot};
use raypick::bench::task::Task::{self, *};
use raypick::bench::workload::{Geometry, Workload};

/// Beyond this many triangles in the meshes themselves, the slow build takes a minute.
const MOST_FOR_SLOW_BUILD: usize = 2_000_000;

/// Which tree answers sooner depends on the scene. The binary one builds sooner, and it alone can be refitted.
pub fn entries() -> Vec<Entry> {
    fn entry<T: Tree + 'static>(setting: &'static str, tasks: &'static [Task], params: BvhBuildParams) -> Entry {
        Entry::new("obvhs", setting, tasks, move || Ok(Obvhs::<T>::new(params)))
    }
    fn is_small(workload: &Workload) -> bool {
        workload.meshes.iter().map(|mesh| mesh.triangles().len()).sum::<usize>() <= MOST_FOR_SLOW_BUILD
    }
    let still = &[Pick, PickInside, PickCold, Batch, Memory];
    vec![
        Entry {
            suits: |workload| workload.is_plain() && is_small(workload),
            ..entry::<CwBvh>("CwBvh, slow build", still, BvhBuildParams::slow_build())
        },
        entry::<CwBvh>("CwBvh, medium build", still, BvhBuildParams::medium_build()),
        entry::<Bvh2>("Bvh2, medium build", still, BvhBuildParams::medium_build()),
        entry::<Bvh2>("Bvh2, fastest build", &[Pick, Build, MoveFew, MoveAll, Refit], BvhBuildParams::fastest_build()),
    ]
}

/// What the two trees have in common. A leaf's place is an index into [`order`](Self::order).
trait Tree: Default + Send + Sync {
    fn build(primitives: &[impl Boundable], params: BvhBuildParams) -> Self;
    fn order(&self) -> &[u32];
    fn bounds(&self) -> Aabb;
    fn bytes(&self) -> usize;
    fn nearest(&self, ray: Ray, test: impl FnMut(&Ray, usize) -> f32) -> Option<RayHit>;
    fn as_binary(&mut self) -> Result<&mut Bvh2>;
}

impl Tree for CwBvh {
    fn build(primitives: &[impl Boundable], params: BvhBuildParams) -> Self {
        build_cwbvh(primitives, params, &mut Duration::default())
    }

    fn order(&self) -> &[u32] {
        &self.primitive_indices
    }

    fn bounds(&self) -> Aabb {
        self.total_aabb
    }

    fn bytes(&self) -> usize {
        size_of_val(self.nodes.as_slice()) + size_of_val(self.order())
    }

    #[inline]
    fn nearest(&self, ray: Ray, test: impl FnMut(&Ray, usize) -> f32) -> Option<RayHit> {
        let mut hit = RayHit::none();
        self.ray_traverse(ray, &mut hit, test).then_some(hit)
    }

    fn as_binary(&mut self) -> Result<&mut Bvh2> {
        Err("a CwBvh cannot be refitted".into())
    }
}

impl Tree for Bvh2 {
    fn build(primitives: &[impl Boundable], params: BvhBuildParams) -> Self {
        build_bvh2(primitives, params, &mut Duration::default())
    }

    fn order(&self) -> &[u32] {
        &self.primitive_indices
    }

    fn bounds(&self) -> Aabb {
        *self.nodes[0].aabb()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.nodes.as_slice()) + size_of_val(self.order())
    }

    #[inline]
    fn nearest(&self, ray: Ray, test: impl FnMut(&Ray, usize) -> f32) -> Option<RayHit> {
        let mut hit = RayHit::none();
        self.ray_traverse(ray, &mut hit, test).then_some(hit)
    }

    fn as_binary(&mut self) -> Result<&mut Bvh2> {
        Ok(self)
    }
}

struct Mesh<T> {
    tree: T,
    /// In the tree's order, which spares the walk a look-up.
    triangles: Vec<Triangle>,
    geometry: Geometry,
}

impl<T: Tree> Mesh<T> {
    fn new(geometry: &Geometry, params: BvhBuildParams) -> Self {
        let given: Vec<_> =
            geometry.triangles().par_iter().map(|corners| triangle(&geometry.positions, corners)).collect();
        let tree = T::build(&given, params);
        let triangles = tree.order().par_iter().map(|&index| given[index as usize]).collect();
        Self { tree, triangles, geometry: geometry.clone() }
    }

    #[inline]
    fn nearest(&self, [origin, direction]: [Vec3A; 2], limit: f32) -> Option<RayHit> {
        self.tree.nearest(Ray::new(origin, direction, 0.0, limit), |ray, place| self.triangles[place].intersect(ray))
    }

    fn deform(&mut self, positions: &[[f32; 3]]) -> Result<()> {
        let (tree, corners) = (self.tree.as_binary()?, self.geometry.triangles());
        let moved = tree.primitive_indices.par_iter().map(|&index| triangle(positions, &corners[index as usize]));
        moved.collect_into_vec(&mut self.triangles);
        refit(tree, |place, _| self.triangles[place].aabb());
        Ok(())
    }
}

struct Obvhs<T> {
    params: BvhBuildParams,
    meshes: Vec<Mesh<T>>,
    /// Empty for a bare mesh.
    instances: Vec<Instance>,
    tree: T,
}

impl<T: Tree> Obvhs<T> {
    fn new(params: BvhBuildParams) -> Self {
        Self { params, meshes: Vec::new(), instances: Vec::new(), tree: T::default() }
    }

    fn cast(&self, shot: &Shot) -> Option<Found> {
        let found = |object, mesh: &Mesh<T>, hit: RayHit| Found {
            object,
            primitive: mesh.tree.order()[hit.primitive_id as usize],
            distance: hit.t,
        };
        if self.instances.is_empty() {
            let mesh = &self.meshes[0];
            return Some(found(0, mesh, mesh.nearest([shot.origin, shot.direction], f32::INFINITY)?));
        }
        let mut best = None;
        self.tree.nearest(Ray::new_inf(shot.origin, shot.direction), |ray, place| {
            let object = self.tree.order()[place];
            let instance = &self.instances[object as usize];
            let mesh = &self.meshes[instance.mesh];
            let Some(hit) = mesh.nearest(instance.localize(shot), ray.tmax) else { return f32::INFINITY };
            best = Some((object, mesh, hit));
            hit.t
        });
        best.map(|(object, mesh, hit)| found(object, mesh, hit))
    }
}

impl<T: Tree> Contestant for Obvhs<T> {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.meshes = workload.meshes.par_iter().map(|geometry| Mesh::new(geometry, self.params)).collect();
        if !is_bare_mesh(workload) {
            let bounds: Vec<_> = self.meshes.iter().map(|mesh| mesh.tree.bounds()).map(|b| [b.min, b.max]).collect();
            self.instances = workload.objects.iter().map(|object| Instance::new(object, bounds[object.mesh])).collect();
            // An instance costs far more to test than a box, so each gets a leaf.
            let params = BvhBuildParams { max_prims_per_leaf: 1, ..self.params };
            self.tree = T::build(&self.instances.iter().map(aabb).collect::<Vec<_>>(), params);
        }
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        *self = Self::new(self.params);
        Ok(())
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.cast(shot))
    }

    fn batch(&mut self, grid: &Grid) -> Result<Vec<Option<Found>>> {
        Ok(in_parallel(grid, |shot| self.cast(shot)))
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        let moves = match &change.edit {
            Edit::Move(moves) => moves,
            Edit::Dab { .. } => return Err("it has no brush".into()),
            Edit::Deform(positions) => return self.meshes[0].deform(positions),
        };
        for &(object, translation) in moves {
            self.instances[object as usize].translation = translation.into();
        }
        let tree = self.tree.as_binary()?;
        if moves.len() * 10 >= self.instances.len() {
            refit(tree, |_, object| aabb(&self.instances[object]));
            return Ok(());
        }
        tree.init_parents_if_uninit();
        tree.init_primitives_to_nodes_if_uninit();
        for &(object, _) in moves {
            tree.resize_node(
                tree.primitives_to_nodes[object as usize] as usize,
                aabb(&self.instances[object as usize]),
            );
        }
        Ok(())
    }

    fn memory(&self) -> u64 {
        let meshes: usize = self.meshes.iter().map(|mesh| mesh.tree.bytes() + size_of_val(&mesh.triangles[..])).sum();
        (meshes + self.tree.bytes() + size_of_val(self.instances.as_slice())) as u64
    }
}

/// `bounds` takes a primitive's place and its index. Each leaf holds one, as the fastest build leaves them.
fn refit(tree: &mut Bvh2, bounds: impl Fn(usize, usize) -> Aabb + Sync) {
    if !tree.children_are_ordered_after_parents {
        tree.reorder_in_stack_traversal_order();
    }
    tree.nodes.par_iter_mut().with_min_len(4096).filter(|node| node.is_leaf()).for_each(|leaf| {
        let place = leaf.first_index as usize;
        leaf.set_aabb(bounds(place, tree.primitive_indices[place] as usize));
    });
    tree.refit_all();
}

fn triangle(positions: &[[f32; 3]], corners: &[u32; 3]) -> Triangle {
    let [v0, v1, v2] = corners.map(|vertex| positions[vertex as usize].into());
    Triangle { v0, v1, v2 }
}

fn aabb(instance: &Instance) -> Aabb {
    let [min, max] = instance.bounds();
    Aabb::new(min, max)
}
