//! The command line, and the files that it writes.

use std::fs;

use speleo::{Preset, Recipe};

use crate::support::{
    assert_command_fails, create_command, list_file_names, parse_report, run_command, run_successfully,
};

/// Record sizes of binary STL, and of the PLY properties that are written.
const STL_HEADER_BYTES: usize = 84;
const STL_FACET_BYTES: usize = 50;
const PLY_VERTEX_BYTES: usize = 24;
const PLY_FACE_BYTES: usize = 14;

/// The arguments of each OBJ statement that starts with `prefix`.
fn find_obj_statements<'a>(obj: &'a str, prefix: &str) -> Vec<&'a str> {
    obj.lines().filter_map(|line| line.strip_prefix(prefix)).collect()
}

#[test]
fn all_formats_contain_the_same_cave() {
    let directory = tempfile::tempdir().unwrap();
    let arguments = "cave --preset plain --seed 4 --set style=Tunnels --json -o a.GLB -o a.obj -o a.ply -o a.stl -o a.json -o é.toml";
    let report = parse_report(&run_command(&directory, arguments));
    let read_file = |name: &str| fs::read(directory.path().join(name)).unwrap();
    let triangle_count = report["triangles"].as_u64().unwrap() as usize;
    // Regression range.
    assert!(report["backend"] == "gpu" && triangle_count > 1000);
    assert!(
        ["startup", "plan", "field", "mesh"]
            .iter()
            .all(|stage| report["timings_ms"][stage].as_f64().unwrap() > 0.0)
    );
    assert_eq!(report["processes"]["scallops"]["reason"], "strength is 0");

    let recipe = Recipe::open(directory.path().join("é.toml"), None).unwrap();
    assert_eq!((recipe.preset, recipe.seed, recipe.style.name()), (Preset::Plain, 4, "tunnels"));

    let glb = gltf::Gltf::from_slice(&read_file("a.GLB")).unwrap();
    let primitive = glb.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| glb.blob.as_deref());
    let positions: Vec<_> = reader.read_positions().unwrap().collect();
    let indices: Vec<_> = reader.read_indices().unwrap().into_u32().collect();
    assert_eq!((primitive.material().name(), indices.len()), (Some("walls"), 3 * triangle_count));
    let extras: serde_json::Value =
        serde_json::from_str(glb.as_json().asset.extras.as_ref().unwrap().get()).unwrap();
    assert_eq!(extras["speleo"]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(Recipe::from_toml(extras["speleo"]["recipe"].as_str().unwrap()).unwrap(), recipe);

    // The last corner of the last triangle is the same point in each file.
    let expected_position: [f32; 3] = positions[*indices.last().unwrap() as usize];
    let obj = String::from_utf8(read_file("a.obj")).unwrap();
    let obj_vertices = find_obj_statements(&obj, "v ");
    let last_face = find_obj_statements(&obj, "f ")[triangle_count - 1];
    let vertex_number: usize = last_face.rsplit('/').next().unwrap().parse().unwrap();
    assert_eq!(obj_vertices[vertex_number - 1], expected_position.map(|metres| metres.to_string()).join(" "));

    // An STL facet ends with the last corner (12 bytes) and an attribute count (2 bytes).
    let stl = read_file("a.stl");
    assert_eq!(stl.len(), STL_HEADER_BYTES + STL_FACET_BYTES * triangle_count);
    assert_eq!(bytemuck::pod_read_unaligned::<[f32; 3]>(&stl[stl.len() - 14..][..12]), expected_position);

    // A PLY face ends with the last index (4 bytes) and the group (1 byte).
    let ply = read_file("a.ply");
    let (header, body) =
        ply.split_at(ply.len() - PLY_VERTEX_BYTES * obj_vertices.len() - PLY_FACE_BYTES * triangle_count);
    assert!(header.ends_with(b"end_header\n"));
    let vertex_index: u32 = bytemuck::pod_read_unaligned(&body[body.len() - 5..][..4]);
    let vertex = &body[PLY_VERTEX_BYTES * vertex_index as usize..];
    assert_eq!(bytemuck::pod_read_unaligned::<[f32; 3]>(&vertex[..12]), expected_position);

    let level: serde_json::Value = serde_json::from_slice(&read_file("a.json")).unwrap();
    let stations = level["stations"].as_array().unwrap();
    assert!(stations.iter().all(|station| station["position"][2].is_f64()
        && station["width"].is_f64()
        && station["height"].is_f64()));
    let is_station = |index: &serde_json::Value| index.as_u64().unwrap() < stations.len() as u64;
    assert!(
        level["legs"]
            .as_array()
            .unwrap()
            .iter()
            .all(|leg| is_station(&leg["from"]) && is_station(&leg["to"]) && leg["discharge"].is_f64())
    );
    assert_eq!(level["portals"].as_array().unwrap().len(), 2);
}

#[test]
fn saved_recipe_regenerates_an_identical_glb() {
    let directory = tempfile::tempdir().unwrap();
    for arguments in
        ["cave --preset game --set size=[30,16,24] --json -o a.glb -o a.toml", "cave a.toml --json -o b.glb"]
    {
        parse_report(&run_command(&directory, arguments));
    }
    assert!(
        fs::read(directory.path().join("a.glb")).unwrap()
            == fs::read(directory.path().join("b.glb")).unwrap()
    );
}

