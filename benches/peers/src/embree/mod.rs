//! Embree, through its C interface. It reads the workload's own vertices and indices, with no copy.

mod closest;
mod ffi;
mod filter;

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicIsize, Ordering};

use ffi::*;
use rayon::prelude::*;

use crate::instance::{baked, in_parallel, is_bare_mesh};
use raypick::bench::Result;
use raypick::bench::change::{Change, Edit};
use raypick::bench::contestants::{Contestant, Entry};
use raypick::bench::found::Found;
use raypick::bench::shots::{Grid, Shot};
use raypick::bench::task::Task::{self, *};
use raypick::bench::workload::{Geometry, Workload};

/// Under the name `embree`, `build` and `memory` are for the default quality only.
pub fn entries() -> Vec<Entry> {
    let entry = |name, tasks: &'static [Task], setting| Entry {
        suits: Workload::is_plain_but_for_cutouts,
        ..Entry::new("embree", name, tasks, move || Embree::new(setting))
    };
    let default = Setting { quality: QUALITY_MEDIUM, flags: 0, as_array: false, packets: false, is_baked: false };
    let array = Setting { as_array: true, ..default };
    vec![
        entry("default quality", &[Pick, PickInside, PickCold, Batch, Build, Memory], default),
        Entry {
            suits: |workload| workload.is_plain_but_for_cutouts() && !is_bare_mesh(workload),
            ..entry("default quality, instance array", &[Pick, PickInside, PickCold, Build, Memory], array)
        },
        entry(
            "high quality, packets",
            &[Pick, PickInside, PickCold, Batch],
            Setting { quality: QUALITY_HIGH, packets: true, ..default },
        ),
        Entry {
            suits: |workload| workload.is_plain() && workload.tasks.iter().any(|task| matches!(task, MoveAll | Refit)),
            ..entry(
                "dynamic",
                &[Pick, MoveFew, MoveAll, Refit],
                Setting { quality: QUALITY_LOW, flags: SCENE_DYNAMIC, ..array },
            )
        },
        entry("one mesh in world space", &[Closest], Setting { is_baked: true, ..default }),
        Entry {
            name: "embree-robust",
            ..entry("", &[Pick, PickInside, Batch, Build, Memory], Setting { flags: SCENE_ROBUST, ..default })
        },
        Entry {
            name: "embree-fast",
            ..entry("", &[Pick, PickInside, Batch, Build, Memory], Setting { quality: QUALITY_LOW, ..default })
        },
    ]
}

#[derive(Clone, Copy)]
struct Setting {
    quality: u32,
    /// In a dynamic scene meshes are refitted, and only the upper tree is built anew.
    flags: u32,
    /// One instance array, instead of a geometry for each instance.
    as_array: bool,
    /// Batches go eight rays at a time.
    packets: bool,
    /// The whole scene is one mesh in world space.
    is_baked: bool,
}

struct Embree {
    setting: Setting,
    device: Handle,
    /// The bytes that the device holds. It is boxed because the device keeps its address.
    allocated: Box<AtomicIsize>,
    /// One for each mesh and then, unless the mesh is bare, one for the instances. Rays go to the last.
    scenes: Vec<Handle>,
    // Embree reads these three in place, so they stay where they are for as long as `scenes` does.
    meshes: Vec<Geometry>,
    mesh_of_instance: Vec<u32>,
    transforms: Vec<[f32; 12]>,
}

impl Embree {
    fn new(setting: Setting) -> Result<Self> {
        let config = CString::new(format!("threads={}", rayon::current_num_threads()))?;
        let allocated = Box::new(AtomicIsize::new(0));
        // SAFETY: the string ends in a nul, and `Drop` releases the device before the counter goes.
        let device = unsafe {
            let device = rtcNewDevice(config.as_ptr());
            if device.0.is_null() {
                return Err("Embree has no device for this processor".into());
            }
            rtcSetDeviceMemoryMonitorFunction(device, count_bytes, (&raw const *allocated).cast_mut().cast());
            device
        };
        let (scenes, meshes, mesh_of_instance, transforms) = Default::default();
        Ok(Self { setting, device, allocated, scenes, meshes, mesh_of_instance, transforms })
    }

    /// Commits a scene of these geometries, and hands them over to it.
    fn scene(&self, quality: u32, geometries: impl Iterator<Item = Handle>) -> Handle {
        // SAFETY: the device is live, and each geometry is new and complete.
        unsafe {
            let scene = rtcNewScene(self.device);
            rtcSetSceneBuildQuality(scene, quality);
            rtcSetSceneFlags(scene, if quality == self.setting.quality { self.setting.flags } else { 0 });
            for geometry in geometries {
                rtcCommitGeometry(geometry);
                rtcAttachGeometry(scene, geometry);
                rtcReleaseGeometry(geometry);
            }
            rtcCommitScene(scene);
            scene
        }
    }

