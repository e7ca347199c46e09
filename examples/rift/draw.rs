//! The frame loop, input and camp screen. It changes the game only through the calls that the tests' scripted player uses.

use std::f32::consts::TAU;

use speleo::{
    Result,
    glam::Vec2,
    viewer::egui::{
        self, Align2, Color32, FontId, Key, Pos2, Rect, RichText, Sense, TextureHandle, Ui, vec2,
    },
};

use crate::{
    camp::{Camp, get_shard_price},
    hero::Card,
    jewels::{DEPTH_OFFSETS, Jewel, SOCKET_COUNT, Slot, Stat, get_depth, get_parent},
    run::{MAX_STEP_SECONDS, MAX_TIER, Run, RunState},
    scene::{EFFECT_SECONDS, Effect, GOLD, PALETTE, VISIBLE_ROWS, create_map_texture, draw_hud, draw_scene},
};

/// A longer frame slows the game down.
const MAX_FRAME_SECONDS: f32 = 0.25;

pub struct Game {
    camp: Camp,
    /// The current run and its map texture.
    run: Option<(Run, TextureHandle)>,
    effects: Vec<Effect>,
    /// The first of the two slots to swap.
    selected_slot: Option<Slot>,
    status_message: String,
}

impl Game {
    pub fn new(seed: u32) -> Self {
        let help = "Move with W A S D or the arrows. Your skills fire by themselves. Kill the boss, and leave by its portal.";
        Self {
            camp: Camp::new(seed),
            run: None,
            effects: Vec::new(),
            selected_slot: None,
            status_message: help.into(),
        }
    }

    pub fn update(&mut self, ui: &mut Ui) -> Result<()> {
        let Some((run, map_texture)) = &mut self.run else {
            egui::Panel::left("camp")
                .exact_size(380.0)
                .resizable(false)
                .show(ui, |ui| self.show_camp_panel(ui))
                .inner?;
            self.show_socket_tree(ui);
            return Ok(());
        };
        let dt = ui.input(|input| input.stable_dt).min(MAX_FRAME_SECONDS);
        let move_direction = Vec2::new(
            read_keys(ui, [Key::D, Key::ArrowRight]) - read_keys(ui, [Key::A, Key::ArrowLeft]),
            read_keys(ui, [Key::S, Key::ArrowDown]) - read_keys(ui, [Key::W, Key::ArrowUp]),
        );
        self.effects.retain_mut(|effect| {
            effect.remaining_seconds -= dt;
            effect.remaining_seconds > 0.0
        });
        let view_half_size = Vec2::new(ui.max_rect().aspect_ratio(), 1.0) * VISIBLE_ROWS / 2.0;
        let step_count = (dt / MAX_STEP_SECONDS).ceil();
        for _ in 0..step_count as u32 {
            run.step(dt / step_count, move_direction, view_half_size)?;
            self.effects
                .extend(run.events.iter().map(|&event| Effect { event, remaining_seconds: EFFECT_SECONDS }));
        }
        draw_scene(ui, run, map_texture, &self.effects);
        draw_hud(ui, run);
        show_card_dialog(ui, run);
        if run.state != RunState::Playing {
            let rewards = self.camp.finish_run(run);
            self.status_message = match run.state {
                RunState::Exited => format!("You kept: {rewards}."),
                _ => "You died, and lost what you had found.".into(),
            };
            self.run = None;
        }
        ui.ctx().request_repaint();
        Ok(())
    }

    fn set_status(&mut self, result: Result<(), &str>) {
        self.status_message = result.err().unwrap_or_default().into();
    }

    fn show_camp_panel(&mut self, ui: &mut Ui) -> Result<()> {
        ui.label(RichText::new("Rift").size(40.0).color(GOLD));
        ui.heading(format!("{} gold, {} orbs", self.camp.gold, self.camp.orbs));
        ui.separator();
        for tier in 1..=MAX_TIER.min(self.camp.max_cleared_tier + 1) {
            ui.horizontal(|ui| self.show_tier_row(ui, tier)).inner?;
        }
        ui.separator();
        ui.colored_label(GOLD, &self.status_message);
        ui.separator();
        for stat in Stat::ALL {
            let percent = 100.0 * self.camp.jewels.total_bonus(stat);
            ui.colored_label(PALETTE[stat as usize], format!("{stat:?} +{percent:.0}%"));
        }
        ui.separator();
        ui.weak("Click two slots to swap them. Outer sockets are worth more.");
        egui::ScrollArea::vertical().show(ui, |ui| self.show_bag(ui));
        Ok(())
    }

