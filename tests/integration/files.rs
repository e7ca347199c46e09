//! Writing files loses no data, leaves no temporary file and leaks no private path or coordinate.

use std::{fs, path::Path};

use speleo::{
    Backend, Generator, Recipe,
    tiles::{CavernRecipe, CavernStep, LayersRecipe, TileRecipe},
};

use crate::support::{list_file_names, run_successfully};

const SMALL_CAVE: &str = "--preset plain --backend cpu --set voxel_size=1";
const SURVEY: &[u8] = include_bytes!("../surveys/pot-v8.3d");

fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[cfg(unix)]
#[test]
fn colliding_outputs_are_refused_and_no_file_changes() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    let files = [("level.toml", "kind = 'cavern'"), ("cave.toml", "seed = 2"), ("survey.3d", "not parsed")];
    for (name, contents) in files {
        fs::write(root.join(name), contents).unwrap();
    }
    for (link, target) in [
        ("survey.glb", "survey.3d"),
        ("recipe.json", "cave.toml"),
        ("level.png", "level.toml"),
        ("first.json", "second.json"),
        ("second.json", "new.txt"),
        ("material.stl", "new.mtl"),
        ("here", "."),
        ("rock_color.png", "rock_normal.png"),
    ] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    let expected_names = list_file_names(root);
    for (arguments, expected) in [
        ("cave --set map=level.toml -o level.toml", "same file as the `map` input"),
        ("cave --set map=here/level.toml -o level.png", "same file as the `map` input"),
        ("cave --set survey=survey.3d -o survey.glb", "same file as the `survey` input"),
        ("cave cave.toml -o recipe.json", "same file as the `RECIPE` input cave.toml"),
        ("cavern level.toml -o level.png", "same file as the `RECIPE` input level.toml"),
        #[cfg(feature = "viewer")]
        ("view level.toml --screenshot level.png", "same file as the `RECIPE` input level.toml"),
        ("cave -o new.glb -o here/new.glb", "same file as the output new.glb"),
        ("cave -o new.obj -o material.stl", "same file as new.mtl"),
        ("cavern -o z.tmj -o z.tileset.png", "same file as z.tileset.png, which is written with"),
        ("layers -o z.tileset.png -o z.tmx", "same file as the output z.tileset.png"),
        ("layers -o first.json -o new.txt", "same file as the output first.json"),
        ("textures", "same file as the output"),
        ("cave -o new.glb -o level.toml", "not a valid cave recipe"),
        ("layers -o new.txt -o level.toml", "not a valid layers recipe"),
        ("cavern -o cave.toml", "without `kind`, it is a cave recipe"),
    ] {
        crate::support::assert_command_fails(root, arguments, expected);
        assert_eq!(list_file_names(root), expected_names, "{arguments}");
        assert!(
            files.iter().all(|(name, contents)| fs::read_to_string(root.join(name)).unwrap() == *contents)
        );
    }
}

#[test]
fn the_library_does_not_save_over_an_input() {
    let directory = tempfile::tempdir().unwrap();
    let mut recipe = Recipe::from_toml("preset = 'plain'\nvoxel_size = 1").unwrap();
    recipe.survey = directory.path().join("survey.stl");
    fs::write(&recipe.survey, SURVEY).unwrap();
    let cave = Generator::new(Backend::Cpu).unwrap().generate(&recipe).unwrap();
    assert!(cave.save(&recipe.survey).unwrap_err().to_string().contains("the `survey` input"));
    assert_eq!(fs::read(&recipe.survey).unwrap(), SURVEY);
    recipe.map = directory.path().join("level.toml");
    assert!(recipe.save(&recipe.map).unwrap_err().to_string().contains("the `map` input"));
}

#[test]
fn each_command_updates_its_recipe_in_place() {
    let directory = tempfile::tempdir().unwrap();
    for (kind, keys) in
        [("cave", "preset = 'plain'\nvoxel_size = 1"), ("layers", "width = 300"), ("cavern", "")]
    {
        let path = directory.path().join(kind).with_extension("toml");
        let format_recipe =
            |seed| format!("# Level one\nkind = '{kind}'\nseed = {seed} # reviewed\n{keys}\n");
        fs::write(&path, format_recipe(1)).unwrap();
        run_successfully(
            directory.path(),
            &format!("{kind} {kind}.toml --backend cpu --seed 2 -o {kind}.toml"),
        );
        assert_eq!(fs::read_to_string(path).unwrap(), format_recipe(2));
    }
}

