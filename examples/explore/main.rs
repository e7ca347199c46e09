//! A first-person game in an endless cave, with its own event loop and renderer.
//!
//! `cargo run --release --example explore [RECIPE]`
//!
//! W A S D fly and the mouse looks. Click to dig, and right-click to add rock. R makes a new cave, and Escape quits.

mod renderer;

use std::{collections::HashSet, error::Error, sync::Arc, time::Instant};

use speleo::{
    Preset, Recipe,
    glam::{DVec3, EulerRot, Quat, Vec3},
    gpu::Gpu,
    live::{Event, Live},
    recipe::{Boundary, Edit},
};
use winit::{
    application::ApplicationHandler,
    event::{DeviceEvent, DeviceId, ElementState::Pressed, KeyEvent, MouseButton, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    keyboard::{KeyCode, PhysicalKey},
    window::{CursorGrabMode, Window, WindowId},
};

use renderer::Renderer;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// In metres per second.
const FLY_SPEED: f32 = 4.0;
/// The longest simulated frame, in seconds.
const MAX_TIME_STEP: f32 = 0.25;
/// The radius of the player's collision sphere, in metres.
const PLAYER_RADIUS: f32 = 0.3;
/// The separation from a wall after a collision, in metres. Without it the next cast would hit at distance 0.
const SKIN_WIDTH: f32 = 0.002;
const MAX_SLIDE_ITERATIONS: u32 = 3;
/// In metres.
const DIG_RANGE: f32 = 12.0;
/// In metres.
const DIG_RADIUS: f32 = 1.0;
/// In radians per unit of mouse motion.
const MOUSE_SENSITIVITY: f32 = 0.003;
/// In radians.
const MAX_PITCH: f32 = 1.5;

struct Game {
    cave: Live,
    renderer: Renderer,
    window: Arc<Window>,
    /// Metres from the centre of the region `[0, 0, 0]`.
    eye: DVec3,
    /// Radians to the left.
    yaw: f32,
    /// Radians up.
    pitch: f32,
    /// Whether the player has been moved into a passage of the current cave.
    has_spawned: bool,
    pressed_keys: HashSet<KeyCode>,
    last_frame_time: Instant,
}

impl Game {
    fn new(event_loop: &ActiveEventLoop, recipe: Recipe) -> Result<Self> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes().with_title("Explore"))?);
        _ = window
            .set_cursor_grab(CursorGrabMode::Locked)
            .or_else(|_| window.set_cursor_grab(CursorGrabMode::Confined));
        window.set_cursor_visible(false);
        let renderer = pollster::block_on(Renderer::new(window.clone()))?;
        let eye = recipe.region_offset(recipe.region.into());
        let mut cave = Live::new(&Gpu::borrow(&renderer.device, &renderer.queue), recipe)?;
        // This game draws no water or decor, and collides with the rock itself.
        cave.settings.dressing = false;
        Ok(Self {
            cave,
            renderer,
            window,
            eye,
            yaw: 0.0,
            pitch: 0.0,
            has_spawned: false,
            pressed_keys: HashSet::new(),
            last_frame_time: Instant::now(),
        })
    }

    fn orientation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    /// Returns 1, 0 or -1, depending on which of the two keys are pressed.
    fn read_axis(&self, positive: KeyCode, negative: KeyCode) -> f32 {
        f32::from(self.pressed_keys.contains(&positive)) - f32::from(self.pressed_keys.contains(&negative))
    }

    fn run_frame(&mut self) -> Result {
        let time_step = std::mem::replace(&mut self.last_frame_time, Instant::now()).elapsed().as_secs_f32();
        let input = Vec3::new(
            self.read_axis(KeyCode::KeyD, KeyCode::KeyA),
            0.0,
            self.read_axis(KeyCode::KeyS, KeyCode::KeyW),
        );
        self.move_and_slide(
            self.orientation() * input.normalize_or_zero() * FLY_SPEED * time_step.min(MAX_TIME_STEP),
        );

        // `update` records this frame's generation passes into the game's encoder, and never blocks.
        let mut encoder = self.renderer.device.create_command_encoder(&Default::default());
        self.cave.follow(self.eye);
        for event in self.cave.update(&mut encoder)? {
            self.handle_cave_event(event);
        }
        let frame = self.renderer.acquire_frame()?;
        if let Some(frame) = &frame {
            self.renderer.draw(&mut encoder, &frame.texture, &self.cave, self.eye, self.orientation());
        }
        self.renderer.queue.submit([encoder.finish()]);
        if let Some(frame) = frame {
            self.renderer.queue.present(frame);
        }
        self.window.request_redraw();
        Ok(())
    }

    fn handle_cave_event(&mut self, event: Event) {
        let recipe = self.cave.recipe();
        let region_count = self.cave.regions().count();
        let (player_region, _) = recipe.locate(self.eye);
        self.window.set_title(&format!(
            "Explore: seed {}, region {player_region}, of {region_count} loaded",
            recipe.seed
        ));
        match event {
            Event::Drawable(region) if region == player_region && !self.has_spawned => {
                let Some(region) = self.cave.region(region) else { return };
                let widest_station = region.plan().stations.iter().max_by(|a, b| a.width.total_cmp(&b.width));
                self.eye = region.offset()
                    + widest_station.map_or(Vec3::ZERO, |station| station.position).as_dvec3();
                self.has_spawned = true;
            }
            Event::Edited { loose, .. } => {
                for component in loose {
                    println!("{:.2} m³ of rock was detached", component.volume);
                }
            }
            _ => {}
        }
    }

    /// Moves the player by `motion`, and slides along any wall that it hits.
    fn move_and_slide(&mut self, mut motion: Vec3) {
        // Until a region has its snapshot, there is nothing in it to collide with.
        let leading_point = self.eye + (motion + motion.normalize_or_zero() * PLAYER_RADIUS).as_dvec3();
        let (coordinate, _) = self.cave.recipe().locate(leading_point);
        let region = self.cave.region(coordinate);
        if !self.has_spawned || region.is_none_or(|region| region.snapshot().is_none()) {
            return;
        }
        for _ in 0..MAX_SLIDE_ITERATIONS {
            let Some((_, hit)) = self.cave.cast(self.eye, motion, motion.length(), PLAYER_RADIUS) else {
                self.eye += motion.as_dvec3();
                return;
            };
            let unobstructed_motion = motion.clamp_length_max(hit.distance);
            self.eye += unobstructed_motion.as_dvec3();
            motion =
                (motion - unobstructed_motion).reject_from_normalized(hit.normal) + hit.normal * SKIN_WIDTH;
        }
    }

    fn edit_at_crosshair(&mut self, adds_rock: bool) -> Result {
        let Some((region, hit)) = self.cave.cast(self.eye, self.orientation() * Vec3::NEG_Z, DIG_RANGE, 0.0)
        else {
            return Ok(());
        };
        let edit = Edit::sphere(hit.position, DIG_RADIUS).in_region(region.coordinate());
        match adds_rock {
            false => self.cave.edit(edit)?,
            true if hit.distance > DIG_RADIUS + PLAYER_RADIUS => self.cave.edit(edit.added())?,
            // The added rock would intersect the player.
            true => {}
        }
        Ok(())
    }

    fn regenerate(&mut self) -> Result {
        let mut recipe = self.cave.recipe().clone();
        recipe.seed = recipe.seed.wrapping_add(1);
        recipe.edits.clear();
        self.has_spawned = false;
        Ok(self.cave.set_recipe(recipe)?)
    }

    fn handle_window_event(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result {
        match event {
            WindowEvent::RedrawRequested => self.run_frame()?,
            WindowEvent::MouseInput { state: Pressed, button, .. } => {
                self.edit_at_crosshair(button == MouseButton::Right)?
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                ..
            } => match (key, state) {
                (KeyCode::Escape, _) => event_loop.exit(),
                (KeyCode::KeyR, Pressed) => self.regenerate()?,
                (_, Pressed) => _ = self.pressed_keys.insert(key),
                _ => _ = self.pressed_keys.remove(&key),
            },
            WindowEvent::CloseRequested => event_loop.exit(),
            _ => {}
        }
        Ok(())
    }
}

