//! The subcommands for tile maps.

use std::fs;

use crate::support::{assert_command_fails, list_file_names, parse_report, run_command, run_successfully};

#[test]
fn part_of_a_saved_recipe_matches_a_crop_of_the_full_map() {
    let directory = tempfile::tempdir().unwrap();
    let read_file = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    let arguments = "layers --seed 5 --set width=300 --set height=200 --json -o a.txt -o a.toml -o a.PNG";
    assert_eq!(parse_report(&run_command(&directory, arguments))["width"], 300);

    // The part crosses the seam: it has columns 280..300 and 0..40.
    run_successfully(&directory, "layers a.toml --part -20,50,60,100 -o b.txt");
    let full_map = read_file("a.txt");
    let expected: String =
        full_map.lines().skip(50).take(100).map(|row| format!("{}{}\n", &row[280..], &row[..40])).collect();
    assert_eq!(read_file("b.txt"), expected);

    // Liquid (`~`) and packs (`P`) are added by later steps.
    run_successfully(&directory, "cavern --until Sow -o c.txt");
    assert!(!read_file("c.txt").contains(['~', 'P']));
}

#[test]
fn invalid_input_is_reported_and_no_file_is_written() {
    let directory = tempfile::tempdir().unwrap();
    for (arguments, expected) in [
        ("cavern --set width=30 -o a.txt", "need a `width` of"),
        ("cavern --until roof -o a.txt", "one of route, sow"),
        ("cavern -o a.txt -o a.obj", "one of .glb"),
        ("layers --seeds 1..4 -o a.txt", "`--seeds`"),
        ("layers --part 0,990,64,64 -o a.txt", "rows 0 to 999"),
        ("check cavern --set height=5 --seeds 0..9", "`height` of"),
    ] {
        assert_command_fails(&directory, arguments, expected);
    }
    assert!(list_file_names(&directory).is_empty());
}

#[test]
fn check_counts_seeds_and_fails_if_any_seed_fails() {
    let report = parse_report(&run_command(".", "check cavern --set style=grotto --seeds 3..23 --json"));
    assert!(report["checked"] == 20 && report["failed"] == 0);
    // Without layers, the map is solid rock.
    assert_command_fails(
        ".",
        "check layers --preset level --set layers=[] --seeds 0..2",
        "2 of 2 seeds failed",
    );
}
