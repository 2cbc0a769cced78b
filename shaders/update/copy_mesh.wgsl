// Copies the corners of a host mesh to a page of ours, as a list with no indices. One thread a primitive.
// A run is a `Copying`.

#include shared/primitive
#include shared/runs
#include update/main
#load load_copying Copying upload

fn update(thread: u32) {
    let run = run_of(thread);
    let copying = load_copying(run.address);
    let primitive = load_primitive(copying.tree, copying.piece, run.offset);
    let corners = mat3x3(primitive.a, primitive.b, primitive.c);
    let count = corner_count(copying.piece.kind);
    for (var corner = 0u; corner < count; corner++) {
        let bits = select(vec3(NONE), bitcast<vec3u>(corners[corner]), primitive.sound);
        let at = copying.corners + 3u * (run.offset * count + corner);
        page[at] = bits.x;
        page[at + 1u] = bits.y;
        page[at + 2u] = bits.z;
    }
}
