//! The identifier of every random stream.
//!
//! A stream's label is hashed with the recipe's seed, so the labels are part of the recipe format: changing one
//! changes every cave or map that uses it. The constants can be renamed freely.

/// Identifies an independent random stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StreamId(&'static str);

impl StreamId {
    /// The bytes that are hashed with a seed.
    pub(super) fn as_bytes(self) -> &'static [u8] {
        self.0.as_bytes()
    }
}

pub(crate) const ABRASION: StreamId = StreamId("abrasion");
pub(crate) const ARMORING: StreamId = StreamId("armoring");
pub(crate) const BEDDING: StreamId = StreamId("bedding");
pub(crate) const BEDS: StreamId = StreamId("beds");
pub(crate) const BIOGENIC: StreamId = StreamId("biogenic");
pub(crate) const BLOCK_SCOUR: StreamId = StreamId("block_scour");
pub(crate) const BOUNDARY: StreamId = StreamId("boundary");
pub(crate) const BOXWORK: StreamId = StreamId("boxwork");
pub(crate) const BREAKDOWN: StreamId = StreamId("breakdown");
pub(crate) const CHAMBERS: StreamId = StreamId("chambers");
pub(crate) const CHECK: StreamId = StreamId("check");
pub(crate) const CLIMATE: StreamId = StreamId("climate");
pub(crate) const CONDENSATION: StreamId = StreamId("condensation");
pub(crate) const CONNECT: StreamId = StreamId("connect");
pub(crate) const CONSTRICTION: StreamId = StreamId("constriction");
pub(crate) const CORRIDOR: StreamId = StreamId("corridor");
pub(crate) const CORRIDOR_CLEARANCE: StreamId = StreamId("ways");
pub(crate) const CRAGS: StreamId = StreamId("crags");
pub(crate) const CUPOLAS: StreamId = StreamId("cupolas");
pub(crate) const CURTAINS: StreamId = StreamId("curtains");
pub(crate) const DETACHMENT: StreamId = StreamId("detachment");
pub(crate) const DRIPSTONES: StreamId = StreamId("dripstones");
pub(crate) const DROP_ROLLS: StreamId = StreamId("dice");
pub(crate) const FACETS: StreamId = StreamId("facets");
pub(crate) const FEEDERS: StreamId = StreamId("feeders");
pub(crate) const FILLED_REACHES: StreamId = StreamId("filled reaches");
pub(crate) const FLOOD_SCALLOPS: StreamId = StreamId("flood_scallops");
pub(crate) const FLOW: StreamId = StreamId("flow");
pub(crate) const FLOWS: StreamId = StreamId("flows");
pub(crate) const FLOWSTONE: StreamId = StreamId("flowstone");
pub(crate) const GRAIN: StreamId = StreamId("grain");
pub(crate) const HILLS: StreamId = StreamId("hills");
pub(crate) const INCISION: StreamId = StreamId("incision");
pub(crate) const INITIAL_TILES: StreamId = StreamId("sow");
pub(crate) const INLETS: StreamId = StreamId("inlets");
pub(crate) const INTENSITY: StreamId = StreamId("intensity");
pub(crate) const JOINTS: StreamId = StreamId("joints");
pub(crate) const KARREN: StreamId = StreamId("karren");
pub(crate) const KNICKPOINTS: StreamId = StreamId("knickpoints");
pub(crate) const LATTICE: StreamId = StreamId("lattice");
pub(crate) const LAYERS: StreamId = StreamId("layers");
pub(crate) const LIQUID: StreamId = StreamId("liquid");
pub(crate) const LITHOLOGY: StreamId = StreamId("lithology");
pub(crate) const MASS_TRANSFER: StreamId = StreamId("mass_transfer");
pub(crate) const MEANDERS: StreamId = StreamId("meanders");
pub(crate) const MEMBERS: StreamId = StreamId("members");
pub(crate) const MICROSTRUCTURE: StreamId = StreamId("microstructure");
pub(crate) const MIXING: StreamId = StreamId("mixing");
pub(crate) const MOUTHS: StreamId = StreamId("mouths");
pub(crate) const OUTCROPS: StreamId = StreamId("outcrops");
pub(crate) const PACKS: StreamId = StreamId("packs");
pub(crate) const PARAGENESIS: StreamId = StreamId("paragenesis");
pub(crate) const PATCHES: StreamId = StreamId("patches");
pub(crate) const PILLARS: StreamId = StreamId("pillars");
pub(crate) const PLUCKING: StreamId = StreamId("plucking");
pub(crate) const POCKETS: StreamId = StreamId("pockets");
pub(crate) const POTHOLES: StreamId = StreamId("potholes");
pub(crate) const RAMPS: StreamId = StreamId("ramps");
pub(crate) const REACHES: StreamId = StreamId("reaches");
pub(crate) const RELIEF: StreamId = StreamId("relief");
pub(crate) const RETREAT: StreamId = StreamId("retreat");
pub(crate) const RIMSTONE: StreamId = StreamId("rimstone");
pub(crate) const ROUTE: StreamId = StreamId("route");
pub(crate) const ROUTES: StreamId = StreamId("routes");
pub(crate) const SCALLOPS: StreamId = StreamId("scallops");
pub(crate) const SEAM: StreamId = StreamId("seam");
pub(crate) const SEAMS: StreamId = StreamId("seams");
pub(crate) const SECTIONS: StreamId = StreamId("sections");
pub(crate) const SEDIMENT: StreamId = StreamId("sediment");
pub(crate) const SPAWN_POSITION: StreamId = StreamId("place");
pub(crate) const SPECIES_SELECTION: StreamId = StreamId("wishes");
pub(crate) const SPOTS: StreamId = StreamId("spots");
pub(crate) const STAINS: StreamId = StreamId("stains");
pub(crate) const STRUCTURE: StreamId = StreamId("structure");
pub(crate) const TERRAIN: StreamId = StreamId("terrain");
pub(crate) const UNDERCUT: StreamId = StreamId("undercut");
pub(crate) const WATER: StreamId = StreamId("water");
pub(crate) const WATER_TABLE: StreamId = StreamId("water_table");
pub(crate) const WETNESS: StreamId = StreamId("wetness");
pub(crate) const WORMS: StreamId = StreamId("worms");
