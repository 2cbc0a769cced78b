/// Red, green and blue, in sRGB.
pub type Color = [u8; 3];

pub const PURPLE: Color = [140, 104, 204];
pub const TEAL: Color = [56, 190, 172];
pub const BLUE: Color = [66, 140, 232];
pub const RED: Color = [228, 76, 100];
pub const GREEN: Color = [72, 164, 104];
const SELECTED: Color = [255, 150, 44];

/// Selected objects are orange, and the one under the pointer is lighter.
pub fn highlighted(color: Color, is_selected: bool, is_hovered: bool) -> Color {
    let color = if is_selected { SELECTED } else { color };
    if is_hovered { color.map(|value| value + (255 - value) / 3) } else { color }
}
