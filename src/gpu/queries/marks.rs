//! The probe that gathers marks.

use glam::DVec2;

use super::probes::{ProbeWriter, to_finite};
use super::volume::volume;
use crate::cull::Frustum;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{ONLY_MARKS, ONLY_SIZED_POINTS, ProbeKind, SHRINKS, WITH_MARKS, flags_of};
use crate::gpu::shader::records::Probe;
use crate::rules::WhichMarks;

/// For all that may show in a frustum, within a radius of a pixel. If it `shrinks`, it leaves out those that seem hidden at
/// that pixel, and its reply's first reach is the height above the near plane up to which it has left out none.
pub(super) fn write_marks(
    probes: &mut ProbeWriter<'_>,
    frustum: &Frustum,
    (centre, radius): (DVec2, f64),
    which: WhichMarks,
    shrinks: bool,
) {
    let flags =
        WITH_MARKS | ONLY_MARKS | flags_of([(which == WhichMarks::SizedPoints, ONLY_SIZED_POINTS), (shrinks, SHRINKS)]);
    let probe = Probe { radius: to_finite(radius).next_up(), ..volume(probes, frustum, centre, flags) };
    // Posed marks with a size never wait, so only the one pixel of the others needs room.
    probes.unposed.touch_frustum(&frustum.between(frustum.min - 1.0, frustum.max + 1.0));
    probes.push(ProbeKind::Cone, if probe.section_count == 0 { Variant::Cones } else { Variant::General }, probe);
}
