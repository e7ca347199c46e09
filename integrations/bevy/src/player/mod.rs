//! A minimal first-person player with a headlamp, for trying a cave out. It needs avian3d's `PhysicsPlugins`.
//!
//! W, A, S and D walk, Shift runs and Space jumps. The arrow keys look around, and so does the mouse once a click has
//! captured it. Escape releases it.

mod body;

use bevy::{
    input::mouse::AccumulatedMouseMotion,
    prelude::*,
    window::{CursorGrabMode, CursorOptions},
};
pub use body::CharacterBody;

use crate::{CaveReady, CaveState};

/// In m/s.
const WALK_SPEED: f32 = 3.0;
const RUN_SPEED: f32 = 6.0;
const JUMP_SPEED: f32 = 4.0;
/// A player who falls this fast has left the cave, and returns to its entrance.
const RESPAWN_FALL_SPEED: f32 = 40.0;
/// In radians for each pixel, and for each second.
const MOUSE_TURN_RATE: f32 = 0.002;
const KEY_TURN_RATE: f32 = 1.5;
const MAX_PITCH: f32 = 1.5;
/// The eyes are this far below the top of the capsule, in metres.
const EYE_DEPTH: f32 = 0.18;

/// Moves each [`CharacterBody`], and controls each [`Player`].
#[derive(Debug)]
pub struct PlayerPlugin;

/// A first-person player. It gets a [`PlayerCamera`] as its child, and on each [`CaveReady`] it moves to the entrance
/// with a [`CharacterBody`] of the recipe's `[walker]`.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform, Visibility)]
pub struct Player {
    spawn_point: Transform,
}

/// The camera of a [`Player`].
#[derive(Component, Clone, Debug)]
pub struct PlayerCamera;

impl Plugin for PlayerPlugin {
    fn build(&self, app: &mut App) {
        let control_systems = (capture_cursor, turn_players, steer_players).chain();
        app.add_observer(spawn_camera).add_observer(move_to_entrance).add_systems(
            Update,
            (control_systems.run_if(any_with_component::<Player>), body::move_bodies).chain(),
        );
    }
}

/// A 3D camera with a wide lens and a shadow-casting headlamp, in otherwise near darkness.
pub fn create_headlamp_camera() -> impl Bundle {
    let headlamp = SpotLight {
        color: Color::srgb(1.0, 0.95, 0.88),
        intensity: 2e6,
        range: 60.0,
        inner_angle: 0.1,
        outer_angle: 1.1,
        shadow_maps_enabled: true,
        ..default()
    };
    (
        Camera3d::default(),
        Camera { clear_color: Color::BLACK.into(), ..default() },
        Projection::Perspective(PerspectiveProjection { fov: 62_f32.to_radians(), near: 0.05, ..default() }),
        AmbientLight { brightness: 25.0, ..default() },
        // A lamp at the eye would hide its own shadows.
        children![(headlamp, Transform::from_xyz(0.2, 0.12, 0.0))],
    )
}

fn spawn_camera(addition: On<Add<Player>>, mut commands: Commands) {
    commands.spawn((PlayerCamera, create_headlamp_camera(), ChildOf(addition.entity)));
}

fn move_to_entrance(
    ready: On<CaveReady>,
    mut commands: Commands,
    caves: Query<&CaveState>,
    mut players: Query<(Entity, &mut Player)>,
    cameras: Query<Entity, With<PlayerCamera>>,
) {
    let stream = caves.get(ready.entity).ok().and_then(CaveState::stream);
    let Some((stream, spawn_point)) = stream.zip(ready.spawn_point) else { return };
    let walker = stream.recipe().walker;
    for (entity, mut player) in &mut players {
        player.spawn_point = spawn_point;
        commands.entity(entity).insert((spawn_point, CharacterBody { walker, ..default() }));
    }
    for camera in &cameras {
        commands.entity(camera).insert(Transform::from_xyz(0.0, walker.height - EYE_DEPTH, 0.0));
    }
}

fn capture_cursor(
    buttons: Res<ButtonInput<MouseButton>>,
    keys: Res<ButtonInput<KeyCode>>,
    mut cursor: Single<&mut CursorOptions>,
) {
    if cursor.visible && buttons.just_pressed(MouseButton::Left) {
        (cursor.grab_mode, cursor.visible) = (CursorGrabMode::Locked, false);
    } else if keys.just_pressed(KeyCode::Escape) {
        (cursor.grab_mode, cursor.visible) = (CursorGrabMode::None, true);
    }
}

fn read_axis(keys: &ButtonInput<KeyCode>, negative: KeyCode, positive: KeyCode) -> f32 {
    f32::from(keys.pressed(positive)) - f32::from(keys.pressed(negative))
}

fn turn_players(
    time: Res<Time>,
    keys: Res<ButtonInput<KeyCode>>,
    mouse: Res<AccumulatedMouseMotion>,
    cursors: Query<&CursorOptions>,
    mut players: Query<&mut Transform, (With<Player>, Without<PlayerCamera>)>,
    mut cameras: Query<&mut Transform, With<PlayerCamera>>,
) {
    let key_axes = Vec2::new(
        read_axis(&keys, KeyCode::ArrowRight, KeyCode::ArrowLeft),
        read_axis(&keys, KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    let mut turn = KEY_TURN_RATE * time.delta_secs() * key_axes;
    if cursors.iter().any(|cursor| !cursor.visible) {
        turn -= MOUSE_TURN_RATE * mouse.delta;
    }
    for mut transform in &mut players {
        transform.rotate_y(turn.x);
    }
    for mut transform in &mut cameras {
        let pitch = transform.rotation.to_euler(EulerRot::XYZ).0 + turn.y;
        transform.rotation = Quat::from_rotation_x(pitch.clamp(-MAX_PITCH, MAX_PITCH));
    }
}

fn steer_players(
    keys: Res<ButtonInput<KeyCode>>,
    mut players: Query<(&Player, &mut CharacterBody, &mut Transform)>,
) {
    let direction = Vec3::new(
        read_axis(&keys, KeyCode::KeyA, KeyCode::KeyD),
        0.0,
        read_axis(&keys, KeyCode::KeyW, KeyCode::KeyS),
    );
    let speed = if keys.pressed(KeyCode::ShiftLeft) { RUN_SPEED } else { WALK_SPEED };
    for (player, mut body, mut transform) in &mut players {
        body.velocity = (transform.rotation * direction.normalize_or_zero() * speed).with_y(body.velocity.y);
        if body.is_grounded && keys.just_pressed(KeyCode::Space) {
            body.velocity.y = JUMP_SPEED;
        } else if body.velocity.y < -RESPAWN_FALL_SPEED {
            (*transform, body.velocity) = (player.spawn_point, Vec3::ZERO);
        }
    }
}
