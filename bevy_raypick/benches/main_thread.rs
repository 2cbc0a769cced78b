//! The main thread's time a frame in this back end and in Bevy's `MeshPickingPlugin`, side by side in one app.
//!
//! Both get the same moving pointer in the same moving scene. The schedules that hold them run on one thread, with a
//! stopwatch around each back end's systems. Nothing is drawn.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy::app::TerminalCtrlCHandlerPlugin;
use bevy::asset::RenderAssetUsages;
use bevy::ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy::log::LogPlugin;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::picking::PickingSystems;
use bevy::picking::backend::PointerHits;
use bevy::picking::mesh_picking::update_hits;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderAdapterInfo;
use bevy::window::{PrimaryWindow, WindowEvent};
use bevy::winit::WinitPlugin;
use bevy_raypick::{RaypickPlugin, RaypickSystems, TriangleHit};

/// The warm-up ends early once the back ends have agreed for this many frames: the trees are then built.
const AGREEING_FRAMES: usize = 100;
const LONGEST_WARM_UP: Duration = Duration::from_secs(20);
const FRAMES: usize = 300;

fn main() {
    println!("| Scene | `MeshPickingPlugin` | `RaypickPlugin` | Ratio | Frames with a hit, each | Same entity |");
    println!("|---|--:|--:|--:|--:|--:|");
    measure("1 mesh of 1,000,000 triangles", |world| spawn_spheres(world, 1, 1000, RenderAssetUsages::all()));
    measure("100 entities of 10,000", |world| spawn_spheres(world, 10, 100, RenderAssetUsages::all()));
    measure("10,000 entities of 100", |world| spawn_spheres(world, 100, 10, RenderAssetUsages::all()));
    measure("1 skinned mesh of 100,000", spawn_skinned_sphere);
    let adapter = measure("1 render-world-only mesh of 1,000,000", |world| {
        spawn_spheres(world, 1, 1000, RenderAssetUsages::RENDER_WORLD);
    });
    println!("\nMedians of {FRAMES} frames. Adapter: {adapter}.");
}

/// Turns a little in every frame.
#[derive(Component)]
struct Turning;

/// About `sectors * sectors` triangles.
fn sphere(radius: f32, sectors: u32) -> Mesh {
    Sphere::new(radius).mesh().uv(sectors, sectors / 2 + 1)
}

/// A square of `side * side` spheres that fills the view. The first of them turns.
fn spawn_spheres(world: &mut World, side: u32, sectors: u32, usage: RenderAssetUsages) {
    let spacing = 8.0 / side as f32;
    let mut mesh = sphere(spacing / 2.0, sectors);
    mesh.asset_usage = usage;
    // Bevy's ray cast takes a triangle of less than about 1e-7 square units for parallel to the ray.
    let mesh = Mesh3d(world.add_asset(mesh.scaled_by(Vec3::splat(100.0))));
    for index in 0..side * side {
        let centre = (uvec2(index % side, index / side).as_vec2() + 0.5) * spacing - 4.0;
        let transform = Transform::from_translation(centre.extend(0.0)).with_scale(Vec3::splat(0.01));
        let mut entity = world.spawn((mesh.clone(), transform));
        if index == 0 {
            entity.insert(Turning);
        }
    }
}

fn spawn_skinned_sphere(world: &mut World) {
    let mesh = sphere(4.0, 316);
    let vertices = mesh.count_vertices();
    let mesh = mesh
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(vec![[0; 4]; vertices]))
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[0.25; 4]; vertices]);
    let mesh = Mesh3d(world.add_asset(mesh));
    let joints = vec![world.spawn((Transform::default(), Turning)).id()];
    let inverse_bindposes = world.add_asset(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY]));
    world.spawn((mesh, SkinnedMesh { inverse_bindposes, joints }));
}

