//! The sediment bars and the flowstone that lie across the seams of an endless cave.
//!
//! Both regions place the same solids, relative to the seam's cell, and anchor them with one ray that runs in the side
//! itself. A seam's passage is too narrow for breakdown.

use glam::{IVec3, Vec3};

use super::{
    ProcessId,
    flowstone::create_sheet,
    interpolation::Interval,
    placer::{AnchorRay, AnchoredSolid, DepositPlacer},
    sediment::{compute_target_count, create_bar, scatter_clasts},
};
use crate::{
    field::sdf::shape::Sweep,
    math::{random::Random, streams},
    plan::{Conduit, ShapeSdf},
};

/// The probability that a level seam has a bar.
const BAR_PROBABILITY: f32 = 0.35;
/// The half-width and the height of a bar in metres, and its offset from the axis in half-widths of the passage.
const BAR_HALF_WIDTH: Interval = Interval(0.8, 1.15);
const BAR_HEIGHT: Interval = Interval(0.22, 0.36);
const BAR_OFFSET: Interval = Interval(0.3, 0.7);
/// The number of legs in each half of a bar.
const BAR_HALF_LEG_COUNT: usize = 2;

/// The probability that a dry seam has a sheet of flowstone.
const SHEET_PROBABILITY: f32 = 0.5;
/// The heights of its source and its foot above the axis, in metres.
const SHEET_HEIGHTS: [f32; 2] = [0.8, -0.5];
/// The maximum distance of a sheet from the seam's crossing, along the passage, in metres.
const MAX_SHEET_OFFSET: f32 = 1.2;

/// Places the deposit of `process` across the seam whose passage is `conduit`, if it has one.
pub(super) fn place_seam_deposit(
    placer: &mut DepositPlacer<'_>,
    process: ProcessId,
    conduit: &Conduit,
) -> Option<()> {
    let side_axis = conduit.side_axis?;
    let crossing_leg = conduit.sweeps.iter().position(|sweep| sweep.ends[0] == Vec3::ZERO)?;
    if process == ProcessId::Sediment {
        let random = &mut Random::new(conduit.seed, streams::SEDIMENT);
        let has_bars = compute_target_count(placer.context) > 0;
        (side_axis != 1 && has_bars && random.sample_bernoulli(BAR_PROBABILITY)).then_some(())?;
        place_bar(placer, conduit, crossing_leg, random)
    } else {
        let random = &mut Random::new(conduit.seed, streams::FLOWSTONE);
        (!conduit.has_stream && random.sample_bernoulli(SHEET_PROBABILITY)).then_some(())?;
        place_sheet(placer, conduit, &conduit.sweeps[crossing_leg], side_axis, random)
    }
}

/// The anchor ray along `step` from the point at which the passage's axis crosses the side.
fn create_shared_anchor(placer: &DepositPlacer<'_>, sdf: &ShapeSdf, step: IVec3) -> Option<AnchorRay> {
    let distance = sdf.sphere_trace(Vec3::ZERO, step.as_vec3())?.length();
    Some(placer.create_anchor(Vec3::ZERO, step, [distance; 2]))
}

fn place_bar(
    placer: &mut DepositPlacer<'_>,
    conduit: &Conduit,
    crossing_leg: usize,
    random: &mut Random,
) -> Option<()> {
    let anchor = create_shared_anchor(placer, &ShapeSdf::new(&conduit.sweeps), IVec3::NEG_Y)?;
    let middle = crossing_leg - 1 + random.sample_index(3);
    let offset = random.sample_sign() * BAR_OFFSET.sample(random);
    let points = [middle - BAR_HALF_LEG_COUNT, middle, middle + BAR_HALF_LEG_COUNT].map(|leg| {
        let Sweep { ends: [start, end], sections: [section, _], .. } = conduit.sweeps[leg];
        start + anchor.wall_point + (end - start).cross(Vec3::Y).normalize() * offset * section.half_width
    });
    let size = [BAR_HALF_WIDTH.sample(random), BAR_HEIGHT.sample(random)];
    let ridges = create_bar(placer, points.map(|wall_point| AnchorRay { wall_point, ..anchor }), size)
        .map(|ridge| placer.translate_solid(AnchoredSolid { anchors: [anchor; 2], ..ridge }, conduit.origin));
    let strength_threshold = random.sample_range(0.0, 1.0);
    placer.add_solids(strength_threshold, &ridges);
    let origin = placer.grid().cell_to_position(conduit.origin);
    scatter_clasts(placer, points.map(|point| point + origin), size, strength_threshold, random);
    Some(())
}

/// The sheet is a glaze with no thickness. A thicker one would read samples that the two regions do not share.
fn place_sheet(
    placer: &mut DepositPlacer<'_>,
    conduit: &Conduit,
    leg: &Sweep,
    side_axis: usize,
    random: &mut Random,
) -> Option<()> {
    let sdf = ShapeSdf::new(&conduit.sweeps);
    let flow = (leg.ends[1] - leg.ends[0]).normalize();
    let is_along_x = side_axis == 2 || side_axis == 1 && flow.z.abs() > flow.x.abs();
    let step = if is_along_x { IVec3::X } else { IVec3::Z } * random.sample_sign() as i32;
    let anchor = create_shared_anchor(placer, &sdf, step)?;
    let origin = flow * random.sample_symmetric(MAX_SHEET_OFFSET);
    let [source, foot] =
        SHEET_HEIGHTS.map(|height| sdf.sphere_trace(origin + Vec3::Y * height, step.as_vec3()));
    let sheet = create_sheet(
        placer,
        anchor,
        [source?, foot?],
        -step.as_vec3(),
        [1.0, 0.0],
        conduit.has_stream,
        random,
    );
    let sheet = placer.translate_solid(sheet, conduit.origin);
    placer.add_solids(random.sample_range(0.0, 1.0), &[sheet]);
    Some(())
}
