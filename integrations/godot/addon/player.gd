class_name SpeleoPlayer
extends SpeleoWalker
## A first-person walker with a headlamp. It starts at the entrance of each new cave.
##
## W, A, S and D walk, Space jumps, the mouse looks, and Escape releases the mouse.

const FIELD_OF_VIEW := 62.0
## From the top of the capsule down to the camera, and from the camera to the lamp, in metres.
const EYE_DEPTH := 0.15
const LAMP_OFFSET := Vector3(-0.12, 0.16, 0.0)
## In metres per second.
const JUMP_SPEED := 4.0
## The rate at which the camera catches up after a step, per second.
const CAMERA_SMOOTHING_RATE := 12.0

## In radians per pixel.
@export var mouse_sensitivity := 0.0025

var camera := Camera3D.new()
var headlamp := SpotLight3D.new()


func _ready() -> void:
	super()
	camera.fov = FIELD_OF_VIEW
	if get_world_3d().environment == null:
		camera.environment = _create_dark_environment()
	add_child(camera)
	camera.make_current()

	headlamp.position = LAMP_OFFSET
	headlamp.light_color = Color(1.0, 0.98, 0.945)
	headlamp.light_energy = 8.0
	headlamp.spot_angle = 65.0
	headlamp.spot_range = 50.0
	headlamp.spot_attenuation = 1.1
	headlamp.shadow_enabled = true
	headlamp.shadow_bias = 0.15
	headlamp.shadow_normal_bias = 2.0
	camera.add_child(headlamp)

	cave.generated.connect(respawn)
	stepped_up.connect(func(displacement: Vector3) -> void: camera.global_position -= displacement)
	if cave.is_loaded_at(global_position):
		respawn()


func _physics_process(delta: float) -> void:
	var input := Vector3(_get_key_axis(KEY_A, KEY_D), 0.0, _get_key_axis(KEY_W, KEY_S))
	if is_on_floor() and Input.is_physical_key_pressed(KEY_SPACE):
		velocity.y = JUMP_SPEED
	walk(global_basis * input.normalized(), delta)
	camera.position = camera.position.lerp(_get_eye_position(), 1.0 - exp(-CAMERA_SMOOTHING_RATE * delta))


func _unhandled_input(event: InputEvent) -> void:
	var is_captured := Input.mouse_mode == Input.MOUSE_MODE_CAPTURED
	if event is InputEventMouseMotion and is_captured:
		var turn: Vector2 = -event.screen_relative * mouse_sensitivity
		rotate_y(turn.x)
		camera.rotation.x = clampf(camera.rotation.x + turn.y, -PI / 2.0, PI / 2.0)
	elif event is InputEventMouseButton and event.is_pressed() and not is_captured:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
		get_viewport().set_input_as_handled()
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


## Moves to the cave's entrance, facing inwards.
func respawn() -> void:
	global_transform = cave.get_spawn_transform()
	velocity = Vector3.ZERO
	camera.transform = Transform3D(Basis(), _get_eye_position())


func _get_eye_position() -> Vector3:
	return Vector3.UP * (capsule.height - EYE_DEPTH)


func _get_key_axis(negative: Key, positive: Key) -> float:
	return float(Input.is_physical_key_pressed(positive)) - float(Input.is_physical_key_pressed(negative))


func _create_dark_environment() -> Environment:
	var environment := Environment.new()
	environment.background_mode = Environment.BG_COLOR
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = Color(1.0, 0.93, 0.85)
	environment.ambient_light_energy = 0.03
	environment.tonemap_mode = Environment.TONE_MAPPER_FILMIC
	environment.tonemap_white = 4.0
	return environment
