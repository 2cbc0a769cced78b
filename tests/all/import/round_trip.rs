use fastrand::Rng;

use super::spellings::{Part, WRITERS, scene};
use super::{names, read, triangles, triangles_of};

#[test]
fn a_scene_reads_back_the_same_in_every_format_and_spelling() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let parts = scene(rng);
        for writer in &WRITERS {
            let name = format!("{seed} {}", writer.file_name);
            let model = read(&name, (writer.write)(&parts, rng));
            assert_eq!(triangles(&model), parts.iter().flat_map(Part::triangles).collect::<Vec<_>>(), "{name}");
            if writer.keeps_objects {
                assert_eq!(names(&model), parts.iter().map(|part| &part.name).collect::<Vec<_>>(), "{name}");
                for (object, part) in model.objects.iter().zip(&parts) {
                    assert_eq!(triangles_of(&model, object), part.triangles(), "{name}");
                }
            }
        }
    }
}

#[test]
fn characters_and_line_endings_survive_at_every_place_in_a_long_file() {
    let name = "𝛑é".repeat(3);
    let text = format!("v 0 0 0\r\n{}f 1 1 x\r\n", format!("o {name}\r\np 1\r\n").repeat(8000));
    for shift in 0..28 {
        let text = format!("\u{feff}#{}\r\n{text}", " ".repeat(shift));
        let encode = |text: &str| [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_be_bytes).collect()];
        for (whole, sound) in encode(&text).iter().zip(encode(text.trim_end_matches("f 1 1 x\r\n"))) {
            super::refused("long.obj", whole, &["line 16003:"]);
            assert_eq!(names(&read("long.obj", sound)), [name.as_str(); 8000]);
        }
    }
}
