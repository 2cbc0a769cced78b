//! The filters that positions and instance transforms may have been put through.

/// Each word is a signed 24-bit mantissa under a signed 8-bit exponent, and becomes an f32.
pub fn exponential(bytes: &mut [u8]) {
    for word in bytes.as_chunks_mut().0 {
        let packed = i32::from_le_bytes(*word);
        *word = ((f64::from(packed << 8 >> 8) * 2f64.powi(packed >> 24)) as f32).to_le_bytes();
    }
}

/// Each element holds the three smallest components of a unit quaternion, then their scale and the largest's place.
pub fn quaternion(bytes: &mut [u8]) {
    for element in bytes.as_chunks_mut::<2>().0.as_chunks_mut::<4>().0 {
        let [a, b, c, last] = element.map(i16::from_le_bytes);
        let [a, b, c] = [a, b, c].map(|small| f32::from(small) / f32::from(last | 3) * std::f32::consts::FRAC_1_SQRT_2);
        let largest = (1.0 - a * a - b * b - c * c).max(0.0).sqrt();
        *element = [largest, a, b, c].map(|component| ((component * f32::from(i16::MAX)).round() as i16).to_le_bytes());
        element.rotate_right((last & 3) as usize);
    }
}
