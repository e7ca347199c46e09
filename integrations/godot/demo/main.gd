extends Node3D
## A first-person walk: the mouse digs, and R generates a new cave.

const HELP := "Click to look, WASD to walk, left button to dig, right button to undo, R for a new cave"
## In metres.
const DIG_RANGE := 6.0
const DIG_RADIUS := 1.1
## In kilograms per cubic metre.
const ROCK_DENSITY := 2600.0

var edit_ids: Array[int] = []

@onready var cave: SpeleoCave = $Cave
@onready var player: SpeleoPlayer = $Player
@onready var status: Label = $Status


func _ready() -> void:
	status.text = "Generating..."
	cave.generated.connect(func() -> void: status.text = "Seed %d. %s" % [cave.get_parameter("seed"), HELP])
	cave.generation_failed.connect(status.set_text)
	cave.rock_detached.connect(drop_rock)


func _unhandled_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	if event is InputEventKey and event.keycode == KEY_R:
		generate_new_cave()
	elif event is InputEventMouseButton and event.button_index == MOUSE_BUTTON_LEFT:
		dig_ahead()
	elif event is InputEventMouseButton and event.button_index == MOUSE_BUTTON_RIGHT and edit_ids:
		cave.remove_edit(edit_ids.pop_back())


func generate_new_cave() -> void:
	status.text = "Generating..."
	edit_ids.clear()
	get_tree().call_group("debris", "queue_free")
	cave.set_parameter("edits", [])
	cave.set_parameter("seed", randi_range(0, 99999))


func dig_ahead() -> void:
	var eye := player.camera.global_transform
	var hit := cave.cast_ray(eye.origin, eye * (Vector3.FORWARD * DIG_RANGE))
	if hit:
		edit_ids.append(cave.dig(hit.position, DIG_RADIUS))


func drop_rock(mesh: ArrayMesh, world_transform: Transform3D, volume: float) -> void:
	var body := RigidBody3D.new()
	var instance := MeshInstance3D.new()
	var collider := CollisionShape3D.new()
	instance.mesh = mesh
	collider.shape = mesh.create_convex_shape()
	body.add_child(instance)
	body.add_child(collider)
	body.mass = ROCK_DENSITY * volume
	body.add_to_group("debris")
	add_child(body)
	body.global_transform = world_transform
