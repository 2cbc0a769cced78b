//! Pixels, with the depth of the surface that each one shows.

use glam::{DVec2, Vec3};

/// Red, green and blue in sRGB, from 0 to 255.
pub type Colour = [u8; 3];

pub struct Canvas {
    pub width: usize,
    pub height: usize,
    pub colours: Vec<Colour>,
    /// How far ahead of the eye.
    pub depths: Vec<f64>,
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Self {
        let [width, height] = size.map(|side| side as usize);
        Self { width, height, colours: vec![[0; 3]; width * height], depths: vec![f64::INFINITY; width * height] }
    }

    pub fn size(&self) -> DVec2 {
        DVec2::new(self.width as f64, self.height as f64)
    }

    pub fn centre_of(&self, pixel: usize) -> DVec2 {
        DVec2::new((pixel % self.width) as f64, (pixel / self.width) as f64) + 0.5
    }

    /// The pixels of the canvas that a box touches.
    pub fn pixels_in(&self, min: DVec2, max: DVec2) -> impl Iterator<Item = usize> + use<> {
        let width = self.width;
        let [min, max] = [min.floor(), max.floor() + 1.0].map(|corner| corner.max(DVec2::ZERO).min(self.size()));
        let columns = min.x as usize..max.x as usize;
        (min.y as usize..max.y as usize).flat_map(move |row| columns.clone().map(move |column| row * width + column))
    }

    pub fn blend(&mut self, pixel: usize, colour: Colour, opacity: f64) {
        let opacity = opacity.clamp(0.0, 1.0);
        for (old, new) in self.colours[pixel].iter_mut().zip(colour) {
            *old = (f64::from(*old) * (1.0 - opacity) + f64::from(new) * opacity).round() as u8;
        }
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.colours.as_flattened())?;
        writer.finish()?;
        Ok(png)
    }
}

/// From linear light, with a gamma of 2.2.
pub fn colour_of(light: Vec3) -> Colour {
    light.to_array().map(|channel| (255.0 * channel.powf(1.0 / 2.2)).round() as u8)
}