#[test]
fn invalid_input_prints_one_error_and_modifies_no_file() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("kept.glb"), "kept").unwrap();
    fs::write(directory.path().join("typo.toml"), "seed = 2\nstlye = \"mixed\"\n").unwrap();
    fs::create_dir(directory.path().join("directory.obj")).unwrap();
    for (arguments, expected) in [
        ("typo.toml", "typo.toml: line 2: unknown key `stlye`; the nearest is `style`"),
        ("absent.toml", "absent.toml: "),
        ("--set relief.strength=2", "`relief.strength` cannot be 2: it must be a number from 0 to 1"),
        ("--set voxel_size=NaN", "`voxel_size` cannot be"),
        ("--set relief.strength", "KEY=VALUE"),
        ("--seed -1", "`seed` cannot be -1"),
        ("--preset huge", "one of showcase, lab, game, system, plain"),
        ("--preset system --set voxel_size=0.03", "too large"),
        ("--preset plain --set edits=[{shape='box',add=true,size=[64,64,64]}]", "leave no wall"),
        ("--preset game --set population.budget=0.1", "`population.monsters` cannot be"),
        ("-o missing/cave.obj", "missing/cave.obj: "),
        ("-o directory.obj", "directory.obj: "),
        ("-o cave.fbx", "one of .glb"),
    ] {
        let message = assert_command_fails(&directory, &format!("cave -o kept.glb {arguments}"), expected);
        assert_eq!(message.lines().count(), 1, "{arguments}: {message}");
        assert_eq!(fs::read(directory.path().join("kept.glb")).unwrap(), b"kept");
        assert_eq!(list_file_names(&directory), ["directory.obj", "kept.glb", "typo.toml"]);
    }
}

#[test]
fn missing_adapter_falls_back_to_the_cpu_and_reports_it() {
    let directory = tempfile::tempdir().unwrap();
    // The GL backend is not compiled in, so wgpu finds no adapter.
    let run_without_adapter =
        |arguments: &str| create_command(&directory, arguments).env("WGPU_BACKEND", "gl").output().unwrap();
    let output = run_without_adapter("cave --preset plain --json -o a.glb");
    assert_eq!(parse_report(&output)["backend"], "cpu");
    assert!(String::from_utf8(output.stderr).unwrap().contains("there is no graphics adapter"));
    for arguments in ["cave --preset plain --backend gpu -o b.glb", "cave --preset plain -o b.glb -o b.png"] {
        let output = run_without_adapter(arguments);
        assert!(
            !output.status.success()
                && String::from_utf8(output.stderr).unwrap().contains("mesa-vulkan-drivers")
        );
    }
    let output = run_without_adapter("cave --preset engine --set size=[24,14,24] -o c.glb");
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && message.contains("baking needs an adapter"), "{message}");
    assert!(run_without_adapter("cave --preset game --set size=[24,14,24] -o a.glb").status.success());
    assert_eq!(list_file_names(&directory), ["a.glb"]);
}

#[cfg(target_os = "linux")]
#[test]
fn insufficient_memory_is_reported_as_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let script =
        "ulimit -v 2000000; exec \"$0\" cave --backend cpu --preset system --set voxel_size=0.125 -o a.glb";
    let mut command = std::process::Command::new("sh");
    command.current_dir(directory.path()).env("RAYON_NUM_THREADS", "2").args([
        "-c",
        script,
        crate::support::EXECUTABLE,
    ]);
    let output = command.output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8(output.stderr).unwrap().contains("memory is not free")
    );
    assert!(list_file_names(&directory).is_empty());
}

#[cfg(unix)]
#[test]
fn replacing_a_file_preserves_symlinks_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = tempfile::tempdir().unwrap();
    let target = directory.path().join("real.toml");
    fs::write(&target, "").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, directory.path().join("link.toml")).unwrap();
    symlink("new.toml", directory.path().join("dangling.toml")).unwrap();
    parse_report(&run_command(
        &directory,
        "cave --preset plain --backend cpu --json -o link.toml -o dangling.toml",
    ));
    assert_eq!(Recipe::open(&target, None).unwrap(), Recipe::preset(Preset::Plain));
    assert!(
        directory.path().join("new.toml").is_file() && directory.path().join("dangling.toml").is_symlink()
    );
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn help_has_examples_and_completions_list_options() {
    for command in ["cave", "layers", "cavern", "check", "params", "completions"] {
        let help = String::from_utf8(run_command(".", &format!("{command} --help")).stdout).unwrap();
        assert!(help.contains(&format!("Examples:\n  speleo {command} ")));
    }
    for shell in ["bash", "Zsh", "fish", "powershell", "elvish"] {
        let script = String::from_utf8(run_command(".", &format!("completions {shell}")).stdout).unwrap();
        assert!(script.contains("viewpoint"), "{shell}");
    }
}

#[test]
fn textures_command_writes_png_files() {
    let directory = tempfile::tempdir().unwrap();
    assert_command_fails(&directory, "textures missing", "missing");
    run_successfully(&directory, "textures");
    let names = list_file_names(&directory);
    assert_eq!(names.len(), speleo::formats::Texture::ALL.len());
    for name in ["rock_color.png", "rock_normal.png", "scallop_normal.png", "calcite_roughness.png"] {
        assert!(image::open(directory.path().join(name)).is_ok(), "{name}: {names:?}");
    }
    assert_eq!(image::image_dimensions(directory.path().join("scallop_normal.png")).unwrap(), (512, 512));
}
