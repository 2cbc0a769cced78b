//! The records that Rust and the shaders share. Each becomes a WGSL struct, and a constant such as `PROBE_WORDS`.
//!
//! Addresses and sizes are in words, and address 0 of the upload means "none".

use glam::{DVec3, Vec3};

use super::constants::{CELL_SIZE, CORNER_WORDS, RECORD_FLAG_BITS, TRANSFORM_WORDS, WITH_CORNERS, WITH_TRANSFORM};
use super::generate::{Atomic, Type, Wgsl, records};

/// The number of queues in the work buffer.
pub(crate) const QUEUES: usize = 12;

records! {
    struct Aabb {
        low: [f32; 3],
        high: [f32; 3],
    }

    /// A queue in the work buffer.
    struct Queue {
        address: u32,
        /// In entries.
        capacity: u32,
        /// Its place in `Header::counters`.
        counter: u32,
        entry_words: u32,
    }

    /// The parameters of one pass. Each reads those that concern it.
    struct Params {
        /// The queues that it reads, that it passes boxes on to, and that takes what it finds at the bottom of its trees:
        /// the roots of meshes, or their leaves.
        input: Queue,
        output: Queue,
        next_stage: Queue,
        candidates: Queue,
        records: Queue,
        /// 0 for a pass that has no input.
        threads_an_entry: u32,
        /// The range of threads that this dispatch stands for, and how many it really has.
        first: u32,
        end: u32,
        threads: u32,
        flags: u32,
        /// The bound of the loop in `loops_were_cut`, given at run time so that no compiler folds it.
        two: u32,
        /// The cell that the sections count from.
        anchor: [i32; 3],
        /// What `TABLE_SERIAL` holds if no edit was lost.
        serial: u32,
        /// What is bound: work that needs other pages is left for another dispatch.
        instance_page: u32,
        page: u32,
        source: u32,
        /// Lists in the upload: of `Run`s, `Patch`es, the addresses of the groups' trees, and `Probe`s.
        runs: u32,
        run_count: u32,
        patches: u32,
        patch_count: u32,
        groups: u32,
        group_count: u32,
        probes: u32,
        /// The level that a refit starts from, or the round of a sort.
        level: u32,
        /// A walk's probe, and where its rays' horizons stand in the work buffer.
        probe: u32,
        horizons: u32,
        /// For the flat kernel.
        threads_a_probe: u32,
        /// Where the notes start among the atomic words, and how many instances a page has notes for.
        notes: u32,
        page_instances: u32,
    }

    /// Where the `Params` of a relay stand: those that cull instances, those that cull meshes, and the one that tests.
    struct Relay {
        first: u32,
        first_in_meshes: u32,
        last: u32,
    }

    /// Threads of one dispatch that work on the same record. Each pass says which.
    struct Run {
        first_thread: u32,
        address: u32,
        /// The leaf, box or instance of that first thread.
        first: u32,
        /// 0 if each thread takes one turn. Otherwise only the GPU knows how many there are, and each takes every so many.
        stride: u32,
    }

    /// Words to copy from the upload to a page.
    struct Patch {
        source: u32,
        destination: u32,
        words: u32,
        /// From one word of the destination to the next.
        gap: u32,
    }

    /// What an encode tells of itself.
    struct Header {
        /// Echoes the encode's own number, unless it never ran.
        sequence: u32,
        /// The same, unless one of its new buffers has no storage.
        allocated: u32,
        /// Echoes `TABLE_SERIAL`.
        serial: u32,
        loops_cut: Atomic,
        /// 0, or the complement of the least slot of an object that was displaced past its bound.
        overshoot: Atomic,
        boxes: Atomic,
        primitives: Atomic,
        /// The entries that each queue was asked to hold.
        counters: [Atomic; QUEUES],
    }

    /// The world position that a probe's planes count from.
    struct Origin {
        cell: [i32; 3],
        offset: [f32; 3],
        /// How far f64 rounding may have moved it.
        slack: f32,
    }

    /// The share of the scene that a probe looks at: all whose hash has these bits under the mask.
    struct Shard {
        mask: u32,
        bits: u32,
    }

    /// A ray, a batch, a cone, a region or a ball. `shaders/probe/lens.wgsl` explains its planes.
    struct Probe {
        clip_x: [f32; 4],
        clip_y: [f32; 4],
        clip_w: [f32; 4],
        depth: [f32; 4],
        far: [f32; 4],
        origin: Origin,
        kind: u32,
        flags: u32,
        /// The filter. Its two lists stand in the upload.
        layers: [u32; 2],
        sections: u32,
        section_count: u32,
        ignored: u32,
        ignored_count: u32,
        shard: Shard,
        /// A ray's least and greatest distance from `origin`.
        range: [f32; 2],
        /// A batch's `BatchRay`s.
        rays: u32,
        /// A volume's left, top, right and bottom, and its radius, in pixels from its centre. A ball's reach starts as
        /// that radius.
        rectangle: [f32; 4],
        radius: f32,
        /// The physical pixels in a logical one, for marks.
        scale_factor: f32,
        /// The reach of a cone or a ball does not shrink below this.
        least_reach: f32,
        /// A cone's depth buffer, which spans its radius, and the cells along its side. `WITH_WALLS`, each cell's set of walls
        /// follows it, and then each wall's weights.
        cover: u32,
        cover_side: u32,
        /// 0 if a cone keeps culled triangles. Otherwise the sign that turns the cross product of `clip_x` and `clip_y` ahead.
        handedness: f32,
        /// A region's lasso, and where its notes start among those of all regions.
        outline: u32,
        notes: u32,
        /// As in `Ball`.
        half: [f32; 3],
        ball_radius: f32,
        /// An instance's slot and index.
        only: [u32; 2],
    }

    struct BatchRay {
        origin: Origin,
        direction: [f32; 3],
        range: [f32; 2],
    }

    struct Section {
        plane: [f32; 4],
        layers: [u32; 2],
    }

    /// A lasso, in pixels from its probe's centre.
    struct Outline {
        top: f32,
        bands_per_pixel: f32,
        /// More than rounding can move an edge.
        margin: f32,
        last_band: u32,
        starts: u32,
        edges: u32,
    }

    struct Edge {
        start: [f32; 2],
        end: [f32; 2],
    }

    /// An object, or one of its host instances. All zeros is a vacancy.
    struct Instance {
        x_axis: [f32; 3],
        y_axis: [f32; 3],
        z_axis: [f32; 3],
        cell: [i32; 3],
        offset: [f32; 3],
        /// A host instance's translation, apart from the object's.
        shift: [f32; 3],
        /// Where its pieces stand in the tables. Their number is in `flags`.
        pieces: u32,
        flags: u32,
        slot: u32,
        /// Among the host instances, or `NONE`.
        index: u32,
        layers: [u32; 2],
        /// That of its marks, or 0.
        size: f32,
    }

    /// A tree over instances, or over the leaves of one piece of a mesh. It lies wholly in one page.
    struct Tree {
        low: [f32; 3],
        page: u32,
        high: [f32; 3],
        height: u32,
        /// 0 while its contents have yet to be uploaded or posed.
        leaves: u32,
        /// Where its instances or its vertices start.
        data: u32,
        /// Where its nodes start. The first is the root.
        nodes: u32,
        /// Where its page holds the host's index of the primitive or instance at each position. 0 for the host's own order.
        order: u32,
        /// For a piece, the greatest extent of its marks.
        margin: f32,
    }

    /// The world position that the boxes of a group count from. It follows the group's tree in the tables.
    struct Anchor {
        cell: [i32; 3],
        offset: [f32; 3],
    }

    /// Host data to bring into order.
    struct Sorting {
        /// In the tables: its `Tree`, and its `Looseness`.
        tree: u32,
        looseness: u32,
        /// Where its order goes, in the tree's page, and the number of its primitives or instances.
        order: u32,
        count: u32,
        /// Where it has room for twice as many `SortKey`s, in the work buffer.
        keys: u32,
    }

    /// How large the boxes of host data were when it was last sorted. `shaders/update/looseness.wgsl` explains it.
    struct Looseness {
        absolute: i32,
        relative: i32,
        /// Whether they have grown too much since.
        is_due: u32,
    }

    struct SortKey {
        /// The place of its centre along the curve.
        code: [u32; 3],
        index: u32,
    }

    /// A range of a mesh's primitives. It follows its tree in the tables.
    struct Piece {
        kind: u32,
        format: u32,
        /// Names the pages and host buffers that must be bound to read it.
        source: u32,
        first: u32,
        count: u32,
        /// Each primitive's part, in the tree's page, or `NONE`. `hidden` is their bits, in the tables.
        parts: u32,
        hidden: u32,
        /// For a host mesh: each primitive's attributes, in the tree's page, which its records carry to the CPU.
        carried: u32,
        carried_words: u32,
        /// `NONE` unless each mark has its own size. In the tree's page: their extents, or the quads that they carry.
        extents: u32,
        first_index: u32,
        index_step: u32,
        base_vertex: i32,
        vertex_stride: u32,
        vertex_count: u32,
    }

    /// Host transforms to make instances from.
    struct Placement {
        /// Their group's `Tree`, in the tables.
        tree: u32,
        first_index: u32,
        transforms: u32,
        stride: u32,
        format: u32,
        /// The object's own `Instance`, in the upload.
        object: u32,
        /// In `indices`: the index of the transform for each of the group's places, or `NONE`. Then `transforms` shows all.
        list: u32,
        /// As in `Counting`, or `NONE` if there are always as many.
        extent: u32,
        transform_count: u32,
    }

    /// A group of instances whose number stands in a host buffer.
    struct Counting {
        tree: u32,
        /// The word of `vertices` that counts those of all the object's groups.
        count: u32,
        first_index: u32,
        capacity: u32,
        /// The word of the group's page that says how many places are to be written.
        extent: u32,
    }

    /// Where a triangle strip restarts. `shaders/update/restarts.wgsl` explains it.
    struct Restarts {
        /// In the tables, or 0 for a mesh that has none.
        address: u32,
        triangles: u32,
    }

    /// Something to copy from each corner of some primitives of a host mesh.
    struct Copying {
        /// It says which vertex each corner is.
        piece: Piece,
        restarts: Restarts,
        what: u32,
        /// An attribute in `vertices`, with so many numbers. Its address and its stride are in bytes.
        format: u32,
        numbers: u32,
        source: u32,
        stride: u32,
        scale: [f32; 4],
        bias: [f32; 4],
        destination: Destination,
    }

    /// Where a copy goes in a page.
    struct Destination {
        address: u32,
        primitive_words: u32,
        /// Corners that a primitive lacks repeat its last.
        corners: u32,
        corner_words: u32,
    }

    /// Some primitives of a piece to pose.
    struct Posing {
        /// The vertex of each corner, and those vertices, in the page of rigs. `rig` is `NONE` for a host mesh, whose
        /// corners each have a vertex of their own.
        rig: u32,
        vertices: u32,
        vertex_words: u32,
        joint_sets: u32,
        corners: u32,
        /// The piece's leaves, and the first of these primitives' positions in them.
        leaves: u32,
        first: u32,
        /// In the upload: `Joint`s, (target, weight) pairs, and a `Displacing`.
        joints: u32,
        joint_count: u32,
        morphs: u32,
        morph_count: u32,
        displacing: u32,
    }

    /// An object to displace.
    struct Displacing {
        world_from_local: [[f32; 4]; 4],
        local_from_offset: [[f32; 3]; 3],
        /// The point of the object's space that its vertices count from.
        origin: [f32; 3],
        parameters: [f32; 4],
        bound: f32,
        slot: u32,
    }

    struct Joint {
        x_axis: [f32; 3],
        y_axis: [f32; 3],
        z_axis: [f32; 3],
        translation: [f32; 3],
    }

    /// A primitive for the CPU to judge, or evidence for a region.
    struct Record {
        probe: u32,
        flags: u32,
        ray: u32,
        slot: u32,
        instance: u32,
        /// In the order of the mesh's tree or, for a host mesh, in the host's own.
        position: u32,
    }
}

