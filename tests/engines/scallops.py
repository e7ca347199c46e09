"""Checks the scallop GLSL in docs/engines.md, and draws a GLB's fine detail with it: off on the left, on on the right.

    speleo cave --preset game --set export.detail=true -o cave.glb
    python tests/engines/scallops.py cave.glb scallops.png    # needs numpy, pillow, moderngl and EGL
"""

import io
import json
import pathlib
import struct
import sys

import moderngl
import numpy
from PIL import Image

IMAGE_SIZE = 600
TILE_SIZE = 2.5
ATTRIBUTES = ["POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "TEXCOORD_2", "TEXCOORD_3"]
VERTEX = """#version 330
uniform vec3 eye; uniform mat3 axes;
in vec3 POSITION, NORMAL; in vec4 TANGENT; in vec2 TEXCOORD_0, TEXCOORD_1, TEXCOORD_2, TEXCOORD_3;
out vec3 offset, normal, tangent; out vec2 uv, flow, scallops;
void main() {
    offset = POSITION - eye; normal = NORMAL; tangent = TANGENT.xyz;
    uv = TEXCOORD_0; flow = TEXCOORD_1; scallops = vec2(TEXCOORD_2.x, TEXCOORD_3.x);
    vec3 view_position = offset * axes;
    gl_Position = vec4(view_position.xy, view_position.z - 0.2, view_position.z);
}"""
FRAGMENT = f"""
uniform float amount;
in vec3 offset, normal, tangent; in vec2 uv, flow, scallops; out vec4 color;
void main() {{
    vec2 tilt = amount * scallops.y * scallop_tilt(uv, flow, scallops.x / {TILE_SIZE});
    vec3 shading_normal = normalize(normal + tilt.x * tangent + tilt.y * cross(normal, tangent));
    color = vec4(vec3(max(dot(shading_normal, normalize(-offset)), 0.0) / (1.0 + 0.08 * length(offset))), 1.0);
}}"""
# Writes the world-space tilt along and across the flow. The flow's direction comes from screen-space derivatives, so
# it does not depend on the tangent convention. Alpha selects diagonal flows on surfaces that face an axis.
FLOW_FRAME_FRAGMENT = f"""
in vec3 offset, normal, tangent; in vec2 uv, flow, scallops; out vec4 color;
void main() {{
    vec2 tilt = scallop_tilt(uv, flow, 0.25 / {TILE_SIZE});
    vec3 world_tilt = tilt.x * tangent + tilt.y * cross(normal, tangent);
    vec3 downstream = normalize(mat2x3(dFdx(offset), dFdy(offset)) * (inverse(mat2(dFdx(uv), dFdy(uv))) * flow));
    bool is_selected = min(abs(flow.x), abs(flow.y)) > 0.4 && any(greaterThan(abs(normal), vec3(0.9)));
    color = vec4(dot(world_tilt, downstream), dot(world_tilt, cross(normal, downstream)), flow.x * flow.y, is_selected);
}}"""
PLANE_VERTEX = """#version 330
uniform vec2 uv_origin; out vec2 uv;
void main() {
    vec2 corner = 4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0;
    uv = uv_origin + corner;
    gl_Position = vec4(corner, 0.0, 1.0);
}"""
PLANE_FRAGMENT = """
uniform vec2 flow; in vec2 uv; out vec4 color;
void main() { color = vec4(scallop_tilt(uv, flow, 0.125), 0.0, 1.0); }"""
# The map has only 64 scallops, and their measured direction is 9 degrees from +u.
MAX_ERROR_DEGREES = 20

glb_path, image_path = sys.argv[1:]
data = pathlib.Path(glb_path).read_bytes()
json_length = struct.unpack_from("<I", data, 12)[0]
gltf = json.loads(data[20 : 20 + json_length])
blob = data[28 + json_length :]
snippet = (pathlib.Path(__file__).parents[2] / "docs/engines.md").read_text().split("```glsl")[1].split("```")[0]


def find_by_name(kind, name):
    return next(item for item in gltf[kind] if item["name"] == name)


def read_buffer_view(item):
    view = gltf["bufferViews"][item["bufferView"]]
    return blob[view["byteOffset"] :][: view["byteLength"]]


gl = moderngl.create_context(standalone=True, backend="egl")
image = Image.open(io.BytesIO(read_buffer_view(find_by_name("images", "scallop_normal"))))
texture = gl.texture(image.size, 3, image.tobytes())
texture.build_mipmaps()
texture.use()

framebuffer = gl.simple_framebuffer((IMAGE_SIZE, IMAGE_SIZE), dtype="f4")
framebuffer.use()
gl.enable(moderngl.DEPTH_TEST)


def compile_program(vertex_shader, fragment_shader):
    return gl.program(vertex_shader=vertex_shader, fragment_shader="#version 330\n" + snippet + fragment_shader)


def render_pixels(vertex_arrays, **uniforms):
    for name, value in uniforms.items():
        vertex_arrays[0].program[name] = value
    framebuffer.clear()
    for vertex_array in vertex_arrays:
        vertex_array.render()
    values = numpy.frombuffer(framebuffer.read(components=4, dtype="f4"), numpy.float32)
    return values.reshape(IMAGE_SIZE, IMAGE_SIZE, 4)


def load_cave(fragment_shader):
    program = compile_program(VERTEX, fragment_shader)
    vertex_arrays = []
    for primitive in find_by_name("meshes", "cave")["primitives"]:
        used_names = [name for name in ATTRIBUTES if program.get(name, None)]
        accessors = {name: gltf["accessors"][primitive["attributes"][name]] for name in used_names}
        buffers = [
            (gl.buffer(read_buffer_view(accessor)), accessor["type"][-1] + "f", name)
            for name, accessor in accessors.items()
        ]
        indices = gltf["accessors"][primitive["indices"]]
        index_size = 2 if indices["componentType"] == 5123 else 4
        vertex_arrays.append(gl.vertex_array(program, buffers, gl.buffer(read_buffer_view(indices)), index_size))
    return vertex_arrays


def get_camera(node):
    """The uniforms of a camera 0.9 m above the marker `node`, facing its +z."""
    yaw = 2 * numpy.arctan2(node["rotation"][1], node["rotation"][3])
    axes = (-numpy.cos(yaw), 0, numpy.sin(yaw), 0, 1, 0, numpy.sin(yaw), 0, numpy.cos(yaw))
    return {"eye": tuple(numpy.add(node["translation"], [0, 0.9, 0])), "axes": axes}


def check_direction(label, pixels, expected):
    """A scallop's steep face looks downstream, so the third moment of the tilts points along `expected`."""
    tilts = (pixels[..., 0] + 1j * pixels[..., 1]).ravel()
    error = numpy.angle(numpy.mean(tilts * abs(tilts) ** 2) / expected, deg=True)
    print(f"{label}: {error:+.1f} degrees over {tilts.size} pixels")
    assert abs(error) < MAX_ERROR_DEGREES, f"{label}: the scallops are {error:.0f} degrees from the flow"


plane = [gl.vertex_array(compile_program(PLANE_VERTEX, PLANE_FRAGMENT), [])]
plane[0].vertices = 3
for degrees in numpy.arange(0, 360, 22.5):
    flow = numpy.exp(1j * numpy.radians(degrees))
    near, far = (render_pixels(plane, flow=(flow.real, flow.imag), uv_origin=origin) for origin in [(0, 0), (64, -64)])
    # Tangent space has y up, where v is down.
    check_direction(f"flow at {degrees} degrees", near, flow.conjugate())
    # The tilts are a height field's slopes, with no curl, only if the pattern is rotated as they are. Rows count along v.
    x_along_v, y_along_u = numpy.gradient(near[..., 0], axis=0), numpy.gradient(near[..., 1], axis=1)
    curl_ratio = abs(x_along_v + y_along_u).mean() / abs(x_along_v - y_along_u).mean()
    assert curl_ratio < 0.3, f"flow at {degrees} degrees: the curl ratio is {curl_ratio:.2f}"
    assert abs(near - far).mean() < 0.005, f"flow at {degrees} degrees: the pattern does not repeat every 64 tiles"

cave = load_cave(FLOW_FRAME_FRAGMENT)
markers = [gltf["nodes"][index] for index in find_by_name("nodes", "markers")["children"]]
pixels = numpy.stack([render_pixels(cave, **get_camera(marker)) for marker in markers[:8]])
for sign in (-1, 1):
    selected = pixels[(pixels[..., 3] > 0) & (sign * pixels[..., 2] > 0) & numpy.isfinite(pixels).all(-1)]
    assert len(selected) > 10_000, f"only {len(selected)} pixels have a diagonal flow"
    check_direction(f"cave, where u * v of the flow has the sign {sign}", selected, 1)

cave = load_cave(FRAGMENT)
camera = get_camera(find_by_name("nodes", "entrance"))
pixels = numpy.hstack([render_pixels(cave, amount=amount, **camera) for amount in (0, 1)])[::-1, :, :3]
Image.fromarray((255 * pixels.clip(0, 1)).astype(numpy.uint8)).save(image_path)
assert (abs(pixels[:, :IMAGE_SIZE] - pixels[:, IMAGE_SIZE:]) > 1 / 255).mean() > 0.05, "the scallops change nothing"
