//! `raypick verify`: this machine's GPU and driver against the reference.

mod finding;
mod interleaved;
mod judge;
mod rays;
mod rows;
mod subject;

use std::path::PathBuf;

use finding::{Difference, Finding};
use glam::DVec3;
use judge::Judge;
use raypick::import::Model;
use raypick::wgpu31::HeadlessPicker;
use raypick::{Error, GpuOptions, NearestBatch, Ray, Reduction, reference};
use rows::Row;
use subject::{Asking, Given, Subject};

use crate::adapters::{self, NO_ADAPTER_ADVICE};
use crate::failure::{Failure, Result};
use crate::load;
use crate::output::{Output, counted};
use crate::terminal::{notice, spinner};

const LEAK_SCALES: [f64; 3] = [1.0, 1e-4, 1e5];
const RESTART_OFFSET: f64 = 1e7;

/// Each of these waits for its own round trip, so there are no more than this.
const MOST_INTERLEAVED: usize = 200;

/// A batch of rays that must hit needs no reference, so it can be this many times larger.
const LEAK_BATCH_FACTOR: usize = 100;

/// Check this machine's GPU and driver against the f64 reference
#[derive(clap::Args)]
#[command(after_help = "\
Each picker, with each width of atomics, must agree with the reference on the model, and on plain, posed and host geometry
with other queries between its picks. It must lose no ray that is aimed at an edge or a vertex from inside a closed mesh,
nor find the surface that a ray starts on. A difference is printed with its ray, and makes the exit code 1.

Examples:
  raypick verify
  raypick verify part.stl --rays 10000
  WGPU_BACKEND=gl raypick verify --json")]
pub struct Args {
    /// The model to agree on [default: a built-in scene]
    file: Option<PathBuf>,
    /// Rays for each check. Batches that look for leaks have 100 times as many
    #[arg(long, value_name = "COUNT", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=10_000))]
    rays: u16,
}

pub fn run(args: Args, out: &mut Output) -> Result {
    let model = load::model(args.file.as_deref())?;
    let mut host =
        HeadlessPicker::with_options(GpuOptions::new().lazy_pipelines(true)).map_err(|error| match error {
            Error::NoAdapter(_) => Failure::Failed(format!("{error}. {NO_ADAPTER_ADVICE}")),
            _ => error.into(),
        })?;
    notice(format_args!("verifying {}", adapters::describe(host.adapter_info())));
    let has_wide_atomics = host.picker().reduction() == Reduction::Atomic64;
    if !has_wide_atomics {
        notice("this adapter has no 64-bit atomics, so only the 32-bit reduction is checked");
    }
    let mut subjects = Subject::all(&host, has_wide_atomics)?;
    // The exit code is the verdict, so a reader that leaves early must not cut the checks short.
    out.outlive_reader();
    let mut report = Report { out, checks: 0, failures: 0 };

    check_agreement(&model, args.rays.into(), &mut subjects, &mut report)?;
    for scale in LEAK_SCALES {
        check_leaks(scale, args.rays.into(), &mut subjects, &mut report)?;
    }
    check_restarts(args.rays.into(), &mut subjects, &mut report)?;
    for row in Row::all(&host)? {
        for subject in &mut subjects {
            match (&row.buffer, subject.gpu_picker()) {
                (Some(_), None) => continue,
                (Some((id, buffer)), Some(picker)) => picker.bind_buffer(*id, buffer)?,
                (None, _) => {}
            }
            let _spinner = spinner(&format!("Asking {}", subject.backend));
            report.add(&interleaved::check(&row, MOST_INTERLEAVED.min(args.rays.into()), subject)?)?;
        }
    }
    match report {
        Report { failures: 0, out, .. } if out.json => Ok(()),
        Report { failures: 0, out, checks } => out.line(format_args!("All {checks} checks pass.")),
        Report { failures, checks, .. } => {
            Err(Failure::Failed(format!("{failures} of {} failed", counted(checks, "check"))))
        }
    }
}