impl Record {
    /// The words of corners, of a transform and of attributes that follow a record with these flags.
    pub fn payload_words(flags: u32) -> u32 {
        CORNER_WORDS * u32::from(flags & WITH_CORNERS != 0)
            + TRANSFORM_WORDS * u32::from(flags & WITH_TRANSFORM != 0)
            + (flags >> RECORD_FLAG_BITS)
    }
}

/// A world position as a whole cell and what is left over. Beyond the cells' range, the rest takes up the excess.
pub(crate) fn split(position: DVec3) -> ([i32; 3], [f32; 3]) {
    const MOST_CELLS: f64 = ((1 << 30) - 1) as f64;
    let cell = (position / f64::from(CELL_SIZE))
        .to_array()
        .map(|cells| (cells + 0.5_f64.copysign(cells)).clamp(-MOST_CELLS, MOST_CELLS) as i32);
    (cell, (position - cell_origin(cell)).as_vec3().clamp(Vec3::MIN, Vec3::MAX).to_array())
}

pub(crate) fn cell_origin(cell: [i32; 3]) -> DVec3 {
    DVec3::from_array(cell.map(f64::from)) * f64::from(CELL_SIZE)
}

pub(crate) fn layer_words(layers: crate::Layers) -> [u32; 2] {
    [layers.0 as u32, (layers.0 >> 32) as u32]
}
