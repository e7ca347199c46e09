// The fracture faces and bed ledges that are cut from a block's prism. Its CPU reference is
// `src/field/sdf/fracture.rs`, which documents `parameters`.

#import common/noise
#import common/shape
#import constants/fracture

fn fracture_distance(shape: Shape, parameters: vec4f, local: vec3f) -> f32 {
    var direction = vec2(0.8, 0.6);
    var distance = -FAR_DISTANCE;
    var index = 0u;
    loop {
        let bits = vec4(hash_u32(FRACTURE_COUNT * u32(parameters.x) + index)) >> vec4(0u, 8u, 16u, 24u);
        let random = vec4f(bits & vec4(255u)) * (1.0 / 255.0);
        let normal = normalize(direction + vec2(-direction.y, direction.x) * (BEARING_JITTER * (2.0 * random.x - 1.0)));
        let radius = length(normal * shape.start_section.xy);
        let tilt = mix(MIN_FRACTURE_TILT, MAX_FRACTURE_TILT, random.y);
        let lateral = dot(normal, local.xy) - radius * mix(MIN_FRACTURE_RADIUS, MAX_FRACTURE_RADIUS, random.z);
        let fracture = (lateral + tilt * (local.z - 0.5 * shape.length)) / sqrt(1.0 + tilt * tilt);
        let bed_height = select(parameters.y, parameters.z, index % 2u == 1u);
        let inset = parameters.w * (2.0 * random.w - 1.0 + LEDGE_BIAS);
        let ledge = min(local.z - bed_height, inset - dot(normal, local.xy) - radius);
        distance = max(distance, max(fracture, ledge));
        direction = vec2(
            direction.x * FRACTURE_COSINE - direction.y * FRACTURE_SINE,
            direction.x * FRACTURE_SINE + direction.y * FRACTURE_COSINE,
        );
        continuing {
            index++;
            break if index >= FRACTURE_COUNT;
        }
    }
    return distance;
}
