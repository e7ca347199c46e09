//! The second half of applying an event: changing the nodes. They are all of Godot's own classes.

use std::collections::HashMap;

use godot::{
    classes::{
        CollisionShape3D, Marker3D, Material, MeshInstance3D, NavigationLink3D, NavigationRegion3D,
        StaticBody3D, geometry_instance_3d::ShadowCastingSetting,
    },
    prelude::*,
};
use speleo::{
    Marker,
    glam::IVec3,
    live::{ChunkKey, Layer},
    play::OffMeshLink,
};

use super::change::{Change, ChunkResource, Notice};
use crate::convert::{json_to_variant, to_marker_transform, to_vector3};

/// The routes of two regions end within a metre of their seam, so their portal markers are at most this far apart.
const MAX_SEAM_GAP: f32 = 3.0;

/// The properties that a cave passes on to its nodes.
#[derive(Clone, Default, PartialEq)]
pub struct NodeSettings {
    pub collision_layer: u32,
    pub navigation_layers: u32,
    pub casts_shadows: bool,
    pub rock_material: Option<Gd<Material>>,
    pub water_material: Option<Gd<Material>>,
}

/// A script can free any of the nodes, so they are held by id.
pub struct CaveNodes {
    root: InstanceId,
    settings: NodeSettings,
    regions: HashMap<IVec3, RegionNodes>,
}

struct RegionNodes {
    root: InstanceId,
    chunks: HashMap<(Layer, IVec3), InstanceId>,
    /// The positions of the entrances and exits, in the cave's space.
    portals: Vec<Vector3>,
    is_ready: bool,
}

fn find_node<T: Inherits<Node>>(id: InstanceId) -> Option<Gd<T>> {
    Gd::try_from_instance_id(id).ok()
}

fn format_name(prefix: &str, coordinate: IVec3) -> String {
    format!("{prefix}_{}_{}_{}", coordinate.x, coordinate.y, coordinate.z)
}

fn add_named_child<T: Inherits<Node>>(parent: &mut Gd<Node3D>, name: &str, child: &Gd<T>) {
    let mut child = child.clone().upcast::<Node>();
    child.set_name(name);
    parent.add_child(&child);
}

/// The child of `parent` with `name`, which is added if it is missing.
fn find_or_add_container(parent: &mut Gd<Node3D>, name: &str) -> Gd<Node3D> {
    parent.try_get_node_as(name).unwrap_or_else(|| {
        let container = Node3D::new_alloc();
        add_named_child(parent, name, &container);
        container
    })
}

fn free_container(parent: &Gd<Node3D>, name: &str) {
    if let Some(container) = parent.get_node_or_null(name) {
        container.free();
    }
}

impl NodeSettings {
    fn apply(&self, layer: Layer, id: InstanceId) {
        match layer {
            Layer::Collider if let Some(mut body) = find_node::<StaticBody3D>(id) => {
                body.set_collision_layer(self.collision_layer);
            }
            Layer::Navmesh if let Some(mut region) = find_node::<NavigationRegion3D>(id) => {
                region.set_navigation_layers(self.navigation_layers);
            }
            _ if let Some(mut instance) = find_node::<MeshInstance3D>(id) => {
                let is_water = layer == Layer::Water;
                instance.set_material_override(
                    if is_water { &self.water_material } else { &self.rock_material }.as_ref(),
                );
                // The sun sees the back of the ceiling.
                instance.set_cast_shadows_setting(match self.casts_shadows && !is_water {
                    true if layer == Layer::Rock => ShadowCastingSetting::DOUBLE_SIDED,
                    true => ShadowCastingSetting::ON,
                    false => ShadowCastingSetting::OFF,
                });
            }
            _ => {}
        }
    }

    fn create_link(&self, start: Vector3, end: Vector3, movement: &Variant) -> Gd<NavigationLink3D> {
        let mut link = NavigationLink3D::new_alloc();
        link.set_start_position(start);
        link.set_end_position(end);
        link.set_navigation_layers(self.navigation_layers);
        link.set_meta("move", movement);
        link
    }
}

