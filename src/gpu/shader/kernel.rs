//! The compute passes, and the variants that each is compiled in.

use Variant::{Balls, Cones, General, Rays};

use super::assembly::assemble;
use super::threading::{GROUP_SIZE, Threading};
use crate::gpu::options::Reduction;
use crate::id::DisplacerId;

/// The passes that update the GPU's scene stand first, which [`updates`](Self::updates) relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kernel {
    Scatter,
    MarkRestarts,
    CopyMesh,
    Pose,
    /// Poses, and then runs a function of the host's. It is no part of [`all`](Self::all).
    Displace(DisplacerId),
    CountInstances,
    PlaceInstances,
    FitPrimitives,
    FitInstances,
    Sort,
    FitNodes,
    CullInstances(Variant),
    CullMeshes(Variant),
    TestPrimitives(Variant),
    /// The three above in one dispatch.
    Relay(Variant),
    Flat(Variant),
    Walk,
    Resolve,
}

/// The probes that a pass has code for. A software adapter pays even for branches that no thread takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Variant {
    #[default]
    Rays,
    /// Rays, and cones without sections.
    Cones,
    /// Rays, cones and regions.
    General,
    /// Balls, and nothing else.
    Balls,
}

/// What a picker compiles all its shaders with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Build {
    pub reduction: Reduction,
    pub count_work: bool,
    pub threading: Threading,
}

impl Kernel {
    pub fn all() -> impl Iterator<Item = Self> {
        let sources = [Self::MarkRestarts, Self::CopyMesh, Self::Pose, Self::CountInstances, Self::PlaceInstances];
        let fits = [Self::FitPrimitives, Self::FitInstances, Self::FitNodes];
        let updates = [Self::Scatter, Self::Sort].into_iter().chain(sources).chain(fits);
        let culling = [Self::CullInstances, Self::CullMeshes, Self::TestPrimitives];
        let culling = culling.into_iter().flat_map(|kernel| [Rays, Cones, General, Balls].map(kernel));
        let others = [Rays, Cones, Balls].map(Self::Relay).into_iter().chain([Rays, General, Balls].map(Self::Flat));
        updates.chain(culling).chain(others).chain([Self::Walk, Self::Resolve])
    }

    pub fn updates(self) -> bool {
        self <= Self::FitNodes
    }

    pub fn group_size(self, threading: Threading) -> u32 {
        match self {
            Self::CullInstances(_) | Self::CullMeshes(_) | Self::TestPrimitives(_) | Self::Resolve => {
                threading.group_size
            }
            Self::Relay(_) => threading.relay_size,
            _ => GROUP_SIZE,
        }
    }

    pub fn source(self, Build { reduction, count_work, threading }: Build) -> String {
        let (file, variant) = match self {
            Self::Scatter => ("update/scatter", Rays),
            Self::CopyMesh => ("update/copy_mesh", Rays),
            Self::MarkRestarts => ("update/mark_restarts", Rays),
            Self::Pose | Self::Displace(_) => ("update/pose", Rays),
            Self::CountInstances => ("update/count_instances", Rays),
            Self::PlaceInstances => ("update/place_instances", Rays),
            Self::FitPrimitives => ("update/fit_primitives", Rays),
            Self::FitInstances => ("update/fit_instances", Rays),
            Self::Sort => ("update/sort", Rays),
            Self::FitNodes => ("update/fit_nodes", Rays),
            Self::CullInstances(variant) => ("query/cull_instances", variant),
            Self::CullMeshes(variant) => ("query/cull_meshes", variant),
            Self::TestPrimitives(variant) => ("query/test_primitives", variant),
            Self::Relay(variant) => ("query/relay", variant),
            Self::Flat(variant) => ("query/flat", variant),
            Self::Walk => ("query/walk", Rays),
            Self::Resolve => ("query/resolve", General),
        };
        // Only the passes that nominate need 64-bit atomics. The others see the same word as two halves.
        let nominates = matches!(self, Self::TestPrimitives(_) | Self::Relay(_) | Self::Flat(_));
        let switches = [
            ("UPDATES", self.updates()),
            ("DISPLACES", matches!(self, Self::Displace(_))),
            ("RELAYS", matches!(self, Self::Relay(_))),
            ("RESOLVES", self == Self::Resolve),
            ("ATOMIC_64", nominates && reduction == Reduction::Atomic64),
            ("VOLUMES", variant > Rays),
            ("GENERAL", variant == General),
            ("BALLS", variant == Balls),
            ("COUNT_WORK", count_work),
        ];
        format!("const GROUP_SIZE = {}u;\n{}", self.group_size(threading), assemble(file, &switches))
    }
}
