//! Picking marks with no tree: project every anchor, and keep the nearest that covers the cursor.

use glam::{DVec2, Mat3A, Vec2, Vec3A};

use super::contestant::Contestant;
use crate::Camera;
use crate::bench::error::Result;
use crate::bench::found::Found;
use crate::bench::shots::Shot;
use crate::bench::workload::{Dots, Vertices, Workload};

#[derive(Default)]
pub struct PlainDots(Option<(Vertices, Dots)>);

impl Contestant for PlainDots {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.0 = workload.dots.map(|dots| (workload.meshes[0].positions.clone(), dots));
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        self.0 = None;
        Ok(())
    }

    fn pick(&mut self, _shot: &Shot) -> Result<Option<Found>> {
        Ok(None)
    }

    fn drawn(&mut self, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
        let ((anchors, dots), cursor) = (self.0.as_ref().ok_or("it has no scene")?, DVec2::from(shot.cursor));
        let rows = [camera.x - camera.w * cursor.x, camera.y - camera.w * cursor.y, camera.w];
        let [x, y, w] = rows.map(|row| row.truncate().as_vec3a());
        let (clip_from_world, eye) = (Mat3A::from_cols(x, y, w).transpose(), camera.eye.as_vec3a());
        let (mut best, mut least) = (None, f32::INFINITY);
        for (index, &anchor) in anchors.iter().enumerate() {
            let clip = clip_from_world * (Vec3A::from(anchor) - eye);
            let covers = match *dots {
                Dots::Discs { diameter } => clip.truncate().length_squared() <= (0.5 * diameter * clip.z).powi(2),
                Dots::Labels { width, height } => {
                    clip.truncate().abs().cmple(Vec2::new(width, height) * 0.5 * clip.z).all()
                }
            };
            if covers && clip.z > 0.0 && clip.z < least {
                (best, least) = (Some(index), clip.z);
            }
        }
        let ray = camera.ray(cursor)?;
        Ok(best.map(|index| {
            let distance = ray.direction.dot(Vec3A::from(anchors[index]).as_dvec3() - ray.origin) as f32;
            Found { object: 0, primitive: index as u32, distance }
        }))
    }

    fn memory(&self) -> u64 {
        self.0.as_ref().map_or(0, |(anchors, _)| size_of_val(&anchors[..]) as u64)
    }
}
