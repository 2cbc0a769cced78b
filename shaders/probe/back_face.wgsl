// Whether a cone surely sees a culled triangle from behind. Such a one can neither be snapped to nor hide anything.

#include probe/ray
#include probe/volume

// A row's normal for all pixels within `half` of `pixel`, at unit size, and a bound on its error.
fn normal_near(row: Row, w: Row, pixel: f32, half: f32) -> mat2x3f {
    let own = beside(row, w, pixel);
    let error = own.error.xyz + half * abs(w.plane.xyz);
    let size = dot(abs(own.plane.xyz) + error, vec3(1.0));
    return mat2x3(own.plane.xyz / size, error / size + ROUNDING);
}

fn is_back_face(visit: Visit, triangle: Primitive) -> bool {
    let back_faces = back_faces_of(visit.probe, visit.instance);
    let box = box_of(triangle);
    var seen = vec4(-1.0);
    if back_faces.are_culled && visit.piece.kind == TRIANGLE && fits(box, visit.lens.limit) { seen = on_screen(visit.lens, box); }
    var is_back = false;
    // A side this short may have lost its direction to flushing.
    if seen.z >= 0.0 && min(largest(abs(triangle.b - triangle.a)), largest(abs(triangle.c - triangle.a))) > 1e10 * TINY {
        let x = normal_near(visit.lens.clip_x, visit.lens.clip_w, seen.x, seen.z);
        let y = normal_near(visit.lens.clip_y, visit.lens.clip_w, seen.y, seen.w);
        let sides = mat2x3(unit_size(triangle.b - triangle.a), unit_size(triangle.c - triangle.a));
        // How far each side runs across and down the screen. Their determinant is the normal times the view's direction.
        let across = x[0] * sides;
        let down = y[0] * sides;
        let across_error = dot(x[1], vec3(2.0));
        let down_error = dot(y[1], vec3(2.0));
        let error = across_error * dot(abs(down) + down_error, vec2(1.0)) + down_error * dot(abs(across), vec2(1.0));
        is_back = (across.x * down.y - across.y * down.x) * visit.probe.handedness * back_faces.handedness > error;
    }
    return is_back;
}
