//! A glTF camera. One that cannot make a picture is left out, as the geometry is no worse for it.

use std::f64::consts::PI;

use glam::DMat4;

use super::json::Object;
use crate::import::model::Lens;

pub fn lens(camera: &Object) -> Option<Lens> {
    let kind: String = camera.get("type")?.parse().ok()?;
    let settings: Object = camera.get(&kind)?.parse().ok()?;
    let number = |key: &str| settings.get(key)?.parse::<f64>().ok();
    let near = number("znear")?;
    let far = number("zfar").filter(|&far| far > near);
    match &*kind {
        "perspective" if near > 0.0 => Some(Lens::Perspective {
            y_fov: number("yfov").filter(|&angle| 0.0 < angle && angle < PI)?,
            aspect: number("aspectRatio").filter(|&aspect| aspect > 0.0),
            near,
            far,
        }),
        "orthographic" => {
            let half = |key| number(key).map(f64::abs).filter(|&half| half > 0.0);
            Some(Lens::Orthographic { half_width: half("xmag")?, half_height: half("ymag")?, near, far: far? })
        }
        _ => None,
    }
}

/// A camera ignores its node's scale.
pub fn without_scale(world_from_node: DMat4) -> Option<DMat4> {
    let back = world_from_node.z_axis.truncate().try_normalize()?;
    let right = world_from_node.y_axis.truncate().cross(back).try_normalize()?;
    let [x, y, z] = [right, back.cross(right), back].map(|axis| axis.extend(0.0));
    Some(DMat4::from_cols(x, y, z, world_from_node.w_axis)).filter(DMat4::is_finite)
}