/// Defers creating the [`Game`] until the event loop runs, as winit creates no window before then.
struct App {
    recipe: Option<Recipe>,
    game: Option<Game>,
    result: Result,
}

impl App {
    fn exit_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result) {
        if result.is_err() {
            self.result = result;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(recipe) = self.recipe.take() {
            let result = Game::new(event_loop, recipe).map(|game| self.game = Some(game));
            self.exit_on_error(event_loop, result);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let result = self.game.as_mut().map_or(Ok(()), |game| game.handle_window_event(event_loop, event));
        self.exit_on_error(event_loop, result);
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (Some(game), DeviceEvent::MouseMotion { delta: (right, down) }) = (&mut self.game, event) {
            game.yaw -= right as f32 * MOUSE_SENSITIVITY;
            game.pitch = (game.pitch - down as f32 * MOUSE_SENSITIVITY).clamp(-MAX_PITCH, MAX_PITCH);
        }
    }

    /// The surface must be dropped before the display connection.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.game = None;
    }
}

fn main() -> Result {
    let recipe = match std::env::args_os().nth(1) {
        Some(path) => Recipe::open(path, None)?,
        None => {
            let mut recipe = Recipe::preset(Preset::Game);
            recipe.boundary = Boundary::Endless;
            recipe.size = [48.0, 32.0, 48.0];
            // The player flies, so it needs no corridor.
            recipe.playable = false;
            recipe
        }
    };
    let mut app = App { recipe: Some(recipe), game: None, result: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.result
}