impl ChunkResource {
    fn create_node(&self) -> Gd<Node3D> {
        match self {
            Self::Mesh(_) => MeshInstance3D::new_alloc().upcast(),
            Self::Shape(_) => {
                let mut body = StaticBody3D::new_alloc().upcast();
                add_named_child(&mut body, "shape", &CollisionShape3D::new_alloc());
                body
            }
            Self::Navigation(_) => {
                let mut region = NavigationRegion3D::new_alloc();
                // Chunks share whole edges. Edges that are only near each other have an obstacle between them.
                region.set_use_edge_connections(false);
                region.upcast()
            }
        }
    }

    fn assign_to(&self, node: &Gd<Node3D>) {
        match self {
            Self::Mesh(mesh) => node.clone().cast::<MeshInstance3D>().set_mesh(mesh),
            Self::Shape(shape) => {
                if let Some(mut holder) = node.try_get_node_as::<CollisionShape3D>("shape") {
                    holder.set_shape(shape);
                }
            }
            Self::Navigation(mesh) => node.clone().cast::<NavigationRegion3D>().set_navigation_mesh(mesh),
        }
    }
}

impl CaveNodes {
    /// The regions become children of `root`.
    pub fn new(root: &Gd<Node3D>, settings: NodeSettings) -> Self {
        Self { root: root.instance_id(), settings, regions: HashMap::new() }
    }

    pub fn is_region_ready(&self, region: IVec3) -> bool {
        self.regions.get(&region).is_some_and(|nodes| nodes.is_ready)
    }

    /// The markers of every region, in the order of the tree.
    pub fn list_markers(&self) -> Vec<Gd<Marker3D>> {
        let regions = find_node::<Node>(self.root).map(|root| root.get_children()).unwrap_or_default();
        let containers = regions.iter_shared().filter_map(|region| region.get_node_or_null("markers"));
        let children =
            containers.flat_map(|container| Vec::from_iter(container.get_children().iter_shared()));
        children.filter_map(|node| node.try_cast().ok()).collect()
    }

    pub fn set_settings(&mut self, settings: NodeSettings) {
        if settings == self.settings {
            return;
        }
        for (&(layer, _), &id) in self.regions.values().flat_map(|region| &region.chunks) {
            settings.apply(layer, id);
        }
        if let Some(root) = find_node::<Node>(self.root) {
            for link in root.find_children_ex("*").type_("NavigationLink3D").owned(false).done().iter_shared()
            {
                link.cast::<NavigationLink3D>().set_navigation_layers(settings.navigation_layers);
            }
        }
        self.settings = settings;
    }

    fn find_region_root(&self, region: IVec3) -> Option<Gd<Node3D>> {
        find_node(self.regions.get(&region)?.root)
    }

    pub fn apply_change(&mut self, change: Change) -> Option<Notice> {
        match change {
            Change::MoveRegion(region, offset) => self.move_region(region, to_vector3(offset.as_vec3()))?,
            Change::SetMaterial(mut material, parameters) => {
                parameters.iter().for_each(|(name, value)| material.set_shader_parameter(*name, value));
            }
            Change::SetChunk { key, resource, .. } => self.set_chunk(key, &resource)?,
            Change::RemoveChunk(key) => {
                find_node::<Node>(
                    self.regions.get_mut(&key.region)?.chunks.remove(&(key.layer, key.chunk))?,
                )?
                .free();
            }
            Change::ClearMarkers(region) => {
                self.regions.get_mut(&region)?.portals.clear();
                free_container(&self.find_region_root(region)?, "markers");
            }
            Change::AddMarker(region, markers, index) => self.add_marker(region, &markers[index])?,
            Change::SetLinks(region, links) => self.set_links(region, &links)?,
            Change::Notify(notice) => {
                match notice {
                    Notice::RegionReady(region) => _ = self.finish_region(region),
                    Notice::RegionRemoved(region) => _ = self.remove_region(region),
                    _ => {}
                }
                return Some(notice);
            }
        }
        None
    }

