//! The parameter table: the single declaration of each parameter of a cave.

use super::{
    appearance::Appearance,
    areas::{Area, MAX_AREAS},
    edits::{Edit, MAX_EDITS, MAX_REGION},
    pins::Pins,
    population::{DirectorRules, Loot, PopulationRules},
    stamps::{MAX_STAMPS, Stamp},
    terrain::Terrain,
};

choice! {
    /// A named recipe to start from.
    Preset {
        /// Every process on, in a 64 × 26 × 50 m box with 0.125 m voxels.
        Showcase = "showcase",
        /// The same in a 32 × 13 × 25 m box, supersampled.
        Lab = "lab",
        /// As much cave as `showcase`, with 0.25 m voxels, for real time.
        Game = "game",
        /// Kilometres of passage in a 256 × 64 × 256 m box with 0.25 m voxels.
        System = "system",
        /// Every process off and an open boundary, in a small box: a blank start.
        Plain = "plain",
        /// `game`, with the recommended export: baked, in chunks, and at most 100,000 triangles.
        Engine = "engine",
    }
}

choice! {
    /// The kind of passage network.
    Style {
        /// Broad linked halls with pillars, one of them dominant.
        Caverns = "caverns",
        /// Narrow stream passages that join downstream.
        Tunnels = "tunnels",
        /// Shafts and pitches, linked by short meanders.
        Vertical = "vertical",
        /// A maze with many loops, along the joints.
        Labyrinth = "labyrinth",
        /// A trunk, tributaries, halls, a shaft and loops, on several levels.
        Mixed = "mixed",
    }
}

choice! {
    /// What happens where a passage reaches the box.
    Boundary {
        /// Rough rock ends it, so that the cave is one watertight surface.
        Closed = "closed",
        /// It stays open, and is reported as a portal.
        Open = "open",
        /// It continues into the next region of an unbounded cave.
        Endless = "endless",
    }
}

choice! {
    /// The water that made the cave.
    Genesis {
        /// Streams that sink from the surface.
        Epigene = "epigene",
        /// Water that rises from depth. There is no stream.
        Hypogene = "hypogene",
        /// Rising water first, then streams.
        Mixed = "mixed",
    }
}

choice! {
    /// A named pair of accessible microporosity and permeability contrast.
    Rock {
        /// Retreats evenly everywhere.
        Microporous = "microporous",
        /// Dissolves along competing channels.
        Heterogeneous = "heterogeneous",
        /// Dissolves along a few deep, narrow conduits.
        Wormhole = "wormhole",
    }
}

choice! {
    /// The shape of a stalagmite.
    DripstoneShape {
        /// Tapering, from slow drips.
        Conical = "conical",
        /// A round-topped pillar, from steady drips.
        Columnar = "columnar",
        /// A stout table, from drips that splash.
        FlatTop = "flat_top",
        /// All three.
        Mixed = "mixed",
    }
}

choice! {
    /// Where a vertex's normal comes from.
    Normals {
        /// The field's gradient, and a deposit's exact shape.
        Gradient = "gradient",
        /// The mean of the adjacent faces.
        Faces = "faces",
    }
}

