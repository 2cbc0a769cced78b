//! Eight floats at a time: AVX2 where the processor has it, and a portable form for all others.

use glam::{Vec3, Vec4};

/// A vector of eight `f32`s. A comparison gives a bit for each lane, which is clear where either side is NaN.
pub(crate) trait Lanes: Copy {
    fn load(values: &[f32; 8]) -> Self;
    fn splat(value: f32) -> Self;
    fn to_array(self) -> [f32; 8];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn at_most(self, other: Self) -> u32;
    /// The first of two values in the lanes that are at most `other`, and the second elsewhere.
    fn if_at_most(self, other: Self, then: Self, otherwise: Self) -> Self;

    /// The greater of two depths, or any that is negative if both are.
    #[inline(always)]
    fn later(self, other: Self) -> Self {
        self.max(other)
    }

    /// The lesser of two depths, or any that is negative if either is.
    #[inline(always)]
    fn sooner(self, other: Self) -> Self {
        self.min(other)
    }

    /// Starts loading four cache lines that will soon be read, where the processor can.
    #[inline(always)]
    fn prefetch(_start: *const u8) {}
}

/// Two of glam's vectors, which are SSE2, NEON or wasm SIMD where those exist.
#[derive(Clone, Copy)]
struct Portable(Vec4, Vec4);

macro_rules! portable_binary {
    ($($name:ident: $operation:path),*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self($operation(self.0, other.0), $operation(self.1, other.1))
        }
    )*};
}

impl Lanes for Portable {
    portable_binary!(add: std::ops::Add::add, sub: std::ops::Sub::sub, mul: std::ops::Mul::mul);
    portable_binary!(div: std::ops::Div::div, min: Vec4::min, max: Vec4::max);

    #[inline(always)]
    fn load(values: &[f32; 8]) -> Self {
        Self(Vec4::from_slice(values), Vec4::from_slice(&values[4..]))
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(Vec4::splat(value), Vec4::splat(value))
    }

    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        bytemuck::cast([self.0.to_array(), self.1.to_array()])
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs(), self.1.abs())
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> u32 {
        self.0.cmple(other.0).bitmask() | self.1.cmple(other.1).bitmask() << 4
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt(), self.1.sqrt())
    }

    #[inline(always)]
    fn if_at_most(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(
            Vec4::select(self.0.cmple(other.0), then.0, otherwise.0),
            Vec4::select(self.1.cmple(other.1), then.1, otherwise.1),
        )
    }
}

/// Eight vectors, by their x, y and z.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<L>(pub L, pub L, pub L);

macro_rules! by_axis {
    ($($name:ident),*) => {$(
        #[inline(always)]
        pub fn $name(self, other: Self) -> Self {
            Self(self.0.$name(other.0), self.1.$name(other.1), self.2.$name(other.2))
        }
    )*};
}

impl<L: Lanes> Vectors<L> {
    by_axis!(add, sub, min, max);

    #[inline(always)]
    pub fn load(x: &[f32; 8], y: &[f32; 8], z: &[f32; 8]) -> Self {
        Self(L::load(x), L::load(y), L::load(z))
    }

    #[inline(always)]
    pub fn splat(vector: Vec3) -> Self {
        Self(L::splat(vector.x), L::splat(vector.y), L::splat(vector.z))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs(), self.1.abs(), self.2.abs())
    }

    #[inline(always)]
    pub fn scaled(self, factor: L) -> Self {
        Self(self.0.mul(factor), self.1.mul(factor), self.2.mul(factor))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.0.mul(other.0).add(self.1.mul(other.1)).add(self.2.mul(other.2))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self(
            self.1.mul(other.2).sub(self.2.mul(other.1)),
            self.2.mul(other.0).sub(self.0.mul(other.2)),
            self.0.mul(other.1).sub(self.1.mul(other.0)),
        )
    }

    /// `then` in the lanes where `value` is at most `limit`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_at_most(value: L, limit: L, then: Self, otherwise: Self) -> Self {
        Self(
            value.if_at_most(limit, then.0, otherwise.0),
            value.if_at_most(limit, then.1, otherwise.1),
            value.if_at_most(limit, then.2, otherwise.2),
        )
    }
}

/// Work that is written once for any kind of lanes.
pub(crate) trait Kernel {
    type Output;

    /// Must be `#[inline(always)]`, with all that it calls on lanes, to be compiled for the processor that runs it.
    fn run<L: Lanes>(self) -> Self::Output;
}

/// Runs a kernel with the widest lanes that the processor has, unless it is to stay `portable`.
#[inline(always)]
pub(crate) fn run<K: Kernel>(kernel: K, portable: bool) -> K::Output {
    #[inline(never)]
    fn run_portable<K: Kernel>(kernel: K) -> K::Output {
        kernel.run::<Portable>()
    }

    #[cfg(target_arch = "x86_64")]
    if !portable && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { avx2::run(kernel) };
    }
    let _ = portable;
    run_portable(kernel)
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Kernel, Lanes};

    #[target_feature(enable = "avx2")]
    pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
        kernel.run::<Avx2>()
    }

    /// Private to this module, so that only `run` can hand it to a kernel.
    #[derive(Clone, Copy)]
    struct Avx2(__m256);

    macro_rules! avx2 {
        ($call:expr) => {
            // SAFETY: `Avx2` is used only under `run`, which needs AVX2, and none of these calls can fault.
            unsafe { $call }
        };
    }

    macro_rules! avx2_binary {
        ($($name:ident: $intrinsic:ident),*) => {$(
            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                Self(avx2!($intrinsic(self.0, other.0)))
            }
        )*};
    }

    impl Lanes for Avx2 {
        #[inline(always)]
        fn prefetch(start: *const u8) {
            for offset in (0..256).step_by(64) {
                avx2!(_mm_prefetch::<_MM_HINT_T0>(start.cast::<i8>().wrapping_add(offset)));
            }
        }

        avx2_binary!(add: _mm256_add_ps, sub: _mm256_sub_ps, mul: _mm256_mul_ps);
        avx2_binary!(div: _mm256_div_ps, min: _mm256_min_ps, max: _mm256_max_ps);

        // Floats that are not negative sort as their bits do, and integers compare in a quarter of the time.
        #[inline(always)]
        fn later(self, other: Self) -> Self {
            Self(bytemuck::cast(avx2!(_mm256_max_epi32(bytemuck::cast(self.0), bytemuck::cast(other.0)))))
        }

        #[inline(always)]
        fn sooner(self, other: Self) -> Self {
            Self(bytemuck::cast(avx2!(_mm256_min_epi32(bytemuck::cast(self.0), bytemuck::cast(other.0)))))
        }

        #[inline(always)]
        fn load(values: &[f32; 8]) -> Self {
            Self(bytemuck::cast(*values))
        }

        #[inline(always)]
        fn splat(value: f32) -> Self {
            Self(avx2!(_mm256_set1_ps(value)))
        }

        #[inline(always)]
        fn to_array(self) -> [f32; 8] {
            bytemuck::cast(self.0)
        }

        #[inline(always)]
        fn abs(self) -> Self {
            Self(avx2!(_mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0)))
        }

        #[inline(always)]
        fn at_most(self, other: Self) -> u32 {
            avx2!(_mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0))) as u32
        }

        #[inline(always)]
        fn sqrt(self) -> Self {
            Self(avx2!(_mm256_sqrt_ps(self.0)))
        }

        #[inline(always)]
        fn if_at_most(self, other: Self, then: Self, otherwise: Self) -> Self {
            Self(avx2!(_mm256_blendv_ps(otherwise.0, then.0, _mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0))))
        }
    }
}
