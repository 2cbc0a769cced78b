//! Decides where each mesh asset's triangles are read, and builds the trees.
//!
//! A tree is built when an entity first needs it. A small one is built on the spot. A large one is built on another
//! thread, while the GPU stands in and reads the mesh from Bevy's buffers. For lines and points, which it cannot read
//! there, the last tree stands in.
//!
//! While the GPU's shaders compile, it is the other way round: a mesh that would be the GPU's alone gets a tree for that time.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use raypick::MeshBuilder;

use crate::convert::{Primitives, Rig, SlabLimits};
use crate::mirror::Geometry;
use crate::settings::RaypickSettings;

/// The triangles that one frame may put into trees, of meshes for which the GPU could stand in.
const TRIANGLES_A_FRAME: usize = 8192;
/// How long a mesh must stay the same to be worth a build on another thread.
const QUIET_FRAMES: u32 = 4;

#[derive(Resource, Default)]
pub struct Trees {
    sources: HashMap<AssetId<Mesh>, Source>,
    builds: HashMap<AssetId<Mesh>, Build>,
    triangles_left: usize,
    stands_in: bool,
}

struct Source {
    tree: Tree,
    /// For lines and points: the newest tree of an earlier version.
    earlier: Option<Arc<raypick::Mesh>>,
    rig: Rig,
    is_drawn: bool,
    is_thin: bool,
    with_attributes: bool,
    /// Whether the GPU picker can read the mesh from Bevy's buffers.
    is_in_slab: bool,
    /// Its triangles, if it was copied only to stand in for the GPU.
    stand_in: Option<usize>,
}

enum Tree {
    /// Can be built from the asset.
    Unbuilt,
    /// Can be built from this copy, taken before the render world took the asset's data.
    Copied(Box<MeshBuilder>),
    Built(Arc<raypick::Mesh>),
    /// There is nothing to build from, or another thread is at it.
    Absent,
}

enum Build {
    Due {
        in_frames: u32,
    },
    Running(Task<raypick::Result<raypick::Mesh>>),
    /// Of an earlier version of lines or points. If edits ended it, a mesh that never rests would never get a tree.
    Outdated(Task<raypick::Result<raypick::Mesh>>),
}

impl Build {
    fn of(copy: MeshBuilder) -> Self {
        Self::Running(AsyncComputeTaskPool::get().spawn(async { copy.build() }))
    }
}

impl Trees {
    /// Sets whether meshes are copied although the GPU can read them. When that ends, it names the copies that it drops.
    pub fn stand_in_for_gpu(&mut self, stands_in: bool) -> Vec<AssetId<Mesh>> {
        let mut dropped = Vec::new();
        if std::mem::replace(&mut self.stands_in, stands_in) && !stands_in {
            for (&id, source) in self.sources.iter_mut().filter(|(_, source)| source.stand_in.is_some()) {
                (source.tree, source.stand_in) = (Tree::Absent, None);
                self.builds.remove(&id);
                dropped.push(id);
            }
        }
        dropped
    }

