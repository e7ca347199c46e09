//! Simplified exports keep their error bound, do not intersect themselves, and meet their water and decor.
//!
//! The geometric tests here share no code with the simplifier.

use std::collections::{HashMap, HashSet};

use gltf::Gltf;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;
use speleo::{
    Backend, Cave, Generator, Mesh, Recipe,
    formats::Format,
    glam::{DMat3, DVec3, Mat4, Vec3},
};

type Triangle = [DVec3; 3];
/// The bits of a position, which identify a vertex across primitives.
type VertexKey = [u64; 3];

fn generate_cave(recipe: &str) -> Cave {
    Generator::new(Backend::Gpu).unwrap().generate(&Recipe::from_toml(recipe).unwrap()).unwrap()
}

fn export_glb(cave: &Cave) -> Gltf {
    let mut bytes = Vec::new();
    cave.write(Format::Glb, &mut bytes).unwrap();
    Gltf::from_slice(&bytes).unwrap()
}

/// The triangles of every mesh node whose name starts with `prefix` and ends with `suffix`.
fn read_triangles(glb: &Gltf, prefix: &str, suffix: &str) -> Vec<Triangle> {
    let nodes = glb
        .nodes()
        .filter(|node| node.name().is_some_and(|name| name.starts_with(prefix) && name.ends_with(suffix)));
    let mut triangles = Vec::new();
    let primitives = nodes.flat_map(|node| {
        let transform = Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4();
        node.mesh()
            .into_iter()
            .flat_map(|mesh| mesh.primitives())
            .map(move |primitive| (primitive, transform))
    });
    for (primitive, transform) in primitives {
        let reader = primitive.reader(|_| glb.blob.as_deref());
        let positions: Vec<DVec3> = reader
            .read_positions()
            .unwrap()
            .map(|position| transform.transform_point3(Vec3::from(position).as_dvec3()))
            .collect();
        let corners: Vec<DVec3> =
            reader.read_indices().unwrap().into_u32().map(|index| positions[index as usize]).collect();
        triangles.extend(corners.as_chunks::<3>().0);
    }
    triangles
}

fn list_triangles(mesh: &Mesh) -> Vec<Triangle> {
    let triangles = mesh.triangles.iter();
    triangles
        .map(|triangle| triangle.map(|index| Vec3::from(mesh.vertices[index as usize].position).as_dvec3()))
        .collect()
}

fn list_edges(&[a, b, c]: &Triangle) -> [[DVec3; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

fn to_vertex_key(position: DVec3) -> VertexKey {
    position.to_array().map(f64::to_bits)
}

fn compute_bounds(points: &[DVec3]) -> [DVec3; 2] {
    points.iter().fold([DVec3::MAX, DVec3::MIN], |[min, max], &point| [min.min(point), max.max(point)])
}

/// Triangles by the cells of a 1 m grid that their bounds overlap.
struct TriangleGrid<'a>(HashMap<[i32; 3], Vec<&'a Triangle>>);

impl<'a> TriangleGrid<'a> {
    fn new(triangles: &'a [Triangle]) -> Self {
        let mut cells: HashMap<_, Vec<_>> = HashMap::new();
        for triangle in triangles {
            for cell in iter_cells(compute_bounds(triangle)) {
                cells.entry(cell).or_default().push(triangle);
            }
        }
        Self(cells)
    }

    fn query_box(&self, bounds @ [min, max]: [DVec3; 2]) -> impl Iterator<Item = &'a Triangle> {
        iter_cells(bounds).filter_map(|cell| self.0.get(&cell)).flatten().copied().filter(move |triangle| {
            let [triangle_min, triangle_max] = compute_bounds(*triangle);
            triangle_min.cmple(max).all() && triangle_max.cmpge(min).all()
        })
    }

    /// Whether `segment` passes through the interior of a triangle that has neither of its ends as a corner.
    fn is_crossed_by(&self, segment @ [start, end]: [DVec3; 2]) -> bool {
        self.query_box(compute_bounds(&segment)).any(|triangle @ &[a, b, c]| {
            let matrix = DMat3::from_cols(b - a, c - a, start - end);
            let [u, v, fraction] = (matrix.inverse_or_zero() * (start - a)).to_array();
            let is_inside = [u, v, 1.0 - u - v, fraction, 1.0 - fraction].iter().all(|&weight| weight > 1e-7);
            is_inside
                && matrix.determinant().abs() > 1e-14
                && !triangle.contains(&start)
                && !triangle.contains(&end)
        })
    }

    fn has_triangle_within(&self, point: DVec3, radius: f64) -> bool {
        self.query_box([point - radius, point + radius])
            .any(|triangle| measure_distance(point, triangle) <= radius)
    }
}

