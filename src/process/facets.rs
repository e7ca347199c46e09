//! Facets: a film of condensation dissolves a still, dry reach back to flat faces. Each feature is a prism of five to
//! seven planes round the passage, which cuts the walls and part of the ceiling and tapers into the passage at each
//! end. Absent outside faceted reaches.

use glam::Vec3;

use super::{CarvePass, Process, context::ProcessContext, spacing::SpacedPoints};
use crate::{
    field::sdf::shape::{CrossSection, Sweep},
    math::{random::Random, streams},
    plan::WallType,
    recipe::Stage,
};

/// The number of stations that one prism spans.
const STATION_COUNT: usize = 7;
/// The minimum distance between prisms, in metres.
const PRISM_SPACING: f32 = 5.0;
/// The offset of the planes outside the passage, at the middle and at the ends of a prism, in metres.
const MIDDLE_OFFSET: f32 = 0.26;
const END_OFFSET: f32 = -0.4;
/// The ends of a prism's segments, each a station of the window and an offset.
const PROFILE: [(usize, f32); 4] = [(0, END_OFFSET), (2, MIDDLE_OFFSET), (4, MIDDLE_OFFSET), (6, END_OFFSET)];
/// The minimum half-width and half-height of a prism, in metres.
const MIN_HALF_EXTENT: f32 = 0.2;
/// The distance inside the passage of the planes at strength 0, in metres.
const ZERO_STRENGTH_INSET: f32 = 0.2;
/// The tangent of a prism's tilt.
const TILT: f32 = 0.3;
/// The extension of each segment at both ends, as a fraction of its length, so that a bend leaves no wedge of rock.
const OVERLAP: f32 = 0.2;

pub(super) const PROCESS: Process = Process {
    missing_cause_reason: "no reach is left for it",
    carving: Some(CarvePass { stage: Stage::Shapes, build_shapes: build_prisms }),
    ..Process::new(streams::FACETS)
};

fn build_prisms(context: &ProcessContext<'_>, random: &mut Random) -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    let mut sites = SpacedPoints::new(PRISM_SPACING);
    for passage in &context.plan.passages {
        let windows =
            passage.stations.array_windows::<STATION_COUNT>().zip(passage.sections.windows(STATION_COUNT));
        for (indices, sections) in windows {
            let stations = indices.map(|index| &context.plan.stations[index]);
            if stations[1..STATION_COUNT - 1].iter().any(|station| station.wall_type != WallType::Faceted)
                || !sites.try_insert(stations[STATION_COUNT / 2].position)
            {
                continue;
            }
            let side_count = 5 + random.sample_index(3) as u32;
            let up = Vec3::Y + random.sample_horizontal_direction() * TILT;
            for segment in PROFILE.array_windows::<2>() {
                let [start, end] = segment.map(|(index, _)| stations[index].position);
                let overlap = (end - start) * OVERLAP;
                let sweep = Sweep::new(
                    [start - overlap, end + overlap],
                    segment.map(|(index, offset)| offset_section(sections[index], offset)),
                );
                sweeps.push(Sweep {
                    up,
                    side_count,
                    narrowing: MIDDLE_OFFSET + ZERO_STRENGTH_INSET,
                    ..sweep
                });
            }
        }
    }
    sweeps
}

/// Moves the walls and the ceiling of `section` outward by `offset` metres. The floor is unchanged.
fn offset_section(section: CrossSection, offset: f32) -> CrossSection {
    let half_width = (section.half_width + offset).max(MIN_HALF_EXTENT);
    let half_height = (section.headroom() + offset).max(MIN_HALF_EXTENT);
    CrossSection { floor: section.depth(), ..CrossSection::rounded(half_width, half_height) }
}
