//! Measures the time and memory of large loads, for the table in `docs/formats.md`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::process::Command;

use raypick::import::Model;
use serde_json::json;

use super::gltf_file::{F32, GltfFile, U32};

const FILES: [&str; 7] = [
    "GLB.glb",
    "glTF, base64.gltf",
    "OBJ.obj",
    "STL, binary.stl",
    "STL, ASCII.stl",
    "PLY, binary.ply",
    "PLY, ASCII.ply",
];
const FILE_VARIABLE: &str = "RAYPICK_MEASURED_FILE";

/// Each load runs in a process of its own, so that the peak of memory is its own.
#[test]
#[ignore = "a measurement for Linux, which writes gigabytes"]
fn measure() -> io::Result<()> {
    if let Ok(path) = std::env::var(FILE_VARIABLE) {
        return load_and_report(&path);
    }
    for name in FILES {
        for columns in [500, 5000] {
            let path = super::folder("scale").join(name);
            let mut out = BufWriter::new(File::create(&path)?);
            Terrain::new(columns, 1000).write(name, &mut out)?;
            out.flush()?;
            print!("{name:18} {:5} MB: ", fs::metadata(&path)?.len() / 1_000_000);
            let arguments = ["import::scale::measure", "--ignored", "--nocapture"];
            let child = Command::new(std::env::current_exe()?).args(arguments).env(FILE_VARIABLE, &path).output()?;
            assert!(child.status.success(), "{child:?}");
            print!("{}", String::from_utf8_lossy(&child.stderr));
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn load_and_report(path: &str) -> io::Result<()> {
    let field = |file: &str, label: &str| -> io::Result<f64> {
        let text = fs::read_to_string(file)?;
        Ok(text.split_once(label).unwrap().1.split_whitespace().next().unwrap().parse().unwrap())
    };
    let (mut least_seconds, mut triangles) = (f64::INFINITY, 0);
    let mut peak = None;
    for _ in 0..3 {
        let start = field("/proc/thread-self/schedstat", "")?;
        triangles = Model::load(path).map_err(io::Error::other)?.meshes[0].triangles.len();
        least_seconds = least_seconds.min((field("/proc/thread-self/schedstat", "")? - start) / 1e9);
        peak.get_or_insert(field("/proc/self/status", "VmHWM:")? * 1024.0 / 1e6);
    }
    eprintln!("{triangles:8} triangles, {least_seconds:.2} s of CPU, {:.0} MB at the peak", peak.unwrap());
    Ok(())
}

struct Terrain {
    vertices: Vec<[f32; 3]>,
    faces: Vec<[u32; 3]>,
}

impl Terrain {
    fn new(columns: u32, rows: u32) -> Self {
        let vertex = |x: f32, y: f32| [0.1 * x, 0.1 * y, (0.05 * x).sin() * (0.07 * y).cos()];
        let vertices = (0..=rows).flat_map(|y| (0..=columns).map(move |x| vertex(x as f32, y as f32))).collect();
        let cells = (0..rows).flat_map(|y| (0..columns).map(move |x| y * (columns + 1) + x));
        let faces = cells.flat_map(|a| [[a, a + 1, a + columns + 2], [a, a + columns + 2, a + columns + 1]]).collect();
        Self { vertices, faces }
    }

    fn write(&self, name: &str, out: &mut impl Write) -> io::Result<()> {
        let Self { vertices, faces } = self;
        let corners = |face: &[u32; 3]| face.map(|corner| vertices[corner as usize]);
        match name {
            "GLB.glb" => out.write_all(&self.gltf().glb()),
            "glTF, base64.gltf" => out.write_all(self.gltf().embedded().as_bytes()),
            "OBJ.obj" => {
                vertices.iter().try_for_each(|[x, y, z]| writeln!(out, "v {x:.6} {y:.6} {z:.6}"))?;
                faces.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
            }
            "STL, binary.stl" => {
                out.write_all(&[&[0; 80][..], &(faces.len() as u32).to_le_bytes()].concat())?;
                faces.iter().try_for_each(|face| {
                    out.write_all(&[&[0; 12], bytemuck::bytes_of(&corners(face)), &[0; 2]].concat())
                })
            }
            "STL, ASCII.stl" => {
                writeln!(out, "solid terrain")?;
                for face in faces {
                    writeln!(out, "facet normal 0 0 1\n outer loop")?;
                    corners(face).iter().try_for_each(|[x, y, z]| writeln!(out, "  vertex {x:.6} {y:.6} {z:.6}"))?;
                    writeln!(out, " endloop\nendfacet")?;
                }
                writeln!(out, "endsolid")
            }
            "PLY, binary.ply" => {
                self.ply_header("binary_little_endian", out)?;
                out.write_all(bytemuck::cast_slice(vertices))?;
                faces.iter().try_for_each(|face| out.write_all(&[&[3], bytemuck::bytes_of(face)].concat()))
            }
            _ => {
                self.ply_header("ascii", out)?;
                vertices.iter().try_for_each(|[x, y, z]| writeln!(out, "{x:.6} {y:.6} {z:.6}"))?;
                faces.iter().try_for_each(|[a, b, c]| writeln!(out, "3 {a} {b} {c}"))
            }
        }
    }

    fn ply_header(&self, format: &str, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "ply\nformat {format} 1.0\nelement vertex {}", self.vertices.len())?;
        writeln!(out, "property float x\nproperty float y\nproperty float z")?;
        writeln!(out, "element face {}\nproperty list uchar uint vertex_indices\nend_header", self.faces.len())
    }

    fn gltf(&self) -> GltfFile {
        let mut file = GltfFile::new();
        file.accessor(&self.vertices, F32, "VEC3", self.vertices.len());
        file.accessor(&self.faces, U32, "SCALAR", 3 * self.faces.len());
        file.show(json!({"attributes": {"POSITION": 0}, "indices": 1}));
        file
    }
}
