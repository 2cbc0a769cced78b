use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat4, DQuat, DVec2, DVec3, UVec2};

const FIELD_OF_VIEW: f64 = 0.6;
const RADIANS_PER_POINT: f64 = 0.006;

/// A ball around the scene.
#[derive(Clone, Copy)]
pub struct Sphere {
    pub center: DVec3,
    pub radius: f64,
}

impl Sphere {
    /// The ball around a box. A box with no size gets a radius of 1.
    pub fn around(low: DVec3, high: DVec3) -> Self {
        let radius = low.distance(high) / 2.0;
        Self { center: low.midpoint(high), radius: if radius > 0.0 { radius } else { 1.0 } }
    }

    /// Moves the ball to the origin and gives it a radius of 1, where f32 is precise enough to draw with.
    pub(crate) fn unit_from_world(&self) -> DMat4 {
        DMat4::from_scale(DVec3::splat(self.radius.recip())) * DMat4::from_translation(-self.center)
    }
}

/// A camera that circles a point, with Y up and reversed depth.
pub struct Orbit {
    subject: Sphere,
    yaw: f64,
    pitch: f64,
    distance: f64,
}

impl Orbit {
    pub fn around(subject: Sphere) -> Self {
        Self { subject, yaw: 0.5, pitch: 0.55, distance: 3.0 * subject.radius }
    }

    /// Turns by a drag, in logical pixels.
    pub fn turn(&mut self, drag: DVec2) {
        self.yaw -= drag.x * RADIANS_PER_POINT;
        self.pitch = (self.pitch + drag.y * RADIANS_PER_POINT).clamp(-1.5, 1.5);
    }

    /// Moves closer by some steps of a mouse wheel.
    pub fn zoom(&mut self, steps: f64) {
        let radius = self.subject.radius;
        self.distance = (self.distance * 0.9f64.powf(steps)).clamp(0.01 * radius, 100.0 * radius);
    }

    pub fn eye(&self) -> DVec3 {
        let turn = DQuat::from_rotation_y(self.yaw) * DQuat::from_rotation_x(-self.pitch);
        self.subject.center + turn * DVec3::Z * self.distance
    }

    pub fn view_from_world(&self) -> DMat4 {
        view::look_at_mat4(self.eye(), self.subject.center, DVec3::Y)
    }

    pub fn clip_from_view(&self, size: UVec2) -> DMat4 {
        let aspect = f64::from(size.x) / f64::from(size.y);
        directx::perspective_infinite_reverse(FIELD_OF_VIEW, aspect, 0.02 * self.distance)
    }
}