fn iter_cells(bounds: [DVec3; 2]) -> impl Iterator<Item = [i32; 3]> {
    let [min, max] = bounds.map(|corner| corner.floor().as_ivec3());
    (min.x..=max.x)
        .flat_map(move |x| (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| [x, y, z])))
}

fn measure_distance(point: DVec3, triangle @ &[a, b, c]: &Triangle) -> f64 {
    let basis = DMat3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize());
    let [u, v, height] = (basis.inverse() * (point - a)).to_array();
    let to_face = if u >= 0.0 && v >= 0.0 && u + v <= 1.0 { height.abs() } else { f64::MAX };
    let to_edges = list_edges(triangle).map(|[start, end]| {
        let fraction = (point - start).dot(end - start) / start.distance_squared(end);
        point.distance(start.lerp(end, fraction.clamp(0.0, 1.0)))
    });
    to_edges.into_iter().fold(to_face, f64::min)
}

fn count_crossing_edges(triangles: &[Triangle]) -> usize {
    let grid = TriangleGrid::new(triangles);
    triangles.par_iter().flat_map_iter(list_edges).filter(|&edge| grid.is_crossed_by(edge)).count()
}

/// Whether `point` is outside the closed surface `rock`, by the parity of a ray's crossings.
fn is_in_rock(point: DVec3, rock: &[Triangle]) -> bool {
    let crossings = rock.iter().filter(|&&[a, b, c]| {
        let matrix = DMat3::from_cols(b - a, c - a, -DVec3::new(0.13, 0.97, 0.21));
        let [u, v, distance] = (matrix.inverse_or_zero() * (point - a)).to_array();
        u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0
    });
    crossings.count().is_multiple_of(2)
}

/// The midpoints of the water's boundary edges that are in the air, more than 1 cm from the rock and 2 cm from other water.
fn find_floating_shore(water: &[Triangle], rock: &[Triangle]) -> Vec<DVec3> {
    const MAX_GAP: f64 = 0.01;
    // Two sheets of a sloping stream interpolate its height over different triangles.
    const MAX_SHEET_GAP: f64 = 0.02;
    let edges: HashSet<[VertexKey; 2]> =
        water.iter().flat_map(list_edges).map(|edge| edge.map(to_vertex_key)).collect();
    let rock_grid = TriangleGrid::new(rock);
    let water_grid = TriangleGrid::new(water);
    let shore = water
        .iter()
        .flat_map(list_edges)
        .filter(|&[start, end]| !edges.contains(&[end, start].map(to_vertex_key)));
    let floating = shore.filter(|&[start, end]| {
        let midpoint = start.midpoint(end);
        // Around a submerged overhang, one sheet of water ends on another.
        let mut others = water_grid
            .query_box([midpoint - MAX_SHEET_GAP, midpoint + MAX_SHEET_GAP])
            .filter(|triangle| !(triangle.contains(&start) && triangle.contains(&end)));
        !rock_grid.has_triangle_within(midpoint, MAX_GAP)
            && !others.any(|triangle| measure_distance(midpoint, triangle) <= MAX_SHEET_GAP)
            && !is_in_rock(midpoint, rock)
    });
    floating.map(|[start, end]| start.midpoint(end)).collect()
}

