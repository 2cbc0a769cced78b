//! What Rust and the shaders agree on. Addresses and sizes are in words, and address 0 of the frame means "none".

use glam::DVec3;

use super::wire::{constants, records};
use crate::layers::Layers;
use crate::scene::Kind;

records! {
    /// The parameters of one pass. Each reads those that concern it.
    struct Step {
        /// The queues that it reads, that it passes boxes on to, and that it passes leaves on to.
        input: [u32; 4],
        output: [u32; 4],
        finished: [u32; 4],
        candidates: [u32; 4],
        records: [u32; 4],
        /// The cell that the boxes of instances and the sections count from.
        anchor: [i32; 3],
        /// The number 2, where no compiler can see it.
        two: u32,
        /// The range of threads that this dispatch stands for, and how many it really has.
        first: u32,
        end: u32,
        threads: u32,
        level: u32,
        jobs: u32,
        job_count: u32,
        probes: u32,
        probe: u32,
        /// What is bound: work that needs other pages is left for another dispatch.
        instance_page: u32,
        page: u32,
        source: u32,
        flags: u32,
        horizons: u32,
        serial: u32,
        /// The flat kernel's threads for each probe.
        width: u32,
        page_instances: u32,
    }

    /// Where the steps of a relay stand: those that cull instances, those that cull meshes, and the one that tests.
    struct Relay {
        first: u32,
        first_in_meshes: u32,
        last: u32,
    }

    /// A volume to cull with, and what to collect in it. Its planes count from `cell` and `offset`.
    struct Probe {
        x: [f32; 4],
        y: [f32; 4],
        z: [f32; 4],
        w: [f32; 4],
        far: [f32; 4],
        /// Left, top, right and bottom, in pixels from the centre.
        rectangle: [f32; 4],
        cell: [i32; 3],
        near: f32,
        offset: [f32; 3],
        /// How far f64 rounding may have moved it.
        slack: f32,
        layers: [u32; 2],
        kind: u32,
        flags: u32,
        sections: u32,
        section_count: u32,
        ignored: u32,
        ignored_count: u32,
        radius: f32,
        least_reach: f32,
        /// A batch's rays, or a region's outline.
        detail: u32,
        marks: u32,
    }

    struct BatchRay {
        cell: [i32; 3],
        near: f32,
        offset: [f32; 3],
        far: f32,
        direction: [f32; 3],
        slack: f32,
    }

    struct Section {
        plane: [f32; 4],
        layers: [u32; 2],
        unused: [u32; 2],
    }

    /// A lasso, in pixels from its probe's centre.
    struct Outline {
        top: f32,
        bands_per_pixel: f32,
        margin: f32,
        last_band: u32,
        starts: u32,
        edges: u32,
    }

    /// An object, or one of its host instances. All zeros is a vacancy.
    struct Instance {
        x_axis: [f32; 3],
        /// Where its pieces stand in the tables. Their number is in `flags`.
        pieces: u32,
        y_axis: [f32; 3],
        flags: u32,
        z_axis: [f32; 3],
        slot: u32,
        cell: [i32; 3],
        /// Among the host instances, or `NONE`.
        index: u32,
        offset: [f32; 3],
        low_layers: u32,
        /// A host instance's translation, apart from the object's.
        shift: [f32; 3],
        high_layers: u32,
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
        levels: [u32; 6],
    }

    /// A run of a mesh's primitives. It follows its tree in the tables.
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
        first_index: u32,
        index_step: u32,
        base_vertex: i32,
        vertex_stride: u32,
        vertex_count: u32,
    }

    /// Host transforms to make instances from.
    struct Placement {
        first_instance: u32,
        first_index: u32,
        transforms: u32,
        stride: u32,
        format: u32,
        /// The object's own `Instance`, in the frame.
        object: u32,
    }

    /// A piece to pose.
    struct Posing {
        /// The vertex of each corner, and those vertices, in the page of rigs.
        rig: u32,
        vertices: u32,
        vertex_words: u32,
        corners: u32,
        leaves: u32,
        /// In the frame: 12 floats a joint, and (target, weight) pairs.
        joints: u32,
        morphs: u32,
        morph_count: u32,
    }

    /// A primitive for the CPU to judge, or a fact about a range of them.
    struct Record {
        probe: u32,
        flags: u32,
        ray: u32,
        slot: u32,
        instance: u32,
        /// In the order of the mesh's tree, which for a host mesh is the host's own.
        position: u32,
    }
}

