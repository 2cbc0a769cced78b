//! raypick
