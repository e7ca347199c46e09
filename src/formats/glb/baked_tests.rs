//! Materials as a stock glTF program sees them: files are read with the `gltf` crate, and shaded by glTF's rules.

use std::collections::BTreeMap;

use glam::{Mat3, Vec2, Vec3, Vec4};
use gltf::{Gltf, Primitive};
use image::RgbImage;

use super::tests::{CAVE, export_bytes, export_glb};
use crate::{
    Cave, Group, Vertex,
    appearance::decode_srgb,
    mesh::Triangle,
    recipe::PaletteName,
    render::{MaterialSampler, SurfaceSample},
};

const TEXEL_SIZE: f32 = 0.04;

fn decode_image(glb: &Gltf, texture: &gltf::Texture<'_>) -> RgbImage {
    let gltf::image::Source::View { view, .. } = texture.source().source() else {
        panic!("no embedded image")
    };
    image::load_from_memory(&glb.blob.as_ref().unwrap()[view.offset()..][..view.length()])
        .unwrap()
        .into_rgb8()
}

fn sample_image(image: &RgbImage, uv: Vec2) -> [u8; 3] {
    image::imageops::sample_bilinear(image, uv.x, uv.y).unwrap().0
}

fn find_primitives<'a>(glb: &'a Gltf, prefix: &'a str) -> impl Iterator<Item = Primitive<'a>> {
    glb.meshes()
        .filter(move |mesh| mesh.name().unwrap().starts_with(prefix))
        .flat_map(|mesh| mesh.primitives())
}

#[derive(Clone, Copy)]
struct Corner {
    position: Vec3,
    normal: Vec3,
    tangent: Vec4,
    uv: Vec2,
}

fn read_triangles(glb: &Gltf, primitive: &Primitive<'_>) -> Vec<[Corner; 3]> {
    let reader = primitive.reader(|_| glb.blob.as_deref());
    let vertices: Vec<Corner> = (reader.read_positions().unwrap().zip(reader.read_normals().unwrap()))
        .zip(reader.read_tangents().unwrap().zip(reader.read_tex_coords(0).unwrap().into_f32()))
        .map(|((position, normal), (tangent, uv))| Corner {
            position: position.into(),
            normal: normal.into(),
            tangent: tangent.into(),
            uv: uv.into(),
        })
        .collect();
    let corners: Vec<Corner> =
        reader.read_indices().unwrap().into_u32().map(|index| vertices[index as usize]).collect();
    corners.as_chunks().0.to_vec()
}

