//! Random edits, picks, cancels and frames, some of them spoilt. Each answer is held against the reference's, on the
//! scene at the revision that it names. `RAYPICK_STEPS` sets how long each run is.

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::{DMat4, Vec3};
use raypick::wgpu31::wgpu;
use raypick::{Error, GpuOptions, Hover, Mesh, MeshId, Nearest, Part, Reduction, Snapshot, Strategy, reference};

use super::questions::{Claim, KINDS, Question, Questions, assert_same, on_ray};
use super::renderer::{Renderer, with_renderer};
use super::slab::{Draft, INDEX_FORMATS, INSTANCE_FORMATS, MeshPair, Placements, Slab};
use super::twins::{Thing, Twins};
use crate::support::random::{self, effort, point};
use crate::support::shapes::Triangles;

/// A mesh that can be put in the scene.
#[derive(Clone)]
struct Asset {
    pair: MeshPair,
    /// Those of a mesh whose vertices can be replaced.
    positions: Option<Vec<Vec3>>,
    is_rigged: bool,
}

/// Makes every kind of edit.
struct Editor {
    twins: Twins,
    slab: Slab,
    assets: Vec<Asset>,
    placements: Vec<Placements>,
    /// The meshes in the scene.
    meshes: Vec<([MeshId; 2], Asset)>,
}

impl Editor {
    fn new(rng: &mut Rng) -> Self {
        let (mut slab, mut assets) = (Slab::new(rng.u64(..)), Vec::new());
        let owned = |mesh: Mesh, positions, is_rigged| Asset { pair: [mesh.clone(), mesh], positions, is_rigged };
        for draft in Draft::assortment(rng) {
            let pair = slab.mesh(&draft, INDEX_FORMATS[rng.usize(0..3)], rng.u32(0..3) > 0);
            slab.skip(9000);
            assets.push(Asset { pair, positions: None, is_rigged: false });
            let mesh = Mesh::builder(draft.topology, &draft.positions).indices(draft.indices).parts(draft.parts);
            assets.push(owned(mesh.build().unwrap(), Some(draft.positions), false));
        }
        for ball in [3, 4, 5].map(Triangles::ball) {
            let mesh = random::rig(&ball, 1.0).parts([Part::new(0..9, 1), Part::new(9..30, 2)]);
            assets.push(owned(mesh.build().unwrap(), Some(ball.positions), true));
        }
        assets.push(owned(Mesh::sphere(0.8).unwrap(), None, false));
        let placements = (0..9).map(|count| slab.instances(INSTANCE_FORMATS[count % 3], count as u32, 0.6, 1.5));
        Self { twins: Twins::default(), placements: placements.collect(), slab, assets, meshes: Vec::new() }
    }

    /// The number of objects drifts towards `crowd`.
    fn edit(&mut self, rng: &mut Rng, crowd: usize) {
        let count = self.twins.members.len();
        match rng.u32(0..10) {
            _ if self.meshes.is_empty() => self.edit_meshes(rng),
            0 | 1 => self.edit_meshes(rng),
            2..=5 if count > 0 => self.edit_object(rng),
            _ if count > crowd + rng.usize(0..4) => self.twins.remove(rng.usize(..count)),
            _ => {
                let (mesh, asset) = &self.meshes[rng.usize(..self.meshes.len())];
                let pose = (asset.is_rigged && rng.bool()).then(|| random::pose(rng, 1.0));
                let instances = self.instances(rng).filter(|_| rng.u32(0..3) == 0);
                self.twins.add(Thing { pose, instances, ..Thing::new(rng, *mesh) });
            }
        }
    }

    fn instances(&self, rng: &mut Rng) -> Option<Placements> {
        let (instances, transforms) = self.placements.get(rng.usize(..2 * self.placements.len()))?;
        Some((instances.is_static(rng.u32(0..3) > 0), transforms.clone()))
    }

