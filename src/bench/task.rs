//! The things that are measured.

use clap::ValueEnum;

/// Declared in the order of the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Task {
    /// One ray, from request to answer
    Pick,
    /// One ray from a random point inside the model, in a random direction
    PickInside,
    /// One ray, after sweeping the caches
    PickCold,
    /// The calling thread's CPU time for a pick, from the request to taking the answer
    HostTime,
    /// A pick's compute passes, by timestamps
    GpuTime,
    /// A ray's share of a batch of 65,536, with every hit read
    Batch,
    /// A radius of 5 pixels around a cursor that just misses
    Radius,
    /// A snap within 5 pixels
    Snap,
    /// What is drawn at the cursor, with the camera turned anew
    Drawn,
    /// Everything that touches a quarter of the screen
    Select,
    /// The closest point to a random point inside the model
    Closest,
    /// The triangles that a small sphere on the surface overlaps
    Overlap,
    /// That sphere, moved along a cursor's ray
    Sweep,
    /// From vertices and transforms to being ready to pick
    Build,
    /// Bytes a primitive, with the geometry
    Memory,
    /// Moving one object in a hundred, then one pick
    #[value(name = "move-1pct")]
    MoveFew,
    /// Moving every object, then one pick
    MoveAll,
    /// An overlap that lists 300 vertices, moving them, then one pick
    Dab,
    /// Moving every vertex, then one pick
    Refit,
}

/// The name that a value has on the command line.
pub fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