fn compute_median(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

#[test]
fn baked_colour_and_normals_match_the_viewer_material_on_the_full_mesh() {
    let glb = export_glb(
        &CAVE,
        &format!("bake=true texel_size={TEXEL_SIZE} triangles=16000 chunks=true chunk_size=32"),
    );
    let images: Vec<RgbImage> = glb.textures().map(|texture| decode_image(&glb, &texture)).collect();
    let mut triangles = Vec::new();
    for primitive in find_primitives(&glb, "cave") {
        let material = primitive.material();
        let color = material.pbr_metallic_roughness().base_color_texture().unwrap().texture().index();
        let maps = [&images[color], &images[material.normal_texture().unwrap().texture().index()]];
        triangles.extend(read_triangles(&glb, &primitive).into_iter().map(|corners| (corners, maps)));
    }
    let vertices: Vec<Vertex> = CAVE.mesh().unwrap().vertices.iter().copied().step_by(61).collect();
    let surfaces: Vec<_> = vertices
        .iter()
        .map(|&vertex| SurfaceSample { vertex, footprint: crate::bake::FOOTPRINT_PER_TEXEL * TEXEL_SIZE })
        .collect();
    let sampler = MaterialSampler::new(CAVE.gpu_mesh().unwrap().gpu(), CAVE.blueprint()).unwrap();
    let [mut color_errors, mut normal_errors, mut color_contrasts, mut unmapped_errors] =
        [const { Vec::new() }; 4];
    let mut previous_color = Vec3::ZERO;
    for (vertex, expected) in vertices.iter().zip(sampler.evaluate(&surfaces).unwrap()) {
        let position = Vec3::from(vertex.position);
        let find_nearest = |corners: &[Corner; 3]| {
            Triangle::new(corners.map(|corner| corner.position)).closest_point(position)
        };
        let nearby =
            triangles.iter().filter(|(corners, _)| corners[0].position.distance_squared(position) < 16.0);
        let (corners, [color_map, normal_map]) =
            nearby.min_by_key(|(corners, _)| find_nearest(corners).distance(position).to_bits()).unwrap();
        let [a, b, c] = corners.map(|corner| corner.position - find_nearest(corners));
        let areas = Vec3::new(b.cross(c).length(), c.cross(a).length(), a.cross(b).length());
        let interpolate = |get: fn(Corner) -> Vec3| {
            let [a, b, c] = corners.map(get);
            Mat3::from_cols(a, b, c) * areas / areas.element_sum()
        };
        let uv = interpolate(|corner| corner.uv.extend(0.0)).truncate();
        let normal = interpolate(|corner| corner.normal).normalize();
        let tangent = interpolate(|corner| corner.tangent.truncate()).normalize();
        let frame = Mat3::from_cols(tangent, normal.cross(tangent) * corners[0].tangent.w, normal);
        let shading_normal = frame * (Vec3::from(sample_image(normal_map, uv).map(f32::from)) / 127.5 - 1.0);
        let [color, expected_color] =
            [sample_image(color_map, uv), expected.color].map(|color| Vec3::from(color.map(f32::from)));
        color_errors.push((color - expected_color).abs().max_element());
        color_contrasts.push((previous_color - expected_color).abs().max_element());
        normal_errors.push(shading_normal.angle_between(expected.normal().into()).to_degrees());
        unmapped_errors.push(normal.angle_between(expected.normal().into()).to_degrees());
        previous_color = expected_color;
    }
    let outlier_count = normal_errors.iter().filter(|&&degrees| degrees > 30.0).count();
    let medians @ [color_error, normal_error, color_contrast, unmapped_error] =
        [color_errors, normal_errors, color_contrasts, unmapped_errors].map(compute_median);
    println!("{medians:?}, {outlier_count} of {} outliers", vertices.len());
    // Regression ranges, in sRGB bytes and in degrees. The contrast is the error of an unrelated point, and the unmapped
    // error is that of the simplified mesh alone.
    assert!(color_error < 6.0 && 3.0 * color_error < color_contrast, "{medians:?}");
    assert!(normal_error < 7.0 && 2.0 * normal_error < unmapped_error, "{medians:?}");
    assert!(30 * outlier_count < vertices.len(), "{outlier_count}");
}

#[test]
fn baked_levels_have_their_texel_size_and_one_atlas_for_each_node() {
    let glb = export_glb(&CAVE, "bake=true texel_size=0.15 triangles=9000 lods=1 lod_share=0.25");
    for (name, texel_size) in [("cave_LOD0", 0.15), ("cave_LOD1", 0.3)] {
        let (mut area, mut texel_count, mut maps) = (0.0, 0.0, Vec::new());
        for primitive in find_primitives(&glb, name) {
            let occlusion = primitive.material().occlusion_texture().unwrap();
            let size =
                decode_image(&glb, &primitive.material().normal_texture().unwrap().texture()).dimensions();
            assert!(size.0.is_power_of_two() && size.1.is_power_of_two() && occlusion.tex_coord() == 1);
            assert!(primitive.get(&gltf::Semantic::TexCoords(1)).is_some());
            maps.push(occlusion.texture().index());
            for [a, b, c] in read_triangles(&glb, &primitive) {
                assert!(a.uv.min_element() > 0.0 && a.uv.max_element() < 1.0);
                area += (b.position - a.position).cross(c.position - a.position).length();
                texel_count += (c.uv - a.uv).perp_dot(b.uv - a.uv) * (size.0 * size.1) as f32;
            }
        }
        // Texels are up to 20% larger where that halves an atlas, and larger again on faces that are oblique to their chart.
        let ratio = (area / texel_count).sqrt() / texel_size;
        assert!((1.0..1.4).contains(&ratio) && maps.iter().all(|&map| map == maps[0]), "{name}: {ratio}");
    }
}

#[test]
fn texel_size_past_the_limit_is_refused() {
    let mesh = crate::Mesh {
        vertices: [Vec3::ZERO, Vec3::X, Vec3::Z]
            .map(|corner| Vertex { position: (1000.0 * corner).into(), ..bytemuck::Zeroable::zeroed() })
            .into(),
        triangles: vec![[0, 1, 2]],
        ..Default::default()
    };
    let message = crate::bake::check_texel_count(&mesh, 0.03).unwrap_err().to_string();
    assert!(
        message.contains("`export.texel_size` cannot be 0.03") && message.contains("at least 0.045"),
        "{message}"
    );
    assert!(crate::bake::check_texel_count(&mesh, 0.045).is_ok());
}

/// The mean linear colour of a primitive's material, before its vertex colours.
fn compute_material_color(glb: &Gltf, primitive: &Primitive<'_>) -> Vec3 {
    let properties = primitive.material().pbr_metallic_roughness();
    let image = decode_image(glb, &properties.base_color_texture().unwrap().texture());
    let mean = image.pixels().map(|pixel| decode_srgb(pixel.0).as_dvec3()).sum::<glam::DVec3>()
        / image.pixels().len() as f64;
    Vec4::from(properties.base_color_factor()).truncate() * mean.as_vec3()
}

#[test]
fn unbaked_groups_have_their_own_textures_and_one_albedo_at_their_borders() {
    let glb = export_glb(&CAVE, "");
    let mut albedos: BTreeMap<[u32; 3], BTreeMap<usize, Vec3>> = BTreeMap::new();
    let mut textures = Vec::new();
    for primitive in find_primitives(&glb, "cave") {
        let (material, color) = (primitive.material(), compute_material_color(&glb, &primitive));
        let properties = material.pbr_metallic_roughness();
        textures.extend(
            [properties.base_color_texture(), properties.metallic_roughness_texture()]
                .map(|map| map.unwrap().texture().index()),
        );
        textures.push(material.normal_texture().unwrap().texture().index());
        let reader = primitive.reader(|_| glb.blob.as_deref());
        for (position, tint) in
            reader.read_positions().unwrap().zip(reader.read_colors(0).unwrap().into_rgb_f32())
        {
            albedos
                .entry(position.map(f32::to_bits))
                .or_default()
                .insert(material.index().unwrap(), color * Vec3::from(tint));
        }
    }
    textures.sort_unstable();
    textures.dedup();
    assert_eq!(textures.len(), 3 * Group::ALL.len());
    let borders = albedos.values().filter(|albedos| albedos.len() > 1);
    let steps: Vec<f32> = borders
        .map(|albedos| {
            (*albedos.values().next().unwrap() - *albedos.values().last().unwrap()).abs().max_element()
        })
        .collect();
    let visible_count = steps.iter().filter(|&&step| step > 0.02).count();
    // Regression range.
    assert!(steps.len() > 500 && 50 * visible_count < steps.len(), "{visible_count} of {}", steps.len());
}

#[test]
fn water_is_transparent_at_the_shore_and_opaque_with_depth() {
    let (glb, water) = (export_glb(&CAVE, ""), CAVE.water().unwrap());
    let depths: BTreeMap<_, _> =
        water.vertices.iter().map(|vertex| (vertex.position.map(f32::to_bits), vertex.surface[1])).collect();
    let primitive = find_primitives(&glb, "water").next().unwrap();
    let reader = primitive.reader(|_| glb.blob.as_deref());
    let vertices = reader.read_positions().unwrap().zip(reader.read_colors(0).unwrap().into_rgba_u8());
    let mut opacities: Vec<[u8; 2]> =
        vertices.map(|(position, color)| [depths[&position.map(f32::to_bits)], color[3]]).collect();
    opacities.sort_unstable();
    assert!(
        opacities[0] == [0, 0]
            && opacities.is_sorted_by_key(|pair| pair[1])
            && opacities.last().unwrap()[1] > 128
    );
    assert!(primitive.material().normal_texture().is_some());
}

fn with_appearance(change: impl FnOnce(&mut crate::recipe::Appearance)) -> Cave {
    let (mut cave, mut appearance) = (CAVE.clone(), CAVE.recipe().appearance.clone());
    change(&mut appearance);
    cave.set_appearance(appearance).unwrap();
    cave
}

#[test]
fn palette_and_user_textures_reach_tiling_and_baked_materials() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("green.png");
    RgbImage::from_pixel(16, 16, [20, 200, 20].into()).save(&path).unwrap();
    let icy_cave = with_appearance(|appearance| appearance.palette = PaletteName::Ice);
    let green_cave = with_appearance(|appearance| appearance.walls_color_map = path.clone());
    for settings in ["", "bake=true texel_size=0.3 triangles=9000"] {
        let brightest_channels = [&*CAVE, &green_cave, &icy_cave].map(|cave| {
            let glb = export_glb(cave, settings);
            compute_material_color(&glb, &find_primitives(&glb, "cave").next().unwrap()).max_position()
        });
        assert_eq!(brightest_channels, [0, 1, 2], "{settings}");
    }
    std::fs::write(&path, "not an image").unwrap();
    let message = export_bytes(&green_cave, "").unwrap_err().to_string();
    assert!(message.contains("appearance.walls_color_map") && message.contains("green.png"), "{message}");
}

