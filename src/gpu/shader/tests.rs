use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{BinaryOperator, Expression, Module, ScalarKind};

use super::records::Header;
use super::{Build, Kernel, Threading, Variant};
use crate::gpu::options::Reduction;

const ATOMICS_64: Capabilities = Capabilities::SHADER_INT64.union(Capabilities::SHADER_INT64_ATOMIC_MIN_MAX);

fn compile(kernel: Kernel, reduction: Reduction, count_work: bool) -> (Module, ModuleInfo) {
    let source = kernel.source(Build { reduction, count_work, threading: Threading::hardware(256) });
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{kernel:?}: {}", error.emit_to_string(&source)));
    let capabilities = if reduction == Reduction::Atomic64 { ATOMICS_64 } else { Capabilities::empty() };
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{kernel:?}: {}", error.emit_to_string(&source)));
    (module, info)
}

fn to_hlsl(module: &Module, info: &ModuleInfo) -> String {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
    let (mut text, pipeline) = (String::new(), hlsl::PipelineOptions::default());
    let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(module, info, None).unwrap();
    assert!(written.entry_point_names[0].is_ok());
    text
}

#[test]
fn every_variant_validates_with_the_least_capabilities_and_translates() {
    for reduction in [Reduction::Atomic32, Reduction::Atomic64] {
        for (kernel, count_work) in Kernel::all().flat_map(|kernel| [(kernel, false), (kernel, true)]) {
            let (module, info) = compile(kernel, reduction, count_work);
            assert!(!spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap().is_empty());
            let metal = msl::Options { lang_version: (2, 4), ..Default::default() };
            let (_, written) = msl::write_string(&module, &info, &metal, &Default::default()).unwrap();
            assert!(written.entry_point_names[0].is_ok());
            to_hlsl(&module, &info);
        }
    }
}

#[test]
fn a_displacer_may_use_our_names_and_any_groups() {
    let wgsl = "struct Params { time: f32 } @group(0) @binding(0) var<uniform> params: Params; const NONE = 0.5;
        @group(1) @binding(2) var<storage> vertices: array<f32>; fn update() -> f32 { return vertices[0]; }
        @vertex fn main() -> @builtin(position) vec4f { return vec4(NONE); }
        fn displace(vertex: RaypickVertex) -> vec3f {
            let all = vertex.world_from_local * vertex.parameters + vec4(vertex.uv, f32(vertex.index), update());
            return (vertex.position + vertex.normal + all.xyz) * params.time;
        }";
    let build = Build { reduction: Reduction::Atomic32, count_work: false, threading: Threading::SOFTWARE };
    let source = super::displacer::source(wgsl, 2, build);
    let module =
        naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
}

#[test]
fn the_64_bit_reduction_really_needs_64_bit_atomics() {
    let (module, _) = compile(Kernel::TestPrimitives(Variant::Rays), Reduction::Atomic64, false);
    assert!(Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).is_err());
}

/// The one record that is bound as a struct, and not loaded word by word.
#[test]
fn the_header_has_no_padding_in_wgsl() {
    let (module, _) = compile(Kernel::Resolve, Reduction::Atomic32, false);
    let (_, header) = module.types.iter().find(|(_, known)| known.name.as_deref() == Some("Header")).unwrap();
    assert_eq!(header.inner.size(module.to_ctx()), 4 * Header::WORDS);
}

/// With fast maths, `==` may be true of a NaN.
#[test]
fn no_shader_tests_floats_for_equality() {
    for kernel in Kernel::all() {
        let (module, info) = compile(kernel, Reduction::Atomic32, false);
        let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
        for (function, info) in functions.chain([(&module.entry_points[0].function, info.get_entry_point(0))]) {
            for (_, expression) in function.expressions.iter() {
                if let Expression::Binary { op: BinaryOperator::Equal | BinaryOperator::NotEqual, left, .. } =
                    expression
                {
                    let kind = info[*left].ty.inner_with(&module.types).scalar_kind();
                    assert_ne!(kind, Some(ScalarKind::Float), "{kernel:?}, in {:?}", function.name);
                }
            }
        }
    }
}

/// On Direct3D every access to an atomic is a read-modify-write.
#[test]
fn queues_and_records_are_plain_words() {
    for kernel in Kernel::all() {
        let (module, info) = compile(kernel, Reduction::Atomic32, false);
        let text = to_hlsl(&module, &info);
        assert_eq!(text.contains("atomics.Interlocked"), !kernel.updates(), "{kernel:?}");
        assert_eq!(text.contains("work.Store"), !kernel.updates() || kernel == Kernel::Sort, "{kernel:?}");
        assert!(!text.contains("work.Interlocked"), "{kernel:?}");
    }
}