fn turn(mut transforms: Query<&mut Transform, With<Turning>>) {
    transforms.iter_mut().for_each(|mut transform| transform.rotate_y(0.01));
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Timing {
    Bevy,
    Raypick,
}

#[derive(Clone, Default)]
struct Stopwatch(Arc<Mutex<(Option<Instant>, Duration)>>);

impl Stopwatch {
    /// Counts the time of a set of systems, and of any others that the schedule happens to put among them.
    fn time(
        &self,
        app: &mut SubApp,
        schedule: impl ScheduleLabel + Clone,
        set: impl SystemSet + Clone,
        timing: Timing,
    ) {
        let (starter, stopper) = (self.clone(), self.clone());
        let start = move || starter.0.lock().unwrap().0 = Some(Instant::now());
        let stop = move || {
            let (started, total) = &mut *stopper.0.lock().unwrap();
            *total += started.take().unwrap().elapsed();
        };
        app.add_systems(schedule.clone(), (start.before(set.clone()), stop.after(set)).in_set(timing));
        app.get_schedule_mut(schedule).unwrap().set_executor(SingleThreadedExecutor::new());
    }

    fn take(&self) -> Duration {
        std::mem::take(&mut self.0.lock().unwrap().1)
    }
}

/// The nearest entity that each back end reported in this frame.
#[derive(Resource, Clone, Copy, Default)]
struct Nearest {
    bevy: Option<Entity>,
    raypick: Option<Entity>,
}

fn note_nearest(mut hits: MessageReader<PointerHits>, meshes: Query<(), With<Mesh3d>>, mut nearest: ResMut<Nearest>) {
    *nearest = default();
    for (entity, hit) in hits.read().filter_map(|hits| hits.picks.first()).filter(|hit| meshes.contains(hit.0)) {
        *if hit.extra_as::<TriangleHit>().is_some() { &mut nearest.raypick } else { &mut nearest.bevy } = Some(*entity);
    }
}

/// Prints a row of the table, and returns the adapter's name.
fn measure(scene: &str, spawn: impl FnOnce(&mut World)) -> String {
    let mut app = App::new();
    let plugins = DefaultPlugins.build().disable::<WinitPlugin>().disable::<LogPlugin>();
    app.add_plugins((plugins.disable::<TerminalCtrlCHandlerPlugin>(), MeshPickingPlugin, RaypickPlugin));
    app.init_resource::<Nearest>().add_systems(Update, (turn, note_nearest));
    app.finish();

    let (bevy, raypick) = (Stopwatch::default(), Stopwatch::default());
    app.configure_sets(PreUpdate, (Timing::Bevy, Timing::Raypick).chain().in_set(PickingSystems::Backend));
    bevy.time(app.main_mut(), PreUpdate, update_hits.into_system_set(), Timing::Bevy);
    raypick.time(app.main_mut(), PreUpdate, RaypickSystems, Timing::Raypick);
    raypick.time(app.main_mut(), Last, RaypickSystems, Timing::Raypick);
    raypick.time(app.sub_app_mut(RenderApp), ExtractSchedule, RaypickSystems, Timing::Raypick);
    app.cleanup();

    let world = app.world_mut();
    let window = world.query_filtered::<Entity, With<PrimaryWindow>>().single(world).unwrap();
    world.spawn((Camera3d::default(), Transform::from_xyz(0.0, 0.0, 12.0)));
    spawn(world);

    let mut rng = fastrand::Rng::with_seed(8);
    let mut frame = |app: &mut App| {
        let position = vec2(640.0, 360.0) + (vec2(rng.f32(), rng.f32()) - 0.5) * 480.0;
        app.world_mut().write_message(WindowEvent::CursorMoved(CursorMoved { window, position, delta: None }));
        app.update();
        (*app.world().resource::<Nearest>(), [bevy.take(), raypick.take()])
    };
    let (started, mut agreeing) = (Instant::now(), 0);
    while agreeing < AGREEING_FRAMES && started.elapsed() < LONGEST_WARM_UP {
        let (nearest, _) = frame(&mut app);
        agreeing = if nearest.bevy == nearest.raypick { agreeing + 1 } else { 0 };
    }
    let (frames, mut times): (Vec<_>, Vec<_>) = (0..FRAMES).map(|_| frame(&mut app)).unzip();

    let [theirs, ours] = [0, 1].map(|back_end| {
        times.sort_by_key(|time| time[back_end]);
        times[FRAMES / 2][back_end].as_secs_f64() * 1e6
    });
    let count = |holds: fn(&&Nearest) -> bool| frames.iter().filter(holds).count();
    let (their_hits, our_hits) = (count(|hit| hit.bevy.is_some()), count(|hit| hit.raypick.is_some()));
    let same = count(|hit| hit.bevy == hit.raypick);
    let ratio = theirs / ours;
    println!(
        "| {scene} | {theirs:.0} µs | {ours:.0} µs | {ratio:.1} | {their_hits}, {our_hits} | {same} of {FRAMES} |"
    );
    app.world().resource::<RenderAdapterInfo>().name.clone()
}
