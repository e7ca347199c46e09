//! Applies `[appearance]` to scenes that were generated without it, so that changing it generates nothing.

use crate::{
    Result,
    gpu::Gpu,
    recipe::Appearance,
    render::{Scene, UserTextures},
};

#[derive(Default)]
pub(super) struct SceneStyler {
    /// The current appearance and its textures, or `None` for the default one.
    style: Option<(Appearance, UserTextures)>,
    /// The id of the last scene that was styled, and the result. Its id keeps the renderer's caches valid.
    last_scene: Option<(u64, Scene)>,
}

impl SceneStyler {
    /// Texture files are read only if they have changed. On an error the current appearance stays.
    pub fn set_appearance(&mut self, gpu: &Gpu, appearance: &Appearance) -> Result<()> {
        let style = match self.style.as_ref().filter(|(_, textures)| textures.layout.is_current(appearance)) {
            _ if *appearance == Appearance::default() => None,
            Some((current, _)) if current == appearance => return Ok(()),
            Some((_, textures)) => Some(textures.clone()),
            None => Some(gpu.with_error_scope(|| UserTextures::load(gpu, appearance, &Default::default()))?),
        };
        *self = Self { style: style.map(|textures| (appearance.clone(), textures)), last_scene: None };
        Ok(())
    }

    pub fn apply_to(&mut self, scene: Scene) -> Result<Scene> {
        let Some((appearance, textures)) = &self.style else { return Ok(scene) };
        let entry = match self.last_scene.take().filter(|(id, _)| *id == scene.id) {
            Some(entry) => entry,
            None => (scene.id, scene.with_textures(appearance, textures.clone())?),
        };
        Ok(self.last_scene.insert(entry).1.clone())
    }
}