    /// Takes note of a change to an asset, and names the asset if its users need placing again.
    pub fn note(
        &mut self,
        event: AssetEvent<Mesh>,
        assets: &Assets<Mesh>,
        limits: SlabLimits,
        settings: &RaypickSettings,
    ) -> Option<AssetId<Mesh>> {
        let (id, source) = match event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                (id, assets.get(id).and_then(|mesh| Source::new(mesh, limits, settings, self.stands_in)))
            }
            // Bevy goes on drawing a removed mesh for as long as a handle to it is left.
            AssetEvent::Removed { id } if self.sources.get(&id)?.is_drawn => return None,
            AssetEvent::Removed { id } | AssetEvent::Unused { id } => (id, None),
            AssetEvent::LoadedWithDependencies { .. } => return None,
        };
        let (old, build) = (self.sources.remove(&id), self.builds.remove(&id));
        let Some(mut source) = source else { return Some(id) };
        if let Some(old) = old.filter(|old| old.is_thin && source.is_thin && matches!(source.tree, Tree::Unbuilt)) {
            source.earlier = if let Tree::Built(tree) = old.tree { Some(tree) } else { old.earlier };
            if let Some(Build::Running(task) | Build::Outdated(task)) = build {
                self.builds.insert(id, Build::Outdated(task));
            }
        }
        self.sources.insert(id, source);
        Some(id)
    }

    /// Begins a frame: starts the builds that are due, and names the assets whose builds have ended.
    pub fn advance(&mut self, assets: &Assets<Mesh>) -> Vec<AssetId<Mesh>> {
        self.triangles_left = TRIANGLES_A_FRAME;
        let mut ended = Vec::new();
        self.builds.retain(|&id, build| {
            match build {
                Build::Due { in_frames: 0 } => {
                    let Some(copy) = self.sources.get(&id).and_then(|source| source.copy(assets.get(id)?)) else {
                        return false;
                    };
                    *build = Build::of(copy);
                }
                Build::Due { in_frames } => *in_frames -= 1,
                Build::Running(task) => {
                    if let Some((built, source)) = check_ready(task).zip(self.sources.get_mut(&id)) {
                        source.accept(id, built);
                        ended.push(id);
                        return false;
                    }
                }
                Build::Outdated(task) => {
                    if let Some((built, source)) = check_ready(task).zip(self.sources.get_mut(&id)) {
                        source.earlier = built.ok().map(Arc::new);
                        ended.push(id);
                        return false;
                    }
                }
            }
            true
        });
        ended
    }

    /// Where to read a mesh this frame. `None` if it is not loaded, or has nothing that can be read.
    pub fn geometry(&mut self, id: AssetId<Mesh>, assets: &Assets<Mesh>) -> Option<(Geometry, Rig)> {
        let source = self.sources.get_mut(&id)?;
        match std::mem::replace(&mut source.tree, Tree::Absent) {
            Tree::Unbuilt => match assets.get(id).and_then(Primitives::of) {
                Some(_) if matches!(self.builds.get(&id), Some(Build::Outdated(_))) => source.tree = Tree::Unbuilt,
                Some(mesh) if source.is_thin && mesh.count() > self.triangles_left => {
                    self.builds.insert(id, Build::of(mesh.copy(source.with_attributes)));
                }
                Some(mesh) if source.is_in_slab && mesh.count() > self.triangles_left => {
                    self.builds.insert(id, Build::Due { in_frames: QUIET_FRAMES });
                }
                Some(mesh) => {
                    self.triangles_left = self.triangles_left.saturating_sub(mesh.count());
                    source.accept(id, mesh.copy(source.with_attributes).build());
                }
                None => {}
            },
            Tree::Copied(copy) => match self.triangles_left.checked_sub(source.stand_in.unwrap_or(0)) {
                Some(left) => {
                    self.triangles_left = left;
                    source.accept(id, copy.build());
                }
                None => drop(self.builds.insert(id, Build::of(*copy))),
            },
            settled => source.tree = settled,
        }
        match (&source.tree, &source.earlier) {
            (Tree::Built(mesh), _) | (_, Some(mesh)) => Some((Geometry::Tree(mesh.clone()), source.rig)),
            _ => source.is_in_slab.then_some((Geometry::Slab(id), source.rig)),
        }
    }

    pub fn is_thin(&self, id: AssetId<Mesh>) -> bool {
        self.sources.get(&id).is_some_and(|source| source.is_thin)
    }

    pub fn rig(&self, id: AssetId<Mesh>) -> Rig {
        self.sources.get(&id).map(|source| source.rig).unwrap_or_default()
    }

    pub fn built(&self, id: AssetId<Mesh>) -> Option<Arc<raypick::Mesh>> {
        if let Tree::Built(mesh) = &self.sources.get(&id)?.tree { Some(mesh.clone()) } else { None }
    }

    /// A tree for someone who cannot wait, if there is anything to build one from.
    pub fn build_now(&self, id: AssetId<Mesh>, assets: &Assets<Mesh>) -> Option<Arc<raypick::Mesh>> {
        let source = self.sources.get(&id)?;
        let copy = if let Tree::Copied(copy) = &source.tree {
            MeshBuilder::clone(copy)
        } else {
            source.copy(assets.get(id)?)?
        };
        copy.build().inspect_err(|error| warn!("{id} cannot be cast at: {error}")).ok().map(Arc::new)
    }
}

impl Source {
    fn new(mesh: &Mesh, limits: SlabLimits, settings: &RaypickSettings, stands_in: bool) -> Option<Self> {
        let (primitives, with_attributes) = (Primitives::of(mesh)?, settings.attributes);
        let (rig, is_thin) = (primitives.rig(), primitives.is_thin());
        let is_drawn = mesh.asset_usage.contains(RenderAssetUsages::RENDER_WORLD);
        let is_in_slab =
            is_drawn && primitives.is_readable_in_place(limits) && !(rig.has_skin && settings.copy_skinned_meshes);
        let tree = match (mesh.asset_usage == RenderAssetUsages::RENDER_WORLD, is_in_slab) {
            (false, _) => Tree::Unbuilt,
            (true, false) if is_thin && settings.line_tolerance.is_none() => Tree::Absent,
            (true, true) if !stands_in => Tree::Absent,
            (true, _) => Tree::Copied(Box::new(primitives.copy(with_attributes))),
        };
        let stand_in = (is_in_slab && matches!(tree, Tree::Copied(_))).then(|| primitives.count());
        Some(Self { tree, earlier: None, rig, is_drawn, is_thin, with_attributes, is_in_slab, stand_in })
    }

    fn copy(&self, mesh: &Mesh) -> Option<MeshBuilder> {
        Some(Primitives::of(mesh)?.copy(self.with_attributes))
    }

    fn accept(&mut self, id: AssetId<Mesh>, built: raypick::Result<raypick::Mesh>) {
        self.earlier = None;
        match built {
            Ok(mesh) => self.tree = Tree::Built(Arc::new(mesh)),
            Err(error) if self.is_in_slab => warn!("{id} can be picked only on the GPU: {error}"),
            Err(error) => warn!("{id} cannot be picked: {error}"),
        }
    }
}
