//! The camera: from flags, from the file, or framing the model.

use glam::dcamera::rh::proj::directx as projection;
use glam::dcamera::rh::view::look_to_mat4;
use glam::{DMat4, DVec2, DVec3, dvec3};
use raypick::import::{self, Model, ModelCamera};
use raypick::{Camera, Depth, Viewport};

use crate::failure::{Failure, Result};
use crate::terminal::notice;
use crate::values;

const DEFAULT_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_FOV_DEGREES: f64 = 45.0;
/// Where a framing camera stands, seen from its target: to the right, above and in front.
const THREE_QUARTER_VIEW: DVec3 = dvec3(0.5, 0.45, 0.8);

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Camera")]
pub struct ViewArgs {
    /// The viewport in pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<[u32; 2]>,
    /// Where the camera stands [default: far enough to see the whole model]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The direction that is up in the view [default: 0,1,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::direction, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// The vertical field of view [default: 45]
    #[arg(long, value_name = "DEGREES", value_parser = values::field_of_view, allow_hyphen_values = true)]
    fov: Option<f64>,
    /// An orthographic view of this full height
    #[arg(long, value_name = "HEIGHT", value_parser = values::positive, allow_hyphen_values = true)]
    #[arg(conflicts_with = "fov")]
    ortho: Option<f64>,
    /// The distance to the near plane, where rays start [default: next to the eye]
    #[arg(long, value_name = "D", value_parser = values::number, allow_hyphen_values = true)]
    near: Option<f64>,
    /// The distance to the far plane [default: none]
    #[arg(long, value_name = "D", value_parser = values::number, allow_hyphen_values = true)]
    far: Option<f64>,
    /// One of the file's own cameras
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target", "up", "fov", "ortho"])]
    camera: Option<String>,
}

/// A camera, with what it was made from.
pub struct View {
    pub camera: Camera,
    pub size: [u32; 2],
    pub view_from_world: DMat4,
    pub clip_from_view: DMat4,
    pub lens: Lens,
}

#[derive(Clone, Copy)]
pub struct Lens {
    shape: Shape,
    pub near: f64,
    pub far: Option<f64>,
}

#[derive(Clone, Copy)]
enum Shape {
    Perspective { y_fov: f64 },
    Orthographic { height: f64 },
}

/// The box around a model. It has a size even where the model is one point.
#[derive(Clone, Copy)]
pub struct Extent {
    centre: DVec3,
    half: DVec3,
}

impl Extent {
    pub fn of(model: &Model) -> Self {
        Self::between(model.bounds().unwrap_or_default())
    }

    pub fn between(corners: [[f64; 3]; 2]) -> Self {
        let [min, max] = corners.map(|corner| DVec3::from(corner) / 2.0);
        Self { centre: min + max, half: if min == max { DVec3::ONE } else { max - min } }
    }

    pub fn diagonal(self) -> f64 {
        2.0 * self.half.length()
    }

    fn corners(self) -> impl Iterator<Item = DVec3> {
        let sign = |corner: u32, axis: u32| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 };
        (0..8).map(move |corner| self.centre + self.half * dvec3(sign(corner, 0), sign(corner, 1), sign(corner, 2)))
    }
}

impl ViewArgs {
    pub fn size(&self) -> [u32; 2] {
        self.size.unwrap_or(DEFAULT_SIZE)
    }

    pub fn view(&self, model: &Model, extent: Extent) -> Result<View> {
        let (view_from_world, lens) = match &self.camera {
            Some(name) => pose_and_lens_of(find_camera(model, name)?)?,
            None => self.pose_and_lens(extent)?,
        };
        let lens = Lens { near: self.near.unwrap_or(lens.near), far: self.far.or(lens.far), ..lens };
        View::new(view_from_world, lens, self.size(), extent)
    }

    fn pose_and_lens(&self, extent: Extent) -> Result<(DMat4, Lens)> {
        let y_fov = self.fov.unwrap_or(DEFAULT_FOV_DEGREES).to_radians();
        let target = self.target.unwrap_or(extent.centre);
        let eye = self.eye.unwrap_or_else(|| self.framing_eye(target, y_fov, extent));
        let forward = (target - eye).try_normalize();
        let forward = forward.ok_or_else(|| usage("--eye is at --target, or too far from it"))?;
        let lens = match self.ortho {
            Some(height) => Lens { shape: Shape::Orthographic { height }, near: 0.0, far: None },
            None => {
                let near = 1e-6 * eye.distance(target).min(extent.diagonal()).min(1000.0);
                Lens { shape: Shape::Perspective { y_fov }, near, far: None }
            }
        };
        Ok((look_to_mat4(eye, forward, self.up_across(forward)?), lens))
    }

    fn up_across(&self, forward: DVec3) -> Result<DVec3> {
        let up = self.up.unwrap_or(DVec3::Y);
        if up.cross(forward).length() > 1e-12 {
            Ok(up)
        } else if self.up.is_none() {
            notice("the camera looks along Y, so --up is 0,0,-1");
            Ok(DVec3::NEG_Z)
        } else {
            Err(usage("--up lies along the line from --eye to --target: give another"))
        }
    }

