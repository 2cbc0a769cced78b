//! Tells both pickers how the vertex shader moves a fern.

use glam::Vec3;
use raypick::wgpu31::GpuPicker;
use raypick::{Displacement, DisplacerId, Scene};

use crate::Result;

pub const WGSL: &str = include_str!("sway.wgsl");

const DISPLACER: &str = "
    @group(0) @binding(0) var<uniform> seconds: f32;
    fn displace(vertex: RaypickVertex) -> vec3f { return sway(vertex.position, seconds); }
";

pub struct Sway(DisplacerId);

impl Sway {
    /// The GPU picker reads `seconds` itself, so for it no frame edits the scene.
    pub fn new(device: &wgpu::Device, seconds: &wgpu::Buffer, picker: &mut GpuPicker) -> Result<Self> {
        let (ty, visibility) = (wgpu::BufferBindingType::Uniform, wgpu::ShaderStages::COMPUTE);
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
        let layout =
            &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("sway"), entries });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: seconds.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("sway"), layout, entries });

        let id = DisplacerId::unique();
        picker.bind_displacer(id, &picker.compiler().displacer(&[WGSL, DISPLACER].concat(), &[layout])?, &[&group])?;
        Ok(Self(id))
    }

    /// For a mesh that lies within `radius` of its origin.
    pub fn displacement(&self, radius: f32) -> Displacement {
        Displacement::local(self.0, 0.2 * radius * radius)
    }

    /// The CPU picker takes a closure, which is set anew for each time.
    pub fn set_time(&self, scene: &mut Scene, seconds: f32) {
        scene.set_displacer(self.0, move |vertex| {
            let position = Vec3::from(vertex.position);
            let phase = 1.7 * seconds + 2.0 * position.x + position.z;
            (0.2 * position.length_squared() * Vec3::new(0.8 * phase.sin(), 0.0, 0.6 * phase.cos())).into()
        });
    }
}
