"""Imports a GLB into Blender 5, checks it against the file's JSON, and renders it under a lamp at the camera.

    python blender.py CAVE.glb IMAGE.png WIDTHxHEIGHT CAMERA_X,Y,Z TARGET_X,Y,Z

The Python must have the `bpy` package. Coordinates are the file's, with y up.
"""

import json
import math
import struct
import sys
from typing import Any

import bpy
import numpy
from mathutils import Vector

# The viewer's vertical field of view, and its headlamp's position relative to the camera in metres.
FIELD_OF_VIEW = math.radians(62)
LAMP_OFFSET = (-0.12, 0.16, 0)
LAMP_WATTS = 240
SAMPLE_COUNT = 12


def parse_point(text: str) -> Vector:
    x, y, z = map(float, text.split(","))
    return Vector((x, -z, y))


def check_mesh(gltf: dict[str, Any], node: dict[str, Any]) -> None:
    """Asserts that the imported object has the node's triangle count, materials and size."""
    primitives = gltf["meshes"][node["mesh"]]["primitives"]
    imported = bpy.data.objects[node["name"]]
    triangle_count = sum(gltf["accessors"][primitive["indices"]]["count"] // 3 for primitive in primitives)
    assert len(imported.data.polygons) == triangle_count, node["name"]
    materials = [gltf["materials"][primitive["material"]]["name"] for primitive in primitives]
    # Blender copies a material that is used both with and without vertex colours.
    assert [material.name.split(".")[0] for material in imported.data.materials] == materials, node["name"]
    positions = [gltf["accessors"][primitive["attributes"]["POSITION"]] for primitive in primitives]
    max_corner = numpy.max([accessor["max"] for accessor in positions], 0)
    x, y, z = (max_corner - numpy.min([accessor["min"] for accessor in positions], 0)) * node.get("scale", 1)
    assert (imported.dimensions - Vector((x, z, y))).length < 1e-3, node["name"]


def render_image(path: str, size: str, eye: Vector, target: Vector) -> None:
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=eye, rotation=(target - eye).to_track_quat("-Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.sensor_fit = "VERTICAL"
    scene.camera.data.angle_y = FIELD_OF_VIEW
    bpy.ops.object.light_add(type="SPOT", location=LAMP_OFFSET, radius=0.03)
    lamp = bpy.context.object
    lamp.parent = scene.camera
    lamp.data.energy, lamp.data.color = LAMP_WATTS, (1, 0.95, 0.88)
    lamp.data.spot_size, lamp.data.spot_blend = math.radians(140), 1
    # The viewer's lamp falls off more slowly than a point, so that near rock is not overexposed.
    tree = lamp.data.node_tree
    falloff = tree.nodes.new("ShaderNodeLightFalloff")
    falloff.inputs["Strength"].default_value = 1
    tree.links.new(falloff.outputs["Linear"], tree.nodes["Emission"].inputs["Strength"])
    scene.render.engine = "CYCLES"
    scene.cycles.samples = SAMPLE_COUNT
    scene.cycles.diffuse_bounces = scene.cycles.glossy_bounces = 1
    scene.cycles.use_denoising = False
    scene.cycles.sample_clamp_indirect = 0.3
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = map(int, size.split("x"))
    scene.render.filepath = path
    bpy.ops.render.render(write_still=True)


def main() -> None:
    glb_path, image_path, size, eye, target = sys.argv[1:]
    with open(glb_path, "rb") as file:
        gltf = json.loads(file.read(struct.unpack("<12xI4x", file.read(20))[0]))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=glb_path)
    nodes = [node for node in gltf["nodes"] if "mesh" in node]
    for node in nodes:
        check_mesh(gltf, node)
        # Where the collider lies in the plane of a flat block, Cycles misses the block behind it.
        if node["name"].endswith("-colonly"):
            bpy.data.objects.remove(bpy.data.objects[node["name"]])
    print(f"{len(nodes)} meshes match the file")
    render_image(image_path, size, parse_point(eye), parse_point(target))


if __name__ == "__main__":
    main()
