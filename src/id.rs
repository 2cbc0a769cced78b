//! Names for the things in a scene.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

/// A number that this process gives out once in 2³² calls, and that is never 0.
pub(crate) fn fresh_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed).max(1)
}

macro_rules! generational_id {
    ($(#[$doc:meta])* $name:ident, $noun:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) slot: u32,
            /// Drawn from one counter for all scenes, so that an id of another scene is stale too.
            pub(crate) generation: u32,
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($noun, " {}v{}"), self.slot, self.generation)
            }
        }
    };
}

generational_id! {
    /// Names an object of a scene. It never comes to name another. Ids sort in the order that breaks ties.
    ObjectId, "object"
}

generational_id! {
    /// Names a mesh of a scene. It never comes to name another.
    MeshId, "mesh"
}

/// Names one of the host's GPU buffers in a scene. Each GPU picker binds it to a real buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(u32);

impl BufferId {
    /// An id that differs from all others.
    pub fn unique() -> Self {
        Self(fresh_number())
    }
}

impl fmt::Display for BufferId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "host buffer {}", self.0)
    }
}

/// Names a function that displaces vertices. Each picker is given its own form of that function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DisplacerId(u32);

impl DisplacerId {
    /// An id that differs from all others.
    pub fn unique() -> Self {
        Self(fresh_number())
    }
}

impl fmt::Display for DisplacerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "displacer {}", self.0)
    }
}

/// What a pick names: an object, with its instance and its part where it has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    object: ObjectId,
    instance: Option<u32>,
    part: Option<u32>,
}

impl Target {
    pub(crate) fn new(object: ObjectId, instance: Option<u32>, part: Option<u32>) -> Self {
        Self { object, instance, part }
    }

    /// The object.
    pub fn object(self) -> ObjectId {
        self.object
    }

    /// The index among the object's [`HostInstances`](crate::HostInstances), if it has them.
    pub fn instance(self) -> Option<u32> {
        self.instance
    }

    /// The index among the mesh's [`Part`](crate::Part)s, if the primitive lies in one.
    pub fn part(self) -> Option<u32> {
        self.part
    }

    /// Narrows the target to one instance.
    #[must_use]
    pub fn with_instance(self, instance: u32) -> Self {
        Self { instance: Some(instance), ..self }
    }

    /// Narrows the target to one part.
    #[must_use]
    pub fn with_part(self, part: u32) -> Self {
        Self { part: Some(part), ..self }
    }
}

/// The whole object, with all its instances and parts.
impl From<ObjectId> for Target {
    fn from(object: ObjectId) -> Self {
        Self::new(object, None, None)
    }
}
