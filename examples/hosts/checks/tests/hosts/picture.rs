//! Screenshots, and what each of their pixels shows.

use std::fs::{self, File};
use std::io::Cursor;

use crate::process::built;

/// Physical pixels from the top left.
pub type Pixel = [i32; 2];

/// What a colour stands for. Objects are named after these, and light and shade leave a hue as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Nothing,
    Floor,
    Purple,
    Teal,
    Blue,
    Red,
    Green,
    Flag,
    Selected,
    Marker,
    Other,
}

impl Kind {
    fn of(color: [u8; 3]) -> Self {
        let [r, g, b] = color.map(f32::from);
        let (value, chroma) = (r.max(g).max(b), r.max(g).max(b) - r.min(g).min(b));
        let hue = (3f32.sqrt() * (g - b)).atan2(2.0 * r - g - b).to_degrees().rem_euclid(360.0);
        match hue as u32 {
            _ if value < 45.0 => Self::Nothing,
            _ if value - chroma > 250.0 => Self::Marker,
            _ if chroma < 0.2 * value => Self::Floor,
            20..40 => Self::Selected,
            42..62 => Self::Flag,
            130..152 => Self::Green,
            160..185 => Self::Teal,
            200..225 => Self::Blue,
            250..275 => Self::Purple,
            340..360 => Self::Red,
            _ => Self::Other,
        }
    }
}

#[derive(PartialEq)]
pub struct Picture {
    pub size: Pixel,
    colors: Vec<[u8; 3]>,
    kinds: Vec<Kind>,
}

impl Picture {
    pub fn new(width: usize, colors: Vec<[u8; 3]>) -> Self {
        let kinds = colors.iter().copied().map(Kind::of).collect();
        Self { size: [width as i32, (colors.len() / width) as i32], colors, kinds }
    }

    /// A rectangle of a PNG file.
    pub fn from_png(bytes: Vec<u8>, [left, top, width, height]: [usize; 4]) -> Self {
        let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut data).unwrap();
        let rows = data.chunks(info.line_size).skip(top).take(height);
        let colors = rows.flat_map(|row| row.chunks(info.color_type.samples()).skip(left).take(width));
        Self::new(width, colors.map(|color| [color[0], color[1], color[2]]).collect())
    }

    /// Keeps it for people to look at, under the name of the running test.
    pub fn save(&self, step: &str) {
        let test = std::thread::current().name().unwrap().replace("::", "-");
        fs::create_dir_all(built("screenshots")).unwrap();
        let file = File::create(built("screenshots").join(format!("{test}-{step}.png"))).unwrap();
        let mut encoder = png::Encoder::new(file, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().unwrap().write_image_data(self.colors.as_flattened()).unwrap();
    }

    pub fn kind(&self, pixel: Pixel) -> Option<Kind> {
        self.index(pixel).map(|index| self.kinds[index])
    }

    pub fn brightness(&self, pixel: Pixel) -> u32 {
        self.colors[self.index(pixel).unwrap()].into_iter().map(u32::from).sum()
    }

    pub fn pixels_of(&self, kind: Kind) -> impl Iterator<Item = Pixel> {
        let places = self.kinds.iter().zip(0..).filter(move |(found, _)| **found == kind);
        places.map(|(_, place)| [place % self.size[0], place / self.size[0]])
    }

    /// Whether all pixels within `margin` of this one show that kind.
    pub fn is_amid(&self, kind: Kind, [x, y]: Pixel, margin: i32) -> bool {
        (-margin..=margin).all(|dy| (-margin..=margin).all(|dx| self.kind([x + dx, y + dy]) == Some(kind)))
    }

    /// The least and greatest corners of the box around a kind, without the stray pixels of blended edges.
    pub fn bounds(&self, kind: Kind) -> [Pixel; 2] {
        let solid: Vec<_> = self.pixels_of(kind).filter(|&pixel| self.is_amid(kind, pixel, 1)).collect();
        assert!(!solid.is_empty(), "nothing is drawn as {kind:?}");
        [i32::min, i32::max].map(|end| [0, 1].map(|axis| solid.iter().map(|pixel| pixel[axis]).reduce(end).unwrap()))
    }

    pub fn center(&self, kind: Kind) -> Pixel {
        let [low, high] = self.bounds(kind);
        [0, 1].map(|axis| low[axis].midpoint(high[axis]))
    }

    fn index(&self, [x, y]: Pixel) -> Option<usize> {
        let [width, height] = self.size;
        ((0..width).contains(&x) && (0..height).contains(&y)).then(|| (y * width + x) as usize)
    }
}

pub fn distance(a: Pixel, b: Pixel) -> i32 {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs())
}