constants! {
    NONE: u32 = u32::MAX;
    ROUNDING: f32 = crate::math::ROUNDING_32;
    CELL_SIZE: f32 = 16.0;
    WIDTH: u32 = crate::bvh::WIDTH as u32;
    NODE_WORDS: u32 = 6 * WIDTH;
    /// A page has at most 2²⁵ words, 128 MiB, so that one word can name a page and an address in it.
    PAGE_BITS: u32 = 25;
    MOST_PROBES: u32 = 1024;
    /// A batch thread's budget. At about ten loop turns a step, eight diverging threads stay under Mesa 22's cap.
    MOST_STEPS: u32 = 600;
    /// The leaves with possible hits that a batch thread can remember.
    MOST_FINDS: u32 = 16;
    /// A box near more edges of a lasso than this is left to its children, and in the end to the CPU.
    MOST_LASSO_EDGES: u32 = 256;
    FLAT_RUN: u32 = 32;
    REACH_MARGIN: f32 = crate::rules::Cone::REACH_MARGIN as f32;

    STEP_WORDS: u32 = Step::WORDS;
    PROBE_WORDS: u32 = Probe::WORDS;
    BATCH_RAY_WORDS: u32 = BatchRay::WORDS;
    SECTION_WORDS: u32 = Section::WORDS;
    INSTANCE_WORDS: u32 = Instance::WORDS;
    TREE_WORDS: u32 = Tree::WORDS;
    TREE_LEVELS: u32 = std::mem::offset_of!(Tree, levels) as u32 / 4;
    PIECE_WORDS: u32 = Piece::WORDS;
    RECORD_WORDS: u32 = Record::WORDS;
    TABLE_SERIAL: u32 = 0;

    /// A rig's vertex: its position, two words of joints, four weights, and each morph target's displacement.
    RIG_JOINTS: u32 = 3;
    RIG_WEIGHTS: u32 = 5;
    RIG_MORPHS: u32 = 9;

    /// The work buffer's header, which is read back. The queues' counters end it.
    HEADER_SEQUENCE: u32 = 0;
    HEADER_SERIAL: u32 = 1;
    HEADER_CUT: u32 = 2;
    HEADER_BOXES: u32 = 3;
    HEADER_PRIMITIVES: u32 = 4;
    HEADER_COUNTERS: u32 = 5;
    HEADER_WORDS: u32 = 16;
    /// After the header, each probe's state: the reach of three classes, and a bit for each class that was seen.
    STATE_SEEN: u32 = 3;
    STATE_WORDS: u32 = 4;
    SURFACES: u32 = 2;

    /// `Step::flags`.
    TO_TABLES: u32 = 1;
    FIRST_WALK: u32 = 2;
    TWO_STEP_REDUCTION: u32 = 4;

    /// `Probe::kind`.
    RAY: u32 = 0;
    CONE: u32 = 1;
    REGION: u32 = 2;
    BATCH: u32 = 3;

    /// `Probe::flags`.
    CULL_BACK_FACES: u32 = 1;
    ALL_HITS: u32 = 2;
    ANY_HIT: u32 = 4;
    SNAP: u32 = 8;
    INSIDE: u32 = 16;
    WITH_PRIMITIVES: u32 = 32;

    /// How much of an object a filter ignores.
    WHOLLY: u32 = 1;
    IN_PART: u32 = 2;

    /// `Instance::flags`. The number of pieces stands above them.
    ONE_SIDED: u32 = 1;
    INSTANCE_FLAG_BITS: u32 = 1;

    /// `Piece::kind`. The first three are also their number of corners.
    POINT: u32 = 1;
    LINE: u32 = 2;
    TRIANGLE: u32 = 3;
    SPHERE: u32 = 4;

    /// `Piece::format`.
    LEAVES: u32 = 0;
    POSED_LEAVES: u32 = 1;
    HOST_UNINDEXED: u32 = 2;
    HOST_U16: u32 = 3;
    HOST_U32: u32 = 4;

    /// `Placement::format`.
    COLUMNS: u32 = 0;
    ROWS: u32 = 1;
    TRANSLATION_SCALE: u32 = 2;

    /// `Record::flags`. With evidence, the record stands for 8 to the power of its span primitives.
    TOUCHES: u32 = crate::rules::Evidence::TOUCHES.0 as u32;
    SPILLS: u32 = crate::rules::Evidence::SPILLS.0 as u32;
    WITH_CORNERS: u32 = 4;
    WITH_TRANSFORM: u32 = 8;
    SURE: u32 = 16;
    UNFINISHED: u32 = 32;
    SPAN_SHIFT: u32 = 8;
}

/// A world position as a whole cell and what is left over. Beyond the cells' range, the rest takes up the excess.
pub(crate) fn split(position: DVec3) -> ([i32; 3], [f32; 3]) {
    const MOST_CELLS: f64 = ((1 << 30) - 1) as f64;
    let cell = (position / f64::from(CELL_SIZE))
        .to_array()
        .map(|cells| (cells + 0.5_f64.copysign(cells)).clamp(-MOST_CELLS, MOST_CELLS) as i32);
    (cell, (position - cell_origin(cell)).as_vec3().to_array())
}

pub(crate) fn cell_origin(cell: [i32; 3]) -> DVec3 {
    DVec3::from_array(cell.map(f64::from)) * f64::from(CELL_SIZE)
}

pub(crate) fn layer_words(layers: Layers) -> [u32; 2] {
    [layers.0 as u32, (layers.0 >> 32) as u32]
}

pub(crate) fn kind_word(kind: Kind) -> u32 {
    match kind {
        Kind::Point => POINT,
        Kind::Line => LINE,
        Kind::Triangle => TRIANGLE,
        Kind::Sphere => SPHERE,
    }
}
