//! Options that make a software adapter misbehave as real drivers may.

/// For raypick's own tests and for `raypick verify`. It is no part of the stable API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stress {
    /// Uses a real GPU's workgroup sizes on a software adapter too.
    pub hardware_threading: bool,
    /// Fills new pages, and an encode's buffers before each use, with NaNs, infinities, sentinels and random bits.
    pub noise: bool,
    /// Makes wgpu refuse each buffer that would take the picker past this many bytes.
    pub memory_limit: Option<u64>,
    /// Past that limit, a storage buffer is made all the same, but takes no copies, as on GL.
    pub fails_silently: bool,
    /// Replaces the first text by the second in every shader.
    pub shader_patch: Option<[&'static str; 2]>,
}

/// Words that no shader may be swayed by. Half are values that a stale word could be mistaken for.
pub(crate) fn noise(words: usize, seed: u32) -> Vec<u32> {
    let floats = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3.4e38, -3.4e38, 0.0].map(f32::to_bits);
    let word = |index: usize| {
        let mixed = (index as u32 ^ seed).wrapping_mul(0x9e37_79b9);
        let random = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
        floats.into_iter().chain([u32::MAX, 1]).nth(random as usize >> 28).unwrap_or(random.rotate_left(13))
    };
    (0..words).map(word).collect()
}
