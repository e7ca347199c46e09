//! Golden hashes of the blueprint, the CPU mesh, the water and the decor.
//!
//! A stored recipe must keep making the same cave. A hash changes only together with a changelog entry.

use bytemuck::{Pod, cast_slice};

use crate::{Backend, Blueprint, Generator, Mesh, Recipe};

/// FNV-1a, which is stable across Rust releases, unlike the standard hasher.
struct Fnv1a(u64);

impl Fnv1a {
    fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    fn update<T: Pod>(self, values: &[T]) -> Self {
        let bytes: &[u8] = cast_slice(values);
        Self(bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }

    fn to_hex(&self) -> String {
        format!("{:016x}", self.0)
    }
}

fn hash_blueprint(blueprint: &Blueprint) -> String {
    let inputs = &blueprint.inputs;
    Fnv1a::new()
        .update(&inputs.shapes)
        .update(&inputs.sources)
        .update(&inputs.deposits.solids)
        .update(&inputs.deposits.anchor_rays)
        .update(&inputs.deposits.brick_solids)
        .update(&inputs.edits.brushes)
        .update(&inputs.corridor_segments)
        .update(&inputs.anchor_cells)
        .update(&inputs.final_bricks.coordinates)
        .update(&inputs.work.tasks)
        .update(&inputs.work.members)
        .to_hex()
}

fn hash_meshes(meshes: &[&Mesh]) -> String {
    meshes
        .iter()
        .fold(Fnv1a::new(), |hash, mesh| hash.update(&mesh.vertices).update(&mesh.triangles))
        .to_hex()
}

/// The hashes of the blueprint, of the rock mesh, and of the water and decor. The cave is not repaired.
fn hash_cave(toml: &str) -> [String; 3] {
    let blueprint = Blueprint::new(&Recipe::from_toml(toml).unwrap()).unwrap();
    let cave = Generator::new(Backend::Cpu).unwrap().build(blueprint).unwrap();
    [
        hash_blueprint(cave.blueprint()),
        hash_meshes(&[cave.mesh().unwrap()]),
        hash_meshes(&[cave.water().unwrap(), cave.decor().unwrap()]),
    ]
}

const PLAIN: &str = "preset = 'plain'\nseed = 3";
const PLAYABLE: &str = "preset = 'game'\nseed = 5";
const SUPERSAMPLED: &str = "preset = 'lab'\nseed = 7\nvoxel_size = 0.25\nstyle = 'labyrinth'";
const ENDLESS: &str = "preset = 'game'\nplayable = false\nseed = 9\nsize = [32, 16, 32]\nboundary = 'endless'\nregion = [1, 0, -2]";
const PINNED_AND_EDITED: &str = "
    preset = 'game'
    seed = 11
    size = [40, 16, 32]
    style = 'tunnels'
    pins.chambers = [{ position = [5, -1, 0], radius = 6, height = 6 }]
    edits = [{ shape = 'box', add = true, position = [7, -3, 0], size = [1, 2, 2] }]";

#[test]
fn recipes_generate_the_released_caves() {
    let hashes = [PLAIN, PLAYABLE, SUPERSAMPLED, ENDLESS, PINNED_AND_EDITED].map(hash_cave);
    assert_eq!(
        hashes,
        [
            ["3fed2b31c760ba12", "738ec02f427916e3", "cbf29ce484222325"],
            ["d5f6ac6172e0470e", "fce0a24146c7f973", "8d2353760df59b40"],
            ["4563cd75cb08875e", "3a41be2f9395fd3e", "425c51b9b6978667"],
            ["de26cc7e61e2e1a0", "158437ad909bcf2e", "5d9cef3928814ffd"],
            ["a4e36d1d08ce79ee", "e68990fbd2d97a56", "c5df603df547d97b"]
        ]
    );
}
