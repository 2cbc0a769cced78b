//! The part of Embree 4's C interface that the benchmark uses.

use std::ffi::{c_char, c_void};

/// A device, a scene or a geometry. Embree counts the references to each, and all may cross threads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: Embree's calls are thread-safe, but for changing one object from two threads, which we never do.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

pub const GEOMETRY_TRIANGLE: u32 = 0;
pub const GEOMETRY_INSTANCE: u32 = 121;
pub const GEOMETRY_INSTANCE_ARRAY: u32 = 122;
pub const BUFFER_INDEX: u32 = 0;
pub const BUFFER_VERTEX: u32 = 1;
pub const BUFFER_TRANSFORM: u32 = 23;
pub const FORMAT_UINT: u32 = 0x5001;
pub const FORMAT_UINT3: u32 = 0x5003;
pub const FORMAT_FLOAT3: u32 = 0x9003;
pub const FORMAT_FLOAT3X4_COLUMN_MAJOR: u32 = 0x9234;
pub const QUALITY_LOW: u32 = 0;
pub const QUALITY_MEDIUM: u32 = 1;
pub const QUALITY_HIGH: u32 = 2;
pub const QUALITY_REFIT: u32 = 3;
pub const SCENE_DYNAMIC: u32 = 1;
pub const SCENE_ROBUST: u32 = 1 << 2;
pub const QUERY_COHERENT: u32 = 1 << 16;
pub const INVALID_ID: u32 = u32::MAX;

/// `RTCRayHit` for one lane and `RTCRayHit8` for eight, in a build with one level of instances and with their arrays.
#[repr(C, align(32))]
pub struct RayHit<const LANES: usize> {
    pub origin: [[f32; LANES]; 3],
    pub near: [f32; LANES],
    pub direction: [[f32; LANES]; 3],
    pub time: [f32; LANES],
    pub far: [f32; LANES],
    pub mask: [u32; LANES],
    pub id: [u32; LANES],
    pub flags: [u32; LANES],
    pub normal: [[f32; LANES]; 3],
    pub uv: [[f32; LANES]; 2],
    pub primitive: [u32; LANES],
    pub geometry: [u32; LANES],
    pub instance: [u32; LANES],
    pub instance_in_array: [u32; LANES],
}

#[repr(C, align(32))]
pub struct Valid8(pub [i32; 8]);

#[repr(C)]
pub struct IntersectArguments {
    pub flags: u32,
    pub feature_mask: u32,
    pub context_and_callbacks: [*mut c_void; 3],
}

/// `RTCFilterFunctionNArguments`. `hits` holds `count` of each number: a normal's three, then u, v and the primitive.
#[repr(C)]
pub struct FilterArguments {
    pub valid: *mut i32,
    pub user: *mut c_void,
    pub context_and_rays: [*mut c_void; 2],
    pub hits: *const u32,
    pub count: u32,
}

/// `RTCPointQuery`, `RTCPointQueryContext`, and the start of `RTCPointQueryFunctionArguments`.
#[repr(C, align(16))]
pub struct PointQuery {
    pub point: [f32; 3],
    pub time: f32,
    pub radius: f32,
}

#[repr(C, align(16))]
pub struct PointContext {
    pub transforms: [[f32; 16]; 2],
    pub instance: [u32; 2],
    pub depth: u32,
}

#[repr(C)]
pub struct PointArguments {
    pub query: *mut PointQuery,
    pub user: *mut c_void,
    pub primitive: u32,
}

pub type PointFunction = unsafe extern "C" fn(arguments: *mut PointArguments) -> bool;
pub type FilterFunction = unsafe extern "C" fn(arguments: *const FilterArguments);
pub type MemoryMonitor = unsafe extern "C" fn(user: *mut c_void, bytes: isize, post: bool) -> bool;

#[link(name = "embree4")]
unsafe extern "C" {
    pub fn rtcNewDevice(config: *const c_char) -> Handle;
    pub fn rtcReleaseDevice(device: Handle);
    pub fn rtcGetDeviceError(device: Handle) -> u32;
    pub fn rtcSetDeviceMemoryMonitorFunction(device: Handle, monitor: MemoryMonitor, user: *mut c_void);

    pub fn rtcNewScene(device: Handle) -> Handle;
    pub fn rtcReleaseScene(scene: Handle);
    pub fn rtcSetSceneFlags(scene: Handle, flags: u32);
    pub fn rtcSetSceneBuildQuality(scene: Handle, quality: u32);
    pub fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    pub fn rtcGetGeometry(scene: Handle, id: u32) -> Handle;
    pub fn rtcCommitScene(scene: Handle);

    pub fn rtcNewGeometry(device: Handle, kind: u32) -> Handle;
    pub fn rtcReleaseGeometry(geometry: Handle);
    pub fn rtcSetGeometryBuildQuality(geometry: Handle, quality: u32);
    pub fn rtcSetSharedGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        data: *const c_void,
        offset: usize,
        stride: usize,
        count: usize,
    );
    pub fn rtcUpdateGeometryBuffer(geometry: Handle, kind: u32, slot: u32);
    pub fn rtcSetGeometryInstancedScene(geometry: Handle, scene: Handle);
    pub fn rtcSetGeometryInstancedScenes(geometry: Handle, scenes: *const Handle, count: usize);
    pub fn rtcSetGeometryTransform(geometry: Handle, time_step: u32, format: u32, matrix: *const f32);
    pub fn rtcSetGeometryUserData(geometry: Handle, user: *const c_void);
    pub fn rtcSetGeometryIntersectFilterFunction(geometry: Handle, filter: FilterFunction);
    pub fn rtcCommitGeometry(geometry: Handle);

    pub fn rtcPointQuery(
        scene: Handle,
        query: *mut PointQuery,
        context: *mut PointContext,
        visit: PointFunction,
        user: *mut c_void,
    ) -> bool;
    pub fn rtcIntersect1(scene: Handle, ray: *mut RayHit<1>, arguments: *mut IntersectArguments);
    pub fn rtcIntersect8(valid: *const Valid8, scene: Handle, rays: *mut RayHit<8>, arguments: *mut IntersectArguments);
}
