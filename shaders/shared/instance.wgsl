// An instance: where it stands, and the pieces of its mesh.

#include shared/bindings
#include shared/float
#load load_piece Piece tables

// After a missed upload an instance may be any bytes, and a loop over its pieces would trip the driver's watchdog.
fn piece_count(instance: Instance) -> u32 {
    return select(0u, instance.flags >> INSTANCE_FLAG_BITS, tables[TABLE_SERIAL] == params.serial);
}

// Where a piece's `Tree` stands in the tables. Its `Piece` follows.
fn piece_address(instance: Instance, piece: u32) -> u32 {
    return instance.pieces + piece * (TREE_WORDS + PIECE_WORDS);
}

fn linear_of(instance: Instance) -> mat3x3f {
    return mat3x3(instance.x_axis, instance.y_axis, instance.z_axis);
}

// Takes points of a tree to the world, counted from some origin.
struct Space {
    linear: mat3x3f,
    offset: vec3f,
    // The size of the terms that `offset` was summed from, which is what its rounding scales by.
    size: vec3f,
    // A point with no coordinate larger than this lands within 6 `VAST` on each axis. Negative if none is known to.
    limit: f32,
}

// Whole cells are subtracted as integers, so a scene far from zero loses nothing. `offset` is at most `VAST`.
fn space_of(instance: Instance, cell: vec3i, offset: vec3f) -> Space {
    let stretch = largest_entry(linear_of(instance));
    var space = Space(mat3x3f(), vec3(0.0), vec3(0.0), -1.0);
    if max(stretch, largest(max(abs(instance.offset), abs(instance.shift)))) <= VAST {
        let cells = vec3f(instance.cell - cell) * CELL_SIZE;
        space = Space(
            linear_of(instance),
            cells + (instance.offset - offset) + instance.shift,
            abs(cells) + abs(instance.offset) + abs(offset) + abs(instance.shift),
            VAST / max(stretch, 1.0),
        );
    }
    return space;
}
