//! Draws a run: the map, the characters, the effects and the HUD.

use speleo::{
    glam::Vec2,
    tiles::{Framing, Painter},
    viewer::egui::{self, Align2, Color32, FontId, Pos2, Rect, TextureHandle, Ui, vec2},
};

use crate::{
    movement::BODY_RADIUS,
    run::{BOSS_PERIOD, Event, Item, Monster, PORTAL_RADIUS, Pickup, Run},
};

/// The height of the window, in tiles.
pub const VISIBLE_ROWS: f32 = 22.0;
pub const EFFECT_SECONDS: f32 = 0.2;
const TEXELS_PER_TILE: u32 = 19;

pub const GOLD: Color32 = Color32::from_rgb(255, 205, 90);
const RED: Color32 = Color32::from_rgb(225, 50, 60);
const CYAN: Color32 = Color32::from_rgb(130, 220, 255);
const VIOLET: Color32 = Color32::from_rgb(200, 130, 255);
const GREEN: Color32 = Color32::from_rgb(130, 230, 110);
const ORANGE: Color32 = Color32::from_rgb(240, 130, 60);
const BACKGROUND: Color32 = Color32::from_rgb(30, 25, 28);
/// Indexed by species or by jewel stat.
pub const PALETTE: [Color32; 6] = [VIOLET, GREEN, CYAN, RED, GOLD, ORANGE];
const OUTLINE: (f32, Color32) = (2.0, Color32::BLACK);

/// An event that is being displayed.
pub struct Effect {
    pub event: Event,
    pub remaining_seconds: f32,
}

/// Transforms tile coordinates to screen points.
struct Camera {
    target: Vec2,
    screen_centre: Pos2,
    points_per_tile: f32,
}

impl Camera {
    fn to_screen(&self, position: Vec2) -> Pos2 {
        self.screen_centre + egui::Vec2::from((position - self.target).to_array()) * self.points_per_tile
    }
}

/// Renders the map with the library's painter, without its markers.
pub fn create_map_texture(ui: &Ui, run: &Run) -> TextureHandle {
    let mut map = run.map.clone();
    map.objects.clear();
    let size = (map.tiles.size().as_uvec2() * TEXELS_PER_TILE).to_array();
    let framing = Framing::whole(&map, size);
    let pixels = Painter::new(map).picture(framing, size);
    let image = egui::ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), &pixels);
    ui.ctx().load_texture("map", image, Default::default())
}

pub fn draw_scene(ui: &Ui, run: &Run, map_texture: &TextureHandle, effects: &[Effect]) {
    let painter = ui.painter();
    let screen = ui.max_rect();
    let camera = Camera {
        target: run.hero.position,
        screen_centre: screen.center(),
        points_per_tile: screen.height() / VISIBLE_ROWS,
    };
    painter.rect_filled(screen, 0.0, BACKGROUND);
    let map_rect =
        Rect::from_min_max(camera.to_screen(Vec2::ZERO), camera.to_screen(run.map.tiles.size().as_vec2()));
    let uv_rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
    painter.image(map_texture.id(), map_rect, uv_rect, Color32::WHITE);
    if let Some(portal) = run.portal {
        let (colour, text) = if portal.is_active { (CYAN, "Portal") } else { (Color32::GRAY, "Step away") };
        let centre = camera.to_screen(portal.position);
        painter.circle(
            centre,
            PORTAL_RADIUS * camera.points_per_tile,
            colour.gamma_multiply(0.4),
            (4.0, colour),
        );
        draw_label(ui, screen.shrink(70.0).clamp(centre), text);
    }
    for pickup in &run.pickups {
        draw_pickup(ui, &camera, pickup);
    }
    for monster in &run.monsters {
        draw_monster(ui, &camera, monster);
    }
    for effect in effects {
        draw_effect(ui, &camera, effect);
    }
    painter.circle(camera.screen_centre, 1.2 * BODY_RADIUS * camera.points_per_tile, Color32::WHITE, OUTLINE);
}