    fn edit_meshes(&mut self, rng: &mut Rng) {
        let new = self.assets[rng.usize(..self.assets.len())].clone();
        let index = rng.usize(0..12);
        let Some((mesh, asset)) = self.meshes.get(index).cloned() else {
            return self.meshes.push((self.twins.add_mesh(new.pair.clone()), new));
        };
        let users = |twins: &Twins| twins.members.iter().position(|member| member.thing.mesh == mesh);
        match (rng.u32(0..6), asset.positions) {
            (0, _) => {
                while let Some(user) = users(&self.twins) {
                    self.twins.remove(user);
                }
                self.twins.edit_mesh(mesh, |scene, mesh, _| scene.remove_mesh(mesh));
                self.meshes.swap_remove(index);
            }
            (1, _) if new.is_rigged || !asset.is_rigged => {
                self.twins.edit_mesh(mesh, |scene, mesh, twin| scene.replace_mesh(mesh, new.pair[twin].clone()));
                self.meshes[index].1 = new;
            }
            (2, Some(positions)) if !positions.is_empty() => {
                let nudged = |vertex: usize| (vertex as u32, positions[vertex] + point(rng).as_vec3() * 0.3);
                let moves: Vec<_> = (0..positions.len()).step_by(7).take(9).map(nudged).collect();
                self.twins.edit_mesh(mesh, |scene, mesh, _| scene.move_vertices(mesh, moves.iter().copied()));
            }
            (3, Some(positions)) => {
                let bend = DMat4::from_translation(point(rng)) * DMat4::from_quat(random::rotation(rng));
                let bent: Vec<Vec3> = positions.iter().map(|&at| bend.as_mat4().transform_point3(at)).collect();
                self.twins.edit_mesh(mesh, |scene, mesh, _| scene.set_positions(mesh, &bent));
            }
            (3.., _) if asset.pair[0].part_count() > 0 => {
                let (part, visible) = (rng.u32(..asset.pair[0].part_count()), rng.u32(0..3) == 0);
                self.twins.edit_mesh(mesh, |scene, mesh, _| scene.set_part_visible(mesh, part, visible));
            }
            _ => self.twins.edit_mesh(mesh, |scene, mesh, _| scene.touch_mesh(mesh)),
        }
    }

    fn edit_object(&mut self, rng: &mut Rng) {
        let member = rng.usize(..self.twins.members.len());
        let own = self.twins.members[member].thing.mesh;
        let is_rigged = self.meshes.iter().any(|(mesh, asset)| *mesh == own && asset.is_rigged);
        let (mesh, asset) = &self.meshes[rng.usize(..self.meshes.len())];
        let new = Thing { instances: self.instances(rng), ..Thing::new(rng, *mesh) };
        self.twins.edit(member, |scene, id, thing| match rng.u32(0..if is_rigged { 14 } else { 9 }) {
            0 => {
                thing.transform = new.transform;
                scene.set_transform(id, thing.transform)
            }
            1 => {
                thing.transform.w_axis += (point(rng) * 0.2).extend(0.0);
                scene.set_translation(id, thing.transform.w_axis.truncate())
            }
            2 => {
                thing.visible = !thing.visible || rng.bool();
                scene.set_visible(id, thing.visible)
            }
            3 => {
                (thing.layers, thing.tag) = (new.layers, new.tag);
                scene.set_layers(id, thing.layers).and(scene.set_tag(id, thing.tag))
            }
            4 => {
                thing.cull_back_faces ^= true;
                scene.set_cull_back_faces(id, thing.cull_back_faces)
            }
            5 | 6 if asset.is_rigged || thing.pose.is_none() => {
                thing.mesh = new.mesh;
                scene.set_mesh(id, thing.mesh[0])
            }
            7 => {
                thing.instances = new.instances;
                scene.set_instances(id, thing.instances.as_ref().map(|placements| placements.0))
            }
            9.. => {
                thing.pose = (rng.u32(0..5) > 0).then(|| random::pose(rng, 1.0));
                scene.set_pose(id, thing.pose.clone())
            }
            _ => scene.touch_instances(id),
        });
    }
}

/// Knows what was asked, and what the scene was at each encode.
#[derive(Default)]
struct Judge {
    history: BTreeMap<u64, Snapshot>,
    open: Vec<(Box<dyn Question>, Claim)>,
    hover: Hover<Nearest>,
    hovered_revision: u64,
    /// The answers that were compared, and that found something.
    convincing: usize,
}