fn check_agreement(model: &Model, count: usize, subjects: &mut [Subject], report: &mut Report) -> Result {
    let summary = model.summary();
    let bounds = summary.triangle_bounds.unwrap_or_default().map(DVec3::from);
    let rays = rays::at_model(model, bounds, count);
    if rays.is_empty() {
        return Err(Failure::Failed("the model has no triangle to aim rays at".to_owned()));
    }
    let scene = load::scene(model)?;
    let judge = Judge::new(&scene, bounds[0].distance(bounds[1]));
    let expected: Vec<_> = {
        let _spinner = spinner("Asking the reference");
        reference::pick(&scene, NearestBatch::new(&rays[..]))?.value.iter().collect()
    };

    for subject in subjects {
        let rays = subject.share_of(&rays, summary.triangles);
        if rays.is_empty() {
            notice(format_args!("the model is too large for {}, which is checked for leaks only", subject.backend));
            continue;
        }
        for query in [Asking::Nearest, Asking::Batch, Asking::AnyHit] {
            let mut finding = Finding::new(subject, "agreement", query.name(), None);
            let answers = subject.answer(query, &scene, rays)?;
            for ((&ray, given), &expected) in rays.iter().zip(answers).zip(&expected) {
                let verdict = match given {
                    Given::Nearest(hit) => judge.nearest(ray, hit, expected)?,
                    other => judge.any_hit(ray, other.is_hit(), expected.is_some())?,
                };
                finding.count(verdict, Difference { ray, given, expected: Given::Nearest(expected) });
            }
            report.add(&finding)?;
        }
    }
    Ok(())
}

fn check_leaks(scale: f64, count: usize, subjects: &mut [Subject], report: &mut Report) -> Result {
    let (scene, triangles, rays) = rays::from_inside(scale, count * LEAK_BATCH_FACTOR)?;
    for subject in subjects {
        for (query, rays) in [(Asking::Nearest, &rays[..count]), (Asking::Batch, &rays[..])] {
            let (mut finding, rays) =
                (Finding::new(subject, "leaks", query.name(), Some(scale)), subject.share_of(rays, triangles));
            for (&ray, given) in rays.iter().zip(subject.answer(query, &scene, rays)?) {
                finding.count_known(ray, given, true);
            }
            report.add(&finding)?;
        }
    }
    Ok(())
}

/// A ray that leaves a convex solid from a hit must miss it, and one that ends at the hit must find it.
fn check_restarts(count: usize, subjects: &mut [Subject], report: &mut Report) -> Result {
    let (scene, rays) = rays::at_solid(RESTART_OFFSET, count)?;
    for subject in subjects {
        let mut finding = Finding::new(subject, "restarts", "mixed", None);
        let (mut leaving, mut arriving) = (Vec::new(), Vec::new());
        for (&ray, hit) in rays.iter().zip(subject.pick(&scene, NearestBatch::new(&rays[..]))?.iter()) {
            finding.count_known(ray, Given::Nearest(hit), true);
            leaving.extend(hit.map(|hit| Ray::new(hit.position, hit.normal)).transpose()?);
            arriving.extend(hit.map(|hit| Ray::between(ray.origin(), hit.position)).transpose()?);
        }
        for (rays, hits) in [(leaving, false), (arriving, true)] {
            for asking in [Asking::Nearest, Asking::AnyHit] {
                let answers = subject.answer(asking, &scene, &rays)?;
                rays.iter().zip(answers).for_each(|(&ray, given)| finding.count_known(ray, given, hits));
            }
        }
        report.add(&finding)?;
    }
    Ok(())
}

struct Report<'a> {
    out: &'a mut Output,
    checks: u64,
    failures: u64,
}

impl Report<'_> {
    fn add(&mut self, finding: &Finding) -> Result {
        self.checks += 1;
        self.failures += u64::from(finding.differences > 0);
        if self.out.json { self.out.json_line(finding) } else { self.out.line(finding.to_text()) }?;
        self.out.flush()
    }
}