    fn triangles(&self, mesh: &Geometry, quality: u32) -> Handle {
        // SAFETY: `self.meshes` keeps the mesh in place, and `Vertices` has the padding that Embree reads past their end.
        unsafe {
            let geometry = rtcNewGeometry(self.device, GEOMETRY_TRIANGLE);
            let refits = quality == QUALITY_LOW && self.setting.flags == SCENE_DYNAMIC;
            rtcSetGeometryBuildQuality(geometry, if refits { QUALITY_REFIT } else { quality });
            share(geometry, BUFFER_VERTEX, FORMAT_FLOAT3, &mesh.positions);
            share(geometry, BUFFER_INDEX, FORMAT_UINT3, mesh.triangles());
            if mesh.cutout.is_some() {
                rtcSetGeometryUserData(geometry, std::ptr::from_ref(mesh).cast());
                rtcSetGeometryIntersectFilterFunction(geometry, filter::drop_clear_hits);
            }
            geometry
        }
    }

    fn instance(&self, index: usize) -> Handle {
        // SAFETY: the meshes' scenes are live, and Embree copies the matrix.
        unsafe {
            let geometry = rtcNewGeometry(self.device, GEOMETRY_INSTANCE);
            rtcSetGeometryInstancedScene(geometry, self.scenes[self.mesh_of_instance[index] as usize]);
            rtcSetGeometryTransform(geometry, 0, FORMAT_FLOAT3X4_COLUMN_MAJOR, self.transforms[index].as_ptr());
            geometry
        }
    }

    fn instance_array(&self) -> Handle {
        // SAFETY: the meshes' scenes are live, and `self` keeps both buffers, with room after the transforms.
        unsafe {
            let geometry = rtcNewGeometry(self.device, GEOMETRY_INSTANCE_ARRAY);
            rtcSetGeometryBuildQuality(geometry, self.setting.quality);
            rtcSetGeometryInstancedScenes(geometry, self.scenes.as_ptr(), self.scenes.len());
            share(geometry, BUFFER_INDEX, FORMAT_UINT, &self.mesh_of_instance);
            share(geometry, BUFFER_TRANSFORM, FORMAT_FLOAT3X4_COLUMN_MAJOR, &self.transforms);
            geometry
        }
    }

    fn top(&self) -> Handle {
        self.scenes[self.scenes.len() - 1]
    }

    fn status(&self) -> Result<()> {
        // SAFETY: the device is live.
        match unsafe { rtcGetDeviceError(self.device) } {
            0 => Ok(()),
            code => Err(format!("Embree failed with error {code}").into()),
        }
    }

    #[inline]
    fn cast(&self, shot: &Shot) -> Option<Found> {
        let mut ray = rays(std::array::from_ref(shot));
        // SAFETY: the scene is committed, and the ray has Embree's layout.
        unsafe { rtcIntersect1(self.top(), &mut ray, null_mut()) };
        self.found(&ray, 0)
    }

    fn cast_packet(&self, shots: &[Shot; 8]) -> [Option<Found>; 8] {
        let mut rays = rays(shots);
        let mut arguments = IntersectArguments {
            flags: QUERY_COHERENT,
            feature_mask: u32::MAX,
            context_and_callbacks: [null_mut(); 3],
        };
        // SAFETY: the scene is committed, and all three structures have Embree's layout and alignment.
        unsafe { rtcIntersect8(&Valid8([-1; 8]), self.top(), &mut rays, &mut arguments) };
        std::array::from_fn(|lane| self.found(&rays, lane))
    }

    #[inline]
    fn found<const LANES: usize>(&self, rays: &RayHit<LANES>, lane: usize) -> Option<Found> {
        let instance = if self.setting.as_array { rays.instance_in_array[lane] } else { rays.instance[lane] };
        let object = if self.transforms.is_empty() { 0 } else { instance };
        (rays.geometry[lane] != INVALID_ID).then_some(Found {
            object,
            primitive: rays.primitive[lane],
            distance: rays.far[lane],
        })
    }
}

