//! One small texture, painted at start-up: a frond, a dot and three labels.

use glam::{UVec2, Vec2};
use raypick::Mask;
use wgpu::util::DeviceExt;

const SIZE: UVec2 = UVec2::new(256, 128);
pub const FROND: Rect = Rect { origin: UVec2::ZERO, size: UVec2::splat(128) };
pub const DOT: Rect = Rect { origin: UVec2::new(224, 0), size: UVec2::splat(32) };
pub const LABELS: [Rect; 3] = [label_rect(0), label_rect(1), label_rect(2)];

/// Letters of 3 by 5, each drawn three times as large.
const WORDS: [[&str; 5]; 3] = [
    ["##  #    #   ## # #", "# # #   # # #   # #", "##  #   # # #   ## ", "# # #   # # #   # #", "##  ###  #   ## # #"],
    [" ## #    #  # #", "#   #   # # # #", "#   #   ###  # ", "#   #   # #  # ", " ## ### # #  # "],
    [" ##  ##  #  ## ", "#   #   # # # #", " #  #   ### # #", "  # #   # # # #", "##   ## # # # #"],
];

/// In texels.
#[derive(Clone, Copy)]
pub struct Rect {
    origin: UVec2,
    pub size: UVec2,
}

impl Rect {
    /// The UV of a place that runs from 0 to 1 across this rectangle.
    pub fn uv(self, place: Vec2) -> Vec2 {
        (self.origin.as_vec2() + place * self.size.as_vec2()) / SIZE.as_vec2()
    }
}

const fn label_rect(row: u32) -> Rect {
    Rect { origin: UVec2::new(136, 4 + 40 * row), size: UVec2::new(76, 36) }
}

/// Alpha and brightness, row by row.
pub struct Atlas(Vec<[u8; 2]>);

impl Atlas {
    pub fn paint() -> Self {
        let mut atlas = Self(vec![[0, 255]; SIZE.element_product() as usize]);
        atlas.fill(FROND, |texel| frond(texel / FROND.size.as_vec2()));
        atlas.fill(DOT, |texel| {
            let outwards = (texel / DOT.size.as_vec2() * 2.0 - 1.0).length();
            (outwards < 1.0, 1.0 - 0.6 * outwards * outwards)
        });
        for (rect, word) in LABELS.into_iter().zip(WORDS) {
            atlas.fill(rect, |texel| label(texel, rect.size.as_vec2(), word));
        }
        atlas
    }

    pub fn texture(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> wgpu::Texture {
        let descriptor = wgpu::TextureDescriptor {
            label: Some("atlas"),
            size: wgpu::Extent3d { width: SIZE.x, height: SIZE.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rg8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        device.create_texture_with_data(queue, &descriptor, Default::default(), self.0.as_flattened())
    }

    /// The same alpha and the same cutoff, for the picker.
    pub fn mask(&self) -> raypick::Result<Mask> {
        Ok(Mask::new(SIZE.x, SIZE.y, self.0.iter().map(|[alpha, _]| *alpha).collect::<Vec<_>>())?.cutoff(0.5))
    }

    /// `paint` says of a texel's centre whether it is solid, and how bright.
    fn fill(&mut self, rect: Rect, paint: impl Fn(Vec2) -> (bool, f32)) {
        for texel in (0..rect.size.y).flat_map(|y| (0..rect.size.x).map(move |x| UVec2::new(x, y))) {
            let ((is_solid, brightness), place) = (paint(texel.as_vec2() + 0.5), rect.origin + texel);
            self.0[(place.y * SIZE.x + place.x) as usize] = [255 * u8::from(is_solid), (255.0 * brightness) as u8];
        }
    }
}

/// A stem along v, with leaflets that lean towards its tip.
fn frond(place: Vec2) -> (bool, f32) {
    let (aside, along) = ((2.0 * place.x - 1.0).abs(), place.y);
    let is_leaflet = aside < 3.7 * along * (1.0 - along) && (6.0 * along - 0.9 * aside).rem_euclid(1.0) < 0.56;
    (is_leaflet || (aside < 0.07 && along < 0.97), 0.6 + 0.4 * aside.max(along))
}

/// A plate with round corners, over a tip that points down.
fn label(texel: Vec2, size: Vec2, word: [&str; 5]) -> (bool, f32) {
    let from_middle = texel - Vec2::new(size.x / 2.0, 13.5);
    let is_plate = (from_middle.abs() - Vec2::new(size.x / 2.0 - 7.0, 6.5)).max(Vec2::ZERO).length() < 6.0;
    let is_tip = from_middle.y > 0.0 && from_middle.x.abs() < (size.y - texel.y).min(10.0);
    let cell = (from_middle / 3.0 + Vec2::new(word[0].len() as f32, 5.0) / 2.0).floor();
    let row = word.get(cell.y as usize).filter(|_| cell.min_element() >= 0.0);
    let is_ink = row.is_some_and(|row| row.as_bytes().get(cell.x as usize) == Some(&b'#'));
    (is_plate || is_tip, if is_ink { 0.06 } else { 1.0 })
}
