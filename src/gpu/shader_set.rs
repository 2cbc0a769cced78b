//! Sets of shaders, by what they are for.

use std::ops::BitOr;

use super::options::Strategy;
use super::shader::{Kernel, Variant};

/// The shaders for some kinds of query and of geometry, for a `Compiler` to prepare. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shaders(u32);

impl Shaders {
    /// For [`Nearest`](crate::Nearest) and [`AllHits`](crate::AllHits).
    pub const RAYS: Self = Self(1);
    /// For [`Radius`](crate::Radius), [`Snap`](crate::Snap) and [`Drawn`](crate::Drawn). A tolerance also needs `BATCHES`.
    pub const CURSOR: Self = Self(2);
    /// For `Touching` and `Inside` selections.
    pub const SELECTIONS: Self = Self(4);
    /// For batches and `Visible` selections. With marks, those also need `CURSOR`.
    pub const BATCHES: Self = Self(8);
    /// For meshes and instances in the host's buffers, beside those of a query.
    pub const HOST_GEOMETRY: Self = Self(16);
    /// For skins, morph targets and displacement, beside those of a query.
    pub const POSES: Self = Self(32);
    /// For [`Closest`](crate::Closest), [`Sweep`](crate::Sweep) and [`Overlap`](crate::Overlap). Also for the ends of a
    /// snap's edge on posed or host geometry.
    pub const PROXIMITY: Self = Self(64);
    /// All that there are, in this release or a later one.
    pub const ALL: Self = Self(u32::MAX);

    pub(crate) fn kernels(self, strategy: Strategy) -> impl Iterator<Item = Kernel> {
        let asking = |variant| match variant {
            // A batch's rays that take too many steps go as single rays do.
            Variant::Rays => Self::RAYS | Self::BATCHES,
            Variant::Cones => Self::CURSOR,
            Variant::General => Self::CURSOR | Self::SELECTIONS,
            Variant::Balls => Self::PROXIMITY,
        };
        Kernel::all().filter(move |&kernel| {
            let users = match kernel {
                Kernel::Scatter | Kernel::Resolve => Self::ALL,
                Kernel::CopyMesh | Kernel::PlaceInstances | Kernel::FitInstances | Kernel::Sort => Self::HOST_GEOMETRY,
                Kernel::MarkRestarts | Kernel::CountInstances => Self::HOST_GEOMETRY,
                Kernel::FitPrimitives | Kernel::FitNodes => Self::HOST_GEOMETRY | Self::POSES,
                Kernel::Pose | Kernel::Displace(_) => Self::POSES,
                Kernel::Flat(variant) if strategy == Strategy::Flat => asking(variant),
                _ if strategy == Strategy::Flat => Self(0),
                Kernel::Flat(_) => Self(0),
                Kernel::Walk => Self::BATCHES,
                Kernel::CullInstances(variant)
                | Kernel::CullMeshes(variant)
                | Kernel::TestPrimitives(variant)
                | Kernel::Relay(variant) => asking(variant),
            };
            users.0 & self.0 != 0
        })
    }
}

impl BitOr for Shaders {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