/// The mean albedo of the vertices of the nodes whose names start with `prefix`, for x below -1 m and above 3 m.
fn measure_side_albedos(glb: &Gltf, prefix: &str) -> [Vec3; 2] {
    let mut sums = [Vec4::ZERO; 2];
    let mut images = BTreeMap::new();
    for node in glb.nodes().filter(|node| node.name().unwrap().starts_with(prefix)) {
        let transform = glam::Mat4::from_cols_array_2d(&node.transform().matrix());
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let (reader, material) = (primitive.reader(|_| glb.blob.as_deref()), primitive.material());
            let properties = material.pbr_metallic_roughness();
            let image = properties.base_color_texture().map(|map| {
                &*images.entry(map.texture().index()).or_insert_with(|| decode_image(glb, &map.texture()))
            });
            let mut tints = reader.read_colors(0).map(|colors| colors.into_rgb_f32());
            let uvs = reader.read_tex_coords(0).unwrap().into_f32();
            for (position, uv) in reader.read_positions().unwrap().zip(uvs) {
                let albedo = Vec4::from(properties.base_color_factor()).truncate()
                    * tints.as_mut().map_or(Vec3::ONE, |tints| tints.next().unwrap().into())
                    * image.map_or(Vec3::ONE, |image| {
                        decode_srgb(sample_image(image, Vec2::from(uv).fract_gl()))
                    });
                match transform.transform_point3(position.into()).x {
                    ..-1.0 => sums[0] += albedo.extend(1.0),
                    3.0.. => sums[1] += albedo.extend(1.0),
                    _ => {}
                }
            }
        }
    }
    sums.map(|sum| sum.truncate() / sum.w)
}