parameters! {
    /// Everything that decides a cave. Lengths are metres. The default is the `showcase` preset.
    Recipe = "cave", Preset::Showcase {
        /// The random seed. It selects one of the caves that the other parameters describe.
        seed: u32 = 1, [0, 4294967295] => Network;
        /// The kind of passage network.
        style: Style = Style::Mixed => Network;
        /// The water that made the cave: sinking streams, rising water, or both.
        genesis: Genesis = Genesis::Mixed => Network;
        /// How evenly the rock dissolves. It never changes the network or its flow.
        rock: Rock = Rock::Heterogeneous => Sites;
        /// The box, centred on the origin, with y up. A larger box holds more cave.
        size: Size = [64.0, 26.0, 50.0], [12.0, 1024.0] "m" => Network;
        /// The side of a voxel. Halving it gives four times the triangles of the same cave.
        voxel_size: f32 = 0.125, [0.03, 1.0] "m" => Sites;
        /// Whether passages that reach the box end in rock, stay open, or continue into the next region.
        boundary: Boundary = Boundary::Closed => Sites;
        /// The region of an endless cave to generate, as indices along x, y and z.
        region: Cell = [0; 3], [-MAX_REGION as f32, MAX_REGION as f32] => Network;
        /// Changes to the finished cave, in order: rock that was dug out, added, smoothed or flattened.
        edits: Vec<Edit> = Vec::new(), [0, MAX_EDITS] => Sites;
        /// Closed meshes that become air or rock, in order.
        stamps: Vec<Stamp> = Vec::new(), [0, MAX_STAMPS] => Network;
        /// A Survex `.3d` file that gives the layout. The box then fits the survey, whatever `size` is.
        survey: File = std::path::PathBuf::new() => Network;
        /// The named part of the `survey` to use, such as `cave.east_series`, in any letter case. Empty for all of it.
        survey_prefix: String = String::new() => Network;
        /// A `layers` or `cavern` recipe file whose tile map gives the layout. The box then fits the map.
        map: File = std::path::PathBuf::new() => Network;
        /// Grades the floors so that the `walker` can reach every destination and return, and verifies that on export.
        playable: bool = false => Sites;
        /// Boxes and spheres that override process strengths, water and the palette. Where they overlap, the later one wins.
        areas: Vec<Area> = Vec::new(), [0, MAX_AREAS] => Sites;
    }
    /// The density and dimensions of the passages and chambers.
    layout: Layout {
        /// Length of passage for the box's floor area, relative to the style's default.
        density: f32 = 1.0, [0.1, 2.0] => Network;
        /// Scales the width and height of every passage.
        passage_size: f32 = 1.0, [0.5, 1.6] => Network;
        /// Scales the chambers; 0 leaves them out.
        chamber_size: f32 = 1.0, [0.0, 1.6] => Network;
        /// How far passages wind from side to side.
        meander: f32 = 1.0, [0.0, 1.6] => Network;
        /// Scales the number of loops.
        loops: f32 = 1.0, [0.0, 3.0] => Network;
    }
    /// The vertical character capsule for which the walkable floor is computed and a `playable` cave is graded.
    walker: Walker {
        /// Its radius.
        radius: f32 = 0.35, [0.2, 0.8] "m" => Sites;
        /// Its total height. If that is less than its diameter, it is a sphere.
        height: f32 = 1.8, [0.5, 3.0] "m" => Sites;
        /// The highest ledge that it steps onto.
        step: f32 = 0.35, [0.1, 0.8] "m" => Sites;
        /// The steepest ground that it stands on.
        slope: f32 = 45.0, [25.0, 65.0] "°" => Sites;
        /// Whether it may climb. If so, a shaft is a marked climb; if not, a ramp winds past it.
        climb: bool = false => Sites;
        /// Its total height when it crouches, at least 0.5 m; at 0, or at `height` or more, it never crouches.
        crouch_height: f32 = 0.0, [0.0, 3.0] "m" => Sites;
        /// The highest ledge that it jumps onto; at `step` or less it never jumps.
        jump_height: f32 = 0.0, [0.0, 3.0] "m" => Sites;
        /// The deepest water that it walks through; 10 is no limit. Deeper water obstructs it, unless it can `swim`.
        wade_depth: f32 = 10.0, [0.0, 10.0] "m" => Sites;
        /// Whether it swims in water that is deeper than `wade_depth`.
        swim: bool = false => Sites;
    }
    /// The flow that every process reads.
    hydrology: Hydrology {
        /// The slope of the water table towards the spring.
        gradient: f32 = 0.03, [0.0, 0.15] "m/m" => Network;
        /// All the water that enters the cave.
        recharge: f32 = 2.0, [0.05, 20.0] "m³/s" => Network;
        /// How strongly the largest inlets and the widest passages take the flow from the rest.
        focusing: f32 = 0.5, [0.0, 1.0] => Network;
        /// The ratio of reaction rate to transport rate. The higher it is, the sooner the water saturates downstream.
        damkohler: f32 = 0.5, [0.01, 10.0] => Network;
        /// How well fresh water mixes across the flow and reaches the wall.
        transverse_transport: f32 = 0.6, [0.0, 1.0] => Network;
        /// The sand and gravel that the stream carries; at 1 they cover its bed.
        sediment_load: f32 = 0.4, [0.0, 1.0] => Network;
    }
    /// Large, medium and fine roughness of every wall.
    relief: Relief {
        /// How deep the roughness is; 0 is off.
        strength: f32 = 0.7, [0.0, 1.0] => Structure;
        /// The wavelength of the largest band. The others are a third and a ninth of it.
        scale: f32 = 4.5, [2.0, 12.0] "m" => Structure;
        /// The weight of the two finer bands in the depth.
        roughness: f32 = 0.65, [0.0, 1.0] => Structure;
    }
    /// Retreat that follows the pores of the `rock`: even, in channels, or in a few conduits.
    microstructure: Microstructure {
        /// How deep it is; 0 is off.
        strength: f32 = 0.7, [0.0, 1.0] => Structure;
    }
    /// Notches along the contacts of gently dipping beds.
    bedding: Bedding {
        /// How deep the notches and wings are; 0 is off.
        strength: f32 = 0.85, [0.0, 1.0] => Shapes;
        /// The typical thickness of a bed.
        thickness: f32 = 0.9, [0.3, 3.0] "m" => Network;
        /// The tilt of the beds.
        dip: f32 = 5.0, [0.0, 20.0] "°" => Network;
    }
    /// Ledges of hard beds and recesses of soft ones.
    lithology: Lithology {
        /// How deep the recesses are; 0 is off.
        strength: f32 = 0.7, [0.0, 1.0] => Structure;
        /// How deep the thin grooves along stylolites are.
        stylolites: f32 = 0.7, [0.0, 1.0] => Structure;
    }
    /// Slots and ceiling rifts along sets of near-vertical fractures.
    joints: Joints {
        /// How deep the slots and rifts are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Shapes;
        /// How many sets of parallel joints cross the rock.
        sets: u32 = 2, [1, 4] => Network;
        /// The mean distance between the joints of one set.
        spacing: f32 = 5.0, [2.5, 7.0] "m" => Network;
        /// The aperture contrast between the open and tight patches of one joint.
        aperture_variability: f32 = 0.7, [0.0, 1.0] => Structure;
        /// How far stress closes a joint, except for windows that split and rejoin.
        stress_control: f32 = 0.3, [0.0, 1.0] => Structure;
        /// How strongly the flow favours the widest patches and the crossings.
        flow_feedback: f32 = 0.5, [0.0, 1.0] => Structure;
    }
    /// Rounded, blind hollows in ceilings and walls, mostly on joints.
    pockets: Pockets {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Patches of broken ribs, where veins outlast the rock between them.
    boxwork: Boxwork {
        /// How deep the boxes are; 0 is off.
        strength: f32 = 0.9, [0.0, 1.0] => Flow;
    }
    /// Packed, spoon-shaped hollows that record the speed and direction of the flow.
    scallops: Scallops {
        /// How deep they are; at 1, an eighth of their length. 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Flow;
        /// Enlarges the length that Curl's relation gives, so that the voxel grid can resolve it.
        scale: f32 = 7.5, [1.0, 40.0] => Flow;
        /// How much steeper the upstream face is than the downstream one.
        asymmetry: f32 = 0.7, [0.0, 1.0] => Flow;
        /// How far small hollows have merged into wide troughs with narrow cusps.
        maturity: f32 = 0.25, [0.0, 1.0] => Flow;
        /// How much their length varies along the wall.
        variability: f32 = 0.35, [0.0, 1.0] => Flow;
        /// The fraction of scalloped passage in which floods cut a younger, smaller set.
        history: f32 = 0.4, [0.0, 1.0] => Sites;
    }
    /// Alcoves in the outer bank of each bend.
    undercut: Undercut {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 0.9, [0.0, 1.0] => Shapes;
    }
    /// A narrow, meandering stream canyon below an older tube: a keyhole.
    incision: Incision {
        /// The canyon's depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
        /// The canyon's full depth below the tube, for the largest stream.
        depth: f32 = 2.6, [0.5, 5.0] "m" => Sites;
        /// The canyon's width as a fraction of the tube's.
        width: f32 = 0.3, [0.15, 0.6] => Sites;
    }
    /// Horizontal notches that a falling water table left along the side walls.
    water_table: WaterTable {
        /// How deep the notches are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Flow;
        /// The height of the highest notch above the floor of the largest chamber, or of the trunk halfway down.
        level: f32 = 2.5, [-10.0, 10.0] "m" => Sites;
        /// How many notches there are.
        stages: u32 = 3, [1, 4] => Sites;
        /// The distance from one notch down to the next.
        drop: f32 = 0.9, [0.5, 3.0] "m" => Sites;
        /// The amplitude of a notch's variation in height.
        fluctuation: f32 = 0.15, [0.0, 0.6] "m" => Flow;
    }
    /// An alcove at each confluence, where mixing corrosion renews dissolution.
    mixing: Mixing {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Domes and half-tubes that rising water dissolved in the ceiling.
    cupolas: Cupolas {
        /// Their height, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Slots in the floor by which rising water came in.
    feeders: Feeders {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Sheltered patches of coating that slow dissolution.
    armoring: Armoring {
        /// How well it protects, up to ten times; 0 is off.
        strength: f32 = 0.6, [0.0, 1.0] => Flow;
    }
    /// Faster dissolution on the ridges of the relief, and slower in its recesses.
    mass_transfer: MassTransfer {
        /// How much the rate differs; 0 is off.
        strength: f32 = 0.35, [0.0, 1.0] => Flow;
    }
    /// Scour of a stream's bed and of the foot of its walls, by its load.
    abrasion: Abrasion {
        /// How deep it is; 0 is off.
        strength: f32 = 0.7, [0.0, 1.0] => Flow;
    }
    /// Square sockets in the bed, where floods tore out blocks.
    plucking: Plucking {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Finish;
        /// The width of a block.
        block_size: f32 = 1.0, [0.5, 2.0] "m" => Sites;
    }
    /// A pool and a wider lobe below each narrowing of a stream.
    constriction: Constriction {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// A plunge pool and an undercut below each fall.
    knickpoints: Knickpoints {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Crossing grooves in a stream's floor, along the two main joint sets.
    karren: Karren {
        /// How deep they are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Flow;
    }
    /// Holes drilled in a stream's bed where joints cross.
    potholes: Potholes {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Finish;
        /// From fine gravel, which widens them downstream, to coarse, which cuts tighter and upstream.
        gravel_size: f32 = 0.4, [0.0, 1.0] => Sites;
    }
    /// Shallow pits in ceilings that the flow hardly flushes.
    condensation: Condensation {
        /// How deep they are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Flow;
    }
    /// Flat faces in a few dry reaches.
    facets: Facets {
        /// How far they are cut back; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Giant scallops, flutes and spongework, along the draught of a few still reaches.
    biogenic: Biogenic {
        /// How fully they replace the older wall; 0 is off.
        strength: f32 = 0.9, [0.0, 1.0] => Flow;
    }
    /// Slow dissolution of the finished walls. It only ever removes rock.
    retreat: Retreat {
        /// How far one pass moves the wall; 0 is off.
        strength: f32 = 0.9, [0.0, 1.0] => Finish;
        /// How many passes run.
        iterations: u32 = 2, [1, 8] => Finish;
        /// How strongly exposed, convex rock is rounded.
        curvature: f32 = 0.7, [0.0, 1.0] => Finish;
        /// How much all the wall is etched, at a rate that follows the rock's pores and the flow.
        reactivity: f32 = 0.4, [0.0, 1.0] => Finish;
        /// How deep the etched patches and terraces along the flow are.
        patchiness: f32 = 0.3, [0.0, 1.0] => Finish;
        /// How much faster edges and corners retreat.
        slope_reactivity: f32 = 0.3, [0.0, 1.0] => Finish;
    }
    /// Slabs that fell from wide ceilings, each in two to four blocks under its scar.
    breakdown: Breakdown {
        /// The fraction of the falls that are generated; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Deposits;
        /// How many falls there are, in up to 450 m of passage. A longer cave has more.
        count: u32 = 5, [0, 40] => Sites;
    }
    /// A horseshoe-shaped scour around the largest block of each pile in the stream, and a wake behind it.
    block_scour: BlockScour {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Deposits;
        /// How rough the bed is. At 1 it halves the depth.
        roughness: f32 = 0.3, [0.0, 1.0] => Sites;
    }
    /// Low bars along the flow, strewn with flat clasts.
    sediment: Sediment {
        /// The fraction of the bars that are generated; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
        /// How many bars there are, in up to 450 m of passage. A longer cave has more.
        count: u32 = 5, [0, 40] => Sites;
    }
    /// Half-tubes and pendants in the ceiling, and a notch in the walls, where sediment once filled the passage.
    paragenesis: Paragenesis {
        /// Their depth, as a fraction of the maximum; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Shapes;
    }
    /// Stalactites and stalagmites in pairs, clustered under the joints of chambers and dry passages.
    dripstones: Dripstones {
        /// How many there are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Deposits;
        /// The shape of the stalagmites.
        shape: DripstoneShape = DripstoneShape::Mixed => Sites;
        /// The probability that a pair of medium size has joined as a column.
        columns: f32 = 0.07, [0.0, 1.0] => Sites;
    }
    /// Sheets of calcite that run down walls and fan out over the floor.
    flowstone: Flowstone {
        /// How many there are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Deposits;
    }
    /// Stepped calcite dams and their pools, where water runs over a gentle slope.
    rimstone: Rimstone {
        /// How many there are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Deposits;
        /// The distance from one dam to the next. It is at least 5.5 voxels.
        pool_width: f32 = 0.8, [0.4, 3.0] "m" => Sites;
        /// The rise from one dam to the next. In a playable cave it is at most 60% of `walker.step`.
        dam_height: f32 = 0.2, [0.05, 0.4] "m" => Sites;
    }
    /// Thin, wavy drapes along sloping ceilings.
    curtains: Curtains {
        /// How many there are; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Deposits;
    }
    /// Removes rock that no longer touches the host, and fills air that no passage reaches.
    detachment: Detachment {
        /// 0 is off; anything more is on.
        strength: f32 = 1.0, [0.0, 1.0] => Deposits;
    }
    /// Which rock is wet: beside the stream, and under seeps.
    wetness: Wetness {
        /// The extent of the wet areas; 0 is off.
        strength: f32 = 0.8, [0.0, 1.0] => Mesh;
        /// How much seeps down the walls, away from the stream.
        seepage: f32 = 0.6, [0.0, 1.0] => Mesh;
    }
    /// Pools and the stream, as a separate mesh.
    water: Water {
        /// How deep and wide the stream runs, and how full the dry passages' pools are; 0 is off.
        strength: f32 = 1.0, [0.0, 1.0] => Mesh;
        /// The fraction of the dry passages whose floors hold water. From 0.25, chambers do.
        pools: f32 = 0.4, [0.0, 1.0] => Mesh;
        /// The maximum water depth over the middle of such a floor.
        depth: f32 = 0.25, [0.0, 1.5] "m" => Mesh;
    }
    /// How the field becomes a mesh.
    surface: Surface {
        /// At 2, the field is interpolated to half the voxel size before meshing.
        supersample: u32 = 1, [1, 2] => Sites;
        /// How many times the edges that deviate from the surface are split; 0 is off.
        refinement: u32 = 1, [0, 3] => Mesh;
        /// The maximum deviation of an edge from the surface before it is split.
        tolerance: f32 = 0.015, [0.001, 0.1] "m" => Mesh;
        /// Where normals come from: the field's gradient, or the faces adjacent to each vertex.
        normals: Normals = Normals::Gradient => Mesh;
        /// How far normals are blended with their neighbours in the same group. No vertex moves.
        smoothing: f32 = 0.0, [0.0, 1.0] => Mesh;
    }
    /// What a GLB file holds. None of it changes the cave.
    export: Export {
        /// Adds a simplified mesh for physics, in a node whose name ends in `-colonly`.
        collider: bool = false => Export;
        /// The maximum distance from a vertex of the rock to the collider. A smaller value keeps more triangles.
        collider_error: f32 = 0.05, [0.005, 0.5] "m" => Export;
        /// Adds the navigation mesh of the `walker`, in a node named `navigation-navmesh`.
        navmesh: bool = false => Export;
        /// The maximum triangle count of the rock, the decor and the water together, at the finest level of detail; 0 is no limit.
        triangles: u32 = 0, [0, 100000000] => Export;
        /// How many coarser levels of detail follow the finest.
        lods: u32 = 0, [0, 6] => Export;
        /// The triangle count of each level of detail, as a fraction of the previous one's.
        lod_share: f32 = 0.3, [0.1, 0.8] => Export;
        /// Puts each coarser level in a scene of its own. Turn it off for an importer that needs every level in one scene.
        lod_scenes: bool = true => Export;
        /// Cuts every mesh along a grid. The borders stay closed between any two levels of detail.
        chunks: bool = false => Export;
        /// The side of a chunk.
        chunk_size: f32 = 16.0, [4.0, 256.0] "m" => Export;
        /// Cuts every mesh into pieces of under 65,536 vertices, so that 16-bit indices suffice.
        small_pieces: bool = false => Export;
        /// Unwraps the rock, and bakes its material into colour, normal, roughness and occlusion maps. It needs an adapter.
        bake: bool = false => Export;
        /// The side of a baked texel. It is up to 20% larger where that halves the size of a map.
        texel_size: f32 = 0.025, [0.004, 0.5] "m" => Export;
        /// Adds texture coordinates, tangents, and a tiling texture set for each material that is not baked.
        texture: bool = true => Export;
        /// The length over which the textures repeat.
        tile_size: f32 = 2.5, [0.25, 16.0] "m" => Export;
        /// Adds vertex colours: beds, stains and occlusion.
        colors: bool = true => Export;
        /// How much the baked occlusion darkens those colours; 0 is off.
        occlusion: f32 = 0.8, [0.0, 1.0] => Export;
        /// Adds flow, scallop length and blend weights to the vertices of unbaked rock, and a scallop normal map, for your own shader.
        detail: bool = false => Export;
        /// Adds a coarse outer surface, against light leaks.
        shell: bool = false => Export;
        /// How far behind the walls the shell lies. It is at least two voxels.
        shell_thickness: f32 = 1.0, [0.5, 8.0] "m" => Export;
        /// Adds empty nodes at the entrance, the exits and the chambers, and for a `playable` cave's packs.
        markers: bool = true => Export;
        /// Exports a `playable` cave even if it fails verification. `speleo check` ignores it.
        allow_faults: bool = false => Export;
        /// Writes the map coordinates of a `survey` to the level JSON, as `survey.origin`.
        georeference: bool = false => Export;
    }
    /// How many packs of monsters there are. A file has them if the cave is `playable`.
    packs: Packs {
        /// The number of packs per 100 m² of walkable floor, as far as they fit; 0 leaves only the zones' quotas.
        density: f32 = 1.5, [0.0, 20.0] => Export;
        /// The minimum distance between two packs, and from a pack to the entrance.
        spacing: f32 = 6.0, [2.0, 40.0] "m" => Export;
    }
    use appearance: Appearance;
    use pins: Pins;
    use terrain: Terrain;
    use population: PopulationRules;
    use loot: Loot;
    use director: DirectorRules;
}

impl Boundary {
    /// The number of sample layers at the sides of the box that edits cannot change. One keeps a closed cave watertight.
    pub(crate) fn protected_layer_count(self) -> i32 {
        i32::from(self == Self::Closed)
    }
}
