//! The base parameters of each cavern style, which the recipe's factors scale. Lengths are in tiles.

use crate::tiles::CavernStyle;

pub(super) struct CavernStyleParameters {
    /// Whether the route runs up the map rather than across it.
    pub is_vertical: bool,
    /// The distance along the route's axis from one turn to the next.
    pub pitch: f32,
    /// The amplitude of the noise that displaces the route.
    pub bend_amplitude: f32,
    /// The nominal distance from the route within which floor is seeded.
    pub floor_radius: f32,
    /// The relative amplitude of the noise in `floor_radius`.
    pub radius_variation: f32,
    /// The period of that noise.
    pub variation_period: f32,
    /// The radius around the route that the `reopen` step clears.
    pub corridor_radius: f32,
    /// The probability of a pillar at each cell with enough clearance.
    pub pillar_probability: f32,
}

impl CavernStyle {
    pub(super) fn base_parameters(self) -> CavernStyleParameters {
        match self {
            Self::Ashen => CavernStyleParameters {
                is_vertical: false,
                pitch: 33.0,
                bend_amplitude: 9.0,
                floor_radius: 11.5,
                radius_variation: 0.8,
                variation_period: 17.0,
                corridor_radius: 3.0,
                pillar_probability: 0.002,
            },
            Self::Warrens => CavernStyleParameters {
                is_vertical: true,
                pitch: 16.0,
                bend_amplitude: 7.0,
                floor_radius: 3.7,
                radius_variation: 1.7,
                variation_period: 8.0,
                corridor_radius: 1.5,
                pillar_probability: 0.3,
            },
            Self::Grotto => CavernStyleParameters {
                is_vertical: false,
                pitch: 32.0,
                bend_amplitude: 9.0,
                floor_radius: 17.0,
                radius_variation: 0.55,
                variation_period: 24.0,
                corridor_radius: 3.0,
                pillar_probability: 0.0,
            },
        }
    }
}