impl Contestant for Embree {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        let (is_bare, Setting { quality, flags, as_array, is_baked, .. }) =
            (self.setting.is_baked || is_bare_mesh(workload), self.setting);
        // Meshes under moving instances never change themselves.
        let mesh_quality = if is_bare || flags != SCENE_DYNAMIC { quality } else { QUALITY_MEDIUM };
        self.meshes = if is_baked { vec![baked(workload)] } else { workload.meshes.clone() };
        let scene = |mesh| self.scene(mesh_quality, std::iter::once(self.triangles(mesh, mesh_quality)));
        self.scenes = self.meshes.iter().map(scene).collect();
        if !is_bare {
            self.mesh_of_instance = workload.objects.iter().map(|object| object.mesh as u32).collect();
            self.transforms = Vec::with_capacity(workload.objects.len() + 1);
            self.transforms.extend(workload.objects.iter().map(|object| object.world_from_local.to_cols_array()));
            let top = match as_array {
                true => self.scene(quality, std::iter::once(self.instance_array())),
                false => self.scene(quality, (0..self.transforms.len()).map(|index| self.instance(index))),
            };
            self.scenes.push(top);
        }
        self.status()
    }

    fn unload(&mut self) -> Result<()> {
        // SAFETY: each scene is live, and is forgotten here.
        self.scenes.drain(..).for_each(|scene| unsafe { rtcReleaseScene(scene) });
        (self.meshes, self.mesh_of_instance, self.transforms) = Default::default();
        Ok(())
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.cast(shot))
    }

    fn closest(&mut self, shot: &Shot) -> Result<Option<Found>> {
        // SAFETY: only the baked setting is asked, and `load` has committed its one mesh.
        Ok(unsafe { closest::closest(self.top(), &self.meshes[0], shot) })
    }

    fn batch(&mut self, grid: &Grid) -> Result<Vec<Option<Found>>> {
        if !self.setting.packets {
            return Ok(in_parallel(grid, |shot| self.cast(shot)));
        }
        let packets = grid.shots.as_chunks().0.par_iter().with_min_len(32).map(|shots| self.cast_packet(shots));
        Ok(packets.collect::<Vec<_>>().into_flattened())
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        // SAFETY: the dynamic setting's top scene has one geometry: the bare mesh or the instance array. New positions
        // are kept in `self.meshes`, and the old ones are not read again.
        unsafe {
            let geometry = rtcGetGeometry(self.top(), 0);
            match &change.edit {
                Edit::Move(moves) => {
                    for &(object, translation) in moves {
                        translation.write_to_slice(&mut self.transforms[object as usize][9..]);
                    }
                    rtcUpdateGeometryBuffer(geometry, BUFFER_TRANSFORM, 0);
                }
                Edit::Dab { .. } => return Err("it has no brush".into()),
                Edit::Deform(positions) => {
                    self.meshes[0].positions = positions.clone();
                    share(geometry, BUFFER_VERTEX, FORMAT_FLOAT3, positions);
                    rtcUpdateGeometryBuffer(geometry, BUFFER_VERTEX, 0);
                }
            }
            rtcCommitGeometry(geometry);
            rtcCommitScene(self.top());
        }
        self.status()
    }

    fn memory(&self) -> u64 {
        let meshes = self.meshes.iter().map(|mesh| size_of_val(&mesh.positions[..]) + size_of_val(&mesh.indices[..]));
        let instances = size_of_val(&self.transforms[..]) + size_of_val(&self.mesh_of_instance[..]);
        (meshes.sum::<usize>() + instances).saturating_add_signed(self.allocated.load(Ordering::Relaxed)) as u64
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        let _ = self.unload();
        // SAFETY: nothing uses the device any more.
        unsafe { rtcReleaseDevice(self.device) };
    }
}

#[inline]
fn rays<const LANES: usize>(shots: &[Shot; LANES]) -> RayHit<LANES> {
    RayHit {
        origin: [0, 1, 2].map(|axis| shots.each_ref().map(|shot| shot.origin[axis])),
        near: [0.0; LANES],
        direction: [0, 1, 2].map(|axis| shots.each_ref().map(|shot| shot.direction[axis])),
        time: [0.0; LANES],
        far: [f32::INFINITY; LANES],
        mask: [u32::MAX; LANES],
        id: [0; LANES],
        flags: [0; LANES],
        normal: [[0.0; LANES]; 3],
        uv: [[0.0; LANES]; 2],
        primitive: [INVALID_ID; LANES],
        geometry: [INVALID_ID; LANES],
        instance: [INVALID_ID; LANES],
        instance_in_array: [INVALID_ID; LANES],
    }
}

/// # Safety
/// The geometry must be live, and the items must have that format and outlive their use by it.
unsafe fn share<T>(geometry: Handle, kind: u32, format: u32, items: &[T]) {
    // SAFETY: the caller's promise.
    unsafe {
        rtcSetSharedGeometryBuffer(geometry, kind, 0, format, items.as_ptr().cast(), 0, size_of::<T>(), items.len())
    }
}

/// # Safety
/// `counter` must point to a live `AtomicIsize`.
unsafe extern "C" fn count_bytes(counter: *mut c_void, bytes: isize, _post: bool) -> bool {
    // SAFETY: the caller's promise.
    unsafe { &*counter.cast::<AtomicIsize>() }.fetch_add(bytes, Ordering::Relaxed);
    true
}
