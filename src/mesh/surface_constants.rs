//! Constants of the passes that refine a mesh and compute its attributes, shared by WGSL and the CPU reference.

shader_constants! {
    /// The number of steps in the root search along an edge, and how many of them bisect. The rest use regula falsi.
    pub(crate) ROOT_SEARCH_STEPS: u32 = 6;
    pub(crate) BISECTION_STEPS: u32 = 4;
    /// The finite-difference step of a gradient, in voxels.
    pub(crate) GRADIENT_STEP: f32 = 0.1;
    /// The range of the cosine between a block's analytic normal and the sampled one, in which the first fades in. The
    /// mesh bevels each edge and fills each thin crack, and the normal of either face can oppose those triangles.
    pub(crate) AGREEMENT_FADE_START: f32 = 0.78;
    pub(crate) AGREEMENT_FADE_END: f32 = 0.95;
    pub(crate) NEWTON_STEPS: u32 = 2;
    /// The lower bound on the field's gradient in a Newton step, in metres per metre.
    pub(crate) MIN_GRADIENT: f32 = 0.3;
    /// The fraction of the projection that is applied, so that two new vertices never coincide on a crease.
    pub(crate) PROJECTION_FRACTION: f32 = 0.97;
    /// The range of the field's least slope along the normal, over the corners of a cell, in which projection fades in.
    /// Below it the cell is at a fin or a crevice, and a displaced vertex could cross the opposite surface.
    pub(crate) SLOPE_FADE_START: f32 = 0.15;
    pub(crate) SLOPE_FADE_END: f32 = 0.4;
    /// The range of the cosine between an edge and its normal in which projection fades out. Above it the vertex would
    /// slide along the edge and fold its triangles.
    pub(crate) TILT_FADE_START: f32 = 0.3;
    pub(crate) TILT_FADE_END: f32 = 0.5;
    /// The minimum fraction of an edge on each side of a new vertex.
    pub(crate) SPLIT_MARGIN: f32 = 0.1;
    /// The range of squared distance between an edge's normals over which it is classified as crossing a crease.
    pub(crate) CREASE_FADE_START: f32 = 0.15;
    pub(crate) CREASE_FADE_END: f32 = 0.5;
    /// The range of distance from a solid, in voxels, over which the weight of its analytic surface falls to 0.
    pub(crate) ANALYTIC_FADE_START: f32 = 0.6;
    pub(crate) ANALYTIC_FADE_END: f32 = 0.9;
    /// The margin that is added to a solid's fillet width in that weight, in voxels.
    pub(crate) FILLET_MARGIN_VOXELS: f32 = 0.2;
    /// The thickness below which that weight is 0, as a fraction of the fillet width.
    pub(crate) FILLET_FADE_START: f32 = 0.3;
    /// Fixed-point scales of the chord-error test: units per unit of normal difference, and per metre.
    pub(crate) NORMAL_DELTA_SCALE: f32 = (1 << 12) as f32;
    pub(crate) POSITION_DELTA_SCALE: f32 = (1 << 14) as f32;
    /// The fixed-point value of a chord error of one metre.
    pub(crate) CHORD_ERROR_SCALE: f32 = 8.0 * POSITION_DELTA_SCALE * NORMAL_DELTA_SCALE * NORMAL_DELTA_SCALE * NORMAL_DELTA_SCALE;
    /// Added rock that belongs to no solid is sediment where it is thicker than this, in metres.
    pub(crate) MIN_SEDIMENT_THICKNESS: f32 = 0.03;
    /// A surface whose normal has a lower y component is not sediment. The scale converts the excess to a weight in metres.
    pub(crate) MIN_SEDIMENT_NORMAL_Y: f32 = 0.0;
    pub(crate) SEDIMENT_SUPPORT_SCALE: f32 = 0.5;
    /// The difference of material weights, in metres, from a border between groups to full coverage by either.
    pub(crate) COVERAGE_FADE_WIDTH: f32 = 0.15;
    /// The same for the wetness.
    pub(crate) WETNESS_FADE_WIDTH: f32 = 0.25;
    /// Where an area lowers `wetness.strength` below this, the wetness fades to that of a strength of 0.
    pub(crate) DRYING_STRENGTH: f32 = 0.2;
    /// The height above its bed to which the largest stream wets the walls, in metres.
    pub(crate) SPLASH_HEIGHT: f32 = 1.3;
    /// The wavelengths of seeps, and of the streaks at their edges, in metres.
    pub(crate) SEEP_WIDTH: f32 = 3.2;
    pub(crate) STREAK_WIDTH: f32 = 0.7;
    /// The ratios of vertical to horizontal wavelength of seeps and streaks.
    pub(crate) SEEP_ELONGATION: i32 = 3;
    pub(crate) STREAK_ELONGATION: i32 = 7;
    /// The relative change in the splash height per unit of streak noise and of seep noise.
    pub(crate) SPLASH_STREAK_GAIN: f32 = 0.7;
    pub(crate) SPLASH_PATCH_GAIN: f32 = 0.5;
    /// A splash zone lower than this is dry, in metres.
    pub(crate) MIN_SPLASH_HEIGHT: f32 = 0.12;
    /// The amplitude of the streaks at the edge of a seep, relative to the seep noise.
    pub(crate) SEEP_STREAK_GAIN: f32 = 0.45;
    /// Seeps widen below this height in metres, by adding up to this much to the noise.
    pub(crate) SEEP_SPREAD_HEIGHT: f32 = 3.0;
    pub(crate) SEEP_SPREAD_GAIN: f32 = 0.25;
    /// The noise value at the edge of a seep when `wetness.seepage` is 0.
    pub(crate) SEEP_THRESHOLD: f32 = 1.1;
    /// The fixed-point scale of normal sums.
    pub(crate) NORMAL_SUM_SCALE: f32 = (1 << 22) as f32;
    /// The interpolation factor towards the neighbours' mean normal, per pass at a smoothing of 1.
    pub(crate) SMOOTHING_FRACTION: f32 = 0.8;
    /// The maximum curvature correction of a crossing, as a fraction of its edge.
    pub(crate) MAX_CURVATURE_CORRECTION: f32 = 0.2;
    /// Scales the log speed and the height into the range of 8-bit vertex attributes.
    pub(crate) ATTRIBUTE_SCALE: f32 = 0.125;
}
