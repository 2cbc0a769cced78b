//! Decides whether a file's version and required extensions allow its geometry to be read.

use super::json::{Json, Object};
use crate::import::error::{Fault, Result, quote};

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub const VISIBILITY: &str = "KHR_node_visibility";
const READ: [&str; 6] = [DRACO, INSTANCING, MESHOPT[0], MESHOPT[1], VISIBILITY, "KHR_mesh_quantization"];

/// How the names of extensions that leave geometry alone start, after the vendor's prefix.
const HARMLESS: [&str; 16] = [
    "materials_",
    "texture_",
    "image_",
    "lights_",
    "technique",
    "animation_",
    "audio",
    "physics_",
    "implicit_shapes",
    "xmp",
    "interactivity",
    "node_selectability",
    "node_hoverability",
    "mesh_features",
    "instance_features",
    "structural_metadata",
];

const MAX_REQUIRED: usize = 64;

pub fn check(root: &Object) -> Result<()> {
    let Some(asset) = root.optional("asset", Json::object)? else {
        return Err(Fault::malformed("it is JSON but not glTF: \"asset\" is missing"));
    };
    // A later minor version can be read, unless the file says that it needs it.
    for (key, supported) in [("version", "2"), ("minVersion", "2.0")] {
        let Some(version) = asset.get(key) else { continue };
        let number = version.text().trim_matches('"');
        if number.split('.').zip(supported.split('.')).any(|(own, known)| own != known) {
            return Err(version.blame(Fault::unsupported(format!("glTF {} is not supported, only 2.0", quote(number)))));
        }
    }
    for (index, required) in root.items("extensionsRequired")?.enumerate() {
        if index >= MAX_REQUIRED {
            return Err(required.blame(Fault::too_large(format!("more than {MAX_REQUIRED} extensions are required"))));
        }
        let name = required.string()?;
        if !READ.contains(&&*name) && !is_harmless(&name, root) {
            let cause = format!("the required extension {} is not supported, and may affect geometry", quote(&name));
            return Err(required.blame(Fault::unsupported(cause)));
        }
    }
    Ok(())
}

/// An extension is harmless by its name, or if only the parts of the file that a picker ignores use it.
fn is_harmless(name: &str, root: &Object) -> bool {
    let topic = name.split_once('_').map_or("", |(_, topic)| topic);
    let key = format!("\"{name}\"");
    let is_in =
        |tables: &[&str]| tables.iter().filter_map(|table| root.get(table)).any(|json| json.text().contains(&key));
    HARMLESS.iter().any(|start| topic.starts_with(start))
        || (is_in(&["materials", "textures", "images", "samplers", "animations"])
            && !is_in(&["scenes", "nodes", "meshes", "skins", "accessors", "bufferViews", "buffers"]))
}
