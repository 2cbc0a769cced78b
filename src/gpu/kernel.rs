//! The compute passes, and the WGSL that each is assembled from.

use Repertoire::{Cones, General, Rays};

use super::layout::{
    BatchRay, Instance, Outline, Piece, Placement, Posing, Probe, Record, Section, Step, Tree, wgsl_constants,
};
use super::options::Reduction;
use super::threading::{GROUP_SIZE, Threading};

/// The passes that edit the GPU's scene stand first, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kernel {
    Scatter,
    Pose,
    PlaceInstances,
    FitPrimitives,
    FitInstances,
    FitNodes,
    CullInstances(Repertoire),
    CullMeshes(Repertoire),
    TestPrimitives(Repertoire),
    /// The three above in one dispatch.
    Relay(Repertoire),
    Flat(Repertoire),
    Walk,
    Resolve,
}

/// The probes that a pass has code for. A software adapter pays even for branches that no thread takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Repertoire {
    Rays,
    /// Rays, and cones without sections.
    Cones,
    General,
}

/// What a picker compiles all its shaders with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Build {
    pub reduction: Reduction,
    pub count_work: bool,
    pub threading: Threading,
}

macro_rules! wgsl {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../../shaders/", $file, ".wgsl"))),*)
    };
}

/// A strided pass as a shader of its own, with the files that it needs.
macro_rules! dispatched {
    ($pass:literal $(, $file:literal)*) => {
        wgsl!("shared/strided", "shared/dispatch").replace("PASS", $pass) + wgsl!($pass $(, $file)*)
    };
}

impl Kernel {
    pub fn all() -> impl Iterator<Item = Self> {
        let edits =
            [Self::Scatter, Self::Pose, Self::PlaceInstances, Self::FitPrimitives, Self::FitInstances, Self::FitNodes];
        let wide = [Self::CullInstances, Self::CullMeshes, Self::TestPrimitives];
        let wide = wide.into_iter().flat_map(|kernel| [Rays, Cones, General].map(kernel));
        let others = [Self::Relay(Rays), Self::Relay(Cones), Self::Flat(Rays), Self::Flat(General)];
        edits.into_iter().chain(wide).chain(others).chain([Self::Walk, Self::Resolve])
    }

    pub fn edits(self) -> bool {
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
        let (own, repertoire) = match self {
            Self::Scatter => (wgsl!("scatter").into(), Rays),
            Self::Pose => (wgsl!("pose").into(), Rays),
            Self::PlaceInstances => (wgsl!("place_instances").into(), Rays),
            Self::FitPrimitives => (wgsl!("fit_primitives").into(), Rays),
            Self::FitInstances => (wgsl!("fit_instances").into(), Rays),
            Self::FitNodes => (wgsl!("fit_nodes").into(), Rays),
            Self::CullInstances(repertoire) => (dispatched!("cull_instances", "shared/volume"), repertoire),
            Self::CullMeshes(repertoire) => (dispatched!("cull_meshes", "shared/volume"), repertoire),
            Self::TestPrimitives(repertoire) => {
                (dispatched!("test_primitives", "shared/volume", "shared/test"), repertoire)
            }
            Self::Relay(repertoire) => (relay(), repertoire),
            Self::Flat(repertoire) => (dispatched!("flat", "shared/volume", "shared/test"), repertoire),
            Self::Walk => (wgsl!("walk").into(), Rays),
            Self::Resolve => (dispatched!("resolve"), Rays),
        };
        // Only the passes that nominate need 64-bit atomics. The others see the same word as two halves.
        let nominates = matches!(self, Self::TestPrimitives(_) | Self::Relay(_) | Self::Flat(_));
        let family = match reduction {
            _ if self.edits() => edit_prelude(),
            Reduction::Atomic64 if nominates => query_prelude() + wgsl!("shared/reduce_64"),
            _ => query_prelude() + wgsl!("shared/reduce_32"),
        };
        let step = if matches!(self, Self::Relay(_)) { "" } else { wgsl!("shared/step") };
        let switches = [("VOLUMES", repertoire > Rays), ("GENERAL", repertoire == General), ("COUNT_WORK", count_work)];
        let switches = switches.map(|(name, value)| format!("const {name} = {value};\n")).concat();
        let group_size = format!("const GROUP_SIZE = {}u;\n", self.group_size(threading));
        [&wgsl_constants(), &switches, &group_size, step, &common_prelude(), &family, &own].concat()
    }
}

fn relay() -> String {
    let legs = ["cull_instances", "cull_meshes", "test_primitives"];
    let strides = legs.map(|pass| wgsl!("shared/strided").replace("PASS", pass)).concat();
    let passes = wgsl!("relay", "cull_instances", "cull_meshes", "test_primitives", "shared/volume", "shared/test");
    [passes, &strides, &Step::LAYOUT.loader("load_step", from("frame"))].concat()
}

fn from(buffer: &str) -> impl Fn(&str) -> String {
    move |at| format!("{buffer}[{at}]")
}

fn to(buffer: &str) -> impl Fn(&str, &str) -> String {
    move |at, value| format!("{buffer}[{at}] = {value}; ")
}

