//! Devices to test on. A missing adapter fails the test, unless `RAYPICK_SKIP_GPU=1`.
//!
//! With `RAYPICK_STRESS=1`, every picker runs [`UNKIND`].

use std::sync::{Mutex, OnceLock};

use raypick::wgpu31::{GpuPicker, wgpu};
use raypick::{Answer, Error, GpuOptions, Query, Reduction, Result, Snapshot, Strategy, Stress};

use super::dress::{SWAY, SWAY_WGSL};

/// A real GPU's workgroup sizes, and noise in every word that a shader was not given.
pub const UNKIND: Stress =
    Stress { hardware_threading: true, noise: true, memory_limit: None, fails_silently: false, shader_patch: None };

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// The one device, at wgpu's default limits, that tests share unless they mean to harm it.
pub fn shared() -> Option<&'static Gpu> {
    static SHARED: OnceLock<Option<Gpu>> = OnceLock::new();
    SHARED.get_or_init(|| Gpu::open(wgpu::Limits::default())).as_ref()
}

impl Gpu {
    /// A device of the test's own, with these limits or, where they are lower, the adapter's.
    pub fn open(limits: wgpu::Limits) -> Option<Self> {
        static KEPT: OnceLock<wgpu::Instance> = OnceLock::new();
        if std::env::var_os("RAYPICK_SKIP_GPU").is_some_and(|skip| skip == "1") {
            return None;
        }
        // On GL, the devices of one instance share a context that no two threads may use at once. And the last
        // instance to go would end the display for the other wgpu majors.
        let new_instance = || wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        KEPT.get_or_init(new_instance);
        let instance = &new_instance();
        let adapter = pollster::block_on(wgpu::util::initialize_adapter_from_env_or_default(instance, None))
            .expect("there is no adapter: run scripts/test, which installs one, or set RAYPICK_SKIP_GPU=1");
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & GpuPicker::optional_features(),
            required_limits: limits.or_worse_values_from(&adapter.limits()),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Some(Self { device, queue })
    }

    /// A new picker, which compiles only the shaders that the test comes to need.
    pub fn picker(&self, options: GpuOptions) -> GpuPicker {
        let has_own_stress = options != options.clone().stress(Stress::default());
        let is_stressed = std::env::var_os("RAYPICK_STRESS").is_some_and(|stress| stress == "1");
        let options = if is_stressed && !has_own_stress { options.stress(UNKIND) } else { options };
        GpuPicker::with_options(&self.device, &self.queue, options.lazy_pipelines(true)).unwrap()
    }

    /// The trees with each reduction that the device has and, last, the flat kernel with its best, by name. The flat kernel
    /// is slow, and meets the other reduction on the adapters that have no 64-bit atomics.
    pub fn variants(&self) -> Vec<(String, GpuOptions)> {
        let atomics = wgpu::Features::SHADER_INT64 | wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX;
        let wide = self.device.features().contains(atomics).then_some(Reduction::Atomic64);
        let variant = |strategy: Strategy, reduction: Reduction| {
            (format!("gpu, {strategy:?}, {reduction:?}"), GpuOptions::new().strategy(strategy).reduction(reduction))
        };
        let trees = wide.into_iter().chain([Reduction::Atomic32]).map(|reduction| variant(Strategy::Tree, reduction));
        trees.chain([variant(Strategy::Flat, wide.unwrap_or(Reduction::Atomic32))]).collect()
    }

    /// One frame of a host, waited for.
    pub fn frame(&self, picker: &mut GpuPicker, scene: &Snapshot) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        picker.encode(scene, &mut encoder)?;
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        Ok(())
    }
}

/// A GPU picker with its device.
pub(super) struct Driven {
    gpu: Gpu,
    options: GpuOptions,
    /// `None` only while it is dropped.
    picker: Option<GpuPicker>,
    /// The queries that are requested together.
    share: usize,
}

/// Pickers of the shared device that tests are done with. Compiling shaders takes longer than most tests.
static IDLE: Mutex<Vec<(GpuOptions, GpuPicker)>> = Mutex::new(Vec::new());

impl Driven {
    pub fn new(gpu: &Gpu, options: GpuOptions) -> Self {
        let mut idle = IDLE.lock().unwrap();
        let alike = idle.iter().position(|(other, _)| *other == options && is_shared(gpu));
        let picker = alike.map_or_else(|| gpu.picker(options.clone()), |place| idle.swap_remove(place).1);
        Self { gpu: gpu.clone(), options, picker: Some(picker), share: 1000 }
    }

    /// Asks one query an encode, as a renderer does. Its queues stay short, so a single workgroup culls and tests.
    pub fn one_at_a_time(gpu: &Gpu) -> Self {
        let mut driven = Self::new(gpu, GpuOptions::new().queue_capacity(1));
        driven.share = 1;
        driven
    }

    pub fn picker(&self) -> &GpuPicker {
        self.picker.as_ref().unwrap()
    }

    pub fn pick_each<Q: Query>(&mut self, scene: &Snapshot, queries: &[Q]) -> Result<Vec<Answer<Q>>> {
        let (picker, mut answers) = (self.picker.as_mut().unwrap(), Vec::new());
        for share in queries.chunks(self.share) {
            let tickets = share.iter().map(|query| picker.request(query.clone())).collect::<Result<Vec<_>>>()?;
            for mut ticket in tickets {
                while ticket.is_pending() {
                    match self.gpu.frame(picker, scene) {
                        Err(Error::NoDisplacer(_)) => bind_sway(picker),
                        outcome => outcome?,
                    }
                }
                answers.push(ticket.try_take().unwrap()?);
            }
        }
        Ok(answers)
    }
}

impl Drop for Driven {
    fn drop(&mut self) {
        if is_shared(&self.gpu) && !std::thread::panicking() {
            IDLE.lock().unwrap().extend(self.picker.take().map(|picker| (self.options.clone(), picker)));
        }
    }
}

pub fn bind_sway(picker: &mut GpuPicker) {
    picker.bind_displacer(*SWAY, &picker.compiler().displacer(SWAY_WGSL, &[]).unwrap(), &[]).unwrap();
}

fn is_shared(gpu: &Gpu) -> bool {
    shared().is_some_and(|shared| shared.device == gpu.device)
}