#[test]
fn a_map_recipe_without_a_kind_gains_one_when_it_is_saved_over_itself() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.toml");
    fs::write(&path, "seed = 2\n").unwrap();
    run_successfully(directory.path(), "cavern a.toml -o a.toml");
    assert_eq!(fs::read_to_string(path).unwrap(), "seed = 2\nkind = \"cavern\"\n");
}

#[test]
fn a_modified_tileset_is_kept_and_a_generated_one_follows_the_style() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("z.tileset.png");
    let export = |style: &str| {
        let text =
            run_successfully(directory.path(), &format!("cavern --set style={style} -o z.tmj -o z.tmx"));
        (image::open(&path).unwrap().into_rgba8(), text.contains("kept z.tileset.png"))
    };
    let (ashen, _) = export("ashen");
    let (mut grotto, is_kept) = export("grotto");
    assert!(ashen != grotto && !is_kept);
    grotto.put_pixel(3, 3, [255, 0, 255, 255].into());
    grotto.save(&path).unwrap();
    assert!(export("ashen") == (grotto, true));
    assert_eq!(read_json(&directory.path().join("z.tmj"))["tiledversion"], "1.10.0");
    assert!(fs::read_to_string(directory.path().join("z.tmx")).unwrap().contains(" tiledversion=\"1.10.0\""));
}

#[test]
fn an_obj_has_a_library_with_each_material_and_an_existing_library_is_kept() {
    let directory = tempfile::tempdir().unwrap();
    let mut recipe = Recipe::from_toml("preset = 'plain'\nvoxel_size = 1").unwrap();
    recipe.seed = 2;
    let cave = Generator::new(Backend::Cpu).unwrap().generate(&recipe).unwrap();
    let path = directory.path().join("my cave.obj");
    let library = directory.path().join("my_cave.mtl");
    cave.save(&path).unwrap();
    let obj = fs::read_to_string(&path).unwrap();
    let statements: Vec<_> = obj.lines().filter(|line| line.contains("mtl")).collect();
    assert_eq!(statements, ["mtllib my_cave.mtl", "usemtl walls"]);
    let materials = fs::read_to_string(&library).unwrap();
    assert!(
        speleo::Group::ALL.iter().all(|group| materials.contains(&format!("newmtl {}\nKd ", group.name())))
    );
    fs::write(&library, "newmtl walls").unwrap();
    cave.save(&path).unwrap();
    assert_eq!(fs::read_to_string(&library).unwrap(), "newmtl walls");
    let mut stream = Vec::new();
    cave.write(speleo::formats::Format::Obj, &mut stream).unwrap();
    assert!(!String::from_utf8(stream).unwrap().contains("mtl"));
}

#[test]
fn exports_have_no_input_directory_and_no_map_coordinates() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    fs::create_dir(root.join("confidential")).unwrap();
    fs::write(root.join("confidential/pot.3d"), SURVEY).unwrap();
    fs::write(root.join("confidential/den.toml"), include_bytes!("../maps/den.toml")).unwrap();
    for (key, name) in [("map", "den.toml"), ("survey", "pot.3d")] {
        let outputs = "-o a.glb -o a.json -o a.obj -o a.ply -o a.stl -o a.toml";
        let report = run_successfully(
            root,
            &format!("cave {SMALL_CAVE} --set {key}=confidential/{name} --json {outputs}"),
        );
        let exports = ["a.glb", "a.json", "a.obj", "a.mtl", "a.ply", "a.stl"]
            .map(|name| String::from_utf8_lossy(&fs::read(root.join(name)).unwrap()).into_owned());
        for text in exports.iter().chain([&report]) {
            assert!(
                !text.contains("confidential") && !text.contains("4512646.") && !text.contains("5412348.")
            );
        }
        assert!(exports[..2].iter().all(|text| text.contains(&format!("{key} = \\\"{name}\\\""))));
        let saved = fs::read_to_string(root.join("a.toml")).unwrap();
        assert!(saved.contains(&format!("{key} = \"confidential/{name}\"")));
    }
    let survey = &read_json(&root.join("a.json"))["survey"];
    assert!(survey["pieces"] == 2 && survey.get("origin").is_none());
    run_successfully(root, "cave a.toml --backend cpu --set export.georeference=true -o b.json");
    let expected = serde_json::json!([4_512_646.0, 5_412_348.0, 1492.0]);
    assert_eq!(read_json(&root.join("b.json"))["survey"]["origin"], expected);

    let cave =
        Generator::new(Backend::Cpu).unwrap().generate(&Recipe::open(root.join("a.toml"), None).unwrap());
    let mut stream = Vec::new();
    cave.unwrap().write(speleo::formats::Format::Json, &mut stream).unwrap();
    assert!(!String::from_utf8(stream).unwrap().contains("confidential"));
}

