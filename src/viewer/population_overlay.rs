//! Population overlays on a tile map's image, and the legend that both viewers show for them.

use egui::{Area, Color32, Frame, Id, Label, Rect, Ui};
use glam::{IVec2, UVec2, Vec2, Vec3};

use super::theme::VIEWPORT_MARGIN;
use crate::{
    populate::Population,
    render::{Overlay, RgbaImage, population_overlay},
    tiles::{Framing, TileMap},
};

// Legend layout, in points.
const SWATCH_SIZE: f32 = 12.0;
const SWATCH_CORNER_RADIUS: f32 = 3.0;

/// Opacity of the square on each site's tile. Discs are opaque.
const SQUARE_OPACITY: f32 = 0.8;
/// Minimum scale of a marker, in pixels per tile. It is larger on a wrapping world, whose ledges are one tile thick.
const MIN_MARKER_SCALE: f32 = 1.0;
const MIN_WRAPPING_MARKER_SCALE: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum MarkerShape {
    Square,
    Disc,
}

/// Rasterises markers, given in tile coordinates, into an image of `map`.
struct MarkerRasterizer<'a> {
    image: &'a mut RgbaImage,
    map: &'a TileMap,
    framing: Framing,
}

impl MarkerRasterizer<'_> {
    /// `width` is in tiles. On a map that wraps in x, the copies one period to either side are drawn too.
    fn draw_marker(
        &mut self,
        position: Vec3,
        width: f32,
        color: population_overlay::Color,
        shape: MarkerShape,
    ) {
        let offset = position.truncate() - self.framing.centre;
        let period = self.map.tiles.size().x as f32;
        let nearest_copy = -(offset.x / period).round() as i32;
        let copies = if self.map.wraps { nearest_copy - 1..=nearest_copy + 1 } else { 0..=0 };
        let min_scale = if self.map.wraps { MIN_WRAPPING_MARKER_SCALE } else { MIN_MARKER_SCALE };
        let radius = 0.5 * width * self.framing.scale.max(min_scale);
        let image_centre = UVec2::from(self.image.dimensions()).as_vec2() / 2.0;
        for copy in copies {
            let centre = (offset + Vec2::X * copy as f32 * period) * self.framing.scale + image_centre;
            self.fill_shape(centre, radius, color, shape);
        }
    }

    /// `centre` and `radius` are in pixels.
    fn fill_shape(
        &mut self,
        centre: Vec2,
        radius: f32,
        color: population_overlay::Color,
        shape: MarkerShape,
    ) {
        let image_size = UVec2::from(self.image.dimensions()).as_ivec2();
        let [min, max] = [centre - radius, centre + radius]
            .map(|corner| corner.round().as_ivec2().clamp(IVec2::ZERO, image_size));
        let opacity = if shape == MarkerShape::Square { SQUARE_OPACITY } else { 1.0 };
        for y in min.y..max.y {
            for x in min.x..max.x {
                let pixel_centre = IVec2::new(x, y).as_vec2() + 0.5;
                if shape == MarkerShape::Disc && pixel_centre.distance(centre) > radius {
                    continue;
                }
                for (destination, source) in
                    self.image.get_pixel_mut(x as u32, y as u32).0.iter_mut().zip(color)
                {
                    *destination =
                        (f32::from(*destination) * (1.0 - opacity) + f32::from(source) * opacity) as u8;
                }
            }
        }
    }
}

/// Blends `overlay` into `image`, which shows `map` with `framing`.
pub(super) fn draw_overlay(image: &mut RgbaImage, map: &TileMap, framing: Framing, overlay: Overlay) {
    let mut rasterizer = MarkerRasterizer { image, map, framing };
    for (site, color) in population_overlay::iter_site_colors(&map.population, overlay) {
        rasterizer.draw_marker(site.position, 1.0, color, MarkerShape::Square);
    }
    for pack in population_overlay::build_pack_discs(&map.population, overlay) {
        rasterizer.draw_marker(pack.position, pack.diameter, pack.color, MarkerShape::Disc);
    }
}

/// Shows the meaning of each colour of `overlay`, in the top left corner of the viewport.
pub(super) fn show_legend(ui: &Ui, viewport_rect: Rect, population: &Population, overlay: Overlay) {
    let position = viewport_rect.shrink(VIEWPORT_MARGIN).left_top();
    Area::new(Id::unique("legend")).fixed_pos(position).interactable(false).show(ui.ctx(), |ui| {
        Frame::popup(ui.style()).show(ui, |ui| {
            for (color, label) in population_overlay::build_legend(population, overlay) {
                ui.horizontal(|ui| {
                    let (_, swatch_rect) = ui.allocate_space(egui::Vec2::splat(SWATCH_SIZE));
                    ui.painter().rect_filled(swatch_rect, SWATCH_CORNER_RADIUS, to_egui_color(color));
                    ui.add(Label::new(label).extend());
                });
            }
        })
    });
}

pub(super) fn to_egui_color([red, green, blue]: population_overlay::Color) -> Color32 {
    Color32::from_rgb(red, green, blue)
}
