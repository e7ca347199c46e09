// Finds the solid that forms the surface at a point, and the material weight of each deposit group there.

#import common/atlas
#import common/coating
#import common/noise
#import common/shape
#import common/solid
#import constants/solid
#import constants/surface

// The solids near each brick, in compressed sparse row form: one offset for each slot and an end offset, then the
// solid indices.
@group(0) @binding(25) var<storage> brick_solids: array<u32>;

struct SolidQuery {
    deposits: vec3f,
    nearest: u32,
    // The distances to the nearest and second nearest solid surfaces, in metres.
    distances: vec2f,
    // An upper bound on the thickness of conformal calcite, in metres.
    cover: f32,
}

// `offset` is the point's position relative to `cell`, in metres. `brick_ref` is the brick that contains `cell`.
fn query_solids(brick_ref: u32, cell: vec3i, offset: vec3f) -> SolidQuery {
    var query = SolidQuery(vec3(-grid.truncation), 0u, vec2(grid.truncation), 0.0);
    let slot = select(0u, brick_ref, is_stored(brick_ref));
    let end = select(0u, brick_solids[slot + 1u], is_stored(brick_ref));
    var member = brick_solids[slot];
    // The condition is at the end because a software adapter executes a loop with a leading condition one extra time.
    if member < end {
        loop {
            let index = brick_solids[member];
            let solid = load_solid(anchored_solids, index);
            let point = get_relative_position(solid.shape, cell) + offset;
            let coating = sample_coating(solid, point);
            let value = select(evaluate_solid(solid, point), compute_material_depth(solid, coating, point), is_conformal(solid.kind));
            // A conformal solid has no analytic surface.
            let distance = select(abs(value), grid.truncation, is_conformal(solid.kind));
            query.cover = select(query.cover, max(query.cover, coating.thickness), is_conformal(solid.kind));
            let is_solid_group = vec3(solid.group) == FIRST_DEPOSIT_GROUP + vec3(0u, 1u, 2u);
            query.deposits =
                select(query.deposits, max(query.deposits, vec3(value + solid.coating_width)), is_solid_group);
            query.nearest = select(query.nearest, index, distance < query.distances.x);
            query.distances =
                vec2(min(query.distances.x, distance), min(query.distances.y, max(query.distances.x, distance)));
            continuing {
                member++;
                break if member >= end;
            }
        }
    }
    return query;
}

// Returns a zeroed solid, without a load, if none is within a voxel. That is the case for most vertices.
fn load_nearest_solid(query: SolidQuery) -> AnalyticSolid {
    var solid: AnalyticSolid;
    if query.distances.x < grid.voxel_size {
        solid = load_solid(anchored_solids, query.nearest);
    }
    return solid;
}

// 1 where the surface is that of `solid` alone, falling to 0 in a fillet with the rock or with another solid.
fn compute_analytic_weight(query: SolidQuery, solid: AnalyticSolid, rock_depth: f32) -> f32 {
    let fillet_width = solid.blend_width + FILLET_MARGIN_VOXELS * grid.voxel_size;
    return smooth_step(ANALYTIC_FADE_END, ANALYTIC_FADE_START, query.distances.x / grid.voxel_size)
        * smooth_step(FILLET_FADE_START * fillet_width, fillet_width, -get_solid_sign(solid) * rock_depth - query.cover)
        * smooth_step(0.0, fillet_width, query.distances.y - query.distances.x);
}
