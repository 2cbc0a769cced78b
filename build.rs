//! Defines `cfg(gpu)`: some wgpu major is on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(gpu)");
    if std::env::vars_os().any(|(name, _)| name.to_string_lossy().starts_with("CARGO_FEATURE_WGPU_")) {
        println!("cargo::rustc-cfg=gpu");
    }
}
