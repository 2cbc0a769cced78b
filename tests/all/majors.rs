//! The same tests on each major of wgpu.

macro_rules! tests_on {
    ($major:ident) => {
        mod $major {
            use std::sync::OnceLock;

            use raypick::$major::{GpuPicker, HeadlessPicker, wgpu};
            use raypick::{
                BufferId, CpuPicker, Error, GpuOptions, HostMesh, Hover, Mesh, Nearest, NearestBatch, Scene, Select,
                Snapshot, Stress, Ticket,
            };
            use wgpu::util::DeviceExt;

            use crate::support::compare::assert_hit;
            use crate::support::shapes::{add, add_square, down};

            fn open() -> Option<HeadlessPicker> {
                // The majors share one EGL display, which each would end with its last instance.
                static KEPT: OnceLock<wgpu::Instance> = OnceLock::new();
                if std::env::var_os("RAYPICK_SKIP_GPU").is_some_and(|skip| skip == "1") {
                    return None;
                }
                KEPT.get_or_init(|| {
                    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
                });
                Some(HeadlessPicker::new().unwrap())
            }

            fn query() -> Nearest {
                Nearest::new(down(0.2, 0.3))
            }

            fn encode(host: &mut HeadlessPicker, scene: &Scene) -> (Ticket<Nearest>, wgpu::CommandEncoder) {
                let ticket = host.picker().request(query()).unwrap();
                let mut encoder = host.device().create_command_encoder(&Default::default());
                host.picker().encode(scene, &mut encoder).unwrap();
                (ticket, encoder)
            }

            #[test]
            fn pickers_and_tickets_are_send_and_sync() {
                fn crosses_threads<T: Send + Sync>() {}
                crosses_threads::<(GpuPicker, HeadlessPicker, CpuPicker, Scene, Snapshot, Mesh)>();
                crosses_threads::<(Ticket<Nearest>, Ticket<NearestBatch>, Hover<Select>)>();
            }

            #[test]
            fn a_pick_survives_a_dropped_and_an_invalid_encoder_and_reads_a_host_buffer() {
                let (Some(mut host), mut scene) = (open(), Scene::new()) else { return };
                let square = add_square(&mut scene, 0.0);
                assert_hit("owned", host.pick(&scene, query()).unwrap().value, square, 5.0);

                let corners: [f32; 9] = [0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 1.0, 1.0];
                let (contents, usage) = (bytemuck::cast_slice(&corners), wgpu::BufferUsages::STORAGE);
                let buffer = host.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                    label: None,
                    contents,
                    usage,
                });
                let id = BufferId::unique();
                host.picker().bind_buffer(id, &buffer).unwrap();
                let hosted = add(&mut scene, Mesh::host(HostMesh::new(id, 0, 12, 3)).unwrap(), |object| object);

                let (mut dropped, _) = encode(&mut host, &scene);
                assert_eq!(dropped.try_take(), Some(Err(Error::EncoderDropped)));

                let (mut retried, mut encoder) = encode(&mut host, &scene);
                let scope = host.device().push_error_scope(wgpu::ErrorFilter::Validation);
                encoder.clear_buffer(&buffer, 0, None);
                host.queue().submit([encoder.finish()]);
                assert!(pollster::block_on(scope.pop()).is_some());

                assert_hit("hosted", host.pick(&scene, query()).unwrap().value, hosted, 4.0);
                assert_hit("retried", retried.try_take().unwrap().unwrap().value, hosted, 4.0);
            }

            #[test]
            fn a_refused_buffer_or_shader_is_an_error_of_its_own_on_a_live_device() {
                let (Some(mut host), mut scene) = (open(), Scene::new()) else { return };
                let square = add_square(&mut scene, 0.0);
                let pick_under = |stress| {
                    let options = GpuOptions::new().lazy_pipelines(true).stress(stress);
                    let mut picker = GpuPicker::with_options(host.device(), host.queue(), options).unwrap();
                    (picker.pick_blocking(&scene, query()), picker.memory())
                };
                // With room for just what it keeps, the staging buffer is the one that fails.
                for limit in [0, pick_under(Stress::default()).1 + 32] {
                    let (outcome, _) = pick_under(Stress { memory_limit: Some(limit), ..Stress::default() });
                    assert!(matches!(&outcome, Err(Error::OutOfMemory(what)) if what.contains("staging") == (limit > 0)));
                }
                let (outcome, _) = pick_under(Stress { shader_patch: Some(["fn main", "?"]), ..Stress::default() });
                assert!(matches!(outcome, Err(Error::Unsupported(_))), "{outcome:?}");
                assert_hit("afterwards", host.pick(&scene, query()).unwrap().value, square, 5.0);
            }

            /// The device has wgpu's own error handler, which panics.
            #[test]
            fn a_device_that_is_destroyed_at_any_moment_ends_its_picks() {
                for moment in ["before the first encode", "before the encode", "before the submit", "in flight"] {
                    let (Some(mut host), mut scene) = (open(), Scene::new()) else { return };
                    let device = host.device().clone();
                    let wait = || device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
                    let reach = |now: &str| {
                        if now == moment {
                            device.destroy();
                            wait();
                        }
                    };
                    add_square(&mut scene, 0.0);
                    reach("before the first encode");
                    assert_eq!(host.pick(&scene, query()).is_err(), moment == "before the first encode");
                    if moment == "before the first encode" {
                        continue;
                    }
                    reach("before the encode");
                    let (ticket, encoder) = encode(&mut host, &scene);
                    let waiting = host.picker().request(query()).unwrap();
                    reach("before the submit");
                    host.queue().submit([encoder.finish()]);
                    reach("in flight");
                    wait();
                    for mut ticket in [ticket, waiting] {
                        assert_eq!(ticket.try_take(), Some(Err(Error::DeviceLost)), "{moment}");
                    }
                    assert_eq!(host.pick(&scene, query()), Err(Error::DeviceLost), "{moment}");

                    let options = GpuOptions::new().lazy_pipelines(true);
                    let late = GpuPicker::with_options(&device, host.queue(), options);
                    let outcome = late.and_then(|mut late| late.pick_blocking(&scene, query()));
                    assert_eq!(outcome, Err(Error::DeviceLost), "{moment}");
                }
            }
        }
    };
}

#[cfg(feature = "wgpu-29")]
tests_on!(wgpu29);
#[cfg(feature = "wgpu-30")]
tests_on!(wgpu30);
#[cfg(feature = "wgpu-31")]
tests_on!(wgpu31);