    fn show_tier_row(&mut self, ui: &mut Ui, tier: usize) -> Result<()> {
        let shard_count = self.camp.shard_counts[tier];
        ui.label(format!("Tier {tier} shards: {shard_count}"));
        if ui.add_enabled(shard_count > 0, egui::Button::new("Enter")).clicked()
            && let Some(run) = self.camp.start_run(tier)?
        {
            let map_texture = create_map_texture(ui, &run);
            self.run = Some((run, map_texture));
        }
        if ui.button(format!("Buy from the dealer, {} gold", get_shard_price(tier))).clicked() {
            let result = self.camp.buy_shard(tier);
            self.set_status(result);
        }
        Ok(())
    }

    fn show_bag(&mut self, ui: &mut Ui) {
        for index in 0..=self.camp.jewels.bag.len() {
            let slot = Slot::Bag(index);
            let jewel = self.camp.jewels.get(slot);
            ui.horizontal(|ui| {
                if ui.selectable_label(self.selected_slot == Some(slot), describe_jewel(jewel)).clicked() {
                    self.select_slot(slot);
                }
                if jewel.is_some() && ui.button("Upgrade with an orb").clicked() {
                    let result = self.camp.upgrade_jewel(index);
                    self.set_status(result);
                }
            });
        }
    }

    fn select_slot(&mut self, slot: Slot) {
        match self.selected_slot.take() {
            None => self.selected_slot = Some(slot),
            Some(first_slot) => {
                let result = self.camp.jewels.swap_slots(first_slot, slot);
                self.set_status(result);
            }
        }
    }

    fn show_socket_tree(&mut self, ui: &mut Ui) {
        let area = ui.available_rect_before_wrap();
        let painter = ui.painter().clone();
        let edge_stroke = (2.0, Color32::from_gray(70));
        for socket in 0..SOCKET_COUNT {
            if let Some(parent) = get_parent(socket) {
                painter.line_segment([socket, parent].map(|end| get_socket_position(area, end)), edge_stroke);
            }
        }
        for socket in 0..SOCKET_COUNT {
            let slot = Slot::Socket(socket);
            let jewel = self.camp.jewels.get(slot);
            let position = get_socket_position(area, socket);
            let fill = jewel.map_or(Color32::from_gray(24), |jewel| PALETTE[jewel.stat as usize]);
            let stroke = if self.selected_slot == Some(slot) { (3.0, Color32::WHITE) } else { edge_stroke };
            painter.circle(position, 13.0, fill, stroke);
            let grade = jewel.map_or(String::new(), |jewel| jewel.grade.to_string());
            painter.text(position, Align2::CENTER_CENTER, grade, FontId::proportional(15.0), Color32::BLACK);
            let response =
                ui.allocate_rect(Rect::from_center_size(position, vec2(28.0, 28.0)), Sense::click());
            if response.on_hover_text(describe_jewel(jewel)).clicked() {
                self.select_slot(slot);
            }
        }
    }
}

/// Returns 1 if any of `keys` is down, and otherwise 0.
fn read_keys(ui: &Ui, keys: [Key; 2]) -> f32 {
    f32::from(ui.input(|input| keys.iter().any(|&key| input.key_down(key))))
}

/// Lays the tree out radially in `area`, with one circle per depth.
fn get_socket_position(area: Rect, socket: usize) -> Pos2 {
    const RING_SPACINGS_PER_SIDE: f32 = 11.0;
    let depth = get_depth(socket);
    let [start, end] = [DEPTH_OFFSETS[depth], DEPTH_OFFSETS[depth + 1]];
    let angle = TAU * ((socket - start) as f32 + 0.5) / (end - start) as f32;
    area.center() + egui::Vec2::angled(angle) * depth as f32 * area.size().min_elem() / RING_SPACINGS_PER_SIDE
}

fn describe_jewel(jewel: Option<Jewel>) -> String {
    jewel.map_or("Empty".into(), |jewel| format!("{:?} jewel, grade {}", jewel.stat, jewel.grade))
}

/// The run is paused while this dialog is open.
fn show_card_dialog(ui: &Ui, run: &mut Run) {
    const OPTIONS: [(Key, &str); 4] = [
        (Key::Num1, "1  Might: a third more damage"),
        (Key::Num2, "2  Celerity: 15% more cast speed"),
        (Key::Num3, "3  Rhythm: a tenth off every period"),
        (Key::Num4, "4  Vigour: 25 more life, and a full heal"),
    ];
    if !run.hero.can_take_card() {
        return;
    }
    let window = egui::Window::new("Take a card").collapsible(false).resizable(false);
    window.anchor(Align2::CENTER_BOTTOM, [0.0, -60.0]).show(ui.ctx(), |ui| {
        for (card, (key, text)) in Card::ALL.into_iter().zip(OPTIONS) {
            if ui.button(RichText::new(text).size(18.0)).clicked() || ui.input(|input| input.key_pressed(key))
            {
                run.hero.take_card(card);
            }
        }
    });
}
