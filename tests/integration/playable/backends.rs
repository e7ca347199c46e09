//! A server on the CPU backend and a client on the GPU backend get the same level.

use serde_json::Value;
use speleo::{Backend, Generator, glam::Vec3};

use super::{SMALL_CAVE, generate_cave, get_array, parse_level, parse_vec3};

/// In metres.
const MAX_DISTANCE: f32 = 0.05;

/// The entrance, each route's end, and each monster, labelled with what is there.
fn list_positions(level: &Value) -> Vec<(String, Vec3)> {
    let destinations = get_array(&level["destinations"]).iter().zip(get_array(&level["routes"]));
    let route_ends = destinations.map(|(destination, route)| {
        (format!("{} {}", destination["kind"], destination["index"]), get_array(route).last().unwrap())
    });
    let monsters = get_array(&level["packs"]).iter().enumerate().flat_map(|(index, pack)| {
        let label = move |member: &Value| format!("{} of pack {index} in {}", member["name"], pack["zone"]);
        get_array(&pack["members"]).iter().map(move |member| (label(member), &member["position"]))
    });
    let positions =
        [("entrance".to_owned(), &level["entrance"])].into_iter().chain(route_ends).chain(monsters);
    positions.map(|(label, position)| (label, parse_vec3(position))).collect()
}

#[test]
fn packs_and_destinations_agree_between_backends_and_colliders() {
    let mut generators = [Backend::Cpu, Backend::Gpu].map(|backend| Generator::new(backend).unwrap());
    for seed in 1..=3 {
        let settings = format!("{SMALL_CAVE} packs.density=4 packs.spacing=4 seed={seed}");
        let [server, mut client] = generators.each_mut().map(|generator| generate_cave(generator, &settings));
        let expected = list_positions(&parse_level(&server));
        assert!(expected.len() > 8, "seed {seed}: {expected:?}");
        // A slightly lower error bound changes every triangle of the collider.
        for collider_error in [0.05, 0.049, 0.045] {
            let mut export = client.recipe().export;
            export.collider_error = collider_error;
            client.set_export(export).unwrap();
            let actual = list_positions(&parse_level(&client));
            assert_eq!(actual.len(), expected.len(), "seed {seed}");
            for (actual, expected) in actual.iter().zip(&expected) {
                let is_same = actual.0 == expected.0 && actual.1.distance(expected.1) < MAX_DISTANCE;
                assert!(is_same, "seed {seed}, error {collider_error}: {actual:?} and {expected:?}");
            }
        }
    }
}
