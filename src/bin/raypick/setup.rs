//! A loaded model, and how it is looked at.

use raypick::import::Model;
use raypick::{Filter, Plane, Scene};

use crate::view::{Extent, View};

pub struct Setup {
    pub model: Model,
    pub extent: Extent,
    pub scene: Scene,
    pub view: View,
    pub filter: Filter,
    pub planes: Vec<Plane>,
}
