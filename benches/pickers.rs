//! Each picker's work on the benchmark's scenes, for holding a change against a saved baseline.
//!
//! `cargo bench -- instances/pick/gpu` runs one. Beside `mesh/pick/gpu-flat`, it shows what culling saves.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BatchSize, Bencher, Criterion, SamplingMode};
use raypick::bench::change::Animator;
use raypick::bench::contestants::{self, Adapter, Contestant};
use raypick::bench::scenes::BuiltIn;
use raypick::bench::shots::{self, Grid};
use raypick::bench::task::{Task, name_of};
use raypick::bench::workload::Workload;

const TASKS: [Task; 9] = {
    use Task::*;
    [Pick, Batch, Radius, Snap, Select, Build, MoveFew, MoveAll, Refit]
};

fn pickers(criterion: &mut Criterion) {
    let adapter = Adapter::open().inspect_err(|error| eprintln!("measuring the CPU only: {error}")).ok();
    if let Some(adapter) = adapter.as_ref().filter(|adapter| adapter.is_software) {
        eprintln!("{} is software: its times are not a GPU's", adapter.description);
    }
    let entries = contestants::ours(adapter.as_ref());
    for scene in [BuiltIn::Mesh, BuiltIn::Instances] {
        let workload = scene.generate().unwrap();
        let mut group = criterion.benchmark_group(&workload.name);
        group.sampling_mode(SamplingMode::Flat).sample_size(10);
        group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
        for task in TASKS.into_iter().filter(|task| workload.tasks.contains(task)) {
            for entry in entries.iter().filter(|entry| (entry.suits)(&workload) && entry.tasks.contains(&task)) {
                // Nothing is loaded for a benchmark that the filter leaves out.
                let mut state = LazyCell::new(|| {
                    let mut contestant = (entry.make)().unwrap();
                    contestant.load(&workload).unwrap();
                    (contestant, Animator::new(&workload))
                });
                group.bench_function(format!("{}/{}", name_of(task), entry.name), |bencher| {
                    let (contestant, animator) = &mut *state;
                    time(bencher, task, &workload, &mut **contestant, animator);
                });
            }
        }
    }
}

fn time(bencher: &mut Bencher, task: Task, workload: &Workload, subject: &mut dyn Contestant, animator: &mut Animator) {
    let camera = &workload.camera;
    let shots: Vec<_> = shots::random(camera).take(1 << 16).map(Result::unwrap).collect();
    let mut shots = shots.iter().cycle();
    let mut shot = || shots.next().unwrap();
    match task {
        Task::Radius => bencher.iter(|| subject.radius(camera, shot()).unwrap()),
        Task::Snap => bencher.iter(|| subject.snap(camera, shot()).unwrap()),
        Task::Batch => {
            let grid = Grid::new(camera).unwrap();
            bencher.iter(|| subject.batch(&grid).unwrap());
        }
        Task::Select => {
            let region = shots::quarter(camera).unwrap();
            bencher.iter(|| subject.select(&region).unwrap());
        }
        Task::Build => bencher.iter(|| subject.load(workload).unwrap()),
        Task::MoveFew | Task::MoveAll | Task::Refit => bencher.iter_batched_ref(
            || animator.next(workload, task),
            |change| subject.apply(change).and_then(|()| subject.pick(shot())).unwrap(),
            BatchSize::PerIteration,
        ),
        _ => bencher.iter(|| subject.pick(shot()).unwrap()),
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    pickers(&mut criterion);
    criterion.final_summary();
}