/// For each connected component of `decor`, whether one of its edges crosses `rock`.
fn detect_decor_contacts(decor: &[Triangle], rock: &[Triangle]) -> Vec<bool> {
    let mut components = UnionFind::new(decor.len());
    let mut first_triangles = HashMap::new();
    for (index, triangle) in decor.iter().enumerate() {
        for &corner in triangle {
            components.union(index, *first_triangles.entry(to_vertex_key(corner)).or_insert(index));
        }
    }
    let grid = TriangleGrid::new(rock);
    let mut contacts: HashMap<usize, bool> = HashMap::new();
    for (triangle, component) in decor.iter().zip(components.into_labeling()) {
        let has_contact = contacts.entry(component).or_default();
        *has_contact = *has_contact || list_edges(triangle).into_iter().any(|edge| grid.is_crossed_by(edge));
    }
    contacts.into_values().collect()
}

fn assert_water_and_decor_meet_rock(glb: &Gltf, suffix: &str) {
    let [rock, water, decor] = ["cave", "water", "decor"].map(|prefix| read_triangles(glb, prefix, suffix));
    assert!(water.len() > 20, "{suffix}: {} water triangles", water.len());
    assert_eq!(find_floating_shore(&water, &rock), [], "{suffix}");
    let contacts = detect_decor_contacts(&decor, &rock);
    let floating_count = contacts.iter().filter(|&&has_contact| !has_contact).count();
    assert!(contacts.len() > 25 && floating_count == 0, "{suffix}: {floating_count} of {}", contacts.len());
}

#[test]
fn collider_error_bound_holds_on_coarse_voxels() {
    let cave = generate_cave("preset = 'plain'\nvoxel_size = 0.5\nexport.collider_error = 0.005");
    let error = f64::from(cave.collider_error().unwrap());
    assert!(error > 0.0 && error <= 0.005, "{error}");
    let collider = list_triangles(cave.collider().unwrap());
    let grid = TriangleGrid::new(&collider);
    for vertex in &cave.mesh().unwrap().vertices {
        assert!(grid.has_triangle_within(Vec3::from(vertex.position).as_dvec3(), error + 1e-6), "{vertex:?}");
    }
}

#[test]
fn simplified_meshes_have_no_self_intersections() {
    let mut cave = generate_cave(
        "preset = 'game'
        boundary = 'open'
        pins.entrances = [{ position = [-32, 4, -10] }, { position = [32, -6, 12], spring = true }]
        pins.passages = [{ points = [[-32, 4, -10], [-20, 3, -14], [-12, 1, -16]], width = 3, height = 2.5 }]
        pins.chambers = [{ position = [12, -4, 12], radius = 6, height = 7 }]
        pins.keep_out = [{ min = [-8, -13, -6], max = [2, 13, 4] }]
        export = { lods = 4, shell = true, texture = false, colors = false }",
    );
    let glb = export_glb(&cave);
    for name in ["collider-colonly", "shell", "cave_LOD1", "cave_LOD2", "cave_LOD3", "cave_LOD4"] {
        let triangles = read_triangles(&glb, name, "");
        assert!(!triangles.is_empty(), "{name}");
        assert_eq!(count_crossing_edges(&triangles), 0, "{name}");
    }
    let mut export = cave.recipe().export;
    export.lods = 0;
    export.shell = false;
    export.triangles = 3000;
    cave.set_export(export).unwrap();
    let glb = export_glb(&cave);
    let [rock, water, decor] = ["cave", "water", "decor"].map(|prefix| read_triangles(&glb, prefix, ""));
    let triangle_count = rock.len() + water.len() + decor.len();
    assert!((2900..=3000).contains(&triangle_count), "{triangle_count}");
    assert_eq!(count_crossing_edges(&rock), 0);
}

#[test]
fn water_and_decor_meet_the_exported_rock() {
    let mut cave = generate_cave("preset = 'game'\nsize = [32, 13, 25]\nexport.triangles = 1500");
    assert_water_and_decor_meet_rock(&export_glb(&cave), "");
    let mut export = cave.recipe().export;
    export.triangles = 0;
    export.lods = 3;
    export.chunks = true;
    cave.set_export(export).unwrap();
    let glb = export_glb(&cave);
    for level in 0..=3 {
        assert_water_and_decor_meet_rock(&glb, &format!("_LOD{level}"));
    }
}