    /// The nearest place from which every corner of the box is in view.
    fn framing_eye(&self, target: DVec3, y_fov: f64, extent: Extent) -> DVec3 {
        let up = self.up.unwrap_or(DVec3::Y);
        let back = glam::DQuat::from_rotation_arc(DVec3::Y, up) * THREE_QUARTER_VIEW.normalize();
        let turn = look_to_mat4(DVec3::ZERO, -back, up);
        let slopes = DVec2::new(aspect(self.size()), 1.0) * (y_fov / 2.0).tan();
        let needed = |corner: DVec3| {
            let corner = turn.transform_vector3(corner - target);
            corner.z + (corner.truncate().abs() / slopes).max_element()
        };
        target + back * 1.05 * extent.corners().map(needed).fold(0.0, f64::max)
    }
}

impl View {
    /// The view that the command takes without camera flags.
    pub fn framing(extent: Extent) -> Result<Self> {
        let (view_from_world, lens) = ViewArgs::default().pose_and_lens(extent)?;
        Self::new(view_from_world, lens, DEFAULT_SIZE, extent)
    }

    /// The middle of the viewport.
    pub fn centre(&self) -> DVec2 {
        DVec2::from(self.size.map(f64::from)) / 2.0
    }

    /// How far ahead of the eye a world point lies.
    pub fn depth_of(&self, point: DVec3) -> f64 {
        -self.view_from_world.transform_point3(point).z
    }

    /// The world height of a pixel at a depth.
    pub fn pixel_size_at(&self, depth: f64) -> f64 {
        let height = match self.lens.shape {
            Shape::Perspective { y_fov } => 2.0 * depth * (y_fov / 2.0).tan(),
            Shape::Orthographic { height } => height,
        };
        height / f64::from(self.size[1])
    }

    fn new(view_from_world: DMat4, lens: Lens, size: [u32; 2], extent: Extent) -> Result<Self> {
        let Lens { shape, near, far } = lens;
        if let Some(far) = far.filter(|&far| far <= near) {
            return Err(usage(&format!("the far plane at {far} must lie beyond the near plane at {near}")));
        }
        // Far and near change places, since reversed depth keeps both planes exact however far apart they are.
        let (clip_from_view, depth) = match (shape, far) {
            (Shape::Perspective { .. }, _) if near <= 0.0 => {
                return Err(usage("--near must be more than 0 in a perspective view"));
            }
            (Shape::Perspective { y_fov }, Some(far)) => {
                (projection::perspective(y_fov, aspect(size), far, near), Depth::Reversed)
            }
            (Shape::Perspective { y_fov }, None) => {
                (projection::perspective_infinite_reverse(y_fov, aspect(size), near), Depth::Reversed)
            }
            (Shape::Orthographic { height }, _) => {
                // An orthographic matrix must have a far plane, so put it behind everything.
                let middle = -view_from_world.transform_point3(extent.centre).z;
                let far = far.unwrap_or(near + 2.0 * ((middle - near).abs() + extent.diagonal()));
                let (x, y) = (aspect(size) * height / 2.0, height / 2.0);
                (projection::orthographic(-x, x, -y, y, near, far), Depth::ZeroToOne)
            }
        };
        let camera = Camera::new(view_from_world, clip_from_view, depth, Viewport::new(size[0], size[1]))?;
        Ok(Self { camera, size, view_from_world, clip_from_view, lens })
    }
}

fn aspect([width, height]: [u32; 2]) -> f64 {
    f64::from(width) / f64::from(height)
}

fn usage(cause: &str) -> Failure {
    Failure::Usage(cause.to_owned())
}

fn find_camera<'a>(model: &'a Model, wanted: &str) -> Result<&'a ModelCamera> {
    model.camera(wanted).ok_or_else(|| {
        let known = if model.cameras.is_empty() { "none".to_owned() } else { camera_list(model) };
        Failure::Failed(format!("there is no camera \"{wanted}\": the model has {known}"))
    })
}

/// `0 "Front", 1`: what `--camera` takes.
pub fn camera_list(model: &Model) -> String {
    let label = |camera: &ModelCamera| match [&camera.name, &camera.node_name].into_iter().find(|n| !n.is_empty()) {
        Some(name) => format!("{} \"{}\"", camera.index, import::printable(name)),
        None => camera.index.to_string(),
    };
    model.cameras.iter().map(label).collect::<Vec<_>>().join(", ")
}

/// The camera gives the view's height. Its width follows from the viewport, so that pixels stay square.
fn pose_and_lens_of(camera: &ModelCamera) -> Result<(DMat4, Lens)> {
    let lens = match camera.lens {
        import::Lens::Perspective { y_fov, near, far, .. } => Lens { shape: Shape::Perspective { y_fov }, near, far },
        import::Lens::Orthographic { half_height, near, far, .. } => {
            Lens { shape: Shape::Orthographic { height: 2.0 * half_height }, near, far: Some(far) }
        }
        _ => return Err(Failure::Failed(format!("camera {} has an unknown kind of lens", camera.index))),
    };
    Ok((DMat4::from_cols_array(&camera.world_from_camera).inverse(), lens))
}