    fn move_region(&mut self, region: IVec3, position: Vector3) -> Option<()> {
        if self.find_region_root(region).is_none() {
            let root = find_or_add_container(&mut find_node(self.root)?, &format_name("region", region));
            let nodes = RegionNodes {
                root: root.instance_id(),
                chunks: HashMap::new(),
                portals: Vec::new(),
                is_ready: false,
            };
            self.regions.insert(region, nodes);
        }
        self.regions.get_mut(&region)?.is_ready = false;
        let mut root = self.find_region_root(region)?;
        // Even an equal position would update every descendant.
        if root.get_position() != position {
            root.set_position(position);
        }
        Some(())
    }

    fn remove_region(&mut self, region: IVec3) -> Option<()> {
        find_node::<Node>(self.regions.remove(&region)?.root).map(Gd::free)
    }

    fn set_chunk(&mut self, key: ChunkKey, resource: &ChunkResource) -> Option<()> {
        let mut root = self.find_region_root(key.region)?;
        let chunks = &mut self.regions.get_mut(&key.region)?.chunks;
        if let Some(node) = chunks.get(&(key.layer, key.chunk)).and_then(|&id| find_node(id)) {
            resource.assign_to(&node);
            return Some(());
        }
        let node = resource.create_node();
        self.settings.apply(key.layer, node.instance_id());
        resource.assign_to(&node);
        chunks.insert((key.layer, key.chunk), node.instance_id());
        let layer_name = format!("{:?}", key.layer).to_lowercase();
        add_named_child(
            &mut find_or_add_container(&mut root, &layer_name),
            &format_name("chunk", key.chunk),
            &node,
        );
        Some(())
    }

    fn add_marker(&mut self, region: IVec3, marker: &Marker) -> Option<()> {
        let mut root = self.find_region_root(region)?;
        let mut node = Marker3D::new_alloc();
        node.set_transform(to_marker_transform(marker));
        node.set_meta("extras", &json_to_variant(&marker.properties));
        if matches!(marker.kind(), "entrance" | "exit") {
            self.regions.get_mut(&region)?.portals.push(root.get_position() + node.get_position());
        }
        add_named_child(&mut find_or_add_container(&mut root, "markers"), &marker.name, &node);
        Some(())
    }

    fn set_links(&mut self, region: IVec3, links: &[OffMeshLink]) -> Option<()> {
        let mut root = self.find_region_root(region)?;
        free_container(&root, "links");
        for (index, link) in links.iter().enumerate() {
            let movement = json_to_variant(&serde_json::json!(link.movement));
            let node = self.settings.create_link(to_vector3(link.start), to_vector3(link.end), &movement);
            add_named_child(&mut find_or_add_container(&mut root, "links"), &format!("link_{index}"), &node);
        }
        Some(())
    }

    /// Links the navmesh of `region` to those of its neighbours, because each stops short of their seam.
    fn finish_region(&mut self, region: IVec3) -> Option<()> {
        self.regions.get_mut(&region)?.is_ready = true;
        let mut root = self.find_region_root(region)?;
        let (origin, portals) = (root.get_position(), &self.regions[&region].portals);
        free_container(&root, "seams");
        for neighbour in IVec3::AXES.into_iter().flat_map(|axis| [region - axis, region + axis]) {
            let Some(neighbour_root) = self.find_region_root(neighbour) else { continue };
            free_container(&neighbour_root, &format!("seams/{}", format_name("to", region)));
            let pairs = portals
                .iter()
                .flat_map(|&start| self.regions[&neighbour].portals.iter().map(move |&end| (start, end)));
            if let Some((start, end)) = { pairs }.find(|(start, end)| start.distance_to(*end) <= MAX_SEAM_GAP)
            {
                let link = self.settings.create_link(start - origin, end - origin, &"walk".to_variant());
                add_named_child(
                    &mut find_or_add_container(&mut root, "seams"),
                    &format_name("to", neighbour),
                    &link,
                );
            }
        }
        Some(())
    }
}