#[test]
fn a_recipe_saved_with_until_gives_the_map_that_was_written_with_it() {
    let directory = tempfile::tempdir().unwrap();
    let read_file = |name: &str| fs::read_to_string(directory.path().join(name)).unwrap();
    for (kind, step, last_step) in [("cavern", "sow", "flood"), ("layers", "roof", "connect")] {
        for arguments in [
            format!("{kind} --preset level --until {step} -o a.txt -o {kind}.toml -o {kind}.json"),
            format!("{kind} {kind}.toml -o b.txt"),
            format!("{kind} {kind}.toml --until {last_step} -o finished.txt"),
        ] {
            run_successfully(directory.path(), &arguments);
        }
        assert!(
            read_file("a.txt") == read_file("b.txt") && read_file("a.txt") != read_file("finished.txt"),
            "{kind}"
        );
        let embedded = &read_json(&directory.path().join(kind).with_extension("json"))["recipe"];
        assert_eq!(*embedded, read_file(&format!("{kind}.toml")));
    }
    let cavern = CavernRecipe::default().generate_until(CavernStep::Smooth).unwrap();
    assert!(CavernRecipe::from_toml(&cavern.recipe_toml()).unwrap().generate().unwrap() == cavern);
    let world = LayersRecipe::from_toml("preset = 'level'").unwrap();
    let world = world.generate_until(speleo::tiles::LayersStep::Slope).unwrap();
    assert!(LayersRecipe::from_toml(&world.recipe_toml()).unwrap().generate().unwrap() == world);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_while_writing_leaves_no_file_and_an_ignored_signal_stays_ignored() {
    use std::{
        os::unix::process::ExitStatusExt,
        process::{Command, Stdio},
    };
    const OUTPUT_COUNT: usize = 200;
    // Nothing is committed until the last output is written, which is long after the third.
    let outputs: String = (0..OUTPUT_COUNT).map(|index| format!(" -o {index}.obj")).collect();
    let [hangup, interrupt, quit, abort, kill, terminate] = [1, 2, 3, 6, 9, 15];
    let fatal = [hangup, interrupt, quit, abort, kill, terminate].map(|signal| ("--default-signal", signal));
    for (disposition, signal) in fatal.into_iter().chain([("--ignore-signal=HUP", hangup)]) {
        let directory = tempfile::tempdir().unwrap();
        let script = format!("ulimit -c 0; exec env {disposition} \"$0\" cave {SMALL_CAVE}{outputs}");
        let mut command = Command::new("sh");
        command.current_dir(&directory).args(["-c", &script, crate::support::EXECUTABLE]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let descriptors = format!("/proc/{}/fd", child.id());
        let count_open_outputs = || {
            let links = fs::read_dir(&descriptors).into_iter().flatten().flatten();
            links
                .filter(|link| link.path().read_link().is_ok_and(|path| path.starts_with(&directory)))
                .count()
        };
        while count_open_outputs() < 3 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        let expected =
            if disposition == "--default-signal" { (Some(signal), 0) } else { (None, 2 * OUTPUT_COUNT) };
        assert_eq!((child.wait().unwrap().signal(), list_file_names(directory.path()).len()), expected);
    }
}
