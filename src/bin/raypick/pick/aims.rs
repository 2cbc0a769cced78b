//! The pixels and the rays that were asked about, in the order of the command line.

use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use glam::DVec2;
use raypick::{Camera, Ray};

use crate::failure::Result;
use crate::{rays, values};

#[derive(Clone, Copy)]
pub enum Aim {
    Pixel(DVec2),
    /// Rays are numbered from 1.
    Ray {
        ray: Ray,
        number: usize,
    },
}

impl Aim {
    pub fn ray(&self, camera: &Camera) -> raypick::Result<Ray> {
        match *self {
            Self::Pixel(pixel) => camera.ray(pixel),
            Self::Ray { ray, .. } => Ok(ray),
        }
    }

    pub fn pixel(&self) -> Option<DVec2> {
        match *self {
            Self::Pixel(pixel) => Some(pixel),
            Self::Ray { .. } => None,
        }
    }
}

impl std::fmt::Display for Aim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Pixel(pixel) => write!(f, "pixel {},{}", pixel.x, pixel.y),
            Self::Ray { number, .. } => write!(f, "ray {number}"),
        }
    }
}

/// The three flags as clap gives them, each in a list of its own.
#[derive(Args)]
#[command(next_help_heading = "What to pick")]
struct AimFlags {
    /// A cursor, in pixels from the top left. Can be repeated [default: the centre]
    #[arg(long, value_name = "X,Y", value_parser = values::numbers::<2>, allow_hyphen_values = true)]
    pixel: Vec<[f64; 2]>,
    /// A ray's origin and direction. Can be repeated
    #[arg(long, value_name = "OX,OY,OZ,DX,DY,DZ", value_parser = values::ray, allow_hyphen_values = true)]
    ray: Vec<Ray>,
    /// A text file of rays, six numbers a line, or - for standard input
    #[arg(long, value_name = "FILE")]
    rays: Vec<PathBuf>,
}

enum Source {
    Pixel(DVec2),
    Ray(Ray),
    File(PathBuf),
}

/// The three flags, merged.
pub struct AimArgs(Vec<Source>);

impl AimArgs {
    pub fn is_standard_input(&self) -> bool {
        matches!(&self.0[..], [Source::File(path)] if path.as_os_str() == "-")
    }

    pub fn read(&self) -> Result<Vec<Aim>> {
        let mut aims = Vec::new();
        let mut number = 0;
        let mut numbered = |ray| {
            number += 1;
            Aim::Ray { ray, number }
        };
        for source in &self.0 {
            match source {
                Source::Pixel(pixel) => aims.push(Aim::Pixel(*pixel)),
                Source::Ray(ray) => aims.push(numbered(*ray)),
                Source::File(path) => aims.extend(rays::read(path)?.into_iter().map(&mut numbered)),
            }
        }
        Ok(aims)
    }
}

impl FromArgMatches for AimArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flags = AimFlags::from_arg_matches(matches)?;
        let places = |flag| matches.indices_of(flag).into_iter().flatten();
        let mut sources = Vec::new();
        sources.extend(places("pixel").zip(flags.pixel.into_iter().map(DVec2::from).map(Source::Pixel)));
        sources.extend(places("ray").zip(flags.ray.into_iter().map(Source::Ray)));
        sources.extend(places("rays").zip(flags.rays.into_iter().map(Source::File)));
        sources.sort_by_key(|&(place, _)| place);
        Ok(Self(sources.into_iter().map(|(_, source)| source).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Args for AimArgs {
    fn augment_args(command: Command) -> Command {
        AimFlags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        AimFlags::augment_args_for_update(command)
    }
}
