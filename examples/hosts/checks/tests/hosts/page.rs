use crate::browser::Browser;
use crate::host::Host;

/// SwiftShader stands in for a GPU, under WebGL and under the compositor that shows a WebGPU canvas.
const SOFTWARE: [&str; 2] = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
const WEBGPU: [&str; 4] = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
];

#[test]
fn picks_with_webgpu() {
    let mut page = Browser::open(&[&SOFTWARE[..], &WEBGPU].concat(), 1);
    assert_eq!(page.field("", " picker"), "GPU");
    page.expect_field_of_cubes_works();
    assert_eq!(page.complaints(), [""; 0]);
}

#[test]
fn falls_back_to_the_cpu_on_hidpi() {
    let mut page = Browser::open(&SOFTWARE, 2);
    assert_eq!(page.field("", " picker"), "CPU");
    page.expect_field_of_cubes_works();
}
