//! Takes vectors and matrices from any maths library, in f32 or f64.

use glam::{DMat4, DVec2, DVec3};

/// A coordinate: `f32` or `f64`.
pub trait Scalar: Copy + Into<f64> + sealed::Scalar {}
impl Scalar for f32 {}
impl Scalar for f64 {}

/// A column-major 4×4 matrix of `f32` or `f64`.
///
/// That is `[S; 16]`, `[[S; 4]; 4]`, or anything that is `AsRef<[S; 16]>`, such as a `Mat4` or `DMat4` of any glam
/// version. The compiler infers `Form`.
pub trait Matrix<Form>: sealed::Matrix<Form> {}
impl<Form, M: sealed::Matrix<Form>> Matrix<Form> for M {}

mod sealed {
    pub trait Scalar {}
    impl Scalar for f32 {}
    impl Scalar for f64 {}

    pub trait Matrix<Form> {
        fn columns(&self) -> [f64; 16];
    }

    pub struct Flat;
    pub struct Nested;
    pub struct Borrowed<S>(S);

    impl<S: super::Scalar> Matrix<Flat> for [S; 16] {
        fn columns(&self) -> [f64; 16] {
            self.map(Into::into)
        }
    }

    impl<S: super::Scalar> Matrix<Nested> for [[S; 4]; 4] {
        fn columns(&self) -> [f64; 16] {
            std::array::from_fn(|i| self[i / 4][i % 4].into())
        }
    }

    impl<S: super::Scalar, M: AsRef<[S; 16]>> Matrix<Borrowed<S>> for M {
        fn columns(&self) -> [f64; 16] {
            self.as_ref().map(Into::into)
        }
    }
}

pub(crate) fn matrix<Form>(matrix: impl Matrix<Form>) -> DMat4 {
    DMat4::from_cols_array(&matrix.columns())
}

pub(crate) fn vec2<S: Scalar>(vector: impl Into<[S; 2]>) -> DVec2 {
    DVec2::from_array(vector.into().map(Into::into))
}

pub(crate) fn vec3<S: Scalar>(vector: impl Into<[S; 3]>) -> DVec3 {
    DVec3::from_array(vector.into().map(Into::into))
}
