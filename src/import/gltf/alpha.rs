//! The alpha channel of a PNG, JPEG or WebP image.

use std::io::Cursor;

use image::{DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageReader};

use crate::Mask;
use crate::import::error::{Fault, Result};
use crate::import::limits::{Budget, MAX_TEXELS};

/// `None` for an image that has no alpha channel, and so need not be decoded.
pub fn decode(file: &[u8], budget: &mut Budget) -> Result<Option<Mask>> {
    let decoder = ImageReader::new(Cursor::new(file)).with_guessed_format()?.into_decoder().map_err(fault)?;
    let (width, height) = decoder.dimensions();
    let texels = u64::from(width) * u64::from(height);
    if texels > MAX_TEXELS {
        return Err(Fault::too_large(format!(
            "the image has {width} by {height} texels, and the limit is {MAX_TEXELS} in all"
        )));
    }
    if !decoder.color_type().has_alpha() {
        return Ok(None);
    }
    budget.spend(texels as usize, 1)?;
    let image = DynamicImage::from_decoder(decoder).map_err(fault)?;
    let alpha: Vec<u8> = image.pixels().map(|(_, _, colour)| colour[3]).collect();
    Mask::new(width, height, alpha).map(Some).map_err(|error| Fault::malformed(error.to_string()))
}

fn fault(error: ImageError) -> Fault {
    match error {
        ImageError::Limits(_) => Fault::too_large(format!("the image is too large to decode: {error}")),
        ImageError::Unsupported(_) => Fault::unsupported(format!("only PNG, JPEG and WebP images are read: {error}")),
        _ => Fault::malformed(format!("the image is damaged: {error}")),
    }
}
