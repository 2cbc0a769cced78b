//! Decides whether a file's version and required extensions allow its geometry to be read.

use super::json::Object;
use crate::import::error::{Fault, Result, Within, quote};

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
    let asset = root.get("asset").ok_or_else(|| Fault::malformed("it is JSON but not glTF: \"asset\" is missing"))?;
    let asset: Object = asset.parse().within("asset")?;
    // A later minor version can be read, unless the file says that it needs it.
    for (key, supported) in [("version", "2"), ("minVersion", "2.0")] {
        let Some(version) = asset.get(key) else { continue };
        let number = version.text().trim_matches('"');
        if number.split('.').zip(supported.split('.')).any(|(own, known)| own != known) {
            let cause = format!("glTF {} is not supported, only 2.0", quote(number));
            return Err(Fault::unsupported(cause)).within(format_args!("asset.{key}"));
        }
    }
    let Some(required) = root.get("extensionsRequired") else { return Ok(()) };
    required.parse().and_then(|names| check_required(names, root)).within("extensionsRequired")
}

fn check_required(names: Vec<String>, root: &Object) -> Result<()> {
    if names.len() > MAX_REQUIRED {
        return Err(Fault::too_large(format!("more than {MAX_REQUIRED} extensions are required")));
    }
    let is_known = |name: &String| READ.contains(&name.as_str()) || is_harmless(name, root);
    let Some(index) = names.iter().position(|name| !is_known(name)) else { return Ok(()) };
    let cause = format!("the required extension {} is not supported, and may affect geometry", quote(&names[index]));
    Err(Fault::unsupported(cause)).within(format_args!("[{index}]"))
}

/// An extension is harmless by its name, or if only the parts of the file that a picker ignores use it.
fn is_harmless(name: &str, root: &Object) -> bool {
    let topic = name.split_once('_').map_or("", |(_, topic)| topic);
    let key = format!("\"{name}\"");
    let is_in =
        |tables: &[&str]| tables.iter().filter_map(|&table| root.get(table)).any(|json| json.text().contains(&key));
    HARMLESS.iter().any(|start| topic.starts_with(start))
        || (is_in(&["materials", "textures", "images", "samplers", "animations"])
            && !is_in(&["scenes", "nodes", "meshes", "skins", "accessors", "bufferViews", "buffers"]))
}
