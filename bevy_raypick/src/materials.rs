//! Reads which sides and which texels a `StandardMaterial` draws.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::mesh::UvChannel;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_resource::{Face, TextureFormat};
use raypick::{Mask, Sampling, Wrap};

use crate::enabled::Enabled;
use crate::follow::follow;
use crate::looks::{Look, Looks, Sides};
use crate::settings::RaypickSystems;

/// [`RaypickPlugin`](crate::RaypickPlugin), which also follows each `StandardMaterial`'s cull mode, and passes through what
/// `AlphaMode::Mask` cuts out. It can be added alone, or with the other plugins.
#[derive(Clone, Copy, Debug, Default)]
pub struct RaypickMaterialsPlugin;

impl Plugin for RaypickMaterialsPlugin {
    fn build(&self, app: &mut App) {
        crate::Backend::add_once(app);
        app.add_systems(Last, read_materials.in_set(RaypickSystems).before(follow));
    }

    fn finish(&self, app: &mut App) {
        let plugin = app.get_added_plugins::<ImagePlugin>().into_iter().next();
        let default_sampler =
            plugin.map_or_else(ImageSamplerDescriptor::linear, |plugin| plugin.default_sampler.clone());
        app.insert_resource(Masks { default_sampler, known: default() });
    }
}

#[derive(Resource)]
struct Masks {
    default_sampler: ImageSamplerDescriptor,
    /// `None` for an image that is solid all over, or cannot be read.
    known: HashMap<AssetId<Image>, Option<Mask>>,
}

impl Masks {
    /// Returns the image if it has changed.
    fn note(&mut self, event: AssetEvent<Image>, images: &Assets<Image>) -> Option<AssetId<Image>> {
        let id = match event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => id,
            AssetEvent::Unused { id } => return self.known.remove(&id).map(|_| id),
            _ => return None,
        };
        let image = images.get(id).filter(|image| image.data.is_some())?;
        self.known.remove(&id);
        // The render world takes its texels in this frame, and a material may come to use it in any later one.
        if image.asset_usage == RenderAssetUsages::RENDER_WORLD {
            self.of(id, images);
        }
        Some(id)
    }

    fn of(&mut self, id: AssetId<Image>, images: &Assets<Image>) -> Option<&Mask> {
        if !self.known.contains_key(&id) {
            self.known.insert(id, mask_of(images.get(id)?, &self.default_sampler));
        }
        self.known[&id].as_ref()
    }

    /// `None` if it draws nothing.
    fn look_of(&mut self, material: &StandardMaterial, images: &Assets<Image>) -> Option<Look> {
        let sides = material
            .cull_mode
            .map_or(Sides::Both, |culled| if culled == Face::Back { Sides::Front } else { Sides::Back });
        let solid = Look { sides, is_by_winding: true, mask: None };
        let AlphaMode::Mask(cutoff) = material.alpha_mode else { return Some(solid) };
        let alpha = material.base_color.alpha();
        let texture = material
            .base_color_texture
            .as_ref()
            .filter(|_| material.base_color_channel == UvChannel::Uv0 && cutoff > 0.0);
        let mask = texture.and_then(|texture| self.of(texture.id(), images)).cloned();
        let mask = mask.map(|mask| mask.cutoff(cutoff / alpha).uv_transform(material.uv_transform.to_cols_array_2d()));
        (alpha >= cutoff).then_some(Look { mask, ..solid })
    }
}

fn mask_of(image: &Image, default_sampler: &ImageSamplerDescriptor) -> Option<Mask> {
    use TextureFormat::{Bgra8Unorm, Bgra8UnormSrgb, Rgba8Unorm, Rgba8UnormSrgb};
    let (UVec2 { x: width, y: height }, format) = (image.size(), image.texture_descriptor.format);
    let alpha: Arc<[u8]> = match format {
        _ if format.components() < 4 => return None,
        Rgba8Unorm | Rgba8UnormSrgb | Bgra8Unorm | Bgra8UnormSrgb => {
            image.data.as_ref()?.chunks_exact(4).take(width as usize * height as usize).map(|texel| texel[3]).collect()
        }
        _ => {
            let texels = (0..height).flat_map(|y| (0..width).map(move |x| image.get_color_at(x, y).ok()));
            texels.map(|color| Some((color?.alpha() * 255.0).round() as u8)).collect::<Option<_>>()?
        }
    };
    let sampler = if let ImageSampler::Descriptor(own) = &image.sampler { own } else { default_sampler };
    let wrap = |mode| match mode {
        ImageAddressMode::Repeat => Wrap::Repeat,
        ImageAddressMode::MirrorRepeat => Wrap::MirrorRepeat,
        ImageAddressMode::ClampToEdge | ImageAddressMode::ClampToBorder => Wrap::ClampToEdge,
    };
    let sampling =
        if matches!(sampler.mag_filter, ImageFilterMode::Nearest) { Sampling::Nearest } else { Sampling::Linear };
    let mask = alpha.iter().any(|&texel| texel < u8::MAX).then(|| Mask::new(width, height, alpha).ok())??;
    Some(mask.wrap(wrap(sampler.address_mode_u), wrap(sampler.address_mode_v)).sampling(sampling))
}

type Material = MeshMaterial3d<StandardMaterial>;
type Edited = Or<(Changed<Material>, AssetChanged<Material>)>;

fn read_materials(
    (mut looks, mut masks): (ResMut<Looks>, ResMut<Masks>),
    (materials, images): (Res<Assets<StandardMaterial>>, Res<Assets<Image>>),
    mut image_events: MessageReader<AssetEvent<Image>>,
    mut enabled: Enabled,
    mut lost: RemovedComponents<Material>,
    edited: Query<Entity, Edited>,
    users: Query<(Entity, &Material)>,
) {
    let mut changed: Vec<_> = edited.iter().chain(enabled.read()).chain(lost.read()).collect();
    let retextured: HashSet<_> = image_events.read().filter_map(|&event| masks.note(event, &images)).collect();
    let is_affected = |material: &StandardMaterial| {
        let texture =
            material.base_color_texture.as_ref().filter(|_| matches!(material.alpha_mode, AlphaMode::Mask(_)));
        texture.is_some_and(|texture| retextured.contains(&texture.id()))
    };
    if !retextured.is_empty() && materials.iter().any(|(_, material)| is_affected(material)) {
        changed.extend(
            users.iter().filter(|(_, material)| materials.get(*material).is_some_and(is_affected)).map(|user| user.0),
        );
    }
    for entity in changed {
        match users.get(entity).ok().and_then(|(_, material)| materials.get(material)) {
            Some(material) => looks.materials.insert(entity, masks.look_of(material, &images)),
            None => looks.materials.remove(&entity),
        };
        looks.changed.push(entity);
    }
}
