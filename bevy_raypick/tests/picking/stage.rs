//! An app with a window that is never opened, a camera at z = 10 that looks at the origin, and a hand to point with.

use std::time::Duration;

use bevy::app::TerminalCtrlCHandlerPlugin;
use bevy::input::ButtonState;
use bevy::input::touch::TouchPhase;
use bevy::log::LogPlugin;
use bevy::picking::backend::HitData;
use bevy::picking::hover::HoverMap;
use bevy::picking::pointer::PointerId;
use bevy::prelude::*;
use bevy::render::pipelined_rendering::RenderExtractApp;
use bevy::render::render_resource::PollType;
use bevy::render::renderer::RenderDevice;
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::window::{PrimaryWindow, WindowEvent};
use bevy::winit::WinitPlugin;
use bevy_raypick::{RaypickPlugin, RaypickSettings};

/// Frames from a change, through the render world and the GPU, to the hover map.
const LATENCY: usize = 4;

/// The pointer events that reached a mesh, oldest first.
#[derive(Resource, Default)]
struct Events(Vec<(&'static str, Entity)>);

pub struct Stage {
    pub app: App,
    pub camera: Entity,
    window: Entity,
}

impl Stage {
    pub fn new() -> Self {
        let stage = Self::with(DefaultPlugins.build(), |_| {});
        assert!(stage.app.get_sub_app(RenderExtractApp).is_some(), "rendering is not pipelined");
        stage
    }

    pub fn with(plugins: bevy::app::PluginGroupBuilder, prepare: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins(
            plugins.disable::<WinitPlugin>().disable::<LogPlugin>().disable::<TerminalCtrlCHandlerPlugin>(),
        );
        app.add_plugins(RaypickPlugin).init_resource::<Events>();
        // A busy machine must not decide a test.
        app.world_mut().resource_mut::<RaypickSettings>().press_timeout = Duration::from_secs(120);
        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render_app.add_systems(Render, finish_gpu_work.in_set(RenderSystems::Cleanup));
        }
        app.add_observer(record::<Over>("over")).add_observer(record::<Out>("out"));
        app.add_observer(record::<Press>("press")).add_observer(record::<Click>("click"));
        prepare(&mut app);
        app.finish();
        app.cleanup();

        let world = app.world_mut();
        let window = world.query_filtered::<Entity, With<PrimaryWindow>>().single(world).unwrap();
        let camera = world.spawn((Camera3d::default(), Transform::from_xyz(0.0, 0.0, 10.0))).id();
        let mut stage = Self { app, camera, window };
        stage.frame();
        stage
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn frame(&mut self) {
        self.app.update();
        assert_eq!(self.app.should_exit(), None, "the renderer reported an error");
    }

    pub fn settle(&mut self) {
        (0..LATENCY).for_each(|_| self.frame());
    }

    pub fn add(&mut self, mesh: Mesh) -> Handle<Mesh> {
        self.world().add_asset(mesh)
    }

    pub fn replace(&mut self, handle: &Handle<Mesh>, mesh: Mesh) {
        self.world().resource_mut::<Assets<Mesh>>().insert(handle, mesh).unwrap();
    }

    pub fn spawn(&mut self, mesh: Mesh, at: Vec3) -> Entity {
        let mesh = self.add(mesh);
        self.world().spawn((Mesh3d(mesh), Transform::from_translation(at))).id()
    }

    pub fn set(&mut self, entity: Entity, components: impl Bundle) {
        self.world().entity_mut(entity).insert(components);
    }

    pub fn unset<B: Bundle>(&mut self, entity: Entity) {
        self.world().entity_mut(entity).remove::<B>();
    }

    /// Where the first camera shows a point.
    pub fn pixel(&self, point: Vec3) -> Vec2 {
        let camera = self.app.world().entity(self.camera);
        camera.get::<Camera>().unwrap().world_to_viewport(camera.get().unwrap(), point).unwrap()
    }

    pub fn move_mouse(&mut self, position: Vec2) {
        let moved = CursorMoved { window: self.window, position, delta: None };
        self.world().write_message(WindowEvent::CursorMoved(moved));
    }

    pub fn mouse_button(&mut self, state: ButtonState) {
        let input = bevy::input::mouse::MouseButtonInput { button: MouseButton::Left, state, window: self.window };
        self.world().write_message(WindowEvent::MouseButtonInput(input));
    }

    pub fn touch(&mut self, id: u64, phase: TouchPhase, point: Vec3) {
        let input = TouchInput { phase, position: self.pixel(point), window: self.window, force: None, id };
        self.world().write_message(input);
        self.world().write_message(WindowEvent::TouchInput(input));
    }

    /// Rests the mouse on a point, and gives the meshes that it then hovers, nearest first.
    pub fn hover(&mut self, point: Vec3) -> Vec<Entity> {
        self.move_mouse(self.pixel(point));
        self.settle();
        self.hovered()
    }

    /// Whether the frame of a move already reports the point under the mouse, as only the CPU picker can.
    pub fn is_answered_at_once(&mut self, point: Vec3) -> bool {
        self.move_mouse(self.pixel(point));
        self.frame();
        self.hits().first().is_some_and(|(_, hit)| hit.position.unwrap().abs_diff_eq(point, 1e-3))
    }

    pub fn hovered(&self) -> Vec<Entity> {
        self.hits().into_iter().map(|(entity, _)| entity).collect()
    }

    pub fn hits(&self) -> Vec<(Entity, HitData)> {
        let hovered = self.app.world().resource::<HoverMap>().get(&PointerId::Mouse).into_iter().flatten();
        let mut hits: Vec<_> = hovered.map(|(&entity, hit)| (entity, hit.clone())).collect();
        hits.retain(|&(entity, _)| entity != self.window);
        hits.sort_by(|a, b| a.1.depth.total_cmp(&b.1.depth));
        hits
    }

    pub fn take_events(&mut self) -> Vec<(&'static str, Entity)> {
        std::mem::take(&mut self.world().resource_mut::<Events>().0)
    }
}

/// Stands in for the display's pacing, so that an answer takes the same number of frames on every run.
fn finish_gpu_work(device: Res<RenderDevice>) {
    device.poll(PollType::wait_indefinitely()).unwrap();
}

type Windows<'w, 's> = Query<'w, 's, (), With<Window>>;

fn record<E: std::fmt::Debug + Clone + Reflect>(
    name: &'static str,
) -> impl Fn(On<Pointer<E>>, Windows, ResMut<Events>) {
    move |event, windows, mut events| {
        if !windows.contains(event.entity) {
            events.0.push((name, event.entity));
        }
    }
}
