//! As much of glTF's materials as decides what is drawn: `doubleSided`, and the alpha test of `MASK`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use glam::{DAffine2, DVec2};
use serde::Deserialize;

use super::alpha;
use super::json::{Json, Object};
use super::storage::Storage;
use super::table::Table;
use crate::import::error::{Fault, Result, Within, printable};
use crate::{Mask, Material, Sampling, Wrap};

const TRANSFORM: &str = "KHR_texture_transform";
const WEBP: &str = "EXT_texture_webp";
const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row<'a> {
    alpha_mode: String,
    alpha_cutoff: Option<f64>,
    double_sided: bool,
    #[serde(borrow)]
    pbr_metallic_roughness: Colour<'a>,
    extensions: Object<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Colour<'a> {
    #[serde(alias = "diffuseFactor")]
    base_color_factor: Option<[f64; 4]>,
    #[serde(borrow, alias = "diffuseTexture")]
    base_color_texture: Option<Json<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureInfo<'a> {
    #[serde(borrow)]
    index: Json<'a>,
    #[serde(default)]
    tex_coord: usize,
    #[serde(default)]
    extensions: Object<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transform {
    offset: [f64; 2],
    rotation: f64,
    scale: Option<[f64; 2]>,
    tex_coord: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Texture<'a> {
    #[serde(borrow)]
    source: Option<Json<'a>>,
    sampler: Option<Json<'a>>,
    extensions: Object<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sampler {
    mag_filter: usize,
    wrap_s: usize,
    wrap_t: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Image<'a> {
    #[serde(borrow)]
    uri: Cow<'a, str>,
    buffer_view: Option<Json<'a>>,
}

/// A material, and the set of texture coordinates that its mask is read at.
type Read = (Material, usize);

/// Each material and image is read once, when a primitive first needs it.
pub struct Materials<'a> {
    materials: Table<'a>,
    textures: Table<'a>,
    samplers: Table<'a>,
    images: Table<'a>,
    read: HashMap<usize, Read>,
    decoded: HashMap<usize, Result<Option<Mask>>>,
    pub notices: BTreeSet<String>,
}

impl<'a> Materials<'a> {
    pub fn new(root: &Object<'a>) -> Result<Self> {
        let [materials, textures, samplers, images] =
            ["materials", "textures", "samplers", "images"].map(|name| Table::new(root, name));
        let (read, decoded, notices) = Default::default();
        Ok(Self {
            materials: materials?,
            textures: textures?,
            samplers: samplers?,
            images: images?,
            read,
            decoded,
            notices,
        })
    }

    pub fn get(&mut self, reference: Json, storage: &mut Storage<'a, '_>) -> Result<Read> {
        let index = self.materials.index(reference)?;
        if !self.read.contains_key(&index) {
            let material = self.load(index, storage).within(self.materials.path(index))?;
            self.read.insert(index, material);
        }
        Ok(self.read[&index].clone())
    }

    fn load(&mut self, index: usize, storage: &mut Storage<'a, '_>) -> Result<Read> {
        let row: Row = self.materials.rows[index].parse()?;
        let solid = Material::new().double_sided(row.double_sided);
        let cutoff = row.alpha_cutoff.unwrap_or(0.5);
        if row.alpha_mode != "MASK" || cutoff <= 0.0 {
            return Ok((solid, 0));
        }
        let older = row.extensions.get(SPECULAR_GLOSSINESS).map(|colour| colour.parse()).transpose();
        let colour =
            older.within(format_args!(".extensions.{SPECULAR_GLOSSINESS}"))?.unwrap_or(row.pbr_metallic_roughness);
        let cutoff = (cutoff / colour.base_color_factor.map_or(1.0, |factor| factor[3].max(0.0))) as f32;
        if cutoff > 1.0 {
            return Ok((solid.mask(Mask::new(1, 1, [0]).ok()), 0));
        }
        let texture = colour.base_color_texture.map_or(Ok(None), |info| self.mask(info, storage));
        match texture.within(format_args!("{}, base colour texture", self.materials.path(index))) {
            Ok(Some((mask, set))) => return Ok((solid.mask(mask.cutoff(cutoff)), set)),
            Ok(None) => {}
            Err(fault) if fault.is_too_large() => return Err(fault),
            Err(fault) => drop(self.notices.insert(printable(&format!("{fault}; its surfaces count as solid")).into())),
        }
        Ok((solid, 0))
    }

    fn mask(&mut self, info: Json<'a>, storage: &mut Storage<'a, '_>) -> Result<Option<(Mask, usize)>> {
        let info: TextureInfo = info.parse()?;
        let transform: Transform =
            info.extensions.get(TRANSFORM).map_or(Ok(Transform::default()), |json| json.parse())?;
        // glTF's v points down, so a turn that looks counter-clockwise is a negative angle.
        let scale = transform.scale.map_or(DVec2::ONE, DVec2::from);
        let affine =
            DAffine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into()).as_affine2();
        if !affine.is_finite() {
            return Err(Fault::malformed("its transform is not finite"));
        }

        let index = self.textures.index(info.index)?;
        let (sampler, image) = self.texture(index, storage).within(self.textures.path(index))?;
        if !self.decoded.contains_key(&image) {
            let alpha = self.alpha(image, storage).within(self.images.path(image));
            self.decoded.insert(image, alpha);
        }
        let sampling = if sampler.mag_filter == 9728 { Sampling::Nearest } else { Sampling::Linear };
        let sampled = |mask: Mask| mask.sampling(sampling).wrap(wrap(sampler.wrap_s), wrap(sampler.wrap_t));
        let set = transform.tex_coord.unwrap_or(info.tex_coord);
        Ok(self.decoded[&image].clone()?.map(|mask| (sampled(mask).uv_transform(affine.to_cols_array_2d()), set)))
    }

    /// A texture's sampler, and the index of its image.
    fn texture(&self, index: usize, storage: &mut Storage<'a, '_>) -> Result<(Sampler, usize)> {
        let texture: Texture = storage.parse(self.textures.rows[index])?;
        let webp = texture.extensions.get(WEBP).map(|webp| webp.parse::<Texture>()).transpose()?;
        let source = webp.and_then(|webp| webp.source).or(texture.source);
        let source = source.ok_or_else(|| Fault::unsupported("it has no PNG, JPEG or WebP image"))?;
        let sampler = |reference| storage.parse(self.samplers.rows[self.samplers.index(reference)?]);
        Ok((
            texture.sampler.map_or(Ok(Sampler::default()), sampler).within(".sampler")?,
            self.images.index(source).within(".source")?,
        ))
    }

    fn alpha(&self, index: usize, storage: &mut Storage<'a, '_>) -> Result<Option<Mask>> {
        let image: Image = self.images.rows[index].parse()?;
        let file = match image.buffer_view {
            Some(view) => storage.view(view)?.0,
            None => storage.file(&image.uri, None)?,
        };
        alpha::decode(&file, &mut storage.budget)
    }
}

fn wrap(code: usize) -> Wrap {
    match code {
        33071 => Wrap::ClampToEdge,
        33648 => Wrap::MirrorRepeat,
        _ => Wrap::Repeat,
    }
}
