// The inputs and outputs of an erosion process at one sample. Its CPU reference is `src/field/sample_context.rs`.

#import common/atlas
#import common/noise
#import constants/grid

struct SampleContext {
    // The seed of the process's random stream.
    seed: u32,
    // The cell in the world's lattice.
    cell: vec3i,
    // The position relative to the centre of the box, in metres.
    position: vec3f,
    // The orientation of the carved wall: -1 on a floor, 0 on a side wall and 1 on a ceiling.
    facing: f32,
    // The process weight, in [0, 1].
    weight: f32,
    // The strength of the process here, with the areas applied.
    strength: f32,
    // The result of `sample_bed`, which several processes of one kernel read.
    bed: vec4f,
    // The remaining members are interpolated from the flow frame.
    flow: vec3f,
    log_speed: f32,
    height: f32,
    radius: f32,
    reactant: f32,
    exposure: f32,
}

// The erosion depth at a sample, in metres. Erosion only removes rock.
struct Erosion {
    chemical: f32,
    mechanical: f32,
    // A mask in [0, 1] that protects crests and coatings from retreat.
    crest: f32,
}

// `cell` is relative to the centre of the box. `flow` and `passage` are the first two texels of its frame. The
// weight and the strength are 1, and `bed` is 0.
fn create_sample_context(seed: u32, cell: vec3i, facing: f32, flow: vec4f, passage: vec4f) -> SampleContext {
    let position = vec3f(cell) * grid.voxel_size;
    return SampleContext(
        seed,
        grid.origin + cell,
        position,
        facing,
        1.0,
        1.0,
        vec4(0.0),
        flow.xyz,
        flow.w,
        passage.x,
        passage.y,
        passage.z,
        passage.w,
    );
}

// The sum of both depths, soft-limited to MAX_EROSION_DEPTH.
fn compute_total_depth(erosion: Erosion) -> f32 {
    let total = erosion.chemical + erosion.mechanical;
    let excess = max(total - EROSION_KNEE, 0.0) * (1.0 / (MAX_EROSION_DEPTH - EROSION_KNEE));
    return min(total, EROSION_KNEE) + (MAX_EROSION_DEPTH - EROSION_KNEE) * excess / sqrt(1.0 + excess * excess);
}

fn add_chemical(erosion: Erosion, depth: f32) -> Erosion {
    return Erosion(erosion.chemical + depth, erosion.mechanical, erosion.crest);
}

fn add_mechanical(erosion: Erosion, depth: f32) -> Erosion {
    return Erosion(erosion.chemical, erosion.mechanical + depth, erosion.crest);
}

// Gradient noise from the process's stream `stream_index`. The vertical frequency is `vertical_scale` times the
// horizontal frequency, so 0 gives noise that is constant in y.
fn sample_noise(context: SampleContext, stream_index: u32, wavelength: f32, vertical_scale: i32) -> f32 {
    return sample_gradient_noise(
        compute_phase(context.cell * vec3(1, vertical_scale, 1), grid.voxel_size / wavelength),
        derive_seed(context.seed, stream_index),
    );
}

// 1 on a side wall, and small on a ceiling or floor, where water cannot reach the beds behind the surface.
fn compute_side_wall_weight(context: SampleContext) -> f32 {
    return 1.0 - 0.85 * context.facing * context.facing;
}

// An anti-aliasing weight for features of size `length`: 1 from five voxels, falling to 0 at three voxels.
fn compute_band_limit_weight(length: f32) -> f32 {
    return smooth_step(3.0, 5.0, length / grid.voxel_size);
}