/// WGSL cannot pass a buffer to a function, so each buffer that holds boxes gets a loader of its own.
fn box_loader(function: &str, buffer: &str) -> String {
    let corner = |first: u32| {
        let sides = [0, 1, 2].map(|axis| format!("{buffer}[at + {}u * WIDTH]", first + axis));
        format!("bitcast<vec3f>(vec3({}))", sides.join(", "))
    };
    format!("fn {function}(at: u32) -> Box {{ return Box({}, {}); }}\n", corner(0), corner(3))
}

fn common_prelude() -> String {
    [
        wgsl!("shared/types", "shared/common", "shared/primitive").to_owned(),
        Tree::LAYOUT.loader("load_tree", from("tables")),
        Piece::LAYOUT.loader("load_piece", from("tables")),
    ]
    .concat()
}

fn edit_prelude() -> String {
    [
        wgsl!("shared/edit").to_owned(),
        Instance::LAYOUT.loader("load_instance", from("page")),
        Instance::LAYOUT.loader("load_template", from("frame")),
        Instance::LAYOUT.storer("store_instance", to("page")),
        Tree::LAYOUT.storer("store_tree", to("tables")),
        Placement::LAYOUT.loader("load_placement", from("frame")),
        Posing::LAYOUT.loader("load_posing", from("frame")),
        box_loader("load_page_box", "page"),
    ]
    .concat()
}

fn query_prelude() -> String {
    [
        wgsl!("shared/query", "shared/lens", "shared/filter", "shared/ray", "shared/record", "shared/collect")
            .to_owned(),
        Instance::LAYOUT.loader("load_instance", from("instances")),
        Probe::LAYOUT.loader("load_probe", from("frame")),
        BatchRay::LAYOUT.loader("load_batch_ray", from("frame")),
        Section::LAYOUT.loader("load_section", from("frame")),
        Outline::LAYOUT.loader("load_outline", from("frame")),
        Record::LAYOUT.loader("load_record", |at| format!("peek({at})")),
        Record::LAYOUT.storer("store_record", |at, value| format!("poke({at}, {value}); ")),
        box_loader("load_instance_box", "instances"),
        box_loader("load_mesh_box", "boxes"),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl, spv};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;
    use crate::gpu::layout::LAYOUTS;

    fn parse(source: &str) -> naga::Module {
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
    }

    #[test]
    fn every_variant_validates_with_the_least_capabilities_and_translates() {
        let atomics_64 = Capabilities::SHADER_INT64 | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX;
        for (reduction, capabilities) in
            [(Reduction::Atomic32, Capabilities::empty()), (Reduction::Atomic64, atomics_64)]
        {
            for (kernel, count_work) in Kernel::all().flat_map(|kernel| [(kernel, false), (kernel, true)]) {
                let source = kernel.source(Build { reduction, count_work, threading: Threading::hardware(256) });
                let module = parse(&source);
                let info = Validator::new(ValidationFlags::all(), capabilities)
                    .validate(&module)
                    .unwrap_or_else(|error| panic!("{kernel:?}: {}", error.emit_to_string(&source)));

                assert!(!spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap().is_empty());
                let metal = msl::Options { lang_version: (2, 4), ..Default::default() };
                let (_, written) = msl::write_string(&module, &info, &metal, &Default::default()).unwrap();
                assert!(written.entry_point_names[0].is_ok());
                let direct3d = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
                let (mut text, pipeline) = (String::new(), hlsl::PipelineOptions::default());
                let written = hlsl::Writer::new(&mut text, &direct3d, &pipeline).write(&module, &info, None).unwrap();
                assert!(written.entry_point_names[0].is_ok());
            }
        }
    }

    #[test]
    fn the_64_bit_reduction_really_needs_64_bit_atomics() {
        let build = Build { reduction: Reduction::Atomic64, count_work: false, threading: Threading::hardware(256) };
        let module = parse(&Kernel::TestPrimitives(Rays).source(build));
        assert!(Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).is_err());
    }

    #[test]
    fn rust_and_wgsl_records_agree_field_by_field() {
        let module = parse(wgsl!("shared/types"));
        let scalar_of = |inner: &naga::TypeInner| {
            let element =
                if let naga::TypeInner::Array { base, .. } = inner { &module.types[*base].inner } else { inner };
            match element.scalar_kind().unwrap() {
                naga::ScalarKind::Float => "f32",
                naga::ScalarKind::Sint => "i32",
                _ => "u32",
            }
        };
        let mut checked = 0;
        for (_, wgsl) in module.types.iter() {
            let naga::TypeInner::Struct { members, span } = &wgsl.inner else { continue };
            let rust = LAYOUTS.iter().find(|layout| Some(layout.name) == wgsl.name.as_deref()).unwrap();
            let theirs = members.iter().map(|member| {
                let inner = &module.types[member.ty].inner;
                (
                    member.name.as_deref().unwrap(),
                    member.offset as usize,
                    inner.size(module.to_ctx()) as usize,
                    scalar_of(inner),
                )
            });
            let ours = rust.fields.iter().map(|field| (field.name, 4 * field.offset, 4 * field.words, field.scalar));
            assert_eq!(theirs.collect::<Vec<_>>(), ours.collect::<Vec<_>>());
            assert_eq!(*span as usize, rust.fields.iter().map(|field| 4 * field.words).sum::<usize>(), "{}", rust.name);
            checked += 1;
        }
        assert_eq!(checked, LAYOUTS.len());
    }
}
