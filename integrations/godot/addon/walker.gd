class_name SpeleoWalker
extends CharacterBody3D
## A capsule that walks and climbs steps as a recipe's [code]walker[/code] does. Its origin is its foot.
##
## Call [method walk] in each physics frame.

## Emitted when the body is lifted onto a step, with its displacement in that frame.
signal stepped_up(displacement: Vector3)

## How far the capsule is moved onto a step, as a fraction of its radius. Any less leaves it on the edge, too steep to stand on.
const STEP_ADVANCE_FRACTION := 0.4
const MIN_STEP_RISE := 0.01

## The cave whose [code]walker[/code] gives the capsule's size, its step and its slope.
@export var cave: SpeleoCave
## In metres per second.
@export var speed := 3.5

var capsule := CapsuleShape3D.new()
var _step_height := 0.0
var _collider := CollisionShape3D.new()


func _ready() -> void:
	_collider.shape = capsule
	add_child(_collider)
	_copy_dimensions()
	cave.generated.connect(_copy_dimensions)


## Moves along the horizontal [param direction], whose length is at most 1. The body waits where the cave is not loaded.
func walk(direction: Vector3, delta: float) -> void:
	if not cave.is_loaded_at(global_position):
		velocity = Vector3.ZERO
		return
	var start := global_transform
	var was_on_floor := is_on_floor()
	velocity = Vector3(direction.x * speed, velocity.y, direction.z * speed)
	if not was_on_floor:
		velocity += get_gravity() * delta
	move_and_slide()
	var progress := (global_position - start.origin).dot(direction)
	if was_on_floor and progress < 0.5 * speed * delta * direction.length_squared():
		_climb_step(start, direction.normalized())


func _copy_dimensions() -> void:
	capsule.radius = cave.get_parameter("walker.radius")
	capsule.height = maxf(cave.get_parameter("walker.height"), 2.0 * capsule.radius)
	_collider.position.y = capsule.height / 2.0
	_step_height = cave.get_parameter("walker.step")
	floor_max_angle = deg_to_rad(cave.get_parameter("walker.slope"))
	floor_snap_length = _step_height


## Sweeps the capsule up, forward and down from [param start], and moves it there if it lands on a higher floor.
func _climb_step(start: Transform3D, direction: Vector3) -> void:
	var end := start
	var collision := KinematicCollision3D.new()
	var advance := direction * STEP_ADVANCE_FRACTION * capsule.radius
	var has_hit := false
	for motion: Vector3 in [Vector3.UP * _step_height, advance, Vector3.DOWN * _step_height]:
		has_hit = test_move(end, motion, collision)
		end.origin += collision.get_travel() if has_hit else motion
	if has_hit and collision.get_angle() <= floor_max_angle and end.origin.y > start.origin.y + MIN_STEP_RISE:
		global_transform = end
		velocity.y = 0.0
		apply_floor_snap()
		stepped_up.emit(end.origin - start.origin)
