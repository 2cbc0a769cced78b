//! No cut or mutated file may panic or hang a reader, or give a model that breaks its own rules.

use fastrand::Rng;
use raypick::import::Model;

use super::spellings::{WRITERS, scene};
use super::{compressed, gltf, polygons, triangles};

const TOKENS: [&str; 20] = [
    "-1",
    "0",
    "3",
    "4294967295",
    "2147483647",
    "18446744073709551615",
    "99999999",
    "1e308",
    "-1e-320",
    "nan",
    "inf",
    "\\\n",
    "\n",
    "\0",
    "\u{1b}[2J",
    "é",
    "null",
    "[]",
    "{}",
    "\"\"",
];

fn samples(rng: &mut Rng) -> Vec<(&'static str, Vec<u8>)> {
    let parts = scene(rng);
    let mut samples: Vec<_> = WRITERS.iter().map(|writer| (writer.file_name, (writer.write)(&parts, rng))).collect();
    samples.push(("polygon.obj", polygons::as_obj(&polygons::with_keyholes(rng)).into_bytes()));
    for file in compressed::samples().into_iter().chain(gltf::samples()) {
        samples.extend([("rich.glb", file.glb()), ("rich.gltf", file.embedded().into_bytes())]);
    }
    samples
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    let end = (at + rng.usize(1..24)).min(bytes.len());
    let token = TOKENS[rng.usize(..TOKENS.len())].bytes();
    match rng.u8(..8) {
        0 => bytes[at] = rng.u8(..),
        1 => bytes[at] ^= 1 << rng.u8(..8),
        2 => bytes[at..end.min(at + 4)].fill(0xff),
        3 if at > 0 => drop(bytes.drain(at..end)),
        4 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        // Replacing a number keeps the syntax, and so reaches deeper.
        kind => {
            let start = at + bytes[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
            let length = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            if kind == 5 {
                drop(bytes.splice(start..start + length, token))
            } else {
                bytes[start] = rng.digit(10) as u8
            }
        }
    }
}

fn read_or_refuse(name: &str, bytes: &[u8]) -> Option<Model> {
    let model =
        Model::from_bytes(name, bytes).map_err(|error| assert!(!error.to_string().contains(char::is_control))).ok()?;
    for object in &model.objects {
        let mesh = &model.meshes[object.mesh];
        let corners = [mesh.triangles.as_flattened(), mesh.lines.as_flattened(), &mesh.points].concat();
        assert!(corners.iter().max().is_some_and(|&highest| (highest as usize) < mesh.positions.len()));
        assert!(object.world_from_local.iter().all(|number| number.is_finite()));
    }
    assert_eq!(model.summary().objects, model.objects.len() as u64);
    Some(model)
}

/// Set `RAYPICK_FUZZ_SEEDS`, for example to `100..5000`, for a longer search.
#[test]
fn a_mutated_file_is_read_or_refused() {
    let seeds = std::env::var("RAYPICK_FUZZ_SEEDS").unwrap_or("0..8".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let rng = &mut Rng::with_seed(seed);
        for (name, sound) in samples(rng) {
            for _ in 0..50 {
                let mut bytes = sound.clone();
                (0..rng.u8(1..4)).for_each(|_| mutate(&mut bytes, rng));
                assert!(std::panic::catch_unwind(|| read_or_refuse(name, &bytes)).is_ok(), "seed {seed}, {name}");
            }
        }
    }
}

#[test]
fn a_cut_file_is_refused_wherever_its_format_shows_the_cut() {
    for seed in 0..3 {
        let rng = &mut Rng::with_seed(seed);
        let parts = scene(rng);
        for writer in &WRITERS {
            let whole = (writer.write)(&parts[..1], rng);
            for length in 0..whole.len() {
                let Some(model) = read_or_refuse(writer.file_name, &whole[..length]) else { continue };
                match writer.file_name {
                    "text.obj" => assert!(triangles(&model).len() <= parts[0].faces.len()),
                    // The last number may have lost digits.
                    "text.Ply" => assert_eq!(triangles(&model).len(), parts[0].faces.len()),
                    name => assert_eq!(triangles(&model), parts[0].triangles(), "{name} cut to {length}"),
                }
            }
        }
    }
}
