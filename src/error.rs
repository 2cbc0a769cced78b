//! Everything that can go wrong, each with its cause.

use std::fmt;

use crate::id::{BufferId, MeshId, ObjectId};

/// The result of a call into raypick.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a pick failed. A call that fails changes nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// An argument cannot be used.
    #[non_exhaustive]
    Invalid {
        /// The kind of argument, such as `"ray"` or `"transform"`.
        what: &'static str,
        /// What is wrong with it.
        why: String,
    },
    /// The object was removed, or belongs to another scene.
    StaleObject(ObjectId),
    /// The mesh was removed, or belongs to another scene.
    StaleMesh(MeshId),
    /// The mesh cannot be removed while objects use it.
    MeshInUse(MeshId),
    /// The object's geometry lives in a host buffer, which only a GPU picker can read.
    HostGeometry(ObjectId),
    /// The scene uses a host buffer that is not bound on this picker.
    UnboundBuffer(BufferId),
    /// The object is displaced, and this picker was not given the function that does it.
    NoDisplacer(ObjectId),
    /// A vertex of the object was displaced by more than its bound, so picks near it could miss.
    Overshoot(ObjectId),
    /// Too many requests wait for an encode.
    QueueFull,
    /// The scene or the answer does not fit the device's limits.
    TooLarge(String),
    /// The GPU has no memory left for a buffer. The device is unharmed, and the picker has let go of all that it held.
    OutOfMemory(String),
    /// The device lacks a feature or a limit that the picker needs, or cannot compile one of its shaders.
    Unsupported(String),
    /// No adapter or device could be opened.
    NoAdapter(String),
    /// The device was lost. A new picker on a new device can follow the same scene.
    DeviceLost,
    /// The pick did not run to its end on the GPU, however often it was tried.
    GpuFault(String),
    /// The encoder that held the pick was dropped without being submitted.
    EncoderDropped,
    /// The picker was dropped before the answer came.
    PickerDropped,
}

impl Error {
    pub(crate) fn invalid(what: &'static str, why: impl Into<String>) -> Self {
        Self::Invalid { what, why: why.into() }
    }
}

/// Returns [`Error::Invalid`] unless the condition holds. A comparison with NaN does not hold.
macro_rules! ensure {
    ($condition:expr, $what:expr, $($why:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::invalid($what, format!($($why)+)));
        }
    };
}
pub(crate) use ensure;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { what, why } => write!(f, "invalid {what}: {why}"),
            Self::StaleObject(id) => write!(f, "{id} was removed, or belongs to another scene"),
            Self::StaleMesh(id) => write!(f, "{id} was removed, or belongs to another scene"),
            Self::MeshInUse(id) => write!(f, "{id} is still in use: remove its objects first"),
            Self::HostGeometry(id) => write!(f, "{id} lives in a host buffer, which only a GPU picker can read"),
            Self::UnboundBuffer(id) => write!(f, "the scene uses {id}, but `bind_buffer` was not called for it"),
            Self::NoDisplacer(id) => {
                write!(f, "{id} is displaced: call `Scene::set_displacer` for the CPU, or `bind_displacer` for the GPU")
            }
            Self::Overshoot(id) => write!(f, "a vertex of {id} is displaced by more than its bound"),
            Self::QueueFull => write!(f, "too many requests are waiting: call `encode` and submit the encoder"),
            Self::TooLarge(what) => write!(f, "too large for this device: {what}"),
            Self::OutOfMemory(what) => write!(f, "the GPU is out of memory: there is no room for {what}"),
            Self::Unsupported(what) => write!(f, "this device cannot run the GPU picker: {what}"),
            Self::NoAdapter(why) => write!(f, "no GPU adapter could be opened: {why}"),
            Self::DeviceLost => write!(f, "the device was lost"),
            Self::GpuFault(why) => write!(f, "the pick did not finish on the GPU: {why}"),
            Self::EncoderDropped => write!(f, "the pick's encoder was dropped without being submitted"),
            Self::PickerDropped => write!(f, "the picker was dropped before the answer came"),
        }
    }
}

impl std::error::Error for Error {}
