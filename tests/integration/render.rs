//! PNG output from the command line.

use image::{RgbaImage, imageops::crop_imm};

use crate::support::{assert_command_fails, list_file_names, run_successfully};

/// The size of each image, the gap between the images of a sheet, and the rows that a label may cover, in pixels.
const WIDTH: u32 = 160;
const HEIGHT: u32 = 90;
const SHEET_GAP: u32 = 4;
const LABEL_HEIGHT: u32 = 30;

fn render_image(options: &str) -> RgbaImage {
    let directory = tempfile::tempdir().unwrap();
    run_successfully(
        &directory,
        &format!("cave --preset plain -o a.png --size {WIDTH}x{HEIGHT} --samples 1 {options}"),
    );
    image::open(directory.path().join("a.png")).unwrap().into()
}

/// One image of a sheet, without its label.
fn crop_tile(sheet: &RgbaImage, column: u32, row: u32) -> RgbaImage {
    let left = (WIDTH + SHEET_GAP) * column;
    let top = (HEIGHT + SHEET_GAP) * row + LABEL_HEIGHT;
    crop_imm(sheet, left, top, WIDTH, HEIGHT - LABEL_HEIGHT).to_image()
}

#[test]
fn sheet_tiles_match_single_images_of_each_seed_or_camera() {
    let seed_sheet = render_image("--view plan --seeds 3..6");
    assert_eq!(seed_sheet.dimensions(), (2 * WIDTH + SHEET_GAP, 2 * HEIGHT + SHEET_GAP));
    assert_eq!(crop_tile(&seed_sheet, 0, 1), crop_tile(&render_image("--view plan --seeds 5..6"), 0, 0));
    assert_ne!(crop_tile(&seed_sheet, 0, 0), crop_tile(&seed_sheet, 1, 0));
    let camera_sheet = render_image("--cameras 2");
    assert_eq!(crop_tile(&camera_sheet, 1, 0), crop_tile(&render_image("--viewpoint 2"), 0, 0));
    assert_ne!(crop_tile(&camera_sheet, 0, 0), crop_tile(&camera_sheet, 1, 0));
}

/// The columns of the pixels whose colour satisfies `predicate`.
fn find_columns(image: &RgbaImage, predicate: impl Fn([u8; 4]) -> bool) -> Vec<u32> {
    image.enumerate_pixels().filter(|(.., pixel)| predicate(pixel.0)).map(|(column, ..)| column).collect()
}

#[test]
fn plans_show_entrances_water_and_names_at_one_scale() {
    let directory = tempfile::tempdir().unwrap();
    let render_plan = |chamber: &str, seed: u32| {
        let recipe = format!(
            "preset = 'plain'\nsize = [60, 16, 40]\nvoxel_size = 0.5\nlayout.density = 0.1\nwater.strength = 1
            pins.entrances = [{{ position = [-30, 0, 0] }}]
            pins.chambers = [{{ position = [0, 0, 0], radius = 7, {chamber} }}]"
        );
        std::fs::write(directory.path().join("a.toml"), recipe).unwrap();
        let arguments = format!(
            "cave a.toml --view plan --seeds {seed}..{} --size 480x270 --samples 1 -o a.png",
            seed + 1
        );
        run_successfully(&directory, &arguments);
        RgbaImage::from(image::open(directory.path().join("a.png")).unwrap())
    };
    let is_arrow = |[red, green, blue, _]: [u8; 4]| red > 180 && green < 50 && blue < 50;
    let is_water = |[red, _, blue, _]: [u8; 4]| red < 60 && blue > 150;
    let is_name_outline = |pixel: [u8; 4]| pixel == [255; 4];
    let plain = render_plan("height = 4, floor = 'flat'", 1);
    let arrow = find_columns(&plain, is_arrow);
    assert!(arrow.len() > 20 && arrow.iter().all(|&column| column < 120), "{arrow:?}");
    // The entrance is pinned, so it is at the same pixels only if the scale and the centre are the same.
    assert_eq!(find_columns(&render_plan("height = 4", 2), is_arrow), arrow);
    let marked = render_plan("height = 4, water_depth = 1, name = 'Salle du lac étoilé'", 1);
    assert!(find_columns(&marked, is_water).len() > find_columns(&plain, is_water).len() + 200);
    assert!(find_columns(&marked, is_name_outline).len() > find_columns(&plain, is_name_outline).len() + 200);
}

#[test]
fn backends_render_matching_images_from_an_explicit_camera() {
    let options = "--view cutaway --look clay --camera -12,25,20 --target 0,0,0 --fov 40 --backend";
    let [gpu, cpu] = ["gpu", "cpu"].map(|backend| render_image(&format!("{options} {backend}")));
    let mismatch_count = gpu.iter().zip(cpu.iter()).filter(|(a, b)| a.abs_diff(**b) > 8).count();
    // Regression range: under 0.5% of the channels differ, and the image is not blank.
    assert!(
        mismatch_count < gpu.len() / 200 && gpu.pixels().filter(|pixel| pixel[0] > 90).count() > 200,
        "{mismatch_count}"
    );
}

#[test]
fn slice_offset_and_effect_options_change_the_image() {
    assert_ne!(render_image("--slice y=0"), render_image("--slice y=1"));
    let effect_image = render_image("--set relief.strength=1 --effect relief --view cutaway");
    // Regression range: the number of red overlay pixels.
    assert!(effect_image.pixels().filter(|pixel| pixel[0].saturating_sub(pixel[2]) > 60).count() > 100);
}

#[test]
fn invalid_options_are_reported_and_no_file_is_written() {
    let directory = tempfile::tempdir().unwrap();
    for (options, expected) in [
        ("--size 9000x100", "16 to 4096"),
        ("--size big", "such as 1280x720"),
        ("--samples 0", "`samples` cannot be 0"),
        ("--camera 1,2 --target 0,0,0", "three numbers"),
        ("--camera nan,2,3 --target 0,0,0", "`camera` cannot be"),
        ("--camera 1,2,3 --target 1,2,3", "`target` cannot be"),
        ("--fov 200", "10 to 120"),
        ("--exposure 9", "-4 to 4"),
        ("--seeds 5..5", "the smaller first"),
        ("--seeds 0..4000000000", "1 to 64 pictures"),
        ("--seeds 0..64 --size 4096x4096", "too large"),
        ("--seeds 0..4 -o a.glb", "every output is a .png"),
        ("--effect rain", "scallops"),
        ("--slice w=3", "x, y or z"),
    ] {
        assert_command_fails(&directory, &format!("cave --preset plain -o a.png {options}"), expected);
    }
    assert!(list_file_names(&directory).is_empty());
}
