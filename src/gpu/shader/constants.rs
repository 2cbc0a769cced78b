//! The numbers that Rust and the shaders share. Addresses and sizes are in words.

use std::mem::offset_of;

use super::generate::constants;
use super::records::Header;
use crate::bvh::{Link, MOST_HEIGHT, Node};

/// What a probe is. Each kind has a constant below, for the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    Ray,
    Cone,
    Region,
    Batch,
    Ball,
}

/// Joins those flags that hold.
#[inline]
pub(crate) fn flags_of<const N: usize>(flags: [(bool, u32); N]) -> u32 {
    flags.into_iter().fold(0, |all, (holds, flag)| all | if holds { flag } else { 0 })
}

constants! {
    NONE: u32 = u32::MAX;
    EPSILON: f32 = f32::EPSILON;
    /// `VAST` < `ENDLESS` < the shaders' `HUGE`.
    ///
    /// The largest coordinate, offset or stretch that the shaders compute with: ten times the farthest world position.
    VAST: f32 = 10.0 * crate::math::FARTHEST as f32;
    /// Stands for "no end". It lies far beyond all that is made of `VAST` numbers, and a few can still be summed.
    ENDLESS: f32 = 1e37;
    CELL_SIZE: f32 = 16.0;
    WIDTH: u32 = crate::bvh::WIDTH as u32;
    NODE_WORDS: u32 = size_of::<Node>() as u32 / 4;
    NODE_LINKS: u32 = offset_of!(Node, links) as u32 / 4;
    NODE_MARGIN: u32 = offset_of!(Node, margin) as u32 / 4;
    LEAF: u32 = Link::LEAF;
    /// The most levels of a complete tree that the GPU builds: three passes of two.
    MOST_COMPLETE_HEIGHT: u32 = 6;
    /// The most levels from the root of a tree of instances to a leaf of a mesh.
    MOST_LEVELS: u32 = 2 * MOST_HEIGHT as u32;
    /// A page has at most 2²⁵ words, 128 MiB, so that one word can name a page and an address in it.
    PAGE_BITS: u32 = 25;
    MOST_PROBES: u32 = 1024;
    /// A batch thread's budget. At about ten loop turns a step, eight diverging threads stay under Mesa 22's cap.
    MOST_STEPS: u32 = 600;
    /// The leaves with possible hits that a batch thread can remember.
    MOST_FINDS: u32 = 16;
    /// A box near more edges of a lasso than this is left to its children, and in the end to the CPU.
    MOST_LASSO_EDGES: u32 = 256;
    /// The primitives that one thread of the flat kernel tests.
    FLAT_SHARE: u32 = 32;
    /// The keys that one thread of a sort writes.
    SORT_SHARE: u32 = 32;
    REACH_MARGIN: f32 = crate::rules::Cone::REACH_MARGIN as f32;
    NO_WALL: u32 = crate::rules::NO_WALL;
    PLAIN_EXTENT: f32 = crate::scene::PLAIN_EXTENT;
    LEAST_MARGIN: f32 = crate::scene::LEAST_MARGIN;
    MOST_MARK_NUMBER: f32 = crate::scene::MOST_MARK_NUMBER;
    /// The low bits of a shard's hash come from the piece, and the others from the primitive.
    SHARD_PIECE_BITS: u32 = 16;
    /// The word of the tables that counts the encodes whose edits have arrived.
    TABLE_SERIAL: u32 = 0;

    /// A rig's vertex is its position, its joint sets, and each morph target's displacement. A set is four 16-bit
    /// joints and their weights.
    JOINT_SET_WORDS: u32 = 6;
    /// For a displacer it ends in its UV, its normal and its index.
    DISPLACER_WORDS: u32 = 6;
    /// Where `Header::overshoot` stands among the atomics.
    OVERSHOOT_WORD: u32 = 2 * MOST_PROBES + offset_of!(Header, overshoot) as u32 / 4;
    /// A candidate's keys stand before its record. After it stand its corners, its transform and what it carries, if it
    /// has them.
    KEY_WORDS: u32 = 2;
    CORNER_WORDS: u32 = 9;
    TRANSFORM_WORDS: u32 = 12;
    /// A probe's state is the reach of each of three classes, and a bit for each class that was seen.
    STATE_SEEN: u32 = 3;
    STATE_WORDS: u32 = 4;
    SURFACES: u32 = 2;

    /// `Params::flags`.
    TO_TABLES: u32 = 1;
    FIRST_WALK: u32 = 2;
    TWO_STEP_REDUCTION: u32 = 4;

    /// `Params::flags` of a sort: its steps, in their order.
    MEASURE: u32 = 0;
    KEY_PRIMITIVES: u32 = 1;
    KEY_INSTANCES: u32 = 2;
    MERGE: u32 = 3;
    KEEP_ORDER: u32 = 4;
    KEEP_LOOSENESS: u32 = 5;

    /// `Probe::kind`.
    RAY: u32 = ProbeKind::Ray as u32;
    CONE: u32 = ProbeKind::Cone as u32;
    REGION: u32 = ProbeKind::Region as u32;
    BATCH: u32 = ProbeKind::Batch as u32;
    BALL: u32 = ProbeKind::Ball as u32;

    /// `Probe::flags`.
    CULL_BACK_FACES: u32 = 1;
    ALL_HITS: u32 = 2;
    ANY_HIT: u32 = 4;
    SNAP: u32 = 8;
    INSIDE: u32 = 16;
    WITH_PRIMITIVES: u32 = 32;
    HEEDS_MASKS: u32 = 64;
    /// No box or sure hit settles anything: the CPU must see each primitive, as for a predicate.
    CPU_JUDGES_EACH: u32 = 128;
    /// Some object may be `ORDERED`, and that matters to the query.
    AMONG_ORDERED: u32 = 256;
    /// A volume counts marks at their size. A cone may gather only those, and may leave out those that seem hidden.
    WITH_MARKS: u32 = 512;
    ONLY_MARKS: u32 = 1024;
    ONLY_SIZED_POINTS: u32 = 2048;
    SHRINKS: u32 = 4096;
    /// A ball may move, and may look at `Probe::only` alone.
    MOVES: u32 = 8192;
    ONE_INSTANCE: u32 = 16384;
    /// A cone's cover has walls.
    WITH_WALLS: u32 = 32768;

    /// How much of an object a filter ignores.
    WHOLLY: u32 = 1;
    IN_PART: u32 = 2;

    /// `Instance::flags`. The number of pieces stands above them.
    ONE_SIDED: u32 = 1;
    MASKED: u32 = 2;
    /// Some of its triangles are never culled.
    DOUBLE_SIDED: u32 = 4;
    /// It can win against a nearer surface.
    ORDERED: u32 = 8;
    /// It is made of points or lines, those have a size, and that is in world units.
    THIN: u32 = 16;
    SIZED: u32 = 32;
    SIZED_IN_WORLD: u32 = 64;
    INSTANCE_FLAG_BITS: u32 = 7;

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

    /// `Copying::what`: an attribute as floats, or as four 16-bit joints; the vertex's index; whether a strip's triangle
    /// was swapped; or its own bias.
    COPY_FLOATS: u32 = 0;
    COPY_JOINTS: u32 = 1;
    COPY_INDEX: u32 = 2;
    COPY_SWAP: u32 = 3;
    COPY_BIAS: u32 = 4;

    /// `Copying::format`: the bytes of a number, and these flags.
    NUMBER_BYTES: u32 = 7;
    IS_FLOAT: u32 = 8;
    IS_SIGNED: u32 = 16;
    IS_NORMALISED: u32 = 32;

    /// `Placement::format`.
    COLUMNS: u32 = 0;
    ROWS: u32 = 1;
    TRANSLATION_SCALE: u32 = 2;

    /// `Record::flags`. Evidence is of one primitive where that matters, and else of the instance. `UNFINISHED` leaves
    /// a ray or a mesh to be searched anew.
    TOUCHES: u32 = crate::rules::Evidence::TOUCHES.0 as u32;
    SPILLS: u32 = crate::rules::Evidence::SPILLS.0 as u32;
    WITH_CORNERS: u32 = 4;
    WITH_TRANSFORM: u32 = 8;
    SURE: u32 = 16;
    UNFINISHED: u32 = 32;
    /// The number of words that it carries stands above them.
    RECORD_FLAG_BITS: u32 = 8;
}