fn draw_pickup(ui: &Ui, camera: &Camera, pickup: &Pickup) {
    let centre = camera.to_screen(pickup.position);
    if let Item::Gem(experience) = pickup.item {
        let corners = [vec2(0.7, 0.0), vec2(0.0, 1.0), vec2(-0.7, 0.0), vec2(0.0, -1.0)];
        let diamond = corners.map(|corner| centre + corner * (5.0 + 2.0 * (experience as f32).sqrt()));
        ui.painter().add(egui::Shape::convex_polygon(diamond.into(), CYAN, (1.0, Color32::BLACK)));
    } else {
        ui.painter().circle(centre, 0.35 * camera.points_per_tile, Color32::BLACK, (4.0, GOLD));
        let text = if pickup.item == Item::Blast { "Blast" } else { "Magnet" };
        draw_label(ui, centre - vec2(0.0, 0.7 * camera.points_per_tile), text);
    }
}

fn draw_monster(ui: &Ui, camera: &Camera, monster: &Monster) {
    let centre = camera.to_screen(monster.position);
    let radius = monster.radius * camera.points_per_tile;
    let fill = monster.species.map_or(Color32::DARK_RED, |species| PALETTE[species % PALETTE.len()]);
    let stroke = if monster.is_elite || monster.is_boss() { (3.0, GOLD) } else { OUTLINE };
    ui.painter().circle(centre, radius, fill, stroke);
    if monster.is_awake {
        let forward = (camera.screen_centre - centre).normalized() * radius;
        for eye_offset in [-0.35, 0.35] {
            let eye = centre + forward * 0.45 + forward.rot90() * eye_offset;
            ui.painter().circle_filled(eye, 0.18 * radius, Color32::BLACK);
        }
    }
    if monster.life < monster.max_life {
        let life_bar = Rect::from_center_size(centre - vec2(0.0, radius + 6.0), vec2(2.0 * radius, 4.0));
        draw_bar(ui, life_bar, monster.life / monster.max_life, RED);
    }
}

fn draw_effect(ui: &Ui, camera: &Camera, effect: &Effect) {
    let painter = ui.painter();
    let fade = effect.remaining_seconds / EFFECT_SECONDS;
    match effect.event {
        Event::Bolt { target } => {
            painter
                .line_segment([camera.screen_centre, camera.to_screen(target)], (4.0 * fade, Color32::WHITE));
        }
        Event::Wave { range } => {
            let radius = range * camera.points_per_tile * (1.0 - 0.3 * fade);
            painter.circle_stroke(camera.screen_centre, radius, (5.0 * fade, CYAN));
        }
        Event::Collected(Item::Blast) => {
            painter.rect_filled(ui.max_rect(), 0.0, GOLD.gamma_multiply(0.6 * fade));
        }
        Event::BossSpawned => {
            painter.rect_filled(ui.max_rect(), 0.0, RED.gamma_multiply(0.4 * fade));
        }
        Event::Collected(_) => {}
    }
}

pub fn draw_hud(ui: &Ui, run: &Run) {
    let screen = ui.max_rect();
    let hero = &run.hero;
    ui.painter().rect_filled(screen.with_max_y(screen.top() + 44.0), 0.0, Color32::from_black_alpha(170));
    let life_bar = Rect::from_min_size(screen.min + vec2(12.0, 10.0), vec2(260.0, 14.0));
    draw_bar(ui, life_bar, hero.life / hero.max_life(), RED);
    let experience_bar = Rect::from_min_size(screen.min + vec2(12.0, 28.0), vec2(260.0, 7.0));
    draw_bar(ui, experience_bar, hero.experience as f32 / hero.next_card_cost() as f32, CYAN);
    let objective = match run.portal {
        None => "Find the boss".into(),
        Some(_) => format!(
            "Danger {:.1}, payout ×{:.2}, a boss in {:.0} s",
            run.director.danger().level,
            run.payout_factor(),
            BOSS_PERIOD - run.director.time() % BOSS_PERIOD
        ),
    };
    let text = format!("Tier {}   ·   {objective}   ·   {}", run.tier(), run.rewards);
    ui.painter().text(
        screen.min + vec2(292.0, 22.0),
        Align2::LEFT_CENTER,
        text,
        FontId::proportional(17.0),
        GOLD,
    );
}

fn draw_label(ui: &Ui, centre: Pos2, text: &str) {
    ui.painter().text(centre, Align2::CENTER_CENTER, text, FontId::proportional(13.0), Color32::WHITE);
}

fn draw_bar(ui: &Ui, area: Rect, fraction: f32, colour: Color32) {
    ui.painter().rect_filled(area, 2.0, Color32::from_black_alpha(200));
    let filled = area.with_max_x(area.left() + area.width() * fraction.clamp(0.0, 1.0));
    ui.painter().rect_filled(filled, 2.0, colour);
}
