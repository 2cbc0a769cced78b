//! Embree's point query. It walks the tree, and leaves each triangle to a function of the caller's: here, parry's.

use parry3d::math::Vector;
use parry3d::query::PointQuery as _;
use parry3d::shape::Triangle;
use raypick::bench::found::Found;
use raypick::bench::shots::Shot;
use raypick::bench::workload::Geometry;

use super::ffi::{Handle, INVALID_ID, PointArguments, PointContext, PointQuery, rtcPointQuery};

/// # Safety
/// The scene must be committed, and hold this mesh alone.
pub unsafe fn closest(scene: Handle, mesh: &Geometry, shot: &Shot) -> Option<Found> {
    let mut query = PointQuery { point: shot.origin.to_array(), time: 0.0, radius: f32::INFINITY };
    let mut context = PointContext { transforms: [[0.0; 16]; 2], instance: [INVALID_ID; 2], depth: 0 };
    let mut search = (mesh, INVALID_ID);
    // SAFETY: the caller's promise. All three outlive the call, and `search` is what `visit` expects.
    unsafe { rtcPointQuery(scene, &mut query, &mut context, visit, (&raw mut search).cast()) };
    (search.1 != INVALID_ID).then_some(Found { object: 0, primitive: search.1, distance: query.radius })
}

/// Says whether it has shrunk the query.
unsafe extern "C" fn visit(arguments: *mut PointArguments) -> bool {
    // SAFETY: Embree hands back the pointers that `closest` gave it.
    let (query, (mesh, best), primitive) = unsafe {
        let PointArguments { query, user, primitive } = *arguments;
        (&mut *query, &mut *user.cast::<(&Geometry, u32)>(), primitive)
    };
    let [a, b, c] = mesh.triangles()[primitive as usize].map(|vertex| Vector::from(mesh.positions[vertex as usize]));
    let distance = Triangle::new(a, b, c).distance_to_local_point(query.point.into(), true);
    let is_closer = distance < query.radius;
    if is_closer {
        (query.radius, *best) = (distance, primitive);
    }
    is_closer
}