impl Judge {
    fn hear(&mut self, step: usize, may_be_dropped: bool) {
        self.open.retain_mut(|(question, claim)| {
            match claim() {
                None => return true,
                Some(Err(Error::EncoderDropped)) if may_be_dropped => {}
                Some(Err(error)) => panic!("{step}, {question:?}: {error}"),
                Some(Ok(reply)) => {
                    let Some(revision) = reply.revision else { return false };
                    assert_same((step, &question), &reply.findings, &question.truth(&self.history[&revision]));
                    self.convincing += usize::from(reply.findings.iter().any(Option::is_some));
                }
            }
            false
        });
        assert_eq!(self.hover.error(), None);
        if let Some(answer) = self.hover.latest().filter(|answer| answer.complete) {
            assert!(answer.revision >= self.hovered_revision, "step {step}: the hover went back");
            self.hovered_revision = answer.revision;
            let truth = reference::pick(&self.history[&answer.revision], answer.query.clone()).unwrap();
            assert_same((step, &answer.query), &vec![on_ray(answer.value)], &vec![on_ray(truth.value)]);
        }
    }
}

/// Does one of the things that a host may do with the frames that it has encoded. Returns whether it dropped one.
fn dispose(renderer: &Renderer, rng: &mut Rng, frames: &mut Vec<wgpu::CommandEncoder>) -> bool {
    let some = rng.usize(..frames.len());
    match rng.u32(0..40) {
        0 => {
            drop(frames.remove(some));
            return true;
        }
        1 => renderer.submit_invalid(frames.remove(0)),
        2 => renderer.submit([frames.remove(some)]),
        3..16 => {}
        16..24 => renderer.submit([frames.remove(0)]),
        _ => renderer.submit(frames.drain(..)),
    }
    renderer.wait();
    false
}

fn run(renderer: &mut Renderer, seed: u64, steps: usize) {
    let (rng, questions, mut judge) = (&mut Rng::with_seed(seed), Questions::new(), Judge::default());
    let (mut editor, mut frames) = (Editor::new(rng), Vec::new());
    editor.slab.bind(renderer);
    renderer.picker.watch(&judge.hover);
    for step in 0..steps {
        match rng.u32(0..200) {
            0..140 => editor.edit(rng, [20, 70, 70, 0, 40][step / 400 % 5]),
            140..174 => {
                let kind = rng.usize(..KINDS);
                let question = questions.draw(rng, kind, &[]);
                let claim = question.request(&mut renderer.picker);
                judge.open.push((question, claim));
            }
            174..177 if !judge.open.is_empty() => drop(judge.open.swap_remove(rng.usize(..judge.open.len()))),
            177..182 => judge.hover.set(Nearest::new(Questions::ray(rng))),
            182 if rng.bool() => judge.hover.clear(),
            182 => editor.slab.bind(renderer),
            _ => {
                judge.history.insert(editor.twins.scene.revision(), editor.twins.copy.snapshot());
                frames.push(renderer.encode(&editor.twins.scene));
                let dropped = dispose(renderer, rng, &mut frames);
                judge.hear(step, dropped);
            }
        }
    }
    judge.history.insert(editor.twins.scene.revision(), editor.twins.copy.snapshot());
    renderer.submit(frames);
    renderer.settle(&editor.twins.scene);
    judge.hear(steps, false);
    assert!(judge.open.is_empty() && !judge.hover.is_pending(), "something was never answered");
    assert!(judge.convincing > steps / 40, "only {} answers found anything", judge.convincing);
}

#[test]
fn every_answer_describes_the_revision_that_it_names() {
    with_renderer(|renderer| run(renderer, 1, effort("RAYPICK_STEPS", 6000)));
}

#[test]
fn so_it_does_with_small_bindings_and_an_upload_budget() {
    let options = GpuOptions::new().upload_budget(16 << 10).reduction(Reduction::Atomic32);
    if let Some(renderer) = &mut Renderer::with_small_bindings(options) {
        run(renderer, 2, effort("RAYPICK_STEPS", 2000));
    }
}

#[test]
fn so_it_does_with_the_flat_kernel() {
    if let Some(renderer) = &mut Renderer::new(GpuOptions::new().strategy(Strategy::Flat)) {
        run(renderer, 3, effort("RAYPICK_STEPS", 1000));
    }
}