#[test]
fn palette_of_an_area_reaches_rock_water_and_decor_in_tiling_and_baked_exports() {
    let mut generator = crate::Generator::new(crate::Backend::Gpu).unwrap();
    let [limestone, ice, mixed] = [
        "",
        "appearance.palette = 'ice'",
        "[[areas]]\nposition = [-50, 0, 0]\nsize = [100, 100, 100]\npalette = 'ice'",
    ]
    .map(|text| {
        let text =
            format!("size = [32, 14, 24]\nvoxel_size = 0.5\nsurface.refinement = 0\nwater.pools = 1\n{text}");
        generator.generate(&crate::Recipe::from_toml(&text).unwrap()).unwrap()
    });
    for settings in ["", "bake=true texel_size=0.3"] {
        let glbs = [&limestone, &ice, &mixed].map(|cave| export_glb(cave, settings));
        for prefix in ["cave", "water", "decor"] {
            let [[_, expected_outside], [expected_inside, other_outside], [inside, outside]] =
                glbs.each_ref().map(|glb| measure_side_albedos(glb, prefix));
            let compute_error = |a: Vec3, b: Vec3| a.distance(b) / b.length();
            let errors = [compute_error(inside, expected_inside), compute_error(outside, expected_outside)];
            // Regression range. The factor that two palettes share clips light beds less, and decor in the area has the
            // colours of its positions instead of its prototypes'.
            let tolerance = if prefix == "decor" { 0.25 } else { 0.08 };
            println!("{prefix} {settings}: {errors:?}");
            assert!(errors.iter().all(|&error| error < tolerance), "{prefix} {settings}: {errors:?}");
            assert!(compute_error(other_outside, expected_outside) > 0.5, "{prefix} {settings}");
        }
    }
}
