// How far points, lines and sprites reach from their anchors. `src/scene/marks.rs` has the same for the CPU.
//
// An extent is in units of an instance's size. It is the margin of a mesh's nodes. That of a node of instances is in
// logical pixels, and is 0 only if it holds nothing but surfaces. Marks in world units have grown those boxes instead.

#include shared/instance

fn load_beside_tree(at: u32) -> u32 {
#if UPDATES
    return page[at];
#else
    return boxes[at];
#endif
}

// That of the primitive at a position. Negative for a host's mark that is skipped.
fn extent_at(piece: Piece, position: u32) -> f32 {
    var extent = PLAIN_EXTENT;
    if piece.extents != NONE && position < piece.count {
        if piece.carried_words == 0u {
            extent = bitcast<f32>(load_beside_tree(piece.extents + position));
        } else {
            extent = extent_of_quad(piece.extents + position * piece.carried_words);
        }
    }
    return extent;
}

fn three_beside_tree(at: u32) -> vec3u {
    return vec3(load_beside_tree(at), load_beside_tree(at + 1u), load_beside_tree(at + 2u));
}

// A quad starts with its size and its pivot.
fn extent_of_quad(at: u32) -> f32 {
    let first = three_beside_tree(at);
    let second = three_beside_tree(at + 3u);
    let magnitude = vec3(0x7fffffffu);
    let greatest = max(first & magnitude, max(second & magnitude, three_beside_tree(at + 6u) & magnitude));
    var extent = -1.0;
    if all(greatest <= vec3(bitcast<u32>(MOST_MARK_NUMBER))) && all(first.xy <= vec2(0x80000000u)) {
        let corner = abs(bitcast<vec2f>(vec2(first.z, second.x)) - 0.5) + 0.5;
        // The least extent stands in for squares that are flushed.
        extent = length(corner * bitcast<vec2f>(first.xy)) * 1.0001 + 1e-18;
    }
    return extent;
}

// How far an instance's marks with this extent reach: in logical pixels, and in world units.
fn margin_of(instance: Instance, extent: f32) -> vec2f {
    let reach = instance.size * extent;
    return select(vec2(reach, 0.0), vec2(0.0, reach), (instance.flags & SIZED_IN_WORLD) != 0u);
}
